import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import pyogrio
import pytest
import rasterio
import shapely

import spatialclust as sc
from spatialclust.datasets import classic
from spatialclust.write import results
from spatialclust.write.geopackage import drafts, read_regions, writing

FORMAT_1 = Path(__file__).parents[1] / "tasks" / "format_1.gpkg"


def ask(path, query):
    with closing(sqlite3.connect(path)) as database, database:
        return database.execute(query).fetchall()


def everything(path):
    """Each table's rows, and the schema's."""
    schema = ask(path, "SELECT type, name, sql FROM sqlite_master")
    tables = {name: set(ask(path, f'SELECT * FROM "{name}"')) for kind, name, _ in schema if kind == "table"}
    return {**tables, "sqlite_sequence": set(), "schema": set(schema)}


def keeps(path, before):
    after = everything(path)
    counts = ("gpkg_ogr_contents",)  # which has the number of styles
    return all(rows <= after[name] for name, rows in before.items() if name not in counts)


def layers(path):
    return set(pyogrio.list_layers(path)[:, 0])


@pytest.fixture
def wells(gauges):
    table = gauges.dropna()
    return gpd.GeoDataFrame(table[["id", "rain"]], geometry=shapely.points(table[["x", "y"]]), crs=27700)


@pytest.fixture
def project(tmp_path, wells):
    """A raster, a layer with metadata and a style, a table that is not listed, and a view."""
    path, place = tmp_path / "project.gpkg", {"crs": "EPSG:27700", "transform": rasterio.Affine(9, 0, 4e5, 0, -9, 1e5)}
    with rasterio.open(path, "w", "GPKG", 8, 8, 1, dtype="uint8", raster_table="dem", **place) as file:
        file.write(np.full((1, 8, 8), 7, np.uint8))
    wells.to_file(path, layer="wells", layer_metadata={"by": "me"}, dataset_metadata={"title": "Ours"})
    texts = "f_table_catalog f_table_schema f_geometry_column styleName styleQML styleSLD description update_time"
    style = {**dict.fromkeys(texts.split(), "mine"), "f_table_name": "wells", "useAsDefault": True}
    pyogrio.write_dataframe(pd.DataFrame([style]), path, layer="layer_styles")
    ask(path, "CREATE TABLE qgis_projects AS SELECT 'map' AS name, x'00ff' AS content")
    ask(path, "CREATE VIEW wet AS SELECT * FROM wells WHERE rain > 850")
    return path


@pytest.mark.parametrize("journal", ["delete", "wal"])
def test_results_join_a_project_and_replace_only_themselves(project, journal):
    ask(project, f"PRAGMA journal_mode = {journal}")
    before, files = everything(project), set(project.parent.iterdir())
    for k in (3, 4):
        sc.cluster(sc.read_nodes(project, layer="wells"), k, method="ward").to_file(project, overwrite=True)
        assert keeps(project, before)
        assert len(ask(project, "SELECT * FROM regions")) == len(read_regions(project)) == k
    assert sorted(ask(project, "SELECT f_table_name FROM layer_styles")) == [
        ("edges",),
        ("nodes",),
        ("regions",),
        ("wells",),
    ]
    assert ask(project, "PRAGMA journal_mode") + ask(project, "PRAGMA integrity_check") == [(journal,), ("ok",)]
    assert set(project.parent.iterdir()) == files
    with rasterio.open(project) as file:
        assert (file.read(1) == 7).all()


def test_a_geopackage_of_only_a_raster_keeps_it(result, tmp_path):
    place = {"crs": "EPSG:27700", "transform": rasterio.Affine(9, 0, 4e5, 0, -9, 1e5)}
    with rasterio.open(path := tmp_path / "dem.gpkg", "w", "GPKG", 8, 8, 1, dtype="float32", **place) as file:
        file.write(np.ones((1, 8, 8), np.float32))
    before = everything(path)
    result.to_file(path, overwrite=True)
    assert keeps(path, before)


