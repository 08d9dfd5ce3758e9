"""Layers: what a result puts on a map, as features or as a raster, and how they should look."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from spatialclust.arrays import Floats, Shapes
from spatialclust.geometry.grid import Grid
from spatialclust.names import free_names
from spatialclust.nodes.model import Nodes

if TYPE_CHECKING:
    from pyproj import CRS
    from shapely import Geometry


@dataclass(frozen=True, eq=False)
class Style:
    """How a layer looks, in QGIS and on the report's map: a colour for each value of one column.

    Attributes
    ----------
    star : str, optional
        A column of booleans that marks the rows to draw as stars.
    label : str, optional
        The column that those rows are labelled by, or all rows if there are no stars.
    faint : list
        The values whose lines are only a background to the rest.
    hover : list of int
        The positions of the nodes' variables that pointing at a node shows.
    land : shapely geometry, optional
        The land to draw beneath.
    """

    column: str
    colours: Mapping[Any, str]
    star: str | None = None
    label: str | None = None
    faint: Sequence[Any] = ()
    hover: Sequence[int] = ()
    land: Geometry | None = None

    def name_of(self, value: Any) -> str:
        """A value as a legend shows it: text as it is, and a number after its column, as in "Cluster 3"."""
        return value if isinstance(value, str) else f"{self.column.capitalize()} {value}"


@dataclass(frozen=True, eq=False)
class Ramp:
    """How a band of amounts looks: colours at even steps from `low` to `high`. What is beyond has the end's colour."""

    band: str
    colours: Sequence[str]
    low: float
    high: float

    @classmethod
    def over(cls, band: str, values: Floats, colours: Sequence[str]) -> Ramp:
        """Between the 1st and the 99th percentile, so that a few extremes do not take the colours from the rest."""
        low, high = np.nanquantile(values, [0.01, 0.99]).tolist()
        return cls(band, colours, low, high if high > low else low + 1)


@dataclass(frozen=True, eq=False)
class Layer:
    """A table with a geometry for each row.

    Attributes
    ----------
    own : tuple of str
        The last columns, which we added to the user's.
    shapes : function, optional
        Makes the geometry of a slice of the rows, so that a large layer's is never all in memory.
    nodes : Nodes, optional
        The input, if the layer has its rows.
    """

    table: pd.DataFrame
    own: tuple[str, ...] = ()
    shapes: Callable[[slice], Shapes] | None = None
    geometry_type: str | None = None
    crs: CRS | None = None
    style: Ramp | Style | None = None
    nodes: Nodes | None = None

    def named(self, fold: Callable[[str], str], reserved: tuple[str, ...] = ()) -> tuple[Layer, list[str]]:
        """The layer with names that a format can tell apart, and a note on each that changed. Ours come last."""
        names = [str(name) for name in self.table.columns[: self.table.shape[1] - len(self.own)]]
        free = free_names(names, [*self.own, *reserved], "input", fold)
        notes = [f'Wrote the column "{old}" as "{new}".' for old, new in zip(names, free, strict=True) if old != new]
        return replace(self, table=self.table.set_axis([*free, *self.own], axis=1)), notes


@dataclass(frozen=True, eq=False)
class Raster:
    """Named bands on a grid. Bands of floats have NaN for no data, and bands of whole numbers have -1.

    Attributes
    ----------
    transform : six floats
        From a column and a row to x and y, in the order of rasterio's `Affine`.
    points : function, optional
        Makes the layer that a format without rasters gets. By default that is the bands, at every cell's centre.
    style : Ramp or Style, optional
        The colours of one band: of its amounts, or of each of its whole numbers.
    """

    bands: Mapping[str, NDArray[Any]]
    transform: Sequence[float]
    crs: CRS | None = None
    style: Ramp | Style | None = None
    points: Callable[[], Layer] | None = None

    @property
    def shape(self) -> tuple[int, ...]:
        """Rows and columns."""
        return next(iter(self.bands.values())).shape

    @property
    def grid(self) -> Grid:
        """Where its cells lie."""
        return Grid((self.shape[0], self.shape[1]), tuple(self.transform[:6]), self.crs)


class LazyLayers(Mapping[str, Layer | Raster]):
    """Layers by name, each made by its function when it is asked for: a CSV file needs no polygons."""

    def __init__(self, **makers: Callable[[], Layer | Raster]) -> None:
        self._makers = makers

    def __getitem__(self, name: str) -> Layer | Raster:
        return self._makers[name]()

    def __contains__(self, name: object) -> bool:
        return name in self._makers

    def __iter__(self) -> Iterator[str]:
        return iter(self._makers)

    def __len__(self) -> int:
        return len(self._makers)

    def __repr__(self) -> str:
        return f"Layers({', '.join(self)})"
