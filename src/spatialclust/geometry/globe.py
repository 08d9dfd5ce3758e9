"""Longitude and latitude as a flat sheet: where it is cut, and how lines on the sphere lie on it."""

from __future__ import annotations

import numpy as np
import shapely
from shapely.affinity import translate

from spatialclust.arrays import Floats, Ints, Shapes

_HALVINGS = 40
_LONGEST = np.radians(2)


def sheet(west: float) -> shapely.Polygon:
    """The whole world."""
    return shapely.box(west, -90, west + 360, 90)


def within_window(shape: shapely.Geometry, window: shapely.Polygon) -> shapely.Geometry:
    """The polygons of a shape that lie in a window, whichever way either counts longitudes."""
    cuts = [translate(shape.intersection(translate(window, -turn)), turn) for turn in (-360, 0, 360)]
    return shapely.union_all(polygons_of(np.array(cuts))[0])


def polygons_of(shapes: Shapes) -> tuple[Shapes, Ints]:
    """The single polygons in shapes, without stray lines and points, and the shape that each came from."""
    parts, source = shapely.get_parts(shapes, return_index=True)
    parts, inner = shapely.get_parts(parts, return_index=True)
    solid = shapely.area(parts) > 0
    return parts[solid], source[inner][solid]


def lonlat(vectors: Floats, west: float = -180.0) -> Floats:
    """The longitude and latitude of directions."""
    # Lines meet only if one direction always gives the very same numbers. On strided arrays, NumPy 1.26's do not.
    x, y, z = np.ascontiguousarray(np.moveaxis(vectors, -1, 0))
    lon = np.degrees(np.arctan2(y, x))
    return np.stack([(lon - west) % 360 + west, np.degrees(np.arctan2(z, np.hypot(x, y)))], axis=-1)


def normalised(vectors: Floats) -> Floats:
    """Vectors of length one."""
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-300))


def flatten_arcs(arcs: Floats, tolerance: Floats, west: float) -> Floats:
    """Arcs (m×2×3) as straight segments on the sheet, each within its tolerance (radians) of its great circle."""
    done = []
    for _ in range(_HALVINGS):
        ends = lonlat(arcs, west)
        turn = np.radians(np.abs((ends[:, 1, 0] - ends[:, 0, 0] + 180) % 360 - 180))
        length = np.linalg.norm(arcs[:, 1] - arcs[:, 0], axis=1)
        # A straight line on the sheet strays from the arc by less than a quarter of its length times its turn.
        coarse = (length * turn / 4 > tolerance) | (length > _LONGEST)
        done.append(ends[~coarse])
        if not coarse.any():
            break
        start, end = arcs[coarse, 0], arcs[coarse, 1]
        middle = normalised(start + end)
        arcs = np.concatenate([np.stack([start, middle], axis=1), np.stack([middle, end], axis=1)])
        tolerance = np.tile(tolerance[coarse], 2)
    return cut_at_seam(np.concatenate(done), west)[0]


def cut_at_seam(segments: Floats, west: float) -> tuple[Floats, Ints]:
    """Cut in two the segments (m×2×2) whose short way leaves the sheet. Also gives each piece's segment."""
    crossing = np.flatnonzero(np.abs(segments[:, 1, 0] - segments[:, 0, 0]) > 180)
    a, b = segments[crossing, 0], segments[crossing, 1]
    leaves = np.where(a[:, 0] > b[:, 0], west + 360, west)
    enters = 2 * west + 360 - leaves
    before, after = np.abs(leaves - a[:, 0]), np.abs(enters - b[:, 0])
    lat = a[:, 1] + (b[:, 1] - a[:, 1]) * before / np.maximum(before + after, 1e-300)
    pieces = np.concatenate([segments, np.stack([np.column_stack([enters, lat]), b], axis=1)])
    pieces[crossing, 1] = np.column_stack([leaves, lat])
    return pieces, np.concatenate([np.arange(len(segments)), crossing])
