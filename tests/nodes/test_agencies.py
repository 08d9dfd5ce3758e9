"""Files laid out as agencies publish them. All their values are made up."""
# ruff: noqa: E501 - the rows are as long as the agencies' own

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import spatialclust as sc

INPUTS = Path(__file__).parent / "inputs"


def names(nodes):
    return [variable.name for variable in nodes.variables]


def written(folder, header, row, n=12, before="", after=""):
    """A file of n stations, whose elevations are 100, 137, 174 and so on."""
    rows = (row(i, 45 + i % 4 / 3.1, 2 + i // 4 / 2.3, 100 + 37 * i) for i in range(n))
    (path := folder / "stations.txt").write_text(before + "\n".join([header, *rows]) + "\n" + after)
    return path


@pytest.mark.parametrize(
    ("file", "options", "variables", "first"),
    [
        ("num_poste.csv", {}, ["Altitude"], (2.087, 45.0316)),
        ("begin_end.csv", {}, ["ELEV(M)"], (2.087, 45.0316)),
        ("dwd_fixed.txt", {}, ["Stationshoehe"], (8.087, 50.0316)),
        ("dwd_fixed.txt", {"x": "geoLaenge", "y": "geoBreite"}, ["Stationshoehe"], (8.087, 50.0316)),
        ("geoeas.dat", {}, ["Thk", "Por"], (870, 316)),
        ("gbk.csv", {"encoding": "gbk"}, ["海拔"], (116.087, 39.0316)),
        ("dms_oeste.csv", {}, ["ALTITUD"], (-3.713, 40.0316)),
        ("eccc_pairs.csv", {}, ["Elevation (m)"], (-122.91, 48.03)),
    ],
)
def test_station_lists(file, options, variables, first):
    nodes = sc.read_nodes(INPUTS / file, **options)
    assert (len(nodes), names(nodes)) == (16, variables)
    assert_allclose(nodes.xy[0], first)


@pytest.mark.parametrize("file", ["num_poste.csv", "begin_end.csv"])
def test_altitude_alone_parts_west_from_east(file):
    result = sc.cluster(INPUTS / file, 2)
    assert_array_equal(result.labels == result.labels[0], result.nodes.values[:, 0] < 500)


@pytest.mark.parametrize(
    ("file", "options", "cause"),
    [
        ("ghcnd_fixed.txt", {}, "has no header"),
        ("gbk.csv", {}, "--encoding gbk"),
        ("gbk.csv", {"encoding": "klingon"}, "unknown encoding"),
        ("points.kml", {}, "variables"),
        ("points.kml", {"encoding": "gbk"}, "does not apply"),
        ("station_days.csv", {}, "PRCP, TMAX.*--vars PRCP"),
        ("attr_topo.txt", {"series": INPUTS / "attr_clim.txt"}, "are not times.*--join"),
    ],
)
def test_refusals_name_the_cause(file, options, cause):
    with pytest.raises(sc.InputError, match=cause):
        sc.cluster(sc.read_nodes(INPUTS / file, **options), 2)


def test_zeros_for_unknown_places_get_no_cluster():
    assert np.flatnonzero(sc.cluster(INPUTS / "null_island.csv", 3).labels < 0).tolist() == [24, 25, 26, 27]


@pytest.mark.parametrize(("sites", "ending"), [("peak_sites.csv", ""), ("peak_sites_8.csv", "_25y")])
def test_dated_peaks_are_the_peaks_by_year(sites, ending):
    dated, yearly = (
        sc.read_nodes(INPUTS / sites, series=INPUTS / f"peaks_{by}{ending}.csv") for by in ("dated", "by_year")
    )
    assert_array_equal(dated.values, yearly.values)
    assert dated.series.index.tolist() == yearly.series.index.tolist()


def test_dated_peaks_are_tested_for_homogeneity():
    result = sc.homogeneity(INPUTS / "peak_sites.csv", series=INPUTS / "peaks_dated.csv")
    assert result.regions["H1"].item() == pytest.approx(-0.38, abs=0.15)


@pytest.mark.parametrize("options", [{"variables": "PRCP"}, {"series": "PRCP"}])
def test_a_row_for_each_station_and_day(options):
    table = pd.read_csv(INPUTS / "station_days.csv")
    expected = table.pivot(index="DATE", columns="STATION", values="PRCP")
    for source in (INPUTS / "station_days.csv", table.sample(frac=1, random_state=0).assign(id=range(40))):
        nodes = sc.read_nodes(source, **options)
        assert list(nodes.table) == ["STATION", "NAME", "LATITUDE", "LONGITUDE", "ELEVATION"]
        assert_array_equal(nodes.series[expected.columns], expected)
        assert_array_equal(nodes.xy[:, 1], table.groupby("STATION").LATITUDE.first()[nodes.ids])


def test_long_tables_without_ids_with_moves_and_by_attributes():
    table = pd.read_csv(INPUTS / "station_days.csv")
    assert sc.read_nodes(table.drop(columns=["STATION", "NAME", "TMAX"])).series.shape == (8, 5)
    assert sc.read_nodes(table, variables="ELEVATION").values.shape == (5, 1)
    assert len(sc.read_nodes(table.assign(sample=range(40)), id="sample")) == 40
    assert len(sc.read_nodes(table.assign(DATE="2020-01-13"))) == 40  # replicates, and no series
    table.loc[7, "LATITUDE"] = 37.04
    assert sc.read_nodes(table[::-1], variables="PRCP").xy[-1, 1] == 37.04


def test_joined_columns_go_by_id():
    climate = pd.read_csv(INPUTS / "attr_clim.txt", sep=";")
    assert_array_equal(
        sc.read_nodes(INPUTS / "attr_topo.txt", join=INPUTS / "attr_clim.txt").values[:, 1:], climate.iloc[:, 1:]
    )
    nodes = sc.read_nodes(INPUTS / "attr_topo.txt", join=[climate[:0:-1]], variables="low_prec_freq")
    assert nodes.table.low_prec_freq.tolist() == [pd.NA, *climate.low_prec_freq[1:]]
    assert "empty for 1 row" in repr(nodes)
    for wrong, cause in (
        (pd.concat([climate, climate]), "repeat"),
        (climate.assign(gauge_id="z"), "holds the nodes' ids"),
    ):
        with pytest.raises(sc.InputError, match=cause):
            sc.read_nodes(INPUTS / "attr_topo.txt", join=wrong)


def test_a_joined_file_keeps_its_own_decimal_mark(tmp_path):
    (path := tmp_path / "more.csv").write_text("id;rain;people\na;1,50;1.003\nb;2,25;12.500\n")
    nodes = sc.read_nodes(pd.DataFrame({"id": ["b", "a"], "x": [0, 1], "y": 0}), join=path)
    assert nodes.values.tolist() == [[2.25, 12500], [1.5, 1003]]


def test_netcdf_stations():
    import xarray

    nodes, dataset = sc.read_nodes(INPUTS / "stations.nc"), xarray.load_dataset(INPUTS / "stations.nc")
    assert_array_equal(nodes.xy, np.column_stack([dataset.lon, dataset.lat]))
    assert_array_equal(nodes.series, dataset.pr)


LISTS = {
    "NOAA ISD": (
        '"USAF","WBAN","STATION NAME","CTRY","LAT","LON","ELEV(M)","BEGIN","END"',
        lambda i, y, x, z: (
            f'"{7018 + 31 * i:06}","{99999 - i % 2 * 512}","HILL {i}","FR","{y:+07.3f}","{x:+08.3f}","{z:+07.1f}","19{50 + i}0101","2020123{i % 2}"'
        ),
    ),
    "NOAA ISD, fixed": (
        "USAF   WBAN  STATION NAME       CTRY ST CALL  LAT     LON      ELEV(M) BEGIN    END\n",
        lambda i, y, x, z: (
            f"{7018 + 31 * i:06} 99999 {'LOW ' * (i % 3) + 'HILL' + 'ABCDEFGHIJKL'[i]:18} FR      {'LFXX' * (i % 2):5} {y:+07.3f} {x:+08.3f} {z:+07.1f} 19{50 + i}0101 20201231"
        ),
    ),
    "USGS": (
        "# Sites\n" * 400
        + "agency_cd\tsite_no\tstation_nm\tlat_va\tlong_va\tdec_lat_va\tdec_long_va\talt_va\talt_acy_va\thuc_cd\n5s\t15s\t50s\t16s\t16s\t16s\t16s\t8s\t3s\t16s",
        lambda i, y, x, z: (
            f"USGS\t{11010000 + 500 * i}\tCREEK {i}, CA\t4501{i:02}\t0020{i:03}\t{y}\t{x}\t {z}.00\t.{i + 1}\t{18070304 + i // 3}"
        ),
    ),
    "GRDC": (
        "grdc_no;wmo_reg;sub_reg;river;station;country;lat;long;altitude;d_start;d_end;d_yrs;d_miss;t_yrs",
        lambda i, y, x, z: (
            f"{6122100 + 70 * i};6;{6220 + i // 5};SEINE;PONT {i};FR;{y};{x};{z};{1950 + i};2020;{70 - i};{i / 7};{71 - i}"
        ),
    ),
    "ECCC": (
        'Modified Date: 2020-01-01\n"Station IDs may change."\nName,Climate ID,Station ID,WMO ID,Latitude (Decimal Degrees),Longitude (Decimal Degrees),Latitude,Longitude,Elevation (m),First Year,HLY Last Year',
        lambda i, y, x, z: (
            f"BAY {i},101{'A0'[i % 2]}{i:03},{14 + 3 * i},,{y},{x},45{i:02}00000,2{i:02}00000,{z},{1900 + i},{2000 + i}"
        ),
    ),
    "BoM": (
        "Stations of a state                    Produced: 01 Jan 2020\n\n"
        "   Site  Dist  Site name            Start     End      Lat       Lon STA Height (m)    WMO\n"
        "------- ----- -------------------- ------- ------- -------- --------- --- ---------- ------",
        lambda i, y, x, z: (
            f" {1000 + 7 * i:06} {i // 5 + 1:02}    {'LOW ' * (i % 3) + 'DOWN' + 'ABCDEFGHIJKL'[i]:20} {1900 + i:7} {'..' if i % 2 else 1990:>7} {y:8.4f} {x:9.4f} WA  {z:10.1f} {'..' if i % 3 else 94100 + i:>6}"
        ),
    ),
    "AEMET": (
        "indicativo;nombre;latitud;longitud;altitud",
        lambda i, y, x, z: f"{3100 + i}B;CERRO {i};45{i:02}00N;02{i:02}00E;{z}",
    ),
}


@pytest.mark.parametrize("agency", LISTS)
def test_only_the_elevation_of_a_station_list_is_a_measurement(tmp_path, agency):
    footer = "\n12 stations\n\n(c) An agency, 2020\n" if agency == "BoM" else ""
    nodes = sc.read_nodes(written(tmp_path, *LISTS[agency], after=footer))
    assert nodes.values.tolist() == [[100 + 37 * i] for i in range(12)]
    assert nodes.xy[0].tolist() == [2, 45]
    assert nodes.ids.is_unique
    assert nodes.name_column


def test_meteo_france_days(tmp_path):
    path = written(
        tmp_path,
        "NUM_POSTE;NOM_USUEL;LAT;LON;ALTI;AAAAMMJJ;RR;QRR",
        lambda i, y, x, z: "\n".join(
            f"0101400{i};BOIS {i};{y};{x};{z};2020010{d};{i * d}.0;{d % 2}" for d in range(1, 7)
        ),
        n=5,
    )
    nodes = sc.read_nodes(path)
    assert_array_equal(nodes.series, np.outer(range(1, 7), range(5)))
    assert nodes.describe(1) == '"01014001 (BOIS 1)" (row 1)'


def test_dwd_days_and_usgs_blocks_and_peaks(tmp_path):
    stations, path = pd.DataFrame({"id": ["00044", "00073"], "x": [0, 1], "y": 0}), tmp_path / "series.txt"
    dwd = [f"{id:8};2020010{d};    {d};  {-999 if d == 2 else id + d / 2};eor" for id in (44, 73) for d in (1, 2, 3)]
    path.write_text("\n".join(["STATIONS_ID;MESS_DATUM;QN_6;  RS;eor", *dwd]))
    assert_array_equal(sc.read_nodes(stations, series=path).series, [[44.5, 73.5], [np.nan] * 2, [45.5, 74.5]])

    def block(id, code="00060"):
        head = f"# Site {id}\nagency_cd\tsite_no\tdatetime\t{id}_{code}\t{id}_{code}_cd\n5s\t15s\t20d\t14n\t10s\n"
        return head + "".join(
            f"USGS\t000{id}\t2020-01-0{d}\t{'Ice' if d == 2 else id}.\tA\n" for d in (1, 2, 3)
        ).replace("Ice.", "Ice")

    path.write_text(block(44) + block(73))
    assert_array_equal(sc.read_nodes(stations, series=path).series, [[44, 73], [np.nan] * 2, [44, 73]])
    path.write_text(block(44) + block(73, "00065"))
    with pytest.raises(sc.InputError, match="header comes again"):
        sc.read_nodes(stations, series=path)

    dates = {44: ["1936-00-00", "1936-11-02", "1938-03-00"], 73: ["1936-05-01", "1937-04-02", "1937-12-30"]}
    peaks = "".join(f"USGS\t000{id}\t{day}\t\t{id + i}\t7\t{i}.5\n" for id in dates for i, day in enumerate(dates[id]))
    path.write_text(
        "agency_cd\tsite_no\tpeak_dt\tpeak_tm\tpeak_va\tpeak_cd\tgage_ht\tag_dt\n5s\t15s\t10d\t6s\t8s\t33s\t8s\t10d\n"
        + peaks
    )
    series = sc.read_nodes(stations, series=path, variables="peak_va").series
    assert (series.index.year.tolist(), series["00044"].tolist()) == ([1936, 1937, 1938], [44, 45, 46])


DOWNLOADS = {
    "NOAA": (
        '"STATION","DATE","LATITUDE","LONGITUDE","ELEVATION","NAME","PRCP","PRCP_ATTRIBUTES"',
        '"7200{i}099999","2020-01-0{d}","{y}","{x}","{z}","HILL {i}, US","  {v}",",,{d}"',
    ),
    "ECCC": (
        "Longitude (x),Latitude (y),Station Name,Climate ID,Date/Time,Year,Month,Day,Data Quality,Total Rain (mm),Total Rain Flag",
        "{x},{y},BAY {i},101A00{i},2020-01-0{d},2020,01,0{d},,{v},T",
    ),
    "BoM": (
        "Product code,Bureau of Meteorology station number,lat,lon,Year,Month,Day,Rainfall amount (millimetres),Quality",
        "IDCJAC0009,00900{i},{y},{x},2020,01,0{d},{v},Y",
    ),
    "SYNOP": ("numer_sta;lat;lon;date;t;", "0700{i};{y};{x};2020010{d}000000;{v};"),
    "KNMI": ("# STN,LAT,LON,YYYYMMDD,   RH", "  26{i},{y},{x},2020010{d},  {v}"),
    "opening dates first": (
        "site,lat,lon,start_date,ActivityStartDate,result",
        "W{i},{y},{x},199{i}-05-05,2020-01-0{d},{v}",
    ),
    "dates by no name": ("a,b,c,d,station,lat,lon,valid,p01m", "k,k,k,k,K{i},{y},{x},2020-01-0{d} 00:00,{v}"),
}


@pytest.mark.parametrize("agency", DOWNLOADS)
def test_downloads_of_days_are_stations_with_series(tmp_path, agency):
    header, row = DOWNLOADS[agency]

    def days(i, y, x, z):
        return "\n".join(row.format(i=i, y=y, x=x, z=z, d=d, v=i * d / 2) for d in range(1, 7))

    nodes = sc.read_nodes(written(tmp_path, header, days, n=5))
    assert_array_equal(nodes.series, np.outer(range(1, 7), range(5)) / 2)
    assert nodes.series.index.tolist() == pd.date_range("2020-01-01", periods=6).tolist()
    assert nodes.id_column


def test_the_command_line_joins_decodes_and_keeps_attributes_beside_series(tmp_path):
    from typer.testing import CliRunner

    from spatialclust.cli.app import app

    for words in (
        [INPUTS / "attr_topo.txt", "--join", INPUTS / "attr_clim.txt", "--vars", "aridity"],
        [INPUTS / "gbk.csv", "--encoding", "gbk"],
        [INPUTS / "station_days.csv", "--vars", "PRCP,ELEVATION"],
    ):
        arguments = ["cluster", *words, "-k", 2, "-o", tmp_path / "out.csv", "--overwrite"]
        assert CliRunner().invoke(app, list(map(str, arguments))).exit_code == 0
        assert pd.read_csv(tmp_path / "out.csv").cluster.nunique() == 2
