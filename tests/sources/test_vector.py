"""Vector files give their fields as they hold them."""

import json
import shutil
import sqlite3
from contextlib import closing
from datetime import date

import geopandas as gpd
import pandas as pd
import pyogrio
import pytest
import shapely

from spatialclust import delaunay_graph
from spatialclust.errors import InputError
from spatialclust.nodes.read import read_nodes

WELLS = gpd.GeoDataFrame({"v": [1.5, 2.5, 4.0]}, geometry=shapely.points([[0, 5], [1, 6], [2, 5]]), crs=27700)
FIELDS = {
    "big": pd.array([2**60 + 1, None, 3], "Int64"),
    "dry": pd.array([True, None, False], "boolean"),
    "drilled": pd.array([date(2020, 1, 2), None, date(1999, 12, 31)], "date32[pyarrow]"),
    "seen": pd.to_datetime(["2020-01-01T10:00+02:00", None, "2020-06-01T10:00+02:00"]),
    "photo": [b"\x00\xff", None, b"1"],
}


@pytest.mark.parametrize("suffix", ["gpkg", "parquet"])
def test_fields_keep_their_types(tmp_path, suffix):
    wells, path = WELLS.assign(well_no=[10, 20, 30], **FIELDS), tmp_path / f"wells.{suffix}"
    if suffix == "gpkg":
        pyogrio.write_dataframe(wells, path, use_arrow=True, layer_options={"FID": "well_no"})
    else:
        wells.to_parquet(path)
    nodes = read_nodes(path)
    assert nodes.ids.tolist() == ["10", "20", "30"]
    pd.testing.assert_frame_equal(nodes.table[list(FIELDS)], pd.DataFrame(FIELDS))


def geojson(folder, ids, **properties):
    points = [{"type": "Point", "coordinates": [i, 50]} for i in range(len(ids))]
    features = [
        {"type": "Feature", "id": id, "geometry": points[i], "properties": {k: v[i] for k, v in properties.items()}}
        for i, id in enumerate(ids)
    ]
    (path := folder / "wells.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    return path


@pytest.mark.parametrize("ids", [[30, 10], [0, 1], ["a", "b"], [5, 5]])
def test_geojson_keeps_its_ids(tmp_path, ids):
    assert read_nodes(geojson(tmp_path, ids, v=[1, 2])).table.to_dict("list") == {"id": ids, "v": [1, 2]}
    assert read_nodes(geojson(tmp_path, ids, id=[7, 8])).table.to_dict("list") == {"feature_id": ids, "id": [7, 8]}


def test_times_keep_their_several_zones(tmp_path):
    times = ["2020-01-01T10:00:00+01:00", "2020-07-01T10:00:00+02:00"]
    assert [time.isoformat() for time in read_nodes(geojson(tmp_path, [1, 2], seen=times)).table.seen] == times


@pytest.mark.parametrize("suffix", ["gpkg", "geojson", "shp"])
def test_a_path_is_no_uri(tmp_path, suffix):
    WELLS.to_file(tmp_path / f"final.{suffix}")
    (folder := tmp_path / "a!b").mkdir()
    for file in tmp_path.glob("final.*"):
        shutil.copy(file, folder / f"v2;1!{file.name}")
    # Two leading slashes start a Windows share's path, and here name the root.
    for path in (folder / f"v2;1!final.{suffix}", f"/{tmp_path}/final.{suffix}"):
        assert read_nodes(path).values.ravel().tolist() == [1.5, 2.5, 4]


def test_a_layer_may_follow_the_path(tmp_path):
    WELLS.to_file(path := tmp_path / "project.gpkg", layer="wells")
    gpd.GeoDataFrame(geometry=[shapely.LineString([(1.5, 0), (1.5, 9)])], crs=27700).to_file(path, layer="faults")
    nodes = read_nodes(f"{path}|layername=wells")
    assert (len(nodes), nodes.source) == (3, path)
    assert delaunay_graph(nodes, trim=False, barriers=f"{path}|layername=faults").edges.tolist() == [[0, 1]]
    with pytest.raises(InputError, match="subset"):
        read_nodes(f"{path}|layername=wells|subset=v > 2")


@pytest.mark.parametrize("srs", [0, -1])
def test_an_undefined_srs_is_none(tmp_path, srs):
    WELLS.to_file(path := tmp_path / "wells.gpkg")
    with closing(sqlite3.connect(path)) as database, database:
        for table in ("gpkg_contents", "gpkg_geometry_columns"):
            database.execute(f"UPDATE {table} SET srs_id = {srs}")
    assert read_nodes(path).crs is None
    assert read_nodes(path, crs=28992).crs.to_epsg() == 28992


def test_gml_layers_must_be_chosen_and_arcs_become_lines(tmp_path):
    shapes = {
        "wells": "<gml:Point><gml:pos>1 2</gml:pos></gml:Point>",
        "bends": "<gml:Curve><gml:segments><gml:Arc><gml:posList>0 0 1 1 2 0</gml:posList></gml:Arc></gml:segments></gml:Curve>",  # noqa: E501
    }
    members = (f"<gml:featureMember><{k}><at>{v}</at><v>1</v></{k}></gml:featureMember>" for k, v in shapes.items())
    text = f'<FeatureCollection xmlns:gml="http://www.opengis.net/gml">{"".join(members)}</FeatureCollection>'
    (path := tmp_path / "two.gml").write_text(text)
    with pytest.raises(InputError, match="wells, bends"):
        read_nodes(path)
    assert read_nodes(path, layer="wells").xy.tolist() == [[1, 2]]
    assert read_nodes(path, layer="bends").shapes[0].length == pytest.approx(3.14, abs=0.01)
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(("name", "encoding", "given"), [("Café", "latin1", None), ("北京", "gbk", "gbk")])
def test_a_shapefile_that_does_not_state_its_encoding(tmp_path, name, encoding, given):
    WELLS.assign(place=name).to_file(path := tmp_path / "wells.shp", encoding=encoding)
    path.with_suffix(".cpg").unlink()
    assert read_nodes(path, encoding=given).table.place[0] == name
