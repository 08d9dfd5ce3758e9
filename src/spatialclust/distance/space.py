"""Space: the nodes' scaled variables, and the distances between them."""

from __future__ import annotations

from abc import ABC, abstractmethod
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from spatialclust.arrays import Bools, Floats, Ints
from spatialclust.distance import embedding
from spatialclust.distance.metrics import METRICS, Pairs, additive, correlation
from spatialclust.memory import new_matrix
from spatialclust.work import blocks, in_parallel

_TILE = 256  # a tile of a matrix, with its temporaries, stays in the cache


class Dissimilarity(ABC):
    """What a method may ask about nodes, whether they come as variables or as the user's own matrix."""

    metric: str

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def between(self, first: Ints, second: Ints) -> Floats:
        """The distance of each pair of nodes. A pair that shares no variable gets the median of the others."""

    @abstractmethod
    def matrix(self, rows: Ints | None = None, columns: Ints | None = None) -> Floats:
        """A new matrix of distances: among all nodes, among `rows`, or from `rows` to `columns`."""

    @property
    @abstractmethod
    def informed(self) -> Bools:
        """Which nodes have any value."""

    @property
    @abstractmethod
    def embedding(self) -> Floats:
        """Coordinates in which sums of squares measure this metric. NaN is missing."""

    @property
    def n_variables(self) -> int:
        """How many variables vary."""
        return int(self.embedding.shape[1])


@dataclass(frozen=True, eq=False)
class Space(Dissimilarity):
    """Scaled variables under a metric. `values` is n×d; `raw` has their order, with censored values at either end."""

    values: Floats
    raw: Floats
    kinds: tuple[str, ...]
    weights: Floats
    metric: str
    scale: str
    embedded: Floats | None = None

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def _columns(self) -> Floats:
        return np.ascontiguousarray(self.values.T)

    @cached_property
    def _survey(self) -> tuple[Bools, Bools]:
        """Which variables have gaps, and which vary. By blocks, so that a method that needs no `_columns` has none."""
        gaps, extremes = np.zeros(self.values.shape[1], np.bool_), []
        for start, stop in blocks(len(self), max(2**18 // len(gaps), _TILE)):
            columns = np.ascontiguousarray(self.values[start:stop].T)
            gaps |= np.isnan(columns).any(axis=1)
            extremes += [np.fmin.reduce(columns, axis=1), np.fmax.reduce(columns, axis=1)]
        return gaps, embedding.varying(np.column_stack(extremes))

    @property
    def _gaps(self) -> Bools:
        return self._survey[0]

    @cached_property
    def informed(self) -> Bools:
        """Which nodes have any value."""
        if not self._gaps.all():
            return np.ones(len(self), dtype=np.bool_)
        return np.asarray(~np.isnan(self.values).all(axis=1))

    @cached_property
    def n_variables(self) -> int:
        """How many variables vary."""
        return max(1, int(np.count_nonzero(self._survey[1])))

    @cached_property
    def embedding(self) -> Floats:
        """Coordinates in which sums of squares measure this metric. NaN is missing."""
        if self.embedded is not None:
            return self.embedded
        if self.metric in ("euclidean", "correlation"):
            return embedding.weighted(self.values, self.weights, self._survey[1])
        if self.metric in ("gower", "matching"):
            return embedding.indicators(self._columns, self.kinds, self.weights)
        return embedding.landmark_scaling(self.matrix, self.informed)

    def take(self, rows: Ints) -> Space:
        """These nodes, with the scaling and embedding that all of them gave. Row -1 has no values."""

        def pick(values: Floats) -> Floats:
            picked = values.take(rows, axis=0)
            picked[rows < 0] = np.nan
            return picked

        embedded = pick(self.embedding)
        values = embedded if self.embedding is self.values else pick(self.values)
        return replace(
            self, values=values, raw=values if self.raw is self.values else pick(self.raw), embedded=embedded
        )

    def between(self, first: Ints, second: Ints) -> Floats:
        """The distance of each pair of nodes. A pair that shares no variable gets the median of the others."""
        distances = np.empty(len(first))

        def measure(block: tuple[int, int]) -> None:
            part = slice(*block)
            distances[part] = self._measure(Pairs(first[part].astype(np.intp), second[part].astype(np.intp)))

        size = _TILE**2 if self.metric != "correlation" else 2**19 // len(self.weights)
        in_parallel("Measuring edges", measure, blocks(len(first), size))
        return self._completed(distances)

    def matrix(self, rows: Ints | None = None, columns: Ints | None = None) -> Floats:
        """A new matrix of distances: among all nodes, among `rows`, or from `rows` to `columns`."""
        first = np.arange(len(self)) if rows is None else rows
        second = first if columns is None else columns
        distances = new_matrix(len(first), len(second))

        def measure(block: tuple[int, int]) -> None:
            down = slice(*block)
            width = _TILE if columns is None or self.metric == "correlation" else _TILE**2 // len(first[down])
            for start, stop in blocks(block[1] if columns is None else len(second), width):
                tile = self._measure(Pairs(first[down], second[start:stop], outer=True))
                if columns is None and start == block[0]:
                    tile = np.tril(tile, -1) + np.tril(tile, -1).T
                distances[down, start:stop] = tile
                if columns is None:
                    distances[start:stop, down] = tile.T

        one_blas_thread: AbstractContextManager[object] = nullcontext()
        with embedding.steady_blas() if self.metric == "correlation" else one_blas_thread:
            in_parallel("Measuring distances", measure, blocks(len(first), _TILE))
        return self._completed(distances)

    def _measure(self, pairs: Pairs) -> Floats:
        if self.metric == "correlation":
            return correlation(pairs, self.values, self.weights, bool(self._gaps.any()))
        return additive(METRICS[self.metric], pairs, self._columns, self.kinds, self.weights, self._gaps)

    def _completed(self, distances: Floats) -> Floats:
        if self._gaps.any() and (unknown := np.isnan(distances)).any():
            known = ~unknown
            if distances.ndim == 2:
                np.fill_diagonal(known, False)
            distances[unknown] = np.median(distances[known], overwrite_input=True) if known.any() else 1.0
        return distances


@dataclass(frozen=True, eq=False)
class GivenMatrix(Dissimilarity):
    """The user's own dissimilarities."""

    distances: Floats
    metric: str = "given"

    def __len__(self) -> int:
        return len(self.distances)

    def between(self, first: Ints, second: Ints) -> Floats:
        """The distance of each pair of nodes."""
        return np.asarray(self.distances[first, second])

    def matrix(self, rows: Ints | None = None, columns: Ints | None = None) -> Floats:
        """A new matrix of distances: among all nodes, among `rows`, or from `rows` to `columns`."""
        if rows is not None and (columns is not None or not np.array_equal(rows, np.arange(len(self)))):
            return np.asarray(self.distances[np.ix_(rows, rows if columns is None else columns)])
        copy = new_matrix(len(self), len(self))
        copy[:] = self.distances
        return copy

    @cached_property
    def informed(self) -> Bools:
        """Every node is."""
        return np.ones(len(self), dtype=np.bool_)

    @cached_property
    def embedding(self) -> Floats:
        """Classical scaling of the matrix."""
        return embedding.landmark_scaling(self.matrix, self.informed)
