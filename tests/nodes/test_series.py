"""Series in any layout and with any spelling of dates."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from spatialclust.errors import InputError
from spatialclust.nodes.read import read_nodes
from spatialclust.nodes.series import anomalies
from spatialclust.nodes.times import parse_times

STATIONS = pd.DataFrame({"id": ["01", "02", "03"], "x": [0, 1, 2], "y": 0})
TIMES = pd.date_range("1960-01", periods=48, freq="MS", name="date")
WIDE = pd.DataFrame(np.random.default_rng(0).integers(0, 90, (48, 3)).astype(float), TIMES, STATIONS.id.tolist())
WIDE.iloc[5, 1] = np.nan
LONG = WIDE.reset_index().melt("date", var_name="gauge", value_name="rain").dropna()
PARTS = LONG.assign(year=LONG.date.dt.year, month=LONG.date.dt.month).drop(columns="date")
BY_MONTH = PARTS.pivot(index=["gauge", "year"], columns="month", values="rain")
LAYOUTS = {
    "wide": WIDE.iloc[::-1, ::-1].reset_index(),
    "zeros lost": WIDE.rename(columns=int).reset_index(),
    "codes": WIDE.fillna(-9999).reset_index(),
    "unnamed dates": WIDE.rename_axis("").reset_index(),
    "long": LONG.sample(frac=1, random_state=0),
    "year and month": PARTS,
    "a row for each node": WIDE.set_axis(TIMES.strftime("%Y-%m")).T.rename_axis(index="id", columns=None).reset_index(),
    "a row for each year": BY_MONTH.set_axis(TIMES[:12].strftime("%b"), axis=1).reset_index(),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts_agree(tmp_path, layout):
    LAYOUTS[layout].to_csv(path := tmp_path / "series.csv", index=False, sep=";", decimal=",")
    for source in (LAYOUTS[layout], path):
        series = read_nodes(STATIONS, series=source).series
        assert_array_equal(series, WIDE)
        assert series.index.tolist() == TIMES.tolist()


@pytest.mark.parametrize("index", [TIMES.rename(None), TIMES.to_period(), TIMES.tz_localize("UTC")])
def test_times_may_be_the_index(index):
    assert read_nodes(STATIONS, series=WIDE.set_axis(index)).series.index.tolist() == TIMES.tolist()


@pytest.mark.parametrize(
    "spelling", ["%Y-%m", "%Y%m", "%m/%Y", "%m.%Y", "%b %Y", "%b-%y", "%YM%m", "%d/%m/%Y", "%m/%d/%y"]
)
def test_spellings_of_months(spelling):
    assert parse_times(pd.Series(TIMES.strftime(spelling))).tolist() == TIMES.tolist()


@pytest.mark.parametrize("spelling", ["%Y%m%d", "%d.%m.%Y", "%m/%d/%Y %I:%M %p", "%B %d, %Y", "%Y-%m-%dT%H:%M:%SZ"])
def test_spellings_of_days(spelling):
    days = pd.date_range("1999-12-20", periods=40)
    assert parse_times(pd.Series(days.strftime(spelling))).tolist() == days.tolist()


def test_anomalies_use_only_the_rows_to_fit():
    expected = WIDE.copy()
    for month in range(12):
        training = WIDE.to_numpy()[month:36:12]
        expected.iloc[month::12] = (WIDE.iloc[month::12] - np.nanmean(training, 0)) / np.nanstd(training, 0, ddof=1)
    assert_allclose(anomalies(WIDE, np.arange(48) < 36), expected)
    assert_allclose(read_nodes(STATIONS, series=WIDE).values, anomalies(WIDE).T)


def test_a_month_that_is_always_dry_is_no_anomaly():
    dry = WIDE.copy()
    dry.iloc[6::12] = 0.1
    assert (anomalies(dry).iloc[6::12] == 0).all(axis=None)


def test_yearly_columns_of_the_table_itself():
    nodes = read_nodes(STATIONS.assign(y1912=[4, 5, 6], y1911=[1, 2, 3], y1913=[7, -999, 9]), series="y*")
    assert nodes.series.index.year.tolist() == [1911, 1912, 1913]
    assert_array_equal(nodes.values, [[1, 4, 7], [2, 5, np.nan], [3, 6, 9]])


def test_unmatched_nodes_and_series_are_counted():
    nodes = read_nodes(STATIONS, series=WIDE.rename(columns={"03": "04"}))
    assert np.isnan(nodes.values[2]).all()
    assert "1 series of no node: 04" in repr(nodes)
    assert '1 node with no series, such as "03"' in repr(nodes)


@pytest.mark.parametrize(
    ("series", "options", "cause"),
    [
        (WIDE.add_prefix("s") + 0.5, {}, "named after a node's id"),
        (pd.concat([WIDE, WIDE.iloc[:1] + 1]), {}, "already has another"),
        (LONG.assign(snow=1.5), {}, "one column of values"),
        (WIDE.iloc[:3].set_axis(["01/02/2000", "03/04/2000", "05/07/2000"]).rename_axis("date"), {}, "day or month"),
        (WIDE.iloc[:3].set_axis(["2000-01", "soon", "2000-03"]).rename_axis("date"), {}, "'soon'"),
        (WIDE, {"variables": "x"}, "does not apply"),
        ("absent.csv", {}, "no file"),
    ],
)
def test_bad_series_name_the_cause(series, options, cause):
    with pytest.raises(InputError, match=cause):
        read_nodes(STATIONS, series=series, **options)


def test_us_rainfall_names_its_outlier(public_data):
    folder = public_data / "stations"
    nodes = read_nodes(folder / "us_rain_normals.csv", series=folder / "us_rain_monthly.csv")
    assert nodes.values.shape == (1081, 720)
    assert "22,124" in repr(nodes)
