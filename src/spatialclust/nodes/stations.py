"""Tables with a row for each station and time, and the stations in them."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from spatialclust.arrays import Floats, Ints
from spatialclust.nodes.columns import as_text, comparable, names_code
from spatialclust.nodes.ids import likely_ids
from spatialclust.nodes.model import Nodes
from spatialclust.nodes.times import time_columns

_ROWS_A_STATION = 1.5  # on average; with fewer, the repeats are a survey's odd second visits


class Stations(NamedTuple):
    """How a table's rows repeat: each row's station, the column that names them if any, and the columns of time."""

    of_row: Ints
    key: str | None
    times: list[str]


def find_stations(nodes: Nodes, id_column: str | None) -> Stations | None:
    """The stations, if they come again at other times.

    `id_column` is the user's choice of id. If it never repeats, every row is a node.
    """
    table = nodes.table.drop(columns=list(nodes.coordinate_columns))
    times = time_columns(table)
    if not times or (grouped := _grouped(table, nodes.xy, id_column, times)) is None:
        return None
    while times and not _times_differ(table[times], grouped[0]):  # such as the day on which each station opened
        table = table.drop(columns=times)
        times = time_columns(table)
    return Stations(*grouped, times) if times else None


def _grouped(
    table: pd.DataFrame, xy: Floats, id_column: str | None, times: list[str]
) -> tuple[Ints, str | None] | None:
    """Each row's station and the column that names it, by a repeated id or else by a repeated place."""
    keys = dict.fromkeys([*likely_ids(table), *filter(names_code, table.columns)])
    for key in [id_column] if id_column else [name for name in keys if name not in times]:
        stations = _numbered(as_text(table[key]).str.strip()) if key in table else None
        if stations is not None and (id_column or _stay_in_place(stations, xy)):
            return stations, key
    stations = None if id_column else _numbered(pd.Series(xy[:, 0] + 1j * xy[:, 1]))
    return None if stations is None else (stations, None)


def changing_columns(table: pd.DataFrame, stations: Ints) -> list[str]:
    """The columns in which some station has two values. Rows of station -1 do not count."""
    changing = []
    for name, column in table.items():
        cells = pd.factorize(comparable(column))[0]
        known = (cells >= 0) & (stations >= 0)
        one = np.zeros(stations.max() + 1, dtype=np.intp)
        one[stations[known]] = cells[known]
        if (one[stations[known]] != cells[known]).any():
            changing.append(str(name))
    return changing


def latest_rows(nodes: Nodes, stations: Ints, steps: Ints) -> Ints:
    """Each station's last row with coordinates, since a station may have moved. `steps` put the rows in time."""
    order = np.lexsort((*nodes.xy.T, steps, nodes.located, stations))
    return np.asarray(order[np.flatnonzero(np.diff(stations[order], append=-1))])


def _numbered(keys: pd.Series) -> Ints | None:
    """Each row's group, if the keys repeat. A row without a key is a group of its own."""
    groups, distinct = pd.factorize(keys)
    lone = np.flatnonzero(groups < 0)
    groups[lone] = len(distinct) + np.arange(len(lone))
    return groups if len(keys) >= _ROWS_A_STATION * (len(distinct) + len(lone)) else None


def _stay_in_place(stations: Ints, xy: Floats) -> bool:
    """Whether each group's rows lie together, as a station's do and a county's do not."""
    places = pd.DataFrame(xy)
    moves = (places - places.groupby(stations).transform("median")).abs().sum(axis=1)
    return bool(moves.quantile(0.75) <= 1e-3 * (places.max() - places.min()).sum())


def _times_differ(times: pd.DataFrame, stations: Ints) -> bool:
    """Whether the repeats are at other times, unlike those of a core's depths or a sample's replicates."""
    cells = [pd.factorize(comparable(each))[0] for _, each in times.items()]
    visits = np.count_nonzero(~pd.DataFrame(dict(enumerate([stations, *cells]))).duplicated())
    return bool(visits >= _ROWS_A_STATION * (stations.max() + 1))
