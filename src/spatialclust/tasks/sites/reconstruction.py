"""The dropped sites' series in the measured units: anomalies are estimated, and the seasons put back."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from spatialclust.arrays import Ints
from spatialclust.errors import InputError
from spatialclust.nodes.model import Nodes
from spatialclust.nodes.series import with_series
from spatialclust.tasks.sites.estimates import Regression
from spatialclust.tasks.sites.network import Network


def reconstruct(network: Network, kept: Ints, source: Any) -> pd.DataFrame:
    """At the times of the network's own series, or of new ones from the `source`."""
    records = network.records
    assert records is not None
    climate, times = records.anomalies(), records.series.index
    observed = climate.scores
    if source is not None:
        new = _new_series(network.nodes, network.order[kept], source)
        times, observed = new.index, np.full((len(records), len(new)), np.nan, dtype=np.float32)
        cells = np.ix_(kept, records.seasons_of(times))
        spreads = np.where(climate.spreads[cells] == 0, np.inf, climate.spreads[cells])
        observed[kept] = (new.to_numpy().T - climate.means[cells]) / spreads
    regression = Regression.fit(climate.scores, network.points, kept)
    estimates = np.full((len(network.nodes), len(times)), np.nan)
    for sites in records.blocks(np.setdiff1d(np.arange(len(records)), kept)):
        estimates[network.order[sites]] = records.restored(regression.estimate(observed, sites), climate, sites, times)
    dropped = np.setdiff1d(np.arange(len(estimates)), network.order[kept])
    return pd.DataFrame(estimates[dropped].T, times, records.series.columns[dropped], copy=False)


def _new_series(nodes: Nodes, rows: Ints, source: Any) -> pd.DataFrame:
    named = replace(nodes, table=pd.DataFrame({"id": nodes.ids}), id_column="id", series=None)
    new = with_series(named.take(rows), source).series
    assert new is not None
    assert nodes.series is not None
    if isinstance(new.index, pd.DatetimeIndex) != isinstance(nodes.series.index, pd.DatetimeIndex):
        raise InputError("Of the old and the new series, only one has dates. Write the times alike in both.")
    return new
