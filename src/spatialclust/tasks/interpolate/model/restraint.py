"""Restraint: where the model has not been tried, a transform may not turn a rising edge into a new peak."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from spatialclust.arrays import Floats
from spatialclust.tasks.interpolate.model.kriging import Field
from spatialclust.tasks.interpolate.model.neighbourhood import Tiles

_TRIED = 0.75  # the quantile of the left-out nodes' variances, past which restraint sets in
_AROUND = 40  # nodes


@dataclass(frozen=True)
class Restraint:
    """Past the variance `tried`, a residual is drawn down to one deviation above the mean of the nodes around."""

    tried: float

    @classmethod
    def past(cls, deviations: Floats) -> Restraint:
        """From the deviations of the nodes that were left out."""
        return cls(float(np.quantile(deviations, _TRIED)) ** 2)

    def applied(self, field: Field, tiles: Tiles, points: Floats, residuals: Floats, variances: Floats) -> Floats:
        """The residuals at some targets, restrained."""
        far = variances > self.tried
        if not far.any():
            return residuals
        tiles, nodes, radii = tiles.of(far), field.survey.points, field.survey.radii(_AROUND)
        total, weight = tiles.sums(points[far], nodes, field.residuals, radii)
        mean, square = total / weight, tiles.sums(points[far], nodes, field.residuals**2, radii)[0] / weight
        excess = np.maximum(residuals[far] - mean - np.sqrt(np.maximum(square - mean**2, 0)), 0)
        restrained = residuals.copy()
        restrained[far] -= excess * (1 - (self.tried / variances[far]) ** 2)
        return restrained


UNRESTRAINED = Restraint(np.inf)
