"""Skill against the size of the network, and a map of how well each site is served."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator

from spatialclust.plot import legend
from spatialclust.plot.basemap import base_map
from spatialclust.plot.figures import colour_bar, dots, titled
from spatialclust.regions.clusters import Clusters
from spatialclust.regions.colours import GREY, INK
from spatialclust.tasks.sites.trial import NETWORKS

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LINES = {
    "chosen": ("#0072b2", "o-"),
    "estimated": ("#009e73", "s-"),
    "spread": ("#e69f00", "^--"),
    "random": (GREY, "v:"),
}
_MOST_TIES = 5_000


def skill_plot(curve: pd.DataFrame, k: int, measure: str, ax: Axes) -> None:
    """A line for each column but k."""
    for name in curve.columns.drop("k"):
        colour, style = _LINES[name]
        ax.plot(curve["k"], curve[name], style, color=colour, markersize=4, label=NETWORKS[name])
    ax.axvline(k, color=INK, linewidth=0.6, label=f"k = {k:,}")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.grid(axis="y", color="#eeeeee")
    ax.legend(frameon=False, fontsize=9)
    score = "Mean correlation on held-out times" if measure == "correlation" else "Mean distance in the variables"
    titled(ax, "How well the kept sites stand for the dropped ones", "Sites kept", score)


def served_map(result: Clusters, measure: str, ax: Axes) -> None:
    """Each dropped site, tied to its representative and shaded by their likeness. The worst served are darkest."""
    base = base_map(result.nodes, ax, land=result.graph.land)
    rows = np.setdiff1d(legend.clustered_rows(result), result.representatives)
    ties = np.column_stack([rows, result.representatives[result.labels[rows]]])
    if len(ties) <= _MOST_TIES:
        base.edges(ties, color="#cccccc", linewidth=0.4, zorder=1)
    scores, colours = result.columns[measure][rows], "viridis" if measure == "correlation" else "viridis_r"
    drawn = ax.scatter(base.xy[rows, 0], base.xy[rows, 1], c=scores, cmap=colours, zorder=2, **dots(len(rows)))
    size = float(np.clip(3_000 / result.k, 10, 120))
    x, y = base.xy[result.representatives].T
    ax.scatter(x, y, c="#d55e00", marker="*", s=size, linewidths=0, zorder=3, label="Kept")
    ax.legend(loc="upper right", bbox_to_anchor=(1, 0), frameon=False, fontsize=8)
    colour_bar(
        ax, drawn, "Correlation with its kept site" if measure == "correlation" else "Distance from its kept site"
    )
    ax.set_title("How well each dropped site is served", loc="left", fontsize=11)
