"""Refusing a matrix that cannot fit, before any work is spent on it."""

from pathlib import Path

import numpy as np

from spatialclust.arrays import Floats
from spatialclust.errors import InputError

_ALWAYS_FITS = 2**28
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def new_matrix(rows: int, columns: int) -> Floats:
    """An empty matrix of distances."""
    size = 8 * rows * columns
    if size > _ALWAYS_FITS and size > (free := _free_bytes()):
        raise InputError(
            f"A {rows:,}×{columns:,} matrix of distances needs {size / 1e9:,.1f} GB, but {free / 1e9:,.1f} GB are "
            'free. Use fewer nodes, or cluster with method="refined" or Ward(distance="direct"), which need no matrix.'
        )
    return np.empty((rows, columns))


def _free_bytes() -> int:
    import psutil

    limit = _CONTAINER_LIMIT.read_text().strip() if _CONTAINER_LIMIT.exists() else ""
    free = int(psutil.virtual_memory().available)
    return min(free, int(limit)) if limit.isdecimal() else free
