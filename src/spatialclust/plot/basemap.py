"""An empty map of some nodes, with true aspect, a scale and the land, to draw on."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import shapely

from spatialclust.arrays import Floats, Ints, Shapes
from spatialclust.geometry.globe import polygons_of
from spatialclust.geometry.projection import Projection
from spatialclust.nodes.model import Nodes
from spatialclust.plot.coast import world_coast
from spatialclust.plot.degrees import take_degrees
from spatialclust.plot.figures import MOST_VECTORS
from spatialclust.regions.colours import INK

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.transforms import Transform

SEA, LAND, COAST = "#e8f1f7", "#f8f6f0", "#8d9aa3"
_NARROWEST = 0.3  # the frame's short side over its long side


@dataclass(frozen=True, eq=False)
class BaseMap:
    """Axes that take coordinates in the nodes' CRS.

    What `projection` has already projected is drawn with the transform `sheet`. `size` is the map's, in those units,
    as are its `frame` and the `land` beneath.
    """

    ax: Axes
    projection: Projection
    sheet: Transform
    size: Floats
    frame: shapely.Geometry
    land: Shapes

    @property
    def xy(self) -> Floats:
        """The nodes' coordinates."""
        return self.projection.source

    def edges(self, edges: Ints, **style: Any) -> None:
        """Draw edges between nodes."""
        draw_segments(self.ax, self.projection.segments(edges), transform=self.sheet, **style)

    def fill(self, shapes: Shapes, colours: Any, **style: Any) -> None:
        """Draw polygons that are already projected, each in its colour."""
        from matplotlib.collections import PathCollection
        from matplotlib.path import Path

        parts, source = polygons_of(shapes)
        if not len(parts):
            return
        _, xy, (rings, starts) = shapely.to_ragged_array(shapely.orient_polygons(parts), include_z=False)
        codes = np.full(len(xy), Path.LINETO, dtype=Path.code_type)
        codes[rings[:-1]], codes[rings[1:] - 1] = Path.MOVETO, Path.CLOSEPOLY
        cuts = rings[starts[1:-1]]
        paths = [Path(*part) for part in zip(np.split(xy, cuts), np.split(codes, cuts), strict=True)]
        colours = colours if isinstance(colours, str) else np.asarray(colours)[source]
        self.ax.add_collection(PathCollection(paths, facecolors=colours, transform=self.sheet, **style), autolim=False)


def base_map(nodes: Nodes, ax: Axes, *, land: Any = None, cover: Shapes | None = None) -> BaseMap:
    """Set up a map that shows all the nodes.

    Then draw on `ax` in the nodes' CRS: longitude and latitude are projected on the way to the screen.

    Parameters
    ----------
    land : shapely geometry, optional
        In the nodes' CRS, as `Graph.land` is. By default, the world's outline.
    cover : array of shapely polygons, optional
        More to keep in view, in the nodes' CRS.

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> from spatialclust.nodes.read import bare_nodes
    >>> nodes = bare_nodes(np.zeros((2, 1)), np.array([[0.0, 0.0], [4.0, 3.0]]))
    >>> base_map(nodes, Figure().add_subplot()).ax.get_aspect()
    1.0
    """
    projection = Projection.of(nodes.xy, nodes.crs)
    low, high = view(projection, cover)
    ax.set(xticks=[], yticks=[])
    if nodes.geographic:
        sheet = take_degrees(ax, projection, low, high)
    else:
        sheet = ax.transData
        ax.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), aspect="equal")
    base = BaseMap(
        ax, projection, sheet, high - low, frame_of(projection, low, high), land_under(projection, land, low, high)
    )
    ax.spines[:].set(color="#bbbbbb", visible=not projection.world)
    if projection.world:
        for line in projection.graticule():
            ax.plot(*line.T, color="#999999", linewidth=0.3, alpha=0.6, zorder=1.5, transform=sheet)
    if len(base.land):
        if projection.world:
            base.fill(np.array([base.frame]), SEA, linewidths=0, zorder=0.4)
        else:
            ax.set_facecolor(SEA)
        base.fill(base.land, LAND, linewidths=0, zorder=0.5)
        # The coast shows through a surface, but polygons have a truer one of their own.
        base.fill(base.land, "none", edgecolors=COAST, linewidths=0.5, zorder=0.6 if nodes.are_polygons else 1.4)
    _scale_bar(base)
    return base


def land_under(projection: Projection, land: Any, low: Floats, high: Floats) -> Shapes:
    """The projected land of a map with these corners: the user's own, or else the world's."""
    return world_coast(projection, low, high) if land is None else projection.land(land)


def frame_of(projection: Projection, low: Floats, high: Floats) -> shapely.Geometry:
    """The edge of a map with these corners. A world map's is the globe's."""
    if projection.world:
        return shapely.convex_hull(shapely.multipoints(np.concatenate(projection.graticule())))
    return shapely.box(*low, *high)


def view(projection: Projection, cover: Shapes | None) -> tuple[Floats, Floats]:
    """The lower left and upper right corners of the map."""
    points = np.concatenate(projection.graticule()) if projection.world else projection.xy
    if cover is not None:
        points = np.vstack([points, shapely.bounds(projection.shapes(cover)).reshape(-1, 2)])
    low, high = np.nanmin(points, axis=0), np.nanmax(points, axis=0)
    span = (high - low).max() or 1.0
    half = np.maximum(high - low, _NARROWEST * span) / 2 + span * (0.005 if projection.world else 0.03)
    return (low + high) / 2 - half, (low + high) / 2 + half


def draw_segments(ax: Axes, segments: Floats, **style: Any) -> None:
    """Draw m×2×2 segments as a few broken lines, which is far quicker than a line for each."""
    broken = np.concatenate([segments, np.full((len(segments), 1, 2), np.nan)], axis=1)
    for start in range(0, len(broken), 20_000):  # Agg refuses a path that is much longer
        ax.plot(*broken[start : start + 20_000].reshape(-1, 2).T, rasterized=len(broken) > MOST_VECTORS, **style)


def scale_length(most: float, projection: Projection) -> tuple[float, str]:
    """The longest round length within `most` map units: in map units, and in words."""
    metres = projection.metres or 1.0
    power = 10.0 ** np.floor(np.log10(most * metres))
    length = power * max(step for step in (1, 2, 5) if step == 1 or step * power <= most * metres)
    if projection.metres is None:
        return length, "1 unit" if length == 1 else f"{length:,.10g} units"
    words = f"{length / 1000:,.0f} km" if length >= 1000 else f"{length:g} m"
    return length / metres, f"{words} at the equator" if projection.world else words


def _scale_bar(base: BaseMap) -> None:
    from matplotlib.font_manager import FontProperties
    from mpl_toolkits.axes_grid1.anchored_artists import AnchoredSizeBar

    ax = base.ax
    length, words = scale_length(base.size[0] / 3.5, base.projection)
    under = {"bbox_to_anchor": (0, 0), "bbox_transform": ax.transAxes}  # outside the frame, where it hides nothing
    font = FontProperties(size=8)
    bar = AnchoredSizeBar(base.sheet, length, words, "upper left", 0, 0.6, 3, False, fontproperties=font, **under)
    bar.size_bar.get_children()[0].set(linewidth=2.5, edgecolor=INK)
    ax.add_artist(bar).set_clip_on(False)
