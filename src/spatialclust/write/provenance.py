"""How a result was made: settings, versions and a hash of the input, without the paths of the user's machine."""

import hashlib
import json
import platform
import shlex
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path, PurePath
from typing import Any

import numpy as np
import pandas as pd

from spatialclust.methods.linkage import Linkage
from spatialclust.methods.names import as_method
from spatialclust.nodes.model import Nodes
from spatialclust.regions.partition import Partition

FORMAT_VERSION = "1"
_LIBRARIES = ("numpy", "scipy", "pandas", "numba", "pythoncdt", "shapely", "pyproj", "pyogrio")


def run_table(result: Partition, notes: tuple[str, ...]) -> pd.DataFrame:
    """Keys and values, all text."""
    nodes = result.nodes
    rows = {
        "format_version": FORMAT_VERSION,
        "spatialclust_version": version("spatialclust"),
        "command": repeat_command(result),
        "k": str(result.k),
        "explained": repr(float(result.explained)),
        "settings": _json(result.settings),
        "variables": _json([variable.name for variable in nodes.variables]),
        "id_column": nodes.id_column,
        "notes": _json([*all_notes(result), *notes]),
        "input": nodes.source and nodes.source.name,
        "input_sha256": input_hash(nodes),
        "data_sha256": data_hash(nodes),
        "versions": _json({"python": platform.python_version(), **{name: version(name) for name in _LIBRARIES}}),
    }
    return pd.DataFrame({"key": list(rows), "value": list(rows.values())}, dtype="str")


def all_notes(result: Partition) -> list[str]:
    """What was done to the data, from reading to clustering, each once."""
    return list(dict.fromkeys([*result.nodes.notes, *result.graph.notes, *result.notes]))


def input_hash(nodes: Nodes) -> str:
    """SHA-256 of the input file, as `sha256sum` gives it; of the data if they came from no file."""
    if nodes.source is None or not nodes.source.is_file():
        return data_hash(nodes)
    with nodes.source.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def data_hash(nodes: Nodes) -> str:
    """SHA-256 of the coordinates and variables that were clustered."""
    digest = hashlib.sha256()
    for values in (nodes.xy, nodes.values):
        digest.update(np.ascontiguousarray(np.where(np.isnan(values), np.nan, values), dtype="<f8").data)
    return digest.hexdigest()


def repeat_command(result: Partition) -> str:
    """The shell command, or else the Python call, that repeats the run."""
    if result.command is not None:
        return shlex.join(_local_argument(word) for word in shlex.split(result.command))
    return _python_call(result)


def _python_call(result: Partition) -> str:
    """`data`, `series` and `graph` stand for what was passed as an object."""
    nodes, settings, graph = result.nodes, result.settings, _local(result.graph.settings)
    source = repr(_local(nodes.source)) if nodes.source else "data"
    reading = f"sc.read_nodes({source}{_keywords(_reading_options(nodes))})" if nodes.located.any() else "data"
    lines = ["import spatialclust as sc", "", f"nodes = {reading}"]
    if "trim" in graph:
        lines.append(f"graph = sc.delaunay_graph(nodes{_keywords(graph)})")
    elif "contiguity" in graph:
        lines.append(f"graph = sc.contiguity_graph(nodes{_keywords({'rule': graph.pop('contiguity'), **graph})})")
    objects = ""
    if "method" in settings:
        method = as_method(settings["method"])
        fixed = {"linkage": method.name} if type(method) is Linkage else {}
        objects += f", method=sc.{type(method).__name__}({_keywords(fixed | settings['options'])[2:]})"
    if settings.get("bounds"):
        objects += f", bounds=sc.Bounds({_keywords(settings['bounds'])[2:]})"
    options = _keywords({name: settings.get(name) for name in ("metric", "scale", "seed")})
    return "\n".join([*lines, f"result = sc.cluster(nodes, {result.k}, graph=graph{objects}{options})"])


def _reading_options(nodes: Nodes) -> dict[str, Any]:
    options: dict[str, Any] = {**dict(zip("xy", nodes.coordinate_columns, strict=False)), "id": nodes.id_column}
    if nodes.coordinate_columns and nodes.crs is not None:
        options["crs"] = nodes.crs.to_string()
    if nodes.series is not None:
        return options | {"series": _Code("series")}
    variables = nodes.variables
    options |= {
        "variables": [variable.name for variable in variables],
        "log": [variable.name for variable in variables if variable.log],
        "weights": {variable.name: variable.weight for variable in variables if variable.weight != 1},
        "categories": [variable.name for variable in variables if variable.kind == "category"],
        "presence": [variable.name for variable in variables if variable.kind == "presence"],
    }
    return {name: value for name, value in options.items() if value}


class _Code(str):
    """Text that is shown without quotes."""

    __repr__ = str.__str__


def _keywords(options: Mapping[str, Any]) -> str:
    return "".join(f", {name}={value!r}" for name, value in options.items() if value is not None)


def _json(value: Any) -> str:
    return json.dumps(_local(value), ensure_ascii=False, default=str)


def _local_argument(word: str) -> str:
    option, equals, value = word.partition("=")
    return f"{option}={_local(value)}" if word.startswith("--") and equals else str(_local(word))


def _local(value: Any) -> Any:
    """A setting with each absolute path made relative to the working folder, or else cut to its file name."""
    if isinstance(value, Mapping):
        return {key: _local(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_local(item) for item in value]
    if not isinstance(value, str | PurePath):
        return value
    path, here = Path(value), Path.cwd()
    if not path.is_absolute():
        return str(value)
    return str(path.relative_to(here)) if path.is_relative_to(here) and here not in Path.home().parents else path.name
