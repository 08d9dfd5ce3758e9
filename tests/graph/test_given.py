import geopandas as gpd
import libpysal
import networkx as nx
import numpy as np
import pandas as pd
import pytest
import shapely

import spatialclust as sc
from benchmarks.harness import field


@pytest.fixture(scope="module")
def districts():
    xy, values = field(60, 1)
    cells = shapely.get_parts(shapely.voronoi_polygons(shapely.multipoints(xy), ordered=True))
    shapes = shapely.intersection(cells, shapely.box(0, 0, 1e5, 1e5))
    return gpd.GeoDataFrame({"id": [f"D{row}" for row in range(60)], "rate": values[:, 0]}, geometry=shapes, crs=27700)


def named_edges(result):
    return {frozenset(pair) for pair in result.nodes.ids.to_numpy()[result.graph.edges]}


def touching(districts):
    return {frozenset(districts["id"].iloc[pair]) for pair in sc.contiguity_graph(districts).edges}


BUILDERS = {
    "libpysal": lambda frame: libpysal.graph.Graph.build_contiguity(frame, rook=False),
    "older libpysal": lambda frame: libpysal.weights.Queen.from_dataframe(frame, use_index=True),
    "libpysal by id": lambda frame: libpysal.graph.Graph.build_contiguity(frame.set_index("id"), rook=False),
    "networkx": lambda frame: sc.contiguity_graph(frame).to_networkx(),
    "networkx by id": lambda frame: nx.Graph(map(tuple, touching(frame))),
    "table": lambda frame: pd.DataFrame(map(tuple, touching(frame)), columns=["from", "to"]).assign(km=1.5),
}


@pytest.mark.parametrize("build", BUILDERS.values(), ids=BUILDERS)
@pytest.mark.parametrize("sorted_first", [False, True])
def test_a_graph_follows_its_nodes_when_the_table_is_sorted(districts, build, sorted_first):
    by_rate = districts.sort_values("rate")
    graph = build(by_rate if sorted_first else districts)
    assert named_edges(sc.cluster(by_rate, 4, graph=graph, method="skater")) == touching(districts)


@pytest.mark.parametrize("build", [BUILDERS["libpysal"], sc.contiguity_graph])
def test_a_graph_whose_rows_can_no_longer_be_traced_is_refused(districts, build):
    with pytest.raises(sc.InputError, match="in another order"):
        sc.cluster(districts.sort_values("rate", ignore_index=True), 4, graph=build(districts))


def test_names_that_match_nothing_are_refused(districts):
    with pytest.raises(sc.InputError, match="cannot be matched"):
        sc.cluster(districts, 4, graph=nx.path_graph([f"X{row}" for row in range(60)]))


@pytest.mark.parametrize("header", ["gauge;downstream\n", ""])
def test_a_river_network_is_read_by_id(tmp_path, header):
    gauges = pd.DataFrame(
        {"id": ["007", "012", "031", "040"], "x": [0, 9, 1, 8], "y": [0, 0, 1, 1], "flow": [1, 2, 8, 9]}
    )
    (tmp_path / "river.csv").write_text(f"{header}7;12\n12;31\n31;40\n40;\n")
    assert sc.cluster(gauges, 2, graph=tmp_path / "river.csv").graph.edges.tolist() == [[0, 1], [1, 2], [2, 3]]
    with pytest.raises(sc.InputError, match="1 node that the data lack: 99"):
        sc.cluster(gauges, 2, graph=[(7, 12), (12, 99)])


def grid(columns, rows):
    return np.array([(x, y) for x in range(columns) for y in range(rows)], dtype=float)


@pytest.mark.parametrize("kind", ["square", "oblong", "turned and rounded", "degrees", "with a bite"])
def test_cells_of_a_grid_are_neighbours_across_a_side_only(kind):
    cells = grid(9, 7)
    if kind == "with a bite":
        cells = cells[cells.sum(axis=1) > 3]
    xy = {
        "oblong": cells * [30, 200],
        "turned and rounded": (cells @ [[86.6025, 50], [-50, 86.6025]] + 5e5).round(1),
        "degrees": cells * 2.5 + [170, 50],
    }.get(kind, cells)
    names = ["lon", "lat"] if kind == "degrees" else ["x", "y"]
    edges = sc.delaunay_graph(pd.DataFrame(xy, columns=names)).edges
    sides = np.argwhere(np.triu(np.abs(cells[:, None] - cells).sum(axis=2) == 1))
    assert edges.tolist() == sides.tolist()


@pytest.mark.parametrize("polygons", [False, True])
def test_each_zone_of_a_grid_is_one_piece(polygons):
    cells = grid(16, 16)
    shapes = shapely.box(*cells.T, *(cells + 1).T) if polygons else shapely.points(cells)
    table = gpd.GeoDataFrame({"grade": np.random.default_rng(0).normal(size=256)}, geometry=shapes, crs=27700)
    regions = sc.cluster(table, 5, method=sc.Refined(smoothness=0, effort=0.1)).regions
    assert regions.count_geometries().tolist() == [1] * 5


@pytest.mark.parametrize("rule", ["queen", "rook"])
@pytest.mark.parametrize(("gap", "bridged"), [(2e-4, True), (0.02, True), (5, False)])
def test_a_hairline_gap_parts_no_polygons_but_a_road_does(rule, gap, bridged):
    corners = grid(4, 4) * 1_000
    whole = gpd.GeoDataFrame(geometry=shapely.box(*corners.T, *(corners + 1_000).T))
    shrunk = sc.contiguity_graph(whole.set_geometry(whole.buffer(-gap / 2, join_style="mitre")), rule=rule)
    assert shrunk.edges.tolist() == (sc.contiguity_graph(whole, rule=rule).edges.tolist() if bridged else [])
    assert any("hairline" in note for note in shrunk.notes) == bridged
