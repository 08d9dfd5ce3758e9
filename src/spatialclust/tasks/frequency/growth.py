"""A region's growth curve, its sites' quantiles, and their bounds (Hosking and Wallis 1997, sections 6.2 and 6.4).

A site's quantile is its mean times a growth factor. The bounds come from repeating the whole analysis on made-up
regions that are as heterogeneous as the real one, and whose sites share their years as closely.

Stretching a site's values about their mean changes their L-CV and leaves their shape alone. That is how made-up sites
are made to differ, and how a real site's own L-CV is blended into its region's curve.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import ndtri
from scipy.stats import rankdata

from spatialclust.arrays import Floats, Ints
from spatialclust.tasks.frequency.distributions import DISTRIBUTIONS, kurtoses
from spatialclust.tasks.frequency.kappa import Kappa
from spatialclust.tasks.frequency.lmoments import ratios_of
from spatialclust.tasks.frequency.simulation import Dependence, simulate

_ELASTICITY = 2.5  # a tail that is 1% heavier makes a rare quantile's error about so many percent larger
_WIDEST = 1.4


@dataclass(frozen=True, eq=False)
class Pooling:
    """How one region's records are pooled.

    Unless its `distribution` was `given`, the made-up regions come from the wider kappa family, so that the bounds
    allow for a wrong choice. With `blend`, each site's own L-CV counts for as much as the differences between the
    sites are real (empirical Bayes).
    """

    distribution: str
    given: bool
    blend: bool
    level: float
    seed: int


@dataclass(frozen=True, eq=False)
class Growth:
    """Growth factors, each with its lower and its upper bound along the first axis.

    `region` is 3 × probabilities, and `sites` 3 × sites × probabilities. `own_weights` is what each site's own L-CV
    counted for, from 0 to 1.
    """

    region: Floats
    sites: Floats
    own_weights: Floats


def fit_growth(
    lengths: Ints, ratios: Floats, tie: Dependence | None, wanted: Floats, drawn: Floats, how: Pooling
) -> Growth:
    """The curves of one region, from its sites' record lengths and their sites × 3 L-moment ratios.

    The sites' are at the `wanted` probabilities. The region's goes on to those that are `drawn` in a plot.
    """
    probabilities = np.append(wanted, drawn)
    random, distribution = np.random.default_rng(how.seed), DISTRIBUTIONS[how.distribution]
    l_cv, skewness, kurtosis = np.average(ratios, axis=0, weights=lengths)
    parent = Kappa.fit(l_cv, skewness, float(distribution.kurtosis(skewness)) if how.given else kurtosis)
    moments = simulate(parent.quantile, lengths, random, tie)
    chance = _departures(moments[1] / moments[0], lengths) ** 2

    true_stretches = _made_up_stretches(_departures(ratios[:, 0], lengths) ** 2, chance, lengths, random)
    moments = moments * true_stretches
    moments[0] += 1 - true_stretches
    made_up = ratios_of(moments)

    def blended(own: Floats) -> tuple[Floats, Floats]:
        departures = _departures(own, lengths)
        weights = _own_weights(departures**2, chance.mean(axis=0), lengths) if how.blend else np.zeros_like(own)
        return 1 + weights * departures, weights

    curve = distribution.growth(l_cv, skewness, probabilities)
    true_curve = curve if how.given else parent.quantile(probabilities)
    refit = partial(_refitted, probabilities=probabilities, how=how)
    errors = refit(np.average(made_up, axis=2, weights=lengths)) - refit(
        np.array([[l_cv, skewness, parent.kurtosis]]).T
    )
    curves: Floats = (true_curve + errors)[:, None]
    widening = _widening(errors / _scale(true_curve, l_cv), how.level)
    region = _around(curve, _bounds(true_curve, true_curve, curves, l_cv, how.level, widening))

    curve, true_curve, curves = (each[..., : len(wanted)] for each in (curve, true_curve, curves))
    (stretches, own_weights), made_up_stretches = blended(ratios[:, 0]), blended(made_up[0])[0]
    sites = np.empty((3, len(lengths), len(wanted)))
    for length in np.unique(lengths):
        alike = lengths == length
        truth = _stretched(true_curve, true_stretches[:, alike]) / moments[0][:, alike, None]
        estimates = _stretched(curves, made_up_stretches[:, alike])
        bounds = _bounds(_stretched(true_curve, stretches[alike]), truth, estimates, l_cv, how.level, widening)
        sites[:, alike] = _around(_stretched(curve, stretches[alike]), bounds)
    return Growth(region, sites, own_weights)


def dependence(records: Floats) -> Dependence:
    """From sites × years of records. The correlation is the mean over all pairs of sites and the years they share."""
    years = ~np.isnan(records)
    ranks = rankdata(records, axis=1, nan_policy="omit")
    scores = np.nan_to_num(ndtri((ranks - 0.5) / years.sum(axis=1, keepdims=True)))
    products = np.sum(scores.sum(axis=0) ** 2) - np.sum(scores**2)
    pairs = np.sum(years.sum(axis=0) * (years.sum(axis=0) - 1))
    variance = np.sum(scores**2) / years.sum()
    return Dependence(years, float(np.clip(products / max(pairs, 1) / variance, 0, 0.99)))


def _departures(l_cv: Floats, lengths: Ints) -> Floats:
    """Each site's L-CV over its region's, less 1. The sites run along the last axis."""
    return np.asarray(l_cv / np.average(l_cv, axis=-1, weights=lengths, keepdims=True) - 1)


def _excess(squares: Floats, chance: Floats, lengths: Ints) -> Floats:
    """The variance of the sites' true L-CV: that of their samples', less what chance explains."""
    return np.asarray(np.maximum(np.average(squares - chance, axis=-1, weights=lengths, keepdims=True), 0))


def _own_weights(squares: Floats, chance: Floats, lengths: Ints) -> Floats:
    excess = _excess(squares, chance, lengths)
    sampling = np.mean(chance * lengths) / lengths
    return np.asarray(excess / np.maximum(excess + sampling, 1e-300))


def _made_up_stretches(squares: Floats, chance: Floats, lengths: Ints, random: np.random.Generator) -> Floats:
    """Each made-up region takes off another's luck, so that doubt about the heterogeneity widens the bounds too."""
    excess = _excess(squares, random.permutation(chance), lengths)
    return 1 + _departures(np.exp(np.sqrt(np.log1p(excess)) * random.standard_normal(chance.shape)), lengths)


