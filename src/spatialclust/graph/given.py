"""The user's own graph, matched to the nodes by id."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from spatialclust.arrays import Ints
from spatialclust.calls import remembered
from spatialclust.errors import InputError, counted, listed
from spatialclust.geometry.lengths import edge_lengths
from spatialclust.graph.finish import finish_graph
from spatialclust.graph.model import Graph
from spatialclust.nodes.ids import id_keys
from spatialclust.nodes.model import Nodes
from spatialclust.nodes.tables import read_sheet

_INDEX, _POSITION = "the index", "position"
_RANDOM = 0.8  # of the mean distance between nodes
_ENOUGH = 20  # nodes, to tell


def as_graph(graph: Any, nodes: Nodes) -> Graph:
    """A Graph on the nodes' rows, from any of the forms that `cluster` takes."""
    if hasattr(graph, "neighbors") and hasattr(graph, "sparse"):  # libpysal's Graph, or its older W
        names = graph.unique_ids if hasattr(graph, "unique_ids") else graph.id_order
        return _by_name(list(names), Graph.from_sparse(graph.sparse).edges, nodes)
    if hasattr(graph, "adj"):  # networkx's
        position = {name: slot for slot, name in enumerate(graph)}
        pairs = np.array([(position[a], position[b]) for a, b in graph.edges()], dtype=np.int64).reshape(-1, 2)
        return _by_name(list(position), pairs, nodes)
    if isinstance(graph, str | Path | pd.DataFrame | list):
        return table_graph(graph, nodes)
    if hasattr(graph, "tocsr"):
        graph = Graph.from_sparse(graph)
    if not isinstance(graph, Graph):
        raise InputError(
            f"graph must be a Graph or a table of id pairs, not {type(graph).__name__}. "
            "Use delaunay_graph() or Graph.from_edges()."
        )
    _check_same_rows(graph, nodes)
    return graph


def _check_same_rows(graph: Graph, nodes: Nodes) -> None:
    if graph.n_nodes != len(nodes):
        raise InputError(
            f"The graph has {counted(graph.n_nodes, 'node')}, but the data have {counted(len(nodes), 'row')}. "
            "Build the graph from the same rows."
        )
    if graph.xy is None or graph.xy is nodes.xy or np.array_equal(graph.xy, nodes.xy, equal_nan=True):
        return
    if np.array_equal(np.sort(graph.xy, axis=0), np.sort(nodes.xy, axis=0), equal_nan=True):
        raise InputError(
            "The graph was built on these rows in another order. Build it again from the data as they are."
        )


def _by_name(names: Sequence[Any], pairs: Ints, nodes: Nodes) -> Graph:
    """`pairs` are positions in `names`, which must name every row. Names of other rows are left out."""
    keys, found = id_keys(pd.Series(names, dtype=object)), {}
    for source, own in _namings(nodes).items():
        whole = len(keys) == len(own) or source != _POSITION
        if whole and own.is_unique and keys.is_unique and own.isin(keys).all():
            found[source] = own.get_indexer(keys)
    if not found:
        own = next(iter(_namings(nodes).values()))
        raise InputError(
            f"The graph's {counted(len(keys), 'node')} ({listed(names, 3)}) cannot be matched to the data's "
            f"{counted(len(own), 'row')} ({listed(own, 3)}). Name its nodes by the table's index or id column."
        )
    graphs = {}
    for source, rows in found.items():
        edges = rows[pairs]
        graphs[source] = Graph.from_edges(len(nodes), edges[(edges >= 0).all(axis=1)])
    return _likeliest(graphs, nodes)


def _likeliest(graphs: dict[str, Graph], nodes: Nodes) -> Graph:
    """Of the ways to read a graph's names, the one under which its edges join nodes that are near each other."""
    shortness = {source: _shortness(graph, nodes) for source, graph in graphs.items()}
    source, *others = sorted(graphs, key=lambda source: shortness[source] or 0.0)
    graph, best = graphs[source], shortness[source]
    if best is not None and best > _RANDOM and len(nodes) >= _ENOUGH:
        raise InputError(
            "The graph's edges are as long as those between random nodes, so it was probably built on these rows in "
            "another order. Build it again, or if it is right, pass its sparse matrix, which goes by position."
        )
    for other in others:
        settled = best is not None and best < _RANDOM * (shortness[other] or 0.0)
        by_index = best is None and source == _INDEX and other == _POSITION  # sorting a table keeps its index
        if not (settled or by_index or np.array_equal(graph.edges, graphs[other].edges)):
            raise InputError(
                f"The graph's nodes could be named by {source} or by {other}, and the two give different neighbours. "
                "Pass a table of id pairs, or for positions the graph's sparse matrix."
            )
    return graph


