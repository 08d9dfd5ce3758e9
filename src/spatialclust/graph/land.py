"""Edges that cross water or a barrier.

Each node belongs to the land that it stands on, or else to the nearest shore. An edge between two lands is over water.
Within one land, an edge is over water if it, and every slight detour from it, is wet for over a tenth of its length: a
cove can be walked round, and a bay, lake or estuary cannot.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely
from scipy.spatial import KDTree
from shapely import Geometry
from shapely.affinity import translate

from spatialclust.arrays import Bools, Floats, Ints, Shapes
from spatialclust.errors import InputError
from spatialclust.geometry.lengths import chords, unit_vectors, western_edge
from spatialclust.graph.ground import simple_parts
from spatialclust.graph.parts import find_parts
from spatialclust.nodes.model import Nodes
from spatialclust.work import blocks, steps

_WET = 0.1  # the share of an edge that may be over water
_DETOURS = (0.0, 0.16, -0.16, 0.08, -0.08)  # how far a route may bow out, as a share of the edge's length
_ALONG = (np.arange(24) + 0.5) / 24  # where a route is sounded
_MOST_POINTS = 500_000  # that are added along the lines


def over_water(nodes: Nodes, edges: Ints, land: Geometry) -> Bools:
    """Which edges cross water. Only those near the coast are tested against it.

    Examples
    --------
    >>> from spatialclust.nodes.read import bare_nodes
    >>> nodes = bare_nodes([0, 0, 0], [(1, 1), (4.2, 1), (7, 1)])  # the second is just offshore
    >>> land = shapely.box(0, 0, 4, 2) | shapely.box(6, 0, 9, 2)
    >>> over_water(nodes, np.array([[0, 1], [1, 2]]), land).tolist()
    [False, True]
    """
    parts = simple_parts(land)
    parts = parts[shapely.get_dimensions(parts) == 2]
    if not len(parts):
        raise InputError("The land has only lines, so nothing says which side is dry. Give polygons, or use barriers.")
    wet = np.zeros(len(edges), dtype=np.bool_)
    if not len(edges):
        return wet
    world = _World.of(nodes)
    rings, part_of_ring = shapely.get_rings(parts, return_index=True)
    coast, ground = _Lines(world, rings, edges), shapely.multipolygons(parts)
    shapely.prepare(ground)
    offshore = nodes.located & ~shapely.intersects_xy(ground, *world.xy.T)
    suspect = np.flatnonzero(coast.crossed(edges) | offshore[edges].any(axis=1))
    pairs = edges[suspect]

    landing = np.full(len(nodes), -1)
    landing[offshore] = coast.nearest(world.points[offshore])
    part = _polygon_under(world, np.unique(pairs[~offshore[pairs]]), parts)
    part[offshore] = part_of_ring[coast.line[landing[offshore]]]
    lands = np.where(part < 0, len(parts), _whole_lands(parts, world)[part])
    same = lands[pairs[:, 0]] == lands[pairs[:, 1]]

    shares = np.full(len(pairs), np.inf)
    shares[same] = _wet_shares(coast, ground, pairs[same], landing, _spacing(world.points, edges))
    wet[suspect] = shares > _WET

    # A coast is too coarse to strand a node that lies off it, or whose edge is mostly dry. Nor is a node offshore known
    # to be on the empty scrap of land beside it, if it has a neighbour close by.
    lengths, adrift = chords(world.points, pairs), offshore & (np.bincount(lands)[lands] == 1)
    doubtful = np.where(same[:, None], offshore[pairs] | (shares < 0.3)[:, None], adrift[pairs])
    doubtful &= (same | (lengths < 3 * coast.typical))[:, None]
    doubtful &= np.bincount(edges[~wet].ravel(), minlength=len(nodes))[pairs] == 0
    wet[suspect[_lifelines(pairs, doubtful, np.lexsort([lengths, np.minimum(shares, 2) * lengths, ~same]))]] = False
    return wet


def crosses_barrier(nodes: Nodes, edges: Ints, barriers: Geometry) -> Bools:
    """Which edges cross a line, or a polygon's outline. A node that is exactly on one joins one side of it.

    Examples
    --------
    >>> from spatialclust.nodes.read import bare_nodes
    >>> nodes = bare_nodes([0, 0, 0], [(0, 0), (1, 0), (3, 0)])
    >>> crosses_barrier(nodes, np.array([[0, 1], [1, 2]]), shapely.LineString([(2, -1), (2, 1)])).tolist()
    [False, True]
    """
    parts = simple_parts(barriers)
    lines = np.concatenate([parts[shapely.get_dimensions(parts) == 1], shapely.get_rings(parts)])
    if not len(edges) or not len(lines):
        return np.zeros(len(edges), dtype=np.bool_)
    world = _World.of(nodes)
    nudge = 1e-11 * np.nanmax(np.abs(world.xy)) * np.array([1, math.e / 4])  # in no direction that a line will have
    return _Lines(_World(world.xy + nudge, world.west), lines, edges).crossed(edges)


@dataclass(frozen=True)
class _World:
    """The plane, or the sphere if `west` says where its longitudes start. Points on the sphere are unit vectors."""

    xy: Floats
    west: float | None

    @classmethod
    def of(cls, nodes: Nodes) -> "_World":
        if not nodes.geographic:
            return cls(nodes.xy, None)
        west, (lon, lat) = western_edge(nodes.xy[:, 0]), nodes.xy.T
        return cls(np.column_stack([np.where(lon < west, lon + 360, lon), lat]), west)

    @cached_property
    def points(self) -> Floats:
        return self.lift(self.xy)

    def lift(self, xy: Floats) -> Floats:
        return xy if self.west is None else unit_vectors(xy[:, 0], xy[:, 1])

    def flatten(self, points: Floats) -> tuple[Floats, Floats]:
        x, y = points[..., 0], points[..., 1]
        if self.west is None:
            return x, y
        lon = (np.degrees(np.arctan2(y, x)) - self.west) % 360 + self.west
        return lon, np.degrees(np.arctan2(points[..., 2], np.hypot(x, y)))

    def route(self, ends: Floats, along: Floats, bow: float | Floats = 0.0) -> tuple[Floats, Floats]:
        """Coordinates at shares of the way between pairs of points, on a route that keeps `bow` to one side."""
        start, step = ends[:, 0], ends[:, 1] - ends[:, 0]
        side = step[:, ::-1] * [-1, 1] if self.west is None else np.cross(start, step)
        aside = bow * np.minimum(1, 6 * np.minimum(along, 1 - along))
        return self.flatten(start[:, None] + along[:, None] * step[:, None] + aside[..., None] * side[:, None])


class _Lines:
    """Lines, and points along them that are close enough together to stand for them in a search."""

    def __init__(self, world: _World, lines: Shapes, edges: Ints) -> None:
        self.world, self.lines = world, lines
        self.typical = float(np.median(chords(world.points, edges)))
        unit = 1.0 if world.west is None else np.radians(1)
        self.gap = max(self.typical / 8, shapely.length(lines).sum() * unit / _MOST_POINTS)
        xy, self.line = shapely.get_coordinates(shapely.segmentize(lines, self.gap / unit), return_index=True)
        self.points = world.lift(xy)
        self.mileage = np.append(0, np.cumsum(np.linalg.norm(np.diff(self.points, axis=0), axis=1)))
        # Of points that crowd together, the first in each stretch of one gap will do.
        fresh = (np.diff(self.mileage // self.gap, prepend=-1) != 0) | (np.diff(self.line, prepend=-1) != 0)
        self.kept = np.flatnonzero(fresh)
        self.tree = KDTree(self.points[self.kept], balanced_tree=False, compact_nodes=False)

    def crossed(self, edges: Ints) -> Bools:
        """Which edges meet a line. One cannot if its ends' clearances add up to more than its length."""
        points, reach = self.world.points, 2 * (self.typical + self.gap)
        clearance, located = np.zeros(len(points)), ~np.isnan(points[:, 0])
        clearance[located] = np.minimum(self.tree.query(points[located], distance_upper_bound=reach)[0], reach)
        near = np.flatnonzero(clearance[edges].sum(axis=1) - 3 * self.gap <= 1.01 * chords(points, edges))
        whole = shapely.multilinestrings(self.lines)
        crossed = np.zeros(len(edges), dtype=np.bool_)
        shapely.prepare(whole)
        for start, stop in steps("Testing edges", blocks(len(near), 50_000)):
            crossed[near[start:stop]] = self._meet(whole, edges[near[start:stop]])
        return crossed

    def _meet(self, whole: Geometry, edges: Ints) -> Bools:
        ends = self.world.xy[edges]
        met = np.asarray(shapely.intersects(whole, shapely.linestrings(ends)))
        if self.world.west is None:
            return met
        # An edge that spans many degrees is a curve on the map, and may run off one side and on at the other.
        long = np.flatnonzero(np.abs(ends[:, 0, 0] - ends[:, 1, 0]) > 0.5)
        if len(long):
            lon, lat = self.world.route(self.world.points[edges[long]], np.linspace(0, 1, 17))
            arcs = shapely.linestrings(np.unwrap(lon, period=360), lat)
            met[long] = shapely.intersects(whole, arcs)
            off = np.abs(np.diff(lon)).max(axis=1) > 180
            for shift in (-360, 360) if off.any() else ():
                met[long[off]] |= shapely.intersects(translate(whole, shift), arcs[off])
        return met

    def nearest(self, points: Floats) -> Ints:
        """The point of the lines that is nearest to each of these."""
        return np.asarray(self.kept[self.tree.query(points)[1]])

    def walk(self, pairs: Ints) -> Floats:
        """The way along one line between pairs of its points; infinite if they are not both on one."""
        a, b = pairs.T
        joined = (a >= 0) & (b >= 0) & (self.line[a] == self.line[b])
        return np.where(joined, np.abs(self.mileage[a] - self.mileage[b]), np.inf)


