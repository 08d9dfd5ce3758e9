"""Homogeneity and Frequency: what the tests of regions, and the quantiles that rest on them, come to."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from itertools import cycle

import numpy as np
import pandas as pd

from spatialclust.arrays import Floats
from spatialclust.contract.features import node_layer
from spatialclust.contract.layers import Layer, Style
from spatialclust.contract.model import Finding, Plot, Table
from spatialclust.contract.run import Run
from spatialclust.errors import counted, number
from spatialclust.nodes.columns import as_text
from spatialclust.nodes.model import Nodes
from spatialclust.regions.colours import PALETTE
from spatialclust.result import Result
from spatialclust.tasks.frequency import plots, words
from spatialclust.tasks.frequency.quantiles import quantile_columns
from spatialclust.tasks.frequency.records import RATIOS
from spatialclust.tasks.frequency.regions import PooledSites

_MOST_DISCORDANT = 10


@dataclass(frozen=True, eq=False, repr=False)
class Homogeneity(Result):
    """What `homogeneity` gives.

    Attributes
    ----------
    sites : DataFrame
        In row order: the `site`, its `region`, record length `n`, the L-moment ratios `t`, `t_3` and `t_4`,
        `discordancy`, and whether that is so large that the site is `discordant`.
    regions : DataFrame
        For each `region`: the `sites` that were tested, their mean ratios, `H1` and its `verdict`, `H2`, `H3`, and
        the fit of five distributions, `Z_glo`, `Z_gev`, `Z_gno`, `Z_pe3` and `Z_gpa`.
    """

    run: Run
    sites: pd.DataFrame
    regions: pd.DataFrame
    _pooled: PooledSites

    @property
    def nodes(self) -> Nodes:
        """The sites as they were read."""
        return self._pooled.nodes

    @property
    def h1(self) -> Floats:
        """Each region's H1. NaN for a region with under three sites."""
        return np.asarray(self.regions["H1"])

    @property
    def discordancy(self) -> Floats:
        """Each site's discordancy. NaN in a region with under five sites."""
        return np.asarray(self.sites["discordancy"])

    @property
    def finding(self) -> Finding:
        """How many regions are homogeneous, and what to try for the others."""
        return Finding(words.tally(self.regions), (), words.verdicts(self.sites, self.regions))

    @property
    def tables(self) -> Mapping[str, Table]:
        """The `regions`, the `sites`, and the most `discordant` of those."""
        caption = (
            "H1 under 1 is homogeneous, and 2 or more is not. "
            f"A distribution fits if its Z is within ±{words.GOOD_FIT}."
        )
        chief = ["region", "sites", "H1", "verdict", "H2", "H3", *words.Z_COLUMNS]
        odd = self.sites[self.sites["discordant"]].nlargest(_MOST_DISCORDANT, "discordancy")
        return {
            "regions": Table("The regions", self.regions, caption, chief_columns=chief),
            "sites": Table("The sites", self.sites, printed=0),
            "discordant": Table("The most discordant sites", odd[["site", "region", "n", *RATIOS, "discordancy"]]),
        }

    @property
    def layers(self) -> Mapping[str, Layer]:
        """The input's rows, with the columns of `sites` and their region's `H1` and `verdict`."""
        table = self.sites.drop(columns="site")
        tests = self.regions.set_index("region").reindex(table["region"])
        table = table.assign(H1=tests["H1"].array, verdict=tests["verdict"].array)
        if self._pooled.records is None:  # the input has them already
            table = table.drop(columns=["region", "n", "mean", *RATIOS], errors="ignore")
        elif "region" in self.nodes.table and as_text(self.nodes.table["region"]).equals(as_text(table["region"])):
            table = table.drop(columns="region")
        style = Style("verdict", plots.VERDICT_COLOURS)
        if self._pooled.records is not None and len(self.regions) > 1:
            style = Style("region", dict(zip(self.regions["region"].tolist(), cycle(PALETTE))))
        return {"nodes": node_layer(self.nodes, dict(table.items()), style)}

    @property
    def plots(self) -> Mapping[str, Plot]:
        """The sites' L-moment "ratios", each region's L-moment "diagram", and the "regions" by H1."""
        return {
            "ratios": Plot(
                partial(plots.ratios, self.sites, self.regions),
                "Each site's variability against its skew. A discordant site lies far from the rest of its region.",
            ),
            "diagram": Plot(
                partial(plots.diagram, self._pooled, self.regions),
                "A distribution fits a region whose mean lies near its curve.",
                plots.panel_size(len(self.regions)),
            ),
            "regions": Plot(partial(plots.heterogeneity, self.regions), "Under 1 is homogeneous; 2 or more is not."),
        }


