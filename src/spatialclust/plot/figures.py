"""What all plots share: new axes, users' text, marker sizes, samples, and saving."""

from __future__ import annotations

import warnings
from typing import IO, TYPE_CHECKING, Any

import numpy as np

from spatialclust.arrays import Ints
from spatialclust.write.files import FIGURE_SUFFIXES, Target, check_target, replacing

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MOST_VECTORS = 5_000  # beyond this many marks, SVG and PDF files hold a picture of them


def new_axes(size: tuple[float, float] = (8.0, 6.0)) -> Axes:
    """Axes on a new pyplot figure, which a notebook shows."""
    import matplotlib.pyplot as plt

    return plt.figure(figsize=size, layout="constrained").add_subplot()


def plain(text: object, most: int = 40) -> str:
    """Users' text as a label: never read as mathematics, on one line, and cut short if it is long."""
    line = "".join(letter if letter.isprintable() else " " for letter in str(text))
    return (line if len(line) <= most else line[: most - 1] + "…").replace("$", r"\$")


def titled(ax: Axes, title: str, x: str = "", y: str = "") -> None:
    """Name a chart and its axes."""
    ax.set_title(title, loc="left", fontsize=11)
    ax.set_xlabel(x, fontsize=9)
    ax.set_ylabel(y, fontsize=9)
    ax.tick_params(labelsize=8)
    ax.spines[["top", "right"]].set_visible(False)


def dots(n: int) -> dict[str, Any]:
    """Options for `scatter` that suit this many points."""
    return {"s": float(np.clip(2_600 / max(n, 1) ** 0.75, 1.2, 42)), "linewidths": 0, "rasterized": n > MOST_VECTORS}


def sample(rows: Ints, most: int) -> Ints:
    """At most so many of the rows, shuffled so that no cluster is drawn over the rest, and the same each time."""
    return np.random.default_rng(0).choice(rows, min(most, len(rows)), replace=False)


def save_figure(figure: Figure, path: Target, overwrite: bool = False) -> None:
    """Write a figure as PNG, SVG or PDF."""
    path = check_target(path, overwrite, FIGURE_SUFFIXES)
    with replacing(path, overwrite) as draft, draft.open("wb") as file:
        render(figure, file, path.suffix[1:].lower(), dpi=200)


def render(figure: Figure, file: IO[bytes], form: str, dpi: int) -> None:
    """Draw a figure into an open file."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")  # the box that stands in for it says as much
        figure.savefig(file, format=form, dpi=dpi, bbox_inches="tight", facecolor="white")
