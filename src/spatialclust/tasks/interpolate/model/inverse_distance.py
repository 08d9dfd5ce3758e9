"""Inverse-distance weighting (Shepard 1968)."""

import numpy as np

from spatialclust.arrays import Floats, Ints
from spatialclust.tasks.interpolate.model.kriging import Field
from spatialclust.tasks.interpolate.model.neighbourhood import Tiles
from spatialclust.work import blocks

NEIGHBOURS = 12


def inverse_distance(field: Field, tiles: Tiles, features: Floats, own: Ints) -> tuple[Floats, Floats]:
    """As `krige`, but from the nearest nodes by 1 / distance², with the variance that the variogram gives that."""
    survey, variogram, skipped = field.survey, field.variogram, int(len(own) > 0)
    means, variances = np.empty((2, len(features)))
    for part in (slice(*block) for block in blocks(len(features), 2**11)):
        points = features[part, : survey.points.shape[1]]
        distances, near = survey.nearest(points, NEIGHBOURS + skipped)
        distances, near = distances[:, skipped:], near[:, skipped:]
        weights = _weights(distances)
        means[part] = (weights * field.residuals[near]).sum(axis=1)
        error = np.column_stack([-np.ones(len(points)), weights])
        covariances = variogram.covariances(np.concatenate([points[:, None], survey.points[near]], axis=1))
        variances[part] = np.einsum("ni,nij,nj->n", error, covariances, error) * (distances[:, 0] > 0)
    return means, np.maximum(variances, 0)


def _weights(distances: Floats) -> Floats:
    """Rows of weights that sum to 1, from rows of rising distances. A node at the target takes them all."""
    weights = np.divide(distances[:, :1], distances, out=np.ones_like(distances), where=distances > 0) ** 2
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))
