"""One layer as GeoJSON, by RFC 7946. GDAL's writer would round numbers, and hide a full disk."""

from __future__ import annotations

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import shapely
from shapely.affinity import translate

from spatialclust.arrays import Floats, Shapes
from spatialclust.contract.layers import Layer
from spatialclust.geometry.globe import sheet
from spatialclust.geometry.lengths import degrees_per_unit
from spatialclust.write.columns import as_arrow, is_plain, row_blocks

if TYPE_CHECKING:
    from pyproj import CRS, Transformer

_STEPS = 200  # along a shape that crosses the antimeridian, so that no step of it turns half-way round a pole


def write_geojson(layer: Layer, path: Path) -> list[str]:
    """In WGS 84 longitude and latitude, cut at the antimeridian, with outer rings anticlockwise."""
    from pyproj import Transformer

    layer, notes = layer.named(str.lower, reserved=("geometry",))
    table, changes = as_arrow(layer.table, _holds)
    crs, move = layer.crs, None
    if crs is None or crs.geodetic_crs is None:
        notes.append("The coordinates have no CRS, but GeoJSON readers take them for degrees. A .gpkg avoids that.")
    else:
        move = Transformer.from_crs(crs, 4326, always_xy=True)
        if not crs.equals(4326, ignore_axis_order=True):
            notes.append("Wrote the GeoJSON's geometry in longitude and latitude (WGS 84), as its standard requires.")
    key, encode = _key(table), json.JSONEncoder(ensure_ascii=False, default=str, check_circular=False).encode
    assert layer.shapes is not None
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.write(f'{{"type": "FeatureCollection", "name": {encode(path.stem)}, "features": [\n')
        for rows in row_blocks("Writing features", len(table)):
            shapes = layer.shapes(rows) if crs is None or move is None else _on_the_world(layer.shapes(rows), crs, move)
            geometries = shapely.to_geojson(
                shapely.orient_polygons(np.where(shapely.is_empty(shapes), np.array(None), shapes))
            )
            features = []
            for row, geometry in zip(table[rows].to_pylist(), geometries, strict=True):
                head = f'"type": "Feature", "id": {encode(row[key])}' if key else '"type": "Feature"'
                features.append(f'{{{head}, "properties": {encode(row)}, "geometry": {geometry or "null"}}}')
            file.write((",\n" if rows.start else "") + ",\n".join(features))
        file.write("\n]}\n")
    return notes + changes


def _holds(column: pa.Array) -> bool:
    """JSON has no infinity. Dates and times are ISO 8601 text, as its readers expect."""
    kind = column.type
    if pa.types.is_floating(kind):
        return bool(pc.all(pc.is_finite(column), min_count=0).as_py())
    if pa.types.is_list(kind):
        return _holds(column.flatten())
    if pa.types.is_struct(kind):
        return all(map(_holds, column.flatten()))
    return is_plain(column) or pa.types.is_string(kind) or (pa.types.is_temporal(kind) and "duration" not in str(kind))


def _key(table: pa.Table) -> str | None:
    """The column for the features' own ids: the one that reading a GeoJSON file puts them in."""
    name = "feature_id" if "feature_id" in table.column_names else "id"
    if name not in table.column_names or not (
        pa.types.is_integer(table[name].type) or table[name].type == "large_string"
    ):
        return None
    return name if pc.count_distinct(table[name]).as_py() == len(table) else None


def _on_the_world(shapes: Shapes, crs: CRS, move: Transformer) -> Shapes:
    """Shapes in longitudes from -180 to 180."""

    def lonlat(xyz: Floats) -> Floats:
        lon, lat = move.transform(xyz[:, 0], xyz[:, 1])
        if crs.is_geographic:  # PROJ may wrap a longitude, which would tear its shape
            lon += 360 * np.round((xyz[:, 0] * degrees_per_unit(crs) - lon) / 360)
        return np.column_stack([lon, lat, xyz[:, 2:]])

    moved: Shapes = shapely.transform(shapes, lonlat, include_z=None)
    west, _, east, _ = shapely.bounds(moved).T
    if not crs.is_geographic:
        for row in np.flatnonzero(east - west > 180):
            fine = shapely.segmentize(shapes[row], max(shapes[row].length / _STEPS, 1e-9))
            moved[row] = _cut([_unwrapped(part) for part in _parts(shapely.transform(fine, lonlat, include_z=None))])
        return moved
    turns = np.floor((west + 180) / 360)
    whole = east - 360 * turns <= 180
    outside = (west < -180) | (east > 180)
    for turn in np.unique(turns[outside & whole]):
        rows = outside & whole & (turns == turn)
        moved[rows] = shapely.transform(moved[rows], lambda xyz, turn=turn: _shifted(xyz, turn), include_z=None)
    for row in np.flatnonzero(outside & ~whole):
        moved[row] = _cut(_parts(moved[row]))
    return moved


def _shifted(xyz: Floats, turns: float) -> Floats:
    return np.column_stack([xyz[:, 0] - 360 * turns, xyz[:, 1:]])


def _parts(shape: shapely.Geometry) -> list[Any]:
    return list(shapely.get_parts(shapely.get_parts(shape)))


def _unwrapped(part: shapely.Geometry) -> shapely.Geometry:
    """A point, line or polygon without its jumps of 360 degrees. A ring that goes round a pole is closed through it."""

    def path(line: shapely.Geometry) -> Floats:
        xyz: Floats = shapely.get_coordinates(line, include_z=line.has_z)
        xyz[:, 0] = np.unwrap(xyz[:, 0], period=360)
        return xyz

    def area(ring: shapely.Geometry) -> shapely.Geometry:
        xyz = path(ring)
        if abs(xyz[-1, 0] - xyz[0, 0]) > 180:
            xyz = np.vstack([xyz, xyz[[-1, 0]]])
            xyz[-2:, 1] = pole
        return _cut([shapely.Polygon(xyz)])

    if not isinstance(part, shapely.Polygon):
        return shapely.LineString(path(part)) if isinstance(part, shapely.LineString) else part
    innermost = max(shapely.get_coordinates(part)[:, 1], key=abs)
    pole = np.copysign(90, innermost)
    return area(part.exterior).difference(shapely.union_all([area(hole) for hole in part.interiors]))


def _cut(parts: list[Any]) -> shapely.Geometry:
    """The parts as one shape, with what lies past an edge of the world brought in at the other."""
    pieces = []
    for part in shapely.make_valid(parts, method="structure"):
        west, _, east, _ = part.bounds
        first = int((west + 180) // 360)
        for turn in range(first, max(first + 1, int(np.ceil((east + 180) / 360)))):
            inside = _parts(translate(part, -360 * turn).intersection(sheet(-180)))
            pieces += [piece for piece in inside if shapely.get_dimensions(piece) == shapely.get_dimensions(part)]
    return shapely.union_all(pieces)
