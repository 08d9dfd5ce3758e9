"""The layouts that series come in, each turned into a row for each time and a column for each node."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from spatialclust.arrays import Floats, Ints
from spatialclust.errors import InputError, counted, listed
from spatialclust.nodes.axes import coordinate_pairs
from spatialclust.nodes.columns import as_option, as_text, loose, matching, words
from spatialclust.nodes.extremes import blank_no_data
from spatialclust.nodes.ids import Matcher
from spatialclust.nodes.measurements import judge_name
from spatialclust.nodes.numbers import looks_numeric, measured, parse_numbers
from spatialclust.nodes.periods import aligned, repeated_by_clock_change
from spatialclust.nodes.stations import changing_columns
from spatialclust.nodes.times import MONTHS, first_month, read_times, time_columns, times_of_headings


@dataclass(frozen=True)
class SeriesTable:
    """A table of series, the ids of the nodes that they are for, and the notes that reading them adds to."""

    table: pd.DataFrame
    marks: str
    ids: pd.Index
    notes: list[str]

    def read(self, names: list[str], positions: Ints | None = None) -> Floats:
        """Columns that all measure one thing, and so share their no-data codes, as a row for each.

        With `positions`, there is a row for each node, and each column goes to its own.
        """
        values = np.full((len(names) if positions is None else len(self.ids), len(self.table)), np.nan)
        censored = 0
        for position, name in zip(range(len(names)) if positions is None else positions, names, strict=True):
            column = self.table[name]
            parsed = parse_numbers(column, self.marks)
            values[position] = measured(parsed, column, "row {} of the series".format)
            censored += 0 if parsed.censored is None else int(np.count_nonzero(parsed.censored))
        note_no_data(values, names[0] if len(names) == 1 else "", self.notes)
        if censored:
            self.notes.append(f"Took {counted(censored, 'censored value')} as half a lower limit, or as an upper one.")
        return values


def note_no_data(values: Floats, name: str, notes: list[str]) -> None:
    """Make the no-data codes in a block of series missing, in place, and count them."""
    if counts := blank_no_data(values, name):
        codes = listed(f"{code:g}" for code in sorted(counts))
        notes.append(f"Took {counted(sum(counts.values()), 'no-data code')} ({codes}) in the series as missing.")


def arrange(records: SeriesTable, wanted: list[str], attributes: list[str]) -> tuple[pd.DataFrame, list[str]]:
    """Series from a wide table, a long one, or one with a row for each node.

    `wanted` are the variables that the user named, and those that pick no column of values are handed back.
    `attributes` are the columns that the nodes have of their own.
    """
    table, match = records.table, Matcher(pd.Series(records.ids))
    names = list(table.columns)
    times = time_columns(table) or [name for name in names if name == "t"]  # which elsewhere is a temperature
    others = [name for name in names if name not in times]
    headed = match(others)
    # In a wide table with ids 1, 2, 3 some measurements equal ids too, so the headings have the first say.
    key = None if 2 * np.count_nonzero(headed >= 0) > len(others) else match.column_in(table, others)
    if key is None and (headed >= 0).any():
        return _wide(records, times, match), wanted
    if key is None:
        raise InputError(
            f"No column of the series ({listed(names, 5)}) is named after a node's id ({listed(match.ids, 3)}) or "
            "holds such ids. Choose the nodes' id column with id."
        )
    rows = match(table[key])
    _note_unknown(as_text(table[key][rows < 0]).dropna().unique().tolist(), records.notes)
    placed = {name for pair in coordinate_pairs(names) for name in pair[:2]}
    others = [name for name in others if name != key and name not in placed]
    if not times and not pd.Series(rows[rows >= 0]).duplicated().any():
        return _row_for_each_node(records, rows, others), wanted
    changing = changing_columns(table[others], rows)
    columns = [name for name in others if name in changing or name not in attributes]
    return long_series(records, rows, times, columns, changing, wanted)


def long_series(
    records: SeriesTable, rows: Ints, times: list[str], columns: list[str], changing: list[str], wanted: list[str]
) -> tuple[pd.DataFrame, list[str]]:
    """Series from rows that each have a node and a time, and the names in `wanted` that are not among `columns`."""
    picks = {pattern: matching(columns, pattern) for pattern in wanted}
    picked = list(dict.fromkeys(name for names in picks.values() for name in names))
    rest = [pattern for pattern in wanted if not picks[pattern]]
    months = _month_columns(picked or columns)
    if months and len(times) == 1:
        return _row_for_each_year(records, rows, times[0], months), rest
    name = one_value_column(picked or _value_columns(records.table, changing or columns))
    if not picked and len(columns) > 1:
        records.notes.append(f'Took the values of the series from "{name}".')
    values = records.read([name])[0]
    dated = ~np.isnan(values) | records.table[times].notna().all(axis=1).to_numpy()
    return pivot(records, read_times(records.table[dated], times), rows[dated], values[dated]), rest


def one_value_column(names: list[str]) -> str:
    """The only one of these, or else an error with the option that picks one."""
    if not names:
        raise InputError("The series have no column of numbers that could be their values. Name it with --vars.")
    if len(names) > 1:
        raise InputError(
            f"The series need one column of values, but have {len(names)}: {listed(names, 20)}. "
            f"Choose one, as in {as_option(names[:1])}."
        )
    return names[0]


def _value_columns(table: pd.DataFrame, names: list[str]) -> list[str]:
    """The numbers that are no ids, dates or marks of quality, such as Météo-France's QRR beside RR."""
    names = [name for name in names if judge_name(name) is None and not loose(name).startswith("unnamed")]
    names = [name for name in names if "quality" not in words(name) and not (name[0] == "Q" and name[1:] in names)]
    names = [name for name in names if not time_columns(table[[name]])]
    names = [name for name in names if looks_numeric(table[name]) and parse_numbers(table[name]).numeric]
    return [name for name in names if loose(name) == "value"] or names


