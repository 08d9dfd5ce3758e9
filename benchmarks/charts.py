"""The charts that the benchmarks draw for the manual."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import spatialclust as sc
from spatialclust.datasets import us_rainfall

DOCS = Path(__file__).parents[1] / "docs"
OURS, PEER, GREY = "#0072b2", "#d55e00", "#777777"
MARKERS = {"Ward": "s", "SKATER": "^", "REDCAP": "D", "AZP": "x"}


def fit_against_border(panels: dict[str, tuple], dial: Sequence[float]) -> None:
    """For each problem: our dial's points, each peer's point, and those of Ward with weighted coordinates."""
    figure = Figure((11, 5.6), layout="constrained")
    axes = figure.subplots(2, 4).ravel()
    for ax, (title, (ours, peers, weighted)) in zip(axes, panels.items(), strict=False):
        ax.plot(*ours.T, "o-", color=OURS, markersize=3, label="spatialclust, smoothness 0 to 10")
        ax.plot(*ours[dial.index(1)], "*", color=OURS, markersize=14, label="the default")
        ax.plot(*weighted.T, "o--", color=GREY, markersize=3, label="Ward with weighted coordinates")
        for family, marker in MARKERS.items():
            points = np.array([point for name, point in peers.items() if family in name]).reshape(-1, 2)
            ax.plot(*points.T, marker, color=PEER, markersize=5, label=family)
        ax.set_title(title, loc="left", fontsize=10)
        ax.tick_params(labelsize=8)
        ax.spines[["top", "right"]].set_visible(False)
    axes[-1].axis("off")
    axes[-1].legend(handles=axes[0].lines, loc="center", frameon=False, fontsize=9)
    figure.supxlabel("Edges between clusters: fewer is a simpler map", fontsize=10)
    figure.supylabel("Variance explained", fontsize=10)
    figure.savefig(DOCS / "fit_and_border.png", dpi=110)


def time_against_nodes(times: dict[str, dict[int, float]]) -> None:
    """A line for each method, as far as it finished."""
    figure = Figure((8, 4.4), layout="constrained")
    ax = figure.add_subplot(xscale="log", yscale="log", xlabel="Nodes", ylabel="Seconds for ten clusters")
    for (name, by_size), marker in zip(times.items(), "o.s^Dx", strict=True):
        sizes = [size for size, took in by_size.items() if np.isfinite(took)]
        colour = OURS if name.startswith("spatialclust") else GREY if "scikit" in name else PEER
        ax.plot(sizes, [by_size[size] for size in sizes], marker=marker, color=colour, label=name)
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize=9)
    ax.xaxis.set_major_formatter("{x:,.0f}")
    ax.yaxis.set_major_formatter("{x:g}")
    ax.spines[["top", "right"]].set_visible(False)
    figure.savefig(DOCS / "time_and_nodes.png", dpi=110)


def dial() -> None:
    """The demo at four settings of smoothness."""
    figure = Figure((11, 7), layout="constrained")
    for ax, smoothness in zip(figure.subplots(2, 2).ravel(), (0, 1, 3, 10), strict=True):
        result = sc.cluster(us_rainfall(), 9, method=sc.Refined(smoothness))
        result.plot(ax=ax).get_legend().remove()
        figures = f"explains {result.explained:.0%}, compactness {result.compactness:.2f}"
        ax.set_title(f"Smoothness {smoothness}: {figures}", loc="left", fontsize=11)
    figure.savefig(DOCS / "smoothness.png", dpi=100)
