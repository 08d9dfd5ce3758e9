"""Grids in NetCDF files and xarray objects, by the CF conventions."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from spatialclust.arrays import Floats
from spatialclust.errors import InputError, listed
from spatialclust.geometry.grid import Grid
from spatialclust.sources.paths import choose_layer
from spatialclust.sources.stack import Band, Stack

if TYPE_CHECKING:
    from pyproj import CRS
    from xarray import DataArray, Dataset

# An axis is known by its name, its units, its standard name or its `axis` attribute.
_DEGREES = {
    "x": re.compile(r"lon|long|longitude|degrees?_?e(ast)?", re.IGNORECASE),
    "y": re.compile(r"lat|latitude|degrees?_?n(orth)?", re.IGNORECASE),
}
_PLANAR = {
    "x": re.compile(r"x|xc|easting|rlon|projection_x_coordinate", re.IGNORECASE),
    "y": re.compile(r"y|yc|northing|rlat|projection_y_coordinate", re.IGNORECASE),
}
_UNEVEN, _NEARLY_EVEN = 0.3, 0.02  # of a cell. A Gaussian grid's latitudes lie between the two.
_TIME_FORMATS = ("%Y", "%Y-%m", "%Y-%m-%d", "%Y-%m-%dT%H:%M:%S")
_AS_POINTS = "Put it on a regular grid, or pass its cells as points, with to_dataframe()."


@contextmanager
def as_dataset(source: Any) -> Iterator[Dataset]:
    """A local NetCDF file or an xarray object, with its fill values, scale and offset applied as it is read."""
    import xarray

    options: dict[str, Any] = {"decode_times": False, "decode_timedelta": False}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", xarray.SerializationWarning)
        if not isinstance(source, Path):
            dataset = source if hasattr(source, "data_vars") else source.to_dataset(name=source.name or "value")
            yield xarray.decode_cf(dataset, **options)
            return
        try:
            with xarray.open_dataset(source.absolute(), engine="netcdf4", cache=False, **options) as dataset:
                yield dataset
        except (OSError, RuntimeError) as error:
            raise InputError(f'Cannot read "{source.name}" as NetCDF ({error}). Check that it is whole.') from None


def grid_dims(dataset: Dataset, x: str | None, y: str | None) -> tuple[str, str] | None:
    """The dimensions of the rows and the columns, if the data lie on a grid and not at stations."""
    found = []
    for axis, given in (("y", y), ("x", x)):
        lines = [str(name) for name, field in dataset.variables.items() if field.ndim == 1]
        known = [name for name in lines if _is(dataset[name], _DEGREES[axis]) or _is(dataset[name], _PLANAR[axis])]
        if given is not None:
            known = [name for name in lines if name.lower() == given.lower()]
        bare = [dim for dim in dataset.sizes if _DEGREES[axis].fullmatch(str(dim)) or _PLANAR[axis].fullmatch(str(dim))]
        known.sort(key=lambda name: name not in dataset.sizes)
        found += [str(dim) for dim in [dataset[name].dims[0] for name in known] or bare][:1]
    return (found[0], found[1]) if len(set(found)) == 2 else None


def read_gridded(source: Any, layer: str | int | None, x: str | None, y: str | None) -> Stack:
    """A band for each variable on the grid, or for the one that is the `layer`, at each of its times and levels."""
    name = f'"{source.name}"' if isinstance(source, Path) else "The xarray object"
    with as_dataset(source) as dataset:
        if (dims := grid_dims(dataset, x, y)) is None:
            raise InputError(f"{name} has no grid among its dimensions ({listed(dataset.sizes)}). Name its x and y.")
        fields = [field for field in dataset.data_vars.values() if _is_measured(field, dims)]
        if not fields or not all(field.size for field in fields):
            raise InputError(f"{name} has no numbers on its grid of {dims[0]} and {dims[1]}.")
        if layer is not None:
            chosen = choose_layer(Path(name.strip('"')), [str(field.name) for field in fields], layer)
            fields = [dataset[chosen]]
        notes: list[str] = []
        mapping = _grid_mapping(dataset, fields[0])
        grid = _grid(dataset, dims, mapping, name, notes)
        steps = [(field, step) for field in fields for step in _steps(field, dims)]
        bands = [_band(field, step) for field, step in steps]
        template = fields[0].isel({dim: 0 for dim in fields[0].dims if dim not in dims}, drop=True)
        template = template.copy(data=np.broadcast_to(np.int8(0), template.shape), deep=False)
        if mapping is not None:
            template = template.assign_coords({mapping.name: ((), 0, mapping.attrs)})
        template.attrs, template.encoding = {}, {} if mapping is None else {"grid_mapping": mapping.name}
        owners = [str(field.name) for field, _ in steps]
        return Stack(name, grid, bands, partial(_fill, source, dims, owners), tuple(notes), template.load(), dims)


def _is(field: DataArray, pattern: re.Pattern[str]) -> bool:
    clues = field.name, *(field.attrs.get(key) for key in ("units", "standard_name", "axis"))
    return field.dtype.kind in "iuf" and any(pattern.fullmatch(str(clue)) for clue in clues)


def _is_measured(field: DataArray, dims: tuple[str, str]) -> bool:
    """Whether a variable lies on the grid, and is not the cells' own coordinates, corners or areas."""
    describes_cells = any(_is(field, pattern) for pattern in _DEGREES.values())
    describes_cells |= field.attrs.get("standard_name") == "cell_area"
    describes_cells |= bool(re.search(r"_(bnds|bounds|vertices)$|^vertices_", str(field.name)))
    return set(dims) <= set(field.dims) and field.dtype.kind in "iufb" and not describes_cells


