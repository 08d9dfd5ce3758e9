"""What a clustering says, in words and in tables."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from spatialclust.clustering.previous import Previous
from spatialclust.contract.model import Finding, Table, Verdict
from spatialclust.errors import counted
from spatialclust.quality.significance import Significance
from spatialclust.quality.variables import Agreement
from spatialclust.regions.clusters import Clusters
from spatialclust.regions.summary import OWN_COLUMNS

_LEVEL = 0.05  # of significance
_SURE = 0.8  # the share of resamples that must keep a node in its cluster
_MOST_UNSURE = 0.25  # of the nodes, for clusters to be called stable
_MOST_VARIABLES = 12


@dataclass(frozen=True)
class Checks:
    """The tests that were run on some clusters. Stability is among their columns."""

    significance: Significance | None = None
    agreement: Agreement | None = None


def cluster_finding(result: Clusters, compactness: float, checks: Checks, previous: Previous | None) -> Finding:
    """The clusters' sizes, fit and shape, and what each test says of them."""
    sentences, verdicts = [f"Their compactness is {compactness:.2f}, where 1 is round and 0 is a thread."], []
    facts = {
        "k": result.k,
        "n_nodes": len(result.labels),
        "n_edges": len(result.graph.edges),
        "explained": result.explained,
        "compactness": compactness,
        "variables": [variable.name for variable in result.nodes.variables],
        "representatives": result.representatives,
    }
    if previous:
        known, moved = int((previous.labels >= 0).sum()), int(previous.moved(result.labels).sum())
        new = int((result.labels >= 0).sum()) - known
        sentences.append(
            f"Of the {counted(known, result.nodes.noun)} in the previous result too, {moved:,} moved to another "
            f"cluster. {counted(new, 'is', 'are')} new, and {counted(previous.n_gone, 'is', 'are')} gone."
        )
        facts |= {"n_moved": moved, "n_new": new, "n_gone": previous.n_gone}
    if test := checks.significance:
        verdicts.append(Verdict(repr(test), test.p_value <= _LEVEL))
        facts["p_value"] = test.p_value
    if {"stability", "outlier"} <= result.columns.keys():
        unsure, far = int((result.columns["stability"] < _SURE).sum()), int(result.columns["outlier"].sum())
        verdicts.append(_stability(result, unsure))
        if far:
            sentences.append(f"{counted(far, result.nodes.noun)} {'fits' if far == 1 else 'fit'} no cluster well.")
        facts |= {"n_unsure": unsure, "n_outliers": far}
    if match := checks.agreement:
        sentences.append(
            f"They agree with the known groups by {match.ari:.3f}, where 1 is wholly and 0 is by chance (the adjusted "
            f"Rand index); the proportional reduction in error is {match.pre:.3f}."
        )
        facts["agreement"] = {"ari": match.ari, "pre": match.pre}
    return Finding(_headline(result), sentences, verdicts, facts)


def summary_table(result: Clusters, measures: list[str]) -> Table:
    """A row for each cluster. Where there is no room for every variable, the most telling ones are shown."""
    if result.nodes.compares_series:
        caption = "The members' average mean and standard deviation, and correlation with their cluster's mean series."
        return Table("Clusters", result.summary, caption)
    own = [name for name in OWN_COLUMNS if name in result.summary]
    telling = result.summary.columns[len(own) + result.telling_columns(_MOST_VARIABLES)]
    caption = "Each variable's mean, or its commonest category, in its original units."
    return Table("Clusters", result.summary, caption, chief_columns=[*own, *measures, *telling])


def moved_table(result: Clusters, previous: Previous) -> Table:
    """The nodes that are in another cluster than before."""
    rows = np.flatnonzero(previous.moved(result.labels))
    moves = result.nodes.labels(rows).reset_index(drop=True).to_frame("id")
    moves = moves.assign(previous_cluster=previous.labels[rows], cluster=result.labels[rows])
    return Table("Moved since the previous result", moves, printed=20 if len(rows) else 0)


def groups_table(match: Agreement) -> Table:
    """The nodes of each known group in each cluster."""
    counts: pd.DataFrame = match.table.rename(columns="in {}".format).rename_axis(columns=None)
    return Table("Known groups", counts.reset_index(), "How many of each cluster's members are in each group.")


def _stability(result: Clusters, unsure: int) -> Verdict:
    share = unsure / np.count_nonzero(result.labels >= 0)
    stable = bool(share <= _MOST_UNSURE)
    text = (
        f"Stability: the clusters are {'stable' if stable else 'unsure in places'}. When the run is repeated with some "
        f"data left out, {counted(unsure, result.nodes.noun)} ({share:.0%}) {'changes' if unsure == 1 else 'change'} "
        f"cluster more than {1 - _SURE:.0%} of the time."
    )
    return Verdict(text, stable)


def _headline(result: Clusters) -> str:
    sizes = np.bincount(result.labels + 1)[1:]
    nodes = counted(int(sizes.sum()), result.nodes.noun)
    each = f"{sizes.min():,} to {sizes.max():,}" if sizes.min() < sizes.max() else f"{sizes[0]:,}"
    if not result.nodes.variables:
        return f"The {nodes} form {counted(result.k, 'connected district')}, of {each} each, by shape and size alone."
    variance = f"{result.explained:.0%} of the variance in {_subject(result)}"
    if result.k == 1:
        held = f"the only {result.nodes.noun}" if sizes[0] == 1 else f"all {nodes}"
        return f"One cluster holds {held}, and explains {variance}."
    return f"The {nodes} form {result.k:,} connected clusters, of {each} each, that explain {variance}."


def _subject(result: Clusters) -> str:
    """What was clustered: a few variables by name, or else their number."""
    names = [variable.name for variable in result.nodes.variables]
    if result.nodes.compares_series:
        return f"their series of {counted(len(result.nodes.variables), 'step')}"
    if len(names) > 4 or len("".join(names)) > 60:
        return counted(len(names), "variable")
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
