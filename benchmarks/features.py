"""Each feature and each awkward kind of input, at two sizes: ten times the nodes should cost about twelve times."""

import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import shapely

import spatialclust as sc
from benchmarks.harness import Row, command, field, seconds, table_of, timed

SIZES = 10_000, 100_000
Steps = dict[str, Callable[[], object]]


def coast() -> shapely.Geometry:
    """A ragged shore of 20,000 vertices, with bays, around the middle of the field."""
    angle = np.linspace(0, 2 * np.pi, 20_000, endpoint=False)
    radius = 52_000 + sum(20_000 / waves * np.sin(waves * angle + waves) for waves in (5, 13, 37, 101, 317, 1009))
    return shapely.Polygon(50_000 + radius[:, None] * np.column_stack([np.cos(angle), np.sin(angle)]))


def gauges(n: int) -> pd.DataFrame:
    xy, values = field(2 * n)
    return table_of(xy, values)[shapely.contains_xy(coast(), *xy.T)].head(n).rename_axis("id").reset_index()


def messy(table: pd.DataFrame) -> pd.DataFrame:
    """A tenth of the cells missing, and one variable a category."""
    rng, table = np.random.default_rng(0), table.copy()
    table["v3"] = pd.qcut(table["v3"], 4, labels=list("abcd")).astype("str")
    for name in ("v0", "v1", "v2", "v3"):
        table[name] = table[name].mask(rng.random(len(table)) < 0.1)
    return table


def features(n: int, folder: Path) -> Steps:
    table, source = gauges(n), folder / "in.csv"
    table.to_csv(source, index=False)
    nodes = sc.read_nodes(source, crs=27700)
    graph, globe = sc.delaunay_graph(nodes), pd.DataFrame({"lon": table.x / 300, "lat": table.y / 700 - 70})
    cluster = partial(sc.cluster, nodes, graph=graph)
    result, targets = cluster(10), table[["x", "y"]].to_numpy() + 10
    months = np.random.default_rng(0).normal(size=(n, 60)) + nodes.values @ np.random.default_rng(1).normal(
        size=(4, 60)
    )
    records = table[["x", "y"]].join(pd.DataFrame(months, columns=range(1960, 2020)).add_prefix("y"))
    methods = "refined", "ward", "kmedoids", "average", "skater", "kmeans", "riffle"

    def write(suffix: str) -> object:
        return replace(result).to_file(folder / f"out{suffix}", overwrite=True)

    return {
        "Read a CSV file": partial(sc.read_nodes, source),
        "Graph": partial(sc.delaunay_graph, nodes),
        "Graph on the sphere": partial(sc.delaunay_graph, globe),
        "Graph with `max_edge`, `min_angle`, links": partial(
            sc.delaunay_graph, nodes, max_edge="1 km", min_angle=5, islands="link"
        ),
        "Graph with `land`": partial(sc.delaunay_graph, nodes, land=coast()),
        "Graph with `barriers`": partial(sc.delaunay_graph, nodes, barriers=shapely.affinity.scale(coast(), 0.5, 0.5)),
        **{f"`{method}`, k = 10": partial(cluster, 10, method=method) for method in methods},
        **{f"`{method}`, k = {k:,}": partial(cluster, k, method=method) for k in (2, 5_000) for method in methods[:3]},
        "Direct Ward": partial(cluster, 10, method=sc.Ward("direct")),
        "Direct k-medoids": partial(cluster, 10, method=sc.KMedoids("direct")),
        "Sizes within 5%": partial(cluster, 10, bounds=sc.Bounds(0.095 * n, 0.105 * n)),
        "Max-p, 100 nodes or more": partial(cluster, "max", bounds=sc.Bounds(100)),
        '`k="auto"`': partial(cluster, "auto"),
        "Regions": lambda: replace(result).regions,
        **{f"Write {suffix}": partial(write, suffix) for suffix in (".gpkg", ".parquet", ".geojson", ".csv", ".html")},
        "Map": lambda: result.plots["map"].figure().savefig(folder / "map.png", dpi=200),
        "`assign`": partial(sc.assign, result, targets),
        "`select_sites`, 60 years, k = 50": partial(sc.select_sites, records, 50, series="y*"),
        "`interpolate` at as many points": partial(sc.interpolate, table, "v0", at=targets),
        "Command line: CSV to CSV": partial(
            command, "cluster", source, "-k", 10, "-o", folder / "out.csv", "--overwrite"
        ),
        "Command line: CSV to GeoPackage and map": partial(
            command, "cluster", source, "-k", 10, "-o", folder / "out.gpkg", "--map", folder / "map.png", "--overwrite"
        ),
    }


