import json

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from pyproj import Transformer

import spatialclust as sc


def written(tmp_path, shapes, crs):
    areas = gpd.GeoDataFrame({"rain": np.arange(len(shapes)) + 0.5}, geometry=shapes, crs=crs)
    chain = sc.Graph.from_edges(len(shapes), [(row, row + 1) for row in range(len(shapes) - 1)])
    sc.cluster(areas, 1, graph=chain, method="ward").to_file(tmp_path / "out.geojson")
    collection = json.loads((tmp_path / "out.geojson").read_text())
    assert "crs" not in collection
    found = np.array([shapely.geometry.shape(feature["geometry"]) for feature in collection["features"]])
    assert shapely.is_valid(found).all()
    assert (np.abs(shapely.get_coordinates(found)) <= [180, 90]).all()
    for part in shapely.get_parts(found[shapely.area(found) > 0]):
        assert part.exterior.is_ccw
        assert not any(hole.is_ccw for hole in part.interiors)
    return found


@pytest.mark.parametrize("crs", [4326, 4269])
def test_longitudes_past_180_are_wrapped_and_shapes_are_cut_there(tmp_path, crs):
    holed = shapely.Polygon(shapely.box(170, 50, 178, 58, ccw=False).exterior, [shapely.box(172, 52, 173, 53).exterior])
    shapes = [holed, shapely.box(178, 50, 184, 58), shapely.box(184, 50, 190, 58), shapely.box(175, 58, 180, 59)]
    found = written(tmp_path, shapes, crs)
    assert shapely.area(found) == pytest.approx(shapely.area(shapes), rel=1e-3)
    assert shapely.get_num_geometries(found).tolist() == [1, 2, 1, 1]
    assert found[2].bounds == pytest.approx((-176, 50, -170, 58), abs=1e-3)


def test_points_past_180_keep_their_own_column(tmp_path):
    table = pd.DataFrame({"lon": [179.5, 180, 200.25, 359], "lat": [0, 1, 2, 1], "rain": [1.0, 2, 8, 9]})
    sc.cluster(table, 2, method="ward").to_file(tmp_path / "out.geojson")
    found = gpd.read_file(tmp_path / "out.geojson")
    assert found.geometry.x.tolist() == [179.5, 180, -159.75, -1]
    assert found["lon"].tolist() == table["lon"].tolist()


@pytest.mark.parametrize(("crs", "x", "y"), [(3832, 3.3e6, -2e6), (3031, 1e4, 1e4), (3413, 0, 0)])
def test_projected_shapes_across_the_antimeridian_or_round_a_pole_hold_what_they_held(tmp_path, crs, x, y):
    inner, outer = (shapely.box(x - half, y - half, x + half, y + half) for half in (2e5, 5e5))
    found = written(tmp_path, shapes := [inner, outer - inner], crs)
    probes = np.random.default_rng(0).uniform(-7e5, 7e5, (2, 500)) + np.array([[x], [y]])
    lonlat = Transformer.from_crs(crs, 4326, always_xy=True).transform(*probes)
    for before, after in zip(shapes, found, strict=True):
        assert (shapely.contains_xy(after, *lonlat) == shapely.contains_xy(before, *probes)).all()


@pytest.mark.parametrize(("ids", "own"), [([30, 10, 20], {}), (["c", "a", "b"], {}), ([3, 1, 2], {"id": "same"})])
def test_features_keep_their_ids(tmp_path, ids, own):
    features = [
        {
            "type": "Feature",
            "id": key,
            "properties": {"rain": row + 0.5, **own},
            "geometry": {"type": "Point", "coordinates": [row, row % 2]},
        }
        for row, key in enumerate(ids)
    ]
    (tmp_path / "in.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    sc.cluster(tmp_path / "in.geojson", 2, variables=["rain"], method="ward").to_file(tmp_path / "out.geojson")
    found = json.loads((tmp_path / "out.geojson").read_text())["features"]
    assert [(each["id"], each["geometry"]) for each in found] == [(each["id"], each["geometry"]) for each in features]
