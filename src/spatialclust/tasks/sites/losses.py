"""What dropping a site loses, in the measured units: its estimates are compared with values that they have not seen."""

import numpy as np
import pandas as pd

from spatialclust.arrays import Floats, Ints
from spatialclust.tasks.sites.correlations import paired
from spatialclust.tasks.sites.estimates import Regression
from spatialclust.tasks.sites.network import Network
from spatialclust.tasks.sites.records import Anomalies
from spatialclust.work import blocks, steps

LOSSES = ["skill", "rmse", "maxima_bias", "maxima_bias_pct"]
SPELL = 10  # times that a maximum is taken over, in series without seasons
_BLOCK = 2**21  # cells


def losses(network: Network, earlier: Anomalies, cut: int, kept: Ints, sites: Ints) -> pd.DataFrame:
    """The `LOSSES` of these sites over the times from `cut`, when the climate and the weights come from before it."""
    records = network.records
    assert records is not None
    times, table = records.series.index[cut:], np.empty((len(sites), len(LOSSES)))
    spells = times.year.to_numpy() if records.seasonal else np.arange(len(times)) // SPELL
    starts = np.flatnonzero(np.diff(spells, prepend=-1))
    regression = Regression.fit(earlier.scores[:, :cut], network.points, kept)
    for start, stop in steps("Testing the estimates", blocks(len(sites), _BLOCK // len(times))):
        rows = sites[start:stop]
        scores, places = regression.estimate(earlier.scores[:, cut:], rows), np.arange(len(rows))
        skill = paired(np.vstack([scores, earlier.scores[rows, cut:]]), places, places + len(rows))
        estimates, measured = records.restored(scores, earlier, rows, times), records.measured(rows, slice(cut, None))
        gaps = np.isnan(estimates) | np.isnan(measured)
        estimates[gaps] = measured[gaps] = np.nan
        estimated_peaks, peaks = (np.fmax.reduceat(each, starts, axis=1) for each in (estimates, measured))
        bias, usual = _mean(estimated_peaks - peaks), _mean(peaks)
        share = bias / np.where((usual > 0) & records.never_negative, usual, np.nan)
        table[start:stop] = np.column_stack([skill, np.sqrt(_mean((estimates - measured) ** 2)), bias, 100 * share])
    return pd.DataFrame(table, sites, LOSSES)


def _mean(values: Floats) -> Floats:
    """Of each row's values. NaN where it has none."""
    count = np.count_nonzero(~np.isnan(values), axis=1)
    return np.asarray(np.nansum(values, axis=1) / np.where(count > 0, count, np.nan))
