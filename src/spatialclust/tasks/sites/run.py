"""select_sites(): test the choice on held-out times, then make it on all of them."""

from dataclasses import fields, replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from spatialclust.clustering.job import Job
from spatialclust.clustering.outcome import Clustering
from spatialclust.distance.embedding import steady_blas
from spatialclust.errors import InputError, counted
from spatialclust.methods.kmedoids import KMedoids
from spatialclust.methods.names import as_method
from spatialclust.regions.summary import node_names
from spatialclust.search.problem import Method
from spatialclust.tasks.inputs import nodes_of
from spatialclust.tasks.sites.outcome import Selection
from spatialclust.tasks.sites.shrinkage import shrunk
from spatialclust.tasks.sites.substitutes import substitutes
from spatialclust.tasks.sites.trial import Trial, correlations


def select_sites(
    data: Any,
    k: int | None = None,
    *,
    series: Any = None,
    target: float | None = None,
    keep: Any = (),
    exclude: Any = (),
    graph: Any = None,
    method: str | Method | None = None,
    metric: str | None = None,
    scale: str | None = None,
    seed: int = 0,
    **read_options: Any,
) -> Selection:
    """Choose the sites to keep, so that each dropped site has a kept one like it in the same connected cluster.

    With series, the choice is first made on the earlier two thirds of the times and scored on the rest. It is then made
    on all the times. Correlations are first drawn 30% towards the usual one at their distance on the map, which
    holds up better in other years. It costs two runs of the method, and with `target` about 2 log₂ k.

    Parameters
    ----------
    data : Nodes, path, DataFrame or GeoDataFrame
        The sites.
    k : int, optional
        How many to keep.
    series : path, DataFrame or list of str, optional
        Their time series, as for `read_nodes`. Without series, sites are compared by their variables.
    target : float, optional
        Instead of k: keep the fewest whose mean held-out correlation with the dropped sites reaches this.
    keep, exclude : list, optional
        The ids of sites that must be kept, and of those that may not be.
    graph, metric, scale, seed
        As for `cluster`.
    method : str or method object, optional
        By default connected k-medoids on direct distances.
    **read_options
        As for `read_nodes`.

    Examples
    --------
    >>> sites = pd.DataFrame({"id": list("abcdef"), "x": range(6), "y": 0, "slope": [1, 2, 3, 11, 12, 13]})
    >>> select_sites(sites, 2, exclude=["e"], keep=["f"]).kept["site"].tolist()
    ['b', 'f']
    """
    if (k is None) == (target is None):
        raise InputError("Give either k, the number of sites to keep, or a target correlation, but not both.")
    if target is not None and not (isinstance(target, Real) and 0 < float(target) < 1):
        raise InputError(f"target must be a correlation between 0 and 1, such as 0.7, not {target!r}.")
    chosen = _method(method, keep, exclude)
    options = {**read_options, "series": series}
    given = any(value is not None for value in options.values())
    job = Job.of(nodes_of(data, options) if given else data, graph, chosen, metric, scale, None, seed)
    if target is not None and job.nodes.series is None:
        raise InputError("A target correlation needs series. Give them, or give k.")
    with steady_blas():
        trial = Trial.of(job)
        if trial.later is None:
            result = Clustering.of(job, k)
            trial.remember(result)
        else:
            result = Clustering.of(shrunk(job), k if target is None else trial.fewest(target))
            result = replace(result, space=job.space.take(job.position))  # what is reported is not shrunk
        spares = substitutes(result, job.in_row_order(job.problem.eligible, False))
        known = {field.name: getattr(result, field.name) for field in fields(result)}
        known |= {"columns": _columns(result, trial, spares), "settings": {**result.settings, "target": target}}
        known["notes"] = (*result.notes, *_notes(job, known["columns"], spares))
        return Selection(**known, skill=trial.compared(result.k), substitutes=spares, _trial=trial)


def _method(method: str | Method | None, keep: Any, exclude: Any) -> Method:
    chosen = KMedoids(distance="direct") if method in (None, "kmedoids") else as_method(method)
    given = {name: ids for name, ids in (("keep", keep), ("exclude", exclude)) if ids is not None and np.size(ids)}
    if given and not isinstance(chosen, KMedoids):
        raise InputError(f"{chosen.name} cannot be told which sites to {next(iter(given))}. Use kmedoids, the default.")
    return replace(chosen, **given) if given and isinstance(chosen, KMedoids) else chosen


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
