"""The moves that every search shares: a border cell joins a neighbouring cluster, if its own stays connected."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from spatialclust.arrays import Bools, Floats, Ints, totals
from spatialclust.graph.adjacency import Arcs
from spatialclust.kernel import inline, kernel, signed, uniform, unsigned
from spatialclust.search.cells import Cells
from spatialclust.work import blocks, steps

_SEARCH = 150  # arcs that may be looked at to show that a cluster stays connected
_RING = 30  # neighbours that fit in a bit mask


class Goal(NamedTuple):
    """What a search lowers: `fit` × the sum of squares, plus `toll` for each edge between clusters, within bounds.

    `unit` is a typical node's load, in which a breach of the bounds is counted.
    """

    toll: float = 0.0
    low: float = -np.inf
    high: float = np.inf
    unit: float = 1.0
    fit: float = 1.0

    @property
    def bounded(self) -> bool:
        """Whether cluster sizes are bounded."""
        return self.low > -np.inf or self.high < np.inf

    def excess(self, loads: Floats) -> Floats:
        """How far each load is beyond the bounds."""
        return np.asarray(np.maximum(np.maximum(self.low - loads, loads - self.high), 0.0) / self.unit)


@dataclass(frozen=True)
class Schedule:
    """For each sweep over the borders, its temperature and the price of breaking a bound."""

    temperatures: Floats
    pressures: Floats

    @classmethod
    def cooling(cls, hot: float, sweeps: int, soft: float = np.inf) -> Schedule:
        """Cool to zero, and go on until nothing moves. Bounds start at the price `soft`, and end up hard."""
        temperatures = np.concatenate([hot * np.linspace(1, 0.1, sweeps), np.zeros(50)])
        pressures = np.concatenate([soft * np.logspace(0, 3, sweeps), np.full(50, np.inf)])
        return cls(temperatures, np.minimum(pressures, 1e250))


class _Cells(NamedTuple):
    border: Floats
    means: Floats
    counts: Floats
    load: Floats
    weight: Floats
    pinned: Bools


class _Clusters(NamedTuple):
    """`table` is empty for sums of squares. Otherwise `table[c, cell]` is what the cell costs in cluster c."""

    labels: Ints
    means: Floats
    counts: Floats
    load: Floats
    weight: Floats
    table: Floats


class _Work(NamedTuple):
    """Which cells may be on a border, and scratch space. `state` holds the random generator and the searches' clock.

    `ring[arc]` has a bit for each of the tail's arcs that leads to the same head or to a neighbour of it.
    """

    awake: Bools
    marks: Ints
    queue: Ints
    ring: Ints
    state: Ints


def anneal(
    cells: Cells, labels: Ints, goal: Goal, schedule: Schedule, rng: np.random.Generator, table: Floats | None = None
) -> Ints:
    """Sweep the borders by the Metropolis rule. With no `fit` in the goal, stop as soon as the bounds are met."""
    labels = labels.astype(np.int32)
    own, n = cells.moments, len(cells)
    pooled = own.grouped(labels, int(labels.max()) + 1)
    loads, weights = totals(labels, cells.load), totals(labels, own.weights)
    parts = _Cells(cells.border, own.means, own.counts, cells.load, own.weights, cells.pinned)
    clusters = _Clusters(
        labels, pooled.means, pooled.counts, loads, weights, np.empty((0, 0)) if table is None else table
    )
    arcs, state = cells.adjacency.arcs, np.array([rng.integers(2**62), 0])
    work = _Work(
        np.ones(n, np.bool_),
        np.zeros(n, np.int64),
        np.empty(n + 1, np.int64),
        np.zeros(len(arcs.heads), np.int32),
        state,
    )
    goal = Goal(*map(float, goal))
    for block in steps("Moving borders", blocks(len(schedule.temperatures), 2**25 // (n * (8 + own.means.shape[1])))):
        temperatures, pressures = schedule.temperatures[slice(*block)], schedule.pressures[slice(*block)]
        if _sweeps(arcs, parts, clusters, goal, temperatures, pressures, work):
            break
    return labels


@inline
def _breach(goal: Goal, load: float) -> float:
    """Convex, so that a large shortfall spreads through the neighbours to clusters with room."""
    excess = max(goal.low - load, load - goal.high, 0.0) / goal.unit
    return excess * (1 + excess)


@inline
def _fit_change(cells: _Cells, c: _Clusters, cell: int, old: int, new: int) -> float:
    if len(c.table):
        return c.table[new, cell] - c.table[old, cell]  # type: ignore[no-any-return]
    gained = lost = 0.0
    if cells.counts.shape[1] == 1:
        for axis in range(cells.means.shape[1]):
            gained += (cells.means[cell, axis] - c.means[new, axis]) ** 2
            lost += (cells.means[cell, axis] - c.means[old, axis]) ** 2
        own, in_new, in_old = cells.counts[cell, 0], c.counts[new, 0], c.counts[old, 0]
        return own * (gained * in_new / max(in_new + own, 1.0) - lost * in_old / max(in_old - own, 1.0))  # type: ignore[no-any-return]
    for axis in range(cells.means.shape[1]):
        own, in_new, in_old = cells.counts[cell, axis], c.counts[new, axis], c.counts[old, axis]
        gained += own * in_new / max(in_new + own, 1.0) * (cells.means[cell, axis] - c.means[new, axis]) ** 2
        lost += own * in_old / max(in_old - own, 1.0) * (cells.means[cell, axis] - c.means[old, axis]) ** 2
    return gained - lost


@inline
def _shift(cells: _Cells, c: _Clusters, cell: int, cluster: int, sign: float) -> None:
    """Add a cell to a cluster's totals, or with a sign of -1 take it out."""
    gaps = cells.counts.shape[1] > 1
    for axis in range(cells.counts.shape[1]):
        c.counts[cluster, axis] += sign * cells.counts[cell, axis]
    share = sign * cells.counts[cell, 0] / max(c.counts[cluster, 0], 1.0)
    for axis in range(cells.means.shape[1]):
        if gaps:
            share = sign * cells.counts[cell, axis] / max(c.counts[cluster, axis], 1.0)
        c.means[cluster, axis] += share * (cells.means[cell, axis] - c.means[cluster, axis])
    c.load[cluster] += sign * cells.load[cell]
    c.weight[cluster] += sign * cells.weight[cell]


