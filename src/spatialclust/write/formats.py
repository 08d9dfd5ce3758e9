"""One layer into one file format."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import shapely

from spatialclust.contract.layers import Layer
from spatialclust.errors import InputError, counted
from spatialclust.names import free_names
from spatialclust.work import blocks, steps

_BLOCK = 50_000  # rows; Ctrl-C gets its turn between blocks
_FORMULA = r"^(?:\s*[=+\-@]|[\t\r])"
_HARMLESS = r"\s*[+-](?:(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][+-]?\d+)?)?\s*"  # a signed number, or a sign alone


def write_csv(layer: Layer, path: Path) -> list[str]:
    """UTF-8, commas and decimal points. Text that a spreadsheet would run gets a leading apostrophe."""
    from pyarrow import csv as arrow_csv

    layer, notes = layer.named(str)
    table = _simple(layer.table, kinds="biuf")
    header, guarded = _guarded(pd.Series(table.columns, dtype="str"))
    needs_quotes = table.shape[1] == 1  # or an empty cell would be a blank line
    for name in table.columns[table.dtypes == "str"]:
        table[name], count = _guarded(table[name])
        guarded += count
        needs_quotes |= bool(table[name].str.contains('[,"\r\n]').any())
    options = arrow_csv.WriteOptions(include_header=False, quoting_style="needed" if needs_quotes else "none")
    with path.open("wb") as rows:
        # Arrow would quote every name.
        rows.write(pd.DataFrame(columns=header).to_csv(index=False, lineterminator="\n").encode())
        for start, stop in steps("Writing rows", blocks(len(table), _BLOCK)):
            arrow_csv.write_csv(pa.Table.from_pandas(table.iloc[start:stop], preserve_index=False), rows, options)
    if guarded:
        notes.append(f"Put an apostrophe before {counted(guarded, 'cell')} that a spreadsheet would run as a formula.")
    return notes


def write_parquet(layer: Layer, path: Path) -> list[str]:
    """GeoParquet, in the layer's own CRS."""
    from geopandas import GeoDataFrame

    layer, notes = layer.named(str, reserved=("geometry",))
    table = layer.table.copy()
    for name in table:
        try:
            pa.array(table[name])
        except (pa.ArrowException, TypeError, OverflowError):  # mixed types
            table[name] = table[name].astype("str")
    assert layer.shapes is not None
    GeoDataFrame(table, geometry=layer.shapes(slice(None)), crs=layer.crs).to_parquet(path, index=False)
    return notes


def write_geojson(layer: Layer, path: Path) -> list[str]:
    """GeoJSON, which its standard puts in WGS 84 longitude and latitude."""
    from pyproj import CRS, Transformer

    layer, notes = layer.named(str.lower, reserved=("geometry",))
    shapes, world = layer.shapes, CRS(4326)
    assert shapes is not None
    if layer.crs is None or layer.crs.geodetic_crs is None:
        notes.append("The coordinates have no CRS, but GeoJSON readers take them for degrees. A .gpkg avoids that.")
    elif not layer.crs.equals(world, ignore_axis_order=True):
        move = Transformer.from_crs(layer.crs, world, always_xy=True).transform
        notes.append("Wrote the GeoJSON's geometry in longitude and latitude (WGS 84), as its standard requires.")

        def moved(rows: slice) -> Any:
            return shapely.transform(shapes(rows), move, include_z=None, interleaved=False)

        layer = replace(layer, shapes=moved, crs=world)
    write_gdal(layer, path, path.stem, "GeoJSON", "geometry", layer_options={"AUTODETECT_JSON_STRINGS": "NO"})
    return notes


def write_gdal(layer: Layer, path: Path, name: str, driver: str, geometry: str, **options: Any) -> None:
    """Stream a layer through GDAL, making each block's geometry only when its turn comes."""
    from pyogrio import errors, write_arrow

    table = pa.Table.from_pandas(_simple(layer.table, kinds="biufM"), preserve_index=False).combine_chunks()
    schema = (table.schema.append(pa.field(geometry, pa.binary())) if layer.shapes else table.schema).remove_metadata()
    failures: list[BaseException] = []

    def batches() -> Iterator[pa.RecordBatch]:
        try:
            for start, stop in steps(f"Writing {name}", blocks(len(layer.table), _BLOCK)):
                columns = [column[start:stop].combine_chunks() for column in table.columns]
                if layer.shapes:
                    columns.append(pa.array(shapely.to_wkb(layer.shapes(slice(start, stop)), flavor="iso"), "binary"))
                yield pa.record_batch(columns, schema=schema)
        except (Exception, KeyboardInterrupt) as failure:  # GDAL would report any of them as a broken stream
            failures.append(failure)

    if layer.shapes:
        options |= {"geometry_name": geometry, "geometry_type": layer.geometry_type}
        options |= {"crs": layer.crs and layer.crs.to_wkt()}
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "'crs' was not provided")
            write_arrow(pa.RecordBatchReader.from_batches(schema, batches()), path, name, driver, **options)
    except (errors.DataSourceError, errors.DataLayerError) as error:
        raise InputError(f'Cannot write "{path.name}": {error}. Check the disk, or write a .parquet file.') from error
    if failures:
        raise failures[0]


def spare_name(name: str, layer: Layer) -> str:
    """A name for a column of the format's own, that none of the layer's has."""
    return free_names([name], layer.table.columns, "gpkg")[0]


def _simple(table: pd.DataFrame, kinds: str) -> pd.DataFrame:
    """The table with text in place of each column whose NumPy kind a format lacks."""
    simple = {}
    for name, column in table.items():
        if isinstance(column.dtype, pd.CategoricalDtype):
            levels = pd.Series(column.cat.categories).convert_dtypes().array
            column = pd.Series(levels.take(column.cat.codes.to_numpy(np.intp), allow_fill=True))
        elif column.dtype == object:
            column = column.convert_dtypes()
        if column.dtype.kind == "u":
            column = column.astype("str" if (column >= 2**63).any() else "Int64")
        fits = column.dtype.kind in kinds and column.dtype != "float16"
        simple[name] = column.array if fits else column.astype("str").array
    return pd.DataFrame(simple, copy=False)


def _guarded(text: pd.Series) -> tuple[pd.Series, int]:
    risky = text.str.contains(_FORMULA, na=False)
    if risky.any():
        risky &= ~text.str.fullmatch(_HARMLESS, na=False)
        text = text.mask(risky, "'" + text)
    return text, int(risky.sum())
