"""A graph in the form that kernels walk."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from spatialclust.arrays import Bools, Floats, Ints
from spatialclust.graph.model import crossing, edge_keys, unpack
from spatialclust.graph.parts import find_parts
from spatialclust.kernel import kernel
from spatialclust.work import blocks

_BLOCK = 2**16  # edges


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
        position[order] = np.arange(len(order), dtype=np.int32)
        keys = np.empty(len(edges), np.int64)
        for start, stop in blocks(len(keys), _BLOCK):
            keys[start:stop] = edge_keys(position.take(edges[start:stop]))
        keys.sort()
        keys = keys[np.searchsorted(keys, 0) :]
        pairs = keys.view(np.int32).reshape(-1, 2)  # each takes its key's place
        for start, stop in blocks(len(keys), _BLOCK):
            pairs[start:stop] = unpack(keys[start:stop])
        return cls(len(order), pairs)

    @cached_property
    def arcs(self) -> Arcs:
        """Both directions of each edge, by node."""
        return self._arcs(np.empty(2 * len(self.edges), np.int32))

    def bare_arcs(self) -> Arcs:
        """The arcs for one walk, in less memory: they are not kept, and `edge` is empty."""
        return self._arcs(np.empty(0, np.int32))

    def _arcs(self, edge: Ints) -> Arcs:
        arcs = Arcs(np.zeros(self.n + 2, np.int64), np.empty(2 * len(self.edges), np.int32), edge)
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
        return crossing(self.edges, labels)

    def within(self, labels: Ints) -> Adjacency:
        """The graph without the edges between clusters."""
        return Adjacency(self.n, self.edges.compress(~self.crossing(labels), axis=0))

    def contracted(self, groups: Ints, weights: Floats | None = None) -> tuple[Adjacency, Floats]:
        """The graph between touching groups, and the summed weight of the edges behind each of its own. O(m)."""
        groups, n = groups.astype(np.int32, copy=False), int(groups.max()) + 1
        weights = np.ones(len(self.edges), np.float32) if weights is None else weights
        edges, summed = np.empty_like(self.edges), np.empty(len(self.edges), np.float32)
        starts, order = np.zeros((2, n + 1), np.int64), np.empty((2, len(self.edges)), np.int32)
        count = _contract(self.edges, weights, groups, starts, order, edges, summed)
        return Adjacency(n, edges[:count].copy()), summed[:count].copy()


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
            heads[slot] = edges[edge, 1 - end]
            if len(edge_of):
                edge_of[slot] = edge
            starts[edges[edge, end] + 1] = slot + 1


@kernel
def _contract(edges: Ints, weights: Floats, groups: Ints, starts: Ints, order: Ints, out: Ints, summed: Floats) -> int:
    """Sort the edges between groups by their higher group and then by their lower, and add up the repeats."""
    n_crossing = 0
    for edge in range(len(edges)):
        a, b = groups[edges[edge, 0]], groups[edges[edge, 1]]
        if a != b:
            starts[0, max(a, b) + 1] += 1
            starts[1, min(a, b) + 1] += 1
            order[0, n_crossing] = edge
            n_crossing += 1
    for turn in range(2):
        for group in range(1, starts.shape[1]):
            starts[turn, group] += starts[turn, group - 1]
        for slot in range(n_crossing):
            edge = order[turn, slot]
            a, b = groups[edges[edge, 0]], groups[edges[edge, 1]]
            group = min(a, b) if turn else max(a, b)
            order[1 - turn, starts[turn, group]] = edge
            starts[turn, group] += 1
    count = 0
    for slot in range(n_crossing):
        edge = order[0, slot]
        a, b = groups[edges[edge, 0]], groups[edges[edge, 1]]
        if count == 0 or out[count - 1, 0] != min(a, b) or out[count - 1, 1] != max(a, b):
            out[count, 0], out[count, 1], summed[count] = min(a, b), max(a, b), 0.0
            count += 1
        summed[count - 1] += weights[edge]
    return count
