"""Interpolation: the predictions, and how their model was chosen."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from spatialclust.arrays import Floats
from spatialclust.contract.features import node_layer
from spatialclust.contract.layers import Layer, Raster
from spatialclust.contract.model import MAP_SIZE, Finding, Plot, Table
from spatialclust.contract.run import Run
from spatialclust.errors import counted
from spatialclust.nodes.model import Nodes
from spatialclust.result import Result
from spatialclust.tasks.interpolate.grid import Grid
from spatialclust.tasks.interpolate.samples import Samples
from spatialclust.tasks.interpolate.validation import Validation


@dataclass(frozen=True, eq=False, repr=False)
class Interpolation(Result):
    """What `interpolate` gives.

    Attributes
    ----------
    prediction : ndarray
        A value for each point, in row order; or for a grid, rows from north to south.
    uncertainty : ndarray
        The standard deviation of each prediction's error, scaled to agree with the held-out errors.
    targets : Nodes or Grid
        The points, or the grid, whose `x` and `y` are its cells' edges.
    """

    value: str
    method: str
    targets: Nodes | Grid
    prediction: Floats
    uncertainty: Floats
    samples: Samples
    validation: Validation
    run: Run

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
    def finding(self) -> Finding:
        where = counted(self.prediction.size, "cell" if isinstance(self.targets, Grid) else "point")
        how = "Kriged" if self.method == "kriging" else "Interpolated"
        best = self.table.iloc[self.validation.winner]
        choice = f"The model with {self.model} cut the global one's error by {1 - best['ratio']:.0%}."
        if self.model == "global":
            choice = "No regional model clearly won." if len(self.validation.models) > 1 else "No regions were tried."
        return Finding(
            f"{how} {self.value} at {where} from {counted(len(self.samples), 'location')}, with an error (RMSE) of "
            f"{best['rmse']:.4g} on {len(self.validation.rows):,} held-out values.",
            [choice],
            facts={"model": self.model, "shape": self.prediction.shape},
        )

    @property
    def tables(self) -> Mapping[str, Table]:
        key = "ratio is to the global model's RMSE; lead is over it, in standard errors. Learned regions need 2."
        return {"validation": Table("Held-out errors", self.table, key if len(self.table) > 1 else "")}

    @property
    def layers(self) -> Mapping[str, Layer | Raster]:
        values, targets = {"prediction": self.prediction, "uncertainty": self.uncertainty}, self.targets
        if isinstance(targets, Grid):
            return {"nodes": Raster(values, targets.transform, targets.crs)}
        return {"nodes": node_layer(targets, values)}

    @property
    def plots(self) -> Mapping[str, Plot]:
        from spatialclust.tasks.interpolate.plots import surface_map, validation_plot

        surface, known = partial(surface_map, self.samples.nodes, self.targets), self.samples.values
        shown = np.clip(self.prediction, known.min(), known.max())  # a wild value must not take the colours
        title = f"Predicted {self.value}, with {'a global model' if self.model == 'global' else self.model}"
        doubt = f"Uncertainty of {self.value}", "Standard deviation of the error"
        return {
            "map": Plot(partial(surface, shown, "viridis", title, self.value), "The prediction.", MAP_SIZE),
            "uncertainty": Plot(partial(surface, self.uncertainty, "magma_r", *doubt), "Its uncertainty.", MAP_SIZE),
            "validation": Plot(
                partial(validation_plot, self.held_out, self.model, self.value), "Predictions of held-out values."
            ),
        }
