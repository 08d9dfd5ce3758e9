"""Bringing any method's clusters within size bounds."""

from collections.abc import Iterator

import numpy as np

from spatialclust.arrays import Ints, totals
from spatialclust.errors import InputError
from spatialclust.search.chain import Chain
from spatialclust.search.packing import even_clusters, merge_lightest, packed
from spatialclust.search.patches import Patches
from spatialclust.search.problem import Problem
from spatialclust.work import steps

_PATCHES = 3_000
_SWEEPS = 30
_ROUNDS = 5
_RESTARTS = 10


def repair(problem: Problem, labels: Ints) -> Ints:
    """As many clusters, near these if it can be, that meet the bounds. If these do, they are returned themselves."""
    rng, k = np.random.default_rng(problem.seed), int(labels.max()) + 1
    chain = Chain(problem.patches, problem.objective, rng)
    if not chain.excess(labels).any():
        return labels

    def mend_level(patches: Patches, labels: Ints) -> Ints:
        return _mend(Chain(patches, problem.objective, rng), labels)

    best = chain.score(labels)
    for start in _starts(problem, labels, rng):
        if chain.excess(start).any():
            pyramid = problem.pyramid(max(_PATCHES, 20 * k), within=start)
            start = pyramid.lower(mend_level(pyramid.top, pyramid.lift(start)), mend_level)
        best = min(best, chain.score(start))
        if best.breach == 0:
            return best.labels
    sizes = totals(best.labels, problem.patches.load)
    raise InputError(
        f"The search found no {k:,} connected clusters {problem.bounds.in_words()}. The nearest that it reached "
        f"had sizes from {sizes.min():,.10g} to {sizes.max():,.10g}. Widen the bounds to those, or try another k."
    )


def _mend(chain: Chain, labels: Ints) -> Ints:
    """Press the borders towards the bounds, and rearrange clusters where that is not enough."""
    best = chain.polish(labels, _SWEEPS)
    for _ in steps("Meeting the bounds", range(min(_ROUNDS, 200_000 // len(labels)))):
        if best.breach == 0:
            break
        best = min(best, chain.polish(chain.rearrange(best.labels, 20 * len(labels)).labels, _SWEEPS))
    return best.labels


def _starts(problem: Problem, labels: Ints, rng: np.random.Generator) -> Iterator[Ints]:
    """Clusters far from the bounds can lock each other in, so later starts are packed or even ones."""
    k = int(labels.max()) + 1
    yield labels
    if problem.bounds.low > 0 and 2 * k * problem.bounds.low > problem.patches.load.sum():
        merged = merge_lightest(problem.patches, packed(problem), k)
        if merged.max() + 1 == k:
            yield merged
    for _ in range(max(2, min(_RESTARTS, 100_000 // len(labels)))):
        yield even_clusters(problem, k, rng)
