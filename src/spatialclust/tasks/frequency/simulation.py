"""Made-up regions like a real one: the same record lengths, drawn from one distribution."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from spatialclust.arrays import Bools, Floats, Ints
from spatialclust.tasks.frequency.lmoments import l_weights
from spatialclust.work import blocks, steps

SIMULATIONS = 500
_BLOCK = 2**16  # values at a time, which stay in the cache


@dataclass(frozen=True, eq=False)
class Dependence:
    """Which years each site has, as sites × years, and the correlation between two sites' normal scores in a year."""

    years: Bools
    correlation: float


def simulate(
    quantile: Callable[[Floats], Floats], lengths: Ints, random: np.random.Generator, tie: Dependence | None = None
) -> Floats:
    """The first four L-moments of every site of every made-up region, as 4 × regions × sites."""
    moments = np.empty((SIMULATIONS, len(lengths), 4))
    weather = random.standard_normal((SIMULATIONS, tie.years.shape[1] if tie else 0))
    for length in steps("Simulating", np.unique(lengths).tolist()):
        sites, weights = np.flatnonzero(lengths == length), l_weights(length)
        for start, stop in blocks(SIMULATIONS, _BLOCK // (length * len(sites))):
            shape = (stop - start, len(sites), length)
            if tie:
                shared = weather[start:stop, np.nonzero(tie.years[sites])[1]].reshape(shape)
                own = random.standard_normal(shape)
                draws = ndtr(np.sqrt(tie.correlation) * shared + np.sqrt(1 - tie.correlation) * own)
            else:
                draws = random.uniform(1e-15, 1, shape)
            draws.sort()
            moments[start:stop, sites] = (quantile(draws).reshape(-1, length) @ weights).reshape(*shape[:2], 4)
    return np.moveaxis(moments, -1, 0)