def _grid_mapping(dataset: Dataset, field: DataArray) -> DataArray | None:
    named = str(field.attrs.get("grid_mapping") or field.encoding.get("grid_mapping")).partition(":")[0]
    found = [dataset[name] for name in (named, "spatial_ref", "crs") if name in dataset.variables]
    return next((mapping for mapping in found if mapping.size == 1), None)


def _grid(dataset: Dataset, dims: tuple[str, str], mapping: DataArray | None, name: str, notes: list[str]) -> Grid:
    rows, columns = (_axis(dataset, dim, axis) for dim, axis in zip(dims, "yx", strict=True))
    if rows is None or columns is None:
        if any(field.ndim > 1 and _is(dataset[key], _DEGREES["y"]) for key, field in dataset.variables.items()):
            raise InputError(f"{name} has a latitude for each cell, but no x and y along its sides. {_AS_POINTS}")
        notes.append(f"{name} does not say where it lies, so its columns and rows serve as coordinates.")
        return Grid((dataset.sizes[dims[0]], dataset.sizes[dims[1]]), (1.0, 0.0, 0.0, 0.0, 1.0, 0.0))
    in_degrees = _is(rows, _DEGREES["y"]) and _is(columns, _DEGREES["x"])
    crs = _crs(dataset, mapping, in_degrees, name)
    (top, height), (left, width) = (_spacing(line, crs, name, notes) for line in (rows, columns))
    width, height = width or abs(height) or 1.0, height or -abs(width) or -1.0
    return Grid((rows.size, columns.size), (width, 0.0, left - width / 2, 0.0, height, top - height / 2), crs)


def _axis(dataset: Dataset, dim: str, axis: str) -> DataArray | None:
    lines = [dataset[name] for name, field in dataset.variables.items() if field.dims == (dim,)]
    known = [line for line in lines if _is(line, _DEGREES[axis]) or _is(line, _PLANAR[axis])]
    own = [line for line in lines if line.name == dim and line.dtype.kind in "iuf"]
    return next(iter([line for line in known if line.name == dim] or known or own), None)


def _crs(dataset: Dataset, mapping: DataArray | None, in_degrees: bool, name: str) -> CRS | None:
    from pyproj import CRS
    from pyproj.exceptions import CRSError

    try:
        if mapping is not None and {"crs_wkt", "spatial_ref", "grid_mapping_name"} & mapping.attrs.keys():
            crs = CRS.from_cf(mapping.attrs)
            # A mapping that names no datum says no more than the units do.
            return CRS(4326) if crs.is_geographic and not crs.is_derived and crs.name == "undefined" else crs
    except (CRSError, KeyError) as error:
        raise InputError(f"{name} has a grid mapping that is no known CRS ({error}). Correct it.") from None
    for holder in (dataset, *dataset.data_vars.values()):
        with suppress(CRSError, KeyError):
            return CRS.from_user_input(holder.attrs["crs"])
    return CRS(4326) if in_degrees else None