@inline
def _is_one_run(arcs: Arcs, work: _Work, cell: int, chosen: int) -> bool:
    """Whether some of a cell's neighbours, given as bits, are connected among themselves."""
    starts, heads, _ = arcs
    first, degree = starts[cell], starts[cell + 1] - starts[cell]
    if work.ring[first] == 0:
        for slot in range(degree):
            work.marks[heads[first + slot]] = -1 << slot
        for slot in range(degree):
            head, bits = heads[first + slot], 1 << slot
            for arc in range(starts[head], min(starts[head + 1], starts[head] + _SEARCH)):
                bits |= -min(work.marks[heads[arc]], 0)
            work.ring[first + slot] = bits
        for slot in range(degree):
            work.marks[heads[first + slot]] = 0
    reached, before = chosen & -chosen, 0
    while reached != before and reached != chosen:
        before = reached
        for slot in range(degree):
            reached |= work.ring[first + slot] & chosen & -((reached >> slot) & 1)
    return reached == chosen


@inline
def _finds_a_way_round(arcs: Arcs, labels: Ints, work: _Work, cell: int) -> bool:
    """Whether a bounded search from one of the cell's fellow neighbours finds the others without it."""
    starts, heads, _ = arcs
    work.state[1] += 2
    wanted, marks, queue, clock = 0, work.marks, work.queue, work.state[1]
    for arc in range(starts[cell], starts[cell + 1]):
        if labels[heads[arc]] == labels[cell]:
            marks[heads[arc]], queue[0] = clock - 1, heads[arc]
            wanted += 1
    marks[cell] = marks[queue[0]] = clock
    taken, size, budget = 0, 1, _SEARCH + 8 * wanted
    while wanted > 1 and taken < size and budget > 0:
        node = queue[taken]
        taken += 1
        last = min(starts[node + 1], starts[node] + budget)
        budget -= last - starts[node]
        for arc in range(starts[node], last):
            head = heads[arc]
            fresh = (marks[head] != clock) & (labels[head] == labels[cell])
            wanted -= marks[head] == clock - 1
            marks[head], queue[size] = clock, head
            size += fresh
    return wanted == 1


