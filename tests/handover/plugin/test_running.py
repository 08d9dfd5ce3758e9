"""Finding the program, and what users see when a run is long, refused or cancelled."""

import runpy
import shlex
import shutil
import subprocess
import zipfile
from pathlib import Path

import geopandas as gpd
import numpy as np
import pytest


@pytest.fixture
def cluster(qgis, gauge_file, tmp_path):
    usual = {"INPUT": gauge_file, "VARIABLES": ["rain"], "K": 3, "OUTPUT": tmp_path / "out.gpkg"}
    return lambda more, **options: qgis.run("spatialclust:cluster", {**usual, **more}, **options)


@pytest.fixture
def moved_program(qgis, program):
    yield program.rename(program.with_name("elsewhere"))
    program.with_name("elsewhere").rename(program)
    qgis.set_program("")


def test_an_error_is_the_program_s_own_and_it_has_none_of_qgis_s_settings(cluster, program, gauge_file):
    seen = cluster({"K": "500"})
    given = program.with_suffix(".environment").read_text().splitlines()
    assert [line for line in given if line.startswith(("PYTHON", "GDAL", "PROJ", "QT_"))] == ["PYTHONIOENCODING=utf-8"]
    alone = subprocess.run([program, "cluster", gauge_file, "--vars=rain", "-k", "500"], capture_output=True, text=True)
    assert seen["error"].splitlines()[0] == alone.stderr.strip().removeprefix("Error: ")
    assert seen["layers"] == []


def test_an_existing_result_is_replaced_only_on_request(cluster, regions_file, tmp_path):
    shutil.copy(regions_file, tmp_path / "out.gpkg")
    assert 'Here, --overwrite is "Overwrite, if' in cluster({"K": 2})["error"]
    assert cluster({"K": 2, "OVERWRITE": True})["error"] is None
    assert len(gpd.read_file(tmp_path / "out.gpkg", layer="regions")) == 2


def test_results_join_a_geopackage_whose_own_layer_has_their_name(cluster, gauges, tmp_path):
    gauges.head(5).to_file(tmp_path / "out.gpkg", layer="nodes")
    seen = cluster({"OVERWRITE": True})
    assert [layer["source"].partition("|layername=")[2] for layer in seen["layers"]] == ["nodes_2", "regions_2"]
    assert [len(layer["colours"]) for layer in seen["layers"]] == [3, 3]


def test_a_result_is_replaced_in_a_geopackage_that_the_project_has_open(qgis, cluster, gauge_file):
    chosen = {"INPUT": qgis.add(f"{gauge_file}|layername=gauges"), "OUTPUT": gauge_file, "OVERWRITE": True}
    earlier = cluster(chosen)["layers"][1]["id"]
    assert qgis.values(earlier, "cluster") == [0, 1, 2]
    assert cluster({**chosen, "K": 4})["error"] is None
    assert qgis.values(earlier, "cluster") == [0, 1, 2, 3]
    assert len(qgis.look(earlier)["colours"]) == 4

    qgis.call(chosen["INPUT"], "startEditing")
    qgis.call(chosen["INPUT"], "deleteFeature", 1)
    qgis.call(chosen["INPUT"], "commitChanges")
    assert [len(gpd.read_file(gauge_file, layer=name)) for name in ("gauges", "nodes")] == [89, 90]


def test_a_selection_s_result_never_replaces_its_layer(qgis, cluster, regions_file, tmp_path):
    path = Path(shutil.copy(regions_file, tmp_path / "out.gpkg"))
    qgis.call(layer := qgis.add(f"{path}|layername=nodes"), "selectByExpression", "rain > 650")
    assert "which is an input" in cluster({"INPUT": layer, "OVERWRITE": True}, selected=["INPUT"])["error"]
    assert len(gpd.read_file(path, layer="nodes")) == 90


def test_long_work_shows_progress_and_cancel_leaves_no_file(cluster, tmp_path):
    x, y, rain = np.random.default_rng(0).uniform(0, 1e4, (3, 2_000))
    gpd.GeoDataFrame({"rain": rain}, geometry=gpd.points_from_xy(x, y), crs=27700).to_file(tmp_path / "many.gpkg")
    (tmp_path / "results").mkdir()
    chosen = {"INPUT": tmp_path / "many.gpkg", "EXTRA": "--effort 1000", "OUTPUT": tmp_path / "results" / "out.gpkg"}
    seen = cluster(chosen, cancel_at_progress=True)
    assert seen["error"] == "Cancelled."
    assert 0 < max(seen["percents"]) < 100
    assert list((tmp_path / "results").iterdir()) == seen["layers"] == []


def test_a_missing_program_is_installed_from_the_plugin_s_own_wheel(qgis, cluster, moved_program):
    line = cluster({})["error"].splitlines()[1]
    with zipfile.ZipFile(shlex.split(line)[-1]) as wheel:
        assert "spatialclust/cli/app.py" in wheel.namelist()
    assert "tool install" in qgis.tools()["cluster"]["help"]

    qgis.set_program(moved_program)
    assert cluster({})["error"] is None
    assert "tool install" not in qgis.tools()["cluster"]["help"]


def test_the_line_for_windows_quotes_the_path_for_powershell(plugins):
    line = runpy.run_path(plugins / "spatialclust_qgis" / "program.py")["install_line"]("win32")
    (wheel,) = plugins.glob("*/*.whl")
    assert line.endswith(" '" + str(wheel).replace("Zoë's", "Zoë''s") + "'")
