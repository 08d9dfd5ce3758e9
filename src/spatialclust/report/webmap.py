"""The data behind the report's map, cut to fit the room that the page has left."""

import base64
import gzip
import json
from collections.abc import Collection, Sequence

import numpy as np
import shapely

from spatialclust.arrays import Shapes
from spatialclust.contract.layers import Layer, Raster, Style
from spatialclust.contract.model import Contract
from spatialclust.geometry.globe import polygons_of
from spatialclust.geometry.projection import Projection
from spatialclust.plot.basemap import COAST, LAND, SEA, frame_of, land_under, view
from spatialclust.plot.coast import ashore, sea_over_regions
from spatialclust.plot.numbers import deepest_points
from spatialclust.report.fields import Json
from spatialclust.report.image import image
from spatialclust.report.points import point_set
from spatialclust.report.sheet import MapSheet

_UNDERLAYS = ("regions", "edges")  # layers that may be dear to make, and hold no points
_MOST_NUMBERED = 300
_SHARES = 0.5 ** np.arange(10)


def packed(text: str) -> str:
    """Text, gzipped and in base 64."""
    return base64.b64encode(gzip.compress(text.encode(), 4, mtime=0)).decode()


def mapped_layers(result: Contract) -> list[Layer | Raster]:
    """The first layer, and any other points, if they have a style and a place. None if the first has not."""
    every = result.layers
    layers = [every[name] for name in every if name not in _UNDERLAYS]
    if not layers or not (layers[0].style if isinstance(layers[0], Raster) else _has_points(layers[0])):
        return []
    return [layers[0], *filter(_has_points, layers[1:])]


def packed_map(result: Contract, layers: Sequence[Layer | Raster], keys: Collection[str], room: int) -> str:
    """Packed JSON of some layers, over their regions and the land, in `room` bytes. Tables start with the `keys`."""
    chief, sets = layers[0], [layer for layer in layers if isinstance(layer, Layer)]
    regions = _regions(result, chief)
    sheet = _sheet(layers, regions)
    regions = sheet.projection.shapes(regions)
    own_land = next((s.land for s in (layer.style for layer in layers) if isinstance(s, Style) and s.land), None)
    land = land_under(sheet.projection, own_land, sheet.low, sheet.high)
    span = (sheet.high - sheet.low).max()
    near = shapely.box(*(sheet.low - span), *(sheet.high + span))
    land, _ = polygons_of(shapely.intersection(shapely.make_valid(land), near))
    sea = shapely.Polygon()
    if len(regions) and own_land is None and sets[0].nodes is not None and not sets[0].nodes.are_polygons:
        frame = frame_of(sheet.projection, sheet.low, sheet.high).buffer(span / 300)  # over the regions' outer line
        sea = sea_over_regions(sheet.projection, land, frame)
    ground = {**_ground(sheet, land, sea), "regions": sheet.polygons(regions)}
    for share in _SHARES:
        cells, numbered = image(chief, sheet, share) if isinstance(chief, Raster) else (None, regions)
        points = [point_set(layer, sheet, keys, share / len(sets)) for layer in sets]
        numbers = _numbers(sheet, numbered, sea)
        data = packed(json.dumps({**ground, "image": cells, "sets": points, "numbers": numbers}, separators=(",", ":")))
        if len(data) <= room:
            break
    return data


def _has_points(layer: Layer | Raster) -> bool:
    return isinstance(layer, Layer) and bool(layer.style and layer.nodes is not None and layer.nodes.located.any())


def _regions(result: Contract, chief: Layer | Raster) -> Shapes:
    """A shape for each of the points' colours, if the result has such regions."""
    if isinstance(chief, Layer) and isinstance(chief.style, Style) and "regions" in result.layers:
        regions = result.layers["regions"]
        if isinstance(regions, Layer) and regions.shapes and isinstance(regions.style, Style):
            alike = dict(regions.style.colours) == dict(chief.style.colours)
            return regions.shapes(slice(None) if alike else slice(0))
    return np.empty(0, dtype=object)


def _sheet(layers: Sequence[Layer | Raster], regions: Shapes) -> MapSheet:
    """A sheet that holds the raster, or else all the points."""
    chief = layers[0]
    if isinstance(chief, Raster):
        projection = Projection.of(chief.grid.outline(), chief.crs)
        return MapSheet(projection, *view(projection, None))
    every = [layer.nodes for layer in layers if isinstance(layer, Layer) and layer.nodes is not None]
    projection = Projection.of(np.vstack([nodes.xy for nodes in every if nodes.crs == chief.crs]), chief.crs)
    own = every[0].shapes if every[0].are_polygons else None
    return MapSheet(projection, *view(projection, regions if own is None or len(regions) else own))


def _ground(sheet: MapSheet, land: Shapes, sea: shapely.Geometry) -> Json:
    projection = sheet.projection
    return {
        "size": sheet.whole(sheet.high).tolist(),
        "step": sheet.step * (projection.metres or 1),
        "metres": projection.metres is not None,
        "graticule": [sheet.whole(line).T.tolist() for line in projection.graticule()] if projection.world else [],
        "colours": {"sea": SEA if len(land) else "white", "land": LAND, "coast": COAST},
        "land": sheet.polygons(land),
        "sea": sheet.polygons(np.array([sea])),
    }


def _numbers(sheet: MapSheet, regions: Shapes, sea: shapely.Geometry) -> list[list[float]]:
    """Each region's position among the colours, and where to write its number. The roomiest come first."""
    if not 0 < len(regions) <= _MOST_NUMBERED:
        return []
    middles, depths = deepest_points(ashore(regions, sea))
    order = np.argsort(-depths, kind="stable")[: np.count_nonzero(~np.isnan(depths))]
    return [[int(region), *sheet.whole(middles[region]).tolist()] for region in order]
