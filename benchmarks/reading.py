"""Reading large files, each in a process of its own so that its peak memory can be seen."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from benchmarks.harness import Row, field, seconds, table_of

STATIONS, MOST_GB = 5_000, 1.6
_READ = """
import re, sys, time
from spatialclust.nodes.read import read_nodes
start = time.perf_counter()
read_nodes(sys.argv[1], series=sys.argv[2] or None)
print(time.perf_counter() - start, re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""


def read(path: Path, series: Path | str = "") -> tuple[float, float]:
    """The seconds and the gigabytes that reading takes."""
    output = subprocess.run([sys.executable, "-c", _READ, path, series], check=True, capture_output=True, text=True)
    time, kilobytes = map(float, output.stdout.split())
    return time, kilobytes / 1e6


def run(data: Path | None) -> Iterator[Row]:
    """A long table of places, and thirty years of days at many stations."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        places = table_of(*field(1_000_000)).round(3).rename_axis("id").reset_index()
        pyarrow.csv.write_csv(pa.Table.from_pandas(places), folder / "places.csv")
        time, memory = read(folder / "places.csv")
        yield Row("read a million rows of CSV", f"{seconds(time)}, {memory:.2f} GB")

        places[:STATIONS].to_csv(folder / "stations.csv", index=False)
        days, random = pd.date_range("1990", "2019-12-31").strftime("%Y-%m-%d"), np.random.default_rng(0)
        rain = {str(station): random.exponential(4, len(days)).round(1) for station in range(STATIONS)}
        series = pa.table({"date": days.tolist(), **rain})
        pyarrow.csv.write_csv(series, folder / "days.csv")
        pyarrow.parquet.write_table(series, folder / "days.parquet")
        for file in ("days.csv", "days.parquet"):
            time, memory = read(folder / "stations.csv", folder / file)
            work = f"read 30 years of days at {STATIONS:,} stations from {file}"
            yield Row(work, f"{seconds(time)}, {memory:.2f} GB", f"{MOST_GB} GB", memory <= MOST_GB)
