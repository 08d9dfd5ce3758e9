"""Estimating every site's anomalies from those of the kept sites.

This is linear regression on all the kept sites, with covariances that fade with distance on the map. Far sites'
chance correlations are what hold plain ridge regression back. The reach and the ridge are chosen on the last quarter of
the times.
"""

from __future__ import annotations

from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from spatialclust.arrays import Floats, Ints
from spatialclust.work import blocks, steps

_REACHES = (1.5, 3.0, 6.0, np.inf)  # times the usual distance to the third nearest kept site
_RIDGES = (0.003, 0.03, 0.3)
_WILD = 4.0  # standard deviations; one mistyped value must not set the weights
_JUDGES = 1_000  # sites that the settings are chosen on


@dataclass(frozen=True, eq=False)
class Estimator:
    """`history` has a row for each site and a column for each time. `points` are as `positions` gives them."""

    history: Floats
    points: Floats
    kept: Ints
    reach: float
    ridge: float

    @classmethod
    def fit(cls, history: Floats, points: Floats, kept: Ints) -> Estimator:
        """With the settings that best estimate the last quarter of the history from the rest."""
        points = pd.DataFrame(points).fillna(pd.DataFrame(points).mean()).fillna(0).to_numpy()
        spacing = float(np.median(KDTree(points[kept]).query(points, [min(3, len(kept))])[0])) or np.inf
        dropped = np.setdiff1d(np.arange(len(history)), kept)
        judges = dropped[np.lexsort(points[dropped].T)][:: 1 + len(dropped) // _JUDGES]
        early, late = np.split(_standard(history)[0], [3 * history.shape[1] // 4], axis=1)

        def error(setting: tuple[float, float]) -> float:
            estimates = cls(early, points, kept, *setting).estimate(late[kept], judges)
            return float(np.nansum((estimates - late[judges]) ** 2))

        settings = list(product(spacing * np.array(_REACHES), _RIDGES))
        return cls(history, points, kept, *min(steps("Fitting estimates", settings), key=error))

    def estimate(self, observed: Floats, rows: Ints) -> Floats:
        """These sites' series, from the kept sites' at the same times. NaN where none of those has a value."""
        scores, means, spreads = _standard(self.history)
        among = self._correlations(scores, self.kept)
        precision = np.linalg.inv(among + self.ridge * np.eye(len(among)))
        observed = np.where(spreads[self.kept] > 0, observed - means[self.kept], np.nan)
        loadings = _loadings(precision, observed / np.where(spreads[self.kept] > 0, spreads[self.kept], 1))
        estimates = np.empty((len(rows), observed.shape[1]))
        for start, stop in blocks(len(rows), 2**22 // len(self.kept)):
            estimates[start:stop] = self._correlations(scores, rows[start:stop]) @ loadings
        estimates[:, np.isnan(observed).all(axis=0)] = np.nan
        return np.asarray(means[rows] + spreads[rows] * estimates)

    def _correlations(self, scores: Floats, rows: Ints) -> Floats:
        """With the kept sites. A gap counts as zero, which keeps the matrix positive and shrinks a short overlap."""
        first, second = (np.nan_to_num(scores[part]) for part in (rows, self.kept))
        sizes = np.outer(np.linalg.norm(first, axis=1), np.linalg.norm(second, axis=1))
        fade = np.exp(-cdist(self.points[rows], self.points[self.kept], "sqeuclidean") / self.reach**2)
        return np.asarray(first @ second.T / np.where(sizes > 0, sizes, 1) * fade)


def _standard(history: Floats) -> tuple[Floats, Floats, Floats]:
    """Clipped z-scores along each row, and the means and standard deviations as columns."""
    count = np.count_nonzero(~np.isnan(history), axis=1, keepdims=True)
    with np.errstate(divide="ignore", invalid="ignore"):
        means = np.nansum(history, axis=1, keepdims=True) / count
        spreads = np.sqrt(np.nansum((history - means) ** 2, axis=1, keepdims=True) / count)
        return np.clip((history - means) / spreads, -_WILD, _WILD), means, spreads


def _loadings(precision: Floats, observed: Floats) -> Floats:
    """precision @ observed, with each gap filled by its expectation, which is the same as leaving that site out."""
    gaps = np.isnan(observed)
    loadings = precision @ np.nan_to_num(observed)
    for time in steps("Bridging gaps", np.flatnonzero(gaps.any(axis=0)).tolist()):
        absent = gaps[:, time]
        fill = np.linalg.solve(precision[np.ix_(absent, absent)], loadings[absent, time])
        loadings[:, time] -= precision[:, absent] @ fill
    return np.asarray(loadings)
