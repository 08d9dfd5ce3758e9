"""Time series as the nodes' variables."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from spatialclust.arrays import Floats
from spatialclust.errors import InputError, counted, listed
from spatialclust.nodes.columns import as_list, matching
from spatialclust.nodes.extremes import far_outliers, no_data
from spatialclust.nodes.layouts import Matcher, arrange
from spatialclust.nodes.model import Nodes, Variable
from spatialclust.nodes.numbers import checked, parse_numbers
from spatialclust.nodes.tables import read_sheet
from spatialclust.nodes.times import label_times, times_of_headings
from spatialclust.nodes.variables import named_columns
from spatialclust.notes import Note


def with_series(nodes: Nodes, source: Any) -> Nodes:
    """The nodes with series for variables, from a table of their own or from columns of the nodes' table."""
    notes = list(nodes.notes)
    series = _from_columns(nodes, source, notes) if _names_columns(nodes, source) else _from_table(nodes, source, notes)
    series = series.rename_axis(index="time", columns=None)
    if len(series) < 3 or not series.notna().any(axis=None):
        raise InputError(
            f"The series have {counted(len(series.dropna(how='all')), 'time')} with values. Give 3 or more."
        )
    labels = label_times(series.index)
    notes += _remarks(nodes, series.to_numpy(), labels)
    if is_seasonal(series.index):
        note = "Turned the series into anomalies: less the calendar month's mean, over its standard deviation."
        notes.append(Note(note, topic="distances"))
    values = np.ascontiguousarray(anomalies(series).to_numpy().T)
    return replace(nodes, values=values, variables=tuple(map(Variable, labels)), series=series, notes=tuple(notes))


def is_seasonal(times: pd.Index) -> bool:
    """Whether the times are at most a quarter apart, and most calendar months among them come more than once."""
    if not isinstance(times, pd.DatetimeIndex) or len(times) < 3:
        return False
    months = times.month.value_counts()
    return bool(times.sort_values().diff().median() <= pd.Timedelta(days=93) and months.median() >= 2)


def climatology(series: pd.DataFrame, fit: Any = None) -> tuple[Floats, Floats]:
    """The mean and standard deviation of each cell's calendar month, from the rows `fit`; 0 and 1 without seasons."""
    if not is_seasonal(series.index):
        return np.zeros(series.shape), np.ones(series.shape)
    known = series if fit is None else series.iloc[fit]
    months = known.groupby(known.index.month)
    mean, spread = (table.reindex(series.index.month).to_numpy() for table in (months.mean(), months.std()))
    return mean, np.where(spread <= 1e-12 * np.abs(mean), 0.0, spread)


def anomalies(series: pd.DataFrame, fit: Any = None) -> pd.DataFrame:
    """Monthly or daily series, less each calendar month's mean and over its standard deviation.

    A month that never varies gives 0, and one with a single value gives NaN. Yearly series stay as they are.

    Parameters
    ----------
    series : DataFrame
        A row for each time and a column for each node, as in `Nodes.series`.
    fit : array or slice, optional
        The rows, as positions or a mask, that the means and deviations come from. By default all.

    Examples
    --------
    >>> times = pd.date_range("2000-01", periods=36, freq="MS")
    >>> anomalies(pd.DataFrame({"a": 10 * times.month + times.year}, index=times))["a"].iloc[::12].tolist()
    [-1.0, 0.0, 1.0]
    """
    mean, spread = climatology(series, fit)
    return (series - mean) / np.where(spread == 0, np.inf, spread)


def _names_columns(nodes: Nodes, source: Any) -> bool:
    if not isinstance(source, str):
        return not isinstance(source, Path | pd.DataFrame)
    return bool(matching(list(nodes.table.columns), source))


def _from_columns(nodes: Nodes, patterns: Any, notes: list[str]) -> pd.DataFrame:
    names = named_columns(nodes, as_list(patterns))
    values = _read_block(nodes.table, nodes.decimal_marks, nodes.describe, notes, names)
    return pd.DataFrame(values.T, index=times_of_headings(names) if names else None, columns=nodes.ids).sort_index()


def _from_table(nodes: Nodes, source: Any, notes: list[str]) -> pd.DataFrame:
    sheet = read_sheet(source)
    if nodes.id_column is None:
        notes.append("The nodes have no ids, so the series were matched to their row numbers, from 0.")
    if (unfit := nodes.ids.duplicated() | nodes.ids.isna()).any():
        raise InputError(
            f'Series are matched by "{nodes.id_column}", but it is empty or repeated in '
            f"{counted(int(unfit.sum()), 'row')}, such as {nodes.describe(unfit.argmax())}. Give each node its own id."
        )
    notes += [f"{note[:-1]} in the series." for note in sheet.notes]
    read = partial(_read_block, sheet.table, sheet.marks, "row {} of the series".format, notes)
    series = arrange(sheet.table, Matcher(nodes.ids), read, notes)
    if nodes.id_column is None and series.isna().all().any():
        raise InputError("The nodes have no ids to match the series by. Choose their id column with id.")
    return series


def _read_block(
    table: pd.DataFrame, marks: str, describe: Callable[[int], str], notes: list[str], names: list[str]
) -> Floats:
    """Columns that all measure one thing, and so share their no-data codes."""
    values, censored = np.empty((len(table), len(names)), order="F"), 0
    for i, name in enumerate(names):
        column = table[name]
        parsed = parse_numbers(column, marks)
        values[:, i] = checked(parsed, column, describe)
        censored += 0 if parsed.censored is None else int(np.count_nonzero(parsed.censored))
    cells = values.ravel(order="F")
    if (coded := no_data(cells)) is not None:
        codes = listed(f"{code:g}" for code in np.unique(cells[coded]))
        notes.append(f"Took {counted(int(coded.sum()), 'no-data code')} ({codes}) in the series as missing.")
        cells[coded] = np.nan
    if censored:
        notes.append(f"Took {counted(censored, 'censored value')} as half a lower limit, or as an upper one.")
    return values


def _remarks(nodes: Nodes, values: Floats, labels: list[str]) -> list[str]:
    low, high = np.fmin.reduce(values, axis=0), np.fmax.reduce(values, axis=0)
    notes: list[str] = []
    if gaps := int(np.count_nonzero(np.isnan(values))):
        note = f"Left {counted(gaps, 'missing cell')} of the series ({gaps / values.size:.1%}) out of the distances."
        notes.append(Note(note, topic="distances"))
    for rows, state in ((np.isnan(low), "no series"), (low == high, "a constant series")):
        if rows.any():
            notes.append(
                f"Kept {counted(int(rows.sum()), 'node')} with {state}, such as {nodes.describe(rows.argmax())}."
            )
    if far := far_outliers(values.ravel()):
        time, row = divmod(far[1], len(nodes))
        example = f"{values[time, row]:,.7g} at {nodes.describe(row)} in {labels[time]}"
        notes.append(f"Kept {counted(far[0], 'far outlier')} in the series, such as {example}.")
    return notes
