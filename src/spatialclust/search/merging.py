"""The merging loop that every linkage shares: join the two touching clusters that cost least, again and again.

A pair's cost is fixed until one of the two merges, so it is kept with the younger. The heap holds each cluster once,
under its cheapest pair. An entry whose partner has since merged is only too low, and is mended when it comes up.
"""

from typing import NamedTuple

import numpy as np

from spatialclust.arrays import Bools, Floats, Ints
from spatialclust.graph.adjacency import Adjacency
from spatialclust.kernel import find, inline, kernel, pop, push, replace_top, signed, unsigned
from spatialclust.search.moments import Moments, divisor, rise_between
from spatialclust.search.tree import Tree
from spatialclust.work import blocks, steps

# Rules up to MEDIAN work on squared distances. CENTRES is Ward's, from means alone.
CENTRES, WARD, CENTROID, MEDIAN, WARD_D, SINGLE, COMPLETE, AVERAGE, WEIGHTED = range(9)

_DEAD = np.iinfo(np.int32).max
_TIE = 1e-300  # times a pair's nodes: equal clusters merge smallest first, which keeps flat ground compact and quick
_FIRST = -1e300


class _Clusters(NamedTuple):
    """A cluster lives in the slot of one of its nodes. `born` orders them by age; `weight` counts nodes with values.

    A row of `distances` is as it was at the cluster's birth. `past` has each merge's cost and its two weights.
    """

    parent: Ints
    born: Ints
    size: Floats
    weight: Floats
    means: Floats
    counts: Floats
    distances: Floats
    alive: Ints
    first_weight: Floats
    past: Floats


class _Lists(NamedTuple):
    """Each cluster's neighbours as they were at its birth, from `span[c, 0]` to `span[c, 1]`, and what each costs."""

    span: Ints
    heads: Ints
    costs: Floats
    seen: Ints


def ward_tree(adjacency: Adjacency | None, moments: Moments, k: int = 1, unknown: float = 0.0) -> Tree:
    """Ward's merges from cluster means, down to k clusters. A pair that shares no variable is `unknown` apart."""
    moments = Moments(moments.means.copy(), moments.counts.copy())
    return _merge_all(CENTRES, adjacency, k, moments.weights, moments, np.empty((0, 0)), unknown)


def matrix_tree(rule: int, adjacency: Adjacency | None, distances: Floats, weights: Floats) -> Tree:
    """Lance-Williams merges, which overwrite `distances`. Without a graph, any two clusters touch. O(n²)."""
    return _merge_all(rule, adjacency, 1, weights, Moments(np.empty((0, 0)), np.empty((0, 0))), distances, 0.0)


