"""The drift: the part of a value that follows covariates and regions, and not the distance to other nodes."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from spatialclust.arrays import Floats
from spatialclust.tasks.interpolate.model.transform import Transform

_LEEWAY = 0.25  # of a covariate's range at the nodes: past that, a slope is not followed
_MOST_CLASSES = 30


@dataclass(frozen=True)
class Slope:
    """A covariate that is an amount: transformed, held near the range that the nodes have, and standardised."""

    covariate: int
    transform: Transform
    low: float
    high: float
    mean: float
    deviation: float

    @classmethod
    def of(cls, covariate: int, amounts: Floats, transform: Transform) -> Slope:
        """For the amounts at the nodes."""
        even = transform(amounts)
        leeway = _LEEWAY * np.ptp(even)
        low, high = transform.back(np.array([even.min() - leeway, even.max() + leeway]))
        return cls(covariate, transform, float(low), float(high), float(even.mean()), float(even.std()))

    def columns(self, covariates: Floats) -> Floats:
        """One column."""
        amounts = np.clip(covariates[:, [self.covariate]], self.low, self.high)
        return (self.transform(amounts) - self.mean) / self.deviation


@dataclass(frozen=True)
class Classes:
    """A covariate that is a class, such as a type of rock. Each of the commoner classes has a level."""

    covariate: int
    codes: tuple[float, ...]

    @classmethod
    def of(cls, covariate: int, codes: Floats) -> Classes:
        """For the codes at the nodes."""
        found, counts = np.unique(codes, return_counts=True)
        return cls(covariate, tuple(found[np.argsort(-counts, kind="stable")[:_MOST_CLASSES]]))

    def columns(self, covariates: Floats) -> Floats:
        """A column of 0 and 1 for each class."""
        return np.asarray(covariates[:, [self.covariate]] == self.codes, dtype=np.float64)


@dataclass(frozen=True)
class Drift:
    """A constant, and a term for each covariate in use."""

    slopes: tuple[Slope, ...] = ()
    classes: tuple[Classes, ...] = ()

    @classmethod
    def of(cls, covariates: Floats, categorical: tuple[bool, ...]) -> Drift:
        """With every covariate that varies."""
        varying = [(number, column) for number, column in enumerate(covariates.T) if np.ptp(column)]
        return cls(
            tuple(Slope.of(number, column, Transform()) for number, column in varying if not categorical[number]),
            tuple(Classes.of(number, column) for number, column in varying if categorical[number]),
        )

    @property
    def covariates(self) -> list[int]:
        """The numbers of those in use."""
        return [term.covariate for term in self.slopes] + [term.covariate for term in self.classes]

    def without(self, covariate: int) -> Drift:
        """The drift with one covariate less."""
        return Drift(
            tuple(term for term in self.slopes if term.covariate != covariate),
            tuple(term for term in self.classes if term.covariate != covariate),
        )

    def having(self, slope: Slope) -> Drift:
        """The drift with another form of one covariate."""
        return Drift(tuple(slope if term.covariate == slope.covariate else term for term in self.slopes), self.classes)

    def design(self, covariates: Floats) -> Floats:
        """The columns to regress on: first the slopes', then the classes', and last the constant."""
        terms: list[Slope | Classes] = [*self.slopes, *self.classes]
        return np.hstack([*(term.columns(covariates) for term in terms), np.ones((len(covariates), 1))])
