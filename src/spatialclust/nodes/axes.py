"""Which columns are coordinates, judged by their names."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from spatialclust.nodes.columns import words

_FILLER = (
    r"coord(?:inate)?s?|loc(?:ation)?|pos(?:ition)?|point|pt|cent(?:roid|re|er)|gauge|gage|station|stn|site|well|"
    r"utm|bng|osgb|os|itm|rd|lv|wgs|nad|etrs|grid|map|geo|gps|proj|dec(?:imal)?|deg(?:rees?)?|dd|dms|va|"
    r"geogr?|met(?:re|er)s?|km|ft|feet"
)
_AXES = {
    ("degrees", 0): r"longitude|longitud|longitudine|long|lon|lng|laenge|länge|经度|經度|経度|경도|долгота",
    ("degrees", 1): r"latitude|latitud|latitudine|lat|breite|纬度|緯度|위도|широта",
    ("compass", 0): r"eastings?|east|rechtswert",
    ("compass", 1): r"northings?|north|hochwert",
    ("plain", 0): r"x",
    ("plain", 1): r"y",
}
_PATTERNS = {key: re.compile(rf"(?:{_FILLER})?(?:{axis})(?:{_FILLER})?\d{{0,2}}") for key, axis in _AXES.items()}
_IGNORED = re.compile(rf"(?:{_FILLER})\d*|\d+|m|in|[ne]")


class Axis(NamedTuple):
    """What a name says: the family of names, 0 for x or 1 for y, and its other words."""

    family: str
    position: int
    stem: tuple[str, ...]


class Pair(NamedTuple):
    """Two columns that may be the coordinates."""

    x: str
    y: str
    degrees: bool


def axis_of(name: str) -> Axis | None:
    """The axis that a column's name speaks of, if any."""
    parts = words(name)
    if len(parts) > 5 or parts in (["laenge"], ["länge"], ["breite"]):  # alone, these are a length and a width
        return None
    parts = [{"e": "east", "n": "north"}.get(part, part) for part in parts] if "utm" in parts else parts
    for (family, position), pattern in _PATTERNS.items():
        if any(pattern.fullmatch(part) for part in parts):
            others = (p for p in parts if not any(other.fullmatch(p) for other in _PATTERNS.values()))
            return Axis(family, position, tuple(part for part in others if not _IGNORED.fullmatch(part)))
    return None


def coordinate_pairs(names: Sequence[str]) -> list[Pair]:
    """Every pair of columns that is named like coordinates, the plainest names first.

    Examples
    --------
    >>> coordinate_pairs(["gauge_lat", "gauge_lon", "wind_x", "wind_y"])
    [Pair(x='gauge_lon', y='gauge_lat', degrees=True)]
    """
    axes = {name: axis for name in names if (axis := axis_of(name))}
    # "rain_x" and "wind_east" are measurements, but few things other than a place have a latitude and a longitude.
    axes = {name: axis for name, axis in axes.items() if not axis.stem or axis.family == "degrees"}
    xs, ys = ([name for name in axes if axes[name].position == position] for position in (0, 1))
    alike = [(x, y) for x in xs[:20] for y in ys[:20] if axes[x].family == axes[y].family]
    pairs = [(x, y) for x, y in alike if axes[x].stem == axes[y].stem]
    pairs = pairs or [(x, y) for x, y in alike if {*axes[x].stem, *axes[y].stem} <= {"w", "west", "s", "south"}]
    return [Pair(x, y, axes[x].family == "degrees") for x, y in sorted(pairs, key=lambda p: len(axes[p[0]].stem))]


def likeliest(pairs: list[Pair]) -> list[Pair]:
    """The pairs with plain names if there are any, so that "lat_error" is no rival to "lat"."""
    return [pair for pair in pairs if (axis := axis_of(pair.x)) and not axis.stem] or pairs
