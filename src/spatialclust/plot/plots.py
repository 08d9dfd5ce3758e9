"""The kinds of plot, by name, and their figures."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from spatialclust.errors import InputError, check_choice
from spatialclust.geometry.projection import require_coordinates
from spatialclust.graph.model import Graph
from spatialclust.nodes.model import Nodes
from spatialclust.plot import charts, maps, scatters
from spatialclust.plot.dendrogram import dendrogram_plot
from spatialclust.plot.figures import new_axes
from spatialclust.regions.partition import Partition

if TYPE_CHECKING:
    import pandas as pd


def _graph(result: Partition, ax: Axes) -> None:
    maps.graph_map(result.nodes, result.graph, ax)


def _method(result: Partition, ax: Axes) -> None:
    """The five pictures, in the place of `ax`: the maps above, and variable space below."""
    place = ax.get_subplotspec()
    if place is None:
        raise InputError("The five pictures need axes from a grid, such as plt.subplots() gives, or none.")
    require_coordinates(result.nodes.xy, "map")
    ax.set_axis_off()
    ax.set_in_layout(False)
    grid = place.subgridspec(2, 3)
    cells = {"data": grid[0, 0], "graph": grid[0, 1], "edges": grid[1, 0], "variables": grid[1, 1], "map": grid[:, 2]}
    for letter, (kind, cell) in zip("abcde", cells.items(), strict=True):
        panel = ax.figure.add_subplot(cell)
        KINDS[kind](result, panel)
        panel.set_title(
            f"({letter}) {panel.get_title(loc='left').replace(' (', chr(10) + '(')}", loc="left", fontsize=11
        )


KINDS: dict[str, Callable[[Partition, Axes], None]] = {
    "map": maps.cluster_map,
    "data": maps.data_map,
    "graph": _graph,
    "edges": scatters.edges_plot,
    "variables": scatters.variables_plot,
    "method": _method,
    "stability": maps.stability_map,
    "dendrogram": dendrogram_plot,
    "silhouette": charts.silhouette_plot,
    "profiles": charts.profiles_plot,
    "pairs": scatters.pairs_plot,
    "ordination": scatters.ordination_plot,
}
_MAP = (9.0, 7.0)
_SIZES = {
    "method": (17.0, 9.0),
    "pairs": (9.5, 8.0),
    **dict.fromkeys(["map", "data", "graph", "stability", "served", "uncertainty"], _MAP),
}
_CHART = (8.5, 5.0)


def draw(result: Partition, kind: str = "map", ax: Axes | None = None) -> Axes:
    """Draw one kind of plot, on new pyplot axes unless some are given."""
    check_choice("plot", kind, KINDS)
    axes = ax or new_axes(_SIZES.get(kind, _CHART))
    try:
        KINDS[kind](result, axes)
    except InputError:
        if ax is None:  # or a notebook would show an empty figure under the error
            import matplotlib.pyplot as plt

            plt.close(axes.figure)  # type: ignore[arg-type]
        raise
    return axes


def new_figure(kind: str) -> Figure:
    """An empty figure of the size for a kind of plot, which pyplot does not know of and so never shows."""
    return Figure(_SIZES.get(kind, _CHART), layout="constrained")


def figure_of(result: Partition, kind: str) -> Figure:
    """One kind of plot on a figure of its own."""
    figure = new_figure(kind)
    draw(result, kind, figure.add_subplot())
    return figure


def draw_graph(nodes: Nodes, graph: Graph) -> Figure:
    """A graph's map, with its dropped edges marked by reason."""
    figure = new_figure("graph")
    maps.graph_map(nodes, graph, figure.add_subplot())
    return figure


def draw_comparison(table: pd.DataFrame) -> Figure:
    """The elbow, silhouette and pseudo-F plots of the table that `compare` gives."""
    figure = Figure((10, 7), layout="constrained")
    charts.comparison_plot(table, figure)
    return figure
