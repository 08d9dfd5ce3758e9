"""How good the default method's regions are, beside the peers' on the same graph and values."""

import multiprocessing
import tempfile
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import pygeoda
import shapely
from sklearn.cluster import AgglomerativeClustering
from sklearn.metrics import adjusted_rand_score

import spatialclust as sc
from benchmarks.harness import Row, faster, planted, seconds, timed

PATIENCE = 60  # seconds, after which a peer is stopped
GUERRY = ["Crm_prs", "Crm_prp", "Litercy", "Donatns", "Infants", "Suicids"]


@dataclass(frozen=True)
class Case:
    """Z-scored values on a graph."""

    name: str
    values: np.ndarray
    graph: sc.Graph
    k: int
    published: float = np.nan

    @classmethod
    def of(cls, name: str, xy: np.ndarray, values: np.ndarray, k: int, published: float = np.nan) -> "Case":
        scores = (values - values.mean(axis=0)) / values.std(axis=0, ddof=1)
        return cls(name, scores, sc.delaunay_graph(xy, trim=False), k, published)

    def explained(self, labels: np.ndarray) -> float:
        means = pd.DataFrame(self.values).groupby(labels).transform("mean").to_numpy()
        return 1 - ((self.values - means) ** 2).sum() / ((self.values - self.values.mean(axis=0)) ** 2).sum()

    def fit(self, labels: np.ndarray) -> str:
        return f"{self.explained(labels):.4f}, {np.not_equal(*labels[self.graph.edges].T).sum()} edges"

    def ours(self, k: int | str | None = None, **options: object) -> np.ndarray:
        return sc.cluster(self.values, k or self.k, graph=self.graph, **options).labels

    def ward(self) -> np.ndarray:
        return AgglomerativeClustering(self.k, connectivity=self.graph.to_sparse()).fit_predict(self.values)

    def geoda(self, method: str, /, *before: object, **options: object) -> Callable[[], np.ndarray]:
        """One of pygeoda's methods, with its inputs made ready."""
        weights = geoda_weights(self.graph)
        call = partial(
            getattr(pygeoda, method), *before, weights, self.values.T.tolist(), scale_method="raw", **options
        )
        return lambda: np.array(call()["Clusters"])


def geoda_weights(graph: sc.Graph) -> object:
    """pygeoda takes a graph only as a file."""
    rows = graph.to_sparse().tolil().rows
    lines = [f"0 {len(rows)} nodes id", *(f"{i} {len(row)}\n{' '.join(map(str, row))}" for i, row in enumerate(rows))]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "graph.gal").write_text("\n".join(lines) + "\n")
        return pygeoda.read_gal(str(Path(folder, "graph.gal")), [str(i) for i in range(len(rows))])


def suite(data: Path) -> list[Case]:
    """The six real problems, prepared as their table says, and Guerry's."""
    cases = []
    for row in pd.read_csv(data / "suite.csv").itertuples():
        names = row.variables.split()
        table = pd.read_csv(data / row.file).dropna(subset=names).drop_duplicates([row.x, row.y])
        values = np.log1p(table[names]) if row.log1p == "yes" else table[names]
        cases.append(Case.of(row.name, table[[row.x, row.y]].to_numpy(), values.to_numpy(), row.k, row.best_peer))
    guerry = gpd.read_file(data / "guerry/Guerry.shp")
    scores = ((guerry[GUERRY] - guerry[GUERRY].mean()) / guerry[GUERRY].std()).to_numpy()
    return [*cases, Case("guerry", scores, sc.contiguity_graph(guerry), 5, 0.4243)]


def limited(function: Callable[[], np.ndarray], patience: float = PATIENCE) -> tuple[float, np.ndarray | None]:
    """Time a peer in a process of its own. One that crashes or runs out of time has no labels."""
    context = multiprocessing.get_context("fork")
    results, sender = context.Pipe(duplex=False)
    process = context.Process(target=lambda: sender.send(timed(function, 1)))
    process.start()
    sender.close()
    try:
        return results.recv() if results.poll(patience) else (patience, None)
    except EOFError:
        return np.nan, None
    finally:
        process.kill()
        process.join()


def spopt_skater(case: Case) -> np.ndarray:
    from libpysal.weights import W
    from spopt.region import Skater

    frame = gpd.GeoDataFrame(pd.DataFrame(case.values).add_prefix("v"), geometry=[shapely.Point()] * len(case.values))
    with warnings.catch_warnings(action="ignore"):
        model = Skater(frame, W.from_sparse(case.graph.to_sparse()), list(frame.columns[:-1]), case.k)
        model.solve()
    return model.labels_


