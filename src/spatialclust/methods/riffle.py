"""Riffle: nonmetric clustering, which uses only the order of each variable's values."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from spatialclust.arrays import Bools, Floats, Ints
from spatialclust.distance.embedding import category_corners
from spatialclust.distance.space import Space
from spatialclust.errors import InputError
from spatialclust.search.bins import best_cuts, even_cuts, quantile_steps
from spatialclust.search.bounds import Bounds
from spatialclust.search.problem import Method, Partition, Problem
from spatialclust.search.refining.refine import refine
from spatialclust.work import steps

_ALTERNATIONS = 4
_EFFORT = 0.15  # of each
_USELESS = 0.25  # of the best variable's reduction in error


@dataclass(frozen=True)
class Riffle(Method):
    """Find clusters that predict which bin of each variable a node is in (Matthews and Hearne 1991).

    It alternates between the best cuts for the clusters and the best clusters for the cuts, while the mean
    proportional reduction in error (PRE) rises. No scaling or metric applies, a missing cell is skipped, and "<5"
    ranks below every measured value. `Clustering.variables` ranks the variables by their PRE.

    Parameters
    ----------
    drop : bool
        Leave out variables whose PRE is under a quarter of the best one's.

    Examples
    --------
    >>> import spatialclust as sc
    >>> chain = sc.Graph.from_edges(4, [(0, 1), (1, 2), (2, 3)])
    >>> sc.cluster([[1], [2], [3], [9000]], 2, graph=chain, method=sc.Riffle()).labels.tolist()
    [0, 0, 1, 1]
    """

    drop: bool = True
    metric_free: ClassVar[bool] = True

    def fit(self, problem: Problem, k: int) -> Partition:
        """PRE is flat under most single moves, so the moves lower the sum of squares of the bins' indicators."""
        space = problem.space
        if not isinstance(space, Space):
            raise InputError("riffle works on the variables themselves, so it cannot take a matrix. Use cluster().")
        ranks = [quantile_steps(column, kind) for column, kind in zip(space.raw.T, space.kinds, strict=True)]
        cuts, used = [even_cuts(rank, k) for rank in ranks], space.weights > 0
        best, best_scores, best_used = None, np.full(len(ranks), -1.0), used
        for _ in steps("Riffle", range(_ALTERNATIONS)):
            binned = replace(problem, space=_binned(space, ranks, cuts, used), bounds=Bounds(), previous=None)
            labels = refine(binned, k, smoothness=1.0, effort=_EFFORT, start=best)
            found = [best_cuts(rank, kind, labels) for rank, kind in zip(ranks, space.kinds, strict=True)]
            cuts, scores = [cut for cut, _ in found], np.array([score for _, score in found])
            if (used == best_used).all() and (scores - best_scores)[used] @ space.weights[used] <= 0:
                break
            best, best_scores, best_used = labels, scores, used
            least = _USELESS * scores[used].max() if self.drop else 0.0
            used = used & (scores >= least)
        assert best is not None
        return Partition(best, dropped=np.flatnonzero(~best_used & (space.weights > 0)))


def _binned(space: Space, ranks: list[Ints], cuts: list[Ints], used: Bools) -> Space:
    """For each cut, whether a node is above it; for a category, which it is."""
    columns: list[Floats] = []
    for variable in np.flatnonzero(used):
        rank = np.where(ranks[variable] < 0, np.nan, ranks[variable])
        if space.kinds[variable] == "category":
            above = category_corners(rank)
        else:
            inner = cuts[variable][1:] if len(cuts[variable]) > 1 else np.zeros(1)
            above = np.heaviside(rank[:, None] - inner, 1.0)
        columns.append(above * np.sqrt(space.weights[variable]))
    return replace(space, embedded=np.hstack(columns))
