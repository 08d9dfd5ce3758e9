"""Ward's method and the other linkages, in which only touching clusters may merge."""

from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from spatialclust.errors import check_choice
from spatialclust.search import merging
from spatialclust.search.pairwise import check_distance, landmarks_for, measure
from spatialclust.search.problem import Method, Partition, Problem
from spatialclust.search.tree import Tree

LINKAGES = {
    "ward": merging.WARD,
    "single": merging.SINGLE,
    "complete": merging.COMPLETE,
    "average": merging.AVERAGE,
    "weighted": merging.WEIGHTED,
    "centroid": merging.CENTROID,
    "median": merging.MEDIAN,
    "ward.d": merging.WARD_D,
}


@dataclass(frozen=True)
class Linkage(Method):
    """Merge the two closest touching clusters until k are left (Lance and Williams 1967). O(n²).

    Parameters
    ----------
    linkage : {"single", "complete", "average", "weighted", "centroid", "median", "ward.d", "ward"}
        How far apart two clusters are. It is judged on all their members, not just on those at the border.
    distance : {"path", "direct"}
        Measure along the graph, or straight between two nodes' variables.
    max_hops : int, optional
        The most edges that a path may have.

    Examples
    --------
    >>> import spatialclust as sc
    >>> chain = sc.Graph.from_edges(3, [(0, 1), (1, 2)])
    >>> method = sc.Linkage("complete", distance="direct")
    >>> sc.cluster([[0], [2], [5]], 2, graph=chain, method=method, scale="none").tree[:, 2].tolist()
    [2.0, 5.0]
    """

    linkage: str
    distance: str = "path"
    max_hops: int | None = None
    hierarchical: ClassVar[bool] = True

    def __post_init__(self) -> None:
        check_choice("linkage", self.linkage, LINKAGES)
        check_distance(self.distance, self.max_hops)

    @property
    def name(self) -> str:
        """What users call it."""
        return self.linkage

    def fit(self, problem: Problem, k: int) -> Partition:
        """Cut the tree, which is built once."""
        if (self.linkage, self.distance, problem.space.metric) == ("ward", "direct", "euclidean") and problem.graph:
            tree, notes = direct_ward(problem), ()
        else:
            n_landmarks = landmarks_for(problem, k)
            tree, notes = problem.once((self, n_landmarks), lambda: self.tree(problem, n_landmarks))  # type: ignore[assignment]
        return Partition(tree.cut(k), tree, notes=notes)

    def tree(self, problem: Problem, n_landmarks: int | None) -> tuple[Tree, tuple[str, ...]]:
        """The whole tree from a matrix of distances, and a note if that was through landmarks."""
        matrix = measure(problem, self.distance, self.max_hops, n_landmarks)
        marks = matrix.landmarks
        graph = marks.adjacency if marks else problem.graph
        tree = merging.matrix_tree(LINKAGES[self.linkage], graph, matrix.distances, matrix.weights)
        return tree.expanded(marks.nodes, marks.groups) if marks else tree, matrix.notes


@dataclass(frozen=True)
class Ward(Linkage):
    """Merge the two touching clusters that add least to the sum of squares, until k are left (Ward 1963).

    O(n²) on path distances, and O(n log n) on direct Euclidean ones.

    Parameters
    ----------
    distance : {"path", "direct"}
        Measure along the graph, which gives compact, even clusters, or straight between two nodes' variables, which
        fits better.
    max_hops : int, optional
        The most edges that a path may have.

    Examples
    --------
    >>> import spatialclust as sc
    >>> chain = sc.Graph.from_edges(3, [(0, 1), (1, 2)])
    >>> sc.cluster([[0], [10], [1]], 2, graph=chain, method=sc.Ward("direct"), scale="none").labels.tolist()
    [0, 1, 1]
    """

    linkage: str = field(default="ward", init=False, repr=False)


def direct_ward(problem: Problem) -> Tree:
    """Ward's tree in the space where sums of squares apply, from cluster means alone."""

    def build() -> Tree:
        gaps = problem.moments.counts.shape[1] > 1 and len(problem.adjacency.edges)
        unknown = float(np.median(problem.costs)) if gaps else 0.0
        return merging.ward_tree(problem.adjacency, problem.moments, unknown=unknown)

    return problem.once("direct ward", build)