def awkward(n: int, folder: Path) -> Steps:
    """The default method, from a table to its regions."""
    (xy, values), rng = field(n), np.random.default_rng(0)
    inputs = {
        "Uniform points": (xy, values),
        "Clumped points": (xy[rng.integers(0, 30, n)] + rng.standard_cauchy((n, 2)) * 20, values),
        "A long, thin strip": (xy * [100, 0.001], values),
        "Points on a line": (xy * [1, 0], values),
        "A grid": (np.column_stack(np.divmod(np.arange(n), 100)), values),
        "Half of the nodes at one place": (xy * (np.arange(n) % 2)[:, None] + 1, values),
        "Constant patches": (xy, xy // 20_000),
        "One value everywhere": (xy, 0 * values),
        "200 variables": field(n, 200),
    }
    return {
        name: partial(lambda table: sc.cluster(table, 10).regions, table_of(*case)) for name, case in inputs.items()
    }


def scaling() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        for steps in (features, awkward):
            small, large = ({name: timed(step, 2)[0] for name, step in steps(n, Path(folder)).items()} for n in SIZES)
            for name in small:
                times = f"{seconds(small[name])} at {SIZES[0]:,} nodes, {seconds(large[name])} at {SIZES[1]:,}"
                yield Row(name, f"{times} ({large[name] / small[name]:.1f}×)")


def real_inputs() -> Iterator[Row]:
    """What gaps, categories and a coast add to a job."""
    table = gauges(100_000)
    for rows in (2_000, len(table)):
        jobs = (sc.read_nodes(each, variables="v*") for each in (table.head(rows), messy(table.head(rows))))
        clean, gappy = (timed(partial(sc.cluster, nodes, 10))[0] for nodes in jobs)
        measured = f"{gappy / clean:.2f} of the clean job ({seconds(gappy)} against {seconds(clean)})"
        yield Row(f"Gaps and a category, {rows:,} nodes", measured, "2", gappy <= 2 * clean)
    extra = np.subtract(*(timed(partial(sc.delaunay_graph, table, land=land))[0] for land in (coast(), None)))
    measured = f"{extra / clean:.2f} of the rest of the job ({seconds(extra)} against {seconds(clean)})"
    yield Row("`land`, 100,000 nodes", measured, "3", extra <= 3 * clean)


def interruption() -> Iterator[Row]:
    """The longest wait after Ctrl-C, at moments spread over a job."""
    with tempfile.TemporaryDirectory() as folder:
        table_of(*field(1_000_000)).to_parquet(source := Path(folder, "in.parquet"))
        call = [sys.executable, "-m", "spatialclust", "cluster", source, "-k", "20", "-o", Path(folder, "out.gpkg")]
        waits = []
        for moment in (1.5, 2, 3, 4.5, 6, 8, 11):
            with subprocess.Popen(call, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
                time.sleep(moment)
                process.send_signal(signal.SIGINT)
                waits.append(timed(process.wait, 1)[0])
        left = len(list(Path(folder).iterdir())) - 1
    measured = f"stops within {seconds(max(waits))}; {left} files left"
    yield Row("Ctrl-C, 1,000,000 nodes to a GeoPackage", measured, "about 1 s", max(waits) < 1.5 and not left)


def large_files(data: Path) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        for path in sorted((data / "large").glob("*.csv")):
            inside = timed(partial(sc.cluster, path, 10))[0]
            outside = timed(partial(command, "cluster", path, "-k", 10, "-o", Path(folder, "out.gpkg"), "--overwrite"))[
                0
            ]
            yield Row(
                path.name, f"{seconds(inside)} to labels in Python; {seconds(outside)} to a GeoPackage by command"
            )


def run(data: Path | None) -> Iterator[Row]:
    """Every row. Those on public data need their folder."""
    for rows in (real_inputs, interruption, scaling):
        yield from rows()
    if data:
        yield from large_files(data)
