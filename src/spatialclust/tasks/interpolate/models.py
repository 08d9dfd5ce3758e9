"""The models that compete: one for everywhere, one by known zones, and one by learned regions."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from spatialclust.arrays import Floats, Ints
from spatialclust.clustering.run import cluster
from spatialclust.methods.refined import Refined
from spatialclust.tasks.interpolate.regional import by_known_zones, by_learned_regions
from spatialclust.tasks.interpolate.samples import Samples
from spatialclust.tasks.interpolate.survey import Interpolator

_LEEWAY = 0.1  # of the values' range
_REGIONS = Refined(smoothness=2.0, effort=0.2)  # smooth borders predict better than a close fit, and come sooner


@dataclass(frozen=True)
class Model(ABC):
    """`margin` is the standard errors by which it must beat the global model."""

    margin: ClassVar[float] = 0.0

    interpolator: Interpolator

    @property
    @abstractmethod
    def name(self) -> str:
        """What the table calls it."""

    def predict(self, samples: Samples, targets: Floats, zones: Ints) -> tuple[Floats, Floats]:
        """Predictions and variances. A slope at the data's edge may not run on far past the values that were seen.

        What was never negative, such as rainfall, is not predicted to be.
        """
        prediction, variance = self._predict(samples, targets, zones)
        low, high, leeway = samples.values.min(), samples.values.max(), _LEEWAY * np.ptp(samples.values)
        return np.clip(prediction, max(low - leeway, 0 if low >= 0 else -np.inf), high + leeway), variance

    @abstractmethod
    def _predict(self, samples: Samples, targets: Floats, zones: Ints) -> tuple[Floats, Floats]: ...


@dataclass(frozen=True)
class Global(Model):
    """No regions."""

    @property
    def name(self) -> str:
        return "global"

    def _predict(self, samples: Samples, targets: Floats, zones: Ints) -> tuple[Floats, Floats]:
        return self.interpolator(samples.survey, samples.values, targets)


@dataclass(frozen=True)
class Zoned(Model):
    """Zones that the user knows. They were not searched for, so any lead counts."""

    @property
    def name(self) -> str:
        return "zones"

    def _predict(self, samples: Samples, targets: Floats, zones: Ints) -> tuple[Floats, Floats]:
        return by_known_zones(self.interpolator, samples.survey, samples.values, samples.zones, targets, zones)


@dataclass(frozen=True)
class Learned(Model):
    """k regions, clustered anew from whatever samples it is given."""

    margin: ClassVar[float] = 2.0

    k: int
    seed: int

    @property
    def name(self) -> str:
        return f"{self.k} regions"

    def _predict(self, samples: Samples, targets: Floats, zones: Ints) -> tuple[Floats, Floats]:
        labels = cluster(samples.nodes, self.k, graph=samples.graph, method=_REGIONS, seed=self.seed).labels
        return by_learned_regions(self.interpolator, samples.survey, samples.values, labels, targets)
