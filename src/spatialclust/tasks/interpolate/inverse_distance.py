"""Inverse-distance weighting (Shepard 1968)."""

import numpy as np

from spatialclust.arrays import Floats
from spatialclust.tasks.interpolate.survey import Survey
from spatialclust.work import blocks, in_parallel

NEIGHBOURS = 12


def inverse_distance(survey: Survey, values: Floats, targets: Floats) -> tuple[Floats, Floats]:
    """Predictions from the nearest nodes by 1 / distance², and the variance that a fitted variogram gives them."""
    variogram = survey.likelihood.fit(values)
    prediction, variance = np.empty((2, len(targets)))

    def solve(block: tuple[int, int]) -> None:
        part = slice(*block)
        distances, near = survey.nearest(targets[part], NEIGHBOURS)
        weights = _weights(distances)
        first, second = np.triu_indices(near.shape[1], 1)
        apart = np.sqrt(sum((axis[:, first] - axis[:, second]) ** 2 for axis in survey.points.T[:, near]))
        prediction[part] = (weights * values[near]).sum(axis=1)
        variance[part] = 2 * (weights * variogram(distances) * (distances > 0)).sum(axis=1)
        variance[part] -= 2 * (weights[:, first] * weights[:, second] * variogram(apart)).sum(axis=1)

    in_parallel("Interpolating", solve, blocks(len(targets), 2**11))
    return prediction, np.maximum(variance, 0)


def _weights(distances: Floats) -> Floats:
    """Rows of weights that sum to 1, from rows of rising distances. A node at the target takes them all."""
    weights = np.divide(distances[:, :1], distances, out=np.ones_like(distances), where=distances > 0) ** 2
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))
