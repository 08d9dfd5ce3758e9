"""Homogeneity: each region's H1 and each site's discordancy."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from spatialclust.arrays import Floats
from spatialclust.errors import check_choice, counted, listed
from spatialclust.nodes.model import Nodes
from spatialclust.write.files import Target

if TYPE_CHECKING:
    from matplotlib.axes import Axes

VERDICTS = ("homogeneous", "possibly heterogeneous", "heterogeneous")  # H1 under 1, under 2, and above


@dataclass(frozen=True, eq=False, repr=False)
class Homogeneity:
    """What `homogeneity` gives.

    Attributes
    ----------
    sites : DataFrame
        In row order: `region`, record length `n`, the L-moment ratios `t`, `t_3` and `t_4`, `discordancy`, and whether
        that is so large that the site is `discordant`.
    regions : DataFrame
        For each `region`: the `sites` that were tested, their mean ratios, `H1`, and its `verdict`.
    notes : tuple of str
        What was guessed or left out.
    """

    nodes: Nodes
    sites: pd.DataFrame
    regions: pd.DataFrame
    notes: tuple[str, ...]

    def __repr__(self) -> str:
        table = self.regions.to_string(index=False, float_format="{:.3f}".format, max_rows=30)
        return "\n".join([self.finding, table, *self.notes])

    @property
    def h1(self) -> Floats:
        """Each region's H1. NaN for a region with one site."""
        return np.asarray(self.regions["H1"])

    @property
    def discordancy(self) -> Floats:
        """Each site's discordancy. NaN in a region with under five sites."""
        return np.asarray(self.sites["discordancy"])

    @property
    def finding(self) -> str:
        """The result in two sentences."""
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
        return f"{regions} {sites if len(names) else 'No site is discordant.'}"

    def to_file(self, path: Target, overwrite: bool = False) -> tuple[str, ...]:
        """Write the input's rows with their discordancy and their region's H1. Returns notes on what had to change."""
        from spatialclust.write.results import write_points

        regions = self.regions.set_index("region")[["H1", "verdict"]]
        table = self.sites.join(regions, on="region")
        if self.nodes.series is None:  # the input has them already
            table = table.drop(columns=["region", "n", "t", "t_3", "t_4"])
        return write_points(self.nodes, dict(table.items()), path, overwrite)

    def plot(self, kind: str = "ratios", ax: Axes | None = None) -> Axes:
        """Draw the sites' L-moment "ratios" with the discordant ones marked, or the "regions" by H1."""
        from spatialclust.plot.figures import new_axes
        from spatialclust.tasks.homogeneity.plots import KINDS

        check_choice("plot", kind, KINDS)
        ax = ax or new_axes((8.0, 5.0))
        KINDS[kind](self, ax)
        return ax
