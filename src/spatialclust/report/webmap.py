"""The data behind the report's map, cut to fit the room that the page has left."""

import base64
import gzip
import json
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import shapely

from spatialclust.arrays import Floats, Ints, Shapes
from spatialclust.contract.layers import Layer
from spatialclust.contract.model import Contract
from spatialclust.geometry.globe import polygons_of
from spatialclust.geometry.projection import Projection
from spatialclust.nodes.model import Nodes
from spatialclust.plot.basemap import COAST, LAND, SEA, view
from spatialclust.regions.summary import sample

_GRID = 1_000_000  # positions are whole numbers, with this many across the map
_MOST_NODES = 200_000
_MOST_VERTICES = 60_000


def packed(text: str) -> str:
    """Text, gzipped and in base 64."""
    return base64.b64encode(gzip.compress(text.encode(), 4, mtime=0)).decode()


def mapped_layer(result: Contract) -> Layer | None:
    """The first layer, if it holds nodes with coordinates and has a style."""
    layer = next(iter(result.layers.values()), None)
    if isinstance(layer, Layer) and layer.style and layer.nodes is not None and layer.nodes.located.any():
        return layer
    return None


def packed_map(layer: Layer, areas: Layer | None, room: int) -> str:
    """Packed JSON of some nodes, over an area for each of their colours if there are such.

    To fit in `room` bytes, hovering first loses variables, and then nodes are sampled.
    """
    nodes, style = layer.nodes, layer.style
    assert nodes is not None
    assert style is not None
    ours = layer.named(str)[0].table  # the input may have columns with the same names
    category = pd.Index(list(style.colours)).get_indexer(pd.Index(ours[style.column]))
    drawn = np.flatnonzero((category >= 0) & nodes.located)
    stars = drawn[ours[style.star].to_numpy(bool)[drawn]] if style.star else drawn[:0]
    stars = stars[np.argsort(category[stars], kind="stable")]
    regions = areas.shapes(slice(None)) if areas and areas.shapes else np.empty(0, dtype=object)
    projection = Projection.of(nodes.xy, nodes.crs)
    low, high = view(projection, regions)
    cell = float((high - low).max()) / _GRID
    window = shapely.box(*(2 * low - high), *(2 * high - low))
    land = np.empty(0, dtype=object) if style.land is None else projection.land(style.land)
    land = shapely.intersection(shapely.make_valid(land), window)
    graticule = projection.graticule() if projection.world else []
    fixed = {
        "size": ((high - low) / cell).tolist(),
        "cell": cell * (projection.metres or 1),
        "metres": projection.metres is not None,
        "world": projection.world,
        "graticule": [((line - low) / cell).round().T.tolist() for line in graticule],
        "colours": list(style.colours.values()),
        "names": [style.name_of(value) for value in style.colours],
        "numbers": ["" if isinstance(value, str) else str(value) for value in style.colours],
        "stars": len(stars),
        "starName": style.star,
        "ground": {"sea": SEA if len(land) else "white", "land": LAND, "coast": COAST},
        "land": _rings(land, low, cell),
        "regions": _rings(projection.shapes(regions), low, cell),
        "total": len(drawn),
    }
    rows, hover = sample(np.setdiff1d(drawn, stars), _MOST_NODES), style.hover
    while True:
        shown = np.concatenate([stars, rows])
        points = _nodes(nodes, shown, (projection.xy - low) / cell, hover)
        data = packed(json.dumps({**fixed, **points, "category": category[shown].tolist()}))
        if len(data) <= room or not len(rows):
            return data
        if hover:
            hover = hover[: len(hover) // 3]
        else:
            rows = rows[: int(0.8 * len(rows) * max(room, 0) / len(data))]


def _nodes(nodes: Nodes, rows: Ints, xy: Floats, hover: Sequence[int]) -> dict[str, Any]:
    """The stars come first, and the rest in random order, so that any first few are a fair sample."""
    variables = [
        {"name": nodes.variables[c].name, "levels": nodes.variables[c].levels, "values": _short(nodes.values[rows, c])}
        for c in hover
    ]
    x, y = (_short(axis, 7) for axis in xy[rows].round().T)
    ids = nodes.ids.iloc[rows].fillna("").str.slice(0, 80).tolist()
    return {"x": x, "y": y, "variables": variables, "ids": ids, "idName": nodes.id_column or "Row"}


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
