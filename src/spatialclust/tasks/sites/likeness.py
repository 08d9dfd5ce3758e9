"""How unlike two sites' series are: one less their correlation, drawn towards what their distance would suggest.

The best of many neighbours' correlations is partly luck, which later years do not repeat. The shorter the time that two
records share, the more of it is.
"""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from scipy.spatial.distance import cdist

from spatialclust.arrays import Bools, Floats, Ints
from spatialclust.distance.space import Space
from spatialclust.tasks.sites.correlations import among, paired
from spatialclust.work import blocks

_SHARE = 0.3
_HALF_TRUSTED = 30  # shared times
_SAMPLE = 1_000  # sites
_FEWEST_SHRUNK = 40  # sites; fewer say too little of what is usual
_BINS = 40
_MOST_AXES = 2_048  # times; longer series are folded for their sums of squares


@dataclass(frozen=True, eq=False)
class Likeness(Space):
    """A Space over the first `times` of the `scores`, in which only the sites that `count` are informed.

    `curve` gives the usual correlation by distance, and `trust` the share of a departure from it that is believed.
    The distances of any `attributes` are added, times `stretch`.
    """

    scores: Floats = field(kw_only=True)
    times: int = field(kw_only=True)
    counts: Bools = field(kw_only=True)
    points: Floats = field(kw_only=True)
    curve: Floats = field(kw_only=True)
    trust: float = field(kw_only=True)
    attributes: Space | None = field(kw_only=True)
    stretch: float = field(kw_only=True)

    @classmethod
    def of(
        cls, scores: Floats, times: int, counts: Bools, points: Floats, attributes: Space | None, edges: Ints
    ) -> Likeness:
        """Between neighbours, the attributes count as much as the series on average, times their mean weight."""
        known, stretch = scores[:, :times], 0.0
        if attributes is None:
            own = Space(known, known, ("number",) * times, np.ones(times), "correlation", "none")
        else:
            own, edges = attributes, edges[counts[edges].all(axis=1)]
            by_series = np.nansum(1 - paired(scores, edges[:, 0], edges[:, 1], slice(times)))
            stretch = attributes.weights.mean() * by_series / (attributes.between(*edges.T).sum() or 1.0)
        return cls(
            *(own.values, own.raw, own.kinds, own.weights, "correlation", own.scale),
            scores=scores,
            times=times,
            counts=counts,
            points=points,
            curve=_usual_correlations(scores, times, np.flatnonzero(counts), points),
            trust=1 - _SHARE if counts.sum() >= _FEWEST_SHRUNK and points.any() else 1.0,
            attributes=attributes,
            stretch=float(stretch),
        )

    @cached_property
    def informed(self) -> Bools:
        """Which sites count."""
        return self.counts

    @cached_property
    def n_variables(self) -> int:
        """The embedding's."""
        return int(self.embedding.shape[1])

    @cached_property
    def embedding(self) -> Floats:
        """The scores. Adding up a long series' times under random signs keeps its sums of squares, to about 1%."""
        known = self.scores[:, : self.times]
        if self.times <= _MOST_AXES:
            axes = known.astype(np.float64)
        else:
            axes, signs = np.zeros((len(known), 256)), np.random.default_rng(0).choice([-1, 1], self.times)
            for start, stop in blocks(self.times, axes.shape[1]):
                part = known[:, start:stop]
                axes[:, : stop - start] += np.where(np.isnan(part), 0, part) * signs[start:stop].astype(np.float32)
        if self.attributes is None:
            return axes
        return np.hstack([axes, self.attributes.embedding * self.stretch * np.sqrt(2 * self.times)])

    def take(self, rows: Ints) -> Likeness:
        """These sites. Row -1 has no values."""
        scores, attributes = self.scores[rows], self.attributes and self.attributes.take(rows)
        scores[rows < 0] = np.nan
        values, raw = (attributes.values, attributes.raw) if attributes else (scores[:, : self.times],) * 2
        counts, points = self.counts[rows] & (rows >= 0), self.points[rows]
        return replace(self, values=values, raw=raw, scores=scores, attributes=attributes, counts=counts, points=points)

    @property
    def unshrunk(self) -> Likeness:
        """With the correlations as they were measured."""
        return replace(self, trust=1.0)

    def between(self, first: Ints, second: Ints) -> Floats:
        """The distance of each pair, as if the two shared all their times. With none, it is the usual one."""
        usual = np.interp(np.linalg.norm(self.points[first] - self.points[second], axis=1), *self.curve)
        r = paired(self.scores, first, second, slice(self.times))
        distances = np.where(first == second, 0, 1 - np.where(np.isnan(r), usual, usual + self.trust * (r - usual)))
        return distances + self.stretch * self.attributes.between(first, second) if self.attributes else distances

    def matrix(self, rows: Ints | None = None, columns: Ints | None = None) -> Floats:
        """A new matrix of distances: among all sites, among `rows`, or from `rows` to `columns`."""
        rows = np.arange(len(self)) if rows is None else rows
        if columns is None:
            return among(self.scores, rows, self.times, self._tile)
        return self.between(np.repeat(rows, len(columns)), np.tile(columns, len(rows))).reshape(len(rows), -1)

    def _tile(self, r: Floats, shared: Floats, rows: Ints, columns: Ints) -> Floats:
        usual = np.interp(cdist(self.points[rows], self.points[columns]), *self.curve)
        length = shared / (shared + _HALF_TRUSTED) * (1 + _HALF_TRUSTED / self.times)
        distances = 1 - usual - self.trust * np.minimum(length, 1) * (r - usual)
        return np.asarray(
            distances + self.stretch * self.attributes.matrix(rows, columns) if self.attributes else distances
        )


def _usual_correlations(scores: Floats, times: int, sites: Ints, points: Floats) -> Floats:
    """Distances, and the mean correlation at each."""
    sample = sites[:: 1 + len(sites) // _SAMPLE]
    pairs = np.triu_indices(len(sample), 1)
    r = among(scores, sample, times, lambda r, shared, *_: np.where(shared >= min(times / 4, _HALF_TRUSTED), r, np.nan))
    apart, r = (each[pairs][~np.isnan(r[pairs])] for each in (cdist(points[sample], points[sample]), r))
    if not len(r):
        return np.zeros((2, 1))
    # Near pairs matter most, so their bins are the narrowest.
    ends = np.unique(np.geomspace(min(50, np.sqrt(len(r)) * 2, len(r)), len(r), _BINS).round().astype(int))
    bins = np.split(np.argsort(apart, kind="stable"), ends[:-1])
    return np.array([(apart[rows].mean(), r[rows].mean()) for rows in bins]).T
