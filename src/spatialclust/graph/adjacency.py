"""A graph in the form that kernels walk."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from spatialclust.arrays import Bools, Floats, Ints
from spatialclust.graph.model import edge_keys, unpack
from spatialclust.graph.parts import find_parts
from spatialclust.kernel import kernel


class Arcs(NamedTuple):
    """Compressed rows: node v's neighbours are `heads[starts[v]:starts[v + 1]]`, and `edge` numbers each arc's edge."""

    starts: Ints
    heads: Ints
    edge: Ints


@dataclass(frozen=True, eq=False)
class Adjacency:
    """Nodes 0 to n-1 and their edges (int32, i < j, sorted)."""

    n: int
    edges: Ints

    @classmethod
    def renumbered(cls, n_rows: int, edges: Ints, order: Ints) -> Adjacency:
        """The graph on the rows in `order`, numbered by their position there."""
        position = np.full(n_rows, -1, dtype=np.int32)
        position[order] = np.arange(len(order))
        keys = edge_keys(position.take(edges))
        keys.sort()
        return cls(len(order), unpack(keys[np.searchsorted(keys, 0) :]).astype(np.int32))

    @cached_property
    def arcs(self) -> Arcs:
        """Both directions of each edge, by node."""
        size = 2 * len(self.edges)
        arcs = Arcs(np.zeros(self.n + 2, np.int64), np.empty(size, np.int32), np.empty(size, np.int32))
        _fill_arcs(self.edges, *arcs)
        return arcs._replace(starts=arcs.starts[:-1])

    @cached_property
    def parts(self) -> Ints:
        """Each node's connected part."""
        return find_parts(self.n, self.edges)

    @property
    def n_parts(self) -> int:
        """The number of connected parts."""
        return int(self.parts.max()) + 1

    def crossing(self, labels: Ints) -> Bools:
        """Which edges join two clusters."""
        ends = labels.take(self.edges)
        return np.asarray(ends[:, 0] != ends[:, 1])

    def within(self, labels: Ints) -> Adjacency:
        """The graph without the edges between clusters."""
        return Adjacency(self.n, self.edges.compress(~self.crossing(labels), axis=0))

    def contracted(self, cells: Ints, weights: Floats | None = None) -> tuple[Adjacency, Floats]:
        """The graph between touching cells, and the summed weight of the edges behind each of its own."""
        crossing = self.crossing(cells)
        keys, edge = np.unique(edge_keys(cells.take(self.edges.compress(crossing, axis=0))), return_inverse=True)
        summed = np.bincount(edge, None if weights is None else weights[crossing]).astype(np.float64)
        return Adjacency(int(cells.max()) + 1, unpack(keys).astype(np.int32)), summed


@kernel
def _fill_arcs(edges: Ints, starts: Ints, heads: Ints, edge_of: Ints) -> None:
    # Counts go two slots ahead, so that filling each row moves its start into place.
    for edge in range(len(edges)):
        starts[edges[edge, 0] + 2] += 1
        starts[edges[edge, 1] + 2] += 1
    for node in range(2, len(starts)):
        starts[node] += starts[node - 1]
    for edge in range(len(edges)):
        for end in range(2):
            slot = starts[edges[edge, end] + 1]
            heads[slot], edge_of[slot] = edges[edge, 1 - end], edge
            starts[edges[edge, end] + 1] = slot + 1
