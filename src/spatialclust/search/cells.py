"""Cells: nodes, or groups of them, with what is needed to reckon sums of squares."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from spatialclust.arrays import Bools, Floats, Ints, totals
from spatialclust.graph.adjacency import Adjacency
from spatialclust.search.moments import Moments
from spatialclust.work import blocks


@dataclass(frozen=True, eq=False)
class Cells:
    """A graph of cells. `border` counts the nodes' edges behind each edge, and `load` is what size bounds add up."""

    adjacency: Adjacency
    border: Floats
    moments: Moments
    load: Floats
    pinned: Bools

    def __len__(self) -> int:
        return self.adjacency.n

    def squared_steps(self) -> Floats:
        """The squared difference across each edge, on the axes that both ends have."""
        return np.concatenate([np.empty(0), *(np.einsum("ij->i", squared) for squared, _ in self._steps())])

    def roughness(self) -> float:
        """Half the mean squared difference across an edge, summed over the axes."""
        total, pairs = np.zeros(self.moments.means.shape[1]), np.zeros(self.moments.counts.shape[1])
        for squared, shared in self._steps():
            total += np.einsum("ij->j", squared)
            pairs += np.einsum("ij->j", shared)
        return float((total / np.maximum(pairs, 1)).sum() / 2)

    def _steps(self) -> Iterator[tuple[Floats, Floats]]:
        means, counts = self.moments.means, self.moments.counts
        for block in blocks(len(self.adjacency.edges), 2**17 // means.shape[1]):
            a, b = self.adjacency.edges[slice(*block)].T
            shared = np.minimum(counts.take(a, axis=0) * counts.take(b, axis=0), 1.0)
            yield (means.take(a, axis=0) - means.take(b, axis=0)) ** 2 * shared, shared

    def grouped(self, groups: Ints) -> Cells:
        """Connected groups of cells, as the cells of a coarser graph."""
        adjacency, border = self.adjacency.contracted(groups, self.border)
        moments = self.moments.grouped(groups, adjacency.n)
        return Cells(adjacency, border, moments, totals(groups, self.load), totals(groups, self.pinned) > 0)
