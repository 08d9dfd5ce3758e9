"""A source's table, with numbers for the columns of text that hold them."""

from dataclasses import replace
from typing import Any

import pandas as pd

from spatialclust.nodes.axes import coordinate_pairs
from spatialclust.nodes.columns import names_code
from spatialclust.nodes.numbers import decimal_marks, is_padded, looks_numeric, parse_numbers
from spatialclust.sources.read import read_source
from spatialclust.sources.sheet import HeaderTest, Sheet


def read_sheet(source: Any, layer: str | int | None = None, test: HeaderTest | None = None) -> Sheet:
    """Read any source. Clean columns of numbers are numeric, and others, such as ids with zeros, stay as written."""
    sheet = read_source(source, layer, test)
    body = sheet.table
    if not sheet.is_text:
        return replace(sheet, marks=decimal_marks(body[name] for name in body))
    marks = _file_marks(body, sheet.marks)
    notes = (*sheet.notes, "Read numbers with a decimal comma.") if marks == "," else sheet.notes
    ours = "represented_by" in body
    table = {name: _typed(body[name], marks, ours) for name in body}
    return Sheet(pd.DataFrame(table, copy=False), marks=marks, notes=notes)


def _file_marks(body: pd.DataFrame, known: str) -> str:
    # No degree has thousands, so "50,123" proves a decimal comma there, and only there.
    degrees = [name for pair in coordinate_pairs(list(body.columns)) if pair.degrees for name in pair[:2]]
    proven = [mark for mark in ",." for name in degrees if body[name][:500].str.fullmatch(rf"-?\d+[{mark}]\d+").any()]
    return "".join(sorted({*known, *proven, *decimal_marks(body[name] for name in body)}))


def _typed(text: pd.Series, marks: str, ours: bool) -> pd.Series:
    """A column as numbers or flags if that loses nothing, and otherwise as the text that it is."""
    if all(cells.str.lower().isin(["true", "false"]).all() for cells in (text[:20], text)):
        return text.str.lower() == "true"
    parsed = parse_numbers(text, marks) if looks_numeric(text) else None
    if parsed is None or not parsed.clean:
        # Our CSV files put an apostrophe before text that a spreadsheet would run.
        return text.str.replace(r"^'(\s*[-=+@\t\r])", r"\1", regex=True) if ours else text
    numbers = pd.Series(parsed.values, copy=True)
    written = text[:99].dropna().str.strip()
    if not written.str.fullmatch("-?[0-9]+").all() or numbers.isna().all() or (numbers % 1 > 0).any():
        return text if names_code(str(text.name)) else numbers
    if is_padded(text) or numbers.abs().max() >= 2**53:
        return text
    return numbers.astype("Int64" if numbers.hasnans else "int64")
