"""A table as HTML whose columns continue below on paper, and says what it leaves out."""

import re
from collections.abc import Mapping
from html import escape
from typing import Any

import numpy as np
import pandas as pd

from spatialclust.contract.layers import Style
from spatialclust.contract.model import Table
from spatialclust.errors import counted, listed
from spatialclust.nodes.columns import as_text

_MOST_OPEN = 40  # rows; a longer table shows its first few until the reader asks for the rest
_FIRST_FEW = 15
_MOST_ROWS = 2_000
_MOST_COLUMNS = 60
_MOST_SHOWN = 20  # columns, unless the table names its chief ones
_MOST_BYTES = 450_000
_MOST_LETTERS = 80  # in a cell
_PAGE_LETTERS = 126  # across a printed page
_LONGEST_UNWRAPPED = 22
_LONGEST_HEADING = 7


def table_html(table: Table, style: Style | None) -> str:
    """A table that starts with the column that colours the map gets those colours too."""
    whole = table.frame
    if whole.empty:
        return ""
    shown = list(table.chief_columns) or list(whole.columns[:_MOST_SHOWN])
    held = [*shown, *(name for name in whole if name not in shown)][:_MOST_COLUMNS]
    frame = whole[[name for name in whole if name in held]].head(_MOST_ROWS)
    text = {name: cells(column) for name, column in frame.items()}
    printed, *overleaf = _pages({name: _width(str(name), text[name]) for name in frame if name in shown})
    roles = {name: "" if name in printed else "overleaf" if name in shown else "extra" for name in frame}
    first = frame.iloc[:, 0]
    colours = style.colours if style and first.name == style.column else {}
    head, rows = _grid(frame, text, roles, colours)
    continued = (_grid(frame.head(len(rows)), text, dict.fromkeys(names, ""), colours) for names in overleaf)
    kind = "number" if first.dtype.kind in "iuf" else "text"
    return (
        f'<section class="table"><h2>{escape(table.title)}</h2><p class="note">{escape(table.caption)}</p>'
        '<p class="note sideways">Scroll the table sideways for more columns →</p>'
        f'<div class="wide" tabindex="0"><table data-column="{escape(str(first.name))}" data-kind="{kind}">'
        f"{head}{''.join(rows)}</table></div>"
        + "".join(f'<table class="continued">{more}{"".join(body)}</table>' for more, body in continued)
        + f"{_rows_left_out(len(rows), len(whole))}{_columns_left_out(list(whole), held, shown)}</section>"
    )


def cells(column: pd.Series) -> list[str]:
    """A column as text. Its numbers share their decimals, but none is left with under two significant digits.

    >>> cells(pd.Series([1520.4, 880.0, 310.2, 0.04, 0.31, 0.0, None]))
    ['1,520', '880', '310', '0.040', '0.31', '0', '–']
    """
    if column.dtype.kind == "f":
        sizes = column[np.isfinite(column) & (column != 0)].abs()
        decimals = 0 if (sizes % 1 == 0).all() else max(0, 2 - int(np.floor(np.log10(sizes.median()))))
        return ["–" if pd.isna(value) else _number(value, decimals) for value in column]
    if column.dtype.kind == "b":
        return ["–" if pd.isna(value) else "yes" if value else "no" for value in column]
    # A whole number may be an id or a year, so it gets no commas.
    lines = ("–" if pd.isna(value) else str(value).removesuffix(" 00:00:00") for value in column)
    return [line if len(line) <= _MOST_LETTERS else line[: _MOST_LETTERS - 1] + "…" for line in lines]


def _number(value: float, decimals: int) -> str:
    if value == 0:
        return f"{0:.{min(decimals, 3)}f}"
    if not 1e-5 <= abs(value) < 1e12:
        return f"{value:.3g}"
    least = 0 if value % 1 == 0 else 1 - int(np.floor(np.log10(abs(value))))
    return f"{value:,.{max(min(decimals, 7), least)}f}"


