import itertools
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest

import spatialclust as sc
from benchmarks.harness import field
from spatialclust.graph.adjacency import Adjacency
from spatialclust.search.chain import Chain
from spatialclust.search.moments import Moments
from spatialclust.search.objective import Objective
from spatialclust.search.patches import Patches
from spatialclust.search.refining.layout import lay_out
from tests.cases import assert_connected

PRICES = Objective(toll=0.4, roundness=1.5, spread=2.0, stay=0.3, warmth=0.5)


def ground(n, gaps):
    xy, values = field(n, 3)
    values[np.random.default_rng(0).random(values.shape) < gaps] = np.nan
    graph = sc.delaunay_graph(xy)
    patches = Patches.of(Adjacency(n, graph.edges.astype(np.int32)), Moments.of(values))
    start = sc.cluster(values, 4, graph=graph, method="ward").labels.astype(np.int32)
    home = np.where(np.arange(n) % 3, start, -1).astype(np.int32)
    return graph, values, replace(patches, layout=lay_out(patches), home=home), start


def by_the_formula(graph, values, patches, labels):
    def squares(points):
        members = (np.ma.masked_invalid(points[labels == cluster]) for cluster in set(labels))
        return sum(((each - each.mean(axis=0)) ** 2).sum() for each in members)

    border = np.not_equal(*labels[graph.edges].T).sum() - PRICES.roundness * np.sqrt(np.bincount(labels)).sum()
    strays = ((patches.home >= 0) & (patches.home != labels)).sum()
    return squares(values) + PRICES.toll * border + PRICES.spread * squares(patches.layout.means) + PRICES.stay * strays


@pytest.mark.parametrize("gaps", [0, 0.2])
def test_every_move_keeps_a_true_account_of_the_objective(gaps):
    graph, values, patches, start = ground(200, gaps)
    chain = Chain(patches, PRICES, np.random.default_rng(0))
    scores = [chain.score(start), chain.anneal(start, 20), chain.rearrange(start, 100_000)]
    for score in scores:
        assert_connected(score.labels, graph, 4)
        assert score.energy == pytest.approx(by_the_formula(graph, values, patches, score.labels))
    assert max(scores[1:]) < scores[0]


def test_without_smoothness_it_finds_the_best_of_all_connected_clusters():
    xy, values = field(9, 2)
    graph = sc.delaunay_graph(xy)
    network, best = graph.to_networkx(), np.inf
    for labels in map(np.array, itertools.product([0], *[range(3)] * 8)):
        groups = [np.flatnonzero(labels == cluster) for cluster in range(3)]
        if all(map(len, groups)):
            squares = sum(len(group) * values[group].var(axis=0).sum() for group in groups)
            if squares < best and all(nx.is_connected(network.subgraph(group)) for group in groups):
                best = squares
    result = sc.cluster(values, 3, graph=graph, method=sc.Refined(smoothness=0), scale="none")
    assert result.explained == pytest.approx(1 - best / (9 * values.var(axis=0).sum()))


def test_each_part_of_a_graph_is_laid_out_in_its_own_shape():
    xy, _ = field(600)
    xy[300:] += 1e6
    graph = sc.delaunay_graph(xy, max_edge=3e4)
    places = lay_out(Patches.of(Adjacency(600, graph.edges.astype(np.int32)), Moments.of(xy))).means
    assert places.var(axis=0).sum() == pytest.approx(1)
    for part in (slice(300), slice(300, 600)):
        on_map, in_layout = (np.linalg.norm(points[part, None] - points[part], axis=2) for points in (xy, places))
        assert np.corrcoef(on_map.ravel(), in_layout.ravel())[0, 1] > 0.9
