"""The plots of a clustering, by name."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from matplotlib.axes import Axes

from spatialclust.contract.model import MAP_SIZE, Plot
from spatialclust.geometry.projection import require_coordinates
from spatialclust.plot import charts, maps, scatters
from spatialclust.plot.dendrogram import dendrogram_plot
from spatialclust.plot.figures import put_title, subdivided
from spatialclust.regions.clusters import Clusters

_MAP = "The clusters. A star marks each one's representative, its most typical member."
_PROFILES = "Where each cluster lies above or below the rest."
_SILHOUETTE = (
    "Each band is a cluster, with a thin bar for each member. A bar near 1 is far more like its own cluster than any "
    "other. Some bars below 0 are to be expected, since alike places that lie apart cannot join."
)
_ORDINATION = (
    "The data flattened to two dimensions: dots that lie close have alike values, wherever they are on the map."
)
_GRAPH = "Who counts as whose neighbour. A cluster can only grow along the kept lines."
_MOST_SCATTERED = 12  # clusters; more cannot be told apart in a cloud of dots


def cluster_plots(result: Clusters, stability: Callable[[], Mapping[str, Any]]) -> dict[str, Plot]:
    """Each kind of plot. `stability` gives the columns of that name, which may take long to work out."""

    def on_map(caption: str) -> str:
        return caption if result.nodes.located.any() else ""

    plots = {
        "map": Plot(partial(maps.cluster_map, result), on_map(_MAP), MAP_SIZE),
        "profiles": Plot(partial(charts.profiles_plot, result), _PROFILES, charts.rows_size(result)),
        "silhouette": Plot(
            partial(charts.silhouette_plot, result), _SILHOUETTE if result.k > 1 else "", charts.rows_size(result)
        ),
        "ordination": Plot(
            partial(scatters.ordination_plot, result), _ORDINATION if result.k <= _MOST_SCATTERED else ""
        ),
        "graph": Plot(partial(maps.graph_map, result.nodes, result.graph), on_map(_GRAPH), MAP_SIZE),
        "data": Plot(partial(maps.data_map, result), size=MAP_SIZE),
        "edges": Plot(partial(scatters.edges_plot, result)),
        "variables": Plot(partial(scatters.variables_plot, result)),
        "stability": Plot(lambda ax: maps.stability_map(result, stability(), ax), size=MAP_SIZE),
        "dendrogram": Plot(partial(dendrogram_plot, result)),
        "pairs": Plot(partial(scatters.pairs_plot, result), size=(9.5, 8.0)),
    }
    return {**plots, "method": Plot(partial(_method, result, plots), size=(17.0, 9.0))}


def _method(result: Clusters, plots: Mapping[str, Plot], ax: Axes) -> None:
    """The method's five steps, in the place of `ax`: the maps above, and variable space below."""
    require_coordinates(result.nodes.xy, "map")
    grid = subdivided(ax, 2, 3)
    places = {"data": grid[0, 0], "graph": grid[0, 1], "edges": grid[1, 0], "variables": grid[1, 1], "map": grid[:, 2]}
    for letter, (kind, place) in zip("abcde", places.items(), strict=True):
        panel = ax.figure.add_subplot(place)
        plots[kind].draw(panel)
        title = panel.get_title(loc="left").replace(" (", "\n(")
        put_title(panel, f"({letter}) {title}")
