"""Maps: of the clusters, the data, the graph and the clusters' stability."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import shapely
from matplotlib.lines import Line2D

from spatialclust.arrays import Floats, Ints, Shapes
from spatialclust.errors import counted
from spatialclust.graph.model import Graph
from spatialclust.nodes.model import Nodes
from spatialclust.plot import legend
from spatialclust.plot.basemap import SEA, BaseMap, base_map
from spatialclust.plot.coast import ashore, sea_over_regions
from spatialclust.plot.figures import colour_bar, dots, plain, put_title
from spatialclust.plot.numbers import MOST_NUMBERED, number_regions
from spatialclust.plot.views import View, variable_view
from spatialclust.regions.clusters import Clusters
from spatialclust.regions.colours import EDGE_COLOURS, GREY, INK, rgb
from spatialclust.regions.summary import sample

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes

_MOST_EDGES = 300_000
_RING = "#d55e00"
_DROPPED = {
    "grid": "At a corner",
    "trim": "Far apart, at the rim",
    "min_angle": "In thin triangles",
    "max_edge": "Too long",
    "land": "Over water",
    "barriers": "Across a barrier",
}


def cluster_map(result: Clusters, ax: Axes) -> None:
    """Regions, nodes and representatives."""
    base, regions = _region_map(result, ax)
    areas, crowded = result.nodes.are_polygons, len(result.nodes) > legend.MOST_DOTS
    wash = 0.9 if areas or crowded else 0.45
    base.fill(regions, 1 - wash * (1 - rgb(result.colours)), linewidths=0, zorder=1)
    if areas and len(result.nodes) <= 5_000:
        assert result.nodes.shapes is not None
        own = base.projection.shapes(result.nodes.shapes[result.nodes.located])
        base.fill(own, "none", edgecolors="white", linewidths=0.3, zorder=2)
    elif not areas and not crowded:
        rows = legend.clustered_rows(result)
        legend.draw_members(ax, result, base.xy[rows], rows, scale=0.7)
    entries = legend.draw_representatives(ax, result, base.xy[result.representatives], white=True)
    if len(result.graph.links):
        entries.append(_edges(base, result.graph.links, "Link", color=INK, linewidth=0.9, linestyle="--", zorder=3))
    number_regions(base, regions, base.projection.xy[result.representatives])
    legend.cluster_legend(ax, result, entries)
    put_title(ax, legend.map_title(result))


def data_map(result: Clusters, ax: Axes) -> None:
    """The nodes, with one variable as colour and another as size."""
    base = base_map(result.nodes, ax, land=result.graph.land)
    rows = sample(np.flatnonzero(result.nodes.located), legend.MOST_DOTS)
    views = variable_view(result, rows, 2)
    style = dots(len(rows))
    if len(views) > 1:
        # Sizes go by rank, so that one extreme value does not shrink all the rest.
        rank = pd.Series(views[1].values).rank(pct=True).fillna(0).to_numpy()
        sizes = style["s"] * (0.2 + 2.2 * rank**2)
        _size_legend(ax, views[1], sizes)
        style["s"] = sizes
    _shade(base, base.xy[rows], views[0], style)
    put_title(ax, "The data" + legend.shown(rows, int(result.nodes.located.sum())))


def graph_map(nodes: Nodes, graph: Graph, ax: Axes) -> None:
    """The edges, with those that were dropped marked by reason, and the links."""
    base = base_map(nodes, ax, land=graph.land)
    width = float(np.clip(22 / np.sqrt(len(nodes)), 0.12, 0.9))
    kept = _edges(base, graph.edges, "Kept", color=EDGE_COLOURS["kept"], linewidth=width, zorder=2)
    entries = [kept]
    for reason, edges in graph.dropped.items():
        if len(edges):
            look = {"color": EDGE_COLOURS[reason], "linewidth": max(width, 0.6), "linestyle": (0, (3, 1.5))}
            entries.append(_edges(base, edges, _DROPPED[reason], zorder=1.8, **look))
    if len(graph.links):
        entries.append(_edges(base, graph.links, "Link", color=EDGE_COLOURS["link"], linewidth=2.2, zorder=4))
    if len(nodes) <= 5_000:
        ax.scatter(
            base.xy[:, 0], base.xy[:, 1], c=INK, zorder=3, **{**dots(len(nodes)), "s": dots(len(nodes))["s"] / 3}
        )
    alone = np.flatnonzero((np.bincount(graph.edges.ravel(), minlength=len(nodes)) == 0) & nodes.located)
    if len(alone):
        entries.append(_ring(ax, base.xy[alone], "Isolated"))
    legend.legend_beside(ax, entries, "Pairs of neighbours")
    thinned = f" ({_MOST_EDGES:,} drawn)" if len(graph.edges) > _MOST_EDGES else ""
    put_title(
        ax, f"Neighbours: {counted(int(graph.located.sum()), nodes.noun)} in {counted(graph.n_parts, 'part')}{thinned}"
    )


def stability_map(result: Clusters, columns: Mapping[str, Any], ax: Axes) -> None:
    """How surely each node belongs to its cluster, with the outliers ringed."""
    base, _ = _region_map(result, ax)
    rows, stability = legend.clustered_rows(result), np.asarray(columns["stability"])
    rows = rows[np.argsort(-stability[rows], kind="stable")]  # the doubtful on top
    view = View("Stability: share of resamples in the same cluster", stability[rows])
    _shade(base, base.xy[rows], view, dots(len(rows)) | {"vmin": 0, "vmax": 1})
    outliers = np.flatnonzero(columns.get("outlier", ()))
    if len(outliers):
        legend.legend_beside(ax, [_ring(ax, base.xy[outliers], "Outliers")])
    put_title(ax, f"How surely each {result.nodes.noun} belongs" + legend.shown(rows, int((result.labels >= 0).sum())))


def _region_map(result: Clusters, ax: Axes) -> tuple[BaseMap, Shapes]:
    """A base map with the regions' borders, and the regions as it projects them."""
    shapes = result.regions.geometry.to_numpy()
    base = base_map(result.nodes, ax, land=result.graph.land, cover=shapes)
    regions = shapely.simplify(base.projection.shapes(shapes), base.size[0] / 10_000, preserve_topology=False)
    width = float(np.clip(6 / np.sqrt(result.k), 0.1, 0.7))
    areas = result.nodes.are_polygons
    base.fill(regions, "none", edgecolors="#444444", linewidths=width, zorder=2.5 if areas else 1.2)
    if result.graph.land is None and not areas:
        sea = sea_over_regions(base.projection, base.land, base.frame)
        base.fill(np.array([sea]), SEA, linewidths=0, zorder=1.3)
        regions = ashore(regions, sea) if result.k <= MOST_NUMBERED else regions
    return base, regions