def _merge_all(
    rule: int, adjacency: Adjacency | None, k: int, weights: Floats, moments: Moments, distances: Floats, unknown: float
) -> Tree:
    n = len(weights)
    parent, born, alive = (np.arange(n, dtype=np.int32) for _ in range(3))
    clusters = _Clusters(
        parent,
        born,
        np.ones(n),
        weights.copy(),
        moments.means,
        moments.counts,
        distances,
        alive,
        weights,
        np.empty((len(distances), 3)),
    )
    lists = _Lists(np.empty((0, 2), np.int64), np.empty(0, np.int32), np.empty(0), np.full(n, -1, np.int32))
    if adjacency:
        starts, heads, _ = adjacency.arcs
        lists = _repacked(_Lists(np.column_stack([starts[:-1], starts[1:]]), heads, lists.costs, lists.seen), None)
    keys, items = np.empty(n), np.empty(n, np.int64)
    pairs, costs = np.empty((n - k, 2), np.int32), np.empty(n - k)
    # Steps below zero put the nodes on the heap, so that the loop that finds a cluster's cheapest pair stands once.
    state = np.array([-n, 0, lists.span.max(initial=0)])
    for _, stop in steps("Merging", blocks(2 * n - k, 2**27 // (distances.shape[0] or 128 * moments.means.shape[1]))):
        while _merge(rule, clusters, lists, unknown**2, keys, items, state, stop - n, pairs, costs):
            lists = _repacked(lists, born != _DEAD)
            state[2] = lists.span.max()
    costs = costs[: state[0]]
    costs[np.abs(costs) < 1e-280] = 0
    costs[costs < 0] = 0
    return Tree(n, pairs[: state[0]], np.sqrt(costs) if rule <= MEDIAN else costs)


def _repacked(lists: _Lists, alive: Bools | None) -> _Lists:
    """The living clusters' lists, at the start of arrays with room for more."""
    span, kept = lists.span, slice(None)
    if alive is not None:
        lengths = (span[:, 1] - span[:, 0]) * alive
        stops = np.cumsum(lengths)
        kept = np.repeat(span[:, 1] - stops, lengths) + np.arange(stops[-1])
        span = np.column_stack([stops - lengths, stops])
    used = int(span.max())
    heads, costs = np.empty(3 * used + len(span), np.int32), np.empty(3 * used + len(span))
    heads[:used] = lists.heads[kept]
    if alive is not None:
        costs[:used] = lists.costs[kept]
    return _Lists(span, heads, costs, lists.seen)


@inline
def _from_plain(rule: int, distance: float, a: float, b: float) -> float:
    """What the distance between two nodes of these weights counts as."""
    distance = distance * distance if rule <= MEDIAN else distance
    return distance * 2 * a * b / divisor(a + b) if rule == WARD or rule == WARD_D else distance


@inline
def _between_means(c: _Clusters, a: int, b: int, unknown: float) -> float:
    """Twice the rise in the sum of squares."""
    rise = rise_between(c.means, c.counts, a, b)
    return 2 * rise if rise >= 0 else 2 * c.weight[a] * c.weight[b] / (c.weight[a] + c.weight[b]) * unknown


@inline
def _cost(rule: int, c: _Clusters, a: int, b: int, unknown: float) -> float:
    if (c.weight[a] == 0) != (c.weight[b] == 0):  # nodes without values join their neighbours before anything else
        return _FIRST / (c.size[a] + c.size[b])  # type: ignore[no-any-return]
    cost = 0.0
    if c.weight[a] > 0:
        cost = _between_means(c, a, b, unknown) if rule == CENTRES else c.distances[a, b]
        if rule != CENTRES and c.born[a] < len(c.born):
            cost = _from_plain(rule, cost, c.weight[a], c.weight[b])
    return cost if cost != 0 else _TIE * (c.size[a] + c.size[b])


@inline
def _lance_williams(rule: int, to_a: float, to_b: float, apart: float, a: float, b: float, other: float) -> float:
    if a == 0 or b == 0:
        return to_a if b == 0 else to_b
    if rule == WARD or rule == WARD_D:
        return ((a + other) * to_a + (b + other) * to_b - other * apart) / (a + b + other)
    if rule == SINGLE or rule == COMPLETE:
        return min(to_a, to_b) if rule == SINGLE else max(to_a, to_b)
    share = 0.5 if rule == MEDIAN or rule == WEIGHTED else b / (a + b)
    return (1 - share) * to_a + share * to_b - (share * (1 - share) * apart if rule <= MEDIAN else 0.0)


@inline
def _catch_up(rule: int, c: _Clusters, cluster: int, pairs: Ints, step: int) -> None:
    """Play the merges since a cluster's birth on its row of the matrix.

    Keeping the matrix up to date would mean writing columns, at a cache miss for each cell.
    """
    n, row, weight = len(c.born), c.distances[cluster], c.weight[cluster]
    for node in range(n if c.born[cluster] < n else 0):
        row[node] = _from_plain(rule, row[node], weight, c.first_weight[node])
    for past in range(max(c.born[cluster] - n + 1, 0), step):
        a, b, then = unsigned(pairs[unsigned(past), 0]), unsigned(pairs[unsigned(past), 1]), c.past[unsigned(past)]
        row[a] = _lance_williams(rule, row[a], row[b], then[0], then[1], then[2], weight)


@inline
def _absorb(rule: int, c: _Clusters, a: int, b: int, pairs: Ints, step: int) -> None:
    """Make slot `a` the union of a and b."""
    n = len(c.born)
    if rule == CENTRES:
        gaps = c.counts.shape[1] > 1
        for axis in range(c.counts.shape[1]):
            c.counts[a, axis] += c.counts[b, axis]
        share = c.counts[b, 0] / divisor(c.counts[a, 0])
        for axis in range(c.means.shape[1]):
            if gaps:
                share = c.counts[b, axis] / divisor(c.counts[a, axis])
            c.means[a, axis] += share * (c.means[b, axis] - c.means[a, axis])
    else:
        for side in (a, b):
            _catch_up(rule, c, side, pairs, step)
        to_a, to_b, apart, in_a, in_b = c.distances[a], c.distances[b], c.distances[a, b], c.weight[a], c.weight[b]
        c.past[step, 0], c.past[step, 1], c.past[step, 2] = apart, in_a, in_b
        for other in range(n):
            to_a[other] = _lance_williams(rule, to_a[other], to_b[other], apart, in_a, in_b, c.weight[other])
    c.parent[b], c.born[a], c.born[b] = a, n + step, _DEAD
    c.size[a] += c.size[b]
    c.weight[a] += c.weight[b]


@inline
def _retire(alive: Ints, n_alive: int, dead: int) -> None:
    kept = 0
    for slot in range(n_alive):
        alive[kept] = alive[slot]
        kept += alive[kept] != dead


@inline
def _unite_lists(lists: _Lists, parent: Ints, a: int, b: int, step: int, end: int) -> int:
    first = end
    lists.seen[a] = step
    for side in (a, b):
        for slot in range(lists.span[side, 0], lists.span[side, 1]):
            other = find(parent, lists.heads[slot])
            lists.heads[end] = other
            end += lists.seen[other] != step
            lists.seen[other] = step
    lists.span[a, 0], lists.span[a, 1] = first, end
    return end


@kernel
def _merge(
    rule: int, c: _Clusters, lists: _Lists, unknown: float, keys: Floats, items: Ints, state: Ints, stop: int,
    pairs: Ints, costs: Floats,
) -> bool:  # fmt: skip
    """Merge up to step `stop`. `state` is the step, the heap's size and the lists' end. True if they need more room."""
    n, touching, span = len(c.born), len(lists.span) > 0, lists.span
    step, size, end = state[0], state[1], state[2]
    newborn = full = False
    while newborn or (step < stop and (step < 0 or size > 0)):
        entering = step < 0
        a = step + n if entering else items[0] & 0xFFFFFFFF
        if not (entering or newborn) and c.born[a] != items[0] >> 32:
            size = pop(keys, items, size)
            continue

        least, b = np.inf, -1
        for slot in range(span[a, 0] if touching else 0, span[a, 1] if touching else n - max(step, 0)):
            other = signed(lists.heads[slot] if touching else c.alive[slot])
            if c.born[other] < c.born[a]:
                if entering or newborn or not touching:
                    cost = _cost(rule, c, a, other, unknown)
                    if touching:
                        lists.costs[slot] = cost
                else:
                    cost = lists.costs[slot]
                if cost < least:
                    least, b = cost, other

        item = (signed(c.born[a]) << 32) | a
        if entering:
            size = push(keys, items, size, least, item) if b >= 0 else size
            step += 1
        elif b < 0:
            size, newborn = pop(keys, items, size), False
        elif newborn or least > keys[0]:
            replace_top(keys, items, size, least, item)
            newborn = False
        else:
            full = touching and end + span[a, 1] - span[a, 0] + span[b, 1] - span[b, 0] > len(lists.heads)
            if full:
                break
            pairs[step, 0], pairs[step, 1], costs[step] = a, b, least
            _absorb(rule, c, a, b, pairs, step)
            if touching:
                end = _unite_lists(lists, c.parent, a, b, step, end)
            else:
                _retire(c.alive, n - step, b)
            step, newborn = step + 1, True
    state[0], state[1], state[2] = step, size, end
    return full
