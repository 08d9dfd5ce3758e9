"""A layer's rows into its empty table, with their geometry in the GeoPackage's encoding and their spatial index."""

import sqlite3
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import shapely

from spatialclust.arrays import Floats, Ints
from spatialclust.contract.layers import Layer
from spatialclust.write.columns import holds_moments, row_blocks
from spatialclust.write.gdal import typed_shapes
from spatialclust.write.geopackage.contents import columns_of, quoted

_CELLS_A_STATEMENT = 999  # SQLite's oldest limit; many rows to a statement halve the time
_HEADER = [("magic", "S3"), ("flags", "u1"), ("srs", "<i4")]
_LITTLE_ENDIAN, _HAS_ENVELOPE, _EMPTY = 0x01, 0x02, 0x10
_POINT = np.dtype([*_HEADER, ("order", "u1"), ("type", "<u4"), ("xy", "<f8", 2)])
_ENVELOPED = np.dtype([*_HEADER, ("envelope", "<f8", 4)])
_ENTRY = np.dtype([("id", ">i8"), ("box", ">f4", 4)])  # of a node of SQLite's R-tree


def fill(database: sqlite3.Connection, name: str, layer: Layer, table: pa.Table) -> None:
    """The triggers that keep the index and the count are set aside, and their work is done once, at the end."""
    query = "SELECT name, sql FROM sqlite_master WHERE type = 'trigger' AND tbl_name = ?"
    triggers = database.execute(query, [name]).fetchall()
    for trigger, _ in triggers:
        database.execute(f"DROP TRIGGER {quoted(trigger)}")
    names, boxes = columns_of(database, name)[1:], np.empty((len(table), 4))
    srs = database.execute("SELECT srs_id FROM gpkg_contents WHERE table_name = ?", [name]).fetchone()
    if srs is None or (layer.shapes and not triggers):
        raise OSError("only part of it could be written")
    for rows in row_blocks(f"Writing {name}", len(table)):
        columns = [_cells(column[rows], field) for column, field in zip(table.columns, table.schema, strict=True)]
        if layer.shapes:
            blobs, boxes[rows] = _geometry(layer, rows, *srs)
            columns.insert(0, blobs)
        _insert(database, name, names, columns)
    if layer.shapes:
        _index(database, name, f"rtree_{name}_{names[0]}", boxes)
    if columns_of(database, "gpkg_ogr_contents"):
        database.execute("UPDATE gpkg_ogr_contents SET feature_count = ? WHERE table_name = ?", [len(table), name])
    for _, sql in triggers:
        database.execute(sql)


def _cells(column: pa.ChunkedArray, field: pa.Field) -> list[Any]:
    """As the types that Python hands to SQLite fastest."""
    if holds_moments(field):  # the standard has three decimals, and Z for UTC
        column = pc.replace_substring_regex(column, r"(T\d\d:\d\d:\d\d)($|[+-])", r"\1.000\2")
        column = pc.replace_substring_regex(column, r"(\.\d\d\d)\d+", r"\1")
        column = pc.replace_substring_regex(column, r"\+00:00$", "Z")
    elif pa.types.is_date(field.type):
        column = column.cast(pa.string())
    elif pa.types.is_boolean(field.type):
        column = column.cast(pa.int8())
    cells: list[Any] = column.to_pylist() if column.null_count else column.to_numpy().tolist()
    return cells


def _geometry(layer: Layer, rows: slice, srs: int) -> tuple[list[Any], Floats]:
    """Each row's blob, and its box as west, east, south and north."""
    if layer.nodes is not None and layer.nodes.shapes is None:  # plain points need no geometry objects
        xy = layer.nodes.xy[rows]
        points = np.empty(len(xy), _POINT)
        points[:] = b"GP", _LITTLE_ENDIAN, srs, 1, 1, 0
        points["xy"] = xy
        # Python looks for an adapter for each bytes object that it hands to SQLite, but not for a bytearray.
        blobs: list[Any] = list(map(bytearray, points.view(f"V{_POINT.itemsize}").tolist()))
        for row in np.flatnonzero(np.isnan(xy[:, 0])):
            blobs[row] = None
        return blobs, xy[:, [0, 0, 1, 1]]
    shapes = typed_shapes(layer, rows)
    headers = np.empty(len(shapes), _ENVELOPED)
    headers[:] = b"GP", _LITTLE_ENDIAN | _HAS_ENVELOPE, srs, 0
    headers["envelope"] = boxes = shapely.bounds(shapes)[:, [0, 2, 1, 3]]
    headers["flags"][shapely.is_empty(shapes)] |= _EMPTY
    pairs = zip(headers.view(f"V{_ENVELOPED.itemsize}").tolist(), shapely.to_wkb(shapes, flavor="iso"), strict=True)
    return [wkb and header + wkb for header, wkb in pairs], boxes


