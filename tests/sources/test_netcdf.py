"""Stations in each of CF's layouts give the same nodes."""

import numpy as np
import pandas as pd
import pytest
import xarray
from numpy.testing import assert_array_equal

from spatialclust.errors import InputError
from spatialclust.nodes.read import read_nodes

TIMES = pd.date_range("2000", periods=6, freq="YS")
FLOW = np.arange(18.0).reshape(3, 6) ** 2
PLACES = {
    "gx": ("s", [5.5, 6.5, 7.25], {"units": "degrees_east"}),
    "gy": ("s", [50.5, 51.5, 50.0], {"units": "degrees_north"}),
    "label": ("s", np.array([b"a", b"b", b"c"]), {"cf_role": "timeseries_id"}),
    "area": ("s", [10.5, 20.5, 30.5]),
}
SAMPLES = {"time": ("obs", np.tile(TIMES, 3)), "flow": ("obs", FLOW.ravel())}
LAYOUTS = {
    "orthogonal": {"time": TIMES, "flow": (("time", "s"), FLOW.T)},
    "no leap years": {
        "time": xarray.date_range("2000", periods=6, freq="YS", calendar="noleap", use_cftime=True),
        "flow": (("s", "time"), FLOW),
    },
    "contiguous": {**SAMPLES, "size": ("s", [6, 6, 6], {"sample_dimension": "obs"})},
    "indexed": {**SAMPLES, "of": ("obs", np.repeat([0, 1, 2], 6), {"instance_dimension": "s"})},
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts_agree(tmp_path, layout):
    xarray.Dataset(PLACES | LAYOUTS[layout]).to_netcdf(path := tmp_path / "gauges.nc")
    nodes = read_nodes(path)
    assert (nodes.ids.tolist(), nodes.crs.to_epsg(), nodes.xy[2].tolist()) == (["a", "b", "c"], 4326, [7.25, 50])
    assert nodes.series.index.tolist() == TIMES.tolist()
    assert_array_equal(nodes.values, FLOW)
    assert_array_equal(
        read_nodes(pd.DataFrame({"id": ["c", "a"], "x": [0, 1], "y": 0}), series=path).values, FLOW[[2, 0]]
    )


def test_one_of_several_variables_is_chosen():
    dataset = xarray.Dataset(PLACES | LAYOUTS["orthogonal"]).assign(stage=lambda d: d.flow / 2)
    with pytest.raises(InputError, match="--vars flow"):
        read_nodes(dataset)
    assert_array_equal(read_nodes(dataset, variables="stage").values, FLOW / 2)
    assert read_nodes(dataset, variables="area").values.ravel().tolist() == [10.5, 20.5, 30.5]
