"""Connected parts and spanning forests of a list of edges."""

import numpy as np

from spatialclust.arrays import Bools, Ints
from spatialclust.kernel import find, kernel


def join(n_nodes: int, edges: Ints) -> tuple[Ints, Bools]:
    """Join nodes along edges, in order.

    Returns each node's part, numbered by first node, and which edges joined two parts. With the edges sorted by cost,
    those are Kruskal's minimum spanning forest.
    """
    parent = np.arange(n_nodes, dtype=np.int32)
    joined = np.zeros(len(edges), dtype=np.bool_)
    _join(np.require(edges, np.int32, ["C", "W"]), parent, joined)
    return parent, joined


def find_parts(n_nodes: int, edges: Ints) -> Ints:
    """Each node's connected part."""
    return join(n_nodes, edges)[0]


@kernel
def _join(edges: Ints, parent: Ints, joined: Bools) -> None:
    for edge in range(len(edges)):
        a, b = find(parent, edges[edge, 0]), find(parent, edges[edge, 1])
        if a != b:
            parent[max(a, b)] = min(a, b)
            joined[edge] = True
    # A parent comes before its children, so it already holds its part's number when they look.
    parts = 0
    for node in range(len(parent)):
        if parent[node] == node:
            parent[node] = parts
            parts += 1
        else:
            parent[node] = parent[parent[node]]
