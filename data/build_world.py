"""Rebuild the world's outline that maps are drawn over. README.md, beside this file, says how to get the source."""

import argparse
from pathlib import Path

import geopandas as gpd
import numpy as np
import shapely

from spatialclust.datasets.world import FILE, STEP
from spatialclust.geometry.globe import polygons_of, sheet

TOLERANCE = 0.008  # degrees: under a kilometre, which is less than the source's own error
SMALLEST_LAKE = 0.15  # square degrees; smaller ones only speckle a map


def without_small_lakes(land: shapely.Polygon) -> shapely.Polygon:
    return shapely.Polygon(
        land.exterior, [ring for ring in land.interiors if shapely.Polygon(ring).area > SMALLEST_LAKE]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("land", type=Path, help="Natural Earth's ne_10m_land.shp")
    source = gpd.read_file(parser.parse_args().land).geometry.make_valid()
    land = shapely.union_all(polygons_of(source.to_numpy())[0]) & sheet(-180)
    land = shapely.union_all([without_small_lakes(part) for part in land.geoms])
    parts, _ = polygons_of(np.array([shapely.set_precision(land.simplify(TOLERANCE), STEP)]))
    _, xy, (rings, polygons) = shapely.to_ragged_array(parts)
    steps = np.diff(np.round(xy / STEP).astype(np.int32).T, prepend=0)
    np.savez_compressed(FILE, steps=steps.astype(np.int32), rings=rings, polygons=polygons)


if __name__ == "__main__":
    main()
