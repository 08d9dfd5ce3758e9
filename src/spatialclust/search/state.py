"""Patches and their clusters as the flat arrays that a search's kernels work on, and how a patch changes cluster."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from spatialclust.arrays import Bools, Floats, Ints
from spatialclust.kernel import inline, unsigned
from spatialclust.search.moments import divisor
from spatialclust.search.patches import Patches

NOWHERE = -1  # the label of a patch that is yet to be placed
RANDOM, CLOCK, AWAKE, CHANGED, VISITS = range(5)  # slots of `Scratch.state`


class Ground(NamedTuple):
    """The patches. `weight` counts their nodes with values, and `places` is their layout."""

    starts: Ints
    heads: Ints
    border: Floats
    means: Floats
    counts: Floats
    places: Floats
    size: Floats
    load: Floats
    weight: Floats
    pinned: Bools
    home: Ints

    @classmethod
    def of(cls, patches: Patches) -> Ground:
        """The patches' own arrays."""
        arcs, moments = patches.adjacency.arcs, patches.moments
        return cls(
            starts=arcs.starts,
            heads=arcs.heads,
            border=patches.arc_border,
            means=moments.means,
            counts=moments.counts,
            places=patches.layout.means,
            size=patches.size,
            load=patches.load,
            weight=moments.weights,
            pinned=patches.pinned,
            home=patches.home,
        )


class ClusterTotals(NamedTuple):
    """Each patch's label, and each cluster's totals and one `member`.

    `table` is empty for sums of squares. Otherwise `table[c, patch]` is what the patch costs in cluster c.
    """

    labels: Ints
    means: Floats
    counts: Floats
    places: Floats
    size: Floats
    load: Floats
    weight: Floats
    member: Ints
    table: Floats

    @classmethod
    def empty(cls, ground: Ground, k: int, table: Floats | None) -> ClusterTotals:
        """k clusters with no patch placed."""
        return cls(
            labels=np.full(len(ground.size), NOWHERE, np.int32),
            means=np.zeros((k, ground.means.shape[1])),
            counts=np.zeros((k, ground.counts.shape[1])),
            places=np.zeros((k, ground.places.shape[1])),
            size=np.zeros(k),
            load=np.zeros(k),
            weight=np.zeros(k),
            member=np.zeros(k, np.int32),
            table=np.empty((0, 0)) if table is None else table,
        )


class Scratch(NamedTuple):
    """What a search remembers between moves.

    Attributes
    ----------
    awake, is_awake
        The patches that may be on a border.
    changed, origin
        The patches that have moved, and the label that each had before, or NOWHERE.
    ring
        For each arc, a bit for each of its tail's arcs that leads to the same head or to a neighbour of it.
    state
        The random generator, the clock of `marks`, the lengths of the two lists, and the count of patches visited.
    """

    awake: Ints
    is_awake: Bools
    changed: Ints
    origin: Ints
    marks: Ints
    queue: Ints
    ring: Ints
    state: Ints

    @classmethod
    def of(cls, ground: Ground, rng: np.random.Generator) -> Scratch:
        """Room for a search on this ground."""
        n = len(ground.size)
        return cls(
            awake=np.empty(2 * n, np.int32),
            is_awake=np.zeros(n, np.bool_),
            changed=np.empty(n, np.int32),
            origin=np.full(n, NOWHERE, np.int32),
            marks=np.zeros(n, np.int64),
            queue=np.empty(n + 1, np.int32),
            ring=np.zeros(len(ground.heads), np.int32),
            state=np.array([rng.integers(2**62), 0, 0, 0, 0]),
        )


@inline
def shift(ground: Ground, clusters: ClusterTotals, patch: int, cluster: int, sign: float) -> None:
    """Put a patch into a cluster, or with a sign of -1 take it out, which leaves it NOWHERE."""
    gaps = ground.counts.shape[1] > 1
    for axis in range(ground.counts.shape[1]):
        clusters.counts[cluster, axis] += sign * ground.counts[patch, axis]
    share = sign * ground.counts[patch, 0] / divisor(clusters.counts[cluster, 0])
    for axis in range(ground.means.shape[1]):
        if gaps:
            share = sign * ground.counts[patch, axis] / divisor(clusters.counts[cluster, axis])
        clusters.means[cluster, axis] += share * (ground.means[patch, axis] - clusters.means[cluster, axis])
    clusters.size[cluster] += sign * ground.size[patch]
    share = sign * ground.size[patch] / max(clusters.size[cluster], 1.0)
    for axis in range(ground.places.shape[1]):
        clusters.places[cluster, axis] += share * (ground.places[patch, axis] - clusters.places[cluster, axis])
    clusters.load[cluster] += sign * ground.load[patch]
    clusters.weight[cluster] += sign * ground.weight[patch]
    clusters.labels[patch] = cluster if sign > 0 else NOWHERE


@inline
def take_out(ground: Ground, clusters: ClusterTotals, scratch: Scratch, patch: int) -> None:
    """Take a patch out of its cluster, and remember where it was."""
    if scratch.origin[patch] == NOWHERE:
        scratch.origin[patch], scratch.changed[scratch.state[CHANGED]] = clusters.labels[patch], patch
        scratch.state[CHANGED] += 1
    shift(ground, clusters, patch, unsigned(clusters.labels[patch]), -1.0)


@inline
def put_in(ground: Ground, clusters: ClusterTotals, scratch: Scratch, patch: int, cluster: int) -> None:
    """Put a patch into a cluster, and wake both ends of each border edge that this makes."""
    shift(ground, clusters, patch, cluster, 1.0)
    for arc in range(unsigned(ground.starts[patch]), unsigned(ground.starts[patch + 1])):
        head = unsigned(ground.heads[arc])
        if clusters.labels[head] != cluster and clusters.labels[head] != NOWHERE:
            for end in (unsigned(patch), head):
                if not scratch.is_awake[end]:
                    scratch.is_awake[end], scratch.awake[scratch.state[AWAKE]] = True, end
                    scratch.state[AWAKE] += 1
