"""Clusters of even load, and the most clusters that a least size allows (max-p)."""

import numpy as np

from spatialclust.arrays import Ints, totals
from spatialclust.distance.paths import grow_from
from spatialclust.graph.parts import find_parts
from spatialclust.search.bounds import counts_allowed
from spatialclust.search.chain import Chain
from spatialclust.search.patches import Patches
from spatialclust.search.problem import Problem
from spatialclust.work import steps

_PACKINGS = 8


def most_clusters(problem: Problem) -> int:
    """The most clusters that were found to reach the least size, or more if the greatest size needs them."""
    fewest, _ = counts_allowed(problem.bounds, problem.patches.load, problem.adjacency.parts)
    return max(int(packed(problem).max()) + 1, int(fewest.sum()))


def packed(problem: Problem) -> Ints:
    """Start from as many clusters as arithmetic allows, and give up the lightest until the rest are full."""

    def pack() -> Ints:
        patches, floor = problem.patches, problem.objective._replace(high=np.inf)
        chain = Chain(patches, floor, np.random.default_rng(problem.seed))
        _, most = counts_allowed(problem.bounds, patches.load, patches.adjacency.parts)
        labels, best = even_clusters(problem, int(most.sum()), chain.rng), patches.adjacency.parts
        for _ in steps("Packing clusters", range(_PACKINGS)):
            labels = chain.balance(labels)
            best, k = max(best, _without_short(patches, labels, floor.low), key=np.max), int(labels.max()) + 1
            if (gap := k - int(best.max()) - 1) <= 1:
                break
            shortfall = chain.excess(labels).sum() * floor.unit
            labels = merge_lightest(patches, labels, k - min(max(1, int(shortfall / floor.low), gap // 3), gap - 1))
        return best

    return problem.once("packing", pack)


def even_clusters(problem: Problem, k: int, rng: np.random.Generator) -> Ints:
    """k clusters of about equal load, shared out among the graph's parts as the bounds allow."""
    adjacency, objective = problem.adjacency, problem.objective
    parts, load = adjacency.parts, problem.patches.load
    counts, most = counts_allowed(problem.bounds, load, parts)
    load = np.minimum(load, objective.low if objective.low > 0 else np.inf) + 1e-9 * objective.unit
    loads = totals(parts, load)
    if k == most.sum():
        counts = most
    for _ in range(k - counts.sum()):
        counts[np.argmax(loads / counts * (counts < most))] += 1
    order = np.argsort(parts, kind="stable")
    reached = np.cumsum(load[order] * (counts / loads)[parts[order]])
    seeds = np.unique(order[np.searchsorted(reached, np.arange(k) + rng.uniform(0.1, 0.9))])
    if len(seeds) < k:  # one heavy node spans several steps
        seeds = np.union1d(seeds, rng.choice(np.setdiff1d(order, seeds), k - len(seeds), replace=False))
    spacing = load.take(adjacency.edges).sum(axis=1) ** 0.5
    return grow_from(adjacency, spacing * rng.uniform(0.8, 1.2, len(spacing)), seeds)[0]


def merge_lightest(patches: Patches, labels: Ints, k: int) -> Ints:
    """Merge the lightest clusters into their lightest neighbours, until there are k or none may merge."""
    while (spare := int(labels.max()) + 1 - k) > 0:
        clusters = patches.grouped(labels)
        pairs = clusters.adjacency.edges[~clusters.pinned[clusters.adjacency.edges].all(axis=1)]
        if not len(pairs):
            break
        loads = np.sort(clusters.load[pairs], axis=1)
        pairs = pairs[np.lexsort(loads.T[::-1])]
        labels = find_parts(len(clusters), _disjoint(pairs, len(clusters))[:spare])[labels]
    return labels


def _without_short(patches: Patches, labels: Ints, low: float) -> Ints:
    """Merge away the clusters that are too small."""
    while short := int(np.count_nonzero(totals(labels, patches.load) < low)):
        before = labels
        labels = merge_lightest(patches, before, int(before.max()) + 1 - (short + 1) // 2)
        if labels.max() == before.max():  # kept nodes bar the way
            break
    return labels


def _disjoint(pairs: Ints, n: int) -> Ints:
    """The pairs, in order, that come first for both their ends."""
    first = np.full(n, len(pairs))
    np.minimum.at(first, pairs.ravel(), np.arange(pairs.size) // 2)
    return np.asarray(pairs[(first[pairs] == np.arange(len(pairs))[:, None]).all(axis=1)])
