"""Forecasts: a whole distribution for each target, and the score that judges it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from spatialclust.arrays import Floats
from spatialclust.tasks.interpolate.model.spread import SCORES
from spatialclust.tasks.interpolate.model.transform import Transform

INTERVAL = np.array([0.025, 0.975])
_LEEWAY = 0.1  # of the values' range
_WILDEST = 2  # ranges past the greatest value: beyond that, a far tail would rule the standard deviation
_CHANCES = np.exp(-(SCORES**2) / 2) / np.exp(-(SCORES**2) / 2).sum()
_LEVELS = (np.arange(40) + 0.5) / 40


@dataclass(frozen=True, eq=False)
class Forecast:
    """Each target's transformed value is its centre plus its deviation times an error of this `shape`.

    `low` and `high` are the least and the greatest value at the nodes.
    """

    centres: Floats
    deviations: Floats
    shape: Floats
    transform: Transform
    low: float
    high: float

    def quantiles(self, levels: Floats) -> Floats:
        """A row for each level."""
        scores = ndtri(levels)
        within = np.clip(scores, SCORES[0], SCORES[-1])
        errors = np.interp(within, SCORES, self.shape) + scores - within
        values = self.transform.back(self._centres + errors[:, None] * self.deviations)
        return np.maximum(values, self._floor)

    @cached_property
    def moments(self) -> tuple[Floats, Floats]:
        """The means and the standard deviations."""
        shape = self.shape - _CHANCES @ self.shape
        if self.transform.power == 1:
            return self._centres, self.deviations * np.sqrt(_CHANCES @ shape**2)
        means, squares, sums = np.zeros((3, len(self.centres)))
        middle, ceiling = self.transform.back(self._centres), self.high + _WILDEST * (self.high - self.low)
        for error, chance in zip(shape, _CHANCES, strict=True):
            values = np.clip(self.transform.back(self._centres + error * self.deviations), self._floor, ceiling)
            means += chance * np.clip(values, *self._limits)
            sums += chance * (values - middle)
            squares += chance * (values - middle) ** 2
        return means, np.sqrt(np.maximum(squares - sums**2, 0))

    def crps(self, observed: Floats) -> Floats:
        """The continuous ranked probability score of each forecast, as twice its mean loss over quantiles."""
        errors = observed - self.quantiles(_LEVELS)
        return np.asarray(2 * (errors * (_LEVELS[:, None] - (errors < 0))).mean(axis=0))

    @property
    def _floor(self) -> float:
        """What was never negative, such as rainfall, is not forecast to be."""
        return 0.0 if self.low >= 0 else -np.inf

    @property
    def _limits(self) -> Floats:
        """A slope at the data's edge may not run on far past the values that were seen."""
        leeway = _LEEWAY * (self.high - self.low)
        return np.array([max(self.low - leeway, self._floor), self.high + leeway])

    @cached_property
    def _centres(self) -> Floats:
        with np.errstate(divide="ignore"):
            return np.clip(self.centres, *self.transform(self._limits))
