"""From a file, a table or an array to Nodes."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from spatialclust.arrays import Floats
from spatialclust.calls import remembered
from spatialclust.errors import InputError, counted
from spatialclust.nodes.columns import as_list, find_column, find_id, matching
from spatialclust.nodes.coordinates import locate, names_coordinates
from spatialclust.nodes.model import Nodes, Variable
from spatialclust.nodes.series import with_series
from spatialclust.nodes.tables import read_sheet
from spatialclust.nodes.variables import Roles, with_variables
from spatialclust.sources.sheet import HeaderTest

Names = str | Iterable[str] | None


@remembered
def read_nodes(
    source: str | Path | pd.DataFrame,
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
) -> Nodes:
    """Read a table of places, and split its columns into coordinates and variables.

    Every row and column is kept. Whatever was guessed, skipped or replaced is counted in the result's `notes`. Columns
    are given by name or glob pattern, in any letter case.

    Parameters
    ----------
    source : path, DataFrame or GeoDataFrame
        CSV, TSV, TXT, XLSX, Parquet, or a vector file that GDAL reads.
    variables : list of str, optional
        By default the numeric columns, less coordinates, ids and our own output. Text is read as categories or flags.
        An empty list reads none.
    x, y : str, optional
        The coordinates' columns, if their names are not the usual ones. x is the longitude.
    crs : int, str or pyproj.CRS, optional
        What the coordinates are in. Longitude and latitude are EPSG:4326 by default; other columns are planar.
    id : str, optional
        The column that identifies a row.
    layer : str or int, optional
        The layer or sheet of a file that has several.
    series : path, DataFrame or list of str, optional
        Time series, which replace the variables: a wide or a long table, or columns of `source` such as "y19*".
    log : list of str or True, optional
        Variables to compare by their logarithms: log(1 + value) if one has zeros. True means all the numbers.
    weights : mapping, optional
        A weight for some of the variables. The others have 1.
    categories : list of str, optional
        Columns whose numbers are codes.
    presence : list of str, optional
        Flags for which a shared absence is no likeness.

    Examples
    --------
    >>> nodes = read_nodes(pd.DataFrame({"x": [0, 1, 2], "y": [0, 0, 1], "rain": ["12", "<5", "-999"]}))
    >>> nodes.values.ravel().tolist()
    [12.0, 2.5, nan]
    >>> nodes.notes[0]
    'Took 1 no-data code (-999) as missing: 1 in rain.'
    """
    roles = Roles(variables if variables is None else as_list(variables), log, weights, categories, presence)
    sheet = read_sheet(source, layer, _header_test(x, y))
    notes = list(sheet.notes)
    found = locate(sheet, x, y, crs, notes)
    nodes = Nodes(
        sheet.table,
        found.xy,
        np.empty((len(found.xy), 0)),
        (),
        crs=found.crs,
        id_column=find_id(sheet.table) if id is None else find_column(sheet.table, id),
        shapes=found.shapes,
        source=None if isinstance(source, pd.DataFrame) else Path(source).expanduser(),
        notes=tuple(notes),
        coordinate_columns=found.columns,
        index=source.index if isinstance(source, pd.DataFrame) else None,
        decimal_marks=sheet.marks,
    )
    if series is None:
        return with_variables(nodes, roles)
    if given := [option for option, value in vars(roles).items() if value is not False and as_list(value)]:
        raise InputError(f"Series replace the variables, so {given[0]} does not apply. Leave one of the two out.")
    return with_series(nodes, series)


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
    sheet = read_sheet(data, test=names_coordinates)
    table, n = sheet.table, len(sheet.table)
    if xy is None and (sheet.geometry is not None or names_coordinates(list(table.columns))):
        return read_nodes(data, variables=variables)
    nodes = Nodes(table, _coordinates(xy, n), np.empty((n, 0)), (), id_column=find_id(table))
    index = data.index if isinstance(data, pd.DataFrame) else None
    nodes = replace(nodes, notes=sheet.notes, decimal_marks=sheet.marks, index=index)
    return with_variables(nodes, Roles(None if variables is None else as_list(variables)), everything=True)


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