def _month_columns(names: list[str]) -> list[str]:
    """The columns of the twelve months, in the order of the calendar, if there is one of each."""
    months = [[name for name in names if re.search(rf"(?<![a-z]){month}", name.lower())] for month in MONTHS]
    if all(len(found) == 1 for found in months):
        return [found[0] for found in months]
    numbered = {int(name): name for name in names if name.isdecimal()}
    return [numbered[month] for month in range(1, 13)] if sorted(numbered) == list(range(1, 13)) else []


def _row_for_each_year(records: SeriesTable, rows: Ints, year: str, months: list[str]) -> pd.DataFrame:
    order = [months.index(name) + 1 for name in records.table if name in months]
    start = first_month(year, order)
    if start > 1:
        records.notes.append(f'Took "{year}" for the year in which each row\'s twelve months end.')
    januaries = read_times(records.table, [year]).to_numpy().astype("datetime64[Y]").astype("datetime64[M]")
    offsets = np.array([month - 1 - (12 if 1 < start <= month else 0) for month in range(1, 13)])
    times = pd.DatetimeIndex((januaries + offsets[:, None]).ravel())
    return pivot(records, times, np.tile(rows, 12), records.read(months).ravel())


def _row_for_each_node(records: SeriesTable, rows: Ints, names: list[str]) -> pd.DataFrame:
    names = [name for name in names if looks_numeric(records.table[name])]
    dated = [name for name in names if re.search(r"\d{4}", name)]
    times = times_of_headings(dated) if len(dated) >= 3 else None
    if times is None:
        dated = _month_columns(names) or names
        times = times_of_headings(dated)
    if times is None:
        if not _month_columns(names) and (len(names) < 2 or len({re.sub(r"\d+", "0", name) for name in names}) > 1):
            raise InputError(
                f"The columns of the series ({listed(names, 5)}) are not times, and no column holds dates. "
                "If they are attributes of the nodes, add them with --join in place of --series."
            )
        times = pd.RangeIndex(len(dated))
    if left := [name for name in names if name not in dated]:
        records.notes.append(f"Left out columns of the series that are not times: {listed(left)}.")
    return pivot(records, times.repeat(len(rows)), np.tile(rows, len(dated)), records.read(dated).ravel())


