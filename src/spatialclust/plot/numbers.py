"""Regions' numbers on a map: each well inside its region, and clear of the others."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import shapely
from shapely import Geometry

from spatialclust.arrays import Floats, Shapes
from spatialclust.geometry.globe import polygons_of
from spatialclust.regions.colours import INK

if TYPE_CHECKING:
    from spatialclust.plot.basemap import BaseMap

MOST_NUMBERED = 100
_ROOM = 1.15  # what the layout will add to the axes, by narrowing the margins
_BESIDE = 110.0  # points of the axes' width that a legend will take
_ACROSS = np.linspace(-1, 1, 15)
_SQUARE = np.stack(np.meshgrid(_ACROSS, _ACROSS), axis=-1).reshape(-1, 2)


def number_regions(base: BaseMap, regions: Shapes, avoid: Floats) -> None:
    """Write each projected region's position on it, away from the projected points to `avoid`.

    A region that is too small for its number gets it near by, at the end of a line.
    """
    from matplotlib.patheffects import withStroke

    if len(regions) > MOST_NUMBERED:
        return
    figure = base.ax.figure
    width, height = np.multiply(base.ax.get_position(original=True).size, figure.bbox.size) * _ROOM * 72 / figure.dpi
    point = float((base.size / [max(width - _BESIDE, width / 2), height]).max())
    size = 11 if len(regions) <= 12 else 9 if len(regions) <= 40 else 7.5
    look: dict[str, Any] = {"fontsize": size, "fontweight": "bold", "ha": "center", "va": "center", "zorder": 5}
    look["path_effects"] = [withStroke(linewidth=2.5, foreground="white")]
    line = {"arrowstyle": "-", "color": INK, "linewidth": 0.9, "shrinkA": 0, "shrinkB": 0}
    line["path_effects"] = look["path_effects"]
    middles, depths = deepest_points(regions)
    gap = size * point * (1.2 if len(regions) <= 10 else 1.7)
    taken, within = np.empty((0, 2)), base.frame.envelope.buffer(-gap / 2)
    for number in np.argsort(depths, kind="stable")[: np.count_nonzero(~np.isnan(depths))]:  # the cramped choose first
        place, inside = _free_place(regions[number], middles[number], depths[number], gap, taken, avoid, within)
        taken = np.vstack([taken, place])
        leader = None if inside else line
        base.ax.annotate(str(number), middles[number], tuple(place), base.sheet, arrowprops=leader, **look)


def deepest_points(regions: Shapes) -> tuple[Floats, Floats]:
    """The point of each region that is furthest from its border, and how far that is. NaN for an empty region."""
    parts, source = polygons_of(regions)
    middles, depths = np.full((len(regions), 2), np.nan), np.full(len(regions), np.nan)
    present, source = np.unique(source, return_inverse=True)
    solid = shapely.multipolygons(parts, indices=source)
    radii = shapely.maximum_inscribed_circle(solid, np.sqrt(shapely.area(solid)) / 50)
    middles[present], depths[present] = shapely.get_coordinates(radii)[::2], shapely.length(radii)
    return middles, depths


def _free_place(
    region: Geometry, middle: Floats, depth: float, gap: float, taken: Floats, avoid: Floats, within: Geometry
) -> tuple[Floats, bool]:
    """The deepest place that is a gap from other numbers, or else a short line away; and whether it is inside."""
    places = middle + np.vstack([_SQUARE * max(depth, gap), _SQUARE * 4 * gap])
    depths = shapely.distance(region.boundary, shapely.points(places))
    inside = shapely.contains_xy(region, *places.T) & (depths > 0.25 * gap)
    score = np.where(inside, depths, -np.abs(np.linalg.norm(places - middle, axis=1) - 1.6 * gap))
    crowded = 1.0 * ~shapely.contains_xy(within, *places.T)
    for others, least in ((taken, gap), (avoid, 0.55 * gap)):
        crowded += (np.abs(places[:, None] - others).max(axis=2) < least).sum(axis=1)
    best = np.lexsort([-score, crowded])[0]
    return places[best], bool(inside[best])
