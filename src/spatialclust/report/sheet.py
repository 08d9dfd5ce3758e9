"""The flat sheet that the report's map is drawn on, and shapes as whole numbers on it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import shapely

from spatialclust.arrays import Floats, Shapes
from spatialclust.geometry.globe import polygons_of
from spatialclust.geometry.projection import Projection

if TYPE_CHECKING:
    from pyproj import CRS

ACROSS = 1_000_000  # positions are whole numbers, with this many across the map
_MOST_VERTICES = 60_000


@dataclass(frozen=True, eq=False)
class MapSheet:
    """A projection, and the corners of the map in it."""

    projection: Projection
    low: Floats
    high: Floats

    @property
    def step(self) -> float:
        """The projected length from one whole number to the next."""
        return float((self.high - self.low).max()) / ACROSS

    def whole(self, projected: Floats) -> Floats:
        """Projected points as whole numbers."""
        return np.asarray(((projected - self.low) / self.step).round())

    def in_own_crs(self, xy: Floats, crs: CRS | None) -> Floats:
        """Another layer's coordinates, in the CRS that the projection takes."""
        from pyproj import Transformer

        if crs is None or self.projection.crs is None or crs == self.projection.crs:
            return xy
        return np.column_stack(Transformer.from_crs(crs, self.projection.crs, always_xy=True).transform(*xy.T))

    def polygons(self, shapes: Shapes) -> list[list[Any]]:
        """Each projected polygon as its shape's position and then its rings, simplified until they are few enough.

        A ring is a list of x and a list of y.
        """
        parts, source = polygons_of(shapes)
        for tolerance in self.step * 4.0 ** np.arange(1, 8):
            if shapely.get_num_coordinates(parts).sum() <= _MOST_VERTICES:
                break
            parts, kept = polygons_of(shapely.simplify(parts, tolerance, preserve_topology=False))
            source = source[kept]
        polygons: list[list[Any]] = [[shape] for shape in source.tolist()]
        for ring, part in zip(*shapely.get_rings(parts, return_index=True), strict=True):
            polygons[part].append(self.whole(shapely.get_coordinates(ring)).astype(np.int64).T.tolist())
        return polygons
