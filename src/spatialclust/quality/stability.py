"""How surely each node belongs to its cluster, and which nodes fit no cluster."""

from functools import partial

import numpy as np

from spatialclust.arrays import Bools, Floats, Ints
from spatialclust.quality.significance import Recluster
from spatialclust.search.bins import matched
from spatialclust.search.moments import Moments
from spatialclust.work import repeated

_FOLDS = 5


def resampled_agreement(recluster: Recluster, labels: Ints, resamples: int, seed: int) -> Floats:
    """The share of resamples that put each node in its own cluster. Each hides a fifth of the nodes' values."""
    seeds = np.random.SeedSequence([seed, 2]).spawn(resamples)
    votes = np.zeros((2, len(labels)))
    for agrees, shown in repeated("Resampling", partial(_resample, recluster, labels), seeds):
        votes += agrees & shown, shown
    with np.errstate(invalid="ignore"):
        return np.asarray(votes[0] / votes[1])


def _resample(recluster: Recluster, labels: Ints, seed: np.random.SeedSequence) -> tuple[Bools, Bools]:
    shown = np.random.default_rng(seed).permutation(len(labels)) >= len(labels) // _FOLDS
    again, _ = recluster(np.where(shown, np.arange(len(labels)), -1))
    return matched(again, labels)[again] == labels, shown


def outliers(moments: Moments, labels: Ints) -> Bools:
    """Nodes that are far from every cluster's centre: three quartile ranges beyond the members' upper quartile.

    A cluster of one is no centre, or the worst outliers would fit perfectly.
    """
    sizes = np.bincount(labels)
    alone, distances = sizes[labels] == 1, np.sqrt(moments.remoteness(labels))
    if alone.all():
        return np.zeros(len(labels), dtype=np.bool_)
    lower, upper = np.quantile(distances[~alone], [0.25, 0.75])
    fence = upper + 3 * (upper - lower) + 1e-9 * np.sqrt(moments.squares.mean())
    suspects = np.flatnonzero((distances > fence) | alone)
    for centre in moments.grouped(labels, len(sizes)).means[sizes > 1]:
        away = (moments.means[suspects] - centre) * moments.counts[suspects]
        suspects = suspects[np.einsum("ij,ij->i", away, away) > fence**2]
    return np.isin(np.arange(len(labels)), suspects)
