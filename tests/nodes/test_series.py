"""Series in any layout and with any spelling of dates."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from spatialclust import cluster
from spatialclust.errors import InputError
from spatialclust.nodes.read import read_nodes
from spatialclust.nodes.seasons import anomalies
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
    assert "1 series of no point: 04" in repr(nodes)
    assert '1 point with no series, such as "03"' in repr(nodes)


@pytest.mark.parametrize(
    ("series", "options", "cause"),
    [
        (WIDE.add_prefix("s") + 0.5, {}, "named after a node's id"),
        (pd.concat([WIDE, WIDE.iloc[:1] + 1]), {}, "already has another"),
        (LONG.assign(snow=LONG.rain / 2), {}, "one column of values.*--vars rain"),
        (WIDE.iloc[:3].set_axis(["01/02/2000", "03/04/2000", "05/07/2000"]).rename_axis("date"), {}, "day or month"),
        (WIDE.iloc[:3].set_axis(["2000-01", "soon", "2000-03"]).rename_axis("date"), {}, "'soon'"),
        (WIDE, {"log": "x"}, "does not apply"),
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


def long(times_of, n=48):
    """Each station's first values, at its own times."""
    parts = (pd.DataFrame({"gauge": id, "date": times_of[id][:n], "rain": WIDE[id].to_numpy()[:n]}) for id in WIDE)
    return pd.concat(parts).dropna()


def test_dates_that_mark_the_same_month_differently():
    table = long({"01": TIMES, "02": TIMES + pd.Timedelta(days=14), "03": TIMES + pd.offsets.MonthEnd(0)})
    for source in (table, table.pivot(index="date", columns="gauge", values="rain")):
        series = read_nodes(STATIONS, series=source).series
        assert_array_equal(series, WIDE)
        assert series.index.tolist() == TIMES.tolist()


def test_days_that_are_read_at_different_hours():
    days = pd.date_range("2001-01-01", periods=48)
    table = long({id: days + pd.Timedelta(hours=7 + i) for i, id in enumerate(WIDE)})
    assert_array_equal(read_nodes(STATIONS, series=table).series, WIDE)


@pytest.mark.parametrize("start", ["1959-10", "1960-01", "1959-07"])
def test_peaks_fall_in_the_years_that_their_dates_show(start):
    random = np.random.default_rng(1)
    openings = pd.date_range(start, periods=48, freq="12MS")
    table = long({id: openings + pd.to_timedelta(random.integers(0, 365, 48), "D") for id in WIDE})
    series = read_nodes(STATIONS, series=table.sample(frac=1, random_state=0)).series
    assert series.index.year.tolist() == list(range(1960, 2008))
    assert_array_equal(series, WIDE)


def test_years_marked_by_their_first_and_last_days():
    firsts = pd.date_range("1960", periods=48, freq="YS")
    table = long({"01": firsts, "02": firsts + pd.offsets.YearEnd(0), "03": firsts})
    assert_array_equal(read_nodes(STATIONS, series=table).series, WIDE)


def test_every_british_peak_has_a_water_year_of_its_own(public_data):
    folder = public_data / "stations"
    nodes = read_nodes(folder / "nrfa_catchments.csv", series=folder / "nrfa_peaks.csv")
    assert nodes.series.count().sum() == 17_622
    assert nodes.series.loc["1976", "11002"].item() == 90.142  # on 1 October, before the year turned at 09:00


@pytest.mark.parametrize("label", [str, lambda year: f"{year - 1}/{year % 100:02}"])
def test_october_of_a_water_year_is_in_the_year_before(label):
    months = pd.date_range("1999-10", periods=36, freq="MS")
    rows = [[id, label(2000 + i), *WIDE[id].iloc[12 * i : 12 * i + 12]] for id in WIDE for i in range(3)]
    table = pd.DataFrame(rows, columns=["gauge", "water_year", *months[:12].strftime("%b")])
    series = read_nodes(STATIONS, series=table).series
    assert series.index.tolist() == months.tolist()
    assert_array_equal(series, WIDE[:36])


def test_hours_across_a_change_of_the_clocks():
    hours = pd.date_range("2020-10-24 12:00", periods=48, freq="h", tz="Europe/London", name="date")
    for index in (hours, pd.Index([hour.isoformat() for hour in hours], name="date")):
        series = read_nodes(STATIONS, series=WIDE.set_axis(index)).series
        assert_array_equal(series, WIDE)
        assert series.index.tolist() == hours.tz_convert("UTC").tz_localize(None).tolist()
    unzoned = read_nodes(STATIONS, series=WIDE.set_axis(hours.tz_localize(None))).series
    assert_array_equal(unzoned.loc["2020-10-25 01:00"], WIDE.iloc[13:15].mean())


def test_a_value_column_may_be_called_mm():
    assert_array_equal(read_nodes(STATIONS, series=PARTS.rename(columns={"rain": "mm"})).series, WIDE)
    yearly = LONG.assign(year=1900 + LONG.index % 48).drop(columns="date").rename(columns={"rain": "mm"})
    assert_array_equal(read_nodes(STATIONS, series=yearly).series, WIDE)


def test_two_values_a_month_make_no_anomalies():
    assert_array_equal(read_nodes(STATIONS, series=WIDE[:24]).values, WIDE[:24].T)
    short = WIDE.assign(**{"01": WIDE["01"][:24]})
    assert np.isnan(read_nodes(STATIONS, series=short).values[0]).all()


def test_series_that_share_too_few_times_are_not_compared():
    apart = long({id: pd.date_range(f"{1960 + 4 * i}-01", periods=48, freq="MS") for i, id in enumerate(WIDE)})
    assert read_nodes(STATIONS, series=apart).series.count().tolist() == [48, 47, 48]
    with pytest.raises(InputError, match="share too few times"):
        cluster(read_nodes(STATIONS, series=apart), 2)


def test_variables_pick_the_values_and_the_attributes():
    table, stations = LONG.assign(snow=LONG.rain / 2, elev=5), STATIONS.assign(elev=[10, 20, 30])
    snow = read_nodes(stations, series=table, variables="snow")
    assert snow.compares_series
    assert_array_equal(snow.series, WIDE / 2)
    both = read_nodes(stations, series=table, variables=["elev", "rain"], log="elev")
    assert not both.compares_series
    assert_array_equal(both.series, WIDE)
    assert_allclose(both.transformed.ravel(), np.log([10, 20, 30]))


def test_months_of_no_year_are_steps_in_order():
    normals = LONG[LONG.date.dt.year == 1961].assign(month=LONG.date.dt.strftime("%B")).drop(columns="date")
    assert_array_equal(read_nodes(STATIONS, series=normals[::-1]).series, WIDE[12:24])
