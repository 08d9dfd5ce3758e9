"""The five three-parameter distributions of regional frequency analysis, fitted by L-moments.

Each is SciPy's quantile function, in Hosking's parameters. Its L-moments are integrated once over a range of shapes,
so one table lookup fits any of them, to one region or to hundreds of simulated ones at a time.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import stats
from scipy.interpolate import CubicSpline

from spatialclust.arrays import Floats

MOST_SKEWED = 0.8  # the L-skewness beyond which the shape is held

_NEAR_ZERO = 1e-7  # two of the quantile functions divide by the shape
_SHAPES = 200  # an even number, so that no shape is zero
_SCORES = np.linspace(-8, 8, 161)  # normal scores, which crowd the probabilities into both tails


@dataclass(frozen=True)
class Distribution:
    """`standard` gives quantiles from probabilities and shapes, at location 0 and scale 1."""

    title: str
    standard: Callable[[Floats, Floats], Any]
    shapes: tuple[float, float]

    def kurtosis(self, skewness: Any) -> Floats:
        """The L-kurtosis that goes with each L-skewness."""
        return self._at(skewness)[3]

    def parameters(self, l_cv: Any, skewness: Any) -> tuple[Floats, Floats, Floats]:
        """The location, scale and shape that give mean 1 and these L-moment ratios."""
        shape, mean, l_scale, _ = self._at(skewness)
        scale = l_cv / l_scale
        return 1 - scale * mean, scale, np.where(np.abs(shape) < _NEAR_ZERO, _NEAR_ZERO, shape)

    def growth(self, l_cv: Any, skewness: Any, probabilities: Floats) -> Floats:
        """Quantiles over the mean. With arrays of ratios, a row for each."""
        location, scale, shape = (np.asarray(each)[..., None] for each in self.parameters(l_cv, skewness))
        return np.asarray(location + scale * self.standard(probabilities, shape))

    def _at(self, skewness: Any) -> tuple[Floats, ...]:
        return tuple(np.moveaxis(self._table(np.clip(skewness, -MOST_SKEWED, MOST_SKEWED)), -1, 0))

    @cached_property
    def _table(self) -> CubicSpline:
        """From L-skewness to the shape, the first two L-moments and the L-kurtosis."""
        shapes = np.sinh(np.linspace(np.arcsinh(self.shapes[0]), np.arcsinh(self.shapes[1]), _SHAPES))
        probabilities, weights = stats.norm.cdf(_SCORES), stats.norm.pdf(_SCORES) * (_SCORES[1] - _SCORES[0])
        polynomials = np.polynomial.legendre.legvander(2 * probabilities - 1, 3) * weights[:, None]
        first, second, third, fourth = (self.standard(probabilities, shapes[:, None]) @ polynomials).T
        order = np.argsort(third / second)
        return CubicSpline((third / second)[order], np.column_stack([shapes, first, second, fourth / second])[order])


def _generalised_normal(probabilities: Floats, shape: Floats) -> Any:
    """A lognormal, which a positive shape mirrors."""
    return (1 - stats.lognorm.ppf(np.where(shape > 0, 1 - probabilities, probabilities), np.abs(shape))) / shape


def _generalised_logistic(probabilities: Floats, shape: Floats) -> Any:
    """A log-logistic, which a positive shape mirrors."""
    return (1 - stats.fisk.ppf(np.where(shape > 0, 1 - probabilities, probabilities), 1 / np.abs(shape))) / shape


DISTRIBUTIONS = {
    "glo": Distribution("generalised logistic", _generalised_logistic, (-0.85, 0.85)),
    "gev": Distribution("generalised extreme-value", stats.genextreme.ppf, (-0.85, 3.2)),
    "gno": Distribution("generalised normal", _generalised_normal, (-2.4, 2.4)),
    "pe3": Distribution("Pearson type III", stats.pearson3.ppf, (-7.5, 7.5)),
    "gpa": Distribution("generalised Pareto", lambda p, shape: stats.genpareto.ppf(p, -shape), (-0.85, 18.0)),
}


def kurtoses(skewness: Any) -> Floats:
    """Each distribution's L-kurtosis at each L-skewness, along the last axis."""
    return np.stack([distribution.kurtosis(skewness) for distribution in DISTRIBUTIONS.values()], axis=-1)
