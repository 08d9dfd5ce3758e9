"""The large move: clear two or three clusters, grow them again from new seeds, and keep the result if it is better.

Neighbours that are cleared together share their ground out anew. A cluster that is cleared far from the seeds goes to
its own neighbours, so that in effect it moves across the map. A step touches only those clusters and their borders.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from spatialclust.arrays import Floats, Ints
from spatialclust.kernel import inline, kernel, pop, push, signed, uniform, unsigned
from spatialclust.search.moves import HARD, cool
from spatialclust.search.objective import Objective, breach, price
from spatialclust.search.state import (
    AWAKE,
    CHANGED,
    CLOCK,
    NOWHERE,
    VISITS,
    ClusterTotals,
    Ground,
    Scratch,
    put_in,
    shift,
    take_out,
)

WARM_SWEEPS = 6
COLD_SWEEPS = 6
_LAST = 1e200  # the key of a claim by a cluster that was not cleared


class Nursery(NamedTuple):
    """Room for a step: the cleared clusters and their seeds, a heap of claims on patches, and the cooling."""

    cleared: Ints
    seeds: Ints
    keys: Floats
    claims: Ints
    temperatures: Floats
    pressures: Floats

    @classmethod
    def of(cls, ground: Ground) -> Nursery:
        """Room for steps on this ground."""
        room, sweeps = len(ground.heads) + 3, WARM_SWEEPS + COLD_SWEEPS
        cleared, seeds = np.empty((2, 3), np.int64)
        return cls(cleared, seeds, np.empty(room), np.empty(room, np.int64), np.zeros(sweeps), np.full(sweeps, HARD))


@kernel
def regrow_until(
    ground: Ground, clusters: ClusterTotals, objective: Objective, scratch: Scratch, nursery: Nursery,
    visits: int, warmth: float, softness: float, slack: float,
) -> None:  # fmt: skip
    """Take steps until `visits` patches have been visited. A step that loses about `slack` may still be kept."""
    while scratch.state[VISITS] < visits:
        _forget(scratch)
        n_cleared, rise, overrun = _clear(ground, clusters, objective, scratch, nursery)
        whole, gained, broken = _grow(ground, clusters, objective, scratch, nursery, n_cleared)
        if whole:
            heat = warmth * 0.25 ** uniform(scratch.state)
            pressure = softness * 0.05 ** uniform(scratch.state)
            for turn in range(WARM_SWEEPS):
                nursery.temperatures[turn] = heat * (1 - turn / WARM_SWEEPS)
                nursery.pressures[turn] = pressure * 3.0**turn
            _, cooled, mended = cool(ground, clusters, objective, scratch, nursery.temperatures, nursery.pressures)
            rise, overrun = rise + gained + cooled, overrun + broken + mended
        allowed = -slack * np.log(uniform(scratch.state))
        if not (whole and (overrun < -1e-9 or (overrun < 1e-9 and rise < allowed))):
            _undo(ground, clusters, scratch)


@inline
def _forget(scratch: Scratch) -> None:
    for slot in range(scratch.state[CHANGED]):
        scratch.origin[scratch.changed[slot]] = NOWHERE
    for slot in range(scratch.state[AWAKE]):
        scratch.is_awake[scratch.awake[slot]] = False
    scratch.state[CHANGED] = scratch.state[AWAKE] = 0


@inline
def _undo(ground: Ground, clusters: ClusterTotals, scratch: Scratch) -> None:
    for slot in range(scratch.state[CHANGED]):
        patch = scratch.changed[slot]
        now, origin = clusters.labels[patch], scratch.origin[patch]
        for cluster, sign in ((now, -1.0), (origin, 1.0)):
            if now != origin and cluster != NOWHERE:
                shift(ground, clusters, patch, cluster, sign)
        clusters.member[origin] = patch


@inline
def _below(scratch: Scratch, count: int) -> int:
    return int(uniform(scratch.state) * count)


@inline
def _worst_placed(ground: Ground, clusters: ClusterTotals, objective: Objective, scratch: Scratch) -> int:
    """Of a few random patches, one in an overfull cluster, or else the one that fits its cluster worst."""
    worst, most = 0, -np.inf
    for _ in range(1 << _below(scratch, 5)):
        patch = _below(scratch, len(ground.size))
        cluster = clusters.labels[patch]
        cost = price(ground, clusters, objective, patch, cluster) + HARD * (clusters.load[cluster] > objective.high)
        if cost > most:
            worst, most = patch, cost
    return worst


@inline
def _lightest(clusters: ClusterTotals, scratch: Scratch) -> int:
    """A member of the lightest of a few random clusters that are not cleared, or -1."""
    lightest, least = -1, np.inf
    for _ in range(1 + _below(scratch, 3)):
        cluster = _below(scratch, len(clusters.size))
        if clusters.size[cluster] > 0 and clusters.load[cluster] < least:
            lightest, least = signed(clusters.member[cluster]), clusters.load[cluster]
    return lightest


@inline
def _clear(
    ground: Ground, clusters: ClusterTotals, objective: Objective, scratch: Scratch, nursery: Nursery
) -> tuple[int, float, float]:
    """Clear a few clusters and choose their seeds. Returns how many, and the change in the objective and the breach."""
    labels, cleared, state = clusters.labels, scratch.changed, scratch.state
    start = _worst_placed(ground, clusters, objective, scratch)
    wanted, far = 2 + (uniform(state) < 0.3), uniform(state) < 0.5
    n_cleared, rise, overrun, in_first = 0, 0.0, 0.0, 0
    while n_cleared < wanted and start >= 0:
        cluster, n_foreign, neighbour = labels[start], 0, -1
        nursery.cleared[n_cleared], nursery.seeds[n_cleared] = cluster, start if n_cleared == 0 else -1
        overrun -= breach(objective, clusters.load[cluster])
        state[CLOCK] += 2
        scratch.queue[0], scratch.marks[start], waiting = start, state[CLOCK], 1
        while waiting:
            waiting -= 1
            patch = unsigned(scratch.queue[waiting])
            rise -= price(ground, clusters, objective, patch, cluster)
            take_out(ground, clusters, scratch, patch)
            if ground.pinned[patch]:
                nursery.seeds[n_cleared] = patch
            for arc in range(unsigned(ground.starts[patch]), unsigned(ground.starts[patch + 1])):
                head = unsigned(ground.heads[arc])
                if labels[head] == cluster and scratch.marks[head] != state[CLOCK]:
                    scratch.queue[waiting], scratch.marks[head] = head, state[CLOCK]
                    waiting += 1
                elif labels[head] != cluster and labels[head] != NOWHERE:
                    n_foreign += 1
                    neighbour = signed(head) if _below(scratch, n_foreign) == 0 else neighbour
        clusters.load[cluster] = 0.0  # exactly, so that rounding cannot build up
        in_first = in_first if n_cleared else state[CHANGED]
        start = _lightest(clusters, scratch) if far and n_cleared == 0 else neighbour
        n_cleared += 1
    for slot in range(n_cleared):
        if nursery.seeds[slot] < 0:
            nursery.seeds[slot] = cleared[_below(scratch, in_first if far and slot == 1 else state[CHANGED])]
    state[VISITS] += 4 * state[CHANGED] + 20
    return n_cleared, rise, overrun


@inline
def _grow(
    ground: Ground, clusters: ClusterTotals, objective: Objective, scratch: Scratch, nursery: Nursery, n_cleared: int
) -> tuple[bool, float, float]:
    """Give each cleared patch to the cluster with the cheapest claim on it.

    Returns whether every patch and cluster got its share, and the change in the objective and the breach.
    """
    labels, keys, claims, state = clusters.labels, nursery.keys, nursery.claims, scratch.state
    size, n_placed, rise, overrun, whole = 0, 0, 0.0, 0.0, True
    for slot in range(n_cleared):
        seed = nursery.seeds[slot]
        size = push(keys, claims, size, -_LAST * (1 + ground.pinned[seed]), nursery.cleared[slot] << 32 | seed)
        whole &= ground.weight[seed] > 0
    for slot in range(state[CHANGED]):
        patch = signed(scratch.changed[slot])
        for arc in range(ground.starts[patch], ground.starts[patch + 1]):
            if labels[ground.heads[arc]] != NOWHERE:
                size = push(keys, claims, size, _LAST, signed(labels[ground.heads[arc]]) << 32 | patch)
                break
    # With no memory the best fit goes first, which suits thin regions. With a long one, clusters grow round.
    memory = 1 - uniform(state) ** 3
    while whole and size and n_placed < state[CHANGED]:
        key, cluster, patch = keys[0], claims[0] >> 32, claims[0] & 0xFFFFFFFF
        size = pop(keys, claims, size)
        if labels[patch] != NOWHERE:
            continue
        if clusters.size[cluster] == 0:
            clusters.member[cluster] = patch
        else:
            overrun -= breach(objective, clusters.load[cluster])
        rise += price(ground, clusters, objective, patch, cluster)
        put_in(ground, clusters, scratch, patch, cluster)
        overrun += breach(objective, clusters.load[cluster])
        n_placed += 1
        for arc in range(unsigned(ground.starts[patch]), unsigned(ground.starts[patch + 1])):
            head = signed(ground.heads[arc])
            if labels[head] == NOWHERE:
                cost = max(price(ground, clusters, objective, head, cluster), 0.0) / np.sqrt(ground.size[head])
                size = push(keys, claims, size, memory * max(key, 0.0) + cost, cluster << 32 | head)
    for slot in range(n_cleared):
        whole &= clusters.size[nursery.cleared[slot]] > 0
    return whole and n_placed == state[CHANGED], rise, overrun
