from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import spatialclust as sc
from benchmarks.harness import field, table_of
from tests.cases import graphs, on_graph


def total(distances, medoids):
    return distances[list(medoids)].min(axis=0).sum()


@given(graphs(most=12), st.integers(0, 3))
def test_small_problems_reach_the_optimum_and_nodes_join_their_nearest_medoid(case, extra):
    graph, values = case
    k, distances = min(graph.n_parts + extra, len(values)), sc.path_distances(graph, values)
    result = sc.cluster(values, k, graph=graph, method="kmedoids")
    least = min(total(distances, medoids) for medoids in combinations(range(len(values)), k))
    assert distances[result.representatives[result.labels], range(len(values))].sum() == pytest.approx(least)


@pytest.mark.parametrize("seed", range(4))
def test_k_of_n_makes_every_node_a_medoid(seed):
    assert on_graph([1, 4, 9], 3, method="kmedoids", seed=seed).representatives.tolist() == [0, 1, 2]


@pytest.mark.parametrize("distance", ["path", "direct"])
def test_kept_nodes_are_medoids_and_excluded_ones_are_not(distance):
    table = table_of(*field(100)).assign(id=[f"G{row}" for row in range(100)])
    free = sc.cluster(table, 5, method=sc.KMedoids(distance)).representatives
    keep, exclude = np.setdiff1d(range(100), free)[:2], free[:3]
    method = sc.KMedoids(distance, keep=table["id"][keep], exclude=table["id"][exclude])
    chosen = set(sc.cluster(table, 5, method=method).representatives)
    assert set(keep) <= chosen
    assert not set(exclude) & chosen


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"keep": [0, 1, 2]}, "k of 3 or more"),
        ({"keep": [0], "exclude": [0]}, "both"),
        ({"exclude": [0, 1]}, "too few"),
        ({"keep": ["G9"]}, "no node has that id"),
    ],
)
def test_impossible_wishes_are_refused(options, cause):
    with pytest.raises(sc.InputError, match=cause):
        on_graph([1, 4, 9], 2, method=sc.KMedoids(**options))


@pytest.mark.parametrize("k", [3, 8, 20])
@pytest.mark.parametrize("seed", range(3))
def test_never_worse_than_scikit_learn_extra_s_pam(seed, k):
    extra = pytest.importorskip("sklearn_extra.cluster", reason="needs the sklearn-extra extra")
    xy, values = field(300, seed=seed)
    graph = sc.delaunay_graph(xy)
    distances = sc.path_distances(graph, values)
    theirs = extra.KMedoids(k, metric="precomputed", method="pam", init="build").fit(distances).medoid_indices_
    ours = sc.cluster(values, k, graph=graph, method="kmedoids").representatives
    assert total(distances, ours) <= total(distances, theirs) * (1 + 1e-12)
