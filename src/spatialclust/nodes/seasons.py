"""Taking the seasons out of series."""

from typing import Any

import numpy as np
import pandas as pd

from spatialclust.arrays import Floats
from spatialclust.errors import counted
from spatialclust.notes import Note

_FEWEST = 3  # values of a calendar month, for its mean and deviation to say anything
_LARGE = 1 << 24  # cells; the anomalies of more are held in single precision, beside the series themselves
_BLOCK = 1 << 20  # cells at a time, which bounds the memory that is needed beside the result


def compared_values(series: pd.DataFrame, notes: list[str]) -> Floats:
    """The series as nodes are compared by them, with a row for each node: anomalies, if they have seasons."""
    times = series.index
    if not is_seasonal(times):
        if isinstance(times, pd.DatetimeIndex) and times.year.has_duplicates and times.month.has_duplicates:
            note = "Compared the series with their seasons left in: anomalies need three values of each calendar month."
            notes.append(Note(note, topic="distances"))
        return np.ascontiguousarray(series.to_numpy().T)
    values, dropped = np.empty(series.shape[::-1], np.float32 if series.size > _LARGE else np.float64), 0
    width = max(1, _BLOCK // len(series))
    for start in range(0, len(values), width):
        block = series.iloc[:, start : start + width]
        scores = anomalies(block)
        counts = block.groupby(times.month).count()
        few = (counts > 0) & (counts < _FEWEST)
        if few.any(axis=None):
            cells = few.reindex(times.month).to_numpy()
            dropped += int(np.count_nonzero(cells & block.notna().to_numpy()))
            scores = scores.mask(cells)
        values[start : start + width] = scores.to_numpy().T
    note = "Turned the series into anomalies: less the calendar month's mean, over its standard deviation."
    notes.append(Note(note, topic="distances"))
    if dropped:
        note = f"Left {counted(dropped, 'value')} out of the distances: their points have under three of that month."
        notes.append(Note(note, topic="distances"))
    return values


def is_seasonal(times: pd.Index) -> bool:
    """Whether the times are at most a quarter apart, and most calendar months among them come three times or more."""
    if not isinstance(times, pd.DatetimeIndex) or len(times) < 3:
        return False
    months = times.month.value_counts()
    return bool(times.sort_values().diff().median() <= pd.Timedelta(days=93) and months.median() >= _FEWEST)


def _climatology(series: pd.DataFrame, fit: Any = None) -> tuple[Floats, Floats]:
    """The mean and standard deviation of each cell's calendar month, from the rows `fit`; 0 and 1 without seasons."""
    known = series if fit is None else series.iloc[fit]
    if not is_seasonal(known.index):
        return np.zeros(series.shape), np.ones(series.shape)
    months = known.groupby(known.index.month)
    mean, spread = (table.reindex(series.index.month).to_numpy() for table in (months.mean(), months.std()))
    return mean, np.where(spread <= 1e-12 * np.abs(mean), 0.0, spread)


def anomalies(series: pd.DataFrame, fit: Any = None) -> pd.DataFrame:
    """Monthly or daily series, less each calendar month's mean and over its standard deviation.

    A month that never varies gives 0, and one with a single value gives NaN. Yearly series stay as they are, and so do
    records with under three values a month: from two, every anomaly would be ±0.707.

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
    mean, spread = _climatology(series, fit)
    return (series - mean) / np.where(spread == 0, np.inf, spread)
