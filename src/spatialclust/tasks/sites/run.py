"""select_sites(): test the choice on held-out times, then make it on all of them."""

from collections.abc import Mapping
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from spatialclust.calls import Call
from spatialclust.clustering.inputs import nodes_and_graph, sorted_rows
from spatialclust.errors import InputError, whole_number
from spatialclust.methods.kmedoids import KMedoids
from spatialclust.methods.names import as_method
from spatialclust.nodes.columns import find_column
from spatialclust.nodes.model import Nodes
from spatialclust.nodes.read import Names
from spatialclust.search.pairwise import EXACT_NODES
from spatialclust.search.problem import Method
from spatialclust.tasks.inputs import nodes_of
from spatialclust.tasks.sites.choice import Review
from spatialclust.tasks.sites.network import Network
from spatialclust.tasks.sites.outcome import Selection
from spatialclust.tasks.sites.terms import costs_of, count_of, marked_rows, marking_column


def select_sites(
    data: Any,
    k: int | str | None = None,
    *,
    series: Any = None,
    target: float | None = None,
    keep: Any = (),
    exclude: Any = (),
    cost: str | None = None,
    budget: float | None = None,
    rank: bool = False,
    include_closed: bool = False,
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
    on all the times. Gauges that no longer report are not kept, and wild values are left out. Correlations are drawn
    30% towards the usual one at their distance on the map, which holds up better in other years. It costs two runs of
    the method, and with `target` about 2 log₂ k.

    Parameters
    ----------
    data : Nodes, path, DataFrame or GeoDataFrame
        The sites.
    k : int or str, optional
        How many to keep, or a share of the working sites such as "70%".
    series : path, DataFrame or list of str, optional
        Their time series, as for `read_nodes`. Sites are compared by those, by their `variables`, or by both.
    target : float, optional
        Instead of k: keep the fewest whose mean held-out correlation with the dropped sites reaches this.
    keep, exclude : list, str or path, optional
        The sites that must be kept, and those that may not be: ids, a column of yes and no, or a file of ids.
    cost : str, optional
        The column of what each site costs to keep.
    budget : float, optional
        Instead of k: keep the best network that costs no more than this.
    rank : bool
        Put all the sites in one order of closure, the column `rank`, and keep the first. It needs no k.
    include_closed : bool
        Count the gauges that no longer report as working.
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
    >>> sites = pd.DataFrame({"id": list("abcdef"), "x": range(6), "y": 0, "slope": [1, 2, 3, 11, 12, 13]})
    >>> select_sites(sites, 2, exclude=["e"], keep=["f"]).kept["site"].tolist()
    ['b', 'f']
    """
    call = Call.of(select_sites, locals())
    _check_size(k, target, budget, cost, rank)
    reading = {"x": x, "y": y, "crs": crs, "id": id, "layer": layer, "join": join, "encoding": encoding}
    reading["series"] = series
    reading |= {"variables": variables, "log": log, "weights": weights, "categories": categories, "presence": presence}
    given = any(value is not None for value in reading.values())
    nodes, graph = nodes_and_graph(nodes_of(data, reading) if given else data, graph)
    if target is not None and nodes.series is None:
        raise InputError("A target correlation needs series. Give them, or give k.")
    if nodes.series is None:
        nodes = _without(
            nodes, [cost and find_column(nodes.table, cost), *(marking_column(nodes, each) for each in (keep, exclude))]
        )
    chosen = _method(method, nodes, keep, exclude, "rank" if rank else None if budget is None else "budget")
    wanted = marked_rows(nodes, chosen.keep if isinstance(chosen, KMedoids) else (), "keep")
    network = Network.of(nodes, sorted_rows(nodes, graph), include_closed, wanted)
    costs = None if cost is None else costs_of(network, cost)
    seed = whole_number(seed, "seed", 0)
    review = Review(network, graph, chosen, metric, scale, seed, costs, budget is not None, bool(rank))
    size = budget if k is None else count_of(k, int(network.working.sum()))
    settings = {"target": target, "cost": cost, "budget": budget, "rank": rank, "include_closed": include_closed}
    return Selection.chosen(call, review, size, settings)


def _check_size(k: Any, target: Any, budget: Any, cost: str | None, rank: bool) -> None:
    sizes = [name for name, value in {"k": k, "target": target, "budget": budget}.items() if value is not None]
    if len(sizes) > 1:
        raise InputError(f"Give only one of k, target and budget, not both {sizes[0]} and {sizes[1]}.")
    if not sizes and not rank:
        raise InputError("Give either k, the number of sites to keep, or a target correlation, or a budget, or rank.")
    if target is not None and not (isinstance(target, Real) and 0 < float(target) < 1):
        raise InputError(f"target must be a correlation between 0 and 1, such as 0.7, not {target!r}.")
    if budget is not None and not (isinstance(budget, Real) and 0 < float(budget) < np.inf):
        raise InputError(f"budget must be a number above 0, not {budget!r}.")
    if budget is not None and cost is None:
        raise InputError("A budget needs the column of costs. Give cost.")


def _without(nodes: Nodes, columns: list[str | None]) -> Nodes:
    """What a site costs, or whether it must be kept, is not what it is like."""
    others = [place for place, variable in enumerate(nodes.variables) if variable.name not in columns]
    if len(others) == len(nodes.variables):
        return nodes
    censored = None if nodes.censored is None else nodes.censored[:, others]
    variables = tuple(nodes.variables[place] for place in others)
    return replace(nodes, values=nodes.values[:, others], variables=variables, censored=censored)


def _method(method: str | Method | None, nodes: Nodes, keep: Any, exclude: Any, searched_by: str | None) -> Method:
    chosen = as_method("kmedoids" if method is None else method)
    marked = {"keep": marked_rows(nodes, keep, "keep"), "exclude": marked_rows(nodes, exclude, "exclude")}
    ids: dict[str, Any] = {name: nodes.ids.iloc[rows].tolist() for name, rows in marked.items() if len(rows)}
    for name, named in ids.items():
        if nodes.ids.isin(named).sum() > len(named) or pd.isna(named).any():
            raise InputError(f"{name} marks sites whose ids are empty or repeated. Give each site its own id.")
    if searched_by and len(nodes) > EXACT_NODES:
        raise InputError(f"{searched_by} is for up to {EXACT_NODES:,} sites, not {len(nodes):,}. Give k instead.")
    if isinstance(chosen, KMedoids):
        return replace(chosen if isinstance(method, Method) else KMedoids(distance="direct"), **ids)
    if option := searched_by or next(iter(ids), None):
        raise InputError(f"{chosen.name} does not take {option}. Use kmedoids, the default.")
    return chosen
