"""Bringing any method's clusters within size bounds, and finding the most clusters that a lower bound allows."""

import numpy as np

from spatialclust.arrays import Ints, totals
from spatialclust.distance.paths import grow_from
from spatialclust.errors import InputError
from spatialclust.search.bounds import counts_allowed, range_in_words
from spatialclust.search.cells import Cells
from spatialclust.search.moves import Goal
from spatialclust.search.problem import Problem
from spatialclust.search.pyramid import Pyramid
from spatialclust.search.search import Score, Search
from spatialclust.work import steps

_ROUNDS = 40
_RESTARTS = 10
_PACKINGS = 8


def repair(problem: Problem, labels: Ints) -> Ints:
    """As many clusters, near these, that meet the bounds."""
    search = search_on(problem, problem.cells, problem.bounds, np.random.default_rng(problem.seed))
    best, k = search.score(labels), int(labels.max()) + 1
    if best.breach == 0:
        return labels
    # Clusters far from the bounds can lock each other in, so later attempts start from even ones.
    for attempt in steps("Meeting the bounds", range(max(2, min(_RESTARTS, 100_000 // len(labels))))):
        if attempt and problem.packed is not None:
            return search.anneal(problem.packed, 30, hard=True)
        start = search.merge(search.split(_even_clusters(search, k), k), k) if attempt else labels
        pyramid = Pyramid.within(problem.cells, start)

        def mend_level(cells: Cells, labels: Ints) -> Ints:
            return mend(search_on(problem, cells, problem.bounds, search.rng), labels).labels

        if start.max() + 1 == k:
            best = min(best, search.score(pyramid.lower(mend_level(pyramid.top, pyramid.lift(start)), mend_level)))
        if best.breach == 0:
            return best.labels
    sizes = totals(best.labels, problem.cells.load)
    raise InputError(
        f"The search found no {k:,} connected clusters {range_in_words(problem.bounds)}. The nearest that it reached "
        f"had sizes from {sizes.min():,.10g} to {sizes.max():,.10g}. Widen the bounds to those, or try another k."
    )


def search_on(problem: Problem, cells: Cells, goal: Goal, rng: np.random.Generator) -> Search:
    """A search on one level. Coarse cells cannot meet bounds exactly, so there they are a cell wider."""
    slack = 0.0 if len(cells) == len(problem) else max(0.0, cells.load.mean() - (goal.high - goal.low) / 4)
    return Search(cells, goal._replace(low=goal.low - slack, high=goal.high + slack), problem.noise or 1.0, rng)


def mend(search: Search, labels: Ints) -> Score:
    """Press the borders towards the bounds, and rearrange clusters where that is not enough."""
    best = search.score(labels)
    for round_ in steps("Mending", range(max(4, min(_ROUNDS, 2_000_000 // len(labels))))):
        if best.breach == 0:
            break
        best = search.step(best) if round_ else min(best, search.score(search.anneal(labels, 40)))
        if best.breach and round_ % 4 == 3:
            best = min(best, search.score(search.anneal(search.balance(best.labels, 300), 20, hard=True)))
    return best


def most_clusters(problem: Problem) -> Ints:
    """Max-p: start from as many clusters as arithmetic allows, and give up the lightest until the rest are full."""
    floor = problem.bounds._replace(high=np.inf)
    search = search_on(problem, problem.cells, floor, np.random.default_rng(problem.seed))
    fewest, most = counts_allowed(problem.bounds, problem.cells.load, problem.adjacency.parts)
    labels, best = _even_clusters(search, int(most.sum())), problem.adjacency.parts
    for _ in steps("Packing clusters", range(_PACKINGS)):
        labels = search.balance(labels, 300)
        best, k = max(best, _without_short(search, labels), key=np.max), int(labels.max()) + 1
        if (gap := k - int(best.max()) - 1) <= 1:
            break
        shortfall = floor.excess(totals(labels, problem.cells.load)).sum() * floor.unit
        labels = search.merge(labels, k - min(max(1, int(shortfall / floor.low), gap // 3), gap - 1))
    return repair(problem, search.split(best, int(fewest.sum())))


def _without_short(search: Search, labels: Ints) -> Ints:
    """Merge away the clusters that are too small."""
    while short := np.count_nonzero(totals(labels, search.cells.load) < search.goal.low):
        labels, before = search.merge(labels, int(labels.max()) + 1 - int(short + 1) // 2), labels
        if labels.max() == before.max():  # kept nodes bar the way
            break
    return labels


def _even_clusters(search: Search, k: int) -> Ints:
    """About k clusters of about equal load, shared out among the graph's parts as the bounds allow."""
    cells, goal, parts = search.cells, search.goal, search.cells.adjacency.parts
    load = np.minimum(cells.load, goal.low if goal.low > 0 else np.inf) + 1e-9 * goal.unit
    loads, (counts, most) = totals(parts, load), counts_allowed(goal, cells.load, parts)
    for _ in range(k - counts.sum() if k < most.sum() else 0):
        counts[np.argmax(loads / counts * (counts < most))] += 1
    counts = counts if k < most.sum() else most
    order = np.argsort(parts, kind="stable")
    reached = np.cumsum(load[order] * (counts / loads)[parts[order]])
    seeds = np.unique(order[np.searchsorted(reached, np.arange(counts.sum()) + search.rng.uniform(0.1, 0.9))])
    spacing = load.take(cells.adjacency.edges).sum(axis=1) ** 0.5
    return grow_from(cells.adjacency, spacing * search.rng.uniform(0.8, 1.2, len(spacing)), seeds)[0]
