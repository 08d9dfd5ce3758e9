"""Stack: named bands on one grid, which are read only when they are asked for."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from spatialclust.arrays import Floats
from spatialclust.errors import InputError, counted
from spatialclust.geometry.grid import Grid
from spatialclust.memory import require_memory
from spatialclust.names import free_names

if TYPE_CHECKING:
    from xarray import DataArray

MOST_CELLS = 100_000_000
MOST_VALUES = 500_000_000
_CELL_BYTES, _VALUE_BYTES = 80, 25  # about what a whole run needs
_SMALLER = "Crop it, choose fewer bands with variables, or make its cells larger, as gdalwarp -tr does."


@dataclass(frozen=True)
class Band:
    """One value for each cell.

    Attributes
    ----------
    alias : str
        Another name that picks it: the variable that it is one time or level of, or else its number, as "band_3".
    step : str
        That time or level.
    coded : bool
        Whether its numbers stand for classes.
    single : bool
        Whether single precision holds its values exactly.
    """

    name: str
    alias: str
    step: str = ""
    coded: bool = False
    single: bool = False


@dataclass(frozen=True, eq=False)
class Stack:
    """Bands on a grid.

    Attributes
    ----------
    name : str
        What messages call it.
    fill : function
        Reads the bands at some positions, in rising order, into a bands × rows × columns array, with NaN for no data.
    template : DataArray, optional
        For a source that xarray read, an array with the grid's own dimensions and coordinates. `dims` names its rows
        and its columns.
    """

    name: str
    grid: Grid
    bands: Sequence[Band]
    fill: Callable[[Sequence[int], Floats], None]
    notes: tuple[str, ...] = ()
    template: DataArray | None = None
    dims: tuple[str, str] = ("y", "x")

    def read(self, chosen: Sequence[int]) -> Floats:
        """Some bands, in rising order, with a row for each. Too many values are refused before any is read."""
        size, what = self.grid.size, f"{self.name}, with {self.grid.in_words()} and {counted(len(chosen), 'band')},"
        if size > MOST_CELLS or size * len(chosen) > MOST_VALUES:
            raise InputError(f"{what} is over the limit of {MOST_CELLS:,} cells and {MOST_VALUES:,} values. {_SMALLER}")
        require_memory(size * (_CELL_BYTES + _VALUE_BYTES * len(chosen)), what, _SMALLER)
        single = all(self.bands[band].single for band in chosen)
        block = np.empty((len(chosen), *self.grid.shape), np.float32 if single else np.float64)
        if chosen:
            self.fill(chosen, block)
        return block.reshape(len(chosen), size)


def stacked(stacks: Sequence[Stack]) -> Stack:
    """The bands of several stacks, on the grid of the first."""
    first = stacks[0]
    placed = next((stack for stack in stacks if stack.grid.crs), first)
    for other in stacks:
        if difference := placed.grid.difference(other.grid):
            raise InputError(
                f"{placed.name} and {other.name} are not on one grid: {difference}. "
                "Resample one to match the other, with gdalwarp or QGIS's Align Rasters."
            )
    bands = [band for stack in stacks for band in stack.bands]
    names = free_names([band.name for band in bands], (), "")
    return replace(
        first,
        name=first.name if len(stacks) == 1 else f"The stack of {len(stacks)} grids",
        grid=replace(first.grid, crs=placed.grid.crs),
        bands=[replace(band, name=name) for band, name in zip(bands, names, strict=True)],
        fill=partial(_fill_from, stacks),
        notes=tuple(note for stack in stacks for note in stack.notes),
    )


def _fill_from(stacks: Sequence[Stack], chosen: Sequence[int], block: Floats) -> None:
    starts = np.cumsum([0, *(len(stack.bands) for stack in stacks)]).tolist()
    cuts = np.searchsorted(chosen, starts)
    for stack, start, low, high in zip(stacks, starts, cuts, cuts[1:], strict=False):
        if high > low:
            its_way_up = stack.grid.turned(stacks[0].grid.turned(block[low:high]))
            stack.fill([band - start for band in chosen[low:high]], its_way_up)
