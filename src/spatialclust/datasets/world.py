"""The world's land, from Natural Earth, which maps are drawn over and new gauges are kept on."""

from functools import cache
from pathlib import Path

import numpy as np
import shapely

from spatialclust.arrays import Shapes

FILE = Path(__file__).with_name("world_land.npz")
STEP = 0.002  # degrees. The file has each vertex as whole steps from the one before, since those compress well.


@cache
def world_land() -> Shapes:
    """Valid polygons in longitude and latitude, with the largest lakes as holes."""
    with np.load(FILE) as stored:
        xy, offsets = stored["steps"].cumsum(axis=1).T * STEP, (stored["rings"], stored["polygons"])
    return np.asarray(shapely.from_ragged_array(shapely.GeometryType.POLYGON, np.ascontiguousarray(xy), offsets))
