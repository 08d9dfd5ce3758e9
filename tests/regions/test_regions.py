import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from pyproj import Geod

import spatialclust as sc

random = np.random.default_rng(1)
GRID = np.mgrid[:10, :10].reshape(2, -1).T
PLANAR = {
    "scattered": random.random((150, 2)),
    "grid": GRID,
    "grid far from the origin": GRID * 0.1 + [5e5, 6e6],
    "one": [(3, 4)],
    "two": [(3, 4), (5, 5)],
    "line": np.arange(20)[:, None] * [1, 0.3],
    "clumped": np.vstack([random.normal(0, 0.001, (80, 2)), random.normal(0, 10, (40, 2))]),
}
REPEATED = {"one place": np.ones((20, 2)), "few places": random.integers(0, 6, (80, 2))}
SPHERICAL = {
    "one": [(180, 4)],
    "two across the antimeridian": [(179, 4), (-179, 5)],
    "parallel": np.column_stack([np.arange(20), np.full(20, 50)]),
    "equator": np.column_stack([np.arange(-180, 180, 20), np.zeros(18)]),
    "antimeridian": np.column_stack([random.uniform(350, 370, 150) % 360 - 180, random.uniform(-20, 0, 150)]),
    "0 to 360": random.uniform([170, -20], [190, 0], (150, 2)),
    "pole": np.vstack([random.uniform([-180, 70], [180, 90], (150, 2)), [(0, 90)]]),
    "world": np.column_stack([random.uniform(-180, 180, 200), np.degrees(np.arcsin(random.uniform(-1, 1, 200)))]),
    "a metre across": random.random((80, 2)) * 1e-5 + [10, 50],
}


def clustered(xy, names=("x", "y"), k=6, **filters):
    """Noise on direct distances, which gives the most ragged clusters."""
    table = pd.DataFrame(np.asarray(xy, dtype=float), columns=names)
    table["value"] = np.random.default_rng(0).normal(size=len(table))
    nodes = sc.read_nodes(table)
    graph = sc.delaunay_graph(nodes, **filters)
    return sc.cluster(nodes, min(k, len(table)), graph=graph, method=sc.Ward(distance="direct"))


def checked(result):
    shapes = result.regions.geometry.to_numpy()
    assert shapely.is_valid(shapes).all()
    assert (shapely.area(shapes) > 0).all()
    assert shapely.intersects_xy(shapes[result.labels], result.nodes.xy).all()
    assert shapely.union_all(shapes).area == pytest.approx(shapely.area(shapes).sum(), rel=1e-6)
    return shapes


@pytest.mark.parametrize("trim", [True, False])
@pytest.mark.parametrize("case", PLANAR)
def test_a_region_is_one_valid_polygon_that_holds_its_nodes(case, trim):
    assert (shapely.get_num_geometries(checked(clustered(PLANAR[case], trim=trim))) == 1).all()


@pytest.mark.parametrize("names", [("x", "y"), ("lon", "lat")])
@pytest.mark.parametrize("case", REPEATED)
def test_clusters_that_share_a_location_each_reach_it(case, names):
    checked(clustered(REPEATED[case], names))


@pytest.mark.parametrize("case", SPHERICAL)
def test_on_the_sphere_only_the_seam_cuts_a_region(case):
    shapes = checked(clustered(SPHERICAL[case], ("lon", "lat")))
    west, _, east, _ = shapely.bounds(shapes).T
    assert ((shapely.get_num_geometries(shapes) == 1) | (east - west == 360)).all()


def test_regions_are_the_dissolved_voronoi_cells():
    result = clustered(PLANAR["scattered"])
    cells = shapely.get_parts(shapely.voronoi_polygons(shapely.multipoints(result.nodes.xy), ordered=True))
    outline = result.regions.union_all()
    assert outline.covers(shapely.box(0.15, 0.15, 0.85, 0.85))
    for cluster, region in enumerate(result.regions.geometry):
        assert ((shapely.union_all(cells[result.labels == cluster]) ^ region) & outline).area < 1e-12


