"""Maps of an interpolation."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from spatialclust.arrays import Floats, Ints
from spatialclust.contract.layers import Ramp
from spatialclust.geometry.projection import reprojected
from spatialclust.nodes.model import Nodes
from spatialclust.plot.basemap import BaseMap, base_map
from spatialclust.plot.figures import colour_bar, dots, plain
from spatialclust.regions.colours import INK
from spatialclust.regions.summary import sample
from spatialclust.tasks.interpolate.where.grid import AlignedGrid

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.cm import ScalarMappable

_MOST_DOTS = 50_000
_MOST_LOCATIONS = 10_000
_MOST_IN_LEGEND = 10  # matplotlib's colours then repeat
_MOST_ACROSS = 700  # cells; a figure has no more pixels to give them


def draw_map(
    ax: Axes, nodes: Nodes, targets: Nodes | AlignedGrid, values: Floats, ramp: Ramp, land: Any, label: str
) -> None:
    """The targets in the ramp's colours, under the locations that have a value."""
    from matplotlib.cm import ScalarMappable
    from matplotlib.colors import LinearSegmentedColormap, Normalize

    colours = ScalarMappable(Normalize(ramp.low, ramp.high), LinearSegmentedColormap.from_list("", ramp.colours))
    if isinstance(targets, AlignedGrid):
        _cells(ax, nodes, targets, values, colours, land)
    elif targets.are_polygons:
        _polygons(ax, nodes, targets, values, colours, land)
    else:
        _points(ax, nodes, targets, values, colours, land)
    if len(nodes) <= _MOST_LOCATIONS:
        look = {"s": dots(len(nodes))["s"] / 4, "edgecolors": "white", "linewidths": 0.3}
        ax.scatter(nodes.xy[:, 0], nodes.xy[:, 1], c=INK, zorder=3, label="Measured here", **look)
        ax.legend(loc="upper right", bbox_to_anchor=(1, 0), frameon=False, fontsize=8)
    colour_bar(ax, colours, label, clipped=True)


def draw_regions(ax: Axes, nodes: Nodes, regions: Mapping[str, Ints], land: Any) -> None:
    """The locations of each region that the tables name, with a legend, or for many a name at each one's middle."""
    from matplotlib.patheffects import withStroke

    base = base_map(nodes, ax, land=land)
    halo = [withStroke(linewidth=2.5, foreground="white")]
    for number, (name, members) in enumerate(regions.items()):
        xy = base.projection.xy[sample(members, _MOST_DOTS)]
        ax.scatter(*xy.T, color=f"C{number}", label=plain(name), transform=base.sheet, **dots(len(nodes)))
        if len(regions) > _MOST_IN_LEGEND:
            x, y = xy[np.linalg.norm(xy - np.median(xy, axis=0), axis=1).argmin()]
            ax.text(x, y, plain(name), fontsize=7, ha="center", path_effects=halo, transform=base.sheet)
    if len(regions) <= _MOST_IN_LEGEND:
        ax.legend(loc="upper left", bbox_to_anchor=(1.01, 1), frameon=False, fontsize=8)


def _base(ax: Axes, nodes: Nodes, xy: Floats, land: Any) -> BaseMap:
    """A map that shows these points and the nodes."""
    return base_map(replace(nodes, xy=np.vstack([xy, nodes.xy])), ax, land=land)


def _cells(ax: Axes, nodes: Nodes, grid: AlignedGrid, values: Floats, colours: ScalarMappable, land: Any) -> None:
    spans = (np.flatnonzero(~np.isnan(values).all(axis=axis))[[0, -1]] for axis in (1, 0))
    rows, columns = (np.append(np.arange(a, b + 1, 1 + (b - a) // _MOST_ACROSS), b + 1) for a, b in spans)
    x, y = np.meshgrid(grid.x[columns], grid.y[rows])
    base = _base(ax, nodes, reprojected(np.column_stack([x.ravel(), y.ravel()]), grid.crs, nodes.crs or grid.crs), land)
    corners = base.projection.xy[: x.size].T.reshape(2, *x.shape)
    shown = values[np.ix_(rows[:-1], columns[:-1])]
    low, high = colours.get_clim()
    ax.pcolormesh(*corners, shown, cmap=colours.cmap, vmin=low, vmax=high, rasterized=True, transform=base.sheet)


def _polygons(ax: Axes, nodes: Nodes, targets: Nodes, values: Floats, colours: ScalarMappable, land: Any) -> None:
    import shapely

    assert targets.shapes is not None
    rows = np.flatnonzero(~np.isnan(values))
    shapes = shapely.transform(targets.shapes[rows], lambda xy: reprojected(xy, targets.crs, nodes.crs))
    base = base_map(nodes, ax, land=land, cover=shapes)
    base.fill(base.projection.shapes(shapes), colours.to_rgba(values[rows]), edgecolors="white", linewidths=0.3)


def _points(ax: Axes, nodes: Nodes, targets: Nodes, values: Floats, colours: ScalarMappable, land: Any) -> None:
    rows = sample(np.flatnonzero(~np.isnan(values)), _MOST_DOTS)
    xy = reprojected(targets.xy, targets.crs, nodes.crs)[rows]
    _base(ax, nodes, xy, land)
    ax.scatter(xy[:, 0], xy[:, 1], c=colours.to_rgba(values[rows]), **dots(len(rows)))
