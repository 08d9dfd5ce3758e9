"""A raster's clusters: their graph, their weights, and the files that they go to."""

import pickle

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import rasterio
import xarray as xr
from matplotlib.colors import to_rgba
from rasterio.features import rasterize
from rasterio.transform import xy
from scipy import ndimage
from sklearn.metrics import adjusted_rand_score

import spatialclust as sc
from spatialclust.plot.figures import render
from tests.rasters import PLACE, lake, save

BANDS, TRUTH = lake()


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return save(tmp_path_factory.mktemp("lake") / "lake.tif", BANDS)


@pytest.fixture(scope="module")
def zones(path):
    return sc.cluster(path, 4)


def globe(values, lon=None):
    height, width = values.shape[-2:]
    lon = np.arange(width) * 360 / width if lon is None else lon
    grid = {"lat": (np.arange(height) + 0.5) * 180 / height - 90, "lon": lon}
    return xr.DataArray(values, grid, (*["band"] * (values.ndim - 2), "lat", "lon"), "t")


@pytest.mark.parametrize("method", ["refined", "ward", sc.Ward("direct"), "kmedoids", "skater", "kmeans", "riffle"])
def test_every_method_keeps_the_holes_and_gives_islets_to_the_nearest_shore(path, method):
    labels = sc.cluster(path, 4, method=method).labels.reshape(TRUTH.shape)
    assert ((labels < 0) == (TRUTH < 0)).all()
    assert [ndimage.label(labels == zone)[1] for zone in range(4)] == [2] * 4
    assert adjusted_rand_score(TRUTH.ravel(), labels.ravel()) > 0.97


def test_cells_are_neighbours_across_sides_only():
    has_data = np.random.default_rng(0).random((9, 11)) < 0.6
    graph = sc.grid_graph(xr.DataArray(np.where(has_data, 1.0, np.nan), dims=("y", "x")), islands="link")
    cells = np.argwhere(has_data)
    pairs = np.argwhere(np.triu(np.abs(cells[:, None] - cells).sum(axis=2) == 1))
    sides = {tuple(pair) for pair in np.flatnonzero(has_data)[pairs].tolist()}
    assert graph.edges.tolist() == sorted(map(list, sides | set(map(tuple, graph.links.tolist()))))
    assert (len(graph.links), graph.n_parts) == (ndimage.label(has_data)[1] - 1, 1)


def test_large_parts_stay_apart_unless_they_are_linked():
    fields = xr.DataArray(np.where(np.indices((6, 11))[1] % 4 == 3, np.nan, 1.0), dims=("y", "x"))
    with pytest.raises(sc.InputError, match=r"(?s)3 separate parts.*--islands link"):
        sc.cluster(fields, 2)
    assert sc.cluster(fields, 2, graph=sc.grid_graph(fields, islands="link")).k == 2


@pytest.mark.parametrize("west", [0, -175])
def test_a_zone_crosses_the_seam_of_a_global_grid(west):
    warm = abs(np.indices((18, 36))[1] - 17.5) > 12
    labels = sc.cluster(globe(warm * 1.0, west + 10.0 * np.arange(36)), 2).labels
    assert adjusted_rand_score(warm.ravel(), labels) == 1
    assert len(sc.grid_graph(globe(warm[:, 1:] * 1.0, west + 10.0 * np.arange(35))).edges) == 17 * 35 + 18 * 34


@pytest.mark.parametrize("gaps", [False, True])
def test_cells_count_by_their_area(gaps):
    rng = np.random.default_rng(0)
    values = np.abs(np.indices((18, 36)) - 8.5) + rng.normal(size=(2, 18, 36))
    values[0, rng.random((18, 36)) < 0.1 * gaps] = np.nan
    data = globe(values)
    result = sc.cluster(data, 5)
    zones, area = result.to_xarray(), np.cos(np.radians(data.lat))
    means = [data.where(zones == zone).weighted(area).mean(["lat", "lon"]) for zone in range(5)]
    assert result.summary[["t_1", "t_2"]].to_numpy() == pytest.approx(np.array(means), rel=1e-5)
    fitted = sum(mean * (zones == zone) for zone, mean in enumerate(means))
    left = (((data - fitted) ** 2 / data.weighted(area).var(["lat", "lon"])) * area).sum()
    assert result.explained == pytest.approx(1 - float(left / (data.notnull() * area).sum()), abs=1e-5)
    assert result.summary["area_km2"].sum() == pytest.approx(510.07e6, rel=1e-4)


