"""The land under a map, from the world's outline, and the sea that regions end at."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import shapely
from shapely.affinity import translate

from spatialclust.arrays import Floats, Shapes
from spatialclust.datasets.world import world_land
from spatialclust.geometry.globe import polygons_of, sheet
from spatialclust.geometry.lengths import western_edge
from spatialclust.geometry.projection import Projection

if TYPE_CHECKING:
    from pyproj import Transformer

_SMALLEST = 25_000  # metres across; on a smaller map the outline's error of a kilometre or two would mislead
_MARGIN = 1_000_000  # metres of land, at most, beyond a square round the map
_DETAIL = 2_000  # the map's width over the least that is drawn
_ISLET = 1 / 130  # of the map's width: the ground that a point at sea stands on
_MOST_TESTED = 20_000
_HAIR = 1e-6  # degrees


def world_coast(projection: Projection, low: Floats, high: Floats) -> Shapes:
    """The land in and around a projected box. There is none if the map is too small, or is not known to be on Earth."""
    from pyproj import Transformer
    from pyproj.exceptions import ProjError

    nothing, span = np.empty(0, dtype=object), float((high - low).max())
    if projection.crs is None or projection.metres is None or span * projection.metres < _SMALLEST:
        return nothing
    try:
        from_lonlat = Transformer.from_crs(4326, projection.crs, always_xy=True)
    except ProjError:  # another planet
        return nothing
    reach = span / 2 + min(span, _MARGIN / projection.metres)
    around = shapely.box(*((low + high) / 2 - reach), *((low + high) / 2 + reach))
    window = sheet(projection.west) if projection.world else _window(projection, from_lonlat, around)
    if window is None:
        return nothing
    tolerance = span * projection.metres / 111_000 / _DETAIL
    land = shapely.segmentize(_land_within(window, tolerance), 20 * tolerance)
    land = shapely.transform(land, lambda lonlat: _projected(projection, from_lonlat, lonlat))
    return nothing if _is_torn(land, span) else _merged(land)


def sea_over_regions(projection: Projection, land: Shapes, frame: shapely.Geometry) -> shapely.Geometry:
    """The sea within a frame, to draw over regions so that they end at the coast. Each point at sea keeps an islet.

    It is empty for a survey at sea.
    """
    if not len(land):
        return shapely.Polygon()
    points = projection.xy[~np.isnan(projection.xy[:, 0])]
    span = float(np.ptp(points, axis=0).max())
    ground = shapely.multipolygons(land)
    shapely.prepare(ground)
    points = points[:: 1 + len(points) // _MOST_TESTED]
    afloat = shapely.points(points[~shapely.contains_xy(ground, *points.T)])
    afloat = afloat[~shapely.dwithin(ground, afloat, span * _ISLET / 4)]
    if 2 * len(afloat) > len(points):
        return shapely.Polygon()
    islets = shapely.union_all(shapely.buffer(afloat, span * _ISLET, quad_segs=4))
    return frame.difference(ground).difference(islets)


def ashore(regions: Shapes, sea: shapely.Geometry) -> Shapes:
    """Roughly what the sea leaves of each region, or all of one that it would drown. Numbers are placed on that."""
    if sea.is_empty:
        return regions
    left = shapely.difference(
        shapely.make_valid(regions), sea.simplify(np.sqrt(sea.area) / 300, preserve_topology=False)
    )
    return np.where(shapely.area(left) > 0, left, regions)


def _projected(projection: Projection, from_lonlat: Transformer, lonlat: Floats) -> Floats:
    return projection.points(np.column_stack(from_lonlat.transform(*lonlat.T)))


def _window(projection: Projection, from_lonlat: Transformer, box: shapely.Polygon) -> shapely.Polygon | None:
    """The longitudes and latitudes of a projected box, as far as it lies on the globe."""
    left, bottom, right, top = box.bounds
    xy = np.stack(np.meshgrid(np.linspace(left, right, 60), np.linspace(bottom, top, 60)), axis=-1).reshape(-1, 2)
    xy = xy if projection.proj is None else projection.unprojected(xy)
    lonlat = np.column_stack(from_lonlat.transform(xy[:, 0], xy[:, 1], direction="INVERSE"))
    lon, lat = lonlat[np.isfinite(lonlat).all(axis=1)].T
    if not len(lon):
        return None
    west = western_edge(lon)
    lon = (lon - west) % 360 + west
    if np.ptp(lon) < 300:
        return shapely.box(lon.min(), lat.min(), lon.max(), lat.max())
    south, north = shapely.contains_xy(box, *_projected(projection, from_lonlat, np.array([[0, -90], [0, 90]])).T)
    overlap = 1 if south != north else 0  # round a pole, the two sides of the seam meet
    return shapely.box(-180 - overlap, -90 if south else lat.min(), 180, 90 if north else lat.max())


def _land_within(window: shapely.Polygon, tolerance: float) -> Shapes:
    """Simplified polygons. They end a hair inside the window, so that no vertex falls on a seam's other side."""
    west, south, east, north = window.bounds
    land, pieces = world_land(), []
    land = land[shapely.area(land) > 9 * tolerance**2]
    for turn in (-360, 0, 360):
        cut = shapely.clip_by_rect(land, west - turn + _HAIR, south, east - turn - _HAIR, north)
        cut = shapely.simplify(polygons_of(cut)[0], tolerance, preserve_topology=False)
        pieces.append(translate(shapely.GeometryCollection(list(cut)), turn))
    return _merged(polygons_of(np.array(pieces))[0])


def _merged(polygons: Shapes) -> Shapes:
    broken = ~shapely.is_valid(polygons)
    polygons[broken] = shapely.make_valid(polygons[broken], method="structure")
    return polygons_of(np.array([shapely.disjoint_subset_union_all(polygons)]))[0]


def _is_torn(land: Shapes, span: float) -> bool:
    """Whether the projection lost some vertex, or sent two neighbours to opposite sides of the map."""
    xy, ring = shapely.get_coordinates(shapely.get_rings(land), return_index=True)
    return not np.isfinite(xy).all() or bool((np.abs(np.diff(xy, axis=0))[np.diff(ring) == 0] > span / 2).any())
