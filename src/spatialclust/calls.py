"""Calls as they were made: the Python that repeats one, and a hash of each of its inputs."""

from __future__ import annotations

import hashlib
import inspect
import os
import pickle
import re
from collections.abc import Callable, Iterable, Iterator, KeysView, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, fields, is_dataclass
from functools import cached_property, lru_cache, wraps
from pathlib import Path
from typing import Any, ParamSpec, TypeVar
from xml.etree import ElementTree

import numpy as np
import pandas as pd

P = ParamSpec("P")
R = TypeVar("R")

_typed: ContextVar[tuple[str, ...]] = ContextVar("typed", default=())
_MOST_ITEMS = 1_000  # a longer list is data, and is not spelled out
_NAMES = {"self": "earlier", "result": "earlier", "source": "data"}  # of variables, where the parameter's will not do
_FOLDERS = (".gdb", ".zarr", ".parquet")  # formats that are, or can be, a folder of files
_SIDECARS = {
    ".shp": (".shx", ".dbf", ".prj", ".cpg"),
    ".tab": (".dat", ".map", ".id"),
    ".mif": (".mid",),
    ".gml": (".xsd", ".gfs"),
    ".gpkg": (".gpkg-wal",),
    ".tif": (".tfw", ".tif.aux.xml"),
    ".asc": (".prj",),
    ".bil": (".hdr", ".prj"),
}


@dataclass(frozen=True, eq=False)
class File:
    """A path as it was given, and the SHA-256 of each file behind it at the time of the call."""

    given: str
    hashes: Mapping[Path, str]


@dataclass(frozen=True, eq=False)
class Data:
    """An argument that no Python literal can repeat, such as a table."""

    value: Any

    @cached_property
    def sha256(self) -> str:
        """The hash of its content."""
        return _hash_of(self.value)


@dataclass(frozen=True, eq=False, repr=False)
class Call:
    """A call of a public function or method. `str(call)` is the Python that repeats it, and leaves it in `result`.

    In that code, a table or an array stands as the name of its parameter. `data` holds them by those names.

    Examples
    --------
    >>> def cluster(data, k, *, seed=0):
    ...     return Call.of(cluster, locals())
    >>> print(cluster(np.ones(3), "auto", seed=1))
    import spatialclust as sc
    <BLANKLINE>
    result = sc.cluster(data, 'auto', seed=1)
    """

    function: str
    arguments: Mapping[str, Any]
    n_positional: int = 0
    words: tuple[str, ...] = ()

    @classmethod
    def of(cls, function: Callable[..., Any], values: Mapping[str, Any]) -> Call:
        """The call that gave a function these values. Pass `locals()` from the function's first line."""
        arguments: dict[str, Any] = {}
        n_positional = 0
        for position, (name, parameter) in enumerate(inspect.signature(function).parameters.items()):
            value = values.get(name, parameter.default)
            if _is_default(value, parameter.default):
                continue
            if parameter.kind is parameter.POSITIONAL_OR_KEYWORD and position == n_positional:
                n_positional += 1
            arguments[name] = _recorded(value)
        return cls(function.__name__, arguments, n_positional, _typed.get())

    def __repr__(self) -> str:
        return self.code()

    def code(self, spell_path: Callable[[str], str] = str) -> str:
        """The Python that repeats the call, with each path as `spell_path` gives it."""
        return "\n".join(["import spatialclust as sc", "", *_Script(self, spell_path).lines])

    @property
    def inputs(self) -> dict[Path | str, str]:
        """The SHA-256 of each file that was read, by its path, and of each input in memory, by its name in the code."""
        inputs = _Script(self, str).inputs
        return {name: each.sha256 if isinstance(each, Data) else each for name, each in inputs.items()}

    @property
    def files(self) -> list[Path]:
        """Every file that was read."""
        return [path for path in _Script(self, str).inputs if isinstance(path, Path)]

    @property
    def data(self) -> dict[str, Any]:
        """Every input that was in memory, by its name in the code: `exec(str(call), call.data)` repeats the call."""
        return {str(name): each.value for name, each in _Script(self, str).inputs.items() if isinstance(each, Data)}


