"""k-medoids, with each cluster connected around its medoid."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from spatialclust.arrays import Floats, Ints, grouped
from spatialclust.distance.landmarks import best_of_each
from spatialclust.distance.paths import grow_from, longest_finite, regrow
from spatialclust.distance.space import GivenMatrix
from spatialclust.errors import InputError, counted
from spatialclust.graph.adjacency import Adjacency
from spatialclust.search.chain import Chain
from spatialclust.search.objective import Objective
from spatialclust.search.pairwise import Pairwise, check_distance, landmarks_for, measure
from spatialclust.search.problem import Method, Partition, Problem
from spatialclust.search.swaps import Candidates, search_medoids
from spatialclust.work import blocks, in_parallel, steps

_CHAINS = 2
_TRIALS_PER_NODE = 150
_MOST_READS = 4e8  # cells of the matrix that one chain's perturbations may read
_POLISHES = 8


@dataclass(frozen=True)
class KMedoids(Method):
    """Choose k nodes, the medoids, so that the sum of each node's distance to its own is least. O(n²).

    The medoids are the representatives. They are found by FasterPAM's swaps (Schubert and Rousseeuw 2021), perturbed
    and repeated.

    Parameters
    ----------
    distance : {"path", "direct"}
        Measure along the graph, or straight between two nodes' variables. Clusters are connected either way.
    max_hops : int, optional
        The most edges that a path may have.
    keep : sequence, optional
        Nodes that must be medoids, by id, or by row position where that cannot be taken for an id.
    exclude : sequence, optional
        Nodes that may not be.

    Examples
    --------
    >>> import spatialclust as sc
    >>> chain = sc.Graph.from_edges(6, [(0, 1), (1, 2), (2, 3), (3, 4), (4, 5)])
    >>> values = [[0], [1], [2], [10], [11], [12]]
    >>> sc.cluster(values, 2, graph=chain, method=sc.KMedoids(keep=[0])).representatives.tolist()
    [0, 4]
    """

    distance: str = "path"
    max_hops: int | None = None
    keep: Sequence[str | int] = ()
    exclude: Sequence[str | int] = ()

    def __post_init__(self) -> None:
        check_distance(self.distance, self.max_hops)
        for option in ("keep", "exclude"):
            names = getattr(self, option)
            object.__setattr__(self, option, tuple(np.asarray([] if names is None else names, dtype=object).ravel()))

    @property
    def named_nodes(self) -> tuple[Sequence[str | int], Sequence[str | int]]:
        """`keep` and `exclude`."""
        return self.keep, self.exclude

    def fit(self, problem: Problem, k: int) -> Partition:
        """Find the medoids, then grow their clusters."""
        parts = problem.graph.parts if problem.graph else np.zeros(len(problem), dtype=np.int32)
        _check_feasible(problem, parts, k)
        matrix = self._matrix(problem, k)
        nodes = matrix.landmarks.nodes if matrix.landmarks else np.arange(len(problem))
        medoids = _find_medoids(problem, matrix, nodes, parts[nodes], k)
        if problem.graph is None:
            labels = matrix.distances[medoids].argmin(axis=0)
            labels[medoids] = np.arange(k)
        elif self.distance == "path" and not isinstance(problem.space, GivenMatrix):
            labels, _ = grow_from(problem.graph, problem.costs, nodes[medoids])
        else:
            labels, medoids = _connect(problem, matrix, nodes, medoids)
        return Partition(labels, medoids=nodes[medoids], notes=matrix.notes)

    def representatives(self, problem: Problem, labels: Ints) -> Ints:
        """Each cluster's medoid."""
        matrix = self._matrix(problem, int(labels.max()) + 1)
        if matrix.landmarks:
            return super().representatives(problem, labels)
        return problem.most_central(labels, distance_sums(matrix.distances, matrix.weights, labels))

    def candidates(self, problem: Problem) -> Candidates:
        """Every node as a possible medoid, for other searches. The problem must be small enough for a whole matrix."""
        return _candidates(problem, self._matrix(problem, 1), np.arange(len(problem)))

    def _matrix(self, problem: Problem, k: int) -> Pairwise:
        def build() -> Pairwise:
            if isinstance(problem.space, GivenMatrix) and not (problem.graph and problem.graph.n_parts > 1):
                return Pairwise(problem.space.distances, np.ones(len(problem)))
            matrix = measure(problem, self.distance, self.max_hops, n_landmarks)
            if problem.adjacency.n_parts > 1:
                _separate(matrix.distances, (matrix.landmarks or problem).adjacency)
            return matrix

        n_landmarks = landmarks_for(problem, k)
        if problem.graph is None and not isinstance(problem.space, GivenMatrix):
            return problem.once(self, lambda: measure(problem, "direct", None, None))
        return problem.once((self, n_landmarks), build)