@pytest.mark.parametrize("name", ["nodes", "Regions", "run"])
def test_a_user_s_layer_with_one_of_our_names_is_kept(project, wells, result, name):
    wells.assign(cluster=1, representative=True, represented_by="a", key="k", value="v").to_file(project, layer=name)
    before = everything(project)
    for _ in range(2):
        assert "regions_2" in result.to_file(project, overwrite=True)[-1]
        assert keeps(project, before)
    assert "nodes_3" not in layers(project)
    assert sc.assign(project, result.nodes).labels.tolist() == result.labels.tolist()


def test_a_layer_that_the_user_put_in_place_of_ours_is_kept(result, wells, tmp_path):
    result.to_file(path := tmp_path / "out.gpkg")
    wells.to_file(path, layer="nodes")
    before = everything(path)
    result.to_file(path, overwrite=True)
    assert keeps(path, before)


def test_no_run_replaces_a_layer_that_it_reads(result, wells, tmp_path):
    result.to_file(path := tmp_path / "r.gpkg")
    before = everything(path)
    for _ in range(2):
        sc.assign(path, wells).to_file(path, overwrite=True)
    assert "outside" in gpd.read_file(path, layer="nodes_2")
    for source, options in [
        (path, {}),
        (path, {"layer": "NODES"}),
        (path, {"layer": 0}),
        (f"{path}|layername=nodes", {}),
    ]:
        shutil.copy(path, copy := tmp_path / "before.gpkg")
        sc.cluster(sc.read_nodes(source, variables=["rain"], **options), 2, method="ward").to_file(path, overwrite=True)
        assert keeps(path, before)
        assert (len(read_regions(path)), len(read_regions(f"{path}|layername=regions"))) == (2, 4)
        copy.replace(path)


def test_another_task_s_result_joins_the_regions_in_a_project(project, result, wells):
    result.to_file(project, overwrite=True)
    before = everything(project)
    sc.assign(result, wells).to_file(project, overwrite=True)
    assert keeps(project, before)


def test_an_earlier_result_leaves_no_layer_behind(result, wells, tmp_path):
    shutil.copy(FORMAT_1, path := tmp_path / "old.gpkg")
    sc.cluster(classic(), 3, method="ward").to_file(path, overwrite=True)
    assert len(gpd.read_file(path, layer="regions")) == 3
    (assigned := sc.assign(result, wells)).to_file(path, overwrite=True)
    assert layers(path) == {"nodes", "run", "layer_styles", *assigned.tables}
    assert not ask(path, "SELECT name FROM sqlite_master WHERE name LIKE '%regions%'")


def test_a_style_that_the_user_saved_for_our_layer_stays_the_default(result, tmp_path):
    result.to_file(path := tmp_path / "out.gpkg")
    ask(path, "UPDATE layer_styles SET styleQML = '<!DOCTYPE qgis PUBLIC>' WHERE f_table_name = 'nodes'")
    result.to_file(path, overwrite=True)
    chosen = ask(path, "SELECT styleQML FROM layer_styles WHERE f_table_name = 'nodes' AND useAsDefault")
    assert chosen == [("<!DOCTYPE qgis PUBLIC>",)]


def test_a_damaged_geopackage_or_another_database_is_left_alone(project, result, tmp_path):
    ask(other := tmp_path / "other.gpkg", "CREATE TABLE mine (a)")
    project.write_bytes(project.read_bytes()[:5000])
    for path in (project, other):
        before = path.read_bytes()
        with pytest.raises(sc.InputError):
            result.to_file(path, overwrite=True)
        assert path.read_bytes() == before


@pytest.mark.parametrize("journal", ["delete", "wal"])
def test_results_join_a_project_that_another_program_has_open(project, result, monkeypatch, journal):
    monkeypatch.setattr(drafts, "_PATIENCE", 0.01)
    with closing(sqlite3.connect(project, isolation_level=None)) as other:
        other.executescript(f"PRAGMA journal_mode = {journal}; CREATE TABLE saved AS SELECT 1; BEGIN IMMEDIATE")
        with pytest.raises(sc.InputError, match="has locked"):
            result.to_file(project, overwrite=True)
        other.commit()
        result.to_file(project, overwrite=True)
        assert other.execute("SELECT count(*) FROM regions, saved").fetchone() == (result.k,)


