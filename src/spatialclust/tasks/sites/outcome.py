"""Selection: the sites to keep, and how well they stand for the rest."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from spatialclust.arrays import Ints
from spatialclust.calls import Call
from spatialclust.clustering.notes import run_of
from spatialclust.clustering.outcome import Clustering
from spatialclust.contract.features import cluster_columns, edge_layer, node_layer, region_layer
from spatialclust.contract.layers import Layer, LazyLayers, Raster, Style
from spatialclust.contract.model import MAP_SIZE, Finding, Plot, Table
from spatialclust.distance.embedding import steady_blas
from spatialclust.errors import InputError, counted
from spatialclust.regions.summary import node_names
from spatialclust.tasks.frequency import Homogeneity
from spatialclust.tasks.frequency.regions import PooledSites
from spatialclust.tasks.frequency.run import tested
from spatialclust.tasks.sites import plots
from spatialclust.tasks.sites.choice import Review
from spatialclust.tasks.sites.losses import LOSSES
from spatialclust.tasks.sites.reconstruction import reconstruct
from spatialclust.tasks.sites.service import SERVED_COLOURS, site_columns
from spatialclust.tasks.sites.substitutes import substitutes
from spatialclust.tasks.sites.terms import count_of
from spatialclust.tasks.sites.trial import Trial
from spatialclust.tasks.sites.words import held_out_times, selection_finding
from spatialclust.work import steps

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_WORST = 10
_CURVE = np.array([1 / 8, 1 / 4, 1 / 2, 1, 1.5, 2, 3])  # times the size


@dataclass(frozen=True, eq=False, repr=False)
class Selection(Clustering):
    """What `select_sites` gives: a `Clustering` whose representatives are the sites to keep.

    The plots are the "map" of kept and dropped sites, "skill" against k, with a ranking the map by "rank", and those
    of a `Clustering`, whose map is "clusters" here.

    Attributes
    ----------
    skill : Series
        The dropped sites' mean held-out correlation with their representatives among the `chosen` sites, with their
        `estimated` series, and with the nearest of as many evenly `spread` or `random` sites. Without series, their
        mean distance in the variables.
    substitutes : ndarray
        For each cluster, the row to keep if its representative is lost, or -1.
    phases : DataFrame or None
        With a ranking, the skill of its first k sites, for cuts from 10% to 90%.
    """

    skill: pd.Series = field(kw_only=True)
    substitutes: Ints = field(kw_only=True)
    phases: pd.DataFrame | None = field(kw_only=True)
    review: Review = field(kw_only=True)

    @classmethod
    def chosen(cls, call: Call, review: Review, size: float | None, settings: Mapping[str, Any]) -> Selection:
        """Test the choice on held-out times, and then make it on all of them. No size is the `target`'s, or all."""
        network, scores = review.network, None
        with steady_blas():
            trial = Trial.of(review)
            if size is None:
                size = trial.fewest(settings["target"]) if settings["target"] else int(trial.chooser.span[1])
            trial.chooser.check(size)
            skill, phases = trial.compared(size), trial.phases() if review.ranked else None
            if network.records is None:
                chooser, partition = trial.chooser, trial.network(size)
            else:
                del trial  # with its matrix and its anomalies, before those of all the times are made
                scores = network.records.anomalies().scores
                chooser = review.chooser(scores, scores.shape[1])
                partition = chooser.choose(size)
            job, kept = chooser.job, np.asarray(partition.medoids)
            job.problem.release_matrices()
            spares = substitutes(job.problem, partition.labels, kept)
            table = site_columns(chooser, scores, partition.labels, kept, spares)
            run = run_of(call, job, partition, [*network.notes(), *_unscored(table)], settings, without=["outliers"])
        columns = {name: column.array for name, column in table.items()}
        rows = np.append(network.order, -1)[spares]
        return cls(job, partition, run, columns, skill=skill, substitutes=rows, phases=phases, review=review)

    @property
    def finding(self) -> Finding:
        return selection_finding(self.review, self.sites, self.worst, self.skill, self.settings["budget"])

    @property
    def tables(self) -> Mapping[str, Table]:
        network, kept, tables = self.review.network, self.kept, {}
        on_trial = on_worst = on_kept = ""
        if network.records is not None:
            times = held_out_times(self.review)
            on_trial = f"Networks that were chosen without {times}, and scored on those times."
            on_worst = (
                "The correlation is with the kept gauge, over all times. The other figures test the gauge's estimated "
                f"series over {times}: skill is its correlation, rmse its error, and maxima_bias that of its maxima."
            )
            on_kept = (
                "mean_correlation is that of the dropped gauges that each stands for, over all times. "
                "An H1 under 1 says that the cluster's extremes can be pooled."
            )
            kept = kept.join(self.homogeneity.regions[["H1", "verdict"]])
        if self.phases is not None:
            tables["phases"] = Table("Closing by rank", self.phases, on_trial)
        anything_dropped = 40 if len(self.worst) else 0
        tables["skill"] = Table("How well the dropped sites are served", self.comparison, on_trial, anything_dropped)
        chief = [name for name in self.worst if name not in ("cluster", "maxima_bias")]
        tables["worst"] = Table("The worst served", self.worst, on_worst, chief_columns=chief)
        tables["kept"] = Table("The sites to keep", kept, on_kept, anything_dropped)
        if len(network.closures):
            tables["closed"] = Table("Gauges that no longer report", network.closures, printed=10)
        if network.records is not None:
            if len(network.wild_values):
                tables["wild_values"] = Table("Wild values that were left out", network.wild_values, printed=0)
            title = "Whether each cluster's extremes can be pooled"
            caption = (
                "An H1 under 1 says yes, and 2 or more says no. A dash marks a cluster that is too small to judge."
            )
            tables["homogeneity"] = Table(
                title, self.homogeneity.regions, caption, 0, ["region", "sites", "H1", "verdict"]
            )
        return tables

    @property
    def layers(self) -> Mapping[str, Layer | Raster]:
        def nodes() -> Layer:
            columns = cluster_columns(self)
            if self.nodes.series is not None:
                tests = self.homogeneity
                columns |= {"discordancy": tests.discordancy, "H1": np.append(tests.h1, np.nan)[self.labels]}
            colours = {name: colour for name, colour in SERVED_COLOURS.items() if (self.sites["served"] == name).any()}
            style = Style("served", colours, "representative", "represented_by", land=self.graph.land)
            return node_layer(self.nodes, columns, style)

        return LazyLayers(
            nodes=nodes,
            regions=lambda: replace(
                region_layer(self), style=Style("cluster", dict.fromkeys(range(self.k), "#e8e8e8"), label="cluster")
            ),
            edges=lambda: edge_layer(self.nodes, self.graph, dropped=False, labels=self.labels),
        )

    @property
    def plots(self) -> Mapping[str, Plot]:
        def review_map(ax: Axes) -> None:
            serving = self.representatives[self.labels]
            plots.review_map(self.nodes, self.graph.land, self.sites, serving, self.finding.headline[:-1], ax)

        def rank_map(ax: Axes) -> None:
            plots.rank_map(self.nodes, self.graph.land, self.sites["rank"], ax)

        def skill(ax: Axes) -> None:
            plots.skill_plot(self.curve, self.k, self.nodes.series is not None, ax)

        def on_map(caption: str) -> str:
            return caption if self.nodes.located.any() else ""

        caption = "Each dropped site is tied to the kept site that stands for it. The darkest are served worst."
        own = {"map": Plot(review_map, on_map(caption), MAP_SIZE), "served": Plot(review_map, size=MAP_SIZE)}
        if self.review.ranked:
            own["rank"] = Plot(rank_map, on_map("The palest sites close first."), MAP_SIZE)
            if not len(self.worst):
                own["map"] = replace(own["rank"], caption="")
        inherited = {kind: replace(plot, caption="") for kind, plot in super().plots.items()}
        return {**own, "skill": Plot(skill), "clusters": inherited.pop("map"), **inherited}

    @property
    def comparison(self) -> pd.DataFrame:
        """`skill`, as a table in words."""
        return self.skill.rename(index=plots.NETWORKS).rename_axis("network").reset_index()

    @cached_property
    def sites(self) -> pd.DataFrame:
        """A row for each site: its `status`, who represents it, and its `correlation` with or `distance` from that.

        A kept site has a `substitute`. With series, a dropped site has the held-out `skill` and `rmse` of its
        estimate, and the `maxima_bias` of that in the measured units and as `maxima_bias_pct`.
        """
        nodes, names = self.nodes, {"site": node_names(self.nodes, np.arange(len(self.nodes)))}
        if nodes.name_column:
            names["name"] = nodes.table[nodes.name_column].reset_index(drop=True)
        return pd.DataFrame({**names, **cluster_columns(self)})

    @cached_property
    def kept(self) -> pd.DataFrame:
        """A row for each kept site: its substitute, its cluster's size, and how well it serves the rest on average."""
        shown = [name for name in ("site", "name", "cluster", "rank", "substitute") if name in self.sites]
        table = self.sites.iloc[self.representatives][shown].reset_index(drop=True)
        served = self._dropped.groupby("cluster")[self._measure].mean()
        return table.assign(size=np.bincount(self.labels + 1)[1:], **{f"mean_{self._measure}": served})

    @cached_property
    def worst(self) -> pd.DataFrame:
        """The ten dropped sites that are served worst."""
        dropped, measure = self._dropped.dropna(subset=self._measure), self._measure
        worst = dropped.sort_values([measure, "cluster"], ascending=measure == "correlation").head(_WORST)
        return worst[
            [name for name in ("site", "name", "cluster", "represented_by", measure, *LOSSES) if name in worst]
        ]

    @cached_property
    def summary(self) -> pd.DataFrame:
        """As a `Clustering`'s. With series: the members' average `mean` and `sd`, and `mean_correlation`."""
        records = self.review.network.records
        if records is None:
            return super().summary
        blocks = (pd.DataFrame(records.measured(sites).T) for sites in records.blocks())
        members = pd.concat([pd.DataFrame({"mean": block.mean(), "sd": block.std()}) for block in blocks])
        table = self.kept.filter(["cluster", "size", "site", "name"])
        table = table.rename(columns={"site": "representative", "name": "representative_name"})
        return table.join(members.groupby(self._partition.labels).mean()).join(self.kept["mean_correlation"])

    @cached_property
    def curve(self) -> pd.DataFrame:
        """`skill` for smaller and larger networks, with a row for each k."""
        budget = self.settings["budget"]
        with steady_blas():
            trial = Trial.of(self.review)
            least, most = trial.chooser.span
            if budget is None:
                sizes = np.clip(np.ceil(_CURVE * max(self.k, 4)), least, max(least, most - 1))
            else:
                sizes = np.clip(_CURVE * budget, min(least, budget), 0.95 * most)
            others = np.setdiff1d(sizes, [budget or self.k]).tolist()
            rows = {len(trial.kept(size)): trial.compared(size) for size in steps("Trying other sizes", others)}
        return pd.DataFrame({**rows, self.k: self.skill}).T.sort_index().rename_axis("k").reset_index()

    @cached_property
    def homogeneity(self) -> Homogeneity:
        """Each cluster's H1 and each site's discordancy, from the series."""
        call = Call("homogeneity", {"data": self.call, "seed": self.review.seed}, 1)
        return tested(call, PooledSites.of(self, {}), {"by": None, "seed": self.review.seed})

    def cut(self, k: int | str) -> Selection:
        """The same choice, for another number of sites.

        Parameters
        ----------
        k : int or str
            How many to keep, or a share such as "70%".

        Returns
        -------
        Selection

        Examples
        --------
        >>> import spatialclust as sc
        >>> sites = pd.DataFrame({"x": range(6), "y": 0, "slope": [1, 2, 3, 11, 12, 13]})
        >>> sc.select_sites(sites, 2).cut("50%").k
        3
        """
        call = Call.of(Selection.cut, locals())
        settings = {
            "target": None,
            "budget": None,
            **{name: self.settings[name] for name in ("cost", "rank", "include_closed")},
        }
        size = count_of(k, int(self.review.network.working.sum()))
        return Selection.chosen(call, replace(self.review, budgeted=False), size, settings)

    def estimate(self, series: Any = None) -> pd.DataFrame:
        """The dropped sites' series in the measured units, estimated from the kept sites'.

        Parameters
        ----------
        series : path or DataFrame, optional
            New records of the kept sites, in any form that `read_nodes` takes. By default the estimates are for the
            times that the sites were chosen on.

        Returns
        -------
        DataFrame
            A row for each time, and a column for each site that is not kept.

        Examples
        --------
        >>> import spatialclust as sc
        >>> sites = pd.DataFrame({"id": ["a", "b"], "x": [0, 1], "y": 0})
        >>> flows = pd.DataFrame({"year": range(2000, 2012), "a": range(12), "b": range(0, 24, 2)})
        >>> sc.select_sites(sites, 1, series=flows, keep=["a"]).estimate()["b"].round().tolist()[:3]
        [0.0, 2.0, 4.0]
        """
        if self.nodes.series is None:
            raise InputError("The sites were chosen without series, so there are none to estimate. Give series.")
        with steady_blas():
            return reconstruct(self.review.network, np.asarray(self._partition.medoids), series)

    @property
    def _measure(self) -> str:
        return "distance" if self.nodes.series is None else "correlation"

    @property
    def _dropped(self) -> pd.DataFrame:
        return self.sites[self.sites["status"] == "dropped"]


def _unscored(table: pd.DataFrame) -> list[str]:
    count = int((table["skill"].isna() & (table["status"] == "dropped")).sum()) if "skill" in table else 0
    return [f"Could not score {counted(count, 'dropped site')}, for want of earlier or later values."] if count else []
