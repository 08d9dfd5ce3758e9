"""A table's columns in Arrow's types, and as text where a format has no type that holds their values."""

import json
from collections.abc import Callable, Iterator
from datetime import date, time
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from spatialclust.errors import listed
from spatialclust.work import blocks, steps

Holds = Callable[[pa.Array], bool]
"""Whether a format has a type for a column."""

_BLOCK = 50_000  # rows; Ctrl-C gets its turn between blocks
_EXACT_DIGITS = 15  # of a decimal number in double precision
_MOMENTS = {"GDAL:OGR:type": "DateTime"}  # makes GDAL's field for a column of ISO 8601 text a date and time


def as_arrow(table: pd.DataFrame, holds: Holds | None) -> tuple[pa.Table, list[str]]:
    """The table in types that a format holds, and a note on the columns that became text.

    Dates with times become ISO 8601 text, marked for `holds_moments`, since only text keeps each cell's own time zone.
    `holds` is None for a format of text, where it takes no note to say that a column is text.
    """
    fields, columns, changed = [], [], []
    for name, cells in table.items():
        column, metadata = _column(cells), None
        if column is not None and pa.types.is_timestamp(column.type):
            fits = holds is None or holds(column)
            column, metadata = _moments(cells), _MOMENTS if fits else None
        else:
            fits = column is not None and (is_plain(column) if holds is None else holds(column))
            column = column if fits else _text(cells if column is None else pd.Series(column.to_pylist(), dtype=object))
        assert column is not None
        fields.append(pa.field(str(name), column.type, metadata=metadata))
        columns.append(column)
        if not fits and holds:
            changed.append(f'"{name}"')
    notes = (
        [f"Wrote {listed(changed, 40)} as text, since the format has no type that holds the values."] if changed else []
    )
    return pa.table(columns, schema=pa.schema(fields)), notes


def holds_moments(field: pa.Field) -> bool:
    """Whether a column of `as_arrow` has dates with times."""
    return bool(field.metadata)


def is_plain(column: pa.Array) -> bool:
    """Whether a column has flags, text, or numbers that fit 64 signed bits."""
    kind = column.type
    return bool(pa.types.is_signed_integer(kind) or kind in (pa.bool_(), pa.float32(), pa.float64(), pa.large_string()))


def to_milliseconds(column: pa.Array) -> bool:
    """Whether a column has dates, or dates with times no finer than GDAL and spreadsheets keep."""
    if not pa.types.is_timestamp(column.type):
        return bool(pa.types.is_date(column.type))
    return bool(column.cast(pa.timestamp("ms", column.type.tz), safe=False).cast(column.type).equals(column))


def gdal_holds(column: pa.Array) -> bool:
    """Whether a GeoPackage or a FlatGeobuf has a type for a column.

    FlatGeobuf has none for a date alone, but its dates and times are ISO 8601 text, which may be only a date.
    """
    return is_plain(column) or to_milliseconds(column) or pa.types.is_binary(column.type)


def largest(column: pa.Array) -> float:
    """The greatest size of the numbers in a column, whatever their sign."""
    return float(max(abs(end or 0) for end in pc.min_max(column).as_py().values()))


def row_blocks(title: str, n_rows: int) -> Iterator[slice]:
    """The rows a block at a time, with progress."""
    return (slice(start, stop) for start, stop in steps(title, blocks(n_rows, _BLOCK)))


def _column(cells: pd.Series) -> pa.Array | None:
    """The simplest type that keeps the values. None if no one type does."""
    try:
        column = pa.array(cells, from_pandas=True)
    except (pa.ArrowException, TypeError, ValueError, OverflowError):
        return None
    if isinstance(column, pa.ChunkedArray):
        column = column.combine_chunks()
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    kind = column.type
    if isinstance(kind, pa.BaseExtensionType) or is_mixed(cells):
        return None
    if pa.types.is_null(kind) or pa.types.is_string(kind) or pa.types.is_string_view(kind):
        return column.cast(pa.large_string())
    if pa.types.is_large_binary(kind) or pa.types.is_fixed_size_binary(kind):
        return column.cast(pa.binary())
    if pa.types.is_unsigned_integer(kind) and largest(column) < 2**63:
        return column.cast(pa.int64())
    if pa.types.is_decimal(kind) and kind.precision <= _EXACT_DIGITS:
        return column.cast(pa.string()).cast(pa.float64())  # the direct cast does not give the nearest float
    return column.cast(pa.float32()) if pa.types.is_float16(kind) else column


def is_mixed(cells: pd.Series) -> bool:
    """Whether the cells are of several kinds, which Arrow would turn into the first one's, as a time into a date."""
    if cells.dtype != object:
        return False
    kinds = {float if isinstance(cell, int | np.number) else type(cell) for cell in cells.dropna()}
    return len(kinds) > 1


def _moments(cells: pd.Series) -> pa.Array:
    if isinstance(cells.dtype, np.dtype) and cells.dtype.kind == "M":  # no time zone, so NumPy can do it
        text = pa.array(np.datetime_as_string(cells.to_numpy()), pa.large_string(), mask=cells.isna().to_numpy())
        return pc.replace_substring_regex(text, r"\.0+$", "")
    return _text(cells)


def _text(cells: pd.Series) -> pa.Array:
    missing = cells.isna().tolist()
    return pa.array([None if gap else _spelled(cell) for cell, gap in zip(cells, missing, strict=True)], "large_string")


def _spelled(cell: Any) -> str:
    if isinstance(cell, date | time):
        return cell.isoformat()
    if isinstance(cell, bytes):
        return cell.hex()
    if isinstance(cell, list | dict):
        return json.dumps(cell, default=_spelled, ensure_ascii=False)
    return str(cell)
