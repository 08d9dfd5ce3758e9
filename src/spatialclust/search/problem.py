"""What every method is given, and what it gives back."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, TypeVar

import numpy as np

from spatialclust.arrays import Bools, Floats, Ints
from spatialclust.distance.landmarks import best_of_each
from spatialclust.distance.space import Dissimilarity
from spatialclust.errors import InputError
from spatialclust.graph.adjacency import Adjacency
from spatialclust.search.cells import Cells
from spatialclust.search.moments import Moments
from spatialclust.search.moves import Goal
from spatialclust.search.tree import Tree

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Problem:
    """Nodes in their sorted order, with their graph. Without a graph, any two nodes may share a cluster.

    `bounds` limits each cluster's sum of `load`. `kept` nodes must be representatives, and `excluded` ones may not.
    `packed` are clusters that are known to meet the bounds, when k is as large as those allow.
    """

    space: Dissimilarity
    graph: Adjacency | None
    seed: int = 0
    bounds: Goal = field(default_factory=Goal)
    load: Floats | None = None
    kept: Ints = field(default_factory=lambda: np.empty(0, dtype=np.intp))
    excluded: Ints = field(default_factory=lambda: np.empty(0, dtype=np.intp))
    packed: Ints | None = None
    built: dict[Hashable, Any] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.space)

    def once(self, key: Hashable, build: Callable[[], T]) -> T:
        """Something that does not depend on k, such as a tree, built on first use."""
        if key not in self.built:
            self.built[key] = build()
        return self.built[key]  # type: ignore[no-any-return]

    def release_matrices(self) -> None:
        """Forget the matrices that were built, which a result should not keep alive."""
        for key in [key for key, thing in self.built.items() if hasattr(thing, "distances")]:
            del self.built[key]

    @property
    def adjacency(self) -> Adjacency:
        """The graph, for steps that cannot do without one."""
        if self.graph is None:
            raise InputError('This method needs a graph. Give one, or use "kmedoids" or a linkage such as "ward".')
        return self.graph

    @cached_property
    def costs(self) -> Floats:
        """Each edge's cost: the distance between its ends."""
        return self.space.between(*self.adjacency.edges.T)

    @cached_property
    def moments(self) -> Moments:
        """The nodes' values, where sums of squares apply."""
        return Moments.of(self.space.embedding)

    @cached_property
    def cells(self) -> Cells:
        """The nodes, as the searches see them."""
        load = np.ones(len(self)) if self.load is None else self.load
        pinned = np.zeros(len(self), dtype=np.bool_)
        pinned[self.kept] = True
        return Cells(self.adjacency, np.ones(len(self.adjacency.edges)), self.moments, load, pinned)

    @cached_property
    def noise(self) -> float:
        """Half the mean squared difference across an edge, averaged over the variables."""
        return self.cells.roughness() / self.space.n_variables

    @cached_property
    def eligible(self) -> Bools:
        """Which nodes may be representatives."""
        eligible = self.space.informed.copy()
        eligible[self.excluded] = False
        return eligible

    def most_central(self, labels: Ints, remoteness: Floats) -> Ints:
        """The least remote node of each cluster, but a kept one if it has one, and an eligible one if it can."""
        ceiling = 2 * remoteness.max() + 1
        scores = np.where(self.space.informed, remoteness, ceiling)
        scores[self.excluded] = 2 * ceiling
        scores[self.kept] = -1
        return best_of_each(labels, scores)


@dataclass(frozen=True, eq=False)
class Partition:
    """A method's clusters, the tree or the medoids that it found them by, and the variables that it dropped."""

    labels: Ints
    tree: Tree | None = None
    medoids: Ints | None = None
    dropped: Ints | None = None
    notes: tuple[str, ...] = ()


class Method(ABC):
    """A way to cluster. Each is a frozen dataclass of its own options."""

    metric_free: ClassVar[bool] = False
    hierarchical: ClassVar[bool] = False

    @property
    def name(self) -> str:
        """What users call it."""
        return type(self).__name__.lower()

    @abstractmethod
    def fit(self, problem: Problem, k: int) -> Partition:
        """Exactly k connected clusters. k is at least the number of parts, and at most the number of nodes."""

    def representatives(self, problem: Problem, labels: Ints) -> Ints:
        """The member nearest each cluster's centre."""
        return problem.most_central(labels, problem.moments.remoteness(labels))
