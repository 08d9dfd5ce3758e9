"""Discordancy, heterogeneity and goodness of fit (Hosking and Wallis 1997, chapters 3 to 5), for one region's sites."""

import numpy as np
from scipy.special import fdtri

from spatialclust.arrays import Floats, Ints
from spatialclust.tasks.frequency.distributions import DISTRIBUTIONS, kurtoses
from spatialclust.tasks.frequency.kappa import Kappa
from spatialclust.tasks.frequency.lmoments import ratios_of
from spatialclust.tasks.frequency.simulation import simulate

MEASURES = ["H1", "H2", "H3", *(f"Z_{name}" for name in DISTRIBUTIONS)]
FEWEST_SITES = 5  # among four, every discordancy is 1
_LIMIT = 3.0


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
    if sites < FEWEST_SITES:
        return np.nan
    f = fdtri(3, sites - 4, 1 - 0.1 / sites)
    return float(min(_LIMIT, (sites - 1) * f / (sites - 4 + 3 * f)))


def measures(lengths: Ints, ratios: Floats, seed: int) -> Floats:
    """The `MEASURES`, each in standard deviations of what homogeneous regions like this one give.

    H1, H2 and H3 say how far the sites' ratios spread. Z says how far a distribution's L-kurtosis is from the region's.
    """
    regional = np.average(ratios, axis=0, weights=lengths)
    ordered = np.sort(lengths)  # so that the order of the sites cannot change the draws
    kappa = Kappa.fit(*regional)
    simulated = ratios_of(simulate(kappa.quantile, ordered, np.random.default_rng(seed)))
    spreads = _spreads(simulated, ordered)
    h = (_spreads(ratios.T, lengths) - spreads.mean(axis=1)) / spreads.std(axis=1, ddof=1)
    kurtosis = np.average(simulated[2], axis=1, weights=ordered)
    bias = kurtosis.mean() - kappa.kurtosis
    z = (kurtoses(regional[1]) - regional[2] + bias) / kurtosis.std(ddof=1)
    return np.concatenate([h, z])


def _spreads(ratios: Floats, lengths: Ints) -> Floats:
    """Hosking and Wallis's V, V₂ and V₃, from the three ratios along the first axis and the sites along the last."""
    cv, skewness, kurtosis = ratios - np.average(ratios, axis=-1, weights=lengths, keepdims=True)
    terms = np.average([cv**2, np.hypot(cv, skewness), np.hypot(skewness, kurtosis)], axis=-1, weights=lengths)
    return np.stack([np.sqrt(terms[0]), terms[1], terms[2]])
