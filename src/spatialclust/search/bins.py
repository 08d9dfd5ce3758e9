"""Variables as ordered bins, and how well clusters predict them. Only the order of the values matters here."""

import numpy as np

from spatialclust.arrays import Floats, Ints

_STEPS = 48  # quantiles that a cut may fall on
_MOST_BINS = 4


def quantile_steps(column: Floats, kind: str) -> Ints:
    """Each value's step among the quantiles, with equal values in one; a category's own code. -1 is missing."""
    present = ~np.isnan(column)
    levels, level, counts = np.unique(column[present], return_inverse=True, return_counts=True)
    if kind != "category" and len(levels) > _STEPS:
        middles = (np.cumsum(counts) - counts / 2) * _STEPS / len(level)
        level = np.unique(middles.astype(np.intp), return_inverse=True)[1][level]
    steps = np.full(len(column), -1)
    steps[present] = level
    return steps


def cross_table(labels: Ints, bins: Ints) -> Ints:
    """The count of nodes in each cluster (rows) and bin (columns). Either may be -1, for none."""
    known, width = (labels >= 0) & (bins >= 0), max(int(bins.max()) + 1, 1)
    cells = labels[known].astype(np.int64) * width + bins[known]
    return np.bincount(cells, minlength=(int(labels.max()) + 1) * width).reshape(-1, width)


def matched(labels: Ints, earlier: Ints) -> Ints:
    """A new number for each of k clusters, from 0 to k-1, so that most nodes keep the one that they had `earlier`."""
    from scipy.optimize import linear_sum_assignment

    k = int(labels.max()) + 1
    shared = np.zeros((k, k), dtype=np.int64)
    table = cross_table(labels, np.where(earlier < k, earlier, -1))
    shared[:, : table.shape[1]] = table
    return np.asarray(linear_sum_assignment(shared, maximize=True)[1])


def reduction_in_error(table: Ints) -> float:
    """The share of errors in guessing a node's bin that knowing its cluster saves: Goodman and Kruskal's lambda.

    >>> round(reduction_in_error(np.array([[5, 8, 2], [2, 3, 9], [8, 1, 0]])) * 23)
    10
    """
    blind = table.sum() - table.sum(axis=0).max()
    return float(1 - (table.sum() - table.max(axis=1).sum()) / blind) if blind else 0.0


def even_cuts(steps: Ints, k: int) -> Ints:
    """The first step of each bin, for bins of about equal counts."""
    reached, n_bins = np.cumsum(np.bincount(steps[steps >= 0], minlength=1)), min(max(k, 2), _MOST_BINS)
    nearest = np.abs(reached[:-1, None] - reached[-1] * np.arange(1, n_bins) / n_bins)
    return np.unique(np.append(0, nearest.argmin(axis=0) + 1 if len(nearest) else 0))


def best_cuts(steps: Ints, kind: str, labels: Ints) -> tuple[Ints, float]:
    """The cuts that the clusters predict best, and their reduction in error.

    No bin may shrink below half its even share, or one odd cluster with a bin of its own would score perfectly.
    """
    table = cross_table(labels, steps)
    if kind == "category":
        return np.arange(table.shape[1]), reduction_in_error(table)
    cuts, totals = even_cuts(steps, len(table)), table.sum(axis=0)
    least, best = np.add.reduceat(totals, cuts) / 2, reduction_in_error(np.add.reduceat(table, cuts, axis=1))
    for which in [*range(1, len(cuts))] * 2:
        for step in range(cuts[which - 1] + 1, np.append(cuts, len(totals))[which + 1]):
            tried = np.concatenate([cuts[:which], [step], cuts[which + 1 :]])
            if (np.add.reduceat(totals, tried) >= least).all():
                score = reduction_in_error(np.add.reduceat(table, tried, axis=1))
                cuts, best = (tried, score) if score > best else (cuts, best)
    return cuts, best
