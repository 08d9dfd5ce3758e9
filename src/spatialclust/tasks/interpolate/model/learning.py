"""Learning a model's steps from a survey, and from nothing else."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from spatialclust.arrays import Floats, Ints
from spatialclust.tasks.interpolate.model.chain import Model, Predictor, Surface
from spatialclust.tasks.interpolate.model.drift import Drift, Slope
from spatialclust.tasks.interpolate.model.fitting import Fit, LinearModel, Prior, without_slope
from spatialclust.tasks.interpolate.model.forecast import Forecast
from spatialclust.tasks.interpolate.model.kriging import krige
from spatialclust.tasks.interpolate.model.likelihood import Likelihood
from spatialclust.tasks.interpolate.model.neighbourhood import Tiles
from spatialclust.tasks.interpolate.model.regions import Regions
from spatialclust.tasks.interpolate.model.spread import MOST_TRIED, Spread
from spatialclust.tasks.interpolate.model.survey import Survey
from spatialclust.tasks.interpolate.model.transform import Transform

_ENOUGH = 30  # nodes, for a region's variogram to have its own shape
_EARNED = 2.0  # of deviance, that a covariate must gain
_CLEARLY = 0.2  # of deviance for each node: a gain that no refitting would make up
_POOLED = 5  # a region's sill leans on the common one, as if that were this many nodes more
_OWN_SLOPES = 0.2  # the freedom of a region's slopes to differ from the common ones


@dataclass(frozen=True, eq=False)
class Learner:
    """Makes the models of one survey, which share what they can.

    `transforms` gives those that may be tried on some values, mildest first.
    """

    survey: Survey
    transforms: Callable[[Floats], Sequence[Transform]] = Transform.candidates
    predictor: Predictor = krige
    with_covariates: bool = True

    def even(self) -> Model:
        """No regions, and one scale of the variance everywhere."""
        return Model(self.surface, Spread.even(self.survey, self._tried[1]))

    def local(self) -> Model:
        """No regions, and a variance that follows the errors nearby."""
        return Model(self.surface, self._local_spread)

    def without_covariates(self) -> Model:
        """The local model from the values alone, transformed as they are with the covariates."""
        return replace(self, transforms=lambda _: [self.surface.transform], with_covariates=False).local()

    def regional(self, regions: Regions, steps: bool) -> Model:
        """Slopes and a variogram for each region, and with `steps` a level. All draw on nodes across their borders."""
        whole, labels = self.surface, regions.labels
        values, design = whole.transform(self.survey.values), whole.drift.design(self.survey.places.covariates)
        pooled, levels = self._with_levels(labels) if steps else (whole.fit, np.zeros(labels.max() + 1))
        residuals = values - levels[labels] - design @ pooled.coefficients
        parts, errors = [], np.empty(len(values))
        for region, level in enumerate(levels):
            inside, slopes = labels == region, len(whole.drift.slopes)
            own = LinearModel(Likelihood.of(self.survey, inside), residuals, design, slopes, _OWN_SLOPES)
            part = replace(whole, fit=_of_a_region(own, pooled, level), offsets=levels[labels] - level)
            part, errors[inside] = part.tried(np.flatnonzero(inside), self._tiles.of(inside))
            parts.append(part)
        return Model(whole, Spread.local(self.survey, errors, pooled.variogram), regions, tuple(parts))

    def roughness(self) -> Floats:
        """The logarithm of the local variance at each node."""
        return np.log(self._local_spread.scales(self._tiles, self.survey.points))

    def _with_levels(self, labels: Ints) -> tuple[Fit, Floats]:
        """Fitted along with the variogram, the levels differ by the steps at the borders.

        Plain means would also take in the smooth part of the field, and so put a step where there is none.
        """
        whole, count = self.surface, labels.max() + 1
        plain = self._regression(whole.transform, whole.drift)
        design = np.hstack([plain.design[:, :-1], labels[:, None] == np.arange(count), plain.design[:, -1:]])
        # Long, narrow regions pass for anisotropy until they have their levels, so it must now be shown more clearly.
        fit = replace(plain, design=design).fit(whole.fit.prior.rounder(0.4), whole.fit.parameters)
        levels = slice(-1 - count, -1)
        return replace(fit, coefficients=np.delete(fit.coefficients, levels)), fit.coefficients[levels]

    @property
    def surface(self) -> Surface:
        """The best transform, with its covariates and its variogram."""
        return self._tried[0]

    @cached_property
    def _tried(self) -> tuple[Surface, Floats]:
        best = self._best_transformed()
        drift, fit = self._pruned(best.transform, best.drift, best.fit)
        fit = self._regression(best.transform, drift).plainest(fit, self.survey.extent)
        return replace(best, drift=drift, fit=fit).tried(np.arange(len(self.survey)), self._tiles)

    def _best_transformed(self) -> Surface:
        """Transforms are compared by the score of each node's forecast from the others."""
        transforms = self.transforms(self.survey.values)
        if len(transforms) == 1:
            return self._transformed(transforms[0])
        if len(self.survey) > MOST_TRIED:
            fewer = replace(
                self, survey=self.survey.take(self.survey.spread_sample(MOST_TRIED)), transforms=lambda _: transforms
            )
            best = fewer._best_transformed()
            return self._transformed(best.transform, best.fit)
        surfaces: list[Surface] = []
        for transform in transforms:
            surfaces.append(self._transformed(transform, surfaces[-1].fit if surfaces else None))
        return min(surfaces, key=lambda surface: _score(surface, self._tiles))

    def _transformed(self, transform: Transform, like: Fit | None = None) -> Surface:
        covariates, extent = self.survey.places.covariates, self.survey.extent
        drift = Drift.of(covariates, self.survey.categorical) if self.with_covariates else Drift()
        prior = Prior.usual(extent, len(drift.slopes))
        start = like.parameters if like and len(like.parameters) == len(prior.centre) else None
        fit = self._regression(transform, drift).fit(prior, start)
        straightened = self._straightened(transform, drift, fit)
        if straightened != drift:
            drift, fit = straightened, self._regression(transform, straightened).fit(prior, fit.parameters)
        return Surface(self.survey, transform, drift, fit, self.predictor)

    def _straightened(self, transform: Transform, drift: Drift, fit: Fit) -> Drift:
        """Each covariate in turn takes the transform that the values follow best."""
        for covariate in [slope.covariate for slope in drift.slopes]:
            amounts = self.survey.places.covariates[:, covariate]
            forms = [drift.having(Slope.of(covariate, amounts, form)) for form in Transform.candidates(amounts)]
            drift = min(forms, key=lambda form: self._regression(transform, form).at(fit.prior, fit.parameters).cost)
        return drift

    def _pruned(self, transform: Transform, drift: Drift, fit: Fit) -> tuple[Drift, Fit]:
        """The least useful covariate is dropped, until all that are left earn their place."""

        def without(position: int) -> tuple[Drift, Fit]:
            less = drift.without(drift.covariates[position])
            kept = without_slope(fit.parameters, position) if position < len(drift.slopes) else fit.parameters
            return less, self._regression(transform, less).at(Prior.usual(self.survey.extent, len(less.slopes)), kept)

        while drift.covariates:
            less, trial = min(map(without, range(len(drift.covariates))), key=lambda found: found[1].cost)
            if trial.cost > fit.cost + _CLEARLY * len(self._likelihood):
                break
            trial = self._regression(transform, less).fit(trial.prior, trial.parameters)
            if trial.cost > fit.cost + _EARNED:
                break
            drift, fit = less, trial
        return drift, fit

    def _regression(self, transform: Transform, drift: Drift) -> LinearModel:
        design = drift.design(self.survey.places.covariates)
        return LinearModel(self._likelihood, transform(self.survey.values), design, len(drift.slopes))

    @cached_property
    def _likelihood(self) -> Likelihood:
        return Likelihood.of(self.survey)

    @cached_property
    def _local_spread(self) -> Spread:
        return Spread.local(self.survey, self._tried[1], self.surface.fit.variogram)

    @cached_property
    def _tiles(self) -> Tiles:
        return Tiles.over(self.survey, self.survey.points)


def _of_a_region(own: LinearModel, pooled: Fit, level: float) -> Fit:
    """A region's fit to what the pooled one leaves, added to that."""
    count, prior = len(own.likelihood), pooled.prior_of_a_part
    if count >= _ENOUGH:
        fit = own.fit(prior)
        scale = max(fit.scale, 1e-6 * pooled.scale)
    else:
        fit = own.at(prior, pooled.parameters)
        scale = (count * fit.scale + _POOLED * pooled.scale) / (count + _POOLED)
    coefficients = pooled.coefficients + fit.coefficients
    coefficients[-1] += level
    return replace(fit, coefficients=coefficients, scale=scale)


def _score(surface: Surface, tiles: Tiles) -> float:
    """The mean CRPS of each node's forecast from the others, with a local spread."""
    survey = surface.survey
    errors, deviations = surface.left_out(np.arange(len(survey)), tiles)
    spread = Spread.local(survey, errors / deviations, surface.fit.variogram)
    deviations = deviations * np.sqrt(spread.tried_scales)
    centres, limits = surface.transform(survey.values) - errors, (survey.values.min(), survey.values.max())
    return float(Forecast(centres, deviations, spread.shape, surface.transform, *limits).crps(survey.values).mean())