@inline
def _can_leave(arcs: Arcs, labels: Ints, work: _Work, cell: int, fellows: int, warm: bool) -> bool:
    """Whether the cell's cluster is sure to stay connected without it. `fellows` are its neighbours there, as bits."""
    degree = arcs.starts[cell + 1] - arcs.starts[cell]
    for attempt in range(1 + warm if degree <= _RING else 0):
        # Among triangles, a way round must circle a whole other cluster. That is rare, so warm sweeps seldom look.
        chosen = (1 << degree) - 1 if attempt else fellows
        if _is_one_run(arcs, work, cell, chosen) and (not attempt or uniform(work.state) > 0.1):
            return not attempt
    return _finds_a_way_round(arcs, labels, work, cell)


@kernel
def _sweeps(
    arcs: Arcs, cells: _Cells, c: _Clusters, goal: Goal, temperatures: Floats, pressures: Floats, work: _Work
) -> bool:
    """True when there is no more to do."""
    starts, heads, edge = arcs
    labels, awake, bounded = c.labels, work.awake, goal.low > -np.inf or goal.high < np.inf
    for sweep in range(len(temperatures)):
        temperature, moves, broken = temperatures[sweep], 0, 0
        for cluster in range(len(c.load) if bounded else 0):
            broken += _breach(goal, c.load[cluster]) > 0
        for cell in range(len(labels)):
            if not awake[cell]:
                continue
            if goal.fit == 0 and broken == 0:
                return True
            old, first, stop = unsigned(labels[cell]), unsigned(starts[cell]), unsigned(starts[cell + 1])
            foreign, fellows = unsigned(0), 0
            for arc in range(first, stop):
                label = unsigned(labels[unsigned(heads[arc])])
                fellows |= signed(label == old) << (signed(arc - first) & 31)
                work.queue[foreign] = label
                foreign = unsigned(foreign + (label != old))
            awake[cell] = foreign > 0 and not cells.pinned[cell]
            if not awake[cell] or fellows == 0 or c.weight[old] == cells.weight[cell] > 0:
                continue

            # Warm sweeps try one neighbouring cluster. Cold ones try them all, so that they end at a true minimum.
            new, least, tried = old, np.inf, old
            pick = int(uniform(work.state) * foreign) if temperature > 0 else 0
            for slot in range(pick, pick + 1 if temperature > 0 else min(foreign, 32)):
                if work.queue[slot] == tried:
                    continue
                tried, cut = unsigned(work.queue[slot]), 0.0
                for arc in range(first, stop):
                    label = unsigned(labels[unsigned(heads[arc])])
                    cut += cells.border[unsigned(edge[arc])] * (signed(label == old) - signed(label == tried))
                change = goal.toll * cut
                if goal.fit:
                    change += goal.fit * _fit_change(cells, c, cell, old, tried)
                if bounded:
                    giving = _breach(goal, c.load[old] - cells.load[cell]) - _breach(goal, c.load[old])
                    taking = _breach(goal, c.load[tried] + cells.load[cell]) - _breach(goal, c.load[tried])
                    change += pressures[sweep] * (giving + taking if abs(giving + taking) > 1e-10 else 0.0)
                if change < least:
                    new, least = tried, change
            # (1 - x/16)^16 is as good as exp(-x) here, and takes four multiplications.
            chance = max(1 - least / (16 * temperature), 0.0) ** 16 if temperature > 0 else 1.0 * (least < 0)
            if uniform(work.state) < chance and _can_leave(arcs, labels, work, cell, fellows, temperature > 0):
                for cluster, sign in ((old, -1.0), (new, 1.0)):
                    broken -= bounded and _breach(goal, c.load[cluster]) > 0
                    _shift(cells, c, cell, cluster, sign)
                    broken += bounded and _breach(goal, c.load[cluster]) > 0
                labels[cell] = new
                moves += 1
                for arc in range(first, stop):
                    awake[unsigned(heads[arc])] = True
        if temperature == 0 and moves == 0:
            return True
    return False
