"""An order of the nodes that does not depend on the order of the rows, and keeps neighbours close in memory."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from spatialclust.arrays import Bools, Floats, Ints
from spatialclust.kernel import kernel
from spatialclust.nodes.model import Nodes

_BITS = 24
_TILE = 8  # cells along a side


def rank_places(xy: Floats) -> Ints:
    """Number the distinct locations along a Hilbert curve. Rows without coordinates get -1."""
    located = ~np.isnan(xy[:, 0])
    if not located.all():
        places = np.full(len(xy), -1, dtype=np.int64)
        if located.any():
            places[located] = rank_places(xy[located])
        return places
    x, y = xy[:, 0] - xy[:, 0].min(), xy[:, 1] - xy[:, 1].min()
    span = max(x.max(), y.max()) or 1.0
    keys = np.empty(len(xy), dtype=np.int64)
    _hilbert(x / span, y / span, keys)
    order = sort_rows(keys, lambda rows: xy[rows])
    ordered = xy.take(order, axis=0)
    moved = (ordered[1:, 0] != ordered[:-1, 0]) | (ordered[1:, 1] != ordered[:-1, 1])
    keys[order] = np.concatenate([[0], np.cumsum(moved)])
    return keys


def rank_cells(has_data: Bools) -> Ints:
    """Number a grid's cells tile by tile, with the tiles along a Hilbert curve. Cells without data get -1."""
    corners = np.mgrid[: has_data.shape[0] : _TILE, : has_data.shape[1] : _TILE].reshape(2, -1).T
    places = np.full(has_data.shape, -1, np.int32)
    _number_tiles(np.ascontiguousarray(has_data), corners[first_rows(rank_places(corners * 1.0))], places)
    return places


def sort_rows(keys: Ints, values: Callable[[Ints], Floats]) -> Ints:
    """The rows in order of their keys. Only rows that tie are compared by their `values`."""
    order = np.argsort(keys)
    same = np.diff(keys[order]) == 0
    if same.any():
        tied = np.append(same, False) | np.insert(same, 0, False)
        rows = np.sort(order[tied])
        order[tied] = rows[np.lexsort([*values(rows).T[::-1], keys[rows]])]
    return order


def sort_nodes(nodes: Nodes, places: Ints) -> Ints:
    """The rows that have a place: by that, then by their variables, and then by all else, such as a size or an id."""
    if places.max() + 1 == np.count_nonzero(places >= 0):  # no two share one
        return first_rows(places)

    def contents(rows: Ints) -> Floats:
        others = nodes.table.iloc[rows].astype("str").assign(constant=0)
        return np.column_stack([nodes.values[rows], pd.util.hash_pandas_object(others, index=False).to_numpy()])

    return sort_rows(places, contents)[np.count_nonzero(places < 0) :]


def first_rows(places: Ints) -> Ints:
    """One row for each location."""
    rows = np.empty(places.max() + 2, dtype=places.dtype)  # the extra slot takes the rows without coordinates
    rows[places] = np.arange(len(places), dtype=places.dtype)
    return rows[:-1]


@kernel
def _hilbert(xs: Floats, ys: Floats, keys: Ints) -> None:
    full = (1 << _BITS) - 1
    for row in range(len(keys)):
        x, y, key = int(xs[row] * full), int(ys[row] * full), 0
        for level in range(_BITS):
            bit = _BITS - 1 - level
            right, up = (x >> bit) & 1, (y >> bit) & 1
            key = (key << 2) | ((3 * right) ^ up)
            # The curve's lower quadrants are transposed, and the lower right one mirrored too.
            mirror = -(right & (1 - up)) & full
            swap = (x ^ y) & (up - 1)
            x, y = x ^ mirror ^ swap, y ^ mirror ^ swap
        keys[row] = key


@kernel
def _number_tiles(has_data: Bools, corners: Ints, places: Ints) -> None:
    count = 0
    for tile in range(len(corners)):
        for row in range(corners[tile, 0], min(corners[tile, 0] + _TILE, has_data.shape[0])):
            for column in range(corners[tile, 1], min(corners[tile, 1] + _TILE, has_data.shape[1])):
                if has_data[row, column]:
                    places[row, column] = count
                    count += 1
