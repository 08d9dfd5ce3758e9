"""Finding a file on this computer, and a layer in it."""

import re
from pathlib import Path

from spatialclust.errors import InputError, listed


def local_path(source: str | Path) -> Path:
    """The path of a file that is on this computer, less any "|layername=" that follows it."""
    return path_and_layer(source, None)[0]


def path_and_layer(source: str | Path, layer: str | int | None) -> tuple[Path, str | int | None]:
    """A local file, and the layer that is given or that follows its name as QGIS writes it: "a.gpkg|layername=x"."""
    if re.match(r"[A-Za-z][\w+.-]+:/|/vsi", str(source)):
        raise InputError(f'"{source}" is an address, and nothing is fetched from the network. Download the file first.')
    if path := _existing(str(source)):
        return path, layer
    name, *parts = re.split(r"\|(?=[a-z]+=)", str(source))
    if not (path := _existing(name)):
        raise InputError(f'There is no file "{name}". Check its name and folder.')
    for part in parts:
        key, value = part.split("=", 1)
        if key != "layername" and not (key == "layerid" and value.isdecimal()):
            raise InputError(f'"|{part}" cannot follow a file\'s name. Only |layername= and |layerid= can.')
        named = value if key == "layername" else int(value)
        if layer is not None and layer != named:
            raise InputError(f'"{source}" names its layer, so layer={layer!r} does not apply. Leave one out.')
        layer = named
    return path, layer


def choose_layer(path: Path, names: list[str], layer: str | int | None) -> str:
    """The layer that is asked for, or else the only one."""
    if layer is None and len(names) == 1:
        return names[0]
    if isinstance(layer, int) and 0 <= layer < len(names):
        return names[layer]
    if found := [name for name in names if name == layer] or [n for n in names if n.lower() == str(layer).lower()]:
        return found[0]
    if not names:
        raise InputError(f'"{path.name}" holds no table or layer that can be read.')
    problem = f"has {len(names)} layers" if layer is None else f'has no layer "{layer}"'
    choice = f'Choose from {listed(names, 20)} with layer, or as "{path.name}|layername={names[0]}".'
    raise InputError(f'"{path.name}" {problem}. {choice}')


def _existing(name: str) -> Path | None:
    try:
        path = Path(name).expanduser()
        return path if path.exists() else None
    except (OSError, RuntimeError):
        return None
