"""Clustering: what cluster() returns."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from spatialclust.clustering.inputs import whole_number
from spatialclust.clustering.job import Job
from spatialclust.clustering.notes import run_notes, run_settings
from spatialclust.errors import InputError, counted, number
from spatialclust.nodes.columns import find_columns
from spatialclust.quality.significance import Significance, shuffle_test
from spatialclust.quality.stability import outliers, resampled_agreement
from spatialclust.quality.variables import Agreement, agreement, variable_table
from spatialclust.regions.partition import Partition
from spatialclust.regions.words import finding
from spatialclust.search.solve import representatives, solve

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_TABLE: dict[str, Any] = {"index": False, "max_rows": 30, "float_format": number}


@dataclass(frozen=True, eq=False, repr=False)
class Clustering(Partition):
    """Connected clusters, as `cluster` returns them.

    Attributes
    ----------
    labels : ndarray
        Each row's cluster, 0 to k-1, or -1 for a row without coordinates.
    representatives : ndarray
        For each cluster, the position of the row that stands for it.
    explained : float
        1 - within / total sum of squares of the scaled variables.
    summary : DataFrame
        A row for each cluster, in the variables' original units.
    regions : GeoDataFrame
        A polygon for each cluster.
    tree : ndarray or None
        For hierarchical methods, SciPy's linkage matrix on the rows with coordinates. Heights can fall, so cut it by
        the order of its merges, as `cut` does.
    nodes : Nodes
        What was clustered.
    graph : Graph
        Its adjacency.
    notes : tuple of str
        Whatever was guessed, dropped, replaced or approximated.
    settings : dict
        The options of the run.
    """

    _job: Job = field(kw_only=True)

    @classmethod
    def of(cls, job: Job, k: Any, *, notes: Sequence[str] = ()) -> Self:
        """Solve a job."""
        k, problem = job.check(k), job.problem
        fit = solve(problem, job.method, k)
        chosen = representatives(problem, job.method, fit)
        problem.release_matrices()
        return cls(
            nodes=job.nodes,
            graph=job.graph,
            space=job.space.take(job.position),
            labels=job.in_row_order(fit.labels, -1),
            representatives=job.order[chosen],
            explained=problem.moments.explained(fit.labels),
            tree=fit.tree.linkage(np.cumsum(job.graph.located).take(job.order) - 1) if fit.tree else None,
            settings=run_settings(job, k),
            notes=(*job.nodes.notes, *job.graph.notes, *notes, *run_notes(job, fit)),
            _job=job,
        )

    def __repr__(self) -> str:
        lead, tables = self._shown()
        texts = (table.to_string(max_cols=10, **_TABLE) for table in tables)
        return "\n\n".join([lead, *texts, "\n".join(self.notes)]).strip()

    def _repr_html_(self) -> str:
        lead, tables = self._shown()
        body = f"<p>{escape(lead)}</p>" + "".join(table.to_html(max_cols=14, border=0, **_TABLE) for table in tables)
        notes = "".join(f"<li>{escape(note)}</li>" for note in self.notes)
        return f'<div class="tex2jax_ignore mathjax_ignore">{body}<ul>{notes}</ul></div>'

    def _shown(self) -> tuple[str, list[pd.DataFrame]]:
        return finding(self), [self.summary]

    def cut(self, k: int) -> Self:
        """The same job at another k. A tree is not built again."""
        return self.of(self._job if self._job.packed is None else replace(self._job, packed=None), k)

    def plot(self, kind: str = "map", ax: Axes | None = None) -> Axes:
        """Draw the clusters.

        `kind` is "map"; one of the method's steps, "data", "graph", "edges" and "variables", or "method" for all five;
        or "stability", "dendrogram", "silhouette", "profiles", "pairs" or "ordination".
        """
        from spatialclust.plot.plots import draw

        needs_stability = kind == "stability" and "stability" not in self.columns
        return draw(self.with_columns(self.stability()) if needs_stability else self, kind, ax)

    def to_file(self, path: str | Path, overwrite: bool = False) -> tuple[str, ...]:
        """Write a .gpkg, .parquet, .geojson or .csv file, or an .html report. Returns notes on what changed."""
        from spatialclust.write.results import write_result

        return write_result(self, path, overwrite)

    def with_columns(self, table: pd.DataFrame) -> Self:
        """A copy that writes these columns too, such as those of `stability`."""
        if len(table) != len(self.labels):
            raise InputError(f"The table has {counted(len(table), 'row')}, but there are {len(self.labels):,} nodes.")
        return replace(self, columns={**self.columns, **{str(name): table[name].to_numpy() for name in table}})

    def assign(self, points: Any, **options: Any) -> pd.DataFrame:
        """The `cluster` of each new point, and whether it lies `outside` all regions.

        `points` is Nodes, what `read_nodes` takes (with its options), or an n×2 array in the nodes' coordinates.
        """
        from spatialclust.regions.locate import locate

        return locate(self.regions, points, **options)

    @cached_property
    def variables(self) -> pd.DataFrame:
        """What tells the clusters apart: each variable's share of variance `explained`, and its `pre`, best first.

        `pre` is the proportional reduction in error when a node's bin of the variable is guessed from its cluster.
        """
        table = variable_table(self.nodes, self.space, self.labels)
        return table.sort_values("pre" if self._job.method.metric_free else "explained", ascending=False, kind="stable")

    def agreement(self, groups: str | Sequence[Any]) -> Agreement:
        """Compare the clusters with known groups: a column's name, or a value for each row."""
        table = self.nodes.table
        known = table[find_columns(table, [groups])[0]] if isinstance(groups, str) else pd.Series(groups)
        if len(known) != len(self.labels):
            raise InputError(f"There are {counted(len(known), 'group label')} for {len(self.labels):,} nodes.")
        return agreement(self.labels, known)

    def significance(self, shuffles: int = 99) -> Significance:
        """Shuffle the values among the locations and cluster again, to see how well noise would fit.

        A small `.p_value` means more spatial structure than noise has. A smooth gradient has that too.
        """
        job, shuffles = self._job, whole_number(shuffles, "shuffles", 1)
        explained = job.problem.moments.explained(self.labels[job.order])
        return shuffle_test(partial(job.recluster, self.k), len(job.order), explained, shuffles, job.seed)

    def stability(self, resamples: int = 30) -> pd.DataFrame:
        """For each row, how surely it belongs to its cluster, and whether it fits no cluster well.

        `stability` is the share of resamples, each without a fifth of the nodes' values, that keep it in its cluster.
        `outlier` marks the rows that are far from every cluster's centre.
        """
        job, resamples = self._job, whole_number(resamples, "resamples", 1)
        labels = self.labels[job.order]
        shares = resampled_agreement(partial(job.recluster, self.k), labels, resamples, job.seed)
        far = outliers(job.problem.moments, labels)
        return pd.DataFrame({"stability": job.in_row_order(shares, np.nan), "outlier": job.in_row_order(far, False)})