def _wide(records: SeriesTable, times: list[str], match: Matcher) -> pd.DataFrame:
    table = records.table
    names = [name for name in table if name not in times]
    rows = match(names)
    if not times and rows[0] < 0 and table[names[0]].is_unique and _may_count_steps(table[names[0]]):
        times, names, rows = names[:1], names[1:], rows[1:]
    unknown = [name for name, row in zip(names, rows, strict=True) if row < 0]
    twice = [name[:-2] for name in unknown if name.endswith("_2") and name[:-2] in names]
    known = pd.Series(rows, index=names)[rows >= 0]
    if twice := twice + known.index[known.duplicated()].tolist():
        raise InputError(f'The series have two columns for "{twice[0]}". Keep one.')
    _note_unknown(unknown, records.notes)
    if not times:
        records.notes.append("The series have no column of times, so their rows were taken as steps, with no seasons.")
    index = read_times(table, times) if times else pd.RangeIndex(len(table))
    return of_grid(records, index, records.read(list(known.index), known.to_numpy()))


def _may_count_steps(column: pd.Series) -> bool:
    return column.dtype.kind != "f" and not as_text(column).str.fullmatch(r"-?\d{1,3}[.,]\d{1,3}").any()


def of_grid(records: SeriesTable, times: pd.Index, grid: Floats) -> pd.DataFrame:
    """Series from values with a row for each node and a column for each time, without a copy if they are in order."""
    if times.has_duplicates or (isinstance(times, pd.DatetimeIndex) and _is_sparse(times, grid)):
        return pivot(records, times[np.tile(np.arange(len(times)), len(grid))], _each(grid), grid.ravel())
    if not times.is_monotonic_increasing:
        order = times.argsort()
        times = times[order]
        for row in grid:
            row[:] = row[order]
    return pd.DataFrame(grid.T, index=times, columns=records.ids, copy=False)


def _each(grid: Floats) -> Ints:
    return np.arange(len(grid)).repeat(grid.shape[1])


def _is_sparse(times: pd.DatetimeIndex, grid: Floats) -> bool:
    """Whether the nodes have so few of the times that they may be marking the same periods differently."""
    days = len(times.normalize().unique())
    months = len(np.unique(times.to_numpy().astype("datetime64[M]")))
    counts = np.array([np.count_nonzero(~np.isnan(row)) for row in grid])
    coarse = counts.max() <= months < len(times) or counts.max() <= days < len(times)
    return bool(coarse or counts.max() <= times.year.nunique() + 1)


def pivot(records: SeriesTable, times: pd.Index, rows: Ints, values: Floats) -> pd.DataFrame:
    """Put each value at its time and node. A value may be repeated, but not contradicted."""
    known = (rows >= 0) & ~np.isnan(values)
    periods, yearly = aligned(times[known], rows[known], records.notes)
    rows, values = rows[known], values[known]
    steps, index = pd.factorize(periods, sort=True)
    if periods.equals(times[known]):  # a time at which no node has a value is still a time
        whole = times.unique().sort_values()
        steps, index = whole.get_indexer(index)[steps], whole
    if len(index) * len(records.ids) > max(2e8, 20 * len(values)):
        raise InputError(
            f"The series have {len(index):,} different times that few nodes share. Sum them by day or month."
        )
    grid = np.full((len(records.ids), len(index)), np.nan)
    grid[rows, steps] = values
    if (clash := grid[rows, steps] != values).any():
        cells = rows * len(index) + steps
        involved = np.isin(cells, cells[clash])
        rivals = pd.Series(values[involved]).groupby(cells[involved])
        dates_differ = yearly and not pd.Series(times[known][involved]).groupby(cells[involved]).nunique().eq(1).any()
        if dates_differ:
            settled, note = rivals.max(), "Kept the larger where a point has two values in a year"
        elif repeated_by_clock_change(index[steps[clash]]).all():
            settled, note = rivals.mean(), "Took the mean where a time comes twice as the clocks go back"
        else:
            raise InputError(
                f"The series have {counted(int(clash.sum()), 'value')} for a node and time that already has another, "
                f'such as "{records.ids[rows[clash.argmax()]]}" at {index[steps[clash.argmax()]]}. Keep one of each: '
                "the rows of one quantity, if the table has several."
            )
        grid.flat[settled.index] = settled
        records.notes.append(f"{note}: {counted(len(settled), 'case')}.")
    return pd.DataFrame(grid.T, index=index, columns=records.ids, copy=False)


def _note_unknown(ids: list[str], notes: list[str]) -> None:
    if ids:
        notes.append(f"Left out {counted(len(ids), 'series', 'series')} of no point: {listed(ids, 4)}.")
