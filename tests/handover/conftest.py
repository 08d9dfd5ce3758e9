"""Tests in the programs that results are handed over to. They skip where a program is absent, unless it is required."""

import os
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest

import spatialclust as sc

NAMES = ["=1+1", "<b>x</b>", "$a_$", "</script><img src=x onerror=document.title='run'>", "[% 1 %] & 'q'"]


@pytest.fixture(scope="session")
def need():
    def check(present, program):
        if not present:
            required = os.environ.get("SPATIALCLUST_REQUIRE_HANDOVER") == "1"
            (pytest.fail if required else pytest.skip)(f"{program} is not installed")

    return check


@pytest.fixture(scope="session")
def qgis_python(need):
    """The Python that QGIS and GDAL are installed for."""
    python = os.environ.get("SPATIALCLUST_QGIS_PYTHON") or shutil.which("python3", path=os.defpath)
    need(
        python and not subprocess.run([python, "-I", "-c", "import qgis.core"], capture_output=True).returncode, "QGIS"
    )
    return python


@pytest.fixture(scope="session")
def result():
    """Five bands of gauges, whose names would all mean something as markup."""
    random = np.random.default_rng(0)
    x, y = random.uniform(0, 50_000, (2, 200))
    table = pd.DataFrame({"id": [f"{NAMES[int(east // 10_000)]} {row}" for row, east in enumerate(x)]})
    table = table.assign(x=x + 400_000, y=y + 100_000, geom=1, fid=2)
    table["<i>rain</i>"] = x // 10_000 + random.normal(0, 0.05, 200)
    nodes = sc.read_nodes(table, variables=["<i>rain</i>"], crs=27700)
    return sc.cluster(nodes, 5, method=sc.Ward(distance="direct"))