def _refitted(regional: Floats, probabilities: Floats, how: Pooling) -> Floats:
    """The growth curve of each made-up region, from 3 × regions of L-moment ratios.

    Where the distribution is in doubt, the curve follows L-kurtosis as it does from one of the five to the next.
    """
    l_cv, skewness, kurtosis = regional
    if how.given:
        return DISTRIBUTIONS[how.distribution].growth(l_cv, skewness, probabilities)
    curves = np.stack([each.growth(l_cv, skewness, probabilities) for each in DISTRIBUTIONS.values()], axis=1)
    middle = kurtoses(skewness).mean(axis=1, keepdims=True)
    offsets = kurtoses(skewness) - middle
    slopes = np.einsum("rd,rdp->rp", offsets, curves) / np.sum(offsets**2, axis=1, keepdims=True)
    return np.asarray(curves.mean(axis=1) + slopes * (kurtosis[:, None] - middle))


def _stretched(curve: Floats, stretches: Floats) -> Floats:
    return np.asarray(1 + stretches[..., None] * (curve - 1))


def _bounds(factors: Floats, truth: Floats, estimates: Floats, l_cv: float, level: float, widening: Floats) -> Floats:
    """From the errors of made-up regions × sites × probabilities of estimates."""
    tails = np.quantile((truth - estimates) / _scale(estimates, l_cv), [(1 - level) / 2, (1 + level) / 2], axis=(0, 1))
    return np.stack([factors + tail * widening[: len(tail)] * _scale(factors, l_cv) for tail in tails])


def _scale(factors: Floats, l_cv: float) -> Floats:
    """An error is taken to grow with the factor's distance from the mean, where it is of the size of the L-CV."""
    return np.asarray(np.abs(factors - 1) + l_cv)


def _widening(errors: Floats, level: float) -> Floats:
    """The made-up regions' spread is itself in doubt, since their tail is an estimate. This allows for it as t does."""
    doubt = _ELASTICITY * errors.std(axis=0)
    return np.asarray(np.minimum(1 + (1 + ndtri((1 + level) / 2) ** 2) / 2 * doubt**2, _WIDEST))


def _around(factors: Floats, bounds: Floats) -> Floats:
    return np.stack([factors, np.minimum(bounds[0], factors), np.maximum(bounds[1], factors)])
