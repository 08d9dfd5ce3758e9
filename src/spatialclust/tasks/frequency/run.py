"""homogeneity() and frequency(): from series or a table of L-moments to tests of regions, and to quantiles."""

from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from spatialclust.arrays import Floats
from spatialclust.calls import Call
from spatialclust.contract.run import Run
from spatialclust.errors import InputError, check_choice, counted, listed, whole_number
from spatialclust.nodes.read import Names
from spatialclust.notes import Note
from spatialclust.tasks.frequency.distributions import DISTRIBUTIONS
from spatialclust.tasks.frequency.growth import Pooling
from spatialclust.tasks.frequency.measures import FEWEST_SITES
from spatialclust.tasks.frequency.outcome import Frequency, Homogeneity
from spatialclust.tasks.frequency.quantiles import quantiles
from spatialclust.tasks.frequency.records import has_seasons
from spatialclust.tasks.frequency.regions import NEEDS, PooledSites
from spatialclust.tasks.frequency.simulation import SIMULATIONS

_LONGEST_PERIOD = 1e6
_MOST_PERIODS = 50
_YEARS_PER_PERIOD = 2  # site-years that a region needs for each year of return period
_TESTED = (
    f"Compared how much each region's sites differ with {SIMULATIONS} simulated regions whose sites are all alike "
    "(Hosking and Wallis's L-moment tests)."
)
_POOLED = "Pooled each region's records, each over its site's mean, into a growth curve, and simulated its bounds."


def homogeneity(
    data: Any,
    *,
    series: Any = None,
    by: str | None = None,
    annual: str | None = None,
    water_year: int | str | None = None,
    seed: int = 0,
    variables: Names = None,
    x: str | None = None,
    y: str | None = None,
    crs: Any = None,
    id: str | None = None,
    layer: str | int | None = None,
    join: Any = None,
    encoding: str | None = None,
) -> Homogeneity:
    """Test whether each region's sites share one frequency distribution, and which (Hosking and Wallis 1997).

    H1, H2 and H3 compare the spread of the sites' L-moment ratios with that of 500 simulated homogeneous regions. An H1
    under 1 is homogeneous, and 2 or more is not. Z says how well each of five distributions fits. The cost is that of
    sorting all the records 500 times.

    Parameters
    ----------
    data : Clustering, Nodes, path or DataFrame
        Sites with series, or a table with the record length `n` and the L-moment ratios `t`, `t_3` and `t_4`.
    series : path, DataFrame or list of str, optional
        Their time series or dated peaks, as for `read_nodes`.
    by : str, optional
        The column of regions. By default a result's clusters, or a column `cluster` or `region`, or else one region.
    annual : {"max", "min", "mean", "none"}, optional
        What each year of a monthly or daily series is reduced to: by default its maximum.
    water_year : int or str, optional
        The month that those years start in, such as 10 or "October". By default January.
    seed : int
        For the simulation.
    variables, x, y, crs, id, layer, join, encoding
        As for `read_nodes`. `variables` picks the series' column of values, where they have several.

    Returns
    -------
    Homogeneity

    Examples
    --------
    >>> table = pd.DataFrame({"n": 40, "t": [0.1, 0.2, 0.3], "t_3": 0.1, "t_4": 0.15})
    >>> homogeneity(table).regions["verdict"].tolist()
    ['heterogeneous']
    """
    call = Call.of(homogeneity, locals())
    reading = {"x": x, "y": y, "crs": crs, "id": id, "layer": layer, "join": join, "encoding": encoding}
    reading |= {"series": series, "variables": variables}
    seed = whole_number(seed, "seed", 0)
    pooled = _usable(PooledSites.of(data, reading, by, annual, water_year))
    result = tested(call, pooled, {"by": by, "annual": annual, "water_year": water_year, "seed": seed})
    if result.regions["verdict"].isna().all():
        raise InputError(
            f"Nothing could be tested: a region needs {FEWEST_SITES} sites with records, and the largest has "
            f"{result.regions['sites'].max()}. Use fewer regions, or more sites."
        )
    return result


def tested(call: Call, pooled: PooledSites, settings: dict[str, Any]) -> Homogeneity:
    """The tests of any regions, however small."""
    return Homogeneity(Run(call, pooled.notes, settings, [_TESTED]), *pooled.tested(settings["seed"]), pooled)