@contextmanager
def typed_as(words: Iterable[object]) -> Iterator[None]:
    """Calls made in this block are the work of a shell command, which is then what repeats them."""
    token = _typed.set(tuple(map(str, words)))
    try:
        yield
    finally:
        _typed.reset(token)


def remembered(function: Callable[P, R]) -> Callable[P, R]:
    """Keep each call in the `call` field of what it returns, so that a result made from that can repeat it.

    Declare the field with `init=False`: a changed copy then has no call, and counts as data.
    """

    @wraps(function)
    def remembering(*args: P.args, **kwargs: P.kwargs) -> R:
        made = function(*args, **kwargs)
        given = inspect.signature(function).bind(*args, **kwargs).arguments
        object.__setattr__(made, "call", Call.of(function, given))
        return made

    return remembering


class _Script:
    """A call as lines of Python, with a line before it for each call that made one of its arguments."""

    def __init__(self, call: Call, spell_path: Callable[[str], str]) -> None:
        self.lines: list[str] = []
        self.inputs: dict[Path | str, Data | str] = {}
        self._names: dict[Call | Data, str] = {}
        self._spell_path = spell_path
        self._define(call, "result")

    def _spell(self, value: Any, parameter: str) -> str:
        if isinstance(value, Data):  # one table that went to two calls is one input
            earlier = (each for each in self._names if isinstance(each, Data))
            value = next((each for each in earlier if each.sha256 == value.sha256), value)
        if isinstance(value, Call | Data):
            return self._names.get(value) or self._define(value, _NAMES.get(parameter, parameter))
        if isinstance(value, File):
            self.inputs.update(value.hashes.items())
            return repr(self._spell_path(value.given))
        if isinstance(value, list):
            return "[" + ", ".join(self._spell(item, parameter) for item in value) + "]"
        if isinstance(value, dict):
            return "{" + ", ".join(f"{key!r}: {self._spell(item, parameter)}" for key, item in value.items()) + "}"
        if isinstance(value, float) and not np.isfinite(value):
            return f"float('{value}')"
        return repr(value)

    def _define(self, value: Call | Data, stem: str) -> str:
        if isinstance(value, Call) and value.function == "read_nodes" and stem != "result":
            stem = "nodes"
        name, number = stem, 1
        while name in self._names.values():
            number += 1
            name = f"{stem}_{number}"
        self._names[value] = name
        if isinstance(value, Data):
            self.inputs[name] = value
            return name
        spelled = {parameter: self._spell(argument, parameter) for parameter, argument in value.arguments.items()}
        words = [text if i < value.n_positional else f"{key}={text}" for i, (key, text) in enumerate(spelled.items())]
        owner = words.pop(0) if "self" in spelled else "sc"
        self.lines.append(f"{name} = {owner}.{value.function}({', '.join(words)})")
        return name


def _is_default(value: Any, default: Any) -> bool:
    return value is default or (type(value) is type(default) and isinstance(value, str | int) and value == default)


def _recorded(value: Any) -> Any:
    """An argument in a form that later changes to it cannot reach."""
    import spatialclust

    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, str | os.PathLike):
        hashes = {path: _file_hash(path, path.stat().st_ctime_ns) for path in files_behind(os.fspath(value))}
        return File(os.fspath(value), hashes) if hashes else str(value)
    if value is None or isinstance(value, int | float | range):
        return value
    if isinstance(value, list | tuple | set | KeysView | pd.Index) and len(value) <= _MOST_ITEMS:
        return [_recorded(item) for item in value]
    if isinstance(value, dict):
        return {key.item() if isinstance(key, np.generic) else key: _recorded(item) for key, item in value.items()}
    if hasattr(value, "to_authority"):  # a CRS
        return value.to_string()
    if isinstance(call := getattr(value, "call", None), Call):
        return call
    public_class = type(value).__name__ in spatialclust.__all__
    if public_class and is_dataclass(value) and not hasattr(value, "call"):  # a method's options, or Bounds
        return Call.of(type(value), {field.name: getattr(value, field.name) for field in fields(value)})
    if isinstance(value, pd.DataFrame | pd.Series):
        return Data(value.copy(deep=False))  # pandas copies on write, so this costs nothing
    data = Data(value)
    if isinstance(value, np.ndarray):
        _ = data.sha256  # now, since an array can change in place
    return data


