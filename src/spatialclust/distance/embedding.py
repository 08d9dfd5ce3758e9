"""Coordinates in which sums of squares measure a metric, so that fit and noise are in that metric's own terms."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

import numpy as np

from spatialclust.arrays import Bools, Floats, Ints
from spatialclust.work import blocks, steps

_MOST_COLUMNS = 32  # for one category, and for classical scaling
_LANDMARKS = 256

_blas_lock = threading.Lock()
_blas_limit = ExitStack()
_blas_users = 0


def varying(columns: Floats) -> Bools:
    """Which of d×n columns hold two different values."""
    return np.asarray(np.fmax.reduce(columns, axis=1) > np.fmin.reduce(columns, axis=1))


def weighted(values: Floats, weights: Floats, keep: Bools) -> Floats:
    """The variables that vary, stretched so that a weight of 2 counts a variable twice."""
    if not keep.any():
        return np.zeros((len(values), 1))
    if keep.all() and (weights == 1).all():
        return np.ascontiguousarray(values)
    return np.ascontiguousarray(values[:, keep] * np.sqrt(weights[keep]))


def indicators(columns: Floats, kinds: Sequence[str], weights: Floats) -> Floats:
    """Gower's mix: indicators for a category, and a number stretched to keep its share of Gower's distance."""
    parts = [np.zeros((columns.shape[1], 1))] if not varying(columns).any() else []
    for column, kind, weight, varies in zip(columns, kinds, weights, varying(columns), strict=True):
        if varies and kind == "category":
            parts.append(category_corners(column) * np.sqrt(weight))
        elif varies:
            ordered = np.sort(column[~np.isnan(column)])
            mean_difference = 2 * np.mean(ordered * np.arange(1 - len(ordered), len(ordered), 2)) / len(ordered)
            parts.append(column[:, None] * np.sqrt(weight * mean_difference / (2 * ordered.var())))
    return np.hstack(parts)


def category_corners(codes: Floats) -> Floats:
    """Points 1 apart for each level: exactly, or on average if there are very many."""
    levels = int(np.nanmax(codes)) + 1
    if levels <= _MOST_COLUMNS:
        corners = np.eye(levels) / np.sqrt(2)
    else:
        corners = np.random.default_rng(0).choice([-1.0, 1.0], (levels, _MOST_COLUMNS)) / np.sqrt(2 * _MOST_COLUMNS)
    missing = np.full(corners.shape[1], np.nan)
    return np.asarray(np.vstack([corners, missing])[np.nan_to_num(codes, nan=-1).astype(np.intp)])


def landmark_scaling(matrix: Callable[[Ints, Ints | None], Floats], informed: Bools) -> Floats:
    """Classical scaling of a sample of the nodes, with the rest placed by their distances to that sample."""
    rows = np.flatnonzero(informed)
    sample = rows[np.linspace(0, len(rows) - 1, min(len(rows), _LANDMARKS)).astype(np.intp)]
    squared = matrix(sample, None) ** 2
    centre = squared.mean(axis=0)
    with steady_blas():
        sizes, axes = np.linalg.eigh((centre + centre[:, None] - centre.mean() - squared) / 2)
        # An axis no longer than the most negative one describes the metric's curvature, not the nodes.
        keep = np.flatnonzero(sizes > max(-sizes[0] / 4, 1e-9 * sizes[-1]))[-_MOST_COLUMNS:]
        projection = axes[:, keep] / np.sqrt(sizes[keep]) if len(keep) else np.zeros((len(sample), 1))
        placed = np.full((len(informed), projection.shape[1]), np.nan)
        for start, stop in steps("Embedding", blocks(len(rows), 2**14)):
            placed[rows[start:stop]] = (centre - matrix(rows[start:stop], sample) ** 2) @ projection / 2
    return placed


@contextmanager
def steady_blas() -> Iterator[None]:
    """One BLAS thread, so that rounding, and so the clusters, cannot depend on the number of threads.

    The limit is the whole process's, so the first thread in sets it, and the last one out lifts it.
    """
    global _blas_users
    with _blas_lock:
        if _blas_users == 0:
            _blas_limit.enter_context(_controller().limit(limits=1, user_api="blas"))
        _blas_users += 1
    try:
        yield
    finally:
        with _blas_lock:
            _blas_users -= 1
            if _blas_users == 0:
                _blas_limit.close()


@cache
def _controller() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def approximation(metric: str, embedded: Floats) -> str | None:
    """A note, if sums of squares under this metric are not exact."""
    if metric in ("euclidean", "correlation", "gower", "matching"):
        return None
    return (
        f"Variance is measured on {embedded.shape[1]} axes that approximate the {metric} distances (classical scaling)."
    )