def _insert(database: sqlite3.Connection, table: str, names: Sequence[str], columns: Sequence[list[Any]]) -> None:
    width = len(columns)
    cells: list[Any] = [None] * (width * len(columns[0]))
    for position, column in enumerate(columns):
        cells[position::width] = column
    start = f"INSERT INTO {quoted(table)} ({', '.join(map(quoted, names))}) VALUES "
    row, step = f"({','.join('?' * width)})", max(1, _CELLS_A_STATEMENT // width) * width
    whole = len(cells) - len(cells) % step
    batches = (cells[first : first + step] for first in range(0, whole, step))
    database.executemany(start + ",".join([row] * (step // width)), batches)
    database.executemany(start + row, (cells[first : first + width] for first in range(whole, len(cells), width)))


def _index(database: sqlite3.Connection, layer: str, rtree: str, boxes: Floats) -> None:
    """Record the extent, and pack the R-tree from the leaves up (Leutenegger et al. 1997, "sort-tile-recursive").

    The nodes go straight into the tables behind it, in the layout that SQLite's rtree.c documents, as GDAL's do.
    """
    (size,) = database.execute(f"SELECT length(data) FROM {quoted(rtree + '_node')}").fetchone()
    ids = np.flatnonzero(~np.isnan(boxes[:, 0])) + 1
    if not len(ids):
        return
    boxes = boxes[ids - 1]
    extent = "UPDATE gpkg_contents SET min_x = ?, max_x = ?, min_y = ?, max_y = ? WHERE table_name = ?"
    database.execute(extent, [*_enclosing(boxes, np.array([0]))[0].tolist(), layer])
    boxes = np.nextafter(boxes.astype(np.float32), np.array([-np.inf, np.inf] * 2, np.float32))  # rounded outward
    capacity = (size - 4) // _ENTRY.itemsize
    layout = np.dtype([("depth", ">u2"), ("count", ">u2"), ("entries", _ENTRY, capacity)])
    database.execute(f"DELETE FROM {quoted(rtree + '_node')}")
    depth, first, is_root = 0, 2, False
    while not is_root:
        order, starts = _tiled(boxes, capacity), np.arange(0, len(ids), capacity)
        is_root = len(starts) == 1
        numbers = np.arange(len(starts)) + (1 if is_root else first)  # the root is node 1
        entries, nodes = np.zeros(len(starts) * capacity, _ENTRY), np.zeros(len(starts), layout)
        entries["id"][: len(ids)], entries["box"][: len(ids)] = ids[order], boxes[order]
        nodes["entries"], nodes["count"] = entries.reshape(-1, capacity), np.diff(starts, append=len(ids))
        nodes["depth"] = depth if is_root else 0
        blobs = [node.ljust(size, b"\0") for node in nodes.view(f"V{layout.itemsize}").tolist()]
        _insert(database, f"{rtree}_node", ["nodeno", "data"], [numbers.tolist(), blobs])
        holders = np.empty_like(ids)
        holders[order] = numbers.repeat(capacity)[: len(ids)]
        table, names = (
            (f"{rtree}_parent", ["nodeno", "parentnode"]) if depth else (f"{rtree}_rowid", ["rowid", "nodeno"])
        )
        for rows in row_blocks(f"Indexing {layer}", len(ids)):
            _insert(database, table, names, [ids[rows].tolist(), holders[rows].tolist()])
        ids, boxes = numbers, _enclosing(boxes[order], starts)
        depth, first = depth + 1, first + len(starts)


def _tiled(boxes: Floats, capacity: int) -> Ints:
    """An order in which each run of `capacity` boxes lies close together: strips along x, each sorted by y."""
    strip = capacity * int(np.ceil(np.sqrt(len(boxes) / capacity)))
    order, y = np.argsort(boxes[:, 0] + boxes[:, 1]), boxes[:, 2] + boxes[:, 3]
    return np.concatenate([part[np.argsort(y[part])] for part in np.split(order, range(strip, len(order), strip))])


def _enclosing(boxes: Floats, starts: Ints) -> Floats:
    """The box around each run of boxes."""
    ends = (np.minimum, np.maximum) * 2
    return np.column_stack([end.reduceat(side, starts) for end, side in zip(ends, boxes.T, strict=True)])
