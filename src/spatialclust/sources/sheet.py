"""Sheet: a table as it was read, and how a grid of text becomes one."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from spatialclust.arrays import Bools
from spatialclust.errors import InputError, counted, listed
from spatialclust.names import free_names

if TYPE_CHECKING:
    from pyproj import CRS

HeaderTest = Callable[[list[str]], bool]
HEAD = 300  # rows that are searched for the header
MISSING = frozenset(
    ["", "na", "n/a", "n.a.", "n.a", "nan", "null", "none", "nil", "<na>", "missing", "no data", "nodata", "unknown"]
) | {"-", "--", "---", "–", "—", ".", "..", "...", "?", "\\n", "#n/a", "#na", "#div/0!", "#value!", "#num!", "#null!"}
MISSING |= {"mq", "***", "eqp", "ice", "ssn", "bkw"}  # Météo-France's "manquant", and why a USGS gauge gave nothing
_WIDEST = 200  # columns that are enough to tell a row of units
_RDB_WIDTH = re.compile(r"\d+[sdn]")
_NUMBER = re.compile(r"[<>]?\s*[-+−]?[.,]?\d[\d.,\s]*([eE][-+]?\d+)?")


@dataclass(frozen=True)
class Sheet:
    """A table before its columns have roles."""

    table: pd.DataFrame
    geometry: NDArray[Any] | None = None
    crs: CRS | None = None
    marks: str = ""  # the decimal marks that its numbers were written with
    notes: tuple[str, ...] = ()
    is_text: bool = False  # whether it was typed or printed, so that its numbers may still be text
    encoding: str | None = None  # if its format leaves that open
    key: str | None = None  # the column that its format marks as the id
    series: Mapping[str, Callable[[], pd.DataFrame]] = field(default_factory=dict)  # each gives times × rows


def of_arrow(table: pa.Table) -> pd.DataFrame:
    """Arrow's columns in types that lose nothing: integers and flags with nulls stay so, and dates stay dates."""
    columns = {}
    for name, column in zip(table.column_names, table.columns, strict=True):
        if isinstance(column.type, pa.BaseExtensionType):
            column = column.cast(column.type.storage_type)
        if pa.types.is_date(column.type):
            columns[name] = column.to_pandas(types_mapper=pd.ArrowDtype)
        elif column.null_count and (pa.types.is_integer(column.type) or pa.types.is_boolean(column.type)):
            columns[name] = column.to_pandas(types_mapper=pd.ArrowDtype).convert_dtypes(dtype_backend="numpy_nullable")
        else:
            columns[name] = column.to_pandas()
    return pd.DataFrame(columns, index=pd.RangeIndex(len(table)), copy=False)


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


def data_cells(header: Sequence[str], body: pd.DataFrame, notes: list[str]) -> tuple[list[str], pd.DataFrame]:
    """A grid of text's names and cells, less the rows and columns that are no data. The rest keep their labels."""
    names = header_names(header)
    used = [i for i, name in enumerate(names) if name or body[i].str.strip().str.len().any()]
    body, names = body[used], [names[i] for i in used]
    if not body.empty:
        body = _drop_units(_drop_non_data(body, names, notes), notes)
    return distinct_names(names, notes), body


def distinct_names(header: Iterable[Any], notes: list[str]) -> list[str]:
    """A name for every column: a blank one is "unnamed", and a repeated one gets a number."""
    given = [str(name) or "unnamed" for name in header]
    names = free_names(given, (), "", fold=str)
    if repeats := [f'"{old}" to "{new}"' for old, new in zip(given, names, strict=True) if old != new]:
        notes.append(f"Renamed repeated columns: {listed(repeats)}.")
    return names


def _mostly_numbers(row: Sequence[str]) -> bool:
    first = row[:6]
    return sum(1 for cell in first if _NUMBER.fullmatch(cell.strip())) > 4


def _drop_non_data(body: pd.DataFrame, names: list[str], notes: list[str]) -> pd.DataFrame:
    first = body.iloc[:, 0].fillna("").str.strip()
    bare = blank_rows(body.iloc[:, 1:])
    empty = bare & (first == "").to_numpy()
    remark = bare & first.str.startswith(("#", "//", "```")).to_numpy()
    # Lone cells after the last full row are a footer if they read as prose, or come after a gap.
    tail = np.arange(len(body)) > np.flatnonzero(~bare).max(initial=-1 if body.shape[1] > 1 else len(body))
    prose = first[tail].str.contains(r":\s|\S+\s+\S+\s+\S+\s+\S").to_numpy() | (np.cumsum(empty[tail]) > 0)
    remark[tail] |= prose & ~empty[tail]
    repeat = _repeated_headers(body, names, first)
    widths = np.zeros(len(body), dtype=np.bool_)
    if _RDB_WIDTH.fullmatch(first.iloc[0]):  # USGS puts a row such as "5s 15s 10d" under each header
        widths = (first == first.iloc[0]).to_numpy() & body.iloc[:, -1].str.fullmatch(_RDB_WIDTH.pattern).to_numpy()
    kinds = {"empty row": empty, "comment row": remark, "repeated header": repeat, "format row": widths}
    for noun, rows in kinds.items():
        if rows.any():
            notes.append(f"Skipped {counted(int(rows.sum()), noun)}.")
    dropped = empty | remark | repeat | widths
    return body[~dropped] if dropped.any() else body


def _repeated_headers(body: pd.DataFrame, names: list[str], first: pd.Series) -> Bools:
    """Headers of files that were joined end to end. USGS starts a column's name with a number of each site's own."""
    repeat = np.array(first == names[0]) & (len(names) > 1)
    if not repeat.any():
        return np.asarray(repeat)
    repeat &= (body.iloc[:, 1].str.strip() == names[1]).to_numpy()
    for row in body[repeat].drop_duplicates().fillna("").to_numpy():
        for name, again in zip(names, header_names(row), strict=True):
            if re.sub(r"^\d+_", "", name) != re.sub(r"^\d+_", "", again):
                raise InputError(
                    f'The header comes again further down, with "{again}" where it had "{name}". '
                    "Give every part of the file the same columns."
                )
    return np.asarray(repeat)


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
        top = body.iloc[0, :_WIDEST].fillna("").str.strip()
        if top.str.fullmatch(_NUMBER.pattern).any():
            break
        below = body.iloc[1:50]
        numeric = [name for name in top.index if below[name].str.strip().str.fullmatch(_NUMBER.pattern).mean() >= 0.5]
        units = [top[name] for name in numeric if top[name].lower() not in MISSING]
        unnamed = top.iloc[0].lower() in MISSING or top.iloc[0].lower().startswith(("#", "unit", "(", "["))
        if top.str.fullmatch(r"[-–—=:]*").all():  # no units, or a ruled line
            units, unnamed = ["-"], True
        if not units or not (unnamed or len(units) >= max(2, len(numeric) / 2)):
            break
        notes.append(f"Skipped a row of units ({listed(dict.fromkeys(units), 4)}).")
        body = body.iloc[1:]
    return body
