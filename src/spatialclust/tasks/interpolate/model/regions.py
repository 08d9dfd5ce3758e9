"""Which regions a target belongs to: known zones exactly, and learned regions in part."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from spatialclust.arrays import Bools, Floats, Ints
from spatialclust.tasks.interpolate.model.kriging import NO_NODES, Field, krige
from spatialclust.tasks.interpolate.model.neighbourhood import Tiles
from spatialclust.tasks.interpolate.model.survey import Locations, Survey
from spatialclust.tasks.interpolate.model.variogram import Variogram

_VOTERS = 8
_BORDER_RANGE = 12  # in spacings of the nodes
_SHARPNESS = 1.5


class Regions(Protocol):
    """`labels` numbers each node's region from 0."""

    @property
    def labels(self) -> Ints: ...

    def shares(self, places: Locations, tiles: Tiles) -> tuple[Ints, Floats]:
        """For each place, a row of regions and its share in each. Region -1 stands for the survey as a whole."""


@dataclass(frozen=True, eq=False)
class KnownZones:
    """`zones` has each region's code. Nodes in no zone form a region too, but a target in none is not put there."""

    zones: Ints
    labels: Ints

    @classmethod
    def of(cls, survey: Survey) -> KnownZones:
        """The zones that have nodes."""
        return cls(*np.unique(survey.places.zones, return_inverse=True))

    def hold(self, places: Locations) -> Bools:
        """Which places are in one of the zones."""
        return (places.zones >= 0) & np.isin(places.zones, self.zones)

    def shares(self, places: Locations, tiles: Tiles) -> tuple[Ints, Floats]:
        """All of each place is in its own zone."""
        return np.where(self.hold(places), np.searchsorted(self.zones, places.zones), -1)[:, None], np.ones(
            (len(places), 1)
        )


@dataclass(frozen=True, eq=False)
class LearnedRegions:
    """Clusters of the nodes. Where a border runs between two nodes is not known, so it is blurred.

    Borders tend to run the way in which the `grain`, a variogram of the whole, reaches furthest.
    """

    survey: Survey
    labels: Ints
    grain: Variogram

    def shares(self, places: Locations, tiles: Tiles) -> tuple[Ints, Floats]:
        """Among the regions of the nearest nodes, by kriging each one's indicator and sharpening that.

        This follows the line of a border more closely than a vote of those nodes does.
        """
        distances, near = self.survey.nearest(places.points, _VOTERS + 1)
        regions = self.labels[near[:, :-1]]
        # A node's say fades before it leaves the nearest, so that the shares do not jump.
        says = np.minimum(5 * (1 - distances[:, :-1] / distances[:, -1:]), 1) + 1e-9
        shares, mixed = says.copy(), (regions != regions[:, :1]).any(axis=1)
        for region in np.unique(regions[mixed]):
            rows = mixed & (regions == region).any(axis=1)
            own = regions[rows] == region
            chance = self._chance(region, places.points[rows], tiles.of(rows))
            chance /= np.maximum((says[rows] * own).sum(axis=1), 1)
            shares[rows] *= np.where(own, chance[:, None], 1)
        return regions, shares / shares.sum(axis=1, keepdims=True)

    def _chance(self, region: int, points: Floats, tiles: Tiles) -> Floats:
        field = Field(self.survey, self.survey.points, (self.labels == region) - 0.5, self._variogram)
        indicator = krige(field, tiles, points, NO_NODES)[0]
        rise = np.clip(0.5 + _SHARPNESS * indicator, 1e-6, 1)
        return np.asarray(rise**2 * (3 - 2 * rise))

    @cached_property
    def _variogram(self) -> Variogram:
        """Borders are taken to be smooth lines, with a few nodes on the wrong side."""
        longest = _BORDER_RANGE * self.survey.spacing / self.grain.ratio**0.5
        return Variogram(longest, nugget=0.015, power=1.9, ratio=self.grain.ratio, bearing=self.grain.bearing)
