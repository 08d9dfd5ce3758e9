"""The search for good clusters: split some and merge others, anneal the borders, and keep what is better."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from spatialclust.arrays import Floats, Ints, totals
from spatialclust.graph.adjacency import Adjacency
from spatialclust.graph.parts import find_parts
from spatialclust.search.cells import Cells
from spatialclust.search.merging import ward_tree
from spatialclust.search.moments import Moments
from spatialclust.search.moves import Goal, Schedule, anneal
from spatialclust.work import steps

_SWEEPS = 20
_MERGE_FIRST = 0.7  # of the rounds; the rest split first
_BLUR = 2.0  # standard deviations of the noise, at most


@dataclass(frozen=True)
class Score:
    """Clusters, by how far they break the bounds and then by the goal."""

    breach: float
    energy: float
    labels: Ints

    def __lt__(self, other: Score) -> bool:
        return (self.breach, self.energy) < (other.breach, other.energy)


@dataclass(frozen=True, eq=False)
class Search:
    """One chain of random moves. Its temperatures are `heats` times the `noise`."""

    cells: Cells
    goal: Goal
    noise: float
    rng: np.random.Generator
    heats: tuple[float, float] = (2.0, 12.0)

    def score(self, labels: Ints) -> Score:
        """How good clusters are. The energy leaves out the total sum of squares, which is the same for all."""
        cells, goal = self.cells, self.goal
        between = cells.moments.grouped(labels, int(labels.max()) + 1).squares.sum()
        border = cells.border[cells.adjacency.crossing(labels)].sum()
        breach = goal.excess(totals(labels, cells.load)).sum() if goal.bounded else 0.0
        return Score(float(breach), float(goal.toll * border - between), labels)

    def anneal(self, labels: Ints, sweeps: int, heat: float = 1.0, *, hard: bool = False) -> Ints:
        """Cool the borders. Unless bounds are `hard`, they may be broken on the way."""
        hot = heat * self.noise * (self.cells.border.mean() if len(self.cells.border) else 1.0)
        soft = (
            np.inf
            if hard
            else self.noise * self.rng.uniform(0.05, 1.0) / max(self.cells.load.mean() / self.goal.unit, 1e-9)
        )
        return anneal(self.cells, labels, self.goal, Schedule.cooling(hot, sweeps, soft), self.rng)

    def balance(self, labels: Ints, sweeps: int) -> Ints:
        """Move borders for the bounds' sake alone, until they are met. A small toll keeps the clusters compact."""
        size = max(float(self.cells.load.mean()), self.goal.unit * 1e-9)
        toll = 1 / (self.cells.border.mean() if len(self.cells.border) else 1.0)
        # The last sweeps press hard, or shortfalls far smaller than a node would come and go for ever.
        pressures = np.append(np.geomspace(0.5, 50, sweeps), np.geomspace(50, 1e6, sweeps // 5))
        schedule = Schedule(np.linspace(1.0, 0.8, len(pressures)), pressures)
        return anneal(self.cells, labels, self.goal._replace(toll=toll, fit=0.0, unit=size), schedule, self.rng)

    def wander(self, start: Score, rounds: int, slack: float) -> Score:
        """The best that some rounds reach. Early ones may lose about `slack`, to get out of a local minimum."""
        best = now = start
        for done in steps("Refining", range(rounds)):
            now = self.step(now, slack * (1 - done / rounds))
            best = min(best, now)
        return best

    def step(self, now: Score, slack: float = 0.0) -> Score:
        """One round: try to rearrange a few clusters."""
        rng, labels = self.rng, now.labels
        k = int(labels.max()) + 1
        count = int((2 + k // 4) ** rng.random())
        heat = np.exp(rng.uniform(*np.log(self.heats)))
        if rng.random() < _MERGE_FIRST:
            labels = self.split(self.anneal(self.merge(labels, k - count), _SWEEPS // 2, heat), k)
        else:
            labels = self.merge(self.anneal(self.split(labels, min(k + count, len(labels))), _SWEEPS // 2, heat), k)
        if labels.max() + 1 != k:  # pinned cells can bar a merge
            labels = now.labels
        new = self.score(self.anneal(labels, _SWEEPS, heat))
        return new if new < replace(now, energy=now.energy + slack * rng.exponential()) else now

    def split(self, labels: Ints, k: int) -> Ints:
        """Make k clusters, by Ward's method on blurred values within a few that are loose or overfull."""
        cells, rng = self.cells, self.rng
        sizes, extra = np.bincount(labels), k - int(labels.max()) - 1
        if extra <= 0:
            return labels
        need = (cells.moments.within(labels) + 1e-12) / rng.exponential(size=len(sizes))
        if self.goal.bounded:
            loads = totals(labels, cells.load)
            need = need * loads**4 * np.where(loads > self.goal.high, 1e6, 1.0)
        order = np.argsort(-need * (sizes > 1), kind="stable")
        enough = np.searchsorted(np.cumsum(sizes[order] - 1), extra) + 1
        chosen = np.zeros(len(sizes), dtype=np.bool_)
        chosen[order[: max(enough, extra + int(rng.integers(2)))]] = True

        members = np.flatnonzero(chosen[labels])
        inside = Adjacency.renumbered(len(labels), cells.adjacency.within(labels).edges, members)
        n_pieces = int(np.count_nonzero(chosen)) + extra
        pieces = ward_tree(inside, self._blurred(cells.moments.take(members)), n_pieces).cut(n_pieces)
        labels = labels.copy()
        labels[members] = np.concatenate([np.flatnonzero(chosen), np.arange(len(sizes), k)])[pieces]
        return labels

    def _blurred(self, moments: Moments) -> Moments:
        jitter = self.rng.standard_normal(moments.means.shape) * np.sqrt(self.noise / np.maximum(moments.counts, 1))
        return replace(moments, means=moments.means + jitter * _BLUR * self.rng.random())

    def merge(self, labels: Ints, k: int) -> Ints:
        """Merge touching clusters, mostly those that cost least, until there are k or none may."""
        while (spare := int(labels.max()) + 1 - k) > 0:
            clusters = self.cells.grouped(labels)
            costs, pairs = self._merge_costs(clusters), clusters.adjacency.edges
            order = np.argsort(costs, kind="stable")
            order = order[~clusters.pinned[pairs[order]].all(axis=1)]
            if not len(order):
                break
            labels = find_parts(len(clusters), _disjoint(pairs[order], len(clusters))[:spare])[labels]
        return labels

    def _merge_costs(self, clusters: Cells) -> Floats:
        (a, b), moments, goal = clusters.adjacency.edges.T, clusters.moments, self.goal
        both = moments.counts[a] * moments.counts[b] / np.maximum(moments.counts[a] + moments.counts[b], 1)
        rise = (both * (moments.means[a] - moments.means[b]) ** 2).sum(axis=1)
        costs = rise * self.rng.lognormal(0, 0.7, len(rise)) - goal.toll * clusters.border
        if not goal.bounded:
            return np.asarray(costs)
        excess = goal.excess(clusters.load)
        breach = goal.excess(clusters.load[a] + clusters.load[b]) - excess[a] - excess[b]
        breach += 10 * np.sign(breach)  # any breach outweighs the fit
        return np.asarray(
            breach * self.rng.lognormal(0, 0.5, len(rise)) + costs / (np.abs(costs).max(initial=0) + 1e-300)
        )


def _disjoint(pairs: Ints, n: int) -> Ints:
    """The pairs, in order, that come first for both their ends."""
    first = np.full(n, len(pairs))
    np.minimum.at(first, pairs.ravel(), np.arange(pairs.size) // 2)
    return np.asarray(pairs[(first[pairs] == np.arange(len(pairs))[:, None]).all(axis=1)])
