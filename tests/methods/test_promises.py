"""What holds for every method."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import spatialclust as sc
from benchmarks.harness import field, table_of
from spatialclust.methods import kmeans
from spatialclust.methods.names import METHODS
from spatialclust.search import pairwise, repair
from spatialclust.search.refining import refine
from tests.cases import assert_connected, graphs, groups, on_graph, within

VARIANTS = sc.Ward("direct"), sc.Ward(max_hops=2), sc.KMedoids("direct"), sc.KMedoids(max_hops=1), sc.Refined(0)
every_method = pytest.mark.parametrize("method", [*METHODS.values(), *VARIANTS], ids=repr)
main_methods = pytest.mark.parametrize("method", ["ward", "kmedoids", "refined"])


@every_method
@settings(max_examples=25)
@given(graphs(gaps=True), st.floats(0, 1))
def test_there_are_k_connected_clusters_each_with_its_representative(method, case, share):
    graph, values = case
    k = graph.n_parts + int(share**2 * (len(values) - graph.n_parts))
    result = sc.cluster(values, k, graph=graph, method=method)
    assert_connected(result.labels, graph, k)
    assert result.labels[result.representatives].tolist() == list(range(k))
    assert 0 <= result.explained <= 1


@every_method
def test_neither_row_order_nor_threads_change_the_clusters(method, monkeypatch):
    random = np.random.default_rng(0)
    table = table_of(random.integers(0, 9, (150, 2)), random.integers(0, 4, (150, 2))).drop_duplicates()
    order, first = random.permutation(len(table)), sc.cluster(table, 6, method=method)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    again = sc.cluster(table.iloc[order], 6, method=method)
    assert again.labels.tolist() == first.labels[order].tolist()
    assert order[again.representatives].tolist() == first.representatives.tolist()


@every_method
@settings(max_examples=10)
@given(graphs(), st.integers(1, 4), st.integers(1, 4), st.integers(0, 12))
def test_bounds_are_met_and_refused_only_where_no_answer_is_known(method, case, k, low, room):
    graph, values = case
    try:
        labels = sc.cluster(values, k, graph=graph, method=method, bounds=sc.Bounds(low, low + room)).labels
    except sc.InputError:
        assert not slices_fit(graph, k, low, low + room)
        return
    assert_connected(labels, graph, k)
    assert low <= np.bincount(labels).min() <= np.bincount(labels).max() <= low + room


def slices_fit(graph, k, low, high):
    """Whether k even slices of a depth-first walk are connected and have a node's room within the bounds."""
    network = graph.to_networkx()
    slices = np.array_split(list(nx.dfs_preorder_nodes(network)), k)
    return all(low < len(each) < high and nx.is_connected(network.subgraph(each)) for each in slices)


@every_method
@settings(max_examples=10)
@given(st.integers(1, 4), st.integers(1, 4), st.integers(0, 6), st.floats(0, 1), st.integers(0, 99))
def test_bounds_that_a_chain_can_meet_are_never_refused(method, k, low, room, fullness, seed):
    values = np.random.default_rng(seed).normal(size=k * low + round(fullness * k * room))
    sizes = np.bincount(on_graph(values, k, method=method, scale=None, bounds=sc.Bounds(low, low + room)).labels)
    assert len(sizes) == k
    assert low <= sizes.min() <= sizes.max() <= low + room


@every_method
def test_tight_bounds_are_met(method):
    result = sc.cluster(table_of(*field(407)), 8, method=method, bounds=sc.Bounds(49, 53))
    assert_connected(result.labels, result.graph, 8)
    assert result.summary["size"].between(49, 53).all()


@every_method
@pytest.mark.parametrize("bounds", [None, sc.Bounds(100, 140)])
def test_the_ways_for_large_inputs_keep_the_promises(method, bounds, monkeypatch):
    monkeypatch.setattr(pairwise, "EXACT_NODES", 200)
    monkeypatch.setattr(pairwise, "LANDMARKS", 100)
    monkeypatch.setattr(refine, "_PATCHES", 100)
    monkeypatch.setattr(kmeans, "_PATCHES", 100)
    monkeypatch.setattr(repair, "_PATCHES", 100)
    xy, values = field(600)
    values[::7, 0] = values[::50] = np.nan
    if getattr(method, "max_hops", None):
        with pytest.raises(sc.InputError, match="max_hops needs the exact matrix"):
            sc.cluster(table_of(xy, values), 5, method=method)
        return
    result = sc.cluster(table_of(xy, values), 5, method=method, bounds=bounds)
    assert_connected(result.labels, result.graph, 5)
    assert not bounds or result.summary["size"].between(100, 140).all()
    assert ("100 landmarks" in repr(result)) == (hasattr(method, "distance") and method != sc.Ward("direct"))


