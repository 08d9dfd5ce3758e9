"""Sheet: a table as it was read, and how a grid of text becomes one."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from spatialclust.arrays import Bools
from spatialclust.errors import counted, listed
from spatialclust.nodes.axes import coordinate_pairs
from spatialclust.nodes.columns import distinct_names, names_code
from spatialclust.nodes.numbers import MISSING, decimal_marks, is_padded, looks_numeric, parse_numbers, plain_numbers

if TYPE_CHECKING:
    from pyproj import CRS

HeaderTest = Callable[[list[str]], bool]
HEAD = 300  # rows that are searched for the header
_TOTALS = r"(?i:(?:grand )?totals?|sum|summe|mean|average|median):?"
_NUMBER = re.compile(r"[<>]?\s*[-+−]?[.,]?\d[\d.,\s]*([eE][-+]?\d+)?")


@dataclass(frozen=True)
class Sheet:
    """A table before its columns have roles. `marks` are the decimal marks that its numbers were written with."""

    table: pd.DataFrame
    geometry: NDArray[Any] | None = None
    crs: CRS | None = None
    marks: str = ""
    notes: tuple[str, ...] = ()


def filled(cells: Sequence[str]) -> int:
    """How many cells of a row hold something."""
    return sum(1 for cell in cells if cell.strip())


def header_names(cells: Sequence[str]) -> list[str]:
    """A header's names, without stray spaces or the mark that made it a comment."""
    names = [" ".join(cell.replace("\ufeff", "").split()) for cell in cells]
    return [re.sub(r"^#+ ?(?=\w)", "", name) for name in names[:1]] + names[1:]


def named_header(rows: Sequence[Sequence[str]], test: HeaderTest) -> int | None:
    """The first of the widest rows that pass the test: a title may mention the coordinates too."""
    passing = [i for i, row in enumerate(rows) if filled(row) and not _mostly_numbers(row) and test(header_names(row))]
    return max(passing, key=lambda i: filled(rows[i]), default=None)


def likely_header(rows: Sequence[Sequence[str]]) -> int:
    """The first row that is nearly as full as any: titles are narrower, and row names may have no heading."""
    widths = [0 if row and row[0].startswith("# ") else filled(row) for row in rows]
    most = max(widths, default=0)
    return next((i for i, width in enumerate(widths) if width >= max(min(most, 2), 0.75 * (most - 1))), 0)


def sheet_of_text(header: Sequence[str], body: pd.DataFrame, notes: list[str], marks: str = "") -> Sheet:
    """Drop the rows that are no data from a grid of text, with NaN for empty cells, and give its columns types."""
    names = header_names(header)
    used = [i for i, name in enumerate(names) if name or body[i].str.strip().str.len().any()]
    body = body[used].set_axis(distinct_names([names[i] for i in used], notes), axis=1)
    if body.empty:
        return Sheet(body, notes=tuple(notes))
    body = _drop_units(_drop_non_data(body, notes), notes).reset_index(drop=True)
    plain = {name: plain_numbers(body[name]) for name in body}
    marks = _file_marks(body, plain, marks)
    if marks == ",":
        notes.append("Read numbers with a decimal comma.")
    ours = "represented_by" in body
    table = {name: _typed(body[name], None if marks == "," else plain[name], marks, ours) for name in body}
    return Sheet(pd.DataFrame(table, copy=False), marks=marks, notes=tuple(notes))


def _mostly_numbers(row: Sequence[str]) -> bool:
    first = row[:6]
    return sum(1 for cell in first if _NUMBER.fullmatch(cell.strip())) > 4


