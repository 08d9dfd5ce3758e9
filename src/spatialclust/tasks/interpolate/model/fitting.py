"""Fitting a variogram and a drift together, by Fisher's scoring on the restricted likelihood with mild priors.

The parameters are searched on these scales: the logarithms of the range and of the nugget over the partial sill; the
power; the two parts of the anisotropy, as a vector at twice the bearing whose length is the logarithm of the ratio;
and for each slope, the logarithm of its deviation from place to place.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from spatialclust.arrays import Floats, Ints
from spatialclust.tasks.interpolate.model.likelihood import Likelihood
from spatialclust.tasks.interpolate.model.variogram import EXPONENTIAL, SPHERICAL, Variogram

_RANGE, _NUGGET, _POWER, _ANISOTROPY, _SLOPES = 0, 1, 2, slice(3, 5), slice(5, None)
_GROUP = 40  # near nodes that share a scale
_GROUP_PRIOR = 10  # a group's scale leans on the common one, as if that were this many nodes more
_CLEAR = 3.0  # of deviance, that anisotropy must gain
_NUDGE = 1e-3
_MOST_STEPS = 15
_SETTLED = 0.3  # of deviance


@dataclass(frozen=True, eq=False)
class Prior:
    """A variogram's shape, and what is believed of the parameters: independent normals. A deviation of 0 fixes one."""

    shape: str
    centre: Floats
    deviation: Floats

    @classmethod
    def usual(cls, extent: float, slopes: int, shape: str = EXPONENTIAL) -> Prior:
        """Near an isotropic exponential with a small nugget, whose range is a part of the data's extent."""
        centre = [np.log(extent / 4), -3.0, 1.0, 0.0, 0.0] + [-2.0] * slopes
        deviation = [1.0, 1.5, 0.25 if shape == EXPONENTIAL else 0.0, 0.4, 0.4] + [1.5] * slopes
        return cls(shape, np.array(centre), np.array(deviation))

    def rounder(self, share: float) -> Prior:
        """The same, with only a share of the freedom to be anisotropic."""
        deviation = self.deviation.copy()
        deviation[_ANISOTROPY] *= share
        return replace(self, deviation=deviation)

    def penalty(self, parameters: Floats) -> float:
        """What these parameters add to the deviance."""
        free = self.deviation > 0
        return float((((parameters - self.centre)[free] / self.deviation[free]) ** 2).sum())

    def held(self, parameters: Floats) -> Floats:
        """Parameters within the bounds that keep a kriging system well conditioned."""
        held = np.clip(parameters, self.centre - 7 * self.deviation, self.centre + 7 * self.deviation)
        held[_NUGGET], held[_POWER] = max(held[_NUGGET], -11.5), np.clip(held[_POWER], 0.4, 1.95)
        return held


@dataclass(frozen=True, eq=False)
class Fit:
    """Parameters, with the best `coefficients` of the drift and the best `scale` of the variances for them.

    `cost` is the deviance with the prior's penalty. `errors` and `weights` are those of the likelihood's nodes.
    """

    prior: Prior
    parameters: Floats
    coefficients: Floats
    scale: float
    cost: float
    errors: Floats
    weights: Floats

    @property
    def variogram(self) -> Variogram:
        """In the squared units of what was fitted."""
        return _variogram(self.prior.shape, self.parameters, self.scale)

    @property
    def slope_deviations(self) -> Floats:
        """How much each slope varies from place to place."""
        return np.asarray(np.sqrt(self.scale) * np.exp(self.parameters[_SLOPES]))

    @property
    def prior_of_a_part(self) -> Prior:
        """What this fit to the whole says of one region."""
        deviation = self.prior.deviation / 2
        deviation[_RANGE] = 1.5  # the whole's is mostly that of the differences between regions
        return Prior(self.prior.shape, self.parameters, deviation)


def without_slope(parameters: Floats, slope: int) -> Floats:
    """The parameters of a drift that has lost one of its slopes."""
    return np.delete(parameters, _SLOPES.start + slope)


def _variogram(shape: str, parameters: Floats, scale: float = 1.0) -> Variogram:
    log_range, log_nugget, power, cosine, sine = parameters[: _SLOPES.start].tolist()
    log_ratio, bearing = math.hypot(cosine, sine), math.degrees(math.atan2(sine, cosine)) / 2 % 180
    # At twice the range a spherical curve is close to an exponential one, so that one fit can start from the other.
    longest = math.exp(log_range + log_ratio / 2) * (2 if shape == SPHERICAL else 1)
    return Variogram(longest, scale, scale * math.exp(log_nugget), power, math.exp(-log_ratio), bearing, shape)


