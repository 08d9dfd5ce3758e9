"""The columns that identify and name a row, and finding rows by their ids."""

import re

import numpy as np
import pandas as pd

from spatialclust.arrays import Ints
from spatialclust.nodes.columns import OWNERS, as_text, comparable, loose, names_id, words
from spatialclust.nodes.numbers import has_pattern, is_text

_NAME_WORDS = "name|nm|nom|nombre|nome|naam|namn|navn|站名|名称"
_NAME = re.compile(rf"(?:(?:{OWNERS}|place)s?)?(?:{_NAME_WORDS})(?:usuel|de|du|da)?(?:{OWNERS})?|{OWNERS}")
_PLAIN_ID = re.compile(rf"(?:{OWNERS})?(?:id|no|number)?")
_ROW_NUMBERS = re.compile(r"unnamed\d*|index")
_FEATURE_NUMBERS = re.compile(r"fid|ogcfid|objectid|gmlid")


def find_id(table: pd.DataFrame) -> str | None:
    """The column that best identifies a row: "id", else the first likely one that has no repeats."""
    if plain := [name for name in table if loose(name) == "id" and _can_identify(table[name])]:
        return str(plain[0])
    likely = likely_ids(table)
    unique = (name for name in likely if as_text(table[name]).is_unique)
    return next(unique, next(filter(names_id, likely), None))


def likely_ids(table: pd.DataFrame) -> list[str]:
    """The columns that may be ids, the likeliest first: those named so, names, and a first column of labels."""
    columns = list(table.columns)
    named = [name for name in columns if names_id(name)]
    rows = [name for name in named if _ROW_NUMBERS.fullmatch(loose(name))]
    features = [name for name in named if _FEATURE_NUMBERS.fullmatch(loose(name))]
    proper = [name for name in named if name not in rows + features]
    first = [name for name in columns[:1] if table[name].dtype == "str" and _are_labels(table[name])]
    ranked = dict.fromkeys([*proper, *rows, *_name_columns(table), *features, *first])
    return [name for name in ranked if _can_identify(table[name])]


def find_name(table: pd.DataFrame, id_column: str | None) -> str | None:
    """The column of names to show beside the ids. Most of its cells differ, unlike those of "county_name"."""
    others = (name for name in _name_columns(table) if name != id_column)
    return next((name for name in others if 2 * as_text(table[name]).nunique() > table[name].count()), None)


def _name_columns(table: pd.DataFrame) -> list[str]:
    own = [name for name in table if _NAME.fullmatch("".join(words(name)))]
    others = [name for name in table if name not in own and words(name)[-1:] == ["name"]]
    worded = (name for name in own + others if is_text(table[name]))
    return [name for name in worded if has_pattern(as_text(table[name]), r"[^\d\s.,+-]").any()]


def _are_labels(text: pd.Series) -> bool:
    return all(has_pattern(cells, r"^(?:0\d|\d*\pL)").all() for cells in (text[:20], text))


def _can_identify(column: pd.Series) -> bool:
    """Fractions are no ids. Whole numbers that a format stores as floats are, under a name such as station_id."""
    if column.isna().all():
        return False
    if column.dtype.kind == "f":
        return bool(_PLAIN_ID.fullmatch(loose(str(column.name))) and (column.dropna() % 1 == 0).all())
    if column.dtype == "str" and loose(str(column.name)) != "id":
        return bool(2 * has_pattern(column, r"^\s*[-+]?\d*[.,]\d*[1-9]\d*\s*$").sum() < column.count())
    return column.dtype.kind not in "bmM"


class Matcher:
    """Finds nodes by id, forgiving letter case, lost leading zeros and R's "X" where that leaves no doubt."""

    def __init__(self, ids: pd.Series) -> None:
        self.ids = pd.Index(ids)
        keys = self._key(ids)
        self.rows = np.append(np.flatnonzero(~keys.duplicated(keep=False)), -1)
        self.keys = pd.Index(keys.iloc[self.rows[:-1]])

    def __call__(self, labels: pd.Series | list[str]) -> Ints:
        """Each label's row, or -1."""
        labels = pd.Series(labels)
        cells, distinct = pd.factorize(comparable(labels))
        text = as_text(pd.Series(distinct))
        exact, near = self.ids.get_indexer(text), self.rows[self.keys.get_indexer(self._key(text))]
        return np.asarray(np.append(np.where((exact >= 0) | np.isin(near, exact), exact, near), -1)[cells])

    def column_in(self, table: pd.DataFrame, names: list[str]) -> str | None:
        """Of these columns, the one with the most ids in it. One that is named as an id goes before any other."""
        labels = [name for name in names[:20] if table[name].dtype.kind != "f" or name == names[0] or names_id(name)]
        # A long table's measurements have many spellings, and would be slow to match one by one.
        for group in (filter(names_id, labels), labels):
            found = {name: self(as_text(table[name]).dropna().drop_duplicates()) >= 0 for name in group}
            if scores := {name: hits.sum() * hits.mean() for name, hits in found.items() if hits.any()}:
                return max(scores, key=lambda name: scores[name])
        return None

    @staticmethod
    def _key(ids: pd.Series) -> pd.Series:
        return ids.str.strip().str.lower().str.replace(r"^x?0*(\d+)(?:\.0)?$", r"\1", regex=True)


def id_keys(names: pd.Series) -> pd.Index:
    """Ids as text, without the leading zeros that a spreadsheet drops."""
    return pd.Index(as_text(names.infer_objects()).str.strip().str.replace(r"^0+(?=\d+$)", "", regex=True))
