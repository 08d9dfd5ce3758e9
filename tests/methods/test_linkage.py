from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist
from sklearn.cluster import AgglomerativeClustering
from sklearn.metrics import silhouette_score

import spatialclust as sc
from benchmarks.harness import field, table_of
from tests.cases import groups, on_graph


def ward_height(squared, a, b):
    def w(members):
        return squared[np.ix_(members, members)].sum() / 2 / len(members)

    return 2 * (w(a + b) - w(a) - w(b))


RULES = {
    "ward": lambda d, a, b: ward_height(d**2, a, b),
    "single": lambda d, a, b: d[np.ix_(a, b)].min(),
    "complete": lambda d, a, b: d[np.ix_(a, b)].max(),
    "average": lambda d, a, b: d[np.ix_(a, b)].mean(),
}


@given(st.integers(0, 1000), st.sampled_from([*RULES]), st.sampled_from(["path", "direct"]))
def test_each_merge_is_the_cheapest_between_touching_clusters(seed, linkage, distance):
    xy, values = field(14, 2, seed)
    graph, method = sc.delaunay_graph(xy), sc.Linkage(linkage, distance)
    distances = sc.path_distances(graph, values) if distance == "path" else sc.distance_matrix(values)
    touch, clusters = graph.to_sparse().toarray(), {node: [node] for node in range(14)}
    for step, (a, b, height, size) in enumerate(sc.cluster(values, 1, graph=graph, method=method).tree):
        pairs = [pair for pair in combinations(clusters, 2) if touch[np.ix_(*(clusters[c] for c in pair))].any()]
        costs = {pair: RULES[linkage](distances, *(clusters[c] for c in pair)) for pair in pairs}
        assert costs[a, b] == pytest.approx(min(costs.values()))
        assert height == pytest.approx(max(costs[a, b], 0) ** 0.5 if linkage == "ward" else costs[a, b])
        clusters[14 + step] = clusters.pop(a) + clusters.pop(b)
        assert size == len(clusters[14 + step])


def test_out_of_reach_counts_as_the_longest_distance_within_reach():
    xy, values = field(60)
    graph = sc.delaunay_graph(xy)
    near = sc.path_distances(graph, values, max_hops=2)
    expected = sc.cluster_matrix(np.minimum(near, near[near < np.inf].max()), 4, method="ward", graph=graph)
    assert_allclose(sc.cluster(values, 4, graph=graph, method=sc.Ward(max_hops=2)).tree, expected.tree)


def test_direct_ward_matches_scikit_learn():
    xy, values = field(3_000)
    graph = sc.delaunay_graph(xy)
    expected = AgglomerativeClustering(12, connectivity=graph.to_sparse()).fit_predict(values)
    assert groups(sc.cluster(values, 12, graph=graph, method=sc.Ward("direct"), scale="none").labels) == groups(
        expected
    )


@pytest.mark.parametrize("linkage", ["single", "complete", "average", "weighted", "centroid", "median", "ward"])
def test_without_a_graph_the_linkages_are_scipy_s(linkage):
    condensed = pdist(field(200)[1])
    assert_allclose(sc.cluster_matrix(condensed, 3, method=linkage).tree, hierarchy.linkage(condensed, linkage))


def test_falling_heights_are_cut_by_order():
    result = on_graph([0, 10, 1], 2, method=sc.Ward("direct"))
    assert_allclose(result.tree[:, 2], [9, 6.351], atol=1e-3)
    assert groups(result.labels) == [[0], [1, 2]]


def test_separate_parts_join_last():
    assert on_graph([0, 1, 5, 7], 2, [(0, 1), (2, 3)], method="ward").tree[:, 2].tolist() == [1, 2, np.inf]


@pytest.mark.parametrize("method", ["ward", "average", "skater"])
def test_a_tree_is_cut_again_at_any_k(method):
    table = table_of(*field(100))
    result = sc.cluster(table, 3, method=method)
    assert hierarchy.is_valid_linkage(result.tree)
    for k in (9, 2):
        assert result.cut(k).labels.tolist() == sc.cluster(table, k, method=method).labels.tolist()


def test_published_leather_trees(public_data):
    condensed = pdist(pd.read_csv(public_data / "textbook/leather.csv")[["length", "width", "thickness"]])
    assert_allclose(
        sc.cluster_matrix(condensed, 5, method="ward").tree[-3:, 2], [33.0017, 46.9844, 103.7398], atol=1e-4
    )
    old = sc.cluster_matrix(condensed, 5, method="ward.d")
    assert_allclose(old.tree[-4:, 2], [42.04072, 79.99568, 137.59440, 157.86974], atol=1e-5)
    assert sorted(np.bincount(old.labels)) == [2, 3, 6, 20, 21]


@pytest.mark.parametrize(("k", "expected"), [(2, 0.30836), (11, 0.37794)])
def test_published_ceramics_silhouettes(public_data, k, expected):
    distances = sc.distance_matrix(
        pd.read_csv(public_data / "textbook/ceramics.csv", sep=";", index_col=0).to_numpy(), metric="jaccard"
    )
    labels = sc.cluster_matrix(distances, k, method="complete").labels
    assert silhouette_score(distances, labels, metric="precomputed") == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    ("matrix", "cause"),
    [
        ([[1, 2], [2, 0]], "diagonal"),
        ([[0, np.nan], [np.nan, 0]], "NaN"),
        ([[0, -1], [-1, 0]], "negative"),
        ([[0, 1], [2, 0]], "not symmetric"),
        ([[0, 1, 2]], "square"),
    ],
)
def test_a_bad_matrix_says_what_is_wrong(matrix, cause):
    with pytest.raises(sc.InputError, match=cause):
        sc.cluster_matrix(matrix, 1)
