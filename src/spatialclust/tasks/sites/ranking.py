"""One order of closure, whose first k sites make a good network for every k.

From the whole network, the site that would be missed least is closed, again and again. On years that it has not seen,
this does about as well at each size as a search for that size alone, whose networks do not nest.
"""

import numpy as np

from spatialclust.arrays import Floats, Ints
from spatialclust.search.swaps import Candidates
from spatialclust.work import blocks, steps


def closure_order(sites: Candidates, costs: Floats) -> Ints:
    """Every site, from the last to close to the first, by what is lost for each unit of cost saved. O(n²).

    Locked sites lead. Those that are not allowed come last.
    """
    n = len(costs)
    turns = np.where(sites.locked, 0, np.where(sites.allowed, 2, 3))
    is_open, order = np.ones(n, dtype=np.bool_), np.empty(n, dtype=np.intp)
    nearest, extra = np.empty((2, n), dtype=np.intp), np.empty(n)  # each site's two best, and the gap between them
    stale, savings = np.arange(n), np.maximum(costs, 1e-9 * (costs.max() or 1))
    for place in steps("Ranking", range(n - 1, 0, -1)):
        remaining = np.flatnonzero(is_open)
        for start, stop in blocks(len(stale), 2**20 // n):
            rows = stale[start:stop]
            distances = sites.distances[np.ix_(rows, remaining)]
            two = np.argpartition(distances, 1, axis=1)[:, :2]
            first, second = np.take_along_axis(distances, two, axis=1).T
            nearest[:, rows], extra[rows] = remaining[two].T, second - np.minimum(first, sites.longest)
        loss = np.bincount(nearest[0], extra * np.maximum(sites.weights, 1e-9), n)[remaining]
        # The last site in a separate part of the graph would be missed without end, so only locked ones outlast it.
        turn = np.where(np.isinf(loss), np.minimum(turns[remaining], 1), turns[remaining])
        due = np.flatnonzero(turn == turn.max())
        order[place] = remaining[due[np.argmin(loss[due] / savings[remaining[due]])]]
        is_open[order[place]] = False
        stale = np.flatnonzero((nearest == order[place]).any(axis=0))
    order[0] = is_open.argmax()
    return order
