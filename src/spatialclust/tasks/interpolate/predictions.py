"""Predictions at all the targets, made in batches that lie together on the map."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from spatialclust.arrays import Bools, Floats, Ints
from spatialclust.errors import counted
from spatialclust.tasks.interpolate.model.blocks import BlockForecast
from spatialclust.tasks.interpolate.model.chain import Model
from spatialclust.tasks.interpolate.model.forecast import Forecast
from spatialclust.tasks.interpolate.model.learning import Learner
from spatialclust.tasks.interpolate.model.regions import KnownZones
from spatialclust.tasks.interpolate.model.survey import Locations
from spatialclust.tasks.interpolate.where.placing import Placed
from spatialclust.tasks.interpolate.where.targets import Targets
from spatialclust.work import blocks, in_parallel

Batch: TypeAlias = tuple[Ints, Forecast | BlockForecast]
"""The numbers of some targets, and their forecast."""

_POINTS, _POLYGONS = 2**15, 2**7  # in a batch


@dataclass(frozen=True, eq=False)
class Predictions:
    """Forecasts for targets of some `shape`, each called a `noun`. One that is in no batch has none."""

    shape: tuple[int, ...]
    noun: str
    batches: Sequence[Batch]

    def __len__(self) -> int:
        return sum(len(owners) for owners, _ in self.batches)

    def moments(self) -> Floats:
        """The means, then the standard deviations."""
        return self._gathered(2, lambda forecast: np.array(forecast.moments))

    def quantiles(self, levels: Floats) -> Floats:
        """An array for each level."""
        return self._gathered(len(levels), lambda forecast: forecast.quantiles(levels))

    def _gathered(self, count: int, rows_of: Callable[[Forecast | BlockForecast], Floats]) -> Floats:
        found = np.full((count, np.prod(self.shape)), np.nan)

        def fill(batch: Batch) -> None:
            found[:, batch[0]] = rows_of(batch[1])

        in_parallel("Summing up", fill, self.batches)
        return found.reshape(count, *self.shape)


def predict(model: Model, learner: Learner, placed: Placed, covariates: Sequence[str]) -> tuple[Predictions, list[str]]:
    """Forecasts at the targets, and notes on those that the model could not serve.

    A point or polygon that lacks a covariate gets the model without any. In a grid that would leave a seam, so a cell
    gets none. A polygon that has the covariates in part is averaged over that part.
    """
    targets, places, used = placed.targets, placed.places, model.whole.drift.covariates
    missing = np.isnan(places.covariates[:, used])
    served = missing.sum(axis=1) == 0
    batches, notes = _forecast(model, targets, places, served), []
    unserved = ~np.isin(targets.owners, targets.owners[served], kind="table")
    if unserved.any():
        count = counted(len(np.unique(targets.owners[unserved])), targets.noun)
        lacking = " or ".join(f'"{covariates[number]}"' for number in np.compress(missing.any(axis=0), used))
        if targets.table is None:
            notes.append(f"Gave no prediction to {count} without {lacking}.")
        else:
            batches += _forecast(learner.without_covariates(), targets, places, unserved)
            notes.append(f"Used no covariates for {count} without {lacking}.")
    if isinstance(model.regions, KnownZones) and (unzoned := served & ~model.regions.hold(places)).any():
        count = counted(len(np.unique(targets.owners[unzoned])), targets.noun)
        notes.append(f"Used the model without zones for {count} in no zone that has data.")
    return Predictions(targets.shape, targets.noun, batches), notes


def _forecast(model: Model, targets: Targets, places: Locations, wanted: Bools) -> list[Batch]:
    """At some of the targets' points."""
    if not wanted.all():
        targets, places = targets.where(wanted), places.take(wanted)
    if targets.areas is None:
        order = np.argsort(places.points[:, 1], kind="stable")  # near points share their tiles

        def points(block: tuple[int, int]) -> Batch:
            rows = order[slice(*block)]
            return targets.owners[rows], model.forecast(places.take(rows))

        return in_parallel("Interpolating", points, blocks(len(order), _POINTS))
    areas, edges = targets.areas, np.append(targets.starts, len(places))

    def polygons(block: tuple[int, int]) -> Batch:
        starts, rows = edges[slice(*block)], np.arange(edges[block[0]], edges[block[1]])
        return targets.owners[starts], BlockForecast.of(model, places.take(rows), starts - starts[0], areas[rows])

    return in_parallel("Averaging", polygons, blocks(len(edges) - 1, _POLYGONS))
