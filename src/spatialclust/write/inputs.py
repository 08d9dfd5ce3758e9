"""The files and layers that a run read, which its results must not replace."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from spatialclust.calls import Call, Data, File, files_behind
from spatialclust.write.files import same_file

_MAIN_INPUTS = ("source", "data", "points")  # the parameters that a call's `layer` belongs to


def files_read(call: Call) -> list[Path]:
    """Every file, with the parts and sidecars of each."""
    return [file for _, _, files in _sources(call) for file in files]


def layers_read(call: Call, path: Path) -> list[str | int | None]:
    """The name or number of each layer that was read from a file. None is a layer that was left to the reader."""
    found = []
    for given, layer, files in _sources(call):
        if any(same_file(file, path) for file in files):
            _, _, named = given.partition("|layername=")
            _, _, number = given.partition("|layerid=")
            found.append(named or (int(number) if number.isdecimal() else layer))
    return found


def _sources(value: Any, layer: Any = None) -> Iterator[tuple[str, Any, list[Path]]]:
    """Each path among a call's arguments as it was given, with its `layer` option and its files."""
    if isinstance(value, Call):
        for name, argument in value.arguments.items():
            yield from _sources(argument, value.arguments.get("layer") if name in _MAIN_INPUTS else None)
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _sources(item, layer)
    elif isinstance(value, File):
        yield value.given, layer, list(value.hashes)
    elif isinstance(value, Data) and isinstance(source := getattr(value.value, "source", None), Path):
        yield str(source), None, files_behind(str(source))  # nodes that were changed after they were read
