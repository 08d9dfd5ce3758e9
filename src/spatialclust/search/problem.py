"""What every method is given, and what it gives back."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, TypeVar

import numpy as np

from spatialclust.arrays import Bools, Floats, Ints
from spatialclust.distance.landmarks import best_of_each
from spatialclust.distance.space import Dissimilarity
from spatialclust.errors import InputError
from spatialclust.graph.adjacency import Adjacency
from spatialclust.memory import give_back
from spatialclust.search.bounds import Bounds
from spatialclust.search.moments import Moments
from spatialclust.search.objective import Objective
from spatialclust.search.patches import Patches
from spatialclust.search.pyramid import Pyramid, common_groups
from spatialclust.search.tree import Tree

T = TypeVar("T")
_VAST = 2_000_000  # nodes


@dataclass(frozen=True, eq=False)
class Problem:
    """Nodes in their sorted order, with their graph. Without a graph, any two nodes may share a cluster.

    `bounds` limits each cluster's sum of `load`. `kept` nodes must be representatives, and `excluded` ones may not.
    `previous` is each node's cluster in an earlier result, or -1. `bearing` is how far across the map each lies, and
    serves only to number the clusters.
    """

    space: Dissimilarity
    graph: Adjacency | None
    seed: int = 0
    bounds: Bounds = field(default_factory=Bounds)
    load: Floats | None = None
    kept: Ints = field(default_factory=lambda: np.empty(0, dtype=np.intp))
    excluded: Ints = field(default_factory=lambda: np.empty(0, dtype=np.intp))
    previous: Ints | None = None
    bearing: Floats | None = None
    areas: Floats | None = None
    built: dict[Hashable, Any] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.space)

    def once(self, key: Hashable, build: Callable[[], T]) -> T:
        """Something that does not depend on k, such as a tree, built on first use."""
        if key not in self.built:
            self.built[key] = build()
        return self.built[key]  # type: ignore[no-any-return]

    def release_matrices(self) -> None:
        """Forget the matrices that were built, which a result should not keep alive; and a vast search's patches."""
        vast = len(self) > _VAST
        for key, thing in list(self.built.items()):
            if hasattr(thing, "distances") or (vast and isinstance(key, tuple) and key[0] == "pyramid"):
                del self.built[key]
        if vast:
            vars(self).pop("patches", None)
            give_back()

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
        return Moments.of(self.space.embedding, self.areas)

    @property
    def weights(self) -> Floats:
        """How much each node counts: once or by its area, or not at all if it has no values."""
        return self.space.informed * (1.0 if self.areas is None else self.areas)

    @cached_property
    def patches(self) -> Patches:
        """The nodes, as the searches see them."""
        patches = Patches.of(self.adjacency, self.moments)
        patches.pinned[self.kept] = True
        load = patches.load if self.load is None else self.load
        return replace(patches, load=load, home=patches.home if self.previous is None else self.previous)

    @cached_property
    def usual_step(self) -> float:
        """Half the mean squared distance across an edge."""
        steps = self.moments.rises(self.adjacency.edges)
        known = ~np.isnan(steps)
        return float(steps.mean(where=known, dtype=np.float64)) if known.any() else 0.0

    @property
    def noise(self) -> float:
        """`usual_step`, averaged over the variables."""
        return self.usual_step / self.space.n_variables

    @cached_property
    def objective(self) -> Objective:
        """The plain sum of squares, within the bounds."""
        load = self.patches.load
        low, high = self.bounds.reach(load) if self.bounds.bounded else (-np.inf, np.inf)
        return Objective(warmth=self.noise or 1.0, low=low, high=high, unit=float(load.mean()) or 1.0)

    def pyramid(self, size: int, within: Ints | None = None) -> Pyramid:
        """Coarser graphs, down to about `size` patches, none of which spans two groups of `within` or two homes."""
        groups = self.patches.home if within is None else common_groups(self.patches.home, within)
        return Pyramid.of(self.patches, size, self.usual_step or 1.0, np.random.default_rng(self.seed), groups)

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

    @property
    def named_nodes(self) -> tuple[Sequence[str | int], Sequence[str | int]]:
        """The ids of the nodes that must be representatives, and of those that may not be."""
        return (), ()

    def hurried(self, share: float) -> Method:
        """The method for runs that are repeated many times: about this share of the search, if it searches."""
        return self

    def representatives(self, problem: Problem, labels: Ints) -> Ints:
        """The member nearest each cluster's centre."""
        return problem.most_central(labels, problem.moments.remoteness(labels))
