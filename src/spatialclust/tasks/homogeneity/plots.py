"""Plots of the sites' L-moment ratios and the regions' H1."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from spatialclust.plot.figures import dots, plain, titled
from spatialclust.regions.colours import GREY, INK
from spatialclust.tasks.homogeneity.measures import VERDICTS

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_COLOURS = ("#0072b2", "#e69f00", "#882255")
_MOST_NAMED = 8
_MOST_TICKS = 50


def ratios_plot(sites: pd.DataFrame, regions: pd.DataFrame, ids: pd.Series, ax: Axes) -> None:
    """The sites' L-moment ratios, with the discordant ones marked."""
    sites = sites.dropna(subset="t")
    odd = sites[sites["discordant"]]
    ax.scatter(sites["t_3"], sites["t"], c=_COLOURS[0], alpha=0.7, label="Site", **dots(len(sites)))
    ax.scatter(regions["t_3"], regions["t"], c=INK, marker="+", s=70, label="Region's mean")
    if len(odd):
        ax.scatter(odd["t_3"], odd["t"], s=70, facecolors="none", edgecolors="#d55e00", label="Discordant")
    for row, site in odd.nlargest(_MOST_NAMED if len(odd) <= _MOST_NAMED else 0, "discordancy").iterrows():
        ax.annotate(plain(ids.iloc[row]), site[["t_3", "t"]], (6, 4), textcoords="offset points", size=8)
    ax.legend(frameon=False, fontsize=8, loc="upper left", bbox_to_anchor=(1, 1))
    titled(ax, "L-moment ratios", "L-skewness", "L-CV")


def regions_plot(regions: pd.DataFrame, ax: Axes) -> None:
    """Each region's H1."""
    for verdict, colour in zip(VERDICTS, _COLOURS, strict=True):
        if len(rows := np.flatnonzero(regions["verdict"] == verdict)):
            ax.bar(rows, regions["H1"].iloc[rows], color=colour, label=verdict.capitalize())
    for level, style in ((0, "-"), (1, ":"), (2, ":")):
        ax.axhline(level, color=GREY, linewidth=0.8, linestyle=style)
    step = 1 + len(regions) // _MOST_TICKS
    ax.set_xticks(range(0, len(regions), step), [plain(name, 12) for name in regions["region"][::step]])
    ax.set_xlim(-1.5, len(regions) + 0.5)
    if regions["verdict"].notna().any():
        ax.legend(frameon=False, fontsize=8, loc="upper left", bbox_to_anchor=(1, 1))
    titled(ax, "Heterogeneity of each region", "Region", "H1")
