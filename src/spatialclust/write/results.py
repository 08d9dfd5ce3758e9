"""Any result's layers and tables into a file, in the format that the file's name asks for."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from spatialclust.contract.features import as_features, border_layer, node_layer
from spatialclust.contract.layers import Layer, Raster
from spatialclust.contract.model import Contract
from spatialclust.errors import InputError, counted
from spatialclust.geometry.projection import require_coordinates
from spatialclust.nodes.cells.model import Cells
from spatialclust.nodes.model import Nodes
from spatialclust.regions.clusters import Clusters
from spatialclust.write.columns import as_arrow
from spatialclust.write.files import MANY_NODES, RASTER_SUFFIXES, replacing
from spatialclust.write.formats import write_csv, write_parquet
from spatialclust.write.gdal import check_fits_shapefile, write_flatgeobuf, write_shapefile
from spatialclust.write.geojson import write_geojson
from spatialclust.write.geopackage import check_fits_geopackage, write_geopackage
from spatialclust.write.raster import write_geotiff, write_style
from spatialclust.write.workbook import check_fits_workbook, write_workbook

_ONE_LAYER = {".parquet": write_parquet, ".geojson": write_geojson, ".fgb": write_flatgeobuf, ".shp": write_shapefile}


def check_holds(path: Path, nodes: Nodes) -> None:
    """Refuse, before the work, a format that cannot hold even the input's own rows and columns."""
    suffix = path.suffix.lower()
    if isinstance(nodes, Cells):
        if suffix not in (".shp", ".xlsx"):  # a GeoPackage gets only the regions
            return
        nodes = nodes.take(np.flatnonzero(nodes.located))
    layer = node_layer(nodes, {})
    if suffix == ".gpkg":
        check_fits_geopackage("nodes", layer)
    elif suffix == ".shp":
        check_fits_shapefile(layer, as_arrow(layer.table, None)[0])
    elif suffix == ".xlsx":
        check_fits_workbook(as_arrow(layer.table, None)[0])
    if suffix not in (".csv", ".xlsx"):
        _require_geometry(layer, path)


def write_data(result: Contract, path: Path, overwrite: bool, all_edges: bool) -> list[str]:
    """Returns notes on what the format made us change."""
    if path.suffix.lower() == ".gpkg":
        return write_geopackage(result, *_all_layers(result, path, all_edges), path, overwrite)
    name, first = _first_layer(result)
    if path.suffix.lower() not in RASTER_SUFFIXES:
        with replacing(path, overwrite) as draft:
            return _write_rows(result, name, as_features(first), draft)
    if not isinstance(first, Raster):
        raise InputError(f'The result is no grid, so it cannot go to "{path.name}". End its name in .gpkg or .csv.')
    with replacing(path, overwrite) as draft:
        write_geotiff(first, draft)
    return list(write_style(first, path, overwrite))


def _write_rows(result: Contract, name: str, layer: Layer, path: Path) -> list[str]:
    suffix = path.suffix.lower()
    if suffix == ".csv":
        return write_csv(_with_coordinates(_as_written(layer)), path)
    if suffix == ".xlsx":
        tables = {key: Layer(table.frame) for key, table in result.tables.items() if key != name}
        return write_workbook({name: _with_coordinates(layer), **tables}, path)
    if layer.shapes is None:
        raise InputError(f'The result has no map, so it cannot go to "{path.name}". End its name in .csv or .gpkg.')
    _require_geometry(layer, path)
    return _ONE_LAYER[suffix](layer, path)


def _first_layer(result: Contract) -> tuple[str, Layer | Raster]:
    """With its name. It is the first table, if the result has nothing to put on a map."""
    if first := next(iter(result.layers.items()), None):
        return first
    name, table = next(iter(result.tables.items()))
    return name, Layer(table.frame)


def _all_layers(result: Contract, path: Path, all_edges: bool) -> tuple[dict[str, Layer], list[str]]:
    """The features and the tables. A raster goes in as points, unless there are regions to stand for it."""
    layers: dict[str, Layer] = {}
    notes, offered = [], result.layers
    for name in offered:
        if name == "edges" and isinstance(result, Clusters) and len(result.nodes) > MANY_NODES and not all_edges:
            layers[name] = border_layer(result)
            notes.append(
                f"Of {counted(len(result.graph.edges), 'edge')}, wrote only the {len(layers[name].table):,} that cross "
                "a border or link two parts. For all of them, pass --all-edges (all_edges=True)."
            )
        elif isinstance(layer := offered[name], Layer) or "regions" not in offered:
            layers[name] = as_features(layer)
            _require_geometry(layers[name], path)
    for name, table in result.tables.items():
        layers.setdefault(name, Layer(table.frame))  # a layer of the same name holds the table's columns already
    return layers, notes


def _require_geometry(layer: Layer, path: Path) -> None:
    if layer.nodes is not None:
        require_coordinates(layer.nodes.xy, f"{path.suffix} file")


def _as_written(layer: Layer) -> Layer:
    """The layer with the input's own spelling of the columns that were not used, such as 125.0 and TRUE."""
    if layer.nodes is None or layer.nodes.as_written is None:
        return layer
    table = layer.table.copy(deep=False)
    for name, text in layer.nodes.as_written.items():
        table.isetitem(list(table.columns).index(name), text.array)
    return replace(layer, table=table)


def _with_coordinates(layer: Layer) -> Layer:
    """The layer with columns for coordinates that only its geometry holds, for a format that has no geometry."""
    nodes = layer.nodes
    if nodes is None or nodes.coordinate_columns or not nodes.located.any():
        return layer
    numbers = (cells.to_numpy(float, na_value=np.nan) for _, cells in nodes.table.items() if cells.dtype.kind in "if")
    copies = sum(any(np.array_equal(column, axis, equal_nan=True) for axis in nodes.xy.T) for column in numbers)
    if copies >= 2:
        return layer
    names, n_theirs = ["lon", "lat"] if nodes.geographic else ["x", "y"], layer.table.shape[1] - len(layer.own)
    parts = [layer.table.iloc[:, :n_theirs], pd.DataFrame(nodes.xy, columns=names), layer.table.iloc[:, n_theirs:]]
    return replace(layer, table=pd.concat(parts, axis=1), own=(*names, *layer.own))
