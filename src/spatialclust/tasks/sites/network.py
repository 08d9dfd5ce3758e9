"""Network: the sites under review, in their order on the map, with their records and which of them still report."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from spatialclust.arrays import Bools, Floats, Ints
from spatialclust.errors import InputError, counted, listed, number
from spatialclust.nodes.model import Nodes
from spatialclust.nodes.times import label_times
from spatialclust.notes import Note
from spatialclust.regions.summary import node_names
from spatialclust.tasks.positions import positions
from spatialclust.tasks.sites.records import Records


@dataclass(frozen=True, eq=False)
class Network:
    """Site i is row `order[i]` of the nodes. `recorded` sites have values to be compared by.

    `closed` ones have stopped reporting, and the user has not asked for them.
    """

    nodes: Nodes
    order: Ints
    points: Floats
    records: Records | None
    recorded: Bools
    closed: Bools

    @classmethod
    def of(cls, nodes: Nodes, order: Ints, include_closed: bool, wanted: Ints | None = None) -> Network:
        """Screen the series, if there are any. `wanted` rows count as open, whatever their records say."""
        points, closed = np.nan_to_num(positions(nodes)[order]), np.zeros(len(order), dtype=np.bool_)
        if nodes.series is None:
            if include_closed:
                raise InputError("include_closed needs series, which show the gauges that have closed. Leave it out.")
            return cls(nodes, order, points, None, np.asarray(~np.isnan(nodes.values[order]).all(axis=1)), closed)
        records = Records.screened(nodes.series, order, points)
        if not records.varied.any():
            raise InputError("No site with coordinates has a series that varies, so none can be compared.")
        if not include_closed:
            closed = records.closed & ~np.isin(order, [] if wanted is None else wanted)
        return cls(nodes, order, points, records, records.varied, closed)

    @property
    def noun(self) -> str:
        """What the sites are called."""
        return "site" if self.records is None else "gauge"

    @cached_property
    def working(self) -> Bools:
        """Which sites make up today's network."""
        return self.recorded & ~self.closed

    def in_rows(self, values: Any) -> pd.Series:
        """A value for each row of the nodes, from one for each site."""
        return pd.Series(values).set_axis(self.order).reindex(range(len(self.nodes)))

    def names(self, sites: Ints) -> pd.Series:
        """The ids of some sites."""
        return node_names(self.nodes, self.order[sites])

    def statuses(self, working: Any) -> Any:
        """Each site's status, from those of the working ones."""
        return np.where(self.closed, "closed", np.where(self.recorded, working, "no record"))

    @cached_property
    def closures(self) -> pd.DataFrame:
        """Each closed gauge, with the time of its last value."""
        sites = np.flatnonzero(self.closed)
        last = [] if self.records is None else self._times[self.records.last[sites]]
        table = pd.DataFrame({"site": self.names(sites), "last_value": pd.Series(last, dtype="str")})
        return table.sort_values("site", ignore_index=True)

    @cached_property
    def wild_values(self) -> pd.DataFrame:
        """Each value that was left out as wild, the largest first."""
        assert self.records is not None
        sites, times = self.records.wild.T
        values = self.records.series.to_numpy()[times, self.order[sites]]
        table = pd.DataFrame({"site": self.names(sites), "time": self._times[times], "value": values})
        return table.sort_values("value", key=np.abs, ascending=False, kind="stable", ignore_index=True)

    def notes(self) -> list[str]:
        """On the closed gauges, the sites without records, and the wild values."""
        notes: list[str] = []
        if len(self.closures):
            names = listed(
                (f"{site} since {last}" for site, last in self.closures[["site", "last_value"]].to_numpy()), 5
            )
            gauges = counted(len(self.closures), "gauge no longer reports", "gauges no longer report")
            remedy = "To count such gauges as working, give --include-closed (include_closed=True)."
            notes.append(Note(f"{gauges}, and cannot be kept: {names}. {remedy}", "warning"))
        if len(empty := np.flatnonzero(~self.recorded)):
            notes.append(
                f"Left out {counted(len(empty), 'site')} with no record, or one that never varies: "
                f"{listed(self.nodes.labels(self.order[empty]), 3)}. "
                "To choose among places without records, use --add (add_sites)."
            )
        if self.records is not None and len(self.wild_values):
            site, time, value = self.wild_values.iloc[0]
            notes.append(
                f"Left out {counted(len(self.wild_values), 'wild value')}, far beyond the gauge's own extremes and "
                f"its neighbours' values, such as {number(value)} at {site} in {time}."
            )
        return notes

    @cached_property
    def _times(self) -> Any:
        assert self.records is not None
        return np.array(label_times(self.records.series.index), dtype=object)
