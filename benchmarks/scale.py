"""Time and memory on the largest inputs: rasters from file to file, and ten million points."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import rasterio

from benchmarks.harness import Row, faster, seconds, timed

K = 20
PEAK = """
print([line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")][0])
"""
COMMAND = """
import contextlib
from spatialclust.cli import main
with contextlib.suppress(SystemExit):
    main()
"""
POINTS = """
import sys, time
import spatialclust as sc
from benchmarks.harness import field, table_of
sc.cluster(table_of(*field(21_000)), 20)
table = table_of(*field(int(sys.argv[1])))
start = time.perf_counter()
sc.cluster(table, 20).labels
print(time.perf_counter() - start)
"""


def write_stack(path: Path, side: int, seed: int = 0) -> Path:
    """Four bands of smooth waves plus noise, with a lake of no data that has islets."""
    rng = np.random.default_rng(seed)
    y, x = np.ogrid[: 1 : side * 1j, : 1 : side * 1j]
    lake = (np.hypot(x - 0.6, y - 0.4) < 0.06) & (np.sin(300 * x) * np.sin(300 * y) < 0.9)
    place = {"crs": 32633, "transform": rasterio.Affine(10, 0, 500_000, 0, -10, 5_800_000)}
    form = {"dtype": "float32", "nodata": -9999, "tiled": True, "interleave": "band"}
    with rasterio.open(path, "w", "GTiff", side, side, 4, **place, **form) as file:
        for band in file.indexes:
            a, b = rng.normal(0, 6, 2)
            cells = np.sin((a * x + b * y + rng.uniform(0, 7)).astype(np.float32))
            file.write(np.where(lake, -9999, cells + 0.3 * rng.standard_normal(cells.shape, np.float32)), band)
    return path


def measured(code: str, *words: object) -> tuple[float, float, list[str]]:
    """The seconds and the peak gigabytes of a process of its own, and the words that it printed."""
    call = [sys.executable, "-c", code + PEAK, *map(str, words)]
    took, done = timed(lambda: subprocess.run(call, check=True, capture_output=True, text=True), 1)
    *printed, peak = done.stdout.split()
    return took, int(peak) * 1024 / 1e9, printed


def file_to_file(stack: Path) -> tuple[float, float]:
    zones = stack.with_name(f"{stack.stem}_zones.tif")
    zones.unlink(missing_ok=True)
    took, peak, _ = measured(COMMAND, "cluster", stack, "-k", K, "-o", zones, "--overwrite")
    assert zones.exists()
    return took, peak


def higra_ward(stack: Path) -> float:
    """Its tree alone, on the whole grid with the lake filled."""
    import higra

    with rasterio.open(stack) as file:
        values, grid = file.read(masked=True).filled(0), higra.get_4_adjacency_graph(file.shape)
    values = np.ascontiguousarray(values.reshape(len(values), -1).T, dtype=np.float64)
    return timed(lambda: higra.binary_partition_tree_ward_linkage(grid, values), 1)[0]


def rasters() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        file_to_file(write_stack(Path(folder, "warm.tif"), 500))
        stack = write_stack(Path(folder, "small.tif"), 2_000)
        small, peak = file_to_file(stack)
        work = "4 million cells of 4 bands, GeoTIFF to GeoTIFF"
        yield faster(work, small, "Higra's Ward tree", higra_ward(stack), 10)
        yield Row(f"{work}: memory", f"{peak:.2f} GB", "1.2 GB", peak < 1.2)
        large, peak = file_to_file(write_stack(Path(folder, "large.tif"), 6_325))
    figures = f"{large / small:.1f}× as long ({seconds(large)}); {peak:.2f} GB"
    yield Row("40 million cells, the same", figures, "12×; 8 GB", large <= 12 * small and peak <= 8)


def points() -> Iterator[Row]:
    (_, _, (one,)), (_, peak, (ten,)) = measured(POINTS, 1_000_000), measured(POINTS, 10_000_000)
    ratio = float(ten) / float(one)
    figures = f"{ratio:.1f}× a million's time ({seconds(float(ten))} against {seconds(float(one))}); {peak:.2f} GB"
    yield Row("10,000,000 points, DataFrame to labels", figures, "10×; 3.9 GB", ratio <= 10 and peak <= 3.9)


def run(data: Path | None) -> Iterator[Row]:
    """Every row. They need 8 GB of free memory, and Higra takes some minutes."""
    yield from rasters()
    yield from points()
