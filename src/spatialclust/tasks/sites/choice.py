"""Choosing a network: of a given size, within a budget, or as the first sites of the ranking."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from spatialclust.arrays import Bools, Floats, Ints
from spatialclust.clustering.inputs import space_of
from spatialclust.clustering.job import Job
from spatialclust.distance.landmarks import best_of_each
from spatialclust.distance.prepare import prepare_space
from spatialclust.distance.space import Space
from spatialclust.errors import InputError, counted, number
from spatialclust.graph.adjacency import Adjacency
from spatialclust.graph.model import Graph
from spatialclust.methods.kmedoids import KMedoids
from spatialclust.nodes.model import Variable
from spatialclust.search.problem import Method, Partition
from spatialclust.search.solve import representatives, solve
from spatialclust.search.swaps import Candidates
from spatialclust.tasks.sites.budget import affordable, within_budget
from spatialclust.tasks.sites.likeness import Likeness
from spatialclust.tasks.sites.network import Network
from spatialclust.tasks.sites.ranking import closure_order, nested_order


@dataclass(frozen=True, eq=False)
class Review:
    """A network, and the terms that it is reviewed on. If it is `budgeted`, a network's size is what it costs."""

    network: Network
    graph: Graph
    method: Method
    metric: str | None
    scale: str | None
    seed: int
    costs: Floats | None
    budgeted: bool
    ranked: bool

    def chooser(self, scores: Floats | None, times: int) -> Chooser:
        """What chooses networks from the first `times` of the sites' anomalies, or from their attributes."""
        nodes, order = self.network.nodes, self.network.order
        if scores is None:
            return Chooser(self, Job.of(nodes, self.graph, self.method, self.metric, self.scale, None, self.seed))
        return Chooser(self, Job(nodes, self.graph, order, self._space(scores, times), self.method, None, self.seed))

    def _space(self, scores: Floats, times: int) -> Space:
        network, records, nodes = self.network, self.network.records, self.network.nodes
        assert records is not None
        by_correlation = self.metric in (None, "correlation") and self.scale in (None, "none")
        if by_correlation or not nodes.compares_series:
            attributes = None if nodes.compares_series else space_of(nodes, network.order, self.metric, self.scale)
            edges = Adjacency.renumbered(len(nodes), self.graph.edges, network.order).edges
            return Likeness.of(scores, times, network.working, network.points, attributes, edges)
        values = scores if records.seasonal else records.measured(np.arange(len(records)))
        values = np.where(network.working[:, None], values[:, :times].astype(np.float64), np.nan)
        return prepare_space(values, values, [Variable("time")] * times, self.metric or "correlation", self.scale)


