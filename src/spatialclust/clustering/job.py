"""Job: a clustering as the user asked for it, by rows, ids and names. Its Problem is the same, as methods see it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from spatialclust.arrays import MANY, Floats, Ints
from spatialclust.clustering.inputs import named_rows, nodes_and_graph, sorted_rows, space_of
from spatialclust.clustering.previous import Previous
from spatialclust.distance.space import Space
from spatialclust.errors import InputError, counted, whole_number
from spatialclust.geometry.lengths import degrees
from spatialclust.graph.adjacency import Adjacency
from spatialclust.graph.model import Graph
from spatialclust.methods.names import as_method
from spatialclust.methods.refined import Refined
from spatialclust.nodes.cells.model import Cells
from spatialclust.nodes.model import Nodes
from spatialclust.search.bounds import Bounds, check_arithmetic
from spatialclust.search.problem import Method, Partition, Problem
from spatialclust.search.solve import representatives, solve

_SOUTHWARD = 0.6  # numbers run from west to east, tilted so that a country that is long and narrow has an order too
_LINK_POINTS = 'a longer max_edge, or islands="link"'
_LINK_CELLS = 'or link the parts: --islands link, or in Python graph=grid_graph(data, islands="link")'


@dataclass(frozen=True, eq=False)
class Job:
    """Node i of the `problem` is row `order[i]` of the `nodes`. `space` is in the problem's order.

    The `outliers` are nodes whose values count in the fit, but have no say in the clusters.
    """

    nodes: Nodes
    graph: Graph
    order: Ints
    space: Space
    method: Method
    bounds: Bounds | None
    seed: int
    previous: Previous | None = None
    outliers: tuple[int, ...] = ()

    @classmethod
    def of(
        cls,
        data: Any,
        graph: Any,
        method: str | Method,
        metric: str | None,
        scale: str | None,
        bounds: Any,
        seed: int,
        previous: Any = None,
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
        if not nodes.shape_only:
            space = space_of(nodes, order, metric, scale)
        elif isinstance(method, Refined) and not (metric or scale):
            flat = np.zeros((len(order), 1))
            space = Space(flat, flat, ("number",), np.ones(1), "euclidean", "none")
        else:
            raise InputError(
                "With no variables, clusters go by shape and size alone, so method, metric and scale do not apply. "
                "Leave them out, or name some variables."
            )
        earlier = None if previous is None else Previous.of(previous, nodes)
        return cls(nodes, graph, order, space, method, bounds, seed, earlier)

    @cached_property
    def problem(self) -> Problem:
        """The nodes with all their values."""
        kept, excluded = self._kept_and_excluded()
        return Problem(
            self.space,
            Adjacency.renumbered(len(self.nodes), self.graph.edges, self.order),
            self.seed,
            bounds=self.bounds or Bounds(),
            load=self._load(),
            kept=kept,
            excluded=excluded,
            previous=self.previous.labels.take(self.order).astype(np.int32) if self.previous else None,
            bearing=self._bearing(),
            areas=self.nodes.areas(self.order),
        )

    @cached_property
    def posed(self) -> Problem:
        """What the method sees: the problem, without the outliers' values."""
        return replace(self.problem, space=self._posed_space) if self.outliers else self.problem

    @cached_property
    def _posed_space(self) -> Space:
        if not self.outliers:
            return self.space
        return space_of(self.nodes, self.order, self.space.metric, self.space.scale, hidden=np.array(self.outliers))

    @cached_property
    def position(self) -> Ints:
        """Each row's node in the problem, or -1."""
        position = np.full(len(self.nodes), -1)
        position[self.order] = np.arange(len(self.order))
        return position

    def in_row_order(self, values: Any, missing: Any) -> Any:
        """A value for each row, from one for each node."""
        rows = np.full(len(self.nodes), missing, np.append(values[:0], missing).dtype)
        rows[self.order] = values
        return rows

    def describe(self, node: int) -> str:
        """A node of the problem, as messages name it."""
        return self.nodes.describe(int(self.order[node]))

    def check(self, k: Any) -> int:
        """k as a number, if that many connected clusters can meet the bounds."""
        count = check_k(k, self.problem, self.describe, _LINK_CELLS if isinstance(self.nodes, Cells) else _LINK_POINTS)
        self.check_bounds(count)
        return count

    def check_bounds(self, k: int | None) -> None:
        """Refuse bounds that arithmetic rules out."""
        problem = self.problem
        if problem.bounds.bounded:
            check_arithmetic(problem.bounds, problem.patches.load, problem.adjacency.parts, k, self.describe)

    def solve(self, k: Any) -> Partition:
        """k clusters of the problem's nodes, with each one's representative as its medoid."""
        partition = solve(self.posed, self.method, self.check(k))
        medoids = representatives(self.posed, self.method, partition)
        self.posed.release_matrices()
        return replace(partition, medoids=medoids)

    def recluster(self, k: int, share: float, rows: Ints) -> tuple[Ints, float]:
        """Labels and explained variance, with node i given the values of node `rows[i]`, or none for -1.

        It starts afresh, whatever came before, and searches for a `share` of the usual time.
        """
        problem = replace(self.posed, space=self._posed_space.take(rows), previous=None)
        labels = solve(problem, self.method.hurried(share), k).labels
        return labels, problem.moments.explained(labels)

    def _kept_and_excluded(self) -> tuple[Ints, Ints]:
        keep, exclude = self.method.named_nodes
        kept, excluded = named_rows(self.nodes, keep, "keep"), named_rows(self.nodes, exclude, "exclude")
        if not (keep or exclude):
            return kept, excluded
        if len(both := np.intersect1d(kept, excluded)):
            raise InputError(f"{self.nodes.describe(both[0])} is in both keep and exclude. Take it out of one.")
        if len(lost := kept[self.position[kept] < 0]):
            raise InputError(f"{self.nodes.describe(lost[0])} is to be kept, but has no coordinates. Give it some.")
        placed = self.position[excluded]
        return np.sort(self.position[kept]), np.sort(placed[placed >= 0])

    def _bearing(self) -> Floats | None:
        """How far each node lies from the map's north-west, which does not jump at an antimeridian within the map."""
        if not self.nodes.located.any():
            return None
        xy = self.nodes.points(self.order)
        x, y = (degrees(xy, self.nodes.crs) if self.nodes.geographic else xy).T
        if self.nodes.geographic:
            atlantic, pacific = (x + 180) % 360 - 180, x % 360
            x = (pacific if np.ptp(pacific) < 0.8 * np.ptp(atlantic) else atlantic) * np.cos(np.radians(y.mean()))
        return np.asarray(x - _SOUTHWARD * y, np.float32 if len(x) > MANY else np.float64)

    def _load(self) -> Floats | None:
        if not self.bounds or self.bounds.by is None:
            return None
        load = self.nodes.numbers(self.bounds.by).take(self.order)
        if len(bad := np.flatnonzero(~(load >= 0))):
            raise InputError(
                f'Sizes are sums of "{self.bounds.by}", which is missing or negative in {counted(len(bad), "row")}, '
                f"such as {self.describe(bad[0])}. Give each row a size of 0 or more."
            )
        return load


def check_k(given: Any, problem: Problem, describe: Callable[[int], str], linking: str = _LINK_POINTS) -> int:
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
            f"The smallest part {smallest}. Use k of {n_parts:,} or more, {linking}."
        )
    return k
