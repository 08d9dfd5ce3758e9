"""The Delaunay triangulation of longitudes and latitudes, on the sphere itself."""

import numpy as np

from spatialclust.arrays import Floats, Ints
from spatialclust.geometry.lengths import unit_vectors
from spatialclust.graph.mesh import Mesh, triangulate
from spatialclust.work import blocks

_FLAT = 1e-7  # of the points' extent: nearer than this to a plane, they lie on one circle
_ROUNDING = 1e-14  # radians


def unwrapped(lonlat: Floats) -> Floats:
    """One spelling for each location, with longitudes counted from the end of their widest gap.

    Ties between triangles then fall the same way wherever the antimeridian lies.
    """
    lon, lat = lonlat.T
    polar = np.abs(lat) == 90
    lon = np.where((lon >= -180) & (lon < 180), lon, np.round((lon + 180) % 360 - 180, 12))
    ordered = np.sort(lon[~polar & ~np.isnan(lon)])
    if len(ordered):
        start = ordered[np.diff(ordered, prepend=ordered[-1] - 360).argmax()]
        lon = np.round((lon - start) % 360, 11)
    return np.column_stack([np.where(polar, 0.0, lon), np.round(lat, 11)])


def sphere_mesh(lonlat: Floats) -> Mesh:
    """Triangulate distinct, unwrapped locations. The mesh's points are unit vectors, so angles are between chords."""
    points = unit_vectors(*lonlat.T)
    if len(points) < 3 or np.ptp(lonlat[:, 1]) == 0:  # a parallel is a line to users, though it bends on the sphere
        return Mesh.along(points, lonlat[:, 0])
    offsets = points - points[0]
    squared = np.einsum("ij,ij->i", offsets, offsets)
    tolerance = _FLAT * np.sqrt(squared.max()) + 10 * _ROUNDING
    normal = _longest(np.cross(points[0], offsets))
    if np.abs(offsets @ normal).max() <= tolerance:
        return Mesh.along(points, _round_circle(points, normal))
    # Seen from one node, circles through it are lines. Inversion about that node is the stereographic projection.
    flat = (offsets[1:] / squared[1:, None]) @ _tangents(points[0]).T
    if _on_a_line(flat):  # all on one small circle: every triangulation is Delaunay
        return Mesh(points, *triangulate(offsets @ _tangents(points.mean(axis=0)).T))
    del offsets, squared  # the triangulation needs the room
    return _near_side(points, *_closed(*triangulate(flat)))


def _longest(vectors: Floats) -> Floats:
    vector = vectors[np.einsum("ij,ij->i", vectors, vectors).argmax()]
    return np.asarray(vector / (np.linalg.norm(vector) or 1.0))


def _tangents(direction: Floats) -> Floats:
    """Two unit vectors square to a direction, such that anticlockwise triangles in the projection face outwards."""
    first = _longest(np.cross(direction, np.eye(3)))
    return np.array([first, np.cross(first, direction) / np.linalg.norm(direction)])


def _on_a_line(flat: Floats) -> bool:
    offsets = flat - flat[0]
    dx, dy = _longest(offsets)
    return bool(np.abs(offsets @ [dy, -dx]).max() <= _FLAT * np.abs(offsets @ [dx, dy]).max())


def _round_circle(points: Floats, normal: Floats) -> Floats:
    """Angles round a great circle, from the end of the widest gap."""
    angles = np.arctan2(points @ np.cross(normal, points[0]), points @ points[0])
    ordered = np.sort(angles)
    return np.asarray((angles - ordered[np.diff(ordered, prepend=ordered[-1] - 2 * np.pi).argmax()]) % (2 * np.pi))


def _closed(corners: Ints, across: Ints) -> tuple[Ints, Ints]:
    """Join node 0, the centre of the projection, to the triangles of the rest, which number them from 0."""
    corners += 1
    triangle, side = np.nonzero(across < 0)
    start, end = corners[triangle, side], corners[triangle, (side + 1) % 3]
    fan = len(corners) + np.arange(len(triangle))
    starting, ending = np.empty((2, corners.max() + 1), dtype=np.int64)
    starting[start], ending[end], across[triangle, side] = fan, fan, fan
    fan_corners = np.column_stack([end, start, np.zeros_like(start)])
    fan_across = np.column_stack([triangle, ending[start], starting[end]])
    return np.vstack([corners, fan_corners], dtype=np.int32), np.vstack([across, fan_across], dtype=np.int32)


def _near_side(points: Floats, corners: Ints, across: Ints) -> Mesh:
    """Drop the triangles whose circumcircle holds a hemisphere or more: they close the hull round the back."""
    keep = np.empty(len(corners), np.bool_)
    for start, stop in blocks(len(corners), 2**14):
        a, b, c = (points.take(corner, axis=0) for corner in corners[start:stop].T)
        b -= a
        c -= a
        size = np.sqrt(np.einsum("ij,ij->i", b, b) + np.einsum("ij,ij->i", c, c))
        keep[start:stop] = np.einsum("ij,ij->i", a, np.cross(b, c)) > _ROUNDING * size
    number = np.where(keep, np.cumsum(keep, dtype=np.int32) - 1, -1)
    return Mesh(points, corners.compress(keep, axis=0), number[across.compress(keep, axis=0)])
