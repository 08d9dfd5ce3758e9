"""Any result's layers and tables into a file, in the format that the file's name asks for."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from spatialclust.contract.features import as_features
from spatialclust.contract.layers import Layer, Raster
from spatialclust.contract.model import Contract
from spatialclust.errors import InputError
from spatialclust.geometry.projection import require_coordinates
from spatialclust.write import formats
from spatialclust.write.files import RASTER_SUFFIXES
from spatialclust.write.geopackage import write_layers
from spatialclust.write.raster import write_geotiff, write_style
from spatialclust.write.record import run_table


def write_data(result: Contract, path: Path) -> tuple[str, ...]:
    """Write to a path that is free. Returns notes on what the format made us change."""
    suffix = path.suffix.lower()
    if suffix == ".gpkg":
        return _write_geopackage(result, path)
    first = _first_layer(result)
    if suffix in RASTER_SUFFIXES:
        if not isinstance(first, Raster):
            raise InputError(f'The result is no grid, so it cannot go to "{path.name}". End its name in .gpkg or .csv.')
        write_geotiff(first, path)
        return ()
    layer = as_features(first)
    if suffix == ".csv":
        return tuple(formats.write_csv(_with_coordinates(layer), path))
    if layer.shapes is None:
        raise InputError(f'The result has no map, so it cannot go to "{path.name}". End its name in .csv or .gpkg.')
    _require_geometry(layer, path)
    return tuple((formats.write_parquet if suffix == ".parquet" else formats.write_geojson)(layer, path))


def write_beside(result: Contract, path: Path, overwrite: bool) -> tuple[str, ...]:
    """What goes beside a file that is now in place: a GeoTIFF's style."""
    first = _first_layer(result) if path.suffix.lower() in RASTER_SUFFIXES else None
    return write_style(first, path, overwrite) if isinstance(first, Raster) else ()


def _first_layer(result: Contract) -> Layer | Raster:
    """Or the first table, if the result has nothing to put on a map."""
    return next(iter(result.layers.values()), None) or Layer(next(iter(result.tables.values())).frame)


def _write_geopackage(result: Contract, path: Path) -> tuple[str, ...]:
    """The features, the tables and the run. A raster goes in as points, unless there are features to stand for it."""
    layers: dict[str, Layer] = {}
    for name, layer in result.layers.items():
        if isinstance(layer, Layer) or len(result.layers) == 1:
            layers[name] = as_features(layer)
            _require_geometry(layers[name], path)
    for name, table in result.tables.items():
        layers.setdefault(name, Layer(table.frame))  # a layer of the same name holds the table's columns already
    notes: list[str] = []
    for name, layer in layers.items():
        # SQLite ignores letter case, and GeoPandas would hide a column called geometry behind its own.
        layers[name], renamings = layer.named(str.lower, reserved=("geometry",))
        notes += [note for note in renamings if note not in notes]
    write_layers({**layers, "run": Layer(run_table(result, notes))}, path)
    return tuple(notes)


def _require_geometry(layer: Layer, path: Path) -> None:
    if layer.nodes is not None:
        require_coordinates(layer.nodes.xy, f"{path.suffix} file")


def _with_coordinates(layer: Layer) -> Layer:
    """The layer with columns for coordinates that only its geometry holds, since a CSV file has no geometry."""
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
