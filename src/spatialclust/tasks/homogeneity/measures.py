"""Discordancy and the heterogeneity measure H1 (Hosking and Wallis 1997), for the sites of one region."""

import numpy as np

from spatialclust.arrays import Floats, Ints
from spatialclust.tasks.homogeneity.kappa import Kappa
from spatialclust.tasks.homogeneity.lmoments import l_moments
from spatialclust.work import blocks, steps

SIMULATIONS = 500
FEWEST_SITES = 5  # among four, every discordancy is 1
_LIMIT = 3.0
VERDICTS = ("homogeneous", "possibly heterogeneous", "heterogeneous")  # H1 under 1, under 2, and above


def discordancy(ratios: Floats) -> Floats:
    """How far each site's three L-moment ratios lie from the region's. The mean is 1."""
    if len(ratios) < FEWEST_SITES:
        return np.full(len(ratios), np.nan)
    offsets = ratios - ratios[0]  # exactly zero where sites are alike
    offsets -= offsets.mean(axis=0)
    inverse = np.linalg.pinv(offsets.T @ offsets, 1e-12, hermitian=True)
    return np.asarray(len(ratios) / 3 * np.einsum("ij,jk,ik->i", offsets, inverse, offsets))


def critical_discordancy(sites: int) -> float:
    """The discordancy above which a site stands out: the 10% level for the region's largest, and never over 3."""
    from scipy.special import fdtri

    if sites < FEWEST_SITES:
        return np.nan
    f = fdtri(3, sites - 4, 1 - 0.1 / sites)
    return float(min(_LIMIT, (sites - 1) * f / (sites - 4 + 3 * f)))


def heterogeneity(lengths: Ints, ratios: Floats, seed: int) -> float:
    """H1: the spread of the sites' L-CV, in standard deviations above that of homogeneous regions like this one."""
    if len(lengths) < 2:
        return np.nan
    kappa, random = Kappa.fit(*np.average(ratios, axis=0, weights=lengths)), np.random.default_rng(seed)
    ordered = np.sort(lengths)  # so that the order of the sites cannot change the draws
    rounds = blocks(SIMULATIONS, 2**20 // int(lengths.sum()))
    simulated = np.concatenate([_simulate(kappa, ordered, b - a, random) for a, b in steps("Simulating", rounds)])
    return float((_spread(ratios[:, 0], lengths) - simulated.mean()) / simulated.std(ddof=1))


def _simulate(kappa: Kappa, lengths: Ints, regions: int, random: np.random.Generator) -> Floats:
    l_cv = []
    for length, sites in zip(*np.unique(lengths, return_counts=True), strict=True):
        first, second = l_moments(kappa.quantile(random.uniform(1e-15, 1, (regions * sites, length))), 2)
        l_cv.append((second / first).reshape(regions, sites))
    return _spread(np.hstack(l_cv), lengths)


def _spread(l_cv: Floats, lengths: Ints) -> Floats:
    """The standard deviation along the last axis, weighted by record length."""
    mean = np.average(l_cv, axis=-1, weights=lengths, keepdims=True)
    return np.asarray(np.sqrt(np.average((l_cv - mean) ** 2, axis=-1, weights=lengths)))
