"""Charts that judge clusters: silhouettes, profiles, and the comparison of methods and k."""

from __future__ import annotations

import math
from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.transforms import offset_copy

from spatialclust.arrays import Floats
from spatialclust.errors import InputError
from spatialclust.plot import legend
from spatialclust.plot.figures import colour_bar, plain, subdivided, titled
from spatialclust.regions.clusters import Clusters
from spatialclust.regions.colours import GREY, INK, PALETTE
from spatialclust.regions.summary import cluster_means, standardised

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_LINES = 6
_MOST_PROFILED = 30
_MOST_STEPS = 120
_MEASURES = {
    "explained": "Explained variance: look for an elbow",
    "compactness": "Compactness",
    "silhouette": "Mean silhouette, on direct distances",
    "silhouette_path": "Mean silhouette, on path distances",
    "pseudo_f": "Pseudo-F",
}


def silhouette_plot(result: Clusters, ax: Axes) -> None:
    """Each node's silhouette, by cluster. Below zero, it is more like another cluster than its own."""
    from matplotlib.collections import PolyCollection

    from spatialclust.quality.fit import silhouettes

    if result.k < 2:
        raise InputError("A silhouette compares a point's cluster with the next best, so it needs k of 2 or more.")
    widths = silhouettes(result.space, result.labels)
    rows = np.flatnonzero(~np.isnan(widths))
    rows = rows[np.lexsort([-widths[rows], result.labels[rows]])]
    clusters, starts, sizes = np.unique(result.labels[rows], return_index=True, return_counts=True)
    gap = len(rows) * min(result.k / 600, 1 / 15, 2 / result.k)  # room for the number of even the smallest cluster
    tops = starts + np.arange(len(starts)) * gap
    bands = [
        _band(widths[rows[start : start + size]], top) for start, size, top in zip(starts, sizes, tops, strict=True)
    ]
    ax.add_collection(PolyCollection(bands, facecolors=result.colours[clusters], linewidths=0))
    named = result.k <= legend.MOST_NAMED
    ax.set_yticks((tops + sizes / 2) if named else [], [str(cluster) for cluster in clusters] if named else [])
    ax.set(xlim=(widths[rows].min(initial=0) - 0.05, 1), ylim=(max(len(rows), 1) + len(starts) * gap, -gap))
    mean = widths[rows].sum() / max(len(rows), 1)
    ax.axvline(0, color=GREY, linewidth=0.6)
    line = ax.axvline(mean, color=INK, linewidth=1, linestyle="--", label=f"Mean {mean:.2f}")
    ax.legend(handles=[line], loc="lower right", frameon=False, fontsize=8)
    title = f"How well each {result.nodes.noun} fits its cluster" + legend.shown(rows, int((result.labels >= 0).sum()))
    titled(ax, title, "Silhouette (below 0: more like another cluster)", "Cluster")


def _band(widths: Floats, top: float) -> Floats:
    """The outline of a stack of bars."""
    edges = top + np.arange(len(widths) + 1).repeat(2)
    return np.column_stack([np.concatenate([[0], widths.repeat(2), [0]]), edges])


def profiles_plot(result: Clusters, ax: Axes) -> None:
    """Each cluster's mean of each variable, in standard deviations; or its mean series.

    A few clusters are lines. More would be a tangle, so each is then a row of shades.
    """
    steps, means = (_series_profiles if result.nodes.compares_series else _variable_profiles)(result, ax)
    if result.k > _MOST_LINES:
        _shaded_rows(result, ax, steps, means)
        return
    for colour, line in zip(result.colours, means, strict=True):
        ax.plot(steps, line, color=colour, marker="o" if len(steps) <= _MOST_PROFILED else "", markersize=4.5)
    ax.axhline(0, color=GREY, linewidth=0.6, zorder=0)
    legend.cluster_legend(ax, result)


def rows_size(result: Clusters) -> tuple[float, float]:
    """Inches enough for a row for each cluster."""
    return 8.5, max(4.5, 1.5 + 0.17 * min(result.k, legend.MOST_NAMED))


