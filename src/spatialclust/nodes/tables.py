"""A source's table made ready for its roles: its decimal marks, its totals taken off, and its text given types."""

import re
from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from spatialclust.arrays import Floats
from spatialclust.errors import counted
from spatialclust.nodes.axes import coordinate_pairs
from spatialclust.nodes.columns import matching, names_code
from spatialclust.nodes.numbers import (
    decimal_marks,
    has_pattern,
    has_thousands_points,
    is_padded,
    looks_numeric,
    parse_numbers,
)
from spatialclust.sources.read import read_source
from spatialclust.sources.sheet import HeaderTest, Sheet

_SUMMARY = re.compile(
    r"(?i)(?:(?:grand|sub|overall)\W?)?(?:totals?|totale|totaal|sum|summe|gesamt|mean|average|avg|median|mittel(?:wert)?|"
    r"moyenne|promedio|min(?:imum)?|max(?:imum)?|count|st(?:an)?d\w*\W*dev\w*)\b"
    r"(?:\W*|\W+(?:\d|of\b|all\b|n\b|stations|sites|values?\b|general).*|\s*\(.*)"
)
_MOST_SUMMARIES = 10  # rows at the end of a table
_TELLING = 200  # columns that are enough to show a file's decimal marks


def read_sheet(source: Any, layer: str | int | None = None, encoding: str | None = None) -> Sheet:
    """Read a table that need not have coordinates. Text becomes numbers or flags only where that changes nothing."""
    sheet = open_sheet(source, layer, None, encoding)
    return replace(sheet, table=typed(sheet.table, sheet.marks)) if sheet.is_text else sheet


def open_sheet(
    source: Any, layer: str | int | None, test: HeaderTest | None, encoding: str | None, axes: Iterable[str] = ()
) -> Sheet:
    """Read a table, and leave its text as it is. `axes` are the names that the user gave for its coordinates."""
    sheet = read_source(source, layer, test, encoding)
    table, notes = sheet.table, list(sheet.notes)
    marks = decimal_marks(table[name] for name in table.columns[:_TELLING])
    if not sheet.is_text:
        return replace(sheet, marks=marks)
    names = list(table.columns)
    pairs = coordinate_pairs(names)
    # No degree has thousands, so "50,123" proves a decimal comma there, and only there.
    degrees = [table[name][:500].astype("str") for pair in pairs if pair.degrees for name in pair[:2]]
    proven = [mark for mark in ",." for cells in degrees if cells.str.fullmatch(rf"-?\d+[{mark}]\d+").any()]
    marks = "".join(sorted({*sheet.marks, *proven, *marks}))
    if marks == ",":
        notes.append("Read numbers with a decimal comma.")
    places = [name for axis in axes for name in matching(names, axis)] or [name for p in pairs[:1] for name in p[:2]]
    if summaries := _summary_rows(table, places, marks):
        notes.append(f"Skipped {counted(summaries, 'summary row')}.")
        table = table.iloc[:-summaries]
    if "represented_by" in table:  # our CSV files put an apostrophe before text that a spreadsheet would run
        texts = [name for name in names if table[name].dtype == "str"]
        table = table.assign(**{n: table[n].str.replace(r"^'(\s*[-=+@\t\r])", r"\1", regex=True) for n in texts})
    return replace(sheet, table=table, marks=marks, notes=tuple(notes))


def typed(table: pd.DataFrame, marks: str, measured: Collection[str] = ()) -> pd.DataFrame:
    """The table with numbers or flags in place of text that spells them plainly, or, if `measured`, in any way."""
    columns = {name: _typed(cells, marks, name in measured) for name, cells in table.items()}
    return pd.DataFrame(columns, index=table.index, copy=False)


def is_true_or_false(column: pd.Series) -> bool:
    """Whether every cell is one of the two."""
    if column.dtype != "str":
        return bool(column.dtype.kind == "b")
    flags = ["true", "false"]
    return str(column.iloc[0]).lower() in flags and bool(column.str.lower().isin(flags).all())


def _typed(text: pd.Series, marks: str, measured: bool) -> pd.Series:
    if text.dtype != "str" or text.isna().all():
        return text
    if is_true_or_false(text):
        return text.str.lower() == "true"
    mark = "," if marks == "," else r"\."
    plain = rf"\s*(?:0|-?[1-9]\d*|-?(?:0|[1-9]\d*){mark}(?:\d{{0,19}}[1-9]|0)|-?[1-9](?:\.\d*[1-9])?e-\d\d)\s*"
    if not (looks_numeric(text) if measured else _all_match(text, plain)):
        return text
    parsed = parse_numbers(text, marks)
    if not parsed.clean or has_thousands_points(text, parsed.values):
        return text
    values = parsed.values
    numbers, known = pd.Series(values, index=text.index, copy=True), ~np.isnan(values)
    whole = all((np.rint(part) == part).all() for part in (values[:99][known[:99]], values[known]))
    if whole and np.abs(values[known]).max(initial=0) < 2**53 and not has_pattern(text, "[.,eE]")[known].any():
        return text if measured and is_padded(text) else numbers.astype("int64" if known.all() else "Int64")
    if measured:
        return numbers
    long = text[text.str.len() > 15]
    too_long = has_pattern(long, r"[1-9](?:[.,]?\d){17}|^\W*\d{16}").any()  # for a float to give the digits back
    return text if too_long or names_code(str(text.name)) else numbers


def _all_match(text: pd.Series, pattern: str) -> bool:
    return all((has_pattern(cells, f"^(?:{pattern})$") | cells.isna()).all() for cells in (text[:20], text))


def _summary_rows(table: pd.DataFrame, places: list[str], marks: str) -> int:
    """How many of the last rows are labelled as totals and the like, and have no place of their own."""
    tail = table.iloc[1:].iloc[-_MOST_SUMMARIES:, :3].astype("str").to_numpy(dtype=object, na_value="")
    labels = [next((cell.strip() for cell in row if cell.strip()), "") for row in tail]
    labelled = next((i for i, label in enumerate(reversed(labels)) if not _SUMMARY.fullmatch(label)), len(labels))
    if not labelled or not places:
        return labelled
    xy = np.column_stack([parse_numbers(table[name], marks).values for name in places])
    for count in range(labelled, 0, -1):  # the first of them may be a station called Median
        above = pd.DataFrame(xy[:-count])
        figures = above.agg(["sum", "mean", "median", "min", "max", "count", "std"]).to_numpy()
        if all(np.isnan(row).any() or _is_figure(row, figures, above) for row in xy[-count:]):
            return count
    return 0


def _is_figure(place: Floats, figures: Floats, above: pd.DataFrame) -> bool:
    """Whether a row's coordinates are the same figure, such as the sum, of those above, give or take their rounding."""
    decimals = max(len(np.format_float_positional(value).partition(".")[2]) for value in place)
    rounding = np.minimum(0.51 * 10.0**-decimals, above.std().to_numpy() / 20)
    return bool(np.isclose(place, figures, rtol=1e-9, atol=np.nan_to_num(rounding)).all(axis=1).any())
