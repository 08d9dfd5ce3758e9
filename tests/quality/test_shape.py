import networkx as nx
import numpy as np
import pytest

import spatialclust as sc
from benchmarks.harness import field, table_of
from spatialclust.graph.adjacency import Adjacency
from spatialclust.quality.shape import compactness

LATTICE = nx.grid_2d_graph(21, 21)
X, Y = np.array(LATTICE).T - 10


def of(inside):
    edges = sc.Graph.from_networkx(LATTICE).edges.astype(np.int32)
    pieces = Adjacency(441, edges).within(inside.astype(int)).parts
    return compactness(Adjacency(441, edges), pieces)[pieces[inside.argmax()]]


def test_a_ball_has_1_and_a_line_has_what_counting_gives():
    assert of(abs(X) + abs(Y) <= 5) == 1
    # The 13 nodes nearest the middle are 1 at no edges, 4 at one and 8 at two. The line's are 1 to 6 edges either way.
    assert of((Y == 0) & (abs(X) <= 6)) == pytest.approx((4 + 8 * 2) / (2 * 21), abs=0.02)


def test_a_neck_or_a_bend_lowers_it():
    square, lobes = (abs(X) <= 3) & (abs(Y) <= 3), (abs(abs(X) - 7) <= 2) & (abs(Y) <= 2)
    horseshoe = (np.maximum(abs(X), abs(Y)) == 7) & (X < 7)
    assert of(square) > 0.85 > 0.6 > of(lobes | ((Y == 0) & (abs(X) < 7))) > of(horseshoe)


def test_the_summary_the_regions_and_compare_give_the_same_figure():
    table = table_of(*field(200))
    result = sc.cluster(table, 5, method="ward")
    assert result.regions["compactness"].tolist() == result.summary["compactness"].tolist()
    assert result.compactness == pytest.approx(result.summary["compactness"][result.labels].mean())
    assert sc.compare(table, [5, 8], methods="ward")["compactness"][0] == pytest.approx(result.compactness)
