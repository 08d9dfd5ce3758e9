"""Patches: nodes, or connected groups of them, as a search moves them."""

from __future__ import annotations

from bisect import bisect_left
from dataclasses import dataclass, replace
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
    stand_ins
        How many of the last ones each stand for the rest of a cluster, as in a `band`.
    """

    adjacency: Adjacency
    border: Floats
    moments: Moments
    layout: Moments
    load: Floats
    pinned: Bools
    home: Ints
    stand_ins: int = 0

    @classmethod
    def of(cls, adjacency: Adjacency, moments: Moments) -> Patches:
        """One patch for each node, with no layout, and free to move."""
        n, counts = adjacency.n, moments.counts
        ones = counts if counts.shape[1] == 1 and (counts == 1).all() else np.ones((n, 1))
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

    @cached_property
    def usual_load(self) -> float:
        """The mean of `load`, without the stand-ins."""
        return float(self.load[: len(self) - self.stand_ins].mean())

    @cached_property
    def are_nodes(self) -> bool:
        """Whether each is a single node, but for the stand-ins."""
        return bool((self.size[: len(self) - self.stand_ins] == 1).all())

    def stretch(self, start: int, stop: int) -> Patches:
        """Some consecutive patches, and the edges among them."""
        edges, own = self.adjacency.edges, slice(start, stop)
        first, last = (bisect_left(edges[:, 0], end) for end in (start, stop))
        inner = edges[first:last, 1] < stop
        adjacency = Adjacency(stop - start, edges[first:last].compress(inner, axis=0) - np.int32(start))
        moments, layout = (Moments(each.means[own], each.counts[own]) for each in (self.moments, self.layout))
        border = self.border[first:last][inner]
        return Patches(adjacency, border, moments, layout, self.load[own], self.pinned[own], self.home[own])

    def band(self, members: Ints, labels: Ints) -> Patches:
        """Some patches, which a search can move as it would in the whole graph, in memory for themselves alone.

        The rest of each cluster follows them as one patch without edges. It is pinned, as are members that touch it.
        """
        n = len(members)
        groups = np.add(labels, n, dtype=np.int32)
        groups[members] = np.arange(n)
        band = self.grouped(groups)
        edges = band.adjacency.edges
        inner = edges[:, 1] < n
        band.pinned[edges[~inner]] = band.pinned[n:] = True
        adjacency = Adjacency(len(band), edges.compress(inner, axis=0))
        return replace(band, adjacency=adjacency, border=band.border[inner], stand_ins=len(band) - n)

    def grouped(self, groups: Ints) -> Patches:
        """Connected groups of patches, each with one home, as the patches of a coarser graph."""
        adjacency, border = self.adjacency.contracted(groups, self.border)
        n = adjacency.n
        pinned, home = np.zeros(n, np.bool_), np.full(n, -1, np.int32)
        pinned[groups[self.pinned]] = True
        home[groups] = self.home
        moments, layout = self.moments.grouped(groups, n), self.layout.grouped(groups, n)
        return Patches(adjacency, border, moments, layout, totals(groups, self.load), pinned, home)
