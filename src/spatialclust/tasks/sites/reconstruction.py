"""The dropped sites' series in the measured units: anomalies are estimated, and the seasons put back."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from spatialclust.arrays import Ints
from spatialclust.errors import InputError
from spatialclust.nodes.model import Nodes
from spatialclust.nodes.series import anomalies, climatology, with_series
from spatialclust.tasks.positions import positions
from spatialclust.tasks.sites.estimates import Estimator


def reconstruct(nodes: Nodes, kept: Ints, source: Any) -> pd.DataFrame:
    """At the times of the nodes' own series, or of new ones. What was never negative is not estimated to be."""
    history = nodes.series
    assert history is not None
    series, past = history, slice(len(history))
    if source is not None:
        series = pd.concat([history, _new_series(nodes, kept, source)])
    wanted = past if source is None else slice(len(history), None)
    scores, dropped = anomalies(series, past).to_numpy(), np.setdiff1d(np.arange(len(nodes)), kept)
    estimates = Estimator.fit(scores[past].T, positions(nodes), kept).estimate(scores[wanted, kept].T, dropped).T
    mean, spread = (table[wanted, dropped] for table in climatology(series, past))
    floor = 0 if history.min(axis=None) >= 0 else -np.inf
    return pd.DataFrame(np.maximum(mean + spread * estimates, floor), series.index[wanted], history.columns[dropped])


def _new_series(nodes: Nodes, kept: Ints, source: Any) -> pd.DataFrame:
    named = replace(nodes, table=pd.DataFrame({"id": nodes.ids}), id_column="id", series=None)
    new = with_series(named.take(kept), source).series
    assert new is not None
    assert nodes.series is not None
    if isinstance(new.index, pd.DatetimeIndex) != isinstance(nodes.series.index, pd.DatetimeIndex):
        raise InputError("Of the old and the new series, only one has dates. Write the times alike in both.")
    return new.reindex(columns=nodes.series.columns)
