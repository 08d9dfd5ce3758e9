"""Rasters that the user gives: a grid to match, or covariates to look up. Nothing is fetched from the network."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from spatialclust.arrays import Floats
from spatialclust.errors import InputError
from spatialclust.sources.paths import local_path
from spatialclust.sources.raster import opened
from spatialclust.tasks.interpolate.where.grid import AlignedGrid

_UNDECLARED = (-9999, -32768)  # no-data codes that files often fail to declare
_STRIP = 2**22  # cells that are read at a time


@dataclass(frozen=True, eq=False)
class RasterFile:
    """A raster's place on the map, and a name for each band. Its cells are read only where they are needed."""

    path: Path
    grid: AlignedGrid
    names: tuple[str, ...]

    @classmethod
    def open(cls, source: str | Path) -> RasterFile:
        """Read the header."""
        from pyproj import CRS

        path = local_path(source)
        with opened(path) as raster:
            if not raster.count:
                raise InputError(f'"{path.name}" holds several grids. Save the one that you want as a GeoTIFF.')
            grid = AlignedGrid(raster.shape, tuple(raster.transform[:6]), CRS(raster.crs) if raster.crs else None)
            if raster.transform.is_identity or grid.rotated:
                problem = "is rotated" if grid.rotated else "does not say where it lies on the map"
                raise InputError(f'"{path.name}" {problem}. Save it as a georeferenced grid with north at the top.')
            bands = [f"{path.stem} {name or number}" for number, name in enumerate(raster.descriptions, 1)]
        return cls(path, grid, (path.stem,) if len(bands) == 1 else tuple(bands))

    def sample(self, band: int, xy: Floats, *, blend: bool) -> Floats:
        """A band at points in the raster's CRS: the cell's own value, or a blend of the four nearest. NaN if none."""
        column, row = self.grid.locate(xy)
        height, width = self.grid.shape
        inside = np.flatnonzero((column >= 0) & (column <= width) & (row >= 0) & (row <= height))
        strips, found = row[inside].astype(np.intp) // max(1, _STRIP // width), np.full(len(xy), np.nan)
        with opened(self.path) as raster:
            for strip in np.flatnonzero(np.bincount(strips)):
                these = inside[strips == strip]
                top, left = (max(int(axis[these].min()) - 1, 0) for axis in (row, column))
                window = (top, min(int(row[these].max()) + 2, height)), (left, min(int(column[these].max()) + 2, width))
                found[these] = _looked_up(_cells(raster, band, window), row[these] - top, column[these] - left, blend)
        return found


def _cells(raster: Any, band: int, window: Any) -> Floats:
    stored, nodata = raster.read(band + 1, window=window), raster.nodatavals[band]
    cells = stored.astype(np.float64)
    missing = np.isin(cells, _UNDECLARED) | ~(np.abs(cells) < 1e30)
    if nodata is not None:
        missing |= stored == nodata
    return np.where(missing, np.nan, cells * raster.scales[band] + raster.offsets[band])


def _looked_up(cells: Floats, row: Floats, column: Floats, blend: bool) -> Floats:
    """Bilinear among the cells that have data, but NaN within a cell that has none."""
    from scipy.ndimage import map_coordinates

    height, width = cells.shape
    own = cells[np.minimum(row.astype(np.intp), height - 1), np.minimum(column.astype(np.intp), width - 1)]
    if not blend:
        return np.asarray(own)
    places, known = np.array([row, column]) - 0.5, ~np.isnan(cells)
    total = map_coordinates(np.where(known, cells, 0), places, order=1, mode="nearest")
    weight = 1.0 if known.all() else map_coordinates(known.astype(np.float64), places, order=1, mode="nearest")
    return np.where(np.isnan(own), np.nan, total / np.maximum(weight, 0.1))