def files_behind(text: str) -> list[Path]:
    """A file with its sidecars, or the files of a .gdb or a folder of shapefiles. Nothing, for other text."""
    for name in (text, *re.split('[|"]', text)):  # a layer is file|layername=..., and a variable NETCDF:"file":...
        path = Path(os.path.expanduser(name)).absolute()  # noqa: PTH111 - pathlib's raises for a column such as "~a"
        if name.lower().rstrip("/\\").endswith(_FOLDERS) and os.path.isdir(path):  # noqa: PTH112
            return sorted(file for file in path.rglob("*") if file.is_file())
        if name and os.path.isdir(path):  # noqa: PTH112
            return [file for shapefile in sorted(path.glob("*.shp")) for file in files_behind(str(shapefile))]
        if os.path.isfile(path) and os.access(path, os.R_OK):  # noqa: PTH113 - or for very long text
            endings = _SIDECARS.get(path.suffix.lower(), ())
            beside = [path.with_suffix(end.upper() if path.suffix.isupper() else end) for end in endings]
            return [path, *(file for file in [*beside, *virtual_sources(path)] if os.path.isfile(file))]  # noqa: PTH113
    return []


def virtual_sources(path: Path) -> list[Path]:
    """All that a GDAL virtual raster is made of, however deep, whether it exists or not. None for another file."""
    found = [path]
    for file in found:
        with suppress(OSError, ValueError, ElementTree.ParseError), file.open("rb") as stream:
            if b"<VRTDataset" not in (head := stream.read(2048)):
                continue
            for tag in ElementTree.fromstring(head + stream.read()).iter():
                if re.search("source(filename|dataset)$", tag.tag, re.IGNORECASE):
                    beside = {key.lower(): value for key, value in tag.items()}.get("relativetovrt") == "1"
                    source = Path(os.path.normpath((file.parent if beside else Path.cwd()) / (tag.text or "")))
                    if source not in found:
                        found.append(source)
    return found[1:]


@lru_cache(maxsize=64)
def _file_hash(path: Path, changed: int) -> str:
    """As `sha256sum` gives it. The time of the last change keeps the cache from answering for an older file."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _hash_of(value: Any) -> str:
    """A SHA-256 that differs whenever the values do."""
    digest = hashlib.sha256()
    if isinstance(value, np.ndarray) and value.dtype != object:
        digest.update(f"{value.dtype} {value.shape}".encode())
        digest.update(np.ascontiguousarray(np.ma.filled(value)).reshape(-1).view(np.uint8).data)
    elif isinstance(value, pd.DataFrame | pd.Series):
        table = pd.DataFrame(value.to_wkb() if hasattr(value, "to_wkb") else value)
        hashable = table.apply(lambda cells: cells.map(repr) if cells.dtype == object else cells)
        digest.update(f"{list(table.columns)} {getattr(value, 'crs', None)}".encode())
        digest.update(pd.util.hash_pandas_object(hashable).to_numpy().tobytes())
    elif is_dataclass(value):
        for field in fields(value):
            digest.update(_hash_of(getattr(value, field.name)).encode())
    else:
        try:
            digest.update(pickle.dumps(value))
        except (pickle.PicklingError, TypeError, AttributeError):  # a generator, say, whose values are gone
            digest.update(repr(value).encode())
    return digest.hexdigest()
