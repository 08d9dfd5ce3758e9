"""From a file, a table or an array to Nodes."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from spatialclust.arrays import Floats
from spatialclust.calls import remembered
from spatialclust.errors import InputError, counted
from spatialclust.nodes.cells.read import read_cells
from spatialclust.nodes.columns import as_list, find_column, matching, names_id
from spatialclust.nodes.coordinates import locate, names_coordinates
from spatialclust.nodes.ids import find_id
from spatialclust.nodes.join import joined
from spatialclust.nodes.model import Nodes, Variable
from spatialclust.nodes.series import add_own_series, add_series, as_stations, compared_by_series, names_columns
from spatialclust.nodes.stations import find_stations
from spatialclust.nodes.tables import open_sheet, typed
from spatialclust.nodes.variables import Roles, named_columns, with_variables
from spatialclust.sources.grids import holds_grid, open_grids
from spatialclust.sources.paths import local_path
from spatialclust.sources.sheet import HeaderTest, Sheet

Names = str | Iterable[str] | None


@remembered
def read_nodes(
    source: Any,
    *,
    variables: Names = None,
    x: str | None = None,
    y: str | None = None,
    crs: Any = None,
    id: str | None = None,
    layer: str | int | None = None,
    series: str | Path | pd.DataFrame | Iterable[str] | None = None,
    log: Names | bool = None,
    weights: Mapping[str, float] | None = None,
    categories: Names = None,
    presence: Names = None,
    join: str | Path | pd.DataFrame | Sequence[str | Path | pd.DataFrame] | None = None,
    encoding: str | None = None,
) -> Nodes:
    """Read a table of places, and split its columns into coordinates and variables.

    Every row and column is kept. Whatever was guessed, skipped or replaced is counted in the result's `notes`. Columns
    are given by name or glob pattern, in any letter case. A table with a row for each station and time is read as
    stations with series.

    Parameters
    ----------
    source : path, DataFrame, GeoDataFrame or xarray object
        CSV, TSV, TXT, XLSX, Parquet, NetCDF stations, or a vector file that GDAL reads, which may be followed by
        "|layername=...". Or a raster, a grid in NetCDF or xarray, or a list of those on one grid: each cell is then a
        node, row by row, and each band or time is a variable.
    variables : list of str, optional
        By default the measurements: the numeric columns, less coordinates, ids, codes, dates and our own output. A
        column that may be either is an error. Text is read as categories or flags. An empty list reads none. With
        series, a name picks their column of values, and names of the nodes' own columns are compared in their place.
    x, y : str, optional
        The coordinates' columns, if their names are not the usual ones. x is the longitude.
    crs : int, str or pyproj.CRS, optional
        What the coordinates are in. Longitude and latitude are EPSG:4326 by default; other columns are planar.
    id : str, optional
        The column that identifies a row.
    layer : str or int, optional
        The layer or sheet of a file that has several.
    series : path, DataFrame or list of str, optional
        Time series, which replace the variables: a wide or a long table, or columns of `source` such as "y19*". For
        a grid, the variable whose times they are, or "*" for all its bands.
    log : list of str or True, optional
        Variables to compare by their logarithms: log(1 + value) if one has zeros. True means all the numbers.
    weights : mapping, optional
        A weight for some of the variables. The others have 1.
    categories : list of str, optional
        Columns whose numbers are codes.
    presence : list of str, optional
        Flags for which a shared absence is no likeness.
    join : path, DataFrame or a list of them, optional
        Tables whose columns are added, each row to the node with its id.
    encoding : str, optional
        That of text files and shapefiles, such as "gbk". By default UTF-8, UTF-16 or Windows-1252.

    Returns
    -------
    Nodes

    Examples
    --------
    >>> nodes = read_nodes(pd.DataFrame({"x": [0, 1, 2], "y": [0, 0, 1], "rain": ["12", "<5", "-999"]}))
    >>> nodes.values.ravel().tolist()
    [12.0, 2.5, nan]
    >>> nodes.notes[0]
    'Took 1 no-data code (-999) as missing: 1 in rain.'
    """
    roles = Roles(variables if variables is None else as_list(variables), log, weights, categories, presence)
    joins = list(join) if isinstance(join, list | tuple) else [] if join is None else [join]
    if holds_grid(source, layer, x, y):
        stack = open_grids([*(source if isinstance(source, list | tuple) else [source]), *joins], layer, x, y)
        return read_cells(stack, source, roles, series, crs, id=id, encoding=encoding)
    axes = [str(axis) for axis in (x, y) if axis is not None]
    sheet = open_sheet(source, layer, _header_test(x, y), encoding, axes)
    if encoding is not None and sheet.encoding is None and series is None and join is None:
        raise InputError("The input is no text file or shapefile, so encoding does not apply. Leave it out.")
    chosen_id = sheet.key if id is None else find_column(sheet.table, id)
    id_column = chosen_id or find_id(sheet.table)
    for other in joins:
        sheet = joined(sheet, id_column, other, encoding)
    notes = list(sheet.notes)
    found = locate(sheet, x, y, crs, notes)
    nodes = Nodes(
        sheet.table,
        found.xy,
        np.empty((len(found.xy), 0)),
        (),
        crs=found.crs,
        id_column=id_column,
        shapes=found.shapes,
        source=local_path(source) if isinstance(source, str | Path) else None,
        notes=tuple(notes),
        coordinate_columns=found.columns,
        index=source.index if isinstance(source, pd.DataFrame) else None,
        decimal_marks=sheet.marks,
    )
    nodes, attributes = _with_any_series(nodes, sheet, series, roles.variables, chosen_id, encoding)
    if nodes.series is None:
        nodes = with_variables(nodes, roles)
    elif attributes:
        nodes = with_variables(replace(nodes, by_attributes=True), replace(roles, variables=attributes))
    elif given := [
        name for name, value in vars(roles).items() if name != "variables" and value is not False and as_list(value)
    ]:
        raise InputError(f"Series replace the variables, so {given[0]} does not apply. Leave one of the two out.")
    else:
        nodes = compared_by_series(nodes)
    return _with_types(nodes, series) if sheet.is_text else nodes


def _with_any_series(
    nodes: Nodes, sheet: Sheet, series: Any, variables: list[str] | None, id_column: str | None, encoding: str | None
) -> tuple[Nodes, list[str]]:
    """The nodes with the series that are given or that their source holds, and the variables that are left to read."""
    wanted = variables or []
    if isinstance(series, str) and matching(list(sheet.series), series):
        return add_own_series(nodes, sheet, [*wanted, series])
    if series is not None:
        if names_columns(nodes, series) and (stations := find_stations(nodes, id_column)):
            return as_stations(nodes, stations, wanted + as_list(series))
        return add_series(nodes, series, wanted, encoding)
    if sheet.series and (variables is None or any(matching(list(sheet.series), pattern) for pattern in wanted)):
        return add_own_series(nodes, sheet, wanted)
    if variables != [] and (stations := find_stations(nodes, id_column)):  # a job without values takes rows as they are
        return as_stations(nodes, stations, wanted)
    return nodes, wanted


def _with_types(nodes: Nodes, series: Any = None) -> Nodes:
    """The nodes with numbers for the text that they use. Other columns get types only where that changes nothing."""
    used = {*nodes.coordinate_columns, *(variable.name for variable in nodes.variables if variable.kind == "number")}
    if series is not None and names_columns(nodes, series):
        used |= set(named_columns(nodes, series))
    text = nodes.table
    table = typed(text, nodes.decimal_marks, used)
    unused = [name for name in text if name not in used and text[name].dtype == "str"]
    respelled = [name for name in unused if table[name].dtype.kind in ("b" if nodes.decimal_marks == "," else "fb")]
    return replace(nodes, table=table, as_written=text[respelled] if respelled else None)


def as_nodes(data: Any) -> Nodes:
    """Nodes as they are, and a path or a table through `read_nodes`."""
    return data if isinstance(data, Nodes) else read_nodes(data)


def bare_nodes(data: Any, xy: Any = None, *, variables: Names = None) -> Nodes:
    """Nodes from values that need not have coordinates.

    An array is taken as it is: NaN is missing, and nothing is guessed. In a table without coordinates, every column
    but the id is a variable, and text is a category.

    Examples
    --------
    >>> [variable.name for variable in bare_nodes([[1, 2], [3, -999]]).variables]
    ['v0', 'v1']
    """
    if isinstance(data, Nodes):
        return data
    if holds_grid(data):
        return read_nodes(data, variables=variables)
    if isinstance(data, pd.DataFrame | str | Path):
        return _of_table(data, xy, variables)
    values = _finite(data, "values")
    values = values[:, None] if values.ndim == 1 else values
    if values.ndim != 2 or not len(values):
        raise InputError(f"The values must be an n×d array with at least one row, but their shape is {values.shape}.")
    names = [f"v{i}" for i in range(values.shape[1])]
    missing = int(np.count_nonzero(np.isnan(values)))
    notes = (f"Left {counted(missing, 'missing cell')} out of the distances.",) if missing else ()
    table = pd.DataFrame(values, columns=names, copy=False)
    return Nodes(table, _coordinates(xy, len(values)), values, tuple(map(Variable, names)), notes=notes)


def point_nodes(points: Any) -> Nodes:
    """Nodes without variables, from an n×2 array of coordinates."""
    xy = _finite(points, "coordinates")
    if xy.ndim != 2 or xy.shape[1] != 2 or not len(xy):
        raise InputError(f"Coordinates must be an n×2 array of x and y, but their shape is {xy.shape}.")
    return Nodes(pd.DataFrame(xy, columns=["x", "y"]), _coordinates(xy, len(xy)), np.empty((len(xy), 0)), ())


def _header_test(x: str | None, y: str | None) -> HeaderTest:
    if x is None or y is None:
        return names_coordinates
    return lambda names: all(any(matching([name], str(axis)) for name in names) for axis in (x, y))


def _of_table(data: pd.DataFrame | str | Path, xy: Any, variables: Names) -> Nodes:
    sheet = open_sheet(data, None, names_coordinates, None)
    table, n = sheet.table, len(sheet.table)
    if xy is None and (sheet.geometry is not None or names_coordinates(list(table.columns))):
        return read_nodes(data, variables=variables)
    is_lone_variable = table.shape[1] == 1 and variables is None and not names_id(table.columns[0])
    id_column = None if is_lone_variable else find_id(table)
    nodes = Nodes(table, _coordinates(xy, n), np.empty((n, 0)), (), id_column=id_column)
    index = data.index if isinstance(data, pd.DataFrame) else None
    nodes = replace(nodes, notes=sheet.notes, decimal_marks=sheet.marks, index=index)
    nodes = with_variables(nodes, Roles(None if variables is None else as_list(variables)), everything=True)
    return _with_types(nodes) if sheet.is_text else nodes


def _coordinates(xy: Any, n: int) -> Floats:
    if xy is None:
        return np.full((n, 2), np.nan)
    points = _finite(xy, "coordinates")
    if points.shape != (n, 2):
        raise InputError(f"The coordinates must have the shape ({n}, 2), a row for each node, not {points.shape}.")
    points[np.isnan(points[:, 0]) | np.isnan(points[:, 1])] = np.nan
    return points


def _finite(data: Any, what: str) -> Floats:
    """A copy as float64, in which masked cells are NaN."""
    try:
        if np.iscomplexobj(data):
            raise TypeError
        masked = isinstance(data, np.ma.MaskedArray)
        values = np.array(data.astype(np.float64).filled(np.nan) if masked else data, dtype=np.float64, order="C")
    except (TypeError, ValueError):
        raise InputError(f"The {what} must be real numbers in rows of one length. Use a DataFrame for text.") from None
    if values.ndim and (infinite := np.isinf(values)).any():
        raise InputError(
            f"The {what} have {counted(int(infinite.sum()), 'infinite value')}, the first at row "
            f"{np.argwhere(infinite)[0, 0]}. Correct them, or use NaN for a missing value."
        )
    return values
