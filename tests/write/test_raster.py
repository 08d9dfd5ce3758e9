import numpy as np
import pytest
import rasterio

from spatialclust.contract.layers import Ramp, Raster
from spatialclust.write.raster import write_geotiff, write_style

PLACE = (10, 0, 400_000, 0, -10, 100_000)
RAIN = np.array([[1.5, np.nan], [3, 4]])
ZONES = np.array([[0, -1], [1, 1]])


@pytest.mark.parametrize(("bands", "dtype"), [({"zone": ZONES}, "int32"), ({"zone": ZONES, "rain": RAIN}, "float32")])
def test_bands_keep_their_names_values_and_gaps(bands, dtype, tmp_path):
    write_geotiff(Raster(bands, PLACE), tmp_path / "out.tif")
    with rasterio.open(tmp_path / "out.tif") as file:
        assert (file.descriptions, file.dtypes[0], file.transform[:6]) == (tuple(bands), dtype, PLACE)
        for band, written in zip(bands.values(), file.read(masked=True), strict=True):
            assert written.tolist() == [[band[0, 0], None], band[1].tolist()]


def test_a_style_replaces_only_our_own_and_only_on_request(tmp_path):
    first, second = (
        Raster({"rain": RAIN}, PLACE, style=Ramp("rain", ["#000000", "#ffffff"], 0, top)) for top in (4, 9)
    )
    grid, style = tmp_path / "out.tif", tmp_path / "out.qml"
    assert write_style(first, grid, overwrite=False) == ()
    assert "Kept the style" in write_style(second, grid, overwrite=False)[0]
    assert 'classificationMax="4"' in style.read_text()
    assert write_style(second, grid, overwrite=True) == ()
    assert 'classificationMax="9"' in style.read_text()
    style.write_text("the user's own")
    assert "Kept the style" in write_style(second, grid, overwrite=True)[0]
    assert style.read_text() == "the user's own"
