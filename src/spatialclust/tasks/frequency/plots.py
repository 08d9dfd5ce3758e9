"""Plots of the sites' L-moment ratios, the regions' H1, and their growth curves."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from spatialclust.arrays import Floats
from spatialclust.errors import counted
from spatialclust.plot.figures import dots, plain, subdivided, titled
from spatialclust.regions.colours import GREY, INK
from spatialclust.tasks.frequency.distributions import DISTRIBUTIONS
from spatialclust.tasks.frequency.regions import VERDICTS, PooledSites

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_BLUE, _RED = "#0072b2", "#d55e00"
VERDICT_COLOURS = dict(zip(VERDICTS, (_BLUE, "#e69f00", "#882255"), strict=True))
_CURVES = (("#882255", "-"), ("#009e73", "-"), ("#e69f00", "--"), ("#56b4e9", "-."), ("#666666", ":"))
_MOST_NAMED = 8
_MOST_TICKS = 50
_MOST_PANELS = 12
_PERIODS = np.array([2, 10, 100, 1000, 10_000])


def panel_size(count: int) -> tuple[float, float]:
    """The size of a figure with a panel for each of so many regions."""
    rows, columns = _grid(min(count, _MOST_PANELS))
    return (8.0, 5.0) if count == 1 else (9.0, rows * 7.5 / columns + 0.5)


def ratios(sites: pd.DataFrame, regions: pd.DataFrame, ax: Axes) -> None:
    """L-CV against L-skewness, with the discordant sites ringed."""
    sites = sites.dropna(subset="t")
    odd = sites[sites["discordant"]]
    ax.scatter(sites["t_3"], sites["t"], c=_BLUE, alpha=0.7, label="Site", **dots(len(sites)))
    ax.scatter(regions["t_3"], regions["t"], c=INK, marker="+", s=70, label="Region's mean")
    if len(odd):
        ax.scatter(odd["t_3"], odd["t"], s=70, facecolors="none", edgecolors=_RED, label="Discordant")
    if len(odd) <= _MOST_NAMED:
        for _, site in odd.iterrows():
            ax.annotate(plain(site["site"]), site[["t_3", "t"]], (6, 4), textcoords="offset points", size=8)
    ax.legend(frameon=False, fontsize=8, loc="upper left", bbox_to_anchor=(1, 1))
    titled(ax, "L-moment ratios", "L-skewness", "L-CV")


def heterogeneity(regions: pd.DataFrame, ax: Axes) -> None:
    """A bar for each region's H1."""
    for verdict, colour in VERDICT_COLOURS.items():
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


def diagram(pooled: PooledSites, regions: pd.DataFrame, ax: Axes) -> None:
    """The L-moment diagram of each region: its sites and their mean, among the five distributions' curves."""
    skewness = pooled.sites["t_3"]
    along = np.linspace(max(min(skewness.min(), 0) - 0.03, -0.8), min(skewness.max() + 0.03, 0.8), 60)
    for region, panel in _panels(regions, ax, "L-skewness", "L-kurtosis"):
        sites = pooled.sites.iloc[pooled.members[region]]
        for (name, distribution), (colour, style) in zip(DISTRIBUTIONS.items(), _CURVES, strict=True):
            panel.plot(along, distribution.kurtosis(along), style, color=colour, linewidth=1, label=name.upper())
        panel.scatter(sites["t_3"], sites["t_4"], c=_BLUE, alpha=0.5, label="Site", **dots(len(pooled.sites)))
        panel.scatter(
            regions["t_3"][region], regions["t_4"][region], c=INK, marker="P", s=60, zorder=3, label="Region's mean"
        )


def growth(
    pooled: PooledSites, regions: pd.DataFrame, periods: Floats, curves: list[Floats], low: bool, level: float, ax: Axes
) -> None:
    """Each region's curve and bounds at these return periods, over its sites' values divided by their means."""
    for region, panel in _panels(regions, ax, "Return period (years)", "Value over the site's mean"):
        curve, lower, upper = curves[region]
        if pooled.records is not None:
            records = pooled.records[pooled.members[region]]
            extreme_first = np.sort(records, axis=1) if low else -np.sort(-records, axis=1)
            lengths = np.count_nonzero(~np.isnan(records), axis=1, keepdims=True)
            rank = np.minimum(np.arange(1, records.shape[1] + 1), lengths)
            x = _gumbel((lengths + 0.12) / (rank - 0.44))  # Gringorten's plotting positions
            y = extreme_first / np.nanmean(records, axis=1, keepdims=True)
            panel.scatter(x, y, c=GREY, alpha=0.6, label="A site's year", **dots(int(lengths.sum())))
        band = f"{100 * level:g}% bounds"
        panel.fill_between(_gumbel(periods), lower, upper, color=_BLUE, alpha=0.25, linewidth=0, label=band)
        panel.plot(_gumbel(periods), curve, color=_BLUE, label="Growth curve")
        ticks = _PERIODS[: np.searchsorted(_PERIODS, periods.max(), side="right")]
        panel.set_xticks(_gumbel(ticks), [f"{period:,}" for period in ticks])


def _gumbel(periods: Floats) -> Floats:
    """The scale on which a Gumbel distribution is a straight line."""
    return np.asarray(-np.log(-np.log1p(-1 / periods)))


def _grid(count: int) -> tuple[int, int]:
    columns = count if count <= 3 else 2 if count == 4 else 3
    return -(-count // columns), columns


def _panels(regions: pd.DataFrame, ax: Axes, x: str, y: str) -> Iterator[tuple[int, Axes]]:
    """A titled panel for each of the largest regions, on shared scales. The first gets the legend."""
    shown = regions[regions["sites"] > 0].nlargest(_MOST_PANELS, "sites").sort_index()
    rows, columns = _grid(len(shown))
    grid = subdivided(ax, rows, columns) if len(shown) > 1 else None
    panels: list[Axes] = []
    for place, (region, row) in enumerate(shown.iterrows()):
        first = panels[0] if panels else None
        panels.append(ax.figure.add_subplot(grid[place], sharex=first, sharey=first) if grid else ax)
        yield region, panels[-1]
        name = "All sites" if len(regions) == 1 else f"Region {plain(row['region'], 16)}"
        about = [counted(row["sites"], "site")]
        if pd.notna(row["verdict"]):
            about.append(f"H1 = {row['H1']:.1f}")
        if "distribution" in row:
            about.append(row["distribution"].upper())
        titled(panels[-1], "", x if place >= len(shown) - columns else "", "" if place % columns else y)
        panels[-1].set_title(f"{name}: {', '.join(about)}", loc="left", fontsize=11 if grid is None else 9)
    panels[0].legend(frameon=False, fontsize=7 if grid else 9, loc="upper left", ncols=2)
    if len(shown) < (regions["sites"] > 0).sum():
        ax.figure.suptitle(f"The {len(shown)} largest of {len(regions):,} regions", fontsize=10)
