"""Homogeneity: each region's H1 and each site's discordancy."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from spatialclust.arrays import Floats
from spatialclust.contract.features import node_layer
from spatialclust.contract.layers import Layer
from spatialclust.contract.model import Finding, Plot, Table
from spatialclust.contract.run import Run
from spatialclust.errors import counted, listed
from spatialclust.nodes.model import Nodes
from spatialclust.result import Result
from spatialclust.tasks.homogeneity.measures import VERDICTS


@dataclass(frozen=True, eq=False, repr=False)
class Homogeneity(Result):
    """What `homogeneity` gives.

    Attributes
    ----------
    sites : DataFrame
        In row order: `region`, record length `n`, the L-moment ratios `t`, `t_3` and `t_4`, `discordancy`, and whether
        that is so large that the site is `discordant`.
    regions : DataFrame
        For each `region`: the `sites` that were tested, their mean ratios, `H1`, and its `verdict`.
    """

    nodes: Nodes
    sites: pd.DataFrame
    regions: pd.DataFrame
    run: Run

    @property
    def h1(self) -> Floats:
        """Each region's H1. NaN for a region with one site."""
        return np.asarray(self.regions["H1"])

    @property
    def discordancy(self) -> Floats:
        """Each site's discordancy. NaN in a region with under five sites."""
        return np.asarray(self.sites["discordancy"])

    @property
    def finding(self) -> Finding:
        verdicts = self.regions["verdict"].fillna("too small to test")
        tally = [
            f"{(verdicts == word).sum():,} {word}" for word in (*VERDICTS, "too small to test") if word in set(verdicts)
        ]
        regions = f"Of {counted(len(verdicts), 'region')}: {', '.join(tally)}."
        if len(verdicts) == 1:
            regions = f"The region is {verdicts.iloc[0]}" + (
                f" (H1 = {self.h1[0]:.2f})." if np.isfinite(self.h1[0]) else "."
            )
        names = self.nodes.ids[self.sites["discordant"].to_numpy()]
        sites = f"{counted(len(names), 'site is', 'sites are')} discordant: {listed(names, 5)}."
        return Finding(regions, [sites if len(names) else "No site is discordant."])

    @property
    def tables(self) -> Mapping[str, Table]:
        sites = self.sites.assign(site=self.nodes.ids)[["site", *self.sites]]
        worst = sites.dropna(subset="discordancy").nlargest(20, "discordancy")
        return {
            "regions": Table("Regions", self.regions),
            "discordant": Table("The most discordant sites", worst),
            "sites": Table("Sites", sites, printed=0),
        }

    @property
    def layers(self) -> Mapping[str, Layer]:
        table = self.sites.join(self.regions.set_index("region")[["H1", "verdict"]], on="region")
        if self.nodes.series is None:  # the input has them already
            table = table.drop(columns=["region", "n", "t", "t_3", "t_4"])
        return {"nodes": node_layer(self.nodes, dict(table.items()))}

    @property
    def plots(self) -> Mapping[str, Plot]:
        from spatialclust.tasks.homogeneity.plots import ratios_plot, regions_plot

        return {
            "ratios": Plot(partial(ratios_plot, self.sites, self.regions, self.nodes.ids), "Each site's L-moments."),
            "regions": Plot(partial(regions_plot, self.regions), "Under 1 is homogeneous, and 2 or more is not."),
        }