@pytest.mark.parametrize("method", ["refined", sc.Ward("direct")])
def test_a_polar_cap_of_many_small_cells_does_not_outweigh_the_tropics(method):
    rows = np.indices((18, 36))[0]
    labels = sc.cluster(globe(1.0 * (rows >= 9) + 2.0 * (rows >= 16)), 2, method=method).labels.reshape(18, 36)
    flat = xr.DataArray(1.0 * (rows >= 9) + 2.0 * (rows >= 16), dims=("y", "x"))
    assert np.diff(labels[:, 0]).nonzero()[0].tolist() == [8]
    assert np.diff(sc.cluster(flat, 2, method=method).labels[::36]).nonzero()[0].tolist() == [15]


def test_zones_do_not_depend_on_how_a_grid_is_stored(tmp_path):
    data = xr.DataArray(BANDS, {"lat": np.arange(24.0), "lon": np.arange(30.0)}, ("band", "lat", "lon"))
    stored = data.isel(lat=slice(None, None, -1)).transpose("lon", "band", "lat")
    first, second = sc.cluster(data, 7), sc.cluster(stored, 7)
    assert second.to_xarray().dims == ("lon", "lat")
    xr.testing.assert_equal(first.to_xarray(), second.to_xarray().sortby("lat").T)
    first.to_file(tmp_path / "zones.tif")
    with rasterio.open(tmp_path / "zones.tif") as file:
        assert tuple(file.transform)[:6] == (1, 0, -0.5, 0, -1, 23.5)
        assert next(file.sample([(3, 20)]))[0] == first.to_xarray().sel(lon=3, lat=20).item()


def test_time_as_series_goes_by_rise_and_fall_and_not_by_level():
    rng, (rows, columns) = np.random.default_rng(0), np.indices((6, 10))
    west, east = rng.normal(size=(2, 48, 1, 1))
    rain = np.where(columns < 4, west, east) + 50.0 * (rows < 3)
    rain[:, 0, 0] = np.nan
    data = xr.DataArray(rain, {"time": pd.date_range("2000", periods=48, freq="MS")}, ("time", "y", "x"), "pr")
    assert adjusted_rand_score((rows < 3).ravel()[1:], sc.cluster(data, 2).labels[1:]) == 1
    result = sc.cluster(sc.read_nodes(data, series="pr"), 2)
    assert adjusted_rand_score((columns < 4).ravel()[1:], result.labels[1:]) == 1
    assert result.summary["correlation"].tolist() == pytest.approx([1, 1])


def test_bounds_can_be_on_area_or_on_a_band_that_is_no_variable(tmp_path):
    people = np.indices(TRUTH.shape)[1:].astype("float32")
    path = save(tmp_path / "a.tif", np.concatenate([BANDS, people]), descriptions=("a", "b", "people"))
    for by, least, load in (("people", 2000, people[0]), ("area", 0.1, np.full(TRUTH.shape, 0.0009))):
        labels = sc.cluster(path, 4 + (by == "area"), variables=["a", "b"], bounds=sc.Bounds(least, by=by)).labels
        assert np.bincount(labels + 1, load.ravel())[1:].min() >= least


def test_the_geotiff_is_on_the_input_s_grid_with_the_map_s_colours(zones, tmp_path):
    zones.to_file(tmp_path / "zones.tif")
    with rasterio.open(tmp_path / "zones.tif") as file:
        assert (file.transform, file.crs.to_epsg()) == (PLACE, 32633)
        assert (file.read(1, masked=True).astype(int).filled(-1).ravel() == zones.labels).all()
        assert ["#" + bytes(file.colormap(1)[zone][:3]).hex() for zone in range(4)] == zones.colours.tolist()


