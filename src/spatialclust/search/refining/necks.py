"""How many nodes hang from their cluster by a thread.

A thread laid along a border that is there anyway costs little toll, however large the lobe that it carries. No single
move can see a lobe, so lobes are priced when whole clusterings are compared.
"""

import numpy as np

from spatialclust.arrays import Ints, totals
from spatialclust.distance.landmarks import best_of_each
from spatialclust.distance.paths import grow
from spatialclust.search.patches import Patches

_DEPTH = 0.08  # edges, over the root of a cluster's size: what lies nearer its border than this is not of its core


def hanging(patches: Patches, labels: Ints) -> float:
    """The nodes that are nearest to a piece of their cluster's core other than the largest."""
    adjacency, sizes = patches.adjacency, totals(labels, patches.size)
    inside = adjacency.within(labels)
    hops = np.sqrt(patches.size).take(inside.edges).mean(axis=1)
    on_border = np.full(len(labels), -1)
    on_border[adjacency.edges[adjacency.crossing(labels)]] = 0
    in_core = grow(inside, hops, on_border)[1] >= _DEPTH * np.sqrt(sizes)[labels]
    lobes, _ = grow(inside, hops, np.where(in_core, inside.within(in_core.astype(np.int32)).parts, -1))
    in_lobe = totals(lobes + 1, patches.size)[lobes + 1]
    bodies = in_lobe[best_of_each(labels, -in_lobe)]
    return float(np.maximum(sizes - bodies, 0.0).sum())
