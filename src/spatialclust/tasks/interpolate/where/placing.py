"""From what the user asked for to the places that get a prediction, with a count of those that do not."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import shapely

from spatialclust.arrays import Bools, Floats
from spatialclust.errors import InputError, counted
from spatialclust.geometry.lengths import parse_length
from spatialclust.nodes.columns import matching
from spatialclust.nodes.model import Nodes
from spatialclust.nodes.tables import read_sheet
from spatialclust.notes import Note
from spatialclust.regions.locate import as_points
from spatialclust.tasks.interpolate.model.survey import Locations
from spatialclust.tasks.interpolate.samples import Samples
from spatialclust.tasks.interpolate.where import masks
from spatialclust.tasks.interpolate.where.covariates import Covariate
from spatialclust.tasks.interpolate.where.grid import MOST_CELLS, AlignedGrid
from spatialclust.tasks.interpolate.where.rasters import RasterFile
from spatialclust.tasks.interpolate.where.targets import Targets
from spatialclust.tasks.interpolate.where.zones import OFF_THE_MAP, Zones
from spatialclust.tasks.positions import positions

if TYPE_CHECKING:
    from pyproj import CRS

_ASTRAY = 10  # widths of the data
_VAGUE = 3  # reaches


@dataclass(frozen=True)
class Request:
    """The options of `interpolate` that say where to predict. `axes` are the nodes' x and y, if they were named."""

    at: Any
    cell: float | str | None
    like: str | os.PathLike[str] | None
    land: Any
    reach: float | str | None
    axes: tuple[str | None, str | None]

    def __post_init__(self) -> None:
        if sum(option is not None for option in (self.at, self.cell, self.like)) != 1:
            raise InputError(
                "Say where to predict, in one way only: at points or polygons (at), on a grid with cells of some size "
                "(cell), or on the grid of a raster (like)."
            )


@dataclass(frozen=True, eq=False)
class Placed:
    """The targets' points that are left, as `places` for a model."""

    targets: Targets
    places: Locations
    land: shapely.Geometry | None
    notes: tuple[str, ...]

    def keeping(self, kept: Bools, reason: str) -> Placed:
        """Only some of the points, with a note on the targets that lose all of theirs."""
        if kept.all():
            return self
        targets = self.targets.where(kept)
        if not kept.any():
            raise InputError(f"Every {targets.noun} is {reason}, so there is nothing to predict.")
        lost = len(self.targets.starts) - len(targets.starts)
        notes = [f"Gave no prediction to {counted(lost, targets.noun)} {reason}."] if lost else []
        return Placed(targets, self.places.take(kept), self.land, (*self.notes, *notes))


def place(
    request: Request, nodes: Nodes, samples: Samples, covariates: Sequence[Covariate], zones: Zones | None
) -> Placed:
    """Lay out the targets, look up what is known at them, and mask them."""
    land = None if request.land is None else masks.read_land(request.land, nodes)
    usual = masks.usual_reach(samples)
    reach = usual if request.reach is None else parse_length(request.reach, nodes.crs)
    targets = Targets.of(_given(request, samples.nodes, land, reach), nodes, samples.survey.spacing)
    points = positions(nodes, targets.xy)
    _check_near(samples, points)
    known = np.reshape([covariate.at_targets(targets, nodes) for covariate in covariates], (-1, len(points))).T
    for covariate, column in zip(covariates, known.T, strict=True):
        if np.isnan(column).all():
            raise InputError(f'The covariate "{covariate.name}" has no value at any target. Give one that covers them.')
    codes = np.full(len(points), -1) if zones is None else zones.of_targets(targets, nodes)
    unplaced = int(np.prod(targets.shape)) - len(targets.starts)
    notes = [f"Gave no prediction to {counted(unplaced, 'target')} without usable coordinates."] if unplaced else []
    placed = Placed(targets, Locations(points, known, codes), land, tuple(notes))
    if targets.table is None:
        placed = placed.keeping(codes != OFF_THE_MAP, "outside the zones")
    if land is not None:
        placed = placed.keeping(masks.on_land(land, placed.targets.xy, nodes), "off the land")
    if request.reach is not None:
        near = masks.distances_to_nodes(samples, placed.places.points, reach) <= reach
        return placed.keeping(near, f"over {_in_words(reach, nodes.crs)} from every location")
    if targets.table is not None or len(points) == 1:
        return _with_a_warning(placed, samples, _VAGUE * usual)
    outlined = land is not None or zones is not None
    # A cell that is wider than the reach is still near the data if it holds some.
    reach = max(reach, 1.5 * float(np.linalg.norm(points[1] - points[0])))
    near = masks.among_the_data(samples, placed.targets, placed.places.points, reach, trim=not outlined)
    return placed.keeping(near, "far beyond the data (a longer reach would fill them)")


def _given(request: Request, nodes: Nodes, land: shapely.Geometry | None, reach: float) -> Nodes | AlignedGrid:
    if request.cell is not None:
        return AlignedGrid.over(masks.to_cover(nodes, land, reach), nodes.crs, request.cell)
    if request.like is not None:
        return _like(request.like, nodes)
    x, y = request.axes
    named = {axis: name for axis, name in (("x", x), ("y", y)) if name is not None}
    if named and isinstance(request.at, pd.DataFrame | str | Path):
        # A table that has the columns that were named as the nodes' coordinates is read by them too.
        columns = list(read_sheet(request.at).table.columns)
        if all(matching(columns, name) for name in named.values()):
            return as_points(request.at, nodes.crs, **named)
    return as_points(request.at, nodes.crs)


def _like(source: Any, nodes: Nodes) -> AlignedGrid:
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"like is the path of a raster, not a {type(source).__name__}.")
    raster = RasterFile.open(os.fspath(source))
    cells = raster.grid.size
    if cells > MOST_CELLS:
        raise InputError(
            f'"{raster.path.name}" has {cells:,} cells, and the limit is {MOST_CELLS:,}. Clip it, or give a cell.'
        )
    return replace(raster.grid, crs=raster.grid.crs or nodes.crs)


def _check_near(samples: Samples, points: Floats) -> None:
    """Targets that are all very far from the nodes are nearly always in other coordinates."""
    low, high = samples.survey.tree.mins, samples.survey.tree.maxes
    if not (np.abs(points - (low + high) / 2) <= _ASTRAY * (high - low).max()).all(axis=1).any():
        raise InputError(
            "None of the targets with coordinates is anywhere near the data. "
            "Check that x and y are the right way round, and give the crs of both."
        )


def _with_a_warning(placed: Placed, samples: Samples, far: float) -> Placed:
    """Points and polygons were asked for one by one, so even far ones get their prediction."""
    targets = placed.targets
    near = masks.distances_to_nodes(samples, placed.places.points, far) <= far
    count = int(np.count_nonzero(~np.logical_or.reduceat(near, targets.starts)))
    if not count:
        return placed
    distance = _in_words(far, samples.nodes.crs)
    text = f"the data say little about {counted(count, targets.noun)} over {distance} from every location."
    return replace(placed, notes=(*placed.notes, Note(text, "warning")))


def _in_words(length: float, crs: CRS | None) -> str:
    """A length in the coordinates' units, or in metres for longitude and latitude."""
    if crs is None or crs.geodetic_crs is None:
        return f"{length:,.6g} units"
    metres = length if crs.is_geographic else length * crs.axis_info[0].unit_conversion_factor
    return f"{metres / 1000:,.4g} km" if metres >= 1000 else f"{metres:.4g} m"
