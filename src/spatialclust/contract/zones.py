"""The layers of a raster's clusters, and the same zones for xarray."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import shapely
from numpy.typing import NDArray

from spatialclust.contract.features import node_layer, region_layer
from spatialclust.contract.layers import Layer, LazyLayers, Raster, Style
from spatialclust.errors import InputError
from spatialclust.nodes.cells.model import Cells
from spatialclust.regions.clusters import Clusters

if TYPE_CHECKING:
    from xarray import DataArray


def zone_layers(result: Clusters, cells: Cells) -> LazyLayers:
    """The zones on the input's grid, the same as polygons, and the cell that stands for each."""
    return LazyLayers(
        zones=lambda: _zones(result, cells),
        regions=lambda: region_layer(result),
        representatives=lambda: _representatives(result, cells),
    )


def zone_array(result: Clusters, cells: Cells) -> DataArray:
    """The clusters on the source's own dimensions and coordinates, or on y and x if xarray did not read it."""
    import xarray

    grid, stack = cells.grid, cells.stack
    bands = {name: (stack.dims, _with_nan(band)) for name, band in _bands(result, cells).items()}
    zones = xarray.DataArray(bands.pop("cluster")[1], bands, stack.dims, "cluster", {"long_name": "cluster"})
    zones.encoding = {"dtype": "int32", "_FillValue": -1}
    if stack.template is not None:
        zones = zones.assign_coords(stack.template.coords).transpose(*stack.template.dims)
        zones.encoding |= stack.template.encoding
    elif not grid.rotated:
        x = grid.points(np.arange(grid.shape[1]) + 0.5, 0)[:, 0]
        zones = zones.assign_coords(y=grid.points(0, np.arange(grid.shape[0]) + 0.5)[:, 1], x=x)
    if grid.crs is not None and "grid_mapping" not in zones.encoding:
        # As GDAL and rioxarray read it. A rotated grid has only this to place it by.
        a, b, c, d, e, f = grid.transform
        mapping = {**grid.crs.to_cf(), "GeoTransform": " ".join(map(repr, (c, a, b, f, d, e)))}
        zones = zones.assign_coords(spatial_ref=((), 0, mapping))
        zones.encoding["grid_mapping"] = "spatial_ref"
    return zones


def _zones(result: Clusters, cells: Cells) -> Raster:
    """NetCDF's rows often run from the south. GDAL and QGIS show it with north at the top, and so do we."""
    grid, bands = cells.grid, _bands(result, cells)
    if cells.stack.template is not None and grid.transform != (1, 0, 0, 0, 1, 0):
        grid, bands = grid.upright(), {name: grid.turned(band) for name, band in bands.items()}
    return Raster(bands, grid.transform, grid.crs, _style(result), partial(_points, result, cells))


def _points(result: Clusters, cells: Cells) -> Layer:
    """The cells with data, with their values and their clusters."""
    rows = np.flatnonzero(cells.located)
    columns = {name: values[rows] for name, values in {"cluster": result.labels, **result.columns}.items()}
    return node_layer(cells.take(rows), columns, _style(result))


def _style(result: Clusters) -> Style:
    return Style("cluster", dict(enumerate(result.colours.tolist())))


def _bands(result: Clusters, cells: Cells) -> dict[str, NDArray[Any]]:
    """The clusters and any more columns, with -1 or NaN where the input has no data."""
    bands = {"cluster": result.labels}
    for name, values in result.columns.items():
        column = pd.Series(values)
        if column.dtype.kind in "biu":
            bands[name] = np.where(cells.located, column.to_numpy(np.int32, na_value=-1), -1)
        elif column.dtype.kind == "f":
            bands[name] = np.where(cells.located, column.to_numpy(np.float32, na_value=np.nan), np.nan)
        else:
            raise InputError(f'A raster holds only numbers, and the column "{name}" does not. Leave it out.')
    return {name: band.reshape(cells.grid.shape) for name, band in bands.items()}


def _with_nan(band: NDArray[Any]) -> NDArray[np.float32]:
    return np.where((band == -1) & (band.dtype.kind == "i"), np.nan, band).astype(np.float32)


def _representatives(result: Clusters, cells: Cells) -> Layer:
    rows, columns = np.divmod(result.representatives, cells.grid.shape[1])
    table = pd.DataFrame({"cluster": np.arange(result.k), "row": rows, "column": columns})
    points = np.asarray(shapely.points(cells.points(result.representatives)))
    return Layer(table, (), points.__getitem__, "Point", cells.crs, _style(result))