def _spacing(line: DataArray, crs: CRS | None, name: str, notes: list[str]) -> tuple[float, float]:
    """The first centre along an axis, and the step to the next."""
    centres = line.to_numpy().astype(np.float64)
    if crs is not None and crs.is_geographic:
        centres = np.unwrap(centres, period=360)  # a grid may cross the antimeridian
    elif crs is not None and str(line.attrs.get("units")).lower().startswith(("km", "kilomet")):
        centres *= 1000 / crs.axis_info[0].unit_conversion_factor
    if len(centres) == 1:
        return float(centres[0]), 0.0
    step = (centres[-1] - centres[0]) / (len(centres) - 1)
    error = np.abs(centres - np.linspace(centres[0], centres[-1], len(centres))).max()
    if not error < _UNEVEN * abs(step):
        raise InputError(f'{name} has uneven steps along "{line.name}", so it is no regular grid. {_AS_POINTS}')
    if error > _NEARLY_EVEN * abs(step):
        notes.append(f'Took "{line.name}" as evenly spaced, which moves cells by up to {error / abs(step):.0%} of one.')
    return float(centres[0]), float(step)


def _steps(field: DataArray, dims: tuple[str, str]) -> list[str]:
    """A name for each of a variable's times and levels."""
    others = [_labels(field, str(dim)) for dim in field.dims if dim not in dims and field.sizes[dim] > 1]
    return ["_".join(labels) for labels in product(*others)]


def _labels(field: DataArray, dim: str) -> list[str]:
    """Times as coarsely as tells them apart, in any calendar. Other steps go by their values, or else their numbers."""
    import xarray

    if dim not in field.coords:
        return [str(number + 1) for number in range(field.sizes[dim])]
    line = field[dim]
    with suppress(ValueError, OverflowError):  # "months since" has no fixed length, and stays a count
        line = xarray.decode_cf(xarray.Dataset(coords={dim: line.variable}), decode_timedelta=False)[dim]
    if line.dtype.kind == "M" or hasattr(line.to_numpy()[0], "calendar"):
        spellings = (line.dt.strftime(form).to_numpy().tolist() for form in _TIME_FORMATS)
        if labels := next((labels for labels in spellings if len(set(labels)) == len(labels)), None):
            return [str(label) for label in labels]
    return [f"{value:.10g}" if isinstance(value, float) else str(value) for value in line.to_numpy().tolist()]


def _band(field: DataArray, step: str) -> Band:
    name, single = str(field.name), np.can_cast(field.dtype, np.float32)
    return Band(f"{name}_{step}" if step else name, name, step, "flag_values" in field.attrs, single)


def _fill(source: Any, dims: tuple[str, str], owners: list[str], chosen: Sequence[int], block: Floats) -> None:
    with as_dataset(source) as dataset:
        done = 0
        for owner in dict.fromkeys(owners[band] for band in chosen):
            field, first = dataset[owner].transpose(..., *dims), owners.index(owner)
            steps = [band - first for band in chosen if owners[band] == owner]
            cells = block[done : done + len(steps)]
            if len(steps) == owners.count(owner):
                cells[:] = field.to_numpy().reshape(cells.shape)
            else:
                for band, step in zip(cells, steps, strict=True):
                    band[:] = field[np.unravel_index(step, field.shape[:-2])].to_numpy()
            low, high = _valid_range(field)
            cells[(cells < low) | (cells > high)] = np.nan
            done += len(steps)


def _valid_range(field: DataArray) -> tuple[float, float]:
    """CF takes values outside it for missing, but xarray does not. Limits that are packed are unpacked."""
    ends = field.attrs.get("valid_range", (field.attrs.get("valid_min"), field.attrs.get("valid_max")))
    if "source" not in field.encoding or np.shape(ends) != (2,):  # values that were computed keep stale attributes
        return -np.inf, np.inf
    scale, offset = field.encoding.get("scale_factor", 1), field.encoding.get("add_offset", 0)
    limits = []
    for end, side in zip(ends, (-1, 1), strict=True):
        kind = np.asarray(end).dtype.kind
        if kind in "iu" and (scale, offset) != (1, 0):
            limits.append((float(end) + side / 2) * scale + offset)
        else:
            limits.append(float(end) if kind in "iuf" else side * np.inf)
    return (limits[0], limits[1]) if limits[0] < limits[1] else (-np.inf, np.inf)
