import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra
from scipy.spatial.distance import cdist

import spatialclust as sc
from tests.cases import chain, graphs


@given(graphs(), st.sampled_from([None, 1, 2, 5]))
def test_paths_are_the_min_plus_powers_of_the_edge_costs(case, hops):
    graph, values = case
    step = np.where(graph.to_sparse().toarray() + np.eye(len(values)) > 0, cdist(values, values), np.inf)
    expected = step
    for _ in range((hops or len(values)) - 1):
        expected = (expected[:, :, None] + step).min(axis=1)
    found = sc.path_distances(graph, values, max_hops=hops, scale="none")
    assert_allclose(found, expected, rtol=1e-12)
    assert (found == found.T).all()


@pytest.mark.parametrize("kind", ["planar", "dense", "star"])
def test_larger_graphs_match_scipy(kind):
    random, n = np.random.default_rng(0), 700
    values = random.normal(size=(n, 2))
    graph = {
        "planar": sc.delaunay_graph(random.random((n, 2))),
        "dense": sc.Graph.from_edges(n, random.integers(0, n, (40 * n, 2))),
        "star": sc.Graph.from_edges(n, [(0, node) for node in range(n)]),
    }[kind]
    a, b = graph.edges.T.astype(np.int32)
    costs = csr_array((np.linalg.norm(values[a] - values[b], axis=1), (a, b)), shape=(n, n))
    assert_allclose(sc.path_distances(graph, values, scale="none"), dijkstra(costs, directed=False), rtol=1e-12)


def test_an_edge_of_cost_zero_is_an_edge():
    assert sc.path_distances(chain(4), [5, 5, 5, 8], scale="none")[0].tolist() == [0, 0, 0, 3]


def test_an_edge_whose_ends_share_no_variable_costs_the_median_edge():
    assert sc.path_distances(chain(5), [0, 1, 4, 9, np.nan], scale="none")[3, 4] == 3


def test_a_matrix_that_cannot_fit_is_refused_with_its_size():
    with pytest.raises(sc.InputError, match=r"2,000\.0 GB"):
        sc.distance_matrix(np.arange(500_000))