def _shortness(graph: Graph, nodes: Nodes) -> float | None:
    """The edges' mean length over that between random nodes, or None without coordinates."""
    edges = graph.edges[nodes.located[graph.edges].all(axis=1)]
    if not len(edges):
        return None
    strangers = np.random.default_rng(0).choice(np.flatnonzero(nodes.located), (1_000, 2))
    usual = edge_lengths(nodes.xy, nodes.crs, strangers).mean()
    return float(edge_lengths(nodes.xy, nodes.crs, edges).mean() / usual) if usual else None


def _namings(nodes: Nodes) -> dict[str, pd.Index]:
    """The ways in which a graph could name the rows."""
    namings = {}
    if nodes.index is not None and not nodes.index.equals(pd.RangeIndex(len(nodes))):
        namings[_INDEX] = id_keys(pd.Series(list(nodes.index), dtype=object))
    if nodes.id_column:
        namings[f'the column "{nodes.id_column}"'] = id_keys(nodes.ids)
    return {**namings, _POSITION: id_keys(pd.Series(np.arange(len(nodes))))}


@remembered
def table_graph(edges: Any, nodes: Nodes, *, islands: str = "separate") -> Graph:
    """The user's own neighbours, such as a river network's, from a table with a row for each edge.

    Parameters
    ----------
    edges : path, DataFrame or list of pairs
        Two columns of the nodes' ids, or of their index if they have none. A row with an empty end, such as a river's
        mouth, adds no edge.
    nodes : Nodes
        What `read_nodes` gave.
    islands : {"separate", "link"}
        Leave separate parts apart, or join them by the shortest links.

    Returns
    -------
    Graph

    Examples
    --------
    >>> import spatialclust as sc
    >>> gauges = sc.read_nodes(pd.DataFrame({"id": ["A", "B", "C"], "x": [0, 1, 2], "y": [0, 1, 0]}))
    >>> table_graph([("A", "C"), ("B", "C"), ("C", None)], gauges).edges.tolist()
    [[0, 2], [1, 2]]
    """
    pairs = _pairs_of_rows(edges, nodes)
    if not nodes.located.any():
        return Graph.from_edges(len(nodes), pairs)
    return finish_graph(nodes, pairs[nodes.located[pairs].all(axis=1)], islands=islands)


def _pairs_of_rows(source: Any, nodes: Nodes) -> Ints:
    table = pd.DataFrame(source) if isinstance(source, list) else read_sheet(source).table
    naming = f'the column "{nodes.id_column}"'
    namings = _namings(nodes)
    naming = naming if naming in namings else next(iter(namings))
    ids = namings[naming]
    if not ids.is_unique:
        raise InputError(
            f"Edges name nodes by {naming}, but {ids[ids.duplicated()][0]!r} is there twice. Use another id."
        )
    ends = [id_keys(table[name]) for name in table]
    if len(ends) > 2:
        ends = [end for end in ends if end.dropna().isin(ids).mean() > 0.5]
    if len(ends) != 2:
        raise InputError(
            f"A table of edges needs exactly two columns of the nodes' ids ({listed(ids, 3)}), but it has {len(ends)}. "
            f"Its columns are {listed(table)}."
        )
    header = id_keys(pd.Series([end.name for end in ends], dtype="str"))
    if isinstance(source, str | Path) and header.isin(ids).all():  # the file has no header, so that is an edge too
        ends = [end.insert(0, name) for end, name in zip(ends, header, strict=True)]
    whole = ends[0].notna() & ends[1].notna()
    names = ends[0][whole].append(ends[1][whole])
    rows = ids.get_indexer(names)
    if len(unknown := names[rows < 0].unique()):
        raise InputError(
            f"The edges name {counted(len(unknown), 'node')} that the data lack: {listed(unknown, 3)}. Nodes go by "
            f"{naming} ({listed(ids, 3)}). Remove those edges, or choose another id."
        )
    return np.asarray(rows.reshape(2, -1).T)