def _drop_non_data(body: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    first = body.iloc[:, 0].fillna("").str.strip()
    bare = _blank(body.iloc[:, 1:])
    empty = bare & (first == "").to_numpy()
    remark = bare & first.str.startswith(("#", "//", "```")).to_numpy()
    # Lone cells after the last full row are a footer if they read as prose, or come after a gap.
    tail = np.arange(len(body)) > np.flatnonzero(~bare).max(initial=-1 if body.shape[1] > 1 else len(body))
    prose = first[tail].str.contains(r":\s|\S+\s+\S+\s+\S+\s+\S").to_numpy() | (np.cumsum(empty[tail]) > 0)
    remark[tail] |= prose & ~empty[tail]
    repeat = (first == body.columns[0]).to_numpy() & (body.iloc[:, -1] == body.columns[-1]).to_numpy()
    # A spreadsheet's totals come last. Among the data, "Total" is a name like any other.
    summary = first.str.fullmatch(_TOTALS).to_numpy() & ~remark
    summary &= np.arange(len(body)) > np.flatnonzero(~(summary | empty | remark)).max(initial=-1)
    kinds = {"empty row": empty, "comment row": remark, "repeated header": repeat, "summary row": summary}
    for noun, rows in kinds.items():
        if rows.any():
            notes.append(f"Skipped {counted(int(rows.sum()), noun)}.")
    dropped = empty | remark | repeat | summary
    return body[~dropped] if dropped.any() else body


def _blank(cells: pd.DataFrame) -> Bools:
    rows = np.arange(len(cells))
    for name in cells:
        column = cells[name] if len(rows) == len(cells) else cells[name].iloc[rows]
        rows = rows[(column.isna() | column.str.isspace()).to_numpy()]
        if not len(rows):
            break
    blank = np.zeros(len(cells), dtype=np.bool_)
    blank[rows] = True
    return blank


def _drop_units(body: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Drop up to two rows under the header that have no number, and have words where the rows below have numbers."""
    for _ in range(2):
        if len(body) < 2:
            break
        top = body.iloc[0].fillna("").str.strip()
        if top.str.fullmatch(_NUMBER.pattern).any():
            break
        below = body.iloc[1:50]
        numeric = [name for name in body if below[name].str.strip().str.fullmatch(_NUMBER.pattern).mean() >= 0.5]
        units = [top[name] for name in numeric if top[name].lower() not in MISSING]
        unnamed = top.iloc[0].lower() in MISSING or top.iloc[0].lower().startswith(("#", "unit", "(", "["))
        if top.str.fullmatch(r"[-–—=:]*").all():  # no units, or a ruled line
            units, unnamed = ["-"], True
        if not units or not (unnamed or len(units) >= max(2, len(numeric) / 2)):
            break
        notes.append(f"Skipped a row of units ({listed(dict.fromkeys(units), 4)}).")
        body = body.iloc[1:]
    return body


def _file_marks(body: pd.DataFrame, plain: dict[str, Any], known: str) -> str:
    texts = [body[name] for name in body if plain[name] is None]
    commas = any(text.iloc[:50].str.contains(r"^\W*\d+,\d").any() for text in texts)
    if not commas and not known.strip(".") and decimal_marks(texts) == ".":
        return "."
    # No degree has thousands, so "50,123" proves a decimal comma there, and only there.
    degrees = [name for pair in coordinate_pairs(list(body.columns)) if pair.degrees for name in pair[:2]]
    proven = [mark for mark in ",." for name in degrees if body[name].str.fullmatch(rf"-?\d+[{mark}]\d+").any()]
    return "".join(sorted({*known, *proven, *decimal_marks(body[name] for name in body)}))


def _typed(text: pd.Series, values: Any, marks: str, ours: bool) -> pd.Series:
    """A column as numbers or flags if that loses nothing, and otherwise as the text that it is."""
    if values is None:
        if text.iloc[:20].dropna().str.lower().isin(["true", "false"]).all() and text.notna().any():
            lower = text.str.lower()
            if lower.isin(["true", "false"]).all():
                return lower == "true"
        parsed = parse_numbers(text, marks) if looks_numeric(text) else None
        if parsed is None or not (parsed.numeric and parsed.clean):
            # Our CSV files put an apostrophe before text that a spreadsheet would run.
            return text.str.replace(r"^'(\s*[-=+@\t\r])", r"\1", regex=True) if ours else text
        values = parsed.values
    return _as_numbers(text, values)


def _as_numbers(text: pd.Series, values: Any) -> pd.Series:
    known = ~np.isnan(values)
    whole = known.any() and all((np.rint(part) == part).all() for part in (values[:99][known[:99]], values[known]))
    if not whole:
        return text if names_code(str(text.name)) else pd.Series(values, copy=True)
    if is_padded(text):
        return text
    digits = text.str.fullmatch(r"\s*-?[0-9]+\s*").to_numpy()
    if names_code(str(text.name)) and (digits != text.notna().to_numpy()).any():
        return text
    if np.abs(values[known]).max() >= 2**53:
        return text if digits[known].all() else pd.Series(values, copy=True)
    if not digits[known].all():
        return pd.Series(values, copy=True)
    return pd.Series(values).astype("int64" if known.all() else "Int64")
