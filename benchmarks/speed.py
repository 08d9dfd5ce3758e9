"""The core's speed beside its fastest peers, from a small job on the command line to a million nodes."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import higra
import kmedoids
import numpy as np
import pandas as pd
from scipy.cluster import hierarchy
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import Delaunay
from scipy.spatial.distance import squareform
from sklearn.cluster import AgglomerativeClustering
from sklearn.metrics import adjusted_rand_score

import spatialclust as sc
from benchmarks.charts import time_against_nodes
from benchmarks.harness import Row, command, faster, field, seconds, table_of, timed
from benchmarks.quality import Case, limited
from spatialclust.search import pairwise
from spatialclust.work import blocks, in_parallel

EXAMPLE = Path(__file__).parents[1] / "data" / "wight_gauges.csv"
MILLION = """
import sys, time
import spatialclust as sc
from benchmarks.harness import field, table_of
method = eval(sys.argv[1])
sc.cluster(table_of(*field(21_000)), 20, method=method)
table = table_of(*field(1_000_000))
times = []
for _ in range(2):
    start = time.perf_counter()
    sc.cluster(table, 20, method=method)
    times.append(time.perf_counter() - start)
print(min(times), [line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")][0])
"""


def scipy_paths(edges: np.ndarray, values: np.ndarray) -> np.ndarray:
    a, b = edges.T.astype(np.int32)
    costs = csr_array((np.linalg.norm(values[a] - values[b], axis=1), (a, b)), shape=(len(values),) * 2)
    return dijkstra(costs, directed=False)


def fill(n: int) -> np.ndarray:
    """The least that any method must do: write a new n×n array, on every core."""
    out = np.empty((n, n))
    in_parallel("", lambda block: out[slice(*block)].fill(1.0), blocks(n, 256))
    return out


def paths() -> Iterator[Row]:
    for n in (5_000, 10_000):
        xy, values = field(n)
        graph = sc.delaunay_graph(xy)
        least = timed(partial(fill, n))[0]
        ours, found = timed(partial(sc.path_distances, graph, values, scale="none"))
        found = found[::20].copy()
        theirs, expected = timed(partial(scipy_paths, graph.edges, values), 1)
        np.testing.assert_allclose(found, expected[::20], rtol=1e-12)
        del expected
        more = f"; equal values; {ours / least:.1f}× the time to fill the array"
        yield faster(f"All path distances, {n:,} nodes", ours, "SciPy's Dijkstra", theirs, 25, more)


def path_ward() -> Iterator[Row]:
    xy, values = field(5_000)

    def with_scipy() -> np.ndarray:
        sides = Delaunay(xy).simplices[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)
        distances = scipy_paths(np.unique(np.sort(sides), axis=0), values)
        return hierarchy.linkage(squareform(distances, checks=False), "ward")

    ours = timed(partial(sc.cluster, table_of(xy, values), 10, method="ward"))[0]
    yield faster("The whole Ward job, 5,000 nodes", ours, "SciPy's three steps", timed(with_scipy, 1)[0], 10)


def direct_ward() -> Iterator[Row]:
    xy, values = field(100_000)
    graph, k = sc.delaunay_graph(xy), 20
    ours, result = timed(partial(sc.cluster, values, k, graph=graph, method=sc.Ward("direct"), scale="none"), 7)
    theirs, labels = timed(partial(AgglomerativeClustering(k, connectivity=graph.to_sparse()).fit_predict, values), 1)
    same = f"; ARI {adjusted_rand_score(labels, result.labels):.3f}"
    yield faster("Direct Ward, 100,000 nodes", ours, "scikit-learn", theirs, 25, same)
    network = higra.UndirectedGraph(len(values))
    network.add_edges(*graph.edges.T)
    theirs = timed(partial(higra.binary_partition_tree_ward_linkage, network, values))[0]
    yield faster("Direct Ward, 100,000 nodes", ours, "Higra", theirs, 4)


def million() -> Iterator[Row]:
    """Each in a process of its own, so that its peak memory is its own."""
    qhull = timed(partial(Delaunay, field(1_000_000)[0]), 1)[0]
    for method, ratio, memory in (
        ("sc.Ward('direct')", 1, 2),
        ("'refined'", 3, 3),
        ("'ward'", 3, 3),
        ("'kmedoids'", 3, 3),
    ):
        took, peak = map(float, subprocess.check_output([sys.executable, "-c", MILLION, method], text=True).split())
        peak *= 1024 / 1e9
        measured = f"{took / qhull:.2f} of SciPy's Delaunay ({seconds(took)} against {seconds(qhull)}); {peak:.2f} GB"
        work = f"1,000,000 nodes, DataFrame to labels, `{method}`"
        yield Row(work, measured, f"under {ratio}; {memory} GB", took < ratio * qhull and peak < memory)


def growth() -> Iterator[Row]:
    """Ten clusters from values on a graph. A method is left out of the larger sizes once it has taken three seconds."""
    times: dict[str, dict[int, float]] = {}
    for n in (300, 1_000, 3_000, 10_000, 30_000, 100_000, 300_000):
        case = Case.of("field", *field(n), 10)
        makers = {
            "spatialclust, default": lambda case=case: case.ours,
            "spatialclust, direct Ward": lambda case=case: partial(case.ours, method=sc.Ward("direct")),
            "scikit-learn's Ward": lambda case=case: case.ward,
            "GeoDa's SKATER": partial(case.geoda, "skater", case.k, cpu_threads=1),
            "GeoDa's REDCAP": partial(case.geoda, "redcap", case.k, method="fullorder-wardlinkage"),
            "GeoDa's greedy AZP": partial(case.geoda, "azp_greedy", case.k),
        }
        for name, make in makers.items():
            if max(times.setdefault(name, {}).values(), default=0) < 3:
                took, labels = timed(make(), 2) if name.startswith("spatialclust") else limited(make())
                times[name][n] = took if labels is not None else np.inf
        yield Row(f"{n:,} nodes", "; ".join(f"{name} {seconds(each[n])}" for name, each in times.items() if n in each))
    time_against_nodes(times)


def landmarks() -> Iterator[Row]:
    """With as many nodes to a landmark as at the switch from the exact matrix, and at 100,000 nodes."""
    limits, n = (pairwise.EXACT_NODES, pairwise.LANDMARKS), 10_000
    for count in (n * pairwise.LANDMARKS // pairwise.EXACT_NODES, n * pairwise.LANDMARKS // 100_000):
        ratios: dict[str, list[float]] = {"ward": [], "kmedoids": []}
        for seed, k in enumerate((5, 10, 20, 40)):
            xy, values = field(n, seed=seed)
            graph = sc.delaunay_graph(xy)
            distances = sc.path_distances(graph, values)
            for method, found in ratios.items():
                exact = sc.cluster(values, k, graph=graph, method=method)
                pairwise.EXACT_NODES, pairwise.LANDMARKS = n - 1, count
                rough = sc.cluster(values, k, graph=graph, method=method)
                pairwise.EXACT_NODES, pairwise.LANDMARKS = limits
                found.append(objective(distances, rough) / objective(distances, exact))
        for method, found in ratios.items():
            measured = f"{np.mean(found):.3f} of the exact objective ({min(found):.3f} to {max(found):.3f})"
            verdict = ("1.03", np.mean(found) <= 1.03) if n / count <= limits[0] / limits[1] else ()
            yield Row(f"`{method}`, 10,000 nodes through {count:,} landmarks", measured, *verdict)


def objective(distances: np.ndarray, result: sc.Clustering) -> float:
    if result.tree is None:
        return distances[result.representatives[result.labels], np.arange(len(distances))].sum()
    clusters = (np.flatnonzero(result.labels == cluster) for cluster in range(result.k))
    return sum((distances[np.ix_(rows, rows)] ** 2).sum() / len(rows) for rows in clusters)


def p_median(data: Path) -> Iterator[Row]:
    optima, times = np.zeros(2, dtype=int), np.zeros(2)
    for row in pd.read_csv(data / "pmed/optima.csv").itertuples():
        costs = np.zeros((row.n, row.n))
        for a, b, cost in np.loadtxt(data / f"pmed/{row.instance}.txt", skiprows=1, dtype=int):
            costs[a - 1, b - 1] = costs[b - 1, a - 1] = cost
        distances = dijkstra(csr_array(costs))
        ours, result = timed(partial(sc.cluster_matrix, distances, row.p), 2)
        theirs, loss = timed(partial(restarted_fasterpam, distances, row.p), 2)
        optima += distances[result.representatives].min(axis=0).sum() == row.optimum, loss == row.optimum
        times += ours, theirs
    measured = (
        f"{optima[0]} optima in {seconds(times[0])}; 100 restarts of FasterPAM, {optima[1]} in {seconds(times[1])}"
    )
    yield Row("k-medoids on 40 p-median graphs", measured, "38, no slower", optima[0] >= 38 and times[0] <= times[1])


def restarted_fasterpam(distances: np.ndarray, k: int) -> float:
    return min(kmedoids.fasterpam(distances, k, random_state=seed, n_cpu=1).loss for seed in range(100))


def start_up() -> Iterator[Row]:
    """Against the time to import geopandas, pyogrio and numba."""
    imports = timed(partial(subprocess.check_call, [sys.executable, "-c", "import geopandas, pyogrio, numba"]), 7)[0]
    with tempfile.TemporaryDirectory() as folder:
        job = "cluster", EXAMPLE, "-k", 6, "--crs", 27700, "--overwrite", "-o"
        runs = {
            "1,000 nodes to CSV": ((*job, Path(folder, "out.csv")), 2),
            "1,000 nodes to a GeoPackage": ((*job, Path(folder, "out.gpkg")), 2),
            "`--help`": (("--help",), 0.5),
        }
        for work, (words, most) in runs.items():
            took = timed(partial(command, *words), 7)[0]
            measured = f"{took / imports:.2f} of the imports ({seconds(took)} against {seconds(imports)})"
            yield Row(f"Command line: {work}", measured, f"{most}", took <= most * imports)
        cold = {**os.environ, "NUMBA_CACHE_DIR": folder}
        took = timed(partial(command, *job, Path(folder, "out.gpkg"), env=cold), 1)[0]
        yield Row("Command line: the first run, which compiles", seconds(took), "20 s", took < 20)


def run(data: Path | None) -> Iterator[Row]:
    """Every row. Those on public data need their folder."""
    for rows in (paths, path_ward, direct_ward, growth, million, landmarks, start_up):
        yield from rows()
    if data:
        yield from p_median(data)
