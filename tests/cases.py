"""Made-up problems, and the checks that many tests share."""

import networkx as nx
import numpy as np
import pandas as pd
from hypothesis import strategies as st

import spatialclust as sc


def chain(n):
    return sc.Graph.from_edges(n, [(i, i + 1) for i in range(n - 1)])


def on_graph(values, k, edges=None, **options):
    """One unscaled variable, on a chain unless there are edges."""
    graph = chain(len(values)) if edges is None else sc.Graph.from_edges(len(values), edges)
    return sc.cluster(np.array(values, dtype=float)[:, None], k, graph=graph, **{"scale": "none", **options})


def groups(labels):
    """A partition, whatever its numbers."""
    return sorted(np.flatnonzero(np.asarray(labels) == label).tolist() for label in set(labels))


def assert_connected(labels, graph, k):
    network = graph.to_networkx()
    assert sorted(set(labels[labels >= 0])) == list(range(k))
    assert all(nx.is_connected(network.subgraph(np.flatnonzero(labels == c))) for c in range(k))


def within(values, labels):
    return float(((values - pd.DataFrame(values).groupby(labels).transform("mean").to_numpy()) ** 2).sum())


@st.composite
def graphs(draw, most=30, gaps=False):
    """A graph that may be in parts, and values that may be full of ties."""
    random, n = np.random.default_rng(draw(st.integers(0, 2**32))), draw(st.integers(1, most))
    if draw(st.booleans()):
        graph = sc.delaunay_graph(random.integers(0, draw(st.sampled_from([3, 8, 1000])), (n, 2)))
    else:
        graph = sc.Graph.from_edges(n, random.integers(0, n, (draw(st.integers(0, 4)) * n, 2)))
    shape = n, draw(st.integers(1, 3))
    values = random.normal(size=shape) if draw(st.booleans()) else random.integers(0, 3, shape) * 1.0
    if gaps and draw(st.booleans()):
        values[1:][random.random(shape)[1:] < 0.3] = np.nan
    return graph, values
