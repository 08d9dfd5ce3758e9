"""Each site's record length, mean and L-moment ratios, from its series or from a table."""

import numpy as np
import pandas as pd

from spatialclust.arrays import Floats
from spatialclust.errors import InputError, check_choice, counted, listed
from spatialclust.nodes.columns import loose
from spatialclust.nodes.model import Nodes
from spatialclust.nodes.periods import water_years
from spatialclust.nodes.times import MONTH_NAMES
from spatialclust.tasks.frequency.lmoments import SHORTEST, l_ratios

ANNUAL = {"max": "maximum", "min": "minimum", "mean": "mean", "none": ""}
RATIOS = ["t", "t_3", "t_4"]
_COMPLETE = 0.9  # of a year's values, for the year to count
_SPELLINGS = {
    "n": ("n", "nrec", "years", "recordlength"),
    "mean": ("mean", "l1", "lambda1", "index", "indexflood"),
    "t": ("t", "t2", "lcv", "tau", "tau2"),
    "t_3": ("t3", "lskew", "lskewness", "lca", "tau3"),
    "t_4": ("t4", "lkurt", "lkurtosis", "tau4"),
}
_VALID = {
    "n": (SHORTEST - 1, 100_000, f"a record length of {SHORTEST} or more"),
    "mean": (0, np.inf, "a mean above 0"),
    "t": (0, 1, "an L-CV, between 0 and 1"),
    "t_3": (-1, 1, "an L-skewness, between -1 and 1"),
    "t_4": (-1, 1, "an L-kurtosis, between -1 and 1"),
}


def yearly(series: pd.DataFrame, annual: str, water_year: int | str | None, notes: list[str]) -> pd.DataFrame:
    """The methods assume independent values of one distribution, so seasons are first reduced to one value a year."""
    check_choice("annual", annual, ANNUAL)
    start = 1 if water_year is None else _month(water_year)
    if annual == "none" or not has_seasons(series):
        if water_year is not None:
            raise InputError(
                "water_year applies only to monthly or daily series that are reduced to one value a year. Leave it "
                "out: dated peaks are put into water years as they are read."
            )
        return series
    ends_in = water_years(series.index, start)
    years = series.set_axis(range(series.shape[1]), axis=1).groupby(ends_in)
    year = "calendar year" if start == 1 else f"water year from {MONTH_NAMES[start - 1].title()}"
    notes.append(f"Took the {ANNUAL[annual]} of each {year} that is {_COMPLETE:.0%} complete.")
    return years.agg(annual).where(years.count() >= _COMPLETE * years.size().quantile(0.75))


def has_seasons(series: pd.DataFrame) -> bool:
    """Whether some year has more than one time."""
    return isinstance(series.index, pd.DatetimeIndex) and bool(series.index.year.has_duplicates)


def _month(given: int | str) -> int:
    text = str(given).strip().lower()
    for number, name in enumerate(MONTH_NAMES, 1):
        if text.lstrip("0") == str(number) or (len(text) >= 3 and name.startswith(text)):
            return number
    raise InputError(f'water_year is the month that it starts in, such as 10 or "October", not {given!r}.')


def from_records(records: Floats) -> pd.DataFrame:
    """From sites × years."""
    sites = pd.DataFrame(l_ratios(records), columns=RATIOS)
    sites.insert(0, "n", np.count_nonzero(~np.isnan(records), axis=1))
    sites.insert(1, "mean", pd.DataFrame(records).mean(axis=1))
    return sites


def moment_columns(table: pd.DataFrame) -> dict[str, str]:
    """The table's name for each of the record length, the mean and the ratios that it has."""
    columns = {loose(name).replace("-", ""): name for name in table.columns}
    return {role: columns[name] for role, names in _SPELLINGS.items() for name in names[::-1] if name in columns}


def from_table(nodes: Nodes, with_mean: bool) -> pd.DataFrame:
    """Columns under their usual names. An impossible value is an error."""
    roles = [role for role in _SPELLINGS if with_mean or role != "mean"]
    found = moment_columns(nodes.table)
    if lacking := [role for role in roles if role not in found]:
        raise InputError(
            f"This needs series, or L-moments in the columns {listed(roles)}, but there is no {listed(lacking)}. "
            f"The columns are {listed(nodes.table.columns, 20)}."
        )
    sites = pd.DataFrame({role: nodes.numbers(found[role]) for role in roles})
    for role in roles:
        low, high, meaning = _VALID[role]
        if (wrong := (sites[role] <= low) | (sites[role] >= high)).any():
            raise InputError(
                f'"{found[role]}" must be {meaning}, but is not in {counted(int(wrong.sum()), "row")}, such as '
                f"{sites[role][wrong.idxmax()]:g} at {nodes.describe(wrong.idxmax())}. Correct or empty such cells."
            )
    return sites.assign(n=sites["n"].round().astype("Int64"))
