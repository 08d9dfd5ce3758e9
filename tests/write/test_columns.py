"""Columns of every type, through every format, and back through readers that are not ours."""

import csv
import datetime as dt
import json
import math
import re
import sqlite3
from contextlib import closing
from decimal import Decimal

import geopandas as gpd
import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pyogrio
import pytest
import shapely

import spatialclust as sc
from spatialclust.write.files import TABLE_SUFFIXES

N = 12
TEXTS = ["1.10", "+44", "007", "nil", "NA", "true", 'é, "q"\nx', "雨量", "<b>x</b>", "<r>x</r>", "2020-01-02", "[1]"]


def zone(hours):
    return dt.timezone(dt.timedelta(hours=hours))


def every_type(seed):
    """Each column as plain Python values, with its type in pandas."""
    random = np.random.default_rng(seed)

    def whole(low, high):
        return random.integers(low, high, N).tolist()

    moments = [dt.datetime(1970, 1, 1) + dt.timedelta(milliseconds=each) for each in whole(-(10**12), 2 * 10**12)]
    paris = pd.Series(moments).dt.tz_localize("UTC").dt.tz_convert("Europe/Paris")
    columns = {
        "int16": (whole(-(2**15), 2**15), "Int16"),
        "int32": (whole(1 - 2**31, 2**31), "Int32"),
        "int64": (whole(-(10**14), 10**14), "Int64"),
        "long": (whole(2**61, 2**63 - 1), "Int64"),
        "uint64": ([2**63 + each for each in whole(0, 99)], "UInt64"),
        "flag": ([each == 1 for each in whole(0, 2)], "boolean"),
        "double": ((random.uniform(1, 10, N) * 10.0 ** random.integers(0, 9, N)).tolist(), "float64"),
        "single": ([each / 8 for each in whole(-999, 999)], "float32"),
        "tiny": ((random.random(N) * 1e-18).tolist(), "float64"),
        "infinite": ([math.inf, -math.inf, 1.5] * (N // 3), "float64"),
        "money": ([Decimal(each) / 100 for each in whole(0, 10**6)], object),
        "exact": ([Decimal(f"{each}.123456789012") for each in whole(10**9, 10**10)], object),
        "text": (random.permutation(TEXTS).tolist(), "str"),
        "category": (random.choice(["a", "b"], N).tolist(), "category"),
        "day": ([each.date() for each in moments], "date32[pyarrow]"),
        "old_day": ([dt.date(year, 2, 3) for year in whole(1700, 1899)], object),
        "moment": (moments, "datetime64[us]"),
        "fine": ([each + dt.timedelta(microseconds=7) for each in moments], "datetime64[ns]"),
        "utc": ([each.replace(tzinfo=dt.UTC) for each in moments], "datetime64[us, UTC]"),
        "paris": ([each.to_pydatetime() for each in paris], paris.dtype),
        "zones": ([each.replace(tzinfo=zone(row - 5.5)) for row, each in enumerate(moments)], object),
        "clock": ([each.time() for each in moments], object),
        "blob": ([b"\0\xff" + random.bytes(5) for _ in range(N)], object),
        "list": ([whole(0, 9)[:2] for _ in range(N)], object),
        "nothing": ([None] * N, object),
    }
    gaps = random.random((len(columns), N)) < 0.25 * (seed > 0)
    return {
        name: ([None if gap else value for value, gap in zip(values, row, strict=True)], dtype)
        for (name, (values, dtype)), row in zip(columns.items(), gaps, strict=True)
    }


def read_back(path):
    """Each column's values, as the format's own types give them."""
    if path.suffix == ".parquet":
        return pyarrow.parquet.read_table(path).to_pydict()
    if path.suffix == ".geojson":
        features = json.loads(path.read_text(encoding="utf-8"), parse_constant=pytest.fail)["features"]
        return {name: [feature["properties"][name] for feature in features] for name in features[0]["properties"]}
    if path.suffix == ".csv":
        with path.open(encoding="utf-8", newline="") as file:
            return {name: [cell or None for cell in cells] for name, *cells in zip(*csv.reader(file), strict=True)}
    if path.suffix == ".xlsx":
        return {name: cells for name, *cells in openpyxl.load_workbook(path).active.iter_cols(values_only=True)}
    return pyogrio.read_arrow(path, layer=0, datetime_as_string=True)[1].to_pydict()


def same(found, value, digits):
    """Whether a cell is the value, or is text that spells it exactly."""
    if isinstance(found, str) and isinstance(value, dt.date | dt.time):
        found = (dt.time if isinstance(value, dt.time) else dt.datetime).fromisoformat(found)
    elif isinstance(found, str) and not isinstance(value, str):
        spellings = {
            bytes: bytes.fromhex,
            list: json.loads,
            bool: json.loads,
            float: lambda text: float(text.strip("'")),
        }
        found = spellings.get(type(value), type(value))(found)
    if isinstance(value, dt.datetime):
        return found.isoformat() == value.isoformat()
    if isinstance(value, dt.date) and isinstance(found, dt.datetime):
        return found == dt.datetime.combine(value, dt.time())
    if isinstance(value, Decimal):
        return Decimal(str(found)) == value
    if isinstance(value, float):
        return math.isclose(found, value, rel_tol=10.0**-digits)
    return found == value and type(found) is type(value)


def clustered(table):
    table = table.assign(rain=np.arange(len(table), dtype=float))
    points = gpd.GeoDataFrame(
        table, geometry=shapely.points(np.random.default_rng(0).random((len(table), 2))), crs=4326
    )
    return sc.cluster(sc.read_nodes(points, variables=["rain"]), 2, method="ward")


@pytest.mark.parametrize("seed", range(4))
def test_every_type_comes_back_equal_from_every_format(tmp_path, seed):
    columns = every_type(seed)
    result = clustered(
        pd.DataFrame({name: pd.Series(values, dtype=dtype) for name, (values, dtype) in columns.items()})
    )
    for suffix in TABLE_SUFFIXES:
        notes = " ".join(result.to_file(path := tmp_path / f"out{suffix}"))
        written, digits = read_back(path), 15 if suffix in (".xlsx", ".shp") else 20
        for name, (values, _) in columns.items():
            assert [cell is None for cell in written[name]] == [value is None for value in values], (suffix, name)
            pairs = [(found, value) for found, value in zip(written[name], values, strict=True) if value is not None]
            assert all(same(*pair, digits) for pair in pairs), (suffix, name, pairs)
        if suffix != ".csv":
            for name in ("int32", "int64", "flag", "double", "single"):
                assert not any(isinstance(cell, str) for cell in written[name]), (suffix, name)
            for name in ("long", "uint64", "tiny", "infinite", "exact", "blob"):
                assert any(isinstance(cell, str) for cell in written[name]) == (f'"{name}"' in notes), (suffix, name)


def test_a_geopackage_s_fields_keep_their_types_and_its_key(tmp_path):
    columns = {name: pd.Series(values, dtype=dtype) for name, (values, dtype) in every_type(1).items()}
    kept = ["int16", "int32", "long", "flag", "single", "double", "text", "day", "moment", "utc", "blob"]
    table = pa.Table.from_pandas(pd.DataFrame(columns)[kept].assign(rain=np.arange(N) / 2, well=np.arange(N) * 7 + 3))
    table = table.append_column("geom", pa.array(shapely.to_wkb(shapely.points(np.arange(N), np.arange(N) % 3))))
    place = {"geometry_name": "geom", "geometry_type": "Point", "crs": "EPSG:27700", "layer_options": {"FID": "well"}}
    pyogrio.write_arrow(table, tmp_path / "in.gpkg", "nodes", **place)
    sc.cluster(tmp_path / "in.gpkg", 2, variables=["rain"], method="ward").to_file(tmp_path / "out.gpkg")

    def stored(path):
        with closing(sqlite3.connect(path)) as database:
            types = dict(database.execute("SELECT name, type FROM pragma_table_info('nodes')"))
            return [types[name] for name in kept], database.execute(
                f"SELECT well, {', '.join(kept)} FROM nodes"
            ).fetchall()

    # Version 1.2 of the standard always has the milliseconds.
    assert str(stored(tmp_path / "out.gpkg")).replace(".000", "") == str(stored(tmp_path / "in.gpkg")).replace(
        ".000", ""
    )


def test_a_csv_file_s_unused_cells_are_written_as_they_were_typed(tmp_path):
    lines = ["x,y,rain,version,dial,remark,depth,ok", "0,0,1,1.10,+44,nil,125.0,TRUE", "1,1,2,1.1,+1,NA,3.5,FALSE"]
    (tmp_path / "in.csv").write_text("\n".join(lines))
    sc.cluster(tmp_path / "in.csv", 2, variables=["rain"], method="ward").to_file(tmp_path / "out.csv")
    assert [line.rsplit(",", 3)[0] for line in (tmp_path / "out.csv").read_text().splitlines()] == lines


def test_a_workbook_s_text_is_never_a_formula_or_a_link(tmp_path):
    texts = ["=1+1", "{=SUM(A1)}", "@a", "http://example.com", "<r><t>x</t></r>", "#N/A"]
    result = clustered(pd.DataFrame({"=head": texts}))
    result.to_file(tmp_path / "out.xlsx")
    book = openpyxl.load_workbook(tmp_path / "out.xlsx")
    assert book.sheetnames == ["nodes", *result.tables]
    assert [(cell.value, cell.data_type, cell.hyperlink) for cell in book["nodes"]["A"]] == [
        (text, "s", None) for text in ["=head", *texts]
    ]


def test_a_shapefile_s_shortened_names_are_all_reported(tmp_path):
    names = ["precipitation_jan", "precipitation_feb", "precipitat", "températures", "年平均降水量", "rep_by"]
    columns = {name: [10 * i, 10 * i + 1, 10 * i + 5] for i, name in enumerate(names, 1)}
    result = clustered(pd.DataFrame(columns))
    renamed = dict(re.findall(r'"([^"]+)" as "([^"]+)"', " ".join(result.to_file(tmp_path / "out.shp"))))
    written = gpd.read_file(tmp_path / "out.shp")
    assert {name: written[renamed.get(name, name)].tolist() for name in names} == columns
    assert np.flatnonzero(written[renamed["representative"]]).tolist() == sorted(result.representatives)
    assert written[renamed["represented_by"]].nunique() == 2
    assert not {"precipitat", "rep_by", "cluster"} & set(renamed)
    assert written.crs.to_epsg() == 4326


@pytest.mark.parametrize(("name", "length"), [("out.shp", 255), ("out.xlsx", 32_768)])
def test_text_that_a_format_would_cut_is_refused(tmp_path, name, length):
    with pytest.raises(sc.InputError, match=f"{length:,}"):
        clustered(pd.DataFrame({"remark": ["a" * length, "b"]})).to_file(tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_a_shapefile_s_rounding_is_counted(tmp_path):
    notes = clustered(pd.DataFrame({"p": [0.5, 0.25, 1e-20]})).to_file(tmp_path / "out.shp")
    assert any('1 small number in "p"' in note for note in notes)
