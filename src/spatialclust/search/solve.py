"""Running any method so that it keeps the promises: bounds met, clusters numbered alike, one representative each."""

from dataclasses import replace

import numpy as np

from spatialclust.arrays import Ints, totals
from spatialclust.errors import InputError
from spatialclust.search.bins import matched
from spatialclust.search.problem import Method, Partition, Problem
from spatialclust.search.repair import repair


def solve(problem: Problem, method: Method, k: int) -> Partition:
    """k clusters within the bounds, numbered as an earlier result's were, or else by where they lie."""
    found = method.fit(problem, k)
    if problem.bounds.bounded and (labels := repair(problem, found.labels)) is not found.labels:
        ending = ", so they are no cut of the tree." if found.tree else "."
        note = f"Borders were moved to meet the size bounds{ending}"
        found = replace(found, labels=labels, medoids=None, notes=(*found.notes, note))
    numbers = _by_position(problem, found.labels)
    if problem.previous is not None:
        numbers = matched(numbers.take(found.labels), problem.previous).take(numbers)
    medoids = None if found.medoids is None else found.medoids[np.argsort(numbers)]
    return replace(found, labels=numbers.astype(np.int32).take(found.labels), medoids=medoids)


def _by_position(problem: Problem, labels: Ints) -> Ints:
    """Each cluster's number, in order of its members' mean position, and then of its first node."""
    first = np.full(int(labels.max()) + 1, len(labels), np.int32)
    np.minimum.at(first, labels, np.arange(len(labels), dtype=np.int32))
    position = first if problem.bearing is None else totals(labels, problem.bearing) / np.bincount(labels)
    return np.argsort(np.lexsort([first, position]))


def representatives(problem: Problem, method: Method, found: Partition) -> Ints:
    """The node that stands for each cluster."""
    chosen = method.representatives(problem, found.labels) if found.medoids is None else found.medoids
    if np.isin(chosen, problem.excluded).any():
        raise InputError(
            "Every node of a cluster is excluded, so none can represent it. "
            'Exclude fewer nodes, or join the parts of the graph with islands="link".'
        )
    return chosen
