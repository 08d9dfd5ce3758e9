import os
import subprocess
import sys
from pathlib import Path

import pytest

from spatialclust.clustering import run as clustering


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
