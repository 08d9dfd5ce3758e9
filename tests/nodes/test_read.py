"""Columns' roles, and what becomes of awkward values."""

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from spatialclust.errors import InputError
from spatialclust.nodes.columns import find_columns
from spatialclust.nodes.read import as_nodes, bare_nodes, read_nodes


def line(**columns):
    n = len(next(iter(columns.values())))
    return pd.DataFrame({"x": np.arange(n), "y": 0, **columns})


def names(nodes):
    return [variable.name for variable in nodes.variables]


@pytest.mark.parametrize(
    ("x", "y", "degrees"),
    [
        ("X", "Y", False),
        ("POINT_X", "POINT_Y", False),
        ("Easting (m)", "Northing (m)", False),
        ("UTM_E", "UTM_N", False),
        ("lng", "lat", True),
        ("dec_long_va", "dec_lat_va", True),
        ("decimalLongitude", "decimalLatitude", True),
        ("outlet_lon", "outlet_lat", True),
    ],
)
def test_coordinates_are_found_by_name_and_are_no_variables(x, y, degrees):
    nodes = read_nodes(pd.DataFrame({y: [3, 4], x: [1, 2], "wind_x": [5, 6], "wind_y": [7, 8], "StationID": [1, 2]}))
    assert nodes.xy.tolist() == [[1, 3], [2, 4]]
    assert (nodes.geographic, names(nodes), nodes.id_column) == (degrees, ["wind_x", "wind_y"], "StationID")


def test_two_pairs_must_be_chosen_between_and_neither_is_a_variable():
    table = line(lon=[6, 7], lat=[47, 48], rain=[1, 2])
    with pytest.raises(InputError, match=r'"x" and "y"; "lon" and "lat"'):
        read_nodes(table)
    assert names(read_nodes(table, x="lon", y="lat")) == names(read_nodes(table, crs=27700, variables="*")) == ["rain"]


@pytest.mark.parametrize(
    ("table", "options", "cause"),
    [
        (pd.DataFrame({"lon": [40, 41], "lat": [-100, -101]}), {}, '"lon" and "lat".*latitude past 90'),
        (pd.DataFrame({"lon": [1], "lat": [50]}), {"crs": 27700}, "does not convert"),
        (pd.DataFrame({"lon": [1], "lat": [50]}), {"x": "lat", "y": "lon"}, "Swap"),
        (pd.DataFrame({"x": [np.nan], "y": [1]}), {}, "both coordinates"),
        (line(v=[1]), {"crs": "nowhere"}, "not a known CRS"),
        (line(v=[1]), {"layer": "a"}, "does not apply"),
        (line(rain=[1]), {"variables": ["rian"]}, 'Did you mean "rain"'),
        (line(v=[1, np.inf]), {}, "infinite value.*row 1"),
        (line(id=list("abc"), v=["1", "2", "broken"]), {}, "'broken' at \"c\" \\(row 2\\)"),
        (line(v=["ND"] * 5 + ["1", "2", "3"]), {}, "'ND' at row 0"),
        (line(v=["1 mm", "2 cm", "3"]), {}, "'1 mm' at row 0"),
        (line(v=[1, -2]), {"log": True}, "negative.*row 1"),
        (line(v=[1, 2]), {"weights": {"v": -1}}, "zero or more"),
        (line(v=[1], w=[2]), {"variables": "v", "weights": {"w": 2}}, "not among the variables"),
        (line(v=[0, 2]), {"presence": "v"}, "cannot be a flag"),
    ],
)
def test_bad_input_names_the_cause(table, options, cause):
    with pytest.raises(InputError, match=cause):
        read_nodes(table, **options)


def test_plain_coordinates_that_look_like_degrees_get_a_note():
    nodes = read_nodes(pd.DataFrame({"x": [-1.5, -1.2], "y": [50.1, 50.9]}))
    assert nodes.crs is None
    assert "crs=4326" in nodes.notes[0]


def test_degrees_minutes_and_seconds():
    nodes = read_nodes(pd.DataFrame({"lon": ["1°30'W", "2.25 E"], "lat": ["50°42'36\"N", "-0 30 0"]}))
    assert_allclose(nodes.xy, [[-1.5, 50.71], [2.25, -0.5]])


def test_rows_without_coordinates_stay():
    lon, lat = [-99, -98, -97, -99.9, -98, np.nan, -9999, 0], [40, 41, 42, 40, 43, 40, -9999, 0]
    nodes = read_nodes(pd.DataFrame({"lon": lon, "lat": lat}))
    assert nodes.located.tolist() == [True] * 5 + [False] * 3
    assert np.isnan(nodes.xy[5:]).all()
    assert nodes.table.lon[6] == -9999
    assert "3 rows without coordinates" in nodes.notes[-1]


def test_a_shapes_point_lies_inside_it():
    ring = shapely.box(0, 0, 9, 9) - shapely.box(1, 1, 8, 8)
    nodes = read_nodes(gpd.GeoDataFrame({"v": [1, 2, 3]}, geometry=[ring, None, shapely.Point()], crs=27700))
    assert ring.contains(shapely.Point(nodes.xy[0]))
    assert nodes.located.tolist() == [True, False, False]
    assert nodes.shapes[0] == ring


