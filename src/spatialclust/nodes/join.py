"""More columns for the nodes, from another table with their ids."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from spatialclust.errors import InputError, counted, listed
from spatialclust.nodes.columns import as_text, loose
from spatialclust.nodes.ids import Matcher
from spatialclust.nodes.tables import open_sheet, typed
from spatialclust.sources.sheet import Sheet, distinct_names


def joined(sheet: Sheet, id_column: str | None, source: Any, encoding: str | None) -> Sheet:
    """The sheet with the other table's columns after its own. Its rows stay as they are."""
    title = "the joined table" if isinstance(source, pd.DataFrame) else f'"{Path(source).name}"'
    if id_column is None:
        raise InputError(f"The nodes have no ids to match {title} by. Choose their id column with id.")
    other = open_sheet(source, None, None, encoding)
    notes = [*sheet.notes, *(f"{note[:-1]} in {title}." for note in other.notes)]
    nodes, ids = pd.factorize(as_text(sheet.table[id_column]))
    key, rows = _rows_of(other.table, id_column, Matcher(pd.Series(ids)), title, notes)
    table = other.table.drop(columns=key)
    if other.is_text and (other.marks != sheet.marks or not sheet.is_text):
        table = typed(table, other.marks, measured=table.columns if "," in other.marks + sheet.marks else ())
    rows = np.append(rows, -1)[nodes]
    if (rows < 0).any():
        notes.append(f"Left the columns of {title} empty for {counted(int((rows < 0).sum()), 'row')} that it lacks.")
        table = table.astype(
            {name: table[name].convert_dtypes().dtype for name in table if table[name].dtype.kind in "iub"}
        )
    table = table.reindex(rows).set_axis(sheet.table.index)
    same = [name for name in table if name in sheet.table and as_text(table[name]).equals(as_text(sheet.table[name]))]
    table = pd.concat([sheet.table, table.drop(columns=same)], axis=1)
    table.columns = distinct_names(table.columns, notes)
    return replace(sheet, table=table, notes=tuple(notes))


def _rows_of(table: pd.DataFrame, id_column: str, match: Matcher, title: str, notes: list[str]) -> tuple[str, Any]:
    """The table's column of ids, and for each id its row in the table, or -1."""
    names = [name for name in table if loose(name) == loose(id_column)] or list(table.columns)
    key = match.column_in(table, names) or match.column_in(table, list(table.columns))
    if key is None:
        raise InputError(
            f"No column of {title} ({listed(table.columns, 5)}) holds the nodes' ids ({listed(match.ids, 3)}). "
            "Choose the nodes' id column with id."
        )
    found = match(table[key])
    if (again := pd.Series(found).duplicated().to_numpy() & (found >= 0)).any():
        raise InputError(
            f'The ids in "{key}" of {title} repeat in {counted(int(again.sum()), "row")}, such as '
            f'"{match.ids[found[again.argmax()]]}". Keep one row for each, or give it as --series if they are times.'
        )
    if (found < 0).any():
        strays = as_text(table[key][found < 0])
        notes.append(f"Left out {counted(len(strays), 'row')} of {title} with no point's id: {listed(strays, 4)}.")
    rows = np.full(len(match.ids), -1)
    rows[found[found >= 0]] = np.flatnonzero(found >= 0)
    return key, rows
