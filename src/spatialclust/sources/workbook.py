"""Spreadsheets: choosing the sheet, and reading its cells as the text that a CSV file would hold."""

from pathlib import Path
from typing import Any

import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook

from spatialclust.errors import InputError, counted, listed
from spatialclust.sources.sheet import HEAD, HeaderTest, Sheet, filled, likely_header, named_header, sheet_of_text
from spatialclust.sources.vector import choose_layer


def read_workbook(path: Path, layer: str | int | None, test: HeaderTest | None) -> Sheet:
    """Read the sheet that is named, or else the only one with a fitting header."""
    try:
        with CalamineWorkbook.from_path(str(path)) as book:
            names = book.sheet_names if layer is None else [choose_layer(path, book.sheet_names, layer)]
            grids = {
                name: [list(map(_text, row)) for row in book.get_sheet_by_name(name).to_python()] for name in names
            }
    except CalamineError as error:
        raise InputError(f'Cannot read "{path.name}" as a spreadsheet ({error}). Save it again as XLSX.') from None
    grids = {name: rows for name, rows in grids.items() if rows}
    if not grids:
        raise InputError(f'"{path.name}" is empty.')
    starts = {name: i for name, rows in grids.items() if (i := named_header(rows[:HEAD], test)) is not None}
    if len(starts) > 1:
        raise InputError(f'"{path.name}" has {len(starts)} sheets of data: {listed(starts)}. Choose one with layer.')
    name = next(iter(starts), max(grids, key=lambda name: len(grids[name]) * len(grids[name][0])))
    rows = grids[name]
    start = starts.get(name, likely_header(rows[:HEAD]))
    notes = [f'Read the sheet "{name}".'] if len(grids) > 1 else []
    if titles := sum(1 for row in rows[:start] if filled(row)):
        notes.append(f"Skipped {counted(titles, 'row')} above the header.")
    body = pd.DataFrame(rows[start + 1 :], columns=range(len(rows[start])), dtype="str")
    # Cells that were stored as numbers now have a decimal point, whatever the text cells have.
    return sheet_of_text(rows[start], body.mask(body == ""), notes, marks=".")


def _text(cell: Any) -> str:
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53 else str(cell)
