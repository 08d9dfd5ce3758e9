"""Maps of an interpolation, and its held-out errors."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from spatialclust.arrays import Floats
from spatialclust.plot.basemap import base_map
from spatialclust.plot.figures import dots, plain, sample, titled
from spatialclust.regions.colours import GREY, INK
from spatialclust.regions.locate import moved
from spatialclust.tasks.interpolate.grid import Grid

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from spatialclust.tasks.interpolate.outcome import Interpolation

_MOST_DOTS = 50_000
_MOST_ACROSS = 700  # cells; a figure has no more pixels to give them


def _prediction(result: Interpolation, ax: Axes) -> None:
    known = result.samples.values  # a wild extrapolation must not take the colours from the rest
    _map(result, ax, np.clip(result.prediction, known.min(), known.max()), "viridis", plain(result.value))
    by = "a global model" if result.model == "global" else result.model
    ax.set_title(f"Predicted {plain(result.value)}, with {by}", loc="left", fontsize=11)


def _uncertainty(result: Interpolation, ax: Axes) -> None:
    _map(result, ax, result.uncertainty, "magma_r", "Standard deviation of the error")
    ax.set_title(f"Uncertainty of {plain(result.value)}", loc="left", fontsize=11)


def _validation(result: Interpolation, ax: Axes) -> None:
    table = result.held_out
    ax.scatter(table["observed"], table[result.model], c="#0072b2", alpha=0.7, **dots(len(table)))
    ax.axline((table["observed"].mean(),) * 2, slope=1, color=GREY, linewidth=0.8)
    ax.set_aspect("equal", "datalim")
    titled(ax, f"Held-out predictions ({result.model})", f"Observed {plain(result.value)}", "Predicted")


def _map(result: Interpolation, ax: Axes, values: Floats, colours: str, label: str) -> None:
    nodes, targets = result.samples.nodes, result.targets
    draw = _cells if isinstance(targets, Grid) else _points
    drawn, base = draw(result, ax, values, colours)
    if len(nodes) <= 10_000:
        x, y = base.points(nodes.xy).T
        ax.scatter(
            x,
            y,
            c=INK,
            s=dots(len(nodes))["s"] / 4,
            edgecolors="white",
            linewidths=0.3,
            zorder=3,
            label="Nodes",
        )
        ax.legend(loc="upper right", bbox_to_anchor=(1, 0), frameon=False, fontsize=8)
    bar = ax.figure.colorbar(drawn, cax=ax.inset_axes((1.03, 0.0, 0.03, 1.0)))
    bar.set_label(label, fontsize=9)
    bar.ax.tick_params(labelsize=8)


def _cells(result: Interpolation, ax: Axes, values: Floats, colours: str) -> tuple[Any, Any]:
    grid = result.targets
    assert isinstance(grid, Grid)
    rows, columns = (np.append(np.arange(0, size, 1 + size // _MOST_ACROSS), size) for size in grid.shape)
    x, y = np.meshgrid(grid.x[columns], grid.y[rows])
    corners = np.column_stack([x.ravel(), y.ravel()])
    base = base_map(replace(result.samples.nodes, xy=corners), ax)
    shown = values[np.ix_(rows[:-1], columns[:-1])]
    return ax.pcolormesh(*base.xy.T.reshape(2, *x.shape), shown, cmap=colours, rasterized=True), base.projection


def _points(result: Interpolation, ax: Axes, values: Floats, colours: str) -> tuple[Any, Any]:
    nodes = result.samples.nodes
    assert not isinstance(result.targets, Grid)
    rows = sample(np.flatnonzero(~np.isnan(values)), _MOST_DOTS)
    base = base_map(replace(nodes, xy=np.vstack([moved(result.targets, nodes.crs)[rows], nodes.xy])), ax)
    x, y = base.xy[: len(rows)].T
    return ax.scatter(x, y, c=values[rows], cmap=colours, **dots(len(rows))), base.projection


KINDS: dict[str, Callable[[Interpolation, Axes], None]] = {
    "map": _prediction,
    "uncertainty": _uncertainty,
    "validation": _validation,
}
