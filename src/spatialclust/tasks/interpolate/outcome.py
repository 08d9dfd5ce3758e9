"""Interpolation: the predictions, and how their model was chosen."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import pandas as pd

from spatialclust.arrays import Floats
from spatialclust.errors import check_choice, counted
from spatialclust.nodes.model import Nodes
from spatialclust.regions.locate import as_points
from spatialclust.tasks.interpolate.grid import RASTER_SUFFIXES, Grid
from spatialclust.tasks.interpolate.samples import Samples
from spatialclust.tasks.interpolate.validation import Validation
from spatialclust.write.files import TABLE_SUFFIXES, Target, check_target, replacing

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False, repr=False)
class Interpolation:
    """What `interpolate` gives.

    Attributes
    ----------
    prediction : ndarray
        A value for each point, in row order; or for a grid, rows from north to south.
    uncertainty : ndarray
        The standard deviation of each prediction's error, scaled to agree with the held-out errors.
    targets : Nodes or Grid
        The points, or the grid, whose `x` and `y` are its cells' edges.
    notes : tuple of str
        What was guessed, left out or averaged.
    """

    value: str
    method: str
    targets: Nodes | Grid
    prediction: Floats
    uncertainty: Floats
    samples: Samples
    validation: Validation
    notes: tuple[str, ...]

    def __repr__(self) -> str:
        return "\n".join([self.finding, self.table.to_string(index=False, float_format="{:.4g}".format), *self.notes])

    @property
    def model(self) -> str:
        """The model that was used: "global", "zones", or a number of regions."""
        return self.validation.models[self.validation.winner].name

    @property
    def table(self) -> pd.DataFrame:
        """Each model's held-out `rmse` and `mae`, its `ratio` to the global rmse, and its `lead` in standard errors."""
        return self.validation.table()

    @property
    def held_out(self) -> pd.DataFrame:
        """Each held-out location, with its fold, its observed value and every model's prediction of it."""
        found = self.validation
        x, y = self.samples.nodes.xy[found.rows].T
        predictions = {model.name: row for model, row in zip(found.models, found.predictions, strict=True)}
        return pd.DataFrame({"x": x, "y": y, "fold": found.folds, "observed": found.observed, **predictions})

    @property
    def finding(self) -> str:
        """The result in a few sentences."""
        where = counted(self.prediction.size, "cell" if isinstance(self.targets, Grid) else "point")
        how = "Kriged" if self.method == "kriging" else "Interpolated"
        best = self.table.iloc[self.validation.winner]
        choice = f"The model with {self.model} cut the global one's error by {1 - best['ratio']:.0%}."
        if self.model == "global":
            choice = "No regional model clearly won." if len(self.validation.models) > 1 else "No regions were tried."
        return (
            f"{how} {self.value} at {where} from {counted(len(self.samples), 'location')}, with an error (RMSE) of "
            f"{best['rmse']:.4g} on {len(self.validation.rows):,} held-out values. {choice}"
        )

    def to_file(self, path: Target, overwrite: bool = False) -> tuple[str, ...]:
        """Write `prediction` and `uncertainty`: as new columns of the points, or for a grid as a GeoTIFF's bands.

        A grid can go to a table too, as its cells' centres. Returns notes on what the format made us change.
        """
        layers, targets = {"prediction": self.prediction, "uncertainty": self.uncertainty}, self.targets
        path = check_target(path, overwrite, RASTER_SUFFIXES * isinstance(targets, Grid) + TABLE_SUFFIXES)
        if isinstance(targets, Grid) and path.suffix.lower() in RASTER_SUFFIXES:
            with replacing(path, overwrite) as draft:
                targets.write(draft, layers)
            return ()
        from spatialclust.write.results import write_points

        points = as_points(targets.centres(), targets.crs) if isinstance(targets, Grid) else targets
        return write_points(points, {name: layer.ravel() for name, layer in layers.items()}, path, overwrite)

    def plot(self, kind: str = "map", ax: Axes | None = None) -> Axes:
        """Draw the prediction ("map"), its "uncertainty", or held-out against observed values ("validation")."""
        from spatialclust.plot.figures import new_axes
        from spatialclust.tasks.interpolate.plots import KINDS

        check_choice("plot", kind, KINDS)
        ax = ax or new_axes()
        KINDS[kind](self, ax)
        return ax
