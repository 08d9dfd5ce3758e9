"""Made-up fields on a square of 1,000 units, whose truth is known."""

import numpy as np
import pandas as pd
import rasterio
from scipy.spatial.distance import cdist


def smooth(x, y):
    return 50 + 10 * np.sin(x / 200) * np.cos(y / 300)


def survey(n=150, seed=0, noise=0.5, step=0.0):
    x, y, error = np.random.default_rng(seed).uniform([0, 0, -1], [1000, 1000, 1], (n, 3)).T
    return pd.DataFrame({"x": x, "y": y, "v": smooth(x, y) + noise * error + step * (x > 500)})


def simulated(points, length, nugget, seed, count=None):
    """Gaussian values with an exponential covariance of sill 1, and a nugget."""
    factor = np.linalg.cholesky(np.exp(-cdist(points, points) / length) + nugget * np.eye(len(points)))
    return factor @ np.random.default_rng(seed).normal(size=(len(points), count) if count else len(points))


def hills(x, y):
    return 300 + 100 * np.sin(x / 23) * np.sin(y / 31)


def write_raster(path, cells, west, north, size, **options):
    transform = rasterio.Affine(size, 0, west, 0, -size, north)
    with rasterio.open(
        path, "w", "GTiff", *cells.shape[::-1], 1, transform=transform, dtype=cells.dtype, **options
    ) as f:
        f.write(cells, 1)
    return path
