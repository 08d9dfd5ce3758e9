"""The search for the best clusters: make many, and breed the best, on ever new coarse graphs.

A child's patches are cut along the borders of both its parents, so it can take any stretch of border from either
(Sanders and Schulz 2012). Prices are set anew for each generation, from the better half of the last.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from spatialclust.arrays import Ints
from spatialclust.search.chain import MELTING, Chain, Score
from spatialclust.search.merging import ward_tree
from spatialclust.search.moments import Moments
from spatialclust.search.objective import Objective
from spatialclust.search.patches import Patches
from spatialclust.search.pyramid import Pyramid, common_groups
from spatialclust.search.refining.necks import hanging
from spatialclust.search.refining.prices import Residue, priced
from spatialclust.work import in_parallel

_POPULATION = 36
_POPULATION_OF_PATCHES = 20  # where the search is of patches, polishing the finer levels needs the time
_SURVIVING = 0.78
_PATCHES = (5, 50)  # for each cluster, on a child's coarsest graph
_VISITS = 4_000  # for each cluster, on that graph
_SLACK = 0.02  # of a cluster's mean sum of squares
_CHEAPEST = 0.2  # of the prices of shape
_GENTLE = 0.4  # a heat that leaves inherited borders standing
_SWEEPS = 10
_LAST_SWEEPS = 200


@dataclass(frozen=True, eq=False)
class Evolution:
    """A search for k clusters of `patches`, within the bounds of `bounded`."""

    patches: Patches
    residue: Residue
    bounded: Objective
    k: int
    smoothness: float
    effort: float

    def run(self, start: Ints, rng: np.random.Generator) -> tuple[Ints, Objective]:
        """The best clusters found, and the objective that they were judged by."""
        population, sizes = [start], self._generations()
        for generation, size in enumerate(sizes):
            objective = priced(self.residue, population[: 1 + len(population) // 2], self.smoothness, self.bounded)
            chain = Chain(self.patches, objective, rng)
            ranked = sorted(_with_necks(chain, chain.score(labels)) for labels in population)
            if generation > 1 and _agreed(ranked):
                break
            families = _couples(ranked, size, rng) if generation else self._founders(ranked[0], size)
            breed = partial(self._breed, objective, _SLACK * self.residue.within(ranked[0].labels) / self.k)
            title = f"Refining, round {generation + 1} of {len(sizes)}"
            children = in_parallel(title, breed, list(zip(families, rng.spawn(size), strict=True)))
            population = [child.labels for child in sorted(children)]
        last = chain.anneal(population[0], int(_LAST_SWEEPS * self.effort**0.5), 1.0, hard=True)
        return min(_with_necks(chain, each) for each in (last, chain.score(population[0]))).labels, objective

    def _generations(self) -> list[int]:
        """How many children each has. With many clusters each child costs more, so there are fewer."""
        population = _POPULATION if self.patches.are_nodes else _POPULATION_OF_PATCHES
        sizes = [max(round(population * self.effort**0.5 * min(1, 20 / self.k)), 1)]
        while sizes[-1] > 4 or len(sizes) < 2:
            sizes.append(round(sizes[-1] * _SURVIVING))
        return sizes

    def _founders(self, start: Score, size: int) -> list[list[Score]]:
        """The first generation's parents: the start for some children, and none for the rest, which start afresh."""
        heirs = 1
        if (self.patches.home >= 0).any():
            heirs = size
        elif self.bounded.bounded:  # a fresh start may fail to meet the bounds
            heirs = (size + 1) // 2
        return [[start] if child < heirs else [] for child in range(size)]

    def _breed(self, objective: Objective, slack: float, family: tuple[list[Score], np.random.Generator]) -> Score:
        """A child, or its first parent if that is better."""
        parents, rng = family
        pieces = self.patches.home
        for parent in parents:
            pieces = common_groups(pieces, parent.labels)
        size = int(self.k * np.exp(rng.uniform(*np.log(_PATCHES))))
        pyramid = Pyramid.of(self.patches, size, self.residue.usual_step, rng, pieces)
        labels = pyramid.lift(min(parents).labels) if parents else ward_start(pyramid.top, self.k, objective.spread)

        # Coarse borders are more ragged than they will be, and a long region pays for all its border before it gains.
        share = rng.uniform(_CHEAPEST, 1)
        cheaper = objective._replace(toll=share * objective.toll, spread=share * objective.spread)
        labels = Chain(pyramid.top, cheaper, rng).rearrange(labels, self._visits(), slack).labels

        heat = _GENTLE if len(parents) > 1 else MELTING
        for level, groups in zip(pyramid.levels[::-1], [*pyramid.groups[::-1], None], strict=True):
            sweeps = int(_SWEEPS * min((len(self.patches) / len(level)) ** 0.7, 5) * min(self.effort, 1) ** 0.25)
            chain = Chain(level, objective, rng)
            child = chain.polish(labels, sweeps, heat)
            labels = child.labels if groups is None else child.labels.take(groups)
        return min([_with_necks(chain, child), *parents[:1]])

    def _visits(self) -> int:
        for_each = min(_VISITS, 500 + 200_000 / self.k, 20 * len(self.patches))
        return int(for_each * self.k * self.effort**0.5 * min(1, 24 / (8 + self.patches.moments.means.shape[1])))


def _with_necks(chain: Chain, score: Score) -> Score:
    if not chain.objective.neck:
        return score
    return replace(score, energy=score.energy + chain.objective.neck * hanging(chain.patches, score.labels))


def _couples(ranked: list[Score], size: int, rng: np.random.Generator) -> list[list[Score]]:
    """Each of the best, with another at random."""
    mates = (np.arange(size) + rng.integers(1, max(len(ranked), 2), size)) % len(ranked)
    return [[ranked[child], ranked[mate]] for child, mate in enumerate(mates)]


def _agreed(ranked: list[Score]) -> bool:
    """Whether the better half are all as good as the best."""
    return bool(np.isclose(ranked[len(ranked) // 2].energy, ranked[0].energy, rtol=1e-9, atol=0))


def ward_start(patches: Patches, k: int, spread: float = 0.0) -> Ints:
    """Ward's clusters of the patches' values, together with their layout at this price."""
    own, places = patches.moments, patches.layout.means * np.sqrt(spread)
    counts = own.counts
    if counts.shape[1] > 1:
        counts = np.hstack([counts, np.broadcast_to(own.weights[:, None], places.shape)])
    return ward_tree(patches.adjacency, Moments(np.hstack([own.means, places]), counts), k).cut(k)
