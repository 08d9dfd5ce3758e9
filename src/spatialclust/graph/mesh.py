"""Delaunay triangles of distinct locations in the plane, and what is judged on triangles."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pythoncdt

from spatialclust.arrays import Bools, Floats, Ints
from spatialclust.kernel import kernel

_OBTUSE = -1e-6  # the cosine below which an angle is obtuse, clear of a grid's right angles
_TIED = 0.02  # in cosines, about a degree: room for a grid's rounded coordinates
_SQUARE = 0.2  # a cosine; cells that are bounded by meridians are not quite rectangles
_SAMPLE = 1_000  # triangles


@dataclass(frozen=True, eq=False)
class Mesh:
    """Triangles on `points`, or a `chain` of edges where the points lie on a line.

    Side i of a triangle runs from corner i to the next. `across` holds the triangle beyond each side, or -1.
    """

    points: Floats
    corners: Ints = field(default_factory=lambda: np.empty((0, 3), dtype=np.int32))
    across: Ints = field(default_factory=lambda: np.empty((0, 3), dtype=np.int32))
    chain: Ints | None = None

    @classmethod
    def along(cls, points: Floats, positions: Floats) -> Mesh:
        """The chain through points in order of their positions on a line."""
        order = np.argsort(positions, kind="stable")
        return cls(points, chain=np.column_stack([order[:-1], order[1:]]))

    @cached_property
    def _sides(self) -> Ints:
        """One side for each edge, as 3 × triangle + side."""
        return np.flatnonzero(self.across < np.arange(len(self.across), dtype=np.int32)[:, None])

    @cached_property
    def edges(self) -> Ints:
        """Each edge once."""
        if self.chain is not None:
            return self.chain
        return np.column_stack([self.corners.take(self._sides), np.roll(self.corners, -1, axis=1).take(self._sides)])

    def slivers(self) -> Bools:
        """The edges that trimming removes: outer ones that face an obtuse angle, again and again."""
        if self.chain is not None:
            return np.zeros(len(self.chain), dtype=np.bool_)
        outer = np.flatnonzero(self.across < 0)
        stack = np.empty(self.across.size, dtype=np.int64)
        stack[: len(outer)] = outer
        peeled = np.zeros(self.across.shape, dtype=np.bool_)
        _peel(self.points, self.corners, self.across, stack, len(outer), peeled)
        return peeled.take(self._sides)

    def diagonals(self) -> Bools:
        """On a regular grid, the edges between cells that meet only at a corner. Elsewhere, none.

        Each is the longest side of a triangle, so the graph stays connected without them.
        """
        none = np.zeros(len(self.edges), dtype=np.bool_)
        sample = np.arange(0, len(self.corners), 1 + len(self.corners) // _SAMPLE)
        if not len(sample) or self._halves(sample)[2].mean() <= 0.5:
            return none
        side, cosine, tied = self._halves(np.arange(len(self.corners)))
        triangles = np.flatnonzero(tied | (np.abs(cosine) < _TIED))
        marked = np.zeros((len(self.corners) + 1, 3), dtype=np.bool_)  # -1 writes to the last: no triangle
        marked[triangles, side[triangles]] = True
        beyond = self.across[triangles, side[triangles]]
        marked[beyond, (self.across[beyond] == triangles[:, None]).argmax(axis=1)] = True
        return marked.take(self._sides)

    def _halves(self, triangles: Ints) -> tuple[Ints, Floats, Bools]:
        """Each triangle's longest side, the cosine that faces it, and whether it is half of a rectangle."""
        side, cosine = self._widest(triangles)
        beyond = self.across[triangles, side]
        back, its_cosine = self._widest(beyond)
        paired = (beyond >= 0) & (self.across[beyond, back] == triangles)
        return side, cosine, paired & (np.abs(cosine) < _SQUARE) & (np.abs(cosine + its_cosine) < _TIED)

    def _widest(self, triangles: Ints) -> tuple[Ints, Floats]:
        squared = self._squared_sides(self.corners[triangles])
        short, middle, long = np.sort(squared, axis=0)
        return squared.argmax(axis=0), (short + middle - long) / (2 * np.sqrt(short * middle))

    def _squared_sides(self, corners: Ints) -> Floats:
        a, b, c = (self.points.take(corner, axis=0) for corner in corners.T)
        return np.array([np.einsum("ij,ij->i", side, side) for side in (b - a, c - b, a - c)])

    def thin(self, min_angle: float) -> Bools:
        """The edges whose triangles all have an angle under `min_angle` degrees."""
        if self.chain is not None:
            return np.zeros(len(self.chain), dtype=np.bool_)
        short, middle, long = np.sort(self._squared_sides(self.corners), axis=0)
        cosine = (middle + long - short) / (2 * np.sqrt(middle * long))
        thin = np.append(cosine > np.cos(np.radians(min_angle)) + 1e-12, True)  # -1 reads the last: no triangle
        return np.asarray(thin[self._sides // 3] & thin[self.across.take(self._sides)])


def plane_mesh(points: Floats) -> Mesh:
    """The Delaunay triangulation of finite, distinct points."""
    offsets = points - points[0]
    squared = np.einsum("ij,ij->i", offsets, offsets)
    dx, dy = offsets[squared.argmax()]
    # Points on a sloping line miss it by their rounding, which exact predicates would take for triangles.
    rounding = 4 * np.spacing(np.abs(points).max()) * np.sqrt(squared.max())
    if np.abs(offsets[:, 0] * dy - offsets[:, 1] * dx).max() <= rounding + 1e-12 * squared.max():
        return Mesh.along(points, offsets[:, 0] * dx + offsets[:, 1] * dy)
    return Mesh(points, *triangulate(points))


def triangulate(points: Floats) -> tuple[Ints, Ints]:
    """Anticlockwise corners, and the triangles across each side."""
    mesh = pythoncdt.Triangulation(
        pythoncdt.VertexInsertionOrder.AUTO, pythoncdt.IntersectingConstraintEdges.NOT_ALLOWED, 0.0
    )
    mesh.insert_vertices(np.ascontiguousarray(points))  # type: ignore[call-overload]
    mesh.erase_super_triangle()
    triangles = mesh.triangles_array(copy=False)
    return triangles["vertices"].astype(np.int32), triangles["neighbors"].astype(np.int32)  # "none" wraps to -1


@kernel
def _peel(points: Floats, corners: Ints, across: Ints, stack: Ints, size: int, peeled: Bools) -> None:
    # A triangle has one obtuse angle at most, so the order of peeling cannot change the result.
    while size:
        size -= 1
        triangle, side = stack[size] // 3, stack[size] % 3
        a, b, apex = corners[triangle, side], corners[triangle, (side + 1) % 3], corners[triangle, (side + 2) % 3]
        dot, to_a, to_b = 0.0, 0.0, 0.0
        for axis in range(points.shape[1]):
            u, v = points[a, axis] - points[apex, axis], points[b, axis] - points[apex, axis]
            dot, to_a, to_b = dot + u * v, to_a + u * u, to_b + v * v
        if dot >= _OBTUSE * np.sqrt(to_a * to_b):
            continue
        peeled[triangle, side] = True
        for other in range(3):
            beyond = across[triangle, other]
            for back in range(3):
                if beyond >= 0 and across[beyond, back] == triangle:
                    if other == side:
                        peeled[beyond, back] = True
                    else:
                        stack[size] = 3 * beyond + back
                        size += 1
