"""The program gets what QGIS shows, which is not always what a file holds. `assign` hands every row and field back."""

import json

import geopandas as gpd
import pytest


@pytest.fixture
def passed(qgis, regions_file, tmp_path):
    def run(layer, more=None, **options):
        chosen = {"RESULT": f"{regions_file}|layername=regions", "INPUT": layer, "OUTPUT": tmp_path / "out.gpkg"}
        seen = qgis.run("spatialclust:assign", {**chosen, **(more or {})}, **options)
        assert seen["error"] is None
        return gpd.read_file(tmp_path / "out.gpkg", layer="nodes"), seen["log"][0]

    return run


def test_one_layer_of_a_file_is_read_in_place(qgis, passed, gauges, gauge_file):
    gauges.head(7).to_file(gauge_file, layer="a few")
    rows, command = passed(qgis.add(f"{gauge_file}|layername=a few"))
    assert rows["name"].tolist() == gauges["name"].head(7).tolist()
    assert str(gauge_file) in command


def test_only_the_selection_is_used(qgis, passed, gauges, gauge_file):
    qgis.call(layer := qgis.add(gauge_file), "selectByExpression", "rain > 650")
    rows, _ = passed(layer, selected=["INPUT"])
    assert sorted(rows["name"]) == gauges.query("rain > 650")["name"].tolist()


def test_a_filter_holds(qgis, passed, gauges, gauge_file):
    qgis.call(layer := qgis.add(gauge_file), "setSubsetString", "height < 200")
    assert passed(layer)[0]["name"].tolist() == gauges.query("height < 200")["name"].tolist()


def test_edits_count_before_they_are_saved(qgis, passed, gauges, gauge_file):
    qgis.call(layer := qgis.add(gauge_file), "startEditing")
    qgis.call(layer, "deleteFeature", 1)
    assert passed(layer)[0]["name"].tolist() == gauges["name"].tolist()[1:]


def test_virtual_fields_are_there(qgis, passed, gauges, gauge_file):
    qgis.add_virtual_field(layer := qgis.add(gauge_file), "twice", "rain * 2")
    assert passed(layer)[0]["twice"].tolist() == (gauges["rain"] * 2).tolist()


def test_a_crs_corrected_in_the_project_wins(qgis, passed, gauges, tmp_path):
    gauges.set_crs(3857, allow_override=True).to_file(tmp_path / "wrong.gpkg")
    qgis.set_crs(layer := qgis.add(tmp_path / "wrong.gpkg"), "EPSG:27700")
    assert not passed(layer)[0]["outside"].any()


def test_the_row_number_can_be_the_id(qgis, passed, gauge_file):
    assert passed(qgis.add(gauge_file), {"ID": "fid"})[0]["fid"].tolist() == list(range(1, 91))


def test_a_memory_layer_may_have_fields_that_a_geopackage_reserves(qgis, passed, gauges, tmp_path):
    table = gauges.assign(fid=7, ogc_fid="x", geom=1.5, east=gauges.geometry.x, north=gauges.geometry.y)
    table.drop(columns="geometry").to_csv(tmp_path / "gauges.csv", index=False)
    source = f"{(tmp_path / 'gauges.csv').as_uri()}?xField=east&yField=north&crs=EPSG:27700"
    rows, _ = passed(qgis.add(source, "delimitedtext", in_memory=True))
    assert rows[["name", "fid", "ogc_fid", "geom"]].to_numpy().tolist() == [
        [name, 7, "x", 1.5] for name in table["name"]
    ]
    assert rows.geometry.x.tolist() == table["east"].tolist()


def test_lists_and_json_are_copied_as_text(qgis, passed, tmp_path):
    nested = {"tags": ["a", "b"], "more": {"depth": 3}}
    point = {"type": "Feature", "properties": nested, "geometry": {"type": "Point", "coordinates": [-1.8, 50.9]}}
    (tmp_path / "nested.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": [point]}))
    qgis.call(layer := qgis.add(tmp_path / "nested.geojson"), "selectAll")
    rows, _ = passed(layer, selected=["INPUT"])
    assert {name: json.loads(rows[name][0]) for name in nested} == nested
