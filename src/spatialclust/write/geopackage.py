"""GeoPackages that open already styled, and reading their regions back."""

from __future__ import annotations

import sqlite3
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from spatialclust.contract.layers import Layer
from spatialclust.errors import InputError
from spatialclust.write.files import Target
from spatialclust.write.formats import spare_name, write_gdal
from spatialclust.write.record import FORMAT_VERSION
from spatialclust.write.styles import layer_qml

if TYPE_CHECKING:
    from geopandas import GeoDataFrame

_MOST_COLUMNS = 1_998  # SQLite's 2,000, less the key and the geometry


def write_layers(layers: Mapping[str, Layer], path: Path) -> None:
    """Write layers whose names are already distinct, and the style that QGIS should open each with."""
    for name, layer in layers.items():
        if layer.table.shape[1] > _MOST_COLUMNS:
            raise InputError(
                f"The {name} layer has {layer.table.shape[1]:,} columns, but a GeoPackage holds {_MOST_COLUMNS:,}. "
                "Write a .parquet or .csv file."
            )
    if styles := {name: layer_qml(layer, layer.style) for name, layer in layers.items() if layer.style}:
        layers = {**layers, "layer_styles": _style_table(layers, styles)}
    for name, layer in layers.items():
        # GDAL would take a column with the key's name for the key, and sort the rows by it.
        columns = {"FID": spare_name("fid", layer), "GEOMETRY_NAME": spare_name("geom", layer)}
        # Older QGIS warns of newer versions.
        options = {"layer_options": columns, "dataset_options": {"VERSION": "1.2"}}
        write_gdal(layer, path, name, "GPKG", columns["GEOMETRY_NAME"], **options)


def read_regions(path: Target) -> GeoDataFrame:
    """The regions of a GeoPackage that `cluster` or `sites` wrote: a row for each cluster, with its summary."""
    from pyogrio import errors, read_dataframe

    path = Path(path).expanduser()
    if not path.is_file():
        raise InputError(f'There is no file "{path}".')
    remedy = "Write one with `spatialclust cluster ... -o RESULT.gpkg`."
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as database:
            written = database.execute("SELECT value FROM run WHERE key = 'format_version'").fetchone()
        regions = read_dataframe(path, layer="regions")
    except (sqlite3.Error, errors.DataSourceError, errors.DataLayerError):
        raise InputError(f'"{path}" is not a GeoPackage with the layers regions and run. {remedy}') from None
    if written != (FORMAT_VERSION,):
        raise InputError(f'"{path}" was written by another version of spatialclust. Upgrade, or cluster again.')
    if not {"cluster", "geometry"} <= set(regions) or regions.empty or regions["cluster"].isna().any():
        raise InputError(f'The regions of "{path}" have lost their clusters or their geometry. {remedy}')
    return regions


def _style_table(layers: Mapping[str, Layer], styles: Mapping[str, str]) -> Layer:
    table = pd.DataFrame(
        {
            "f_table_catalog": "",
            "f_table_schema": "",
            "f_table_name": list(styles),
            "f_geometry_column": [spare_name("geom", layers[name]) for name in styles],
            "styleName": list(styles),
            "styleQML": list(styles.values()),
            "styleSLD": "",
            "useAsDefault": True,
            "description": "",
            "owner": "",
            "ui": "",
            "update_time": pd.Timestamp.now("UTC").floor("s"),
        }
    )
    return Layer(table)
