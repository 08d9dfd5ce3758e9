"""Correlations, drawn towards what their distance on the map would lead one to expect.

The best of many neighbours' correlations is partly luck, which later years do not repeat.
"""

from __future__ import annotations

from dataclasses import dataclass, field, fields, replace

import numpy as np

from spatialclust.arrays import Floats, Ints
from spatialclust.clustering.job import Job
from spatialclust.distance.metrics import Pairs
from spatialclust.distance.space import Space
from spatialclust.tasks.positions import positions

_SHARE = 0.3
_SAMPLE = 1_000  # sites
_BINS = 40


def shrunk(job: Job) -> Job:
    """The job with its correlation distances shrunk, if it has those, coordinates and sites enough."""
    space, points = job.space, np.asfortranarray(positions(job.nodes)[job.order])
    sample = np.flatnonzero(space.informed)[:: 1 + len(space) // _SAMPLE]
    if space.metric != "correlation" or np.isnan(points).any() or len(sample) < _BINS:
        return job
    pairs = np.triu_indices(len(sample), 1)
    apart, unlike = _apart(points, Pairs(sample, sample, outer=True))[pairs], space.matrix(sample)[pairs]
    # Near pairs matter most, so their bins are the narrowest.
    bins = np.split(np.argsort(apart, kind="stable"), np.unique(np.geomspace(50, len(apart), _BINS).astype(int))[:-1])
    curve = np.array([(apart[rows].mean(), unlike[rows].mean()) for rows in bins]).T
    own = {each.name: getattr(space, each.name) for each in fields(Space)}
    return replace(job, space=_ShrunkSpace(**own, points=points, curve=curve))


@dataclass(frozen=True, eq=False)
class _ShrunkSpace(Space):
    points: Floats = field(kw_only=True)
    curve: Floats = field(kw_only=True)

    def take(self, rows: Ints) -> Space:
        taken = super().take(rows)
        assert isinstance(taken, _ShrunkSpace)
        return replace(taken, points=self.points[rows])

    def _measure(self, pairs: Pairs) -> Floats:
        expected = np.interp(_apart(self.points, pairs), self.curve[0], self.curve[1])
        expected[(pairs.first[:, None] if pairs.outer else pairs.first) == pairs.second] = 0
        return np.asarray((1 - _SHARE) * super()._measure(pairs) + _SHARE * expected)


def _apart(points: Floats, pairs: Pairs) -> Floats:
    return np.asarray(np.sqrt(sum(np.subtract(*pairs.ends(axis)) ** 2 for axis in points.T)))
