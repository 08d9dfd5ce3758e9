"""Samples: the input's rows, reduced to one for each location that has a value."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from spatialclust.arrays import Floats, Ints
from spatialclust.errors import InputError, counted
from spatialclust.nodes.model import Nodes
from spatialclust.tasks.interpolate.model.survey import Locations, Survey
from spatialclust.tasks.positions import positions

_FEWEST = 4
_LENDERS = 6  # nodes that a missing covariate is taken from


@dataclass(frozen=True, eq=False)
class Samples:
    """`nodes` has a row for each of the survey's places. `n_rows` is the number of input rows that went into them."""

    nodes: Nodes
    survey: Survey
    n_rows: int

    @classmethod
    def of(
        cls, nodes: Nodes, values: Floats, covariates: Floats, categorical: tuple[bool, ...], zones: Ints
    ) -> Samples:
        """Values at one location are averaged, so that no fold holds out one of them and keeps another."""
        points, rows = positions(nodes), np.flatnonzero(nodes.located & ~np.isnan(values))
        rows = rows[np.lexsort([*covariates[rows].T, zones[rows], values[rows], *points[rows].T])]
        starts = np.flatnonzero(np.diff(points[rows], axis=0, prepend=np.inf).any(axis=1))
        if len(starts) < _FEWEST:
            raise InputError(
                f"There is a value at only {counted(len(starts), 'location')}. Interpolation needs {_FEWEST} or more."
            )
        middle = rows[starts + np.diff(starts, append=len(rows)) // 2]
        known = np.where(categorical, covariates[middle], _means(covariates[rows], starts))
        places = Locations(points[middle], known, zones[middle])
        survey = Survey(places, _means(values[rows], starts), np.arange(len(middle)), categorical)
        return cls(nodes.take(middle), survey, len(rows))

    def __len__(self) -> int:
        return len(self.survey)

    def filled(self) -> Samples:
        """With each missing covariate taken from the nearest nodes that have it: their mean, or the nearest class."""
        survey, covariates = self.survey, self.survey.places.covariates.copy()
        for column, categorical in zip(covariates.T, survey.categorical, strict=True):
            if (missing := np.isnan(column)).any():
                near = survey.take(~missing).nearest(survey.points[missing], 1 if categorical else _LENDERS)[1]
                column[missing] = column[~missing][near].mean(axis=1)
        return replace(self, survey=replace(survey, places=replace(survey.places, covariates=covariates)))


def _means(values: Floats, starts: Ints) -> Floats:
    """Of each run of rows, leaving out NaN."""
    known = ~np.isnan(values)
    with np.errstate(invalid="ignore"):
        return np.asarray(np.add.reduceat(np.where(known, values, 0), starts) / np.add.reduceat(known * 1, starts))
