"""The rest of cluster analysis: SKATER, riffle, comparing, repeated_runs, choosing k, and the shuffle test."""

import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.metrics import adjusted_rand_score

import spatialclust as sc
from benchmarks.harness import Row, faster, field, planted, seconds, spoiled, table_of, timed
from benchmarks.quality import Case


def skater() -> Iterator[Row]:
    case = Case.of("field", *field(5_000), 10)
    ours, labels = timed(partial(case.ours, method="skater"))
    theirs, found = timed(case.geoda("skater", case.k, cpu_threads=1), 1)
    fits = f"; explains {case.explained(labels):.4f} against {case.explained(found):.4f}"
    yield faster("SKATER, 5,000 nodes", ours, "pygeoda", theirs, 25, fits)


def riffle(trials: int = 20) -> Iterator[Row]:
    methods, scores = ("riffle", "ward", sc.Ward("direct")), []
    for seed in range(1000, 1000 + trials):
        table, truth = spoiled(1_000, 6, seed)
        scores.append([adjusted_rand_score(truth, sc.cluster(table, 6, method=method).labels) for method in methods])
    ours, path, direct = np.mean(scores, axis=0)
    measured = f"{ours:.3f}; Ward {path:.3f} on paths, {direct:.3f} direct"
    yield Row("Riffle on censored, gappy and useless variables: ARI", measured, "above Ward", ours > max(path, direct))


def comparing() -> Iterator[Row]:
    for n in (1_000, 5_000, 50_000):
        table, ratios = table_of(*field(n)), {}
        for name, method in {"ward": "ward", "direct ward": sc.Ward("direct"), "skater": "skater"}.items():
            single = timed(partial(sc.cluster, table, 10, method=method))[0]
            ratios[name] = timed(partial(sc.compare, table, range(2, 31), methods=method))[0] / single, single
        measured = "; ".join(f"{name} {ratio:.1f} of {seconds(single)}" for name, (ratio, single) in ratios.items())
        yield Row(f"`compare`, k = 2-30, {n:,} nodes: single runs", measured, "3", max(ratios.values())[0] <= 3)


def choosing(trials: int = 120) -> Iterator[Row]:
    hits = []
    for seed in range(1000, 1000 + trials):
        k = 3 + seed % 6
        table = table_of(*planted(600, k, 0.5, seed)[:2])
        rows = sc.compare(table, range(2, 13), methods=sc.Refined(effort=0.25)).set_index("k")
        hits.append(np.equal([sc.cluster(table, "auto").k, rows["pseudo_f"].idxmax(), rows["silhouette"].idxmax()], k))
    auto, pseudo_f, silhouette = np.mean(hits, axis=0)
    measured = f"{auto:.0%} of {trials} trials; pseudo-F {pseudo_f:.0%}, silhouette {silhouette:.0%}"
    yield Row('`k="auto"` finds the 3-8 planted regions', measured, "80%", auto >= 0.8)


def false_alarms() -> Iterator[Row]:
    """The verdict allows two standard errors."""
    for name, method, trials in (("ward", "ward", 1_000), ("refined", "refined", 1_000)):
        noises = (table_of(*field(100, seed=seed, noise=1e6)) for seed in range(trials))
        share = np.mean([sc.cluster(table, 5, method=method).significance(19).p_value <= 0.05 for table in noises])
        met = abs(share - 0.05) < 2 * np.sqrt(0.05 * 0.95 / trials)
        yield Row(f"p ≤ 0.05 on pure noise, {name}", f"{share:.1%} of {trials:,} trials", "about 5%", met)


def repeated_runs() -> Iterator[Row]:
    """The checks that cluster many times over, with the default method."""
    for n in (1_000, 10_000):
        table = table_of(*field(n))
        single, result = timed(partial(sc.cluster, table, 10))
        checks = {
            "`stability`": result.stability,
            "`compare` at k = 2-15": partial(sc.compare, table, range(2, 16), methods="refined"),
            '`k="auto"`': partial(sc.cluster, table, "auto"),
        }
        measured = "; ".join(f"{name} {seconds(timed(check, 1)[0])}" for name, check in checks.items())
        yield Row(f"{n:,} nodes", f"one run {seconds(single)}; {measured}")
        start = time.process_time()
        took, _ = timed(result.significance, 1)
        cpu = time.process_time() - start
        verdict = ("9.2 CPU s", cpu <= 9.2) if n == 10_000 else ()
        yield Row(f"`significance`, {n:,} nodes", f"{seconds(took)}; {cpu:.1f} CPU s", *verdict)


def run(data: Path | None) -> Iterator[Row]:
    """Every row. None needs public data."""
    for rows in (skater, riffle, comparing, repeated_runs, choosing, false_alarms):
        yield from rows()
