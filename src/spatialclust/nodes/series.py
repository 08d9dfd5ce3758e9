"""Nodes with time series: from another table, from their own columns, or from their own repeated rows."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from spatialclust.arrays import Floats, Ints
from spatialclust.errors import InputError, counted, listed
from spatialclust.nodes.columns import as_list, matching
from spatialclust.nodes.extremes import far_outliers
from spatialclust.nodes.ids import Matcher, find_id
from spatialclust.nodes.layouts import SeriesTable, arrange, long_series, note_no_data, of_grid, one_value_column
from spatialclust.nodes.model import Nodes, Variable
from spatialclust.nodes.seasons import compared_values
from spatialclust.nodes.stations import Stations, changing_columns, latest_rows
from spatialclust.nodes.tables import open_sheet
from spatialclust.nodes.times import label_times, read_times, times_of_headings
from spatialclust.nodes.variables import named_columns
from spatialclust.notes import Note
from spatialclust.sources.sheet import Sheet


def with_series(nodes: Nodes, source: Any) -> Nodes:
    """The nodes compared by series, from a table of their own or from columns of the nodes' table."""
    return compared_by_series(add_series(nodes, source, [], None)[0])


def add_series(nodes: Nodes, source: Any, wanted: list[str], encoding: str | None) -> tuple[Nodes, list[str]]:
    """The nodes with these series beside them, and the names in `wanted` that picked no column of the series."""
    notes = list(nodes.notes)
    if names_columns(nodes, source):
        series = _from_columns(nodes, source, notes)
    else:
        series, wanted = _from_table(nodes, source, wanted, encoding, notes)
        pa.default_memory_pool().release_unused()  # the table's, which is as large as the series
    return _holding(nodes, series, notes), wanted


def add_own_series(nodes: Nodes, sheet: Sheet, wanted: list[str]) -> tuple[Nodes, list[str]]:
    """As `add_series`, for a source that has series for its rows, as NetCDF does."""
    notes = list(nodes.notes)
    series, wanted = _from_arrays(sheet, np.arange(len(nodes)), pd.Index(nodes.ids), wanted, notes)
    return _holding(nodes, series, notes), wanted


def as_stations(nodes: Nodes, found: Stations, wanted: list[str]) -> tuple[Nodes, list[str]]:
    """As `add_series`, for rows that are each a station at a time. There is then a node for each station."""
    table, (stations, key, times) = nodes.table, found
    fixed = [*nodes.coordinate_columns, *as_list(key)]
    changing = [name for name in changing_columns(table, stations) if name not in fixed]
    dated = table[times].notna().all(axis=1).to_numpy()
    steps = np.full(len(table), -1)
    steps[dated] = pd.factorize(read_times(table[dated], times), sort=True)[0]
    rows = latest_rows(nodes, stations, steps)
    steady = table.drop(columns=[*changing, *times], errors="ignore")
    gappy = [name for name in steady if steady[name].hasnans and name not in fixed]
    steady = steady.assign(**{name: steady[name].groupby(stations).transform("first") for name in gappy})
    merged = replace(nodes, table=steady, id_column=key, index=None).take(rows)
    notes = [
        *nodes.notes,
        f"Read {counted(len(nodes), 'row')} as {counted(len(merged), 'station')}, by {key or 'their places'}.",
        f"Left the columns that change with time out of the output: {listed(changing)}.",
    ]
    if moved := len(np.unique(stations[nodes.located & (nodes.xy != merged.xy[stations]).any(axis=1)])):
        notes.append(f"Took the latest coordinates of {counted(moved, 'station')} that moved.")
    columns = [name for name in changing if name not in times]
    if not columns or (wanted and not any(matching(columns, pattern) for pattern in wanted)):
        return replace(merged, notes=tuple(notes)), wanted
    records = SeriesTable(table, nodes.decimal_marks, pd.Index(merged.ids), notes)
    series, wanted = long_series(records, stations, times, columns, columns, wanted)
    return _holding(merged, series, notes), wanted


def compared_by_series(nodes: Nodes) -> Nodes:
    """The nodes with their series for variables."""
    assert nodes.series is not None
    labels, notes = label_times(nodes.series.index), list(nodes.notes)
    notes += _remarks(nodes, nodes.series.to_numpy(), labels)
    values, variables = compared_values(nodes.series, notes), tuple(map(Variable, labels))
    return replace(nodes, values=values, variables=variables, censored=None, by_attributes=False, notes=tuple(notes))


def names_columns(nodes: Nodes, source: Any) -> bool:
    """Whether the series are given as columns of the nodes' own table."""
    if isinstance(source, str):
        return bool(matching(list(nodes.table.columns), source))
    return not isinstance(source, Path | pd.DataFrame) and not hasattr(source, "dims")


