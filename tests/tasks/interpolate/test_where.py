import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import rasterio
import shapely
from pyproj import Transformer

import spatialclust as sc
from spatialclust.tasks.interpolate.where.rasters import RasterFile
from tests.tasks.interpolate.fields import hills, smooth, survey, write_raster

BANDS = ("prediction", "uncertainty", "lower", "upper")


def british(table):
    return table.assign(x=table["x"] + 4e5, y=table["y"] + 1e5)


def test_a_geotiff_holds_each_cell_where_it_belongs(tmp_path):
    result = sc.interpolate(survey(), "v", cell="50 m", crs=27700, k=1)
    result.to_file(tmp_path / "v.tif")
    with rasterio.open(tmp_path / "v.tif") as raster:
        assert (raster.crs.to_epsg(), raster.res, raster.descriptions) == (27700, (50, 50), BANDS)
        x, y = np.array([[325, 125], [775, 925]]).T
        assert [cell[0] for cell in raster.sample(zip(x, y, strict=True))] == pytest.approx(smooth(x, y), abs=1)
    assert "singlebandpseudocolor" in (tmp_path / "v.qml").read_text()
    with pytest.raises(sc.InputError, match="already exists"):
        result.to_file(tmp_path / "v.tif")
    result.to_file(tmp_path / "v.csv")
    cells = pd.read_csv(tmp_path / "v.csv")
    assert (cells["prediction"] - smooth(cells["x"], cells["y"])).std() < 0.5
    assert all(result.plot(kind).has_data() for kind in result.plots)


@pytest.mark.parametrize(("cell", "steps"), [("0.001 deg", (0.001, 0.001)), ("3arcsec", (1 / 1200,) * 2)])
def test_a_grid_in_degrees_lies_on_round_coordinates(cell, steps):
    grid = (result := sc.interpolate(british(survey()), "v", cell=cell, crs=27700, k=1)).targets
    assert grid.crs.is_geographic
    width, _, west, _, height, north = grid.transform
    assert (width, -height) == pytest.approx(steps)
    assert np.divide([west, north], steps) == pytest.approx(np.round(np.divide([west, north], steps)))
    x, y = Transformer.from_crs(grid.crs, 27700, always_xy=True).transform(*grid.centres().T)
    assert np.nanstd(result.prediction.ravel() - smooth(x - 4e5, y - 1e5)) < 0.6


def test_a_length_on_longitude_and_latitude_becomes_round_degrees():
    table = survey(40).assign(lon=lambda t: t["x"] / 100, lat=lambda t: 55 + t["y"] / 100)[["lon", "lat", "v"]]
    grid = sc.interpolate(table, "v", cell="10 km", k=1).targets
    assert (grid.transform[0], grid.transform[4]) == (0.18, -0.09)


def test_cells_off_the_land_or_far_beyond_the_data_have_no_data():
    table = survey(500).query("x + y < 1000 and (x - 300)**2 + (y - 300)**2 > 130**2")
    result = sc.interpolate(table, "v", cell=20, k=1)
    x, y = result.targets.centres().T
    empty = np.isnan(result.prediction.ravel())
    assert empty[x + y > 1150].all()
    assert not empty[(x + y < 900) & (np.minimum(x, y) > 50)].any()  # nor is the hole left open
    assert f"{empty.sum():,} cells far beyond" in " ".join(result.notes)
    assert not np.isnan(sc.interpolate(table, "v", cell=20, reach="inf", k=1).prediction).any()

    assert not np.isnan(sc.interpolate(table, "v", cell=700, k=1).prediction[1]).any()  # each holds nodes

    island = shapely.Point(100, 600).buffer(135)
    masked = sc.interpolate(table, "v", cell=20, land=island, k=1)
    assert masked.targets.x[0] == -40  # the shore, past the last node
    assert (~np.isnan(masked.prediction.ravel()) == shapely.contains_xy(island, *masked.targets.centres().T)).all()


def test_known_zones_from_a_column_or_a_map():
    known, unknown = (
        survey(100, seed, step=30).assign(side=lambda t: np.where(t["x"] > 500, "e", "w")) for seed in (0, 1)
    )
    result = sc.interpolate(known, "v", at=unknown, zones="side")
    assert result.model == "zones"
    assert np.std(result.prediction - unknown["v"]) < 2
    assert result.tables["variograms"].frame["region"].tolist() == ["zone e", "zone w"]
    halves = gpd.GeoDataFrame({"side": ["w", "e"]}, geometry=shapely.box([0, 500], 0, [500, 1000], 1000))
    mapped = sc.interpolate(known[["x", "y", "v"]], "v", at=unknown[["x", "y"]], zones="side", zone_map=halves)
    assert mapped.prediction == pytest.approx(result.prediction)
    grid = sc.interpolate(known, "v", cell=100, zones="side", zone_map=halves[:1]).prediction
    assert np.isnan(grid).mean(axis=0).tolist() == [0] * 5 + [1] * 5
    unknown.loc[0, "side"] = "new"
    strange = sc.interpolate(known, "v", at=unknown, zones="side")
    assert strange.prediction[0] == pytest.approx(sc.interpolate(known, "v", at=unknown, k=1).prediction[0])
    assert "without zones for 1 point" in " ".join(strange.notes)


