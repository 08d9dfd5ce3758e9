"""The default method: Ward's clusters, refined by annealing their borders and by splitting and merging them."""

from dataclasses import dataclass
from numbers import Real

import numpy as np

from spatialclust.arrays import Ints
from spatialclust.distance.landmarks import spread_evenly
from spatialclust.errors import InputError
from spatialclust.methods.cells import Cells
from spatialclust.methods.linkage import Ward, direct_ward
from spatialclust.methods.problem import Fit, Method, Problem
from spatialclust.methods.pyramid import Pyramid
from spatialclust.methods.repair import mend, search_on
from spatialclust.methods.search import P, Score
from spatialclust.work import in_parallel, steps

_PATH_START = 1_500  # nodes, above which the path start is made on as many landmarks
_MOST_EFFORT = 1_000


@dataclass(frozen=True)
class Refined(Method):
    """Start from Ward's clusters, on direct and on path distances, and search for better ones. O(n log n).

    It lowers the within-cluster sum of squares + smoothness × noise × (edges between clusters), where noise is half
    the mean squared difference across an edge, averaged over the variables.

    Parameters
    ----------
    smoothness : float
        0 fits best and grows tendrils. More gives rounder regions.
    effort : float
        How long to search. Time grows in proportion.

    Examples
    --------
    >>> import spatialclust as sc
    >>> chain = sc.Graph.from_edges(4, [(0, 1), (1, 2), (2, 3)])
    >>> sc.cluster([[1], [2], [8], [9]], 2, graph=chain, method=sc.Refined(effort=4)).labels.tolist()
    [0, 0, 1, 1]
    """

    smoothness: float = 1.0
    effort: float = 1.0

    def __post_init__(self) -> None:
        if not (isinstance(self.smoothness, Real) and 0 <= self.smoothness <= 1e6):
            raise InputError(f"smoothness must be a number from 0 to a million, not {self.smoothness!r}. The default is 1.")
        if not (isinstance(self.effort, Real) and 0 < self.effort <= _MOST_EFFORT):
            raise InputError(f"effort must be above 0 and at most {_MOST_EFFORT:,}, not {self.effort!r}. The default is 1.")

    def fit(self, problem: Problem, k: int) -> Fit:
        """Refine both starts, and keep the better."""
        tree = direct_ward(problem)
        ward = tree.cut(k)
        if k in (problem.adjacency.n_parts, len(problem)):
            return Fit(ward)
        pyramid = Pyramid.of(problem.cells, tree, k)
        starts = [pyramid.lift(ward), _path_start(problem, pyramid, k)]
        labels = improve(problem, pyramid, starts, self.smoothness, self.effort)
        before, after = problem.moments.explained(ward), problem.moments.explained(labels)
        borders = [np.count_nonzero(problem.adjacency.crossing(each)) for each in (ward, labels)]
        note = (
            f"Ward's start explained {before:.1%} with {borders[0]:,} edges between clusters; "
            f"the refined clusters explain {after:.1%} with {borders[1]:,}."
        )
        return Fit(labels, notes=(note,))


def _path_start(problem: Problem, pyramid: Pyramid, k: int) -> Ints:
    n_landmarks = None if len(problem) <= _PATH_START else _PATH_START
    if n_landmarks and (3 * k > n_landmarks or len(pyramid.levels) > 1) or len(problem.space.informed.nonzero()[0]) < 3 * k:
        return pyramid.lift(direct_ward(problem).cut(k))
    return problem.once("path start", lambda: Ward().tree(problem, n_landmarks)[0]).cut(k)


def improve(problem: Problem, pyramid: Pyramid, starts: list[Ints], smoothness: float, effort: float) -> Ints:
    """Search from each start on the pyramid's top, and bring the best down to the nodes."""
    goal = problem.bounds._replace(toll=smoothness * problem.noise)
    rng = np.random.default_rng(problem.seed)

    def chain(start: tuple[Ints, np.random.Generator]) -> Score:
        labels, rng = start
        search = search_on(problem, pyramid.top, goal, rng)
        best = mend(search, labels)
        best = min(best, search.score(search.anneal(best.labels, 30, 1.5)))
        now, rounds = best, int(P["rounds"] * effort)
        usual = pyramid.top.moments.within(best.labels).sum() / (best.labels.max() + 1)
        for done in steps("Refining", range(rounds)):
            now = search.step(now, P["slack"] * usual * (1 - done / rounds))
            best = min(best, now)
        for f in range(P["nf"]):
            best = min(best, search.score(search.anneal(best.labels, int(P["final"] * effort), P["fhot"]/(1+f))))
        return best

    def polish(cells: Cells, labels: Ints) -> Ints:
        search = search_on(problem, cells, goal, rng)
        best = mend(search, labels)
        return min(best, search.score(search.anneal(best.labels, int(30 * effort), 1.5, hard=True))).labels

    best = min(in_parallel("Refining", chain, list(zip(starts, rng.spawn(len(starts)), strict=True))))
    return pyramid.lower(best.labels, polish)
