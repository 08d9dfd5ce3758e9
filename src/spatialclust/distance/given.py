"""Checking a matrix of the user's own."""

from math import isqrt

import numpy as np
from numpy.typing import ArrayLike

from spatialclust.arrays import Floats
from spatialclust.errors import InputError
from spatialclust.work import blocks, in_parallel

_ROUNDING = 1e-6  # of the largest distance; single precision is about this good


def checked_matrix(matrix: ArrayLike) -> tuple[Floats, bool]:
    """Square dissimilarities, and whether any is inf."""
    distances = _square(matrix)
    if not distances.min() >= 0:
        kind = "NaN" if np.isnan(distances).any() else "negative"
        row, column = np.argwhere(np.isnan(distances) if kind == "NaN" else distances < 0)[0]
        raise InputError(f"The matrix has a {kind} cell, at row {row}, column {column}. Every cell must be 0 or more.")
    longest = float(distances.max())
    tolerance = _ROUNDING * (longest if longest < np.inf else distances.max(where=distances < np.inf, initial=0.0))
    if len(rows := np.flatnonzero(distances.diagonal() > tolerance)):
        raise InputError(
            f"The matrix has a non-zero diagonal: {distances[rows[0], rows[0]]:g} in row {rows[0]}. "
            "It must hold dissimilarities; for similarities s, use 1 - s."
        )
    in_parallel(
        "Checking the matrix", lambda block: _check_symmetry(distances, *block, tolerance), blocks(len(distances), 256)
    )
    if distances.diagonal().any():
        distances = distances.copy()
        np.fill_diagonal(distances, 0.0)
    return distances, longest == np.inf


def _square(matrix: ArrayLike) -> Floats:
    try:
        distances = np.require(np.asarray(matrix), np.float64, ["C", "W"])
    except (TypeError, ValueError):
        raise InputError("The matrix must be a dense array of numbers.") from None
    if distances.ndim == 1 and len(distances) and isqrt(8 * len(distances) + 1) ** 2 == 8 * len(distances) + 1:
        from scipy.spatial.distance import squareform

        return np.asarray(squareform(distances))
    if distances.ndim != 2 or distances.shape[0] != distances.shape[1] or not distances.size:
        raise InputError(f"The matrix must be square or condensed, but its shape is {distances.shape}.")
    return distances


def _check_symmetry(distances: Floats, start: int, stop: int, tolerance: float) -> None:
    for first, last in blocks(stop, 256):
        with np.errstate(invalid="ignore"):
            unlike = np.abs(distances[start:stop, first:last] - distances[first:last, start:stop].T) > tolerance
        if unlike.any():
            row, column = np.argwhere(unlike)[0] + (start, first)
            raise InputError(
                f"The matrix is not symmetric: row {row}, column {column} holds {distances[row, column]:g}, but the "
                f"reverse holds {distances[column, row]:g}. Average it with its transpose."
            )
