"""Polygons that touch."""

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from libpysal.graph import Graph as PysalGraph
from shapely import box

from spatialclust.errors import InputError
from spatialclust.graph.contiguity import contiguity_graph


def assert_as_libpysal(frame, rule):
    oracle = PysalGraph.build_contiguity(frame, rook=rule == "rook").sparse.toarray()
    assert contiguity_graph(frame, rule=rule).edges.tolist() == np.argwhere(np.triu(oracle)).tolist()


@pytest.mark.parametrize("rule", ["queen", "rook"])
def test_a_grid_with_holes_agrees_with_libpysal(rule):
    cells = np.random.default_rng(0).permutation(100)[:70]
    assert_as_libpysal(gpd.GeoDataFrame(geometry=box_of(cells // 10, cells % 10)), rule)


def box_of(x, y):
    return shapely.box(x, y, x + 1, y + 1)


@pytest.mark.parametrize("rule", ["queen", "rook"])
def test_guerry_agrees_with_libpysal(public_data, rule):
    assert_as_libpysal(gpd.read_file(public_data / "guerry/Guerry.shp"), rule)


def test_borders_without_shared_vertices_overlaps_and_islands():
    frame = gpd.GeoDataFrame(geometry=[box(0, 0, 1, 3), box(1, 1, 2, 2), box(1.9, 1.2, 3, 1.8), None, box(5, 1, 6, 2)])
    assert contiguity_graph(frame, rule="rook").edges.tolist() == [[0, 1], [1, 2]]
    assert contiguity_graph(frame, islands="link").links.tolist() == [[2, 4]]


def test_points_are_refused():
    with pytest.raises(InputError, match="needs polygons"):
        contiguity_graph(pd.DataFrame({"x": [0, 1], "y": [0, 1]}))
