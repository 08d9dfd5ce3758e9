"""Ordinary kriging by PyKrige, on tiles of targets that share a neighbourhood.

A moving window solves one system for each target. Here one system serves a whole tile, which is small beside its
neighbourhood. The tiles are fixed by the nodes, so a prediction does not depend on what else is predicted.
"""

import numpy as np
from pykrige.ok import OrdinaryKriging

from spatialclust.arrays import Floats, Ints
from spatialclust.tasks.interpolate.survey import Survey
from spatialclust.tasks.interpolate.variogram import Variogram
from spatialclust.tasks.positions import flattened
from spatialclust.work import blocks, in_parallel, steps

NEIGHBOURS = 64
_ALL = 200  # up to this many nodes, every one is a neighbour
_WORTH_THREADS = 100  # targets to a tile; with fewer, threads only queue for the interpreter
_TILE = 0.5  # a tile's radius over its neighbourhood's, at most
_BATCH = 2**16  # distances in one call, which then stay in the cache


def krige(survey: Survey, values: Floats, targets: Floats) -> tuple[Floats, Floats]:
    """Predictions and kriging variances, with a variogram fitted to the values."""
    variogram = survey.likelihood.fit(values)
    prediction, variance = np.full(len(targets), values[0]), np.zeros(len(targets))
    if not np.ptp(values):
        return prediction, variance
    count = len(values) if len(values) <= _ALL else NEIGHBOURS

    def solve(tile: tuple[Floats, Ints, Ints]) -> None:
        centre, near, rows = tile
        system = _system(flattened(survey.points[near], centre), values[near], variogram)
        for start, stop in blocks(len(rows), max(_BATCH // count, 4 * count)):
            part = rows[start:stop]
            x, y = flattened(targets[part], centre).T / variogram.reach
            prediction[part], variance[part] = system.execute("points", x, y)

    tiles = _tiles(survey, targets, count)
    if len(targets) > _WORTH_THREADS * len(tiles):
        in_parallel("Kriging", solve, tiles)
    else:
        for tile in steps("Kriging", tiles):
            solve(tile)
    return prediction, np.maximum(variance, 0) * variogram.sill


def _system(points: Floats, values: Floats, variogram: Variogram) -> OrdinaryKriging:
    """In units of the reach and the sill, since PyKrige's tolerances are absolute."""
    unit = Variogram(variogram.shape, 1.0, 1.0, variogram.nugget / variogram.sill)
    x, y = points.T / variogram.reach
    return OrdinaryKriging(x, y, values, "custom", [], lambda _, distances: unit(distances), nlags=1)


def _tiles(survey: Survey, targets: Floats, count: int) -> list[tuple[Floats, Ints, Ints]]:
    """Each tile's centre, nodes and targets. Cubes are halved until they are small beside their neighbourhood."""
    low, high = survey.tree.mins, survey.tree.maxes
    centres, half, dimensions = (low + high)[None] / 2, (high - low).max(), len(low)
    if count == len(survey.points) and dimensions == 2:
        whole = np.arange(count)
        return [(centres[0], whole, np.arange(*block)) for block in blocks(len(targets), _BATCH)]
    half *= 2 ** np.ceil(np.log2(max(1, np.abs(targets - centres).max() / half)))
    tiles: list[tuple[Floats, Ints, Ints]] = []
    rows, tile = np.arange(len(targets)), np.zeros(len(targets), dtype=np.intp)
    while len(rows):
        half /= 2
        centres, tile = _halved(centres, tile, targets, half)
        distances, near = survey.nearest(centres, count)
        small = half * np.sqrt(dimensions) <= _TILE * distances[:, -1]
        if small.any():
            done = small[tile]
            members = rows[done][np.argsort(tile[done], kind="stable")]
            cuts = np.cumsum(np.bincount(tile[done], minlength=len(small))[small])[:-1]
            tiles += zip(centres[small], near[small], np.split(members, cuts), strict=True)
            rows, tile, targets = rows[~done], tile[~done], targets[~done]
    return tiles


def _halved(centres: Floats, tile: Ints, targets: Floats, half: float) -> tuple[Floats, Ints]:
    """The centres of the halves that hold targets, and each target's half."""
    dimensions, parent = targets.shape[1], tile
    for axis in range(dimensions):
        tile = 2 * tile + (targets[:, axis] >= centres[:, axis].take(parent))
    held = np.bincount(tile) > 0
    keys = np.flatnonzero(held)[:, None]
    sides = (keys >> np.arange(dimensions)[::-1]) & 1
    return centres[keys[:, 0] >> dimensions] + (2 * sides - 1) * half, (np.cumsum(held) - 1).take(tile)
