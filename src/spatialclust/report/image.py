"""A raster, as the report's map reads it: each pixel of an upright image has the values of the cell under it."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from spatialclust.arrays import Floats, Shapes
from spatialclust.contract.layers import Raster, Style
from spatialclust.geometry.grid import Grid
from spatialclust.regions.zones import zone_shapes
from spatialclust.report import fields
from spatialclust.report.fields import Json
from spatialclust.report.sheet import MapSheet

_MOST_PIXELS = 500_000
_MOST_BANDS = 6


def image(raster: Raster, sheet: MapSheet, share: float) -> tuple[Json, Shapes]:
    """The image, with a `share` of the most pixels; and for zones, the projected outline of each."""
    style = raster.style
    assert style is not None
    low, high, shape = _extent(raster, sheet, share)
    pixels = Grid.across(low, high, shape)
    cells = raster.grid.cells_under(pixels, sheet.projection)
    row, column = np.divmod(cells, raster.shape[1])

    def sampled(name: str) -> NDArray[np.float64]:
        band = raster.bands[name]
        values = band[row, column].astype(np.float64)
        return np.where((cells >= 0) & ((values != -1) | (band.dtype.kind == "f")), values, np.nan)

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
    return data, zone_shapes(pixels, fields.positions(style, values), len(style.colours))


def _extent(raster: Raster, sheet: MapSheet, share: float) -> tuple[Floats, Floats, tuple[int, int]]:
    """The image's projected corners, and its rows and columns. An upright grid that is small enough keeps its own."""
    xy = sheet.projection.xy
    low, high = (sheet.low, sheet.high) if sheet.projection.world else (np.nanmin(xy, axis=0), np.nanmax(xy, axis=0))
    rows, columns = raster.shape
    upright = sheet.projection.proj is None and raster.transform[1] == raster.transform[3] == 0
    if not upright or rows * columns > share * _MOST_PIXELS:
        columns, rows = np.ceil((high - low) * np.sqrt(share * _MOST_PIXELS / np.prod(high - low))).astype(int).tolist()
    return low, high, (rows, columns)
