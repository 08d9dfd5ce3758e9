"""What every search lowers: the sum of squares within clusters, plus prices on their shape.

    W + toll × (edges between clusters - roundness × Σ √size) + spread × (sum of squares of the layout)

A round cluster's border grows as the root of its size, so `roundness` can spare that much of it, and then nothing is
saved by shrinking a cluster to a speck. The layout holds the nodes' positions in the graph's own shape, so `spread`
prices far-flung clusters whatever their borders. No single move can see a neck, so that price is added only where whole
clusterings are compared, in `refining`.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from spatialclust.arrays import Floats
from spatialclust.kernel import inline, unsigned
from spatialclust.search.moments import divisor
from spatialclust.search.state import ClusterTotals, Ground


class Objective(NamedTuple):
    """The prices, and the bounds on a cluster's load.

    `neck` is the price of each node that hangs by a thread, `stay` that of each that leaves its home, and `fit` that of
    the sum of squares itself. `unit` is a typical node's load, in which a breach of the bounds is counted. `warmth` is
    the temperature at which borders between single nodes melt.
    """

    toll: float = 0.0
    roundness: float = 0.0
    spread: float = 0.0
    neck: float = 0.0
    stay: float = 0.0
    fit: float = 1.0
    warmth: float = 1.0
    low: float = -np.inf
    high: float = np.inf
    unit: float = 1.0

    @property
    def bounded(self) -> bool:
        """Whether cluster sizes are bounded."""
        return self.low > -np.inf or self.high < np.inf


@inline
def price(ground: Ground, clusters: ClusterTotals, objective: Objective, patch: int, cluster: int) -> float:
    """What a patch adds to the objective by being in a cluster, with all other patches where they are.

    This is the only statement of the sum above: its total is the sum of these prices as the patches are placed.
    """
    sign = -1.0 if clusters.labels[patch] == cluster else 1.0
    border = 0.0
    for arc in range(unsigned(ground.starts[patch]), unsigned(ground.starts[patch + 1])):
        beyond = clusters.labels[unsigned(ground.heads[arc])]
        border += ground.border[arc] * ((beyond != cluster) & (beyond >= 0))
    own, size = ground.size[patch], clusters.size[cluster]
    if objective.roundness:
        border -= objective.roundness * abs(np.sqrt(size + sign * own) - np.sqrt(size))
    total = objective.toll * border
    total += objective.spread * _rise(ground.places, clusters.places, patch, cluster, own, size, sign)
    total += objective.stay * own * (ground.home[patch] >= 0 and ground.home[patch] != cluster)
    total += objective.fit * _misfit(ground, clusters, patch, cluster, sign)
    return float(total)


@inline
def _misfit(ground: Ground, clusters: ClusterTotals, patch: int, cluster: int, sign: float) -> float:
    if len(clusters.table):
        return clusters.table[cluster, patch]  # type: ignore[no-any-return]
    if ground.counts.shape[1] == 1:
        own, count = ground.counts[patch, 0], clusters.counts[cluster, 0]
        return _rise(ground.means, clusters.means, patch, cluster, own, count, sign)
    total = 0.0
    for axis in range(ground.means.shape[1]):
        own, count = ground.counts[patch, axis], clusters.counts[cluster, axis]
        total += _share(own, count, sign) * (ground.means[patch, axis] - clusters.means[cluster, axis]) ** 2
    return total


@inline
def _rise(points: Floats, centres: Floats, patch: int, cluster: int, own: float, count: float, sign: float) -> float:
    total = 0.0
    for axis in range(points.shape[1]):
        total += (points[patch, axis] - centres[cluster, axis]) ** 2
    return total * _share(own, count, sign)


@inline
def _share(own: float, count: float, sign: float) -> float:
    """The weight of a squared distance from the centre, for `own` nodes that join (+1) or leave (-1) `count`."""
    return own * count / divisor(count + sign * own)


@inline
def breach(objective: Objective, load: float) -> float:
    """How far a load is out of bounds. Convex, so that a large shortfall spreads to clusters with room."""
    excess = max(objective.low - load, load - objective.high, 0.0) / objective.unit
    return excess * (1 + excess)
