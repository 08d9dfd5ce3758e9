import numpy as np
import pandas as pd
import pytest

import spatialclust as sc


@pytest.fixture(scope="session")
def gauges():
    """Sixty gauges in metres, wetter to the east. One has no coordinates."""
    random = np.random.default_rng(0)
    x, y = random.uniform(0, 50_000, (2, 60)) + np.array([[400_000], [100_000]])
    table = pd.DataFrame({"id": [f"{row:04}" for row in range(60)], "x": x, "y": y})
    table["rain"], table["slope"], table["snow"] = x / 500 + random.normal(0, 5, 60), *random.gamma(2, size=(2, 60))
    table.loc[7, ["x", "y"]] = np.nan
    return table


@pytest.fixture(scope="session")
def result(gauges):
    return sc.cluster(sc.read_nodes(gauges, crs=27700), 4, method="ward")
