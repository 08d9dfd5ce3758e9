import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import spatialclust as sc


def region(spreads, years=40, seed=0, correlation=0.0, size=None):
    """Sites, their yearly maxima from GEV distributions, and those distributions. Each `size` sites share weather."""
    rng, count = np.random.default_rng(seed), len(spreads)
    size = size or count
    shared = rng.normal(size=(years, count // size)).repeat(size, axis=1)
    scores = np.sqrt(correlation) * shared + np.sqrt(1 - correlation) * rng.normal(size=shared.shape)
    index = rng.uniform(1, 9, count)
    truth = stats.genextreme(-0.1, 100 * index, index * spreads)
    sites = pd.DataFrame({"id": [f"s{i}" for i in range(count)], "x": range(count), "y": 0})
    times = pd.date_range("1950", periods=years, freq="YS")
    series = pd.DataFrame(truth.ppf(stats.norm.cdf(scores)), times, sites["id"].tolist())
    return sites.assign(region=sites["x"] // size), series, truth


def test_a_large_region_finds_its_distribution_and_its_quantiles():
    sites, series, truth = region(np.full(40, 30), years=200)
    result = sc.frequency(sites, series=series, return_periods=[100, 2.33], blend=False)
    assert result.regions["distribution"].tolist() == ["gev"]
    assert result.regions["shape"][0] == pytest.approx(-0.1, abs=0.02)
    assert (result.sites["q100"] / truth.isf(0.01)).mean() == pytest.approx(1, abs=0.02)
    growth = result.growth.set_index("return_period")["growth"]
    assert result.sites["q2.33"].tolist() == pytest.approx((series.mean() * growth[2.33]).tolist())
    location, scale, shape = result.regions.loc[0, ["location", "scale", "shape"]]
    assert growth[100] == pytest.approx(stats.genextreme(shape, location, scale).isf(0.01))


@pytest.mark.parametrize(("correlation", "spread"), [(0.5, 0), (0, 0.3)])
def test_the_bounds_cover_as_stated(correlation, spread):
    spreads = 30 * np.random.default_rng(1).lognormal(0, spread, 900)
    sites, series, truth = region(spreads, years=25, correlation=correlation, size=6)
    found = sc.frequency(sites, series=series, return_periods=50).sites
    assert pd.Series(truth.isf(0.02)).between(found["q50_lower"], found["q50_upper"]).mean() == pytest.approx(
        0.9, abs=0.07
    )


def test_a_heterogeneous_region_is_flagged_and_its_sites_lean_to_their_own_records():
    sites, series, truth = region(np.repeat([15, 45], 8))
    blended, textbook = (sc.frequency(sites, series=series, blend=blend) for blend in (True, False))
    assert not blended.finding.verdicts[0].passed
    assert "try smaller regions" in blended.finding
    errors = [np.abs(np.log(each.sites["q50"] / truth.isf(0.02))).mean() for each in (blended, textbook)]
    assert errors[0] < errors[1] / 1.5
    assert (textbook.sites["own_weight"] == 0).all()


def test_the_row_order_changes_nothing():
    sites, series, _ = region(np.linspace(15, 45, 9))
    series = series.mask(np.random.default_rng(0).random(series.shape) < 0.2)
    forwards, backwards = (sc.frequency(rows, series=series).sites.set_index("site") for rows in (sites, sites[::-1]))
    pd.testing.assert_frame_equal(forwards, backwards[::-1])


def test_lows_are_below_the_mean_and_never_negative():
    sites, series, _ = region(np.full(6, 30))
    found = sc.frequency(sites, series=series**4, annual="min", return_periods=[5, 1000]).sites
    assert (found["q1000_lower"] >= 0).all()
    assert ((found["q1000"] <= found["q5"]) & (found["q5"] < found["mean"])).all()


def test_a_water_year_keeps_a_winter_whole():
    times = pd.date_range("1990-10", "2010-09", freq="MS")
    sites = pd.DataFrame({"id": list("abcde")})
    series = pd.DataFrame(np.random.default_rng(0).gamma(3, 20, (len(times), 5)), times, sites["id"].tolist())
    for month in (10, "oct", "October"):
        found = sc.frequency(sites, series=series, water_year=month).sites
        assert found["n"].tolist() == [20] * 5
        assert found["mean"].tolist() == pytest.approx(series.resample("YS-OCT").max().mean().tolist())


def test_small_and_empty_regions_keep_their_rows_in_files_and_plots(tmp_path):
    sites, series, _ = region(np.full(9, 30))
    result = sc.frequency(sites.assign(region=list("aaaaaabbc")), series=series.assign(s8=np.nan), return_periods=100)
    assert result.regions["verdict"].notna().tolist() == [True, False, False]
    assert "1 region (b)" in result.run.warnings[0]
    result.to_file(tmp_path / "floods.gpkg")
    nodes = gpd.read_file(tmp_path / "floods.gpkg", layer="nodes")
    assert (nodes["q100_lower"] < nodes["q100_upper"]).tolist() == [True] * 8 + [False]
    assert nodes["region"].tolist() == list("aaaaaabbc")
    panel = result.plots["growth"].figure().axes[1]
    assert np.isfinite(panel.collections[0].get_offsets()).all(axis=1).sum() == 6 * 40
    assert len(result.plots["diagram"].figure().axes[2].lines) == 5


def test_cascades_growth_curve(public_data):
    """By Hosking and Wallis's formulae for the generalised normal, from t = 0.1103 and t_3 = 0.0279."""
    result = sc.frequency(public_data / "lmoments/cascades.csv", distribution="GNO")
    assert result.regions.loc[0, ["location", "scale", "shape"]].tolist() == pytest.approx(
        [0.9944, 0.1952, -0.057], abs=1e-3
    )


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"return_periods": [10, 1]}, "each above 1"),
        ({"return_periods": ["often"]}, "each above 1"),
        ({"return_periods": []}, "each above 1"),
        ({"level": 90}, "such as 0.9"),
        ({"distribution": "gumbel"}, "Choose from glo"),
        ({"water_year": 13}, "month that it starts in"),
        ({"water_year": 10}, "only to monthly or daily"),
        ({"series": None}, "no n, mean"),
    ],
)
def test_bad_options(options, words):
    sites, series, _ = region(np.full(5, 30))
    with pytest.raises(sc.InputError, match=words):
        sc.frequency(sites, **{"series": series, **options})
