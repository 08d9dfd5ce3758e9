"""Putting variables on one scale. A missing cell stays missing, and a constant column becomes zero."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from spatialclust.arrays import Floats


def _about_median(column: Floats, spread: float | np.floating) -> Floats:
    """Where most values are equal, a robust spread is zero. The mean deviation then takes its place."""
    centred = column - np.median(column)
    return np.asarray(centred / (spread or np.abs(centred).mean()))


def _z(column: Floats) -> Floats:
    deviation = column.std(ddof=1)
    column -= column.mean()
    column /= deviation
    return column


def _z_by_area(areas: Floats, column: Floats) -> Floats:
    centred = column - np.average(column, weights=areas)
    return np.asarray(centred / np.sqrt(np.average(centred**2, weights=areas)))


SCALES: dict[str, Callable[[Floats], Floats]] = {
    "z": _z,
    "mad": lambda column: _about_median(column, np.median(np.abs(column - np.median(column)))),
    "iqr": lambda column: _about_median(column, np.ptp(np.quantile(column, [0.25, 0.75]))),
    "range": lambda column: (column - column.min()) / np.ptp(column),
    "rank": lambda column: (pd.Series(column).rank().to_numpy() - 1) / (len(column) - 1),
    "none": lambda column: column,
}


def scale_in_place(column: Floats, scale: str, areas: Floats | None = None) -> None:
    """Scale the cells that are present. In z-scores, each counts by its area if it has one."""
    missing = np.isnan(column)
    if scale == "none" or missing.all():
        return
    present = ~missing if missing.any() else slice(None)
    values = column[present]
    scaled = SCALES[scale] if areas is None or scale != "z" else partial(_z_by_area, areas[present])
    low, high = values.min(), values.max()
    # Dividing by a power of two is exact, and keeps the squares of huge and tiny values in range.
    column[present] = scaled(np.ldexp(values, -np.frexp(max(-low, high))[1], out=values)) if low < high else 0.0
