"""Lengths on the map: users' "8 km", and the edges' own."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

import numpy as np

from spatialclust.arrays import Floats, Ints
from spatialclust.errors import InputError

if TYPE_CHECKING:
    from pyproj import CRS

RADIUS = 6_371_008.8  # the mean Earth's, in metres
_METRES = {
    **dict.fromkeys(["m", "metre", "metres", "meter", "meters"], 1.0),
    **dict.fromkeys(["km", "kilometre", "kilometres", "kilometer", "kilometers"], 1000.0),
    **dict.fromkeys(["mi", "mile", "miles"], 1609.344),
    **dict.fromkeys(["ft", "foot", "feet"], 0.3048),
    "nmi": 1852.0,
}
_SHORT = 20_000.0  # metres; a chord this long is within a millimetre of the geodesic, once bent to the mean sphere


def split_length(length: float | str, crs: CRS | None) -> tuple[float, bool]:
    """A length's number, and whether it had a unit and so is now in metres."""
    match = re.fullmatch(r"\s*(\d*\.?\d+(?:e[-+]?\d+)?|\d+\.|inf)\s*([a-z]*)\s*", str(length).lower())
    if not match or float(match[1]) <= 0 or (match[2] and match[2] not in _METRES):
        raise InputError(f'{length!r} is not a length. Give a positive number, alone or with m, km, mi or ft: "8 km".')
    if match[2] and (crs is None or crs.geodetic_crs is None):
        raise InputError(
            f'The length "{length}" has a unit, but the coordinates have no CRS. '
            "Give their crs, or a bare number in the coordinates' own units."
        )
    return float(match[1]) * _METRES.get(match[2], 1.0), bool(match[2])


def parse_length(length: float | str, crs: CRS | None) -> float:
    """A length in the coordinates' own units, or in metres for longitude and latitude."""
    number, has_unit = split_length(length, crs)
    if has_unit and crs is not None and not crs.is_geographic:
        return number / float(crs.axis_info[0].unit_conversion_factor)
    return number


def edge_lengths(xy: Floats, crs: CRS | None, edges: Ints, *, geodesic: bool = False) -> Floats:
    """Lengths in the coordinates' own units, or geodesic metres for longitude and latitude or on request."""
    if crs is None or not (geodesic or crs.is_geographic):
        return chords(xy, edges)
    geod = crs.get_geod()
    assert geod is not None
    lon, lat = degrees(xy, crs).T
    normal = geod.a / np.sqrt(1 - geod.es * np.sin(np.radians(lat)) ** 2)
    straight = chords(unit_vectors(lon, lat) * normal[:, None] * [1, 1, 1 - geod.es], edges)
    lengths = straight + straight**3 / (24 * geod.a**2)
    long = straight > _SHORT
    a, b = edges[long].T
    lengths[long] = geod.inv(lon[a].tolist(), lat[a].tolist(), lon[b].tolist(), lat[b].tolist())[2]
    return lengths


def degrees(xy: Floats, crs: CRS | None) -> Floats:
    """Longitude and latitude in degrees, on the CRS's own datum."""
    assert crs is not None
    earth = crs.geodetic_crs
    assert earth is not None
    if not crs.is_geographic:
        from pyproj import Transformer

        xy = np.column_stack(Transformer.from_crs(crs, earth, always_xy=True).transform(*xy.T))
    return np.asarray(xy * degrees_per_unit(earth))


def degrees_per_unit(crs: CRS) -> float:
    """1, but for the few systems that count in grads or radians."""
    return round(float(np.degrees(crs.axis_info[0].unit_conversion_factor)), 12)


def western_edge(lon: Floats) -> float:
    """The longitude at which a flat map is cut: -180, unless the data count longitudes another way."""
    least, most = np.nanmin(lon), np.nanmax(lon)
    if least >= -180 and most <= 180:
        return -180.0
    return 0.0 if least >= 0 and most <= 360 else float(np.floor(least))


def unit_vectors(lon: Floats, lat: Floats) -> Floats:
    """Points on the unit sphere."""
    lon, lat = np.radians(lon), np.radians(lat)
    return np.column_stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])


def chords(points: Floats, edges: Ints) -> Floats:
    """The straight length of each edge."""
    step = points.take(edges[:, 0], axis=0) - points.take(edges[:, 1], axis=0)
    return np.asarray(np.sqrt(np.einsum("ij,ij->i", step, step)))