def test_the_geopackage_s_polygons_cover_exactly_their_cells(zones, tmp_path):
    zones.to_file(tmp_path / "zones.gpkg")
    regions = gpd.read_file(tmp_path / "zones.gpkg", layer="regions")
    burnt = rasterize(
        zip(regions.geometry, regions.cluster, strict=True), TRUTH.shape, -1, transform=PLACE, dtype="int16"
    )
    assert (burnt.ravel() == zones.labels).all()
    assert regions.is_valid.all()
    assert regions.area.tolist() == pytest.approx((900 * regions["size"]).tolist())
    assert zones.assign([xy(PLACE, 1, 1), xy(PLACE, 12, 15)])["cluster"].tolist() == [zones.labels[0], -1]


def test_an_earlier_geotiff_keeps_its_numbers(zones, path, tmp_path):
    zones.to_file(tmp_path / "zones.tif")
    again = sc.cluster(path, 5, previous=tmp_path / "zones.tif")
    assert (again.labels == zones.labels).mean() > 0.8
    assert again.colours[:4].tolist() == zones.colours.tolist()
    again.to_file(tmp_path / "again.tif")
    with rasterio.open(tmp_path / "again.tif") as file:
        assert file.descriptions == ("cluster", "previous_cluster", "moved")
        assert (file.read(2).ravel() == zones.labels).all()


@pytest.mark.parametrize("crs", [32633, 4326])
def test_the_map_shows_each_cell_in_its_place(tmp_path, crs):
    place = (
        rasterio.Affine(28, 10, 500_000, 10, -28, 5_200_000)
        if crs == 32633
        else rasterio.Affine(0.5, 0, 172, 0, -0.5, 60)
    )
    result = sc.cluster(save(tmp_path / "a.tif", BANDS, crs=crs, transform=place), 4)
    figure = result.plots["map"].figure()
    render(figure, "png", 30)
    ax = figure.axes[0]
    image, (left, right, bottom, top) = ax.images[0].get_array(), ax.images[0].get_extent()
    for row, column in ((2, 2), (2, 27), (21, 2), (21, 27), (12, 15)):
        x, y = (ax.transData - ax.images[0].get_transform()).transform(xy(place, row, column))
        shown = image[int(len(image) * (top - y) / (top - bottom)), int(image.shape[1] * (x - left) / (right - left))]
        zone = result.labels[30 * row + column]
        assert (shown / 255).tolist() == pytest.approx(to_rgba(result.colours[zone] if zone >= 0 else "none"))


def test_every_plot_and_the_report_can_be_made(zones, tmp_path):
    checked = zones.with_columns(zones.stability(2))
    for kind in ("data", "stability", "edges"):
        checked.to_file(tmp_path / f"{kind}.png", plot=kind)
    checked.to_file(tmp_path / "report.html")
    assert "data:image/" in (tmp_path / "report.html").read_text()


def test_the_real_rasters_zones_are_whole(public_data):
    for name, holes in (("olinda_landsat.tif", 0), ("carolina_climate_1999.nc", 593)):
        result = sc.cluster(public_data / "rasters" / name, 6, method=sc.Refined(effort=0.1))
        zones = result.to_xarray().to_numpy()
        assert np.isnan(zones).sum() == holes
        assert sum(ndimage.label(zones == zone)[1] for zone in range(6)) == 6 + len(result.graph.links)


def test_a_table_gets_the_cells_with_data_and_their_values(zones, tmp_path):
    zones.to_file(tmp_path / "zones.csv")
    table = pd.read_csv(tmp_path / "zones.csv")
    rows, columns = rasterio.transform.rowcol(PLACE, table.x, table.y)
    assert table.band_2.to_numpy() == pytest.approx(BANDS[1, rows, columns])
    assert table.cluster.tolist() == zones.labels[zones.labels >= 0].tolist()


def test_a_result_can_be_pickled(zones):
    xr.testing.assert_identical(pickle.loads(pickle.dumps(zones)).to_xarray(), zones.to_xarray())
