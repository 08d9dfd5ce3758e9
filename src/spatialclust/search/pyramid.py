"""Coarser and coarser graphs, so that a search can move whole patches."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from itertools import accumulate
from math import ceil

import numpy as np

from spatialclust.arrays import MANY, Bools, Floats, Ints
from spatialclust.graph.parts import find_parts
from spatialclust.kernel import kernel, uniform
from spatialclust.search.moments import rise_between
from spatialclust.search.patches import Patches
from spatialclust.work import blocks, in_parallel

_JOINED = 0.85  # of the patches; the rest are the least like their neighbours, and outliers are among them
_TILE = 2**16  # patches, which stay in the cache while they are joined
_LEAP = 16  # how many times fewer a large level's patches become, so that the levels between need no memory


@dataclass(frozen=True, eq=False)
class Pyramid:
    """`levels[0]` is the finest, and `groups[i]` gives each patch of level i its patch in the next."""

    levels: list[Patches]
    groups: list[Ints]

    @classmethod
    def of(cls, patches: Patches, size: int, noise: float, rng: np.random.Generator, within: Ints) -> Pyramid:
        """Join patches to their likest neighbours until about `size` are left, each inside one group of `within`.

        Differences count for little below `noise`, so that even ground is cut into round patches. O(n).
        """
        levels, groups = [patches], []
        while len(levels[-1]) > 1.25 * size:
            level = levels[-1]
            joined = _joined_by_tiles(level, size, noise, rng, within) if len(level) > MANY else None
            if joined is None:
                joined = _joined(level, size, noise, rng, within)
            if joined.max() >= 0.95 * len(level):
                break
            groups.append(joined)
            levels.append(level.grouped(joined))
            within = lifted(within, joined)
        return cls(levels, groups)

    @property
    def top(self) -> Patches:
        """The coarsest level."""
        return self.levels[-1]

    def lift(self, labels: Ints) -> Ints:
        """The top patches' labels, from those of one of the finest in each."""
        for groups in self.groups:
            labels = lifted(labels, groups)
        return labels

    def lower(self, labels: Ints, polish: Callable[[Patches, Ints], Ints] | None = None) -> Ints:
        """The finest patches' labels from the top's, polished at each level on the way down."""
        for groups, patches in zip(self.groups[::-1], self.levels[-2::-1], strict=True):
            labels = labels[groups]
            if polish:
                labels = polish(patches, labels)
        return labels

    def settle(self, labels: Ints, move_borders: Callable[[Patches, Ints], Ints]) -> Ints:
        """As `lower`, for polish that only moves borders. On a large level it is given a band along them."""
        for groups, patches, coarser in zip(self.groups[::-1], self.levels[-2::-1], self.levels[:0:-1], strict=True):
            if len(patches) <= MANY:
                labels = move_borders(patches, labels.take(groups))
                continue
            members, labels = np.flatnonzero(_near_borders(coarser, labels)[groups]), labels[groups]
            if len(members):
                band = patches.band(members, labels)
                labels[members] = move_borders(band, np.append(labels[members], np.arange(band.stand_ins)))[
                    : len(members)
                ]
        return labels


def _near_borders(patches: Patches, labels: Ints) -> Bools:
    """The patches on a border, and their neighbours."""
    edges, near = patches.adjacency.edges, np.zeros(len(patches), np.bool_)
    near[edges[patches.adjacency.crossing(labels)]] = True
    near[edges[near[edges[:, 0]] | near[edges[:, 1]]]] = True
    return near


def common_groups(first: Ints, second: Ints) -> Ints:
    """Groups that two patches share only if they share both of these."""
    return np.unique(first.astype(np.int64) << 32 | second, return_inverse=True)[1].astype(np.int32)


def lifted(labels: Ints, groups: Ints) -> Ints:
    """Each group's label, from that of one member."""
    coarse = np.empty(int(groups.max()) + 1, dtype=labels.dtype)
    coarse[groups] = labels
    return coarse


def _joined_by_tiles(
    patches: Patches, fewest: int, noise: float, rng: np.random.Generator, within: Ints
) -> Ints | None:
    """Several levels at once, in each stretch of the patches' order. None if neighbours are not close in that order."""
    tiles, joined = blocks(len(patches), _TILE), np.empty(len(patches), np.int32)
    share = max(1 / _LEAP, fewest / len(patches))

    def join(job: tuple[tuple[int, int], np.random.Generator]) -> int:
        (start, stop), own_rng = job
        tile = Pyramid.of(
            patches.stretch(start, stop), ceil(share * (stop - start)), noise, own_rng, within[start:stop]
        )
        joined[start:stop] = tile.lower(np.arange(len(tile.top), dtype=np.int32))
        return len(tile.top)

    counts = in_parallel("Joining neighbours", join, list(zip(tiles, rng.spawn(len(tiles)), strict=True)))
    for (start, stop), before in zip(tiles, accumulate(counts, initial=0), strict=False):
        joined[start:stop] += before
    return joined if 2 * sum(counts) < len(patches) else None


def _joined(patches: Patches, fewest: int, noise: float, rng: np.random.Generator, within: Ints) -> Ints:
    n, moments = len(patches), patches.moments
    partner, cost, state = np.arange(n, dtype=np.int32), np.full(n, np.inf), np.array([rng.integers(2**62)])
    within, edges = within.astype(np.int32, copy=False), patches.adjacency.edges
    _likest(edges, patches.border, moments.means, moments.counts, patches.size, within, noise, state, partner, cost)
    last = max(min(int(_JOINED * n), n - fewest) - 1, 0)
    joining = np.flatnonzero(cost <= np.partition(cost, last)[last]).astype(np.int32)
    return find_parts(n, np.column_stack([joining, partner.take(joining)]))


@kernel
def _likest(
    edges: Ints, border: Floats, means: Floats, counts: Floats, size: Floats, within: Ints, noise: float, state: Ints,
    partner: Ints, least: Floats,
) -> None:  # fmt: skip
    """Each patch's neighbour that adds least to the sum of squares for each edge of border that joining them ends."""
    for edge in range(len(edges)):
        a, b = edges[edge, 0], edges[edge, 1]
        if within[a] != within[b]:
            continue
        rise = rise_between(means, counts, a, b)
        even = noise * size[a] * size[b] / (size[a] + size[b])
        cost = ((rise if rise >= 0 else 0.0) + even) / border[edge] * (1 + uniform(state))
        for end, other in ((a, b), (b, a)):
            if cost < least[end]:
                partner[end], least[end] = other, cost
