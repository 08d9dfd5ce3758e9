"""interpolate(): read the values, let the models compete, and predict with the winner."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from spatialclust.arrays import Floats
from spatialclust.calls import Call
from spatialclust.clustering.inputs import whole_number
from spatialclust.contract.run import Run
from spatialclust.distance.embedding import steady_blas
from spatialclust.errors import InputError, check_choice, counted
from spatialclust.nodes.columns import find_column, matching
from spatialclust.nodes.model import Nodes, Variable
from spatialclust.nodes.read import Names
from spatialclust.notes import Note, as_notes
from spatialclust.regions.locate import as_points, moved
from spatialclust.tasks.inputs import nodes_of
from spatialclust.tasks.interpolate.grid import Grid
from spatialclust.tasks.interpolate.inverse_distance import inverse_distance
from spatialclust.tasks.interpolate.kriging import krige
from spatialclust.tasks.interpolate.models import Global, Learned, Model, Zoned
from spatialclust.tasks.interpolate.outcome import Interpolation
from spatialclust.tasks.interpolate.samples import Samples
from spatialclust.tasks.interpolate.survey import Interpolator
from spatialclust.tasks.interpolate.validation import cross_validate
from spatialclust.tasks.interpolate.zones import Zones
from spatialclust.tasks.positions import positions

METHODS: dict[str, Interpolator] = {"kriging": krige, "idw": inverse_distance}
_USUAL_K = 8
_SMALLEST_REGION = 10  # locations on average, for a k that the user did not ask for
_VAGUE = 1.5  # standard deviations of the values
_FAR = 10  # widths of the data


def interpolate(
    data: Any,
    value: str,
    *,
    at: Any = None,
    cell: float | str | None = None,
    zones: str | None = None,
    zone_map: Any = None,
    method: str = "kriging",
    k: int | Iterable[int] | None = None,
    seed: int = 0,
    variables: Names = None,
    log: Names | bool = None,
    weights: Mapping[str, float] | None = None,
    categories: Names = None,
    presence: Names = None,
    series: Any = None,
    x: str | None = None,
    y: str | None = None,
    crs: Any = None,
    id: str | None = None,
    layer: str | int | None = None,
    join: Any = None,
    encoding: str | None = None,
) -> Interpolation:
    """Predict a value, with its uncertainty, at points or on a grid.

    A global model and regional ones are cross-validated, with the regions learned anew inside each fold. Learned
    regions are used only if they win by two standard errors. The cost is linear in the nodes and in the targets.

    Parameters
    ----------
    data : path, DataFrame, GeoDataFrame or Nodes
        The nodes. Rows without the value are left out, and values at one location are averaged.
    value : str
        The column to interpolate.
    at : path, DataFrame, GeoDataFrame, Nodes or n×2 array, optional
        Points to predict at, in any CRS. Points without one are taken to be in the nodes'.
    cell : float or str, optional
        Instead, the cell size of a grid over the nodes: "50 m", or a number in the coordinates' units.
    zones : str, optional
        A column of zones that are known at the nodes and at the targets. They are used if they lower the error.
    zone_map : path or GeoDataFrame, optional
        Polygons with that column, for a grid or for a table that lacks it.
    method : {"kriging", "idw"}
        Ordinary kriging, or inverse-distance weighting.
    k : int or list of int, optional
        The numbers of regions to try: by default 8 (fewer for under 80 locations), or none with `zones`. 1 tries none.
    seed : int
        For the folds and the regions.
    variables, log, weights, categories, presence, series
        What regions are learned from, as for `read_nodes`. By default, the value.
    x, y, crs, id, layer, join, encoding
        As for `read_nodes`.

    Returns
    -------
    Interpolation

    Examples
    --------
    >>> table = pd.DataFrame([(x, y, x + y) for x in range(5) for y in range(5)], columns=["x", "y", "rain"])
    >>> interpolate(table, "rain", at=[[1.5, 2.5]]).prediction.round(1).tolist()
    [4.0]
    """
    call = Call.of(interpolate, locals())
    if log and variables is None:
        raise InputError("log is for the variables that regions are learned from. Name those, or leave it out.")
    read_options = {
        "x": x,
        "y": y,
        "crs": crs,
        "id": id,
        "layer": layer,
        "join": join,
        "encoding": encoding,
        "series": series,
    }
    read_options |= {
        "variables": variables,
        "log": log,
        "weights": weights,
        "categories": categories,
        "presence": presence,
    }
    check_choice("method", method, METHODS)
    seed = whole_number(seed, "seed", 0)
    if (at is None) == (cell is None):
        raise InputError("Say where to predict: either at points (at), or on a grid (cell), but not both.")
    if zone_map is not None and zones is None:
        raise InputError("zone_map needs zones, the name of its column.")
    nodes, value, values = _read(data, value, read_options)
    targets = _points(at, nodes, read_options) if cell is None else Grid.over(nodes, cell)
    xy = targets.centres() if isinstance(targets, Grid) else moved(targets, nodes.crs)
    own, theirs = np.full(len(nodes), -1), np.full(len(xy), -1)
    if zones is not None:
        own, theirs = Zones.read(zones, zone_map, nodes).codes(
            nodes, None if isinstance(targets, Grid) else targets, xy
        )
    samples, rows = Samples.of(nodes, values, own), np.flatnonzero(~np.isnan(xy[:, 0]))
    places = positions(nodes, xy.take(rows, axis=0))
    _check_near(samples, places)
    models = _models(METHODS[method], zones is not None, k, len(samples), seed)
    prediction, variance = np.full((2, len(xy)), np.nan)
    with steady_blas():
        validation = cross_validate(samples, models, seed)
        model = models[validation.winner]
        prediction[rows], variance[rows] = model.predict(samples, places, theirs[rows])
    uncertainty = np.sqrt(variance * validation.inflation(validation.winner))
    unzoned = int(np.count_nonzero(theirs[rows] < 0)) * isinstance(model, Zoned)
    vague = int(np.count_nonzero(uncertainty > _VAGUE * samples.values.std()))
    notes = (
        *as_notes(nodes.notes, without="distances"),
        *_notes(nodes, values, samples, len(xy) - len(rows), unzoned, vague),
    )
    shape = targets.shape if isinstance(targets, Grid) else -1
    found = prediction.reshape(shape), uncertainty.reshape(shape)
    run = Run(call, notes, {"value": value, "method": method, "seed": seed})
    return Interpolation(value, method, targets, *found, samples, validation, run)


def _read(data: Any, value: str, options: dict[str, Any]) -> tuple[Nodes, str, Floats]:
    """The nodes, whose variables are those to learn regions from; and the value's column and numbers."""
    alone = options.get("variables") is None and options.get("series") is None
    nodes = nodes_of(data, {**options, "variables": [value]} if alone and not isinstance(data, Nodes) else options)
    column = find_column(nodes.table, value)
    values = nodes.numbers(column)
    if np.fmax.reduce(np.abs(values)) > 1e30:
        raise InputError(
            f'"{column}" has a value beyond 1e30, at row {np.nanargmax(np.abs(values))}. Correct or empty it.'
        )
    if alone and isinstance(data, Nodes):
        nodes = replace(nodes, values=values[:, None], variables=(Variable(column),), censored=None, series=None)
    return nodes, column, values


