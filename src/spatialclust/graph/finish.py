"""The last step of every graph builder: the island policy."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from spatialclust.arrays import Ints
from spatialclust.errors import check_choice, counted
from spatialclust.geometry.lengths import edge_lengths
from spatialclust.graph.model import Graph, tidy_edges
from spatialclust.graph.parts import join
from spatialclust.graph.places import Places
from spatialclust.nodes.model import Nodes

ISLANDS = ("separate", "link")


def finish_graph(
    nodes: Nodes,
    edges: Ints,
    *,
    islands: str = "separate",
    notes: Sequence[str] = (),
    settings: Mapping[str, Any] | None = None,
    places: Places | None = None,
) -> Graph:
    """The graph with these edges, which knows its nodes' coordinates, and whose parts are linked on request."""
    check_choice("island policy", islands, ISLANDS)
    places = places or Places.of(nodes)
    settings = {**(settings or {}), "islands": islands}
    edges = tidy_edges(edges)
    graph = Graph(len(nodes), edges, nodes.xy, nodes.crs, places.of_row, settings=settings, notes=tuple(notes))
    if islands == "separate" or graph.n_parts == 1:
        return graph
    links = _shortest_links(graph, places)
    note = f"Added {counted(len(links), 'link')} to join {graph.n_parts:,} separate parts."
    return replace(graph, edges=tidy_edges(np.vstack([graph.edges, links])), links=links, notes=(*notes, note))


def _shortest_links(graph: Graph, places: Places) -> Ints:
    """The minimum spanning tree of the parts. Its links are always Delaunay edges."""
    candidates = places.row_edges(places.triangulate().edges, twins=True)
    candidates = candidates[graph.parts[candidates[:, 0]] != graph.parts[candidates[:, 1]]]
    candidates = candidates[np.argsort(edge_lengths(places.nodes.xy, places.nodes.crs, candidates), kind="stable")]
    _, joined = join(graph.n_nodes, graph.parts[candidates])
    return tidy_edges(candidates[joined])
