"""The triangulated locations, on the plane or the sphere, and the lines that regions are cut along."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import shapely

from spatialclust.arrays import Floats, Ints
from spatialclust.geometry import globe
from spatialclust.geometry.lengths import RADIUS, chords, degrees, unit_vectors, western_edge
from spatialclust.graph.mesh import Mesh
from spatialclust.graph.model import edge_keys
from spatialclust.graph.places import Places
from spatialclust.regions.faces import cut_faces, interior_points, lines_of

_STRETCH = 500  # edges of the outline that are widened together


@dataclass(frozen=True, eq=False)
class Canvas(ABC):
    """`xy` is each place on the sheet that polygons are drawn on, and `mesh.points` is where lengths are true."""

    places: Places
    mesh: Mesh
    xy: Floats

    @staticmethod
    def of(places: Places) -> Canvas:
        """The plane or the sphere, whichever these places lie on."""
        mesh = places.triangulate()
        if not places.nodes.geographic:
            return Plane(places, mesh, mesh.points)
        xy = degrees(places.nodes.xy, places.nodes.crs)[places.rows]
        return Sphere(places, replace(mesh, points=unit_vectors(*xy.T)), xy)

    @cached_property
    def beside(self) -> Ints:
        """The triangles to the left and right of each of the mesh's edges, or -1."""
        across = self.mesh.across
        if self.mesh.chain is not None:
            return np.full((len(self.mesh.chain), 2), -1)
        sides = np.flatnonzero(across < np.arange(len(across))[:, None])  # in the order of Mesh.edges
        return np.column_stack([sides // 3, across.take(sides)])

    def find(self, edges: Ints) -> Ints:
        """The positions in the mesh of these edges between rows, if it has them."""
        pairs = self.places.of_row[edges]
        ends = np.zeros(len(self.xy), dtype=np.bool_)
        ends[pairs] = True
        near = np.flatnonzero(ends[self.mesh.edges[:, 0]] & ends[self.mesh.edges[:, 1]])
        return np.asarray(near[np.isin(edge_keys(self.mesh.edges[near]), edge_keys(pairs))])

    def lengths(self, edges: Ints) -> Floats:
        """The lengths of edges between places."""
        return chords(self.mesh.points, edges)

    def nearest(self, xy: Floats, among: Ints) -> Ints:
        """For each point on the sheet, the nearest of some places."""
        from scipy.spatial import KDTree

        return np.asarray(among[KDTree(self.mesh.points[among]).query(self.from_sheet(xy))[1]])

    @cached_property
    def extent(self) -> float:
        """The places' diameter, or a little more."""
        return float(np.linalg.norm([np.ptp(axis) for axis in self.mesh.points.T]))

    @abstractmethod
    def bisectors(self, sides: Ints) -> Floats:
        """The Voronoi edges across some of the mesh's edges, as segments on the sheet."""

    @abstractmethod
    def widened(self, rim: Ints, lone: Ints, reach: float) -> shapely.Geometry:
        """All that some edges enclose, and all within reach of them and of some lone places."""

    @abstractmethod
    def to_sheet(self, points: Floats) -> Floats:
        """Points among `mesh.points`, on the sheet."""

    @abstractmethod
    def from_sheet(self, xy: Floats) -> Floats:
        """The reverse."""

    @abstractmethod
    def clip(self, shape: shapely.Geometry) -> shapely.Geometry:
        """What lies on the sheet of a shape."""

    @property
    @abstractmethod
    def unit(self) -> float:
        """The sheet's units in one unit of length."""

    @property
    @abstractmethod
    def usual_reach(self) -> float:
        """The radius of a region when there is no spacing to go by."""


class Plane(Canvas):
    """Projected and planar coordinates, which are their own sheet."""

    unit = usual_reach = 1.0

    def bisectors(self, sides: Ints) -> Floats:
        a, b = self.xy[self.mesh.edges[sides].T]
        middle, left = (a + b)[:, None] / 2, globe.normalised((b - a) @ [[0, 1], [-1, 0]])[:, None]
        far, triangles = 10 * self.extent, self.beside[sides]
        along, centres = np.tile([far, -far], (len(sides), 1)), np.zeros((len(sides), 2, 2))
        real = triangles >= 0
        centres[real] = self._centres(triangles[real])
        along[real] = ((centres - middle) * left).sum(axis=2)[real]
        # Where edges meet, each must end on the very same numbers: the triangle's centre.
        return np.where((np.abs(along) < far)[..., None], centres, middle + left * along.clip(-far, far)[..., None])

    def _centres(self, triangles: Ints) -> Floats:
        a, b, c = np.pad(self.xy[self.mesh.corners[triangles].T], [(0, 0), (0, 0), (0, 1)])
        offset, weight = _circumcentres(b - a, c - a, np.array([0.0, 0.0, 1.0]))
        return np.asarray((a + offset / np.maximum(weight, 1e-100))[:, :2])

    def widened(self, rim: Ints, lone: Ints, reach: float) -> shapely.Geometry:
        return _widened(self.xy[rim], self.xy[lone], reach)

    def to_sheet(self, points: Floats) -> Floats:
        return points

    def from_sheet(self, xy: Floats) -> Floats:
        return xy

    def clip(self, shape: shapely.Geometry) -> shapely.Geometry:
        return shape


class Sphere(Canvas):
    """Longitude and latitude. Lengths are in radians, and the sheet is in degrees."""

    unit = float(np.degrees(1))
    usual_reach = 1000 / RADIUS  # a kilometre

    @cached_property
    def _west(self) -> float:
        return western_edge(self.xy[:, 0])

    def bisectors(self, sides: Ints) -> Floats:
        edges, triangles = self.mesh.edges[sides], self.beside[sides]
        if self.mesh.chain is not None and len(self.mesh.chain) > 1:  # a chain's ends meet round the back
            edges = np.vstack([edges, [self.mesh.chain[-1, 1], self.mesh.chain[0, 0]]])
            triangles = np.vstack([triangles, [-1, -1]])
        a, b = self.mesh.points[edges.T]
        middle, left = globe.normalised(a + b)[:, None], globe.normalised(np.cross(a, b - a))[:, None]
        far = min(10 * self.extent, np.pi)
        along, centres = np.tile([far, -far], (len(edges), 1)), np.zeros((len(edges), 2, 3))
        real = triangles >= 0
        centres[real] = self._centres(triangles[real])
        along[real] = np.arctan2((centres * left).sum(axis=2), (centres * middle).sum(axis=2))[real]
        start, end = along.clip(-far, far).T
        angles = np.linspace(start, end, 4, axis=1)[..., None]  # thirds, each under half a turn
        points = middle * np.cos(angles) + left * np.sin(angles)
        points[:, ::3] = np.where((np.abs(along) < far)[..., None], centres, points[:, ::3])
        long = np.ptp(angles, axis=(1, 2)) > 1
        arcs = np.concatenate([points[~long, ::3], *(points[long, third : third + 2] for third in range(3))])
        tolerance = self.lengths(edges) / 200
        return globe.flatten_arcs(arcs, np.concatenate([tolerance[~long], np.tile(tolerance[long], 3)]), self._west)

    def _centres(self, triangles: Ints) -> Floats:
        a, b, c = self.mesh.points[self.mesh.corners[triangles].T]
        offset, weight = _circumcentres(b - a, c - a, a)
        return globe.normalised(weight * a + offset)

    def widened(self, rim: Ints, lone: Ints, reach: float) -> shapely.Geometry:
        from pyproj import Proj

        world, reach = globe.sheet(self._west), min(reach, 0.3)
        middle = globe.normalised(self.mesh.points.mean(axis=0))
        if not len(rim) + len(lone) or not middle.any() or (self.mesh.points @ middle).min() < -0.8:
            return world
        lon_0, lat_0 = globe.lonlat(middle).tolist()
        # PROJ is most exact at the Earth's own size.
        proj = Proj(proj="aeqd", lon_0=lon_0, lat_0=lat_0, ellps="sphere", a=RADIUS, b=RADIUS)

        def flat(xy: Floats) -> Floats:
            return np.asarray(np.stack(proj(xy[..., 0], xy[..., 1]), axis=-1) / RADIUS)

        start, end = self.mesh.points[rim.T]
        steps = np.linspace(start, end, 2 + int(30 * self.lengths(rim).max(initial=0)), axis=1)
        path = flat(self.to_sheet(steps))
        shape = _widened(np.stack([path[:, :-1], path[:, 1:]], axis=2).reshape(-1, 2, 2), flat(self.xy[lone]), reach)
        # A step strays from its great circle by about the square of its length.
        rings = shapely.segmentize(shapely.get_parts(shape.boundary), max(reach, np.sqrt(reach) / 10))
        xy, ring = shapely.get_coordinates(rings, return_index=True)
        points = unit_vectors(*proj(RADIUS * xy[:, 0], RADIUS * xy[:, 1], inverse=True))
        arcs = np.stack([points[:-1], points[1:]], axis=1)[np.diff(ring) == 0]
        faces = cut_faces([lines_of(globe.flatten_arcs(arcs, np.full(len(arcs), reach / 100), self._west))], world)
        return shapely.union_all(faces[shapely.intersects_xy(shape, flat(interior_points(faces)))])

    def to_sheet(self, points: Floats) -> Floats:
        return globe.lonlat(points, self._west)

    def from_sheet(self, xy: Floats) -> Floats:
        return unit_vectors(*xy.T)

    def clip(self, shape: shapely.Geometry) -> shapely.Geometry:
        return globe.within_window(shape, globe.sheet(self._west))


def _circumcentres(u: Floats, v: Floats, up: Floats) -> tuple[Floats, Floats]:
    """The step from a corner to its triangle's centre, square to `up`, as a fraction. `u` and `v` are its sides.

    On the sphere this keeps its precision for triangles of a few centimetres, where their normal does not.
    """
    offset = (u * u).sum(axis=1)[:, None] * np.cross(v, up) + (v * v).sum(axis=1)[:, None] * np.cross(up, u)
    return offset, 2 * (np.cross(u, v) * up).sum(axis=1)[:, None]


def _widened(segments: Floats, points: Floats, reach: float) -> shapely.Geometry:
    """All within reach of the segments and points, with no holes.

    GEOS's indexes slow down on a long, thin shape. So each stretch of it is widened alone, and they meet only once.
    """
    along = int(np.ptp(segments[:, 0], axis=0).argmax()) if len(segments) else 0
    stretches = np.split(segments[np.argsort(segments[:, 0, along])], range(_STRETCH, len(segments), _STRETCH))
    lines = shapely.simplify([lines_of(stretch) for stretch in stretches], reach / 10, preserve_topology=False)
    bands = shapely.get_parts(shapely.buffer([*lines, *shapely.points(points)], reach, quad_segs=6))
    rings = shapely.simplify(shapely.get_exterior_ring(bands), reach / 50, preserve_topology=False)
    return shapely.coverage_union_all(cut_faces(list(rings)))
