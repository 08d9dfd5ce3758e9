"""The sites' series, screened: without wild values, and knowing which gauges have closed.

Series can be most of the memory, so they are read a block of sites at a time, and anomalies are held as float32.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from spatialclust.arrays import Bools, Floats, Ints
from spatialclust.nodes.seasons import is_seasonal
from spatialclust.work import blocks, in_parallel

_BLOCK = 2**19  # cells
_WILD = 3.0  # times the reach of a record's own extremes, and of its neighbours' values at that time
_NEIGHBOURS = 6
_FEWEST = 3  # values of a season; from two, every anomaly is ±0.707
_SAMPLE = 60  # values of a calendar month that its median is taken from
_LONGEST_SILENCE = pd.Timedelta(days=730)


@dataclass(frozen=True, eq=False)
class Anomalies:
    """`scores` is sites × times: the values less `means`, over `spreads`. Those are sites × seasons."""

    scores: Floats
    means: Floats
    spreads: Floats


@dataclass(frozen=True, eq=False)
class Records:
    """Site i is column `columns[i]` of the `series`. `wild` lists the site and the time of each wild value."""

    series: pd.DataFrame
    columns: Ints
    wild: Ints

    @classmethod
    def screened(cls, series: pd.DataFrame, columns: Ints, points: Floats) -> Records:
        """Find the wild values: those far beyond their own record's extremes, which the neighbours do not share."""
        raw = cls(series, columns, np.empty((0, 2), dtype=np.intp))
        found = in_parallel("Screening the series", raw._suspects, raw.blocks())
        centres, reaches, suspects = (np.concatenate(parts) for parts in zip(*found, strict=True))
        sites, times = suspects.T
        near = KDTree(points).query(points[sites], range(1, min(_NEIGHBOURS + 1, len(points)) + 1))[1]
        near = np.column_stack([sites, near])
        departures = raw._values[times[:, None], columns[near]] - centres[near, raw.seasons[times, None]]
        side = (departures[:, :1] < 0).astype(np.intp)
        excess = np.nan_to_num(departures / reaches[near, side] * (1 - 2 * side))
        others = np.sort(np.where(near == sites[:, None], 0, excess), axis=1)
        # The second of the neighbours, since one fault can strike two gauges at once.
        return cls(series, columns, suspects[excess[:, 0] > _WILD * others[:, -2]])

    def __len__(self) -> int:
        return len(self.columns)

    @cached_property
    def _values(self) -> Floats:
        return np.asarray(self.series)

    @cached_property
    def seasonal(self) -> bool:
        """Whether the series have seasons."""
        return is_seasonal(self.series.index)

    @cached_property
    def seasons(self) -> Ints:
        """Each time's season."""
        return self.seasons_of(self.series.index)

    def seasons_of(self, times: pd.Index) -> Ints:
        """The calendar month from 0, or 0 throughout for series without seasons."""
        return np.asarray(times.month - 1 if self.seasonal else np.zeros(len(times)), dtype=np.intp)

    def blocks(self, sites: Ints | None = None) -> list[Ints]:
        """Sites in groups that are cheap to hold."""
        sites = np.arange(len(self)) if sites is None else sites
        return [sites[start:stop] for start, stop in blocks(len(sites), _BLOCK // len(self.series))]

    def measured(self, sites: Ints, times: slice = slice(None)) -> Floats:
        """Sites × times in the measured units, with a gap for each wild value. The sites are in rising order."""
        values = np.ascontiguousarray(self._values.T[self.columns[sites], times], dtype=np.float64)
        start, stop, _ = times.indices(len(self.series))
        site, time = self.wild.T
        within = np.isin(site, sites) & (time >= start) & (time < stop)
        values[np.searchsorted(sites, site[within]), time[within] - start] = np.nan
        return values

    def restored(self, scores: Floats, climate: Anomalies, sites: Ints, times: pd.Index) -> Floats:
        """These sites' anomalies in the measured units. What was never negative is not estimated to be."""
        cells = np.ix_(sites, self.seasons_of(times))
        values = climate.means[cells] + climate.spreads[cells] * scores
        return np.asarray(np.maximum(values, 0) if self.never_negative else values)

    @cached_property
    def never_negative(self) -> bool:
        """Whether no value is below zero, but for wild ones."""
        wild = self._values[self.wild[:, 1], self.columns[self.wild[:, 0]]]
        return bool((self._values < 0).sum(axis=0)[self.columns].sum() == np.count_nonzero(wild < 0))

    def anomalies(self, known: int | None = None) -> Anomalies:
        """From the climate of the first `known` times, or of all where those are too few, as at a gauge that is new.

        A season that never varies gives 0, and one with under three values NaN.
        """
        shape = len(self), 12 if self.seasonal else 1
        made = Anomalies(np.empty((len(self), len(self.series)), np.float32), np.empty(shape), np.empty(shape))

        def fill(sites: Ints) -> None:
            values = self.measured(sites)
            climate = _climate(values[:, :known], self.seasons[:known], shape[1])
            if known is not None and np.isnan(climate).any():
                climate = np.where(np.isnan(climate), _climate(values, self.seasons, shape[1]), climate)
            made.means[sites], made.spreads[sites] = means, spreads = climate
            values -= means.take(self.seasons, axis=1)
            made.scores[sites] = values / np.where(spreads == 0, np.inf, spreads).take(self.seasons, axis=1)

        in_parallel("Finding anomalies", fill, self.blocks())
        return made

    @cached_property
    def last(self) -> Ints:
        """The position of each site's last value, or -1."""
        reported = ~np.isnan(self._values[::-1])
        return np.where(reported.any(axis=0), len(self.series) - 1 - reported.argmax(axis=0), -1)[self.columns]

    @cached_property
    def missing(self) -> Floats:
        """The share of the times at which each site has no value."""
        return np.asarray(np.isnan(self._values).mean(axis=0)[self.columns])

    @cached_property
    def varied(self) -> Bools:
        """Which sites have two different values. An empty or a stuck record says nothing."""
        return np.asarray(np.fmax.reduce(self._values, axis=0) > np.fmin.reduce(self._values, axis=0))[self.columns]

    @cached_property
    def closed(self) -> Bools:
        """Which sites have records, but have been silent for two years, or for a fifth of a shorter series.

        Silence is counted up to when nearly all records have ended, so that a stray late date closes no one.
        """
        end = int(np.quantile(self.last[self.last >= 0], 0.98, method="higher"))
        times: Any = self.series.index
        if isinstance(times, pd.DatetimeIndex):
            long = times[end] - times[self.last] >= min(_LONGEST_SILENCE, (times[end] - times[0]) / 5)
        else:
            long = end - self.last >= end / 10
        return np.asarray((self.last >= 0) & long & (end - self.last >= 3))

    def _suspects(self, sites: Ints) -> tuple[Floats, Floats, Ints]:
        """Each season's median, how far each record's extremes reach above and below it, and the cells far beyond."""
        values = self.measured(sites)
        centres = np.zeros((len(sites), 12))
        for season in np.unique(self.seasons):
            times = np.flatnonzero(self.seasons == season)
            sample = np.sort(values[:, times[:: 1 + len(times) // _SAMPLE]], axis=1)
            centres[:, season] = _ranked(sample, np.count_nonzero(~np.isnan(sample), axis=1) // 2)
        values -= centres.take(self.seasons, axis=1)
        ordered, counts = np.sort(values.astype(np.float32), axis=1), np.count_nonzero(~np.isnan(values), axis=1)
        depth = np.clip(counts // 25, 2, 15)  # so many of the furthest values may all be wild
        reaches = np.column_stack([_ranked(ordered, counts - 1 - depth), -_ranked(ordered, depth)]).astype(np.float64)
        # Rain has no low side, and a record of a few values no extremes.
        reaches = np.maximum(reaches, reaches.max(axis=1, keepdims=True) / 2)
        reaches[~(reaches > 0) | (counts < 20)[:, None]] = np.inf
        site, time = np.nonzero((values > _WILD * reaches[:, :1]) | (values < -_WILD * reaches[:, 1:]))
        return centres, reaches, np.column_stack([sites[site], time])


def _climate(values: Floats, seasons: Ints, count: int) -> Floats:
    """The means and the standard deviations of sites × times, each as sites × seasons."""
    gaps, member = np.isnan(values), np.eye(count)[seasons]
    counts = ~gaps @ member
    counts[counts < _FEWEST] = np.nan
    means = np.where(gaps, 0, values) @ member / counts
    squares = np.where(gaps, 0, values - np.nan_to_num(means).take(seasons, axis=1)) ** 2 @ member
    spreads = np.sqrt(squares / (counts - 1))
    return np.stack([means, np.where(spreads <= 1e-12 * np.abs(means), 0, spreads)])


def _ranked(ordered: Floats, places: Ints) -> Floats:
    return np.asarray(ordered[np.arange(len(ordered)), np.clip(places, 0, ordered.shape[1] - 1)])
