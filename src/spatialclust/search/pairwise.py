"""What the methods that work on a matrix of distances share: its options, and landmarks when it would be too large."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from spatialclust.arrays import Floats, totals
from spatialclust.distance.landmarks import Landmarks, smoothest
from spatialclust.distance.paths import all_paths, cap_unreached, check_max_hops
from spatialclust.distance.space import GivenMatrix
from spatialclust.errors import InputError, check_choice
from spatialclust.search.problem import Problem

EXACT_NODES = 20_000
LANDMARKS = 5_000


@dataclass(frozen=True, eq=False)
class Pairwise:
    """Distances among the nodes, or among `landmarks`. `weights` counts the nodes with values that each stands for."""

    distances: Floats
    weights: Floats
    landmarks: Landmarks | None = None

    @property
    def notes(self) -> tuple[str, ...]:
        """What was approximated."""
        if self.landmarks is None:
            return ()
        return (f"Distances were approximated through {len(self.weights):,} landmarks.",)


def check_distance(distance: str, max_hops: int | None) -> None:
    """Refuse options that make no matrix."""
    check_choice("distance", distance, ("path", "direct"))
    check_max_hops(max_hops)
    if max_hops is not None and distance == "direct":
        raise InputError('max_hops limits paths, so it does not apply to distance="direct". Drop one of the two.')


def landmarks_for(problem: Problem, k: int) -> int | None:
    """How many landmarks k clusters need, or None for the exact matrix."""
    if len(problem) <= EXACT_NODES or isinstance(problem.space, GivenMatrix):
        return None
    if k > EXACT_NODES // 2:
        raise InputError(
            f"Above {EXACT_NODES:,} nodes, this method makes at most {EXACT_NODES // 2:,} clusters, not {k:,}. "
            'Use method "refined", or "ward" with distance "direct".'
        )
    return max(LANDMARKS, min(3 * k, EXACT_NODES))


def measure(problem: Problem, distance: str, max_hops: int | None, n_landmarks: int | None) -> Pairwise:
    """A new matrix of path or direct distances."""
    space = problem.space
    if isinstance(space, GivenMatrix) or (distance == "direct" and n_landmarks is None):
        return Pairwise(space.matrix(), problem.weights)
    if n_landmarks is None:
        distances = all_paths(problem.adjacency, problem.costs, max_hops)
        if max_hops is not None:
            cap_unreached(distances, problem.adjacency.parts)
        return Pairwise(distances, problem.weights)
    if max_hops is not None:
        raise InputError(
            f"max_hops needs the exact matrix, which is for up to {EXACT_NODES:,} nodes, not {len(problem):,}. "
            "Drop max_hops: paths of any length are faster to find."
        )
    nodes = np.union1d(smoothest(problem.adjacency, problem.costs, n_landmarks, problem.eligible), problem.kept)
    marks = Landmarks.around(problem.adjacency, problem.costs, nodes)
    weights = totals(marks.groups, problem.weights)
    if distance == "path":
        return Pairwise(all_paths(marks.adjacency, marks.costs), weights, marks)
    typical = problem.most_central(marks.groups, problem.moments.remoteness(marks.groups))
    return Pairwise(space.matrix(typical), weights, Landmarks(typical, marks.groups, marks.adjacency, marks.costs))
