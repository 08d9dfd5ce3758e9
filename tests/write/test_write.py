import csv
import hashlib
import json
from contextlib import contextmanager

import geopandas as gpd
import numpy as np
import pandas as pd
import pyogrio
import pytest
import shapely

import spatialclust as sc
from spatialclust import work
from spatialclust.calls import typed_as
from spatialclust.tasks.graph import GraphResult
from spatialclust.write import columns
from spatialclust.write.geopackage import read_regions

SUFFIXES = [".gpkg", ".parquet", ".geojson", ".fgb", ".csv"]


def read(path):
    if path.suffix == ".csv":
        return pd.read_csv(path, dtype={"id": str, "represented_by": str})
    return gpd.read_parquet(path) if path.suffix == ".parquet" else gpd.read_file(path, layer=0)


def three(**columns):
    table = pd.DataFrame({"x": [0.0, 1, 2], "y": [0.0, 1, 0], "value": [1.0, 2, 9], **columns})
    return sc.cluster(sc.read_nodes(table, variables=["value"], crs=27700), 2, method="ward")


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_every_row_and_column_is_written_in_order(result, gauges, tmp_path, suffix):
    result.to_file(path := tmp_path / f"out{suffix}")
    written = read(path)
    pd.testing.assert_frame_equal(pd.DataFrame(written[gauges.columns]), gauges, check_dtype=False)
    assert written["cluster"].fillna(-1).tolist() == result.labels.tolist()
    assert np.flatnonzero(written["representative"]).tolist() == sorted(result.representatives)
    assert written["represented_by"].isna().tolist() == (result.labels < 0).tolist()
    assert written["represented_by"][0] == gauges["id"][result.representatives[result.labels[0]]]
    if suffix != ".csv":
        assert written.crs.to_epsg() == (4326 if suffix == ".geojson" else 27700)
        assert written.geometry[7] is None
        assert written.to_crs(27700).geometry[0].distance(shapely.Point(result.nodes.xy[0])) < 0.01


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_awkward_column_names_are_all_kept(tmp_path, suffix):
    names = ["fid", "Rain", "rain", "geom", "geometry", "cluster", "Representative", 'a"b; c']
    columns = {name: [30 + i, 10 + i, 20 + i] for i, name in enumerate(names)}
    notes = " ".join(three(**columns).to_file(path := tmp_path / f"out{suffix}"))
    written = read(path)
    assert written["fid"].tolist() == [30, 10, 20]
    for name, values in columns.items():
        (found,) = [column for column in written if written[column].tolist() == values]
        assert found == name or f'"{name}" as "{found}"' in notes


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_unusual_types_are_written(tmp_path, suffix):
    columns = {
        "mixed": [1, "a", None],
        "lists": [[1], [2, 3], []],
        "day": pd.to_datetime(["2020-01-02", None, "2021-03-04"]),
        "wait": pd.to_timedelta([1, 2, 3], "D"),
        "kind": pd.Categorical(["b", None, "a"]),
        "nothing": [None] * 3,
        "huge": np.array([2**63 + 1, 1, 2], dtype=np.uint64),
    }
    three(**columns).to_file(path := tmp_path / f"out{suffix}")
    written = read(path)
    assert set(columns) <= set(written)
    assert (written["mixed"][1], written["kind"][2], int(written["huge"][0])) == ("a", "a", 2**63 + 1)
    assert pd.isna(written["kind"][1])
    assert str(written["lists"][1]) in ("[2, 3]", "[2 3]")
    assert pd.Timestamp(written["day"][0]) == pd.Timestamp("2020-01-02")


