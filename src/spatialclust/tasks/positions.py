"""Coordinates in which a straight line measures nearness, on the plane and on the globe alike."""

import numpy as np

from spatialclust.arrays import Floats
from spatialclust.geometry.lengths import RADIUS, degrees, unit_vectors
from spatialclust.nodes.model import Nodes


def positions(nodes: Nodes, xy: Floats | None = None) -> Floats:
    """The nodes, or other points in their CRS: as they are, or as 3-D metres for longitude and latitude."""
    xy = nodes.xy if xy is None else xy
    if not nodes.geographic:
        return xy
    # Rounding to a micrometre makes one place of longitudes ±180, and of each pole.
    return np.asarray(np.round(RADIUS * unit_vectors(*degrees(xy, nodes.crs).T), 6))


def flattened(points: Floats, centre: Floats) -> Floats:
    """Plane coordinates about a centre. The globe is laid out with true distances and bearings from that centre."""
    if points.shape[1] == 2:
        return points - centre
    axes = np.linalg.svd(centre[None])[2]
    up, across = points @ axes[0] * np.sign(centre @ axes[0]), points @ axes[1:].T
    off = np.hypot(*across.T)
    return np.asarray(across * (RADIUS * np.arctan2(off, up) / np.maximum(off, 1e-30))[:, None])
