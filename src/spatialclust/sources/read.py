"""Any file or DataFrame as a Sheet."""

import gzip
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from spatialclust.errors import InputError
from spatialclust.sources.netcdf import read_netcdf, read_stations
from spatialclust.sources.paths import choose_layer, path_and_layer
from spatialclust.sources.sheet import HeaderTest, Sheet, distinct_names, of_arrow
from spatialclust.sources.vector import read_vector

_TEXT = (".csv", ".tsv", ".txt", ".dat", ".xyz", ".psv", ".rdb", ".asc", ".prn")
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_PARQUET = (".parquet", ".geoparquet", ".pq")
_NETCDF = (".nc", ".nc4", ".cdf")


def read_source(
    source: Any, layer: str | int | None = None, test: HeaderTest | None = None, encoding: str | None = None
) -> Sheet:
    """Read a source that has rows. `test` recognises its header, where titles may come before it."""
    if isinstance(source, pd.DataFrame):
        _refuse_layer(layer, "A DataFrame")
        sheet, name = _of_frame(source), "The table"
    elif isinstance(source, str | Path):
        path, layer = path_and_layer(source, layer)
        try:
            sheet, name = _of_file(path, layer, test, encoding), f'"{path.name}"'
        except (OSError, EOFError, zlib.error, zipfile.BadZipFile, pa.ArrowException) as error:
            raise InputError(f'Cannot read "{path.name}" ({error}). Check that it is whole and readable.') from None
    elif type(source).__module__.startswith("xarray."):
        _refuse_layer(layer, "An xarray object")
        sheet, name = read_stations(source, "The xarray object"), "The xarray object"
    else:
        raise InputError(f"Cannot read a {type(source).__name__}. Give a file's path, a DataFrame or a GeoDataFrame.")
    if not len(sheet.table):
        raise InputError(f"{name} is empty: it has no rows of data.")
    return sheet


def _of_file(path: Path, layer: str | int | None, test: HeaderTest | None, encoding: str | None) -> Sheet:
    suffix = path.suffix.lower()
    if path.is_file() and not path.stat().st_size:
        raise InputError(f'"{path.name}" is empty.')
    if suffix in _WORKBOOKS:
        from spatialclust.sources.workbook import read_workbook

        return read_workbook(path, layer, test)
    if suffix in _PARQUET:
        _refuse_layer(layer, "A Parquet file")
        return _of_frame(_read_parquet(path.absolute()))  # Arrow takes "12:00.parquet" for a URI
    if suffix in _NETCDF:
        _refuse_layer(layer, "A NetCDF file")
        return read_netcdf(path)
    if (text := _text_of(path, layer)) is not None:
        from spatialclust.sources.delimited import read_delimited

        return read_delimited(text, path.name, test, encoding)
    return read_vector(path, layer, encoding)


def _text_of(path: Path, layer: str | int | None) -> bytes | None:
    """The bytes of a text table, which may be compressed; None for any other file."""
    suffix = path.suffix.lower()
    if suffix == ".zip":
        with zipfile.ZipFile(path) as archive:
            names = [name for name in archive.namelist() if not name.startswith("__MACOSX")]
            tables = [name for name in names if name.lower().endswith((".csv", ".tsv"))]
            spatial = any(name.lower().endswith((".shp", ".gpkg", ".geojson")) for name in names)
            return archive.read(choose_layer(path, tables, layer)) if tables and not spatial else None
    if suffix == ".tab" and not path.read_bytes().lower().startswith(b"!table"):  # MapInfo's files share the suffix
        suffix = ".tsv"
    if path.is_dir() or suffix not in (*_TEXT, ".gz", ""):
        return None
    _refuse_layer(layer, "A text file")
    return gzip.decompress(path.read_bytes()) if suffix == ".gz" else path.read_bytes()


def _read_parquet(path: Path) -> pd.DataFrame:
    import pyarrow.parquet

    schema = pyarrow.parquet.read_schema(path)
    if b"geo" in (schema.metadata or {}):
        import geopandas

        frame = geopandas.read_parquet(path)
    else:
        with pyarrow.parquet.ParquetFile(path) as file:  # which needs far less memory than read_table for a wide one
            frame = file.read().to_pandas(split_blocks=True, self_destruct=True)
    # pandas makes floats of integers with nulls, and objects of dates and of flags with nulls.
    changed = [
        field.name
        for field in schema
        if field.name in frame.columns
        and (pa.types.is_integer(field.type) or pa.types.is_boolean(field.type) or pa.types.is_date(field.type))
        and frame[field.name].dtype.kind in "fO"
    ]
    if changed:
        frame[changed] = of_arrow(pyarrow.parquet.read_table(path, columns=changed)).set_axis(frame.index)
    return frame


def _of_frame(frame: pd.DataFrame) -> Sheet:
    notes: list[str] = []
    geometry = crs = None
    if (active := getattr(frame, "active_geometry_name", None)) is not None and active in frame:
        geometry, crs = np.asarray(frame.geometry.array), frame.crs
        frame = frame.drop(columns=active)
    # An index that is named, or is not a count, holds ids or times.
    named = [name for name in frame.index.names if name is not None]
    keep = not set(named) <= set(frame.columns) if named else frame.index.dtype.kind not in "iu"
    table = pd.DataFrame(frame).reset_index(drop=True)
    if keep:
        table = pd.concat([pd.DataFrame(index=frame.index).reset_index(allow_duplicates=True), table], axis=1)
    table.columns = distinct_names(table.columns, notes)
    return Sheet(table, geometry, crs, notes=tuple(notes))


def _refuse_layer(layer: str | int | None, kind: str) -> None:
    if layer is not None:
        raise InputError(f"{kind} has no layers, so layer={layer!r} does not apply. Leave it out.")
