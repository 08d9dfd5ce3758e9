"""The usual layers: nodes, regions and edges, each with its geometry."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import shapely

from spatialclust.arrays import Ints, Shapes
from spatialclust.contract.layers import Layer, LazyLayers, Ramp, Raster, Style
from spatialclust.geometry import globe
from spatialclust.geometry.lengths import edge_lengths, western_edge
from spatialclust.graph.model import Graph, edge_keys
from spatialclust.nodes.model import Nodes
from spatialclust.nodes.read import point_nodes
from spatialclust.regions.clusters import Clusters
from spatialclust.regions.colours import EDGE_COLOURS
from spatialclust.regions.summary import id_and_name

if TYPE_CHECKING:
    from geopandas import GeoDataFrame

_MOST_HOVERED = 6  # variables
_TYPES = {0: "Point", 1: "LineString", 3: "Polygon", 4: "MultiPoint", 5: "MultiLineString", 6: "MultiPolygon"}
_MULTIPLES = {0: 4, 1: 5, 3: 6}


def cluster_layers(result: Clusters) -> LazyLayers:
    """The nodes with their clusters, the regions, and the edges."""

    def nodes() -> Layer:
        hover = [] if result.nodes.compares_series else result.telling_columns(_MOST_HOVERED).tolist()
        colours = dict(enumerate(result.colours.tolist()))
        style = Style("cluster", colours, "representative", "represented_by", hover=hover, land=result.graph.land)
        return node_layer(result.nodes, cluster_columns(result), style)

    return LazyLayers(
        nodes=nodes,
        regions=lambda: region_layer(result),
        edges=lambda: edge_layer(result.nodes, result.graph, dropped=False, labels=result.labels),
    )


def cluster_columns(result: Clusters) -> dict[str, Any]:
    """What a clustering adds to each node."""
    clustered = result.labels >= 0
    representative = np.zeros(len(clustered), dtype=np.bool_)
    representative[result.representatives] = True
    served = id_and_name(result.nodes, result.representatives[result.labels], "representative")
    served = {name: cells.convert_dtypes().where(clustered) for name, cells in served.items()}
    return {
        "cluster": pd.arrays.IntegerArray(result.labels.astype(np.int64), ~clustered),
        "representative": representative,
        "represented_by": served.pop("representative"),
        **served,
        **result.columns,
    }


def node_layer(nodes: Nodes, columns: Mapping[str, Any], style: Ramp | Style | None = None) -> Layer:
    """Every input row and column, then the new columns."""
    added = pd.DataFrame({name: getattr(values, "array", values) for name, values in columns.items()})
    table = pd.concat([nodes.table.reset_index(drop=True).reindex(range(len(nodes))), added], axis=1)
    if nodes.shapes is not None:
        return Layer(
            table, tuple(added), nodes.shapes.__getitem__, _geometry_type(nodes.shapes), nodes.crs, style, nodes
        )

    def points(rows: slice) -> Shapes:
        return np.where(nodes.located[rows], shapely.points(nodes.xy[rows]), np.array(None))

    return Layer(table, tuple(added), points, "Point", nodes.crs, style, nodes)


def as_features(layer: Layer | Raster) -> Layer:
    """A layer as it is, or a raster as a point at the centre of each cell."""
    if isinstance(layer, Layer):
        return layer
    if layer.points:
        return layer.points()
    centres = replace(point_nodes(layer.grid.centres()), crs=layer.crs)
    return node_layer(centres, {name: band.ravel() for name, band in layer.bands.items()})


def as_geodataframe(layer: Layer | Raster) -> GeoDataFrame:
    """The layer's table and geometry, on the input's own index if it has the input's rows."""
    from geopandas import GeoDataFrame

    features, _ = as_features(layer).named(str, reserved=("geometry",))
    assert features.shapes is not None
    table = features.table
    if features.nodes is not None and (index := features.nodes.index) is not None:
        moved_in = [name for name in index.names if name in table and name not in features.own]  # by the reading
        table = table.drop(columns=moved_in).set_axis(index)
    return GeoDataFrame(table, geometry=features.shapes(slice(None)), crs=features.crs)


def region_layer(result: Clusters) -> Layer:
    """The summary, with each region as a multipolygon."""
    parts, cluster = globe.polygons_of(result.regions.geometry.to_numpy())
    shapes = shapely.multipolygons(parts, indices=cluster, out=np.full(result.k, None))
    style = Style("cluster", dict(enumerate(result.colours.tolist())), label="cluster")
    return Layer(result.summary, (), shapes.__getitem__, "MultiPolygon", result.nodes.crs, style)


def border_layer(result: Clusters) -> Layer:
    """Only the edges that cross a border, and the links."""
    graph, labels = result.graph, result.labels
    crossing = graph.edges[labels[graph.edges[:, 0]] != labels[graph.edges[:, 1]]]
    inner_links = graph.links[labels[graph.links[:, 0]] == labels[graph.links[:, 1]]]
    return _edge_layer(result.nodes, {"kept": np.concatenate([crossing, inner_links])}, graph.links, labels)


def edge_layer(nodes: Nodes, graph: Graph, *, dropped: bool, labels: Ints | None = None) -> Layer:
    """The graph's edges, and on request those that filters dropped, with their length and status."""
    return _edge_layer(nodes, {"kept": graph.edges, **(graph.dropped if dropped else {})}, graph.links, labels)


def _edge_layer(nodes: Nodes, groups: Mapping[str, Ints], links: Ints, labels: Ints | None) -> Layer:
    edges = np.concatenate(list(groups.values()))
    status = np.repeat(np.arange(len(groups)), [len(group) for group in groups.values()])
    if len(links):
        linked = np.isin(edge_keys(edges), edge_keys(links))
        restored = linked & (status > 0)  # a filter dropped it, and a link put it back: it is listed once
        edges, status = edges[~restored], np.where(linked, len(groups), status)[~restored]
    table = pd.DataFrame(id_and_name(nodes, edges[:, 0], "source") | id_and_name(nodes, edges[:, 1], "target"))
    table["length"] = edge_lengths(nodes.xy, nodes.crs, edges)
    table["status"] = pd.Categorical.from_codes(status, pd.Index([*groups, "link"]))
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

    style = Style("status", {name: EDGE_COLOURS[name] for name in ["kept", *table["status"].unique()]}, faint=["kept"])
    return Layer(table, (), lines, "MultiLineString" if wraps else "LineString", nodes.crs, style)


def _geometry_type(shapes: Shapes) -> str:
    """GDAL's name for the type that all the shapes have. Among multipolygons, a polygon counts as one."""
    types = set(np.unique(shapely.get_type_id(shapes)).tolist()) - {-1}
    types -= {single for single, multiple in _MULTIPLES.items() if multiple in types}
    name = _TYPES.get(types.pop()) if len(types) == 1 else None
    if name is None:
        return "Unknown"
    return f"{name} Z" if shapely.has_z(shapes).any() else name
