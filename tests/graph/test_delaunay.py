from itertools import combinations, permutations

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from pyproj import Geod
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial import ConvexHull, Delaunay
from scipy.spatial.distance import cdist

import spatialclust as sc
from spatialclust.geometry.lengths import unit_vectors


def edges(points, **options):
    return set(map(tuple, sc.delaunay_graph(points, **{"trim": False, **options}).edges.tolist()))


def sides(triangles):
    return {pair for triangle in triangles for pair in combinations(sorted(triangle), 2)}


def globe(lon, lat):
    return pd.DataFrame({"lon": lon, "lat": lat})


@pytest.mark.parametrize("stretch", [1, 1e3, 1e6])
@pytest.mark.parametrize("n", [3, 4, 10, 500])
def test_the_plane_matches_qhull(n, stretch):
    for seed in range(5):
        xy = np.random.default_rng(seed).random((n, 2)) * [min(stretch, 1e3), 1] * stretch
        assert edges(xy) == sides(Delaunay(xy).simplices.tolist())


@pytest.mark.parametrize(("n", "width"), [(5, 180), (300, 180), (300, 40), (30, 5)])
def test_the_sphere_matches_the_near_side_of_the_convex_hull(n, width):
    lon, lat = np.random.default_rng(n).uniform(-width, width, (2, n)) * [[1], [0.49]]
    hull = ConvexHull(unit_vectors(lon, lat))
    assert edges(globe(lon, lat)) == sides(hull.simplices[hull.equations[:, 3] < 0].tolist())


@pytest.mark.parametrize(
    ("points", "count"),
    [
        ([(0, 0), (6, 0), (3, 5), (3, 2), (3, 2)], 10),
        (np.array([(0, 0), (0.6, 0), (0.3, 0.5), (0.3, 0.2)]) + np.array([5e5, 6e6]), 6),
        ([(0, 0), (1, 1)], 1),
        ([(0, 0)], 0),
    ],
)
def test_repeated_close_and_few_points_all_stay(points, count):
    assert len(edges(points)) == count


def test_points_on_a_line_form_a_chain():
    assert edges([(0.2, 0.6), (0, 0), (0.3, 0.9), (0.1, 0.3)]) == {(1, 3), (0, 3), (0, 2)}


def test_ties_fall_the_same_way_in_any_row_order():
    square, grid = np.array([(0, 0), (0, 1), (1, 0), (1, 1)]), np.mgrid[:10, :10].reshape(2, -1).T
    shuffles = [np.random.default_rng(seed).permutation(100) for seed in range(5)]
    for points, orders in ((square, map(np.array, permutations(range(4)))), (grid, shuffles)):
        for order in orders:
            assert {tuple(sorted(order[list(edge)])) for edge in edges(points[order])} == edges(points)


def test_the_antimeridian_is_like_any_other():
    lat = [0, 1, -1, 0.5]
    assert edges(globe([179, 179.5, -179.5, -179], lat)) == edges(globe([-1, -0.5, 0.5, 1], lat))


def test_each_pole_and_both_180s_are_one_place():
    graph = sc.delaunay_graph(globe([180, -180, 10, 70, 0], [5, 5, 90, 90, 0]))
    assert len(set(graph.places)) == 3


def test_a_crowd_at_one_place_is_no_clique():
    graph = sc.delaunay_graph(np.vstack([np.zeros((5_000, 2)), [(1, 0), (0, 1), (-1, -1)]]))
    assert graph.n_parts == 1
    assert len(graph.edges) < 10 * graph.n_nodes


@pytest.mark.parametrize("seed", range(5))
def test_trimming_removes_edges_but_not_the_spanning_tree(seed):
    xy = np.random.default_rng(seed).normal(size=(200, 2))
    tree = {tuple(sorted(edge)) for edge in zip(*minimum_spanning_tree(cdist(xy, xy)).nonzero(), strict=True)}
    assert tree <= edges(xy, trim=True) < edges(xy)


def test_an_edge_stays_if_one_of_its_triangles_has_no_small_angle():
    xy = np.random.default_rng(0).random((200, 2))
    triangles = Delaunay(xy).simplices
    u, v = (xy[np.roll(triangles, step, axis=1)] - xy[triangles] for step in (1, 2))
    angles = np.degrees(np.arccos((u * v).sum(2) / np.linalg.norm(u, axis=2) / np.linalg.norm(v, axis=2)))
    assert edges(xy, min_angle=20) == sides(triangles[angles.min(axis=1) >= 20].tolist())


def test_a_length_with_a_unit_is_geodesic():
    lon, lat = np.random.default_rng(0).uniform([0, 60], [10, 65], (100, 2)).T
    short = {
        (a, b) for a, b in edges(globe(lon, lat)) if Geod(ellps="WGS84").inv(lon[a], lat[a], lon[b], lat[b])[2] <= 6e4
    }
    assert edges(globe(lon, lat), max_edge="60 km") == edges(globe(lon, lat), max_edge=60_000) == short


def test_links_are_the_shortest_that_join_the_parts():
    graph = sc.delaunay_graph([(0, 0), (1, 0), (5, 1), (6, 1), (6, 9)], max_edge=2, islands="link")
    assert graph.links.tolist() == [[1, 2], [3, 4]]
    assert graph.n_parts == 1


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"max_edge": "8 km"}, "no CRS"),
        ({"max_edge": -1}, "not a length"),
        ({"min_angle": 70}, "0 to 60"),
        ({"islands": "drop"}, "Choose from"),
    ],
)
def test_bad_options_name_the_cause(options, cause):
    with pytest.raises(sc.InputError, match=cause):
        sc.delaunay_graph([(0, 0), (1, 1)], **options)


def test_graphs_go_to_and_from_other_libraries():
    graph = sc.Graph.from_networkx(nx.petersen_graph())
    assert nx.utils.graphs_equal(graph.to_networkx(), nx.Graph(nx.petersen_graph().edges))
    assert sc.Graph.from_sparse(graph.to_sparse()).edges.tolist() == sorted(map(sorted, nx.petersen_graph().edges))
    with pytest.raises(sc.InputError, match="row 3"):
        sc.Graph.from_edges(3, [(0, 3)])
