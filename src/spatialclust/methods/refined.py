"""The default method: Ward's clusters, refined by annealing their borders and by splitting and merging them."""

from dataclasses import dataclass, replace
from numbers import Real

import numpy as np

from spatialclust.arrays import Ints, totals
from spatialclust.distance.landmarks import Landmarks, spread_evenly
from spatialclust.distance.paths import all_paths
from spatialclust.errors import InputError
from spatialclust.methods.linkage import direct_ward
from spatialclust.search.cells import Cells
from spatialclust.search.merging import WARD, matrix_tree
from spatialclust.search.moves import Goal
from spatialclust.search.problem import Method, Partition, Problem
from spatialclust.search.pyramid import TOP_CELLS, Pyramid
from spatialclust.search.repair import mend, search_on
from spatialclust.search.search import Score
from spatialclust.search.settling import only_noise_is_left, settle
from spatialclust.work import in_parallel

_LANDMARKS = 1_000  # for the path start
_ROUNDS = 50
_LAST_SWEEPS = 200
_ROOMY = 100  # fewer clusters than this, of more nodes than this, can be pressed from Ward's into max-p's bounds
_SPARE_AXES = 32
_MOST_TOLLS = 0.25  # of the sum of squares, on Ward's clusters
_MOST_EFFORT = 1_000
_SETTLED = "The clusters leave only noise, so borders are where they most probably lie, not where they fit best."


@dataclass(frozen=True)
class Refined(Method):
    """Start from Ward's clusters, on direct and on path distances, and search for better ones. O(n log n).

    It lowers the within-cluster sum of squares + smoothness × noise × (edges between clusters), where noise is half
    the mean squared difference across an edge, averaged over the variables. Without bounds, the result is never
    worse than Ward's by that measure. Two cases stop short of its minimum, which would be a worse map. Where borders
    would cost over a quarter of the sum of squares, they are made cheaper. Where the clusters leave only noise, each
    border is put where it most probably lies.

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
            raise InputError(
                f"smoothness must be a number from 0 to a million, not {self.smoothness!r}. The default is 1."
            )
        if not (isinstance(self.effort, Real) and 0 < self.effort <= _MOST_EFFORT):
            raise InputError(
                f"effort must be above 0 and at most {_MOST_EFFORT:,}, not {self.effort!r}. The default is 1."
            )

    def fit(self, problem: Problem, k: int) -> Partition:
        """Refine both starts, and keep the better."""
        ward = direct_ward(problem).cut(k)
        if k in (problem.adjacency.n_parts, len(problem)):
            return Partition(ward)
        labels, toll = self._search(problem, ward, k), self.smoothness * problem.noise
        settling = toll > 0 and not problem.bounds.bounded and only_noise_is_left(problem, labels)
        if settling:
            labels = settle(problem, labels, self.smoothness, self.effort)
        if not problem.bounds.bounded:
            labels = _no_worse_than(ward, labels, problem, toll)
            if self.smoothness <= 1 and not settling:
                labels = max(labels, ward, key=problem.moments.explained)
        before, after = problem.moments.explained(ward), problem.moments.explained(labels)
        borders = [np.count_nonzero(problem.adjacency.crossing(each)) for each in (ward, labels)]
        gain = (
            f"Ward's start explained {before:.1%} with {borders[0]:,} edges between clusters; "
            f"the refined clusters explain {after:.1%} with {borders[1]:,}."
        )
        return Partition(labels, notes=(gain, _SETTLED) if settling else (gain,))

    def _search(self, problem: Problem, ward: Ints, k: int) -> Ints:
        # Where a few sharp steps make most of the "noise", so dear a border would shrink clusters to specks.
        border = max(np.count_nonzero(problem.adjacency.crossing(ward)), 1)
        toll = self.smoothness * min(problem.noise, _MOST_TOLLS * problem.moments.within(ward).sum() / border)
        effort = self.effort if problem.packed is None else self.effort / 4  # max-p leaves little room to rearrange
        if problem.packed is not None and (k >= _ROOMY or len(problem) / k < _ROOMY):
            pyramid = Pyramid.within(problem.cells, problem.packed)
            return improve(problem, pyramid, [pyramid.lift(problem.packed)], toll, effort)
        pyramid = Pyramid.of(problem.cells, direct_ward(problem), k)
        lifted = pyramid.lift(ward)
        starts = [lifted, _path_start(pyramid.top, k) if 3 * k <= _LANDMARKS else lifted]
        return improve(problem, pyramid, starts, toll, effort)


def _no_worse_than(ward: Ints, labels: Ints, problem: Problem, toll: float) -> Ints:
    """Smooth the borders until the clusters beat Ward's at the full toll."""
    judge = search_on(problem, problem.cells, Goal(toll=toll), np.random.default_rng([problem.seed, 2]))
    bar = judge.score(ward)
    for share in (1 / 8, 1 / 4, 1 / 2, 1):
        if not bar < judge.score(labels):
            return labels
        labels = replace(judge, goal=Goal(toll=share * toll)).anneal(labels, 20, share)
    return min(bar, judge.score(labels)).labels


def _path_start(cells: Cells, k: int) -> Ints:
    """Ward's clusters on the path distances among landmarks."""
    costs, weights = np.sqrt(cells.squared_steps()), cells.moments.weights
    marks = Landmarks.around(
        cells.adjacency, costs, spread_evenly(cells.adjacency, _LANDMARKS, np.ones(len(cells), bool))
    )
    tree = matrix_tree(WARD, marks.adjacency, all_paths(marks.adjacency, marks.costs), totals(marks.cells, weights))
    return tree.cut(k).take(marks.cells)


def improve(problem: Problem, pyramid: Pyramid, starts: list[Ints], toll: float, effort: float) -> Ints:
    """Search from each start on the pyramid's top, and bring the best down to the nodes."""
    goal = problem.bounds._replace(toll=toll)
    rng = np.random.default_rng(problem.seed)
    share = np.clip(TOP_CELLS / len(pyramid.top), 0.1, 1.0)  # many clusters gain little from rounds that move a few
    # k means span under k dimensions, so with long series the search can do without most of the axes.
    top, n_axes = pyramid.top, _SPARE_AXES + 2 * int(starts[0].max())
    if top.moments.means.shape[1] > 2 * n_axes:
        top = replace(top, moments=top.moments.condensed(n_axes, rng))

    def chain(start: tuple[Ints, np.random.Generator]) -> Score:
        labels, rng = start
        search = search_on(problem, top, goal, rng)
        best = mend(search, labels)
        best = min(best, search.score(search.anneal(best.labels, 30, 1.5)))
        usual = top.moments.within(best.labels).mean()
        best = search.wander(best, int(_ROUNDS * effort * share), 0.06 * usual)
        return min(best, search.score(search.anneal(best.labels, int(_LAST_SWEEPS * effort * share**0.5), 4.0)))

    def polish(cells: Cells, labels: Ints) -> Ints:
        search = search_on(problem, cells, goal, rng)
        best = mend(search, labels)
        return min(best, search.score(search.anneal(best.labels, int(30 * effort), 1.5, hard=True))).labels

    best = min(in_parallel("Refining", chain, list(zip(starts, rng.spawn(len(starts)), strict=True))))
    return pyramid.lower(best.labels if top is pyramid.top else polish(pyramid.top, best.labels), polish)
