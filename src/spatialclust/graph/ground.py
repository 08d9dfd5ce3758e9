"""Land and barriers, from any source and CRS to valid geometry around the nodes."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import shapely
from shapely import Geometry
from shapely.affinity import translate

from spatialclust.arrays import Floats, Shapes
from spatialclust.errors import InputError
from spatialclust.geometry.lengths import western_edge
from spatialclust.nodes.model import Nodes

if TYPE_CHECKING:
    from pyproj import CRS

Box = tuple[float, float, float, float]


def read_geometry(source: Any, nodes: Nodes) -> Geometry:
    """Polygons or lines as one valid geometry in the nodes' CRS, cut down to the nodes' surroundings.

    Parameters
    ----------
    source : path, GeoDataFrame, GeoSeries or shapely geometry
        Without a CRS, it is taken to be in the nodes'.
    nodes : Nodes

    Examples
    --------
    >>> from spatialclust.nodes.read import bare_nodes
    >>> read_geometry(shapely.box(-90, -90, 90, 90), bare_nodes([1, 2], [(0, 0), (4, 2)])).bounds
    (-4.0, -4.0, 8.0, 6.0)
    """
    name = f'"{Path(source).name}"' if isinstance(source, str | Path) else "The geometry"
    shapes, crs = _load(source)
    parts = simple_parts(shapes)
    parts = parts[shapely.get_dimensions(parts) > 0]
    if not len(parts):
        raise InputError(f"{name} has no polygons or lines. Give polygons for land, and lines for barriers.")
    extent = shapely.total_bounds(parts)
    if not np.isfinite(extent).all():
        raise InputError(f"{name} has coordinates that are not finite. Correct or remove those shapes.")
    if crs is not None and crs.is_geographic and np.abs(extent).max() > 400:
        crs = None  # GeoJSON claims degrees whatever it holds
    window = _surroundings(nodes)
    if crs is not None and nodes.crs is not None and not crs.equals(nodes.crs, ignore_axis_order=True):
        parts = _reproject(parts, crs, nodes.crs, window)
    found = _merge(_cut(parts, window, western_edge(nodes.xy[:, 0]) if nodes.geographic else None))
    if found.is_empty:
        remedy = "Give the nodes' crs" if nodes.crs is None else "Give it a CRS" if crs is None else "Check both CRSs"
        raise InputError(
            f"{name} is nowhere near the nodes: it spans {_span(extent)}, and they span "
            f"{_span(_bounds(nodes.xy[nodes.located]))}. {remedy}, or use one that covers them."
        )
    return found


def simple_parts(shapes: Any) -> Shapes:
    """The single polygons, lines and points in some geometries."""
    parts = shapely.get_parts(shapes)
    while (shapely.get_type_id(parts) > 3).any():
        parts = shapely.get_parts(parts)
    return np.asarray(parts[~shapely.is_empty(parts)])


def _load(source: Any) -> tuple[Any, CRS | None]:
    if isinstance(source, str | Path):
        from spatialclust.sources.read import read_source

        sheet = read_source(source)
        return [] if sheet.geometry is None else sheet.geometry, sheet.crs
    if hasattr(source, "crs") and hasattr(source, "geometry"):
        return np.array(source.geometry.array), source.crs
    shapes = np.array(source if isinstance(source, list | tuple | np.ndarray) else [source], dtype=object).ravel()
    if not shapely.is_valid_input(shapes).all():
        raise InputError(
            f"A {type(source).__name__} is no geometry. Give a path, a GeoDataFrame or a shapely geometry."
        )
    return shapes, None


def _surroundings(nodes: Nodes) -> Box:
    """The nodes' bounds, with their own size as a margin. Longitudes may run on past the antimeridian."""
    west, south, east, north = _bounds(nodes.xy[nodes.located])
    if not nodes.geographic:
        margin = max(east - west, north - south) or 1e5
        return west - margin, south - margin, east + margin, north + margin
    seam = western_edge(nodes.xy[:, 0])
    if east - west > 180:
        other = (nodes.xy[nodes.located, 0] - seam - 180) % 360 + seam + 180
        west, east = min((west, east), (other.min(), other.max()), key=lambda span: span[1] - span[0])
    margin = max(east - west, north - south) or 1.0
    south, north = max(south - margin, -91), min(north + margin, 91)
    if east - west + 2 * margin >= 360 or max(-south, north) > 90:
        return seam, south, seam + 360, north
    return west - margin, south, east + margin, north


