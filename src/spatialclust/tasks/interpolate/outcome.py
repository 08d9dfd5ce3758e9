"""Interpolation: the predictions, their model, and how it was chosen."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from spatialclust.arrays import Floats, Ints
from spatialclust.contract.layers import Layer, LazyLayers, Ramp, Raster
from spatialclust.contract.model import MAP_SIZE, Finding, Plot, Table
from spatialclust.contract.run import Run
from spatialclust.errors import InputError, counted, number
from spatialclust.nodes.model import Nodes
from spatialclust.regions.colours import AMOUNTS, DOUBTS
from spatialclust.result import Result
from spatialclust.tasks.interpolate.fitted import Fitted
from spatialclust.tasks.interpolate.model.forecast import INTERVAL
from spatialclust.tasks.interpolate.predictions import Predictions
from spatialclust.tasks.interpolate.show import tables, words
from spatialclust.tasks.interpolate.where.grid import AlignedGrid

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_CAPTIONS = {
    "validation": "crps scores the whole forecast, and decides: lower is better. covered is the share within the 95% "
    "interval.\nratio is to the global rmse. lead is over the best model without regions, in standard errors.",
    "calibration": "stated is the uncertainty that the model gave, and should be near the real rmse. The thirds are of "
    "the predictions.",
    "variograms": "Sills are of the transformed value. range holds along bearing, and is ratio times that across it.",
    "drift": "slope is per unit of the transformed covariate. varies_by is its deviation from place to place.",
}


@dataclass(frozen=True, eq=False, repr=False)
class Interpolation(Result):
    """What `interpolate` gives.

    Its arrays have a value for each point or polygon, in row order; or for a grid, rows from north to south. They are
    NaN where there is no prediction.

    Attributes
    ----------
    value : str
        The column that was interpolated.
    targets : Nodes or AlignedGrid
        The points or polygons; or the grid, whose `x` and `y` are its cells' edges.
    tables : mapping of Table
        "validation" compares the models. For the chosen one, "calibration" has its errors by part of the map, and
        "variograms" and "drift" its parameters.
    plots : mapping of Plot
        "map", "uncertainty", "validation", "calibration", "regions" and "variogram".
    """

    value: str
    method: str
    targets: Nodes | AlignedGrid
    fitted: Fitted
    predictions: Predictions
    land: Any
    run: Run

    @property
    def prediction(self) -> Floats:
        """The expected value, which for a polygon is that of its average."""
        return np.asarray(self._moments[0])

    @property
    def uncertainty(self) -> Floats:
        """The standard deviation of each prediction's error."""
        return np.asarray(self._moments[1])

    @property
    def lower(self) -> Floats:
        """The lower end of the 95% interval, which need not be symmetric."""
        return np.asarray(self._interval[0])

    @property
    def upper(self) -> Floats:
        """The upper end of the 95% interval."""
        return np.asarray(self._interval[1])

    def quantiles(self, levels: ArrayLike) -> Floats:
        """The values that the truth is below with some probabilities.

        Parameters
        ----------
        levels : float or list of float
            Between 0 and 1. 0.5 gives the median.

        Returns
        -------
        ndarray
            Shaped as `prediction`. For a list, there is one such array for each level, along the first axis.

        Examples
        --------
        >>> import pandas as pd, spatialclust as sc
        >>> table = pd.DataFrame([(x, y, x + y) for x in range(5) for y in range(5)], columns=["x", "y", "rain"])
        >>> sc.interpolate(table, "rain", at=[[1.5, 2.5], [3, 1.5]]).quantiles([0.1, 0.5, 0.9]).shape
        (3, 2)
        """
        wanted = np.asarray(levels)
        if wanted.dtype.kind not in "if" or wanted.ndim > 1 or not ((wanted > 0) & (wanted < 1)).all():
            raise InputError(f"levels must be between 0 and 1, such as [0.05, 0.95], not {levels!r}.")
        found = self.predictions.quantiles(np.atleast_1d(wanted).astype(np.float64))
        return found if wanted.ndim else np.asarray(found[0])

    @property
    def model(self) -> str:
        """The name in `table` of the model that was used, such as "global", "local", "zones" or "8 regions"."""
        return self.fitted.validation.candidates[self.fitted.validation.winner].name

    @property
    def table(self) -> pd.DataFrame:
        """Each model's held-out `crps`, `rmse` and `mae`, the share `covered` by its intervals, and the choice."""
        return tables.competition(self.fitted.validation)

    @property
    def held_out(self) -> pd.DataFrame:
        """Each held-out location, with its fold, its observed value and every model's prediction of it."""
        found = self.fitted.validation
        x, y = self.fitted.nodes.xy[found.rows].T
        predictions = {each.name: row for each, row in zip(found.candidates, found.predictions, strict=True)}
        return pd.DataFrame({"x": x, "y": y, "fold": found.folds, "observed": found.observed, **predictions})

    @cached_property
    def finding(self) -> Finding:
        fitted, best = self.fitted, self.table.iloc[self.fitted.validation.winner]
        where = counted(len(self.predictions), self.predictions.noun)
        what = f"the average of {self.value} over" if self.predictions.noun == "polygon" else f"{self.value} at"
        headline = (
            f"Estimated {what} {where} from {counted(len(fitted.nodes), 'location')}. "
            f"At one unmeasured spot, the error is about {number(best['rmse'])}."
        )
        sentences = [
            f"That is the root mean square error on {len(fitted.validation.rows):,} values that were held out.",
            words.choice(fitted.validation),
            *words.covariates_used(fitted.model, fitted.covariates),
        ]
        facts = {
            "value": self.value,
            "method": self.method,
            "model": self.model,
            "transform": fitted.model.whole.transform.name,
            "shape": self.predictions.shape,
            **{name: float(best[name]) for name in ("crps", "rmse", "covered")},
        }
        return Finding(headline, sentences, [words.verdict(fitted.validation, self._calibration)], facts)

    @cached_property
    def tables(self) -> Mapping[str, Table]:
        model = self.fitted.model
        found = {
            "validation": ("Models, on held-out values", self.table),
            "calibration": ("Real and stated errors", self._calibration),
            "variograms": ("Variograms", tables.variograms(model, self._regions)),
        }
        if model.whole.drift.covariates:
            found["drift"] = "Covariates", tables.drift(model, self._regions, self.fitted.covariates)
        return {name: Table(title, rows, _CAPTIONS[name]) for name, (title, rows) in found.items()}

    @property
    def layers(self) -> Mapping[str, Layer | Raster]:
        """The predictions; and with a grid, the locations that were "measured"."""
        if isinstance(self.targets, AlignedGrid):
            return LazyLayers(nodes=self._layer, measured=self._measured_layer)
        return LazyLayers(nodes=self._layer)

    @property
    def plots(self) -> Mapping[str, Plot]:
        from spatialclust.tasks.interpolate.show import charts

        fitted, value = self.fitted, self.value
        surfaces = tables.surfaces(fitted.model, self._regions)
        return {
            "map": Plot(lambda ax: self._map(ax, "prediction"), "The best estimate at each place.", MAP_SIZE),
            "uncertainty": Plot(
                lambda ax: self._map(ax, "uncertainty"), "How far off the estimate is likely to be.", MAP_SIZE
            ),
            "validation": Plot(
                lambda ax: charts.held_out(ax, fitted.validation, value),
                "Each value was predicted by a model that had never seen it. A perfect one would lie on the line.",
            ),
            "calibration": Plot(
                lambda ax: charts.calibration(ax, self._calibration, value),
                "Where the two bars agree, the stated uncertainty can be trusted.",
            ),
            "regions": Plot(self._regions_map, "Where the rows of the tables lie.", MAP_SIZE),
            "variogram": Plot(
                lambda ax: charts.variograms(ax, surfaces, fitted.nodes, value),
                "How unlike two values are, by their distance. Dots are the data, and lines the model, which is "
                "fitted mostly to the short distances that predictions rest on.",
                MAP_SIZE if len(surfaces) > 2 else (8.5, 5.0),
            ),
        }

    def _layer(self) -> Layer | Raster:
        bands = {name: getattr(self, name) for name in ("prediction", "uncertainty", "lower", "upper")}
        ramp = Ramp.over("prediction", self.prediction, AMOUNTS)
        if isinstance(self.targets, AlignedGrid):
            return Raster(bands, self.targets.transform, self.targets.crs, ramp)
        from spatialclust.contract.features import node_layer

        return node_layer(self.targets, bands, ramp)

    def _measured_layer(self) -> Layer:
        from spatialclust.contract.features import node_layer

        nodes = self.fitted.nodes
        return node_layer(
            nodes, {"measured": nodes.numbers(self.value)}, Ramp.over("measured", self.prediction, AMOUNTS)
        )

    def _map(self, ax: Axes, band: str) -> None:
        from spatialclust.plot.figures import plain, put_title
        from spatialclust.tasks.interpolate.show.maps import draw_map

        title, label, colours = f"Estimated {plain(self.value)}", plain(self.value), AMOUNTS
        if band == "uncertainty":
            title, label, colours = f"Uncertainty of {label}", "Standard deviation of the error", DOUBTS
        values = getattr(self, band)
        draw_map(ax, self.fitted.nodes, self.targets, values, Ramp.over(band, values, colours), self.land, label)
        put_title(ax, title)

    def _regions_map(self, ax: Axes) -> None:
        from spatialclust.plot.figures import put_title
        from spatialclust.tasks.interpolate.show.maps import draw_regions

        nodes, rows = self.fitted.nodes, self.fitted.validation.rows
        parts = {name: rows[part] for name, part in tables.parts_of_the_map(nodes, rows)}
        draw_regions(ax, nodes, self._regions or parts, self.land)
        put_title(ax, "The model's regions" if self._regions else "The parts that were checked")

    @cached_property
    def _moments(self) -> Floats:
        return self.predictions.moments()

    @cached_property
    def _interval(self) -> Floats:
        return self.predictions.quantiles(INTERVAL)

    @cached_property
    def _regions(self) -> dict[str, Ints]:
        return tables.region_members(self.fitted.model, self.fitted.zones)

    @cached_property
    def _calibration(self) -> pd.DataFrame:
        return tables.calibration(self.fitted.validation, self.fitted.nodes, self._regions)
