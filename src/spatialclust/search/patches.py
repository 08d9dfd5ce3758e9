"""Patches: nodes, or connected groups of them, as a search moves them."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from spatialclust.arrays import Bools, Floats, Ints, totals
from spatialclust.graph.adjacency import Adjacency
from spatialclust.search.moments import Moments


@dataclass(frozen=True, eq=False)
class Patches:
    """A graph of patches.

    Attributes
    ----------
    border
        For each edge, how many of the nodes' edges are behind it.
    moments, layout
        The patches' values, and their positions in the graph's own shape. `layout.counts` is their nodes.
    load
        What size bounds add up.
    pinned
        Which may not change cluster.
    home
        The cluster that each had in an earlier result, or -1.
    """

    adjacency: Adjacency
    border: Floats
    moments: Moments
    layout: Moments
    load: Floats
    pinned: Bools
    home: Ints

    @classmethod
    def of(cls, adjacency: Adjacency, moments: Moments) -> Patches:
        """One patch for each node, with no layout, and free to move."""
        n, ones = adjacency.n, np.ones((adjacency.n, 1))
        layout, border = Moments(np.empty((n, 0)), ones), np.ones(len(adjacency.edges), np.float32)
        return cls(adjacency, border, moments, layout, ones[:, 0], np.zeros(n, np.bool_), np.full(n, -1, np.int32))

    def __len__(self) -> int:
        return self.adjacency.n

    @property
    def size(self) -> Floats:
        """How many nodes each holds."""
        return self.layout.counts[:, 0]

    @cached_property
    def arc_border(self) -> Floats:
        """`border`, in the order of the arcs."""
        return self.border.take(self.adjacency.arcs.edge)

    @cached_property
    def usual_border(self) -> float:
        """The mean of `border`."""
        return float(self.border.mean(dtype=np.float64)) if len(self.border) else 1.0

    def grouped(self, groups: Ints) -> Patches:
        """Connected groups of patches, each with one home, as the patches of a coarser graph."""
        adjacency, border = self.adjacency.contracted(groups, self.border)
        n = adjacency.n
        pinned, home = np.zeros(n, np.bool_), np.empty(n, np.int32)
        pinned[groups[self.pinned]] = True
        home[groups] = self.home
        moments, layout = self.moments.grouped(groups, n), self.layout.grouped(groups, n)
        return Patches(adjacency, border, moments, layout, totals(groups, self.load), pinned, home)
