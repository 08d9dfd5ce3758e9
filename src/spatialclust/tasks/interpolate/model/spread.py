"""The spread: how large the errors really are about each place, and what shape they have.

Kriging's variance knows only how far the nodes are. Each node is therefore left out in turn, and the variance is scaled
by the errors that this makes nearby.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from spatialclust.arrays import Floats
from spatialclust.tasks.interpolate.model.neighbourhood import NEIGHBOURS, Tiles
from spatialclust.tasks.interpolate.model.survey import Survey
from spatialclust.tasks.interpolate.model.variogram import Variogram

MOST_TRIED = 2000  # nodes on which the width and the prior are chosen
_WIDTHS = (15, 40)  # nodes within a radius
_PRIORS = (0.3, 1.5, 6.0)
_CALMEST = 1e-4  # of the usual square
_CLOSE = 12  # nodes whose errors are tied to one another's
_CLOSEST_TIE = 0.98
_NORMAL = 100  # the normal shape counts as this many errors
SCORES = np.linspace(-3.5, 3.5, 29)
"""Normal scores, at which the shape of the errors is held."""


@dataclass(frozen=True, eq=False)
class Spread:
    """`squares` are the nodes' squared errors over their variances, and count within about `radii` of each node.

    The `usual` square counts as `prior` nodes more. Without radii, it holds everywhere. `shape` has the
    quantiles, at `SCORES`, of the errors that are left after this scaling. `tried_scales` are the scales at the nodes
    that the radii were chosen on, each as if that node had never been measured.
    """

    points: Floats
    squares: Floats
    usual: float
    shape: Floats
    radii: Floats | None = None
    prior: float = 0.0
    tried_scales: Floats | float = 1.0

    @classmethod
    def even(cls, survey: Survey, errors: Floats) -> Spread:
        """One scale everywhere, from each node's error over its deviation."""
        usual = float(np.mean(errors**2)) or 1.0
        return cls(survey.points, errors**2, usual, _shape(errors / np.sqrt(usual)))

    @classmethod
    def local(cls, survey: Survey, errors: Floats, variogram: Variogram) -> Spread:
        """A smooth scale, over as many nodes as best foretell each node's error from the others'."""
        usual, rows = float(np.mean(errors**2)) or 1.0, np.sort(survey.spread_sample(MOST_TRIED))
        distances, near = survey.nearest(survey.points[rows], NEIGHBOURS)
        squares = _without_the_first(errors[near], variogram.covariances(survey.points[near[:, :_CLOSE]])) ** 2
        trials = []
        for radii in map(survey.radii, _WIDTHS):
            weights = (1 + (distances / radii[near])[:, 1:] ** 2) ** -4
            for prior in _PRIORS:
                deviations = np.sqrt(_leaning((weights * squares).sum(axis=1), weights.sum(axis=1), usual, prior))
                scaled = errors[rows] / deviations
                # Laplace's likelihood, which one wild error does not rule.
                cost = np.log(deviations).mean() + np.log(np.abs(scaled).mean() or 1.0)
                trials.append((cost, deviations, radii, prior))
        _, deviations, radii, prior = min(trials, key=lambda trial: trial[0])
        return cls(survey.points, errors**2, usual, _shape(errors[rows] / deviations), radii, prior, deviations**2)

    def scales(self, tiles: Tiles, points: Floats) -> Floats:
        """What to multiply the variances at these points by. A node's own error does not count at the node."""
        if self.radii is None:
            return np.full(len(points), self.usual)
        total, weight = tiles.sums(points, self.points, self.squares, self.radii)
        return _leaning(total, weight, self.usual, self.prior)


def _leaning(total: Floats, weight: Floats, usual: float, prior: float) -> Floats:
    """A local mean square, drawn toward the usual one by ratio, so that rough places do not swamp the calm ones."""
    ratios = np.maximum(total / (weight * usual + 1e-300), _CALMEST)
    return np.asarray(usual * ratios ** (weight / (weight + prior)))


def _without_the_first(errors: Floats, covariances: Floats) -> Floats:
    """In each row, the errors that the other nodes would have had if the first had never been measured.

    Near nodes are predicted from one another, so their errors as they stand would give the first one's away.
    """
    precision = np.linalg.inv(covariances)
    diagonal = np.sqrt(np.einsum("nii->ni", precision))
    tie = np.clip(precision[:, 0] / (diagonal[:, :1] * diagonal), -_CLOSEST_TIE, _CLOSEST_TIE)[:, 1:]
    others, close = errors[:, 1:].copy(), slice(tie.shape[1])
    others[:, close] = (others[:, close] - tie * errors[:, :1]) / np.sqrt(1 - tie**2)
    return np.asarray(others)


def _shape(errors: Floats) -> Floats:
    """The quantiles at `SCORES` of standardised errors. Few errors say little, so they lean on the normal's."""
    n = len(errors)
    seen = ndtri((np.arange(n) + 0.5) / n)
    ordered = np.sort(errors - errors.mean())
    deviation = ordered.std()
    within = np.clip(SCORES, seen[0], seen[-1])
    own = np.interp(within, seen, ordered) + deviation * (SCORES - within)
    trust = n / (n + _NORMAL)
    return np.asarray(trust * own + (1 - trust) * deviation * SCORES)
