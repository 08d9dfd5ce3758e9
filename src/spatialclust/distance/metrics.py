"""The metrics, each defined once for edges and matrices alike.

All but correlation are a weighted sum of one term for each variable, divided by the weight that the pair has in play.
That division is what rescales a distance by the share of cells present.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from spatialclust.arrays import Bools, Floats, Ints

Term = Callable[[Floats, Floats], tuple[Any, Any]]
"""Two nodes' values of one variable give its difference, and how much it counts (None: once)."""


@dataclass(frozen=True)
class Pairs:
    """Pairs of nodes: `first[i]` with `second[i]`, or if `outer` each of the first with each of the second."""

    first: Ints
    second: Ints
    outer: bool = False

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of their distances."""
        return (len(self.first), len(self.second)) if self.outer else (len(self.first),)

    def ends(self, column: Floats) -> tuple[Floats, Floats]:
        """A variable at both ends of each pair, ready to broadcast."""
        a, b = column.take(self.first), column.take(self.second)
        return (a[:, None], b) if self.outer else (a, b)

    def dot(self, a: Floats, b: Floats) -> Floats:
        """For each pair, the inner product of the first's row of `a` and the second's row of `b`."""
        return np.asarray(a @ b.T if self.outer else np.einsum("ij,ij->i", a, b))


def _squared(a: Floats, b: Floats) -> tuple[Floats, None]:
    difference = a - b
    return np.square(difference, out=difference), None


def _absolute(a: Floats, b: Floats) -> tuple[Floats, None]:
    difference = a - b
    return np.abs(difference, out=difference), None


def _relative(a: Floats, b: Floats) -> tuple[Floats, None]:
    return np.abs(a - b) / np.maximum(np.abs(a) + np.abs(b), np.finfo(np.float64).tiny), None


def _unequal(a: Floats, b: Floats) -> tuple[Floats, None]:
    return np.minimum(np.abs(a - b), 1.0), None


def _not_both(a: Floats, b: Floats) -> tuple[Floats, None]:
    return 1 - a * b, None


def _of_either(a: Floats, b: Floats) -> tuple[Floats, Floats]:
    return np.abs(a - b), np.maximum(a, b)


def _of_each(a: Floats, b: Floats) -> tuple[Floats, Floats]:
    return np.abs(a - b), a + b


@dataclass(frozen=True)
class Metric:
    """A metric: its usual scale, and its term for each kind of variable that it accepts."""

    scale: str
    terms: dict[str, Term]
    summed: bool = False  # the sum over the variables, not their mean
    root: bool = False
    binary: bool = False


def _for_numbers(term: Term) -> dict[str, Term]:
    return dict.fromkeys(["number", "flag", "presence"], term)


METRICS = {
    "euclidean": Metric("z", _for_numbers(_squared), summed=True, root=True),
    "manhattan": Metric("z", _for_numbers(_absolute), summed=True),
    "canberra": Metric("none", _for_numbers(_relative), summed=True),
    "correlation": Metric("none", _for_numbers(_squared)),
    "matching": Metric("none", {**_for_numbers(_unequal), "category": _unequal}, binary=True),
    "russellrao": Metric("none", _for_numbers(_not_both), binary=True),
    "jaccard": Metric("none", _for_numbers(_of_either), binary=True),
    "dice": Metric("none", _for_numbers(_of_each), binary=True),
    "gower": Metric("range", {"number": _absolute, "flag": _absolute, "category": _unequal, "presence": _of_either}),
}


def additive(
    metric: Metric, pairs: Pairs, columns: Floats, kinds: Sequence[str], weights: Floats, gaps: Bools
) -> Floats:
    """Distances from d×n `columns`, of which `gaps` have missing cells. NaN where a pair shares no variable."""
    total = np.zeros(pairs.shape)
    shared: Any = 0.0
    in_play: Any = 0.0
    for column, kind, weight, gappy in zip(columns, kinds, weights, gaps, strict=True):
        difference, counts = metric.terms[kind](*pairs.ends(column))
        present = ~np.isnan(difference) * weight if gappy else weight
        if gappy:
            np.fmax(difference, 0.0, out=difference)
        total += difference if weight == 1 else weight * difference
        shared = shared + present
        in_play = in_play + (present if counts is None else weight * np.fmax(counts, 0.0))
    if gaps.any() or not metric.summed:
        # With nothing in play, the pair has only absences in common, and its total is zero.
        total *= (weights.sum() if metric.summed else 1.0) / np.where(in_play > 0, in_play, 1.0)
        total[np.broadcast_to(shared == 0, total.shape)] = np.nan
    return np.sqrt(total, out=total) if metric.root else total


def correlation(pairs: Pairs, values: Floats, weights: Floats, gaps: bool) -> Floats:
    """1 - r between standardised rows, over the times that both have. NaN where they share under three."""
    a, b = values.take(pairs.first, axis=0), values.take(pairs.second, axis=0)
    if not gaps:
        return np.asarray(np.clip(1 - pairs.dot(a * weights, b) / weights.sum(), 0, 2))
    has_a, has_b = 1.0 - np.isnan(a), 1.0 - np.isnan(b)
    a, b, weighted_a = np.nan_to_num(a), np.nan_to_num(b), has_a * weights
    times = pairs.dot(weighted_a, has_b)
    sum_a, sum_b = pairs.dot(a * weights, has_b), pairs.dot(weighted_a, b)
    with np.errstate(divide="ignore", invalid="ignore"):
        spread_a = pairs.dot(a * a * weights, has_b) - sum_a**2 / times
        spread_b = pairs.dot(weighted_a, b * b) - sum_b**2 / times
        r = (pairs.dot(a * weights, b) - sum_a * sum_b / times) / np.sqrt(spread_a * spread_b)
    r[np.minimum(spread_a, spread_b) < 1e-12 * times] = 0  # a flat record follows nothing
    r[pairs.dot(has_a, has_b) < min(3, len(weights))] = np.nan
    return np.asarray(np.clip(1 - r, 0, 2))


def standardise_rows(values: Floats, weights: Floats) -> Floats:
    """Each row less its mean, over its standard deviation, on the cells present. A flat row becomes zero."""
    present = ~np.isnan(values) * weights
    times = np.maximum(present.sum(axis=1, keepdims=True), np.finfo(np.float64).tiny)
    centred = values - np.fmin.reduce(values, axis=1, keepdims=True)  # exactly zero for a flat row
    centred -= np.nansum(centred * weights, axis=1, keepdims=True) / times
    spread = np.sqrt(np.nansum(centred**2 * weights, axis=1, keepdims=True) / times)
    return np.asarray(centred / np.where(spread > 0, spread, 1.0))
