"""Clusters that fit well and have a good shape: start, search within the bounds, and come down to the nodes."""

from dataclasses import replace

import numpy as np

from spatialclust.arrays import Ints
from spatialclust.search.chain import Chain
from spatialclust.search.objective import Objective
from spatialclust.search.patches import Patches
from spatialclust.search.problem import Problem
from spatialclust.search.pyramid import Pyramid
from spatialclust.search.refining.evolution import Evolution, ward_start
from spatialclust.search.refining.layout import lay_out
from spatialclust.search.refining.prices import Residue
from spatialclust.search.repair import repair

_PATCHES = 8_000  # about the most that a search works on, unless there are very many clusters
_PER_CLUSTER = 20
_SPARE_AXES = 32
_SWEEPS = 30
_UNEVEN = 0.02


def refine(problem: Problem, k: int, smoothness: float, effort: float, start: Ints | None = None) -> Ints:
    """k connected clusters, as low in the objective as the search can find. It starts from Ward's, or from `start`."""
    if k == problem.adjacency.n_parts:
        return problem.adjacency.parts
    if k == len(problem):
        return np.arange(k)
    rng = np.random.default_rng(problem.seed)
    size = max(int(_PATCHES * np.clip(effort**0.5, 1 / 8, 2)), _PER_CLUSTER * k)
    pyramid, residue, start = _started(problem, k, size, start)
    searched = _condensed(pyramid.top, k, rng)
    labels, objective = Evolution(searched, residue, _aim(problem, residue, k), k, smoothness, effort).run(start, rng)

    def polish(patches: Patches, labels: Ints) -> Ints:
        return Chain(patches, objective, rng).polish(labels, int(_SWEEPS * effort**0.25)).labels

    return pyramid.settle(labels if searched is pyramid.top else polish(pyramid.top, labels), polish)


def _started(problem: Problem, k: int, size: int, start: Ints | None) -> tuple[Pyramid, Residue, Ints]:
    """A pyramid that ends at about `size` patches, and clusters of those that meet the bounds."""
    if start is None:
        pyramid, residue = problem.once(("pyramid", size), lambda: _surveyed(problem, problem.pyramid(size)))
        ward = ward_start(pyramid.top, k)
        if not problem.bounds.bounded:
            return pyramid, residue, ward
        start = pyramid.lower(ward)
    start = repair(problem, start)
    pyramid, residue = _surveyed(problem, problem.pyramid(size, within=start))
    return pyramid, residue, pyramid.lift(start)


def _surveyed(problem: Problem, pyramid: Pyramid) -> tuple[Pyramid, Residue]:
    laid_out = Pyramid([*pyramid.levels[:-1], replace(pyramid.top, layout=lay_out(pyramid.top))], pyramid.groups)
    return laid_out, Residue.of(problem.patches, laid_out)


def _aim(problem: Problem, residue: Residue, k: int) -> Objective:
    """The user's bounds or, with neither those nor values to go by, sizes as even as the graph allows."""
    if residue.squares or problem.bounds.bounded:
        return problem.objective
    even = len(problem) / k
    return problem.objective._replace(low=np.floor((1 - _UNEVEN) * even), high=np.ceil((1 + _UNEVEN) * even))


def _condensed(patches: Patches, k: int, rng: np.random.Generator) -> Patches:
    """k means span under k dimensions, so with long series the search can do without most of the axes."""
    n_axes = _SPARE_AXES + 2 * k
    if patches.moments.means.shape[1] <= 2 * n_axes:
        return patches
    return replace(patches, moments=patches.moments.condensed(n_axes, rng))
