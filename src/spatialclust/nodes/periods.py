"""Bringing together dates that mark the same year, month or day."""

import calendar

import numpy as np
import pandas as pd

from spatialclust.arrays import Bools, Ints
from spatialclust.errors import counted

_OCTOBER = 10  # when the water year starts in the United States, Britain and much of Europe


def aligned(times: pd.Index, rows: Ints, notes: list[str]) -> tuple[pd.Index, bool]:
    """Each time as the start of its period if each node has one value a period, and whether that is a year.

    `rows` are the nodes that the times belong to. Times that all the nodes write alike stay as they are.
    """
    if not isinstance(times, pd.DatetimeIndex) or not len(times):
        return times, False
    steps, distinct = pd.factorize(times)
    pairs = pd.unique(rows * len(distinct) + steps)
    nodes, moments = pairs // len(distinct), pairs % len(distinct)
    months = distinct.to_numpy().astype("datetime64[M]").astype(np.int64)
    if _repeats(nodes, (months // 12)[moments]) < 0.5:
        start = _start_of_year(distinct, nodes, moments)
        years = water_years(distinct, start)
        scattered = len(np.unique(years)) < len(distinct) or distinct.month.nunique() > 2
        if scattered and _repeats(nodes, years[moments]) <= 0.1:
            return _by_year(times, rows, start, notes), True
    for unit, noun in (("M", "month"), ("D", "day")):
        starts = distinct.to_numpy().astype(f"datetime64[{unit}]")
        share = len(np.unique(starts)) / len(distinct)
        # A few repeats are then faults to be named, and no sign of a finer step.
        if share < 1 and _repeats(nodes, starts.astype(np.int64)[moments]) <= (0.02 if share < 0.9 else 0):
            notes.append(f"Took each time in the series for its {noun}, since each point has one value a {noun}.")
            return pd.DatetimeIndex(starts.astype("datetime64[us]"))[steps], False
    return times, False


def repeated_by_clock_change(times: pd.Index) -> Bools:
    """Which local times may come twice: those from one to three on a Sunday morning, in spring or autumn."""
    if not isinstance(times, pd.DatetimeIndex):
        return np.zeros(len(times), dtype=np.bool_)
    return np.asarray((times.day_of_week == 6) & times.hour.isin([1, 2, 3]) & times.month.isin([3, 4, 9, 10, 11]))


def _repeats(nodes: Ints, periods: Ints) -> float:
    """The share of the values that are not the first of their node and period."""
    periods = periods - periods.min()
    return 1 - len(pd.unique(nodes * (periods.max() + 1) + periods)) / len(nodes)


def water_years(times: pd.DatetimeIndex, start: int) -> Ints:
    """Years that start in this month, each known by the year in which it ends."""
    return np.asarray(times.year + ((times.month >= start) & (start > 1)), dtype=np.int64)


def _start_of_year(distinct: pd.DatetimeIndex, nodes: Ints, moments: Ints) -> int:
    """The month that leaves the fewest years with two values: October if it does, and else January."""
    if distinct.day.isin([1, 30, 31]).all() and distinct.month.isin([1, 6, 7, 12]).all():  # marks, and not events
        return 1
    repeats = {start: _repeats(nodes, water_years(distinct, start)[moments]) for start in range(1, 13)}
    usual = _OCTOBER if repeats[_OCTOBER] <= repeats[1] + 0.005 else 1
    best = min(repeats, key=lambda start: repeats[start])
    return best if repeats[usual] - repeats[best] > max(0.005, 2.5 / len(nodes)) else usual  # a few may be chance


def _by_year(times: pd.DatetimeIndex, rows: Ints, start: int, notes: list[str]) -> pd.Index:
    years = water_years(times, start)
    # A year may turn at 09:00, so an event on its first day is the last year's if that has none and this has two.
    keys = pd.Series(rows * 10_000 + years)
    early = (times.month == start) & (times.day == 1) & keys.duplicated(keep=False) & ~(keys - 1).isin(keys)
    years = years - early.to_numpy()
    if start == 1:
        notes.append("Took each date in the series for its calendar year, since each point has one value a year.")
    else:
        notes.append(
            f"Took each date in the series for its water year, which starts in {calendar.month_name[start]} and is "
            f"known by the year in which it ends: {counted(len(np.unique(years)), 'year')} in all."
        )
    return pd.DatetimeIndex((years - 1970).astype("datetime64[Y]").astype("datetime64[us]"))
