"""Selection: the sites to keep, and how well they stand for the rest."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from spatialclust.arrays import Ints
from spatialclust.calls import Call
from spatialclust.clustering.job import Job
from spatialclust.clustering.notes import run_of
from spatialclust.clustering.outcome import Clustering
from spatialclust.contract.features import cluster_columns, cluster_layers
from spatialclust.contract.layers import Layer, Raster
from spatialclust.contract.model import MAP_SIZE, Finding, Plot, Table
from spatialclust.contract.run import Run
from spatialclust.distance.embedding import steady_blas
from spatialclust.errors import InputError, counted
from spatialclust.regions.summary import node_names
from spatialclust.tasks.homogeneity import Homogeneity, homogeneity
from spatialclust.tasks.sites.shrinkage import shrunk
from spatialclust.tasks.sites.substitutes import substitutes
from spatialclust.tasks.sites.trial import NETWORKS, Trial, correlations
from spatialclust.work import steps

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

    @classmethod
    def chosen(cls, call: Call, job: Job, k: int | None, target: float | None) -> Selection:
        """Test the choice on held-out times, and then make it on all of them."""
        with steady_blas():
            trial = Trial.of(job)
            if trial.later is None:
                partition = job.solve(k)
                trial.remember(partition)
            else:
                partition = shrunk(job).solve(k if target is None else trial.fewest(target))
            clusters = Clustering(job, partition, Run(call))
            spares = substitutes(clusters, job.in_row_order(job.problem.eligible, False))
            columns = _columns(clusters, trial, spares)
            run = run_of(call, job, partition, _notes(job, columns, spares), target=target)
            return cls(job, partition, run, columns, skill=trial.compared(clusters.k), substitutes=spares, _trial=trial)

    @property
    def finding(self) -> Finding:
        sentences = [self._skill_in_words()]
        if self.nodes.series is not None:
            sentences += [self.homogeneity.finding, *self.homogeneity.notes]
        headline = f"Keep {self.k:,} of {counted(len(self._job.order), 'site')}."
        return Finding(
            headline, sentences, facts={"k": self.k, "skill": self.skill.to_dict(), "measure": self.skill.name}
        )

    @property
    def tables(self) -> Mapping[str, Table]:
        kept, tests = self.kept, {}
        if self.nodes.series is not None:
            regions = self.homogeneity.regions
            kept = kept.assign(H1=regions["H1"], verdict=regions["verdict"])
            tests["homogeneity"] = Table("Homogeneity", regions, printed=0)
        return {
            "skill": Table("How well the dropped sites are served", self.comparison),
            "kept": Table("The sites to keep", kept, printed=60),
            "worst": Table("The worst served", self.worst),
            **tests,
        }

    @property
    def layers(self) -> Mapping[str, Layer | Raster]:
        if self.nodes.series is None:
            return cluster_layers(self)
        tests = self.homogeneity
        return cluster_layers(self, {"discordancy": tests.discordancy, "H1": np.append(tests.h1, np.nan)[self.labels]})

    @property
    def plots(self) -> Mapping[str, Plot]:
        from spatialclust.tasks.sites.plots import served_map, skill_plot

        measure = str(self.skill.name)
        return {
            **super().plots,
            "skill": Plot(lambda ax: skill_plot(self.curve, self.k, measure, ax)),
            "served": Plot(partial(served_map, self, measure), size=MAP_SIZE),
        }

    def _skill_in_words(self) -> str:
        if np.isnan(self.skill["chosen"]):
            return "No dropped site could be scored."
        if self._trial.later is None:
            return f"A dropped site's variables are {self.skill['chosen']:.3g} from its kept site's, on average."
        times = [variable.name for variable in self.nodes.variables[-self._trial.later.shape[1] :]]
        return (
            f"Chosen without the times from {times[0]} to {times[-1]}, such a network has a mean "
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
        return Selection.chosen(Call.of(Selection.cut, locals()), self._job, k, None)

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


def _columns(result: Clustering, trial: Trial, spares: Any) -> dict[str, Any]:
    """How well each site is served, and each kept site's substitute."""
    nodes, rows = result.nodes, np.flatnonzero((result.labels >= 0) & result.space.informed)
    serving, fit = result.representatives[result.labels[rows]], np.full(len(nodes), np.nan)
    names = node_names(nodes, spares).convert_dtypes().where(spares >= 0)
    substitute = names.set_axis(result.representatives).reindex(range(len(nodes))).array
    if trial.later is None:
        fit[rows] = result.space.between(rows, serving)
        return {"substitute": substitute, "distance": fit}
    fit[rows] = correlations(nodes.values[rows], nodes.values[serving])
    return {"substitute": substitute, "correlation": fit, "skill": trial.estimate_skills(result.representatives)}


def _notes(job: Job, columns: dict[str, Any], spares: Any) -> list[str]:
    notes = []
    if alone := int(np.count_nonzero(spares < 0)):
        notes.append(f"Found no substitute for {counted(alone, 'kept site')}: no other in the cluster may be kept.")
    if "skill" in columns and (unscored := int(pd.isna(columns["skill"][job.order]).sum()) - len(spares)):
        notes.append(f"Could not score {counted(unscored, 'dropped site')}, for want of earlier or later values.")
    return notes
