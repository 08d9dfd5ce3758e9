"""Locations with what is known at them, and the survey: the places that have a value."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from spatialclust.arrays import Bools, Floats, Ints


@dataclass(frozen=True, eq=False)
class Locations:
    """`points` has two columns on a plane, and three on the globe. `zones` is -1 where the zone is not known."""

    points: Floats
    covariates: Floats
    zones: Ints

    @classmethod
    def at(cls, points: Floats) -> Locations:
        """Locations of which nothing else is known."""
        return cls(points, np.empty((len(points), 0)), np.full(len(points), -1))

    def __len__(self) -> int:
        return len(self.points)

    def take(self, rows: Ints | Bools) -> Locations:
        """Some of the places."""
        return Locations(self.points[rows], self.covariates[rows], self.zones[rows])


@dataclass(frozen=True, eq=False)
class Survey:
    """All that a model may learn from: distinct places, and a value at each. A held-out place is absent from it.

    `rows` are the nodes' rows in the input. `categorical` says which covariates are codes of classes, and not amounts.
    """

    places: Locations
    values: Floats
    rows: Ints
    categorical: tuple[bool, ...] = ()
    _radii: dict[int, Floats] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.values)

    def take(self, rows: Ints | Bools) -> Survey:
        """The survey of some of the places."""
        return Survey(self.places.take(rows), self.values[rows], self.rows[rows], self.categorical)

    @property
    def points(self) -> Floats:
        """The nodes' positions."""
        return self.places.points

    @cached_property
    def tree(self) -> KDTree:
        """For finding neighbours."""
        return KDTree(self.points, leafsize=8)

    @cached_property
    def order(self) -> Ints:
        """The nodes along a path that keeps near ones together."""
        return np.asarray(KDTree(self.points, leafsize=1).indices)

    @property
    def extent(self) -> float:
        """The diagonal of the box round the nodes."""
        return float(np.linalg.norm(self.tree.maxes - self.tree.mins))

    @cached_property
    def spacing(self) -> float:
        """The usual distance between neighbouring nodes."""
        return float(np.median(self.nearest(self.points[self.spread_sample(1000)], 5)[0][:, -1]))

    def radii(self, count: int) -> Floats:
        """For each node, the distance within which it has so many others."""
        if count not in self._radii:
            self._radii[count] = self.tree.query(self.points, [min(count + 1, len(self))])[0][:, 0]
        return self._radii[count]

    def nearest(self, points: Floats, most: int) -> tuple[Floats, Ints]:
        """For each point, the distances to its nearest nodes and their numbers, nearest first."""
        most = min(most, len(self))
        distances, near = self.tree.query(points, most)
        return distances.reshape(-1, most), near.reshape(-1, most)

    def spread_sample(self, most: int, among: Bools | None = None) -> Ints:
        """At most so many nodes, taken evenly along `order`."""
        rows = self.order if among is None else self.order[among[self.order]]
        return np.asarray(rows[np.linspace(0, len(rows) - 1, min(most, len(rows))).astype(np.intp)])


def compasses(points: Floats) -> Floats:
    """For each point, the matrix that turns a step from it into its parts to the east, to the north and upward."""
    if points.shape[1] == 2:
        return np.broadcast_to(np.eye(3, 2), (len(points), 3, 2))
    lon, lat = np.arctan2(points[:, 1], points[:, 0]), np.arctan2(points[:, 2], np.hypot(points[:, 0], points[:, 1]))
    east = np.column_stack([-np.sin(lon), np.cos(lon), np.zeros(len(lon))])
    up = np.column_stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])
    return np.stack([east, np.cross(up, east), up], axis=1)
