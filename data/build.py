"""Rebuild the example data. README.md, beside this file, says how to get the two sources."""

import argparse
import zlib
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import rdata
import shapely
from scipy.spatial.distance import cdist

import spatialclust as sc
from spatialclust import datasets
from spatialclust.graph.ground import read_geometry

HERE = Path(__file__).parent
WEST, SOUTH, EAST, NORTH = 422_000, 74_000, 470_000, 116_000  # British National Grid
STRAIT = 3_600  # metres between the nearest gauges on opposite shores, at least
HILLS = [(456_500, 79_500, 220, 3_500), (448_500, 78_000, 200, 2_500), (442_000, 85_000, 180, 3_500)]
HILLS += [(458_000, 87_000, 110, 2_500), (425_000, 110_000, 100, 8_000), (463_000, 108_000, 110, 3_500)]


def us_rainfall(database: Path) -> pd.DataFrame:
    """The observed rows of USprecip, from R's lazy-load database."""
    start, length = rdata.read_rds(database.with_suffix(".rdx"))["variables"]["USprecip"]
    stored = zlib.decompress(database.read_bytes()[start + 4 : start + length])
    table = rdata.conversion.convert(rdata.parser.parse_data(stored, extension=".rds")).to_pandas()
    table = table.reset_index(drop=True).rename(index=lambda row: row + 1, columns={"raw": "rain_mm"})
    return table[table.infill == 1].drop(columns="infill").round({"anomaly": 3}).rename_axis("id").reset_index()


def coast(atlas: Path) -> shapely.Geometry:
    """Natural Earth's land around the Solent. The source has no CRS, and some invalid polygons."""
    corners = sc.read_nodes(pd.DataFrame({"x": [WEST, EAST], "y": [SOUTH, NORTH]}), crs=27700)
    land = read_geometry(gpd.read_file(atlas).set_crs(4326), corners)
    return land.simplify(5) & shapely.box(WEST - 12_000, SOUTH - 12_000, EAST + 12_000, NORTH + 12_000)


def sites(land: shapely.Geometry, rng: np.random.Generator) -> np.ndarray:
    """1,000 places, fairly evenly spread over the island and the facing mainland."""
    mainland, island = sorted(land.geoms, key=lambda part: -part.area)[:2]
    ground = island | (mainland - island.buffer(STRAIT))
    xy = rng.uniform([WEST, SOUTH], [EAST, NORTH], (8_000, 2)).round()
    chosen = np.empty((0, 2))
    for point in xy[shapely.contains_xy(ground.buffer(-100), *xy.T)]:
        if len(chosen) < 1000 and (np.hypot(*(chosen - point).T) > 600).all():
            chosen = np.vstack([chosen, point])
    return chosen[np.lexsort(chosen.T)]


def field(xy: np.ndarray, reach: float, count: int, rng: np.random.Generator) -> np.ndarray:
    """Draws of a Gaussian field whose correlation falls off exponentially, a column for each."""
    return np.linalg.cholesky(np.exp(-cdist(xy, xy) / reach)) @ rng.standard_normal((len(xy), count))


def gauges(land: shapely.Geometry, rng: np.random.Generator) -> pd.DataFrame:
    """Invented hills, and yearly rain that rises with height and towards the west."""
    xy = sites(land, rng)
    inland = np.minimum(shapely.distance(land.boundary, shapely.points(xy)) / 1500, 1)
    hills = sum(top * np.exp(-((np.hypot(*(xy - (x, y)).T) / width) ** 2)) for x, y, top, width in HILLS)
    rough, wet = field(xy, 6_000, 2, rng).T
    height = 2 + np.sqrt(inland) * (hills + 22 * np.exp(0.4 * rough))
    rain = 790 + 0.8 * height - 2.2 * (xy[:, 0] - 446_000) / 1000 + 18 * wet + rng.normal(0, 8, len(xy))
    columns = {"easting": xy[:, 0], "northing": xy[:, 1], "rain_mm": rain, "elevation_m": height}
    return pd.DataFrame(columns, index=pd.Index([f"SIM{i:04}" for i in range(len(xy))], name="id")).round().astype(int)


def monthly(network: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """Thirty years of monthly totals: a season, weather that all share, local weather, and 1% gaps."""
    months = pd.period_range("1991-01", "2020-12", freq="M", name="date")
    local = field(network[["easting", "northing"]].to_numpy(), 25_000, len(months), rng).T
    weather = 0.25 * rng.standard_normal((len(months), 1)) + 0.35 * local + rng.normal(0, 0.08, local.shape)
    season = 1 + 0.35 * np.cos(2 * np.pi * (months.month.to_numpy() - 11.5) / 12)
    rain = season[:, None] * network.rain_mm.to_numpy() / 12 * np.exp(weather - weather.var() / 2)
    return pd.DataFrame(rain.round(), months, network.index).mask(rng.random(rain.shape) < 0.01).astype("Int64")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("spam", type=Path, help="spam's data/Rdata.rdb")
    parser.add_argument("atlas", type=Path, help="world-atlas's land-10m.json")
    sources, rng = parser.parse_args(), np.random.default_rng(0)

    us_rainfall(sources.spam).to_csv(datasets.us_rainfall(), index=False, float_format="%.7g")
    datasets.classic().to_csv(HERE / "classic.csv", index=False)
    land = coast(sources.atlas)
    outline = gpd.GeoSeries(land.geoms, crs=27700).to_crs(4326)
    outline.to_file(HERE / "wight_coast.geojson", COORDINATE_PRECISION=5, RFC7946="YES")
    table = gauges(land, rng)
    table.to_csv(HERE / "wight_gauges.csv")
    network = table.iloc[np.sort(rng.choice(len(table), 120, replace=False))]
    network.to_csv(HERE / "wight_network.csv")
    monthly(network, rng).to_csv(HERE / "wight_monthly.csv")


if __name__ == "__main__":
    main()
