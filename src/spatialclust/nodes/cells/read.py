"""From a stack of bands to Cells."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from spatialclust.arrays import Floats
from spatialclust.errors import InputError, counted, listed
from spatialclust.nodes.cells.model import Cells, find_bands
from spatialclust.nodes.columns import as_list
from spatialclust.nodes.coordinates import as_crs
from spatialclust.nodes.extremes import blank_no_data
from spatialclust.nodes.model import Variable
from spatialclust.nodes.seasons import compared_values
from spatialclust.nodes.times import times_of_headings
from spatialclust.nodes.variables import Roles, with_variables
from spatialclust.notes import Note, as_notes
from spatialclust.sources.paths import local_path
from spatialclust.sources.stack import Stack


def read_cells(stack: Stack, source: Any, roles: Roles, series: Any, crs: Any, **others: Any) -> Cells:
    """The cells, with bands for variables, or with one variable's times for series. `others` must not be given."""
    if given := [name for name, value in others.items() if value is not None]:
        raise InputError(f"The input is a raster, so {given[0]} does not apply. Leave it out.")
    stack = _placed(stack, crs)
    blank = Cells(
        pd.DataFrame(),
        np.empty((stack.grid.size, 0)),
        (),
        crs=stack.grid.crs,
        source=local_path(source) if isinstance(source, str | Path) else None,
        notes=stack.notes,
        stack=stack,
        has_data=np.empty(0, np.bool_),
    )
    cells = _with_holes(_with_bands(blank, roles) if series is None else _with_series(blank, series, roles))
    if roles.variables == []:  # the bands then only say where the holes are
        return replace(
            cells, table=pd.DataFrame(index=cells.table.index), values=blank.values, variables=(), shape_only=True
        )
    return cells


def _placed(stack: Stack, crs: Any) -> Stack:
    """The stack with the CRS that is given, once that is known to suit it."""
    grid = stack.grid
    if crs is not None:
        if grid.crs is not None and not grid.crs.equals(as_crs(crs), ignore_axis_order=True):
            raise InputError(
                f'{stack.name} is in "{grid.crs.name}". crs says what coordinates are, and does not convert them: '
                "leave it out."
            )
        grid = replace(grid, crs=as_crs(crs))
    if grid.crs is not None and grid.crs.is_geographic:
        if np.abs(grid.centres(np.array([0, grid.size - 1]))[:, 1]).max() > 100:
            raise InputError(f'{stack.name} reaches beyond the poles, so it is not in "{grid.crs.name}". Correct that.')
    elif grid.crs is None and not stack.notes and (np.abs(grid.outline(1)) <= [361, 91]).all():
        note = Note("Took the grid as planar. If it is in longitude and latitude, give crs=4326.", topic="planar")
        stack = replace(stack, notes=(note,))
    return replace(stack, grid=grid)


def _with_bands(blank: Cells, roles: Roles) -> Cells:
    stack, notes = blank.stack, list(blank.notes)
    chosen = find_bands(stack, roles.variables) if roles.variables else list(range(len(stack.bands)))
    bands = [stack.bands[position] for position in chosen]

    def names(patterns: Any) -> list[str]:
        return [stack.bands[position].name for position in find_bands(stack, as_list(patterns))]

    categories = names(roles.categories)
    if roles.categories is None and (categories := [band.name for band in bands if band.coded]):
        notes.append(f"Took the numbers of {listed(categories)} for classes, as the file marks them.")
    weights = roles.weights
    if isinstance(weights, Mapping):  # the narrowest pattern last, so that it wins
        ordered = sorted(weights.items(), key=lambda item: -len(names(item[0])))
        weights = {name: weight for pattern, weight in ordered for name in names(pattern)}
    log = roles.log if isinstance(roles.log, bool) else names(roles.log)
    roles = Roles([band.name for band in bands], log, weights, categories, names(roles.presence))
    if timed := list(dict.fromkeys(band.alias for band in bands if band.step)):
        notes.append(
            f"Took each step of {listed(timed)} as a variable of its own, {len(bands):,} in all. "
            f"To compare the cells by how one rises and falls, give --series {timed[0]}."
        )

    block = stack.read(chosen)
    table = pd.DataFrame(block.T, columns=roles.variables, copy=False)
    read = with_variables(replace(blank, table=table, notes=()), roles, dtype=block.dtype)
    if not (categories or roles.presence):  # `values` then has the bands as they are, and one copy will do
        table = pd.DataFrame(read.values, columns=[variable.name for variable in read.variables], copy=False)
    # Its count of missing cells takes in the holes, which `_with_holes` tells apart.
    notes += as_notes(read.notes, without=["distances"])
    return replace(blank, table=table, values=read.values, variables=read.variables, notes=tuple(notes))


def _with_series(blank: Cells, series: Any, roles: Roles) -> Cells:
    stack, notes = blank.stack, list(blank.notes)
    if given := [name for name, value in vars(roles).items() if value is not None and value is not False]:
        raise InputError(f"Series replace the variables, so {given[0]} does not apply. Leave one of the two out.")
    if not isinstance(series, str | list | tuple):
        raise InputError('A raster\'s series are its own bands. Give series the name of a variable, or "*" for all.')
    chosen = find_bands(stack, as_list(series))
    bands = [stack.bands[position] for position in chosen]
    if len(several := list(dict.fromkeys(band.alias for band in bands if band.step))) > 1:
        raise InputError(f"Series are of one variable, not of {listed(several)}. Choose one: --series {several[0]}.")
    if len(bands) < 3:
        raise InputError(f"The series have {counted(len(bands), 'time')}. Give 3 or more, or leave series out.")
    labels = [band.step or band.name for band in bands]
    numbered = all(band.name == band.alias for band in bands)
    if numbered or (times := times_of_headings(labels)) is None:
        notes.append("The bands have no dates, so they were taken as steps in their order, with any seasons left in.")
        times = pd.RangeIndex(1, len(bands) + 1)

    block = stack.read(chosen)
    if np.isinf(block).any():
        raise InputError(f"{stack.name} has an infinite value. Correct it, or make it no data.")
    for code, count in blank_no_data(block, bands[0].alias).items():
        notes.append(f"Took {counted(count, 'no-data code')} ({code:g}) as missing.")
    measured = pd.DataFrame(block, index=times.rename("time"), copy=False).sort_index()
    variables = tuple(Variable(labels[step]) for step in times.argsort())
    values, table = compared_values(measured, notes), pd.DataFrame(index=pd.RangeIndex(len(blank)))
    return replace(blank, table=table, values=values, variables=variables, series=measured, notes=tuple(notes))


def _with_holes(cells: Cells) -> Cells:
    """The cells, knowing which have no data at all. One that lacks only some variables is compared by the rest."""
    gaps, notes = _count_gaps(cells.values), list(cells.notes)
    has_data = gaps < len(cells.variables)
    if not has_data.any():
        raise InputError(f"{cells.stack.name} has no data in any cell. Check its no-data value and its mask.")
    if holes := len(cells) - int(np.count_nonzero(has_data)):
        notes.append(f"Left out {counted(holes, 'cell')} with no data ({holes / len(cells):.1%}).")
    if partial := int(np.count_nonzero(gaps)) - holes:
        note = f"Compared {counted(partial, 'cell')} with no data in some bands by the other bands."
        notes.append(Note(note, topic="distances"))
    return replace(cells, has_data=has_data, notes=tuple(notes))


def _count_gaps(values: Floats) -> Any:
    return np.einsum("ij->i", np.isnan(values), dtype=np.int32)
