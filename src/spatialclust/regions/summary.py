"""A row for each cluster, in the variables' original units."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from spatialclust.arrays import Floats, Ints, totals
from spatialclust.names import free_names
from spatialclust.nodes.model import Nodes
from spatialclust.work import blocks

OWN_COLUMNS = ("cluster", "size", "representative", "representative_name")


def cluster_summary(nodes: Nodes, labels: Ints, representatives: Ints, measures: Mapping[str, Floats]) -> pd.DataFrame:
    """Size, representative, each variable's mean or commonest category, and measures. A flag's mean is its share."""
    k = len(representatives)
    own = {"cluster": np.arange(k), "size": np.bincount(labels + 1, minlength=k + 1)[1:]}
    own |= id_and_name(nodes, representatives, "representative")
    found = _of_series(nodes, labels, k) if nodes.compares_series else _of_variables(nodes, labels, k)
    found.columns = pd.Index(free_names(list(found), [*OWN_COLUMNS, *measures, "geometry"], "mean"))
    return pd.concat([pd.DataFrame(own), found, pd.DataFrame(measures)], axis=1)


def node_names(nodes: Nodes, rows: Ints) -> pd.Series:
    """The ids of some rows, or their positions if there are no ids."""
    return nodes.table[nodes.id_column].iloc[rows].reset_index(drop=True) if nodes.id_column else pd.Series(rows)


def id_and_name(nodes: Nodes, rows: Ints, column: str) -> dict[str, Any]:
    """A column of some rows' ids and, if the input has names, one of those, such as "source" and "source_name"."""
    columns = {column: node_names(nodes, rows)}
    if nodes.name_column is not None:
        columns[f"{column}_name"] = nodes.table[nodes.name_column].iloc[rows].reset_index(drop=True)
    return columns


def cluster_means(values: Floats, labels: Ints, k: int) -> Floats:
    """Each column's mean in each cluster, over the cells present."""
    return np.asarray(pd.DataFrame(values, copy=False).groupby(labels).mean().reindex(range(k)))


def _member_means(nodes: Nodes, values: Floats, labels: Ints, k: int) -> Floats:
    """As `cluster_means`, for a value at every node. Cells of different sizes count by their areas."""
    sums, counts = np.zeros((2, values.shape[1], k + 1))
    for start, stop in blocks(len(labels), max(2**15, k)):
        areas, groups = nodes.areas(np.arange(start, stop)), labels[start:stop] + 1
        for column, cells in enumerate(values[start:stop].T):
            present = slice(None) if not (missing := np.isnan(cells)).any() else ~missing
            weights = None if areas is None else areas[present]
            sums[column] += totals(groups[present], cells[present] * (1.0 if weights is None else weights), k + 1)
            counts[column] += np.bincount(groups[present], weights, k + 1)
    return np.asarray((sums / np.where(counts > 0, counts, np.nan)).T[1:])


def standardised(values: Floats) -> Floats:
    """Z-scores, with NaN kept, and zeros for a constant."""
    everyone = np.zeros(len(values), dtype=np.int64)
    centred = values - cluster_means(values, everyone, 1)
    spread = np.sqrt(cluster_means(centred**2, everyone, 1))
    return np.asarray(centred / np.where(spread > 0, spread, 1))


def sample(rows: Ints, most: int) -> Ints:
    """At most so many of the rows, shuffled so that no cluster is drawn over the rest, and the same each time."""
    return np.random.default_rng(0).choice(rows, min(most, len(rows)), replace=False)


def _of_variables(nodes: Nodes, labels: Ints, k: int) -> pd.DataFrame:
    table = pd.DataFrame(_member_means(nodes, nodes.values, labels, k))
    for column, variable in enumerate(nodes.variables):
        if variable.kind == "category":
            counts = pd.Series(nodes.values[:, column]).groupby([labels, nodes.values[:, column]]).size()
            commonest = counts.sort_values(ascending=False, kind="stable").index.to_frame().groupby(level=0).first()
            table[column] = commonest[1].map(dict(enumerate(variable.levels))).reindex(range(k)).astype("str")
    return table.set_axis([variable.name for variable in nodes.variables], axis=1)


def _of_series(nodes: Nodes, labels: Ints, k: int) -> pd.DataFrame:
    """The members' mean level and spread as measured, and how well they follow the cluster's mean series."""
    assert nodes.series is not None
    measured = nodes.series.set_axis(range(len(nodes)), axis=1)
    centres = pd.DataFrame(cluster_means(nodes.values, labels, k)[labels].T)
    own = pd.DataFrame(nodes.values.T)
    centres = centres.where(own.notna())
    correlation = (
        ((own - own.mean()) * (centres - centres.mean())).sum() / (own.count() - 1) / own.std() / centres.std()
    )
    members = np.column_stack([measured.mean(), measured.std(), correlation.where(np.isfinite(correlation))])
    return pd.DataFrame(_member_means(nodes, members, labels, k), columns=["mean", "sd", "correlation"])