def _holding(nodes: Nodes, series: pd.DataFrame, notes: list[str]) -> Nodes:
    times = int(np.count_nonzero(~np.isnan(np.fmax.reduce(series.to_numpy(), axis=1, initial=np.nan))))
    if len(series) < 3 or not times:
        raise InputError(
            f"The series have {counted(times, 'time')} with values. Give 3 or more, or keep one row for each node."
        )
    return replace(nodes, series=series.rename_axis(index="time", columns=None), notes=tuple(notes))


def _from_columns(nodes: Nodes, patterns: Any, notes: list[str]) -> pd.DataFrame:
    names = named_columns(nodes, as_list(patterns))
    values = SeriesTable(nodes.table, nodes.decimal_marks, pd.Index(nodes.ids), notes).read(names)
    return pd.DataFrame(values, index=times_of_headings(names) if names else None, columns=nodes.ids).sort_index()


def _from_table(
    nodes: Nodes, source: Any, wanted: list[str], encoding: str | None, notes: list[str]
) -> tuple[pd.DataFrame, list[str]]:
    sheet = open_sheet(source, None, None, encoding)
    pa.default_memory_pool().release_unused()  # what decoding needed
    if nodes.id_column is None:
        notes.append("The points have no ids, so the series were matched to their row numbers, from 0.")
    if (unfit := nodes.ids.duplicated() | nodes.ids.isna()).any():
        raise InputError(
            f'Series are matched by "{nodes.id_column}", but it is empty or repeated in '
            f"{counted(int(unfit.sum()), 'row')}, such as {nodes.describe(unfit.argmax())}. Give each node its own id."
        )
    notes += [f"{note[:-1]} in the series." for note in sheet.notes]
    ids = pd.Index(nodes.ids)
    if sheet.series:
        key = sheet.key or find_id(sheet.table)
        rows = Matcher(nodes.ids)(sheet.table[key] if key else pd.Series(sheet.table.index))
        if (rows < 0).any():
            notes.append(f"Left out {counted(int((rows < 0).sum()), 'series', 'series')} of no point.")
        series, wanted = _from_arrays(sheet, rows, ids, wanted, notes)
    else:
        series, wanted = arrange(SeriesTable(sheet.table, sheet.marks, ids, notes), wanted, list(nodes.table.columns))
    if nodes.id_column is None and series.isna().all().any():
        raise InputError("The nodes have no ids to match the series by. Choose their id column with id.")
    return series, wanted


def _from_arrays(
    sheet: Sheet, rows: Ints, ids: pd.Index, wanted: list[str], notes: list[str]
) -> tuple[pd.DataFrame, list[str]]:
    """One of a sheet's own series, with each of its rows' values at the node in `rows`."""
    names = list(sheet.series)
    picked = [name for pattern in wanted for name in matching(names, pattern)]
    name = one_value_column(picked or names)
    own = sheet.series[name]()
    grid = np.full((len(ids), len(own)), np.nan)
    for row, values in zip(rows, own.to_numpy().T, strict=True):
        if row >= 0:
            grid[row] = values
    if np.isinf(grid).any():
        raise InputError(f'"{name}" has an infinite value. Correct it, or make it missing.')
    note_no_data(grid, name, notes)
    series = of_grid(SeriesTable(sheet.table, sheet.marks, ids, notes), own.index, grid)
    return series, [pattern for pattern in wanted if not matching(names, pattern)]


def _remarks(nodes: Nodes, values: Floats, labels: list[str]) -> list[str]:
    low, high = np.fmin.reduce(values, axis=0), np.fmax.reduce(values, axis=0)
    notes: list[str] = []
    if gaps := int(sum(np.count_nonzero(np.isnan(column)) for column in values.T)):
        note = f"Left {counted(gaps, 'missing cell')} of the series ({gaps / values.size:.1%}) out of the distances."
        notes.append(Note(note, topic="distances"))
    for rows, state in ((np.isnan(low), "no series"), (low == high, "a constant series")):
        if rows.any():
            notes.append(
                f"Kept {counted(int(rows.sum()), nodes.noun)} with {state}, such as {nodes.describe(rows.argmax())}."
            )
    if far := far_outliers(values.T.ravel()):
        row, time = divmod(far[1], len(values))
        example = f"{values[time, row]:,.7g} at {nodes.describe(row)} in {labels[time]}"
        note = f"Kept {counted(far[0], 'far outlier')} in the series, such as {example}."
        notes.append(Note(note, topic="outliers"))
    return notes
