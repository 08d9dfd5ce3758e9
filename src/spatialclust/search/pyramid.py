"""Coarser and coarser graphs, so that a search can move whole patches of a large one."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from spatialclust.arrays import Ints
from spatialclust.graph.parts import find_parts
from spatialclust.search.cells import Cells
from spatialclust.search.merging import ward_tree
from spatialclust.search.tree import Tree

_SHRINK = 5
TOP_CELLS = 3_000
_PER_CLUSTER = 18


def _top_size(k: int) -> int:
    """The most cells that a search for k clusters works on."""
    return max(TOP_CELLS, _PER_CLUSTER * k)


def _fewest_cells(k: int) -> int:
    """A coarser level has at least this many, and is well below the top size, so that it is worth making."""
    return 2 * _top_size(k) // 3


@dataclass(frozen=True, eq=False)
class Pyramid:
    """`levels[0]` is the nodes, and `groups[i]` gives each cell of level i its cell in the next."""

    levels: list[Cells]
    groups: list[Ints]

    @classmethod
    def of(cls, cells: Cells, tree: Tree, k: int) -> Pyramid:
        """Levels that are cuts of a tree."""
        groups: list[Ints] = []
        levels, of_node = [cells], np.arange(len(cells))
        while len(levels[-1]) > _top_size(k):
            size = max(len(levels[-1]) // _SHRINK, _fewest_cells(k))
            merges = tree.pairs[len(cells) - len(levels[-1]) : len(cells) - size]
            groups.append(find_parts(len(levels[-1]), of_node.take(merges)))
            levels.append(levels[-1].grouped(groups[-1]))
            of_node = groups[-1].take(of_node)
        return cls(levels, groups)

    @classmethod
    def within(cls, cells: Cells, labels: Ints) -> Pyramid:
        """Levels whose cells each lie inside one cluster."""
        k = int(labels.max()) + 1
        if len(cells) <= _top_size(k):
            return cls([cells], [])
        return cls.of(cells, ward_tree(cells.adjacency.within(labels), cells.moments, _fewest_cells(k)), k)

    @property
    def top(self) -> Cells:
        """The coarsest level."""
        return self.levels[-1]

    def lift(self, labels: Ints) -> Ints:
        """The top cells' labels, from those of one node in each."""
        for groups, coarse in zip(self.groups, self.levels[1:], strict=True):
            labels, finer = np.empty(len(coarse), dtype=np.int32), labels
            labels[groups] = finer
        return labels

    def lower(self, labels: Ints, polish: Callable[[Cells, Ints], Ints]) -> Ints:
        """The nodes' labels from the top cells', polished at each level on the way down."""
        for groups, cells in zip(self.groups[::-1], self.levels[-2::-1], strict=True):
            labels = polish(cells, labels.take(groups))
        return labels
