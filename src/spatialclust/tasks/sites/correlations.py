"""Correlations between series with gaps, held as float32 rows."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from spatialclust.arrays import Floats, Ints
from spatialclust.kernel import kernel
from spatialclust.memory import new_matrix
from spatialclust.work import blocks, in_parallel, steps

FEWEST_TIMES = 3
_STRIPE = 512  # rows
_SPARSE = 0.08  # the share of gaps below which a sparse product is quicker
_CHUNK = 2**22  # cells of the series that are multiplied at a time


def paired(scores: Floats, rows: Ints, fellows: Ints, times: slice = slice(None)) -> Floats:
    """Pearson's r of each of these rows of sites × times with its fellow, over those `times` that both have.

    NaN if those are too few, and 0 for a flat record.
    """
    r, rows, fellows = np.empty(len(rows)), rows.astype(np.intp), fellows.astype(np.intp)
    start, stop, _ = times.indices(scores.shape[1])

    def fill(block: tuple[int, int]) -> None:
        part = slice(*block)
        _pearson(scores, rows[part], fellows[part], start, stop, r[part])

    in_parallel("Correlating", fill, blocks(len(rows), 2**22 // scores.shape[1]))
    return r


def among(scores: Floats, rows: Ints, times: int, finish: Callable[[Floats, Floats, Ints, Ints], Floats]) -> Floats:
    """A symmetric matrix made from the correlations among these rows over the first `times`, where each has mean 0.

    `finish` is given a tile of correlations, about how many times each rests on, and the tile's rows and columns.
    """
    matrix, stripes = new_matrix(len(rows), len(rows)), blocks(len(rows), _STRIPE)[::-1]
    matrix[:] = 0
    squares = np.zeros(len(rows))  # each row's sum of squares
    unshared = np.zeros(matrix.shape, dtype=np.float32)  # the part of the column's that falls in the row's gaps
    for start, stop in steps("Correlating", blocks(times, _CHUNK // len(rows))):
        values = scores[rows, start:stop]
        gaps = np.isnan(values)
        values[gaps] = 0
        squares += np.einsum("ij,ij->i", values, values)
        lacking = csr_array(gaps, dtype=np.float32) if gaps.mean() < _SPARSE else gaps.astype(np.float32)
        in_parallel("", partial(_add_products, matrix, unshared, values, lacking), stripes)

    def complete(stripe: tuple[int, int]) -> None:
        for start, stop in blocks(stripe[1], _STRIPE):
            down, across = slice(*stripe), slice(start, stop)
            first = np.maximum(squares[down, None] - unshared[across, down].T, 0)
            second = np.maximum(squares[across] - unshared[down, across], 0)
            r = np.clip(matrix[down, across] / np.maximum(np.sqrt(first * second), 1e-9), -1, 1)
            tile = finish(r, np.minimum(first, second), rows[down], rows[across])
            if start == stripe[0]:
                tile = np.tril(tile, -1) + np.tril(tile, -1).T
            matrix[down, across], matrix[across, down] = tile, tile.T

    in_parallel("", complete, stripes)
    return matrix


def _add_products(products: Floats, unshared: Floats, values: Floats, gaps: Any, stripe: tuple[int, int]) -> None:
    start, stop = stripe
    products[start:stop, :stop] += values[start:stop] @ values[:stop].T
    if gaps.size:
        unshared[:, start:stop] += gaps @ np.square(values[start:stop].T, order="C")


@kernel
def _pearson(scores: Floats, rows: Ints, fellows: Ints, start: int, stop: int, r: Floats) -> None:
    for pair in range(len(rows)):
        first, second = scores[rows[pair]], scores[fellows[pair]]
        count = sum_a = sum_b = sum_aa = sum_bb = sum_ab = 0.0
        for time in range(start, stop):
            a, b = np.float64(first[time]), np.float64(second[time])
            if not np.isnan(a + b):
                count, sum_a, sum_b = count + 1, sum_a + a, sum_b + b
                sum_aa, sum_bb, sum_ab = sum_aa + a * a, sum_bb + b * b, sum_ab + a * b
        spread_a, spread_b = sum_aa - sum_a**2 / count, sum_bb - sum_b**2 / count
        if count < FEWEST_TIMES:
            r[pair] = np.nan
        elif min(spread_a, spread_b) < 1e-12 * count:
            r[pair] = 0.0
        else:
            r[pair] = min(max((sum_ab - sum_a * sum_b / count) / np.sqrt(spread_a * spread_b), -1.0), 1.0)
