import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from scipy.spatial.distance import cdist

import spatialclust as sc
from spatialclust.tasks.sites.additions.decay import Decay
from tests.tasks.sites.networks import SERIES, SITES

AROUND = SITES[np.hypot(SITES["x"] - 500, SITES["y"] - 500) > 300]


def test_the_decay_of_a_known_field_is_found():
    xy = SITES[["x", "y"]].to_numpy()
    covariance = 0.9 * np.exp(-cdist(xy, xy) / 400) + 0.1 * np.eye(60)
    scores = np.linalg.cholesky(covariance) @ np.random.default_rng(0).normal(size=(60, 4000))
    decay = Decay.fit(scores.astype(np.float32), xy, np.arange(60))
    assert (decay.ceiling, np.median(1 / decay.rates)) == pytest.approx((0.9, 400), rel=0.05)


def test_the_first_new_gauge_fills_the_hole_and_so_does_one_that_closed():
    closed = SERIES.copy()
    closed.loc["2005":, ~SITES["id"].isin(AROUND["id"]).to_numpy()] = np.nan
    for gauges, series in ((AROUND, SERIES[AROUND["id"]]), (SITES, closed)):
        first = sc.add_sites(gauges, 1, series=series).to_geodataframe().geometry[0]
        assert first.distance(shapely.Point(500, 500)) < 150


def test_new_gauges_go_where_correlation_falls_fastest():
    xy = np.mgrid[:12, :6].reshape(2, -1).T * 100.0
    stretched = xy * np.where(xy[:, :1] < 600, 1, 8)  # the east decorrelates eight times as fast
    weather = (
        np.random.default_rng(0).normal(size=(300, 72))
        @ np.linalg.cholesky(np.exp(-cdist(stretched, stretched) / 2e3)).T
    )
    sites = pd.DataFrame({"id": [f"g{i}" for i in range(72)], "x": xy[:, 0], "y": xy[:, 1]})
    series = pd.DataFrame(weather, pd.date_range("1990", periods=300, freq="MS"), sites["id"].tolist())
    assert (sc.add_sites(sites, 8, series=series).sites["x"] > 550).all()


def test_candidates_keep_their_columns_whatever_their_order_or_crs(tmp_path):
    moved = SITES.assign(x=4e5 + 100 * SITES["x"], y=2e5 + 100 * SITES["y"], owner="farm")
    others = gpd.GeoDataFrame(
        moved[["id", "owner"]][20:], geometry=gpd.points_from_xy(moved.x, moved.y)[20:], crs=27700
    )
    first, second = (
        sc.add_sites(moved[:20], 5, series=SERIES.iloc[:, :20], candidates=each, crs=27700)
        for each in (others, others[::-1].to_crs(4326))
    )
    assert first.sites["id"].tolist() == second.sites["id"].tolist()
    first.to_file(tmp_path / "new.csv")
    written = pd.read_csv(tmp_path / "new.csv")
    assert written[["rank", "owner"]].values.tolist() == [[rank, "farm"] for rank in range(1, 6)]
    assert written["error_cut_pct"].is_monotonic_decreasing
    assert first.finding.facts["error_cut_pct"] == pytest.approx(written["error_cut_pct"].sum())


def test_new_gauges_stay_on_the_land():
    land = shapely.box(-50, -50, 1050, 1050).difference(shapely.Point(500, 500).buffer(280))
    new = sc.add_sites(AROUND, 6, series=SERIES[AROUND["id"]], land=land).to_geodataframe()
    assert new.within(land).all()


def test_a_gap_that_is_sea_gets_no_gauge():
    """The ring of gauges is about the Adriatic's mouth, whose middle is the largest gap."""
    ring = pd.DataFrame({"id": [f"g{i}" for i in range(8)]})
    ring["lon"], ring["lat"] = (
        [16, 16.5, 17.2, 18.1, 20, 19.9, 19.3, 18.2],
        [41.7, 41, 40.7, 40.3, 40.6, 41.4, 42.4, 42.9],
    )
    new = sc.add_sites(ring, 1, series=SERIES.iloc[:, :8]).to_geodataframe().geometry[0]
    assert not new.within(
        shapely.Polygon([(16.5, 41.8), (17.3, 41.1), (18.6, 40.5), (19.2, 41), (18.8, 42), (18, 42.4)])
    )
    flat = sc.add_sites(SITES, 1, series=SERIES)
    assert "may be water" in flat.run.warnings[0]


def test_the_map_of_a_review_shows_kept_dropped_and_new_sites():
    ax = sc.add_sites(sc.select_sites(SITES, 20, series=SERIES), 3).plots["map"].figure().axes[0]
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["Kept (20)", "Dropped (40)", "New (3)"]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"n": 0}, "whole number"),
        ({"series": None}, "needs the gauges' series"),
        ({"candidates": SITES[:2]}, "2 candidates"),
    ],
)
def test_bad_options(options, words):
    with pytest.raises(sc.InputError, match=words):
        sc.add_sites(SITES.assign(height=SITES["x"] % 7), **{"n": 3, "series": SERIES, **options})
