"""add_sites(): where new gauges would cut the expected error most."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from spatialclust.arrays import Floats, Ints
from spatialclust.calls import Call
from spatialclust.clustering.inputs import sorted_rows, usual_graph
from spatialclust.contract.run import Run
from spatialclust.errors import InputError, counted, whole_number
from spatialclust.geometry.projection import reprojected
from spatialclust.graph.delaunay import delaunay_graph
from spatialclust.graph.model import Graph
from spatialclust.nodes.model import Nodes
from spatialclust.nodes.read import Names, point_nodes
from spatialclust.notes import Note, as_notes
from spatialclust.regions.locate import as_points
from spatialclust.tasks.inputs import nodes_of
from spatialclust.tasks.positions import positions
from spatialclust.tasks.sites.additions.decay import Decay, best_additions
from spatialclust.tasks.sites.additions.outcome import Additions, Today
from spatialclust.tasks.sites.additions.places import grid_over, on_world_land, served_area, surely_dry
from spatialclust.tasks.sites.network import Network
from spatialclust.tasks.sites.outcome import Selection

_PLACES_PER_GAUGE = 25
_FEWEST_PLACES = 4_000
_MOST_CANDIDATES = 20_000  # of over twice as many, a sample is tried
_MOST_NEW = 10_000


def add_sites(
    data: Any,
    n: int,
    *,
    series: Any = None,
    candidates: Any = None,
    land: Any = None,
    include_closed: bool = False,
    variables: Names = None,
    x: str | None = None,
    y: str | None = None,
    crs: Any = None,
    id: str | None = None,
    layer: str | int | None = None,
    join: Any = None,
    encoding: str | None = None,
) -> Additions:
    """Find where n new gauges would cut the expected error most.

    Each gauge's correlations with its neighbours show how fast correlation falls with distance there. That gives
    every place an expected error, from its nearest gauge. New sites are chosen to cut the mean of that error, over
    the network's area and the candidates. The cost grows about as the number of gauges and candidates.

    Parameters
    ----------
    data : Nodes, path, DataFrame, GeoDataFrame or Selection
        The gauges. Of a `Selection`, those that are kept.
    n : int
        How many to add.
    series : path, DataFrame or list of str, optional
        The gauges' time series, as for `read_nodes`.
    candidates : path, DataFrame, GeoDataFrame, Nodes or n×2 array, optional
        The places to choose among, in any CRS. By default, anywhere among the gauges.
    land : path, GeoDataFrame or shapely geometry, optional
        Polygons of land. Only land is served, and only land gets new gauges unless they are candidates. By default
        it is the world's, for gauges with a CRS.
    include_closed : bool
        Count the gauges that no longer report as working.
    variables, x, y, crs, id, layer, join, encoding
        Of the gauges, as for `read_nodes`.

    Returns
    -------
    Additions

    Examples
    --------
    >>> gauges = pd.DataFrame({"id": list("abc"), "x": [0, 1, 9], "y": 0})
    >>> rain = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 3)).cumsum(axis=1), columns=list("abc"))
    >>> places = pd.DataFrame({"id": ["beside", "between"], "x": [0.5, 5], "y": 0})
    >>> add_sites(gauges, 1, series=rain.assign(year=range(1990, 2020)), candidates=places).sites["id"].tolist()
    ['between']
    """
    call = Call.of(add_sites, locals())
    if (n := whole_number(n, "n", 1)) > _MOST_NEW:
        raise InputError(f"At most {_MOST_NEW:,} sites can be added at once, not {n:,}.")
    reading = {"x": x, "y": y, "crs": crs, "id": id, "layer": layer, "join": join, "encoding": encoding}
    reading |= {"series": series, "variables": variables}
    network, graph, status = _gauges(data, reading, land, include_closed)
    nodes, kept = network.nodes, np.flatnonzero(status == "kept")
    assert network.records is not None
    decay = Decay.fit(network.records.anomalies().scores, network.points, np.flatnonzero(network.recorded))
    if decay is None or not len(kept):
        raise InputError("New sites need two or more working gauges at different places, with times in common.")

    area = served_area(nodes, graph)
    grid, weights = grid_over(area, nodes, max(_FEWEST_PLACES, _PLACES_PER_GAUGE * (len(kept) + n)))
    dry = on_world_land(nodes, grid) if graph.land is None else None
    if dry is not None:
        grid, weights = grid[dry], weights[dry] / weights[dry].sum()
    offered, xy = _candidates(candidates, nodes, grid[surely_dry(area, nodes, graph, grid, 4 * n)], n)
    gauges, options, places = network.points[kept], positions(nodes, xy), positions(nodes, grid)
    expected = decay.correlation(places, gauges)
    if candidates is not None:  # each is a place that matters, as much as a gauge's share of the area does
        places, weights = np.vstack([places, options]), np.append(weights, np.full(len(options), 1 / len(kept)))
    chosen = best_additions(decay, gauges, options, places, weights, n)

    cuts = decay.cuts(places, weights, gauges, options[chosen])
    columns = pd.DataFrame({"rank": np.arange(1, n + 1)})
    columns["nearest_gauge"] = network.names(kept[KDTree(gauges).query(options[chosen])[1]])
    columns["expected_correlation"], columns["error_cut_pct"] = decay.correlation(options[chosen], gauges), cuts
    gaps = decay.cuts(places, weights, gauges, options[_largest_gaps(gauges, options, n)])
    facts = {"n": n, "n_gauges": len(kept), "error_cut_pct": cuts.sum(), "gaps_error_cut_pct": gaps.sum()}

    notes = [
        *as_notes(nodes.notes, without=["distances", "outliers"]),
        *network.notes(),
        *offered.notes,
    ]
    if dry is not None:
        notes.append(
            "Left out the sea and large lakes, by a coast that is good to a kilometre or two. --land is finer."
        )
    elif candidates is None and graph.land is None:
        notes.append(Note("a gap among the gauges may be water. To keep new sites on land, give --land.", "warning"))
    run = Run(call, notes, {"n": n, "include_closed": include_closed})
    today = Today(nodes, network.in_rows(status).to_numpy(), graph.land, grid, expected)
    return Additions(run, offered.take(chosen), xy[chosen], columns, facts, today)


def _gauges(data: Any, reading: Mapping[str, Any], land: Any, include_closed: bool) -> tuple[Network, Graph, Any]:
    """The network, its graph, and each site's status."""
    nodes = data.nodes if isinstance(data, Selection) else nodes_of(data, reading)
    if nodes.series is None:
        raise InputError("Adding sites needs the gauges' series, which show how correlation falls with distance.")
    if isinstance(data, Selection):
        options = {**reading, "include_closed": include_closed or None}
        if given := [name for name, value in options.items() if value is not None]:
            raise InputError(f"The sites are already chosen, so {given[0]} does not apply. Give it to select_sites.")
        network = data.review.network
        graph = data.graph if land is None else delaunay_graph(nodes, land=land)
        return network, graph, data.sites["status"].to_numpy()[network.order]
    if not nodes.compares_series:
        raise InputError("New sites are placed by the series alone, so attributes do not apply. Leave them out.")
    graph = usual_graph(nodes) if land is None else delaunay_graph(nodes, land=land)
    network = Network.of(nodes, sorted_rows(nodes, graph), include_closed)
    return network, graph, network.statuses("kept")


