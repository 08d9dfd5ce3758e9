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
from spatialclust.calls import Call
from spatialclust.errors import InputError, counted, listed
from spatialclust.nodes.columns import as_text, find_column, matching
from spatialclust.nodes.extremes import no_data
from spatialclust.nodes.ids import find_name
from spatialclust.nodes.numbers import measured, parse_numbers

if TYPE_CHECKING:
    from pyproj import CRS

Kind = Literal["number", "category", "flag", "presence"]

_FEWEST_SHARED = 5  # times; a correlation over fewer is chance
_SAMPLE = 200  # nodes whose pairs stand for all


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
        Every input column but the geometry. One that is not used is as it came, so text such as 1.10 is still text.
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
    by_attributes : bool
        Whether `values` are columns of `table` although there are series.
    source : Path or None
        The file that was read.
    notes : tuple of str
        What was guessed, dropped or replaced, one sentence each.
    coordinate_columns : tuple of str
        The columns of `table` that `xy` came from, if any.
    decimal_marks : str
        The decimal marks that the input was written with, which settle how to read "1,234".
    index : Index or None
        The input's own index, if it was a DataFrame.
    as_written : DataFrame or None
        The text of the unused columns that `table` holds as fractions or flags, such as 125.0 and TRUE.
    shape_only : bool
        Whether no variables were asked for, rather than none found.
    call : Call or None
        The call of `read_nodes` that made these very nodes.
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
    coordinate_columns: tuple[str, ...] = ()
    decimal_marks: str = ""
    by_attributes: bool = False
    as_written: pd.DataFrame | None = None
    index: pd.Index | None = None
    shape_only: bool = False
    call: Call | None = field(default=None, init=False)

    def __repr__(self) -> str:
        names = [v.name if v.kind == "number" else f"{v.name} ({v.kind})" for v in self.variables]
        if self.compares_series:
            content = f"series of {counted(len(names), 'time')}" + (f", {names[0]} to {names[-1]}" if names else "")
        else:
            content = counted(len(names), "variable") + (f": {listed(names)}" if names else "")
        where = self.crs.name if self.crs else "planar" if self.located.any() else "no coordinates"
        lines = [f"Nodes({counted(len(self), 'row')}; {where}; {content})", *(f"  {note}" for note in self.notes)]
        return "\n".join("".join(c if c.isprintable() else repr(c)[1:-1] for c in line) for line in lines)

    def __len__(self) -> int:
        return len(self.xy)

    @property
    def geographic(self) -> bool:
        """Whether the coordinates are longitude and latitude."""
        return self.crs is not None and bool(self.crs.is_geographic)

    @property
    def compares_series(self) -> bool:
        """Whether `values` are the series, with a variable for each time."""
        return self.series is not None and not self.by_attributes

    @cached_property
    def located(self) -> Bools:
        """Which rows have coordinates."""
        return np.asarray(~np.isnan(self.xy[:, 0]))

    @cached_property
    def are_polygons(self) -> bool:
        """Whether every row with coordinates is an area."""
        if self.shapes is None:
            return False
        import shapely

        return bool((shapely.get_dimensions(self.shapes[self.located]) == 2).all())

    @property
    def noun(self) -> str:
        """What results call a row when they speak to their reader."""
        return "area" if self.are_polygons else "point"

    @cached_property
    def ids(self) -> pd.Series:
        """Each row's id as text, or its position if the input has no ids."""
        return as_text(self.table[self.id_column] if self.id_column else pd.Series(np.arange(len(self))))

    @cached_property
    def name_column(self) -> str | None:
        """The column of `table` with the names to show beside the ids, if there is one."""
        return find_name(self.table, self.id_column)

    def labels(self, rows: Any = slice(None)) -> pd.Series:
        """These rows as the user is shown them: the id, with the name after it, as in "01013500 (Fish River)"."""
        ids = self.ids.iloc[rows].fillna("").reset_index(drop=True)
        if self.name_column is None:
            return ids
        names = as_text(self.table[self.name_column].iloc[rows]).str.strip().reset_index(drop=True)
        return ids.mask(names.str.len() > 0, ids + " (" + names + ")")

    @property
    def transformed(self) -> Floats:
        """`values` as they are compared: with the logarithm taken of the variables that ask for it."""
        if self.compares_series:
            self._check_overlap()
            return np.asarray(self.values, dtype=np.float64)
        if not any(variable.log for variable in self.variables):
            return self.values
        values = self.values.copy()
        for column, variable in zip(values.T, self.variables, strict=True):
            if variable.log:
                column[:] = (np.log1p if (column == 0).any() else np.log)(column.copy())
        return values

    def describe(self, row: int) -> str:
        """A row as messages name it."""
        if self.id_column is None or pd.isna(self.table[self.id_column].iloc[row]):
            return f"row {row}"
        return f'"{self.labels([row]).iloc[0]}" (row {row})'

    def points(self, rows: Ints) -> Floats:
        """These rows' coordinates."""
        return self.xy.take(rows, axis=0)

    def areas(self, rows: Ints) -> Floats | None:
        """How much each of these rows counts, if they do not all count once."""
        return None

    def has_column(self, name: str) -> bool:
        """Whether a name stands for any column of `table`."""
        return bool(matching(list(self.table.columns), name))

    def column(self, name: str) -> pd.Series:
        """Any one column of the input."""
        return self.table[find_column(self.table, name)]

    def numbers(self, column: str) -> Floats:
        """Any column of `table`, read as a variable would be: NaN for a missing cell or a no-data code."""
        cells = self.column(column)
        values = measured(parse_numbers(cells, self.decimal_marks), cells, self.describe)
        coded = no_data(values, str(cells.name))
        return values.copy() if coded is None else np.where(coded, np.nan, values)

    def take(self, rows: Ints) -> Nodes:
        """The nodes at these row positions."""
        return replace(
            self,
            table=self.table.iloc[rows].reset_index(drop=True),
            xy=self.xy[rows],
            index=None if self.index is None else self.index[rows],
            values=self.values[rows],
            shapes=None if self.shapes is None else self.shapes[rows],
            censored=None if self.censored is None else self.censored[rows],
            as_written=None if self.as_written is None else self.as_written.iloc[rows].reset_index(drop=True),
            series=None if self.series is None else self.series.iloc[:, rows],
        )

    def _check_overlap(self) -> None:
        """Refuse series of which most pairs share too few times. Those that are never compared need share none."""
        counts = np.array([np.count_nonzero(~np.isnan(row)) for row in self.values])
        rows = np.lexsort((*self.xy.T, counts))[np.count_nonzero(counts == 0) :]
        known = (~np.isnan(self.values[rows[:: len(rows) // _SAMPLE + 1]])).astype(np.float32)
        shared = (known @ known.T)[np.triu_indices(len(known), 1)]
        needed = min(_FEWEST_SHARED, max(3, len(self.variables) // 2))
        if len(shared) and (share := np.mean(shared < needed)) > 0.5:
            raise InputError(
                f"The series share too few times to be compared: {share:.0%} of the pairs of nodes have fewer than "
                f"{needed} in common. Sum them by month or year, keep a period that the records share, or give a "
                "table with one row for each node."
            )
