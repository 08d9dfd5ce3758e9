"""Files that GDAL reads, kept off the network."""

import json
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from spatialclust.arrays import Shapes
from spatialclust.errors import InputError
from spatialclust.sources.paths import choose_layer
from spatialclust.sources.sheet import Sheet, distinct_names, of_arrow

_POINTER = re.compile(rb"<OGRVRTDataSource|<OGRWFSDataSource|WFS_Capabilities|gdal_streamed_alg", re.IGNORECASE)
_LINKED_CRS = re.compile(rb'"crs"\s*:\s*\{[^}]*"(?:link|url|href)"', re.IGNORECASE)
_ARCHIVED = (".shp", ".gpkg", ".geojson", ".json", ".fgb", ".kml", ".tab")
_OFFLINE = {"GML_DOWNLOAD_SCHEMA": "NO", "GML_DOWNLOAD_WFS_SCHEMA": "NO"}  # the second is its name before GDAL 3.10
_CONFIG = {
    **_OFFLINE,
    "OGR_FLATGEOBUF_STREAM_BASE_IMPL": "YES",  # its own Arrow reader garbles a feature that has no geometry
    "GDAL_PAM_ENABLED": "NO",  # or reading a GeoPackage that holds a raster may leave an .aux.xml file
}
# GDAL gives every KML layer these fields. The first say how to draw it, and the others are often empty.
_KML_DISPLAY = ["altitudeMode", "tessellate", "extrude", "visibility", "drawOrder", "icon"]
_KML_OPTIONAL = ["id", "description", "Description", "timestamp", "begin", "end"]


def read_vector(path: Path, layer: str | int | None = None, encoding: str | None = None) -> Sheet:
    """One layer of a file. Of several, it is the `nodes` of our own output, or the only one with geometry."""
    layers = list_layers(path)
    spatial = [name for name, (_, kind) in layers.items() if kind] or list(layers)
    if layer is None:
        name = choose_layer(path, ["nodes"] if "nodes" in spatial else spatial, None)
    else:
        name = choose_layer(path, list(layers), layer)
    with _gdal(path):
        return _read_layer(path, layers[name][0], name, encoding)


def list_layers(path: Path) -> dict[str, tuple[str, str | None]]:
    """Each layer's name, with GDAL's path to it and its type of geometry."""
    import pyogrio

    layers: dict[str, tuple[str, str | None]] = {}
    for dataset in _datasets(path):
        with _gdal(path):
            # GDAL would leave a .gfs file beside a GML file, and listing has no option to stop it.
            listing = pyogrio.list_layers(path.read_bytes() if dataset.lower().endswith(".gml") else dataset)
        layers |= {str(name): (dataset, kind) for name, kind in listing}
    return layers


def gdal_path(path: Path) -> str:
    """A path that pyogrio will not take for a URI, as it does one with "!", ";" or two leading slashes."""
    name = str(path.absolute())
    return f"/vsisubfile/0,{name}" if re.search(r"[!;\t\r\n]|^//", name) else name


@contextmanager
def _gdal(path: Path) -> Iterator[None]:
    """GDAL offline and quiet, with its failures as our errors."""
    import pyogrio

    before = {option: pyogrio.get_gdal_config_option(option) for option in _CONFIG}
    pyogrio.set_gdal_config_options(_CONFIG)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # GDAL's remarks on a format's finer points
            yield
    except (RuntimeError, ValueError, OSError, pa.ArrowException) as error:
        reason = str(error).split(".;")[0].rstrip(".")
        raise InputError(f'Cannot read "{path.name}" ({reason}). Save it as CSV, XLSX or GeoPackage.') from None
    finally:
        pyogrio.set_gdal_config_options(before)


