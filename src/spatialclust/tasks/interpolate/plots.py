"""Maps of an interpolation, and its held-out errors."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from spatialclust.arrays import Floats
from spatialclust.nodes.model import Nodes
from spatialclust.plot.basemap import base_map
from spatialclust.plot.figures import colour_bar, dots, plain, titled
from spatialclust.regions.colours import GREY, INK
from spatialclust.regions.locate import moved
from spatialclust.regions.summary import sample
from spatialclust.tasks.interpolate.grid import Grid

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_DOTS = 50_000
_MOST_ACROSS = 700  # cells; a figure has no more pixels to give them


def validation_plot(table: pd.DataFrame, model: str, value: str, ax: Axes) -> None:
    """A model's held-out predictions against the observed values."""
    ax.scatter(table["observed"], table[model], c="#0072b2", alpha=0.7, **dots(len(table)))
    ax.axline((table["observed"].mean(),) * 2, slope=1, color=GREY, linewidth=0.8)
    ax.set_aspect("equal", "datalim")
    titled(ax, f"Held-out predictions ({model})", f"Observed {plain(value)}", "Predicted")


def surface_map(
    nodes: Nodes, targets: Nodes | Grid, values: Floats, colours: str, title: str, label: str, ax: Axes
) -> None:
    """A value at each target, under the nodes."""
    drawn: Any
    if isinstance(targets, Grid):
        rows, columns = (np.append(np.arange(0, size, 1 + size // _MOST_ACROSS), size) for size in targets.shape)
        x, y = np.meshgrid(targets.x[columns], targets.y[rows])
        base_map(replace(nodes, xy=np.column_stack([x.ravel(), y.ravel()])), ax)
        drawn = ax.pcolormesh(x, y, values[np.ix_(rows[:-1], columns[:-1])], cmap=colours, rasterized=True)
    else:
        rows = sample(np.flatnonzero(~np.isnan(values)), _MOST_DOTS)
        xy = moved(targets, nodes.crs)[rows]
        base_map(replace(nodes, xy=np.vstack([xy, nodes.xy])), ax)
        drawn = ax.scatter(xy[:, 0], xy[:, 1], c=values[rows], cmap=colours, **dots(len(rows)))
    if len(nodes) <= 10_000:
        x, y, size = nodes.xy[:, 0], nodes.xy[:, 1], dots(len(nodes))["s"] / 4
        ax.scatter(x, y, c=INK, s=size, edgecolors="white", linewidths=0.3, zorder=3, label="Nodes")
        ax.legend(loc="upper right", bbox_to_anchor=(1, 0), frameon=False, fontsize=8)
    colour_bar(ax, drawn, plain(label))
    ax.set_title(plain(title, 80), loc="left", fontsize=11)
