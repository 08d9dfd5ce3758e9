import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

import spatialclust as sc
from spatialclust.datasets.world import FILE
from spatialclust.plot.basemap import LAND, SEA, base_map

TOWNS = {"Lisbon": (-9, 38.8), "Paris": (2.3, 48.9), "Rabat": (-6.8, 34), "Dublin": (-6.3, 53.3), "Rome": (12.5, 41.9)}
BISCAY, CASTILE = (-5.5, 45.5), (-3.2, 41.0)


def in_crs(places, crs):
    points = gpd.GeoSeries.from_xy(*np.transpose(places), crs=4326).to_crs(crs)
    return gpd.GeoDataFrame({"rain": np.arange(len(places)) ** 2.0}, geometry=points)


def colours_at(ax, places, crs):
    canvas = FigureCanvasAgg(ax.figure)
    canvas.draw()
    pixels = np.asarray(canvas.buffer_rgba())[::-1] / 255
    at = ax.transData.transform(in_crs(places, crs).get_coordinates().to_numpy()).astype(int)
    return [to_hex(pixels[y, x]) for x, y in at]


@pytest.mark.parametrize(
    ("crs", "places", "sea", "land"),
    [
        *((crs, list(TOWNS.values()), BISCAY, CASTILE) for crs in (4326, 3035, 3857, 32630)),
        (4326, [(150, 55), (-150, 55), (170, 70), (-160, 70)], (-178, 61), (179.9, 67)),
        (3413, [(0, 60), (90, 60), (180, 60), (-90, 60)], (0, 89), (-40, 75)),
        (4326, [(0, -60), (90, -60), (180, -60), (-90, -60)], (-130, -66), (100, -80)),
        (4326, [(-170, 10), (-60, 0), (40, 60), (160, -40)], (-140, -20), (20, 15)),
    ],
)
def test_every_map_shows_where_it_is(crs, places, sea, land):
    ax = base_map(sc.read_nodes(in_crs(places, crs)), Figure().add_subplot()).ax
    assert colours_at(ax, [sea, land], crs) == [SEA, LAND]


def test_regions_end_at_the_coast_and_a_point_at_sea_still_shows():
    buoy = (-7.5, 47.0)
    result = sc.cluster(in_crs([*TOWNS.values(), buoy, (-8, 52), (-1, 47)], 4326), 1)
    assert result.regions.contains(in_crs([BISCAY], 4326).geometry[0]).all()
    sea, land, dot = colours_at(result.plots["map"].figure().axes[0], [BISCAY, CASTILE, buoy], 4326)
    assert (sea, dot) == (SEA, result.colours[0])
    assert land not in (SEA, LAND)


def test_the_regions_of_a_survey_at_sea_stay_whole():
    result = sc.cluster(in_crs([(-8, 44.5), (-3, 44.5), (-4, 46.5), (-8, 47)], 4326), 1)
    assert colours_at(result.plots["map"].figure().axes[0], [BISCAY], 4326)[0] not in (SEA, LAND)


@pytest.mark.parametrize(("crs", "across"), [(None, 90_000), (27700, 3_000), ("IAU_2015:49910", 900_000)])
def test_no_coast_is_drawn_where_it_could_mislead(crs, across):
    nodes = sc.read_nodes(pd.DataFrame({"x": [450e3, 450e3 + across], "y": [95e3, 96e3], "rain": [1, 2]}), crs=crs)
    assert len(base_map(nodes, Figure().add_subplot()).land) == 0


def test_the_outline_is_small():
    assert FILE.stat().st_size < 700_000
