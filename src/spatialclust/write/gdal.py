"""One layer through GDAL: FlatGeobuf and shapefiles.

GDAL does not report a write that fails as it closes a file. So it writes to memory, or its file is checked.
"""

from __future__ import annotations

import io
import shutil
import struct
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import shapely

from spatialclust.arrays import Shapes
from spatialclust.contract.layers import Layer
from spatialclust.errors import InputError, counted, listed
from spatialclust.names import free_names
from spatialclust.write.columns import as_arrow, gdal_holds, is_plain, largest, row_blocks

if TYPE_CHECKING:
    from pyproj import CRS

_COLLECTORS = {
    "MultiPoint": shapely.multipoints,
    "MultiLineString": shapely.multilinestrings,
    "MultiPolygon": shapely.multipolygons,
}
_SINGLES = (shapely.GeometryType.POINT, shapely.GeometryType.LINESTRING, shapely.GeometryType.POLYGON)

# A shapefile's limits. GDAL gives a fraction 24 characters, 15 of them after the point.
_MOST_COLUMNS, _NAME_BYTES, _TEXT_BYTES, _DECIMALS = 255, 10, 254, 15
# Cut short, these would be the same.
_SHORT_NAMES = {"representative": "is_rep", "represented_by": "rep_by", "representative_name": "rep_name"}


def write_flatgeobuf(layer: Layer, path: Path) -> list[str]:
    """Without a spatial index, which would put the rows in another order."""
    layer, notes = layer.named(str.lower, reserved=("geometry",))
    table, changes = as_arrow(layer.table, gdal_holds)
    memory = io.BytesIO()
    write_gdal(layer, table, memory, path.stem, "FlatGeobuf", layer_options={"SPATIAL_INDEX": "NO"})
    path.write_bytes(memory.getbuffer())
    return notes + changes


def write_shapefile(layer: Layer, path: Path) -> list[str]:
    """With the .shx, .dbf, .prj and .cpg beside it."""
    layer, notes = layer.named(str.lower, reserved=("geometry",))
    table, changes = as_arrow(layer.table, _shapefile_holds)
    check_fits_shapefile(layer, table)
    names = _short_names(layer)
    notes += changes + _rounding(table)
    if cut := [f'"{old}" as "{new}"' for old, new in zip(table.column_names, names, strict=True) if old != new]:
        notes.append(f"Shortened names to a shapefile's ten bytes: wrote {', '.join(cut)}.")
    with plain_path(path) as plain:
        options = {"encoding": "UTF-8", "layer_options": {"2GB_LIMIT": "YES", "RESIZE": "NO"}}
        write_gdal(replace(layer, crs=None), table.rename_columns(names), plain, "draft", "ESRI Shapefile", **options)
        _check_whole(plain, len(table))
        plain.with_suffix(".cpg").write_text("UTF-8")
        if layer.crs is not None:
            plain.with_suffix(".prj").write_text(_esri_text(layer.crs), encoding="utf-8")
    return notes


@contextmanager
def plain_path(path: Path) -> Iterator[Path]:
    """A path for GDAL to write in place of this one, since pyogrio takes one with "!" or ";" for a URI.

    What is written there, with any ending, is then moved to this path.
    """
    from pyogrio.util import vsi_path

    folders = [
        folder for folder in (path.parent, Path(tempfile.gettempdir())) if vsi_path(folder / "a") == str(folder / "a")
    ]
    if not folders:
        raise InputError(
            f'Cannot write "{path.name}": its folder and the temporary one both have ! or ; in their names.'
        )
    with tempfile.TemporaryDirectory(dir=folders[0]) as folder:
        plain = Path(folder, "draft" + path.suffix.lower())
        yield plain
        for file in plain.parent.iterdir():
            shutil.move(file, path if file == plain else path.with_suffix(file.suffix))


def write_gdal(
    layer: Layer, table: pa.Table, target: Path | io.BytesIO, name: str, driver: str, **options: Any
) -> None:
    """Stream a table with a layer's geometry, making each block's only when its turn comes."""
    from pyogrio import errors, write_arrow

    geometry = free_names(["geom"], table.column_names, "gpkg")[0]
    schema = table.schema.append(pa.field(geometry, pa.large_binary())) if layer.shapes else table.schema
    failures: list[BaseException] = []

    def batches() -> Iterator[pa.RecordBatch]:
        try:
            for rows in row_blocks("Writing features", len(table)):
                columns = [column[rows].combine_chunks() for column in table.columns]
                if layer.shapes:
                    columns.append(pa.array(shapely.to_wkb(typed_shapes(layer, rows), flavor="iso"), "large_binary"))
                yield pa.record_batch(columns, schema=schema)
        except (Exception, KeyboardInterrupt, SystemExit) as failure:  # GDAL would report any as a broken stream
            failures.append(failure)

    if layer.shapes:
        options |= {"geometry_name": geometry, "geometry_type": layer.geometry_type}
        options |= {"crs": layer.crs and layer.crs.to_wkt()}
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # the writers make their own notes of what a format changes
            write_arrow(pa.RecordBatchReader.from_batches(schema, batches()), target, name, driver, **options)
    except (errors.DataSourceError, errors.DataLayerError) as error:
        raise OSError(str(error).rstrip(".")) from error
    if failures:
        raise failures[0]


