"""The default method: the best fit that compact regions allow."""

from dataclasses import dataclass, replace
from numbers import Real

import numpy as np

from spatialclust.errors import InputError
from spatialclust.search.problem import Method, Partition, Problem
from spatialclust.search.refining.carry import carried
from spatialclust.search.refining.refine import refine

_MOST_EFFORT = 1_000


@dataclass(frozen=True)
class Refined(Method):
    """Search for the clusters with the least sum of squares plus a price on their shape. O(n).

    The price falls on the edges between clusters, on how far each cluster spreads over the graph, and on necks. It is
    set from what the clusters leave unexplained, so regions that are truly long or bent keep their shape.

    Parameters
    ----------
    smoothness : float
        0 fits best, and joins distant patches with threads. About 10 is nearly round.
    effort : float
        How long to search. Time grows about in proportion.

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
        """Start afresh, or from an earlier result's clusters, which nodes then leave only at a price."""
        if problem.previous is None:
            return Partition(refine(problem, k, self.smoothness, self.effort))
        start = carried(problem, problem.previous, k)
        at_home = replace(problem, previous=np.where(problem.previous >= 0, start, -1).astype(np.int32))
        return Partition(refine(at_home, k, self.smoothness, self.effort, start))

    def hurried(self, share: float) -> Method:
        """The same objective, with a share of the effort."""
        return replace(self, effort=share * self.effort)
