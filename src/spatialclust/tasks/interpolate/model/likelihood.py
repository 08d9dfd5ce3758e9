"""The likelihood of a variogram, as a product of each node's given a few earlier ones (Vecchia 1988)."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from spatialclust.arrays import Bools, Floats, Ints
from spatialclust.kernel import kernel
from spatialclust.tasks.interpolate.model.survey import Survey, compasses
from spatialclust.tasks.interpolate.model.variogram import Variogram, covariance, table_position

_EARLIER = 15
_MOST_NODES = 1024
_LANES = 64  # nodes whose systems are solved side by side, so that the processor takes several at a stroke


def earlier_neighbours(points: Floats, rows: Ints) -> Ints:
    """For some nodes, the nearest of those that come before them in a fixed shuffle, or -1; and last, the node."""
    shuffled = np.random.default_rng(0).permutation(len(points))
    ranks = np.argsort(shuffled)[rows]
    found = np.full((len(rows), _EARLIER + 1), -1)
    found[:, -1] = rows
    start, stop = 0, 3 * _EARLIER
    while start < len(points):
        these, tree = np.flatnonzero((ranks >= start) & (ranks < stop)), KDTree(points[shuffled[:stop]])
        near = tree.query(points[rows[these]], list(range(1, min(3 * _EARLIER, tree.n) + 1)))[1]
        later = near >= ranks[these, None]
        first = np.argsort(later, axis=1, kind="stable")[:, :_EARLIER]
        found[these, : first.shape[1]] = np.take_along_axis(np.where(later, -1, shuffled[near]), first, axis=1)
        start, stop = stop, 2 * stop
    return found


@dataclass(frozen=True, eq=False)
class Likelihood:
    """The part that depends on the places alone. `members` has a column for each node that counts, which ends in it.

    `steps` leads from that node to each member: east, north and up. Near columns are near nodes.
    """

    members: Ints
    steps: Floats

    @classmethod
    def of(cls, survey: Survey, among: Bools | None = None) -> Likelihood:
        """Over a sample of all the nodes, or of some. Any node may be a neighbour."""
        rows = survey.spread_sample(_MOST_NODES, among)
        members, points = earlier_neighbours(survey.points, rows), survey.points
        steps = (points[members] - points[rows, None]) @ compasses(points[rows]).transpose(0, 2, 1)
        # An absent member is put so far from all others that it says nothing about them.
        steps[members < 0] = 1e9 * survey.extent * (1 + np.nonzero(members < 0)[1][:, None])
        return cls(np.ascontiguousarray(members.T), np.ascontiguousarray(steps.T))

    def __len__(self) -> int:
        return len(self.members[0])

    def gather(self, columns: Floats) -> Floats:
        """Columns of the nodes, at every member."""
        return np.ascontiguousarray(np.where(self.members >= 0, columns.T[:, self.members], 0.0))

    def contrasts(self, columns: Floats) -> Floats:
        """The same, less their mean over each node's members."""
        gathered, present = self.gather(columns), self.members >= 0
        return np.asarray((gathered - gathered.sum(axis=1, keepdims=True) / present.sum(axis=0)) * present)

    def surprises(self, variogram: Variogram, varying: Floats, gathered: Floats) -> tuple[Floats, Floats]:
        """What the earlier members fail to predict of each gathered column at each node, and its variance.

        `varying` holds the contrasts of covariates, each times the deviation of its slope from place to place.
        """
        size = len(self.members)
        features = np.concatenate([(variogram.stretch @ self.steps.reshape(3, -1)).reshape(self.steps.shape), varying])
        errors, variances = np.empty((len(gathered), len(self))), np.empty(len(self))
        factor, solved = np.empty((size, size, _LANES)), np.empty((size, _LANES))
        _condition(features, gathered, variogram.table(), variogram.nugget, factor, solved, errors, variances)
        return errors, variances


@kernel
def _condition(
    features: Floats,
    gathered: Floats,
    table: Floats,
    nugget: float,
    factor: Floats,
    solved: Floats,
    errors: Floats,
    variances: Floats,
) -> None:
    """Cholesky's factor for each node, whose last row is the node's own. The diagonal holds reciprocals."""
    size, total = features.shape[1], features.shape[2]
    for start in range(0, total, _LANES):
        stop = min(start + _LANES, total)
        lanes = stop - start
        for i in range(size):
            for j in range(i + 1):
                entry = factor[i, j]
                for lane in range(lanes):
                    entry[lane] = 0.0
                for axis in range(3):
                    first, second = features[axis, i, start:stop], features[axis, j, start:stop]
                    for lane in range(lanes):
                        entry[lane] += (first[lane] - second[lane]) ** 2
                for lane in range(lanes):
                    entry[lane] = table_position(entry[lane])
                for lane in range(lanes):
                    entry[lane] = covariance(table, entry[lane])
                for slope in range(3, len(features)):
                    first, second = features[slope, i, start:stop], features[slope, j, start:stop]
                    for lane in range(lanes):
                        entry[lane] += first[lane] * second[lane]
                for k in range(j):
                    for lane in range(lanes):
                        entry[lane] -= factor[i, k, lane] * factor[j, k, lane]
                if j < i:
                    for lane in range(lanes):
                        entry[lane] *= factor[j, j, lane]
                else:
                    for lane in range(lanes):
                        entry[lane] = 1.0 / np.sqrt(max(entry[lane], 0.0) + nugget)
        for column in range(len(gathered)):
            for i in range(size):
                given = gathered[column, i, start:stop]
                for lane in range(lanes):
                    solved[i, lane] = given[lane]
                for k in range(i):
                    for lane in range(lanes):
                        solved[i, lane] -= factor[i, k, lane] * solved[k, lane]
                for lane in range(lanes):
                    solved[i, lane] *= factor[i, i, lane]
            for lane in range(lanes):
                errors[column, start + lane] = solved[size - 1, lane] / factor[size - 1, size - 1, lane]
        for lane in range(lanes):
            variances[start + lane] = 1.0 / factor[size - 1, size - 1, lane] ** 2
