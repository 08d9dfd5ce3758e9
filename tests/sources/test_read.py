"""However a table is saved, it gives the clean file's nodes or an error that names the cause."""

import gzip
import json
import os
import subprocess
import sys
import zipfile

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from spatialclust.errors import InputError
from spatialclust.nodes.read import read_nodes
from spatialclust.nodes.tables import read_sheet

HEADER = "id,name,lon,lat,rain,people\n"
ROWS = "007,Café,-1.25,50.61,1250.5,1200\n012,NA,-1.3,50.7,980.25,35000\n113,Ryde,-1.5,50.725,,870\n"
CLEAN = HEADER + ROWS
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
SAVED = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "aligned": CLEAN.replace(",,", ",NA,").replace(",", "   "),
    "decimal commas": GERMAN,
    "thousands points": GERMAN.replace("1250,5", "1.250,5").replace("1200", "1.200").replace("35000", "35.000"),
    "thousands commas": CLEAN.replace("1200", '"1,200"').replace("35000", '"35,000"'),
    "thousands spaces": GERMAN.replace("35000", "35\u202f000"),
    "true minus": CLEAN.replace("-", "−"),
    "windows lines": CLEAN.replace("\n", "\r\n"),
    "old mac lines": CLEAN.replace("\n", "\r"),
    "titles": 'Gauges by latitude, longitude\n6" tubes,,,,,\n\n' + CLEAN,
    "separator hint": "sep=;\n" + GERMAN,
    "comments": "# made, by hand\n" + HEADER + "# checked, twice\n" + ROWS,
    "commented header": "# " + CLEAN,
    "units": HEADER + ",,deg,deg,mm,\n" + ROWS,
    "dashes for units": HEADER + ",,-,-,-,-\n" + ROWS,
    "totals": CLEAN + "Total,,-4.05,152.035,2230.75,37070\nMean:,,,,1115.4,12357\n",
    "fenced": f"```csv\n{CLEAN}```\n",
    "empty rows": CLEAN.replace("\n", "\n,,,,,\n\n"),
    "footer": CLEAN + "\nSource: a survey\n",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "repeated header": CLEAN.replace("113,", HEADER + "113,"),
    "header spelling": " ID , Name,Longitude (°E), LAT_DEG ,rain,people\n" + ROWS,
    "missing word": CLEAN.replace(",,", ",#N/A,"),
    "units in cells": CLEAN.replace("1250.5", "1250.5 mm").replace("980.25", "980.25 mm"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "windows text": CLEAN.encode("cp1252"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
}


def saved(folder, content, name="table.csv"):
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def assert_clean(nodes):
    assert nodes.ids.tolist() == ["007", "012", "113"]
    assert nodes.table.iloc[:, 1].tolist() == ["Café", "NA", "Ryde"]
    assert nodes.crs.to_epsg() == 4326
    assert_array_equal(nodes.xy, [[-1.25, 50.61], [-1.3, 50.7], [-1.5, 50.725]])
    assert_array_equal(nodes.values, [[1250.5, 1200], [980.25, 35000], [np.nan, 870]])


@pytest.fixture
def places(tmp_path):
    table = read_nodes(saved(tmp_path, CLEAN)).table
    return gpd.GeoDataFrame(table, geometry=gpd.points_from_xy(table.lon, table.lat), crs=4326)


@pytest.mark.parametrize("form", SAVED)
def test_text_as_people_save_it(tmp_path, form):
    assert_clean(read_nodes(saved(tmp_path, SAVED[form])))


def test_compressed_text(tmp_path):
    assert_clean(read_nodes(saved(tmp_path, gzip.compress(CLEAN.encode()), "table.csv.gz")))


def test_workbook_with_a_title_and_a_sheet_of_notes(tmp_path, places):
    with pd.ExcelWriter(path := tmp_path / "book.xlsx") as book:
        pd.DataFrame({"About": ["Rain gauges"]}).to_excel(book, sheet_name="notes")
        pd.DataFrame({"A survey": []}).to_excel(book, sheet_name="data", index=False)
        places.drop(columns="geometry").to_excel(book, sheet_name="data", startrow=2, startcol=1, index=False)
    assert_clean(read_nodes(path))
    with pytest.raises(InputError, match="notes, data"):
        read_nodes(path, layer="rain")


@pytest.mark.skipif(os.name == "nt", reason="Windows has no colon in a file's name")
def test_a_colon_in_a_relative_name_makes_no_address(tmp_path, places, monkeypatch):
    monkeypatch.chdir(tmp_path)
    places.to_parquet(tmp_path / "run-12:00.parquet")
    assert_clean(read_nodes("run-12:00.parquet"))


def test_parquet_and_geoparquet(tmp_path, places):
    places.to_parquet(tmp_path / "geo.parquet")
    pd.DataFrame(places.drop(columns="geometry")).to_parquet(tmp_path / "plain.parquet")
    assert_clean(read_nodes(tmp_path / "geo.parquet"))
    assert_clean(read_nodes(tmp_path / "plain.parquet"))


def test_zipped_shapefile_in_a_folder(tmp_path, places):
    places.to_file(tmp_path / "gauges.shp")
    with zipfile.ZipFile(path := tmp_path / "download.zip", "w") as archive:
        for file in tmp_path.glob("gauges.*"):
            archive.write(file, f"survey/{file.name}")
    assert_clean(read_nodes(path))


def test_layers_must_be_chosen(tmp_path, places):
    places.iloc[:1].to_file(path := tmp_path / "two.gpkg", layer="old")
    places.to_file(path, layer="new")
    with pytest.raises(InputError, match="old, new"):
        read_nodes(path)
    assert_clean(read_nodes(path, layer="NEW"))


def test_our_own_output_reads_back(tmp_path, places):
    ours = places.assign(cluster=[0, 1, 1], representative=True, represented_by="007", stability=0.5)
    places.iloc[:1].to_file(path := tmp_path / "out.gpkg", layer="edges")
    ours.to_file(path, layer="nodes")
    assert_clean(read_nodes(path))


def test_the_table_keeps_what_was_written(tmp_path):
    text = "id,x,y,as,depth,huc,n,big\n1,0,0,<5,-9999,01,3,12345678901234567891\n2,1,0,7,2.5,12,,2\n"
    table = read_nodes(saved(tmp_path, text), variables=["as", "depth"]).table
    assert table.to_csv(index=False, lineterminator="\n") == text.replace("-9999", "-9999.0")
    assert [table[name].dtype.kind for name in ("x", "depth", "n")] == ["i", "f", "i"]


def test_repeated_headers_are_all_kept(tmp_path):
    nodes = read_nodes(saved(tmp_path, "x,y,rain,rain,Rain\n0,0,1,2,3\n"))
    assert [variable.name for variable in nodes.variables] == ["rain", "rain_2", "Rain"]
    assert '"rain" to "rain_2"' in nodes.notes[0]


def test_a_first_row_without_values_is_no_units_row(tmp_path):
    assert read_nodes(saved(tmp_path, "id,x,y,v\nA,NA,NA,NA\nB,0,0,1\nC,1,0,2\nD,,,\n")).ids.tolist() == list("ABCD")


def test_table_without_coordinates(tmp_path):
    table = read_sheet(saved(tmp_path, "L-moments\n\nid;n;t;t_3\n01;98;0,12;0,04\n02;59;0,09;0,01\n")).table
    assert table.to_dict("list") == {"id": ["01", "02"], "n": [98, 59], "t": [0.12, 0.09], "t_3": [0.04, 0.01]}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        (HEADER, "empty"),
        ("a,b\n1,2\n", "no coordinates"),
        ("x,y,v\n0,0,1\n1,1,2,5\n", "Line 3 has 4 cells"),
        ('x,y,name\n0,0,"open\n1,1,b\n', "Line 2 opens a quote"),
        ('"Gauges, by hand\nx,y,v\n0,0,1\n', "Line 1 opens a quote"),
        ('x,y,v\n0,0,"1,234"\n1,1,"2,345"\n', "decimals or for thousands"),
        ("x y v w\n0 0 1 2\n1 1 2\n", "Line 3 has 3 cells"),
        (b"\x00\x01\x02\x81", "not text"),
    ],
)
def test_unreadable_text_names_the_cause(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        read_nodes(saved(tmp_path, content))


@pytest.mark.parametrize("suffix", ["xlsx", "parquet", "gpkg", "zip", "shp", "geojson", "csv.gz"])
def test_a_corrupt_file_is_an_input_error(tmp_path, suffix):
    with pytest.raises(InputError, match="Cannot read"):
        read_nodes(saved(tmp_path, "not what the name says", f"file.{suffix}"))


def test_addresses_and_files_that_point_elsewhere_are_refused(tmp_path):
    table = saved(tmp_path, CLEAN)
    with pytest.raises(InputError, match="nothing is fetched"):
        read_nodes(table.as_uri())
    pointer = f"<OGRVRTDataSource><OGRVRTLayer name='table'><SrcDataSource>{table}</SrcDataSource></OGRVRTLayer>"
    linked = {"type": "FeatureCollection", "features": [], "crs": {"type": "link", "properties": {"href": "own.prj"}}}
    for content in (pointer + "</OGRVRTDataSource>", json.dumps(linked)):
        with pytest.raises(InputError, match="nothing is fetched"):
            read_nodes(saved(tmp_path, content, "file.geojson"))


def test_a_plain_csv_needs_no_geographic_library(tmp_path):
    path = saved(tmp_path, "x,y,v\n0,0,1\n")
    code = "import sys; from spatialclust.nodes.read import read_nodes; read_nodes(sys.argv[1]); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code, path], capture_output=True, text=True, check=True).stdout
    assert not {"geopandas", "pyproj", "shapely"} & set(modules.split())


DEBRIS = [*',;\t|"\n\r #-.<>eE0', "", "\0", "inf", "1e999", "-9999", "NA", "é", "°", "lat", "x", "id", "\n\n", "٣", "%"]
DAMAGE = st.lists(st.tuples(st.integers(0, 200), st.integers(0, 12), st.sampled_from(DEBRIS)), min_size=1, max_size=6)


@settings(max_examples=250)
@given(st.sampled_from([text for text in SAVED.values() if isinstance(text, str)]), DAMAGE)
def test_a_damaged_table_gives_nodes_or_an_input_error(tmp_path, text, damage):
    for position, length, debris in damage:
        position %= len(text) + 1
        text = text[:position] + debris + text[position + length :]
    try:
        nodes = read_nodes(saved(tmp_path, text))
    except InputError:
        return
    assert nodes.values.shape == (len(nodes.table), len(nodes.variables))
    assert not np.isinf(nodes.values).any()
    assert np.isfinite(nodes.xy[nodes.located]).all()


def test_unused_text_is_untouched(tmp_path):
    text = "x,y,v,version,dial,state,zero,power,plain,wet\n0,0,1.50,1.10,+44,nil,-0,1e5,125.0,TRUE\n1,0,nil,1.2,33,5,1,2,2.5,FALSE\n"  # noqa: E501
    nodes = read_nodes(saved(tmp_path, text), variables="v")
    assert nodes.table.iloc[0].tolist() == [0, 0, 1.5, "1.10", "+44", "nil", "-0", "1e5", 125, True]
    assert nodes.as_written.to_dict("list") == {"plain": ["125.0", "2.5"], "wet": ["TRUE", "FALSE"]}


def test_points_for_thousands_are_read_or_refused(tmp_path):
    assert read_nodes(saved(tmp_path, "x;y;v\n0,5;0;985\n1,5;0;1.003\n")).values.ravel().tolist() == [985, 1003]
    for x in ("1", "1.5"):
        with pytest.raises(InputError, match=r"for thousands, such as '1\.003'"):
            read_nodes(saved(tmp_path, f"x;y;v\n0;0;985\n{x};0;1.003\n"))


@pytest.mark.parametrize(
    ("last", "kept"),
    [("TOTAL (120),,,,2230.75,37070", 0), ("Median,,-1.4,50.65,990,900", 1), ("Mean,,-1.35,50.678,1115,12357", 0)],
)
def test_a_last_row_is_a_summary_unless_it_has_its_own_place(tmp_path, last, kept):
    assert len(read_nodes(saved(tmp_path, CLEAN + last))) == 3 + kept
