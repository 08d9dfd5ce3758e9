"""Whether a cluster stays connected when a patch leaves it, judged from the patch's surroundings alone."""

from spatialclust.arrays import Ints
from spatialclust.kernel import inline, uniform
from spatialclust.search.state import CLOCK, Ground, Scratch

_SEARCH = 150  # arcs that may be looked at to show that a cluster stays connected
_RING = 30  # neighbours that fit in a bit mask


@inline
def can_leave(ground: Ground, labels: Ints, scratch: Scratch, patch: int, fellows: int, warm: bool) -> bool:
    """Whether the patch's cluster is sure to stay connected without it. `fellows` are its neighbours there, as bits."""
    degree = ground.starts[patch + 1] - ground.starts[patch]
    if degree <= _RING:
        _learn_ring(ground, scratch, patch)
        if _is_one_run(ground, scratch, patch, fellows):
            return True
        # Among triangles, a way round must circle a whole other cluster. That is rare, so warm sweeps seldom look.
        if warm and _is_one_run(ground, scratch, patch, (1 << degree) - 1) and uniform(scratch.state) > 0.1:
            return False
    return _finds_a_way_round(ground, labels, scratch, patch)


@inline
def _learn_ring(ground: Ground, scratch: Scratch, patch: int) -> None:
    starts, heads, marks = ground.starts, ground.heads, scratch.marks
    first, degree = starts[patch], starts[patch + 1] - starts[patch]
    if scratch.ring[first] != 0:
        return
    for slot in range(degree):
        marks[heads[first + slot]] = -1 << slot
    for slot in range(degree):
        head, bits = heads[first + slot], 1 << slot
        for arc in range(starts[head], min(starts[head + 1], starts[head] + _SEARCH)):
            bits |= -min(marks[heads[arc]], 0)
        scratch.ring[first + slot] = bits
    for slot in range(degree):
        marks[heads[first + slot]] = 0


@inline
def _is_one_run(ground: Ground, scratch: Scratch, patch: int, chosen: int) -> bool:
    """Whether some of a patch's neighbours, given as bits, are connected among themselves."""
    first, degree = ground.starts[patch], ground.starts[patch + 1] - ground.starts[patch]
    reached, before = chosen & -chosen, 0
    while reached != before and reached != chosen:
        before = reached
        for slot in range(degree):
            reached |= scratch.ring[first + slot] & chosen & -((reached >> slot) & 1)
    return reached == chosen


@inline
def _finds_a_way_round(ground: Ground, labels: Ints, scratch: Scratch, patch: int) -> bool:
    """Whether a bounded search from one of the patch's fellow neighbours finds the others without it."""
    starts, heads, marks, queue = ground.starts, ground.heads, scratch.marks, scratch.queue
    scratch.state[CLOCK] += 2
    wanted, clock = 0, scratch.state[CLOCK]
    for arc in range(starts[patch], starts[patch + 1]):
        if labels[heads[arc]] == labels[patch]:
            marks[heads[arc]], queue[0] = clock - 1, heads[arc]
            wanted += 1
    marks[patch] = marks[queue[0]] = clock
    taken, size, budget = 0, 1, _SEARCH + 8 * wanted
    while wanted > 1 and taken < size and budget > 0:
        node = queue[taken]
        taken += 1
        last = min(starts[node + 1], starts[node] + budget)
        budget -= last - starts[node]
        for arc in range(starts[node], last):
            head = heads[arc]
            fresh = (marks[head] != clock) & (labels[head] == labels[patch])
            wanted -= marks[head] == clock - 1
            marks[head], queue[size] = clock, head
            size += fresh
    return wanted == 1
