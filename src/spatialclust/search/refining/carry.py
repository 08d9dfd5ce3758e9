"""Carrying an earlier result's clusters over to today's nodes and graph, as a start."""

import numpy as np

from spatialclust.arrays import Ints
from spatialclust.distance.landmarks import best_of_each
from spatialclust.distance.paths import grow, regrow
from spatialclust.search.problem import Problem
from spatialclust.search.refining.evolution import ward_start


def carried(problem: Problem, previous: Ints, k: int) -> Ints:
    """k connected clusters that differ from the `previous` ones, in which -1 is a new node, only where they must."""
    adjacency = problem.adjacency
    pieces = adjacency.within(grow(adjacency, problem.costs, previous)[0]).parts
    anchors = _anchors(problem, previous, pieces)
    owner = np.full(pieces.max() + 1, -1)
    owner[pieces[anchors]] = np.arange(len(anchors))
    labels, _ = grow(adjacency, problem.costs, owner[pieces])
    if len(anchors) >= k:
        return ward_start(problem.patches.grouped(labels), k).take(labels)

    misfit = np.where(problem.space.informed, problem.moments.remoteness(labels), -1.0)
    misfit[anchors] = -2.0
    seeds = np.argsort(-misfit, kind="stable")[: k - len(anchors)]
    labels[seeds] = np.arange(len(anchors), k)
    return regrow(adjacency, problem.costs, labels, np.append(anchors, seeds))


def _anchors(problem: Problem, previous: Ints, pieces: Ints) -> Ints:
    """A node in the largest piece of each earlier cluster, and one in each part of the graph that has none of those."""
    parts, smallness = problem.adjacency.parts, -1.0 * np.bincount(pieces)[pieces]
    known = np.flatnonzero(previous >= 0)
    anchors = known[best_of_each(np.unique(previous[known], return_inverse=True)[1], smallness[known])]
    return np.append(anchors, np.delete(best_of_each(parts, smallness), parts[anchors]))
