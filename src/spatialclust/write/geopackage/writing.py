"""A result into a GeoPackage, new or old.

GDAL makes each layer, empty. The rows go in through SQLite, which reports failed writes.
"""

from collections.abc import Collection, Mapping
from pathlib import Path

import pandas as pd
import pyarrow as pa

from spatialclust.contract.layers import Layer
from spatialclust.contract.model import Contract
from spatialclust.errors import InputError, listed
from spatialclust.names import free_names
from spatialclust.sources.paths import choose_layer
from spatialclust.sources.vector import list_layers
from spatialclust.write.columns import as_arrow, gdal_holds
from spatialclust.write.gdal import write_gdal
from spatialclust.write.geopackage import contents
from spatialclust.write.geopackage.drafts import creating, editing, is_database, opened
from spatialclust.write.geopackage.rows import fill
from spatialclust.write.inputs import layers_read
from spatialclust.write.record import run_table
from spatialclust.write.styles import layer_qml

_MOST_COLUMNS = 1_998  # SQLite's 2,000, less the key and the geometry
_STYLE_COLUMNS = pa.schema(
    dict.fromkeys(["f_table_catalog", "f_table_schema", "f_table_name", "f_geometry_column"], pa.string())
    | dict.fromkeys(["styleName", "styleQML", "styleSLD"], pa.string())
    | {"useAsDefault": pa.bool_()}
    | dict.fromkeys(["description", "owner", "ui"], pa.string())
    | {"update_time": pa.timestamp("ms")}
)


def check_fits_geopackage(name: str, layer: Layer) -> None:
    """Refuse a layer with too many columns."""
    if layer.table.shape[1] > _MOST_COLUMNS:
        raise InputError(
            f"The {name} layer has {layer.table.shape[1]:,} columns, but a GeoPackage holds {_MOST_COLUMNS:,}. "
            "Write a .parquet or .csv file."
        )


def write_geopackage(
    result: Contract, layers: Mapping[str, Layer], notes: list[str], path: Path, overwrite: bool
) -> list[str]:
    """Write the layers and the run, beside what the file holds already. Returns the notes, with any of its own."""
    layers, tables, notes = dict(layers), {}, list(notes)
    for name, layer in layers.items():
        check_fits_geopackage(name, layer)
        # SQLite ignores letter case, and GeoPandas would hide a column called geometry behind its own.
        layers[name], renamings = layer.named(str.lower, reserved=("geometry",))
        tables[name], changes = as_arrow(layers[name].table, gdal_holds)
        notes += [note for note in renamings + changes if note not in notes]
    layers["run"] = Layer(run_table(result, notes))
    tables["run"], _ = as_arrow(layers["run"].table, gdal_holds)
    joining = is_database(path)
    with editing(path, overwrite) if joining else creating(path, overwrite) as draft:
        ending = _make_room(draft, path, result, layers) if joining else ""
        for name, layer in layers.items():
            _create(draft, name + ending, layer, tables[name], contents.mark(name, ending))
            with opened(draft) as database:
                fill(database, name + ending, layer, tables[name])
        _add_styles(draft, {name + ending: layer for name, layer in layers.items()})
    if ending:
        names = listed(name + ending for name, layer in layers.items() if layer.shapes or name == "run")
        notes.append(f'Kept the layers that were in "{path.name}". The results are beside them, in {names}.')
    return notes


def _make_room(path: Path, old: Path, result: Contract, layers: Collection[str]) -> str:
    """Take out the result that this one replaces, if any, and give the ending for the new layers' names."""
    asked = layers_read(result.run.call, old)
    names = list(list_layers(path)) if asked else []
    with opened(path) as database:
        if not contents.columns_of(database, "gpkg_contents"):
            raise InputError(f'"{old}" is a database, but not a GeoPackage. Choose another name.')
        read = {choose_layer(old, names, layer) for layer in asked if layer is not None}
        if None in asked:  # what `read_nodes` and `read_regions` take by default
            latest = contents.latest_with(contents.stored_results(database), "regions")
            read |= {"nodes", *(latest.layers if latest else ())}
        place = contents.place_for(database, layers, type(result).__name__, read)
        for layer in place.layers:
            contents.remove(database, layer)
        n_free, n_pages = database.execute("SELECT * FROM pragma_freelist_count, pragma_page_count").fetchone()
        if 2 * n_free > n_pages:
            database.executescript("VACUUM")
    return place.ending


def _create(path: Path, name: str, layer: Layer, table: pa.Table, description: str, key: str = "fid") -> None:
    """An empty layer. The key and the geometry give way to columns that have their names."""
    key, geometry = free_names([key, "geom"], table.column_names, "gpkg")
    options = {"FID": key, "GEOMETRY_NAME": geometry, "DESCRIPTION": description}
    tables = "SELECT name FROM sqlite_master"
    with opened(path) as database:
        before = set(database.execute(tables))
    # Older QGIS warns of newer versions.
    write_gdal(layer, table[:0], path, name, "GPKG", layer_options=options, dataset_options={"VERSION": "1.2"})
    with opened(path) as database:
        if not before <= set(database.execute(tables)):  # pyogrio starts afresh if GDAL cannot open a file
            raise OSError("its layers could not be opened")


def _add_styles(path: Path, layers: Mapping[str, Layer]) -> None:
    """Add the style that QGIS opens each layer with, unless the user has chosen one."""
    styles = {name: layer_qml(layer, layer.style) for name, layer in layers.items() if layer.style}
    if not styles:
        return
    with opened(path) as database:
        has_table = bool(contents.columns_of(database, "layer_styles"))
    if not has_table:
        _create(path, "layer_styles", Layer(pd.DataFrame()), _STYLE_COLUMNS.empty_table(), "", key="id")
    with opened(path) as database:
        geometry = dict(database.execute("SELECT table_name, column_name FROM gpkg_geometry_columns"))
        chosen = {name for (name,) in database.execute("SELECT f_table_name FROM layer_styles WHERE useAsDefault")}
        database.executemany(
            "INSERT INTO layer_styles (f_table_catalog, f_table_schema, f_table_name, f_geometry_column, styleName, "
            "styleQML, styleSLD, useAsDefault, description, update_time) "
            "VALUES ('', '', ?1, ?2, ?1, ?3, '', ?4, '', strftime('%Y-%m-%dT%H:%M:%fZ'))",
            [(name, geometry[name], qml, name not in chosen) for name, qml in styles.items()],
        )
