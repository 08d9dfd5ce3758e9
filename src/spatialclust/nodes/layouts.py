"""The layouts that series come in, each turned into a row for each time and a column for each node."""

import re
from collections.abc import Callable

import numpy as np
import pandas as pd

from spatialclust.arrays import Floats, Ints
from spatialclust.errors import InputError, counted, listed
from spatialclust.nodes.axes import coordinate_pairs
from spatialclust.nodes.columns import as_text, loose, words
from spatialclust.nodes.numbers import looks_numeric
from spatialclust.nodes.times import MONTHS, parse_times, times_of_headings

Reader = Callable[[list[str]], Floats]
"""Gives the numbers in some columns of the table, as rows × columns."""

_TIME_WORDS = {"date", "time", "datetime", "timestamp", "period", "month", "year", "day", "datum", "yyyymm", "yyyymmdd"}
_PARTS = {"year": ("year", "yr", "yyyy"), "month": ("month", "mon", "mo", "mm"), "day": ("day", "dy", "dd")}
_PARTS["hour"] = ("hour", "hr", "hh")


class Matcher:
    """Finds nodes by id, forgiving letter case, lost leading zeros and R's "X" where that leaves no doubt."""

    def __init__(self, ids: pd.Series) -> None:
        self.ids = pd.Index(ids)
        keys = self._key(ids)
        self.rows = np.append(np.flatnonzero(~keys.duplicated(keep=False)), -1)
        self.keys = pd.Index(keys.iloc[self.rows[:-1]])

    def __call__(self, labels: pd.Series | list[str]) -> Ints:
        """Each label's row, or -1."""
        cells, distinct = pd.factorize(pd.Series(labels))
        text = as_text(pd.Series(distinct))
        exact, near = self.ids.get_indexer(text), self.rows[self.keys.get_indexer(self._key(text))]
        return np.asarray(np.append(np.where((exact >= 0) | np.isin(near, exact), exact, near), -1)[cells])

    @staticmethod
    def _key(ids: pd.Series) -> pd.Series:
        return ids.str.strip().str.lower().str.replace(r"^x?0*(\d+)(?:\.0)?$", r"\1", regex=True)


def arrange(table: pd.DataFrame, match: Matcher, read: Reader, notes: list[str]) -> pd.DataFrame:
    """Series from a wide table, a long one, or one with a row for each node."""
    names = list(table.columns)
    time_columns = _time_columns(table)
    others = [name for name in names if name not in time_columns]
    headed = match(others)
    key = _id_column(table, others, match)
    # In a wide table with ids 1, 2, 3 some measurements equal ids too, so the headings have the first say.
    if 2 * np.count_nonzero(headed >= 0) > len(others) or (key is None and (headed >= 0).any()):
        return _wide(table, time_columns, match, read, notes)
    if key is None:
        raise InputError(
            f"No column of the series ({listed(names, 5)}) is named after a node's id ({listed(match.ids, 3)}) or "
            "holds such ids. Choose the nodes' id column with id."
        )
    rows = match(table[key])
    _note_unknown(as_text(table[key][rows < 0]).dropna().unique().tolist(), notes)
    placed = {name for pair in coordinate_pairs(names) for name in pair[:2]}
    others = [name for name in others if name != key and name not in placed and looks_numeric(table[name])]
    if not time_columns and len(others) > 1:
        times = times_of_headings(others)
        times = pd.RangeIndex(len(others)) if times is None else times
        return _pivot(times[np.tile(np.arange(len(others)), len(table))], rows.repeat(len(others)), read(others), match)
    months = [name for month in MONTHS for name in others if re.search(rf"(?<![a-z]){month}", name.lower())]
    if len(months) == 12 and len(time_columns) == 1:
        years = _times(table, time_columns).to_numpy().astype("datetime64[Y]").astype("datetime64[M]")
        times = pd.DatetimeIndex((years[:, None] + np.arange(12)).ravel())
        return _pivot(times, rows.repeat(12), read(months), match)
    return _pivot(_times(table, time_columns), rows, read([_value_column(table, others)]), match)


def _time_columns(table: pd.DataFrame) -> list[str]:
    names = list(table.columns)
    typed = [name for name in names if table[name].dtype.kind == "M" or isinstance(table[name].dtype, pd.PeriodDtype)]
    parts = {part: name for part, spellings in _PARTS.items() for name in names[::-1] if loose(name) in spellings}
    dates = [name for name in names if {"date", "datetime", "timestamp"} & set(words(name)[:2])]
    if typed or dates:
        return [*(typed or dates)[:1], *(name for name in names if loose(name) == "time" and not typed)]
    if "year" in parts:
        return [parts[part] for part in (_PARTS if "month" in parts else ["year"]) if part in parts]
    named = [name for name in names if _TIME_WORDS & set(words(name)[:2]) or loose(name) in ("t", "step")]
    return named[:1] or [name for name in names[:3] if _holds_dates(table[name])][:1]


