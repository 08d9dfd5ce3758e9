import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from pyproj import Geod

import spatialclust as sc

PLACES = {
    "Europe": ((-10, 30), (40, 65)),
    "across the antimeridian": ((170, 195), (-50, -30)),
    "the Arctic": ((-180, 180), (70, 88)),
    "the world": ((-179, 179), (-60, 70)),
}


def mapped(place):
    random = np.random.default_rng(0)
    lon, lat = (random.uniform(*span, 40) for span in PLACES[place])
    table = pd.DataFrame({"lon": (lon + 180) % 360 - 180, "lat": lat, "rain": lat})
    result = sc.cluster(table, 3, method=sc.Ward("direct"))
    return result, result.plot("map", Figure().add_subplot())


def pixels(points):
    points.figure.draw_without_rendering()
    return points.get_offset_transform().transform(points.get_offsets())


@pytest.mark.parametrize("place", PLACES)
def test_a_user_s_layer_lands_in_its_region_and_leaves_the_map_as_it_was(place):
    result, ax = mapped(place)
    before, stars = (ax.get_xlim(), ax.get_ylim(), ax.get_aspect()), ax.collections[-1]
    (regions,) = [each for each in ax.collections if each.zorder == 1]  # polygons that were projected beforehand
    result.to_geodataframe().iloc[result.representatives].plot(ax=ax)
    gpd.GeoSeries.from_xy([20], [80], crs=4326).plot(ax=ax)
    theirs = pixels(ax.collections[-2])
    assert (ax.get_xlim(), ax.get_ylim(), ax.get_aspect()) == before
    np.testing.assert_allclose(theirs, pixels(stars))
    for cluster, point in enumerate(theirs):
        paths = dict(enumerate(regions.get_paths()))
        around = [i for i, path in paths.items() if path.contains_point(point, regions.get_transform())]
        holder = min(around, key=lambda i: paths[i].get_extents().width)  # Matplotlib's test ignores holes
        assert np.allclose(regions.get_facecolors()[holder, :3], wash(result, cluster))


def wash(result, cluster):
    return 1 - 0.45 * (1 - np.array(to_rgb(result.colours[cluster])))


def test_the_map_stays_true_to_scale_and_cleared_axes_are_ordinary_again():
    _, ax = mapped("Europe")
    ax.apply_aspect()
    ends = [Geod(ellps="WGS84").fwd(10, 53, bearing, 1e5)[:2] for bearing in (0, 90)]
    north, east = np.linalg.norm(ax.transData.transform(ends) - ax.transData.transform([10, 53]), axis=1)
    assert north == pytest.approx(east, rel=0.01)
    ax.cla()
    ax.set(xlim=(0, 1000), ylim=(0, 1000))
    np.testing.assert_allclose(ax.transData.transform([500, 500]), ax.transAxes.transform([0.5, 0.5]))
