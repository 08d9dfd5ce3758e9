"""Sheet: a table as it was read, and how a grid of text becomes one."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from spatialclust.arrays import Bools
from spatialclust.errors import counted, listed

if TYPE_CHECKING:
    from pyproj import CRS

HeaderTest = Callable[[list[str]], bool]
HEAD = 300  # rows that are searched for the header
MISSING = frozenset(
    ["", "na", "n/a", "n.a.", "n.a", "nan", "null", "none", "nil", "<na>", "missing", "no data", "nodata", "unknown"]
) | {"-", "--", "---", "–", "—", ".", "..", "...", "?", "\\n", "#n/a", "#na", "#div/0!", "#value!", "#num!", "#null!"}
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
    is_text: bool = False  # whether the format has no types, so that every cell is text


def filled(cells: Sequence[str]) -> int:
    """How many cells of a row hold something."""
    return sum(1 for cell in cells if cell.strip())


def header_names(cells: Sequence[str]) -> list[str]:
    """A header's names, without stray spaces or the mark that made it a comment."""
    names = [" ".join(cell.replace("\ufeff", "").split()) for cell in cells]
    return [re.sub(r"^#+ ?(?=\w)", "", name) for name in names[:1]] + names[1:]


def named_header(rows: Sequence[Sequence[str]], test: HeaderTest | None) -> int | None:
    """The first of the widest rows that pass the test: a title may mention the coordinates too."""
    if test is None:
        return None
    passing = [i for i, row in enumerate(rows) if filled(row) and not _mostly_numbers(row) and test(header_names(row))]
    return max(passing, key=lambda i: filled(rows[i]), default=None)


def likely_header(rows: Sequence[Sequence[str]]) -> int:
    """The first row that is nearly as full as any: titles are narrower, and row names may have no heading."""
    widths = [0 if row and row[0].startswith("# ") else filled(row) for row in rows]
    most = max(widths, default=0)
    return next((i for i, width in enumerate(widths) if width >= max(min(most, 2), 0.75 * (most - 1))), 0)


def sheet_of_text(header: Sequence[str], body: pd.DataFrame, notes: list[str], marks: str = "") -> Sheet:
    """Drop the rows that are no data from a grid of text, with NaN for empty cells."""
    names = header_names(header)
    used = [i for i, name in enumerate(names) if name or body[i].str.strip().str.len().any()]
    body = body[used].set_axis(distinct_names([names[i] for i in used], notes), axis=1)
    if body.empty:
        return Sheet(body, notes=tuple(notes))
    body = _drop_units(_drop_non_data(body, notes), notes).reset_index(drop=True)
    return Sheet(body, marks=marks, notes=tuple(notes), is_text=True)


def distinct_names(header: Iterable[Any], notes: list[str]) -> list[str]:
    """A name for every column: a blank one is "unnamed", and a repeated one gets a number."""
    given = [str(name) or "unnamed" for name in header]
    names: dict[str, None] = {}
    taken, repeats = set(given), []
    for name in given:
        if name in names:
            fresh = next(f"{name}_{i}" for i in range(2, len(given) + 2) if f"{name}_{i}" not in taken)
            repeats.append(f'"{name}" to "{fresh}"')
            taken.add(fresh)
            name = fresh
        names[name] = None
    if repeats:
        notes.append(f"Renamed repeated columns: {listed(repeats)}.")
    return list(names)


def _mostly_numbers(row: Sequence[str]) -> bool:
    first = row[:6]
    return sum(1 for cell in first if _NUMBER.fullmatch(cell.strip())) > 4


def _drop_non_data(body: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    first = body.iloc[:, 0].fillna("").str.strip()
    bare = blank_rows(body.iloc[:, 1:])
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


def blank_rows(cells: pd.DataFrame) -> Bools:
    """Which rows of a grid of text hold nothing."""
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
