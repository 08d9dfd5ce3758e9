"""One order of closure, whose first k sites make a good network for every k.

The best networks of different sizes do not nest. So the best small one is found, then the best of twice the size around
it, and so on. From the whole network down through those, the site that would be missed least is closed each time.
"""

import numpy as np

from spatialclust.arrays import Floats, Ints
from spatialclust.search.swaps import Candidates, search_medoids
from spatialclust.work import blocks, steps

_RUNGS = (0.05, 0.1, 0.2, 0.4)  # shares of the sites
_TRIALS_PER_NODE = 30
_MOST_READS = 1e8  # cells of the matrix that one search's perturbations may read


def trials_for(sites: Candidates) -> int:
    """How long one of several searches may go on."""
    return int(min(_TRIALS_PER_NODE * len(sites.weights), _MOST_READS / len(sites.weights)))


def divisors(costs: Floats) -> Floats:
    """Costs that a gain can be divided by: a site that is free costs next to nothing."""
    return np.asarray(np.maximum(costs, 1e-9 * (costs.max() or 1)))


def nested_order(sites: Candidates, fewest: int, seed: int) -> Ints:
    """Every site, from the last to close to the first, where all cost the same. No network has under `fewest`."""
    alike, random = np.ones(len(sites.weights)), np.random.default_rng(seed)
    order, rungs, inner = closure_order(sites, alike), np.full(len(alike), len(_RUNGS)), sites.locked.copy()
    for rung, share in enumerate(steps("Nesting networks", _RUNGS)):
        k = max(fewest, round(share * np.count_nonzero(sites.allowed)))
        start = order[np.argsort(~inner[order], kind="stable")]
        found = search_medoids(sites._replace(locked=inner), start[:k], trials_for(sites), random)[1]
        rungs[found], inner[found] = np.minimum(rungs[found], rung), True
    return closure_order(sites, alike, rungs)


def closure_order(sites: Candidates, costs: Floats, rungs: Ints | int = 0) -> Ints:
    """Every site, from the last to close to the first, by what is lost for each unit of cost saved. O(n²).

    Locked sites lead, and those that are not allowed come last. Between them, higher `rungs` close first.
    """
    n = len(costs)
    turns = np.where(sites.locked, 0, 2 + np.where(sites.allowed, rungs, np.max(rungs) + 1))
    is_open, order = np.ones(n, dtype=np.bool_), np.empty(n, dtype=np.intp)
    nearest, extra = np.empty((2, n), dtype=np.intp), np.empty(n)  # each site's two best, and the gap between them
    stale, savings = np.arange(n), divisors(costs)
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