def _read_layer(path: Path, dataset: str, name: str, encoding: str | None) -> Sheet:
    """Through Arrow, which keeps each field's type even where it has nulls."""
    import pyogrio

    options: dict[str, Any] = {"layer": name}
    if dataset.lower().endswith(".gml"):
        options["WRITE_GFS"] = "NO"
    if dataset.lower().endswith((".shp", ".dbf")):
        options["encoding"] = encoding or pyogrio.read_info(dataset, layer=name)["encoding"]
    meta, arrow = pyogrio.read_arrow(dataset, return_fids=True, datetime_as_string=True, **options)
    arrow.validate(full=True)
    notes: list[str] = []
    fields = arrow.select(range(1, 1 + len(meta["fields"])))  # between the key and the geometry
    table = of_arrow(fields.rename_columns(distinct_names(fields.column_names, notes)))
    for column, kind in zip(table.columns, meta["ogr_types"], strict=True):
        if kind == "OFTDateTime":
            table[column] = _times(table[column])
    key, keys = meta["fid_column"], arrow.column(0).to_numpy()
    counts_rows = key == "OGC_FID" or (key == "fid" and np.array_equal(keys, np.arange(1, len(keys) + 1)))
    if key and key not in table and not counts_rows:
        table.insert(0, key, keys)
    if path.suffix.lower() in (".geojson", ".json"):
        _add_feature_ids(table, path.read_bytes())
    if dataset.lower().endswith(".kml"):
        empty = [
            column for column in _KML_OPTIONAL if column in table and not table[column].astype("str").str.len().any()
        ]
        table = table.drop(columns=_KML_DISPLAY + empty, errors="ignore")
    shapes = None if meta["geometry_type"] is None else _shapes(arrow.columns[-1], dataset, options)
    return Sheet(table, shapes, _crs(meta["crs"]), notes=tuple(notes), encoding=options.get("encoding"))


def _shapes(wkb: pa.ChunkedArray, dataset: str, options: dict[str, Any]) -> Shapes:
    import pyogrio.raw
    import shapely

    cells = wkb.to_numpy()
    # WKB gives the byte order and then the type. Past the seven simple types come curves, and those with Z or M.
    if any(cell[1] > 7 or cell[2] for cell in cells if cell):
        cells = pyogrio.raw.read(dataset, columns=[], **options)[2]  # which turns curves into lines, and drops M
    return np.asarray(shapely.from_wkb(cells, on_invalid="fix"))


def _crs(definition: str | None) -> Any:
    """None for a GeoPackage's undefined systems, 0 and -1, too."""
    from pyproj import CRS

    crs = None if definition is None else CRS(definition)
    return None if crs is None or crs.name.lower().startswith("undefined") else crs


def _times(text: pd.Series) -> pd.Series:
    """Times with their zones. A column of pandas has one zone, so times in several are kept one by one."""
    try:
        return pd.to_datetime(text, format="ISO8601")
    except ValueError:
        return pd.Series([datetime.fromisoformat(cell) if pd.notna(cell) else None for cell in text], dtype=object)


def _add_feature_ids(table: pd.DataFrame, data: bytes) -> None:
    """GeoJSON's own ids, which GDAL makes a field only if they are text and no property is called id."""
    if data.count(b'"id"') <= (len(table) if "id" in table else 0):
        return
    features = json.loads(data, strict=False).get("features", [])
    ids = pd.Series([feature.get("id") for feature in features], dtype=object).convert_dtypes()
    if len(ids) != len(table) or ids.isna().all():
        return
    if "id" not in table or not ids.astype("str").equals(table["id"].astype("str")):
        name = distinct_names([*table.columns, "feature_id" if "id" in table else "id"], [])[-1]
        table.insert(0, name, ids if ids.dtype.kind == "i" else ids.astype("str"))


def _datasets(path: Path) -> list[str]:
    """GDAL's paths to the data in a file, a folder or a ZIP archive, once each is known to point nowhere else."""
    if path.is_dir():
        return [gdal_path(file) for file in sorted(path.glob("*.shp")) or [path]]
    if path.suffix.lower() not in (".zip", ".kmz", ".shz"):
        with path.open("rb") as file:
            _refuse_pointers(path, file)
        return [gdal_path(path)]
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not name.startswith("__MACOSX")]
        members = [name for name in names if name.lower().endswith(_ARCHIVED)]
        for member in members:
            with archive.open(member) as packed:
                _refuse_pointers(path, packed)
    members += sorted({name[: name.index(".gdb/") + 4] for name in names if ".gdb/" in name})
    return [f"/vsizip/{{{path.absolute()}}}/{member}" for member in members]


def _refuse_pointers(path: Path, file: Any) -> None:
    head = file.read(1 << 16)
    linked = head.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{") and _LINKED_CRS.search(head + file.read())
    if linked or _POINTER.search(head):
        raise InputError(
            f'"{path.name}" points to data or a CRS held elsewhere, and nothing is fetched. Save it as a GeoPackage.'
        )
