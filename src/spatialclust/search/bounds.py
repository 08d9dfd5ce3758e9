"""Bounds on a cluster's size, and what arithmetic alone says of them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real

import numpy as np

from spatialclust.arrays import Floats, Ints, totals
from spatialclust.errors import InputError, counted

_ROUNDING = 1e-12  # ten loads of 0.1 make 1


@dataclass(frozen=True)
class Bounds:
    """The least and greatest size of a cluster. They work with every method, and are never broken.

    Parameters
    ----------
    min_size, max_size : float, optional
        The bounds, inclusive.
    by : str, optional
        A column whose sum is the size, such as population. Without it, size is the count of nodes.

    Examples
    --------
    >>> import spatialclust as sc
    >>> chain = sc.Graph.from_edges(6, [(0, 1), (1, 2), (2, 3), (3, 4), (4, 5)])
    >>> sc.cluster([[0], [0], [0], [9], [9], [9]], 3, graph=chain, bounds=sc.Bounds(min_size=2)).labels.tolist()
    [0, 0, 1, 1, 2, 2]
    """

    min_size: float | None = None
    max_size: float | None = None
    by: str | None = None

    def __post_init__(self) -> None:
        for name, size in (("min_size", self.min_size), ("max_size", self.max_size)):
            if size is not None and not (isinstance(size, Real) and size >= 0):
                raise InputError(f"{name} must be a number, 0 or more, not {size!r}.")
        if self.by is not None and self.min_size is None and self.max_size is None:
            raise InputError(
                f'Sizes are to be measured by "{self.by}", but there is no bound. Give min_size or max_size.'
            )
        if self.min_size is not None and self.max_size is not None and self.min_size > self.max_size:
            raise InputError(f"min_size, {self.min_size:,.10g}, is above max_size, {self.max_size:,.10g}. Swap them.")

    @property
    def low(self) -> float:
        """The least size, or minus infinity."""
        return self.min_size or -np.inf

    @property
    def high(self) -> float:
        """The greatest size, or infinity."""
        return np.inf if self.max_size is None else self.max_size

    @property
    def bounded(self) -> bool:
        """Whether there is any bound."""
        return self.low > -np.inf or self.high < np.inf

    def reach(self, load: Floats) -> tuple[float, float]:
        """The least and greatest sum of these loads that is allowed. Whole loads can only make whole sums."""
        if (load == np.floor(load)).all():
            return float(np.ceil(self.low)), float(np.floor(self.high))
        return self.low * (1 - _ROUNDING), self.high * (1 + _ROUNDING)

    def in_words(self) -> str:
        """Such as "of size 5 or more"."""
        if self.high == np.inf:
            return f"of size {self.low:,.10g} or more"
        if self.low > 0:
            return f"of size {self.low:,.10g} to {self.high:,.10g}"
        return f"of size {self.high:,.10g} or less"


def counts_allowed(bounds: Bounds, load: Floats, parts: Ints) -> tuple[Ints, Ints]:
    """The fewest and the most clusters that each part of the graph could hold."""
    low, high = bounds.reach(load)
    fewest = np.maximum(np.ceil(totals(parts, load) / (high or 1.0)), 1)
    most = np.bincount(parts).astype(np.float64)
    if low > 0:  # a node's load beyond the bound helps no other cluster
        most = np.minimum(most, np.floor(totals(parts, np.minimum(load, low)) / low + _ROUNDING))
    return fewest.astype(np.int64), most.astype(np.int64)


def check_arithmetic(bounds: Bounds, load: Floats, parts: Ints, k: int | None, describe: Callable[[int], str]) -> None:
    """Refuse bounds that no k clusters can meet, or with k None, that no number of clusters can."""
    if (heavy := np.flatnonzero(load > bounds.reach(load)[1])).size:
        raise InputError(
            f"max_size is {bounds.high:,.10g}, but {describe(heavy[0])} alone has a size of {load[heavy[0]]:,.10g} "
            f"({counted(len(heavy), 'node')} too large in all). Raise max_size to {load.max():,.10g} or more."
        )
    fewest, most = counts_allowed(bounds, load, parts)
    if (stuck := np.flatnonzero(fewest > most)).size:
        members = np.flatnonzero(parts == stuck[0])
        whole = "The graph" if len(fewest) == 1 else f"The part of the graph with {describe(members[0])}"
        remedy = "Widen the bounds" + ("." if len(fewest) == 1 else ', or join the parts with islands="link".')
        raise InputError(
            f"{whole} has {counted(len(members), 'node')} and a size of {load[members].sum():,.10g}, which no number "
            f"of clusters {bounds.in_words()} can make up. {remedy}"
        )
    if k is not None and not fewest.sum() <= k <= most.sum():
        possible = f"{fewest.sum():,}" + (f" to {most.sum():,}" if most.sum() > fewest.sum() else "")
        raise InputError(
            f"{counted(len(load), 'node')} with a total size of {load.sum():,.10g} cannot form {counted(k, 'cluster')} "
            f"{bounds.in_words()}. Use k of {possible}, or widen the bounds."
        )
