"""Cross-validation of whole models: regions, variograms and levels are all fitted anew inside each fold."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from spatialclust.arrays import Floats, Ints
from spatialclust.tasks.interpolate.models import Model
from spatialclust.tasks.interpolate.samples import Samples
from spatialclust.work import steps

FOLDS = 10
_LARGEST_FOLD = 500
_ENOUGH = 400  # held-out values, after which the folds stop unless a regional model is ahead


@dataclass(frozen=True, eq=False)
class Validation:
    """Held-out `predictions` and `variances`, a row for each model. The first model is the global one."""

    models: Sequence[Model]
    rows: Ints
    folds: Ints
    observed: Floats
    predictions: Floats
    variances: Floats

    @property
    def squared_errors(self) -> Floats:
        """For each model and held-out value."""
        return (self.predictions - self.observed) ** 2

    @property
    def leads(self) -> Floats:
        """By how many standard errors each model's mean squared error is below the global one's."""
        gains = self.squared_errors[0] - self.squared_errors
        errors = gains.std(axis=1, ddof=1) / np.sqrt(gains.shape[1])
        return np.asarray(np.divide(gains.mean(axis=1), errors, out=np.zeros(len(gains)), where=errors > 0))

    @property
    def winner(self) -> int:
        """The best of the models that beat the global one by their margin, or else the global one."""
        clear = self.leads > [model.margin for model in self.models]
        return int(np.where(clear, self.squared_errors.mean(axis=1), np.inf).argmin())

    def inflation(self, model: int) -> float:
        """The factor that brings a model's variances into line with its held-out errors."""
        claimed = self.variances[model].mean()
        return float(self.squared_errors[model].mean() / claimed) if claimed > 0 else 1.0

    def table(self) -> pd.DataFrame:
        """A row for each model."""
        rmse = np.sqrt(self.squared_errors.mean(axis=1))
        columns = {
            "model": [model.name for model in self.models],
            "rmse": rmse,
            "mae": np.sqrt(self.squared_errors).mean(axis=1),
            "ratio": rmse / rmse[0] if rmse[0] > 0 else np.ones(len(rmse)),
            "lead": self.leads,
            "chosen": np.arange(len(rmse)) == self.winner,
        }
        return pd.DataFrame(columns)


def cross_validate(samples: Samples, models: Sequence[Model], seed: int) -> Validation:
    """Hold out a tenth of the locations at a time. The folds depend on the locations and the seed, not the values."""
    shuffled = np.random.default_rng(seed).permutation(len(samples))[: FOLDS * _LARGEST_FOLD]
    folds = np.array_split(shuffled, min(FOLDS, len(samples)))
    numbers = np.repeat(np.arange(len(folds)), [len(fold) for fold in folds])
    found = np.empty((len(models), 2, 0))
    for fold in steps("Cross-validating", folds):
        training, targets = samples.without(fold), samples.survey.points[fold]
        found = np.dstack([found, [model.predict(training, targets, samples.zones[fold]) for model in models]])
        rows = shuffled[: found.shape[2]]
        validation = Validation(models, rows, numbers[: len(rows)], samples.values[rows], found[:, 0], found[:, 1])
        if len(rows) >= _ENOUGH and validation.leads.max() <= 0:
            break
    return validation
