"""Survey: the distinct locations that have a value, with what every model of them shares."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

from scipy.spatial import KDTree

from spatialclust.arrays import Floats, Ints
from spatialclust.tasks.interpolate.variogram import Likelihood


@dataclass(frozen=True, eq=False)
class Survey:
    """`points` are as `positions` gives them."""

    points: Floats

    @cached_property
    def tree(self) -> KDTree:
        """For finding neighbours."""
        return KDTree(self.points)

    @cached_property
    def likelihood(self) -> Likelihood:
        """For fitting variograms."""
        return Likelihood.of(self.points)

    @cached_property
    def neighbours(self) -> Ints:
        """Each location's few nearest others."""
        return self.nearest(self.points, 7)[1][:, 1:]

    def nearest(self, targets: Floats, most: int) -> tuple[Floats, Ints]:
        """For each target, the distances to its nearest locations and their numbers, nearest first."""
        distances, near = self.tree.query(targets, min(most, len(self.points)))
        return distances.reshape(len(targets), -1), near.reshape(len(targets), -1)


Interpolator: TypeAlias = Callable[[Survey, Floats, Floats], tuple[Floats, Floats]]
"""From a survey, its values and some targets: the predictions and their variances."""
