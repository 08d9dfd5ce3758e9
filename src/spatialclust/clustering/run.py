"""The whole job: nodes in, connected clusters out."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from spatialclust.calls import Call
from spatialclust.clustering.inputs import with_chosen
from spatialclust.clustering.job import Job
from spatialclust.clustering.outcome import Clustering
from spatialclust.errors import InputError
from spatialclust.methods.refined import Refined
from spatialclust.nodes.read import Names
from spatialclust.quality.choice import Choice, choose_k
from spatialclust.search.bounds import Bounds, counts_allowed
from spatialclust.search.packing import most_clusters
from spatialclust.search.problem import Method, Problem

_SPECK_ROUNDS = 3
_TRIAL_EFFORT = 0.1  # for each k that "auto" tries


def cluster(
    data: Any,
    k: int | str,
    *,
    variables: Names = None,
    graph: Any = None,
    method: str | Method = "refined",
    metric: str | None = None,
    scale: str | None = None,
    bounds: Bounds | None = None,
    previous: Clustering | str | Path | None = None,
    seed: int = 0,
) -> Clustering:
    """Split nodes into exactly k clusters that are alike in their variables and connected in the graph.

    Parameters
    ----------
    data : Nodes, path, DataFrame or array
        Nodes, or what `read_nodes` takes. An n×d array of values needs a graph.
    k : int, "auto" or "max"
        The number of clusters. "auto" chooses it and says why. "max" makes as many as `bounds.min_size` allows.
    variables : list of str, optional
        The columns to compare nodes by, as for `read_nodes`. By default the numeric measurements. With an empty
        list, shape and `bounds` alone make balanced districts.
    graph : Graph, optional
        Also a table or file of id pairs, or a libpysal or networkx graph, whose nodes are matched to the rows by index
        or id; or a SciPy sparse matrix. By default, the trimmed Delaunay graph of points, or polygons' contiguity.
    method : str or method object
        "refined", "ward", "kmedoids", "skater", "kmeans", "riffle" or a linkage's name; or an object that holds a
        method's options, such as `Ward(max_hops=5)`.
    metric : str, optional
        "euclidean", "manhattan", "canberra", "correlation", "matching", "russellrao", "jaccard", "dice" or "gower".
        By default Euclidean for numbers, correlation for series, and Gower for any other mix.
    scale : str, optional
        "z", "mad", "iqr", "range", "rank" or "none". By default z for Euclidean and Manhattan, range for Gower, and
        none for the rest.
    bounds : Bounds, optional
        The least and greatest size of a cluster.
    previous : Clustering or path, optional
        An earlier result or its GeoPackage, whose numbers and colours are kept. Nodes match by id, else by place. The
        default method starts from its clusters, and moves a node only where the data call for it.
    seed : int
        The same data and seed give the same clusters, whatever the order of the rows.

    Returns
    -------
    Clustering

    Examples
    --------
    >>> import pandas as pd
    >>> gauges = pd.DataFrame({"x": [0, 1, 2, 50], "y": [0, 0, 0, 0], "rain": [1, 2, 8, 9]})
    >>> result = cluster(gauges, 2)
    >>> result.labels.tolist(), round(result.explained, 2)
    ([0, 0, 1, 1], 0.98)
    """
    call = Call.of(cluster, locals())
    if isinstance(k, str) and k not in ("auto", "max"):
        raise InputError(f'k must be a whole number, "auto" or "max", not {k!r}.')
    job = Job.of(with_chosen(data, variables, graph), graph, method, metric, scale, bounds, seed, previous)
    if not isinstance(k, str):
        return Clustering.of(call, job, k)
    return _automatic(call, job) if k == "auto" else _as_many_as_fit(call, job)


def _as_many_as_fit(call: Call, job: Job) -> Clustering:
    if not job.problem.bounds.low > 0:
        raise InputError('k="max" makes as many clusters as a least size allows. Give one: Bounds(min_size=...).')
    job.check_bounds(None)
    k = most_clusters(job.problem)
    return Clustering.of(call, job, k, notes=[f"The most clusters found within the bounds was {k:,}."])


def _automatic(call: Call, job: Job) -> Clustering:
    """An outlier would take a cluster for itself, and squash the scale of the rest, so choose without its values."""
    if not job.nodes.variables:
        raise InputError('k="auto" goes by the variables, and there are none. Give a number of clusters.')
    job.check_bounds(None)
    choice = _choose(job.posed)
    for _ in range(_SPECK_ROUNDS):
        if not len(choice.specks):
            break
        job = replace(job, outliers=tuple(sorted({*job.outliers, *choice.specks.tolist()})))
        choice = _choose(job.posed)
    return Clustering.of(call, job, choice.k, notes=[f"Chose k = {choice.k}: {choice.reason}."])


def _choose(problem: Problem) -> Choice:
    fewest, most = counts_allowed(problem.bounds, problem.patches.load, problem.adjacency.parts)
    free, quick = replace(problem, bounds=Bounds(), previous=None), Refined(effort=_TRIAL_EFFORT)
    least = max(int(fewest.sum()), len(problem.kept))
    return choose_k(free, lambda k: quick.fit(free, k).labels, least, max(least, int(most.sum())))
