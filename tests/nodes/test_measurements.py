"""Which columns are variables by default, and which values are no data."""

import shlex

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely

from spatialclust.cli.options import names as split_names
from spatialclust.errors import InputError
from spatialclust.nodes.read import read_nodes

N = 40
RANDOM = np.random.default_rng(0)
PLACES = pd.DataFrame({"lon": RANDOM.uniform(5, 8, N), "lat": RANDOM.uniform(46, 48, N), "rain": RANDOM.gamma(9, 9, N)})
DAYS = pd.Timestamp("1950") + pd.to_timedelta(RANDOM.integers(0, 20_000, N), "D")


def variables(table, **options):
    """The same in any order of the rows."""
    found = [read_nodes(rows, **options).variables for rows in (table, table.sample(frac=1, random_state=1))]
    assert found[0] == found[1]
    return [variable.name for variable in found[0]]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("mise_en_service", DAYS.strftime("%Y%m%d").astype(int)),
        ("opened", DAYS.year),
        ("visit_date", (DAYS - pd.Timestamp("1899-12-30")).days),
        ("kennzahl", [f"{code:05}" for code in RANDOM.integers(0, 20_000, N)]),
        ("pegel_nr", RANDOM.integers(0, 9999, N)),
        ("climate_zone", RANDOM.integers(1, 5, N)),
        ("Shape_Leng", RANDOM.random(N)),
    ],
)
def test_what_is_clearly_no_measurement_is_left_out(name, values):
    assert variables(PLACES.assign(**{name: values})) == ["rain"]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("NO", RANDOM.gamma(2, 3, N)),
        ("Cd", RANDOM.integers(1, 9, N)),
        ("COD", RANDOM.integers(10, 90, N)),
        ("num_wells", RANDOM.integers(0, 9, N)),
        ("elevation", RANDOM.integers(1850, 2020, N)),
        ("pressure", RANDOM.integers(100_000, 103_000, N)),
        ("habitants", RANDOM.lognormal(8, 2, N).astype(int)),
        ("travel_time", RANDOM.integers(5, 90, N)),
        ("index", RANDOM.random(N)),
        ("trend", 3 * PLACES.lon),
    ],
)
def test_measurements_that_resemble_codes_stay(name, values):
    table = PLACES.assign(**{name: values})
    assert variables(table) == ["rain", name]
    assert read_nodes(table).id_column is None


@pytest.mark.parametrize(
    "values", [RANDOM.permutation(60)[:N], RANDOM.integers(1900, 2020, N), RANDOM.choice([36001, 36103, 42017], N)]
)
def test_doubt_stops_and_gives_the_option_to_paste(values):
    table = PLACES.assign(**{"zzz": values, "Depth, mean (m)": PLACES.rain})
    with pytest.raises(InputError, match="in zzz") as refusal:
        read_nodes(table)
    pasted = shlex.split(str(refusal.value).partition("--vars")[2])
    assert variables(table, variables=split_names(*pasted)) == ["rain", "Depth, mean (m)"]


def test_nitric_oxide_is_no_id(tmp_path):
    PLACES.assign(NO=RANDOM.random(N).round(4), NO2=RANDOM.random(N)).to_csv(path := tmp_path / "air.csv", index=False)
    nodes = read_nodes(path)
    assert ([variable.name for variable in nodes.variables], nodes.id_column) == (["rain", "NO", "NO2"], None)


def test_a_second_pair_of_coordinates_under_any_names():
    swiss = gpd.GeoSeries.from_xy(PLACES.lon, PLACES.lat, crs=4326).to_crs(2056)
    assert variables(PLACES.assign(ost=swiss.x.round(), nord=swiss.y.round())) == ["rain"]


def test_the_areas_of_the_shapes_under_any_name():
    discs = shapely.buffer(shapely.points(PLACES[["lon", "lat"]]), RANDOM.uniform(0.01, 0.05, N))
    frame = gpd.GeoDataFrame(PLACES[["rain"]], geometry=discs, crs=4326)
    assert variables(frame.assign(flaeche=frame.to_crs(3035).area / 1e4)) == ["rain"]


def test_floats_are_not_guessed_to_be_ids():
    table = PLACES.assign(AVE_ID_=30546.0 + np.arange(N), name=[f"Hill {i}" for i in range(N)])
    assert read_nodes(table).id_column == "name"
    assert read_nodes(table.assign(code=np.arange(N))).labels([3]).tolist() == ["3 (Hill 3)"]


@pytest.mark.parametrize(
    ("name", "values", "missing"),
    [
        ("jan", [*np.linspace(-35, 28, 30), -99.9, -99.9], 2),
        ("t_jan", [*np.linspace(-65, 32, 30), -99], 1),
        ("tmin", [*np.linspace(-350, 280, 30), -99], 0),  # tenths of a degree
        ("elev", [*np.linspace(-20, 4000, 30), -999.9], 1),
        ("elev", [*np.linspace(-20, 4000, 30), 999], 0),
        ("rain_mm", [*np.linspace(0, 300, 30), -9.9], 1),
        ("rain_anomaly", [*np.linspace(0, 300, 30), -9.9], 0),
        ("PRCP", [*np.linspace(0, 3, 30), 99.99], 1),
        ("pH", [*np.linspace(4, 9, 30), 99], 1),
    ],
)
def test_codes_that_are_impossible_for_their_column(name, values, missing):
    assert np.isnan(read_nodes(pd.DataFrame({"x": range(len(values)), "y": 0, name: values})).values).sum() == missing


@pytest.mark.parametrize(
    ("lon", "lat", "located"),
    [
        ([-124.1, -70.3, -81.5, -97.2], [47.5, 44.1, 25.7, 30.2], False),
        ([-170.5, 20.2, 140.1, -60.3], [-14.2, 60.1, -35.5, 5.5], False),
        ([-10, 10, 0, 0], [0, 0, -10, 10], True),
        ([0.4, 1.3, 2.2, 0.7], [0.6, 0.2, 1.9, 2.4], True),
    ],
)
def test_the_origin_is_a_place_only_among_its_like(lon, lat, located):
    assert read_nodes(pd.DataFrame({"lon": [*lon, 0], "lat": [*lat, 0]})).located[-1] == located


def test_the_letter_o_is_not_guessed():
    table = pd.DataFrame({"lon": ["3°30'O", "1°30'O"], "lat": ["40°N", "41°N"]})
    with pytest.raises(InputError, match=r"west .* or east"):
        read_nodes(table)
    assert read_nodes(table.assign(lon=["3°30'O", "1°30'W"])).xy[:, 0].tolist() == [3.5, -1.5]
