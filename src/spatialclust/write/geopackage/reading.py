"""A result's layers, back from its GeoPackage."""

from __future__ import annotations

import os
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from spatialclust.errors import InputError
from spatialclust.sources.paths import choose_layer, path_and_layer
from spatialclust.sources.vector import list_layers, read_vector
from spatialclust.write.files import Target
from spatialclust.write.geopackage.contents import Stored, latest_with, stored_results
from spatialclust.write.record import FORMAT_VERSION

if TYPE_CHECKING:
    from geopandas import GeoDataFrame

_REMEDY = "Write one with `spatialclust cluster ... -o RESULT.gpkg`."


def read_regions(source: Target) -> GeoDataFrame:
    """The regions of a GeoPackage that `cluster` or `sites` wrote: a row for each cluster, with its summary."""
    from geopandas import GeoDataFrame

    path, result = find_result(source)
    sheet = read_vector(path, result.name_of("regions"))
    regions = GeoDataFrame(sheet.table, geometry=sheet.geometry, crs=sheet.crs)
    if not {"cluster", "geometry"} <= set(regions) or regions.empty or regions["cluster"].isna().any():
        raise InputError(f'The regions of "{source}" have lost their clusters or their geometry. {_REMEDY}')
    return regions


def find_result(source: Target) -> tuple[Path, Stored]:
    """The file, and its latest result with regions, or else the one that has the layer named after "|layername="."""
    path, chosen = path_and_layer(os.fspath(source), None)
    try:
        # By its path: SQLite refuses the URI of a file on a Windows share.
        with closing(sqlite3.connect(path.absolute())) as database:
            results = stored_results(database)
    except sqlite3.Error:
        results = []
    if results and chosen is not None:
        chosen = choose_layer(path, list(list_layers(path)), chosen)
        results = [result for result in results if chosen in result.layers]
    if (result := latest_with(results, "regions")) is None:
        raise InputError(f'"{source}" is not a GeoPackage with the layers regions and run. {_REMEDY}')
    if result.run.get("format_version") != FORMAT_VERSION:
        raise InputError(f'"{source}" was written by another version of spatialclust. Upgrade, or cluster again.')
    return path, result
