"""Which region each of some points lies in."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from spatialclust.arrays import Floats, Ints, Shapes
from spatialclust.errors import InputError
from spatialclust.geometry.lengths import degrees_per_unit
from spatialclust.geometry.projection import reprojected
from spatialclust.nodes.model import Nodes
from spatialclust.nodes.read import point_nodes, read_nodes
from spatialclust.notes import as_notes
from spatialclust.regions.faces import holders

if TYPE_CHECKING:
    from geopandas import GeoDataFrame
    from pyproj import CRS


def locate(regions: GeoDataFrame, points: Nodes) -> pd.DataFrame:
    """Each point's `cluster`, and whether it is `outside` every region, where its cluster is -1.

    Examples
    --------
    >>> import geopandas, shapely
    >>> regions = geopandas.GeoDataFrame({"cluster": [0]}, geometry=[shapely.box(0, 0, 2, 2)])
    >>> locate(regions, point_nodes([[1, 1], [5, 5]])).to_dict("list")
    {'cluster': [0, -1], 'outside': [False, True]}
    """
    xy = reprojected(points.xy, points.crs, regions.crs)
    found = covering(regions.geometry.to_numpy(), xy, regions.crs)
    labels = np.append(regions["cluster"].to_numpy(dtype=np.int64), -1)[found]
    return pd.DataFrame({"cluster": labels, "outside": found < 0})


def covering(polygons: Shapes, xy: Floats, crs: CRS | None) -> Ints:
    """The polygon that covers each point, or -1. Longitudes may be counted either way round."""
    found, turn = np.full(len(xy), -1), 360 / degrees_per_unit(crs) if crs and crs.is_geographic else 0
    for shift in (0, turn, -turn) if turn else (0,):
        rows = np.flatnonzero((found < 0) & ~np.isnan(xy[:, 0]))
        found[rows] = holders(polygons, xy[rows] + [shift, 0])
    return found


def as_points(points: Any, assumed: CRS | None, /, **read_options: Any) -> Nodes:
    """Points as Nodes without variables. Those that have no CRS of their own are taken to be in the assumed one."""
    read_options = {option: value for option, value in read_options.items() if value is not None}
    if isinstance(points, pd.DataFrame | str | Path):
        nodes = read_nodes(points, variables=[], **read_options)
    elif hasattr(points, "to_frame") and hasattr(points, "crs"):  # a GeoSeries
        nodes = read_nodes(points.to_frame("geometry"), variables=[], **read_options)
    elif read_options:
        raise InputError(f"{next(iter(read_options))} applies only to points in a file or a table. Leave it out.")
    else:
        nodes = points if isinstance(points, Nodes) else point_nodes(points)
    if nodes.crs is not None or assumed is None:
        return nodes
    if assumed.is_geographic and (np.abs(nodes.xy) * degrees_per_unit(assumed) > [360, 90]).any():
        raise InputError(
            "The points have no CRS, and cannot be longitudes and latitudes as the nodes are. Give theirs."
        )
    notes = as_notes(nodes.notes, without=["planar"])
    return replace(nodes, crs=assumed, notes=(*notes, f'Took the points to be in the CRS "{assumed.name}".'))
