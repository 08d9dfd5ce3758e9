"""Files that GDAL reads, kept off the network."""

import re
import warnings
import zipfile
from pathlib import Path
from typing import Any

import pandas as pd

from spatialclust.errors import InputError, listed

_POINTER = re.compile(rb"<OGRVRTDataSource|<OGRWFSDataSource|WFS_Capabilities|gdal_streamed_alg", re.IGNORECASE)
_LINKED_CRS = re.compile(rb'"crs"\s*:\s*\{[^}]*"(?:link|url|href)"', re.IGNORECASE)
_ARCHIVED = (".shp", ".gpkg", ".geojson", ".json", ".fgb", ".gml", ".kml", ".tab")


def local_path(source: str | Path) -> Path:
    """The path of a file that is on this computer."""
    if re.match(r"[A-Za-z][\w+.-]+:/|/vsi", str(source)):
        raise InputError(f'"{source}" is an address, and nothing is fetched from the network. Download the file first.')
    try:
        path = Path(source).expanduser()
        if path.exists():
            return path
    except (OSError, RuntimeError):
        pass
    raise InputError(f'There is no file "{source}". Check its name and folder.')


def choose_layer(path: Path, names: list[str], layer: str | int | None) -> str:
    """The layer that is asked for, or else the only one."""
    if layer is None and len(names) == 1:
        return names[0]
    if isinstance(layer, int) and 0 <= layer < len(names):
        return names[layer]
    if found := [name for name in names if name == layer] or [n for n in names if n.lower() == str(layer).lower()]:
        return found[0]
    problem = f"has {len(names)} layers" if layer is None else f'has no layer "{layer}"'
    raise InputError(f'"{path.name}" {problem}. Choose from {listed(names, 20) or "another file"} with layer.')


def read_vector(path: Path, layer: str | int | None = None) -> pd.DataFrame:
    """One layer of a file. Of several, it is the `nodes` of our own output, or the only one with geometry."""
    layers = list_layers(path)
    spatial = [name for name, (_, kind) in layers.items() if kind] or list(layers)
    if layer is None:
        name = choose_layer(path, ["nodes"] if "nodes" in spatial else spatial, None)
    else:
        name = choose_layer(path, list(layers), layer)
    return read_layer(path, layers[name][0], name)


def list_layers(path: Path) -> dict[str, tuple[str, str | None]]:
    """Each layer's name, with GDAL's path to it and its type of geometry."""
    import pyogrio

    if path.suffix.lower() == ".gml":  # listing takes no options, and would fetch the schema
        return {path.stem: (_datasets(path)[0], "Unknown")}
    listing = ((dataset, _guarded(path, pyogrio.list_layers, dataset)) for dataset in _datasets(path))
    return {str(name): (dataset, kind) for dataset, layers in listing for name, kind in layers}


def read_layer(path: Path, dataset: str, name: str, **options: Any) -> pd.DataFrame:
    """A layer that `list_layers` found."""
    import pyogrio

    options |= {"DOWNLOAD_SCHEMA": "NO"} if dataset.lower().endswith(".gml") else {"layer": name}
    return _guarded(path, pyogrio.read_dataframe, dataset, on_invalid="fix", **options)


def _guarded(path: Path, read: Any, dataset: str, **options: Any) -> Any:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # GDAL's remarks on a format's finer points
            return read(dataset, **options)
    except (RuntimeError, ValueError, OSError) as error:
        reason = str(error).split(";")[0].rstrip(".")
        raise InputError(f'Cannot read "{path.name}" ({reason}). Save it as CSV, XLSX or GeoPackage.') from None


def _datasets(path: Path) -> list[str]:
    """GDAL's paths to the data in a file, a folder or a ZIP archive, once each is known to point nowhere else."""
    if path.is_dir():
        return [str(path.absolute())]
    if path.suffix.lower() not in (".zip", ".kmz", ".shz"):
        with path.open("rb") as file:
            _refuse_pointers(path, file)
        return [str(path.absolute())]
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not name.startswith("__MACOSX")]
        members = [name for name in names if name.lower().endswith(_ARCHIVED) and not name.lower().endswith(".gml")]
        for member in members:
            with archive.open(member) as file:
                _refuse_pointers(path, file)
    members += sorted({name[: name.index(".gdb/") + 4] for name in names if ".gdb/" in name})
    return [f"/vsizip/{{{path.absolute()}}}/{member}" for member in members]


def _refuse_pointers(path: Path, file: Any) -> None:
    head = file.read(1 << 16)
    linked = head.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{") and _LINKED_CRS.search(head + file.read())
    if linked or _POINTER.search(head):
        raise InputError(
            f'"{path.name}" points to data or a CRS held elsewhere, and nothing is fetched. Save it as a GeoPackage.'
        )
