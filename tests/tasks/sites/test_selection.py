import geopandas as gpd
import networkx as nx
import numpy as np
import pandas as pd
import pytest

import spatialclust as sc
from spatialclust.tasks.sites.estimates import Regression
from tests.tasks.sites.networks import SERIES, SITES, anomalies


@pytest.fixture(scope="module")
def result():
    return sc.select_sites(SITES, 6, series=SERIES)


def test_the_skill_is_that_of_a_choice_made_without_the_last_third(result):
    early = sc.select_sites(SITES, 6, series=SERIES[:96]).sites.query("not representative")
    late = anomalies(SERIES[96:], SERIES[:96])
    expected = np.mean([late[a].corr(late[b]) for a, b in zip(early["site"], early["represented_by"], strict=True)])
    assert result.skill["chosen"] == pytest.approx(expected)
    assert result.skill["estimated"] > result.skill["chosen"] > result.skill["random"]


def test_pure_noise_has_no_held_out_skill():
    noise = SERIES * 0 + np.random.default_rng(1).normal(50, 1, SERIES.shape)
    found = sc.select_sites(SITES, 20, series=noise)
    assert found.skill.abs().max() < 0.08 < found.kept["mean_correlation"].mean()


def test_each_site_is_described(result):
    scores, network = anomalies(SERIES, SERIES).corr(), result.graph.to_networkx()
    sites = result.sites
    assert sites["correlation"].tolist() == pytest.approx(
        [scores.loc[a, b] for a, b in sites[["site", "represented_by"]].values]
    )
    assert result.worst["correlation"].tolist() == sorted(sites["correlation"])[:10]
    for cluster, kept in result.kept.iterrows():
        members = sites["site"][result.labels == cluster]
        assert nx.is_connected(network.subgraph(members.index))
        assert kept["substitute"] == scores.loc[members, members].sum().drop(kept["site"]).idxmax()


def test_keep_and_exclude_hold_for_substitutes_too(result):
    barred = [*result.kept["site"], *result.kept["substitute"]]
    wanted = [site for site in SITES["id"] if site not in barred][:2]
    kept = sc.select_sites(SITES, 6, series=SERIES, keep=wanted, exclude=barred).kept
    assert set(wanted) <= set(kept["site"])
    assert not set(barred) & {*kept["site"], *kept["substitute"]}


def test_a_target_gets_the_fewest_sites_that_reach_it():
    found = sc.select_sites(SITES, target=0.7, series=SERIES)
    assert found.skill["chosen"] >= 0.7 > found.cut(found.k - 1).skill["chosen"]


def test_the_row_order_changes_nothing(result):
    shuffled = sc.select_sites(SITES.sample(frac=1, random_state=0), 6, series=SERIES)
    pd.testing.assert_frame_equal(shuffled.kept, result.kept)
    pd.testing.assert_series_equal(shuffled.skill, result.skill)


def test_new_records_give_estimates_in_the_measured_units():
    found = sc.select_sites(SITES, 10, series=SERIES[:120])
    new = SERIES[120:][found.kept["site"]].copy()
    new.iloc[3, :4], new.iloc[5] = np.nan, np.nan
    estimates = found.estimate(new)
    assert set(estimates) == set(SITES["id"]) - set(new)
    errors = (estimates - SERIES[120:][estimates.columns]).drop(index=new.index[5])
    assert errors.notna().all(axis=None)
    assert np.sqrt((errors**2).mean(axis=None)) < 11  # the seasons alone would leave 15
    assert estimates.reindex(new.index).iloc[5].isna().all()


def test_a_gap_is_the_same_as_not_having_the_site():
    history, points = anomalies(SERIES, SERIES).to_numpy().T, SITES[["x", "y"]].to_numpy()
    observed, rows = history.copy(), np.arange(8, 20)
    observed[[1, 4, 7]] = np.nan
    with_gaps, without = (
        Regression(history, points, np.array(kept), np.inf, 0.1) for kept in (range(8), [0, 2, 3, 5, 6])
    )
    assert with_gaps.estimate(observed, rows) == pytest.approx(without.estimate(observed, rows), abs=1e-5)


def test_gaps_flat_records_and_lost_coordinates(tmp_path):
    sites, series = SITES.copy(), SERIES.mask(np.random.default_rng(0).random(SERIES.shape) < 0.2)
    sites.loc[0, "x"], series["g1"], series["g2"], series["g3"] = np.nan, np.nan, 5.0, series["g3"][100:]
    found = sc.select_sites(sites, 5, series=series)
    assert found.skill.notna().all()
    assert "Could not score 1 dropped site" in found.notes[-1]
    assert found.sites["status"][1:3].tolist() == ["no record"] * 2
    found.to_file(tmp_path / "sites.gpkg")
    nodes = gpd.read_file(tmp_path / "sites.gpkg", layer="nodes")
    assert nodes["cluster"].isna().tolist() == [True] + [False] * 59
    assert (nodes["substitute"].notna() == nodes["representative"]).all()
    assert {"correlation", "skill", "discordancy", "H1"} <= set(nodes)
    assert len(gpd.read_file(tmp_path / "sites.gpkg", layer="homogeneity")) == 5


def test_attributes_are_scored_by_distance():
    sites = SITES.assign(slope=np.sin(SITES["x"] / 200))
    found = sc.select_sites(sites, 4)
    z = (sites["slope"] / sites["slope"].std()).to_numpy()
    assert found.skill["chosen"] == pytest.approx(np.abs(z - z[found.representatives[found.labels]]).sum() / 56)
    assert found.skill["chosen"] < found.skill[["spread", "random"]].min()


@pytest.mark.parametrize("k", [1, 8])
def test_one_site_or_all(k):
    found = sc.select_sites(SITES[:8], k, series=SERIES.iloc[:, :8])
    assert found.estimate().shape == (144, 8 - k)
    assert f"Keep {k} of 8" in repr(found)


def test_plots(result):
    assert result.curve["chosen"].iloc[0] < result.curve["chosen"].iloc[-1]
    assert result.plot("skill").lines[0].get_ydata().tolist() == result.curve["chosen"].tolist()
    assert [len(marks.get_offsets()) for marks in result.plot().collections] == [6, 54]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({}, "either k"),
        ({"k": 3, "target": 0.5}, "not both"),
        ({"target": 70}, "between 0 and 1"),
        ({"target": 0.9999}, "The best found"),
        ({"k": 3, "keep": ["nowhere"]}, "no node has that id"),
        ({"k": 3, "keep": ["g1"], "method": "ward"}, "Use kmedoids"),
        ({"k": 3, "series": SERIES.iloc[:6, :12]}, "too few to hold"),
    ],
)
def test_bad_options(options, words):
    with pytest.raises(sc.InputError, match=words):
        sc.select_sites(SITES[:12], **{"series": SERIES.iloc[:, :12], **options})


def test_us_rainfall(public_data):
    folder = public_data / "stations"
    skill = sc.select_sites(folder / "us_rain_normals.csv", 50, series=folder / "us_rain_monthly.csv").skill
    assert skill["chosen"] >= 0.622
    assert skill["estimated"] >= 0.66