def typed_shapes(layer: Layer, rows: slice) -> Shapes:
    """Some rows' shapes, each of just the type that the layer declares."""
    assert layer.shapes is not None
    shapes, name = layer.shapes(rows), layer.geometry_type or ""
    if collect := _COLLECTORS.get(name.removesuffix(" Z")):
        single = np.isin(shapely.get_type_id(shapes), _SINGLES)
        shapes = shapes.copy()
        shapes[single] = collect(shapes[single, None])
    return shapely.force_3d(shapes) if name.endswith(" Z") else shapes


def _shapefile_holds(column: pa.Array) -> bool:
    if pa.types.is_integer(column.type):
        return is_plain(column) and largest(column) < 1e17
    if pa.types.is_floating(column.type):
        sizes = np.abs(column.drop_null().to_numpy())
        return not sizes.any() or bool(sizes.max() < 1e21 and np.median(sizes[sizes > 0]) > 1e-7)
    return is_plain(column) or pa.types.is_date(column.type)


def _rounding(table: pa.Table) -> list[str]:
    """A note on the small numbers that keep fewer than twelve digits."""
    counts = {}
    for name, column in zip(table.column_names, table.columns, strict=True):
        if pa.types.is_float64(column.type):
            small = (values := column.to_numpy())[np.abs(values) < 1]
            if changed := np.count_nonzero(np.abs(small.round(_DECIMALS) - small) > 1e-12 * np.abs(small)):
                counts[f'"{name}"'] = int(changed)
    total = counted(sum(counts.values()), "small number")
    return [f"Rounded {total} in {listed(counts)} to a shapefile's {_DECIMALS} decimal places."] if counts else []


def check_fits_shapefile(layer: Layer, table: pa.Table) -> None:
    """Refuse a layer, with its table from `as_arrow`, that a shapefile cannot hold."""
    remedy = "Write a .gpkg or .fgb file."
    if layer.geometry_type == "Unknown":
        raise InputError(f"A shapefile holds one kind of geometry, but the input has several. {remedy}")
    if table.num_columns > _MOST_COLUMNS:
        raise InputError(f"There are {table.num_columns:,} columns, but a shapefile holds {_MOST_COLUMNS}. {remedy}")
    for name, column in zip(table.column_names, table.columns, strict=True):
        if pa.types.is_large_string(column.type) and (longest := largest(pc.binary_length(column))) > _TEXT_BYTES:
            raise InputError(
                f'"{name}" has text of {longest:,.0f} bytes, but a shapefile holds {_TEXT_BYTES}. {remedy}'
            )


def _short_names(layer: Layer) -> list[str]:
    """Names that fit are kept. The others are cut, and numbered where they would be the same. Ours choose first."""

    def cut(name: str, ending: str = "") -> str:
        return name.encode()[: _NAME_BYTES - len(ending)].decode(errors="ignore").rstrip() + ending

    names = [str(name) for name in layer.table.columns]
    used = {name.lower() for name in names if cut(name) == name}
    for position in np.argsort(~pd.Index(names).isin(layer.own), kind="stable"):
        if cut(name := names[position]) != name:
            name = _SHORT_NAMES.get(name, name) if name in layer.own else name
            options = (cut(name, f"_{number}" if number > 1 else "") for number in count(1))
            names[position] = next(option for option in options if option.lower() not in used)
            used.add(names[position].lower())
    return names


def _esri_text(crs: CRS) -> str:
    from pyproj.exceptions import CRSError

    try:
        return crs.to_wkt("WKT1_ESRI")
    except CRSError:
        raise InputError(f'A shapefile cannot describe the CRS "{crs.name}". Write a .gpkg or .fgb file.') from None


def _check_whole(path: Path, n_rows: int) -> None:
    """Each part must be as long as its header says, and have every row."""
    heads, sizes = {}, {}
    for ending in (".shp", ".shx", ".dbf"):
        with path.with_suffix(ending).open("rb") as file:
            heads[ending], sizes[ending] = file.read(28).ljust(28), file.seek(0, io.SEEK_END)
    (n_words,) = struct.unpack_from(">I", heads[".shp"], 24)
    n_records, header, record = struct.unpack_from("<IHH", heads[".dbf"], 4)
    expected = {".shp": 2 * n_words, ".shx": 100 + 8 * n_rows, ".dbf": header + n_rows * record + 1}
    if sizes != expected or n_records != n_rows:
        raise OSError("only part of it could be written")
