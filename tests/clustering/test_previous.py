import geopandas as gpd
import numpy as np
import pytest

import spatialclust as sc
from benchmarks.harness import field, planted, table_of
from tests.cases import assert_connected

QUICK = sc.Refined(effort=0.2)


@pytest.fixture(scope="module")
def gauges():
    return table_of(*field(600)).assign(id=[f"G{row:03}" for row in range(600)])


@pytest.fixture(scope="module")
def earlier(gauges):
    return sc.cluster(gauges[:590], 7, method=QUICK)


def test_the_same_data_keep_their_clusters_whatever_the_seed(gauges, earlier):
    again = sc.cluster(gauges[:590], 7, previous=earlier, seed=9)
    assert again.labels.tolist() == earlier.labels.tolist()
    assert "0 moved" in repr(again)


@pytest.mark.parametrize("by", ["id", "place", "place, with rows numbered afresh"])
def test_few_move_when_gauges_close_and_open_and_those_are_reported(gauges, earlier, by):
    now = gauges[10:].sample(frac=1, random_state=0)
    if by == "id":
        given = now.assign(x=now["x"] + 3)
    elif by == "place":
        given = now.drop(columns="id")
    else:
        given = now.assign(id=gauges["id"][:590].to_numpy())
    result = sc.cluster(given, 7, previous=earlier, method=QUICK)
    assert_connected(result.labels, result.graph, 7)
    known = now.index < 590
    changed = result.labels[known] != earlier.labels[now.index[known]]
    assert changed.mean() <= 0.02
    assert result.to_geodataframe()["moved"].sum() == changed.sum() == len(result.tables["moved"].frame)
    assert result.colours.tolist() == earlier.colours.tolist()
    assert (result.finding.facts["n_new"], result.finding.facts["n_gone"]) == (10, 10)


def test_nodes_move_where_the_data_call_for_it():
    xy, _, _ = planted(400, 2, 0, 0)
    noise = np.random.default_rng(0).normal(0, 0.2, (400, 1))
    before = sc.cluster(table_of(xy, noise + (xy[:, :1] > 3e4)), 2, method=QUICK)
    after = sc.cluster(table_of(xy, noise + (xy[:, :1] > 6e4)), 2, method=QUICK, previous=before)
    assert (after.labels == (xy[:, 0] > 6e4)).mean() > 0.98


def test_a_geopackage_serves_in_another_crs_with_its_colours(gauges, tmp_path):
    points = gpd.GeoDataFrame(gauges.filter(like="v"), geometry=gpd.points_from_xy(gauges.x, gauges.y), crs=27700)
    stored = sc.cluster(points, 7, method="ward")
    stored.to_file(tmp_path / "last_year.gpkg")
    result = sc.cluster(points.to_crs(4326), 7, method=QUICK, previous=tmp_path / "last_year.gpkg")
    assert result.to_geodataframe()["previous_cluster"].tolist() == stored.labels.tolist()
    assert result.colours.tolist() == stored.colours.tolist()


@pytest.mark.parametrize(("k", "method"), [(5, QUICK), (9, QUICK), (7, "ward")])
def test_another_k_or_method_keeps_what_numbers_it_can(gauges, earlier, k, method):
    result, fresh = (sc.cluster(gauges[:590], k, method=method, previous=each) for each in (earlier, None))
    assert_connected(result.labels, result.graph, k)
    assert len(set(result.colours)) == k
    assert (result.labels == earlier.labels).mean() >= (fresh.labels == earlier.labels).mean() + 0.1


def test_a_graph_that_has_come_apart_is_still_clustered(gauges, earlier):
    now = gauges[~gauges["x"].between(4e4, 5.5e4)]
    result = sc.cluster(now, 7, graph=sc.delaunay_graph(now, max_edge=1.4e4), previous=earlier, method=QUICK)
    assert_connected(result.labels, result.graph, 7)


def test_another_network_is_refused(gauges, earlier):
    with pytest.raises(sc.InputError, match="has the id or the place"):
        sc.cluster(gauges.assign(x=gauges["x"] + 500, id="N" + gauges["id"]), 7, previous=earlier)


@pytest.mark.parametrize("west", [0, 170, -100])
def test_without_one_the_numbers_run_from_west_to_east(west):
    lon = (west + np.arange(24) + 180) % 360 - 180
    table = table_of(np.c_[lon, np.arange(24) % 2], np.repeat([5, 1, 9, 3], 6)).rename(columns={"x": "lon", "y": "lat"})
    assert sc.cluster(table[::-1], 4).labels[::-1].tolist() == np.repeat(range(4), 6).tolist()
