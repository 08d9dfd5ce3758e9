"""Names for the array types that the package passes around, and arithmetic on groups within arrays."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.signedinteger[Any]]
Bools: TypeAlias = NDArray[np.bool_]
Shapes: TypeAlias = NDArray[Any]  # of shapely geometries

MANY = 200_000
"""Beyond so many nodes, memory counts: arrays are shared or worked through in blocks, and only borders are searched."""


def totals(groups: Ints, values: NDArray[Any], size: int = 0) -> Floats:
    """The sum of the values in each group."""
    return np.asarray(np.bincount(groups, values, size), dtype=np.float64)


def grouped(labels: Ints, k: int) -> list[Ints]:
    """The positions of each label from 0 to k-1."""
    return np.split(np.argsort(labels, kind="stable"), np.cumsum(np.bincount(labels + 1, minlength=k + 1))[:-1])[1:]


def runs(lengths: Ints) -> tuple[Ints, Ints]:
    """For runs of these lengths laid end to end: each slot's run, and its position in it."""
    run = np.repeat(np.arange(len(lengths)), lengths)
    return run, np.arange(len(run)) - (np.cumsum(lengths) - lengths)[run]


def transposed(values: Floats) -> Floats:
    """A new array in double precision, turned by blocks that stay in the cache."""
    turned, step = np.empty(values.shape[::-1]), 2**12
    for row in range(0, values.shape[0], step):
        for column in range(0, values.shape[1], step):
            turned[column : column + step, row : row + step] = values[row : row + step, column : column + step].T
    return turned
