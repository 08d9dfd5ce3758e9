from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import shapely
from matplotlib.text import Text

import spatialclust as sc


def numbered(k, spread):
    random = np.random.default_rng(1)
    x, y = random.normal(size=(2, 600)) * random.choice(spread, 600)
    table = pd.DataFrame({"x": x, "y": y, "rain": np.arctan2(y, x), "snow": np.log(np.hypot(x, y))})
    result = sc.cluster(table, k, method=sc.Ward(distance="direct"))
    figure = result.plots["map"].figure()
    figure.draw_without_rendering()
    return result, {int(text.get_text()): text for text in figure.axes[0].texts}


def test_each_number_sits_well_inside_its_region():
    result, texts = numbered(6, [1])
    for cluster, region in enumerate(result.regions.geometry):
        place = shapely.Point(texts[cluster].get_position())
        assert region.buffer(-0.5 * shapely.maximum_inscribed_circle(region).length).contains(place)


@pytest.mark.parametrize("k", [30, 60])
def test_numbers_do_not_overprint_where_regions_are_tiny(k):
    result, texts = numbered(k, [0.1, 1])
    assert sorted(texts) == list(range(k))
    assert not any(a.overlaps(b) for a, b in combinations(map(Text.get_window_extent, texts.values()), 2))
    for cluster, region in enumerate(result.regions.geometry):
        text = texts[cluster]
        assert region.contains(shapely.Point(text.xy if text.arrow_patch else text.get_position()))
