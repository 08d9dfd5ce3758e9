"""The search for good clusters: split some and merge others, anneal the borders, and keep the result if it is better."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from spatialclust.arrays import Bools, Floats, Ints
from spatialclust.graph.adjacency import Adjacency
from spatialclust.graph.parts import find_parts
from spatialclust.methods.cells import Cells, Moments
from spatialclust.methods.merging import ward_tree
from spatialclust.methods.moves import Goal, Schedule, anneal

import os, json
P = dict(lo=2, hi=12, sweeps=20, rounds=50, jitter=2.0, final=200, fhot=4, mergefirst=0.7,slack=0.06,mid=0.5,count=4,nf=1, bhot=1.0,bcold=0.8,p0=0.5,p1=50)
P.update(json.loads(os.environ.get("TUNE", "{}")))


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
    """One chain of random moves. `noise` sets the scale of its temperatures."""

    cells: Cells
    goal: Goal
    noise: float
    rng: np.random.Generator

    def score(self, labels: Ints) -> Score:
        """How good clusters are. The energy leaves out the total sum of squares, which is the same for all."""
        cells, goal = self.cells, self.goal
        between = cells.moments.grouped(labels, int(labels.max()) + 1).squares.sum()
        border = cells.border[cells.adjacency.crossing(labels)].sum()
        breach = goal.excess(np.bincount(labels, cells.load)).sum() if goal.bounded else 0.0
        return Score(float(breach), float(goal.toll * border - between), labels)

    def anneal(self, labels: Ints, sweeps: int, heat: float = 1.0, *, hard: bool = False) -> Ints:
        """Cool the borders. Unless bounds are `hard`, they may be broken on the way."""
        hot = heat * self.noise * (self.cells.border.mean() if len(self.cells.border) else 1.0)
        soft = np.inf if hard else self.noise * self.rng.uniform(0.05, 1.0) / max(self.cells.load.mean() / self.goal.unit, 1e-9)
        return anneal(self.cells, labels, self.goal, Schedule.cooling(hot, sweeps, soft), self.rng)

    def balance(self, labels: Ints, sweeps: int) -> Ints:
        """Move borders for the bounds' sake alone, until they are met. A small toll keeps the clusters compact."""
        size = max(float(self.cells.load.mean()), self.goal.unit * 1e-9)
        toll = 1 / (self.cells.border.mean() if len(self.cells.border) else 1.0)
        schedule = Schedule(np.linspace(P["bhot"], P["bcold"], sweeps), np.geomspace(P["p0"], P["p1"], sweeps))
        return anneal(self.cells, labels, self.goal._replace(toll=toll, fit=0.0, unit=size), schedule, self.rng)

    def step(self, now: Score, slack: float = 0.0) -> Score:
        """One round: try to rearrange a few clusters."""
        rng, labels = self.rng, now.labels
        k = int(labels.max()) + 1
        count = int(rng.integers(1, 2 + k // P["count"]))
        heat, sweeps = np.exp(rng.uniform(np.log(P["lo"]), np.log(P["hi"]))), P["sweeps"]
        if rng.random() < P["mergefirst"]:
            labels = self.anneal(self.merge(labels, k - count), int(sweeps*P["mid"]), heat)
            labels = self.split(labels, k)
        else:
            labels = self.anneal(self.split(labels, min(k + count, len(labels))), int(sweeps*P["mid"]), heat)
            labels = self.merge(labels, k)
        if labels.max() + 1 != k:  # pinned cells can bar a merge
            labels = now.labels
        new = self.score(self.anneal(labels, sweeps, heat))
        return new if new < replace(now, energy=now.energy + slack * rng.exponential()) else now

    def split(self, labels: Ints, k: int) -> Ints:
        """Make k clusters, by Ward's method on blurred values within a few that are loose or overfull."""
        cells, rng = self.cells, self.rng
        sizes, extra = np.bincount(labels), k - int(labels.max()) - 1
        if extra <= 0:
            return labels
        need = (cells.moments.within(labels) + 1e-12) / rng.exponential(size=len(sizes))
        if self.goal.bounded:
            loads = np.bincount(labels, cells.load)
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
        return replace(moments, means=moments.means + jitter * P["jitter"] * self.rng.random())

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
        return np.asarray(breach * self.rng.lognormal(0, 0.5, len(rise)) + costs / (np.abs(costs).max(initial=0) + 1e-300))


def _disjoint(pairs: Ints, n: int) -> Ints:
    """The pairs, in order, that come first for both their ends."""
    first = np.full(n, len(pairs))
    np.minimum.at(first, pairs.ravel(), np.arange(pairs.size) // 2)
    return np.asarray(pairs[(first[pairs] == np.arange(len(pairs))[:, None]).all(axis=1)])
