"""Distances along the graph's edges."""

import numpy as np

from spatialclust.arrays import Floats, Ints
from spatialclust.distance.contraction import fill_all_pairs
from spatialclust.errors import InputError
from spatialclust.graph.adjacency import Adjacency, Arcs
from spatialclust.kernel import kernel, pop, push, signed
from spatialclust.memory import new_matrix
from spatialclust.work import blocks, in_parallel


def check_max_hops(max_hops: object) -> None:
    """Refuse a hop limit that is not None or a positive whole number."""
    if max_hops is not None and (not isinstance(max_hops, int | np.integer) or max_hops < 1):
        raise InputError(f"max_hops must be a whole number, 1 or more, not {max_hops!r}.")


def all_paths(adjacency: Adjacency, costs: Floats, max_hops: int | None = None) -> Floats:
    """The cost of the cheapest path between every two nodes, of at most `max_hops` edges; inf where there is none."""
    n = adjacency.n
    out = new_matrix(n, n)
    if max_hops is None or max_hops >= n - 1:
        fill_all_pairs(adjacency, costs, out)
        return out
    arcs, hops = adjacency.arcs, int(max_hops)

    def search(block: tuple[int, int]) -> None:
        _within_hops(arcs, costs, hops, *block, np.empty((2, n), np.int32), np.empty(n), np.full(n, -1), out)

    in_parallel("Path distances", search, blocks(n, 64))
    in_parallel("Path distances", lambda block: _mirror(out, *block), blocks(n, 64))
    return out


def _mirror(out: Floats, start: int, stop: int) -> None:
    """The two directions of a path add its costs in opposite orders. Keep one of the sums."""
    out[:start, start:stop] = out[start:stop, :start].T
    square = np.tril(out[start:stop, start:stop])
    out[start:stop, start:stop] = square + square.T


def cap_unreached(distances: Floats, parts: Ints) -> None:
    """Count a pair in one part of the graph, but out of reach, as the longest distance within reach."""
    rows = [slice(*block) for block in blocks(len(distances), 64)]
    longest = max(in_parallel("Hop limit", lambda part: longest_finite(distances[part]), rows))

    def cap(part: slice) -> None:
        np.minimum(distances[part], longest, out=distances[part], where=parts[part, None] == parts)

    in_parallel("Hop limit", cap, rows)


def longest_finite(distances: Floats) -> float:
    """The longest distance short of inf."""
    longest = distances.max()
    return float(longest if longest < np.inf else distances.max(where=distances < np.inf, initial=0.0))


def grow(adjacency: Adjacency, costs: Floats, owner: Ints) -> tuple[Ints, Floats]:
    """Give each node whose owner is -1 to the nearest owned node, by one Dijkstra. Returns owners and distances.

    A node takes its owner from a neighbour, so ties cannot cut it off.
    """
    owner = owner.astype(np.int32)
    distance = np.where(owner < 0, np.inf, 0.0)
    size = adjacency.n + 2 * len(adjacency.edges)
    # A tiny toll on each edge shares flat ground out evenly.
    toll = 1e-13 * (costs.max(initial=0.0) or 1.0)
    _dijkstra(adjacency.arcs, costs + toll, owner, distance, np.empty(size), np.empty(size, np.int64))
    return owner, distance


def grow_from(adjacency: Adjacency, costs: Floats, seeds: Ints) -> tuple[Ints, Floats]:
    """Each node's nearest seed, as a position in `seeds`, and its distance."""
    owner = np.full(adjacency.n, -1, dtype=np.int32)
    owner[seeds] = np.arange(len(seeds))
    return grow(adjacency, costs, owner)


def regrow(adjacency: Adjacency, costs: Floats, labels: Ints, anchors: Ints) -> Ints:
    """Connected clusters: each keeps the piece that holds its anchor, and other pieces go to the nearest of those."""
    pieces = adjacency.within(labels).parts
    stray = pieces != pieces[anchors][labels]
    return grow(adjacency, costs, np.where(stray, -1, labels))[0] if stray.any() else labels


@kernel
def _dijkstra(arcs: Arcs, costs: Floats, owner: Ints, distance: Floats, keys: Floats, items: Ints) -> None:
    size = 0
    for node in range(len(owner)):
        for arc in range(arcs.starts[node], arcs.starts[node + 1] if owner[node] >= 0 else 0):
            if owner[arcs.heads[arc]] < 0:
                keys[size], items[size] = 0.0, node
                size += 1
                break
    while size:
        reach, node = keys[0], items[0]
        size = pop(keys, items, size)
        if reach == distance[node]:
            for arc in range(arcs.starts[node], arcs.starts[node + 1]):
                head, further = signed(arcs.heads[arc]), reach + costs[arcs.edge[arc]]
                if further < distance[head]:
                    distance[head], owner[head] = further, owner[node]
                    size = push(keys, items, size, further, head)


@kernel
def _within_hops(
    arcs: Arcs, costs: Floats, hops: int, start: int, stop: int, fronts: Ints, last: Floats, seen: Ints, out: Floats
) -> None:
    clock = 0
    for source in range(start, stop):
        row = out[source]
        for node in range(len(row)):
            row[node] = np.inf
        row[source], fronts[0, 0], size = 0.0, source, 1
        for hop in range(hops):
            front, next_front, n_front = fronts[hop & 1], fronts[1 - (hop & 1)], size
            clock, size = clock + 1, 0
            # Relax from the previous round's distances: updating in place would let a path gain two hops in one round.
            for slot in range(n_front):
                last[slot] = row[front[slot]]
            for slot in range(n_front):
                for arc in range(arcs.starts[front[slot]], arcs.starts[front[slot] + 1]):
                    head, further = arcs.heads[arc], last[slot] + costs[arcs.edge[arc]]
                    if further < row[head]:
                        row[head] = further
                        if seen[head] != clock:
                            seen[head], next_front[size] = clock, head
                            size += 1
            if not size:
                break
