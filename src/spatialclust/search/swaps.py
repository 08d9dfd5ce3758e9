"""The search for medoids: eager swaps (FasterPAM; Schubert and Rousseeuw 2021), then perturb and swap again.

After a swap, only the nodes whose two nearest medoids changed are looked at again. A perturbation therefore costs a
few rows of the matrix and not a whole pass, which pays for thousands of them.
"""

from typing import NamedTuple

import numpy as np

from spatialclust.arrays import Bools, Floats, Ints
from spatialclust.kernel import inline, kernel, uniform
from spatialclust.work import steps

_BLOCK = 2**27  # cells of the matrix that are read between two looks at Ctrl-C
_RANDOM, _HEAD, _WAITING = range(3)


class Candidates(NamedTuple):
    """Distances (inf between parts), weights, which nodes may be medoids and which must, and the longest distance.

    If nodes have `costs`, the medoids' may not sum to more than the `budget`, and each unit spent counts as much as a
    distance of `price`.
    """

    distances: Floats
    weights: Floats
    allowed: Bools
    locked: Bools
    longest: float
    costs: Floats = np.empty(0)
    budget: float = np.inf
    price: float = 0.0


class _Solution(NamedTuple):
    """For each node, its two nearest medoids (as slots of `medoids`; -1 for none) and their distances.

    `loss` is what removing each medoid would add to the total. `spent` holds the sum of their costs.
    """

    medoids: Ints
    nearest: Ints
    reach: Floats
    loss: Floats
    spent: Floats


class _Work(NamedTuple):
    """A ring of the nodes that are yet to be tried as medoids, and scratch space."""

    queue: Ints
    waiting: Bools
    state: Ints
    change: Floats