@dataclass(frozen=True, eq=False)
class LinearModel:
    """Values to explain by a design. Its first `slopes` columns may have a different slope in each place.

    Its last column is the constant. The others' coefficients have a prior deviation of `freedom` times the values'.
    """

    likelihood: Likelihood
    values: Floats
    design: Floats
    slopes: int
    freedom: float = 1.0

    def fit(self, prior: Prior, start: Floats | None = None) -> Fit:
        """The likeliest parameters."""
        fit = self.at(prior, prior.held(prior.centre if start is None else start))
        for _ in range(_MOST_STEPS):
            step = self._step(fit)
            trials = (self.at(prior, prior.held(fit.parameters + step * share)) for share in (1, 0.4, 0.1))
            better = next((trial for trial in trials if trial.cost < fit.cost), fit)
            if better.cost > fit.cost - _SETTLED:
                return better
            fit = better
        return fit

    def plainest(self, fit: Fit, extent: float) -> Fit:
        """The likelier of the two shapes, with anisotropy only if the data clearly show it."""
        spherical = self.fit(Prior.usual(extent, self.slopes, SPHERICAL), fit.parameters)
        if spherical.cost < fit.cost:
            fit = spherical
        isotropic = self.fit(fit.prior.rounder(0), fit.parameters)
        return fit if fit.cost < isotropic.cost - _CLEAR else isotropic

    def at(self, prior: Prior, parameters: Floats) -> Fit:
        """The fit with these parameters.

        Each group of near nodes has a scale of its own here, or the roughest few would choose the shape for all.
        """
        varying = self._contrasts * np.exp(parameters[_SLOPES, None, None])
        surprises, variances = self.likelihood.surprises(_variogram(prior.shape, parameters), varying, self._gathered)
        values, design, weights = surprises[0], surprises[1:], 1 / (variances * self._variance)
        for _ in range(3 if len(design) > 1 else 1):
            normal = (design * weights) @ design.T + self._ridge
            coefficients = np.linalg.solve(normal, design @ (weights * values))
            errors = values - coefficients @ design
            squares = errors**2 / variances + 1e-12 * self._variance
            scale = float(squares.sum()) / len(squares)
            scales = (np.bincount(self._groups, squares) + _GROUP_PRIOR * scale) / (self._sizes + _GROUP_PRIOR)
            weights = 1 / (variances * scales[self._groups])
        doubt = np.linalg.slogdet(((design * weights) @ design.T + self._ridge) / self._ridge.diagonal())[1]
        cost = (errors**2 * weights - np.log(weights)).sum() + doubt + prior.penalty(parameters)
        coefficients[-1] += self._mean
        return Fit(prior, parameters, coefficients, scale, float(cost), errors, weights)

    def _step(self, fit: Fit) -> Floats:
        """Newton's step, with the expected curvature. Derivatives come from nudging each parameter in turn."""
        prior, free = fit.prior, np.flatnonzero(fit.prior.deviation)
        nudged = [self.at(prior, fit.parameters + _NUDGE * unit) for unit in np.eye(len(fit.parameters))[free]]
        gradient = np.array([other.cost - fit.cost for other in nudged]) / (2 * _NUDGE)
        means = np.array([other.errors - fit.errors for other in nudged]) / _NUDGE
        spreads = np.log([other.weights / fit.weights for other in nudged]) / _NUDGE
        curvature = (means * fit.weights) @ means.T + spreads @ spreads.T / 2 + np.diag(prior.deviation[free] ** -2)
        # A parameter that presses on its bound is left out of the step.
        pressed, step = fit.parameters.copy(), np.zeros(len(fit.parameters))
        pressed[free] -= _NUDGE * np.sign(gradient)
        moving = (prior.held(pressed) != fit.parameters)[free]
        step[free[moving]] = -np.linalg.solve(curvature[np.ix_(moving, moving)], gradient[moving])
        return np.asarray(step / max(1, np.abs(step).max() / 2))

    @cached_property
    def _ridge(self) -> Floats:
        freedoms = np.append(np.full(self.design.shape[1] - 1, self.freedom), 10.0)
        return np.diag(1 / (freedoms**2 * self._variance))

    @cached_property
    def _mean(self) -> float:
        return float(self.values.mean())

    @cached_property
    def _variance(self) -> float:
        return float(self.values.var()) or 1e-30

    @cached_property
    def _gathered(self) -> Floats:
        return self.likelihood.gather(np.column_stack([self.values - self._mean, self.design]))

    @cached_property
    def _contrasts(self) -> Floats:
        return self.likelihood.contrasts(self.design[:, : self.slopes])

    @cached_property
    def _groups(self) -> Ints:
        count = len(self.likelihood)
        return np.arange(count) * max(1, count // _GROUP) // count

    @cached_property
    def _sizes(self) -> Ints:
        return np.bincount(self._groups)
