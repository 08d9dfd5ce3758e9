"""Neighbourhoods: tiles of targets that share their nearest nodes, and fade into one another.

A moving window solves one system for each target, and jumps wherever a node enters it. Here one system serves a tile,
which is small beside its neighbourhood. Tiles overlap, and each one's weight falls smoothly to zero at its rim, so the
surface has no seams. The tiles are fixed by the nodes, so a prediction does not depend on what else is predicted.
"""

from __future__ import annotations

from dataclasses import dataclass
from itertools import product

import numpy as np

from spatialclust.arrays import Bools, Floats, Ints
from spatialclust.kernel import kernel
from spatialclust.tasks.interpolate.model.survey import Survey

NEIGHBOURS = 64
_RIM = 1.5  # how far a tile reaches from its centre, in its own half widths
_SMALL = 0.99  # the most that it may reach, in radii of its neighbourhood
_ROOT = 16  # the first tile's half width, in the nodes' extents; what lies beyond shares the tiles at its edge


@dataclass(frozen=True, eq=False)
class Tiles:
    """Tile t has the nodes `near[t]`, and the targets `members[starts[t] : starts[t + 1]]` with their `weights`.

    Each target's weights sum to 1.
    """

    centres: Floats
    near: Ints
    starts: Ints
    members: Ints
    weights: Floats

    @classmethod
    def over(cls, survey: Survey, points: Floats, neighbours: int = NEIGHBOURS) -> Tiles:
        """Squares, or cubes on the globe, are halved until they are small beside their neighbourhood."""
        n, dimensions = points.shape
        centres, half = (survey.tree.mins + survey.tree.maxes)[None] / 2, survey.extent / 2
        starts, members = np.array([0, n]), np.arange(n)
        if len(survey) <= neighbours:
            return cls(centres, np.arange(len(survey))[None], starts, members, np.ones(n))
        points = np.clip(points, centres - _ROOT * half, centres + _ROOT * half)
        half *= _ROOT
        corners = np.array(list(product((-1.0, 1.0), repeat=dimensions)))
        parents, done = np.array([0]), []
        while len(parents):
            half /= 2
            centres = (centres[parents, None] + half * corners).reshape(-1, dimensions)
            spans = np.repeat(np.column_stack([starts[parents], starts[parents + 1]]), len(corners), axis=0)
            room = int((spans[:, 1] - spans[:, 0]).sum())
            starts, inside, weights = np.zeros(len(centres) + 1, np.intp), np.empty(room, np.intp), np.empty(room)
            _share_out(points, members, spans, centres, half, starts, inside, weights)
            members, counts = inside[: starts[-1]], np.diff(starts)
            held = np.flatnonzero(counts)
            distances, near = survey.nearest(centres[held], neighbours)
            small = _RIM * half * np.sqrt(dimensions) <= _SMALL * distances[:, -1]
            leaves, parents = held[small], held[~small]
            kept = np.repeat(np.isin(np.arange(len(centres)), leaves, kind="table"), counts)
            done.append((centres[leaves], near[small], counts[leaves], members[kept], weights[: len(kept)][kept]))
        centres, near, counts, members, weights = (np.concatenate(part) for part in zip(*done, strict=True))
        starts = np.concatenate([[0], np.cumsum(counts)])
        return cls(centres, near, starts, members, weights / np.bincount(members, weights)[members])

    def of(self, wanted: Bools) -> Tiles:
        """The tiles of some of the targets, which are numbered anew."""
        if wanted.all():
            return self
        kept = wanted[self.members]
        counts = np.add.reduceat(kept, self.starts[:-1], dtype=np.intp)
        held, members = counts > 0, (np.cumsum(wanted) - 1)[self.members[kept]]
        starts = np.concatenate([[0], np.cumsum(counts[held])])
        return Tiles(self.centres[held], self.near[held], starts, members, self.weights[kept])

    def sums(self, points: Floats, nodes: Floats, amounts: Floats, radii: Floats) -> Floats:
        """At the targets, the weighted sum of the nodes' amounts, and then that of the weights.

        A node weighs (1 + (distance / its radius)²)⁻⁴, but nothing at its own place.
        """
        sums, batch = np.zeros((2, len(points))), np.zeros((5, int(np.diff(self.starts).max())))
        _smooth(nodes, amounts, radii, points, self.near, self.starts, self.members, self.weights, batch, sums)
        return sums


@kernel
def _share_out(
    points: Floats,
    members: Ints,
    spans: Ints,
    centres: Floats,
    half: float,
    starts: Ints,
    inside: Ints,
    weights: Floats,
) -> None:
    """Give each tile those of its parent's members that it reaches, with a weight that fades over the overlap."""
    filled, fade = 0, 1 / (2 * (_RIM - 1) * half)
    for tile in range(len(centres)):
        for slot in range(spans[tile, 0], spans[tile, 1]):
            member, weight = members[slot], 1.0
            for axis in range(points.shape[1]):
                depth = min(max((_RIM * half - abs(points[member, axis] - centres[tile, axis])) * fade, 0.0), 1.0)
                weight *= depth * depth * (3 - 2 * depth)
            if weight > 0:
                inside[filled], weights[filled] = member, weight
                filled += 1
        starts[tile + 1] = filled


@kernel
def _smooth(
    nodes: Floats,
    amounts: Floats,
    radii: Floats,
    points: Floats,
    near: Ints,
    starts: Ints,
    members: Ints,
    weights: Floats,
    batch: Floats,
    sums: Floats,
) -> None:
    """Weighted sums of the amounts, and of the weights. `batch` has a tile's three coordinates, then its two sums."""
    dimensions = points.shape[1]
    for tile in range(len(near)):
        start, count = starts[tile], starts[tile + 1] - starts[tile]
        for i in range(count):
            for axis in range(dimensions):
                batch[axis, i] = points[members[start + i], axis]
            batch[3, i] = batch[4, i] = 0.0
        for node in near[tile]:
            x, y, z = nodes[node, 0], nodes[node, 1], nodes[node, 2] if dimensions == 3 else 0.0
            amount, area = amounts[node], radii[node] ** 2
            for i in range(count):
                squared = (batch[0, i] - x) ** 2 + (batch[1, i] - y) ** 2 + (batch[2, i] - z) ** 2
                weight = (area / (area + squared)) ** 4 * (squared > 0)
                batch[3, i] += weight * amount
                batch[4, i] += weight
        for i in range(count):
            sums[0, members[start + i]] += weights[start + i] * batch[3, i]
            sums[1, members[start + i]] += weights[start + i] * batch[4, i]
