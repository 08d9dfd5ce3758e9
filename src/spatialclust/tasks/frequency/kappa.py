"""The four-parameter kappa distribution with mean 1, fitted by L-moments (Hosking 1994)."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq
from scipy.special import betaln, boxcox

from spatialclust.arrays import Floats

_ORDERS = np.arange(1.0, 5.0)
_NEAR_ZERO = 1e-4  # the formulae are 0/0 where a shape is zero
_LARGEST_K = 200.0
_STEPS_OF_H = (-1.0, -0.5, 0.0, 0.5, 1.0, 1.5, 2.0, 3.0, 4.0, 6.0, 9.0)


@dataclass(frozen=True)
class Kappa:
    """L-CV and the two shapes. h = -1 is the generalised logistic, 0 the extreme-value, and 1 the Pareto."""

    l_cv: float
    k: float
    h: float

    @classmethod
    def fit(cls, l_cv: float, skewness: float, kurtosis: float) -> Kappa:
        """The kappa with these L-moment ratios, or where there is none the generalised logistic with the first two."""
        skewness = float(np.clip(skewness, -0.99, 0.99))

        def excess(h: float) -> float:
            return _ratios(_k_for(skewness, h), h)[1] - kurtosis

        try:
            beyond = next(step for step, h in enumerate(_STEPS_OF_H) if excess(h) < 0)
            h = brentq(excess, _STEPS_OF_H[beyond - 1], _STEPS_OF_H[beyond], xtol=1e-7) if beyond else -1.0
            return cls(l_cv, _k_for(skewness, h), h)
        except (StopIteration, ValueError):  # the kurtosis is below any kappa's
            return cls(l_cv, -skewness, -1.0)

    @property
    def kurtosis(self) -> float:
        """Its L-kurtosis."""
        return _ratios(self.k, self.h)[1]

    def quantile(self, probability: Floats) -> Floats:
        """The value that is not exceeded with this probability."""
        k, logs = _off_zero(self.k), _log_g(self.k, self.h)
        power = k * np.log(-boxcox(probability, _off_zero(self.h))) - logs[0]
        return np.asarray(1 + self.l_cv * np.expm1(power) / np.expm1(logs[1] - logs[0]))


def _off_zero(shape: float) -> float:
    return shape if abs(shape) > _NEAR_ZERO else _NEAR_ZERO


def _log_g(k: float, h: float) -> Floats:
    """The logarithms of Hosking's g₁ to g₄, of which the L-moments are linear combinations."""
    k, h = _off_zero(k), _off_zero(h)
    first = _ORDERS / h if h > 0 else -k - _ORDERS / h
    return np.asarray(np.log(_ORDERS) + betaln(first, 1 + k) - (1 + k) * np.log(abs(h)))


def _ratios(k: float, h: float) -> tuple[float, float]:
    """L-skewness and L-kurtosis."""
    logs = _log_g(k, h)
    _, second, third, fourth = np.expm1(logs - logs[0])
    return (2 * third - 3 * second) / second, (6 * second - 10 * third + 5 * fourth) / second


def _k_for(skewness: float, h: float) -> float:
    largest = min(_LARGEST_K, -1 / h - 1e-6) if h < 0 else _LARGEST_K
    return float(brentq(lambda k: _ratios(k, h)[0] - skewness, -1 + 1e-6, largest, xtol=1e-9))
