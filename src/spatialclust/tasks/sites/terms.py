"""What the manager asks for: how many sites, which must stay or go, and what each costs."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from spatialclust.arrays import Floats, Ints
from spatialclust.clustering.inputs import named_rows
from spatialclust.errors import InputError, counted, whole_number
from spatialclust.nodes.columns import as_text, find_column
from spatialclust.nodes.model import Nodes
from spatialclust.nodes.tables import read_sheet
from spatialclust.tasks.sites.network import Network

_YES = ("1", "1.0", "true", "t", "yes", "y", "x")
_NO = ("0", "0.0", "false", "f", "no", "n", "")


def count_of(k: Any, working: int) -> int:
    """k as a number of sites. "70%" is that share of the working ones."""
    if isinstance(k, str) and (share := re.fullmatch(r"\s*(\d*\.?\d+)\s*%\s*", k)) and 0 < float(share[1]) <= 100:
        return max(1, round(float(share[1]) / 100 * working))
    if (isinstance(k, str) and k.strip().isdecimal()) or (isinstance(k, float) and k.is_integer()):
        k = int(k)
    if isinstance(k, str | float):
        raise InputError(f'k must be a whole number of sites, or a share such as "70%", not {k!r}.')
    return whole_number(k, "k", 1)


def marking_column(nodes: Nodes, given: Any) -> str | None:
    """The column that `keep` or `exclude` names, if it does. An id comes before a column of the same name."""
    name = _lone_name(given)
    if name is None or not nodes.has_column(name) or (nodes.ids == name).any():
        return None
    return find_column(nodes.table, name)


def marked_rows(nodes: Nodes, given: Any, option: str) -> Ints:
    """The rows that are given as ids, as booleans, as a column of yes and no, or as a file of ids."""
    if column := marking_column(nodes, given):
        cells = nodes.table[column].astype("str").fillna("").str.strip().str.lower()
        if (odd := ~cells.isin(_YES + _NO)).any():
            raise InputError(
                f'{option} names the column "{column}", whose cells must be yes or no, 1 or 0, or empty, but it has '
                f'"{nodes.table[column].iloc[odd.argmax()]}" at {nodes.describe(odd.argmax())}.'
            )
        return np.flatnonzero(cells.isin(_YES))
    if (name := _lone_name(given)) and not (nodes.ids == name).any() and (Path(name).suffix or Path(name).is_file()):
        return named_rows(nodes, tuple(_ids_in(Path(name).expanduser(), nodes)), option)
    items = pd.Series(
        np.array([] if given is None else list(given) if isinstance(given, set) else given, object).ravel()
    )
    if items.infer_objects().dtype == bool:
        if len(items) != len(nodes):
            raise InputError(f"{option} has {counted(len(items), 'boolean')} for {counted(len(nodes), 'site')}.")
        return np.flatnonzero(items)
    return named_rows(nodes, tuple(items), option)


def costs_of(network: Network, column: str) -> Floats:
    """Each site's cost. One that is not working needs none."""
    costs = network.nodes.numbers(column)[network.order]
    if len(bad := np.flatnonzero(~(costs >= 0) & network.working)):
        raise InputError(
            f'The cost "{column}" is missing or negative for {counted(len(bad), "site")}, such as '
            f"{network.nodes.describe(network.order[bad[0]])}. Give each a cost of 0 or more."
        )
    return np.where(costs >= 0, costs, 0.0)


def _lone_name(given: Any) -> str | None:
    if isinstance(given, list | tuple) and len(given) == 1:
        given = given[0]
    return str(given) if isinstance(given, str | Path) else None


def _ids_in(path: Path, nodes: Nodes) -> list[str]:
    """A file with an id on each line, or a table's column that holds most of the nodes' ids."""
    known = set(nodes.ids.str.strip())
    if path.is_file() and path.suffix.lower() in ("", ".txt", ".csv"):
        lines = [line.strip() for line in path.read_text("utf-8-sig", "replace").splitlines() if line.strip()]
        if not lines or lines[0] in known:
            return lines
    table = read_sheet(path).table
    columns = [as_text(table[name]).dropna().str.strip() for name in table]
    return list(max(columns, key=lambda cells: cells.isin(known).sum()))
