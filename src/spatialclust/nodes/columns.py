"""Column names: looking them up forgivingly, and telling ids from measurements."""

import re
from collections.abc import Iterable
from difflib import get_close_matches
from fnmatch import fnmatchcase
from typing import Any

import pandas as pd

from spatialclust.errors import InputError, listed

_ID_WORDS = {"id", "fid", "gid", "oid", "uid", "uuid", "objectid", "geoid", "staid", "stnid", "identifier"}
_OWNERS = "station|stn|site|gauge|gage|well|sample|point|node|borehole|row|record|location"
_ID_NAME = re.compile(rf"({_OWNERS})(id|no|nr|num|number|code|ref)?|code|no|nr|number|index|key|unnamed\d*|ogcfid")
_CODE_NAME = re.compile(r"(geo|zip|post|postal)code|zip|fips|wmo|wban")
_OWN = {"cluster", "representative", "represented_by"}
_OWN_EXTRAS = re.compile(r"stability|outlier|silhouette|substitute|correlation|skill|discordancy")


def words(name: str) -> list[str]:
    """A name's words in lower case, without a unit in brackets: "gaugeLat (°N)" gives gauge, lat."""
    bare = re.sub(r"\(.*?\)|\[.*?\]", " ", name)
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", bare).casefold())


def loose(name: str) -> str:
    """A name without its letter case and spacing."""
    return re.sub(r"[\s_]+", "", name).casefold()


def as_list(patterns: Any) -> list[str]:
    """One name or several, as a list."""
    several = isinstance(patterns, Iterable) and not isinstance(patterns, str)
    return [str(pattern) for pattern in patterns] if several else [] if patterns is None else [str(patterns)]


def matching(names: list[str], pattern: str) -> list[str]:
    """The names that a name or glob pattern stands for. The strictest reading that finds any wins."""
    if pattern in names:
        return [pattern]
    found = (
        [name for name in names if name.strip() == pattern.strip()]
        or [name for name in names if loose(name) == loose(pattern)]
        or [name for name in names if words(name) == words(pattern) != [] and not re.search(r"[*?\[(]", pattern)]
    )
    if len(found) > 1:
        raise InputError(f'"{pattern}" could be any of the columns {listed(found)}. Spell it exactly.')
    return found or [name for name in names if fnmatchcase(name.strip().casefold(), pattern.strip().casefold())]


def find_columns(table: pd.DataFrame, patterns: str | Iterable[str]) -> list[str]:
    """The columns that names or glob patterns stand for, each once. Letter case and spacing are forgiven.

    Examples
    --------
    >>> find_columns(pd.DataFrame(columns=["Mean Rain", "p_jan", "p_feb"]), ["mean_rain", "P_*"])
    ['Mean Rain', 'p_jan', 'p_feb']
    """
    names = [str(name) for name in table.columns]
    found: list[str] = []
    for pattern in as_list(patterns):
        if not (matches := matching(names, pattern)):
            close = get_close_matches(pattern, names, n=1)
            hint = f' Did you mean "{close[0]}"?' if close else ""
            raise InputError(f'There is no column "{pattern}".{hint} The columns are {listed(names, 20)}.')
        found += matches
    return list(dict.fromkeys(found))


def find_column(table: pd.DataFrame, pattern: str) -> str:
    """The one column that a name stands for."""
    found = find_columns(table, pattern)
    if len(found) != 1:
        raise InputError(f'"{pattern}" stands for {len(found)} columns ({listed(found)}). Name one.')
    return found[0]


def names_id(name: str) -> bool:
    """Whether a column's name says that it identifies rows."""
    parts = words(name)
    return bool(parts) and (bool(_ID_WORDS & {parts[0], parts[-1]}) or bool(_ID_NAME.fullmatch("".join(parts))))


def names_code(name: str) -> bool:
    """Whether a column's name says that its digits are a label, and no measurement."""
    parts = words(name)
    return names_id(name) or "code" in parts or bool(_CODE_NAME.fullmatch("".join(parts)))


def own_columns(names: list[str]) -> set[str]:
    """The columns that an earlier run wrote."""
    ours = {name for name in names if name in _OWN}
    extras = {name for name in names if _OWN_EXTRAS.fullmatch(name) or name.split("_input")[0] in _OWN}
    return extras if "represented_by" in ours else ours


def find_id(table: pd.DataFrame) -> str | None:
    """The column that best identifies a row: "id", else the first likely one that has no repeats."""
    names = [str(name) for name in table.columns]
    if plain := [name for name in names if loose(name) == "id"]:
        return plain[0]
    likely = sorted(filter(names_id, names), key=lambda name: bool(re.match("unnamed|index|fid|objectid", loose(name))))
    labels = [name for name in names if words(name)[-1:] == ["name"]]
    return next((name for name in likely + labels if as_text(table[name]).is_unique), next(iter(likely), None))


def as_text(column: pd.Series) -> pd.Series:
    """A column as text, with whole numbers written without a decimal point."""
    if column.dtype.kind == "f" and ((column.dropna() % 1 == 0) & (column.dropna().abs() < 2**53)).all():
        column = column.astype("Int64")
    return column.astype("int64[pyarrow]" if column.dtype.kind == "i" else column.dtype).astype("str")
