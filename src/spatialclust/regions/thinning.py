"""Leaving out the nodes deep inside a cluster, which shape no region and would be most of the work."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from spatialclust.arrays import Bools, Floats, Ints
from spatialclust.geometry.lengths import degrees
from spatialclust.nodes.model import Nodes

_IN_A_CELL = 9  # nodes on average: enough that few cells are empty by chance
_DEPTH = 4  # cells: over two diagonals, if no cell is more than half as long again as it is wide
_STRETCH = 1.5


def needless(nodes: Nodes, labels: Ints) -> Bools:
    """Rows without which every point is still nearest to the same cluster.

    A grid's cell is deep if all the cells about it hold nodes, and only of its own cluster. It needs just one node: a
    point that was nearest to another is within a diagonal of that one, and within one more of a node that stays.
    """
    rows, found = np.flatnonzero(labels >= 0), np.zeros(len(labels), dtype=np.bool_)
    x, y, true_to_shape = _flat(nodes, rows)
    width, height = np.ptp(x), np.ptp(y)
    side = np.sqrt(width * height * _IN_A_CELL / len(rows))
    if min(width, height) <= 2 * _DEPTH * side or not side:
        return found
    shape = int(width / side) + 1, int(height / side) + 1
    cell = ((x - x.min()) / side).astype(np.intp) * shape[1] + ((y - y.min()) / side).astype(np.intp)
    deep = _deep(cell, np.where(true_to_shape, labels[rows], -1), shape)
    found[rows] = deep[cell]
    stays = np.zeros(len(deep), dtype=np.intp)
    stays[cell] = rows
    found[stays[deep]] = False
    return found


def _flat(nodes: Nodes, rows: Ints) -> tuple[Floats, Floats, Bools]:
    """Coordinates on one scale, and where that scale is about right."""
    if not nodes.geographic:
        return nodes.xy[rows, 0], nodes.xy[rows, 1], np.ones(len(rows), dtype=np.bool_)
    lon, lat = degrees(nodes.xy, nodes.crs)[rows].T
    scales = np.cos(np.radians(lat))
    usual = scales.mean()
    return lon * usual, lat, (scales < usual * _STRETCH) & (scales > usual / _STRETCH)


def _deep(cell: Ints, labels: Ints, shape: tuple[int, int]) -> Bools:
    low, high = np.full(shape[0] * shape[1], labels.max() + 1), np.full(shape[0] * shape[1], -1)
    np.minimum.at(low, cell, labels)
    np.maximum.at(high, cell, labels)
    low = high = np.pad(np.where(low == high, low, -1).reshape(shape), _DEPTH, constant_values=-1)
    for axis in (0, 1):
        low = sliding_window_view(low, 2 * _DEPTH + 1, axis).min(axis=-1)
        high = sliding_window_view(high, 2 * _DEPTH + 1, axis).max(axis=-1)
    return np.asarray((low == high) & (low >= 0)).ravel()
