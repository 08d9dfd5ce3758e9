"""Estimating a site's anomalies from those of the kept sites around it.

This is ridge regression on the nearest kept sites, with covariances that fade with distance on the map: far sites'
chance correlations are what hold plain regression back. The reach and the ridge are chosen on the last quarter of the
known times.
"""

from __future__ import annotations

from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from spatialclust.arrays import Floats, Ints
from spatialclust.kernel import inline, kernel
from spatialclust.work import blocks, in_parallel

_NEIGHBOURS = 16
_REACHES = (1.5, 3.0, 6.0, np.inf)  # times the distance to the third nearest kept site
_RIDGES = (0.003, 0.03, 0.3)
_FAR_OUT = 4.0  # standard deviations; one storm must not set the weights
_JUDGED = 2**17  # values that the settings are chosen on
_GROUP = 64  # sites that share their neighbours' products


@dataclass(frozen=True, eq=False)
class Regression:
    """`history` has a row of anomalies for each site. `points` are as `positions` gives them, without gaps."""

    history: Floats
    points: Floats
    kept: Ints
    reach: float
    ridge: float

    @classmethod
    def fit(cls, history: Floats, points: Floats, kept: Ints) -> Regression:
        """With the settings that best estimate the last quarter of the history from the rest."""
        dropped, cut = np.setdiff1d(np.arange(len(history)), kept), 3 * history.shape[1] // 4
        groups = [dropped[start:stop] for start, stop in blocks(len(dropped), _GROUP // 4)]
        judges = groups[:: 1 + len(dropped) * (history.shape[1] - cut) // _JUDGED]
        settings = list(product(_REACHES, _RIDGES))

        def errors(sites: Ints) -> list[float]:
            around = _Around.of(history[:, :cut], points, kept, sites)
            observed, truth = (np.clip(history[rows, cut:], -_FAR_OUT, _FAR_OUT) for rows in (around.kept, sites))
            return [float(np.nansum((around.estimate(observed, *each) - truth) ** 2)) for each in settings]

        best = int(np.argmin(np.sum(in_parallel("Fitting estimates", errors, judges), axis=0)))
        return cls(history, points, kept, *settings[best])

    def estimate(self, observed: Floats, sites: Ints) -> Floats:
        """These sites' anomalies, from the kept sites' rows of `observed`. NaN where none nearby has a value.

        It is quickest for sites that come in their order on the map.
        """
        estimates = np.empty((len(sites), observed.shape[1]), dtype=np.float32)

        def fill(block: tuple[int, int]) -> None:
            around = _Around.of(self.history, self.points, self.kept, sites[slice(*block)])
            estimates[slice(*block)] = around.estimate(observed[around.kept], self.reach, self.ridge)

        in_parallel("Estimating", fill, blocks(len(sites), _GROUP))
        return estimates


@dataclass(frozen=True, eq=False)
class _Around:
    """For each of some sites, its `nearest` among the `kept` sites that any of them uses.

    `correlations` and `distances` are among those nearest and then the site itself. The third nearest is 1 away.
    """

    kept: Ints
    nearest: Ints
    correlations: Floats
    distances: Floats

    @classmethod
    def of(cls, history: Floats, points: Floats, kept: Ints, sites: Ints) -> _Around:
        apart, found = KDTree(points[kept]).query(points[sites], range(1, min(_NEIGHBOURS, len(kept)) + 1))
        used, nearest = np.unique(kept[found], return_inverse=True)
        rows, members = np.append(used, sites), np.column_stack([nearest, len(used) + np.arange(len(sites))])
        # A gap counts as zero, which keeps the matrix positive and shrinks a short overlap.
        scores = np.clip(history[rows], -_FAR_OUT, _FAR_OUT)
        scores[np.isnan(scores)] = 0
        products = (scores @ scores.T).astype(np.float64)
        sizes = np.sqrt(np.maximum(np.diag(products), 1e-9))
        pairs = members[:, :, None], members[:, None, :]
        third = apart[:, min(2, len(kept) - 1), None, None]
        distances = cdist(points[rows], points[rows])[pairs] / np.where(third > 0, third, np.inf)
        return cls(used, nearest, (products / np.outer(sizes, sizes))[pairs], distances)

    def estimate(self, observed: Floats, reach: float, ridge: float) -> Floats:
        faded, count = self.correlations * np.exp(-((self.distances / reach) ** 2)), self.nearest.shape[1]
        precisions = np.linalg.inv(faded[:, :-1, :-1] + ridge * np.eye(count))
        weights = np.einsum("sij,sj->si", precisions, faded[:, -1, :-1])
        estimates, by_time = np.empty((len(weights), observed.shape[1])), np.ascontiguousarray(observed.T, np.float32)
        weights[~weights.any(axis=1)] = np.nan  # the site shares no history with any that is near
        _combine(by_time, self.nearest, weights, precisions, np.empty((count + 1, count)), estimates)
        return estimates


@kernel
def _combine(
    observed: Floats, nearest: Ints, weights: Floats, precisions: Floats, scratch: Floats, estimates: Floats
) -> None:
    """Weighted sums of each site's nearest. The weights are mended whenever the gaps among those change."""
    count = nearest.shape[1]
    for site in range(len(nearest)):
        near, mended, mended_for = nearest[site], scratch[count], -1
        for time in range(len(observed)):
            values, gaps = observed[time], 0
            for i in range(count):
                gaps |= np.isnan(values[near[i]]) << i
            if gaps != mended_for:
                _leave_out(gaps, weights[site], precisions[site], scratch)
                mended_for = gaps
            total = 0.0
            for i in range(count):
                total += 0.0 if gaps >> i & 1 else mended[i] * values[near[i]]
            estimates[site, time] = total if gaps + 1 < 1 << count else np.nan


@inline
def _leave_out(gaps: int, weights: Floats, precision: Floats, scratch: Floats) -> None:
    """Put the weights without the sites whose bits are set in the last row of `scratch`, by Gaussian elimination."""
    count = len(weights)
    for row in range(count + 1):
        if row == count or gaps >> row & 1:
            source = weights if row == count else precision[row]
            for i in range(count):
                scratch[row, i] = source[i]
    for pivot in range(count):
        for row in range(pivot + 1, count + 1 if gaps >> pivot & 1 else 0):
            if row == count or gaps >> row & 1:
                share = scratch[row, pivot] / scratch[pivot, pivot]
                for i in range(count):
                    scratch[row, i] -= share * scratch[pivot, i]
