"""Times as people write them."""

import re
from datetime import date
from itertools import pairwise, takewhile
from typing import Any

import pandas as pd

from spatialclust.errors import InputError, counted, listed
from spatialclust.nodes.columns import as_text, loose, words

MONTH_NAMES = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
MONTHS = tuple(name[:3] for name in MONTH_NAMES)

# Formats of a date whose separators have all become "-". Those in one group are rivals, such as day or month first.
_FORMATS = (
    ("%Y-%m-%d",),
    ("%Y-%m",),
    ("%d-%m-%Y", "%m-%d-%Y"),
    ("%m-%Y",),
    *((f,) for f in ("%d-%b-%Y", "%b-%d-%Y", "%Y-%b-%d", "%b-%Y", "%Y-%b", "%d-%b-%y", "%b-%d-%y", "%b-%y")),
    ("%d-%m-%y", "%m-%d-%y"),
)
_COMPACT = {4: "%Y", 6: "%Y%m", 8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
_CLOCK = r"[\sT,]+(\d{1,2}:\d\d(?::[\d.]+)?\s*(?:[AaPp][Mm])?)\s*(?:Z|[A-Z]{1,3}T|UTC|([-+]\d\d):?(\d\d)?)?$"
_SPELLED = rf"(?i)\s*(?:\d{{4}}-\d\d?\b|\d+[-/.]\w+[-/.]\d+|(?:{'|'.join(MONTHS)})\w*\W\d)"

_DATE_NAME = re.compile(r"(?:local|obs|mess)?(?:date|datetime|timestamp|datum|fecha)|(?:yyyy|aaaa)mm\w*")
_TIME_WORDS = {"time", "period", "month", "year", "day", "dt", "data"}
_WATER_YEAR = re.compile(r"(?:water|hydro\w*)(?:year|yr)|wy|wyear")
_PARTS = {
    "year": (re.compile(rf"(?:local)?year|yr|yyyy|jahr|annee|année|ano|año|{_WATER_YEAR.pattern}"), 0, 9999),
    "month": (re.compile("(?:local)?month|mon|mo|mm|monat|mois|mes"), 1, 12),
    "day": (re.compile("(?:local)?day|dy|dd|tag|jour|dia|día"), 1, 31),
    "hour": (re.compile("(?:local)?hour|hr|hh"), 0, 24),
    "minute": (re.compile("minute|mi"), 0, 59),
}


def time_columns(table: pd.DataFrame) -> list[str]:
    """The column that gives each row's time, or the columns that do so together. There may be none."""
    names = list(table.columns)
    parts = _calendar_parts(table)
    kinds = zip(names, table.dtypes, strict=True)
    typed = [name for name, dtype in kinds if dtype.kind == "M" or isinstance(dtype, pd.PeriodDtype)]
    plain = [name for name in names if _DATE_NAME.fullmatch("".join(words(name)))]
    worded = [name for name in names if {"date", "datetime", "timestamp", "datum", "fecha"} & set(words(name))]
    worded = [name for name in worded if _holds_dates(table[name], numbers=True)]  # a datum may be a height's
    if plain or ((typed or worded) and not {"year", "month"} <= parts.keys()):
        day = (plain or typed or worded)[0]
        clock = [name for name in names if loose(name) == "time" and name != day]
        clock = clock or [parts[part] for part in ("hour", "minute") if part in parts and "hour" in parts]
        return [day] if not clock or _has_clock(table[day]) else [day, *clock]
    if "year" in parts:
        return [parts[part] for part in takewhile(parts.__contains__, _PARTS)]
    named = [name for name in names if _TIME_WORDS & set(words(name)[:2]) or loose(name) == "step"]
    dates = [name for name in dict.fromkeys(named[:12] + names[:30]) if _holds_dates(table[name])]
    return dates[:1] or [name for name in named if _counts_steps(name)][:1]


def read_times(table: pd.DataFrame, columns: list[str]) -> pd.Index:
    """The time of each row, from the columns that `time_columns` found."""
    if not columns:
        raise InputError(f'The series have no column of times among {listed(table.columns)}. Call it "date".')
    if len(columns) == 1:
        return parse_times(table[columns[0]])
    parts = _calendar_parts(table[columns])
    days = [name for name in columns if loose(name) != "time" and name not in (parts.get("hour"), parts.get("minute"))]
    text = as_text(table[days[0]]).str.strip()
    for name in days[1:]:
        text = text + "-" + as_text(table[name]).str.strip()
    times = parse_times(text.rename(", ".join(days)))
    if len(days) > 1 and first_month(days[0], []) > 1:
        times = times.where(times.month < first_month(days[0], []), times - pd.DateOffset(years=1))
    for name in columns[len(days) :]:
        if loose(name) == "time":
            times = times + _since_midnight(as_text(table[name]).str.strip(), name)
        else:
            times = times + pd.to_timedelta(
                pd.to_numeric(table[name]).to_numpy(), "h" if name == parts["hour"] else "m"
            )
    return times


def first_month(year: str, months: list[int]) -> int:
    """The month in which the years of this column start, given the order of the months' own columns."""
    in_turn = len(months) == 12 and all(later == earlier % 12 + 1 for earlier, later in pairwise(months))
    if in_turn and months[0] > 1:
        return months[0]
    return 10 if _WATER_YEAR.fullmatch(loose(year)) else 1


def parse_times(column: pd.Series) -> pd.Index:
    """Dates in any usual spelling. Numbers that are no dates stay as they are: steps in time.

    Examples
    --------
    >>> parse_times(pd.Series(["01/01/1990", "01/02/1990", "01/03/1990"])).month.tolist()
    [1, 2, 3]
    """
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.to_timestamp()
    if column.isna().any():
        raise InputError(f'The series have no time in "{column.name}" at row {column.isna().argmax()}. Fill it in.')
    if column.dtype.kind == "M":
        times = pd.DatetimeIndex(column if isinstance(column.dtype, pd.DatetimeTZDtype) else pd.to_datetime(column))
        local = times.tz_localize(None)
        return local if times.tz is None else _in_standard_time(local, local - times.tz_convert(None))
    rows, distinct = pd.factorize(column)
    text = as_text(pd.Series(distinct)).str.strip()
    if text.str.fullmatch(rf"(?i)(?:{'|'.join(MONTHS)})[a-z]*").all():  # the months of no year, as in normals
        return pd.Index([MONTHS.index(name[:3].lower()) + 1 for name in text])[rows]
    spans = text.str.extract(r"^(\d{4})\s*[-/–]\s*(?:\d\d)?(\d\d)$").astype(float)
    if len(text) > 1 and ((spans[0] + 1) % 100 == spans[1]).all():  # 1990/91 is known by the year in which it ends
        text = (spans[0] + 1).astype("int64").astype("str")
    numbers = pd.to_numeric(text, errors="coerce")
    dotted = column.dtype.kind != "f" and text.str.fullmatch(r"\d\d?\.\d{4}|\d{4}\.(0\d|1[0-2])").all()
    times = _from_numbers(text, numbers) if numbers.notna().all() and not dotted else _from_text(text, str(column.name))
    return times[rows]


def label_times(times: pd.Index) -> list[str]:
    """Each time, written no more finely than it needs."""
    if not isinstance(times, pd.DatetimeIndex):
        return [str(time) for time in times]
    daily = (times == times.normalize()).all()
    monthly = daily and (times.day == 1).all()
    unit = "Y" if monthly and (times.month == 1).all() else "M" if monthly else "D" if daily else "s"
    return [str(label) for label in times.to_numpy().astype(f"datetime64[{unit}]")]


def times_of_headings(names: list[str]) -> pd.Index | None:
    """The times in column names such as "y1911" or "1990-01", if each name has its own."""
    for text in (names, [re.sub(r"^\D+|\D+$", "", name) for name in names]):
        try:
            times = parse_times(pd.Series(text, dtype="str"))
        except InputError:
            continue
        if isinstance(times, pd.DatetimeIndex) and times.is_unique:
            return times
    return None


def _from_numbers(text: pd.Series, numbers: pd.Series) -> pd.Index:
    width = len(text.iloc[0])
    if width in _COMPACT and text.str.fullmatch(rf"[12]\d{{{width - 1}}}").all():
        times = pd.to_datetime(text, format=_COMPACT[width], errors="coerce")
        if times.notna().all():
            return pd.DatetimeIndex(times)
    if numbers.between(1500, 2500).all():  # decimal years; a day later, so that 1990.083 is in February
        years = pd.to_datetime(numbers.astype("int64"), format="%Y")
        return pd.DatetimeIndex(years + pd.to_timedelta(numbers % 1 * 365 + 2, unit="D"))
    if numbers.min() > 366 and 10_000 < numbers.max() < 80_000:  # a spreadsheet's count of days
        return pd.DatetimeIndex(pd.to_datetime(numbers, unit="D", origin="1899-12-30")).round("s")
    return pd.Index(numbers)


def _from_text(text: pd.Series, name: str) -> pd.Index:
    days = text.str.replace(_CLOCK, "", regex=True).str.lower()
    days = days.str.replace(r"\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(?:st|nd|rd|th)\b", "", regex=True)
    days = days.str.replace(rf"({'|'.join(MONTHS)})[a-z]*", r"-\1-", regex=True)
    days = days.str.replace(r"^(\d{4})m(\d\d?)$", r"\1-\2", regex=True).str.replace(r"[-/.,_\s]+", "-", regex=True)
    # USGS writes 00 for the day or month of an old flood where it is unknown.
    days = (
        days.str.strip("-")
        .str.replace(r"^(\d{4})-00-", r"\1-01-", regex=True)
        .str.replace(r"^(\d{4}-\d\d)-00$", r"\1-01", regex=True)
    )
    times = pd.Series(pd.NaT, index=text.index, dtype="datetime64[us]")
    for rivals in _FORMATS:
        if times.notna().all():
            break
        readings = [_read(days[times.isna()], spelling) for spelling in rivals]
        times = times.fillna(_likelier(readings, text, name))
    if times.isna().any():
        raise InputError(
            f'The series have {counted(int(times.isna().sum()), "time")} in "{name}" that cannot be read, such as '
            f"{text[times.isna()].iloc[0]!r}. Write dates as 1990-01-31."
        )
    clock = text.str.extract(_CLOCK)
    local = pd.DatetimeIndex(times) + _since_midnight(clock[0].fillna("00:00"), name)
    if clock[1].isna().any():
        return local
    return _in_standard_time(local, pd.to_timedelta(clock[1] + ":" + clock[2].fillna("00") + ":00").array)


def _since_midnight(clock: pd.Series, name: str) -> pd.TimedeltaIndex:
    rows, distinct = pd.factorize(clock.fillna("00:00"))
    text = pd.Series(distinct).str.replace(r"^(\d{1,2}?)(\d\d)$", r"\1:\2", regex=True)
    text = text.str.replace(r"^(\d\d?)$", r"\1:00", regex=True)
    midnight = text.str.startswith("24:")
    times = pd.to_datetime("1970-01-01 " + text.str.replace("^24:", "00:", regex=True), format="mixed", errors="coerce")
    if times.hasnans:
        raise InputError(
            f'"{name}" has a time of day that cannot be read, {text[times.isna()].iloc[0]!r}. Write 09:30.'
        )
    return pd.TimedeltaIndex(times - pd.Timestamp(0) + pd.to_timedelta(midnight.astype("int64"), "D"))[rows]


def _in_standard_time(local: pd.DatetimeIndex, offsets: Any) -> pd.DatetimeIndex:
    """Hours run on evenly across a change of the clocks. Days stay the days that they are called."""
    return local if len(local.hour.unique()) <= 2 else local - (offsets - offsets.min())


def _calendar_parts(table: pd.DataFrame) -> dict[str, str]:
    """The columns of the year, month and so on. A name such as "mm" must be borne out by the values."""
    parts: dict[str, str] = {}
    for name in table.columns:
        spelling = loose(name)
        for part, (pattern, low, high) in _PARTS.items():
            if part not in parts and pattern.fullmatch(spelling):
                numbers = pd.to_numeric(as_text(table[name]).dropna().drop_duplicates(), errors="coerce")
                if len(spelling) > 3 or (numbers.between(low, high) & (numbers % 1 == 0)).all():
                    parts[part] = name
    return parts


def _has_clock(column: pd.Series) -> bool:
    """Whether dates have a time of day other than midnight."""
    return bool(as_text(column).drop_duplicates().str.contains(r"[1-9]\d?:\d\d|:\d?[1-9]|^\d{10}").any())


def _holds_dates(column: pd.Series, numbers: bool = False) -> bool:
    """Whether a column starts with dates that are spelled out or, with `numbers`, run together or counted."""
    top = column.iloc[:20] if column.iloc[:20].notna().any() else column.dropna().iloc[:20]
    pattern = rf"{_SPELLED}|\s*\d{{4,}}(?:\.0)?$|\s*\d+\W+\w+\W+\d" if numbers else _SPELLED
    return bool(top.notna().any()) and all(re.match(pattern, str(cell)) for cell in top.dropna())


def _counts_steps(name: str) -> bool:
    """Whether a name is that of a time, and not of a quantity such as day_length or travel_time."""
    return set(words(name)) <= (_TIME_WORDS - {"data"}) | {"step", "of", "index", "utc", "local"}


def _read(days: pd.Series, spelling: str) -> pd.Series:
    times = pd.to_datetime(days, format=spelling, errors="coerce")
    if "%y" in spelling:  # records lie in the past
        return times.mask(times.dt.year > date.today().year, times - pd.DateOffset(years=100))
    return times


def _likelier(readings: list[pd.Series], text: pd.Series, name: str) -> pd.Series:
    """Of day first and month first, the one that reads more dates, or else that gives whole months or runs of days."""
    most = max(reading.count() for reading in readings)
    readings = [reading for reading in readings if reading.count() == most]
    if len(readings) == 1 or readings[0].equals(readings[1]):
        return readings[0]
    # Under 13 dates on the first of a month could as well be the first days of January; months are far likelier.
    monthly = [reading for reading in readings if reading.dropna().dt.day.nunique() == 1]
    daily = [reading for reading in readings if (reading.dropna().drop_duplicates().diff().dt.days[1:] == 1).all()]
    if len(choice := monthly or daily) == 1:
        return choice[0]
    example = text[readings[0].index[readings[0].notna() & (readings[0] != readings[1])][0]]
    raise InputError(
        f'The dates in "{name}", such as {example!r}, may be day or month first. Write them as 1990-01-31.'
    )
