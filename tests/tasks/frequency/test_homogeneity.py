import itertools
import json

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats

import spatialclust as sc
from spatialclust.tasks.frequency.kappa import Kappa
from spatialclust.tasks.frequency.lmoments import l_moments
from spatialclust.tasks.frequency.measures import critical_discordancy


def network(spreads, years=50, seed=0):
    """Sites along a line, and their yearly maxima from Gumbel distributions."""
    sites = pd.DataFrame({"id": [f"s{i}" for i in range(len(spreads))], "x": range(len(spreads)), "y": 0})
    values = np.random.default_rng(seed).gumbel(100, spreads, (years, len(spreads)))
    return sites, pd.DataFrame(values, pd.date_range("1950", periods=years, freq="YS"), sites["id"].tolist())


def test_cascades_as_published(public_data):
    published = json.loads((public_data / "lmoments/cascades_published.json").read_text())
    result = sc.homogeneity(public_data / "lmoments/cascades.csv")
    assert result.discordancy == pytest.approx([published["discordancy"][site] for site in result.nodes.ids], abs=0.01)
    assert result.h1 == pytest.approx([0.62], abs=0.25)
    assert result.regions.loc[0, ["H2", "H3"]].tolist() == pytest.approx(published["H"][1:], abs=0.25)
    assert {name: result.regions[f"Z_{name}"][0] for name in published["Z"]} == pytest.approx(published["Z"], rel=0.1)
    ratios = result.regions.loc[0, ["t", "t_3", "t_4"]].tolist()
    assert ratios == pytest.approx(published["weighted_mean_t_t3_t4"], abs=1e-4)
    kappa = Kappa.fit(*ratios)
    assert [kappa.k, kappa.h] == pytest.approx(published["kappa"][2:], abs=1e-3)


def test_l_moments_are_means_over_all_small_samples():
    record = np.random.default_rng(0).gamma(2, size=9)
    weights = [[1], [-1, 1], [1, -2, 1], [-1, 3, -3, 1]]
    slow = [np.mean(np.array(list(itertools.combinations(np.sort(record), len(w)))) @ w) / len(w) for w in weights]
    assert l_moments(np.insert(record, [2, 5], np.nan)[None])[:, 0] == pytest.approx(slow)


@given(st.floats(-0.3, 0.45), st.floats(0.02, 0.7))
def test_kappa_has_the_ratios_it_was_fitted_to(skewness, below):
    top, bottom = (1 + 5 * skewness**2) / 6, (5 * skewness**2 - 1) / 4
    kurtosis = top - below * (top - bottom)
    kappa, u = Kappa.fit(0.2, skewness, kurtosis), np.linspace(1e-4, 1 - 1e-4, 4001)
    p = stats.beta(4, 4).cdf(u).clip(1e-300, 1 - 1e-16)  # crowds the points into the tails
    polynomials = np.polynomial.legendre.legvander(2 * p - 1, 3).T
    moments = integrate.simpson(kappa.quantile(p) * polynomials * stats.beta(4, 4).pdf(u), x=u)
    assert [*moments[:2], *(moments[2:] / moments[1])] == pytest.approx([1, 0.2, skewness, kurtosis], abs=2e-3)


def test_kappa_is_scipys_but_for_location_and_scale():
    kappa, p = Kappa.fit(0.2, 0.2, 0.12), np.linspace(0.01, 0.99, 20)
    assert np.corrcoef(kappa.quantile(p), stats.kappa4(kappa.h, kappa.k).ppf(p))[0, 1] == pytest.approx(1)


@pytest.mark.parametrize("kurtosis", [0.5, -0.24])
def test_the_logistic_stands_in_where_no_kappa_fits(kurtosis):
    kappa = Kappa.fit(0.2, 0.1, kurtosis)
    assert (kappa.k, kappa.h) == pytest.approx((-0.1, -1), abs=1e-5)


def test_critical_discordancy_as_published():
    assert [critical_discordancy(n) for n in (5, 10, 14, 15, 99)] == pytest.approx(
        [1.333, 2.491, 2.971, 3, 3], abs=1e-3
    )


def test_h1_is_about_standard_for_homogeneous_regions_and_large_for_others():
    sites, series = network(np.full(400, 20.0), years=30)
    h1 = sc.homogeneity(sites.assign(region=sites["x"] // 10), series=series).h1
    assert abs(h1.mean()) < 0.5
    assert 0.6 < h1.std() < 1.4
    sites, series = network([8] * 6 + [35] * 6)
    assert sc.homogeneity(sites, series=series).regions["verdict"].tolist() == ["heterogeneous"]


def test_one_odd_site_is_discordant_whatever_the_row_order():
    sites, series = network([20] * 19 + [2])
    result, backwards = (sc.homogeneity(rows, series=series) for rows in (sites, sites[::-1]))
    assert result.discordancy.argmax() == 19
    assert result.sites["discordant"][19]
    assert result.discordancy.mean() == pytest.approx(1)
    assert backwards.h1 == pytest.approx(result.h1)


def test_no_verdict_rests_on_too_few_sites():
    sites, series = network([20] * 12)
    result = sc.homogeneity(sites.assign(region=[0, 0, 1, 1, 1, 2, 2, 2, 2, 2, 2, 2]), series=series)
    assert result.regions["verdict"].notna().tolist() == [False, False, True]
    assert "of the 7 that could be tested" in result.finding
    with pytest.raises(sc.InputError, match="Nothing could be tested"):
        sc.homogeneity(sites.assign(region=sites["x"] // 2), series=series)
    with pytest.raises(sc.InputError, match="None of the 12 sites"):
        sc.homogeneity(sites, series=series[:4])


def test_monthly_series_are_tested_on_complete_years_maxima():
    sites, _ = network([1] * 6)
    times = pd.date_range("1990-01", "2010-03", freq="MS")
    series = pd.DataFrame(np.random.default_rng(0).gamma(3, 20, (len(times), 6)), times, sites["id"].tolist())
    series.iloc[:6, 0] = np.nan
    maxima = series[:"2009"].resample("YS").max()
    maxima.iloc[0, 0] = np.nan
    result = sc.homogeneity(sites, series=series)
    assert result.sites["n"].tolist() == [19] + [20] * 5
    pd.testing.assert_frame_equal(result.sites, sc.homogeneity(sites, series=maxima).sites)


def test_unusable_records_are_left_out_and_counted(tmp_path):
    sites, series = network([20] * 9)
    series["s0"], series["s1"], series["s2"] = 7.0, -series["s1"], series["s2"].iloc[:3]
    result = sc.homogeneity(sites.assign(region=[0] * 8 + [1]), series=series)
    assert result.regions["sites"].tolist() == [5, 1]
    assert np.isnan(result.h1).tolist() == [False, True]
    assert "Left 3 sites out" in result.notes[-1]
    result.to_file(tmp_path / "out.gpkg")
    assert gpd.read_file(tmp_path / "out.gpkg", layer="nodes")["discordancy"].notna().sum() == 5
    assert result.plot().collections
    assert len(result.plot("regions").patches) == 1


@pytest.mark.parametrize(
    ("change", "words"), [({"t": 12.0}, "L-CV"), ({"n": [2] * 5}, "record length"), ({"t_4": None}, "no t_4")]
)
def test_bad_l_moments_are_refused(change, words):
    columns = {"n": [30] * 5, "t": 0.2, "t_3": 0.1, "t_4": 0.1, **change}
    with pytest.raises(sc.InputError, match=words):
        sc.homogeneity(pd.DataFrame({name: cells for name, cells in columns.items() if cells is not None}))
