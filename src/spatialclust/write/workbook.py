"""Tables as the sheets of an Excel workbook, in which text is never a formula or a link."""

import io
import tempfile
import traceback
from collections.abc import Callable, Mapping
from datetime import date, datetime
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from spatialclust.contract.layers import Layer
from spatialclust.errors import InputError
from spatialclust.write.columns import as_arrow, holds_moments, is_plain, largest, row_blocks, to_milliseconds

_MOST_ROWS, _MOST_COLUMNS, _MOST_LETTERS = 1_048_575, 16_384, 32_767
_FIRST_DAY = date(1900, 3, 1)  # Excel counts earlier days wrongly, or not at all


def write_workbook(layers: Mapping[str, Layer], path: Path) -> list[str]:
    """A sheet for each layer's table."""
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    notes, tables = [], {}
    for name, layer in layers.items():
        layer, renamings = layer.named(str)
        tables[name], changes = as_arrow(layer.table, _holds)
        check_fits_workbook(tables[name])
        notes += renamings + changes
    memory = io.BytesIO()
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        book = Workbook(memory, {"constant_memory": True, "tmpdir": folder, "use_zip64": True})
        for name, table in tables.items():
            _write_sheet(book, name, table)
        try:
            book.close()
        except FileCreateError as error:
            traceback.clear_frames(error.args[0].__traceback__)  # closes its archive, which would complain at exit
            raise error.args[0] from None
    path.write_bytes(memory.getbuffer())
    return notes


def _holds(column: pa.Array) -> bool:
    """Excel keeps 15 digits, and has neither infinity nor time zones."""
    kind = column.type
    if pa.types.is_integer(kind) or pa.types.is_floating(kind):
        return largest(column) < (1e15 if pa.types.is_integer(kind) else 1e308)
    if to_milliseconds(column) and not getattr(kind, "tz", None):
        return bool((pc.min(column).cast(pa.date32(), safe=False).as_py() or _FIRST_DAY) >= _FIRST_DAY)
    return is_plain(column)


def check_fits_workbook(table: pa.Table) -> None:
    """Refuse a table of `as_arrow` that is too large for a sheet."""
    texts = [column for column in table.columns if pa.types.is_large_string(column.type)]
    letters = int(max((largest(pc.utf8_length(column)) for column in texts), default=0))
    for noun, size, most in [
        ("rows", len(table), _MOST_ROWS),
        ("columns", table.num_columns, _MOST_COLUMNS),
        ("characters in a cell", letters, _MOST_LETTERS),
    ]:
        if size > most:
            raise InputError(f"There are {size:,} {noun}, but a workbook holds {most:,}. Write a .csv or .gpkg file.")


def _write_sheet(book: Any, name: str, table: pa.Table) -> None:
    sheet, bold = book.add_worksheet(name), book.add_format({"bold": True})
    sheet.freeze_panes(1, 0)
    for column, field in enumerate(table.schema):
        sheet.set_column(column, column, 20 if holds_moments(field) else min(max(len(field.name) + 2, 12), 40))
        _write_text(sheet, 0, column, field.name, bold)
    writers = [_cell_writer(book, sheet, field) for field in table.schema]
    for rows in row_blocks(f"Writing {name}", len(table)):
        for row, cells in enumerate(zip(*table[rows].to_pydict().values(), strict=True), rows.start + 1):
            for column, cell in enumerate(cells):
                if cell is not None:
                    writers[column](row, column, cell)


def _cell_writer(book: Any, sheet: Any, field: pa.Field) -> Callable[[int, int, Any], Any]:
    if holds_moments(field):
        look = book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})
        return lambda row, column, text: sheet.write_datetime(row, column, datetime.fromisoformat(text), look)
    if pa.types.is_date(field.type):
        return partial(sheet.write_datetime, cell_format=book.add_format({"num_format": "yyyy-mm-dd"}))
    if pa.types.is_large_string(field.type):
        return partial(_write_text, sheet)
    return partial(sheet.write_boolean if pa.types.is_boolean(field.type) else sheet.write_number)


def _write_text(sheet: Any, row: int, column: int, text: str, *look: Any) -> None:
    if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter takes this for its own markup, unless in pieces
        sheet.write_rich_string(row, column, text[0], text[1], text[2:], *look)
    else:
        sheet.write_string(row, column, text, *look)
