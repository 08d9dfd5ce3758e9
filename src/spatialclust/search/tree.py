"""Tree: a hierarchy of clusters, built once and cut at any k."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from spatialclust.arrays import Floats, Ints
from spatialclust.graph.parts import find_parts
from spatialclust.kernel import find, kernel


@dataclass(frozen=True, eq=False)
class Tree:
    """Merges of `n` nodes in the order they were made, each named by one member from either side.

    Under a constraint, heights can fall, so a cut goes by this order and never by height.
    """

    n: int
    pairs: Ints
    heights: Floats

    def cut(self, k: int) -> Ints:
        """The labels of k clusters."""
        return find_parts(self.n, self.pairs[: self.n - k])

    def cuts(self, ks: Sequence[int]) -> list[Ints]:
        """The labels at each k, for little more than the cost of one cut."""
        finest = max(ks, default=self.n)
        fine = self.cut(finest)
        top = Tree(finest, fine[self.pairs[self.n - finest :]], self.heights[self.n - finest :])
        return [top.cut(k).take(fine) for k in ks]

    def expanded(self, landmarks: Ints, groups: Ints) -> Tree:
        """From a tree of landmarks, the tree of all nodes: each joins its landmark first, at height 0."""
        others = np.flatnonzero(landmarks[groups] != np.arange(len(groups)))
        pairs = np.vstack([np.column_stack([landmarks[groups[others]], others]), landmarks[self.pairs]], dtype=np.int32)
        return Tree(len(groups), pairs, np.concatenate([np.zeros(len(others)), self.heights]))

    def linkage(self, leaves: Ints) -> Floats:
        """SciPy's linkage matrix, with node i as leaf `leaves[i]`. Separate parts join last, at inf."""
        pairs, heights = self.pairs, self.heights
        if len(pairs) < self.n - 1:
            firsts = np.unique(find_parts(self.n, pairs), return_index=True)[1]
            pairs = np.vstack([pairs, np.column_stack([firsts[:-1], firsts[1:]])], dtype=np.int32)
            heights = np.append(heights, np.full(len(firsts) - 1, np.inf))
        out = np.empty((self.n - 1, 4))
        out[:, 2] = heights
        _number(pairs, np.arange(self.n, dtype=np.int32), leaves.astype(np.int32), np.ones(self.n, np.int32), out)
        return out


@kernel
def _number(pairs: Ints, parent: Ints, name: Ints, size: Ints, out: Floats) -> None:
    for step in range(len(pairs)):
        a, b = find(parent, pairs[step, 0]), find(parent, pairs[step, 1])
        out[step, 0], out[step, 1], out[step, 3] = min(name[a], name[b]), max(name[a], name[b]), size[a] + size[b]
        parent[b], name[a], size[a] = a, len(parent) + step, size[a] + size[b]
