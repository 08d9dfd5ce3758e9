"""Connected k-means."""

from dataclasses import dataclass

import numpy as np

from spatialclust.arrays import Ints
from spatialclust.distance.landmarks import best_of_each
from spatialclust.distance.paths import grow_from
from spatialclust.search.chain import Chain, Score
from spatialclust.search.objective import Objective
from spatialclust.search.patches import Patches
from spatialclust.search.problem import Method, Partition, Problem
from spatialclust.work import in_parallel, steps

_STARTS = 10
_PATCHES = 3_000


@dataclass(frozen=True)
class KMeans(Method):
    """Grow clusters from spread seeds, then move border nodes while the sum of squares falls (Hartigan 1975).

    The best of ten starts is kept. A sweep over the borders is O(n).

    Examples
    --------
    >>> import spatialclust as sc
    >>> chain = sc.Graph.from_edges(4, [(0, 1), (1, 2), (2, 3)])
    >>> sc.cluster([[1], [2], [8], [9]], 2, graph=chain, method=sc.KMeans()).labels.tolist()
    [0, 0, 1, 1]
    """

    def fit(self, problem: Problem, k: int) -> Partition:
        """On a large graph, the starts are made on patches."""
        pyramid, rng = problem.pyramid(max(_PATCHES, 20 * k)), np.random.default_rng(problem.seed)

        def descend(patches: Patches, labels: Ints, rng: np.random.Generator) -> Score:
            return Chain(patches, Objective(), rng).anneal(labels, 0)

        def start(rng: np.random.Generator) -> Score:
            return descend(pyramid.top, _seeded_clusters(pyramid.top, k, rng), rng)

        best = min(in_parallel("k-means", start, rng.spawn(_STARTS)))
        return Partition(pyramid.settle(best.labels, lambda patches, labels: descend(patches, labels, rng).labels))


def _seeded_clusters(patches: Patches, k: int, rng: np.random.Generator) -> Ints:
    """Clusters grown from seeds that are unlike each other: k-means++ along the graph, in batches when k is large."""
    adjacency, weights = patches.adjacency, patches.moments.weights
    costs = np.sqrt(np.nan_to_num(patches.moments.rises(adjacency.edges)))
    seeds = best_of_each(adjacency.parts, rng.random(len(patches)) + (weights == 0))
    for _ in steps("Seeding", range(k)):
        labels, distance = grow_from(adjacency, costs, seeds)
        if len(seeds) == k:
            break
        chance = weights * (distance**2 + 1e-200) / rng.exponential(size=len(patches))
        chance[seeds] = -1
        batch = min(k - len(seeds), 1 + len(seeds) // 8)
        seeds = np.append(seeds, np.argsort(-chance, kind="stable")[:batch])
    return labels
