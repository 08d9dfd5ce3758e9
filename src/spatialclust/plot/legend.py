"""How clusters look on any plot: their colours, their representatives and their legend."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from spatialclust.arrays import Floats, Ints
from spatialclust.errors import counted
from spatialclust.plot.figures import dots
from spatialclust.regions.clusters import Clusters
from spatialclust.regions.colours import INK, PALETTE, rgb
from spatialclust.regions.summary import sample

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes

MOST_DOTS = 50_000
MOST_NAMED = len(PALETTE)  # with more clusters, colours repeat and cannot name them
_MOST_IN_COLUMN = 22


def clustered_rows(result: Clusters, most: int = MOST_DOTS) -> Ints:
    """The rows to draw: all that have a cluster, or a sample."""
    return sample(np.flatnonzero(result.labels >= 0), most)


def draw_members(ax: Axes, result: Clusters, points: Floats, rows: Ints, scale: float = 1.0) -> None:
    """Draw some rows in their clusters' colours. `points` are those rows' positions."""
    style = dots(len(rows))
    style |= {"s": style["s"] * scale, "linewidths": 0.3 if style["s"] * scale > 8 else 0.0, "edgecolors": INK}
    colours = rgb(result.colours) * (1 if style["linewidths"] else 0.85)  # without a rim, pale dots would vanish
    ax.scatter(points[:, 0], points[:, 1], c=colours[result.labels[rows]], zorder=2, **style)


def draw_representatives(ax: Axes, result: Clusters, points: Floats, *, white: bool = False) -> list[Artist]:
    """Draw the representatives as stars, unless there are too many to see. Returns their legend entry."""
    if result.k > 1_000:
        return []
    size = float(np.clip(1_400 / result.k + 15, 12, 170))
    colours = "white" if white else result.colours
    ax.scatter(
        points[:, 0], points[:, 1], c=colours, s=size, marker="*", edgecolors="black", linewidths=size / 200, zorder=4
    )
    return [marker("Representative", marker="*", markersize=11, markerfacecolor="white", markeredgecolor="black")]


def marker(label: str, **style: object) -> Line2D:
    """A legend entry for points."""
    return Line2D([], [], linestyle="", label=label, **{"marker": "o", **style})  # type: ignore[arg-type]


def map_title(result: Clusters) -> str:
    """How many clusters there are, and how well they fit if they have variables to fit."""
    if not result.nodes.variables:
        return counted(result.k, "district")
    return f"{counted(result.k, 'cluster')}, explaining {result.explained:.0%} of the variance"


def cluster_legend(ax: Axes, result: Clusters, extras: Sequence[Artist] = ()) -> None:
    """List the clusters with their sizes, beside the axes."""
    if result.k > MOST_NAMED:
        legend_beside(ax, extras, f"{result.k:,} clusters;\ncolours repeat")
        return
    sizes = np.bincount(result.labels + 1)[1:]
    entries = [
        Patch(facecolor=colour, edgecolor=INK, linewidth=0.4, label=f"{cluster}  ({size:,})")
        for cluster, (colour, size) in enumerate(zip(result.colours, sizes, strict=True))
    ]
    legend_beside(ax, [*entries, *extras], f"Cluster ({result.nodes.noun}s)")


def legend_beside(ax: Axes, entries: Sequence[Artist], title: str | None = None) -> None:
    """A legend to the right of the axes, where it hides nothing."""
    look = {"frameon": False, "fontsize": 8, "title_fontsize": 9, "alignment": "left", "borderaxespad": 0}
    look |= {"handlelength": 1.4, "handletextpad": 0.5, "columnspacing": 1}
    handles = list(entries) or [Patch(visible=False, label=" ")]
    columns = 1 if len(handles) <= _MOST_IN_COLUMN else 2
    ax.legend(handles=handles, title=title, ncols=columns, loc="upper left", bbox_to_anchor=(1.02, 1), **look)


def shown(rows: Ints, total: int) -> str:
    """A title's last words, if only a sample is drawn."""
    return f" (a sample of {len(rows):,})" if len(rows) < total else ""
