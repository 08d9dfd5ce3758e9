"""Where clusters leave only noise, the best fit follows that noise. The most probable clusters are nearer the truth.

The refined goal, over twice the noise, is the negative log posterior of a Potts model. Its minimum has ragged borders,
and spends a cluster on a chance blob sooner than on a faint region. So search once more, with smoother borders and a
prior against tiny clusters, and then give each node the cluster that samples of the posterior mostly give it.
"""

from dataclasses import replace

import numpy as np

from spatialclust.arrays import Ints, totals
from spatialclust.distance.landmarks import best_of_each
from spatialclust.distance.paths import regrow
from spatialclust.search.moves import Goal, Schedule, anneal
from spatialclust.search.problem import Problem
from spatialclust.search.pyramid import TOP_CELLS
from spatialclust.search.search import Score, Search
from spatialclust.work import in_parallel, steps

_ROUNDS = 50
_SAMPLES = 36
_SIZE_PRIOR = 10  # times the noise, for each factor of e in a cluster's size


def only_noise_is_left(problem: Problem, labels: Ints) -> bool:
    """Whether neighbours are clearly alike, and yet their departures from their cluster's mean are clearly not."""
    moments, inside = problem.moments, problem.adjacency.within(labels)
    centres = moments.grouped(labels, int(labels.max()) + 1).means
    left = replace(moments, means=(moments.means - centres.take(labels, axis=0)) * moments.counts)
    if not len(inside.edges) or not left.squares.any():
        return False
    before, after = (
        moments.products(inside.edges) / moments.squares.mean(),
        left.products(inside.edges) / left.squares.mean(),
    )
    error = after.std() / np.sqrt(len(after))
    return bool(before.mean() > 4 * before.std() / np.sqrt(len(before)) and after.mean() < min(0.03, 0.08 - 2 * error))


def settle(problem: Problem, labels: Ints, smoothness: float, effort: float) -> Ints:
    """The most probable clusters near these."""
    cells, rng = problem.cells, np.random.default_rng([problem.seed, 1])
    noise = float(problem.moments.within(labels).sum() / problem.moments.weights.sum() / problem.space.n_variables)

    def chain(rng: np.random.Generator) -> Score:
        search = _EvenSearch(cells, Goal(toll=1.3 * smoothness * noise), noise, rng, heats=(1.5, 4.0))
        return search.wander(search.score(search.anneal(labels, 20, 2.0)), int(_ROUNDS * effort), 15 * noise)

    # With many nodes to a cluster, no chance blob can rival a region.
    found = min(in_parallel("Settling", chain, rng.spawn(2))).labels if len(cells) <= TOP_CELLS else labels
    return _consensus(problem, found, Goal(toll=1.5 * smoothness * noise), 2.3 * noise, rng)


class _EvenSearch(Search):
    def score(self, labels: Ints) -> Score:
        score = super().score(labels)
        return replace(score, energy=score.energy - _SIZE_PRIOR * self.noise * np.log(np.bincount(labels)).sum())


def _consensus(problem: Problem, labels: Ints, goal: Goal, temperature: float, rng: np.random.Generator) -> Ints:
    """Each node's usual cluster (by Boyer and Moore's running vote), with stray pieces given to their neighbours."""
    warm = Schedule(np.full(5, temperature), np.full(5, np.inf))
    sample, usual, lead = labels, labels, np.zeros(len(labels), dtype=np.int8)
    for _ in steps("Sampling borders", range(np.clip(3_000_000 // len(labels), 3, _SAMPLES))):
        sample = anneal(problem.cells, sample, goal, warm, rng)
        usual = np.where(lead == 0, sample, usual)
        lead += np.where(usual == sample, np.int8(1), np.int8(-1))
    if not totals(usual, problem.moments.weights, labels.max() + 1).all():
        return labels
    pieces = problem.adjacency.within(usual).parts
    anchors = best_of_each(usual, -totals(pieces, problem.moments.weights)[pieces])
    return regrow(problem.adjacency, np.ones(len(problem.adjacency.edges)), usual, anchors)
