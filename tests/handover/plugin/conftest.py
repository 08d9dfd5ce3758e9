"""The plugin as users get it: built, unpacked into a new profile, and run by a real QGIS."""

import json
import os
import shlex
import subprocess
import sys
import zipfile
from functools import partial
from pathlib import Path

import geopandas as gpd
import numpy as np
import pytest

import spatialclust as sc

ROOT = Path(__file__).parents[3]
collect_ignore = ["inside_qgis.py"]


@pytest.fixture(scope="session")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("Zoë's home")


@pytest.fixture(scope="session")
def plugins(home):
    subprocess.run([sys.executable, ROOT / "qgis-plugin" / "build.py", home / "plugin.zip"], check=True)
    folder = home / "profiles" / "default" / "python" / "plugins"
    with zipfile.ZipFile(home / "plugin.zip") as archive:
        archive.extractall(folder)
    return folder


@pytest.fixture(scope="session")
def program(home):
    """Where uv would install it, which is not on the PATH. It leaves a copy of the environment that it was given."""
    path = home / ".local" / "bin" / "spatialclust"
    path.parent.mkdir(parents=True)
    start = shlex.join(
        ["env", f"HOME={Path.home()}", f"PYTHONPATH={ROOT / 'src'}", sys.executable, "-m", "spatialclust"]
    )
    path.write_text(f'#!/bin/sh\nenv > "$0.environment"\nexec {start} "$@"\n')
    path.chmod(0o755)
    return path


@pytest.fixture(scope="session")
def environment(home, program):
    """QGIS's, with settings of the kinds that its launchers make."""
    own = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "SPATIALCLUST"))}
    launched = {"PYTHONPATH": str(home), "GDAL_FILENAME_IS_UTF8": "YES", "PROJ_NETWORK": "OFF"}
    profile = {"HOME": str(home), "QGIS_CUSTOM_CONFIG_PATH": str(home), "PATH": os.defpath}
    return {**own, **launched, **profile, "QT_QPA_PLATFORM": "offscreen"}


class Remote:
    """The methods of `inside_qgis.Desk`."""

    def __init__(self, process):
        self.process = process

    def __getattr__(self, method):
        return partial(self.ask, method)

    def ask(self, method, /, *arguments, **options):
        print(json.dumps([method, arguments, options], default=str), file=self.process.stdin, flush=True)
        answer = json.loads(self.process.stdout.readline() or '{"failure": "QGIS has stopped"}')
        assert "failure" not in answer, answer["failure"]
        return answer["value"]


@pytest.fixture(scope="session")
def running_qgis(qgis_python, plugins, environment):
    call = [qgis_python, "-I", Path(__file__).with_name("inside_qgis.py"), plugins]
    with subprocess.Popen(call, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=environment) as process:
        yield Remote(process)


@pytest.fixture
def qgis(running_qgis):
    running_qgis.clear()
    return running_qgis


@pytest.fixture(scope="session")
def gauges():
    """Three bands of rain from west to east, and a variable that would cut them another way."""
    random = np.random.default_rng(0)
    x, y = random.uniform(0, 30_000, (2, 90))
    columns = {"name": [f"G{row:02}" for row in range(90)], "rain": 500 + 300 * (x // 10_000), "height": y / 50}
    table = gpd.GeoDataFrame(columns, geometry=gpd.points_from_xy(x + 400_000, y + 100_000), crs=27700)
    return table.assign(rain=table["rain"] + random.normal(0, 5, 90))


@pytest.fixture
def gauge_file(gauges, tmp_path):
    gauges.to_file(tmp_path / "gauges.gpkg")
    return tmp_path / "gauges.gpkg"


@pytest.fixture(scope="session")
def regions_file(gauges, tmp_path_factory):
    path = tmp_path_factory.mktemp("regions") / "regions.gpkg"
    sc.cluster(sc.read_nodes(gauges, variables=["rain"]), 3).to_file(path)
    return path
