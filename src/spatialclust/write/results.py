"""Results, points and graphs into files, in the format that the file's name asks for."""

from collections.abc import Mapping
from pathlib import Path
from types import MappingProxyType
from typing import Any

import numpy as np
import pandas as pd

from spatialclust.contract.layers import Layer, cluster_columns, edge_layer, node_layer, region_layer
from spatialclust.geometry.projection import require_coordinates
from spatialclust.graph.model import Graph
from spatialclust.nodes.model import Nodes
from spatialclust.regions.partition import Partition
from spatialclust.write import formats, styles
from spatialclust.write.files import REPORT_SUFFIXES, TABLE_SUFFIXES, Target, check_target, replacing
from spatialclust.write.geopackage import write_layers
from spatialclust.write.provenance import run_table

_ONE_LAYER = {".csv": formats.write_csv, ".parquet": formats.write_parquet, ".geojson": formats.write_geojson}


def write_result(
    result: Partition, path: Target, overwrite: bool = False, tables: Mapping[str, pd.DataFrame] = MappingProxyType({})
) -> tuple[str, ...]:
    """Write a GeoPackage, the nodes alone (.parquet, .geojson, .csv), or the report (.html).

    `tables` are more tables for a GeoPackage, by name. Returns notes on what the format made us change.
    """
    path = check_target(path, overwrite, TABLE_SUFFIXES + REPORT_SUFFIXES)
    if path.suffix.lower() in _ONE_LAYER:
        return write_points(result.nodes, cluster_columns(result), path, overwrite)
    with replacing(path, overwrite) as draft:
        if path.suffix.lower() == ".gpkg":
            return _write_geopackage(result, draft, tables)
        from spatialclust.report.page import report_html

        draft.write_text(report_html(result), encoding="utf-8")
        return ()


def write_points(nodes: Nodes, columns: Mapping[str, Any], path: Target, overwrite: bool = False) -> tuple[str, ...]:
    """Write every row and column of some nodes, with new columns. Returns notes on what had to change."""
    path = _check(nodes, path, overwrite)
    if path.suffix.lower() == ".csv":
        columns = {**_lost_coordinates(nodes), **columns}
    with replacing(path, overwrite) as draft:
        return _write({"nodes": node_layer(nodes, columns)}, draft, {})


def write_graph(nodes: Nodes, graph: Graph, path: Target, overwrite: bool = False) -> tuple[str, ...]:
    """Write the kept and dropped edges, with their length and status. A GeoPackage also gets the nodes."""
    path = _check(nodes, path, overwrite)
    edges = edge_layer(nodes, graph, dropped=True)
    layers = {"edges": edges}
    if path.suffix.lower() == ".gpkg":
        degree = np.bincount(graph.edges.ravel(), minlength=len(nodes))
        parts = pd.Series(graph.parts[graph.located], np.flatnonzero(graph.located)).rank(method="dense") - 1
        layers["nodes"] = node_layer(
            nodes, {"part": parts.astype("Int64").reindex(range(len(nodes))), "degree": degree}
        )
    with replacing(path, overwrite) as draft:
        return _write(layers, draft, {"edges": styles.edge_style(edges.table["status"].unique())})


def _check(nodes: Nodes, path: Target, overwrite: bool) -> Path:
    path = check_target(path, overwrite, TABLE_SUFFIXES)
    if path.suffix.lower() != ".csv":
        require_coordinates(nodes.xy, f"{path.suffix} file")
    return path


def _write(layers: Mapping[str, Layer], path: Path, qml: Mapping[str, str]) -> tuple[str, ...]:
    """Write all the layers to a GeoPackage, or the only one to another format."""
    if path.suffix.lower() in _ONE_LAYER:
        (layer,) = layers.values()
        return tuple(_ONE_LAYER[path.suffix.lower()](layer, path))
    named = {name: _for_geopackage(layer) for name, layer in layers.items()}
    write_layers({name: layer for name, (layer, _) in named.items()}, path, qml)
    return tuple(note for _, notes in named.values() for note in notes)


def _for_geopackage(layer: Layer) -> tuple[Layer, list[str]]:
    """SQLite ignores letter case, and GeoPandas would hide a column called geometry behind its own."""
    return layer.named(str.lower, reserved=("geometry",))


def _write_geopackage(result: Partition, path: Path, tables: Mapping[str, pd.DataFrame]) -> tuple[str, ...]:
    require_coordinates(result.nodes.xy, ".gpkg file")
    nodes, notes = _for_geopackage(node_layer(result.nodes, cluster_columns(result)))
    edges = edge_layer(result.nodes, result.graph, dropped=False, labels=result.labels)
    layers = {"nodes": nodes, "regions": region_layer(result), "edges": edges}
    layers |= {name: Layer(_with_index(table)) for name, table in tables.items()}
    layers["run"] = Layer(run_table(result, tuple(notes)))
    qml = {
        "nodes": styles.node_style(result.colours.tolist(), nodes.geometry_type or "", len(result.nodes)),
        "regions": styles.region_style(result.colours.tolist()),
        "edges": styles.edge_style(edges.table["status"].unique()),
    }
    return (*notes, *_write(layers, path, qml))


def _with_index(table: pd.DataFrame) -> pd.DataFrame:
    """A named index is data."""
    return table.reset_index(drop=not any(table.index.names), allow_duplicates=True)


def _lost_coordinates(nodes: Nodes) -> dict[str, Any]:
    """Coordinates that only the geometry holds, as columns, since a CSV file has no geometry."""
    held = (cells.to_numpy(float, na_value=np.nan) for _, cells in nodes.table.items() if cells.dtype.kind in "if")
    copies = sum(any(np.array_equal(column, axis, equal_nan=True) for axis in nodes.xy.T) for column in held)
    if nodes.coordinate_columns or copies >= 2 or not nodes.located.any():
        return {}
    return dict(zip(("lon", "lat") if nodes.geographic else ("x", "y"), nodes.xy.T, strict=True))
