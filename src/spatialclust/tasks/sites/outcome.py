"""Selection: the sites to keep, and how well they stand for the rest."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from spatialclust.arrays import Ints
from spatialclust.clustering.outcome import Clustering
from spatialclust.distance.embedding import steady_blas
from spatialclust.errors import InputError, counted
from spatialclust.regions.summary import node_names
from spatialclust.tasks.homogeneity import Homogeneity, homogeneity
from spatialclust.tasks.sites.trial import NETWORKS, Trial
from spatialclust.work import steps
from spatialclust.write.files import REPORT_SUFFIXES, TABLE_SUFFIXES, check_target

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_WORST = 10
_CURVE = np.array([1 / 8, 1 / 4, 1 / 2, 1, 1.5, 2, 3])  # times k


@dataclass(frozen=True, eq=False, repr=False)
class Selection(Clustering):
    """What `select_sites` gives: a `Clustering` whose representatives are the sites to keep.

    Attributes
    ----------
    skill : Series
        The dropped sites' mean held-out correlation with their representatives among the `chosen` sites, with their
        `estimated` series, and with the nearest of as many evenly `spread` or `random` sites. Without series, their
        mean distance in the variables.
    substitutes : ndarray
        For each cluster, the row to keep if its representative is lost, or -1.
    """

    skill: pd.Series = field(kw_only=True)
    substitutes: Ints = field(kw_only=True)
    _trial: Trial = field(kw_only=True)

    def _shown(self) -> tuple[str, list[pd.DataFrame]]:
        return self.finding, [self.comparison, self.kept]

    @property
    def finding(self) -> str:
        """The result in a sentence or two."""
        choice = f"Keep {self.k:,} of {counted(len(self._job.order), 'site')}."
        if np.isnan(self.skill["chosen"]):
            return f"{choice} No dropped site could be scored."
        if self._trial.later is None:
            return (
                f"{choice} A dropped site's variables are {self.skill['chosen']:.3g} from its kept site's, on average."
            )
        times = [variable.name for variable in self.nodes.variables[-self._trial.later.shape[1] :]]
        return (
            f"{choice} Chosen without the times from {times[0]} to {times[-1]}, such a network has a mean "
            f"correlation of {self.skill['chosen']:.3f} with the dropped sites over those times."
        )

    @property
    def comparison(self) -> pd.DataFrame:
        """`skill`, as a table in words."""
        return self.skill.rename(index=NETWORKS).rename_axis("network").reset_index()

    @cached_property
    def sites(self) -> pd.DataFrame:
        """A row for each site: who represents it, and its `correlation` with or `distance` from that site.

        A kept site has a `substitute`. With series, a dropped site has the held-out `skill` of its estimate.
        """
        from spatialclust.contract.layers import cluster_columns

        return pd.DataFrame({"site": node_names(self.nodes, np.arange(len(self.nodes))), **cluster_columns(self)})

    @property
    def kept(self) -> pd.DataFrame:
        """A row for each kept site: its substitute, its cluster's size, and how well it serves the rest on average."""
        measure, sites = str(self.skill.name), self.sites
        table = sites.iloc[self.representatives][["cluster", "site", "substitute"]].reset_index(drop=True)
        served = sites[~sites["representative"]].groupby("cluster")[measure].mean()
        return table.assign(size=np.bincount(self.labels + 1)[1:], **{measure: served})

    @property
    def worst(self) -> pd.DataFrame:
        """The ten dropped sites that are served worst."""
        measure = str(self.skill.name)
        dropped = self.sites[~self.sites["representative"]].dropna(subset=measure)
        worst = dropped.sort_values(measure, ascending=measure == "correlation", kind="stable").head(_WORST)
        return worst.drop(columns=["representative", "substitute"])

    @cached_property
    def curve(self) -> pd.DataFrame:
        """`skill` for smaller and larger networks, with a row for each k."""
        ks = np.unique(np.clip(np.ceil(_CURVE * max(self.k, 4)), *self._trial.span).astype(int))
        with steady_blas():
            rows = {k: self._trial.compared(k) for k in steps("Trying other sizes", ks.tolist()) if k != self.k}
        return pd.DataFrame({**rows, self.k: self.skill}).T.sort_index().rename_axis("k").reset_index()

    @cached_property
    def homogeneity(self) -> Homogeneity:
        """Each cluster's H1 and each site's discordancy, from the series."""
        return homogeneity(self, seed=self._job.seed)

    def cut(self, k: int) -> Selection:
        """The same choice, for another number of sites."""
        from spatialclust.tasks.sites.run import select_sites

        job = self._job
        measure = {name: self.settings[name] for name in ("metric", "scale")}
        return select_sites(job.nodes, k, graph=job.graph, method=job.method, seed=job.seed, **measure)

    def estimate(self, series: Any = None) -> pd.DataFrame:
        """The dropped sites' series in the measured units, estimated from the kept sites'. A row is a time.

        `series` holds new records of the kept sites, in any form that `read_nodes` takes. By default the estimates are
        for the times that the sites were chosen on.
        """
        from spatialclust.tasks.sites.reconstruction import reconstruct

        if self.nodes.series is None:
            raise InputError("The sites were chosen without series, so there are none to estimate. Give series.")
        with steady_blas():
            return reconstruct(self.nodes, self.representatives, series)

    def plot(self, kind: str = "map", ax: Axes | None = None) -> Axes:
        """Draw the "skill" against k, how well each site is "served", or any plot of a `Clustering`."""
        from spatialclust.plot.figures import new_axes
        from spatialclust.tasks.sites import plots

        if kind not in ("skill", "served"):
            return super().plot(kind, ax)
        ax = ax or new_axes()
        if kind == "skill":
            plots.skill_plot(self.curve, self.k, str(self.skill.name), ax)
        else:
            plots.served_map(self, str(self.skill.name), ax)
        return ax

    def to_file(self, path: str | Path, overwrite: bool = False) -> tuple[str, ...]:
        """Write as a `Clustering` does, with the columns of `sites` and, with series, `discordancy` and `H1`.

        A GeoPackage also gets the tables `kept`, `skill` and `homogeneity`.
        """
        from spatialclust.write.results import write_result

        check_target(path, overwrite, TABLE_SUFFIXES + REPORT_SUFFIXES)
        columns, tables, notes = dict(self.columns), {"kept": self.kept, "skill": self.comparison}, self.notes
        if self.nodes.series is not None:
            tests = self.homogeneity
            columns |= {"discordancy": tests.discordancy, "H1": np.append(tests.h1, np.nan)[self.labels]}
            tables["homogeneity"], notes = tests.regions, notes + tests.notes
        return write_result(replace(self, columns=columns, notes=(self.finding, *notes)), path, overwrite, tables)
