"""The small move that every search shares: a border patch joins a neighbouring cluster, if its own stays connected."""

import numpy as np

from spatialclust.arrays import Floats, Ints
from spatialclust.kernel import inline, kernel, signed, uniform, unsigned
from spatialclust.search.connection import can_leave
from spatialclust.search.objective import Objective, breach, price
from spatialclust.search.state import AWAKE, VISITS, ClusterTotals, Ground, Scratch, put_in, take_out

_MOST_TRIED = 32  # neighbouring patches, in a cold sweep
HARD = 1e250  # a pressure that no gain in fit outweighs


@kernel
def place(ground: Ground, clusters: ClusterTotals, objective: Objective, scratch: Scratch, labels: Ints) -> float:
    """Put every patch into its cluster, and return the objective."""
    total = 0.0
    for patch in range(len(labels)):
        total += price(ground, clusters, objective, patch, labels[patch])
        put_in(ground, clusters, scratch, patch, labels[patch])
        clusters.member[labels[patch]] = patch
    return total


@inline
def _sweep(
    ground: Ground, clusters: ClusterTotals, objective: Objective, scratch: Scratch, temperature: float, pressure: float
) -> tuple[int, float, float]:
    """Offer each patch that is awake a move, by the Metropolis rule. `pressure` is the price of a breach.

    Returns the number of moves, and how they changed the objective and the breach of the bounds.
    """
    labels, awake, n_awake = clusters.labels, scratch.awake, scratch.state[AWAKE]
    moves, kept, rise, overrun = 0, 0, 0.0, 0.0
    for turn in range(n_awake):
        patch = unsigned(awake[turn])
        old = unsigned(labels[patch])
        n_foreign, fellows, fellow = _look_around(ground, labels, scratch, patch)
        scratch.is_awake[patch] = n_foreign > 0 and not ground.pinned[patch]
        awake[kept] = patch
        kept += scratch.is_awake[patch]
        if not scratch.is_awake[patch] or fellows == 0 or clusters.weight[old] == ground.weight[patch] > 0:
            continue

        # Warm sweeps try one neighbouring cluster. Cold ones try them all, so that they end at a true minimum.
        first = int(uniform(scratch.state) * n_foreign) if temperature > 0 else 0
        stop = first + 1 if temperature > 0 else min(n_foreign, _MOST_TRIED)
        now = price(ground, clusters, objective, patch, old)
        new, tried, least, new_rise, new_overrun = old, old, np.inf, 0.0, 0.0
        for slot in range(first, stop):
            if scratch.queue[slot] != tried:
                tried = unsigned(scratch.queue[slot])
                its_rise = price(ground, clusters, objective, patch, tried) - now
                its_overrun = _overrun(objective, clusters.load[old], clusters.load[tried], ground.load[patch])
                if its_rise + pressure * its_overrun < least:
                    new, least, new_rise, new_overrun = tried, its_rise + pressure * its_overrun, its_rise, its_overrun
        if temperature > 0:  # (1 - x/16)^16 is as good as exp(-x) here, and takes four multiplications
            chance = max(1 - least / (16 * temperature), 0.0) ** 16
        else:
            chance = 1.0 if least < -1e-12 * abs(now) else 0.0
        if uniform(scratch.state) < chance and can_leave(ground, labels, scratch, patch, fellows, temperature > 0):
            take_out(ground, clusters, scratch, patch)
            put_in(ground, clusters, scratch, patch, new)
            if clusters.member[old] == patch:
                clusters.member[old] = fellow
            moves, rise, overrun = moves + 1, rise + new_rise, overrun + new_overrun
    for turn in range(n_awake, scratch.state[AWAKE]):
        awake[kept] = awake[turn]
        kept += 1
    scratch.state[AWAKE] = kept
    scratch.state[VISITS] += n_awake
    return moves, rise, overrun


@kernel
def cool(
    ground: Ground,
    clusters: ClusterTotals,
    objective: Objective,
    scratch: Scratch,
    temperatures: Floats,
    pressures: Floats,
) -> tuple[bool, float, float]:
    """Sweep at each temperature in turn, until nothing moves in the cold. If fit does not count, until in bounds.

    Returns whether that happened, and the change in the objective and in the breach of the bounds.
    """
    rise = overrun = 0.0
    for turn in range(len(temperatures)):
        moves, its_rise, its_overrun = _sweep(ground, clusters, objective, scratch, temperatures[turn], pressures[turn])
        rise, overrun = rise + its_rise, overrun + its_overrun
        frozen = temperatures[turn] == 0 and moves == 0
        if frozen or (objective.fit == 0 and _within_bounds(objective, clusters.load)):
            return True, rise, overrun
    return False, rise, overrun


@inline
def _look_around(ground: Ground, labels: Ints, scratch: Scratch, patch: int) -> tuple[int, int, int]:
    """Queue the labels of neighbours in other clusters. Returns their count, the rest as bits, and one of those."""
    first, n_foreign, fellows, fellow = unsigned(ground.starts[patch]), 0, 0, 0
    for arc in range(first, unsigned(ground.starts[patch + 1])):
        head = unsigned(ground.heads[arc])
        same = labels[head] == labels[patch]
        fellows |= signed(same) << (signed(arc - first) & 31)
        fellow = signed(head) if same else fellow
        scratch.queue[unsigned(n_foreign)] = labels[head]
        n_foreign += not same
    return n_foreign, fellows, fellow


@inline
def _overrun(objective: Objective, giver: float, taker: float, load: float) -> float:
    """How handing over a load changes the breach of the bounds."""
    if objective.low == -np.inf and objective.high == np.inf:
        return 0.0
    change = breach(objective, giver - load) - breach(objective, giver)
    change += breach(objective, taker + load) - breach(objective, taker)
    return change if abs(change) > 1e-10 else 0.0


@inline
def _within_bounds(objective: Objective, loads: Floats) -> bool:
    worst = 0.0
    for load in loads:
        worst = max(worst, breach(objective, load))
    return worst == 0
