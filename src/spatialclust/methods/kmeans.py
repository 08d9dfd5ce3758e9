"""Connected k-means."""

from dataclasses import dataclass

import numpy as np

from spatialclust.arrays import Ints
from spatialclust.distance.landmarks import best_of_each
from spatialclust.distance.paths import grow_from
from spatialclust.methods.linkage import direct_ward
from spatialclust.search.cells import Cells
from spatialclust.search.moves import Goal
from spatialclust.search.problem import Method, Partition, Problem
from spatialclust.search.pyramid import Pyramid
from spatialclust.search.search import Score, Search
from spatialclust.work import in_parallel, steps

_STARTS = 10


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
        """On a large graph, the starts are made on coarse cells."""
        pyramid = Pyramid.of(problem.cells, direct_ward(problem), k)
        rng = np.random.default_rng(problem.seed)

        def start(rng: np.random.Generator) -> Score:
            search = Search(pyramid.top, Goal(), 0.0, rng)
            return search.score(search.anneal(seeded_clusters(pyramid.top, k, rng), 0))

        best = min(in_parallel("k-means", start, rng.spawn(_STARTS)))
        return Partition(
            pyramid.lower(best.labels, lambda cells, labels: Search(cells, Goal(), 0.0, rng).anneal(labels, 0))
        )


def seeded_clusters(cells: Cells, k: int, rng: np.random.Generator) -> Ints:
    """Clusters grown from seeds that are unlike each other: k-means++ along the graph, in batches when k is large."""
    adjacency, weights = cells.adjacency, cells.moments.weights
    costs = np.sqrt(cells.squared_steps())
    seeds = best_of_each(adjacency.parts, rng.random(len(cells)) + (weights == 0))
    for _ in steps("Seeding", range(k)):
        labels, distance = grow_from(adjacency, costs, seeds)
        if len(seeds) == k:
            break
        chance = weights * (distance**2 + 1e-200) / rng.exponential(size=len(cells))
        chance[seeds] = -1
        batch = min(k - len(seeds), 1 + len(seeds) // 8)
        seeds = np.append(seeds, np.argsort(-chance, kind="stable")[:batch])
    return labels
