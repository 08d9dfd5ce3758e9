"""Plots of variable space: edges, clusters, pairs of variables and the ordination."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.patheffects import withStroke
from matplotlib.ticker import AutoLocator

from spatialclust.arrays import Floats, Ints
from spatialclust.plot import legend
from spatialclust.plot.basemap import draw_segments
from spatialclust.plot.figures import dots, plain, titled
from spatialclust.plot.views import View, ordinate, variable_view
from spatialclust.regions.clusters import Clusters
from spatialclust.regions.colours import INK
from spatialclust.regions.summary import sample

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_EDGES = 3_000
_MOST_PAIRED = 5
_MOST_ARROWS = 8


def edges_plot(result: Clusters, ax: Axes) -> None:
    """The graph's edges between their nodes' values: an edge's length here is what it costs."""
    picked = sample(np.arange(len(result.graph.edges)), _MOST_EDGES)
    rows = legend.clustered_rows(result, 10_000)
    views = _two(variable_view(result, np.concatenate([rows, result.graph.edges[picked].ravel()]), 2))
    points = _frame(ax, views, "The edges in variable space" + legend.shown(picked, len(result.graph.edges)))
    faint = float(np.clip(12 / np.sqrt(len(picked) + 1), 0.25, 0.9))
    draw_segments(ax, points[len(rows) :].reshape(-1, 2, 2), color="#0072b2", linewidth=faint, alpha=faint, zorder=2)
    ax.scatter(
        points[: len(rows), 0],
        points[: len(rows), 1],
        c=INK,
        zorder=3 if len(rows) < 2_000 else 1,
        **dots(len(rows) * 3),
    )


def variables_plot(result: Clusters, ax: Axes) -> None:
    """The clusters on the two variables that tell them apart best."""
    rows = legend.clustered_rows(result)
    views = _two(variable_view(result, np.concatenate([rows, result.representatives]), 2))
    _clusters(ax, result, rows, views, "The clusters in variable space")


def ordination_plot(result: Clusters, ax: Axes) -> None:
    """The clusters on the two leading axes of all the variables, with the variables that weigh most."""
    rows = legend.clustered_rows(result)
    ordination = ordinate(result, np.concatenate([rows, result.representatives]))
    points = _clusters(ax, result, rows, ordination.axes, ordination.method)
    ax.set_aspect("equal", adjustable="datalim")
    longest = sorted(ordination.loadings.items(), key=lambda item: -np.hypot(*item[1]))[:_MOST_ARROWS]
    longest = [(name, loading) for name, loading in longest if np.hypot(*loading) > 1e-9]
    if longest:
        tips = np.array([loading for _, loading in longest])
        _arrows(ax, [name for name, _ in longest], tips * 0.33 * np.ptp(points, axis=0).max() / np.hypot(*tips[0]))


def pairs_plot(result: Clusters, ax: Axes) -> None:
    """Each pair of the most telling variables, with each one's histogram by cluster. The panels fill `ax`."""
    rows = legend.clustered_rows(result, 5_000)
    views = variable_view(result, rows, _MOST_PAIRED)
    ax.set_axis_off()
    step = 1 / len(views)
    for row, y in enumerate(views):
        for column, x in enumerate(views[: row + 1]):
            panel = ax.inset_axes((column * step, 1 - (row + 1) * step, 0.92 * step, 0.92 * step))
            points = _frame(panel, [x, y if row > column else View("", x.values)], "")
            if row > column:
                legend.draw_members(panel, result, points, rows, scale=1.5 * step)
            else:
                _histogram(panel, result, x, rows)
            _keep_outer_labels(panel, left=column == 0 and row > 0, bottom=row == len(views) - 1)
    legend.cluster_legend(ax, result)
    left_out = not result.nodes.compares_series and len(result.nodes.variables) > len(views)
    title = f"The {len(views)} variables that tell clusters apart best" if left_out else "The variables in pairs"
    titled(ax, title + legend.shown(rows, int((result.labels >= 0).sum())))


def _two(views: list[View]) -> list[View]:
    """A lone variable is drawn against its own rank."""
    if len(views) > 1:
        return views
    values = views[0].values
    share = np.searchsorted(np.sort(values), values, side="right") / max(int((~np.isnan(values)).sum()), 1)
    return [views[0], View("Share at or below this value", share)]


def _frame(ax: Axes, views: list[View], title: str) -> Floats:
    """Set up axes for two views, and give their points. Categories are spread a little, so that they can be seen."""
    x, y = views
    titled(ax, title, x.label, y.label)
    ax.set(xscale="log" if x.log else "linear", yscale="log" if y.log else "linear")
    x.mark_levels(ax.xaxis)
    y.mark_levels(ax.yaxis)
    spread = np.random.default_rng(0).uniform(-0.2, 0.2, (len(x.values), 2)) * [bool(x.levels), bool(y.levels)]
    return np.asarray(np.column_stack([x.values, y.values]) + spread)


def _clusters(ax: Axes, result: Clusters, rows: Ints, views: list[View], title: str) -> Floats:
    """Draw views of some rows and then of the representatives."""
    points = _frame(ax, views, title + legend.shown(rows, int((result.labels >= 0).sum())))
    legend.draw_members(ax, result, points[: len(rows)], rows)
    legend.cluster_legend(ax, result, legend.draw_representatives(ax, result, points[len(rows) :]))
    return points


def _arrows(ax: Axes, names: list[str], tips: Floats) -> None:
    look: dict[str, Any] = {
        "fontsize": 8,
        "va": "center",
        "path_effects": [withStroke(linewidth=2.5, foreground="white")],
    }
    gap, last = np.abs(tips).max() / 9, {True: -np.inf, False: -np.inf}
    for index in np.argsort(tips[:, 1]):
        x, y = tips[index]
        last[x >= 0] = height = max(y, last[x >= 0] + gap)  # names of alike variables stack, not overlap
        ax.annotate("", (x, y), (0, 0), arrowprops={"arrowstyle": "->", "color": INK, "linewidth": 0.8}, zorder=5)
        ax.text(x * 1.03, height, plain(names[index], 20), ha="left" if x >= 0 else "right", zorder=6, **look)
        ax.update_datalim([(x + np.sign(x) * gap * 0.3 * min(len(names[index]), 20), height * 1.1)])
    ax.autoscale_view()


def _histogram(ax: Axes, result: Clusters, view: View, rows: Ints) -> None:
    known = ~np.isnan(view.values)
    values, labels = view.values[known], result.labels[rows[known]]
    bins = np.histogram_bin_edges(np.log(values) if view.log else values, 20)
    colours, colour = np.unique(result.colours, return_inverse=True)
    groups = [values[colour[labels] == index] for index in range(len(colours))]
    ax.hist(groups, list(np.exp(bins) if view.log else bins), stacked=True, histtype="stepfilled", color=list(colours))
    ax.set_yticks([])
    ax.set_title(plain(view.name, 22), fontsize=8, pad=1)


def _keep_outer_labels(ax: Axes, *, left: bool, bottom: bool) -> None:
    for name, axis in (("x", ax.xaxis), ("y", ax.yaxis)):
        if isinstance(axis.get_major_locator(), AutoLocator):
            ax.locator_params(name, nbins=3)  # type: ignore[arg-type]
    ax.tick_params(which="both", labelsize=7, labelleft=left, labelbottom=bottom)
    ax.set_xlabel(ax.get_xlabel()[:24] if bottom else "", fontsize=8)
    ax.set_ylabel(ax.get_ylabel()[:24] if left else "", fontsize=8)
