"""The tables that files hold: nodes, regions and edges, each with its geometry."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import shapely

from spatialclust.arrays import Ints, Shapes
from spatialclust.geometry import globe
from spatialclust.geometry.lengths import edge_lengths, western_edge
from spatialclust.graph.model import Graph, edge_keys
from spatialclust.names import free_names
from spatialclust.nodes.model import Nodes
from spatialclust.regions.partition import Partition
from spatialclust.regions.summary import node_names

if TYPE_CHECKING:
    from pyproj import CRS

_TYPES = {0: "Point", 1: "LineString", 3: "Polygon", 4: "MultiPoint", 5: "MultiLineString", 6: "MultiPolygon"}


@dataclass(frozen=True, eq=False)
class Layer:
    """A table whose `own` columns are ours, and the rest the user's. `shapes` makes a slice of rows' geometry."""

    table: pd.DataFrame
    own: tuple[str, ...] = ()
    shapes: Callable[[slice], Shapes] | None = None
    geometry_type: str | None = None
    crs: CRS | None = None

    def named(self, fold: Callable[[str], str], reserved: tuple[str, ...] = ()) -> tuple[Layer, list[str]]:
        """The layer with names that a format can tell apart, and a note on each that changed. Ours come last."""
        names = [str(name) for name in self.table.columns[: self.table.shape[1] - len(self.own)]]
        free = free_names(names, [*self.own, *reserved], "input", fold)
        notes = [f'Wrote the column "{old}" as "{new}".' for old, new in zip(names, free, strict=True) if old != new]
        return replace(self, table=self.table.set_axis([*free, *self.own], axis=1)), notes


def cluster_columns(result: Partition) -> dict[str, Any]:
    """What a clustering adds to each node."""
    clustered = result.labels >= 0
    representative = np.zeros(len(clustered), dtype=np.bool_)
    representative[result.representatives] = True
    names = node_names(result.nodes, result.representatives[result.labels]).convert_dtypes()
    return {
        "cluster": pd.arrays.IntegerArray(result.labels.astype(np.int64), ~clustered),
        "representative": representative,
        "represented_by": names.where(clustered),
        **result.columns,
    }


def node_layer(nodes: Nodes, columns: Mapping[str, Any]) -> Layer:
    """Every input row and column, then the new columns."""
    added = pd.DataFrame({name: getattr(values, "array", values) for name, values in columns.items()})
    table = pd.concat([nodes.table.reset_index(drop=True).reindex(range(len(nodes))), added], axis=1)
    if nodes.shapes is not None:
        return Layer(table, tuple(added), nodes.shapes.__getitem__, _geometry_type(nodes.shapes), nodes.crs)

    def points(rows: slice) -> Shapes:
        return np.where(nodes.located[rows], shapely.points(nodes.xy[rows]), np.array(None))

    return Layer(table, tuple(added), points, "Point", nodes.crs)


def region_layer(result: Partition) -> Layer:
    """The summary, with each region as a multipolygon."""
    parts, cluster = globe.polygons_of(result.regions.geometry.to_numpy())
    shapes = shapely.multipolygons(parts, indices=cluster, out=np.full(result.k, None))
    return Layer(result.summary, (), shapes.__getitem__, "MultiPolygon", result.nodes.crs)


def edge_layer(nodes: Nodes, graph: Graph, *, dropped: bool, labels: Ints | None = None) -> Layer:
    """The graph's edges, and on request those that filters dropped, with their length and status."""
    groups = {"kept": graph.edges, **(graph.dropped if dropped else {})}
    edges = np.concatenate(list(groups.values()))
    status = np.repeat(np.arange(len(groups)), [len(group) for group in groups.values()])
    if len(graph.links):
        links = edge_keys(graph.links)
        status[np.isin(edge_keys(edges), links)] = -1  # its dropped twin, if any, goes below
        keep = (status >= 0) | (np.arange(len(edges)) < len(graph.edges))
        edges, status = edges[keep], status[keep]
    table = pd.DataFrame({"source": node_names(nodes, edges[:, 0]), "target": node_names(nodes, edges[:, 1])})
    table["length"] = edge_lengths(nodes.xy, nodes.crs, edges)
    table["status"] = pd.Categorical.from_codes(status % (len(groups) + 1), pd.Index([*groups, "link"]))
    if labels is not None:
        table["border"] = labels[edges[:, 0]] != labels[edges[:, 1]]
    wraps = nodes.geographic and bool((np.abs(np.diff(nodes.xy[edges, 0])) > 180).any())

    def lines(rows: slice) -> Shapes:
        shapes, placed = np.full(len(edges[rows]), None), nodes.located[edges[rows]].all(axis=1)
        segments = nodes.xy[edges[rows][placed]]
        if wraps:
            segments, edge = globe.cut_at_seam(segments, western_edge(nodes.xy[:, 0]))
            order = np.argsort(edge, kind="stable")
            shapes[placed] = shapely.multilinestrings(shapely.linestrings(segments[order]), indices=edge[order])
        else:
            shapes[placed] = shapely.linestrings(segments)
        return shapes

    return Layer(table, (), lines, "MultiLineString" if wraps else "LineString", nodes.crs)


def _geometry_type(shapes: Shapes) -> str:
    """GDAL's name for the type that all the shapes have."""
    types = set(np.unique(shapely.get_type_id(shapes)).tolist()) - {-1}
    name = _TYPES.get(types.pop()) if len(types) == 1 else None
    return "Unknown" if name is None else name + " Z" * bool(shapely.has_z(shapes).any())
