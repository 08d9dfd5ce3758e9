"""Distinct locations: finding them, triangulating them, and giving their edges to the nodes that share them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from spatialclust.arrays import Floats, Ints, runs
from spatialclust.geometry.lengths import degrees
from spatialclust.graph.mesh import Mesh, plane_mesh
from spatialclust.graph.order import first_rows, rank_places, sort_nodes
from spatialclust.graph.sphere import sphere_mesh, unwrapped
from spatialclust.nodes.model import Nodes

_CLIQUE = 16  # up to this many nodes at one location are linked in every way
_BAND = 4  # beyond that, each is linked to the next few by value


@dataclass(frozen=True, eq=False)
class Places:
    """`of_row` numbers each row's location along a curve (-1 for none), and `rows` names a row at each location."""

    nodes: Nodes
    xy: Floats
    of_row: Ints
    rows: Ints

    @classmethod
    def of(cls, nodes: Nodes) -> Places:
        """The distinct locations of nodes."""
        xy = unwrapped(degrees(nodes.xy, nodes.crs)) if nodes.geographic else nodes.xy
        of_row = rank_places(xy)
        return cls(nodes, xy, of_row, first_rows(of_row).astype(np.int32))

    @property
    def n_twins(self) -> int:
        """How many nodes repeat another's location."""
        return int(np.count_nonzero(self.of_row >= 0)) - len(self.rows)

    def triangulate(self) -> Mesh:
        """The Delaunay mesh of the locations."""
        return (sphere_mesh if self.nodes.geographic else plane_mesh)(self.xy.take(self.rows, axis=0))

    def row_edges(self, edges: Ints, *, twins: bool = False) -> Ints:
        """Edges between locations as edges between their nodes; with `twins`, also those within each location."""
        if not self.n_twins:
            return self.rows[edges]  # `take` would first copy the edges as longer integers
        counts = np.bincount(self.of_row + 1)
        starts, counts = np.cumsum(counts)[:-1] - counts[0], counts[1:]
        pairs = [_between(starts, counts, edges), *([_among(counts)] if twins else [])]
        return sort_nodes(self.nodes, self.of_row).take(np.concatenate(pairs))


def _between(starts: Ints, counts: Ints, edges: Ints) -> Ints:
    """Every pair across each edge, or for a crowd just enough pairs to give each of its nodes one."""
    a, b = counts[edges[:, 0]], counts[edges[:, 1]]
    crowded = np.maximum(a, b) > _CLIQUE
    edge, slot = runs(np.where(crowded, np.maximum(a, b), a * b))
    second = np.where(crowded[edge], slot % b[edge], slot // a[edge])
    return np.asarray(starts[edges[edge]] + np.column_stack([slot % a[edge], second]))


def _among(counts: Ints) -> Ints:
    place, slot = runs(counts)
    later = counts[place] - 1 - slot
    node, step = runs(np.where(counts[place] > _CLIQUE, np.minimum(later, _BAND), later))
    return np.column_stack([node, node + step + 1])
