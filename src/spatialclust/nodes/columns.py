"""Column names: looking them up forgivingly, and telling ids from measurements."""

import re
import shlex
from collections.abc import Iterable
from difflib import get_close_matches
from fnmatch import fnmatchcase
from typing import Any

import pandas as pd

from spatialclust.errors import InputError, listed

OWNERS = (
    "station|stn|sta|site|gauge|gage|well|sample|point|node|borehole|row|record|location|"
    "poste|estacion|estación|estacao|estação|stazione|messstelle|pegel"
)
_ID_WORDS = {"id", "fid", "gid", "oid", "uid", "uuid", "objectid", "geoid", "staid", "stnid", "identifier"}
_NUMBER = "id|no|nr|num|number|numer|numero|nummer|code|cod|codigo|código|ref"
_ID_NAME = re.compile(
    rf"(?:{OWNERS})(?:s?(?:{_NUMBER}))?|(?:{_NUMBER})(?:de|du|da)?(?:{OWNERS})|(?:grdc|wmo|coop)(?:{_NUMBER})|"
    r"code|codigo|código|no|nr|number|index|key|unnamed\d*|ogcfid|usaf|indicativo|站号|区站号"
)
_CODE_WORDS = re.compile(r"code|cd|cod|codigo|código|fips|(?:state|county)fp\d*|huc\d*|zip|wmo|wban|insee|plz|epsg")
_CODE_NAME = re.compile(r"(geo|zip|post|postal)code|(geoid|tractce|zcta5?ce)\d*|comid")
_OWN = {"cluster", "representative", "represented_by", "representative_name"}
_OWN_EXTRAS = re.compile(
    r"stability|previous_cluster|moved|outlier|silhouette|substitute|correlation|skill|discordancy"
)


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
    if not parts or _ID_WORDS & {parts[0], parts[-1]}:
        return bool(parts)
    spellings = ["".join(parts), "".join(parts[-2:])]  # a long name may end in "station number"
    return any(_ID_NAME.fullmatch(spelling) for spelling in spellings)


def names_code(name: str) -> bool:
    """Whether a column's name says that its digits are a label, and no measurement."""
    parts = words(name)
    # Cd is cadmium, and COD an oxygen demand, unless they follow a name as in huc_cd or start one as in cod_ibge.
    coded = [part for part in parts if _CODE_WORDS.fullmatch(part)]
    if coded in (["cd"], ["cod"]):
        return names_id(name) or bool(re.fullmatch(r"\w+_cd|cod_[a-z]{3,}", name))
    return names_id(name) or bool(coded) or bool(_CODE_NAME.fullmatch("".join(parts)))


def own_columns(names: list[str]) -> set[str]:
    """The columns that an earlier run wrote."""
    ours = {name for name in names if name in _OWN}
    extras = {name for name in names if _OWN_EXTRAS.fullmatch(name) or name.split("_input")[0] in _OWN}
    return extras if "represented_by" in ours else ours


def as_option(names: list[str]) -> str:
    """The --vars that names these columns, ready to paste into a shell."""
    items = ('"' + name.replace('"', '""') + '"' if re.search('[,"]', name) else name for name in names)
    text = ",".join(items)
    # Double quotes work in every shell, Windows' too, unless the text holds what they would expand.
    if re.search(r"[^\w,.-]", text) and not re.search(r'["$`!\\]', text):
        return f'--vars "{text}"'
    return f"--vars {shlex.quote(text)}"


def as_text(column: pd.Series) -> pd.Series:
    """A column as text, with whole numbers written without a decimal point."""
    if column.dtype == "str":
        return column
    if column.dtype == object:  # pandas would decode bytes, which need not be text
        return column.map(str, na_action="ignore").astype("str")
    if column.dtype.kind == "f" and ((column.dropna() % 1 == 0) & (column.dropna().abs() < 2**53)).all():
        column = column.astype("Int64")
    return column.astype("int64[pyarrow]" if column.dtype.kind == "i" else column.dtype).astype("str")


def comparable(column: pd.Series) -> pd.Series:
    """A column whose cells can be hashed and sorted: as it is, or as text if it holds arbitrary objects."""
    return as_text(column) if column.dtype == object else column
