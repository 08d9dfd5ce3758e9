"""Power transforms (Box and Cox 1964), which even out skewed values."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from spatialclust.arrays import Floats

NAMES = {1.0: "none", 0.5: "square root", 0.0: "logarithm"}


@dataclass(frozen=True)
class Transform:
    """A power of the values, where 0 stands for the logarithm. `shift` is added first, so that zeros have one."""

    power: float = 1.0
    shift: float = 0.0

    @classmethod
    def logarithm(cls, values: Floats) -> Transform:
        """For values that are not negative. If some are zero, the shift is the lower quartile of the others."""
        positive = values[values > 0]
        if len(positive) == len(values):
            return cls(0.0)
        return cls(0.0, float(np.quantile(positive, 0.25)) if len(positive) else 1.0)

    @classmethod
    def candidates(cls, values: Floats) -> list[Transform]:
        """The transforms that these values allow, mildest first."""
        if values.min() < 0 or values.max() < 2 * values.min() or not np.ptp(values):
            return [cls()]
        return [cls(), cls(0.5), cls.logarithm(values)]

    @property
    def name(self) -> str:
        """What the tables call it."""
        return NAMES[self.power]

    def __call__(self, values: Floats) -> Floats:
        if self.power == 0:
            return np.asarray(np.log(values + self.shift))
        return np.asarray(values**self.power)

    def back(self, transformed: Floats) -> Floats:
        """In the values' own units again."""
        if self.power == 0:
            return np.asarray(np.exp(np.minimum(transformed, 200)) - self.shift)
        return transformed if self.power == 1 else np.asarray(np.maximum(transformed, 0) ** (1 / self.power))
