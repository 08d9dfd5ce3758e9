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


@pytest.fixture(scope="module")
def catchments():
    """Small wet catchments on rock in the west, and large dry ones on chalk in the east."""
    rng, east = np.random.default_rng(0), XY[:, 0] > 400_450
    area, rain = rng.lognormal(3 + 3 * east, 0.5), rng.normal(2000 - 1300 * east, 80)
    table = TABLE.drop(columns="v").assign(area=area, rain=rain, ground=np.where(east, "chalk", "rock"))
    return table, sc.cluster(sc.read_nodes(table, crs=27700, variables=["area", "rain", "ground"], log=["area"]), 2)


def test_an_ungauged_site_is_compared_with_its_region_from_memory_or_file(catchments, tmp_path):
    table, regions = catchments
    regions.to_file(tmp_path / "r.gpkg")
    points = pd.DataFrame({"x": [400_100] * 4 + [5e5], "y": 100_400, "AREA": [20, 20, 0.5, None, 20]})
    points["rain"], points["ground"] = [2000, 700, None, None, 2000], ["Rock", "chalk", "rock", None, "rock"]
    west = np.column_stack([np.log(table["area"]), table["rain"]])
    nearest = np.argsort(cdist([[np.log(20), 2000]], west[:50], "seuclidean", V=west.var(axis=0))[0])[:3]
    for source in (regions, tmp_path / "r.gpkg"):
        found = sc.assign(source, points)
        assert found.comparison["unlike"].tolist() == [False, True, True, pd.NA, pd.NA]
        assert found.comparison["unlike_in"][1:3].tolist() == ["rain, ground", "area"]
        assert found.to_geodataframe()["similar"][0] == ", ".join(table["id"][nearest])
        assert "2 points are unlike" in found.finding


def test_few_of_a_regions_own_kind_are_flagged(catchments):
    rng = np.random.default_rng(1)
    points = pd.DataFrame({"area": rng.lognormal(3, 0.5, 2000), "rain": rng.normal(2000, 80, 2000)})
    assert sc.assign(catchments[1], points.assign(x=400_100, y=100_400)).comparison["unlike"].mean() < 0.03
