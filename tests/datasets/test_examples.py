"""The example data are what data/README.md says."""

from pathlib import Path

import pandas as pd
import pytest

from spatialclust import datasets
from spatialclust.graph.delaunay import delaunay_graph
from spatialclust.nodes.read import read_nodes

DATA = Path(__file__).parents[2] / "data"


def test_the_classic_file_is_the_classic_table():
    pd.testing.assert_frame_equal(pd.read_csv(DATA / "classic.csv"), datasets.classic())


def test_us_rainfall_reads_as_it_is():
    nodes = read_nodes(datasets.us_rainfall())
    assert (nodes.values.shape, nodes.geographic, nodes.notes) == ((5906, 2), True, ())


@pytest.mark.parametrize("trim", [True, False])
@pytest.mark.parametrize("options", [{"max_edge": "3 km"}, {"land": DATA / "wight_coast.geojson"}])
def test_wight_falls_into_island_and_mainland(options, trim):
    assert delaunay_graph(read_nodes(DATA / "wight_gauges.csv", crs=27700), trim=trim, **options).n_parts == 2


def test_min_angle_removes_wights_slivers():
    graph = delaunay_graph(read_nodes(DATA / "wight_gauges.csv", crs=27700), trim=False, min_angle=10)
    assert len(graph.dropped["min_angle"]) > 20
    assert graph.n_parts == 1


def test_every_gauge_of_the_network_has_thirty_years():
    series = read_nodes(DATA / "wight_network.csv", series=DATA / "wight_monthly.csv").series
    assert series.shape == (360, 120)
    assert series.count().min() > 340
