"""A made-up network of rain gauges, for the tests of this folder."""

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist


def network(n=60, months=144, seed=0):
    """Sites, and seasonal rainfall whose correlation fades with distance."""
    rng = np.random.default_rng(seed)
    xy, times = rng.uniform(0, 1000, (n, 2)), pd.date_range("2000", periods=months, freq="MS")
    weather = rng.normal(size=(months, n)) @ np.linalg.cholesky(np.exp(-cdist(xy, xy) / 500)).T
    sites = pd.DataFrame({"id": [f"g{i}" for i in range(n)], "x": xy[:, 0], "y": xy[:, 1]})
    season = 200 + 80 * np.cos(times.month.to_numpy()[:, None] * np.pi / 6)
    return sites, pd.DataFrame(season + 15 * weather + rng.uniform(0, 99, n), times, sites["id"].tolist())


def anomalies(series, known):
    months = known.groupby(known.index.month)
    return (series - months.mean().loc[series.index.month].values) / months.std().loc[series.index.month].values


SITES, SERIES = network()