def peers(case: Case) -> dict[str, Callable[[], np.ndarray]]:
    k, one = case.k, {"cpu_threads": 1}
    return {
        "Ward": case.ward,
        "SKATER": case.geoda("skater", k, **one),
        "REDCAP": case.geoda("redcap", k, method="fullorder-wardlinkage", **one),
        "spopt's SKATER": partial(spopt_skater, case),
        "AZP tabu": case.geoda("azp_tabu", k, tabu_length=50, conv_tabu=25, inits=10),
        "AZP annealing": case.geoda("azp_sa", k, cooling_rate=0.85),
        "AZP long annealing": case.geoda("azp_sa", k, cooling_rate=0.8, sa_maxit=5, inits=10),
    }


def real_problems(data: Path) -> Iterator[Row]:
    """Explained variance, edges between clusters, and time."""
    for case in suite(data):
        title = f"{case.name}, {len(case.values):,} nodes"
        ours, labels = timed(case.ours)
        runs = {name: limited(peer, PATIENCE if "AZP" in name else 15) for name, peer in peers(case).items()}
        done = {name: run for name, run in runs.items() if run[1] is not None}
        best = max(done, key=lambda name: case.explained(done[name][1]))
        bar = max(case.published, case.explained(done[best][1]))
        theirs, found = done[best]
        measured = f"{case.fit(labels)}, {seconds(ours)}; best peer {best}: {case.fit(found)}, {seconds(theirs)}"
        yield Row(f"{title}: explained", measured, f"above {bar:.4f}", case.explained(labels) > bar)
        if len(case.values) >= 1000:
            for name, (theirs, found) in runs.items():
                if "AZP" in name:
                    outcome = (
                        ", where it was stopped" if found is None else f"; it explains {case.explained(found):.4f}"
                    )
                    yield faster(f"{title}: time", ours, name, theirs, 50, outcome)


def planted_regions(trials: int = 20) -> Iterator[Row]:
    """1 - ARI against ten known regions."""
    totals = np.zeros(3)
    for noise in (0.7, 1.2, 2.0):
        errors = []
        for seed in range(1000, 1000 + trials):
            xy, values, truth = planted(1_500, 10, noise, seed)
            case = Case.of("planted", xy, values, 10)
            runs = case.ours, case.ward, case.geoda("redcap", 10, method="fullorder-wardlinkage", cpu_threads=1)
            errors.append([1 - adjusted_rand_score(truth, run()) for run in runs])
        ours, ward, redcap = mean = np.mean(errors, axis=0)
        totals += mean
        measured = f"{ours:.3f}; Ward {ward:.3f}, REDCAP {redcap:.3f}: ratio {ours / min(ward, redcap):.2f}"
        yield Row(f"Planted regions, noise {noise}: error", measured)
    ratio = totals[0] / totals[1:].min()
    yield Row("Planted regions, all three: error", f"{ratio:.2f} of the better peer's", "at most 0.4", ratio <= 0.4)


def bounded(data: Path) -> Iterator[Row]:
    """Tight bounds, and max-p with a floor of a twentieth of the nodes."""
    for case in suite(data)[:-1]:
        n = len(case.values)
        if case.name == "gb":
            took, labels = timed(partial(case.ours, bounds=sc.Bounds(49, 53)))
            sizes = np.bincount(labels)
            measured = f"sizes {sizes.min()} to {sizes.max()}; {case.fit(labels)}, {seconds(took)}"
            yield Row(
                f"gb, {n} nodes: 8 clusters of 49 to 53", measured, "met", sizes.min() >= 49 and sizes.max() <= 53
            )
        floor = n // 20
        ours, labels = timed(partial(case.ours, "max", bounds=sc.Bounds(min_size=floor)))
        theirs, found = limited(case.geoda("maxp_greedy", bound_variable=[1.0] * n, min_bound=floor, cpu_threads=1))
        count = 0 if found is None else len(set(found))
        peer = f"{count} ({case.explained(found):.3f}) in {seconds(theirs)}" if count else f"none in {seconds(theirs)}"
        measured = f"{labels.max() + 1} regions ({case.explained(labels):.3f}) in {seconds(ours)}; pygeoda {peer}"
        met = labels.max() + 1 >= count and ours < theirs
        yield Row(f"{case.name}: max-p, {floor} nodes or more", measured, "as many, sooner", met)


def run(data: Path | None) -> Iterator[Row]:
    """Every row. Those on public data need their folder."""
    yield from planted_regions()
    if data:
        yield from real_problems(data)
        yield from bounded(data)
