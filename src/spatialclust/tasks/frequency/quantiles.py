"""From tested regions to the tables of growth factors and of the sites' quantiles."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from spatialclust.arrays import Floats
from spatialclust.tasks.frequency.distributions import DISTRIBUTIONS
from spatialclust.tasks.frequency.growth import Growth, Pooling, dependence, fit_growth
from spatialclust.tasks.frequency.regions import PooledSites
from spatialclust.tasks.frequency.words import Z_COLUMNS
from spatialclust.work import in_parallel

_ENDS = ("", "_lower", "_upper")


@dataclass(frozen=True, eq=False)
class Quantiles:
    """The columns that sites and regions gain, the growth factors, and each region's curve at `drawn_periods`."""

    sites: pd.DataFrame
    regions: pd.DataFrame
    growth: pd.DataFrame
    drawn_periods: Floats
    drawn_curves: list[Floats]


def quantile_columns(period: float) -> list[str]:
    """The names of a return period's quantile and its bounds: q50, q50_lower and q50_upper."""
    return [f"q{period:.10g}{end}" for end in _ENDS]


def quantiles(pooled: PooledSites, tests: pd.DataFrame, periods: Floats, low: bool, how: Pooling) -> Quantiles:
    """Unless one is given, a region takes the distribution whose Z is least. Only regions with H1 ≥ 1 are blended."""
    drawn = 1 + np.geomspace(0.02, max(periods.max(), 200) - 1, 30)
    wanted, plotted = ((1 / each if low else 1 - 1 / each) for each in (periods, drawn))
    lengths, ratios = pooled.moments()
    names = np.full(len(tests), how.distribution)
    if not how.given:
        tested = tests["H1"].notna().to_numpy()
        names[tested] = np.array(list(DISTRIBUTIONS))[tests.loc[tested, Z_COLUMNS].abs().to_numpy().argmin(axis=1)]

    def fit(region: int) -> Growth:
        rows = pooled.members[region]
        tie = None if pooled.records is None else dependence(pooled.records[rows])
        own = replace(how, distribution=str(names[region]), blend=how.blend and bool(tests["H1"].iloc[region] >= 1))
        return fit_growth(lengths[rows], ratios[rows], tie, wanted, plotted, own)

    filled = [region for region, rows in enumerate(pooled.members) if len(rows)]
    factors, own_weights = np.full((3, len(lengths), len(periods)), np.nan), np.full(len(lengths), np.nan)
    curves, parameters = np.full((len(tests), 3, len(periods) + len(drawn)), np.nan), np.full((len(tests), 3), np.nan)
    for region, growth in zip(filled, in_parallel("Finding bounds", fit, filled), strict=True):
        factors[:, pooled.members[region]], own_weights[pooled.members[region]] = growth.sites, growth.own_weights
        curves[region] = growth.region
        parameters[region] = DISTRIBUTIONS[names[region]].parameters(*tests.loc[region, ["t", "t_3"]])
    if pooled.records is None or np.nanmin(pooled.records) >= 0:  # what was never negative is not estimated to be
        factors, curves = np.maximum(factors, 0), np.maximum(curves, 0)

    values = factors * pooled.sites["mean"].to_numpy()[:, None]
    sites: dict[str, Floats] = {}
    for place, period in enumerate(periods):
        sites.update(zip(quantile_columns(period), values[:, :, place], strict=True))
    regions = pd.DataFrame(parameters, columns=["location", "scale", "shape"])
    regions.insert(0, "distribution", pd.Series(names).where(tests["sites"] > 0))
    table = pd.DataFrame({"region": pooled.names[filled].repeat(len(periods))})
    table["return_period"] = pd.Series(np.tile(periods, len(filled))).convert_dtypes()
    for e, end in enumerate(_ENDS):
        table[f"growth{end}"] = curves[filled, e, : len(periods)].ravel()
    sites["own_weight"] = own_weights
    return Quantiles(pd.DataFrame(sites), regions, table, drawn, list(curves[:, :, len(periods) :]))
