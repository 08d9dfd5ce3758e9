"""Maps of a raster's zones and values, drawn as images, so that their cost does not grow with the cells."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from spatialclust.arrays import Bools, Floats, Ints
from spatialclust.contract.model import Plot
from spatialclust.geometry.grid import Grid
from spatialclust.nodes.cells.model import Cells
from spatialclust.nodes.read import point_nodes
from spatialclust.plot import legend
from spatialclust.plot.basemap import BaseMap, base_map, view
from spatialclust.plot.clusters import cluster_plots
from spatialclust.plot.figures import colour_bar, put_title
from spatialclust.plot.numbers import MOST_NUMBERED, number_regions
from spatialclust.plot.views import View, variable_view
from spatialclust.regions.clusters import Clusters
from spatialclust.regions.colours import rgb
from spatialclust.regions.zones import zone_shapes

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.image import AxesImage

_PIXELS = 1_400  # along the map's longer side
_COARSER = 4  # times, for the outlines that numbers are placed by


def zone_plots(result: Clusters, stability: Callable[[], Mapping[str, Any]]) -> dict[str, Plot]:
    """A clustering's plots, with images for its maps. A grid has no graph to show."""
    plots = {kind: plot for kind, plot in cluster_plots(result, stability).items() if kind not in ("graph", "method")}
    maps: dict[str, Callable[[Axes], None]] = {
        "map": partial(_zone_map, result),
        "data": partial(_data_map, result),
        "stability": lambda ax: _stability_map(result, stability(), ax),
    }
    return plots | {kind: replace(plots[kind], draw=draw) for kind, draw in maps.items()}


@dataclass(frozen=True, eq=False)
class _Picture:
    """A base map under a grid of `pixels`. Those that are `covered` show a cell with data, in turn each of `cells`."""

    base: BaseMap
    pixels: Grid
    covered: Bools
    cells: Ints

    @classmethod
    def of(cls, result: Clusters, ax: Axes) -> _Picture:
        assert isinstance(result.nodes, Cells)
        grid = result.nodes.grid
        base = base_map(replace(point_nodes(_frame(grid)), crs=grid.crs), ax)
        width, height = np.ceil(_PIXELS * base.size / base.size.max()).astype(int).tolist()
        pixels = Grid.across(*view(base.projection, None), (height, width))
        cells = grid.cells_under(pixels, base.projection)
        covered = (cells >= 0) & result.nodes.located[cells]
        return cls(base, pixels, covered.reshape(pixels.shape), cells[covered])

    def spread(self, values: Any, blank: float) -> Any:
        """An image, from a value for each of `cells`."""
        image = np.full(self.pixels.shape + values.shape[1:], blank, values.dtype)
        image[self.covered] = values
        return image

    def show(self, image: Any, **style: Any) -> AxesImage:
        """Lay an image over the land, and under its coast."""
        from matplotlib.image import AxesImage

        (left, top), (right, bottom) = self.pixels.outline(1)[[0, -1]]
        drawn = AxesImage(self.base.ax, extent=(left, right, bottom, top), origin="upper", zorder=1.3, **style)
        drawn.set(data=image, transform=self.base.sheet, interpolation="nearest", in_layout=False)
        return self.base.ax.add_image(drawn)


def _frame(grid: Grid) -> Floats:
    """Points that span the grid. One that goes round the globe is cut at its own edge, or else at the antimeridian."""
    points = grid.outline()
    if grid.wraps and grid.crs is not None and grid.crs.is_geographic:
        west = 0 if points[:, 0].min() > -90 else -180
        points[:, 0] = points[:, 0].clip(west, west + 360)
    return points


def _zone_map(result: Clusters, ax: Axes) -> None:
    picture = _Picture.of(result, ax)
    colours = np.column_stack([255 * rgb(result.colours), np.full(result.k, 255)]).round().astype(np.uint8)
    labels = result.labels[picture.cells]
    picture.show(picture.spread(colours[labels], 0))
    stars = result.nodes.points(result.representatives)
    entries = legend.draw_representatives(ax, result, stars, white=True)
    if result.k <= MOST_NUMBERED:
        coarse = picture.spread(labels, -1)[::_COARSER, ::_COARSER]
        grid = Grid.across(*view(picture.base.projection, None), coarse.shape)
        number_regions(picture.base, zone_shapes(grid, coarse, result.k), picture.base.projection.points(stars))
    legend.cluster_legend(ax, result, entries)
    put_title(ax, legend.map_title(result))


def _data_map(result: Clusters, ax: Axes) -> None:
    picture = _Picture.of(result, ax)
    cells, of_pixel = np.unique(picture.cells, return_inverse=True)
    shown = variable_view(result, cells, 1)[0]
    low, high = np.nanquantile(shown.values, [0, 1] if shown.levels else [0.01, 0.99])
    _shade(picture, replace(shown, values=shown.values[of_pixel]), low, high)
    put_title(ax, "The data")


def _stability_map(result: Clusters, columns: Mapping[str, Any], ax: Axes) -> None:
    picture = _Picture.of(result, ax)
    shares = np.asarray(columns["stability"])[picture.cells]
    _shade(picture, View("Stability: share of resamples in the same cluster", shares), 0, 1)
    put_title(ax, "How surely each cell belongs")


def _shade(picture: _Picture, shown: View, low: float, high: float) -> None:
    drawn = picture.show(picture.spread(shown.values, np.nan), cmap="viridis")
    drawn.set_clim(low, high)
    clipped = bool(((shown.values < low) | (shown.values > high)).any())
    shown.mark_levels(colour_bar(picture.base.ax, drawn, shown.label, clipped=clipped).ax.yaxis)