def search_medoids(nodes: Candidates, medoids: Ints, trials: int, rng: np.random.Generator) -> tuple[float, Ints]:
    """Improve medoids until no swap helps, perturbing them for about `trials` trial swaps. Returns the total too."""
    n, k = len(nodes.weights), len(medoids)
    now, best = (
        _Solution(medoids.astype(np.int64), np.empty((2, n), np.int64), np.empty((2, n)), np.empty(k), np.zeros(1))
        for _ in range(2)
    )
    work = _Work(np.empty(n, np.int64), np.zeros(n, np.bool_), np.array([rng.integers(2**62), 0, 0]), np.empty(k))
    block = max(_BLOCK // n, 1)

    def settle() -> None:
        total = np.inf
        while total > (total := float(np.sum(now.reach[0] * nodes.weights) + nodes.price * now.spent[0])):
            work.queue[:], work.waiting[:], work.state[_HEAD:] = rng.permutation(n), True, (0, n)
            while work.state[_WAITING]:
                for _ in steps("Swapping medoids", range(0, n, block)):
                    _descend(nodes, now, work, block)

    _swap(nodes, now, work, -1, 0)
    settle()
    for start in steps("Perturbing medoids", range(0, trials if 1 < k < n else 0, block)):
        _explore(nodes, now, best, work, min(block, trials - start), block)
    settle()
    return float(np.sum(now.reach[0] * nodes.weights)), now.medoids


@inline
def _enqueue(work: _Work, node: int) -> None:
    if not work.waiting[node]:
        work.waiting[node] = True
        work.queue[(work.state[_HEAD] + work.state[_WAITING]) % len(work.queue)] = node
        work.state[_WAITING] += 1


@inline
def _dequeue(work: _Work) -> int:
    node: int = work.queue[work.state[_HEAD]]
    work.waiting[node] = False
    work.state[_HEAD] = (work.state[_HEAD] + 1) % len(work.queue)
    work.state[_WAITING] -= 1
    return node


@inline
def _offer(now: _Solution, node: int, slot: int, distance: float) -> None:
    if distance < now.reach[0, node]:
        now.nearest[1, node], now.reach[1, node] = now.nearest[0, node], now.reach[0, node]
        now.nearest[0, node], now.reach[0, node] = slot, distance
    elif distance < now.reach[1, node]:
        now.nearest[1, node], now.reach[1, node] = slot, distance


@inline
def _cost(nodes: Candidates, node: int) -> float:
    return nodes.costs[node] if len(nodes.costs) else 0.0


@kernel
def _swap(nodes: Candidates, now: _Solution, work: _Work, slot: int, medoid: int) -> None:
    """Put a new medoid in a slot. Slot -1 sets everything up from the medoids as they are."""
    if slot >= 0:
        now.medoids[slot] = medoid
    now.spent[0] = 0.0
    for other in range(len(now.loss)):
        now.loss[other] = 0.0
        now.spent[0] += _cost(nodes, now.medoids[other])
    row = nodes.distances[medoid]
    for node in range(len(row)):
        if slot < 0 or now.nearest[0, node] == slot or now.nearest[1, node] == slot:
            # Beyond every distance within a part, but finite, so that a part's only medoid has a loss too.
            now.nearest[0, node] = now.nearest[1, node] = -1
            now.reach[0, node] = now.reach[1, node] = 2 * nodes.longest
            for other in range(len(now.medoids)):
                _offer(now, node, other, nodes.distances[now.medoids[other], node])
            _enqueue(work, node)
        elif row[node] < now.reach[1, node]:
            _offer(now, node, slot, row[node])
            _enqueue(work, node)
        now.loss[now.nearest[0, node]] += nodes.weights[node] * (now.reach[1, node] - now.reach[0, node])


@inline
def _may_swap(nodes: Candidates, now: _Solution, slot: int, node: int) -> bool:
    """A part's only medoid must stay in its part, and the budget must hold."""
    medoid = now.medoids[slot]
    if now.spent[0] + _cost(nodes, node) - _cost(nodes, medoid) > nodes.budget:
        return False
    return not nodes.locked[medoid] and (now.nearest[1, medoid] >= 0 or now.nearest[0, node] == slot)


@inline
def _is_free(nodes: Candidates, now: _Solution, node: int) -> bool:
    free: bool = nodes.allowed[node]
    for slot in range(len(now.medoids) if now.reach[0, node] == 0 else 0):
        free &= now.medoids[slot] != node
    return free


@inline
def _best_swap(nodes: Candidates, now: _Solution, change: Floats, node: int) -> tuple[int, float]:
    """The medoid that a node had best replace, and what that does to the total."""
    for slot in range(len(change)):
        change[slot] = now.loss[slot]
    for slot in range(len(change) if nodes.price else 0):
        change[slot] += nodes.price * (_cost(nodes, node) - _cost(nodes, now.medoids[slot]))
    gain, row, first, second = 0.0, nodes.distances[node], now.reach[0], now.reach[1]
    for other in range(len(row)):
        if row[other] < second[other]:
            nearer = max(row[other], first[other])
            gain += nodes.weights[other] * (nearer - row[other])
            change[now.nearest[0, other]] -= nodes.weights[other] * (second[other] - nearer)
    best, least = -1, np.inf
    for slot in range(len(change)):
        if change[slot] < least and _may_swap(nodes, now, slot, node):
            best, least = slot, change[slot]
    return best, least - gain


@kernel
def _descend(nodes: Candidates, now: _Solution, work: _Work, budget: int) -> int:
    """Try the waiting nodes, making each swap that helps, until none waits or the budget is spent."""
    spent = 0
    while work.state[_WAITING] and spent < budget:
        node = _dequeue(work)
        if _is_free(nodes, now, node):
            slot, change = _best_swap(nodes, now, work.change, node)
            spent += 1
            if slot >= 0 and change < -1e-10 * (now.loss[slot] + now.reach[0, node]):
                _swap(nodes, now, work, slot, node)
                spent += 4
    return spent


@inline
def _copy(nodes: Candidates, source: _Solution, target: _Solution) -> None:
    for slot in range(len(source.medoids)):
        target.medoids[slot], target.loss[slot] = source.medoids[slot], source.loss[slot]
    target.spent[0] = source.spent[0]
    for rank in range(2):
        for node in range(len(nodes.weights)):
            target.nearest[rank, node], target.reach[rank, node] = source.nearest[rank, node], source.reach[rank, node]


@inline
def _total(nodes: Candidates, now: _Solution) -> float:
    total: float = nodes.price * now.spent[0]
    for node in range(len(nodes.weights)):
        total += nodes.weights[node] * now.reach[0, node]
    return total


@kernel
def _explore(nodes: Candidates, now: _Solution, best: _Solution, work: _Work, budget: int, most: int) -> None:
    """Force a few swaps and descend; keep the result unless it is worse. Equal ones are kept, to cross plateaus."""
    least, n, k = _total(nodes, now), len(nodes.weights), len(now.medoids)
    _copy(nodes, now, best)
    while budget > 0:
        for _ in range(1 + int(3 * uniform(work.state))):
            node, slot = int(n * uniform(work.state)), int(k * uniform(work.state))
            if uniform(work.state) < 0.5:
                slot = now.nearest[0, node]
            if _is_free(nodes, now, node) and _may_swap(nodes, now, slot, node):
                _swap(nodes, now, work, slot, node)
            budget -= 4
        budget -= _descend(nodes, now, work, most)
        while work.state[_WAITING]:
            _dequeue(work)
        total = _total(nodes, now)
        source, target = (now, best) if total <= least else (best, now)
        _copy(nodes, source, target)
        least = min(least, total)