@pytest.mark.parametrize("case", ["world", "pole", "antimeridian"])
def test_a_point_on_the_sphere_lies_in_the_region_of_its_nearest_node(case):
    result = clustered(SPHERICAL[case], ("lon", "lat"))
    nodes, sphere = result.nodes.xy, Geod(a=1, b=1)
    pairs = nodes[result.graph.edges]
    bearing, _, length = sphere.inv(*pairs[:, 0].T, *pairs[:, 1].T)
    points = np.column_stack(sphere.fwd(*pairs[:, 0].T, bearing, 0.4 * length)[:2])
    distances = sphere.inv(*np.repeat(points, len(nodes), axis=0).T, *np.tile(nodes, (len(points), 1)).T)[2]
    nearest = result.labels[distances.reshape(len(points), -1).argmin(axis=1)]
    assert shapely.intersects_xy(result.regions.geometry.to_numpy()[nearest], points).mean() > 0.99


def test_worldwide_regions_cover_the_globe_and_pacific_ones_do_not():
    assert shapely.area(checked(clustered(SPHERICAL["world"], ("lon", "lat")))).sum() == pytest.approx(360 * 180)
    assert 300 < shapely.area(checked(clustered(SPHERICAL["antimeridian"], ("lon", "lat")))).sum() < 700


def test_regions_reach_about_one_spacing_past_the_nodes():
    left, _, right, _ = clustered(GRID * 100).regions.total_bounds
    assert -150 < left < -50
    assert 950 < right < 1050


def test_regions_keep_to_the_land_and_hold_a_node_just_offshore():
    island, mainland = shapely.box(-0.5, -0.5, 3.3, 9.5), shapely.box(5.7, -100, 100, 100)
    xy = np.vstack([GRID[(GRID[:, 0] < 4) | (GRID[:, 0] > 5)], [(3.4, 4.5)]])
    result = clustered(xy, k=4, land=island | mainland)
    shapes = checked(result)
    everything = shapely.union_all(shapes)
    assert (shapely.get_num_geometries(shapes) == 1).all()
    assert (everything - island - mainland).area < 0.05
    assert (island - everything).area < 1e-6
    assert everything.bounds[2] < 11


def test_parts_that_max_edge_separates_have_water_between_them():
    shapes = checked(clustered(np.vstack([GRID, GRID + np.array([20, 0])]), k=2, max_edge=2))
    assert shapes[0].distance(shapes[1]) > 8


def test_polygons_are_their_own_regions():
    squares = shapely.box(*GRID.T, *(GRID + 1).T)
    result = sc.cluster(gpd.GeoDataFrame({"value": GRID[:, 0] // 5 * 3.5}, geometry=squares), 2, method="ward")
    assert result.regions.geometry[result.labels[0]].equals(shapely.box(0, 0, 5, 10))


def test_the_solent_towns_at_sea_are_in_their_regions(public_data):
    nodes = sc.read_nodes(public_data / "stations/solent_places.csv", variables=["dem_m"])
    graph = sc.delaunay_graph(nodes, land=public_data / "land/ne10m_solent.geojson")
    everything = shapely.union_all(checked(sc.cluster(nodes, 6, graph=graph, method="ward")))
    assert (everything - graph.land).area < 0.01 * everything.area


@pytest.mark.parametrize(
    ("sites", "samples", "apart"), [(12, 10, 2e-5), (60, 10, 2e-5), (8, 200, 2e-5), (30, 20, 0.02)]
)
def test_samples_close_together_at_each_site_have_the_outline_of_the_sites(sites, samples, apart):
    random = np.random.default_rng(sites)
    centres = random.uniform([-122, 30], [-80, 47], (sites, 2))
    xy = centres.repeat(samples, axis=0) + random.normal(0, apart, (sites * samples, 2))
    (found,), (expected,) = (checked(clustered(each, ("lon", "lat"), k=1)) for each in (xy, centres))
    assert (found ^ expected).area < 0.15 * expected.area
    assert shapely.get_num_coordinates(found) < 1000


def test_an_outlier_does_not_widen_the_outline_and_it_stays_small():
    xy = np.vstack([GRID * 1e-5 + [10, 50], [(20, 50)]])
    (outline,) = checked(clustered(xy, ("lon", "lat"), k=1))
    assert outline.bounds == pytest.approx((10, 50, 20, 50.1), abs=0.02)
    assert shapely.get_num_coordinates(outline) < 20_000


@pytest.mark.parametrize("turn", [0, 1, np.pi / 2])
def test_a_long_strip_s_outline_keeps_close_without_visiting_every_node(turn):
    along = np.random.default_rng(0).random((20_000, 2)) * [20_000, 1]
    (outline,) = checked(clustered(along @ [[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]], k=1))
    assert outline.area < 3 * 20_000
    assert shapely.get_num_coordinates(outline) < len(along)
