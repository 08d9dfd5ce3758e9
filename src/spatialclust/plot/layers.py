"""A map of any styled layer, for a result that has no map of its own."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from spatialclust.contract.layers import Layer, Style
from spatialclust.plot import legend
from spatialclust.plot.basemap import base_map
from spatialclust.plot.figures import dots, plain, put_title
from spatialclust.regions.colours import INK
from spatialclust.regions.summary import sample

if TYPE_CHECKING:
    from matplotlib.axes import Axes

NO_COLOUR = "#dddddd"


def layer_map(layer: Layer, style: Style, ax: Axes) -> None:
    """Each row as a dot in its colour."""
    nodes = layer.nodes
    assert nodes is not None
    base = base_map(nodes, ax, land=style.land)
    rows = sample(np.flatnonzero(nodes.located), legend.MOST_DOTS)
    positions = pd.Index(list(style.colours)).get_indexer(pd.Index(layer.named(str)[0].table[style.column]))
    colours, names = np.array([*style.colours.values(), NO_COLOUR]), [*map(plain, style.colours), "none"]
    look: dict[str, Any] = dots(len(rows)) | {"linewidths": 0.3, "edgecolors": INK}
    ax.scatter(base.xy[rows, 0], base.xy[rows, 1], c=colours[positions[rows]], zorder=2, **look)
    counts = np.bincount(positions[nodes.located] % len(colours), minlength=len(colours))
    entries = [
        legend.marker(f"{name} ({count:,})", color=colour, markeredgecolor=INK, markeredgewidth=0.3)
        for name, colour, count in zip(names, colours, counts, strict=True)
        if count
    ]
    if len(entries) <= legend.MOST_NAMED:
        legend.legend_beside(ax, entries, f"{plain(style.column.capitalize())} ({nodes.noun}s)")
    put_title(ax, legend.shown(rows, int(nodes.located.sum())))
