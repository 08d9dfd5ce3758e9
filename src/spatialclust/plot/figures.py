"""What all plots share: users' text, titles, marker sizes, the colour bar, and rendering."""

from __future__ import annotations

import io
import warnings
from typing import TYPE_CHECKING, Any

import numpy as np

from spatialclust.errors import InputError

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.cm import ScalarMappable
    from matplotlib.colorbar import Colorbar
    from matplotlib.figure import Figure
    from matplotlib.gridspec import GridSpecFromSubplotSpec

MOST_VECTORS = 5_000  # beyond this many marks, SVG and PDF files hold a picture of them


def plain(text: object, most: int = 40) -> str:
    """Users' text as a label: never read as mathematics, on one line, and cut short if it is long."""
    line = "".join(letter if letter.isprintable() else " " for letter in str(text))
    return (line if len(line) <= most else line[: most - 1] + "…").replace("$", r"\$")


def put_title(ax: Axes, title: str) -> None:
    """Name a map or a chart."""
    ax.set_title(title, loc="left", fontsize=11)


def titled(ax: Axes, title: str, x: str = "", y: str = "") -> None:
    """Name a chart and its axes."""
    put_title(ax, title)
    ax.set_xlabel(x, fontsize=9)
    ax.set_ylabel(y, fontsize=9)
    ax.tick_params(labelsize=8)
    ax.spines[["top", "right"]].set_visible(False)


def subdivided(ax: Axes, rows: int, columns: int) -> GridSpecFromSubplotSpec:
    """A grid for several panels, in the place of some axes."""
    place = ax.get_subplotspec()
    if place is None:
        raise InputError("This plot has several panels, so it needs axes from a grid, such as plt.subplots() gives.")
    ax.set_axis_off()
    ax.set_in_layout(False)
    return place.subgridspec(rows, columns)


def dots(n: int) -> dict[str, Any]:
    """Options for `scatter` that suit this many points."""
    return {"s": float(np.clip(2_600 / max(n, 1) ** 0.75, 1.2, 42)), "linewidths": 0, "rasterized": n > MOST_VECTORS}


def colour_bar(ax: Axes, drawn: ScalarMappable, label: str, *, height: float = 1.0, clipped: bool = False) -> Colorbar:
    """A bar to the right of the axes, over a share of their height. `clipped` points its ends, for values beyond it."""
    place = ax.inset_axes((1.03, 0.0, 0.03, height))
    bar = ax.figure.colorbar(drawn, cax=place, extend="both" if clipped else "neither")
    bar.set_label(label, fontsize=9)
    bar.ax.tick_params(labelsize=8)
    return bar


def render(figure: Figure, form: str, dpi: int) -> bytes:
    """A figure as the bytes of a "png", "svg" or "pdf" file."""
    file = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")  # the box that stands in for it says as much
        figure.savefig(file, format=form, dpi=dpi, bbox_inches="tight", facecolor="white")
    return file.getvalue()
