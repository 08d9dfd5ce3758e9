"""How compact clusters are, measured in the graph, so that a coast or an uneven network counts against none of them."""

import numpy as np

from spatialclust.arrays import MANY, Floats, Ints
from spatialclust.graph.adjacency import Adjacency, Arcs
from spatialclust.kernel import inline, kernel, unsigned
from spatialclust.work import blocks, in_parallel

_RIM = 4  # nodes on a cluster's rim, from which its middle is found
_BLOCKS = 4  # of clusters, to share among the threads


def compactness(adjacency: Adjacency, labels: Ints) -> Floats:
    """For each cluster, from 1 if it is as round as the graph allows, down to 0 for a thread. O(n).

    It is the number of edges from the cluster's middle to as many nearest nodes as it has members, over the number
    from there to its members without leaving it.
    """
    n, k = len(labels), int(labels.max()) + 1
    members, out = np.empty(k, np.int32), np.ones(k)
    members[labels] = np.arange(n, dtype=np.int32)
    arcs, labels = adjacency.bare_arcs(), labels.astype(np.int32, copy=False)

    def measure(block: tuple[int, int]) -> None:
        # Only the parts of these that the walks reach take any memory.
        queue, hops, seen, from_rim = *np.empty((2, n), np.int32), np.zeros(n, np.int32), np.zeros((2, n), np.float32)
        _measure(arcs, labels, members[slice(*block)], queue, hops, seen, from_rim, out[slice(*block)])

    in_parallel("Measuring shapes", measure, blocks(k, k // _BLOCKS if n > MANY else k))
    return out


def mean_over_nodes(of_clusters: Floats, labels: Ints) -> float:
    """A whole clustering's figure, from each cluster's."""
    return float(np.average(of_clusters, weights=np.bincount(labels)))


@kernel
def _measure(
    arcs: Arcs, labels: Ints, members: Ints, queue: Ints, hops: Ints, seen: Ints, from_rim: Floats, out: Floats
) -> None:
    clock = 0
    for cluster in range(len(members)):
        start, size, inside = members[cluster], len(labels), 0
        # A walk from any member, one from each rim node, and two from the middle: inside the cluster, and free.
        for walk in range(_RIM + 3):
            clock += 1
            free = walk == _RIM + 2
            size, total = _walk(arcs, labels, -1 if free else labels[start], start, size, queue, hops, seen, clock)
            if free and inside:
                out[cluster] = total / inside
            inside = total
            if walk <= _RIM:
                start = _next_start(queue, hops, size, walk, from_rim)


@inline
def _walk(
    arcs: Arcs, labels: Ints, cluster: int, start: int, most: int, queue: Ints, hops: Ints, seen: Ints, clock: int
) -> tuple[int, int]:
    """Breadth first, in one cluster or with -1 anywhere, to at most `most` nodes. Returns their count and hops."""
    queue[0], hops[0], seen[start] = start, 0, clock
    taken, size, total = 0, 1, 0
    while taken < size < most:
        node = unsigned(queue[taken])
        for arc in range(unsigned(arcs.starts[node]), unsigned(arcs.starts[node + 1])):
            head = unsigned(arcs.heads[arc])
            if seen[head] != clock and (cluster < 0 or labels[head] == cluster) and size < most:
                queue[size], hops[size], seen[head] = head, hops[taken] + 1, clock
                size, total = size + 1, total + hops[taken] + 1
        taken += 1
    return size, total


@inline
def _next_start(queue: Ints, hops: Ints, size: int, walk: int, from_rim: Floats) -> int:
    """The node farthest from the rim nodes so far or, after the last of them, the one most evenly between them."""
    best, most = queue[size - 1], -np.inf
    for slot in range(size if walk else 0):
        node = queue[slot]
        from_rim[0, node] = min(from_rim[0, node], hops[slot]) if walk > 1 else hops[slot]
        from_rim[1, node] += float(hops[slot]) ** 2
        merit = from_rim[0, node] if walk < _RIM else -from_rim[1, node]
        if merit > most:
            best, most = node, merit
    return best  # type: ignore[no-any-return]
