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

import spatialclust as sc
from benchmarks.charts import fit_against_border
from benchmarks.harness import Row, faster, seconds, timed
from benchmarks.measures import border

DIAL = (0, 0.1, 0.3, 0.6, 1, 2, 3, 5, 10)
COORDINATE_WEIGHTS = (0.1, 0.3, 0.5, 0.7, 0.9)
PATIENCE = 10  # seconds, after which a peer is stopped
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

    def point(self, labels: np.ndarray) -> tuple[int, float]:
        return border(self.graph.edges, labels), self.explained(labels)

    def fit(self, labels: np.ndarray) -> str:
        return f"{self.explained(labels):.4f}, {border(self.graph.edges, labels)} edges"

    def ours(self, k: int | str | None = None, **options: object) -> np.ndarray:
        return sc.cluster(self.values, k or self.k, graph=self.graph, **options).labels

    def ward(self, weight: float = 0.0) -> np.ndarray:
        """scikit-learn's. With a `weight`, that share of the sum of squares is the coordinates', as in ClustGeo."""
        columns = self.values
        if weight:
            columns = np.hstack([_share(self.values, 1 - weight), _share(self.graph.xy, weight)])
        return AgglomerativeClustering(self.k, connectivity=self.graph.to_sparse()).fit_predict(columns)

    def geoda(self, method: str, /, *before: object, **options: object) -> Callable[[], np.ndarray]:
        """One of pygeoda's methods, with its inputs made ready."""
        weights = geoda_weights(self.graph)
        call = partial(
            getattr(pygeoda, method), *before, weights, self.values.T.tolist(), scale_method="raw", **options
        )
        return lambda: np.array(call()["Clusters"])


def _share(columns: np.ndarray, share: float) -> np.ndarray:
    return columns * np.sqrt(share / columns.var(axis=0).sum())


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
    return [*cases, Case("guerry", scores, sc.contiguity_graph(guerry), 5, 0.437)]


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
        "AZP greedy": case.geoda("azp_greedy", k),
        "AZP tabu": case.geoda("azp_tabu", k, tabu_length=50, conv_tabu=25, inits=10),
        "AZP annealing": case.geoda("azp_sa", k, cooling_rate=0.85),
        "AZP long annealing": case.geoda("azp_sa", k, cooling_rate=0.8, sa_maxit=5, inits=10),
    }


def real_problems(data: Path) -> Iterator[Row]:
    """Explained variance against the edges between clusters, for our dial and every peer; and time."""
    panels = {}
    for case in suite(data):
        title = f"{case.name}, {len(case.values):,} nodes"
        runs = {name: limited(peer) for name, peer in peers(case).items()}
        points = {name: case.point(labels) for name, (_, labels) in runs.items() if labels is not None}
        dial = np.array([case.point(case.ours(method=sc.Refined(smoothness))) for smoothness in DIAL])
        weighted = np.array([case.point(case.ward(weight)) for weight in COORDINATE_WEIGHTS])
        panels[title] = dial, points, weighted

        best = max(points, key=lambda name: points[name][1])
        bar = max(case.published, points[best][1])
        measured = f"{dial[0, 1]:.4f}; best peer in this run {best}, {points[best][1]:.4f}"
        yield Row(f"{title}: explained at smoothness 0", measured, f"above {bar:.4f}", dial[0, 1] > bar)
        lead = min(fit_at(dial, edges) - fit for edges, fit in [*points.values(), *weighted])
        yield Row(f"{title}: least lead in fit over a peer with as much border", f"{lead:+.3f}", "above 0", lead > 0)
        if len(case.values) >= 1000:
            yield from times(case, title, runs)
    fit_against_border(panels, DIAL)


def fit_at(dial: np.ndarray, edges: float) -> float:
    """The dial's fit with so many border edges, between its settings. With fewer than any has, the roundest's."""
    by_border = dial[np.argsort(dial[:, 0])]
    return float(np.interp(edges, by_border[:, 0], np.maximum.accumulate(by_border[:, 1])))


def times(case: Case, title: str, runs: dict[str, tuple[float, np.ndarray | None]]) -> Iterator[Row]:
    """The default and a short search for fit alone, beside each AZP."""
    for setting, method in {"default": sc.Refined(), "smoothness 0, effort 0.01": sc.Refined(0, 0.01)}.items():
        ours, labels = timed(partial(case.ours, method=method))
        for name, (theirs, found) in runs.items():
            if "AZP" in name:
                outcome = (
                    ", where it was stopped" if found is None else f"; {case.fit(labels)} against {case.fit(found)}"
                )
                yield faster(f"{title}, {setting}", ours, name, theirs, more=outcome)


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
    """Every row needs the public data."""
    if data:
        yield from real_problems(data)
        yield from bounded(data)