def test_csv_guards_formulas_and_nothing_else(tmp_path):
    result = three(name=["=1+1", "<b>x</b>", 'é, "q"\n'], code=["-5", "@a", "-a"], **{"+head": [-1.5, 0, 1]})
    notes = result.to_file(tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(encoding="utf-8", newline="") as file:
        columns = {name: cells for name, *cells in zip(*csv.reader(file), strict=True)}
    assert columns["name"] == ["'=1+1", "<b>x</b>", 'é, "q"\n']
    assert columns["code"] == ["-5", "'@a", "'-a"]
    assert columns["'+head"][0] == "-1.5"
    assert f"{sum(cell[0] == chr(39) for cells in columns.values() for cell in cells) + 1} cells" in notes[0]
    result.to_file(tmp_path / "out.gpkg")
    assert read(tmp_path / "out.gpkg")["name"][0] == "=1+1"


def test_csv_has_decimal_points_and_keeps_a_geometry_s_coordinates(tmp_path):
    (tmp_path / "in.csv").write_text("x;y;rain;other\n0,5;1;1,25;7,5\n1,5;2;2,5;8\n2,5;1;9;9\n")
    sc.cluster(sc.read_nodes(tmp_path / "in.csv", variables=["rain"]), 2, method="ward").to_file(tmp_path / "a.csv")
    assert read(tmp_path / "a.csv").iloc[0, :4].tolist() == [0.5, 1, 1.25, 7.5]
    points = gpd.GeoDataFrame({"rain": [1.0, 2.0]}, geometry=shapely.points([(3, 50), (4, 51)]), crs=4326)
    sc.cluster(points, 1).to_file(tmp_path / "b.csv")
    assert read(tmp_path / "b.csv").iloc[1, :4].to_dict() == {"rain": 2, "lon": 4, "lat": 51, "cluster": 0}


def test_the_geopackage_has_its_layers_and_gives_back_its_regions(result, tmp_path):
    result.to_file(path := tmp_path / "out.gpkg")
    assert set(pyogrio.list_layers(path)[:, 0]) == {"nodes", "regions", "edges", "run", *result.tables, "layer_styles"}
    regions, edges = read_regions(path), gpd.read_file(path, layer="edges")
    assert regions.geom_equals(result.regions).all()
    assert regions.crs == edges.crs == result.nodes.crs
    assert regions["rain"].tolist() == result.summary["rain"].tolist()
    assert edges["length"].tolist() == pytest.approx(edges.length.tolist())
    assert edges["border"].tolist() == (np.ptp(result.labels[result.graph.edges], axis=1) > 0).tolist()


def test_the_run_table_has_a_hash_and_no_paths(gauges, tmp_path):
    gauges.to_csv(source := tmp_path / "in.csv", index=False)
    for words in ([], ["spatialclust", "cluster", source, f"--land={tmp_path / 'a b.gpkg'}"]):
        with typed_as(words):
            result = sc.cluster(source, 3, method="ward", seed=5)
        result.to_file(path := tmp_path / "out.gpkg", overwrite=True)
        run = dict(pyogrio.read_dataframe(path, layer="run").to_numpy())
        assert run["input_sha256"] == hashlib.sha256(source.read_bytes()).hexdigest()
        assert json.loads(run["settings"])["seed"] == 5
        assert json.loads(run["versions"])["numpy"] == np.__version__
        assert "in.csv" in run["command"]
        assert tmp_path.name.encode() not in path.read_bytes()


@pytest.mark.parametrize("method", ["refined", "average", sc.Ward(max_hops=3), sc.KMedoids(keep=["0003"])])
def test_the_python_call_repeats_the_run(gauges, method):
    nodes = sc.read_nodes(gauges, variables=["rain", "snow"], log=["snow"], weights={"snow": 3}, crs=27700)
    graph = sc.delaunay_graph(nodes, max_edge="12 km", islands="link")
    result = sc.cluster(nodes, 4, graph=graph, method=method, scale="rank", bounds=sc.Bounds(min_size=5), seed=2)
    exec(result.run.command, names := {"data": gauges})
    assert names["result"].labels.tolist() == result.labels.tolist()
    assert names["result"].settings == result.settings


def test_other_files_have_no_regions(result, tmp_path):
    result.to_file(tmp_path / "a.csv")
    sc.assign(result, result.nodes).to_file(tmp_path / "b.gpkg")
    for name, cause in [("a.csv", "not a GeoPackage"), ("b.gpkg", "not a GeoPackage"), ("c.gpkg", "no file")]:
        with pytest.raises(sc.InputError, match=cause):
            read_regions(tmp_path / name)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_graph_s_file_has_each_edge_once_with_its_status(tmp_path, suffix):
    nodes = sc.read_nodes(pd.DataFrame({"lon": [179, 179.2, -179, -178.8], "lat": [0, 1, 0.2, 1.1]}), variables=[])
    graph = sc.delaunay_graph(nodes, trim=False, max_edge="150 km", islands="link")
    GraphResult(nodes, graph).to_file(path := tmp_path / f"out{suffix}")
    edges = read(path)
    assert edges["status"].value_counts().to_dict() == {"kept": 2, "link": 1, "max_edge": 2}
    assert edges["length"].between(100e3, 260e3).all()
    assert suffix == ".csv" or shapely.length(edges.geometry.to_numpy()).max() < 3


def test_nodes_without_coordinates_have_a_table_but_no_map(tmp_path):
    chain = sc.Graph.from_edges(4, [(0, 1), (1, 2), (2, 3)])
    result = sc.cluster(np.array([[0.0], [1], [8], [9]]), 2, graph=chain, method="ward")
    result.to_file(tmp_path / "a.csv")
    result.to_file(tmp_path / "a.html")
    assert read(tmp_path / "a.csv")["cluster"].tolist() == result.labels.tolist()
    for make in (lambda: result.to_file(tmp_path / "a.gpkg"), result.plot, lambda: result.regions):
        with pytest.raises(sc.InputError, match="No node has coordinates"):
            make()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.csv", "a.html"]


@pytest.mark.parametrize("suffix", [".gpkg", ".geojson", ".csv"])
def test_ctrl_c_between_blocks_leaves_no_file(result, tmp_path, monkeypatch, suffix):
    def interrupt():
        raise KeyboardInterrupt

    @contextmanager
    def display(title, total):
        yield interrupt

    monkeypatch.setattr(columns, "_BLOCK", 10)
    token = work.display.set(display)
    try:
        with pytest.raises(KeyboardInterrupt):
            result.to_file(tmp_path / f"out{suffix}")
    finally:
        work.display.reset(token)
    assert not list(tmp_path.iterdir())


def test_a_name_stands_beside_each_id(tmp_path):
    names = {"G1": "Ash", "G2": "Birch", "G3": "Cedar"}
    three(id=list(names), name=list(names.values())).to_file(path := tmp_path / "out.gpkg")
    for layer, ids, beside in [
        ("nodes", "represented_by", "representative_name"),
        ("regions", "representative", "representative_name"),
        ("clusters", "representative", "representative_name"),
        ("edges", "source", "source_name"),
        ("edges", "target", "target_name"),
    ]:
        table = gpd.read_file(path, layer=layer)
        assert table[beside].tolist() == table[ids].map(names).tolist()
    assert sc.read_nodes(path, variables=[]).name_column == "name"
