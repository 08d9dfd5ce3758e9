"""Rasters and NetCDF grids give the values, holes and places that their files state."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pandas as pd
import pytest
import rasterio
import xarray as xr
from pyproj import CRS
from rasterio import Affine

import spatialclust as sc
from tests.rasters import PLACE, save

BANDS = np.arange(24.0).reshape(2, 3, 4)


def names(nodes):
    return [variable.name for variable in nodes.variables]


def climate(**coords):
    grid = {"time": pd.date_range("1999-01", periods=2, freq="ME"), "lat": [10.0, 11, 12], "lon": [0.0, 1, 2, 3]}
    return xr.Dataset({"pr": (list(grid), BANDS), "elev": (("lat", "lon"), BANDS[0] ** 2)}, grid | coords)


@pytest.mark.parametrize(
    ("name", "driver"), [("a.tif", "GTiff"), ("a.img", "HFA"), ("a.dat", "ENVI"), ("a.pix", "PCIDSK")]
)
def test_bands_are_variables_and_cells_are_rows(tmp_path, name, driver):
    nodes = sc.read_nodes(save(tmp_path / name, BANDS.astype("float32"), driver=driver))
    assert nodes.values.T.tolist() == BANDS.reshape(2, -1).tolist()
    assert nodes.xy[5] == pytest.approx(rasterio.transform.xy(PLACE, 1, 1))


@pytest.mark.parametrize(("name", "driver"), [("a.asc", "AAIGrid"), ("a.gpkg", "GPKG")])
def test_a_raster_with_a_table_s_ending_is_a_raster(tmp_path, name, driver):
    nodes = sc.read_nodes(save(tmp_path / name, BANDS[:1].astype("float32"), driver=driver))
    assert nodes.values.ravel().tolist() == BANDS[0].ravel().tolist()


def test_scale_offset_and_no_data_are_applied(tmp_path):
    stored = BANDS.astype("int16")
    stored[:, 0, 0] = stored[0, 0, 1] = -5
    nodes = sc.read_nodes(save(tmp_path / "a.tif", stored, nodata=-5, scales=(0.1, 2), offsets=(273.15, 0)))
    assert nodes.located.tolist() == [False] + [True] * 11
    assert nodes.values[1:3].ravel() == pytest.approx([np.nan, 26, 273.35, 28], nan_ok=True)
    assert "Left out 1 cell with no data (8.3%)." in nodes.notes
    assert "Compared 1 cell with no data in some bands by the other bands." in nodes.notes


def test_masks_alpha_and_undeclared_codes_are_holes(tmp_path):
    hole = np.arange(12).reshape(3, 4) == 6
    alpha = np.array([*BANDS, BANDS[0], 255 * ~hole], "uint8")
    with rasterio.open(save(tmp_path / "mask.tif", BANDS), "r+") as file:
        file.write_mask(~hole)
    save(tmp_path / "alpha.tif", alpha, photometric="RGB", alpha="YES")
    save(tmp_path / "code.tif", np.where(hole, -9999, BANDS))
    for name, count in (("mask", 2), ("alpha", 3), ("code", 2)):
        nodes = sc.read_nodes(tmp_path / f"{name}.tif")
        assert (np.flatnonzero(~nodes.located).tolist(), len(nodes.variables)) == ([6], count)


def test_a_colour_table_marks_classes(tmp_path):
    with rasterio.open(save(tmp_path / "a.tif", (BANDS[:1] % 3 * 10).astype("uint8")), "r+") as file:
        file.write_colormap(1, {0: (0, 0, 0), 10: (9, 9, 9), 20: (99, 0, 0)})
    assert sc.read_nodes(tmp_path / "a.tif").variables[0].levels == ("0", "10", "20")


def test_bands_are_picked_by_name_or_number(tmp_path):
    path = save(tmp_path / "a.tif", BANDS, descriptions=("clay", "pH"))
    for choice in ("ph", "band_2", "2", "p*"):
        assert sc.read_nodes(path, variables=choice).values[:, 0].tolist() == BANDS[1].ravel().tolist()
    with pytest.raises(sc.InputError, match=r'no band or variable "sand". It has clay, pH'):
        sc.read_nodes(path, variables="sand")


def test_aligned_files_stack_whichever_way_their_rows_run(tmp_path):
    climate()[["elev"]].to_netcdf(tmp_path / "elev.nc")
    save(tmp_path / "soil.tif", BANDS[:1, ::-1], crs=4326, transform=Affine(1, 0, -0.5, 0, -1, 12.5))
    nodes = sc.read_nodes([tmp_path / "soil.tif", tmp_path / "elev.nc"])
    assert names(nodes) == ["soil", "elev"]
    assert (nodes.values[:, 0] ** 2 == nodes.values[:, 1]).all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"transform": Affine(30, 0, 500_015, 0, -30, 5_200_000)}, "0.50 cells apart"),
        ({"crs": 32634}, "zone 33N against"),
    ],
)
def test_files_on_other_grids_are_refused(tmp_path, change, message):
    with pytest.raises(sc.InputError, match=message):
        sc.read_nodes([save(tmp_path / "a.tif", BANDS), save(tmp_path / "b.tif", BANDS, **change)])


def test_netcdf_has_a_variable_for_each_time_and_is_unpacked(tmp_path):
    data = climate()
    data["pr"] = data.pr.where(data.pr != 0).assign_attrs(valid_range=np.array([-200, 24], "int16"))
    packing = {"dtype": "int16", "scale_factor": 0.5, "add_offset": 10, "_FillValue": -99}
    data.to_netcdf(tmp_path / "a.nc", encoding={"pr": packing})
    with xr.open_dataset(tmp_path / "a.nc", mask_and_scale=False) as packed:
        for source in (tmp_path / "a.nc", packed):
            nodes = sc.read_nodes(source, log="elev", weights={"pr": 2})
            assert names(nodes) == ["pr_1999-01", "pr_1999-02", "elev"]
            assert nodes.values[:, :2].T.ravel() == pytest.approx([np.nan, *range(1, 23), np.nan], nan_ok=True)
            assert [(v.weight, v.log) for v in nodes.variables] == [(2, False), (2, False), (1, True)]
            assert (nodes.crs, nodes.xy[5].tolist()) == (CRS(4326), [1, 11])
    assert sc.read_nodes(tmp_path / "a.nc", variables="pr_*-02").values[0].tolist() == [12]


def test_a_projected_grid_in_kilometres_is_placed_by_its_mapping():
    x, y = ("x", [400.0, 401, 402, 403], {"units": "km"}), ("y", [100.0, 101, 102], {"units": "km"})
    rain = ("y", "x"), BANDS[0], {"grid_mapping": "osgb"}
    nodes = sc.read_nodes(xr.Dataset({"rain": rain, "osgb": ((), 0, CRS(27700).to_cf())}, {"x": x, "y": y}))
    assert (nodes.crs.to_epsg(), nodes.xy[5].tolist()) == (27700, [401_000, 101_000])


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        (climate(lat=[10.0, 11, 15]), {}, "uneven steps"),
        (climate() * np.nan, {}, "no data in any cell"),
        (climate(), {"id": "a"}, "id does not apply"),
        (climate(), {"crs": 27700}, "does not convert"),
        (climate(), {"series": "pr"}, "2 times"),
        (climate(), {"series": "pr", "log": True}, "log does not apply"),
        ([climate(), "data/wight_gauges.csv"], {}, "only rasters can be stacked"),
    ],
)
def test_bad_grids_and_options_are_refused(source, options, message):
    with pytest.raises(sc.InputError, match=message):
        sc.read_nodes(source, **options)


def test_a_cut_off_file_is_refused(tmp_path):
    path = save(tmp_path / "a.tif", np.random.default_rng(0).random((1, 90, 90)))
    path.write_bytes(path.read_bytes()[:30_000])
    with pytest.raises(sc.InputError, match=r'Cannot read "a\.tif"'):
        sc.read_nodes(path)


def test_too_many_cells_are_refused_from_the_header(tmp_path):
    form = {"dtype": "uint8", "transform": PLACE, "tiled": True, "sparse_ok": True}
    rasterio.open(tmp_path / "a.tif", "w", "GTiff", 60_000, 60_000, 1, **form).close()
    with pytest.raises(sc.InputError, match="limit of 100,000,000 cells"):
        sc.cluster(tmp_path / "a.tif", 3)


def virtual(path, source):
    name = f'<SourceFilename relativeToVRT="1">{source}</SourceFilename>'
    band = f'<VRTRasterBand dataType="Float64" band="1"><SimpleSource>{name}</SimpleSource></VRTRasterBand>'
    path.write_text(f'<VRTDataset rasterXSize="4" rasterYSize="3">{band}</VRTDataset>')
    return path


def test_a_vrt_of_local_files_is_read_and_they_count_as_inputs(tmp_path):
    save(tmp_path / "a.tif", BANDS)
    nodes = sc.read_nodes(virtual(tmp_path / "a.vrt", "a.tif"))
    assert nodes.values.ravel().tolist() == BANDS[0].ravel().tolist()
    assert tmp_path / "a.tif" in nodes.call.files


def test_nothing_is_fetched(tmp_path):
    asked = []

    class Listener(BaseHTTPRequestHandler):
        def handle(self):
            asked.append(self.rfile.readline())

    with HTTPServer(("127.0.0.1", 0), Listener) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/a.tif"
        (tmp_path / "wcs.xml").write_text(
            f"<WCS_GDAL><ServiceURL>{url}</ServiceURL><CoverageName>a</CoverageName></WCS_GDAL>"
        )
        pointers = [url, f"/vsicurl/{url}", f'NETCDF:"{url}":a', "0.vrt", "wcs.xml"]
        for source in [url, tmp_path / "wcs.xml", *(virtual(tmp_path / f"{i}.vrt", p) for i, p in enumerate(pointers))]:
            with pytest.raises(sc.InputError):
                sc.read_nodes(source)
        server.shutdown()
    assert asked == []
