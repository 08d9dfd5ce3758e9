"""A model: a transform, a drift, a variogram, a neighbourhood and a spread, chained. Each can be replaced alone."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeAlias

import numpy as np

from spatialclust.arrays import Floats, Ints
from spatialclust.tasks.interpolate.model.drift import Drift
from spatialclust.tasks.interpolate.model.fitting import Fit
from spatialclust.tasks.interpolate.model.forecast import Forecast
from spatialclust.tasks.interpolate.model.kriging import NO_NODES, Field
from spatialclust.tasks.interpolate.model.neighbourhood import Tiles
from spatialclust.tasks.interpolate.model.regions import Regions
from spatialclust.tasks.interpolate.model.restraint import UNRESTRAINED, Restraint
from spatialclust.tasks.interpolate.model.spread import Spread
from spatialclust.tasks.interpolate.model.survey import Locations, Survey
from spatialclust.tasks.interpolate.model.transform import Transform

Predictor: TypeAlias = Callable[[Field, Tiles, Floats, Ints], tuple[Floats, Floats]]
"""`krige` or `inverse_distance`."""


@dataclass(frozen=True, eq=False)
class Surface:
    """The transformed values as a drift plus a field, with one variogram. `offsets` are first taken from the nodes."""

    survey: Survey
    transform: Transform
    drift: Drift
    fit: Fit
    predictor: Predictor
    offsets: Floats | float = 0.0
    restraint: Restraint = UNRESTRAINED

    @cached_property
    def field(self) -> Field:
        """What the drift leaves."""
        trend, features = self._parts(self.survey.places)
        residuals = self.transform(self.survey.values) - self.offsets - trend
        return Field(self.survey, features, residuals, self.fit.variogram)

    def predict(self, places: Locations, tiles: Tiles) -> tuple[Floats, Floats]:
        """Means and variances, as transformed."""
        trend, features = self._parts(places)
        residuals, variances = self.predictor(self.field, tiles, features, NO_NODES)
        residuals = self.restraint.applied(self.field, tiles, places.points, residuals, variances)
        return trend + residuals, variances

    def left_out(self, rows: Ints, tiles: Tiles) -> tuple[Floats, Floats]:
        """For some nodes and their tiles, the error of predicting each from the others, and its deviation."""
        residuals, variances = self.predictor(self.field, tiles, self.field.features[rows], rows)
        return self.field.residuals[rows] - residuals, np.sqrt(variances)

    def tried(self, rows: Ints, tiles: Tiles) -> tuple[Surface, Floats]:
        """Leave out some nodes in turn: the surface as that restrains it, and their errors over their deviations."""
        errors, deviations = self.left_out(rows, tiles)
        restraint = UNRESTRAINED if self.transform.power == 1 else Restraint.past(deviations)
        return replace(self, restraint=restraint), errors / deviations

    def _parts(self, places: Locations) -> tuple[Floats, Floats]:
        design = self.drift.design(places.covariates)
        varying = design[:, : len(self.drift.slopes)] * self.fit.slope_deviations
        return design @ self.fit.coefficients, np.hstack([places.points, varying])


@dataclass(frozen=True, eq=False)
class Model:
    """`whole` is the surface without regions. With `regions`, each has a surface of its own among `parts`."""

    whole: Surface
    spread: Spread
    regions: Regions | None = None
    parts: tuple[Surface, ...] = ()

    def forecast(self, places: Locations) -> Forecast:
        """The distribution of the value at each place."""
        survey = self.whole.survey
        tiles = Tiles.over(survey, places.points)
        scales = self.spread.scales(tiles, places.points)
        if self.regions is None:
            means, variances = self.whole.predict(places, tiles)
            variances *= scales
        else:
            means, variances = self._blended(places, tiles, self.regions, scales)
        limits = float(survey.values.min()), float(survey.values.max())
        return Forecast(means, np.sqrt(variances), self.spread.shape, self.whole.transform, *limits)

    def _blended(self, places: Locations, tiles: Tiles, division: Regions, scales: Floats) -> tuple[Floats, Floats]:
        """The mean and the variance of a mixture of the regions' predictions."""
        regions, shares = division.shares(places, tiles)
        total, means, squares = np.zeros((3, len(places)))
        for region in np.unique(regions):
            share = (shares * (regions == region)).sum(axis=1)
            rows = share > 0
            surface, share = self.parts[region] if region >= 0 else self.whole, share[rows]
            mean, variance = surface.predict(places.take(rows), tiles.of(rows))
            total[rows] += share
            step = mean - means[rows]
            means[rows] += step * share / total[rows]
            squares[rows] += share * (variance * scales[rows] + step * (mean - means[rows]))
        return means, np.maximum(squares, 0)
