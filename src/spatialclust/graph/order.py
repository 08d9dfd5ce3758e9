"""An order of the nodes that does not depend on the order of the rows, and keeps neighbours close in memory."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from spatialclust.arrays import Floats, Ints
from spatialclust.kernel import kernel
from spatialclust.nodes.model import Nodes

_BITS = 24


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
    """The rows by place, then by their variables, and then by all else that they hold, such as a size or an id."""

    def contents(rows: Ints) -> Floats:
        others = nodes.table.iloc[rows].astype("str").assign(constant=0)
        return np.column_stack([nodes.values[rows], pd.util.hash_pandas_object(others, index=False).to_numpy()])

    return sort_rows(places, contents)


def first_rows(places: Ints) -> Ints:
    """One row for each location."""
    rows = np.empty(places.max() + 2, dtype=np.int64)  # the extra slot takes the rows without coordinates
    rows[places] = np.arange(len(places))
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
