"""Sample L-moments (Hosking 1990)."""

import numpy as np

from spatialclust.arrays import Floats

SHORTEST = 5  # values in a record; fewer say nothing of its shape

# The shifted Legendre polynomials turn probability-weighted moments into L-moments.
_LEGENDRE = np.array([[1, 0, 0, 0], [-1, 2, 0, 0], [1, -6, 6, 0], [-1, 12, -30, 20]])


def l_moments(records: Floats, count: int = 4) -> Floats:
    """The first `count` unbiased L-moments of each row, as rows of the result. NaN is a gap."""
    n = np.count_nonzero(~np.isnan(records), axis=1)[:, None]
    terms, rank = np.nan_to_num(np.sort(records, axis=1), copy=False), np.arange(records.shape[1])
    weighted = []
    with np.errstate(divide="ignore", invalid="ignore"):
        for order in range(count):
            terms *= (rank - order + 1) / (n - order) if order else 1 / n
            weighted.append(terms.sum(axis=1))
        return np.asarray(_LEGENDRE[:count, :count] @ weighted)


def l_ratios(records: Floats) -> Floats:
    """Each row's L-CV, L-skewness and L-kurtosis. NaN for a record that is short, flat, or not positive on average."""
    first, second, third, fourth = l_moments(records)
    long = np.count_nonzero(~np.isnan(records), axis=1) >= SHORTEST
    usable = long & (first > 0) & (second > 1e-12 * first) & (second <= first * (1 + 1e-12))
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(usable, [second / first, third / second, fourth / second], np.nan).T
