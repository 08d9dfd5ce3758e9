"""Times as people write them."""

import re
from datetime import date

import pandas as pd

from spatialclust.errors import InputError, counted
from spatialclust.nodes.columns import as_text

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")

# Formats of a date whose separators have all become "-". Those in one group are rivals, such as day or month first.
_FORMATS = (
    ("%Y-%m-%d",),
    ("%Y-%m",),
    ("%d-%m-%Y", "%m-%d-%Y"),
    ("%m-%Y",),
    *((f,) for f in ("%d-%b-%Y", "%b-%d-%Y", "%Y-%b-%d", "%b-%Y", "%Y-%b", "%d-%b-%y", "%b-%d-%y", "%b-%y")),
    ("%d-%m-%y", "%m-%d-%y"),
)
_COMPACT = {4: "%Y", 6: "%Y%m", 8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M"}
_CLOCK = r"[\sT,]+(\d{1,2}:\d\d(?::[\d.]+)?\s*(?:[AaPp][Mm])?)\s*(?:Z|UTC|GMT|[-+]\d\d:?\d\d)?$"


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
        return pd.DatetimeIndex(column).tz_localize(None)
    rows, distinct = pd.factorize(column)
    text = as_text(pd.Series(distinct)).str.strip()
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
    days = days.str.strip("-")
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
    clock = pd.to_datetime("1970-01-01 " + text.str.extract(_CLOCK)[0].fillna("00:00"), format="mixed", errors="coerce")
    return pd.DatetimeIndex(times + (clock - pd.Timestamp(0)))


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
