"""Make soil.tif: three made-up soil properties round a lake with islets, in 30 m cells."""

from pathlib import Path

import numpy as np
import rasterio
from scipy.ndimage import gaussian_filter

HEIGHT, WIDTH = 120, 160
rng = np.random.default_rng(4)


def smooth(width: float) -> np.ndarray:
    field = gaussian_filter(rng.normal(size=(HEIGHT, WIDTH)), width)
    return field / field.std()


y, x = np.mgrid[:HEIGHT, :WIDTH]
y, x = y + 5 * smooth(10), x + 5 * smooth(10)
seeds = np.array([(20, 20), (85, 10), (140, 35), (130, 100), (70, 110), (15, 85)])
unit = np.hypot(x[..., None] - seeds[:, 0], y[..., None] - seeds[:, 1]).argmin(axis=2)
means = {"clay": [14, 24, 36, 29, 19, 33], "ph": [5.3, 6.8, 7.3, 5.9, 7.1, 6.1], "carbon": [4, 2, 3.1, 5.2, 3.9, 1.8]}
bands = np.array([np.take(own, unit) + 0.3 * np.std(own) * (smooth(5) + smooth(0.5)) for own in means.values()])
stored = np.round(10 * bands).clip(1).astype(np.int16)
stored[:, (np.hypot((x - 78) / 36, (y - 60) / 22) < 1) & (smooth(1.5) < 1.9)] = -9999

place = {"crs": 32633, "transform": rasterio.Affine(30, 0, 500_000, 0, -30, 5_800_000)}
form = {"dtype": "int16", "nodata": -9999, "compress": "deflate", "predictor": 2}
with rasterio.open(Path(__file__).with_name("soil.tif"), "w", "GTiff", WIDTH, HEIGHT, 3, **place, **form) as file:
    file.write(stored)
    file.descriptions, file.scales = tuple(means), (0.1,) * 3
