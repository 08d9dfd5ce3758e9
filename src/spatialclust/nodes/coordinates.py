"""Where the nodes are: from two columns or from geometries, checked against their CRS."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from spatialclust.arrays import Bools, Floats
from spatialclust.errors import InputError, counted, listed
from spatialclust.nodes.axes import Pair, axis_of, coordinate_pairs, likeliest
from spatialclust.nodes.columns import find_column, loose
from spatialclust.nodes.extremes import CODES, no_data
from spatialclust.nodes.numbers import checked, parse_numbers
from spatialclust.notes import Note
from spatialclust.sources.sheet import Sheet

if TYPE_CHECKING:
    from pyproj import CRS

_PART = r"([0-9]+(?:[.,][0-9]+)?)"
_DMS = rf"""^([-+NSEWO]?)\s*{_PART}(?:[°º:d\s]+{_PART}(?:['′’:\s]+{_PART})?)?[°º'′’"″”\s]*([NSEWO]?)$"""
_WKT_NAMES = ("geometry", "wkt", "geom", "thegeom", "wktgeom")


@dataclass(frozen=True)
class Located:
    """Coordinates, and the columns that they came from."""

    xy: Floats
    crs: CRS | None
    columns: tuple[str, ...] = ()
    shapes: NDArray[Any] | None = None


def names_coordinates(names: list[str]) -> bool:
    """Whether a header names coordinates, in two columns or as well-known text."""
    return bool(coordinate_pairs(names)) or any(loose(name) in _WKT_NAMES for name in names)


def locate(sheet: Sheet, x: str | None, y: str | None, crs: Any, notes: list[str]) -> Located:
    """Find and check each row's coordinates."""
    crs = None if crs is None else as_crs(crs)
    names = list(sheet.table.columns)
    wkt = [name for name in names if loose(name) in _WKT_NAMES]
    if x is None and y is None and sheet.geometry is not None:
        found = _from_shapes(sheet.geometry, sheet.crs, crs)
    elif x is None and y is None and wkt and not coordinate_pairs(names):
        found = _from_shapes(_parse_wkt(sheet.table[wkt[0]]), None, crs, (wkt[0],))
    else:
        found = _from_columns(sheet, _choose_pair(sheet, x, y, crs), crs, notes)
    _blank_unknown(found, notes)
    _check_range(found, notes)
    return found


def as_crs(crs: Any) -> CRS:
    """A CRS from an EPSG code, WKT or anything else that PROJ takes."""
    from pyproj import CRS
    from pyproj.exceptions import CRSError

    try:
        parsed = CRS.from_user_input(crs)
    except (CRSError, TypeError, ValueError):
        raise InputError(f"{crs!r} is not a known CRS. Give an EPSG code, such as 27700.") from None
    if parsed.is_geocentric or len(parsed.axis_info) < 2:
        raise InputError(f'"{parsed.name}" is not a CRS for maps. Give a projected or a geographic one.')
    return parsed


def _choose_pair(sheet: Sheet, x: str | None, y: str | None, crs: CRS | None) -> Pair:
    table = sheet.table
    x, y = (None if name is None else find_column(table, name) for name in (x, y))
    if x is not None and y is not None:
        return _named_pair(x, y)
    pairs = likeliest([p for p in coordinate_pairs(list(table.columns)) if x in (None, p.x) and y in (None, p.y)])
    if len(pairs) > 1 and crs is not None:
        pairs = [pair for pair in pairs if pair.degrees == crs.is_geographic] or pairs
    if len(pairs) > 1:
        pairs = [pair for pair in pairs if _may_be_places(sheet, pair)] or pairs
    if not pairs:
        raise InputError(
            f"Found no coordinates among the columns {listed(table.columns, 20)}. "
            "Name them with x and y, or call them x and y, easting and northing, or lon and lat."
        )
    if len(pairs) > 1:
        options = "; ".join(f'"{pair.x}" and "{pair.y}"' for pair in pairs[:6])
        raise InputError(f"{len(pairs)} pairs of columns could be the coordinates: {options}. Choose with x and y.")
    return pairs[0]


def _may_be_places(sheet: Sheet, pair: Pair) -> bool:
    """Agencies add empty pairs, and pairs with the degrees, minutes and seconds run together: 480100000."""
    for name, limit in ((pair.x, 360), (pair.y, 90)):
        sizes = np.abs(parse_numbers(sheet.table[name], sheet.marks).values)
        if sheet.table[name].isna().all() or (pair.degrees and np.mean(sizes > limit) > np.mean(sizes <= limit)):
            return False
    return True


def _named_pair(x: str, y: str) -> Pair:
    if x == y:
        raise InputError(f'x and y are both the column "{x}". Name two columns.')
    degrees = [axis.position if (axis := axis_of(name)) and axis.family == "degrees" else None for name in (x, y)]
    if degrees == [1, 0]:
        raise InputError(f'x is the longitude and y the latitude, but x="{x}" and y="{y}". Swap them.')
    return Pair(x, y, degrees == [0, 1])


def _from_columns(sheet: Sheet, pair: Pair, crs: CRS | None, notes: list[str]) -> Located:
    if crs is None and pair.degrees:
        crs = as_crs(4326)
    degrees = crs is not None and crs.is_geographic
    xy = np.column_stack([_read_axis(sheet, name, degrees, notes) for name in pair[:2]])
    if pair.degrees and crs is not None and not degrees and not (np.abs(xy[~np.isin(xy, CODES)]) > 360).any():
        raise InputError(
            f'"{pair.x}" and "{pair.y}" hold degrees, but the crs "{crs.name}" is projected. '
            "crs says what the coordinates are, and does not convert them: leave it out."
        )
    return Located(xy, crs, pair[:2])


def _read_axis(sheet: Sheet, name: str, degrees: bool, notes: list[str]) -> Floats:
    column = sheet.table[name]
    parsed = parse_numbers(column, sheet.marks)
    if degrees and parsed.stray is not None and parsed.stray.any():
        angles = _sexagesimal(column)
        notes.append(f'Read {counted(int(parsed.stray.sum()), "cell")} of "{name}" as degrees, minutes and seconds.')
        parsed = parse_numbers(column.astype("str").mask(parsed.stray & ~np.isnan(angles), angles.astype(str)))
    if parsed.censored is not None and parsed.censored.any():
        raise InputError(
            f'"{name}" has a limit for a coordinate at row {np.abs(parsed.censored).argmax()}. Correct it.'
        )
    values = checked(parsed, column, "row {}".format)
    reverse = re.search(r"(?<![a-z])(w|west|s|south)(?![a-z])", name.casefold())
    if degrees and reverse and not ((values < 0) & ~np.isin(values, CODES)).any():
        notes.append(f'"{name}" counts degrees {"west" if reverse[1][0] == "w" else "south"}, so they are negative.')
        return -values
    return values


def _sexagesimal(column: pd.Series) -> Floats:
    """Degrees from text such as 50°42'19"N or 1.3 W; NaN where it is no such thing."""
    text = column.astype("str").str.strip().str.replace("−", "-").str.upper()
    text = text.str.replace(r"^(\d{2,3})(\d\d)(\d\d)([NSEWO])$", r"\1 \2 \3\4", regex=True)
    parts = text.str.extract(_DMS, flags=re.IGNORECASE)
    whole, minutes, seconds = (parts[i].str.replace(",", ".").astype(float) for i in (1, 2, 3))
    size = whole + minutes.fillna(0) / 60 + seconds.fillna(0) / 3600
    sides = parts[0] + parts[4]
    negative = sides.str.contains("[-SWO]" if _o_is_west(sides, str(column.name)) else "[-SW]", na=False)
    return np.asarray(size.mask(negative, -size).mask((minutes >= 60) | (seconds > 60)), dtype=np.float64)


def _o_is_west(sides: pd.Series, name: str) -> bool:
    """O is oeste, ouest or ovest, but also Ost or oost. The other letter, or the column's language, says which."""
    letters = set("".join(sides.dropna().unique()))
    if "O" not in letters or "W" in letters or re.search("l(ae|ä)nge", name.casefold()):
        return False
    if "E" in letters or re.search("longitud(?!e)", name.casefold()):
        return True
    raise InputError(
        f'The letter O in "{name}" may be west (oeste, ouest) or east (Ost, oost). Replace it with W or E.'
    )


def _parse_wkt(column: pd.Series) -> NDArray[Any]:
    import shapely

    cells = column.astype("str").to_numpy(dtype=object, na_value=None)
    shapes = shapely.from_wkt(cells, on_invalid="ignore")
    if (bad := shapely.is_missing(shapes) & column.notna().to_numpy()).any():
        raise InputError(
            f'Column "{column.name}" has {counted(int(bad.sum()), "cell")} that is not well-known text, '
            f"the first at row {bad.argmax()}. Correct it, or name the coordinates with x and y."
        )
    return np.asarray(shapes)


def _from_shapes(shapes: NDArray[Any], own: CRS | None, given: CRS | None, columns: tuple[str, ...] = ()) -> Located:
    import shapely

    points = shapes.copy()
    points[shapely.is_empty(shapes)] = None
    other = np.flatnonzero(shapely.get_type_id(points) > 0)
    centres = shapely.centroid(shapes[other])
    outside = ~shapely.intersects(shapes[other], centres)
    centres[outside] = shapely.point_on_surface(shapes[other][outside])
    points[other] = centres
    xy = np.column_stack([shapely.get_x(points), shapely.get_y(points)])
    xy[np.isinf(xy)] = np.nan  # what a failed reprojection leaves
    # GeoJSON claims degrees whatever it holds, so a claim that cannot be true may be corrected.
    mislabelled = own is not None and own.is_geographic and (np.abs(xy) > 360).any()
    if own is not None and given is not None and not mislabelled and not own.equals(given, ignore_axis_order=True):
        raise InputError(
            f'The data already have the CRS "{own.name}", but crs is "{given.name}". '
            "crs says what the coordinates are, and does not convert them: leave it out."
        )
    keep = len(other) or shapely.has_z(points).any()
    return Located(xy, given or own, columns, shapes if keep else None)


def _blank_unknown(found: Located, notes: list[str]) -> None:
    """Set both coordinates to NaN where either is missing or a no-data code."""
    xy = found.xy
    if found.shapes is None and (coded := _coded(found)).any():
        example = ", ".join(f"{value:g}" for value in xy[coded.argmax()])
        notes.append(
            f"Took the coordinates of {counted(int(coded.sum()), 'row')}, such as ({example}), for no-data codes."
        )
        xy[coded] = np.nan
    unknown = np.isnan(xy[:, 0]) | np.isnan(xy[:, 1])
    if unknown.all():
        raise InputError(f"None of the {counted(len(xy), 'row')} has both coordinates. Check {_source(found)}.")
    if unknown.any():
        xy[unknown] = np.nan
        notes.append(
            f"Kept {counted(int(unknown.sum()), 'row')} without coordinates (the first is row {unknown.argmax()})."
        )


def _coded(found: Located) -> Bools:
    x, y = np.ascontiguousarray(found.xy.T)
    coded = np.zeros(len(x), dtype=np.bool_)
    for values in (x, y):
        if (cells := no_data(values, codes=CODES[np.abs(CODES) > 360])) is not None:
            coded |= cells
    if found.crs is not None and found.crs.is_geographic:
        for values, limit in ((x, 360), (y, 90)):
            beyond = np.flatnonzero(np.abs(values) > limit)
            coded[beyond[np.isin(values[beyond], CODES)]] = True
    origin = (x == 0) & (y == 0)
    if origin.any() and _origin_is_placeholder(found.xy[~(origin | coded | np.isnan(x + y))], found.crs):
        coded |= origin
    return coded


def _origin_is_placeholder(others: Floats, crs: CRS | None) -> bool:
    """Whether (0, 0) stands for "unknown", judged by the other places."""
    if len(others) < 3:
        return False
    nearest, width = np.hypot(*others.T).min(), np.hypot(*np.ptp(others, axis=0))
    if crs is None:
        return bool(len(others) >= 5 and nearest > 20 * width > 0)
    on_grid = (others % 1 == 0).all() or np.count_nonzero(others == 0) >= max(2, np.sqrt(len(others)) / 2)
    if crs.is_geographic:  # where it is open sea, five degrees from any land
        return bool(nearest > (max(3, width) if on_grid else 3))
    return bool(nearest > width * (3 if on_grid else 1) > 0)


def _check_range(found: Located, notes: list[str]) -> None:
    x, y = (np.abs(values) for values in found.xy.T)
    if max(np.nanmax(x), np.nanmax(y)) > 1e100:
        raise InputError(
            f"Row {np.nanargmax(np.fmax(x, y))} has a coordinate too large to be real. Check {_source(found)}."
        )
    if found.crs is None and np.nanmax(x) <= 180 and np.nanmax(y) <= 90 and _looks_like_degrees(found.xy):
        note = f"Took {_source(found)} as planar. If they are longitude and latitude, give crs=4326."
        notes.append(Note(note, topic="planar"))
    if found.crs is None or not found.crs.is_geographic:
        return
    quarter = round(np.pi / 2 / found.crs.axis_info[0].unit_conversion_factor, 6)
    for values, limit, axis, position in ((y, quarter, "latitude", 1), (x, 4 * quarter, "longitude", 0)):
        if (beyond := values > limit).any():
            raise InputError(
                f"With {_source(found)} as longitude and latitude, {counted(int(beyond.sum()), 'row')} would have a "
                f"{axis} past {limit:g}, such as {found.xy[beyond.argmax(), position]:g} at row {beyond.argmax()}. "
                "Swap the columns if they are the wrong way round, or give the crs if they are projected."
            )


def _looks_like_degrees(xy: Floats) -> bool:
    """Whole numbers, and the unit square, are more likely a grid or a simulation."""
    return bool((xy[:1000] % 1 > 0).any() and (np.abs(xy) > 1).any())


def _source(found: Located) -> str:
    return " and ".join(f'"{name}"' for name in found.columns) or "the geometries' coordinates"
