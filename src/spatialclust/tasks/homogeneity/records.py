"""Each site's record length and L-moment ratios, from its series or from a table."""

import numpy as np
import pandas as pd

from spatialclust.errors import InputError, counted, listed
from spatialclust.nodes.columns import loose
from spatialclust.nodes.model import Nodes
from spatialclust.tasks.homogeneity.lmoments import SHORTEST, l_ratios

ANNUAL = {"max": "maximum", "min": "minimum", "mean": "mean", "none": ""}
RATIOS = ["t", "t_3", "t_4"]
_COMPLETE = 0.9  # of a year's values, for the year to count
_SPELLINGS = {
    "n": ("n", "nrec", "years", "recordlength"),
    "t": ("t", "t2", "lcv", "tau", "tau2"),
    "t_3": ("t3", "lskew", "lskewness", "lca", "tau3"),
    "t_4": ("t4", "lkurt", "lkurtosis", "tau4"),
}
_VALID = {
    "n": (SHORTEST - 1, 100_000, f"a record length of {SHORTEST} or more"),
    "t": (0, 1, "an L-CV, between 0 and 1"),
    "t_3": (-1, 1, "an L-skewness, between -1 and 1"),
    "t_4": (-1, 1, "an L-kurtosis, between -1 and 1"),
}


def from_series(series: pd.DataFrame, annual: str, notes: list[str]) -> pd.DataFrame:
    """The tests assume independent values of one distribution, so seasons are first reduced to one value a year."""
    if annual != "none" and isinstance(series.index, pd.DatetimeIndex) and series.index.year.has_duplicates:
        years = series.set_axis(range(series.shape[1]), axis=1).groupby(series.index.year)
        series = years.agg(annual).where(years.count() >= _COMPLETE * years.size().quantile(0.75))
        notes.append(
            f"Tested homogeneity on the {ANNUAL[annual]} of each calendar year that is {_COMPLETE:.0%} complete."
        )
    sites = pd.DataFrame(l_ratios(series.to_numpy(dtype=np.float64).T), columns=RATIOS)
    sites.insert(0, "n", series.count().to_numpy())
    return sites


def from_table(nodes: Nodes) -> pd.DataFrame:
    """Columns under their usual names. An impossible value is an error."""
    columns = {loose(name).replace("-", ""): name for name in nodes.table.columns}
    found = {
        role: next((columns[name] for name in names if name in columns), None) for role, names in _SPELLINGS.items()
    }
    if lacking := [role for role, column in found.items() if column is None]:
        raise InputError(
            f"The tests need series, or L-moments in the columns n, t, t_3 and t_4, but there is no {listed(lacking)}. "
            f"The columns are {listed(nodes.table.columns, 20)}."
        )
    sites = pd.DataFrame({role: nodes.numbers(str(column)) for role, column in found.items()})
    for role, (low, high, meaning) in _VALID.items():
        if (wrong := (sites[role] <= low) | (sites[role] >= high)).any():
            raise InputError(
                f'"{found[role]}" must be {meaning}, but is not in {counted(int(wrong.sum()), "row")}, such as '
                f"{sites[role][wrong.idxmax()]:g} at {nodes.describe(wrong.idxmax())}. Correct or empty such cells."
            )
    return sites.assign(n=sites["n"].round().astype("Int64"))
