"""The Delaunay graph of points, less its unrealistic edges."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from spatialclust.arrays import Bools, Ints
from spatialclust.calls import remembered
from spatialclust.errors import InputError, check_choice, counted
from spatialclust.geometry.lengths import edge_lengths, split_length
from spatialclust.graph.finish import ISLANDS, finish_graph
from spatialclust.graph.model import Graph, tidy_edges
from spatialclust.graph.places import Places
from spatialclust.nodes.model import Nodes
from spatialclust.nodes.read import point_nodes, read_nodes

_REASONS = {
    "trim": "that are far apart along the outline",
    "grid": "that meet only at a corner",
    "min_angle": "that only a very thin triangle joins",
    "max_edge": "that are further apart than max_edge",
    "land": "that have water between them",
    "barriers": "that have a barrier between them",
}


@remembered
def delaunay_graph(
    points: Any,
    *,
    trim: bool = True,
    max_edge: float | str | None = None,
    min_angle: float | None = None,
    land: Any = None,
    barriers: Any = None,
    islands: str = "separate",
) -> Graph:
    """Join each node to its natural neighbours, and drop the edges that are not real. O(n log n).

    Longitude and latitude are triangulated on the sphere. Nodes at one location are linked to each other and to that
    location's neighbours. On a regular grid, cells that meet only at a corner are not neighbours.

    Parameters
    ----------
    points : Nodes or array
        Nodes, what `read_nodes` takes, or n×2 planar coordinates.
    trim : bool
        Remove outer edges that face an obtuse angle, again and again. The graph stays connected.
    max_edge : float or str, optional
        Drop longer edges. A length with a unit, such as "8 km", is geodesic. A bare number is in the coordinates' own
        units, and in metres for longitude and latitude.
    min_angle : float, optional
        Drop an edge if each of its triangles has an angle under this many degrees.
    land : path, GeoDataFrame or geometry, optional
        Polygons. Edges that cross water are dropped.
    barriers : path, GeoDataFrame or geometry, optional
        Lines. Edges that cross one are dropped.
    islands : {"separate", "link"}
        Leave the parts that the filters cut off, or join them by the shortest links.

    Returns
    -------
    Graph

    Examples
    --------
    >>> delaunay_graph([(0, 0), (4, 0), (2, 1), (2, 5)], trim=False)
    Graph(4 nodes, 6 edges, 1 part)
    >>> delaunay_graph([(0, 0), (4, 0), (2, 1), (2, 5)], max_edge=3).edges.tolist()
    [[0, 2], [1, 2]]
    """
    nodes = _as_points(points)
    check_choice("island policy", islands, ISLANDS)
    if min_angle is not None and not (isinstance(min_angle, Real) and 0 <= min_angle <= 60):
        raise InputError(f"min_angle must be 0 to 60 degrees, since no triangle's least is greater, not {min_angle!r}.")
    filters, ground = _map_filters(nodes, max_edge, land, barriers)

    places = Places.of(nodes)
    edges, dropped = _filtered(places, trim, min_angle, filters)
    settings = dict(trim=trim, max_edge=max_edge, min_angle=min_angle, land=_name(land), barriers=_name(barriers))  # noqa: C408
    graph = finish_graph(nodes, edges, islands=islands, notes=_notes(places, dropped), settings=settings, places=places)
    return replace(graph, dropped=dropped, land=ground)


def _filtered(
    places: Places, trim: bool, min_angle: float | None, filters: dict[str, Callable[[Ints], Bools]]
) -> tuple[Ints, dict[str, Ints]]:
    """The triangulation's edges between rows: those that are kept, and those that each filter drops."""
    mesh = places.triangulate()
    cuts = {"trim": mesh.slivers()} if trim else {}
    if min_angle:
        cuts["min_angle"] = mesh.thin(min_angle)
    reasons = [*cuts, *filters]
    if (diagonals := mesh.diagonals()).any():  # last, so that one across a gap counts as too long, or as over water
        cuts["grid"] = diagonals
        reasons.append("grid")
    kept, dropped = np.ones(len(mesh.edges), dtype=np.bool_), {}
    for reason in reasons:
        if reason in cuts:
            cut = np.flatnonzero(cuts[reason] & kept)
        else:
            cut = np.flatnonzero(kept)[filters[reason](places.rows[mesh.edges[kept]])]
        kept[cut] = False
        dropped[reason] = tidy_edges(places.row_edges(mesh.edges[cut]))
    return places.row_edges(mesh.edges.compress(kept, axis=0), twins=True), dropped


def _as_points(points: Any) -> Nodes:
    if isinstance(points, str | Path | pd.DataFrame):
        points = read_nodes(points, variables=[])
    elif not isinstance(points, Nodes):
        points = point_nodes(points)
    if not points.located.any():
        raise InputError("No row has coordinates, so there is nothing to triangulate. Give coordinates, or a graph.")
    assert isinstance(points, Nodes)
    return points


def _map_filters(
    nodes: Nodes, max_edge: float | str | None, land: Any, barriers: Any
) -> tuple[dict[str, Callable[[Ints], Bools]], Any]:
    """The filters that judge an edge by where it lies, with their inputs read and checked; and the land."""
    filters: dict[str, Callable[[Ints], Bools]] = {}
    if max_edge is not None:
        limit, has_unit = split_length(max_edge, nodes.crs)
        limit *= 1 + 1e-9
        # A grid's own spacing is a natural limit, and must not fall to rounding.
        filters["max_edge"] = lambda edges: edge_lengths(nodes.xy, nodes.crs, edges, geodesic=has_unit) > limit
    if land is None and barriers is None:
        return filters, None

    from spatialclust.graph.ground import read_geometry
    from spatialclust.graph.land import crosses_barrier, over_water

    if land is not None:
        land = read_geometry(land, nodes)
        filters["land"] = lambda edges: over_water(nodes, edges, land)
    if barriers is not None:
        lines = read_geometry(barriers, nodes)
        filters["barriers"] = lambda edges: crosses_barrier(nodes, edges, lines)
    return filters, land


def _name(source: Any) -> str | None:
    if source is None:
        return None
    return Path(source).name if isinstance(source, str | Path) else type(source).__name__


def _notes(places: Places, dropped: dict[str, Ints]) -> list[str]:
    notes = [
        f"Did not count as neighbours {counted(len(cut), 'pair')} of points {_REASONS[why]}."
        for why, cut in dropped.items()
        if len(cut)
    ]
    if places.n_twins:
        notes.append(f"Kept {counted(places.n_twins, 'point')} at another's location, with the same neighbours.")
    return notes
