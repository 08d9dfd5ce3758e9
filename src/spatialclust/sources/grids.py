"""Telling grids from tables, and opening any of them as one Stack."""

import re
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from spatialclust.errors import InputError
from spatialclust.sources.gridded import as_dataset, grid_dims, read_gridded
from spatialclust.sources.paths import path_and_layer
from spatialclust.sources.raster import is_raster, read_raster
from spatialclust.sources.stack import Stack, stacked

_NETCDF = (".nc", ".nc4", ".cdf")
_RASTERS = (".tif", ".tiff", ".img", ".jp2", ".bil", ".grib", ".grib2", ".grb", ".grb2")
_TABLES = (
    *(".csv", ".tsv", ".xyz", ".psv", ".rdb", ".prn", ".gz", ".zip", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"),
    *(".parquet", ".geoparquet", ".pq", ".shp", ".dbf", ".geojson", ".json", ".fgb", ".kml", ".kmz", ".gml", ".gpx"),
    *(".tab", ".mif", ".gdb", ".sqlite"),
)
_TEXT = (".asc", ".txt", ".dat", "")


def holds_grid(source: Any, layer: str | int | None = None, x: str | None = None, y: str | None = None) -> bool:
    """Whether a source is a raster, a grid in NetCDF or xarray, or a list of those."""
    if isinstance(source, list | tuple):
        return bool(source) and all(isinstance(each, str | Path) or _is_xarray(each) for each in source)
    if isinstance(source, str | Path):
        source, layer = path_and_layer(source, layer)
        if source.suffix.lower() not in _NETCDF:
            return _is_raster_file(source, layer)
    elif not _is_xarray(source):
        return False
    with as_dataset(source) as dataset:
        return grid_dims(dataset, x, y) is not None


def open_grids(sources: Sequence[Any], layer: str | int | None, x: str | None, y: str | None) -> Stack:
    """The bands of some sources that share one grid."""
    return stacked([_open(source, layer, x, y, several=len(sources) > 1) for source in sources])


def _open(source: Any, layer: str | int | None, x: str | None, y: str | None, *, several: bool) -> Stack:
    if several and not holds_grid(source, layer, x, y):
        name = f'"{Path(source).name}"' if isinstance(source, str | Path) else f"A {type(source).__name__}"
        raise InputError(f"{name} is no raster, and only rasters can be stacked. To add columns to a table, use join.")
    if isinstance(source, str | Path):
        source, layer = path_and_layer(source, layer)
        if source.suffix.lower() not in _NETCDF:
            if x is not None or y is not None:
                raise InputError("A raster says where its cells lie, so x and y do not apply. Leave them out.")
            return read_raster(source, layer, prefixed=several)
    return read_gridded(source, layer, x, y)


def _is_xarray(source: Any) -> bool:
    return type(source).__module__.startswith("xarray.")


def _is_raster_file(path: Path, layer: str | int | None) -> bool:
    """GDAL is asked only where the name and the first bytes leave it open, since it would read many tables as grids."""
    suffix = path.suffix.lower()
    if suffix in _RASTERS or suffix in _TABLES:
        return suffix in _RASTERS
    if suffix == ".gpkg":
        return _has_tiles(path, layer)
    if path.is_dir():
        return (suffix == ".zarr" or (path / "hdr.adf").exists()) and is_raster(path)
    try:
        with path.open("rb") as file:
            head = file.read(2048)
    except OSError:
        return False
    if b"<VRTDataset" in head or re.match(rb"\s*(ncols|north:)\s+[-\d]", head, re.IGNORECASE):
        return True
    return (suffix not in _TEXT or path.with_suffix(".hdr").exists() or head.startswith(b"II*")) and is_raster(path)


def _has_tiles(path: Path, layer: str | int | None) -> bool:
    """Whether a GeoPackage's chosen layer is a raster, or else all of its layers with a place on the map are."""
    try:
        # Immutable, or SQLite would leave files beside one in write-ahead mode. GDAL then reads it properly.
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?immutable=1", uri=True)) as package:
            kinds = dict(package.execute("SELECT table_name, data_type FROM gpkg_contents"))
    except sqlite3.Error:
        return False
    found = {kinds[layer]} if layer in kinds else set(kinds.values()) - {"attributes"}
    return bool(found) and found <= {"tiles", "2d-gridded-coverage"}