def _reproject(parts: Shapes, source: CRS, target: CRS, window: Box) -> Shapes:
    """Cut first where that is safe, since a projection tears what lies far from its own area."""
    from pyproj import Transformer
    from pyproj.exceptions import ProjError

    try:
        transformer = Transformer.from_crs(source, target, always_xy=True)
        if source.is_geographic:
            parts = _cut(parts, _in_degrees(window, transformer, target), -180.0)
    except ProjError:
        raise InputError(f'There is no way from the CRS "{source.name}" to the nodes\' "{target.name}".') from None
    if not len(parts):
        return parts
    whole = _merge(parts)  # before a shared border can bend apart
    west, south, east, north = whole.bounds
    middle = transformer.transform((west + east) / 2, (south + north) / 2)[0]

    def move(xy: Floats) -> Floats:
        x, y = transformer.transform(xy[:, 0], xy[:, 1])
        return np.column_stack([x - 360 * np.round((x - middle) / 360) if unwrap else x, y])

    unwrap = target.is_geographic and not source.is_geographic and np.isfinite(middle)
    parts = shapely.transform(simple_parts(shapely.segmentize(whole, max(east - west, north - south) / 500)), move)
    return np.asarray(parts[np.isfinite(shapely.bounds(parts)).all(axis=1)])


def _in_degrees(window: Box, transformer: Any, crs: CRS) -> Box:
    if crs.is_geographic:
        return window[0] - 3, window[1] - 1, window[2] + 3, window[3] + 1  # room for another datum or meridian
    west, south, east, north = transformer.transform_bounds(*window, direction="INVERSE")
    if not np.isfinite([west, south, east, north]).all():
        return -180, -91, 180, 91
    return west, south, east + 360 if east < west else east, north


def _cut(parts: Shapes, window: Box, west: float | None) -> Shapes:
    """What lies in the window. For degrees, `west` is where the longitudes of the result start."""
    if west is None:
        return _clip(parts, window)
    parts = parts.copy()
    for i in np.flatnonzero(np.ptp(shapely.bounds(parts)[:, ::2], axis=1) > 340):
        parts[i] = _unwrapped(parts[i])
    pieces = [parts[:0]]
    for turn in (-360, 0, 360):
        left, right = max(window[0] + turn, west), min(window[2] + turn, west + 360)
        for shift in (-360, 0, 360) if left < right else ():
            piece = _clip(parts, (left - shift, window[1], right - shift, window[3]))
            pieces.append(shapely.transform(piece, lambda xy, by=shift: np.add(xy, [by, 0])) if shift else piece)
    return np.concatenate(pieces)


def _unwrapped(part: Geometry) -> Geometry:
    """A shape that was drawn on the sphere, and leaps from 180 to -180, with its longitudes running on instead."""
    if part.geom_type == "Polygon":
        shell = _unwrapped(part.exterior)
        holes = (translate(hole, shift) for hole in part.interiors for shift in (-360, 0, 360))
        return shapely.Polygon(shell, [hole for hole in holes if shell.bounds[0] <= hole.bounds[0] <= shell.bounds[2]])
    xy = shapely.get_coordinates(part)
    steps = np.diff(xy[:, 0])
    turns = np.cumsum(np.where(np.abs(steps) > 340, -np.sign(steps), 0))
    latitude = xy[np.abs(steps).argmax(), 1]
    if part.is_closed and turns[-1] != 0 and 80 < abs(latitude) < 90:  # Antarctica, which must close over its pole
        xy[1:, 0] += 360 * turns
        return shapely.LinearRing([*xy, (xy[-1, 0], 90 * np.sign(latitude)), (xy[0, 0], 90 * np.sign(latitude))])
    round_the_world = part.is_closed and (turns[-1] != 0 or (len(xy) <= 5 and np.abs(steps).max() == 360))
    if round_the_world or (len(xy) == 2 and abs(steps[0]) == 360):
        return part
    xy[1:, 0] += 360 * turns
    return type(part)(xy)


def _clip(parts: Shapes, window: Box) -> Shapes:
    west, south, east, north = shapely.bounds(parts).T
    near = (east > window[0]) & (north > window[1]) & (west < window[2]) & (south < window[3])
    inside = (west >= window[0]) & (south >= window[1]) & (east <= window[2]) & (north <= window[3])
    cut = simple_parts(shapely.intersection(_repair(parts[near & ~inside]), shapely.box(*window)))
    return np.concatenate(
        [parts[inside], cut[shapely.get_dimensions(cut) >= shapely.get_dimensions(parts).min(initial=2)]]
    )


def _repair(parts: Shapes) -> Shapes:
    parts, invalid = parts.copy(), ~shapely.is_valid(parts)
    parts[invalid] = shapely.make_valid(parts[invalid], method="structure", keep_collapsed=False)
    return parts


def _merge(parts: Shapes) -> Geometry:
    """One geometry, in which polygons that adjoin or overlap have become one."""
    areas = shapely.get_dimensions(parts) == 2
    land = shapely.MultiPolygon(list(parts[areas]))
    if not land.is_valid:
        land = shapely.disjoint_subset_union_all(simple_parts(_repair(parts[areas])))
    if areas.all():
        return shapely.force_2d(land)
    lines = shapely.multilinestrings(parts[~areas])
    return shapely.force_2d(shapely.GeometryCollection([land, lines]) if areas.any() else lines)


def _bounds(xy: Floats) -> Box:
    return xy[:, 0].min(), xy[:, 1].min(), xy[:, 0].max(), xy[:, 1].max()


def _span(box: Any) -> str:
    return "({:.7g}, {:.7g}) to ({:.7g}, {:.7g})".format(*box)
