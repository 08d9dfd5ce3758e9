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
from spatialclust.sources.sheet import HeaderTest, Sheet, distinct_names
from spatialclust.sources.vector import choose_layer, local_path, read_vector

_TEXT = (".csv", ".tsv", ".txt", ".dat", ".xyz", ".psv", ".rdb", ".asc", ".prn")
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_PARQUET = (".parquet", ".geoparquet", ".pq")


def read_source(source: Any, layer: str | int | None = None, test: HeaderTest | None = None) -> Sheet:
    """Read a source that has rows. `test` recognises its header, where titles may come before it."""
    if isinstance(source, pd.DataFrame):
        _refuse_layer(layer, "A DataFrame")
        sheet, name = _of_frame(source), "The table"
    elif isinstance(source, str | Path):
        path = local_path(source)
        try:
            sheet, name = _of_file(path, layer, test), f'"{path.name}"'
        except (OSError, EOFError, zlib.error, zipfile.BadZipFile, pa.ArrowException) as error:
            raise InputError(f'Cannot read "{path.name}" ({error}). Check that it is whole and readable.') from None
    else:
        raise InputError(f"Cannot read a {type(source).__name__}. Give a file's path, a DataFrame or a GeoDataFrame.")
    if not len(sheet.table):
        raise InputError(f"{name} is empty: it has no rows of data.")
    return sheet


def _of_file(path: Path, layer: str | int | None, test: HeaderTest | None) -> Sheet:
    suffix = path.suffix.lower()
    if path.is_file() and not path.stat().st_size:
        raise InputError(f'"{path.name}" is empty.')
    if suffix in _WORKBOOKS:
        from spatialclust.sources.workbook import read_workbook

        return read_workbook(path, layer, test)
    if suffix in _PARQUET:
        _refuse_layer(layer, "A Parquet file")
        return _of_frame(_read_parquet(path))
    if (text := _text_of(path, layer)) is not None:
        from spatialclust.sources.delimited import read_delimited

        return read_delimited(text, path.name, test)
    return _of_frame(read_vector(path, layer))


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

    if b"geo" not in (pyarrow.parquet.read_schema(path).metadata or {}):
        return pd.read_parquet(path)
    import geopandas

    return geopandas.read_parquet(path)


def _of_frame(frame: pd.DataFrame) -> Sheet:
    notes: list[str] = []
    geometry = crs = None
    if (active := getattr(frame, "active_geometry_name", None)) is not None and active in frame:
        geometry, crs = np.asarray(frame.geometry.array), frame.crs
        frame = frame.drop(columns=active)
    # An index that is named, or is not a count, holds ids or times.
    named = [name for name in frame.index.names if name is not None]
    keep = not set(named) <= set(frame.columns) if named else frame.index.dtype.kind not in "iu"
    # A copy also joins up a frame of many columns, which pandas would otherwise warn of.
    table = pd.DataFrame(frame).copy(deep=keep).reset_index(drop=not keep, allow_duplicates=True)
    table.columns = distinct_names(table.columns, notes)
    return Sheet(table, geometry, crs, notes=tuple(notes))


def _refuse_layer(layer: str | int | None, kind: str) -> None:
    if layer is not None:
        raise InputError(f"{kind} has no layers, so layer={layer!r} does not apply. Leave it out.")
