"""The graph of polygons that touch."""

from typing import Any

import numpy as np

from spatialclust.calls import remembered
from spatialclust.errors import InputError, check_choice, counted
from spatialclust.graph.finish import ISLANDS, finish_graph
from spatialclust.graph.model import Graph
from spatialclust.nodes.model import Nodes
from spatialclust.nodes.read import read_nodes
from spatialclust.work import blocks, in_parallel

RULES = ("queen", "rook")


@remembered
def contiguity_graph(polygons: Any, *, rule: str = "queen", islands: str = "separate") -> Graph:
    """Join polygons that touch or overlap. They need not share vertices.

    Parameters
    ----------
    polygons : Nodes, path or GeoDataFrame
        Nodes with polygons for shapes, or what `read_nodes` takes.
    rule : {"queen", "rook"}
        For a queen one shared point is enough. A rook needs a length of border.
    islands : {"separate", "link"}
        Leave separate parts apart, or join them by the shortest links between the polygons' centres.

    Returns
    -------
    Graph

    Examples
    --------
    >>> import geopandas, shapely
    >>> squares = geopandas.GeoDataFrame(geometry=[shapely.box(x, y, x + 1, y + 1) for x in (0, 1) for y in (0, 1)])
    >>> contiguity_graph(squares), contiguity_graph(squares, rule="rook")
    (Graph(4 nodes, 6 edges, 1 part), Graph(4 nodes, 4 edges, 1 part))
    """
    import shapely

    check_choice("contiguity rule", rule, RULES)
    check_choice("island policy", islands, ISLANDS)
    nodes = polygons if isinstance(polygons, Nodes) else read_nodes(polygons, variables=[])
    shapes = _polygons(nodes)
    invalid = nodes.located & ~shapely.is_valid(shapes)
    shapes[invalid] = shapely.make_valid(shapes[invalid])
    pairs = shapely.STRtree(shapes).query(shapes).T
    pairs = pairs[pairs[:, 0] < pairs[:, 1]]

    def touching(block: tuple[int, int]) -> Any:
        some = pairs[block[0] : block[1]]
        some = some[shapely.intersects(*shapes[some.T])]
        return some if rule == "queen" else some[~shapely.relate_pattern(*shapes[some.T], "F***0****")]

    edges = np.vstack([pairs[:0], *in_parallel("Finding neighbours", touching, blocks(len(pairs), 5_000))])
    notes = [f"Repaired {counted(int(invalid.sum()), 'invalid polygon')} to find neighbours."] if invalid.any() else []
    return finish_graph(nodes, edges, islands=islands, notes=notes, settings={"contiguity": rule})


def _polygons(nodes: Nodes) -> Any:
    import shapely

    shapes = np.full(len(nodes), None) if nodes.shapes is None else nodes.shapes.copy()
    other = nodes.located & (shapely.get_dimensions(shapes) != 2)
    if other.any() or not nodes.located.any():
        raise InputError(
            f"Contiguity needs polygons, but there is none in {counted(int(other.sum()) or len(nodes), 'row')}, "
            f"such as {nodes.describe(int(other.argmax()))}. Use the Delaunay graph for points."
        )
    return shapes
