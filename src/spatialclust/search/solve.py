"""Running any method so that it keeps the promises: bounds met, clusters numbered alike, one representative each."""

from dataclasses import replace

import numpy as np

from spatialclust.arrays import Ints
from spatialclust.distance.landmarks import best_of_each
from spatialclust.errors import InputError
from spatialclust.search.problem import Method, Partition, Problem
from spatialclust.search.repair import repair


def solve(problem: Problem, method: Method, k: int) -> Partition:
    """k clusters within the bounds, numbered by their first nodes."""
    fit = method.fit(problem, k)
    if problem.bounds.bounded and (labels := repair(problem, fit.labels)) is not fit.labels:
        note = "Borders were moved to meet the size bounds" + (", so they are no cut of the tree." if fit.tree else ".")
        fit = replace(fit, labels=labels, medoids=None, notes=(*fit.notes, note))
    order = np.argsort(best_of_each(fit.labels, np.zeros(len(problem))))
    return replace(
        fit, labels=np.argsort(order).take(fit.labels), medoids=None if fit.medoids is None else fit.medoids[order]
    )


def representatives(problem: Problem, method: Method, fit: Partition) -> Ints:
    """The node that stands for each cluster."""
    chosen = method.representatives(problem, fit.labels) if fit.medoids is None else fit.medoids
    if np.isin(chosen, problem.excluded).any():
        raise InputError(
            "Every node of a cluster is excluded, so none can represent it. "
            'Exclude fewer nodes, or join the parts of the graph with islands="link".'
        )
    return chosen
