"""Variograms, fitted by restricted maximum likelihood on blocks of neighbouring nodes."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from spatialclust.arrays import Floats, Ints

_BLOCK = 64
_MOST_BLOCKS = 12
_CAUTION = 0.15  # of deviance for each node: a smooth shape overshoots at steps, so it must fit clearly better
_REACHES = 2.0 ** np.arange(-4, 4)  # times the usual distance within a block
_NUGGETS = np.concatenate([np.geomspace(1e-6, 0.1, 21), np.linspace(0.15, 1, 18)])


def _exponential(lag: Floats) -> Floats:
    return np.exp(-lag)


def _matern(lag: Floats) -> Floats:
    return (1 + 2 * lag) * np.exp(-2 * lag)


SHAPES: dict[str, Callable[[Floats], Floats]] = {"exponential": _exponential, "Matérn 3/2": _matern}


@dataclass(frozen=True)
class Variogram:
    """Half the mean squared difference between two values, by the distance between them."""

    shape: str
    reach: float
    sill: float
    nugget: float

    def __call__(self, distances: Floats) -> Floats:
        """The semivariance, where even distance zero has the nugget."""
        return self.sill - (self.sill - self.nugget) * SHAPES[self.shape](distances * (1 / self.reach))


@dataclass(frozen=True, eq=False)
class Likelihood:
    """The part of a fit that depends on the locations alone: each trial correlation matrix, diagonalised.

    Any nugget then only shifts the eigenvalues, and any values are fitted at little cost.
    """

    blocks: Ints
    trials: list[tuple[str, float]]
    eigenvalues: Floats
    eigenvectors: Floats

    @classmethod
    def of(cls, points: Floats) -> Likelihood:
        """For distinct locations."""
        blocks = _blocks(points)
        distances = np.array([cdist(points[block], points[block]) for block in blocks])
        trials = [(shape, float(reach)) for shape in SHAPES for reach in _REACHES * np.median(distances.mean(axis=2))]
        # Only differences within a block count, so each block may have its own mean.
        contrasts = np.linalg.svd(np.ones((1, blocks.shape[1])))[2][1:]
        correlations = np.array([SHAPES[shape](distances / reach) for shape, reach in trials])
        eigenvalues, vectors = np.linalg.eigh(contrasts @ correlations @ contrasts.T)
        return cls(blocks, trials, np.maximum(eigenvalues, 0), contrasts.T @ vectors)

    def fit(self, values: Floats) -> Variogram:
        """The likeliest variogram for these values."""
        blocked = values[self.blocks]
        squares = np.einsum("bi,tbij->tbj", blocked - blocked[:, :1], self.eigenvectors) ** 2
        if not squares.any():
            return Variogram(*self.trials[len(_REACHES) // 2], float(values.var()), 0.0)
        share = _NUGGETS[:, None, None, None]
        variances = (1 - share) * self.eigenvalues + share
        sills = (squares / variances).mean(axis=3)
        # Each block has its own sill here, or the roughest few would choose the shape for all.
        cost = np.log(sills + 1e-9 * squares.mean()).mean(axis=2) + np.log(variances).mean(axis=(2, 3))
        cost += [_CAUTION * (shape != "exponential") for shape, _ in self.trials]
        nugget, trial = np.unravel_index(cost.round(9).argmin(), cost.shape)
        sill = float(sills[nugget, trial].mean())
        return Variogram(*self.trials[trial], sill, sill * float(_NUGGETS[nugget]))


def _blocks(points: Floats) -> Ints:
    """Equal groups of near nodes, spread over the data: all of the nodes if they are few."""
    order = KDTree(points, leafsize=4).indices
    count = -(-len(points) // _BLOCK)
    blocks = order[: len(points) // count * count].reshape(count, -1)
    return np.asarray(blocks[np.linspace(0, count - 1, min(count, _MOST_BLOCKS)).round().astype(int)])