@dataclass(frozen=True, eq=False)
class Chooser:
    """It keeps its matrix of distances from one network to the next, until the job's problem releases that."""

    review: Review
    job: Job

    @cached_property
    def allowed(self) -> Bools:
        """Which sites may be kept."""
        allowed = self.job.problem.eligible.copy()
        allowed[self.job.problem.kept] = True
        return allowed

    @cached_property
    def needed(self) -> Ints:
        """The cheapest network: the sites that must be kept, and one in each other part of the graph."""
        problem, parts = self.job.problem, self.job.problem.adjacency.parts
        cheapest = best_of_each(parts, np.where(self.allowed, self._costs, 2 * self._costs.max() + 1))
        if len(bare := cheapest[~self.allowed[cheapest]]):
            raise InputError(
                f"No site may be kept in the part of the graph that holds {self.job.describe(bare[0])}: each is "
                'closed, excluded or without a record. Leave those sites out, or join the parts with islands="link".'
            )
        return np.union1d(problem.kept, cheapest[~np.isin(parts[cheapest], parts[problem.kept])])

    @property
    def span(self) -> tuple[float, float]:
        """The sizes of the smallest and of the largest network."""
        sizes = self._costs if self.review.budgeted else np.ones(len(self.allowed))
        return float(sizes[self.needed].sum()), float(sizes[self.allowed].sum())

    @cached_property
    def ranking(self) -> Ints:
        """Every site, from the last to close to the first."""
        if np.ptp(self._costs[self.allowed]):
            return closure_order(self._candidates(), self._costs)
        return nested_order(self._candidates(), len(self.needed), self.review.seed)

    def check(self, size: float) -> None:
        """Refuse a size that no network has."""
        least, most = self.span
        if self.review.budgeted:
            if len(affordable(self.needed, self._costs, size)) < len(self.needed):
                raise InputError(
                    f"The budget is {number(size)}, but the cheapest network costs {number(least)}, with "
                    f"{counted(len(self.needed), 'site')}. Raise the budget, or keep fewer sites."
                )
        elif size > most:
            raise InputError(f"Only {counted(int(most), 'site')} can be kept, not {size:,}. {self._why_so_few()}")
        elif self.job.check(size) < least:
            raise InputError(f"The sites that must be kept need k of {least:,.0f} or more, not {size:,}.")

    def choose(self, size: float) -> Partition:
        """Connected clusters, whose medoids are the sites to keep."""
        review, problem = self.review, self.job.problem
        if not review.ranked and not review.budgeted:
            partition = solve(problem, review.method, int(size))
            return replace(partition, medoids=self._best_of_pairs(partition))
        if not review.budgeted:
            kept = self.ranking[: int(size)]
        elif review.ranked:
            kept = affordable(self.ranking[self.allowed[self.ranking]], self._costs, size)
        else:
            kept = within_budget(self._candidates(), self._costs, size, self.needed, review.seed)
        if len(kept) < len(self.needed):
            raise InputError("The budget does not pay for the first sites of the ranking. Raise it, or leave out rank.")
        return self.around(kept)

    def around(self, kept: Ints) -> Partition:
        """Connected clusters around these sites."""
        fixed = replace(self.job.problem, kept=np.sort(kept))
        fixed.built.update(self.job.problem.built)
        return solve(fixed, self.review.method, len(kept))

    @cached_property
    def _costs(self) -> Floats:
        return np.ones(len(self.job.order)) if self.review.costs is None else self.review.costs

    def _candidates(self) -> Candidates:
        assert isinstance(self.review.method, KMedoids)
        return self.review.method.candidates(self.job.problem)

    def _best_of_pairs(self, partition: Partition) -> Ints:
        """Two sites stand for each other equally well. Keep the cheaper, the fuller record, or else the lonelier."""
        problem, labels, records = self.job.problem, partition.labels, self.review.network.records
        medoids, informed = representatives(problem, self.review.method, partition).copy(), problem.space.informed
        if not self.allowed[medoids].all():
            raise InputError("A cluster has no site that may be kept. Use kmedoids, the default, or a smaller k.")
        paired = (np.bincount(labels, informed) == 2) & ~np.isin(medoids, problem.kept)
        sites = np.flatnonzero(paired[labels] & problem.eligible)
        edges, company = problem.adjacency.edges, np.full(len(labels), np.inf)
        outward = (labels[edges[:, 0]] != labels[edges[:, 1]]) & informed[edges].all(axis=1)
        np.minimum.at(company, edges[outward].ravel(), problem.costs[outward].repeat(2))
        gappy = np.zeros(len(labels)) if records is None else np.round(5 * records.missing)
        worst_first = sites[np.lexsort([company[sites], -gappy[sites], -self._costs[sites]])]
        medoids[labels[worst_first]] = worst_first
        return medoids

    def _why_so_few(self) -> str:
        network = self.review.network
        if empty := int(np.count_nonzero(~network.recorded & ~self.allowed)):
            return (
                f"{counted(empty, 'site has', 'sites have')} no record to be judged by. To choose among places "
                "without records, give them as candidates: --add N --candidates FILE (add_sites)."
            )
        if network.closed.any():
            closed = counted(int(network.closed.sum()), "gauge has", "gauges have")
            return f"{closed} closed. Lower k, or give --include-closed (include_closed=True)."
        return "Lower k, or exclude fewer." if len(self.job.problem.excluded) else "Lower k."
