"""Spreadsheets: choosing the sheet, and finding the table among its cells."""

import re
import zipfile
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from spatialclust.errors import InputError, counted, listed
from spatialclust.sources.paths import choose_layer
from spatialclust.sources.sheet import HEAD, HeaderTest, Sheet, data_cells, filled, likely_header, named_header

_FORMULA = re.compile(rb"<c ([^>]*)>\s*<f\b[^>]*?(?:/>|>[^<]*</f>)\s*(?:<v>([^<]*)</v>)?")


def read_workbook(path: Path, layer: str | int | None, test: HeaderTest | None) -> Sheet:
    """Read the sheet that is named, or else the only visible one with a fitting header."""
    try:
        with CalamineWorkbook.from_path(str(path)) as book:
            several = len(book.sheet_names) > 1
            visible = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
            names = visible if layer is None else [choose_layer(path, book.sheet_names, layer)]
            grids = {name: book.get_sheet_by_name(name, load_merged_cells=False).to_python() for name in names}
    except CalamineError as error:
        raise InputError(f'Cannot read "{path.name}" as a spreadsheet ({error}). Save it again as XLSX.') from None
    grids = {name: rows for name, rows in grids.items() if rows}
    if not grids:
        raise InputError(f'"{path.name}" is empty.')
    heads = {name: [list(map(_text, row)) for row in rows[:HEAD]] for name, rows in grids.items()}
    starts = {name: i for name, rows in heads.items() if (i := named_header(rows, test)) is not None}
    if len(starts) > 1:
        raise InputError(f'"{path.name}" has {len(starts)} sheets of data: {listed(starts)}. Choose one with layer.')
    name = next(iter(starts), max(grids, key=lambda name: len(grids[name]) * len(grids[name][0])))
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        _refuse_unsaved_formulas(path, name)
    head = heads[name]
    start = starts.get(name, likely_header(head))
    notes = [f'Read the sheet "{name}".'] if several and layer is None else []
    if titles := sum(1 for row in head[:start] if filled(row)):
        notes.append(f"Skipped {counted(titles, 'row')} above the header.")
    stored = pd.DataFrame(grids[name][start + 1 :], columns=range(len(head[start])), dtype=object)
    text = stored.map(_text).astype("str")
    columns, text = data_cells(head[start], text.mask(text == ""), notes)
    table = pd.DataFrame({column: _as_stored(text[i], stored[i]) for column, i in zip(columns, text, strict=True)})
    # Cells that were stored as numbers now have a decimal point, whatever the text cells have.
    return Sheet(table.reset_index(drop=True), marks=".", notes=tuple(notes), is_text=True)


def _text(cell: Any) -> str:
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53 else str(cell)


def _as_stored(text: pd.Series, stored: pd.Series) -> pd.Series:
    """A column of fractions or of dates in its own type. Whole numbers lose nothing as text."""
    cells = stored[text.dropna().index]
    kind = pd.api.types.infer_dtype(cells)
    if kind in ("floating", "mixed-integer-float") and text.str.contains("[.e]").any():
        return cells.astype("float64").reindex(text.index)
    if kind in ("date", "datetime"):
        times = pd.to_datetime(cells).reindex(text.index)
        return times if text.str.contains(":").any() else times.astype("date32[pyarrow]")
    return text


def _refuse_unsaved_formulas(path: Path, name: str) -> None:
    """Programs that write formulas do not work them out: they save no value, or 0 for all and ask for a recount."""
    with zipfile.ZipFile(path) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            return
        book = archive.read("xl/workbook.xml")
        sheets = ElementTree.fromstring(book).iterfind(".//{*}sheet")
        own = next(sheet.attrib.values() for sheet in sheets if sheet.get("name") == name)
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        target = next(link.attrib["Target"] for link in links if link.get("Id") in own)
        cells = archive.read(target[1:] if target.startswith("/") else f"xl/{target}")
    formulas = _FORMULA.findall(cells) if b"<f" in cells else []
    zeros = b"fullCalcOnLoad" in book and all(value == b"0" for _, value in formulas)
    if unsaved := [cell for cell, value in formulas if zeros or not (value or b't="str"' in cell)]:
        example = b"".join(re.findall(rb'\br="(\w+)"', unsaved[0])).decode()
        raise InputError(
            f'The sheet "{name}" of "{path.name}" has {counted(len(unsaved), "formula")} with no saved value, such as '
            f"cell {example}. Open it in Excel or LibreOffice, let it recalculate, and save it."
        )
