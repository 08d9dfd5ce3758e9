"""Made-up rasters for tests."""

import numpy as np
import rasterio

PLACE = rasterio.Affine(30, 0, 500_000, 0, -30, 5_200_000)


def save(
    path, bands, *, driver="GTiff", crs=32633, transform=PLACE, descriptions=None, scales=None, offsets=None, **more
):
    count, height, width = bands.shape
    with rasterio.open(path, "w", driver, width, height, count, crs, transform, bands.dtype, **more) as file:
        file.write(bands)
        for name, values in {"descriptions": descriptions, "scales": scales, "offsets": offsets}.items():
            if values:
                setattr(file, name, values)
    return path


def lake():
    """Two noisy bands with four true quarters, the quarters, and a lake that has an islet near each shore."""
    rows, columns = np.indices((24, 30))
    truth = 2 * (columns >= 15) + (rows >= 12)
    bands = np.array([truth // 2, truth % 2]) + np.random.default_rng(0).normal(0, 0.1, (2, 24, 30))
    water = (abs(rows - 11.5) < 5) & (abs(columns - 14.5) < 7)
    water[[8, 8, 15, 15], [9, 20, 9, 20]] = False
    return np.where(water, np.nan, bands).astype("float32"), np.where(water, -1, truth)
