"""The graph of polygons that touch."""

from typing import Any

import numpy as np

from spatialclust.arrays import Bools, Floats, Ints, Shapes
from spatialclust.calls import remembered
from spatialclust.errors import InputError, check_choice, counted
from spatialclust.graph.finish import ISLANDS, finish_graph
from spatialclust.graph.model import Graph
from spatialclust.nodes.model import Nodes
from spatialclust.nodes.read import read_nodes
from spatialclust.work import blocks, in_parallel

RULES = ("queen", "rook")
_HAIRLINE = 1e-4  # of a polygon's width: a narrower gap is a flaw in the drawing
_BORDER = 10  # hairlines; polygons that run side by side for less than this meet at a corner


@remembered
def contiguity_graph(polygons: Any, *, rule: str = "queen", islands: str = "separate") -> Graph:
    """Join polygons that touch or overlap. They need not share vertices, and a hairline gap does not part them.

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
    hairline = _HAIRLINE * np.sqrt(np.nan_to_num(shapely.area(shapes)))
    bounds = shapely.bounds(shapes) + hairline[:, None] * [-1, -1, 1, 1]
    boxes = shapely.box(*bounds.T)
    pairs = shapely.STRtree(boxes).query(boxes).T
    pairs = pairs[pairs[:, 0] < pairs[:, 1]]
    if rule == "rook":
        overlap = bounds[pairs, 2:].min(axis=1) - bounds[pairs, :2].max(axis=1)
        pairs = pairs[overlap.max(axis=1) > _BORDER * hairline[pairs].min(axis=1)]

    def judge(block: tuple[int, int]) -> Bools:
        return _adjacent(shapes, pairs[slice(*block)], hairline, rule)

    verdicts = in_parallel("Finding neighbours", judge, blocks(len(pairs), 5_000))
    touching, bridged = np.hstack([np.empty((2, 0), dtype=np.bool_), *verdicts])
    notes = []
    if invalid.any():
        notes.append(f"Repaired {counted(int(invalid.sum()), 'invalid polygon')} to find neighbours.")
    if bridged.any():
        notes.append(f"Joined {counted(int(bridged.sum()), 'pair')} of polygons across a hairline gap.")
    return finish_graph(nodes, pairs[touching | bridged], islands=islands, notes=notes, settings={"contiguity": rule})


def usual_rule(nodes: Nodes) -> str:
    """Queen, unless most polygons are the cells of a regular grid, which are not neighbours at a corner."""
    import shapely

    sample = _polygons(nodes)[nodes.located][:: 1 + len(nodes) // 1_000]
    areas = shapely.area(sample)
    alike = np.isclose(areas, np.median(areas), rtol=0.05, atol=0)
    rectangles = areas > 0.98 * shapely.area(shapely.oriented_envelope(sample))
    return "rook" if np.mean(alike & rectangles) > 0.5 else "queen"


def _adjacent(shapes: Shapes, pairs: Ints, hairline: Floats, rule: str) -> Bools:
    """Two rows: which pairs touch, and which would but for a hairline gap."""
    import shapely

    (a, b), gap = shapes[pairs.T], hairline[pairs].min(axis=1)
    touching = shapely.intersects(a, b)
    if rule == "rook":
        touching[touching] = ~shapely.relate_pattern(a[touching], b[touching], "F***0****")
    near = ~touching
    near[near] = shapely.dwithin(a[near], b[near], gap[near])
    if rule == "rook":
        alongside = shapely.intersection(shapely.boundary(a[near]), shapely.buffer(b[near], gap[near], quad_segs=1))
        near[near] = shapely.length(alongside) > _BORDER * gap[near]
    return np.array([touching, near])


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
