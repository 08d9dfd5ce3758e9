"""The site to fall back on when a kept site is lost."""

import numpy as np
import pandas as pd

from spatialclust.arrays import Ints
from spatialclust.search.problem import Problem
from spatialclust.tasks.sites.likeness import Likeness

_CANDIDATES = 12


def substitutes(problem: Problem, labels: Ints, kept: Ints) -> Ints:
    """For each cluster, the other eligible member that would serve it best, or -1 if it has none.

    Only the few members most like the kept site are tried, which keeps the cost linear.
    """
    space, k = problem.space.unshrunk if isinstance(problem.space, Likeness) else problem.space, len(kept)
    sites = np.flatnonzero(space.informed)
    spare = np.setdiff1d(np.flatnonzero(problem.eligible), kept)
    best, least = np.full(k, -1), np.full(k, np.inf)
    if not len(spare):
        return best
    spare = spare[np.argsort(space.between(spare, kept[labels[spare]]), kind="stable")]
    ranks = pd.Series(spare).groupby(labels[spare]).cumcount().to_numpy()
    for rank in range(min(_CANDIDATES, ranks.max() + 1)):
        candidate = np.full(k, -1)
        candidate[labels[spare[ranks == rank]]] = spare[ranks == rank]
        tried = sites[candidate[labels[sites]] >= 0]
        sums = np.bincount(labels[tried], space.between(tried, candidate[labels[tried]]), k)
        better = (candidate >= 0) & (sums < least * (1 - 1e-12))
        best[better], least[better] = candidate[better], sums[better]
    return best
