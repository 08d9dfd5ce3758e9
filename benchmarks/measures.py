"""Measures of how well regions hang together, in SciPy alone. `edges` is m×2, and `labels` runs from 0 to k-1."""

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment
from scipy.sparse import csgraph, csr_array


def _network(n: int, edges: np.ndarray, lengths: np.ndarray | None = None) -> csr_array:
    ends = tuple(edges.astype(np.int32).T)
    return csr_array((np.ones(len(edges)) if lengths is None else lengths, ends), shape=(n, n))


def border(edges: np.ndarray, labels: np.ndarray) -> int:
    """How many edges join two clusters."""
    return int(np.not_equal(*labels[edges].T).sum())


def detour(xy: np.ndarray, edges: np.ndarray, labels: np.ndarray) -> float:
    """The length of a node's routes to its fellows inside their cluster, over that of the free ones, for 300 nodes."""
    n, kept = len(labels), np.equal(*labels[edges].T)
    lengths = np.hypot(*np.subtract(*xy[edges.T]).T)
    starts = np.random.default_rng(0).choice(n, min(n, 300), replace=False)
    inside = csgraph.dijkstra(_network(n, edges[kept], lengths[kept]), directed=False, indices=starts)
    free = csgraph.dijkstra(_network(n, edges, lengths), directed=False, indices=starts)
    reached = np.isfinite(inside)
    inside, free = inside.sum(axis=1, where=reached), free.sum(axis=1, where=reached)
    return float(np.mean(inside[free > 0] / free[free > 0]))


def hanging(edges: np.ndarray, labels: np.ndarray) -> float:
    """The share of nodes that a neck parts from their cluster's main body.

    A cluster's core lies 0.08 √size edges or more from its border. Nodes go to the nearest piece of the core.
    """
    n, kept = len(labels), np.equal(*labels[edges].T)
    nearest = {"csgraph": _network(n, edges[kept]), "directed": False, "min_only": True}
    depth = csgraph.dijkstra(**nearest, indices=np.unique(edges[~kept]))
    in_core = depth >= (0.08 * np.bincount(labels) ** 0.5).round().clip(1)[labels]
    if not in_core.any():
        return 0.0
    _, piece = csgraph.connected_components(_network(n, edges[kept & in_core[edges].all(axis=1)]), directed=False)
    *_, source = csgraph.dijkstra(**nearest, indices=np.flatnonzero(in_core), return_predecessors=True)
    bodies = pd.crosstab(labels, np.where(source < 0, -1, piece[source.clip(0)]))
    return float(1 - bodies.max(axis=1).sum() / n)


def moved(before: np.ndarray, after: np.ndarray) -> float:
    """The share of nodes in another cluster, under the best matching of the two runs' numbers."""
    shared = pd.crosstab(before, after).to_numpy()
    return float(1 - shared[linear_sum_assignment(shared, maximize=True)].sum() / len(before))