def frequency(
    data: Any,
    *,
    series: Any = None,
    by: str | None = None,
    return_periods: Sequence[float] | float = (2, 10, 50, 100),
    distribution: str | None = None,
    level: float = 0.9,
    blend: bool = True,
    annual: str | None = None,
    water_year: int | str | None = None,
    seed: int = 0,
    variables: Names = None,
    x: str | None = None,
    y: str | None = None,
    crs: Any = None,
    id: str | None = None,
    layer: str | int | None = None,
    join: Any = None,
    encoding: str | None = None,
) -> Frequency:
    """Estimate each site's design floods or storms by pooling its region's records (Hosking and Wallis 1997).

    A site's quantile is its mean times its region's growth factor. The bounds come from 500 simulated regions with the
    same record lengths, heterogeneity and correlation between sites. It costs about three times `homogeneity`.

    Parameters
    ----------
    data : Clustering, Nodes, path or DataFrame
        Sites with series, or a table with the columns `n`, `mean`, `t`, `t_3` and `t_4`. Form regions from catchment
        descriptors, never from the L-moments that then test them.
    series, by, annual, water_year, seed
        As for `homogeneity`. With `annual="min"`, the quantiles are lows.
    return_periods : list of float
        In years, each above 1.
    distribution : {"glo", "gev", "gno", "pe3", "gpa"}, optional
        By default each region's best by Z, or "gev" for a region of one or two sites.
    level : float
        The share of true quantiles that the bounds should hold.
    blend : bool
        Where H1 is 1 or more, let each site's own L-CV count for as much as the sites really differ. False gives the
        textbook's one curve for every site.
    variables, x, y, crs, id, layer, join, encoding
        As for `read_nodes`. `variables` picks the series' column of values, where they have several.

    Returns
    -------
    Frequency
        Its `sites` has a row for each site, with `q50`, `q50_lower`, `q50_upper` and so on.

    Examples
    --------
    >>> table = pd.DataFrame({"n": 40, "mean": [10, 20, 30, 40, 50], "t": 0.2, "t_3": 0.17, "t_4": 0.15})
    >>> frequency(table, return_periods=[50]).sites["q50"].round().tolist()
    [20.0, 39.0, 59.0, 78.0, 98.0]
    """
    call = Call.of(frequency, locals())
    reading = {"x": x, "y": y, "crs": crs, "id": id, "layer": layer, "join": join, "encoding": encoding}
    reading |= {"series": series, "variables": variables}
    seed, periods = whole_number(seed, "seed", 0), _periods(return_periods)
    if distribution is not None:
        distribution = str(distribution).lower()
        check_choice("distribution", distribution, DISTRIBUTIONS)
    if not (isinstance(level, Real) and 0.5 <= level <= 0.99):
        raise InputError(f"level must be from 0.5 to 0.99, such as 0.9, not {level!r}.")
    pooled = _usable(PooledSites.of(data, reading, by, annual, water_year, with_mean=True))
    if annual == "none" and pooled.nodes.series is not None and has_seasons(pooled.nodes.series):
        raise InputError('Return periods need one value a year. Use annual="max", "min" or "mean".')
    sites, regions = pooled.tested(seed)
    how = Pooling(distribution or "gev", distribution is not None, bool(blend), float(level), seed)
    found = quantiles(pooled, regions, periods, annual == "min", how)
    settings = {"by": by, "annual": annual, "water_year": water_year, "seed": seed}
    settings |= {"return_periods": periods.tolist(), "distribution": distribution, "level": level, "blend": blend}
    return Frequency(
        Run(call, [*pooled.notes, *_thin_regions(pooled, periods.max())], settings, [_TESTED, _POOLED]),
        _inserted(sites, "mean", found.sites),
        _inserted(regions, "verdict", found.regions),
        pooled,
        found.growth,
        found.drawn_periods,
        found.drawn_curves,
    )


def _inserted(table: pd.DataFrame, after: str, columns: pd.DataFrame) -> pd.DataFrame:
    place = table.columns.get_loc(after) + 1
    return pd.concat([table.iloc[:, :place], columns, table.iloc[:, place:]], axis=1)


def _usable(pooled: PooledSites) -> PooledSites:
    if not any(len(rows) for rows in pooled.members):
        raise InputError(f"None of the {counted(len(pooled.sites), 'site')} can be used: {NEEDS}.")
    return pooled


def _periods(given: Any) -> Floats:
    periods = pd.to_numeric(pd.Series(np.ravel(np.array(given, dtype=object))), errors="coerce").astype(float)
    if not 0 < len(periods) <= _MOST_PERIODS or not periods.between(1, _LONGEST_PERIOD, inclusive="right").all():
        raise InputError(
            f"Return periods must be up to {_MOST_PERIODS} numbers of years, each above 1 and at most "
            f"{_LONGEST_PERIOD:,.0f}, such as 10 and 50, not {given!r}."
        )
    return np.unique(periods)


def _thin_regions(pooled: PooledSites, period: float) -> list[str]:
    lengths = pooled.moments()[0]
    years = np.array([lengths[rows].sum() for rows in pooled.members])
    if not len(thin := pooled.names[(years > 0) & (years < _YEARS_PER_PERIOD * period)]):
        return []
    note = (
        f"the {period:.10g}-year quantile rests on under {_YEARS_PER_PERIOD * period:,.0f} years of records in "
        f"{counted(len(thin), 'region')} ({listed(thin, 5)}). Pool more sites, or ask for a shorter return period."
    )
    return [Note(note, "warning")]
