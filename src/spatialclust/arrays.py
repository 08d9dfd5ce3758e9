"""Names for the array types that the package passes around."""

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
