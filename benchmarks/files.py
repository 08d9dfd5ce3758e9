"""From file to file: a large job beside GeoPandas merely converting its input, and inputs with awkward outlines."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import spatialclust as sc
from benchmarks.harness import Row, command, field, seconds, table_of, timed

_CONVERT = """
import sys, geopandas, pandas
table = pandas.read_csv(sys.argv[1])
points = geopandas.GeoDataFrame(table, geometry=geopandas.points_from_xy(table.x, table.y), crs=27700)
points.to_file(sys.argv[2], use_arrow=sys.argv[3] == "True")
"""


def megabytes(path: Path) -> float:
    return path.stat().st_size / 1e6


def conversion(folder: Path, n: int = 1_000_000) -> Iterator[Row]:
    """Both as whole processes."""
    table_of(*field(n, seed=3)).round(4).to_csv(source := folder / "in.csv", index=False)
    output = folder / "ours.gpkg"
    ours = timed(partial(command, "cluster", source, "-k", 10, "--crs", 27700, "-o", output), 1)[0]
    for arrow, peer in [(False, "GeoPandas"), (True, "GeoPandas with `use_arrow`")]:
        call = [sys.executable, "-c", _CONVERT, source, converted := folder / f"{arrow}.gpkg", str(arrow)]
        theirs = timed(partial(subprocess.run, call, check=True), 1)[0]
        measured = f"{ours / theirs:.2f} of the time of {peer} ({seconds(ours)} against {seconds(theirs)})"
        yield Row(f"CSV to clusters in a GeoPackage, {n:,} points", measured, "1.5", ours <= 1.5 * theirs)
    ours, theirs = megabytes(output), megabytes(converted)
    measured = f"{ours / theirs:.2f} of GeoPandas's ({ours:.0f} MB against {theirs:.0f} MB)"
    yield Row("Its size", measured, "1.5", ours <= 1.5 * theirs)


def thin_strip() -> Iterator[Row]:
    """A field 100 m wide and 10,000 km long, and one that grows in length alone."""
    for name, length in [("the same strip", lambda n: 100), ("a longer strip", lambda n: n / 1000)]:
        times = []
        for n in (10_000, 100_000):
            xy, values = field(n)
            result = sc.cluster(table_of(xy * [length(n), 0.001], values), 10)
            times.append(timed(lambda result=result: type(result).regions.func(result))[0])
        measured = f"{times[1] / times[0]:.1f}× ({seconds(times[0])} at 10,000 nodes, {seconds(times[1])} at 100,000)"
        yield Row(f"Regions of ten times the nodes, in {name}", measured, "12×", times[1] <= 12 * times[0])


def replicates(folder: Path) -> Iterator[Row]:
    """Ten samples a few metres apart at each site, over a continent."""
    for n in (120, 600, 60_000):
        rng = np.random.default_rng(n)
        lon, lat = (rng.uniform([-122, 30], [-80, 47], (n // 10, 2)).repeat(10, 0) + rng.normal(0, 2e-5, (n, 2))).T
        result = sc.cluster(pd.DataFrame({"lon": lon, "lat": lat, "rain": np.sin(lon / 9) + rng.normal(0, 0.1, n)}), 3)
        took = timed(partial(result.to_file, path := folder / f"{n}.gpkg"), 1)[0]
        measured = f"{seconds(took)}, {megabytes(path):.2g} MB"
        yield Row(f"Regions and GeoPackage of {n:,} samples, ten at a site", measured, "1 s", took <= 1)


def run(data: Path | None) -> Iterator[Row]:
    """Every row."""
    with tempfile.TemporaryDirectory() as folder:
        yield from thin_strip()  # first, so that it loads the kernels and libraries
        yield from replicates(Path(folder))
        yield from conversion(Path(folder))
