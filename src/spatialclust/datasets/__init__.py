"""Example data that come with the package. NOTICE.md, beside this file, has their source and licence."""

from pathlib import Path

import numpy as np
import pandas as pd

__all__ = ["classic", "us_rainfall"]


def us_rainfall() -> Path:
    """The CSV file of April 1948's rainfall at 5,906 gauges in the contiguous United States (Johns et al. 2003).

    Its columns are `id`, `lon`, `lat`, the month's total `rain_mm`, and that total's `anomaly`.

    Examples
    --------
    >>> pd.read_csv(us_rainfall()).columns.tolist()
    ['id', 'lon', 'lat', 'rain_mm', 'anomaly']
    """
    return Path(__file__).with_name("us_rainfall.csv")


def classic() -> pd.DataFrame:
    """The method's classic example: 30 random nodes, whose two variables `a` and `b` are pure noise.

    x is uniform on 2,000 to 3,000, y on 5,000 to 10,000, and each variable on 0 to 1. The seed is fixed.

    Examples
    --------
    >>> classic().shape
    (30, 5)
    """
    x, y, a, b = np.random.default_rng(0).uniform([2000, 5000, 0, 0], [3000, 10000, 1, 1], (30, 4)).T
    ids = [f"N{i:02}" for i in range(30)]
    return pd.DataFrame({"id": ids, "x": x.round(1), "y": y.round(1), "a": a.round(3), "b": b.round(3)})
