"""Sample L-moments (Hosking 1990)."""

from functools import cache

import numpy as np
from scipy.special import comb

from spatialclust.arrays import Floats

SHORTEST = 5  # values in a record; fewer say nothing of its shape

# The shifted Legendre polynomials turn probability-weighted moments into L-moments.
_LEGENDRE = np.array([[1, 0, 0, 0], [-1, 2, 0, 0], [1, -6, 6, 0], [-1, 12, -30, 20]])


@cache
def l_weights(length: int) -> Floats:
    """The length × 4 weights that turn a sorted record into its first four unbiased L-moments."""
    rank, orders = np.arange(length)[:, None], np.arange(4)
    return np.asarray(comb(rank, orders) / comb(length - 1, orders) @ _LEGENDRE.T / length)


def l_moments(records: Floats) -> Floats:
    """The first four L-moments of each row, as rows of the result. NaN is a gap, and a short record gives NaN."""
    lengths, ordered = np.count_nonzero(~np.isnan(records), axis=1), np.sort(records, axis=1)
    moments = np.full((len(records), 4), np.nan)
    for length in np.unique(lengths[lengths >= SHORTEST]).tolist():
        moments[lengths == length] = ordered[lengths == length, :length] @ l_weights(length)
    return moments.T


def ratios_of(moments: Floats) -> Floats:
    """L-CV, L-skewness and L-kurtosis along the first axis, from the four L-moments along it."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.stack([moments[1] / moments[0], moments[2] / moments[1], moments[3] / moments[1]])


def l_ratios(records: Floats) -> Floats:
    """Each row's L-CV, L-skewness and L-kurtosis. NaN for a record that is short, flat, or not positive on average."""
    moments = l_moments(records)
    mean, scale = moments[:2]
    usable = (mean > 0) & (scale > 1e-12 * mean) & (scale <= mean * (1 + 1e-12))
    return np.where(usable, ratios_of(moments), np.nan).T
