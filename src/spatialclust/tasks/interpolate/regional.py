"""Regional models: a level for each region, plus the interpolated residuals."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.linalg import lsqr

from spatialclust.arrays import Floats, Ints
from spatialclust.tasks.interpolate.survey import Interpolator, Survey
from spatialclust.work import blocks, in_parallel

_PRIOR = 2  # a zone's spread leans to the pooled one, as if it had this many ordinary nodes more
_BRACKET = 6  # nearest nodes


def by_known_zones(
    interpolator: Interpolator, survey: Survey, values: Floats, zones: Ints, targets: Floats, target_zones: Ints
) -> tuple[Floats, Floats]:
    """Predictions and variances. A target in no zone (-1), or in one without nodes, gets the global model."""
    known = (target_zones >= 0) & np.isin(target_zones, zones)
    prediction, variance = np.empty((2, len(targets)))
    if known.any():
        own, held = zones + 1, target_zones[known] + 1
        means, spreads = _means_and_spreads(values, own)
        residual, error = interpolator(survey, (values - means[own]) / spreads[own], targets[known])
        prediction[known], variance[known] = means[held] + spreads[held] * residual, spreads[held] ** 2 * error
    if not known.all():
        prediction[~known], variance[~known] = interpolator(survey, values, targets[~known])
    return prediction, variance


def by_learned_regions(
    interpolator: Interpolator, survey: Survey, values: Floats, labels: Ints, targets: Floats
) -> tuple[Floats, Floats]:
    """Predictions and variances. A target's region is not known, so its level is a soft one.

    Where its nearest nodes agree, it has their level. Elsewhere the levels are interpolated, and held between theirs:
    that follows the line of the border more closely than any vote of those nodes does.
    """
    level = _levels(survey, values, labels)[labels]
    prediction, variance = interpolator(survey, values - level, targets)
    low, high = np.empty((2, len(targets)))

    def bracket(block: tuple[int, int]) -> None:
        near = level[survey.nearest(targets[slice(*block)], _BRACKET)[1]]
        low[slice(*block)], high[slice(*block)] = near.min(axis=1), near.max(axis=1)

    in_parallel("Placing targets", bracket, blocks(len(targets), 2**16))
    if (border := low < high).any():
        soft = np.clip(interpolator(survey, level, targets[border])[0], low[border], high[border])
        variance[border] += (soft - low[border]) * (high[border] - soft)  # that of a choice between two levels
        low[border] = soft
    return prediction + low, variance


def _means_and_spreads(values: Floats, zones: Ints) -> tuple[Floats, Floats]:
    """Each zone's mean, and its relative spread: halfway, in ratio, between its own and the pooled one."""
    counts = np.bincount(zones)
    means = np.bincount(zones, values) / np.maximum(counts, 1)
    squares = (values - means[zones]) ** 2
    relative = np.bincount(zones, squares) / (squares.mean() or 1.0)
    return means, ((relative + _PRIOR) / (counts + _PRIOR)) ** 0.25


def _levels(survey: Survey, values: Floats, labels: Ints) -> Floats:
    """Each region's level, by least squares on the contrast of each node with its neighbours.

    The levels then differ by the steps at the borders. Plain means would also take in the smooth part of the field, and
    so put a step where there is none.
    """
    n, near = len(values), survey.neighbours
    members = csr_array((np.ones(n), (np.arange(n), labels)))
    starts = np.arange(n + 1) * near.shape[1]
    around = csr_array((np.full(near.size, 1 / near.shape[1]), near.ravel(), starts), shape=(n, n))
    return np.asarray(lsqr(members - around @ members, values - around @ values, damp=0.3)[0])
