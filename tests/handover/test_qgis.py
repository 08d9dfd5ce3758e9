import json
import os
import shutil
import subprocess
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from matplotlib.colors import to_hex
from matplotlib.image import imread

import spatialclust as sc
from spatialclust.contract.layers import Ramp, Raster, Style
from spatialclust.tasks.graph import GraphResult
from spatialclust.write.raster import write_geotiff, write_style

PYTHON = os.environ.get("SPATIALCLUST_QGIS_PYTHON") or shutil.which("python3", path=os.defpath)


@pytest.fixture
def run(need, tmp_path):
    """Run the Python that QGIS and GDAL are installed for."""
    environment = {**os.environ, "QT_QPA_PLATFORM": "offscreen", "QGIS_CUSTOM_CONFIG_PATH": str(tmp_path)}

    def python(module, *arguments):
        need(
            PYTHON and not subprocess.run([PYTHON, "-I", "-c", f"import {module}"], capture_output=True).returncode,
            module,
        )
        done = subprocess.run([PYTHON, "-I", *arguments], capture_output=True, text=True, env=environment, timeout=120)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return python


def test_qgis_opens_the_geopackage_in_the_map_s_colours_with_representatives_labelled(result, run, tmp_path):
    result.to_file(package := tmp_path / "out.gpkg")
    seen = json.loads(run("qgis.core", Path(__file__).with_name("render_in_qgis.py"), package, tmp_path / "map.png"))
    assert seen["colours"]["nodes"] == seen["colours"]["regions"] == result.colours.tolist()
    assert seen["crs"] == ["EPSG:27700"] * 3
    assert sorted(seen["labels"]) == sorted([*result.summary["representative"], *map(str, range(result.k))])

    picture, (left, top, pixel) = imread(tmp_path / "map.png")[..., :3], seen["view"]
    column, row = (np.abs(result.nodes.xy - [left, top]) / pixel).astype(int).T
    right = np.array([to_hex(colour) for colour in picture[row, column]]) == result.colours[result.labels]
    assert right.mean() > 0.85  # labels and other nodes hide a few
    # Five pixels up is past a dot's rim, but inside a star's top point.
    tips = picture[row[result.representatives] - 4, column[result.representatives]]
    assert np.abs(tips - picture[row, column][result.representatives]).max(axis=1).min() < 0.05


def test_qgis_labels_representatives_by_name(gauges, run, tmp_path):
    table = gauges.assign(name=[f"Farm {row}" for row in range(len(gauges))])
    first = sc.cluster(sc.read_nodes(table, crs=27700), 4, method="ward").representatives
    table.loc[first[0], "name"] = None
    result = sc.cluster(sc.read_nodes(table, crs=27700), 4, method="ward")
    result.to_file(package := tmp_path / "out.gpkg")
    seen = json.loads(run("qgis.core", Path(__file__).with_name("render_in_qgis.py"), package, tmp_path / "map.png"))
    assert set(seen["labels"]) == {*"0123", table["id"][first[0]], *table["name"][first[1:]]}


def test_gdal_s_validator_accepts_every_kind_of_geopackage(result, run, tmp_path):
    squares = gpd.GeoDataFrame({"rain": [1.0, 2, 9]}, geometry=shapely.box([0, 1, 2], 0, [1, 2, 3], 1), crs=27700)
    pacific = pd.DataFrame({"lon": [179, -179, 178, None], "lat": [0, 1, 2, None], "rain": [1, 2, 9, 4]})
    result.to_file(tmp_path / "points.gpkg")
    GraphResult(result.nodes, sc.delaunay_graph(result.nodes)).to_file(tmp_path / "graph.gpkg")
    for name, data in {"squares": squares, "pacific": pacific, "plain": pacific.set_axis(list("xyz"), axis=1)}.items():
        sc.cluster(data, 2, method="ward").to_file(tmp_path / f"{name}.gpkg")
    validator = "osgeo_utils.samples.validate_gpkg"
    for package in tmp_path.glob("*.gpkg"):
        assert run(validator, "-m", validator, "--extra", "--warning-as-error", package) == ""


def test_qgis_opens_a_grid_of_several_bands_as_one_coloured_surface(run, tmp_path):
    amounts, zones, place = np.array([[0, 5], [10, np.nan]]), np.array([[0, 1], [1, -1]]), (10, 0, 4e5, 0, -10, 1e5)
    red, green, blue = "#ff0000", "#00ff00", "#0000ff"
    rasters = {
        tmp_path / "a.tif": Raster(dict.fromkeys("abcd", amounts), place, style=Ramp("a", [red, green, blue], 0, 10)),
        tmp_path / "z.tif": Raster({"zone": zones}, place, style=Style("zone", {0: red, 1: blue})),
    }
    for path, raster in rasters.items():
        write_geotiff(raster, path)
        write_style(raster, path, overwrite=False)
    assert json.loads(run("qgis.core", Path(__file__).with_name("raster_in_qgis.py"), *rasters)) == [
        ["ffff0000", "ff00ff00", "ff0000ff", "00000000"],
        ["ffff0000", "ff0000ff", "ff0000ff", "00000000"],
    ]
