"""select_sites(): test the choice on held-out times, then make it on all of them."""

from collections.abc import Mapping
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np

from spatialclust.calls import Call
from spatialclust.clustering.job import Job
from spatialclust.errors import InputError
from spatialclust.methods.kmedoids import KMedoids
from spatialclust.methods.names import as_method
from spatialclust.nodes.read import Names
from spatialclust.search.problem import Method
from spatialclust.tasks.inputs import nodes_of
from spatialclust.tasks.sites.outcome import Selection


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
    variables: Names = None,
    log: Names | bool = None,
    weights: Mapping[str, float] | None = None,
    categories: Names = None,
    presence: Names = None,
    x: str | None = None,
    y: str | None = None,
    crs: Any = None,
    id: str | None = None,
    layer: str | int | None = None,
    join: Any = None,
    encoding: str | None = None,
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
    variables, log, weights, categories, presence, x, y, crs, id, layer, join, encoding
        As for `read_nodes`.

    Returns
    -------
    Selection

    Examples
    --------
    >>> import pandas as pd
    >>> sites = pd.DataFrame({"id": list("abcdef"), "x": range(6), "y": 0, "slope": [1, 2, 3, 11, 12, 13]})
    >>> select_sites(sites, 2, exclude=["e"], keep=["f"]).kept["site"].tolist()
    ['b', 'f']
    """
    call = Call.of(select_sites, locals())
    if (k is None) == (target is None):
        raise InputError("Give either k, the number of sites to keep, or a target correlation, but not both.")
    if target is not None and not (isinstance(target, Real) and 0 < float(target) < 1):
        raise InputError(f"target must be a correlation between 0 and 1, such as 0.7, not {target!r}.")
    chosen = _method(method, keep, exclude)
    options = {
        "x": x,
        "y": y,
        "crs": crs,
        "id": id,
        "layer": layer,
        "join": join,
        "encoding": encoding,
        "series": series,
    }
    options |= {"variables": variables, "log": log, "weights": weights, "categories": categories, "presence": presence}
    given = any(value is not None for value in options.values())
    job = Job.of(nodes_of(data, options) if given else data, graph, chosen, metric, scale, None, seed)
    if target is not None and job.nodes.series is None:
        raise InputError("A target correlation needs series. Give them, or give k.")
    return Selection.chosen(call, job, k, target)


def _method(method: str | Method | None, keep: Any, exclude: Any) -> Method:
    chosen = as_method("kmedoids" if method is None else method)
    if isinstance(chosen, KMedoids) and not isinstance(method, Method):
        chosen = KMedoids(distance="direct")
    given = {name: ids for name, ids in (("keep", keep), ("exclude", exclude)) if ids is not None and np.size(ids)}
    if given and not isinstance(chosen, KMedoids):
        raise InputError(f"{chosen.name} cannot be told which sites to {next(iter(given))}. Use kmedoids, the default.")
    return replace(chosen, **given) if given and isinstance(chosen, KMedoids) else chosen
