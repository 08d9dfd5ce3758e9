"""Each tool, from a layer in the project to styled layers in the project."""

import json
import re
import subprocess
from pathlib import Path
from urllib.parse import quote, urlencode

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import rasterio
import shapely

import spatialclust as sc

TEMPORARY = {"OUTPUT": "TEMPORARY_OUTPUT"}
LAKE = 77


def read(source):
    path, _, layer = source.partition("|layername=")
    return gpd.read_file(path, layer=layer)


def same_groups(first, second):
    pairs = set(zip(first, second, strict=True))
    return len(pairs) == len(set(first)) == len(set(second))


@pytest.fixture
def series(gauges, tmp_path):
    """Each band of rain has its own weather."""
    random = np.random.default_rng(1)
    weather = random.normal(80, 20, (120, 3))[:, (gauges["rain"] // 300 - 1).astype(int)]
    months = pd.date_range("2001-01-01", periods=120, freq="MS", name="date")
    pd.DataFrame(weather + random.normal(0, 4, (120, 90)), months, gauges["name"]).to_csv(tmp_path / "series.csv")
    return tmp_path / "series.csv"


@pytest.fixture
def stack(tmp_path):
    """Over the gauges: a band of three strips with a lake in the middle one, and a band of north and south."""
    row, column = np.indices((30, 30))
    bands = np.array([np.where(np.hypot(row - 15, column - 15) < 3, LAKE, column // 10), row // 15], np.float32)
    place = {"crs": "EPSG:27700", "transform": rasterio.Affine(1000, 0, 400_000, 0, -1000, 130_000)}
    with rasterio.open(tmp_path / "stack.tif", "w", "GTiff", 30, 30, 2, dtype="float32", **place) as file:
        file.write(bands)
    return tmp_path / "stack.tif"


def test_every_flag_is_one_that_its_command_has(qgis, program):
    tools = qgis.tools().values()
    for command in {tool["command"] for tool in tools}:
        known = re.findall(r"(?<!\S)--?[a-z-]+", subprocess.check_output([program, command, "--help"], text=True))
        assert {flag for tool in tools if tool["command"] == command for flag in tool["flags"]} <= set(known)


def test_points_are_clustered_and_load_in_the_map_s_colours(qgis, gauges, gauge_file, tmp_path):
    chosen = {"INPUT": qgis.add(gauge_file), "VARIABLES": ["rain"], "K": 3, "ID": "name"}
    seen = qgis.run("spatialclust:cluster", {**chosen, **TEMPORARY, "REPORT": tmp_path / "report.html"})
    assert seen["error"] is None
    assert same_groups(read(seen["results"]["OUTPUT"])["cluster"], gauges["rain"] // 300)
    assert len(read(seen["results"]["REGIONS"])) == 3
    points, regions = seen["layers"]
    assert (points["name"], regions["name"]) == ("Clusters", "Regions")
    expected = sc.cluster(sc.read_nodes(gauges, variables=["rain"]), 3)
    assert points["colours"] == regions["colours"] == expected.colours.tolist()
    assert points["labelled"]
    assert expected.finding.headline in " ".join(seen["log"])
    assert expected.summary["representative"][0] in Path(seen["results"]["REPORT"]).read_text()


def test_polygons_are_clustered_within_a_least_size(qgis, tmp_path):
    column, row = np.divmod(np.arange(24), 4)
    fields = {'a, "b"': column // 2 * 10.0, "-people": 5, "other": row}
    gpd.GeoDataFrame(fields, geometry=shapely.box(column, row, column + 1, row + 1), crs=27700).to_file(
        tmp_path / "squares.shp"
    )
    chosen = {"VARIABLES": ['a, "b"'], "K": "max", "MIN_SIZE": 40, "SIZE_BY": "-people"}
    seen = qgis.run("spatialclust:cluster", {"INPUT": qgis.add(tmp_path / "squares.shp"), **chosen, **TEMPORARY})
    assert seen["error"] is None
    assert same_groups(read(seen["results"]["OUTPUT"])["cluster"], column // 2)
    assert seen["layers"][0]["geometry"] in ("Polygon", "MultiPolygon")
    assert len(seen["layers"][0]["colours"]) == 3


@pytest.mark.parametrize("in_memory", [False, True])
def test_one_site_is_kept_for_each_kind_of_weather(qgis, gauges, gauge_file, series, in_memory):
    chosen = {"INPUT": qgis.add(gauge_file), "SERIES": qgis.add(series, in_memory=in_memory), "K": "3"}
    seen = qgis.run("spatialclust:sites", {**chosen, **TEMPORARY})
    assert seen["error"] is None
    kept = read(seen["results"]["OUTPUT"]).query("representative")
    assert sorted(kept["rain"] // 300) == [1, 2, 3]
    assert [layer["renderer"] for layer in seen["layers"]] == ["categorizedSymbol"] * 2


def test_a_new_site_goes_to_the_candidate_that_is_not_beside_a_gauge(qgis, gauges, gauge_file, series, tmp_path):
    places = gpd.GeoSeries([*gauges.geometry.head(3).translate(10), shapely.Point(415_000, 133_000)], crs=27700)
    gpd.GeoDataFrame({"place": [*"abc", "far"]}, geometry=places).to_file(tmp_path / "places.gpkg")
    chosen = {"INPUT": qgis.add(gauge_file), "SERIES": series, "ADD": 1, "CANDIDATES": tmp_path / "places.gpkg"}
    seen = qgis.run("spatialclust:addsites", {**chosen, **TEMPORARY})
    assert seen["error"] is None
    assert read(seen["results"]["OUTPUT"])["place"].tolist() == ["far"]
    assert seen["layers"][0]["renderer"] == "categorizedSymbol"


def test_a_raster_s_chosen_band_makes_zones_around_a_lake_masked_in_the_project(qgis, stack):
    qgis.mask(layer := qgis.add(stack, "gdal"), LAKE)
    seen = qgis.run("spatialclust:clusterraster", {"INPUT": layer, "BANDS": [1], "K": 3, **TEMPORARY})
    assert seen["error"] is None
    with rasterio.open(seen["results"]["OUTPUT"]) as zones, rasterio.open(stack) as given:
        assert (zones.crs, zones.transform) == (given.crs, given.transform)
        cells, bands = zones.read(1, masked=True), given.read(1)
    assert np.array_equal(cells.mask, bands == LAKE)
    assert same_groups(cells.compressed(), bands[bands != LAKE])
    assert len(set(seen["layers"][0]["colours"])) == 3


def test_a_virtual_raster_is_clustered(qgis, stack):
    query = {"crs": "EPSG:27700", "extent": "400000,100000,430000,130000", "width": 30, "height": 30}
    query |= {"formula": '"a@2" * 10', "a:uri": stack, "a:provider": "gdal"}
    layer = qgis.add("?" + urlencode(query, quote_via=quote, safe=":/,"), "virtualraster")
    seen = qgis.run("spatialclust:clusterraster", {"INPUT": layer, "K": 2, **TEMPORARY})
    assert seen["error"] is None
    with rasterio.open(seen["results"]["OUTPUT"]) as zones, rasterio.open(stack) as given:
        assert same_groups(zones.read(1).ravel(), given.read(2).ravel())


def test_two_rasters_make_polygons(qgis, stack, tmp_path):
    with (
        rasterio.open(stack) as given,
        rasterio.open(tmp_path / "b[1].tif", "w", **given.profile | {"count": 1}) as new,
    ):
        new.write(np.indices(given.shape)[1] // 15, 1)
    chosen = {"INPUT": qgis.add(stack, "gdal"), "BANDS": [2], "MORE": [tmp_path / "b[1].tif"], "K": 4}
    seen = qgis.run("spatialclust:clusterrasterpolygons", {**chosen, **TEMPORARY})
    assert seen["error"] is None
    assert read(seen["results"]["OUTPUT"]).area.tolist() == [15_000**2] * 4
    assert len(seen["layers"][0]["colours"]) == 4


def test_a_surface_matches_a_raster_and_loads_as_one_coloured_band(qgis, gauge_file, stack):
    chosen = {"INPUT": qgis.add(gauge_file), "VALUE": "height", "LIKE": qgis.add(stack, "gdal")}
    seen = qgis.run("spatialclust:interpolate", {**chosen, **TEMPORARY})
    assert seen["error"] is None
    with rasterio.open(seen["results"]["OUTPUT"]) as surface:
        assert surface.res == (1000, 1000)
        assert next(surface.sample([(415_000, 115_500)]))[0] == pytest.approx(15_500 / 50, abs=15)
    assert seen["layers"][0]["renderer"] == "singlebandpseudocolor"


def test_values_are_predicted_at_points_in_another_crs(qgis, gauges, gauge_file, tmp_path):
    places = gpd.GeoDataFrame(geometry=gpd.points_from_xy([410_000, 420_000], [110_000, 120_000]), crs=27700)
    places.to_crs(4326).to_file(tmp_path / "places.geojson")
    chosen = {"INPUT": qgis.add(gauge_file), "VALUE": "height", "AT": qgis.add(tmp_path / "places.geojson")}
    seen = qgis.run("spatialclust:interpolateat", {**chosen, **TEMPORARY})
    assert seen["error"] is None
    assert read(seen["results"]["OUTPUT"])["prediction"].tolist() == pytest.approx([200, 400], abs=10)
    assert seen["layers"][0]["renderer"] == "graduatedSymbol"


def test_new_points_get_their_region(qgis, gauges, gauge_file, regions_file):
    chosen = {"RESULT": qgis.add(f"{regions_file}|layername=regions"), "INPUT": qgis.add(gauge_file)}
    seen = qgis.run("spatialclust:assign", {**chosen, **TEMPORARY})
    assert seen["error"] is None
    assert same_groups(read(seen["results"]["OUTPUT"])["cluster"], gauges["rain"] // 300)


def test_an_earlier_result_s_numbers_are_carried_forward(qgis, gauges, gauge_file, tmp_path):
    sc.cluster(sc.read_nodes(gauges, variables=["rain"]), 3).to_file(tmp_path / "before.gpkg")
    qgis.call(layer := qgis.add(gauge_file), "setSubsetString", "height > 100")
    chosen = {"INPUT": layer, "VARIABLES": ["rain"], "K": 3, "PREVIOUS": f"{tmp_path}/before.gpkg|layername=regions"}
    seen = qgis.run("spatialclust:cluster", {**chosen, **TEMPORARY})
    assert seen["error"] is None
    now, before = read(seen["results"]["OUTPUT"]), read(f"{tmp_path}/before.gpkg|layername=nodes").query("height > 100")
    assert now["previous_cluster"].tolist() == now["cluster"].tolist() == before["cluster"].tolist()


def test_a_model_chains_two_tools(qgis, gauges, gauge_file, tmp_path):
    output = qgis.save_model(tmp_path / "chain.model3")
    seen = qgis.run(tmp_path / "chain.model3", {"GAUGES": qgis.add(gauge_file), output: "TEMPORARY_OUTPUT"})
    assert seen["error"] is None
    (assigned,) = seen["layers"]
    assert same_groups(read(assigned["source"])["cluster"], gauges["rain"] // 300)


def test_qgis_process_runs_a_tool(qgis_python, plugins, environment, gauges, gauge_file, tmp_path):
    def qgis_process(*words):
        call = [Path(qgis_python).with_name("qgis_process"), *words]
        return subprocess.run(call, env=environment, capture_output=True, text=True)

    if (alone := qgis_process("--version")).returncode:  # as in Debian 12, whose launcher adds an unknown option
        pytest.skip(f"qgis_process does not start, even without the plugin: {alone.stderr.splitlines()[-1]}")
    qgis_process("plugins", "enable", "spatialclust_qgis")
    values = [f"INPUT={gauge_file}", "VARIABLES=rain", "K=3", f"OUTPUT={tmp_path / 'out.gpkg'}"]
    done = qgis_process("--json", "run", "spatialclust:cluster", "--", *values)
    assert done.returncode == 0, done.stderr
    assert same_groups(read(json.loads(done.stdout)["results"]["OUTPUT"])["cluster"], gauges["rain"] // 300)
