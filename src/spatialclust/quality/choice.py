"""Choosing k: where another cluster gains no more than it would on noise, or else at the elbow."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from spatialclust.arrays import Ints
from spatialclust.errors import counted
from spatialclust.search.problem import Problem
from spatialclust.work import steps

_SPAN = 20  # values of k that are tried
_PATIENCE = 2
_SPECK = 2  # nodes


@dataclass(frozen=True)
class Choice:
    """The chosen k, why, and the nodes that were alone or in pairs in its clusters."""

    k: int
    reason: str
    specks: Ints


def choose_k(problem: Problem, fit: Callable[[int], Ints], fewest: int, most: int) -> Choice:
    """Try k upwards from `fewest`."""
    ks = range(fewest, min(most, fewest + _SPAN - 1, max(len(problem) // 3, fewest + 1)) + 1)
    moments, costs, tried = problem.moments, [], []
    # Noise's best cluster is the best of about n places, with a free mean on each axis.
    n_axes = problem.space.n_variables
    chance = problem.noise * (n_axes + 2 * np.sqrt(n_axes * np.log(len(problem))) + 2 * np.log(len(problem)))
    for k in steps("Choosing k", ks):
        tried.append(labels := fit(k))
        border = np.count_nonzero(problem.adjacency.crossing(labels))
        costs.append(moments.within(labels).sum() + problem.noise * border + chance * k)
        if len(costs) - 1 - np.argmin(costs) >= _PATIENCE:
            break
    best = int(np.argmin(costs))
    if len(costs) - 1 - best >= _PATIENCE or len(ks) < _SPAN:
        reason = f"beyond {counted(ks[best], 'cluster')}, another gains no more than it would on noise"
        reason = reason if best < len(costs) - 1 else "each cluster gained more than on noise, and no more will fit"
    else:
        best = int(np.argmin(np.array(costs) - np.linspace(costs[0], costs[-1], len(costs))))
        reason = (
            f"the fit improves steadily up to k = {ks[-1]}, as it does on a gradient, so there is no natural number "
            "of clusters; this is the elbow, after which the gains are below average"
        )
    labels = tried[best]
    speck = np.bincount(labels)[labels] <= min(_SPECK, len(labels) // 15)
    is_part = np.bincount(labels)[labels] == np.bincount(problem.adjacency.parts)[problem.adjacency.parts]
    return Choice(ks[best], reason, np.flatnonzero(speck & ~is_part))
