"""Large graphs are coarsened tile by tile and polished in a band, to the same effect as small ones."""

import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components
from sklearn.metrics import adjusted_rand_score

import spatialclust as sc
from benchmarks.harness import planted
from spatialclust.graph.adjacency import Adjacency
from spatialclust.search import pyramid
from spatialclust.search.chain import Chain
from spatialclust.search.moments import Moments
from spatialclust.search.objective import Objective
from spatialclust.search.patches import Patches

XY, VALUES, TRUTH = planted(20_000, 6, 0.7, 3)


@pytest.fixture
def large(monkeypatch):
    monkeypatch.setattr(pyramid, "MANY", 3_000)
    monkeypatch.setattr(pyramid, "_TILE", 2_000)


def pieces(graph, labels):
    inside = graph.edges[labels[graph.edges[:, 0]] == labels[graph.edges[:, 1]]]
    return connected_components(sc.Graph.from_edges(len(labels), inside).to_sparse())[0]


def test_moves_in_a_band_gain_what_they_gain_in_the_whole_graph():
    graph = sc.delaunay_graph(XY[:2_000])
    edges, labels = graph.edges, (XY[:2_000, 0] > 50_000).astype(np.int32)
    patches = Patches.of(Adjacency(2_000, edges.astype(np.int32)), Moments.of(VALUES[:2_000]))
    members = np.flatnonzero(abs(XY[:2_000, 0] - 50_000) < 15_000)
    chain = Chain(patches.band(members, labels), Objective(toll=0.5), np.random.default_rng(0))
    start = np.append(labels[members], [0, 1])
    found, moved = chain.anneal(start, 20), labels.copy()
    moved[members] = found.labels[:-2]

    def energy(labels):
        within = sum(VALUES[:2_000][labels == c].var(axis=0).sum() * (labels == c).sum() for c in (0, 1))
        return within + 0.5 * (labels[edges[:, 0]] != labels[edges[:, 1]]).sum()

    assert energy(labels) - energy(moved) > 10
    assert chain.score(start).energy - found.energy == pytest.approx(energy(labels) - energy(moved))
    assert pieces(graph, moved) == 2


@pytest.mark.parametrize("in_order", [True, False])
def test_planted_regions_are_found_through_tiles_and_bands(large, in_order):
    graph = sc.delaunay_graph(XY)
    graph = graph if in_order else sc.Graph.from_edges(len(XY), graph.edges)  # neighbours are then in other tiles
    labels = sc.cluster(VALUES, 6, graph=graph, method=sc.Refined(effort=0.1)).labels
    assert pieces(graph, labels) == 6
    assert adjusted_rand_score(TRUTH, labels) > 0.98


def test_a_band_keeps_narrow_bounds_and_threads_change_nothing(large, monkeypatch):
    graph = sc.delaunay_graph(XY)
    options = {"graph": graph, "method": sc.Refined(effort=0.05), "bounds": sc.Bounds(3_990, 4_010)}
    labels = sc.cluster(VALUES, 5, **options).labels
    assert pieces(graph, labels) == 5
    assert (abs(np.bincount(labels) - 4_000) <= 10).all()
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert (sc.cluster(VALUES, 5, **options).labels == labels).all()
