"""Clustering: what cluster() returns."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from spatialclust.arrays import Floats, Ints, totals
from spatialclust.calls import Call
from spatialclust.clustering.finding import Checks, cluster_finding, groups_table, moved_table, summary_table
from spatialclust.clustering.job import Job
from spatialclust.clustering.notes import run_of
from spatialclust.contract.layers import Layer, Raster
from spatialclust.contract.model import Finding, Plot, Table
from spatialclust.contract.run import Run
from spatialclust.distance.space import Space
from spatialclust.errors import InputError, counted, whole_number
from spatialclust.graph.model import Graph
from spatialclust.nodes.cells.model import Cells
from spatialclust.nodes.model import Nodes
from spatialclust.quality.shape import compactness, mean_over_nodes
from spatialclust.quality.significance import Significance, shuffle_test
from spatialclust.quality.stability import outliers, resampled_agreement
from spatialclust.quality.variables import Agreement, agreement, variable_table
from spatialclust.regions.clusters import Clusters
from spatialclust.regions.colours import cluster_colours
from spatialclust.regions.summary import cluster_summary
from spatialclust.regions.zones import zone_areas
from spatialclust.result import Result
from spatialclust.search.problem import Partition

if TYPE_CHECKING:
    from xarray import DataArray

_PLOTS_OF_SHAPE = ("map", "graph", "stability")  # the rest need variables
_SHUFFLE_EFFORT, _RESAMPLE_EFFORT = 0.01, 0.08  # shares of a whole search


@dataclass(frozen=True, eq=False, repr=False)
class Clustering(Clusters, Result):
    """Connected clusters, as `cluster` returns them. They have all that a `Result` has.

    The layers are "nodes", "regions" and "edges". The plots are "map"; the method's steps, "data", "graph", "edges"
    and "variables", or "method" for all five; "stability", "dendrogram", "silhouette", "profiles", "pairs" and
    "ordination". For a raster, the layers are "zones", "regions" and "representatives", and its rows are its cells.

    Attributes
    ----------
    labels : ndarray
        Each row's cluster, 0 to k-1, or -1 for a row without coordinates.
    representatives : ndarray
        For each cluster, the position of the row that stands for it.
    explained : float
        1 - within / total sum of squares of the scaled variables.
    compactness : float
        1 if the clusters are as round as the graph allows, and near 0 for threads. It is the mean over the nodes.
    summary : DataFrame
        A row for each cluster, in the variables' original units, with its `compactness` and any total of `Bounds.by`.
    regions : GeoDataFrame
        A polygon for each cluster.
    tree : ndarray or None
        For hierarchical methods, SciPy's linkage matrix on the rows with coordinates. Heights can fall, so cut it by
        the order of its merges, as `cut` does.
    nodes : Nodes
        What was clustered.
    graph : Graph
        Its adjacency.
    """

    _job: Job
    _partition: Partition
    run: Run
    columns: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    _checks: Checks = field(default_factory=Checks)

    @classmethod
    def of(cls, call: Call, job: Job, k: Any, *, notes: Sequence[str] = ()) -> Clustering:
        """Solve a job."""
        partition = job.solve(k)
        columns = {}
        if previous := job.previous:
            earlier = pd.arrays.IntegerArray(previous.labels, previous.labels < 0)
            columns = {"previous_cluster": earlier, "moved": previous.moved(job.in_row_order(partition.labels, -1))}
        return cls(job, partition, run_of(call, job, partition, notes), columns)

    @property
    def nodes(self) -> Nodes:
        return self._job.nodes

    @property
    def graph(self) -> Graph:
        return self._job.graph

    @cached_property
    def space(self) -> Space:
        return self._job.space.take(self._job.position)

    @cached_property
    def labels(self) -> Ints:
        return np.asarray(self._job.in_row_order(self._partition.labels, -1))

    @cached_property
    def representatives(self) -> Ints:
        return np.asarray(self._job.order[self._partition.medoids])

    @cached_property
    def explained(self) -> float:
        return self._job.problem.moments.explained(self._partition.labels)

    @cached_property
    def compactness(self) -> float:
        return mean_over_nodes(self._measures["compactness"], self._partition.labels)

    @cached_property
    def _measures(self) -> dict[str, Floats]:
        problem, labels = self._job.problem, self._partition.labels
        measures = {"compactness": compactness(problem.adjacency, labels)}
        if isinstance(self.nodes, Cells) and self.nodes.crs and self.nodes.grid.row_areas is not None:
            measures["area_km2"] = zone_areas(self.nodes.grid, self.labels, self.k)
        if problem.load is not None:
            measures[f"total_{problem.bounds.by}"] = totals(labels, problem.load)
        return measures

    @cached_property
    def summary(self) -> pd.DataFrame:
        return cluster_summary(self.nodes, self.labels, self.representatives, self._measures)

    @cached_property
    def colours(self) -> NDArray[np.str_]:
        fresh = cluster_colours(self.graph, self.labels, self.k)
        return self._job.previous.kept_colours(fresh) if self._job.previous else fresh

    @cached_property
    def tree(self) -> Floats | None:
        tree = self._partition.tree
        return tree.linkage(np.cumsum(self.graph.located).take(self._job.order) - 1) if tree else None

    @property
    def finding(self) -> Finding:
        return cluster_finding(self, self.compactness, self._checks, self._job.previous)

    @property
    def tables(self) -> Mapping[str, Table]:
        tables = {"clusters": summary_table(self, list(self._measures))}
        if self._job.previous and not isinstance(self.nodes, Cells):
            tables["moved"] = moved_table(self, self._job.previous)
        if self.nodes.variables and not self.nodes.compares_series:
            tables["importance"] = Table(
                "What tells the clusters apart",
                lambda: self.variables.reset_index(),
                "explained is the share of a variable's variance that lies between clusters. pre is the share of "
                "errors in guessing a value's rough size that knowing its cluster saves.",
                printed=40 if self._job.method.metric_free else 0,
            )
        if self._checks.agreement:
            tables["groups"] = groups_table(self._checks.agreement)
        return tables

    @property
    def layers(self) -> Mapping[str, Layer | Raster]:
        from spatialclust.contract.features import cluster_layers
        from spatialclust.contract.zones import zone_layers

        return zone_layers(self, self.nodes) if isinstance(self.nodes, Cells) else cluster_layers(self)

    @property
    def plots(self) -> Mapping[str, Plot]:
        from spatialclust.plot.clusters import cluster_plots
        from spatialclust.plot.zones import zone_plots

        plots_of = zone_plots if isinstance(self.nodes, Cells) else cluster_plots
        plots = plots_of(self, lambda: self.columns if "stability" in self.columns else dict(self.stability()))
        return {kind: plot for kind, plot in plots.items() if self.nodes.variables or kind in _PLOTS_OF_SHAPE}

    @cached_property
    def variables(self) -> pd.DataFrame:
        """What tells the clusters apart: each variable's share of variance `explained`, and its `pre`, best first.

        `pre` is the proportional reduction in error when a node's bin of the variable is guessed from its cluster.
        """
        table = variable_table(self.nodes, self._job.space, self._partition.labels, self._job.problem.areas)
        return table.sort_values("pre" if self._job.method.metric_free else "explained", ascending=False, kind="stable")

    def cut(self, k: int) -> Clustering:
        """The same job at another k. A tree is not built again.

        Parameters
        ----------
        k : int
            The number of clusters.

        Returns
        -------
        Clustering

        Examples
        --------
        >>> import spatialclust as sc
        >>> result = sc.cluster(pd.DataFrame({"x": range(12), "y": 0, "rain": range(12)}), 3)
        >>> result.cut(2).k
        2
        """
        call = Call.of(Clustering.cut, locals())
        return Clustering.of(call, self._job, k)

    def checked(self, *, significance: bool = False, stability: bool = False, groups: str | None = None) -> Self:
        """The same clusters with some tests, which then appear in the finding, the files and the report.

        Parameters
        ----------
        significance : bool
            Add the verdict of `significance`.
        stability : bool
            Add the columns of `stability`, and a sentence on them.
        groups : str, optional
            Add the `agreement` with this column.

        Returns
        -------
        Clustering

        Examples
        --------
        >>> import spatialclust as sc
        >>> result = sc.cluster(pd.DataFrame({"x": range(12), "y": 0, "rain": range(12)}), 3)
        >>> result.checked(significance=True).finding.verdicts[0].passed
        True
        """
        call = Call.of(Clustering.checked, locals())
        checks = Checks(
            self.significance() if significance else self._checks.significance,
            self._checks.agreement if groups is None else self.agreement(groups),
        )
        return self._with(call, self.stability() if stability else pd.DataFrame(), checks)

    def with_columns(self, table: pd.DataFrame) -> Self:
        """The same clusters, with more columns for their files.

        Parameters
        ----------
        table : DataFrame
            A row for each node, in order.

        Returns
        -------
        Clustering

        Examples
        --------
        >>> import spatialclust as sc
        >>> result = sc.cluster(pd.DataFrame({"x": range(12), "y": 0, "rain": range(12)}), 3)
        >>> "stability" in result.with_columns(result.stability(5)).to_geodataframe()
        True
        """
        call = Call.of(Clustering.with_columns, locals())
        if len(table) != len(self.labels):
            raise InputError(f"The table has {counted(len(table), 'row')}, but there are {len(self.labels):,} nodes.")
        return self._with(call, table, self._checks)

    def _with(self, call: Call, table: pd.DataFrame, checks: Checks) -> Self:
        columns = {**self.columns, **{str(name): table[name].to_numpy() for name in table}}
        run = Run(call, self.notes, self.settings, self.run.steps)
        return replace(self, run=run, columns=columns, _checks=checks)

    def to_xarray(self) -> DataArray:
        """A raster's zones, on the input's own coordinates.

        Returns
        -------
        DataArray
            Each cell's cluster, or NaN where it has no data. Any `stability` or `previous_cluster` is a coordinate.

        Examples
        --------
        >>> import spatialclust as sc, xarray as xr
        >>> rain = xr.DataArray([[1, 1, 9], [1, np.nan, 9]], {"y": [15, 5], "x": [5, 15, 25]})
        >>> sc.cluster(rain, 2).to_xarray().values.tolist()
        [[0.0, 0.0, 1.0], [0.0, nan, 1.0]]
        """
        from spatialclust.contract.zones import zone_array

        if not isinstance(self.nodes, Cells):
            raise InputError("The input was no raster, so there is no grid of zones. Use to_geodataframe().")
        return zone_array(self, self.nodes)

    def assign(
        self,
        points: Any,
        *,
        x: str | None = None,
        y: str | None = None,
        crs: Any = None,
        id: str | None = None,
        layer: str | int | None = None,
    ) -> pd.DataFrame:
        """The cluster of each of some new points.

        Parameters
        ----------
        points : path, DataFrame, GeoDataFrame, Nodes or n×2 array
            In any CRS. Points without one are taken to be in the nodes'.
        x, y, crs, id, layer
            As for `read_nodes`.

        Returns
        -------
        DataFrame
            Each point's `cluster`, and whether it lies `outside` all regions, where its cluster is -1.

        Examples
        --------
        >>> import spatialclust as sc
        >>> result = sc.cluster(pd.DataFrame({"x": range(12), "y": 0, "rain": range(12)}), 3)
        >>> result.assign([[1, 0], [99, 99]])["outside"].tolist()
        [False, True]
        """
        from spatialclust.regions.locate import as_points, locate

        return locate(self.regions, as_points(points, self.nodes.crs, x=x, y=y, crs=crs, id=id, layer=layer))

    def agreement(self, groups: str | Sequence[Any]) -> Agreement:
        """Compare the clusters with known groups.

        Parameters
        ----------
        groups : str or list
            A column's name, or a value for each row.

        Returns
        -------
        Agreement

        Examples
        --------
        >>> import spatialclust as sc
        >>> result = sc.cluster(pd.DataFrame({"x": range(12), "y": 0, "rain": range(12)}), 3)
        >>> result.agreement(result.labels).ari
        1.0
        """
        known = self.nodes.column(groups) if isinstance(groups, str) else pd.Series(groups)
        if len(known) != len(self.labels):
            raise InputError(f"There are {counted(len(known), 'group label')} for {len(self.labels):,} nodes.")
        return agreement(self.labels, known)

    def significance(self, shuffles: int = 99) -> Significance:
        """Shuffle the values among the locations and cluster again, to see how well noise would fit.

        Parameters
        ----------
        shuffles : int
            How many times. Each costs a run of the method, or a short one if it searches.

        Returns
        -------
        Significance
            A small `p_value` means more spatial structure than noise has. A smooth gradient has that too.

        Examples
        --------
        >>> import spatialclust as sc
        >>> result = sc.cluster(pd.DataFrame({"x": range(12), "y": 0, "rain": range(12)}), 3)
        >>> result.significance(19).p_value
        0.05
        """
        job, shuffles = self._job, whole_number(shuffles, "shuffles", 1)
        if not self.nodes.variables:
            raise InputError("With no variables there is nothing to shuffle, so significance does not apply.")
        recluster = partial(job.recluster, self.k, _SHUFFLE_EFFORT)
        return shuffle_test(recluster, len(job.order), self.explained, shuffles, job.seed)

    def stability(self, resamples: int = 30) -> pd.DataFrame:
        """How surely each row belongs to its cluster, and whether it fits no cluster well.

        Parameters
        ----------
        resamples : int
            How many times to cluster again, each without a fifth of the nodes' values.

        Returns
        -------
        DataFrame
            `stability` is the share of resamples that keep a row in its cluster. `outlier` marks the rows that are far
            from every cluster's centre.

        Examples
        --------
        >>> import spatialclust as sc
        >>> result = sc.cluster(pd.DataFrame({"x": range(12), "y": 0, "rain": range(12)}), 3)
        >>> list(result.stability(5))
        ['stability', 'outlier']
        """
        job, resamples = self._job, whole_number(resamples, "resamples", 1)
        labels = self._partition.labels
        shares = resampled_agreement(partial(job.recluster, self.k, _RESAMPLE_EFFORT), labels, resamples, job.seed)
        far = outliers(job.problem.moments, labels)
        return pd.DataFrame({"stability": job.in_row_order(shares, np.nan), "outlier": job.in_row_order(far, False)})
