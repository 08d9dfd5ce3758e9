"""SKATER, k-means and riffle."""

import networkx as nx
import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

import spatialclust as sc
from benchmarks.harness import field, planted, spoiled, table_of
from tests.cases import groups, within


@pytest.mark.parametrize("seed", range(3))
def test_skater_makes_the_best_cut_of_the_spanning_tree_each_time(seed):
    xy, values = field(40, seed=seed)
    graph = sc.delaunay_graph(xy)
    tree = nx.minimum_spanning_tree(
        nx.Graph((a, b, {"weight": np.linalg.norm(values[a] - values[b])}) for a, b in graph.edges)
    )

    def without(edge):
        parts = nx.connected_components(nx.restricted_view(tree, [], [edge]))
        label = {node: number for number, part in enumerate(parts) for node in part}
        return np.array([label[node] for node in range(40)])

    for k in range(2, 6):
        best = min(tree.edges, key=lambda edge: within(values, without(edge)))
        assert groups(sc.cluster(values, k, graph=graph, method="skater", scale="none").labels) == groups(without(best))
        tree.remove_edge(*best)


def test_no_single_move_improves_k_means():
    xy, values = field(60)
    result = sc.cluster(table_of(xy, values), 4, method="kmeans", scale="none")
    network, labels = result.graph.to_networkx(), result.labels
    for node, other in np.vstack([result.graph.edges, result.graph.edges[:, ::-1]]):
        moved = np.where(np.arange(60) == node, labels[other], labels)
        left = np.flatnonzero(moved == labels[node])
        if labels[node] != labels[other] and len(left) and nx.is_connected(network.subgraph(left)):
            assert within(values, moved) >= within(values, labels)


def test_riffle_uses_order_alone_and_ranks_noise_last():
    xy, values, _ = planted(400, 4, 0.5, 0)
    values[:, 3] = np.random.default_rng(0).normal(size=400)
    result = sc.cluster(table_of(xy, values), 4, method="riffle")
    bent = np.column_stack([np.exp(values[:, 0]), values[:, 1] ** 3, 1000 * values[:, 2] + 5, np.arctan(values[:, 3])])
    assert sc.cluster(table_of(xy, bent), 4, method="riffle").labels.tolist() == result.labels.tolist()
    assert result.variables.index[-1] == "v3"
    assert "hardly predict: v3" in repr(result)


def test_riffle_beats_ward_on_censored_gappy_and_useless_variables():
    scores = np.zeros(3)
    for seed in range(3):
        table, truth = spoiled(600, 5, seed)
        methods = "riffle", "ward", sc.Ward("direct")
        scores += [adjusted_rand_score(truth, sc.cluster(table, 5, method=method).labels) for method in methods]
    assert scores[0] > scores[1:].max()
