import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from spatialclust.clustering import run as clustering
from spatialclust.tasks import sites
from spatialclust.write import workbook
from spatialclust.write.geopackage import writing


@pytest.mark.parametrize(
    "line",
    [
        "cluster in.csv -k 2 -o ./in.csv",
        "cluster other.csv --join in.csv -k 2 -o in.csv",
        "sites other.csv --series in.csv -k 2 --estimates in.csv",
        "sites other.csv --series other.csv -k 2 --estimates in.csv --new-series in.csv",
        "assign r.gpkg in.csv -o in.csv",
    ],
)
def test_an_output_that_is_an_input_is_refused_before_anything_is_read(run, line):
    Path("in.csv").write_text("mine")
    assert 'would replace the input "in.csv"' in run(f"{line} --overwrite", code=2).stderr
    assert Path("in.csv").read_text() == "mine"


def test_all_edges_needs_a_geopackage(run):
    assert "applies only to a .gpkg" in run("cluster in.csv -k 2 -o out.csv --all-edges", code=2).stderr


@pytest.mark.parametrize("command", ["cluster", "sites"])
@pytest.mark.parametrize(
    ("name", "more", "message"),
    [
        ("out.shp", {f"c{number}": 1 for number in range(260)}, "266 columns, but a shapefile holds 255"),
        ("out.shp", {"remark": "é" * 128}, "text of 256 bytes"),
        ("out.xlsx", {}, "60 rows, but a workbook holds 50"),
        ("out.gpkg", {}, "6 columns, but a GeoPackage holds 5"),
    ],
)
def test_a_format_too_small_for_the_input_is_refused_before_the_work(
    run, gauges, monkeypatch, command, name, more, message
):
    pd.concat([gauges, pd.DataFrame(more, index=gauges.index)], axis=1).to_csv("in.csv", index=False)
    monkeypatch.setattr(workbook, "_MOST_ROWS", 50)
    monkeypatch.setattr(writing, "_MOST_COLUMNS", 5)
    monkeypatch.setattr(clustering, "cluster", None)
    monkeypatch.setattr(sites, "select_sites", None)
    assert message in run(f"{command} in.csv -k 2 --vars rain -o {name}", code=2).stderr


def test_running_out_of_memory_is_one_message(run, gauges, monkeypatch):
    gauges.to_csv("in.csv", index=False)
    monkeypatch.setattr(clustering, "cluster", lambda *_, **__: bytearray(2**60))
    (message,) = run("cluster in.csv -k 2", code=2).stderr.splitlines()
    assert "ran out of memory" in message


def test_files_are_written_when_nobody_reads_the_terminal(gauges, tmp_path):
    gauges.to_csv(tmp_path / "in.csv", index=False)
    reader, writer = os.pipe()
    os.close(reader)
    call = [sys.executable, "-m", "spatialclust", "cluster", "in.csv", "-k", "2", "--method", "ward", "-o", "out.csv"]
    with os.fdopen(writer) as pipe:
        assert subprocess.run(call, stdout=pipe, stderr=pipe, cwd=tmp_path).returncode == 0
    assert len((tmp_path / "out.csv").read_text().splitlines()) == len(gauges) + 1
