"""The projection that a map of some nodes is drawn in."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import shapely

from spatialclust.arrays import Floats, Ints, Shapes
from spatialclust.errors import InputError
from spatialclust.geometry import globe
from spatialclust.geometry.lengths import RADIUS, degrees, degrees_per_unit, edge_lengths, unit_vectors, western_edge

if TYPE_CHECKING:
    from pyproj import CRS, Proj

_WIDEST = 70.0  # degrees from the middle; data that reach further get a world map


def require_coordinates(xy: Floats, product: str) -> None:
    """Refuse to make something spatial of nodes that are nowhere."""
    if np.isnan(xy[:, 0]).all():
        raise InputError(f"No node has coordinates, so there can be no {product}. Give coordinates, or write a .csv.")


def reprojected(xy: Floats, source: CRS | None, target: CRS | None) -> Floats:
    """Points in another CRS, or NaN where it cannot hold one. Those without a CRS are taken to be in it already."""
    if source is None or (target is not None and target.equals(source, ignore_axis_order=True)):
        return xy
    if target is None or target.geodetic_crs is None or source.geodetic_crs is None:
        raise InputError(
            f'The points are in the CRS "{source.name}", which cannot be matched with that of the nodes '
            f"({target.name if target else 'none'}). Give the nodes' crs, or the points in the nodes' own coordinates."
        )
    from pyproj import Transformer

    xy = np.column_stack(Transformer.from_crs(source, target, always_xy=True).transform(*xy.T))
    return np.where(np.isfinite(xy).all(axis=1, keepdims=True), xy, np.nan)


@dataclass(frozen=True, eq=False)
class Projection:
    """Projected and planar coordinates stay as they are. Longitude and latitude get an equal-area projection, in
    metres: Lambert's azimuthal about the nodes' middle, or Equal Earth for the world."""

    source: Floats
    crs: CRS | None
    proj: Proj | None = None
    west: float = -180.0
    window: shapely.Polygon | None = None
    world: bool = False

    @classmethod
    def of(cls, xy: Floats, crs: CRS | None) -> Projection:
        """The projection that fits nodes at these coordinates."""
        require_coordinates(xy, "map")
        if crs is None or not crs.is_geographic:
            return cls(xy, crs)
        from pyproj import Proj

        lon, lat = degrees(xy[~np.isnan(xy[:, 0])], crs).T
        west, vectors = western_edge(lon), unit_vectors(lon, lat)
        middle = globe.normalised(vectors.min(axis=0) + vectors.max(axis=0))
        reach = np.degrees(np.arccos(np.clip((vectors @ middle).min(), -1, 1)))
        if reach > _WIDEST:
            return cls(xy, crs, Proj(proj="eqearth", lon_0=west + 180, R=RADIUS), west, globe.sheet(west), world=True)
        lon_0, lat_0 = globe.lonlat(middle, west).tolist()
        window = _window(lon_0, lat_0, min(3 * reach + 1, 89))
        return cls(xy, crs, Proj(proj="laea", lon_0=lon_0, lat_0=lat_0, R=RADIUS), west, window)

    @cached_property
    def xy(self) -> Floats:
        """Where the nodes fall."""
        return self.points(self.source)

    def points(self, xy: Floats) -> Floats:
        """Where points in the nodes' CRS fall."""
        return xy if self.proj is None else self._project(self._degrees(xy))

    def unprojected(self, xy: Floats) -> Floats:
        """The longitude and latitude of points on the map."""
        assert self.proj is not None
        assert self.crs is not None
        lon, lat = self.proj(xy[..., 0], xy[..., 1], inverse=True)
        with np.errstate(invalid="ignore"):  # off the globe
            lon = (lon - self.west) % 360 + self.west
        return np.asarray(np.stack([lon, lat], axis=-1) / degrees_per_unit(self.crs))

    def segments(self, edges: Ints) -> Floats:
        """Edges as m×2×2 segments. On a world map, one that leaves by a side comes back by the other."""
        if not self.world:
            return self.xy[edges]
        ends = unit_vectors(*self._degrees(self.source[edges.ravel()]).T).reshape(-1, 2, 3)
        return self._project(globe.flatten_arcs(ends, np.full(len(ends), 1e-3), self.west))

    def shapes(self, shapes: Shapes) -> Shapes:
        """Polygons in the nodes' CRS, projected."""
        if self.proj is None:
            return shapes
        shapes = shapely.transform(shapes, self._degrees)
        whole_width = shapely.bounds(shapes) @ [-1, 0, 1, 0] >= 360
        shapes = shapely.transform(shapely.segmentize(shapes, 1.0), self._project)
        if not self.world:  # the two sides of the seam meet again here
            shapes[whole_width] = shapely.buffer(shapes[whole_width], 0.01, quad_segs=1)
        return shapes

    def land(self, land: shapely.Geometry) -> Shapes:
        """The land near the nodes, projected."""
        if self.proj is not None:
            near = globe.within_window(shapely.transform(land, self._degrees), self.window)
            land = shapely.transform(shapely.segmentize(near, 1.0), self._project)
        return globe.polygons_of(np.array([land]))[0]

    def graticule(self) -> list[Floats]:
        """A world map's meridians and parallels, every 30 degrees."""
        along = np.linspace(0, 1, 91)
        meridians = [np.column_stack([0 * along + self.west + lon, 180 * along - 90]) for lon in range(0, 361, 30)]
        parallels = [np.column_stack([self.west + 360 * along, 0 * along + lat]) for lat in range(-90, 91, 30)]
        return [self._project(line) for line in meridians + parallels]

    @cached_property
    def metres(self) -> float | None:
        """The true length of one map unit in the middle of the map, or None without a CRS."""
        crs = self.crs
        if crs is None or crs.geodetic_crs is None:
            return None
        if self.proj is not None:
            return float(self.proj.get_factors(self.west + 180, 0).parallel_scale ** -1) if self.world else 1.0
        middle = (np.nanmin(self.xy, axis=0) + np.nanmax(self.xy, axis=0)) / 2
        step = middle + np.array([[0, 0], [1, 0]])
        with np.errstate(invalid="ignore"):
            length = float(edge_lengths(step, crs, np.array([[0, 1]]), geodesic=True)[0])
        return length if 0 < length < np.inf else None

    def _degrees(self, xy: Floats) -> Floats:
        assert self.crs is not None
        return xy * degrees_per_unit(self.crs)

    def _project(self, lonlat: Floats) -> Floats:
        assert self.proj is not None
        # PROJ takes 360 for 0, which on a map from 0 to 360 is the other side.
        lon = np.where(lonlat[..., 0] == self.west + 360, self.west + 360 - 1e-9, lonlat[..., 0])
        xy = np.stack(self.proj(lon, lonlat[..., 1]), axis=-1)
        return np.where(np.isfinite(xy), xy, np.nan)


def _window(lon: float, lat: float, reach: float) -> shapely.Polygon:
    """A box of longitudes and latitudes that holds a circle, and not its antipode."""
    polar = abs(lat) + reach >= 90
    width = 180 if polar else np.degrees(np.arcsin(np.sin(np.radians(reach)) / np.cos(np.radians(lat))))
    south, north = max(lat - reach, -90), min(lat + reach, 90)
    if polar:
        south, north = (max(south, 1 - lat), north) if lat > 0 else (south, min(north, -1 - lat))
    return shapely.box(lon - width, south, lon + width, north)