@every_method
def test_nothing_is_lost_and_a_node_without_values_neither_represents_nor_stands_alone(method):
    table = table_of(*field(40))
    table.loc[3, "x"] = table.loc[[5, 6], ["v0", "v1", "v2", "v3"]] = np.nan
    result = sc.cluster(table, 25, method=method)
    assert np.flatnonzero(result.labels < 0).tolist() == [3]
    assert not {3, 5, 6} & set(result.representatives)
    assert "2 points with no values" in repr(result)


@every_method
def test_explained_is_the_share_of_the_z_scores_variance(method):
    xy, values = field(80)
    result = sc.cluster(table_of(xy, values * [1, 10, 100, 1000]), 4, method=method)
    scores = (values - values.mean(axis=0)) / values.std(axis=0, ddof=1)
    assert result.explained == pytest.approx(1 - within(scores, result.labels) / (scores**2).sum())


@main_methods
@pytest.mark.parametrize(
    ("values", "edges", "expected"),
    [
        ([0, 0, 0, 5, 5, 5], None, [[0, 1, 2], [3, 4, 5]]),
        ([0, 10, 11, 30], [(0, 1), (2, 3)], [[0, 1], [2, 3]]),
        ([1, 2, 9, 4, 5], [(0, 1), (1, 2), (3, 4)], [[0, 1], [2], [3, 4]]),
        ([1, 2, 9, 2], [(0, 1), (1, 2)], [[0, 1], [2], [3]]),
        ([0, 0, 0, 10, 10, 10, 5], [(i, i + 1) for i in range(5)], [[0, 1, 2, 3, 4, 5], [6]]),
    ],
)
def test_known_answers(method, values, edges, expected):
    assert groups(on_graph(values, len(expected), edges, method=method).labels) == expected


@main_methods
def test_known_figures_and_notes(method):
    assert on_graph([0, 1, 2, 10, 11, 12], 2, method=method).explained == pytest.approx(150 / 154)
    assert len(groups(on_graph([5, 5, 5, 8], 3, method=method).labels)) == 3
    assert "1 isolated point, each a cluster of its own: row 3" in repr(on_graph([1, 2, 9, 2], 3, [(0, 1), (1, 2)]))
    assert on_graph([4] * 6, 3, method=method).explained == 0
    bounded = on_graph([0, 0, 0, 9, 9, 9], 3, method=method, bounds=sc.Bounds(min_size=2))
    assert groups(bounded.labels) == [[0, 1], [2, 3], [4, 5]]


@main_methods
@pytest.mark.parametrize(
    ("rain", "note"),
    [([1, 2, 8, 9], ""), ([1, None, 8, 9], "1 missing cell"), ([10, 11, 15, 16, -999], "1 no-data code")],
)
def test_stations_along_a_line(method, rain, note):
    result = sc.cluster(pd.DataFrame({"lon": [0, 1, 2, 50, 51][: len(rain)], "lat": 0, "rain": rain}), 2, method=method)
    assert result.labels[0] != result.labels[2] == result.labels[3]
    assert None in rain or result.labels[0] == result.labels[1]
    assert note in repr(result)


@pytest.mark.parametrize(
    ("k", "options", "cause"),
    [
        (0, {}, "1 or more"),
        (2.5, {}, "whole number"),
        (7, {}, "6 nodes cannot form 7"),
        (1, {}, "2 separate parts"),
        (2, {"bounds": sc.Bounds(min_size=3)}, "part of the graph with row 4 has 2 nodes"),
        (2, {"bounds": sc.Bounds(max_size=3)}, "Use k of 3 to 6"),
        ("max", {}, "least size"),
        (2, {"method": "wart"}, "Choose from"),
        (2, {"method": "riffle", "scale": "z"}, "do not apply"),
        (2, {"seed": -1}, "seed"),
    ],
)
def test_what_cannot_be_done_names_its_cause(k, options, cause):
    with pytest.raises(sc.InputError, match=cause):
        on_graph([1, 2, 3, 4, 5, 6], k, [(0, 1), (1, 2), (2, 3), (4, 5)], **options)
