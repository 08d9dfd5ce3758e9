"""A finished figure, rearranged so that its text can be read at a phone's width."""

import textwrap
from math import ceil
from typing import Any

from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.ticker import FixedLocator

WIDTH = 4.0  # inches: 8-point text is then 10 pixels high on a screen of 390
_TITLE_LETTERS = 42
_LABEL_LETTERS = 40
_LEGEND_LETTERS = 56


def fit_to_phone(figure: Figure) -> None:
    """Stack the panels, put the legends beneath them, and wrap long titles."""
    panels = [ax for ax in figure.axes if ax.get_subplotspec() and ax.get_in_layout() and ax.get_visible()]
    shrunk = WIDTH / figure.get_figwidth()
    heights = [_height(ax) for ax in panels]
    grid = figure.add_gridspec(len(panels), 1, height_ratios=heights)
    _label_every_panel(panels)
    for row, ax in enumerate(panels):
        ax.set_subplotspec(grid[row])
        _wrap_text(ax)
        if _is_map(ax):
            _shrink_marks(ax, shrunk)
    figure.set_size_inches(WIDTH, sum(heights) + _gather_legends(figure))


def _label_every_panel(panels: list[Axes]) -> None:
    """Panels in a grid may leave their labels to the outer ones."""
    for axes in ([ax.xaxis for ax in panels], [ax.yaxis for ax in panels]):
        labels = {axis.get_label_text() for axis in axes} - {""}
        if len(labels) == 1 and len(axes) > 1:
            for axis in axes:
                axis.set_label_text(min(labels), fontsize=9)
                axis.set_tick_params(label1On=True)


def _is_map(ax: Axes) -> bool:
    return ax.get_aspect() != "auto" and ax.get_adjustable() == "box"


def _height(ax: Axes) -> float:
    if _is_map(ax):
        return min((WIDTH - 0.6 * len(ax.child_axes)) * ax.get_data_ratio() * float(ax.get_aspect()), 5.0) + 0.6
    return max(3.2, 1.4 + 0.15 * len(ax.get_yticks()))


def _wrap_text(ax: Axes) -> None:
    for place in ("left", "center"):
        if title := ax.get_title(place):
            ax.set_title(textwrap.fill(title, _TITLE_LETTERS), loc=place, fontsize=10)
    for each in (ax, *ax.child_axes):
        for label in (each.xaxis.label, each.yaxis.label):
            label.set_text(textwrap.fill(label.get_text(), _LABEL_LETTERS))
    ticks = ax.get_xticklabels()
    letters = sum(len(tick.get_text()) + 1 for tick in ticks)
    if isinstance(ax.xaxis.get_major_locator(), FixedLocator) and letters > _LABEL_LETTERS:
        for tick in ticks:
            tick.set(rotation=90, ha="right", va="center", rotation_mode="anchor", fontsize=8 if len(ticks) < 22 else 7)


def _shrink_marks(ax: Axes, by: float) -> None:
    for marks in ax.collections:
        if isinstance(marks, PathCollection) and len(marks.get_sizes()):
            marks.set_sizes(marks.get_sizes() * by**1.5)
    for line in ax.lines:
        line.set_linewidth(line.get_linewidth() * by**0.5)


def _gather_legends(figure: Figure) -> float:
    """Replace every legend with one under the figure. Returns its height in inches."""
    entries: dict[str, Any] = {}
    title = ""
    for legend in figure.findobj(Legend):
        entries |= {text.get_text(): mark for text, mark in zip(legend.texts, legend.legend_handles, strict=True)}
        title = title or legend.get_title().get_text().replace("\n", " ")
        legend.remove()
    if not entries:
        return 0.0
    columns = max(1, min(_LEGEND_LETTERS // (max(map(len, entries)) + 5), len(entries)))
    look = {"frameon": False, "fontsize": 8, "title_fontsize": 9, "handlelength": 1.4, "columnspacing": 1}
    figure.legend(list(entries.values()), list(entries), title=title, loc="outside lower left", ncols=columns, **look)
    return 0.17 * ceil(len(entries) / columns) + 0.3
