"""Rasters on the command line."""

import pytest
import rasterio
from sklearn.metrics import adjusted_rand_score

from tests.rasters import lake, save

BANDS, TRUTH = lake()


def test_aligned_files_go_to_a_geotiff_of_zones(run, tmp_path):
    files = save(tmp_path / "clay.tif", BANDS[:1]), save(tmp_path / "ph.tif", BANDS[1:])
    assert "clay and ph" in run("cluster -k 4 -o zones.tif", *files).stdout
    with rasterio.open("zones.tif") as file:
        assert adjusted_rand_score(TRUTH.ravel(), file.read(1).ravel()) == 1
    assert "refined" in run("compare clay.tif -k 2-3 --methods refined").stdout


@pytest.mark.parametrize(
    "option",
    ["--max-edge 1km", "--no-trim", "--contiguity queen", "--id a", "--x a", "--layer a", "--plot graph=a.png"],
)
def test_options_for_points_are_refused(run, tmp_path, option):
    assert "not apply" in run(f"cluster -k 4 {option}", save(tmp_path / "a.tif", BANDS), code=2).stderr


def test_points_cannot_go_to_a_geotiff(run, tmp_path):
    (tmp_path / "a.csv").write_text("x,y,rain\n0,0,1\n1,0,2\n0,1,9\n")
    result = run("cluster a.csv -k 2 -o a.tif", code=2)
    assert ("no raster" in result.stderr, result.stdout) == (True, "")
