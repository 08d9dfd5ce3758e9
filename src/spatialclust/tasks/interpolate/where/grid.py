"""A regular grid, on round coordinates."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

import numpy as np

from spatialclust.arrays import Floats
from spatialclust.errors import InputError
from spatialclust.geometry.grid import Grid
from spatialclust.geometry.lengths import RADIUS, degrees, degrees_per_unit, parse_length

if TYPE_CHECKING:
    from pyproj import CRS

MOST_CELLS = 25_000_000
_ANGLE = re.compile(r"\s*(\d*\.?\d+(?:e[-+]?\d+)?)\s*(°|deg|degrees?|arcmin|arcsec)\s*")
_PER_DEGREE = {"arcmin": 60, "arcsec": 3600}


class AlignedGrid(Grid):
    """A grid whose rows run along x."""

    @classmethod
    def over(cls, xy: Floats, crs: CRS | None, cell: float | str) -> AlignedGrid:
        """Cells that cover some points, with edges at whole multiples of their size.

        A size in degrees gives a grid in longitude and latitude. So does a length if the points are in those: it is
        then turned into degrees at the middle latitude, and rounded to two digits.
        """
        angle = _angle(cell, crs)
        if angle is not None and crs is not None and not crs.is_geographic:
            xy, crs = degrees(xy, crs) / degrees_per_unit(crs.geodetic_crs or crs), crs.geodetic_crs
        x, y = xy.T
        width = height = angle or parse_length(cell, crs)
        if not np.isfinite(width):
            raise InputError(f"A cell cannot be {cell} wide. Give a finite length.")
        pole = np.inf
        if crs is not None and crs.is_geographic:
            unit = degrees_per_unit(crs)
            x, pole = unwrapped(x, 360 / unit), 90 / unit
            if angle is None:
                height = np.degrees(height / RADIUS)
                width = height / np.cos(np.radians((y.min() + y.max()) * unit / 2))
                width, height = (float(f"{step:.2g}") for step in (width, height))
            width, height = min(width, 360) / unit, min(height, 90) / unit
        _check_size(cell, (np.ptp(x) / width + 1) * (np.ptp(y) / height + 1), np.isfinite(pole) and angle is None)
        (west, columns), (south, rows) = _span(x, width, np.inf), _span(y, height, pole)
        return cls(
            (rows, columns), (width, 0.0, _tidy(west * width), 0.0, -height, _tidy((south + rows) * height)), crs
        )

    @property
    def x(self) -> Floats:
        """The edges of the columns."""
        return self.points(np.arange(self.shape[1] + 1), 0)[:, 0]

    @property
    def y(self) -> Floats:
        """The edges of the rows."""
        return self.points(0, np.arange(self.shape[0] + 1))[:, 1]

    def locate(self, xy: Floats) -> tuple[Floats, Floats]:
        """Points as columns and rows, with fractions. Longitudes may be counted either way round."""
        width, _, west, _, height, north = self.transform
        east = xy[:, 0] - west
        if self.crs is not None and self.crs.is_geographic:
            east = east % np.copysign(360 / degrees_per_unit(self.crs), width)
        return east / width, (xy[:, 1] - north) / height


def unwrapped(longitudes: Floats, turn: float) -> Floats:
    """Counted so that points on both sides of a seam lie together."""
    for wrapped in (longitudes % turn, (longitudes + turn / 2) % turn - turn / 2):
        if np.ptp(longitudes) > turn / 2 > np.ptp(wrapped):
            return wrapped
    return longitudes


def _angle(cell: float | str, crs: CRS | None) -> float | None:
    """A cell's size in degrees, if it was given as an angle."""
    match = _ANGLE.fullmatch(str(cell).lower())
    if not match or not float(match[1]):
        return None
    if crs is None or crs.geodetic_crs is None:
        raise InputError(f'The cell "{cell}" is in degrees, but the coordinates have no CRS. Give their crs.')
    return float(match[1]) / _PER_DEGREE.get(match[2], 1)


def _span(values: Floats, step: float, limit: float) -> tuple[int, int]:
    """The first whole step, and how many cover the values without passing a limit."""
    most = np.floor(limit / step + 1e-9)
    first = np.clip(np.floor(values.min() / step + 1e-9), -most, most - 1)
    return int(first), int(np.clip(np.ceil(values.max() / step - 1e-9), first + 1, most) - first)


def _tidy(edge: float) -> float:
    """Without the last digits that multiplying leaves: 0.3, and not 0.30000000000000004."""
    return float(f"{edge:.14g}")


def _check_size(cell: float | str, cells: float, in_metres: bool) -> None:
    if cells > MOST_CELLS:
        units = ' For longitude and latitude a bare number is in metres: try "10 km" or "0.1 deg".' if in_metres else ""
        raise InputError(
            f"Cells of {cell} would number about {cells:,.0f}, and the limit is {MOST_CELLS:,}. "
            f"Use cells at least {np.sqrt(cells / MOST_CELLS):.3g} times as wide.{units}"
        )