def _candidates(given: Any, nodes: Nodes, grid: Floats, n: int) -> tuple[Nodes, Floats]:
    """The candidates in an order of their own, and their coordinates in the gauges' CRS."""
    if given is None:
        grid = np.round(grid, 5 - int(np.log10(np.ptp(grid, axis=0).max() or 1)))
        names = nodes.coordinate_columns or (("lon", "lat") if nodes.geographic else ("x", "y"))
        table = pd.DataFrame(grid, columns=list(names))
        offered, xy = replace(point_nodes(grid), table=table, crs=nodes.crs, coordinate_columns=names), grid
    else:
        offered = as_points(given, nodes.crs)
        xy = reprojected(offered.xy, offered.crs, nodes.crs)
    rows = np.flatnonzero(~np.isnan(xy[:, 0]))
    if len(rows) < n:
        raise InputError(f"There are {counted(len(rows), 'candidate')} with coordinates, too few to add {n:,}.")
    rows = rows[np.lexsort(xy[rows].T)]
    if (step := len(rows) // max(len(grid), _MOST_CANDIDATES)) > 1:
        tried = np.sort(KDTree(xy[rows]).indices[::step])
        note = f"Tried {len(tried):,} evenly spread candidates of the {len(rows):,}."
        offered, rows = replace(offered, notes=(*offered.notes, note)), rows[tried]
    return offered.take(rows), xy[rows]


def _largest_gaps(gauges: Floats, options: Floats, n: int) -> Ints:
    """The baseline: each new site is the candidate that is furthest from any gauge."""
    apart, chosen = KDTree(gauges).query(options)[0], np.empty(n, dtype=np.intp)
    for turn in range(n):
        chosen[turn] = apart.argmax()
        apart = np.minimum(apart, np.linalg.norm(options - options[chosen[turn]], axis=1))
    return chosen
