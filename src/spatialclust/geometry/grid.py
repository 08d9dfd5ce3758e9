"""Grid: where the cells of a raster lie."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from spatialclust.arrays import Floats, Ints
from spatialclust.geometry.lengths import RADIUS, degrees, degrees_per_unit
from spatialclust.work import blocks

if TYPE_CHECKING:
    from pyproj import CRS

    from spatialclust.geometry.projection import Projection

_ALIGNED = 0.02  # of a cell: files round their corners, and NetCDF's coordinates are often in single precision


@dataclass(frozen=True, eq=False)
class Grid:
    """Rows and columns of cells, which are numbered row by row.

    `transform` takes a column and a row to x and y, and is in the order of rasterio's `Affine`.

    Examples
    --------
    >>> grid = Grid((2, 3), (10, 0, 100, 0, -10, 50))
    >>> grid.centres(np.array([4])).tolist(), grid.cells_at(np.array([[115.0, 35], [0, 0]])).tolist()
    ([[115.0, 35.0]], [4, -1])
    """

    shape: tuple[int, int]
    transform: tuple[float, ...]
    crs: CRS | None = None

    @classmethod
    def across(cls, low: Floats, high: Floats, shape: tuple[int, int]) -> Grid:
        """An image's pixels, from its lower left and upper right corners."""
        width, height = (high - low) / shape[::-1]
        return cls(shape, (width, 0.0, low[0], 0.0, -height, high[1]))

    @property
    def size(self) -> int:
        """The number of cells."""
        return self.shape[0] * self.shape[1]

    @property
    def rotated(self) -> bool:
        """Whether the rows do not run along x."""
        return bool(self.transform[1] or self.transform[3])

    def points(self, columns: Any, rows: Any) -> Floats:
        """The x and y at some columns and rows, counted from the first cell's outer corner."""
        a, b, c, d, e, f = self.transform
        return np.stack([a * columns + b * rows + c, d * columns + e * rows + f], axis=-1, dtype=np.float64)

    def centres(self, cells: Ints | None = None) -> Floats:
        """The centres of some cells, or of all."""
        centres = np.empty((self.size if cells is None else len(cells), 2))
        for start, stop in blocks(len(centres), 2**15):
            rows, columns = np.divmod(np.arange(start, stop) if cells is None else cells[start:stop], self.shape[1])
            centres[start:stop] = self.points(columns + 0.5, rows + 0.5)
        return centres

    def outline(self, steps: int = 32) -> Floats:
        """Points all over the grid, its edges and corners among them."""
        rows, columns = np.meshgrid(*(np.linspace(0, length, steps + 1) for length in self.shape))
        points = self.points(columns.ravel(), rows.ravel())
        if self.crs is not None and self.crs.is_geographic:  # cells that are centred on a pole reach beyond it
            pole = 90 / degrees_per_unit(self.crs)
            points[:, 1] = points[:, 1].clip(-pole, pole)
        return points

    def cells_at(self, xy: Floats) -> Ints:
        """The cell that holds each point, or -1. Longitudes may be counted from any meridian."""
        a, b, c, d, e, f = self.transform
        x, y = xy[..., 0], xy[..., 1]
        with np.errstate(invalid="ignore"):  # points that are nowhere
            if self.crs is not None and self.crs.is_geographic:
                west = self.outline(1)[:, 0].min()
                x = (x - west) % (360 / degrees_per_unit(self.crs)) + west
            columns = np.floor((e * (x - c) - b * (y - f)) / (a * e - b * d))
            rows = np.floor((a * (y - f) - d * (x - c)) / (a * e - b * d))
            inside = (rows >= 0) & (rows < self.shape[0]) & (columns >= 0) & (columns < self.shape[1])
            return np.where(inside, rows * self.shape[1] + columns, -1).astype(np.intp)

    def cells_under(self, pixels: Grid, projection: Projection) -> Ints:
        """The cell that each pixel of a projected map shows, or -1."""
        places = on_map = pixels.centres()
        if projection.proj is not None:
            places = projection.unprojected(on_map)
            if projection.world:  # beyond its sides, a world map would go round again
                places[~(np.abs(projection.points(places) - on_map).max(axis=1) < pixels.transform[0])] = np.nan
        return self.cells_at(places)

    @cached_property
    def wraps(self) -> bool:
        """Whether the rows go right round the globe, so that the last column lies beside the first."""
        return self._column_degrees * (self.shape[1] + 0.5) > 360 and self.shape[1] > 2

    @cached_property
    def row_areas(self) -> Floats | None:
        """The area of one cell of each row: in km², or in the grid's own units without a CRS.

        Between meridians and parallels that is the area on the sphere. In other projections it is the area on the map.
        """
        a, b, _, d, e, _ = self.transform
        if not self._column_degrees:
            if self.crs is not None and self.crs.is_geographic:
                return None
            unit = 1.0 if self.crs is None else self.crs.axis_info[0].unit_conversion_factor / 1000
            return np.full(self.shape[0], abs(a * e - b * d) * unit**2)
        latitudes = degrees(self.points(0.5, np.arange(self.shape[0] + 1)), self.crs)[:, 1].clip(-90, 90)
        bands = np.abs(np.diff(np.sin(np.radians(latitudes))))
        return np.asarray(bands * np.radians(self._column_degrees) * (RADIUS / 1000) ** 2)

    @cached_property
    def _column_degrees(self) -> float:
        """A cell's width in longitude, if columns are meridians and rows are parallels. Otherwise 0."""
        if self.rotated or self.crs is None or self.crs.geodetic_crs is None:
            return 0.0
        if self.crs.is_geographic:
            return abs(self.transform[0]) * degrees_per_unit(self.crs)
        operation = self.crs.to_2d().coordinate_operation
        method = operation.method_name.lower() if operation else ""
        cylindrical = "cylindrical" in method or ("mercator" in method and "transverse" not in method)
        if not cylindrical or "oblique" in method:
            return 0.0
        first, second = degrees(self.points(np.array([0.25, 0.75]), self.shape[0] / 2), self.crs)[:, 0]
        return 2 * abs(float((second - first + 180) % 360 - 180))

    def upright(self) -> Grid:
        """The same cells, with north at the top and west at the left."""
        a, b, c, d, e, f = self.transform
        if self.rotated:
            return self
        west, north = min(c, c + a * self.shape[1]), max(f, f + e * self.shape[0])
        return replace(self, transform=(abs(a), b, west, d, -abs(e), north))

    def turned(self, cells: NDArray[Any]) -> NDArray[Any]:
        """A view that takes an array from this grid to the upright one, or back. Its last axes are rows and columns."""
        if self.rotated:
            return cells
        return cells[..., :: -1 if self.transform[4] > 0 else 1, :: -1 if self.transform[0] < 0 else 1]

    def difference(self, other: Grid) -> str | None:
        """What keeps two grids from having the same cells, if anything does. One without a CRS may be in any."""
        if self.shape != other.shape:
            return f"{self.in_words()} against {other.in_words()}"
        if self.crs and other.crs and not self.crs.equals(other.crs, ignore_axis_order=True):
            return f"{self.crs.name} against {other.crs.name}"
        a, b, _, d, e, _ = self.transform
        gap = np.abs(self.upright().outline(1) - other.upright().outline(1)).max()
        cells = gap / np.sqrt(abs(a * e - b * d))
        return f"their corners are {cells:,.2f} cells apart" if cells > _ALIGNED else None

    def in_words(self) -> str:
        """Such as "349 × 352 cells": the width, and then the height."""
        return f"{self.shape[1]:,} × {self.shape[0]:,} cells"
