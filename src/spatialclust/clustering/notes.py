"""What a run tells its user beside the clusters: its settings, and what deserves a second look."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from spatialclust.arrays import Ints
from spatialclust.calls import Call
from spatialclust.clustering.job import Job
from spatialclust.clustering.steps import run_steps
from spatialclust.contract.run import Run
from spatialclust.distance.embedding import approximation
from spatialclust.errors import counted, listed
from spatialclust.notes import Note, as_notes
from spatialclust.quality.significance import neighbours_alike
from spatialclust.search.problem import Partition


def run_of(
    call: Call,
    job: Job,
    partition: Partition,
    notes: Sequence[str] = (),
    settings: Mapping[str, Any] | None = None,
    without: Sequence[str] = (),
) -> Run:
    """The run that found a partition, with any notes and settings of the caller's own, and none on some topics."""
    k = int(partition.labels.max()) + 1
    every_note = [*job.nodes.notes, *job.graph.notes, *run_notes(job, partition), *notes]
    return Run(
        call, as_notes(every_note, without=without), {**run_settings(job, k), **(settings or {})}, run_steps(job)
    )


def run_settings(job: Job, k: int) -> dict[str, Any]:
    """Everything that decided the clusters, ready for JSON."""
    options = {name: _plain(value) for name, value in vars(job.method).items() if name != "linkage"}
    variables = job.nodes.variables
    return {
        "k": k,
        "method": job.method.name,
        "options": options,
        "metric": None if job.method.metric_free else job.space.metric,
        "scale": None if job.method.metric_free else job.space.scale,
        "bounds": {name: _plain(value) for name, value in asdict(job.bounds).items()} if job.bounds else None,
        "id": job.nodes.id_column,
        "log": [variable.name for variable in variables if variable.log],
        "weights": {variable.name: variable.weight for variable in variables if variable.weight != 1},
        "categories": [variable.name for variable in variables if variable.kind == "category"],
        "seed": job.seed,
        "graph": {name: _plain(value) for name, value in job.graph.settings.items()},
    }


def _plain(value: Any) -> Any:
    if isinstance(value, tuple):
        return [_plain(item) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def run_notes(job: Job, fit: Partition) -> list[str]:
    """The method's notes, and warnings about the graph and the data."""
    problem, notes, noun = job.problem, list(fit.notes), job.nodes.noun
    sizes = np.bincount(problem.adjacency.parts)
    if len(sizes) > 1:
        notes.append(f"The {noun}s fall into {len(sizes):,} separate parts, and no cluster spans two.")
        if len(isolated := np.flatnonzero(sizes[problem.adjacency.parts] == 1)):
            names = listed([job.describe(node) for node in isolated[:100]], 3)
            notes.append(f"{counted(len(isolated), f'isolated {noun}')}, each a cluster of its own: {names}.")
    if empty := int(np.isnan(job.nodes.values[job.order[~job.space.informed]]).all(axis=1).sum()):
        notes.append(f"Placed {counted(empty, noun)} with no values by the neighbours alone.")
    alone = (np.bincount(fit.labels)[fit.labels] == 1) & (sizes[problem.adjacency.parts] > 1)
    if alone.any() and 20 * fit.labels.max() < len(problem):
        notes.append(
            f"{counted(int(alone.sum()), 'cluster is', 'clusters are')} a single {noun}, as an outlier's would be. "
            "To avoid that, give a least size, take logarithms, or scale by rank."
        )
    if problem.areas is not None:
        notes.append("Counted each cell by its area, in the fit and in the means. Sizes are still counts of cells.")
    if job.outliers:
        notes.append(
            f"Put {counted(len(job.outliers), 'outlier')} with the neighbours, rather than alone or in pairs: "
            f"{listed(map(job.describe, job.outliers), 3)}. The clusters were found without their values."
        )
    if len(split := _split_places(job, fit)):
        notes.append(
            f"At {counted(len(split), 'place')}, {noun}s with the same coordinates are in different clusters, such as "
            f"{job.describe(split[0])} and {job.describe(split[0] + 1)}."
        )
    if fit.dropped is not None and len(fit.dropped):
        names = listed(job.nodes.variables[variable].name for variable in fit.dropped)
        notes.append(f"Dropped {counted(len(fit.dropped), 'variable')} that the clusters hardly predict: {names}.")
    if not job.nodes.variables:
        return notes
    if note := approximation(job.space.metric, job.space.embedding):
        notes.append(note)
    if not problem.moments.total:
        notes.append(Note("the variables do not vary, so the clusters are arbitrary.", "warning"))
    elif not neighbours_alike(job.posed):
        doubt = (
            "neighbours are no more alike than strangers, so these clusters may mean nothing. "
            "Random values give tidy clusters too; the significance test checks this."
        )
        notes.append(Note(doubt, "warning"))
    return notes


def _split_places(job: Job, fit: Partition) -> Ints:
    """For each place whose nodes are in different clusters, a node there that is not in the next node's."""
    if job.graph.places is None:
        return np.empty(0, dtype=np.intp)
    places = job.graph.places.take(job.order)
    split = np.flatnonzero((places[1:] == places[:-1]) & (fit.labels[1:] != fit.labels[:-1]))
    return split[np.unique(places[split], return_index=True)[1]]
