"""A raster, as the report's map reads it: each pixel of an upright image has the values of the cell under it."""

import numpy as np
import pandas as pd
import shapely
from numpy.typing import NDArray

from spatialclust.arrays import Floats, Ints, Shapes
from spatialclust.contract.layers import Raster, Style
from spatialclust.geometry.lengths import degrees_per_unit
from spatialclust.report import fields
from spatialclust.report.fields import Json
from spatialclust.report.sheet import Sheet

_MOST_PIXELS = 500_000
_MOST_BANDS = 6
_LATTICE = 41


def lattice(raster: Raster) -> Floats:
    """Points spread over the grid, out to its edges."""
    a, b, c, d, e, f = raster.transform[:6]
    row, column = (axis.ravel() for axis in np.meshgrid(*(np.linspace(0, size, _LATTICE) for size in raster.shape)))
    xy = np.column_stack([a * column + b * row + c, d * column + e * row + f])
    if raster.crs is not None and raster.crs.is_geographic:  # cells that are centred on a pole reach past it
        pole = 90 / degrees_per_unit(raster.crs)
        xy[:, 1] = xy[:, 1].clip(-pole, pole)
    return xy


def image(raster: Raster, sheet: Sheet, share: float) -> tuple[Json, Shapes]:
    """The image, with a `share` of the most pixels; and for zones, the projected outline of each."""
    style = raster.style
    assert style is not None
    low, high, shape = _extent(raster, sheet, share)
    row, column, inside = _cells_under(raster, sheet, low, high, shape)

    def sampled(name: str) -> NDArray[np.float64]:
        band = raster.bands[name]
        values = band[row, column].astype(np.float64)
        return np.where(inside & ((values != -1) | (band.dtype.kind == "f")), values, np.nan)

    styled = fields.styled_column(style)
    others = [name for name in raster.bands if name != styled]
    values = sampled(styled)
    data = {
        "noun": "cell",
        "shape": shape,
        "corners": sheet.whole(np.array([low, high])).tolist(),
        "coarse": bool(np.prod(shape) < np.prod(raster.shape)),
        "scale": fields.scale(style, raster.bands[styled].ravel()),
        "fields": [
            fields.styled_field(style, values),
            *(fields.field(name, pd.Series(sampled(name))) for name in others[:_MOST_BANDS]),
        ],
        "omitted": len(others[_MOST_BANDS:]),
    }
    if not isinstance(style, Style):
        return data, np.empty(0, dtype=object)
    return data, _outlines(fields.positions(style, values).reshape(shape), len(style.colours), low, high)


def _extent(raster: Raster, sheet: Sheet, share: float) -> tuple[Floats, Floats, tuple[int, int]]:
    """The image's projected corners, and its rows and columns. An upright grid that is small enough keeps its own."""
    xy = sheet.projection.xy
    low, high = (sheet.low, sheet.high) if sheet.projection.world else (np.nanmin(xy, axis=0), np.nanmax(xy, axis=0))
    rows, columns = raster.shape
    upright = sheet.projection.proj is None and raster.transform[1] == raster.transform[3] == 0
    if not upright or rows * columns > share * _MOST_PIXELS:
        columns, rows = np.ceil((high - low) * np.sqrt(share * _MOST_PIXELS / np.prod(high - low))).astype(int).tolist()
    return low, high, (rows, columns)


def _cells_under(
    raster: Raster, sheet: Sheet, low: Floats, high: Floats, shape: tuple[int, int]
) -> tuple[Ints, Ints, NDArray[np.bool_]]:
    """The row and column under each pixel, from the top left, and whether it lies on the grid at all."""
    down, across = (np.indices(shape).reshape(2, -1) + 0.5) / np.array(shape)[:, None]
    xy = low + np.column_stack([across, 1 - down]) * (high - low)
    inside = np.ones(len(xy), dtype=np.bool_)
    if sheet.projection.proj is not None and raster.crs is not None:
        drawn, xy = xy, sheet.projection.unprojected(xy)
        inside = np.abs(sheet.projection.points(xy) - drawn).max(axis=1) < (high - low).max() / 1000  # on the globe
        west, turn = sheet.projection.source[:, 0].min(), 360 / degrees_per_unit(raster.crs)
        xy[:, 0] = (xy[:, 0] - west) % turn + west
    a, b, c, d, e, f = raster.transform[:6]
    with np.errstate(invalid="ignore"):
        column, row = np.floor(np.linalg.inv([[a, b], [d, e]]) @ (xy - (c, f)).T)
    inside &= (row >= 0) & (row < raster.shape[0]) & (column >= 0) & (column < raster.shape[1])
    return np.where(inside, row, 0).astype(np.int64), np.where(inside, column, 0).astype(np.int64), inside


def _outlines(zones: Ints, k: int, low: Floats, high: Floats) -> Shapes:
    from rasterio.features import shapes
    from rasterio.transform import Affine

    width, height = (high - low) / zones.shape[::-1]
    transform = Affine(width, 0, low[0], 0, -height, high[1])
    pieces: list[list[shapely.Geometry]] = [[] for _ in range(k)]
    for piece, zone in shapes(zones.astype(np.int32), zones >= 0, transform=transform):
        pieces[int(zone)].append(shapely.geometry.shape(piece))
    return np.array([shapely.MultiPolygon(each) for each in pieces], dtype=object)