def test_an_edit_during_the_write_is_not_lost(project, result, monkeypatch):
    monkeypatch.setattr(writing, "_add_styles", lambda *_: ask(project, "CREATE TABLE new (a)"))
    with pytest.raises(sc.InputError, match="Another program changed"):
        result.to_file(project, overwrite=True)
    assert "new" in everything(project)


@pytest.mark.skipif(os.name == "nt", reason="there it would name a real share")
def test_regions_are_read_from_a_path_with_two_leading_slashes(result, tmp_path):
    result.to_file(f"/{tmp_path}/a#1 %41?.gpkg")
    assert len(read_regions(f"/{tmp_path}/a#1 %41?.gpkg")) == result.k


@pytest.mark.parametrize("n", [2, 51, 52, 3_000])
def test_the_spatial_index_is_sound_and_follows_edits(tmp_path, n):
    xy = np.random.default_rng(n).uniform(-1e6, 1e6, (n, 2))
    sc.cluster(
        sc.read_nodes(pd.DataFrame(xy, columns=["x", "y"]).assign(rain=xy[:, 0] ** 2), crs=3857), 2, method="ward"
    ).to_file(path := tmp_path / "out.gpkg")
    for name in ("nodes", "regions", "edges"):
        whole, window = gpd.read_file(path, layer=name), shapely.box(-3e5, -8e5, 7e5, 1e5)
        found = gpd.read_file(path, layer=name, bbox=window.bounds, fid_as_index=True)
        assert sorted(found.index - 1) == np.flatnonzero(whole.intersects(window)).tolist()
        assert pyogrio.read_info(path, layer=name)["total_bounds"] == pytest.approx(whole.total_bounds)
        whole[:1].to_file(path, layer=name, mode="a")
        assert ask(path, f"SELECT rtreecheck('rtree_{name}_geom'), count(*) FROM rtree_{name}_geom") == [
            ("ok", len(whole) + 1)
        ]
        assert pyogrio.read_info(path, layer=name)["features"] == len(whole) + 1


@pytest.mark.parametrize("suffix", [".gpkg", ".fgb", ".shp"])
def test_polygons_among_multipolygons_have_one_geometry_type(tmp_path, suffix):
    shapes = [shapely.box(0, 0, 1, 1), shapely.box(1, 0, 2, 1) | shapely.box(1, 2, 2, 3), None, shapely.box(2, 0, 3, 1)]
    areas = gpd.GeoDataFrame({"rain": [1.0, 2, 3, 9]}, geometry=shapes, crs=27700)
    sc.cluster(areas, 2, method="ward").to_file(path := tmp_path / f"out{suffix}")
    assert pyogrio.read_info(path, layer=0)["geometry_type"] == ("Polygon" if suffix == ".shp" else "MultiPolygon")
    assert gpd.read_file(path, layer=0).geom_equals(areas).tolist() == [True, True, False, True]


def test_a_large_input_gets_all_its_edges_only_on_request(result, tmp_path, monkeypatch):
    monkeypatch.setattr(results, "MANY_NODES", 10)
    (note,) = result.to_file(tmp_path / "few.gpkg")
    assert result.to_file(tmp_path / "all.gpkg", all_edges=True) == ()
    few, every = (gpd.read_file(tmp_path / name, layer="edges") for name in ("few.gpkg", "all.gpkg"))
    assert len(every) == len(result.graph.edges)
    pd.testing.assert_frame_equal(few, every[every["border"]].reset_index(drop=True))
    assert f"only the {len(few)} " in note
    with pytest.raises(sc.InputError, match=r"only to a \.gpkg"):
        result.to_file(tmp_path / "a.csv", all_edges=True)
