"""Charts of the model and of its held-out errors."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from spatialclust.arrays import Floats, Ints
from spatialclust.nodes.model import Nodes
from spatialclust.plot.figures import dots, plain, subdivided, titled
from spatialclust.regions.colours import GREY
from spatialclust.tasks.interpolate.model.chain import Surface
from spatialclust.tasks.interpolate.model.survey import compasses
from spatialclust.tasks.interpolate.validation import Validation

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_BLUE, _ORANGE = "#0072b2", "#d55e00"
_MOST_PANELS = 12
_MOST_PARTS = 30
_ANCHORS, _PARTNERS = 1500, 50  # nodes, and each one's nearest, whose pairs make the dots of a variogram
_LAGS = 10
_FEWEST_PAIRS = 20


def held_out(ax: Axes, validation: Validation, value: str) -> None:
    """Predicted against observed values."""
    predicted, covered = validation.predictions[validation.winner], validation.covered[validation.winner]
    for rows, colour, label in ((covered, _BLUE, "Within its 95% interval"), (~covered, _ORANGE, "Outside it")):
        ax.scatter(validation.observed[rows], predicted[rows], c=colour, alpha=0.7, label=label, **dots(len(rows)))
    ax.axline((validation.observed.mean(),) * 2, slope=1, color=GREY, linewidth=0.8)
    ax.set_aspect("equal")
    ax.legend(frameon=False, fontsize=8, loc="upper left")
    titled(ax, "Predictions of held-out values", f"Observed {plain(value)}", "Predicted")


def calibration(ax: Axes, table: pd.DataFrame, value: str) -> None:
    """The real error beside the stated one, in each part."""
    table = table[:_MOST_PARTS]
    rows = np.arange(len(table))
    ax.barh(rows - 0.2, table["rmse"], 0.4, color=_BLUE, label="Real error (RMSE)")
    ax.barh(rows + 0.2, table["stated"], 0.4, color=_ORANGE, label="Stated uncertainty")
    for row, longer, covered in zip(rows, table[["rmse", "stated"]].max(axis=1), table["covered"], strict=True):
        ax.annotate(f"{covered:.0%}", (longer, row), (4, 0), textcoords="offset points", va="center", fontsize=8)
    ax.set_yticks(rows, [plain(part) for part in table["part"]])
    ax.set_ylim(len(table) - 0.4, -0.6)
    ax.margins(x=0.08)
    ax.legend(frameon=False, fontsize=8, loc="best")
    titled(ax, "Held-out errors, and the share within the 95% interval", plain(value))


def variograms(ax: Axes, surfaces: Sequence[tuple[str, Ints, Surface]], nodes: Nodes, value: str) -> None:
    """Each fitted variogram over the semivariances of pairs of nodes. Of many regions, the largest are shown."""
    transform = surfaces[0][2].transform
    what = plain(value) if transform.power == 1 else f"the {transform.name} of {plain(value)}"
    if len(surfaces) == 1:
        _variogram(ax, *surfaces[0][1:], nodes, f"Variogram of {what}")
        return
    fewest = sorted((len(members) for _, members, _ in surfaces), reverse=True)[:_MOST_PANELS][-1]
    shown = [surface for surface in surfaces if len(surface[1]) >= fewest][:_MOST_PANELS]
    columns = int(np.ceil(np.sqrt(len(shown))))
    grid = subdivided(ax, -(-len(shown) // columns), columns)
    for number, (name, members, surface) in enumerate(shown):
        _variogram(ax.figure.add_subplot(grid[number]), members, surface, nodes, plain(name).capitalize())


def _variogram(ax: Axes, members: Ints, surface: Surface, nodes: Nodes, title: str) -> None:
    """Dots are drawn at their distance in the curve's own direction, so that they can be compared with it."""
    variogram = surface.fit.variogram
    steps, halves = _pairs(surface, members)
    distances, lags = np.linalg.norm(steps, axis=1), np.linalg.norm(steps @ variogram.stretch.T, axis=1)
    longest = float(np.quantile(distances, 0.85)) if len(distances) else surface.survey.spacing
    turn = np.arctan2(steps[:, 0], steps[:, 1]) - np.radians(variogram.bearing)
    along, bearing = np.abs(np.cos(turn)) > 0.5**0.5, round(variogram.bearing)
    ways = [
        (f"Toward {bearing}°", along, 1.0, _BLUE),
        (f"Toward {(bearing + 90) % 180}°", ~along, variogram.ratio, _ORANGE),
    ]
    unit, per = _unit(nodes, longest)
    for label, rows, ratio, colour in ways if variogram.ratio < 1 else [("All directions", along | ~along, 1.0, _BLUE)]:
        apart = lags[rows] * variogram.range * ratio
        bins = np.minimum(apart / longest * _LAGS, _LAGS).astype(np.intp)
        counts, x, y = (np.bincount(bins, each, _LAGS)[:_LAGS] for each in (None, apart, halves[rows]))
        full = counts >= _FEWEST_PAIRS
        ax.scatter(x[full] / counts[full] * per, y[full] / counts[full], s=14, color=colour)
        line = np.linspace(0, longest, 200)
        ax.plot(line * per, variogram(line / ratio), color=colour, linewidth=1.2, label=label)
    ax.set(xlim=(0, None), ylim=(0, None))
    ax.legend(frameon=False, fontsize=7, loc="upper left")
    titled(ax, title, f"Distance{unit}", "Semivariance")


def _pairs(surface: Surface, members: Ints) -> tuple[Floats, Floats]:
    """Steps between near nodes of a region, and half the squared difference of what the drift leaves at them."""
    survey, residuals = surface.survey.take(members), surface.field.residuals[members]
    first = survey.spread_sample(_ANCHORS)
    second = survey.nearest(survey.points[first], _PARTNERS)[1][:, 1:]
    steps = (survey.points[second] - survey.points[first, None]) @ compasses(survey.points[first]).transpose(0, 2, 1)
    return steps.reshape(-1, 3), ((residuals[second] - residuals[first, None]) ** 2).ravel() / 2


def _unit(nodes: Nodes, longest: float) -> tuple[str, float]:
    """The axis's unit, and how many of it make one of the coordinates'."""
    if nodes.crs is None or nodes.crs.geodetic_crs is None:
        return "", 1.0
    metres = 1.0 if nodes.geographic else nodes.crs.axis_info[0].unit_conversion_factor
    return (" (km)", metres / 1000) if longest * metres >= 2000 else (" (m)", metres)
