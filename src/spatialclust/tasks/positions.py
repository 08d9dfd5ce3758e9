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
