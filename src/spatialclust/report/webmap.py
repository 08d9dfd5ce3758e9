"""The data behind the report's map, cut to fit the room that the page has left."""

import base64
import gzip
import json
from typing import Any

import numpy as np
import pandas as pd
import shapely

from spatialclust.arrays import Floats, Ints, Shapes
from spatialclust.geometry.globe import polygons_of
from spatialclust.geometry.projection import Projection
from spatialclust.plot.basemap import COAST, LAND, SEA, view
from spatialclust.plot.figures import sample
from spatialclust.plot.views import telling_columns
from spatialclust.regions.partition import Partition

_GRID = 1_000_000  # positions are whole numbers, with this many across the map
_MOST_NODES = 200_000
_MOST_VERTICES = 60_000
_MOST_VARIABLES = 6


def packed(text: str) -> str:
    """Text, gzipped and in base 64."""
    return base64.b64encode(gzip.compress(text.encode(), 4, mtime=0)).decode()


def packed_map(result: Partition, room: int) -> str:
    """Packed JSON. To fit in `room` bytes, hovering first loses variables, and then nodes are sampled."""
    projection, regions = Projection.of(result.nodes.xy, result.nodes.crs), result.regions.geometry.to_numpy()
    low, high = view(projection, regions)
    cell = float((high - low).max()) / _GRID
    window = shapely.box(*(2 * low - high), *(2 * high - low))
    land = np.empty(0, dtype=object) if result.graph.land is None else projection.land(result.graph.land)
    land = shapely.intersection(shapely.make_valid(land), window)
    graticule = projection.graticule() if projection.world else []
    fixed = {
        "size": ((high - low) / cell).tolist(),
        "cell": cell * (projection.metres or 1),
        "metres": projection.metres is not None,
        "world": projection.world,
        "graticule": [((line - low) / cell).round().T.tolist() for line in graticule],
        "colours": result.colours.tolist(),
        "ground": {"sea": SEA if len(land) else "white", "land": LAND, "coast": COAST},
        "land": _rings(land, low, cell),
        "regions": _rings(projection.shapes(regions), low, cell),
        "total": int((result.labels >= 0).sum()),
    }
    members = np.setdiff1d(np.flatnonzero((result.labels >= 0) & result.nodes.located), result.representatives)
    rows, n_variables = sample(members, _MOST_NODES), _MOST_VARIABLES * (result.nodes.series is None)
    while True:
        nodes = _nodes(
            result, np.concatenate([result.representatives, rows]), (projection.xy - low) / cell, n_variables
        )
        data = packed(json.dumps(fixed | nodes))
        if len(data) <= room or not len(rows):
            return data
        if n_variables:
            n_variables //= 3
        else:
            rows = rows[: int(0.8 * len(rows) * max(room, 0) / len(data))]


def _nodes(result: Partition, rows: Ints, xy: Floats, n_variables: int) -> dict[str, Any]:
    """The representatives come first, and the rest in random order, so that any first few are a fair sample."""
    nodes = result.nodes
    variables = [
        {"name": nodes.variables[c].name, "levels": nodes.variables[c].levels, "values": _short(nodes.values[rows, c])}
        for c in (telling_columns(result, n_variables) if n_variables else ())
    ]
    x, y = (_short(axis, 7) for axis in xy[rows].round().T)
    ids = nodes.ids.iloc[rows].fillna("").str.slice(0, 80).tolist()
    names = {"ids": ids, "idName": nodes.id_column or "Row"}
    return {"x": x, "y": y, "cluster": result.labels[rows].tolist(), "variables": variables, **names}


def _short(values: Floats, digits: int = 5) -> Any:
    """Numbers to so many significant digits, with None for NaN."""
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        shift = 10.0 ** np.nan_to_num(digits - 1 - np.floor(np.log10(np.abs(values))), posinf=0).clip(0, 22)
    rounded = pd.Series(np.round(values * shift) / shift).convert_dtypes()
    return rounded.to_numpy(dtype=object, na_value=None).tolist()


def _rings(shapes: Shapes, low: Floats, cell: float) -> list[list[Any]]:
    """Each ring as its shape's number and its x and y, simplified until there are few enough vertices."""
    parts, source = polygons_of(shapes)
    for tolerance in cell * 4.0 ** np.arange(1, 8):
        if shapely.get_num_coordinates(parts).sum() <= _MOST_VERTICES:
            break
        parts, kept = polygons_of(shapely.simplify(parts, tolerance, preserve_topology=False))
        source = source[kept]
    rings, part = shapely.get_rings(shapely.orient_polygons(parts), return_index=True)
    points = (((shapely.get_coordinates(ring) - low) / cell).round().astype(np.int64).T.tolist() for ring in rings)
    return [[shape, *xy] for shape, xy in zip(source[part].tolist(), points, strict=True)]
