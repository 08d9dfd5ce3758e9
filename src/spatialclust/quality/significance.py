"""Whether clusters mean anything: even random values give tidy ones."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from spatialclust.arrays import Floats, Ints
from spatialclust.search.problem import Problem
from spatialclust.work import repeated

Recluster = Callable[[Ints], tuple[Ints, float]]
"""Clusters again with node i given the values of node `rows[i]`, or none for -1. Returns labels and explained."""


@dataclass(frozen=True, eq=False)
class Significance:
    """The clusters' fit, beside the fits that the same method reaches when values are shuffled among the locations.

    Attributes
    ----------
    explained : float
        The share of variance that the real clusters explain.
    shuffled : ndarray
        The same for each shuffle.
    unshuffled : float
        The same for the real values, by the shorter search that the shuffles get, so that the test is fair.
    """

    explained: float
    shuffled: Floats
    unshuffled: float

    @property
    def p_value(self) -> float:
        """The share of runs, the real one among them, that fit at least as well as the real one."""
        return float((1 + np.count_nonzero(self.shuffled >= self.unshuffled - 1e-12)) / (1 + len(self.shuffled)))

    def __repr__(self) -> str:
        meaning = (
            "The data have more spatial structure than noise has. A smooth gradient has that too, so this does not "
            "show that the borders are real."
            if self.p_value <= 0.05
            else "Noise gives clusters as good as these, so the map may mean nothing."
        )
        return (
            f"p = {self.p_value:.3g}: the clusters explain {self.explained:.1%} of the variance, and those of "
            f"{len(self.shuffled):,} shuffles {self.shuffled.mean():.1%} on average. {meaning}"
        )


def shuffle_test(recluster: Recluster, n: int, explained: float, shuffles: int, seed: int) -> Significance:
    """Shuffle the values among the locations, and cluster again."""
    seeds = np.random.SeedSequence([seed, 1]).spawn(shuffles)
    shuffled = np.array(repeated("Shuffling", partial(_shuffled_fit, recluster, n), seeds))
    return Significance(explained, shuffled, unshuffled=recluster(np.arange(n))[1])


def _shuffled_fit(recluster: Recluster, n: int, seed: np.random.SeedSequence) -> float:
    return recluster(np.random.default_rng(seed).permutation(n))[1]


def neighbours_alike(problem: Problem) -> bool:
    """Moran's test at the 5% level, on the products of neighbours' centred values. True for too few nodes."""
    moments, edges = problem.moments, problem.adjacency.edges
    if len(problem) < 10 or not len(edges):
        return True
    products = moments.products(edges)
    products += moments.total / len(problem) / (len(problem) - 1)  # centring makes strangers' products negative
    products /= np.abs(products).max() or 1.0  # or the squares of huge values would overflow
    return bool(products.sum() > 1.645 * np.sqrt(np.square(products).sum()))