def _polygon_under(world: _World, rows: Ints, parts: Shapes) -> Ints:
    """For each node, the polygon that it stands on; -1 if it is not among the rows."""
    part = np.full(len(world.xy), -1)
    polygons, held = shapely.STRtree(shapely.points(world.xy[rows])).query(parts, "intersects")
    part[rows[held]] = polygons
    return part


def _whole_lands(parts: Shapes, world: _World) -> Ints:
    """Each polygon's land. Two that meet across the side of the map are one."""
    if world.west is None:
        return np.arange(len(parts))
    bounds = shapely.bounds(parts)
    left, right = (
        np.flatnonzero(bounds[:, 0] < world.west + 1e-4),
        np.flatnonzero(bounds[:, 2] > world.west + 359.9999),
    )
    moved = shapely.transform(parts[left], lambda xy: np.add(xy, [360 - 2e-4, 0]))
    i, j = shapely.STRtree(parts[right]).query(moved, "intersects")
    return find_parts(len(parts), np.column_stack([left[i], right[j]])) if len(i) else np.arange(len(parts))


def _wet_shares(coast: _Lines, ground: Geometry, edges: Ints, landing: Ints, spacing: Floats) -> Floats:
    """The share over water of each edge's driest route, or of one that is dry enough. Ends offshore land first."""
    world = coast.world
    points = np.where(landing[:, None] < 0, world.points, coast.points[landing])
    spans = chords(points, edges)
    lengths = np.maximum(spans, chords(world.points, edges)).clip(1e-300)
    # An edge that is long for its place gets no wider a detour than its neighbours, or whole gulfs would pass as coves.
    leeway = np.minimum(1, 2 * spacing[edges].max(axis=1) / lengths)
    shares = np.where(coast.walk(landing[edges]) <= (1 + 0.2 * leeway) * lengths, 0.0, spans / lengths)
    for start, stop in steps("Sounding edges", blocks(len(edges), 10_000)):
        for bow in _DETOURS:
            left = start + np.flatnonzero(shares[start:stop] > _WET)
            dry = shapely.intersects_xy(ground, *world.route(points[edges[left]], _ALONG, bow * leeway[left, None]))
            shares[left] = np.minimum(shares[left], (1 - dry.mean(axis=1)) * spans[left] / lengths[left])
    return shares


def _lifelines(edges: Ints, stranded: Bools, order: Ints) -> Ints:
    """For each node at a stranded end, the first of those edges in this order."""
    which, end = np.nonzero(stranded[order])
    return np.asarray(order[which[np.unique(edges[order[which], end], return_index=True)[1]]])


def _spacing(points: Floats, edges: Ints) -> Floats:
    """The length of each node's shortest edge."""
    spacing = np.full(len(points), np.inf)
    np.minimum.at(spacing, edges.ravel(), chords(points, edges).repeat(2))
    return spacing