def _points(at: Any, nodes: Nodes, options: dict[str, Any]) -> Nodes:
    """A table that has the columns that were named as the nodes' coordinates is read by them too."""
    named = {axis: options[axis] for axis in "xy" if options.get(axis) is not None}
    if named and isinstance(at, pd.DataFrame | str | Path):
        from spatialclust.nodes.tables import read_sheet

        columns = list(read_sheet(at).table.columns)
        if all(matching(columns, name) for name in named.values()):
            return as_points(at, nodes.crs, **named)
    return as_points(at, nodes.crs)


def _check_near(samples: Samples, places: Floats) -> None:
    """Targets that are all very far from the nodes are nearly always in other coordinates."""
    low, high = samples.survey.tree.mins, samples.survey.tree.maxes
    if not (np.abs(places - (low + high) / 2) <= _FAR * (high - low).max()).all(axis=1).any():
        raise InputError(
            f"None of the {counted(len(places), 'target')} with coordinates is anywhere near the nodes. "
            "Check that x and y are the right way round, and give the crs of both."
        )


def _models(interpolator: Interpolator, zoned: bool, k: Any, n: int, seed: int) -> list[Model]:
    ks: Sequence[Any] = [] if zoned else [max(1, min(_USUAL_K, n // _SMALLEST_REGION))]
    if k is not None:
        ks = list(k) if isinstance(k, Iterable) and not isinstance(k, str) else [k]
    for count in ks:
        if not isinstance(count, int | np.integer) or not 1 <= count <= n // 2:
            raise InputError(f"k must be a whole number from 1 to {n // 2:,}, half of the locations, not {count!r}.")
    learned = [Learned(interpolator, int(count), seed) for count in sorted(set(ks)) if count > 1]
    return [Global(interpolator), *[Zoned(interpolator)] * zoned, *learned]


def _notes(nodes: Nodes, values: Floats, samples: Samples, unplaced: int, unzoned: int, vague: int) -> list[str]:
    used = int(np.count_nonzero(nodes.located & ~np.isnan(values)))
    sentences = (
        (len(nodes) - used, "row", "Left out {} without a value or coordinates."),
        (used - len(samples), "value", "Averaged {} with others at the same location."),
        (unplaced, "target", "Gave no prediction to {} without usable coordinates."),
        (unzoned, "target", "Used the global model for {} in no zone that has nodes."),
    )
    notes = [sentence.format(counted(count, noun)) for count, noun, sentence in sentences if count]
    if vague:
        doubt = (
            f"the nodes say almost nothing about {counted(vague, 'prediction')}, far from them. See the uncertainty."
        )
        notes.append(Note(doubt, "warning"))
    return notes