def _edges(base: BaseMap, edges: Ints, name: str, **style: object) -> Artist:
    base.edges(edges[sample(np.arange(len(edges)), _MOST_EDGES)], **style)
    return Line2D([], [], label=f"{name} ({len(edges):,})", **{**style, "linewidth": 1.5})  # type: ignore[arg-type]


def _ring(ax: Axes, points: Floats, name: str) -> Artist:
    size = float(np.clip(8_000 / len(points), 14, 110))
    ax.scatter(
        points[:, 0], points[:, 1], s=size, facecolors="none", edgecolors=_RING, linewidths=size**0.5 / 8, zorder=4
    )
    return legend.marker(f"{name} ({len(points):,})", markersize=8, markerfacecolor="none", markeredgecolor=_RING)


def _shade(base: BaseMap, points: Floats, view: View, style: dict[str, Any]) -> None:
    """Colour points by a variable, with a bar beside the map. Missing values are grey."""
    from matplotlib import colormaps

    known = view.values[~np.isnan(view.values)]
    low, high = (
        np.quantile(known, [0, 1] if view.levels or len(known) < 100 else [0.01, 0.99]) if len(known) else (0, 1)
    )
    style = {"vmin": low, "vmax": high, "cmap": colormaps["viridis"].with_extremes(bad=GREY), **style}
    style |= {"edgecolors": INK, "linewidths": 0.3 if len(points) < 1_000 else 0.0, "plotnonfinite": True}
    drawn = base.ax.scatter(points[:, 0], points[:, 1], c=view.values, zorder=2, **style)
    clipped = bool(((known < style["vmin"]) | (known > style["vmax"])).any())
    bar = colour_bar(base.ax, drawn, view.label, height=0.5, clipped=clipped)
    view.mark_levels(bar.ax.yaxis)


def _size_legend(ax: Axes, view: View, sizes: Floats) -> None:
    order = np.argsort(view.values)[: np.count_nonzero(~np.isnan(view.values))]
    picks = order[(np.array([0.05, 0.5, 0.95]) * len(order)).astype(int)] if len(order) else order
    entries = {view.words(view.values[row]): np.sqrt(sizes[row]) for row in picks}
    handles = [legend.marker(words, markersize=size, color=GREY) for words, size in entries.items()]
    legend.legend_beside(ax, handles, plain(view.name, 20))
