"""Polygons that tile an area: cutting them out, finding what they hold, and merging them by label."""

from collections.abc import Sequence

import numpy as np
import shapely

from spatialclust.arrays import Floats, Ints, Shapes, grouped
from spatialclust.geometry.globe import polygons_of


def lines_of(segments: Floats) -> shapely.Geometry:
    """Segments (m×2×2), joined end to end."""
    segments = segments[(segments[:, 0] != segments[:, 1]).any(axis=1)]
    return shapely.line_merge(shapely.multilinestrings(segments)) if len(segments) else shapely.MultiLineString()


def cut_faces(lines: Sequence[shapely.Geometry], area: shapely.Geometry | None = None) -> Shapes:
    """The polygons that lines enclose, or that they cut an area into. Neighbours share their vertices exactly."""
    network = shapely.union_all(shapely.multilinestrings(shapely.get_parts([*lines, area and area.boundary])))
    faces = polygons_of(np.array([shapely.polygonize([network])]))[0]
    if area is None:
        return faces
    shapely.prepare(area)
    return np.asarray(faces[shapely.intersects_xy(area, interior_points(faces))])


def interior_points(polygons: Shapes) -> Floats:
    """A point inside each polygon."""
    return np.asarray(shapely.get_coordinates(shapely.point_on_surface(polygons)))


def holders(polygons: Shapes, xy: Floats) -> Ints:
    """For each point, the last polygon that covers it, or -1. It makes no geometry of the points."""
    order = np.argsort(xy[:, 0])
    x, y = xy[order, 0], xy[order, 1]
    left, bottom, right, top = shapely.bounds(polygons).T
    starts, stops = np.searchsorted(x, left), np.searchsorted(x, right, side="right")
    found = np.full(len(xy), -1)
    shapely.prepare(polygons)
    for index in np.flatnonzero(stops > starts):
        strip = y[starts[index] : stops[index]]
        near = starts[index] + np.flatnonzero((strip >= bottom[index]) & (strip <= top[index]))
        found[order[near[shapely.intersects_xy(polygons[index], x[near], y[near])]]] = index
    return found


def dissolve(polygons: Shapes, labels: Ints, k: int) -> Shapes:
    """The union of each label's polygons."""
    groups = (polygons[group] for group in grouped(labels, k))
    return np.array([group[0] if len(group) == 1 else shapely.union_all(group) for group in groups], dtype=object)