def _holds_dates(column: pd.Series) -> bool:
    top = column.iloc[:20].astype("str")
    return bool(top.str.match(rf"(?i)\s*(\d{{4}}-\d\d?\b|\d+[-/.]\w+[-/.]\d+|({'|'.join(MONTHS)})\w*\W\d)").all())


def _times(table: pd.DataFrame, columns: list[str]) -> pd.Index:
    if not columns:
        raise InputError(f'The series have no column of times among {listed(table.columns)}. Call it "date".')
    if len(columns) == 1:
        return parse_times(table[columns[0]])
    text = as_text(table[columns[0]])
    for name in columns[1:]:
        hour, clock = loose(name) in _PARTS["hour"], loose(name) == "time"
        text = text + (" " if hour or clock else "-") + as_text(table[name]) + (":00" if hour else "")
    return parse_times(text.rename(", ".join(columns)))


def _id_column(table: pd.DataFrame, names: list[str], match: Matcher) -> str | None:
    """The column with the most nodes' ids in it."""
    labels = [name for name in names[:20] if table[name].dtype.kind != "f" or name == names[0]]
    found = {name: match(pd.Series(table[name].dropna().unique())) >= 0 for name in labels}
    scores = {name: hits.sum() * hits.mean() for name, hits in found.items() if hits.any()}
    return max(scores, key=lambda name: scores[name], default=None)


def _value_column(table: pd.DataFrame, names: list[str]) -> str:
    names = [name for name in names if table[name].notna().any() and not loose(name).startswith("unnamed")]
    names = [name for name in names if not {"flag", "quality", "qc", "code"} & set(words(name))]
    names = [name for name in names if loose(name) == "value"] or names
    if len(names) != 1:
        raise InputError(
            f"A long table of series needs one column of values, but has {len(names)} ({listed(names)}). "
            'Keep one, or call it "value".'
        )
    return names[0]


def _wide(table: pd.DataFrame, time_columns: list[str], match: Matcher, read: Reader, notes: list[str]) -> pd.DataFrame:
    names = [name for name in table if name not in time_columns]
    rows = match(names)
    if not time_columns and rows[0] < 0 and (table[names[0]].dtype.kind != "f" and table[names[0]].is_unique):
        time_columns, names, rows = names[:1], names[1:], rows[1:]
    unknown = [name for name, row in zip(names, rows, strict=True) if row < 0]
    if twice := [name for name in unknown if name.endswith("_2") and name[:-2] in names]:
        raise InputError(f'The series have two columns for "{twice[0][:-2]}". Keep one.')
    _note_unknown(unknown, notes)
    if not time_columns:
        notes.append("The series have no column of times, so their rows were taken as steps, with no seasons.")
    times = _times(table, time_columns) if time_columns else pd.RangeIndex(len(table))
    values = read([name for name, row in zip(names, rows, strict=True) if row >= 0])
    rows = rows[rows >= 0]
    return _pivot(times.repeat(len(rows)), np.tile(rows, len(table)), values, match)


def _pivot(times: pd.Index, rows: Ints, values: Floats, match: Matcher) -> pd.DataFrame:
    """Put each value at its time and node. A value may be repeated, but not contradicted."""
    steps, index = pd.factorize(times, sort=True)
    known = (rows >= 0) & ~np.isnan(values.ravel())
    steps, rows, values = steps[known], rows[known], values.ravel()[known]
    if len(index) * len(match.ids) > max(2e8, 20 * len(values)):
        raise InputError(
            f"The series have {len(index):,} different times that few nodes share. Sum them by day or month."
        )
    grid = np.full((len(index), len(match.ids)), np.nan)
    grid[steps, rows] = values
    if (clash := grid[steps, rows] != values).any():
        raise InputError(
            f"The series have {counted(int(clash.sum()), 'value')} for a node and time that already has another, such "
            f'as "{match.ids[rows[clash.argmax()]]}" at {index[steps[clash.argmax()]]}. Keep one of each.'
        )
    return pd.DataFrame(grid, index=index, columns=match.ids, copy=False)


def _note_unknown(ids: list[str], notes: list[str]) -> None:
    if ids:
        notes.append(f"Left out {counted(len(ids), 'series', 'series')} of no node: {listed(ids, 4)}.")
