"""The map of a network's kept, dropped and new sites, and skill against the size of the network."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from spatialclust.arrays import Floats, Ints
from spatialclust.errors import counted
from spatialclust.nodes.model import Nodes
from spatialclust.plot.basemap import base_map
from spatialclust.plot.figures import colour_bar, dots, put_title, titled
from spatialclust.regions.colours import GREY, INK

if TYPE_CHECKING:
    from matplotlib.axes import Axes

NETWORKS = {
    "chosen": "Chosen sites",
    "estimated": "Estimates from all chosen sites",
    "spread": "Evenly spread sites",
    "random": "Random sites",
}
NEW = "#0072b2"
_LINES = {
    "chosen": ("#0072b2", "o-"),
    "estimated": ("#009e73", "s-"),
    "spread": ("#e69f00", "^--"),
    "random": (GREY, "v:"),
}
_MOST_TIES = 5_000
_MOST_NUMBERED = 30


def skill_plot(curve: pd.DataFrame, k: int, held_out: bool, ax: Axes) -> None:
    """A line for each column but k."""
    for name in curve.columns.drop("k"):
        colour, style = _LINES[name]
        ax.plot(curve["k"], curve[name], style, color=colour, markersize=4, label=NETWORKS[name])
    ax.axvline(k, color=INK, linewidth=0.6, label=f"k = {k:,}")
    ax.locator_params(axis="x", integer=True)
    ax.grid(axis="y", color="#eeeeee")
    ax.legend(frameon=False, fontsize=9)
    score = "Held-out correlation" if held_out else "Mean distance in the variables"
    titled(ax, "How well the kept sites stand for the dropped ones", "Sites kept", score)


def review_map(nodes: Nodes, land: Any, sites: pd.DataFrame, serving: Ints, title: str, ax: Axes) -> None:
    """Each dropped site, tied to the row that is `serving` it and shaded by their likeness. The worst are darkest."""
    base, status = base_map(nodes, ax, land=land), sites["status"].to_numpy()
    measure = "correlation" if "correlation" in sites else "distance"
    rows = np.flatnonzero((status == "dropped") & sites[measure].notna())
    if len(rows) <= _MOST_TIES:
        base.edges(np.column_stack([rows, serving[rows]]), color="#bbbbbb", linewidth=0.5, zorder=1)
    size = _mark_gauges(ax, nodes.xy, status, ["kept", "closed", "no record"])
    if len(rows):
        scores, higher_is_better = sites[measure].to_numpy()[rows], measure == "correlation"
        look = {**dots(len(rows)), "s": 1.5 * size, "linewidths": 0.3, "edgecolors": "#555555"}
        low, high = np.quantile(scores, [0.02, 0.98])
        shades: dict[str, Any] = {"cmap": "YlOrRd_r" if higher_is_better else "YlOrRd", "vmin": low, "vmax": high}
        drawn = ax.scatter(
            nodes.xy[rows, 0], nodes.xy[rows, 1], c=scores, zorder=3, label=f"Dropped ({len(rows):,})", **shades, **look
        )
        label = "correlation with" if higher_is_better else "distance from"
        colour_bar(ax, drawn, f"A dropped site's {label} its kept site", clipped=True)
    _finish(ax, title)


def rank_map(nodes: Nodes, land: Any, ranks: pd.Series, ax: Axes) -> None:
    """Each site by its rank."""
    base_map(nodes, ax, land=land)
    rows, look = np.flatnonzero(ranks.notna()), {**dots(len(ranks)), "linewidths": 0.3, "edgecolors": "#555555"}
    drawn = ax.scatter(
        nodes.xy[rows, 0], nodes.xy[rows, 1], c=ranks.iloc[rows].astype(float), cmap="Blues_r", zorder=3, **look
    )
    colour_bar(ax, drawn, "Rank: 1 is the last to close").ax.invert_yaxis()
    put_title(ax, "The order of closure")


def additions_map(
    nodes: Nodes, land: Any, status: Any, new: Floats, places: Floats, expected: Floats, ax: Axes
) -> None:
    """The new sites by rank, over each place's `expected` correlation with its nearest gauge before they open."""
    import shapely

    base_map(nodes, ax, land=land, cover=shapely.points(np.vstack([new, places[:: 1 + len(places) // 500]])))
    low, high = np.quantile(expected, [0.02, 0.98])
    look: dict[str, Any] = {"marker": "s", "s": 330_000 / len(places), "linewidths": 0, "rasterized": True, "zorder": 1}
    drawn = ax.scatter(places[:, 0], places[:, 1], c=expected, cmap="YlOrRd_r", vmin=low, vmax=high, **look)
    colour_bar(ax, drawn, "Expected correlation with the nearest gauge, today", clipped=True)
    size = _mark_gauges(ax, nodes.xy, status, ["kept", "dropped", "closed"])
    star: dict[str, Any] = {
        "marker": "*",
        "s": max(4 * size, 8_000 / (len(new) + 30)),
        "edgecolors": "white",
        "linewidths": 0.7,
    }
    ax.scatter(new[:, 0], new[:, 1], c=NEW, zorder=4, label=f"New ({len(new):,})", **star)
    box = {"boxstyle": "round,pad=0.15", "facecolor": "white", "linewidth": 0, "alpha": 0.85}
    for rank, xy in enumerate(new[:_MOST_NUMBERED], 1):
        ax.annotate(str(rank), xy, (7, 5), textcoords="offset points", size=8, color=NEW, bbox=box, zorder=5)
    _finish(ax, f"Where to add {counted(len(new), 'gauge')}")


def _mark_gauges(ax: Axes, xy: Floats, status: Any, shown: list[str]) -> float:
    """Draw the sites that have these statuses. Returns the size of a mark."""
    look = dots(len(xy))
    marks: dict[str, dict[str, Any]] = {
        "kept": {"marker": "^", "c": INK, "s": look["s"] * (1 if (status == "kept").mean() > 0.3 else 2)},
        "dropped": {"facecolors": "none", "edgecolors": "#555555", "linewidths": 0.5},
        "closed": {"marker": "x", "c": "#555555", "linewidths": 0.7},
        "no record": {"marker": "+", "c": GREY, "linewidths": 0.7},
    }
    for name in shown:
        if len(rows := np.flatnonzero(status == name)):
            label = f"{name.capitalize()} ({len(rows):,})"
            ax.scatter(*xy[rows].T, label=label, zorder=3.5 if name == "kept" else 2, **(look | marks[name]))
    return float(look["s"])


def _finish(ax: Axes, title: str) -> None:
    ax.legend(loc="upper right", bbox_to_anchor=(1, 0), frameon=False, fontsize=8, ncols=4, columnspacing=0.8)
    put_title(ax, title)
