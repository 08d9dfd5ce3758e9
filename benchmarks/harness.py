"""What the benchmarks share: timing, made-up problems, and the rows of the table that they print."""

import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Row:
    """One measurement: what was done, the figures in words, the target, and whether it was met (None: no target)."""

    work: str
    measured: str
    target: str = ""
    met: bool | None = None

    def __str__(self) -> str:
        verdict = "" if self.met is None else "met" if self.met else "MISSED"
        return f"| {self.work} | {self.measured} | {self.target} | {verdict} |"


def timed(function: Callable[[], Any], repeats: int = 3) -> tuple[float, Any]:
    """The least wall time of a few runs, and the last result. Runs of over five seconds are not repeated."""
    best, result = np.inf, None
    for _ in range(repeats):
        result = None  # so that two large results are never held at once
        start = time.perf_counter()
        result = function()
        best = min(best, time.perf_counter() - start)
        if best > 5:
            break
    return best, result


def seconds(value: float) -> str:
    """A time, to about three digits."""
    return f"{value * 1000:.3g} ms" if value < 0.9995 else f"{value:.3g} s"


def faster(work: str, ours: float, peer: str, theirs: float, target: float | None = None, more: str = "") -> Row:
    """A row for a ratio of times."""
    measured = f"{theirs / ours:.3g}× {peer} ({seconds(ours)} against {seconds(theirs)}){more}"
    return Row(work, measured, f"{target:g}×" if target else "", theirs / ours >= target if target else None)


def command(*words: Any, env: dict[str, str] | None = None) -> str:
    """Run the command line, and return what it printed."""
    call = [sys.executable, "-m", "spatialclust", *map(str, words)]
    return subprocess.run(call, check=True, capture_output=True, text=True, env=env).stdout


def field(n: int, d: int = 4, seed: int = 0, noise: float = 0.3) -> tuple[np.ndarray, np.ndarray]:
    """Uniform random points, in random order, with smooth variables plus noise."""
    rng = np.random.default_rng(seed)
    xy = rng.random((n, 2))
    values = np.sin(xy @ rng.normal(0, 6, (2, d)) + rng.uniform(0, 7, d)) + noise * rng.standard_normal((n, d))
    return 1e5 * xy, values


def table_of(xy: np.ndarray, values: np.ndarray) -> pd.DataFrame:
    """Columns v0, v1 and so on, with x and y."""
    return pd.DataFrame(values).add_prefix("v").assign(x=xy[:, 0], y=xy[:, 1])


def planted(n: int, k: int, noise: float, seed: int, d: int = 4) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Points, values and true regions. The regions are Voronoi cells of a warped plane, with means from N(0, 1)."""
    rng = np.random.default_rng(seed)
    xy = rng.random((n, 2))
    warped = xy + sum(0.05 * np.sin(xy @ rng.normal(0, 7, (2, 2)) + rng.uniform(0, 7, 2)) for _ in range(2))
    truth = ((warped[:, None] - rng.random((k, 2))) ** 2).sum(axis=2).argmin(axis=1)
    return 1e5 * xy, rng.normal(size=(k, d))[truth] + noise * rng.normal(size=(n, d)), truth


def spoiled(n: int, k: int, seed: int) -> tuple[pd.DataFrame, np.ndarray]:
    """Planted regions in four skewed variables, beside four of pure noise, with 30% censored and 10% missing."""
    xy, values, truth = planted(n, k, 0.7, seed)
    rng = np.random.default_rng([seed, 1])
    table = pd.DataFrame(np.exp(np.column_stack([values, rng.normal(size=(n, 4))]))).add_prefix("v")
    limits = table.quantile(0.3).round(3)
    table = table.round(4).astype("str").mask(table < limits, "<" + limits.astype("str"), axis=1)
    return table.mask(rng.random(table.shape) < 0.1).assign(x=xy[:, 0], y=xy[:, 1]), truth


def bent(shape: str, n: int, noise: float, seed: int, d: int = 4) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """As `planted`, with three regions: a "ring" or a winding "valley", and the ground on either side of it."""
    rng = np.random.default_rng(seed)
    xy = rng.random((n, 2))
    x, y = (xy - 0.5).T
    if shape == "ring":
        truth = np.digitize(np.hypot(x, y), [0.22, 0.38])
    else:
        truth = np.digitize(y - 0.28 * np.sin(3 * np.pi * x + rng.uniform(0, 7)), [-0.14, 0.14])
    return 1e5 * xy, rng.normal(size=(3, d))[truth] + noise * rng.normal(size=(n, d)), truth