def _shaded_rows(result: Clusters, ax: Axes, steps: Floats, means: Floats) -> None:
    half = (steps[1] - steps[0]) / 2 if len(steps) > 1 else 0.5
    left, right = steps[0] - half, steps[-1] + half
    reach = float(np.quantile(np.abs(np.nan_to_num(means)), 0.98)) or 1.0
    look: dict[str, Any] = {"cmap": "RdBu_r", "vmin": -reach, "vmax": reach, "aspect": "auto", "interpolation": "none"}
    drawn = ax.imshow(means, extent=(left, right, result.k - 0.5, -0.5), **look)
    colour_bar(ax, drawn, ax.get_ylabel(), clipped=True)
    ax.set(xlim=(left, right), ylabel="Cluster")
    if result.k <= legend.MOST_NAMED:
        ax.set_yticks(range(result.k))
        ax.hlines(np.arange(1, result.k) - 0.5, left, right, color="white", linewidth=1.5)
        ax.tick_params(axis="y", length=0, pad=14)
        beside = offset_copy(ax.get_yaxis_transform(), ax.figure.figure, x=-7, units="points")
        ax.scatter(np.zeros(result.k), range(result.k), 45, result.colours, marker="s", transform=beside, clip_on=False)


def _variable_profiles(result: Clusters, ax: Axes) -> tuple[Floats, Floats]:
    """A category is shown by how often each of its commonest levels occurs."""
    nodes = result.nodes
    shown: dict[tuple[str, int], Floats] = {}
    columns = result.telling_columns(_MOST_PROFILED)
    for variable, values in ((nodes.variables[column], nodes.values[:, column]) for column in columns):
        if variable.kind != "category":
            shown[plain(variable.name, 26), len(shown)] = values
            continue
        for level in pd.Series(values).value_counts().index[:4]:
            name = f"{plain(variable.name, 14)}: {plain(variable.levels[int(level)], 14)}"
            shown[name, len(shown)] = np.where(np.isnan(values), np.nan, values == level)
    names = [name for name, _ in shown]
    slanted: dict[str, Any] = (
        {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if len("".join(names)) > 45 else {}
    )
    ax.set_xticks(range(len(names)), names, **slanted)
    ax.set_xlim(-0.4, len(names) - 0.6)
    some = f", in the {len(columns)} most telling variables" if len(columns) < len(nodes.variables) else ""
    titled(ax, "What sets each cluster apart" + some, y="Standard deviations from the mean of all")
    scores = standardised(np.column_stack(list(shown.values())))
    return np.arange(len(names), dtype=np.float64), cluster_means(scores, result.labels, result.k)


def _series_profiles(result: Clusters, ax: Axes) -> tuple[Floats, Floats]:
    """Long series are averaged over blocks of steps, or the lines would hide each other."""
    assert result.nodes.series is not None
    times = result.nodes.series.index
    means = cluster_means(standardised(result.nodes.values.T).T, result.labels, result.k)
    size = math.ceil(means.shape[1] / _MOST_STEPS)
    size = 12 if 1 < size < 12 else size
    block = np.arange(means.shape[1]) // size
    ticks = np.unique(np.linspace(0, len(times) - 1, 6).astype(int))
    ax.set_xticks(ticks, [plain(str(time).removesuffix(" 00:00:00"), 16) for time in times[ticks]])
    averaged = f", averaged over {size} steps" if size > 1 else ""
    titled(ax, "Each cluster's mean series" + averaged, y="Standard deviations from each one's own mean")
    return np.arange(block[-1] + 1) * size + (size - 1) / 2, cluster_means(means.T, block, block[-1] + 1).T


def comparison_plot(table: pd.DataFrame, place: Axes) -> None:
    """A panel for each measure, with a line for each method over k. Unconstrained clustering is dashed."""
    from matplotlib.ticker import MaxNLocator

    measures = [name for name in _MEASURES if name in table and table[name].notna().any()]
    grid = subdivided(place, math.ceil(len(measures) / 2), min(len(measures), 2))
    panels = [place.figure.add_subplot(grid[i]) for i in range(len(measures))]
    looks = dict(zip(table["method"].unique(), zip(cycle(PALETTE), cycle("osD^v<>")), strict=False))
    for ax, measure in zip(panels, measures, strict=True):
        for method, rows in table.sort_values("k", kind="stable").groupby("method", sort=False):
            colour, shape = looks[method]
            ax.plot(rows["k"], rows[measure], color=colour, marker=shape, markersize=3.5, label=plain(method))
        if (free := f"{measure}_unconstrained") in table:
            ax.plot(rows["k"], rows[free], color=GREY, linestyle="--", label="Ward, not connected")
        ax.xaxis.set_major_locator(MaxNLocator(integer=True))
        ax.grid(color="#eeeeee")
        titled(ax, _MEASURES[measure], "Clusters (k)")
    place.figure.legend(handles=panels[0].lines, loc="outside lower center", ncols=4, frameon=False, fontsize=9)
