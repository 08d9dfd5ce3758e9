"""Nodes: the input's rows, split into coordinates and variables."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from spatialclust.arrays import Bools, Floats, Ints

if TYPE_CHECKING:
    from pyproj import CRS

Kind = Literal["number", "category", "flag", "presence"]


@dataclass(frozen=True)
class Variable:
    """One column of `Nodes.values`.

    A flag is 0 or 1, and two zeros are alike. For a presence, two zeros say nothing. A category's values are positions
    in `levels`, which are sorted, so that they do not depend on the order of the rows.
    """

    name: str
    kind: Kind = "number"
    weight: float = 1.0
    log: bool = False
    levels: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False, repr=False)
class Nodes:
    """Points with data, as `read_nodes` returns them. Every array has a row for each input row, in input order.

    Attributes
    ----------
    table : DataFrame
        Every input column but the geometry.
    xy : ndarray
        n×2 coordinates in `crs`, longitude first. Both are NaN in a row without coordinates.
    values : ndarray
        n×d variables in their original units. NaN is missing. Series are here as they are compared: as anomalies.
    variables : tuple of Variable
        What each column of `values` is.
    crs : pyproj.CRS or None
        None for plain planar coordinates.
    id_column : str or None
        The column of `table` that identifies a row.
    shapes : ndarray or None
        Each row's own geometry, if the input held more than plain points.
    censored : ndarray or None
        n×d: -1 for "<5", which `values` holds as 2.5; +1 for ">5", held as 5; otherwise 0.
    series : DataFrame or None
        Time series as they were measured: a row for each time, and a column for each node.
    source : Path or None
        The file that was read.
    notes : tuple of str
        What was guessed, dropped or replaced, one sentence each.
    """

    table: pd.DataFrame
    xy: Floats
    values: Floats
    variables: tuple[Variable, ...]
    crs: CRS | None = None
    id_column: str | None = None
    shapes: NDArray[Any] | None = None
    censored: NDArray[np.int8] | None = None
    series: pd.DataFrame | None = None
    source: Path | None = None
    notes: tuple[str, ...] = field(default=())

    def __len__(self) -> int:
        return len(self.xy)

    @property
    def geographic(self) -> bool:
        """Whether the coordinates are longitude and latitude."""
        return self.crs is not None and bool(self.crs.is_geographic)

    @cached_property
    def located(self) -> Bools:
        """Which rows have coordinates."""
        return np.asarray(~np.isnan(self.xy[:, 0]))

    @cached_property
    def ids(self) -> pd.Series:
        """Each row's id as text, or its position if the input has no ids."""
        return pd.Series(self.table[self.id_column] if self.id_column else range(len(self))).astype("str")

    @property
    def transformed(self) -> Floats:
        """`values`, with the logarithm taken of the variables that ask for it."""
        if not any(variable.log for variable in self.variables):
            return self.values
        values = self.values.copy()
        for column, variable in zip(values.T, self.variables, strict=True):
            if variable.log:
                column[:] = np.log1p(column) if (column == 0).any() else np.log(column)
        return values

    def describe(self, row: int) -> str:
        """A row as messages name it."""
        return f'"{self.ids.iloc[row]}" (row {row})' if self.id_column else f"row {row}"

    def take(self, rows: Ints) -> Nodes:
        """The nodes at these row positions."""
        return replace(
            self,
            table=self.table.iloc[rows].reset_index(drop=True),
            xy=self.xy[rows],
            values=self.values[rows],
            shapes=None if self.shapes is None else self.shapes[rows],
            censored=None if self.censored is None else self.censored[rows],
            series=None if self.series is None else self.series.iloc[:, rows],
        )
