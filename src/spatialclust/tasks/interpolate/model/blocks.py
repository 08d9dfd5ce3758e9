"""Averages over blocks, from the forecasts at points spread within each."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import cholesky, solve_triangular

from spatialclust.arrays import Floats, Ints
from spatialclust.tasks.interpolate.model.chain import Model
from spatialclust.tasks.interpolate.model.forecast import Forecast
from spatialclust.tasks.interpolate.model.survey import Locations, Survey
from spatialclust.tasks.interpolate.model.variogram import Variogram

_AROUND = 24  # nodes near each point, that bear on its error
_MOST_NODES = 1000  # to a block; leaving some out can only overstate its uncertainty


@dataclass(frozen=True, eq=False)
class BlockForecast:
    """Block b has the points from `starts[b]` to the next start, with `weights` that sum to 1.

    Errors at the points partly cancel. `remaining` is the deviation of their average over their average deviation.
    """

    points: Forecast
    starts: Ints
    weights: Floats
    remaining: Floats

    @classmethod
    def of(cls, model: Model, places: Locations, starts: Ints, areas: Floats) -> BlockForecast:
        """`areas` are those that the points stand for."""
        points, stops = model.forecast(places), np.append(starts[1:], len(places))
        weights = areas / np.repeat(np.add.reduceat(areas, starts), stops - starts)
        shares, surface = weights * points.moments[1], model.whole
        remaining = [
            _remaining(surface.survey, surface.fit.variogram, places.points[start:stop], shares[start:stop])
            for start, stop in zip(starts, stops, strict=True)
        ]
        return cls(points, starts, weights, np.array(remaining))

    @cached_property
    def moments(self) -> tuple[Floats, Floats]:
        """The means and the standard deviations."""
        means, deviations = self.points.moments
        return self._averaged(means), self.remaining * self._averaged(deviations)

    def quantiles(self, levels: Floats) -> Floats:
        """A row for each level: the points' average quantile, drawn in toward the mean."""
        means = self.moments[0]
        return means + self.remaining * (self._averaged(self.points.quantiles(levels)) - means)

    def _averaged(self, values: Floats) -> Floats:
        return np.add.reduceat(values * self.weights, self.starts, axis=-1)


def _remaining(survey: Survey, variogram: Variogram, points: Floats, shares: Floats) -> float:
    """By the correlations of kriging's errors. The nugget belongs to single points, so an average has none of it."""
    if len(points) == 1:  # a point among the polygons
        return 1.0
    near = np.unique(survey.nearest(points, _AROUND)[1])
    near = near[np.linspace(0, len(near) - 1, min(len(near), _MOST_NODES)).astype(np.intp)]
    n = len(points)
    # Adding a constant stands for a mean that is not known.
    joint = variogram.covariances(np.vstack([points, survey.points[near]])[None])[0] + variogram.partial_sill
    explained = solve_triangular(cholesky(joint[n:, n:], lower=True), joint[n:, :n], lower=True)
    errors = joint[:n, :n] - explained.T @ explained
    scaled = shares / np.sqrt(errors.diagonal())
    variance = scaled @ errors @ scaled - variogram.nugget * scaled @ scaled
    return float(np.sqrt(max(variance, 0)) / (shares.sum() or 1.0))
