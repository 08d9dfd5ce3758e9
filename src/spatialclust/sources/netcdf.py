"""Series at stations, from NetCDF files and xarray objects (CF's discrete sampling geometries)."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from spatialclust.errors import InputError, listed
from spatialclust.sources.sheet import Sheet

if TYPE_CHECKING:
    from xarray import DataArray, Dataset


def read_netcdf(path: Path) -> Sheet:
    """The stations of a file. Each variable's series are read only when they are asked for."""
    import xarray

    try:
        with xarray.open_dataset(path.absolute(), engine="netcdf4", decode_timedelta=False, cache=False) as dataset:
            return read_stations(dataset, f'"{path.name}"')
    except InputError:
        raise
    except (OSError, ValueError, OverflowError) as error:
        raise InputError(f'Cannot read "{path.name}" as NetCDF ({error}). Check that it is whole.') from None


def read_stations(data: Dataset | DataArray, name: str) -> Sheet:
    """A row for each station, with its series; or, from a ragged array, a row for each station and time."""
    dataset: Any = data if hasattr(data, "data_vars") else data.to_dataset(name=data.name or "value")
    fields = {str(key): dataset[key] for key in dataset.variables}
    key = next((key for key, field in fields.items() if field.attrs.get("cf_role") == "timeseries_id"), None)
    if (table := _ragged(fields)) is not None:
        return _sheet(table, fields, key, {})
    clocks = {field.dims[0]: field for field in reversed(fields.values()) if field.ndim == 1 and _holds_times(field)}
    clocks |= {dim: fields[dim] for dim in clocks if dim in fields and _holds_times(fields[dim])}
    places = [dim for dim in dataset.sizes if sum(field.dims == (dim,) for field in fields.values()) >= 2]
    places = [dim for dim in places if not (dim in fields and _holds_times(fields[dim]))]
    if len(places) != 1:
        raise InputError(
            f"{name} does not hold stations: exactly one of its dimensions ({listed(dataset.sizes)}) must have both "
            "coordinates along it."
        )
    series = {
        title: partial(_series, field.transpose(places[0], time), clocks[time])
        for title, field in fields.items()
        for time in clocks
        if time != places[0] and set(field.dims) == {places[0], time} and field.dtype.kind in "iuf"
    }
    return _sheet(_along(fields, places[0]), fields, key, series)


def _sheet(table: pd.DataFrame, fields: dict[str, DataArray], key: str | None, series: dict[str, Any]) -> Sheet:
    """CF marks longitude and latitude by their units, whatever their names."""
    units = {str(fields[name].attrs.get("units")).replace("degrees", "degree"): name for name in table}
    if not {"degree_east", "degree_north"} <= units.keys():
        return Sheet(table, key=key, series=series)
    import shapely
    from pyproj import CRS

    points = shapely.points(table[[units["degree_east"], units["degree_north"]]].to_numpy(dtype=np.float64))
    return Sheet(table, np.asarray(points), CRS(4326), key=key, series=series)


def _ragged(fields: dict[str, DataArray]) -> pd.DataFrame | None:
    for name, field in fields.items():
        if "sample_dimension" in field.attrs:
            places, samples = field.dims[0], field.attrs["sample_dimension"]
            rows = np.repeat(np.arange(field.size), field.fillna(0).to_numpy().astype(np.intp))
        elif "instance_dimension" in field.attrs:
            places, samples = field.attrs["instance_dimension"], field.dims[0]
            rows = field.fillna(-1).to_numpy().astype(np.intp)
        else:
            continue
        stations = _along(fields, places).reindex(rows).reset_index(drop=True)
        return stations.join(_along(fields, samples)).drop(columns=name)
    return None


def _along(fields: dict[str, DataArray], dim: Any) -> pd.DataFrame:
    return pd.DataFrame({name: _column(field) for name, field in fields.items() if field.dims == (dim,)})


def _column(field: DataArray) -> Any:
    if _holds_times(field):
        return _times(field)
    cells = field.to_numpy()
    if cells.dtype.kind in "SO":
        return [cell.decode(errors="replace").strip() if isinstance(cell, bytes) else cell for cell in cells]
    return cells


def _holds_times(field: DataArray) -> bool:
    return field.dtype.kind == "M" or (field.dtype.kind == "O" and "calendar" in field.encoding)


def _times(field: DataArray) -> pd.DatetimeIndex:
    """Another calendar's dates keep their spelling, and one that does not exist, such as 30 February, is missing."""
    cells = field.to_numpy()
    return pd.DatetimeIndex(cells if cells.dtype.kind == "M" else pd.to_datetime(cells.astype(str), errors="coerce"))


def _series(field: DataArray, clock: DataArray) -> pd.DataFrame:
    times = _times(clock)
    if times.hasnans:
        raise InputError(f'"{clock.name}" has times that are no real dates. Convert it to the standard calendar.')
    return pd.DataFrame(field.to_numpy().T, index=times, copy=False)
