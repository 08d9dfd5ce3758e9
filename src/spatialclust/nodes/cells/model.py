"""Cells: nodes that lie on a grid, and so need no coordinates of their own."""

from __future__ import annotations

from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, cast

import numpy as np
import pandas as pd

from spatialclust.arrays import Bools, Floats, Ints
from spatialclust.errors import InputError, counted, listed
from spatialclust.geometry.grid import Grid
from spatialclust.nodes.columns import matching
from spatialclust.nodes.model import Nodes
from spatialclust.sources.stack import Stack

AREA = "area"
_GRAIN = 2.0**-20  # sums of weights that are multiples of this are exact, as sums of counts are


def _centres(cells: Cells) -> Floats:
    return np.where(cells.located[:, None], cells.grid.centres(), np.nan)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Cells(Nodes):
    """A node for every cell of a raster, row by row. One with no data is not `located`, and gets no cluster.

    `xy` is worked out only if it is asked for, and `table` is a view of the bands that are variables.

    Attributes
    ----------
    stack : Stack
        The grid and all of its bands, from which those that are no variables can still be read.
    has_data : ndarray
        Which cells have a value of any variable.
    """

    xy: Floats = field(init=False, default=cast(Any, cached_property(_centres)))
    stack: Stack
    has_data: Bools

    def __len__(self) -> int:
        return self.grid.size

    @property
    def grid(self) -> Grid:
        """Where the cells lie."""
        return self.stack.grid

    @property
    def located(self) -> Bools:
        """Which cells have data."""
        return self.has_data

    @property
    def noun(self) -> str:
        """What results call a row when they speak to their reader."""
        return "cell"

    def areas(self, rows: Ints) -> Floats | None:
        """The weights of some cells, by their areas and with a mean of 1, or None if all cells are of one size."""
        return None if self._row_weights is None else self._row_weights[rows // self.grid.shape[1]]

    @cached_property
    def _row_weights(self) -> Floats | None:
        by_row = self.grid.row_areas
        if by_row is None or not np.ptp(by_row):
            return None
        mean = np.average(by_row, weights=self.has_data.reshape(self.grid.shape).sum(axis=1))
        return np.asarray(np.maximum(np.round(by_row / mean / _GRAIN), 1) * _GRAIN)

    def points(self, rows: Ints) -> Floats:
        """The centres of some cells."""
        return self.grid.centres(rows)

    def describe(self, row: int) -> str:
        """A cell as messages name it."""
        down, across = divmod(row, self.grid.shape[1])
        return f"the cell in row {down}, column {across}"

    def column(self, name: str) -> pd.Series:
        """Any band, or else the cells' "area"."""
        if name.lower() == AREA and self.grid.row_areas is not None and not bands_named(self.stack, AREA):
            return pd.Series(self.grid.row_areas.repeat(self.grid.shape[1]), name=AREA)
        if len(found := find_bands(self.stack, [name])) > 1:
            raise InputError(f'"{name}" stands for {counted(len(found), "band")}. Name one.')
        return pd.Series(self.stack.read(found)[0], name=self.stack.bands[found[0]].name)

    def take(self, rows: Ints) -> Nodes:
        """Some cells, as points."""
        return Nodes(**{each.name: getattr(self, each.name) for each in fields(Nodes) if each.init}).take(rows)


def bands_named(stack: Stack, pattern: str) -> list[int]:
    """The bands that a name or glob pattern stands for. A variable's name stands for all of its times."""
    numbered = f"band_{pattern}" if pattern.isdecimal() else pattern
    names, aliases = [band.name for band in stack.bands], [band.alias for band in stack.bands]
    for spellings, wanted in ((names, pattern), (aliases, numbered)):
        if found := set(matching(list(dict.fromkeys(spellings)), wanted)):
            return [position for position, name in enumerate(spellings) if name in found]
    return []


def find_bands(stack: Stack, patterns: list[str]) -> list[int]:
    """As `bands_named`, in rising order, for several patterns that must each find a band."""
    found: set[int] = set()
    for pattern in patterns:
        if not (named := bands_named(stack, pattern)):
            names = dict.fromkeys(band.alias if band.step else band.name for band in stack.bands)
            raise InputError(f'{stack.name} has no band or variable "{pattern}". It has {listed(names, 20)}.')
        found.update(named)
    return sorted(found)
