"""One layer as CSV or GeoParquet."""

from __future__ import annotations

from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from spatialclust.contract.layers import Layer
from spatialclust.errors import counted
from spatialclust.write.columns import as_arrow, is_mixed, is_plain, row_blocks

_FORMULA = r"^(?:\s*[=+\-@]|[\t\r])"
_HARMLESS = r"^\s*[+-](?:(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][+-]?\d+)?)?\s*$"  # a signed number, or a sign alone


def write_csv(layer: Layer, path: Path) -> list[str]:
    """UTF-8, commas and decimal points. Text that a spreadsheet would run gets a leading apostrophe."""
    from pyarrow import csv as arrow_csv

    layer, notes = layer.named(str)
    table, _ = as_arrow(layer.table, None)
    header, guarded = _guarded(pa.array(table.column_names, "large_string"))
    needs_quotes = table.num_columns == 1  # or an empty cell would be a blank line
    columns = table.columns
    for position, column in enumerate(columns):
        if pa.types.is_large_string(column.type):
            columns[position], count = _guarded(column)
            guarded += count
            needs_quotes |= bool(pc.any(pc.match_substring_regex(column, '[,"\r\n]')).as_py())
    table = pa.table(columns, names=table.column_names)
    options = arrow_csv.WriteOptions(include_header=False, quoting_style="needed" if needs_quotes else "none")
    with path.open("wb") as file:
        # Arrow would quote every name.
        file.write(pd.DataFrame(columns=header.to_pylist()).to_csv(index=False, lineterminator="\n").encode())
        for rows in row_blocks("Writing rows", len(table)):
            arrow_csv.write_csv(table[rows], file, options)
    if guarded:
        notes.append(f"Put an apostrophe before {counted(guarded, 'cell')} that a spreadsheet would run as a formula.")
    return notes


def write_parquet(layer: Layer, path: Path) -> list[str]:
    """GeoParquet, in the layer's own CRS."""
    from geopandas import GeoDataFrame

    layer, notes = layer.named(str, reserved=("geometry",))
    table = layer.table.copy(deep=False)
    text, changes = as_arrow(table[[name for name in table if not _has_one_type(table[name])]], is_plain)
    for name in text.column_names:
        table[name] = text[name].to_pandas().array
    assert layer.shapes is not None
    frame = GeoDataFrame(table, geometry=layer.shapes(slice(None)), crs=layer.crs)
    with path.open("wb") as file:
        frame.to_parquet(file, index=False)
    return notes + changes


def _has_one_type(cells: pd.Series) -> bool:
    if cells.dtype.name == "geometry":
        return True
    try:
        kind = pa.array(cells, from_pandas=True).type
    except (pa.ArrowException, TypeError, ValueError, OverflowError):
        return False
    if cells.dtype == object and pa.types.is_timestamp(kind):  # a column of Parquet has one time zone
        return len({cell.tzinfo for cell in cells.dropna()}) == 1
    return not is_mixed(cells)


def _guarded(text: pa.Array) -> tuple[pa.Array, int]:
    risky = pc.match_substring_regex(text, _FORMULA)
    if not pc.any(risky).as_py():
        return text, 0
    risky = pc.and_not(risky, pc.match_substring_regex(text, _HARMLESS))
    return pc.if_else(risky, pc.utf8_replace_slice(text, 0, 0, "'"), text), pc.sum(risky).as_py()
