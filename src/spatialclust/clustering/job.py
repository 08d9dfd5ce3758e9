"""Job: the nodes, graph and options of a run, checked and turned into a Problem that any method can solve at any k."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from spatialclust.arrays import Floats, Ints
from spatialclust.clustering.inputs import named_rows, nodes_and_graph, sorted_rows, space_of, whole_number
from spatialclust.distance.space import Space
from spatialclust.errors import InputError, counted
from spatialclust.graph.adjacency import Adjacency
from spatialclust.graph.model import Graph
from spatialclust.methods.names import as_method
from spatialclust.nodes.model import Nodes
from spatialclust.search.bounds import Bounds, check_arithmetic
from spatialclust.search.moves import Goal
from spatialclust.search.problem import Method, Partition, Problem
from spatialclust.search.solve import representatives, solve


@dataclass(frozen=True, eq=False)
class Job:
    """Node i of the `problem` is row `order[i]` of the `nodes`. `space` is in the problem's order."""

    nodes: Nodes
    graph: Graph
    order: Ints
    space: Space
    method: Method
    bounds: Bounds | None
    seed: int
    packed: Ints | None = None

    @classmethod
    def of(
        cls, data: Any, graph: Any, method: str | Method, metric: str | None, scale: str | None, bounds: Any, seed: int
    ) -> Job:
        """Check the options, read the data and build the graph."""
        method, seed = as_method(method), whole_number(seed, "seed", 0)
        if method.metric_free and (metric or scale):
            raise InputError(
                f"{method.name} uses only the order of values, so metric and scale do not apply. Drop them."
            )
        if not isinstance(bounds, Bounds | None):
            raise InputError(f"bounds must be a Bounds, such as Bounds(min_size=10), not {bounds!r}.")
        nodes, graph = nodes_and_graph(data, graph)
        order = sorted_rows(nodes, graph)
        if bounds and bounds.by is not None:  # rows that differ only in size are not identical, so size sorts them too
            order = sorted_rows(replace(nodes, values=np.column_stack([nodes.values, nodes.numbers(bounds.by)])), graph)
        return cls(nodes, graph, order, space_of(nodes, order, metric, scale), method, bounds, seed)

    @cached_property
    def problem(self) -> Problem:
        """What the methods see."""
        adjacency = Adjacency.renumbered(len(self.nodes), self.graph.edges, self.order)
        load = self._load()
        goal = self.bounds.goal(load) if self.bounds else Goal()
        kept, excluded = (named_rows(self.nodes, getattr(self.method, name, ()), name) for name in ("keep", "exclude"))
        if len(both := np.intersect1d(kept, excluded)):
            raise InputError(f"{self.nodes.describe(both[0])} is in both keep and exclude. Take it out of one.")
        if len(lost := kept[self.position[kept] < 0]):
            raise InputError(f"{self.nodes.describe(lost[0])} is to be kept, but has no coordinates. Give it some.")
        kept, excluded = (np.sort(self.position[rows[self.position[rows] >= 0]]) for rows in (kept, excluded))
        return Problem(self.space, adjacency, self.seed, goal, load, kept, excluded, self.packed)

    @cached_property
    def position(self) -> Ints:
        """Each row's node in the problem, or -1."""
        position = np.full(len(self.nodes), -1)
        position[self.order] = np.arange(len(self.order))
        return position

    def in_row_order(self, values: Any, missing: Any) -> Any:
        """A value for each row, from one for each node."""
        return np.append(values, missing).take(self.position)

    def describe(self, node: int) -> str:
        """A node of the problem, as messages name it."""
        return self.nodes.describe(int(self.order[node]))

    def check(self, k: Any) -> int:
        """k as a number, if that many connected clusters can meet the bounds."""
        count = check_k(k, self.problem, self.describe)
        self.check_bounds(count)
        return count

    def check_bounds(self, k: int | None) -> None:
        """Refuse bounds that arithmetic rules out."""
        problem = self.problem
        if problem.bounds.bounded:
            check_arithmetic(problem.bounds, problem.cells.load, problem.adjacency.parts, k, self.describe)

    def solve(self, k: Any) -> Partition:
        """k clusters of the problem's nodes, with each one's representative as its medoid."""
        partition = solve(self.problem, self.method, self.check(k))
        medoids = representatives(self.problem, self.method, partition)
        self.problem.release_matrices()
        return replace(partition, medoids=medoids)

    def recluster(self, k: int, rows: Ints) -> tuple[Ints, float]:
        """Labels and explained variance, with node i given the values of node `rows[i]`, or none for -1."""
        problem = replace(self.problem, space=self.space.take(rows))
        labels = solve(problem, self.method, k).labels
        return labels, problem.moments.explained(labels)

    def _load(self) -> Floats:
        if not self.bounds or self.bounds.by is None:
            return np.ones(len(self.order))
        load = self.nodes.numbers(self.bounds.by).take(self.order)
        if len(bad := np.flatnonzero(~(load >= 0))):
            raise InputError(
                f'Sizes are sums of "{self.bounds.by}", which is missing or negative in {counted(len(bad), "row")}, '
                f"such as {self.describe(bad[0])}. Give each row a size of 0 or more."
            )
        return load


def check_k(given: Any, problem: Problem, describe: Callable[[int], str]) -> int:
    """k as a number, if the graph can form that many connected clusters."""
    k = whole_number(int(given) if isinstance(given, float) and given.is_integer() else given, "k", 1)
    if k > len(problem):
        raise InputError(
            f"{counted(len(problem), 'node')} cannot form {k:,} clusters. Use k of {len(problem):,} or less."
        )
    if problem.graph and k < (n_parts := problem.graph.n_parts):
        sizes = np.bincount(problem.graph.parts)
        member = describe(int(np.argmax(problem.graph.parts == sizes.argmin())))
        smallest = f"is one node, {member}" if sizes.min() == 1 else f"has {sizes.min():,} nodes, such as {member}"
        raise InputError(
            f"The graph has {n_parts:,} separate parts, so it cannot form {counted(k, 'connected cluster')}.\n"
            f'The smallest part {smallest}. Use k of {n_parts:,} or more, a longer max_edge, or islands="link".'
        )
    return k
