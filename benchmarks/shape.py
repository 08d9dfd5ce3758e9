"""The default method's regions: their shape beside their fit, how they stay put, and whether true shapes survive."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

import spatialclust as sc
from benchmarks.charts import dial
from benchmarks.harness import Row, bent, planted, seconds, timed
from benchmarks.measures import border, detour, hanging, moved
from benchmarks.quality import Case
from spatialclust.datasets import us_rainfall

WARD = sc.Ward("direct")
YEARS = 5  # in each, another 1% of the nodes is missing
# The prices were set on the suite, the demo and some other choices of variables and k. These are a check on them.
UNSEEN = [
    ("swiss_rain.csv", "x", "y", "rain*", 9),
    ("us_rain_normals.csv", "lon", "lat", "p_apr", 7),
    ("us_rain_normals.csv", "lon", "lat", "p_oct", 10),
    ("camels_us.csv", "lon", "lat", "runoff_ratio", 8),
    ("gb_river_gauges.csv", "lon", "lat", "pre_mm_syr", 6),
    ("world_temperature.csv", "lon", "lat", "t_*", 12),
]


@dataclass(frozen=True)
class Survey:
    """A real table, to be clustered on defaults."""

    name: str
    table: pd.DataFrame
    k: int

    @classmethod
    def of(cls, name: str, path: Path, x: str, y: str, variables: list[str], k: int, log: bool = False) -> "Survey":
        nodes = sc.read_nodes(path, x=x, y=y, variables=variables)
        table = pd.DataFrame(np.log1p(nodes.values) if log else nodes.values).add_prefix("v")
        axes = ["lon", "lat"] if nodes.geographic else ["x", "y"]
        table[axes] = nodes.xy
        return cls(name, table.dropna().drop_duplicates(axes).reset_index(drop=True), k)

    def cluster(self, rows: np.ndarray | slice = slice(None), **options: object) -> sc.Clustering:
        return sc.cluster(self.table.iloc[rows], self.k, variables="v*", **options)


def suite(data: Path) -> list[Survey]:
    """The six real problems, and the demo."""
    surveys = [
        Survey.of(row.name, data / row.file, row.x, row.y, row.variables.split(), row.k, row.log1p == "yes")
        for row in pd.read_csv(data / "suite.csv").itertuples()
    ]
    return [*surveys, Survey.of("demo", us_rainfall(), "lon", "lat", ["rain_mm", "anomaly"], 9)]


def shapes(title: str, surveys: list[Survey], judged: bool) -> Iterator[Row]:
    """Fit and border beside direct Ward's, the detour, and the share that hangs by a neck."""
    words = "fit {:+.3f} on Ward's, {:.2f} of its border, detour {:.3f}, {:.3f} hanging".format
    found = []
    for survey in surveys:
        (took, ours), ward = timed(survey.cluster, 1), survey.cluster(method=WARD)
        edges, xy = ours.graph.edges, ours.nodes.xy
        if ours.nodes.geographic:
            xy = xy * [np.cos(np.radians(xy[:, 1].mean())), 1]
        length = border(edges, ours.labels) / border(edges, ward.labels)
        found.append(
            (ours.explained - ward.explained, length, detour(xy, edges, ours.labels), hanging(edges, ours.labels))
        )
        yield Row(f"{survey.name}, {len(xy):,} nodes", f"{words(*found[-1])}; {seconds(took)}")
    fit, length, way, hangs = np.mean(found, axis=0)
    met = fit >= 0 and length <= 0.7 and way <= 1.015 and hangs <= 0.08
    yield Row(title, words(fit, length, way, hangs), *(("0, 0.7, 1.015, 0.08", met) if judged else ()))


def steadiness(surveys: list[Survey]) -> Iterator[Row]:
    """From one year to the next, 1% of the nodes close and 1% open."""
    shares = []
    for survey in surveys:
        n, rng = len(survey.table), np.random.default_rng(100)
        years = [np.sort(rng.permutation(n)[max(1, round(n / 100)) :]) for _ in range(YEARS)]
        ours, ward = ([survey.cluster(rows, method=method) for rows in years] for method in ("refined", WARD))
        changes = []
        for year in range(1, YEARS):
            _, then, now = np.intersect1d(years[year - 1], years[year], return_indices=True)
            before, carried = ours[year - 1].labels[then], survey.cluster(years[year], previous=ours[year - 1])
            of_ward = moved(ward[year - 1].labels[then], ward[year].labels[now])
            changes.append((moved(before, ours[year].labels[now]), of_ward, np.mean(before != carried.labels[now])))
        shares.append(np.mean(changes, axis=0))
        yield Row(f"{survey.name}: moved", "{:.1%}; Ward {:.1%}; with `previous` {:.1%}".format(*shares[-1]))
    fresh, of_ward, carried = np.mean(shares, axis=0)
    yield Row("Moved when 1% close and 1% open", f"{fresh:.1%}; Ward {of_ward:.1%}", "at most 6%", fresh <= 0.06)
    yield Row("The same with `previous`", f"{carried:.1%} change their number", "at most 2%", carried <= 0.02)


def errors(make: Callable[..., tuple], trend: float, trials: int) -> np.ndarray:
    """Our mean 1 - ARI, Ward's and REDCAP's, over three levels of noise."""
    found = []
    for noise in (0.7, 1.2, 2.0):
        for seed in range(1000, 1000 + trials):
            xy, values, truth = make(noise=noise, seed=seed)
            slope = trend * np.random.default_rng([seed, 1]).normal(size=(2, values.shape[1]))
            case = Case.of("planted", xy, values + xy / xy.max() @ slope, len(set(truth)))
            runs = case.ours, case.ward, case.geoda("redcap", case.k, method="fullorder-wardlinkage", cpu_threads=1)
            found.append([1 - adjusted_rand_score(truth, run()) for run in runs])
    return np.mean(found, axis=0)


def true_shapes(trials: int = 8) -> Iterator[Row]:
    """Known regions among 1,500 points. The trend is about as large across the map as a step between regions."""
    makers = {"Ten blobs": (partial(planted, 1_500, 10), 0.4)}
    makers |= {f"A {shape}": (partial(bent, shape, 1_500), 0.5) for shape in ("valley", "ring")}
    for name, (make, target) in makers.items():
        for trend in (0, 1):
            ours, ward, redcap = errors(make, trend, trials)
            ratio = ours / min(ward, redcap)
            measured = f"{ours:.3f}; Ward {ward:.3f}, REDCAP {redcap:.3f}: ratio {ratio:.2f}"
            verdict = () if trend else (f"at most {target}", ratio <= target)
            yield Row(f"{name}{' on a trend' if trend else ''}: error", measured, *verdict)


def walker_lake(data: Path) -> Row:
    result = sc.cluster(data / "large/walker_lake.csv", 8)
    pieces = int(result.regions.count_geometries().sum())
    met = pieces == 8 and result.explained >= 0.35
    return Row("Walker Lake, k = 8", f"{pieces} pieces that explain {result.explained:.3f}", "8; 0.35", met)


def run(data: Path | None) -> Iterator[Row]:
    """Every row. Those on public data need their folder."""
    dial()
    yield from true_shapes()
    if data:
        yield from shapes("The suite and the demo", suite(data), judged=True)
        unseen = [
            Survey.of(f"{file}, {names}", data / "stations" / file, x, y, [names], k) for file, x, y, names, k in UNSEEN
        ]
        yield from shapes("Six other problems", unseen, judged=False)
        yield from steadiness(suite(data))
        yield walker_lake(data)
