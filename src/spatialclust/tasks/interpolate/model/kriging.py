"""Kriging of residuals, tile by tile.

Each neighbourhood may stray from the drift by slopes of its own. That is kriging with an external drift
whose coefficients lean on those of the whole survey, so that a few nodes cannot give a wild slope.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from spatialclust.arrays import Floats, Ints
from spatialclust.kernel import inline, kernel
from spatialclust.tasks.interpolate.model.neighbourhood import Tiles
from spatialclust.tasks.interpolate.model.survey import Survey, compasses
from spatialclust.tasks.interpolate.model.variogram import Variogram, covariance, table_position

NO_NODES = np.empty(0, dtype=np.intp)
_LANES = 64  # targets that are solved side by side


@dataclass(frozen=True, eq=False)
class Field:
    """What the drift leaves at the nodes, and how it varies.

    `features` has the nodes' positions, and then each covariate times the deviation of its slope.
    """

    survey: Survey
    features: Floats
    residuals: Floats
    variogram: Variogram


def krige(field: Field, tiles: Tiles, features: Floats, own: Ints) -> tuple[Floats, Floats]:
    """Residuals and their variances at targets. One whose `own` is a node's number is that node, left out."""
    variogram, size = field.variogram, tiles.near.shape[1]
    frames = np.ascontiguousarray(variogram.stretch @ compasses(tiles.centres))
    width = 3 + features.shape[1] - tiles.centres.shape[1]
    means, variances = np.zeros((2, len(features)))
    _krige(
        field.features,
        field.residuals,
        features,
        own,
        frames,
        tiles.near,
        tiles.starts,
        tiles.members,
        tiles.weights,
        variogram.table(),
        variogram.nugget,
        np.empty(features.shape[1]),
        np.empty((width, size)),
        np.empty((width, _LANES)),
        np.empty((size, size + 1)),
        np.empty((size, _LANES)),
        np.empty((2, _LANES)),
        means,
        variances,
    )
    return means, np.maximum(variances, 0)


@inline
def _place(features: Floats, row: int, origin: Floats, frame: Floats, local: Floats, slot: int) -> None:
    """A row in its tile's terms: three coordinates in ranges, then the covariates' contrasts."""
    dimensions = frame.shape[1]
    for axis in range(3):
        total = 0.0
        for other in range(dimensions):
            total += frame[axis, other] * (features[row, other] - origin[other])
        local[axis, slot] = total
    for column in range(dimensions, features.shape[1]):
        local[3 + column - dimensions, slot] = features[row, column] - origin[column]


@inline
def _covariances(
    nodes: Floats, node: int, others: Floats, count: int, table: Floats, nugget: float, row: Floats
) -> None:
    """Between a node and the first few others. Only one place with itself has the nugget."""
    x, y, z = nodes[0, node], nodes[1, node], nodes[2, node]
    for i in range(count):
        row[i] = table_position((others[0, i] - x) ** 2 + (others[1, i] - y) ** 2 + (others[2, i] - z) ** 2)
    for i in range(count):
        row[i] = covariance(table, row[i]) if row[i] > 0 else table[0] + nugget
    for term in range(3, len(nodes)):
        amount = nodes[term, node]
        for i in range(count):
            row[i] += amount * others[term, i]


@inline
def _eliminate(factor: Floats, i: int, rows: Floats, start: int, stop: int) -> None:
    """Take from a part of row i the rows before it, each times its entry in column i of the factor."""
    row = rows[i, start:stop]
    for k in range(0, i - 3, 4):  # four at a time, which saves loading and storing the row
        a, b, c, d = factor[k, i], factor[k + 1, i], factor[k + 2, i], factor[k + 3, i]
        first, second = rows[k, start:stop], rows[k + 1, start:stop]
        third, fourth = rows[k + 2, start:stop], rows[k + 3, start:stop]
        for j in range(stop - start):
            row[j] -= (a * first[j] + b * second[j]) + (c * third[j] + d * fourth[j])
    for k in range(i - i % 4, i):
        a, first = factor[k, i], rows[k, start:stop]
        for j in range(stop - start):
            row[j] -= a * first[j]


@kernel
def _krige(
    features: Floats,
    residuals: Floats,
    wanted: Floats,
    own: Ints,
    frames: Floats,
    near: Ints,
    starts: Ints,
    members: Ints,
    weights: Floats,
    table: Floats,
    nugget: float,
    origin: Floats,
    nodes: Floats,
    targets: Floats,
    factor: Floats,
    solved: Floats,
    sums: Floats,
    means: Floats,
    variances: Floats,
) -> None:
    """`factor` is Cholesky's, upper, with the residuals carried along as one more column.

    A node is left out by solving for a unit vector in place of its covariances (Dubrule 1983).
    """
    size = near.shape[1]
    for tile in range(len(near)):
        for column in range(len(origin)):
            origin[column] = 0.0
            for i in range(size):
                origin[column] += features[near[tile, i], column] / size
        for i in range(size):
            _place(features, near[tile, i], origin, frames[tile], nodes, i)
        for i in range(size):
            _covariances(nodes, i, nodes, size, table, 0.0, factor[i])
            factor[i, size] = residuals[near[tile, i]]
            _eliminate(factor, i, factor, i, size + 1)
            pivot = np.sqrt(max(factor[i, i], 0.0) + nugget)
            for j in range(i + 1, size + 1):
                factor[i, j] /= pivot
            factor[i, i] = pivot

        for start in range(starts[tile], starts[tile + 1], _LANES):
            lanes = min(_LANES, starts[tile + 1] - start)
            for lane in range(lanes):
                _place(wanted, members[start + lane], origin, frames[tile], targets, lane)
                sums[0, lane] = sums[1, lane] = 0.0
            for i in range(size):
                if len(own):
                    for lane in range(lanes):
                        solved[i, lane] = own[members[start + lane]] == near[tile, i]
                else:
                    _covariances(nodes, i, targets, lanes, table, nugget, solved[i])
                _eliminate(factor, i, solved, 0, lanes)
                inverse, residual = 1 / factor[i, i], factor[i, size]
                for lane in range(lanes):
                    solved[i, lane] *= inverse
                    sums[0, lane] += solved[i, lane] * residual
                    sums[1, lane] += solved[i, lane] ** 2
            for lane in range(lanes):
                target = members[start + lane]
                if len(own):
                    mean, variance = residuals[own[target]] - sums[0, lane] / sums[1, lane], 1 / sums[1, lane]
                else:
                    mean, variance = sums[0, lane], table[0] + nugget - sums[1, lane]
                    for term in range(3, len(targets)):
                        variance += targets[term, lane] ** 2
                means[target] += weights[start + lane] * mean
                variances[target] += weights[start + lane] * variance
