"""The tables that show the model and its held-out errors."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from spatialclust.arrays import Floats, Ints
from spatialclust.geometry.lengths import degrees_per_unit
from spatialclust.nodes.model import Nodes
from spatialclust.tasks.interpolate.model.chain import Model, Surface
from spatialclust.tasks.interpolate.model.regions import KnownZones
from spatialclust.tasks.interpolate.model.variogram import EXPONENTIAL
from spatialclust.tasks.interpolate.validation import Validation
from spatialclust.tasks.interpolate.where.grid import unwrapped

_FEWEST = 25  # held-out values, for a part of the map to get a row
_BANDS = {2: ("west", "east"), 4: ("far west", "west", "east", "far east")}
_THIRDS = ("lowest third", "middle third", "highest third")


def competition(validation: Validation) -> pd.DataFrame:
    """A row for each model."""
    rmse = _root_mean_square(validation.errors)
    columns = {
        "model": [candidate.name for candidate in validation.candidates],
        "crps": validation.scores.mean(axis=1),
        "rmse": rmse,
        "mae": np.abs(validation.errors).mean(axis=1),
        "covered": validation.covered.mean(axis=1),
        "ratio": rmse / rmse[0] if rmse[0] > 0 else np.ones(len(rmse)),
        "lead": validation.leads,
        "chosen": np.arange(len(rmse)) == validation.winner,
    }
    return pd.DataFrame(columns)


def calibration(validation: Validation, nodes: Nodes, regions: dict[str, Ints]) -> pd.DataFrame:
    """The chosen model's real and stated errors: in parts of the map, in its regions, and by its predictions."""
    winner, rows = validation.winner, validation.rows
    parts = {"all": np.arange(len(rows)), **dict(parts_of_the_map(nodes, rows))}
    parts |= {name: np.flatnonzero(np.isin(rows, members)) for name, members in regions.items()}
    parts |= zip(_THIRDS, np.array_split(np.argsort(validation.predictions[winner], kind="stable"), 3), strict=True)
    errors, stated, covered = validation.errors[winner], validation.deviations[winner], validation.covered[winner]
    found = [
        (name, len(part), *_root_mean_square(np.array([errors[part], stated[part]])), covered[part].mean())
        for name, part in parts.items()
        if len(part) >= _FEWEST or name == "all"
    ]
    return pd.DataFrame(found, columns=["part", "locations", "rmse", "stated", "covered"])


def region_members(model: Model, zone_names: pd.Index | None) -> dict[str, Ints]:
    """The nodes of each of the model's regions, by its name."""
    if model.regions is None:
        return {}
    names = [f"region {label}" for label in range(len(model.parts))]
    if isinstance(model.regions, KnownZones) and zone_names is not None:
        names = [f"zone {zone_names[code]}" if code >= 0 else "no zone" for code in model.regions.zones]
    return {name: np.flatnonzero(model.regions.labels == label) for label, name in enumerate(names)}


def surfaces(model: Model, regions: dict[str, Ints]) -> list[tuple[str, Ints, Surface]]:
    """Each region's name, nodes and surface, or else those of the whole."""
    found = [(name, members, part) for (name, members), part in zip(regions.items(), model.parts, strict=True)]
    return found or [("all", np.arange(len(model.whole.survey)), model.whole)]


def variograms(model: Model, regions: dict[str, Ints]) -> pd.DataFrame:
    """A row for each variogram."""
    rows = []
    for name, members, surface in surfaces(model, regions):
        variogram = surface.fit.variogram
        rows.append(
            {
                "region": name,
                "locations": len(members),
                "shape": variogram.shape,
                "nugget": variogram.nugget,
                "partial_sill": variogram.partial_sill,
                "range": variogram.range,
                "power": variogram.power if variogram.shape == EXPONENTIAL else np.nan,
                "ratio": variogram.ratio,
                "bearing": variogram.bearing if variogram.ratio < 1 else np.nan,
            }
        )
    return pd.DataFrame(rows)


def drift(model: Model, regions: dict[str, Ints], names: Sequence[str]) -> pd.DataFrame:
    """A row for each covariate in use, in each region."""
    rows: list[tuple[str, str, str, float, float]] = []
    for region, _, surface in surfaces(model, regions):
        slopes, fit = surface.drift.slopes, surface.fit
        for slope, mean, deviation in zip(slopes, fit.coefficients[: len(slopes)], fit.slope_deviations, strict=True):
            form = slope.transform.name
            rows.append((region, names[slope.covariate], form, mean / slope.deviation, deviation / slope.deviation))
        rows += [(region, names[term.covariate], "classes", np.nan, np.nan) for term in surface.drift.classes]
    return pd.DataFrame(rows, columns=["region", "covariate", "transform", "slope", "varies_by"])


def parts_of_the_map(nodes: Nodes, rows: Ints) -> Iterator[tuple[str, Ints]]:
    """Bands from west to east with equally many nodes, cut into north and south if there are enough."""
    x, y = nodes.xy[rows].T
    if nodes.crs is not None and nodes.geographic:
        x = unwrapped(x, 360 / degrees_per_unit(nodes.crs))
    names = _BANDS[4 if len(rows) >= 16 * _FEWEST else 2]
    for name, band in zip(names, np.array_split(np.argsort(x, kind="stable"), len(names)), strict=True):
        if len(band) < 2 * _FEWEST:
            yield name, band
        else:
            south, north = np.array_split(band[np.argsort(y[band], kind="stable")], 2)
            yield f"{name}, north", north
            yield f"{name}, south", south


def _root_mean_square(values: Floats) -> Floats:
    return np.asarray(np.sqrt((values**2).mean(axis=-1)))
