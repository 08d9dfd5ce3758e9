"""SKATER: cut the minimum spanning tree where that lowers the sum of squares most."""

import heapq
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from spatialclust.arrays import Bools, Floats, Ints
from spatialclust.graph.adjacency import Adjacency, Arcs
from spatialclust.graph.parts import join
from spatialclust.kernel import kernel
from spatialclust.search.problem import Method, Partition, Problem
from spatialclust.search.tree import Tree
from spatialclust.work import steps


@dataclass(frozen=True)
class Skater(Method):
    """Divide the graph's minimum spanning tree, one best cut at a time (Assunção et al. 2006).

    Each cut is the best of all edges, and costs O(size of its cluster).

    Examples
    --------
    >>> import spatialclust as sc
    >>> chain = sc.Graph.from_edges(4, [(0, 1), (1, 2), (2, 3)])
    >>> sc.cluster([[1], [2], [8], [9]], 2, graph=chain, method=sc.Skater()).labels.tolist()
    [0, 0, 1, 1]
    """

    hierarchical: ClassVar[bool] = True

    def fit(self, problem: Problem, k: int) -> Partition:
        """The cuts are nested, so those made for a smaller k are kept."""
        tree = problem.once(self, lambda: _Forest(problem)).divided(k)
        return Partition(tree.cut(k), tree)


class _Forest:
    """The spanning forest in depth-first order, where each subtree is a run of positions, and the cuts made so far."""

    def __init__(self, problem: Problem) -> None:
        n, edges = len(problem), problem.adjacency.edges
        # Edges at a node without values come last, so that it hangs from the tree and never bridges two clusters.
        hanging = (~problem.space.informed).take(edges).sum(axis=1)
        edges = edges[np.argsort(problem.costs + hanging * (2 * problem.costs.max(initial=0) + 1), kind="stable")]
        self.order, self.above, self.size = np.empty(n, np.int32), np.full(n, -1, np.int32), np.ones(n, np.int32)
        _depth_first(
            Adjacency(n, edges[join(n, edges)[1]]).arcs,
            self.order,
            self.above,
            self.size,
            np.empty((n, 2), np.int32),
            np.zeros(n, np.bool_),
        )
        moments = problem.moments.take(self.order)
        self.totals = np.column_stack([moments.means * moments.counts, moments.counts, moments.weights])
        self.sums, self.n_axes = np.empty_like(self.totals), moments.means.shape[1]
        self.cuts: list[tuple[int, float]] = []
        self.heap: list[tuple[float, int, int, Ints]] = []
        roots = np.flatnonzero(self.above < 0)
        self.n_parts = len(roots)
        for members in np.split(np.arange(n, dtype=np.int32), roots[1:]):
            self._offer(members)

    def divided(self, k: int) -> Tree:
        """The tree of the first cuts. Below them, each cluster's nodes join at height 0."""
        for _ in steps("Cutting", range(len(self.cuts), k - self.n_parts)):
            loss, _, cut, members = heapq.heappop(self.heap)
            self.cuts.append((cut, max(-loss, 0.0)))
            below = (members >= cut) & (members < cut + self.size[cut])
            self._offer(members[below])
            self._offer(members[~below])
        made = self.cuts[: k - self.n_parts][::-1]
        whole = self.above >= 0
        whole[[cut for cut, _ in made]] = False
        lower = np.concatenate([np.flatnonzero(whole), [cut for cut, _ in made]]).astype(np.intp)
        heights = np.concatenate([np.zeros(np.count_nonzero(whole)), [np.sqrt(2 * gain) for _, gain in made]])
        return Tree(len(self.order), self.order[np.column_stack([lower, self.above[lower]])], heights)

    def _offer(self, members: Ints) -> None:
        if len(members) > 1:
            gain, cut = _best_cut(members, self.above, self.totals, self.n_axes, self.sums)
            heapq.heappush(self.heap, (-gain, -len(members), cut, members))


@kernel
def _depth_first(arcs: Arcs, order: Ints, above: Ints, size: Ints, stack: Ints, seen: Bools) -> None:
    """`order` is the node at each position; `above` and `size` are its parent's position and its subtree's size."""
    position = 0
    for root in range(len(order)):
        stack[0, 0], stack[0, 1], depth = root, -1, 0 if seen[root] else 1
        while depth:
            depth -= 1
            node = stack[depth, 0]
            order[position], above[position], seen[node] = node, stack[depth, 1], True
            for arc in range(arcs.starts[node], arcs.starts[node + 1]):
                if not seen[arcs.heads[arc]]:
                    stack[depth, 0], stack[depth, 1] = arcs.heads[arc], position
                    depth += 1
            position += 1
    for step in range(len(order)):
        position = len(order) - 1 - step
        if above[position] >= 0:
            size[above[position]] += size[position]


@kernel
def _best_cut(members: Ints, above: Ints, totals: Floats, n_axes: int, sums: Floats) -> tuple[float, int]:
    """The fall in the sum of squares from the best cut, and the position below it. Ties go to the most even cut."""
    for node in members:
        for column in range(sums.shape[1]):
            sums[node, column] = totals[node, column]
    for step in range(1, len(members)):
        node = members[len(members) - step]
        for column in range(sums.shape[1]):
            sums[above[node], column] += sums[node, column]
    root, gaps, last = members[0], sums.shape[1] > n_axes + 2, sums.shape[1] - 1
    best, best_gain, best_side = -1, -np.inf, 0.0
    for node in members[1:]:
        gain, side = 0.0, min(sums[node, last], sums[root, last] - sums[node, last])
        for axis in range(n_axes):
            count = n_axes + (axis if gaps else 0)
            inside, outside = sums[node, count], sums[root, count] - sums[node, count]
            if inside * outside > 0:
                contrast = sums[node, axis] * sums[root, count] - sums[root, axis] * inside
                gain += contrast**2 / (inside * outside * sums[root, count])
        if side == 0:  # one side would have no values
            gain = -1.0
        if gain > best_gain or (gain == best_gain and side > best_side):
            best, best_gain, best_side = node, gain, side
    return best_gain, best