def distance_sums(distances: Floats, weights: Floats, labels: Ints) -> Floats:
    """Each node's summed distance to the members of its own cluster."""
    sums = np.empty(len(labels))
    for members in grouped(labels, labels.max() + 1):
        for block in blocks(len(members), 2**20 // len(members)):
            rows = members[slice(*block)]
            sums[rows] = np.einsum("ij,j->i", distances[np.ix_(rows, members)], weights[members])
    return sums


def _separate(distances: Floats, adjacency: Adjacency) -> None:
    for block in blocks(adjacency.n, 256):
        distances[slice(*block)][adjacency.parts[slice(*block), None] != adjacency.parts] = np.inf


def _check_feasible(problem: Problem, parts: Ints, k: int) -> None:
    without_kept = int(parts.max()) + 1 - len(np.unique(parts[problem.kept]))
    if len(problem.kept) + without_kept > k:
        others = f", and {counted(without_kept, 'other part')} of the graph" if without_kept else ""
        raise InputError(
            f"There are {counted(len(problem.kept), 'node')} to keep{others}, which is more than {k} clusters can "
            f"hold. Use k of {len(problem.kept) + without_kept} or more."
        )
    if len(problem) - len(problem.excluded) < k:
        left = counted(len(problem) - len(problem.excluded), "node")
        raise InputError(
            f"After exclude, {left} could be medoids, too few for {k} clusters. Exclude fewer, or lower k."
        )


def _candidates(problem: Problem, matrix: Pairwise, nodes: Ints) -> Candidates:
    parts = blocks(len(nodes), 2048)
    longest = max(in_parallel("", lambda rows: longest_finite(matrix.distances[slice(*rows)]), parts)) or 1.0
    return Candidates(matrix.distances, matrix.weights, problem.eligible[nodes], np.isin(nodes, problem.kept), longest)


def _find_medoids(problem: Problem, matrix: Pairwise, nodes: Ints, parts: Ints, k: int) -> Ints:
    """The best medoids of a few searches, as rows of the matrix."""
    candidates = _candidates(problem, matrix, nodes)
    n, locked, allowed = len(nodes), candidates.locked, candidates.allowed
    trials = int(min(_TRIALS_PER_NODE * n, _MOST_READS / n))

    def chain(rng: np.random.Generator) -> tuple[float, Ints]:
        priority = rng.random(n) - locked + ~allowed + np.isin(nodes, problem.excluded)
        priority[best_of_each(parts, priority)] = -1
        return search_medoids(candidates, np.argsort(priority)[:k], trials, rng)

    found = in_parallel("Finding medoids", chain, np.random.default_rng(problem.seed).spawn(_CHAINS))
    return np.sort(min(found, key=lambda result: result[0])[1])


def _connect(problem: Problem, matrix: Pairwise, nodes: Ints, medoids: Ints) -> tuple[Ints, Ints]:
    """Keep the piece around each medoid, regrow the rest from its neighbours, then polish borders and medoids."""
    marks, rng = matrix.landmarks, np.random.default_rng(problem.seed)
    patches = problem.patches.grouped(marks.groups) if marks else problem.patches
    table = matrix.distances[medoids]
    labels = np.concatenate([table[:, slice(*block)].argmin(axis=0) for block in blocks(len(nodes), 512)])
    labels[medoids] = np.arange(len(medoids))
    labels = regrow(patches.adjacency, (marks or problem).costs, labels, medoids)

    def total(labels: Ints, medoids: Ints) -> float:
        return float(np.sum(matrix.distances[medoids[labels], np.arange(len(labels))] * matrix.weights))

    barred = np.where(problem.eligible[nodes], 0.0, np.inf)
    for polish in steps("Polishing", range(_POLISHES)):
        pinned = np.isin(np.arange(len(labels)), medoids)
        matrix.distances.take(medoids, axis=0, out=table, mode="clip")  # which, unlike the default, makes no copy
        table[np.isinf(table)] = 0.0
        table *= np.maximum(matrix.weights, 1e-6)
        objective = Objective(warmth=0.1 * total(labels, medoids) / len(labels) / patches.usual_border)
        chain = Chain(replace(patches, pinned=pinned), objective, rng, table)
        moved = chain.anneal(labels, 30 * (polish % 2), heat=1.0).labels
        sums = distance_sums(matrix.distances, matrix.weights, moved) + barred
        sums[medoids] = np.where(np.isin(nodes[medoids], problem.kept), -1.0, np.minimum(sums[medoids], 1e300))
        centred = best_of_each(moved, sums)
        if total(moved, centred) <= total(labels, medoids):
            labels, medoids = moved, centred
    return labels[marks.groups] if marks else labels, medoids
