"""Zones: the clusters of a raster's cells, as polygons and as areas."""

import numpy as np

from spatialclust.arrays import Floats, Ints, Shapes, totals
from spatialclust.geometry.grid import Grid
from spatialclust.work import blocks


def zone_shapes(grid: Grid, labels: Ints, k: int) -> Shapes:
    """Each cluster's cells as one geometry, which follows their sides and has holes where there are no data."""
    import shapely
    from rasterio.features import shapes

    zones = labels.reshape(grid.shape).astype(np.int32)
    pieces: list[list[shapely.Polygon]] = [[] for _ in range(k)]
    # Traced in columns and rows, and placed afterwards, so that two zones' shared corners are exactly the same.
    for outline, zone in shapes(zones, mask=zones >= 0, connectivity=4):
        shell, *holes = (grid.points(*np.array(ring).T) for ring in outline["coordinates"])
        pieces[int(zone)].append(shapely.Polygon(shell, holes))
    return np.array([own[0] if len(own) == 1 else shapely.MultiPolygon(own) for own in pieces], dtype=object)


def zone_areas(grid: Grid, labels: Ints, k: int) -> Floats:
    """Each cluster's area, in the units of `Grid.row_areas`."""
    assert grid.row_areas is not None
    zones, width, areas = labels.reshape(grid.shape), grid.shape[1], np.zeros(k + 1)
    for start, stop in blocks(len(zones), 2**18 // width):
        areas += totals(zones[start:stop].ravel() + 1, grid.row_areas[start:stop].repeat(width), k + 1)
    return areas[1:]
