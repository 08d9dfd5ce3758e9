"""Where to predict: points, the cells of a grid, or polygons, each as the points that stand for it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import shapely

from spatialclust.arrays import Bools, Floats, Ints, Shapes, runs
from spatialclust.errors import InputError
from spatialclust.geometry.globe import polygons_of
from spatialclust.geometry.lengths import degrees_per_unit
from spatialclust.geometry.projection import reprojected
from spatialclust.nodes.model import Nodes
from spatialclust.tasks.interpolate.where.grid import MOST_CELLS, AlignedGrid
from spatialclust.tasks.positions import positions
from spatialclust.work import blocks

_PER_SPACING = 3  # points across the gap between two nodes
_FEWEST, _MOST = 49, 900  # points to a polygon
_MOST_ALONG = 100  # a thin polygon's outline
_MOST_TRIED = 40_000  # in the box round a thin polygon


@dataclass(frozen=True, eq=False)
class Targets:
    """`xy` has points in the nodes' CRS, and `owners` the number of the target that each stands for, rising.

    `areas` is the share of its polygon that each point has, or None if the targets are no polygons.
    """

    given: Nodes | AlignedGrid
    xy: Floats
    owners: Ints
    areas: Floats | None = None

    @classmethod
    def of(cls, given: Nodes | AlignedGrid, nodes: Nodes, spacing: float) -> Targets:
        """Targets without coordinates get no points. `spacing` is the usual distance between the nodes."""
        if isinstance(given, AlignedGrid):
            xy = reprojected(given.centres(), given.crs, nodes.crs or given.crs)
            found = cls(given, xy, np.arange(len(xy)))
        elif given.shapes is not None and (shapely.area(given.shapes) > 0).any():
            found = _within_polygons(given, nodes, spacing)
        else:
            found = cls(given, reprojected(given.xy, given.crs, nodes.crs), np.arange(len(given)))
        return found.where(~np.isnan(found.xy[:, 0]))

    @property
    def shape(self) -> tuple[int, ...]:
        """That of an array with a value for each target."""
        return self.given.shape if isinstance(self.given, AlignedGrid) else (len(self.given),)

    @property
    def noun(self) -> str:
        """What one target is called."""
        return "cell" if isinstance(self.given, AlignedGrid) else "point" if self.areas is None else "polygon"

    @property
    def table(self) -> Nodes | None:
        """The targets' own columns, if they have any."""
        return None if isinstance(self.given, AlignedGrid) else self.given

    @property
    def starts(self) -> Ints:
        """The first point of each target that has any."""
        return np.flatnonzero(np.diff(self.owners, prepend=-1))

    def where(self, kept: Bools) -> Targets:
        """With only some of the points."""
        if kept.all():
            return self
        return Targets(self.given, self.xy[kept], self.owners[kept], None if self.areas is None else self.areas[kept])


def _within_polygons(given: Nodes, nodes: Nodes, spacing: float) -> Targets:
    """A lattice over each polygon, finer than the nodes. Rows that are no polygons keep their one point."""
    assert given.shapes is not None
    parts, owners = polygons_of(given.shapes)
    areas, boxes = shapely.area(parts), shapely.bounds(parts)
    parts, owners, areas, boxes = (each[areas > 0] for each in (parts, owners, areas, boxes))
    low, high = (positions(nodes, reprojected(corner, given.crs, nodes.crs)) for corner in np.hsplit(boxes, 2))
    sides = boxes[:, 2:] - boxes[:, :2]
    scales = np.nan_to_num(np.linalg.norm(high - low, axis=1) / np.linalg.norm(sides, axis=1))
    totals = np.bincount(owners, areas)[owners]
    wanted = np.clip(totals * (scales * _PER_SPACING / spacing) ** 2, _FEWEST, _MOST)
    steps = np.sqrt(np.maximum(totals / wanted, sides.prod(axis=1) / _MOST_TRIED))
    if (areas / steps**2).sum() > MOST_CELLS:
        raise InputError(f"{len(given):,} polygons are too many to average over. Predict at their centres instead.")
    across = np.clip(np.round(sides / steps[:, None]), 1, _MOST_TRIED).astype(np.intp)
    along = np.clip(shapely.length(parts) / np.sqrt(totals / wanted), 1, _MOST_ALONG).astype(np.intp)
    found = [_lattice(parts[a:b], boxes[a:b], across[a:b], along[a:b], a) for a, b in blocks(len(parts), 200)]
    xy, part = (np.concatenate(each) for each in zip(*found, strict=True))
    shares = (areas / np.bincount(part))[part]
    if given.crs is not None and given.geographic:
        shares *= np.cos(np.radians(xy[:, 1] * degrees_per_unit(given.crs)))
    others = np.setdiff1d(np.arange(len(given)), owners)
    xy, owners = np.vstack([xy, given.xy[others]]), np.concatenate([owners[part], others])
    order, shares = np.argsort(owners, kind="stable"), np.append(shares, np.ones(len(others)))
    return Targets(given, reprojected(xy[order], given.crs, nodes.crs), owners[order], shares[order])


def _lattice(parts: Shapes, boxes: Floats, across: Ints, along: Ints, first: int) -> tuple[Floats, Ints]:
    """The centres of a box's cells that lie in its polygon, and each one's polygon.

    A polygon that is too thin for them has so many points `along` its outline instead.
    """
    part, number = runs(across.prod(axis=1))
    cells = np.column_stack(np.divmod(number, across[part, 1]))
    xy = boxes[part, :2] + (cells + 0.5) / across[part] * (boxes[:, 2:] - boxes[:, :2])[part]
    shapely.prepare(parts)
    inside = shapely.intersects_xy(parts[part], *xy.T)
    thin = np.bincount(part[inside], minlength=len(parts)) < along / 4
    inside &= ~thin[part]
    outlined, number = runs(along * thin)
    rings = shapely.get_exterior_ring(parts)[outlined]
    outline = shapely.line_interpolate_point(rings, (number + 0.5) / along[outlined], normalized=True)
    return np.vstack([xy[inside], shapely.get_coordinates(outline)]), first + np.concatenate([part[inside], outlined])
