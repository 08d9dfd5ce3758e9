"""The variogram: a nugget, plus a curve that may reach further one way than another."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from spatialclust.arrays import Floats
from spatialclust.kernel import inline, unsigned
from spatialclust.tasks.interpolate.model.survey import compasses

_STEPS = 4096
_FRACTIONS = np.arange(1, _STEPS) / _STEPS
_LAGS = (_FRACTIONS / (1 - _FRACTIONS)) ** 2

EXPONENTIAL, SPHERICAL = "powered exponential", "spherical"


@dataclass(frozen=True)
class Variogram:
    """γ(h) = nugget + partial_sill × (1 - correlation(h / range)), with the parameters as gstat has them.

    The powered exponential's correlation is exp(-lag ** power): a power of 1 is the exponential model, and 2 would be
    the Gaussian. `range` holds along `bearing`, in degrees clockwise from north; across it, the range is `ratio` times
    as long.
    """

    range: float
    partial_sill: float = 1.0
    nugget: float = 0.0
    power: float = 1.0
    ratio: float = 1.0
    bearing: float = 0.0
    shape: str = EXPONENTIAL

    def correlation(self, lags: Floats) -> Floats:
        """At distances in ranges, without the nugget."""
        if self.shape == SPHERICAL:
            lags = np.minimum(lags, 1)
            return np.asarray(1 - lags * (1.5 - 0.5 * lags**2))
        return np.asarray(np.exp(-(lags**self.power)))

    def __call__(self, distances: Floats) -> Floats:
        """The semivariance along the bearing, where even distance zero has the nugget."""
        return self.nugget + self.partial_sill * (1 - self.correlation(distances / self.range))

    @property
    def sill(self) -> float:
        """The semivariance between places that are far apart."""
        return self.partial_sill + self.nugget

    @property
    def stretch(self) -> Floats:
        """The matrix that turns a step east, north and up into one whose length is in ranges."""
        sine, cosine = np.sin(np.radians(self.bearing)), np.cos(np.radians(self.bearing))
        rows = [[sine, cosine, 0], [cosine / self.ratio, -sine / self.ratio, 0], [0, 0, self.ratio**-0.5]]
        return np.asarray(np.divide(rows, self.range))

    def covariances(self, points: Floats) -> Floats:
        """Between all points of each group, which is a row of `points`. Only the diagonal has the nugget."""
        frames = self.stretch @ compasses(points[:, 0])
        local = np.moveaxis((points - points[:, :1]) @ frames.transpose(0, 2, 1), 2, 0)
        squared = sum((axis[:, :, None] - axis[:, None]) ** 2 for axis in local)
        smooth = self.partial_sill * self.correlation(np.sqrt(squared))
        return np.asarray(smooth + self.nugget * np.eye(points.shape[1]))

    def table(self) -> Floats:
        """Covariances for `covariance` to look up, which is several times quicker than taking powers."""
        return np.asarray(self.partial_sill * _correlations(self.shape, self.power))


@lru_cache(maxsize=16)
def _correlations(shape: str, power: float) -> Floats:
    return np.concatenate([[1.0], Variogram(1.0, power=power, shape=shape).correlation(_LAGS), [0.0, 0.0]])


@inline
def table_position(squared_lag: float) -> float:
    """Where a lag, in ranges, falls in a table. The steps are finest near zero, where the curve bends most."""
    return float(_STEPS - _STEPS / (1.0 + np.sqrt(np.sqrt(squared_lag))))


@inline
def covariance(table: Floats, position: float) -> float:
    """The covariance at a position in a table, without the nugget."""
    step = unsigned(position)
    return float(table[step] + (position - step) * (table[step + 1] - table[step]))
