"""The area that a network serves, as a grid of places, and those of them where a new gauge could go."""

import numpy as np
import shapely

from spatialclust.arrays import Bools, Floats
from spatialclust.datasets.world import world_land
from spatialclust.geometry.globe import polygons_of
from spatialclust.geometry.lengths import degrees
from spatialclust.graph.model import Graph
from spatialclust.nodes.model import Nodes
from spatialclust.regions.locate import covering
from spatialclust.regions.shapes import region_shapes

_ON_LAND = 0.8  # the share of the gauges that must be, since the world's coast is out by a kilometre or two
_MOST_CELLS = 2_000_000  # of one polygon's bounds


def served_area(nodes: Nodes, graph: Graph) -> shapely.Geometry:
    """What regions of these sites would cover: their outline, or the land about them."""
    return region_shapes(nodes, graph, np.zeros(len(nodes), dtype=np.intp), 1)[0]


def grid_over(area: shapely.Geometry, nodes: Nodes, count: int) -> tuple[Floats, Floats]:
    """About so many evenly spaced places in the nodes' CRS, and each one's share of the area."""
    found, step = [], np.sqrt(area.area / count)
    for part in polygons_of(np.array([area]))[0]:
        low, high = np.reshape(part.bounds, (2, 2))
        spacing = max(step, np.sqrt(np.prod(high - low) / _MOST_CELLS))
        x, y = np.meshgrid(
            *(spacing * np.arange(np.ceil(a / spacing), b / spacing) for a, b in zip(low, high, strict=True))
        )
        inside = shapely.contains_xy(part, x, y)
        found.append(np.column_stack([x[inside], y[inside], np.full(inside.sum(), spacing**2)]))
    xy, sizes = np.hsplit(np.vstack(found), [2])
    sizes = sizes[:, 0] * (np.cos(np.radians(degrees(xy, nodes.crs)[:, 1])) if nodes.geographic else 1)
    return xy, sizes / sizes.sum()


def on_world_land(nodes: Nodes, xy: Floats) -> Bools | None:
    """Which places are on the world's land. None if the gauges are not known to be on it, as buoys are not."""
    from pyproj import CRS, Transformer
    from pyproj.exceptions import ProjError

    if nodes.crs is None:
        return None
    try:
        to_degrees = Transformer.from_crs(nodes.crs, 4326, always_xy=True)
    except ProjError:  # a local grid, or another planet
        return None
    gauges = nodes.xy[nodes.located]
    lonlat = np.column_stack(to_degrees.transform(*np.vstack([gauges, xy]).T))
    dry = covering(world_land(), np.where(np.isfinite(lonlat), lonlat, np.nan), CRS(4326)) >= 0
    return dry[len(gauges) :] if dry[: len(gauges)].mean() >= _ON_LAND and dry[len(gauges) :].any() else None


def surely_dry(area: shapely.Geometry, nodes: Nodes, graph: Graph, xy: Floats, fewest: int) -> Bools:
    """Without the user's own land, the area's margin beyond the outermost gauges may be sea, or another's ground."""
    if graph.land is not None or nodes.are_polygons:
        return np.ones(len(xy), dtype=np.bool_)
    margin = shapely.distance(area.boundary, shapely.multipoints(nodes.xy[nodes.located]))
    inside = shapely.contains_xy(area.buffer(-margin), *xy.T)
    return np.asarray(inside if inside.sum() >= fewest else np.ones_like(inside))  # gauges along a line have no inside
