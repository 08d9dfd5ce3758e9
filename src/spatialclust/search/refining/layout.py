"""Positions that follow a graph's own shape, round coasts and barriers, and need no coordinates."""

import numpy as np

from spatialclust.arrays import Floats, Ints, totals
from spatialclust.distance.embedding import steady_blas
from spatialclust.distance.paths import grow_from
from spatialclust.search.moments import Moments
from spatialclust.search.patches import Patches

_LANDMARKS = 40
_AXES = 3
_ROUNDED = 0.3  # of the second axis. A globe has a third as long as that, and on a flat map it is only distortion.


def lay_out(patches: Patches) -> Moments:
    """Classical scaling of the number of edges between nodes, from landmarks (de Silva and Tenenbaum 2004).

    Each part of the graph is laid out by itself, about the origin. The total variance is 1.
    """
    adjacency, size = patches.adjacency, patches.size
    parts, marks = adjacency.parts, _landmarks(adjacency.parts, size)
    hops = np.sqrt(size).take(adjacency.edges).mean(axis=1)
    squared = np.array([grow_from(adjacency, hops, seeds)[1] for seeds in marks.T]) ** 2
    among = squared[:, marks].transpose(1, 0, 2)  # part × landmark × landmark
    centre = among.mean(axis=2)
    products = (centre[:, :, None] + centre[:, None] - centre.mean(axis=1)[:, None, None] - among) / 2
    with steady_blas():
        lengths, axes = np.linalg.eigh(products)
    lengths, axes = lengths[:, None, -_AXES:], axes[:, :, -_AXES:]
    real = lengths > np.maximum(_ROUNDED * lengths[:, :, -2:-1], 1e-6)
    projection = axes / np.sqrt(np.where(real, lengths, np.inf))
    places = np.zeros((len(patches), _AXES))
    for mark in range(_LANDMARKS):
        places += (centre[parts, mark] - squared[mark])[:, None] * projection[parts, mark]
    places -= Moments(places, patches.layout.counts).grouped(parts, adjacency.n_parts).means[parts]
    variance = np.average(np.einsum("ij,ij->i", places, places), weights=size)
    return Moments(places / np.sqrt(variance or 1.0), patches.layout.counts)


def _landmarks(parts: Ints, size: Floats) -> Ints:
    """For each part, patches at equal steps along the nodes' order, and so over the map. A small part repeats some."""
    order, in_part = np.argsort(parts, kind="stable"), totals(parts, size)
    steps = (np.cumsum(in_part) - in_part)[:, None] + in_part[:, None] * (np.arange(_LANDMARKS) + 0.5) / _LANDMARKS
    return np.asarray(order[np.searchsorted(np.cumsum(size[order]), steps, side="right")])
