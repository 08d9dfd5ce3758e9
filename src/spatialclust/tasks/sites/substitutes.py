"""The site to fall back on when a kept site is lost."""

import numpy as np
import pandas as pd

from spatialclust.arrays import Bools, Ints
from spatialclust.regions.clusters import Clusters

_CANDIDATES = 12


def substitutes(result: Clusters, allowed: Bools) -> Ints:
    """For each cluster, the other allowed member that would serve it best, or -1 if it has none.

    Only the few members most like the representative are tried, which keeps the cost linear.
    """
    rows = np.flatnonzero((result.labels >= 0) & result.space.informed)
    labels, kept = result.labels[rows], result.representatives
    spare = rows[allowed[rows] & (rows != kept[labels])]
    best, least = np.full(result.k, -1), np.full(result.k, np.inf)
    if not len(spare):
        return best
    distances = result.space.between(spare, kept[result.labels[spare]])
    spare = spare[np.lexsort([*result.nodes.xy[spare].T, distances])]
    ranks = pd.Series(spare).groupby(result.labels[spare]).cumcount().to_numpy()
    for rank in range(min(_CANDIDATES, ranks.max() + 1)):
        candidate = np.full(result.k, -1)
        candidate[result.labels[spare[ranks == rank]]] = spare[ranks == rank]
        tried = candidate[labels] >= 0
        sums = np.bincount(labels[tried], result.space.between(rows[tried], candidate[labels[tried]]), result.k)
        better = (candidate >= 0) & (sums < least * (1 - 1e-12))
        best[better], least[better] = candidate[better], sums[better]
    return best