@dataclass(frozen=True, eq=False, repr=False)
class Frequency(Homogeneity):
    """What `frequency` gives: the tests of a `Homogeneity`, and the quantiles.

    Attributes
    ----------
    sites : DataFrame
        A row for each site. For a return period of 50 years it has the quantile `q50`, and its bounds `q50_lower`
        and `q50_upper`. `own_weight` is how far the site's own L-CV counts, from 0 to 1.
    regions : DataFrame
        Each region's tests, its `distribution`, and the `location`, `scale` and `shape` of its growth curve in
        Hosking's parameters.
    growth : DataFrame
        For each `region` and `return_period`: the `growth` factor, `growth_lower` and `growth_upper`.
    """

    growth: pd.DataFrame
    _drawn_periods: Floats
    _drawn_curves: list[Floats]

    @property
    def finding(self) -> Finding:
        """The size of the rarest event that was asked for, how sure it is, and the tests that it rests on."""
        period = max(self.settings["return_periods"])
        names = quantile_columns(period)
        sites = self.sites.dropna(subset=names[0])
        quantile, lower, upper = (sites[name] for name in names)
        event = {"min": "minimum", "mean": "mean"}.get(self.settings["annual"], "maximum")
        headline = (
            f"The {period:.10g}-year {event} is typically {(quantile / sites['mean']).median():.2f} times a site's "
            f"mean, over {counted(len(sites), 'site')} in {counted(sites['region'].nunique(), 'region')}."
        )
        below, above = (
            ((bound - quantile) / quantile.where(quantile > 0)).fillna(0).median() for bound in (lower, upper)
        )
        sentences = [
            f"In the measured units it runs from {number(quantile.min())} to {number(quantile.max())}, and its "
            f"{100 * self.settings['level']:g}% bounds are typically {below:+.0%} and {above:+.0%}.",
            words.tally(self.regions),
        ]
        if (sites["own_weight"] > 0).any():
            sentences.append("Where a region's sites differ, each site's curve leans towards its own record.")
        return Finding(headline, sentences, words.verdicts(self.sites, self.regions))

    @property
    def tables(self) -> Mapping[str, Table]:
        """Those of a `Homogeneity`, and the `growth` factors."""
        tests = super().tables
        quantiles = [name for period in self.settings["return_periods"] for name in quantile_columns(period)]
        chief = ["region", "sites", "H1", "verdict", "distribution", *words.Z_COLUMNS]
        bounds = f"with {100 * self.settings['level']:g}% bounds"
        return {
            "regions": Table("The regions", self.regions, tests["regions"].caption, chief_columns=chief),
            "growth": Table("Growth factors", self.growth, f"A quantile over the site's mean, {bounds}."),
            "sites": Table(
                "Each site's quantiles",
                self.sites,
                f"In the measured units, {bounds}.",
                printed=12,
                chief_columns=["site", "region", "n", "mean", *quantiles],
            ),
            "discordant": tests["discordant"],
        }

    @property
    def plots(self) -> Mapping[str, Plot]:
        """Each region's "growth" curve against its data, and the plots of a `Homogeneity`."""
        curves = self._drawn_periods, self._drawn_curves, self.settings["annual"] == "min", self.settings["level"]
        caption = "Each region's growth curve, over its sites' yearly values."
        draw = partial(plots.growth, self._pooled, self.regions, *curves)
        return {"growth": Plot(draw, caption, plots.panel_size(len(self.regions))), **super().plots}