def _width(name: str, text: list[str]) -> int:
    """The letters that a column needs. Headings and long text wrap between words."""
    words = [word for line in (*_pieces(name), *text) for word in line.split()]
    return max([min(max(map(len, text)), _LONGEST_UNWRAPPED), *map(len, words)]) + 2


def _pages(widths: Mapping[str, int]) -> list[list[str]]:
    """The columns in groups that each fit across a printed page, and each start with the first column."""
    first, *others = widths
    pages = [[first]]
    for name in others:
        if len(pages[-1]) > 1 and sum(widths[each] for each in [*pages[-1], name]) > _PAGE_LETTERS:
            pages.append([first])
        pages[-1].append(name)
    return pages


def _grid(
    frame: pd.DataFrame, text: Mapping[str, list[str]], roles: Mapping[str, str], colours: Mapping[Any, str]
) -> tuple[str, list[str]]:
    """The head and the rows of the columns that have a role."""
    looks = [_look(frame[name], text[name], role) for name, role in roles.items()]
    head = "".join(f'<th scope="col"{look}>{_heading(str(name))}</th>' for name, look in zip(roles, looks, strict=True))
    rows = _rows(frame.iloc[:, 0], [text[name][: len(frame)] for name in roles], looks, colours)
    return f"<thead><tr>{head}</tr></thead>", rows


def _look(column: pd.Series, text: list[str], role: str) -> str:
    classes = [role] if role else []
    if column.dtype.kind not in "iuf":
        classes.append("long" if max(map(len, text)) > _LONGEST_UNWRAPPED else "text")
    return f' class="{" ".join(classes)}"' if classes else ""


def _heading(name: str) -> str:
    return "<wbr>".join(map(escape, _pieces(name)))


def _pieces(name: str) -> list[str]:
    """A long heading may wrap after an underscore."""
    return re.split("(?<=_)", name) if len(name) > _LONGEST_HEADING else [name]


def _rows(keys: pd.Series, columns: list[list[str]], looks: list[str], colours: Mapping[Any, str]) -> list[str]:
    """As many rows as there is room for. Each carries its first value, by which the map finds its points."""
    rows: list[str] = []
    for key, as_key, *row in zip(keys, as_text(keys).fillna(""), *columns, strict=True):
        parts = [escape(cell) for cell in row]
        if key in colours:
            parts[0] = f'<i style="background:{colours[key]}"></i>{parts[0]}'
        later = ' class="later"' if len(keys) > _MOST_OPEN and len(rows) >= _FIRST_FEW else ""
        body = "".join(f"<td{look}>{part}</td>" for look, part in zip(looks, parts, strict=True))
        rows.append(f'<tr data-key="{escape(as_key)}"{later}>{body}</tr>\n')
    return rows[: int(np.searchsorted(np.cumsum([len(row.encode()) for row in rows]), _MOST_BYTES)) or 1]


def _only(held: int, total: int, what: str) -> str:
    return f'<p class="note">This page holds {held:,} of the {total:,} {what}. The GeoPackage has them all.</p>'


def _rows_left_out(held: int, total: int) -> str:
    signs = ""
    if total > _MOST_OPEN and held > _FIRST_FEW:
        more = f"all {total:,}" if held == total else f"the first {held:,}"
        signs += (
            f'<p class="note if-few-rows">These are the first {_FIRST_FEW} of {total:,} rows. '
            f'<button data-opens="all-rows">Show {more} rows</button></p>'
        )
    if held < total:
        signs += _only(held, total, "rows")
    return signs


def _columns_left_out(every: list[str], held: list[str], shown: list[str]) -> str:
    signs = ""
    if extra := [name for name in held if name not in shown]:
        hidden = [name for name in every if name not in shown]
        signs += (
            f'<p class="note if-few-columns">{counted(len(hidden), "more column is", "more columns are")} not shown: '
            f'{escape(listed(hidden, 12))}. <button data-opens="all-columns">Show {len(extra):,} more</button></p>'
        )
    if len(held) < len(every):
        signs += _only(len(held), len(every), "columns")
    return signs
