"""Moments: the means and counts from which sums of squares are reckoned."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from spatialclust.arrays import MANY, Floats, Ints, totals
from spatialclust.distance.embedding import steady_blas
from spatialclust.kernel import inline, kernel
from spatialclust.work import blocks, in_parallel

_SAMPLED = 400_000  # cells
_BLOCK = 2**14  # patches


@dataclass(frozen=True, eq=False)
class Moments:
    """The `means` (n×d) and `counts` of the values in each patch. Without gaps, one column of counts serves all."""

    means: Floats
    counts: Floats

    @classmethod
    def of(cls, values: Floats, areas: Floats | None = None) -> Moments:
        """One patch for each node, centred so that sums of squares lose no precision. Each counts once, or by area."""
        missing = np.isnan(values)
        if not missing.any():
            counts = np.ones((len(values), 1)) if areas is None else areas[:, None]
            if len(values) > MANY and (np.abs(_mean(values, areas)) < 1e-9 * np.abs(values[0])).all():
                return cls(np.ascontiguousarray(values), counts)  # z-scores are centred already
            centred = np.subtract(values, values[0], order="C")  # exactly zero for a constant
            centred -= _mean(centred, areas)
            return cls(centred, counts)
        filled, counts = np.ascontiguousarray(np.where(missing, 0.0, values)), np.ascontiguousarray(1.0 - missing)
        filled -= _mean(filled, areas) / np.maximum(_mean(counts, areas), np.finfo(np.float64).tiny)
        filled *= counts
        return cls(filled, counts if areas is None else np.multiply(counts, areas[:, None], out=counts))

    def grouped(self, groups: Ints, n_groups: int) -> Moments:
        """The moments of groups of patches."""
        out = Moments(np.zeros((n_groups, self.means.shape[1])), np.zeros((n_groups, self.counts.shape[1])))
        _pool(groups.astype(np.int32, copy=False), self.means, self.counts, out.means, out.counts)
        return out

    def take(self, patches: Ints) -> Moments:
        """These patches."""
        return Moments(self.means.take(patches, axis=0), self.counts.take(patches, axis=0))

    @property
    def squares(self) -> Floats:
        """Each patch's part of the sum of squares between patches."""
        squares = np.empty(len(self.means))
        for rows in _slices(len(squares)):
            squares[rows] = np.einsum("ij,ij->i", self.means[rows] * self.counts[rows], self.means[rows])
        return squares

    @cached_property
    def total(self) -> float:
        """The sum of `squares`."""
        return float(self.squares.sum())

    def within(self, labels: Ints) -> Floats:
        """Each cluster's sum of squares about its own mean."""
        between = self.grouped(labels, int(labels.max()) + 1).squares
        return np.asarray(np.maximum(totals(labels, self.squares) - between, 0.0))

    def explained(self, labels: Ints) -> float:
        """The share of the sum of squares that lies between clusters; 0 if there is none at all."""
        return float(1 - self.within(labels).sum() / self.total) if self.total > 0 and labels.any() else 0.0

    def remoteness(self, labels: Ints) -> Floats:
        """Each node's squared distance from its cluster's centre. A missing cell counts as its cluster's usual one."""
        k = int(labels.max()) + 1
        centres, remoteness = self.grouped(labels, k).means, np.empty(len(labels))
        for rows in _slices(len(labels)) if self.counts.shape[1] == 1 else [slice(None)]:
            squared = self.means[rows] - centres.take(labels[rows], axis=0)
            np.square(squared, out=squared)
            if self.counts.shape[1] > 1:
                usual = Moments(squared, self.counts).grouped(labels, k).means
                np.copyto(squared, usual.take(labels, axis=0), where=self.counts == 0)
            remoteness[rows] = np.einsum("ij->i", squared)
        return remoteness

    def condensed(self, n_axes: int, rng: np.random.Generator) -> Moments:
        """On about the leading principal axes, by subspace iteration. A missing cell counts as the overall mean."""
        weights = self.weights[:, None]
        filled, axes = (
            self.means * (self.counts / np.where(weights > 0, weights, 1)),
            rng.standard_normal((self.means.shape[1], n_axes)),
        )
        with steady_blas():
            for _ in range(3):
                axes = np.linalg.qr(filled.T @ (weights * (filled @ axes)))[0]
            return Moments(np.ascontiguousarray(filled @ axes), weights.copy())

    def products(self, edges: Ints) -> Floats:
        """The inner product of the two ends' values, for an even sample of the edges."""
        a, b = edges[:: 1 + len(edges) * self.means.shape[1] // _SAMPLED].T
        return np.asarray(np.einsum("ij,ij->i", self.means[a], self.means[b]))

    def rises(self, edges: Ints) -> Floats:
        """What joining each edge's ends would add to the sum of squares. NaN where they share no axis."""
        out = np.empty(len(edges))
        parts = [slice(*block) for block in blocks(len(edges), 2**20)]
        in_parallel("Measuring edges", lambda part: _rises(edges[part], self.means, self.counts, out[part]), parts)
        return out

    def nearest(self, centres: Floats) -> Ints:
        """Each node's nearest centre, on the axes that it has."""
        squared = centres**2 if self.counts.shape[1] > 1 else (centres**2).sum(axis=1, keepdims=True)
        rows = (slice(*block) for block in blocks(len(self.means), 2**18 // len(centres)))
        with steady_blas():
            return np.concatenate(
                [(self.counts[r] @ squared.T - self.means[r] @ (2 * centres.T)).argmin(1) for r in rows]
            )

    @cached_property
    def weights(self) -> Floats:
        """About how many nodes with values each patch holds."""
        return self.counts[:, 0] if self.counts.shape[1] == 1 else np.asarray(self.counts.max(axis=1))


def _slices(n: int) -> list[slice]:
    return [slice(*block) for block in blocks(n, _BLOCK)]


def _mean(values: Floats, areas: Floats | None) -> Floats:
    if areas is None:
        return np.asarray(np.einsum("ij->j", values) / len(values))
    return np.asarray(np.einsum("ij,i->j", values, areas) / areas.sum())


@inline
def divisor(count: float) -> float:
    """A count to divide by. Counts are whole, or whole multiples of a power of two, so an empty sum is exactly 0."""
    return count if count > 0 else 1.0


@kernel
def _pool(groups: Ints, means: Floats, counts: Floats, out_means: Floats, out_counts: Floats) -> None:
    gaps = counts.shape[1] > 1
    for patch in range(len(groups)):
        for axis in range(counts.shape[1]):
            out_counts[groups[patch], axis] += counts[patch, axis]
        for axis in range(means.shape[1]):
            out_means[groups[patch], axis] += means[patch, axis] * counts[patch, axis if gaps else 0]
    for group in range(len(out_means)):
        for axis in range(means.shape[1]):
            out_means[group, axis] /= divisor(out_counts[group, axis if gaps else 0])


@inline
def rise_between(means: Floats, counts: Floats, a: int, b: int) -> float:
    """What joining two rows adds to the sum of squares, scaled up for the axes that they do not share; NaN for none."""
    total, n_axes = 0.0, means.shape[1]
    if counts.shape[1] == 1:
        for axis in range(n_axes):
            total += (means[a, axis] - means[b, axis]) ** 2
        both = counts[a, 0] * counts[b, 0]
        return both / (counts[a, 0] + counts[b, 0]) * total if both > 0 else np.nan
    shared = 0
    for axis in range(n_axes):
        in_a, in_b = counts[a, axis], counts[b, axis]
        total += in_a * in_b / divisor(in_a + in_b) * (means[a, axis] - means[b, axis]) ** 2
        shared += in_a * in_b > 0
    return total * n_axes / shared if shared else np.nan


@kernel
def _rises(edges: Ints, means: Floats, counts: Floats, out: Floats) -> None:
    for edge in range(len(edges)):
        out[edge] = rise_between(means, counts, edges[edge, 0], edges[edge, 1])
