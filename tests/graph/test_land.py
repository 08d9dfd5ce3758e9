"""Water and barriers."""

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from shapely import LineString, Point, box

from spatialclust.errors import InputError
from spatialclust.graph.delaunay import delaunay_graph
from spatialclust.graph.ground import read_geometry
from spatialclust.graph.land import crosses_barrier, over_water
from spatialclust.nodes.read import read_nodes


def at(points, crs=None):
    return read_nodes(pd.DataFrame(points, columns=["x", "y"]), crs=crs)


def is_wet(points, land, crs=None):
    nodes = at(points, crs)
    return over_water(nodes, np.array([[0, 1]]), read_geometry(land, nodes))[0]


MAINLAND = box(-5, 0, 15, 20)


@pytest.mark.parametrize(
    ("ends", "land", "wet"),
    [
        pytest.param([(0, 0.1), (10, 0.1)], MAINLAND - Point(5, 0).buffer(1), False, id="cove"),
        pytest.param([(0, 0.1), (10, 0.1)], MAINLAND - Point(5, 0).buffer(4), True, id="bay"),
        pytest.param([(0, 5), (10, 5)], MAINLAND - box(3, 0, 7, 15), True, id="estuary"),
        pytest.param([(0, 10), (10, 10)], MAINLAND - Point(5, 10).buffer(3), True, id="lake"),
        pytest.param([(0, 10), (10, 10)], MAINLAND - Point(5, 10).buffer(0.8), False, id="pond"),
        pytest.param([(0, 5), (10, 5)], MAINLAND - box(5, 0, 5.1, 20), True, id="narrow strait"),
        pytest.param([(0, -0.5), (10, -0.3)], MAINLAND, False, id="both offshore"),
        pytest.param([(0, 5), (10, 5)], [box(-5, 0, 5, 9), box(5, 1, 15, 8)], False, id="counties"),
    ],
)
def test_which_water_counts(ends, land, wet):
    assert is_wet(ends, land) == wet


def test_lands_part_exactly_by_nearest_shore():
    islands = [Point(0, 0).buffer(4), Point(10, 0).buffer(4), Point(5, 9).buffer(4)]
    xy = np.random.default_rng(0).uniform(-5, 15, (3000, 2))
    distances = np.array([shapely.distance(island, shapely.points(xy)) for island in islands])
    keep = distances.min(axis=0) < 0.5
    graph = delaunay_graph(xy[keep], land=islands)
    assert graph.n_parts == len(set(zip(graph.parts, distances.argmin(axis=0)[keep], strict=True))) == 3


def test_invalid_land_in_another_crs():
    nodes = at([(450_000, 90_000), (452_000, 90_000), (460_000, 90_000)], 27700)
    bow_tie = shapely.Polygon([(440e3, 80e3), (455e3, 95e3), (455e3, 80e3), (440e3, 95e3)])
    land = gpd.GeoSeries([bow_tie, box(458e3, 80e3, 470e3, 95e3)], crs=27700).to_crs(4326)
    graph = delaunay_graph(nodes, land=land)
    assert graph.edges.tolist() == [[0, 1]]
    assert graph.land.is_valid


@pytest.mark.parametrize("east", [-179.0, 181.0])
@pytest.mark.parametrize("land", [[box(178, 0, 180, 2), box(-180, 0, -178, 2)], [box(178, 0, 182, 2)]])
def test_the_antimeridian_is_no_coast(east, land):
    assert not is_wet([(179, 1), (east, 1)], land, 4326)
    assert is_wet([(179, 1), (east + 3, 1)], [*land, box(-177, 0, -175, 2)], 4326)


@pytest.mark.parametrize(("lon", "crossed"), [(179.5, True), (-179.5, True), (-178.5, False)])
def test_barriers_at_the_antimeridian(lon, crossed):
    graph = delaunay_graph(at([(179, 1), (-179, 1)], 4326), barriers=LineString([(lon, 0), (lon, 2)]))
    assert len(graph.edges) == (not crossed)


def test_barriers_agree_with_testing_every_edge():
    rng = np.random.default_rng(1)
    nodes = at(rng.normal(0, 10, (2000, 2)))
    river = LineString(np.cumsum(rng.normal(0, 1.5, (200, 2)), axis=0))
    edges = delaunay_graph(nodes, trim=False).edges
    expected = shapely.intersects(river, shapely.linestrings(nodes.xy[edges]))
    assert expected.sum() > 100
    assert (crosses_barrier(nodes, edges, river) == expected).all()


def test_a_node_on_a_barrier_joins_one_side():
    grid = [(x, y) for x in range(5) for y in range(3)]
    assert sorted(np.bincount(delaunay_graph(grid, barriers=LineString([(2, -1), (2, 3)])).parts)) == [6, 9]


@pytest.mark.parametrize(
    ("land", "cause"),
    [
        (LineString([(0, 0), (1, 1)]), "only lines"),
        (box(500, 500, 600, 600), "nowhere near"),
        (Point(0, 0), "no polygons or lines"),
        (3, "no geometry"),
        ("absent.gpkg", "no file"),
    ],
)
def test_bad_land_names_the_cause(land, cause):
    with pytest.raises(InputError, match=cause):
        delaunay_graph([(0, 0), (1, 0), (0, 1)], land=land)


@pytest.mark.parametrize("trim", [True, False])
@pytest.mark.parametrize(("coast", "at_sea"), [("ne10m_solent", 8), ("ons_solent", 0)])
def test_the_solent(public_data, coast, at_sea, trim):
    towns = read_nodes(public_data / "stations/solent_places.csv")
    graph = delaunay_graph(towns, trim=trim, land=public_data / f"land/{coast}.geojson")
    island = towns.table.on_island.to_numpy()
    assert (island[graph.edges[:, 0]] == island[graph.edges[:, 1]]).all()
    offshore = ~shapely.intersects_xy(graph.land, *towns.xy.T)
    assert offshore.sum() == at_sea
    shores = [np.bincount(graph.parts[island == side]).argmax() for side in (False, True)]
    assert (graph.parts[offshore] == np.take(shores, island[offshore].astype(int))).all()