@pytest.mark.parametrize(
    ("values", "missing"),
    [
        ([10, 11, 15, 16, -999], [4]),
        ([0, 30, 2500, 9000, -999, -9999], [4, 5]),
        ([12.5, 14, -3, -99.99], [3]),
        (np.float32([12.5, 14, -3, -99.9]), [3]),
        ([1, 2, 9.96921e36], [2]),
        ([120, 300, 40, 9999], [3]),
        ([-9999, -9999], [0, 1]),
        ([1012, 1013, 1015, 999], []),
        ([10, 50, 300, 999, 4000, 20000], []),
        ([-120, -99, -80, 40], []),
        ([-3000, -999, -200, -4000], []),
    ],
)
def test_a_code_is_missing_only_if_it_stands_apart(values, missing):
    table = line(v=values)
    nodes = read_nodes(table)
    assert np.flatnonzero(np.isnan(nodes.values)).tolist() == missing
    assert any(f"Took {len(missing)} no-data code" in note for note in nodes.notes) == bool(missing)
    assert_array_equal(nodes.numbers("V"), nodes.values[:, 0])
    assert_array_equal(table.v, values)


def test_gaps_limits_constants_and_outliers_are_counted():
    nodes = read_nodes(line(a=["< 5", ">9", "7", None, "8", "6"], b=[3] * 6, c=[1, 2, 3, 2, 1, 5000]))
    assert_array_equal(nodes.values[:, 0], [2.5, 9, 7, np.nan, 8, 6])
    assert nodes.censored[:, 0].tolist() == [-1, 1, 0, 0, 0, 0]
    for said in ("1 censored value below", "1 censored value above", "1 missing cell", "effect: b", "5,000 at row 5"):
        assert said in repr(nodes)


def test_kinds_of_variable():
    table = line(
        rock=["b", " a", None], wet=["Yes", "no", "NA"], on=[True, False, True], soil=[2, 1, 2], fern=[1, 0, 0]
    )
    nodes = read_nodes(table, variables="*", categories="soil", presence="fern")
    assert [v.kind for v in nodes.variables] == ["category", "flag", "flag", "category", "presence"]
    assert nodes.variables[0].levels == ("a", "b")
    assert_array_equal(nodes.values, [[1, 1, 1, 1, 1], [0, 0, 0, 0, 0], [np.nan, np.nan, 1, 1, 0]])
    assert names(read_nodes(table)) == ["soil", "fern"]


def test_logarithms_and_weights():
    nodes = read_nodes(line(p_a=[1, 10], p_b=[0, 9], c=[-1, 1]), log="P_*", weights={"p_b": 3, "p_*": 2})
    assert_allclose(nodes.transformed, [[0, 0, -1], [np.log(10), np.log(10), 1]])
    assert [variable.weight for variable in nodes.variables] == [2, 3, 1]


def test_an_exact_name_wins_and_a_doubtful_one_is_refused():
    table = pd.DataFrame(columns=["Rain", "rain", "depth [m]"])
    assert find_columns(table, ["rain", "depth [m]", "Depth"]) == ["rain", "depth [m]"]
    with pytest.raises(InputError, match="Rain, rain"):
        find_columns(table, "RAIN")


def test_no_variables_are_needed():
    assert read_nodes(line(v=["1", "2", "broken"]), variables=[]).values.shape == (3, 0)
    assert read_nodes(line(name=["a", "b"])).values.shape == (2, 0)


def test_a_named_index_holds_the_ids():
    nodes = as_nodes(line(station=[7.0, 9.0], v=[1, 2]).set_index("station"))
    assert (nodes.ids.tolist(), names(nodes)) == (["7", "9"], ["v"])
    assert as_nodes(nodes) is nodes


def test_bare_values():
    assert bare_nodes([1, -9999, np.nan]).values[1, 0] == -9999
    assert np.isnan(bare_nodes(np.ma.masked_equal([1, 2], 2)).values[1, 0])
    assert [v.kind for v in bare_nodes(pd.DataFrame({"id": [1], "a": [2], "b": ["c"]})).variables] == [
        "number",
        "category",
    ]
    for bad in ([1, np.inf], [[1], [2, 3]], ["a"], [], [1j], None):
        with pytest.raises(InputError):
            bare_nodes(bad)


CELLS = st.sampled_from([None, np.nan, pd.NA, 1, 2.5, -9999, 1e308, True, "", "a", "1,5", "<2", b"\xff", (1,), [1], {}])


@settings(max_examples=100)
@given(st.lists(st.tuples(CELLS, CELLS, CELLS), min_size=1, max_size=4), st.sampled_from([None, "*"]))
def test_any_dataframe_gives_nodes_or_an_input_error(rows, variables):
    table = pd.DataFrame(rows, columns=["station", "v", 3]).assign(x=range(len(rows)), y=0)
    try:
        nodes = read_nodes(table, variables=variables)
    except InputError:
        return
    assert nodes.values.shape == (len(rows), len(nodes.variables))
    assert not np.isinf(nodes.values).any()


def test_every_public_table_reads_whole(public_data):
    paths = [path for folder in ("stations", "large") for path in (public_data / folder).iterdir()]
    for path in (path for path in paths if path.stem not in ("us_rain_monthly", "nrfa_peaks")):
        nodes = read_nodes(path, **({"x": "Xloc", "y": "Yloc"} if path.stem == "jura" else {}))
        plain = pd.read_csv(path, sep=";" if path.suffix == ".txt" else ",", skiprows=5 * ("wells" in path.stem))
        assert nodes.table.shape == plain.shape
        assert nodes.located.all()
        assert nodes.variables


def test_published_files(public_data):
    wells = read_nodes(public_data / "stations/bangladesh_wells.csv", variables="As")
    assert (len(wells), np.count_nonzero(wells.censored)) == (3534, 1105)
    camels = read_nodes(public_data / "stations/camels_topo.txt")
    assert (len(camels), camels.id_column, camels.ids[0]) == (671, "gauge_id", "01013500")
    assert np.isnan(read_nodes(public_data / "stations/world_temperature.csv", variables="elev_m").values).sum() == 86