def test_targets_in_another_crs_keep_their_own(tmp_path):
    at = gpd.GeoDataFrame(geometry=gpd.points_from_xy([400_300], [100_400]), crs=27700)
    same, moved = (sc.interpolate(british(survey()), "v", at=each, crs=27700, k=1) for each in (at, at.to_crs(4326)))
    assert moved.prediction == pytest.approx(same.prediction, abs=0.01)
    moved.to_file(tmp_path / "at.gpkg")
    written = gpd.read_file(tmp_path / "at.gpkg", layer="nodes")
    assert (written.crs.to_epsg(), tuple(written.columns[:4])) == (4326, BANDS)
    assert "graduatedSymbol" in gpd.read_file(tmp_path / "at.gpkg", layer="layer_styles")["styleQML"][0]
    assert len(moved.plot().collections[0].get_offsets()) == 1


def test_polygons_get_their_average_and_a_smaller_uncertainty():
    ring = shapely.Point(320, 300).buffer(280).difference(shapely.Point(320, 300).buffer(200))
    apart = shapely.box(200, 0, 400, 200).union(shapely.box(250, 850, 350, 950))
    sliver, point = shapely.LineString([(0, 0), (900, 900)]).buffer(0.01), shapely.Point(320, 300)
    shapes = gpd.GeoSeries([ring, None, apart, sliver, point]).translate(4e5, 1e5).set_crs(27700)
    result = sc.interpolate(british(survey(400, noise=3)), "v", at=shapes.to_crs(4326), crs=27700, k=1)
    x, y = np.mgrid[0.5:1000:2, 0.5:1000:2].reshape(2, -1)
    truth = [smooth(x, y)[shapely.intersects_xy(shape, x, y)].mean() for shape in (ring, apart, sliver)]
    rows = [0, 2, 3]
    assert (result.lower[rows] < truth).all()
    assert (truth < result.upper[rows]).all()
    assert (result.uncertainty[rows] < 0.5).all()
    assert result.uncertainty[4] > 1.5  # a point keeps its noise
    assert np.isnan(result.prediction[1])
    assert result.plot().has_data()


def test_a_raster_is_blended_between_cells_but_not_into_a_gap(tmp_path):
    cells = np.array([[10, 20, -1], [30, 40, 50]], dtype=np.int16)
    path = write_raster(tmp_path / "dem.tif", cells, 0, 20, 10, nodata=-1)
    with rasterio.open(path, "r+") as raster:
        raster.scales = [0.1]
    xy = np.array([[5, 15], [10, 10], [19, 15], [25, 15], [30, 0], [31, 5]], dtype=float)
    found = RasterFile.open(path).sample(0, xy, blend=True)
    assert found == pytest.approx([1, 2.5, 2, np.nan, 5, np.nan], nan_ok=True)
    assert RasterFile.open(path).sample(0, xy[:3] - 1, blend=False) == pytest.approx([1, 3, 2])


def test_a_dem_in_another_crs_is_a_covariate_and_a_grid_to_match(tmp_path):
    there, back = (Transformer.from_crs(*pair, always_xy=True) for pair in ((27700, 32630), (32630, 27700)))
    west, north = np.round(there.transform(4e5 - 50, 1e5 + 1050))
    x, y = back.transform(*np.meshgrid(west + np.arange(2.5, 1100, 5), north - np.arange(2.5, 1100, 5)))
    heights = hills(x - 4e5, y - 1e5)
    heights[100:103, 100:110] = np.nan
    dem = write_raster(tmp_path / "dem.tif", heights, west, north, 5, crs=32630)
    table = british(survey(200).assign(height=lambda t: hills(t["x"], t["y"]), v=lambda t: t["v"] + t["height"] / 10))
    for covariates in (dem, {"height": dem}):
        result = sc.interpolate(table, "v", like=dem, covariates=covariates, crs=27700, k=1)
        assert np.nanstd(result.prediction - smooth(x - 4e5, y - 1e5) - heights / 10) < 0.6
    assert np.isnan(result.prediction[100:103, 100:110]).all()
    assert '30 cells without "height"' in " ".join(result.notes)
    result.to_file(tmp_path / "v.tif")
    with rasterio.open(dem) as theirs, rasterio.open(tmp_path / "v.tif") as ours:
        assert (ours.transform, ours.shape, ours.crs) == (theirs.transform, theirs.shape, theirs.crs)
    with pytest.raises(sc.InputError, match="no value at 200 of the 200"):
        sc.interpolate(table, "v", cell=50, covariates=dem, crs=32630)


def test_a_file_that_is_no_raster_is_refused(tmp_path):
    (tmp_path / "dem.tif").write_text("not cells")
    with pytest.raises(sc.InputError, match="as a raster"):
        sc.interpolate(survey(30), "v", like=tmp_path / "dem.tif")
