"""What the QGIS plugin adds to the command's time. Needs Debian's python3-qgis, or SPATIALCLUST_QGIS_PYTHON."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import geopandas as gpd

from benchmarks.harness import Row, field, seconds, table_of, timed

ROOT = Path(__file__).parents[1]
PYTHON = os.environ.get("SPATIALCLUST_QGIS_PYTHON") or shutil.which("python3", path=os.defpath)
PROGRAM = os.environ.get("SPATIALCLUST_PROGRAM") or str(Path(sys.executable).with_name("spatialclust"))


def run(data: Path | None) -> Iterator[Row]:
    """From a layer in the project to styled layers in the project, beside the command from file to file."""
    if not PYTHON or subprocess.run([PYTHON, "-I", "-c", "import qgis.core"], capture_output=True).returncode:
        yield Row("the QGIS plugin", "not measured: QGIS is not installed")
        return
    with tempfile.TemporaryDirectory() as folder:
        settings = {"QT_QPA_PLATFORM": "offscreen", "QGIS_CUSTOM_CONFIG_PATH": folder, "SPATIALCLUST_PROGRAM": PROGRAM}
        environment = {**os.environ, **settings}
        call = [PYTHON, "-I", str(ROOT / "tests/handover/plugin/inside_qgis.py"), str(ROOT / "qgis-plugin")]
        with subprocess.Popen(call, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=environment) as qgis:
            for n in (1_000, 200_000):
                yield from _rows(qgis, Path(folder), n)


def _rows(qgis: subprocess.Popen[str], folder: Path, n: int) -> Iterator[Row]:
    xy, values = field(n)
    table, path = table_of(xy, values).drop(columns=["x", "y"]), folder / f"{n}.gpkg"
    gpd.GeoDataFrame(table, geometry=gpd.points_from_xy(*xy.T), crs=27700).to_file(path)

    def alone() -> None:
        with tempfile.TemporaryDirectory() as out:
            subprocess.run([PROGRAM, "cluster", path, "-k8", "-o", f"{out}/out.gpkg"], check=True, capture_output=True)

    def through_qgis(layer: str) -> None:
        seen = _ask(qgis, "run", "spatialclust:cluster", {"INPUT": layer, "K": 8, "OUTPUT": "TEMPORARY_OUTPUT"})
        if seen["error"]:
            raise RuntimeError(seen["error"])

    bare, _ = timed(alone)
    for kind, in_memory in {"a GeoPackage layer": False, "a memory layer": True}.items():
        ours, _ = timed(partial(through_qgis, _ask(qgis, "add", str(path), in_memory=in_memory)))
        measured = f"{ours - bare:+.2f} s ({seconds(ours)} against the command's {seconds(bare)})"
        yield Row(f"{n:,} points in {kind}, through the plugin", measured)


def _ask(qgis: Any, method: str, *arguments: Any, **options: Any) -> Any:
    print(json.dumps([method, arguments, options]), file=qgis.stdin, flush=True)
    return json.loads(qgis.stdout.readline())["value"]
