"""Turning what users pass into nodes, a graph and a Space, in an order that does not depend on the rows'."""

from collections.abc import Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np

from spatialclust.arrays import Ints
from spatialclust.distance.prepare import default_metric, prepare_space
from spatialclust.distance.space import Space
from spatialclust.errors import InputError, listed
from spatialclust.graph.delaunay import delaunay_graph
from spatialclust.graph.given import as_graph
from spatialclust.graph.grid import grid_graph
from spatialclust.graph.model import Graph
from spatialclust.graph.order import sort_nodes
from spatialclust.graph.places import Places
from spatialclust.nodes.cells.model import Cells
from spatialclust.nodes.model import Nodes
from spatialclust.nodes.read import Names, as_nodes, bare_nodes, read_nodes
from spatialclust.sources.grids import holds_grid


def with_chosen(data: Any, variables: Names, graph: Any) -> Any:
    """The data with only these variables, or as they are if none were named."""
    if variables is None:
        return data
    if isinstance(data, Nodes):
        raise InputError("The nodes are already read, so variables does not apply. Give it to read_nodes.")
    if _is_array(data):
        raise InputError("An array's columns have no names, so variables does not apply. Pass only the columns to use.")
    return read_nodes(data, variables=variables) if graph is None else bare_nodes(data, variables=variables)


def _is_array(data: Any) -> bool:
    return isinstance(data, np.ndarray | list | tuple) and not holds_grid(data)


def nodes_and_graph(data: Any, graph: Any) -> tuple[Nodes, Graph]:
    """The nodes with their graph: the one given, or else the usual one for points or for polygons."""
    if graph is None:
        if _is_array(data):
            raise InputError("An array of values has no coordinates, so it needs a graph: graph=delaunay_graph(xy).")
        nodes = as_nodes(data)
        return nodes, usual_graph(nodes)
    nodes = bare_nodes(data)
    graph = as_graph(graph, nodes)
    if not nodes.located.any():
        return nodes if graph.xy is None else replace(nodes, xy=graph.xy, crs=graph.crs), graph
    if graph.places is None or not np.array_equal(graph.located, nodes.located):
        edges = graph.edges[nodes.located[graph.edges].all(axis=1)]
        graph = replace(graph, edges=edges, xy=nodes.xy, crs=nodes.crs, places=Places.of(nodes).of_row)
    return nodes, graph


def usual_graph(nodes: Nodes) -> Graph:
    """Contiguity for a raster's cells and for polygons, and the trimmed Delaunay graph for anything else."""
    if isinstance(nodes, Cells):
        return grid_graph(nodes)
    if nodes.are_polygons:
        from spatialclust.graph.contiguity import contiguity_graph, usual_rule

        return contiguity_graph(nodes, rule=usual_rule(nodes))
    return delaunay_graph(nodes)


def sorted_rows(nodes: Nodes, graph: Graph) -> Ints:
    """The rows with coordinates, along a space-filling curve and then by value. Without coordinates, as they are."""
    if graph.places is None:
        return np.arange(len(nodes))
    return sort_nodes(nodes, graph.places)


def space_of(nodes: Nodes, rows: Ints, metric: str | None, scale: str | None, hidden: Ints | None = None) -> Space:
    """These rows' variables, scaled. The `hidden` among them count as having no values."""
    metric = default_metric(nodes.variables, nodes.compares_series) if metric is None else metric
    values = nodes.transformed.take(rows, axis=0)
    if hidden is not None:
        values[hidden] = np.nan
    raw = values
    if nodes.censored is not None:
        censored = nodes.censored[rows]
        raw = np.where(censored == 0, values, np.copysign(np.inf, censored))
    return prepare_space(values, raw, nodes.variables, metric, scale, nodes.areas(rows))


def named_rows(nodes: Nodes, names: Sequence[Any], option: str) -> Ints:
    """The rows with these ids. A whole number is a row position, unless the ids are numbers themselves."""
    if not names:
        return np.empty(0, dtype=np.intp)
    ids = nodes.ids.str.strip()
    numbered = nodes.id_column is not None and bool(ids.str.fullmatch(r"\d+").all())
    rows: list[int] = []
    for name in names:
        if isinstance(name, Integral):
            found = np.flatnonzero((ids.str.lstrip("0") == str(name).lstrip("0")) if numbered else ids.index == name)
        else:
            found = np.flatnonzero(ids == str(name).strip())
        if not len(found):
            raise InputError(f"{option} names {name!r}, but no node has that id. The ids are {listed(ids[:4])}, ...")
        rows.extend(found)
    return np.unique(rows)
