"""The graph of a raster's cells: neighbours across a side, with each speck tied to the cells nearest it."""

from typing import Any

import numpy as np

from spatialclust.arrays import Bools, Ints
from spatialclust.calls import remembered
from spatialclust.errors import InputError, check_choice, counted
from spatialclust.geometry.grid import Grid
from spatialclust.geometry.lengths import edge_lengths
from spatialclust.graph.finish import ISLANDS
from spatialclust.graph.model import Graph, pack, tidy_edges
from spatialclust.graph.order import rank_cells
from spatialclust.graph.parts import find_parts, join
from spatialclust.kernel import kernel
from spatialclust.nodes.cells.model import Cells
from spatialclust.nodes.read import as_nodes

SPECK_SHARE, SPECK_CELLS = 0.02, 4  # a part with less than this share of the cells, or no more than so many, is a speck


@remembered
def grid_graph(raster: Any, *, islands: str = "separate") -> Graph:
    """Join each cell with data to those that it shares a side with, across the antimeridian too. O(n).

    A speck, which is a part with under 2% of the cells, is linked to the cells nearest it, and so needs no cluster of
    its own.

    Parameters
    ----------
    raster : Nodes, path or xarray object
        A grid, or its nodes from `read_nodes`.
    islands : {"separate", "link"}
        Leave the larger parts apart, or link them too.

    Returns
    -------
    Graph

    Examples
    --------
    >>> import xarray as xr
    >>> grid_graph(xr.DataArray([[1, 2, np.nan, 3], [4, 5, np.nan, np.nan]], dims=("y", "x"))).links.tolist()
    [[1, 3]]
    """
    check_choice("island policy", islands, ISLANDS)
    if not isinstance(cells := as_nodes(raster), Cells):
        raise InputError("The input is no raster, so it has no grid. Use delaunay_graph or contiguity_graph.")
    grid, has_data = cells.grid, cells.located.reshape(cells.grid.shape)
    edges = np.empty((2 * np.count_nonzero(has_data), 2), np.int32)
    edges = edges[: _sides(has_data, grid.wraps, edges)]
    notes = ["The grid goes round the globe, so its last column lies beside its first."] if grid.wraps else []
    links = np.empty((0, 2), np.int64)
    if not has_data.all():
        links = _links(grid, has_data, find_parts(len(cells), edges), islands)
    if len(links):
        edges = _with_links(edges, links)
        what = counted(len(links), "speck" if islands == "separate" else "separate part")
        notes.append(f"Linked {what} of cells to the nearest other cells, across no data, to share their clusters.")
    places = np.empty(grid.shape, np.int32)
    grid.turned(places)[:] = rank_cells(grid.turned(has_data))
    settings = {"contiguity": "rook", "islands": islands}
    return Graph(len(cells), edges, None, cells.crs, places.ravel(), links, settings=settings, notes=tuple(notes))


def _with_links(edges: Ints, links: Ints) -> Ints:
    """The sorted edges with the links in their places. Each edge is moved as one item, which is far quicker."""
    slots = np.searchsorted(pack(*edges.T), pack(*links.T))
    items, more = (pairs.astype(np.int32, copy=False).view(np.int64).ravel() for pairs in (edges, links))
    return np.insert(items, slots, more).view(np.int32).reshape(-1, 2)


def _links(grid: Grid, has_data: Bools, parts: Ints, islands: str) -> Ints:
    """The shortest links that leave no speck alone, and join no two large parts unless those are to be linked too."""
    sizes = np.bincount(parts[has_data.ravel()])
    large = (sizes >= SPECK_SHARE * sizes.sum()) & (sizes > SPECK_CELLS) & (islands == "separate")
    groups = np.where(large, large.argmax(), np.arange(len(sizes))).astype(np.int32)
    if len(np.unique(groups[sizes > 0])) == 1:
        return np.empty((0, 2), np.int64)
    # On the upright grid, so that ties fall the same way however the cells are stored.
    numbers = grid.turned(np.arange(grid.size, dtype=np.int32).reshape(grid.shape))
    pairs = _facing(grid, numbers, groups.take(parts, mode="clip"), grid.turned(has_data))
    lengths = edge_lengths(grid.centres(pairs.ravel()), grid.crs, np.arange(pairs.size).reshape(-1, 2))
    pairs = pairs[np.argsort(lengths.astype(np.float32), kind="stable")]
    return tidy_edges(pairs[join(len(sizes), groups[parts[pairs]])[1]])


def _facing(grid: Grid, numbers: Ints, groups: Ints, has_data: Bools) -> Ints:
    """Pairs of cells in different groups that face each other across no data, with no other cell nearer between."""
    from scipy.ndimage import distance_transform_edt

    # Only the box round the holes matters, unless the grid's sides meet.
    rows, columns = (np.flatnonzero(~has_data.all(axis=axis)) for axis in (1, 0))
    across = slice(None) if grid.wraps else slice(max(columns[0] - 1, 0), columns[-1] + 2)
    box = slice(max(rows[0] - 1, 0), rows[-1] + 2), across
    numbers, has_data = numbers[box], has_data[box]
    a, b, _, d, e, _ = grid.transform
    sides = np.hypot(b, e), np.hypot(a, d)
    nearest = numbers[tuple(distance_transform_edt(~has_data, sides, return_distances=False, return_indices=True))]
    neighbours = [(nearest[:, :-1], nearest[:, 1:]), (nearest[:-1], nearest[1:])]
    if grid.wraps:
        neighbours.append((nearest[:, -1], nearest[:, 0]))
    pairs = []
    for here, there in neighbours:
        apart = groups[here] != groups[there]
        pairs.append(np.column_stack([here[apart], there[apart]]))
    return np.concatenate(pairs)


@kernel
def _sides(has_data: Bools, wraps: bool, edges: Ints) -> int:
    """Write each pair of cells with data that share a side, in sorted order, and return their number."""
    (height, width), count = has_data.shape, 0
    for row in range(height):
        for column in range(width):
            if not has_data[row, column]:
                continue
            cell = row * width + column
            if column + 1 < width and has_data[row, column + 1]:
                edges[count, 0], edges[count, 1] = cell, cell + 1
                count += 1
            if wraps and column == 0 and has_data[row, width - 1]:
                edges[count, 0], edges[count, 1] = cell, cell + width - 1
                count += 1
            if row + 1 < height and has_data[row + 1, column]:
                edges[count, 0], edges[count, 1] = cell, cell + width
                count += 1
    return count
