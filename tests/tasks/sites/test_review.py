"""Closed gauges, wild values, costs, shares, the ranking and the loss."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

import spatialclust as sc
from spatialclust.search.swaps import Candidates
from spatialclust.tasks.sites.budget import within_budget
from spatialclust.tasks.sites.correlations import among
from spatialclust.tasks.sites.ranking import closure_order
from tests.tasks.sites.networks import SERIES, SITES

COSTS = np.random.default_rng(0).lognormal(0, 0.7, len(SITES))


def kept(choice):
    return set(choice.kept["site"])


def candidates(n, seed):
    xy = np.random.default_rng(seed).random((n, 2))
    return Candidates(cdist(xy, xy), np.ones(n), np.ones(n, bool), np.zeros(n, bool), 2.0)


def test_a_closed_gauge_is_named_and_never_kept_unless_the_user_says_so():
    closed, series = sorted(kept(sc.select_sites(SITES, 10, series=SERIES))), SERIES.copy()
    series.loc["2009":, closed] = np.nan
    choice = sc.select_sites(SITES, "70%", series=series)
    assert choice.finding.startswith("Keep 35 of 50 gauges")
    assert not set(closed) & {*choice.kept["site"], *choice.kept["substitute"]}
    assert choice.tables["closed"].frame.to_dict("list") == {"site": closed, "last_value": ["2008-12"] * 10}
    assert closed[0] in choice.run.warnings[0]
    assert kept(sc.select_sites(SITES, 10, series=series, keep=closed[0])) & set(closed) == {closed[0]}
    assert kept(sc.select_sites(SITES, 10, series=series, include_closed=True)) & set(closed)
    with pytest.raises(sc.InputError, match="include_closed"):
        sc.select_sites(SITES, 55, series=series)


def test_late_data_and_a_long_gap_close_no_gauge():
    series = SERIES.copy()
    series.iloc[-6:, :30], series.iloc[20:130, 40] = np.nan, np.nan
    series.loc[pd.Timestamp("2020-01-01"), "g0"] = 250
    assert "closed" not in set(sc.select_sites(SITES, 6, series=series).sites["status"])


def test_gauges_that_opened_lately_are_scored_in_the_trial_but_have_no_loss():
    series = SERIES.copy()
    series.iloc[:100, :30] = np.nan
    choice = sc.select_sites(SITES, 40, series=series)
    assert choice.skill["chosen"] > choice.skill["random"], choice.skill
    assert choice.sites["rmse"][:30].isna().all()


@pytest.mark.parametrize("factor", [10, -1])
def test_wild_values_count_as_gaps(factor):
    cells = np.zeros(SERIES.shape, dtype=bool)
    cells[np.arange(15) * 9, np.arange(15)] = True
    spoilt, blanked = (
        sc.select_sites(SITES, 42, series=SERIES.mask(cells, each)) for each in (SERIES * factor, np.nan)
    )
    pd.testing.assert_frame_equal(spoilt.sites, blanked.sites)
    assert len(spoilt.tables["wild_values"].frame) == 15


def test_a_storm_that_the_neighbours_share_is_not_wild():
    series = SERIES.copy()
    series.iloc[50] += 900
    assert "wild_values" not in sc.select_sites(SITES, 6, series=series).tables


def test_places_without_records_are_not_chosen():
    sites = pd.concat([SITES, SITES[:5].assign(id=list("vwxyz"), x=SITES["x"] + 3)], ignore_index=True)
    with pytest.raises(sc.InputError, match="--add"):
        sc.select_sites(sites, 63, series=SERIES, keep=SITES["id"])
    assert not kept(sc.select_sites(sites, 58, series=SERIES)) & set("vwxyz")


def test_keep_and_exclude_from_a_column_or_a_file(tmp_path):
    sites = SITES.assign(vital=["yes", "Y", "", "no"] + [None] * 56, spare=[0] * 30 + [1] * 30)
    (tmp_path / "bare.txt").write_text("g0\ng1\n")
    SITES[:2].to_csv(tmp_path / "table.csv", index=False)
    expected = kept(sc.select_sites(sites, 5, series=SERIES, keep=["g0", "g1"], exclude=SITES["id"][30:]))
    for keep in ("vital", tmp_path / "bare.txt", str(tmp_path / "table.csv"), sites["x"].index < 2):
        assert kept(sc.select_sites(sites, 5, series=SERIES, keep=keep, exclude="spare")) == expected
    with pytest.raises(sc.InputError, match="yes or no"):
        sc.select_sites(sites, 5, series=SERIES, keep="x")


def test_with_attributes_a_site_is_served_by_one_at_its_own_height():
    sites = SITES.assign(height=np.tile([0, 0, 0, 2000], 15))

    def mismatched(**options):
        choice = sc.select_sites(sites, 20, series=SERIES, **options)
        return np.sum(sites["height"] != sites["height"].to_numpy()[choice.representatives[choice.labels]])

    assert mismatched(variables=["height"]) < mismatched() / 2


def test_one_ranking_serves_every_cut():
    options = {"series": SERIES, "rank": True, "keep": ["g7"], "exclude": ["g8"]}
    ranks = sc.select_sites(SITES, **options).sites.set_index("site")["rank"]
    assert sorted(ranks) == list(range(1, 61))
    assert (ranks["g7"], ranks["g8"]) == (1, 60)
    for k in (6, 42):
        choice = sc.select_sites(SITES.sample(frac=1, random_state=k), k, **options)
        assert kept(choice) == set(ranks.index[ranks <= k])


def test_the_site_that_is_missed_least_closes_first():
    sites, costs, left, closed = candidates(15, 0), COSTS[:15], list(range(15)), []
    while len(left) > 1:
        now = sites.distances[left].min(axis=0).sum()
        losses = [(sites.distances[[j for j in left if j != i]].min(axis=0).sum() - now) / costs[i] for i in left]
        closed.append(left.pop(int(np.argmin(losses))))
    assert closure_order(sites, costs).tolist() == left + closed[::-1]


def test_every_part_of_the_graph_leads_the_ranking():
    sites = SITES.assign(x=SITES["x"] + 1e5 * (SITES.index < 2))
    graph = sc.delaunay_graph(sites, max_edge=2000)
    assert len(kept(sc.select_sites(sites, 2, series=SERIES, graph=graph, rank=True)) & {"g0", "g1"}) == 1
    dear = sites.assign(cost=np.where(SITES.index < 2, 9, 1))
    assert sc.select_sites(dear, series=SERIES, graph=graph, cost="cost", budget=11).k == 3


@pytest.mark.parametrize("seed", range(5))
def test_a_budget_buys_about_the_best_of_all_networks(seed):
    sites, costs = candidates(12, seed), COSTS[12 * seed :][:12]
    budget = costs.sum() / 3
    networks = [list(rows) for size in range(1, 10) for rows in combinations(range(12), size)]
    best = min(sites.distances[rows].min(axis=0).sum() for rows in networks if costs[rows].sum() <= budget)
    found = within_budget(sites, costs, budget, np.array([costs.argmin()]), 0)
    assert costs[found].sum() <= budget
    assert sites.distances[found].min(axis=0).sum() <= 1.02 * best


@pytest.mark.parametrize("rank", [False, True])
def test_a_budget_holds_with_sites_that_must_be_kept(rank):
    dearest = SITES["id"][COSTS.argmax()]
    choice = sc.select_sites(SITES.assign(cost=COSTS), series=SERIES, cost="cost", budget=15, keep=[dearest], rank=rank)
    assert dearest in kept(choice)
    assert choice.finding.facts["cost_kept"] == pytest.approx(COSTS[choice.representatives].sum())
    assert 13 < COSTS[choice.representatives].sum() <= 15


def test_the_loss_is_that_of_estimates_that_have_not_seen_the_last_third():
    choice = sc.select_sites(SITES, 10, series=SERIES)
    earlier = sc.select_sites(SITES, 10, series=SERIES[:96], keep=choice.kept["site"])
    estimates = earlier.estimate(SERIES[96:][choice.kept["site"]])
    measured, dropped = SERIES[96:][estimates.columns], choice.sites.set_index("site").loc[estimates.columns]
    peaks = [each.resample("YS").max().mean() for each in (estimates, measured)]
    assert dropped["rmse"].tolist() == pytest.approx(np.sqrt(((estimates - measured) ** 2).mean()).tolist(), rel=1e-4)
    assert dropped["maxima_bias_pct"].tolist() == pytest.approx((100 * (peaks[0] / peaks[1] - 1)).tolist(), abs=1e-3)
    assert choice.finding.facts["median_rmse"] == dropped["rmse"].median()


@pytest.mark.parametrize("gaps", [0.02, 0.1])
def test_correlations_use_the_times_that_both_have(gaps):
    rng = np.random.default_rng(0)
    values = pd.DataFrame(rng.normal(size=(400, 1)) + rng.normal(size=(400, 600))).mask(rng.random((400, 600)) < gaps)
    scores = ((values - values.mean()) / values.std()).to_numpy(np.float32).T
    found = among(scores, np.arange(600), 400, lambda r, *_: r)
    assert np.abs(found + np.eye(600) - values.corr().to_numpy()).max() < 0.01


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"k": "120%"}, "share such as"),
        ({"k": 0.7}, "70%"),
        ({"budget": 5}, "needs the column of costs"),
        ({"k": 3, "cost": "cost", "budget": 5}, "only one of"),
        ({"cost": "cost", "budget": 0.01}, "cheapest network costs"),
        ({"cost": "cost", "budget": float("nan")}, "budget must be"),
        ({"cost": "gappy", "budget": 5}, "missing or negative"),
        ({"k": 3, "rank": True, "method": "ward"}, "Use kmedoids"),
    ],
)
def test_bad_options(options, words):
    sites = SITES.assign(cost=COSTS, gappy=pd.Series(COSTS).shift())
    with pytest.raises(sc.InputError, match=words):
        sc.select_sites(sites, series=SERIES, **options)
