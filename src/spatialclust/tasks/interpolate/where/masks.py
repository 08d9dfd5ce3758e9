"""Which targets get no prediction: those off the land, and cells far beyond the data."""

from __future__ import annotations

from typing import Any

import numpy as np
import shapely
from scipy.spatial import KDTree

from spatialclust.arrays import Bools, Floats
from spatialclust.errors import InputError
from spatialclust.geometry.lengths import RADIUS, chords, degrees_per_unit
from spatialclust.graph.delaunay import delaunay_graph
from spatialclust.graph.ground import read_geometry, simple_parts
from spatialclust.nodes.model import Nodes
from spatialclust.regions.locate import covering
from spatialclust.tasks.interpolate.samples import Samples
from spatialclust.tasks.interpolate.where.grid import unwrapped
from spatialclust.tasks.interpolate.where.targets import Targets
from spatialclust.work import thread_limit

_ENCLOSED = 3  # reaches, over which a gap with data all round is still filled


def read_land(land: Any, nodes: Nodes) -> shapely.Geometry:
    """The land's polygons, in the nodes' CRS."""
    parts = simple_parts(read_geometry(land, nodes))
    parts = parts[shapely.get_dimensions(parts) == 2]
    if not len(parts):
        raise InputError("The land has only lines, so nothing says which side is dry. Give polygons.")
    return shapely.multipolygons(parts)


def on_land(land: shapely.Geometry, xy: Floats, nodes: Nodes) -> Bools:
    """Which points lie on the land."""
    return covering(shapely.get_parts(land), xy, nodes.crs) >= 0


def usual_reach(samples: Samples) -> float:
    """How far the nodes speak for: the length that only one in twenty gaps between neighbours exceeds."""
    gaps = chords(samples.survey.points, delaunay_graph(samples.nodes).edges)
    return float(f"{np.quantile(gaps, 0.95):.2g}")


def to_cover(nodes: Nodes, land: shapely.Geometry | None, reach: float) -> Floats:
    """Points that a grid must cover: the nodes, and the land within reach of the box round them."""
    xy = nodes.xy[nodes.located]
    if land is None:
        return xy
    x, y, margins, turn = xy[:, 0], xy[:, 1], np.array([reach, reach]), 0.0
    if nodes.crs is not None and nodes.geographic:
        unit = degrees_per_unit(nodes.crs)
        turn = 360 / unit
        x = unwrapped(x, turn)
        margins = np.degrees(margins / RADIUS) / unit / [max(np.cos(np.radians(np.abs(y).max() * unit)), 0.1), 1]
    margins = np.minimum(margins, 1e30)
    low, high = np.array([x.min(), y.min()]) - margins, np.array([x.max(), y.max()]) + margins
    boxes = [shapely.box(low[0] + shift, low[1], high[0] + shift, high[1]) for shift in {0.0, turn, -turn}]
    return np.vstack([xy, shapely.get_coordinates(shapely.intersection(land, boxes))])


def distances_to_nodes(samples: Samples, points: Floats, most: float) -> Floats:
    """To the nearest node, or infinity if that is further than `most`."""
    limit = np.nextafter(most, np.inf)
    return np.asarray(samples.survey.tree.query(points, distance_upper_bound=limit, workers=thread_limit())[0])


def among_the_data(samples: Samples, targets: Targets, points: Floats, reach: float, *, trim: bool) -> Bools:
    """Which cells have a node within reach, or lie in a small gap with such cells all round.

    With `trim`, half a reach is then taken off the outer rim, where the nodes are all on one side.
    """
    from scipy.ndimage import binary_dilation, label

    distances = distances_to_nodes(samples, points, _ENCLOSED * reach)
    near, gaps = distances <= reach, np.ones(targets.shape, dtype=np.bool_)
    gaps.flat[targets.owners[near]] = False
    numbers = label(gaps)[0]
    gap = numbers.flat[targets.owners]
    open_ended = [numbers[0], numbers[-1], numbers[:, 0], numbers[:, -1], gap[np.isinf(distances)]]
    kept = near | ~np.isin(gap, np.concatenate(open_ended), kind="table")
    outer = kept & (distances > reach / 2)
    beyond = ~kept & binary_dilation(~gaps).flat[targets.owners]
    if trim and beyond.any():
        kept[outer] = np.isinf(KDTree(points[beyond]).query(points[outer], distance_upper_bound=reach / 2)[0])
    return np.asarray(kept)
