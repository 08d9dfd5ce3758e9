"""interpolate(): read the values, let the models compete, and predict with the winner."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

from spatialclust.calls import Call
from spatialclust.contract.run import Run
from spatialclust.distance.embedding import steady_blas
from spatialclust.errors import InputError, check_choice, whole_number
from spatialclust.nodes.read import Names
from spatialclust.notes import as_notes
from spatialclust.tasks.interpolate import inputs
from spatialclust.tasks.interpolate.candidates import candidates
from spatialclust.tasks.interpolate.fitted import Fitted
from spatialclust.tasks.interpolate.model.chain import Predictor
from spatialclust.tasks.interpolate.model.inverse_distance import inverse_distance
from spatialclust.tasks.interpolate.model.kriging import krige
from spatialclust.tasks.interpolate.model.learning import Learner
from spatialclust.tasks.interpolate.outcome import Interpolation
from spatialclust.tasks.interpolate.predictions import predict
from spatialclust.tasks.interpolate.show import words
from spatialclust.tasks.interpolate.validation import cross_validate
from spatialclust.tasks.interpolate.where.covariates import Covariates, read_covariates
from spatialclust.tasks.interpolate.where.placing import Request, place
from spatialclust.tasks.interpolate.where.zones import Zones

METHODS: dict[str, Predictor] = {"kriging": krige, "idw": inverse_distance}


def interpolate(
    data: Any,
    value: str,
    *,
    at: Any = None,
    cell: float | str | None = None,
    like: str | os.PathLike[str] | None = None,
    land: Any = None,
    reach: float | str | None = None,
    covariates: Covariates | None = None,
    zones: str | None = None,
    zone_map: Any = None,
    log: Names | bool = None,
    method: str = "kriging",
    k: int | Iterable[int] | None = None,
    seed: int = 0,
    variables: Names = None,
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
    """Predict a value, with its uncertainty, at points, over polygons or on a grid.

    Models with and without regions are cross-validated, with everything learned anew inside each fold, and the one
    with the best CRPS is used. The cost is linear in the nodes and in the targets.

    Parameters
    ----------
    data : path, DataFrame, GeoDataFrame or Nodes
        The nodes. Rows without the value are left out, and values at one location are averaged.
    value : str
        The column to interpolate.
    at : path, DataFrame, GeoDataFrame, Nodes or n×2 array, optional
        Points to predict at, or polygons to average over, in any CRS. Without one they are taken to be in the nodes'.
    cell : float or str, optional
        Instead, the cell size of a grid over the nodes: "50 m", "0.1 deg", or a number in the coordinates' units.
    like : path, optional
        Instead, a raster whose grid and CRS to match.
    land : path, GeoDataFrame or shapely geometry, optional
        Polygons. What is outside them gets no prediction.
    reach : float or str, optional
        What is further than this from every node gets no prediction. By default a grid reaches as far as the wider
        gaps between neighbouring nodes, and points and polygons have no limit. "inf" fills the whole grid.
    covariates : list of str or path, or mapping, optional
        Columns that the targets have too, or rasters. `{"elevation": "dem.tif"}` takes a column at the nodes and a
        raster at the targets. Each is used if it helps.
    zones : str, optional
        A column of zones that are known at the nodes and at the targets. They are used if they help.
    zone_map : path or GeoDataFrame, optional
        Polygons with that column, for a grid or for a table that lacks it. Cells outside them get no prediction.
    log : bool or list of str, optional
        True, or the value's name, works on its logarithm, and False on the value as it is. By default the data choose
        among those and the square root. Names among `variables` are as for `read_nodes`.
    method : {"kriging", "idw"}
        Kriging, or inverse-distance weighting, which transforms the value only if `log` says so.
    k : int or list of int, optional
        The numbers of regions to try: by default 8 (fewer for under 160 locations), or none with `zones`. 1 tries none.
    seed : int
        For the search for regions.
    variables, weights, presence, series
        What regions are learned from, as for `read_nodes`. By default, the value.
    categories : list of str, optional
        Covariates or variables whose numbers are codes. A raster is named by its file, without the ending.
    x, y, crs, id, layer, join, encoding
        As for `read_nodes`.

    Returns
    -------
    Interpolation

    Examples
    --------
    >>> import pandas as pd
    >>> table = pd.DataFrame([(x, y, x + y) for x in range(5) for y in range(5)], columns=["x", "y", "rain"])
    >>> interpolate(table, "rain", at=[[1.5, 2.5]]).prediction.round(1).tolist()
    [4.0]
    """
    call = Call.of(interpolate, locals())
    check_choice("method", method, METHODS)
    seed, request = whole_number(seed, "seed", 0), Request(at, cell, like, land, reach, (x, y))
    if zone_map is not None and zones is None:
        raise InputError("zone_map needs zones, the name of its column.")
    reading = {"x": x, "y": y, "crs": crs, "id": id, "layer": layer, "join": join, "encoding": encoding}
    reading |= {"series": series, "variables": variables}
    reading |= {"weights": weights, "presence": presence, "log": log, "categories": categories}
    nodes, value, values = inputs.read_value(data, value, reading)
    known = read_covariates(covariates, nodes, value, categories)
    zoning = None if zones is None else Zones.read(zones, zone_map, nodes)
    samples, notes = inputs.sampled(nodes, values, known, zoning)
    forced = False if log is None and method == "idw" else log
    transforms = inputs.transforms_for(forced, nodes, value, samples.survey.values)
    ks = inputs.region_counts(k, len(samples), zoning is not None)
    placed = place(request, nodes, samples, known, zoning)

    learner = Learner(samples.survey, transforms, METHODS[method])
    models = candidates(samples.nodes, ks, seed, covariates=bool(known), zones=zoning is not None)
    names = tuple(covariate.name for covariate in known)
    with steady_blas():
        validation = cross_validate(learner, models)
        model = models[validation.winner].learn(learner)
        predictions, more_notes = predict(model, learner, placed, names)

    fitted = Fitted(model, validation, samples.nodes, names, None if zoning is None else zoning.names)
    notes = [*as_notes(nodes.notes, without=["distances"]), *notes, *placed.notes, *more_notes]
    settings = {"value": value, "method": method, "covariates": names, "k": ks, "seed": seed}
    run = Run(call, notes, settings, words.steps(model, value, method))
    return Interpolation(value, method, placed.targets.given, fitted, predictions, placed.land, run)
