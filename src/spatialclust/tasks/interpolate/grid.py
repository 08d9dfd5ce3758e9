"""A regular grid over the nodes."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from spatialclust.arrays import Floats
from spatialclust.errors import InputError
from spatialclust.geometry.lengths import RADIUS, degrees_per_unit, parse_length
from spatialclust.nodes.model import Nodes

if TYPE_CHECKING:
    from pyproj import CRS

_MOST_CELLS = 25_000_000


@dataclass(frozen=True, eq=False)
class Grid:
    """The cells' edges in the nodes' CRS: `x` from west to east, and `y` from north to south."""

    x: Floats
    y: Floats
    crs: CRS | None

    @classmethod
    def over(cls, nodes: Nodes, cell: float | str) -> Grid:
        """Cells of this size that cover the nodes. In longitude and latitude, they are square at the middle one."""
        size, (x, y) = parse_length(cell, nodes.crs), nodes.xy[nodes.located].T
        width, height, turn, pole = size, size, np.inf, np.inf
        if nodes.crs is not None and nodes.geographic:
            unit = degrees_per_unit(nodes.crs)
            turn, pole = 360 / unit, 90 / unit
            for wrapped in (x % turn, (x + turn / 2) % turn - turn / 2):  # nodes on both sides of a seam
                x = wrapped if np.ptp(x) > turn / 2 > np.ptp(wrapped) else x
            height = np.degrees(size / RADIUS) / unit
            width = height / np.cos(np.radians((y.min() + y.max()) * unit / 2))
        _check_size(cell, size, (np.ptp(x) / width + 1) * (np.ptp(y) / height + 1), nodes.geographic)
        return cls(_edges(x, min(width, turn), np.inf), _edges(y, height, pole)[::-1], nodes.crs)

    @property
    def shape(self) -> tuple[int, int]:
        """Rows and columns."""
        return len(self.y) - 1, len(self.x) - 1

    def centres(self) -> Floats:
        """The cells' centres, row by row."""
        x, y = ((edges[1:] + edges[:-1]) / 2 for edges in (self.x, self.y))
        return np.column_stack([np.tile(x, len(y)), np.repeat(y, len(x))])

    @property
    def transform(self) -> tuple[Any, ...]:
        """As a `Raster` takes it."""
        height, width = self.shape
        return np.ptp(self.x) / width, 0.0, self.x[0], 0.0, -np.ptp(self.y) / height, self.y[0]


def _edges(values: Floats, step: float, limit: float) -> Floats:
    """Whole multiples of the step, unless they would pass a pole."""
    first = np.floor(values.min() / step)
    edges = step * np.arange(first, max(np.ceil(values.max() / step), first + 1) + 1)
    return np.linspace(max(edges[0], -limit), min(edges[-1], limit), len(edges))


def _check_size(cell: float | str, size: float, cells: float, geographic: bool) -> None:
    if not np.isfinite(size):
        raise InputError(f"A cell cannot be {cell} wide. Give a finite length.")
    if cells > _MOST_CELLS:
        units = ' For longitude and latitude a bare number is in metres, not degrees: try "10 km".' * geographic
        raise InputError(
            f"Cells of {cell} would number about {cells:,.0f}, and the limit is {_MOST_CELLS:,}. "
            f"Use cells at least {np.sqrt(cells / _MOST_CELLS):.3g} times as wide.{units}"
        )
