from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

import spatialclust as sc
from spatialclust.datasets import classic

XY = np.mgrid[:10, :10].reshape(2, -1).T * 100.0 + [4e5, 1e5]
TABLE = pd.DataFrame({"id": [f"g{i}" for i in range(100)], "x": XY[:, 0], "y": XY[:, 1], "v": XY.sum(axis=1) // 600})
POINTS = np.random.default_rng(0).uniform(XY.min(axis=0), XY.max(axis=0), (200, 2))


@pytest.fixture(scope="module")
def result():
    return sc.cluster(sc.read_nodes(TABLE, crs=27700), 3, method="ward")


def test_a_point_gets_the_cluster_of_its_nearest_node_from_memory_or_file_in_any_crs(result, tmp_path):
    expected = result.labels[cdist(POINTS, XY).argmin(axis=1)].tolist()
    result.to_file(tmp_path / "r.gpkg")
    shapes = gpd.GeoSeries(gpd.points_from_xy(*POINTS.T), crs=27700).to_crs(4326)
    for points in (POINTS, shapes, pd.DataFrame({"lon": shapes.x, "lat": shapes.y})):
        assert sc.assign(result, points).labels.tolist() == expected
        assert sc.assign(tmp_path / "r.gpkg", points).labels.tolist() == expected
    assert result.assign(POINTS)["cluster"].tolist() == expected


def test_points_outside_or_nowhere_are_flagged_and_kept(result, tmp_path):
    points = pd.DataFrame({"name": list("abc"), "x": [4e5, 5e5, np.nan], "y": 1e5})
    sc.assign(result, points).to_file(tmp_path / "out.csv")
    written = pd.read_csv(tmp_path / "out.csv")
    assert written["outside"].tolist() == written["cluster"].isna().tolist() == [False, True, True]
    assert written["represented_by"][0] == TABLE["id"][result.representatives[result.labels[0]]]


def test_longitudes_may_be_counted_either_way():
    lon, lat = np.mgrid[176:185, 0:3].reshape(2, -1)
    result = sc.cluster(pd.DataFrame({"lon": lon, "lat": lat, "v": lon > 180}).astype(float), 2, method="ward")
    assert sc.assign(result, [[183, 1], [-177, 1], [177, 1]]).labels.tolist() == result.labels[[-1, -1, 0]].tolist()
    with pytest.raises(sc.InputError, match="cannot be longitudes"):
        sc.assign(result, POINTS)


def test_degrees_cannot_be_placed_among_nodes_without_a_crs():
    with pytest.raises(sc.InputError, match="Give the nodes' crs"):
        sc.assign(sc.cluster(TABLE, 2, method="ward"), pd.DataFrame({"lon": [-2.0], "lat": [50.8]}))


def test_a_geopackage_of_format_1_keeps_opening():
    """The file holds the classic example in four clusters."""
    stored = Path(__file__).with_name("format_1.gpkg")
    assert sc.assign(stored, classic()).labels.tolist() == gpd.read_file(stored, layer="nodes")["cluster"].tolist()
