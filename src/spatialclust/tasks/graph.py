"""A graph as a result, for choosing its filters by eye."""

from collections.abc import Mapping
from functools import partial

import numpy as np
import pandas as pd

from spatialclust.contract.features import edge_layer, node_layer
from spatialclust.contract.layers import Layer, LazyLayers
from spatialclust.contract.model import MAP_SIZE, Finding, Plot
from spatialclust.contract.run import Run
from spatialclust.errors import counted, listed, number
from spatialclust.geometry.lengths import edge_lengths
from spatialclust.graph.model import Graph
from spatialclust.nodes.model import Nodes
from spatialclust.result import Result


class GraphResult(Result):
    """A graph that was built from some nodes: its parts, and its kept and dropped edges."""

    def __init__(self, nodes: Nodes, graph: Graph) -> None:
        assert graph.call is not None
        self.nodes, self.graph = nodes, graph
        self.run = Run(graph.call, [*nodes.notes, *graph.notes], graph.settings)

    @property
    def finding(self) -> Finding:
        nodes, graph = self.nodes, self.graph
        sizes = np.sort(np.unique(graph.parts[graph.located], return_counts=True)[1])[::-1]
        parts = counted(len(sizes), "part") + (f", of {listed(sizes)} {nodes.noun}s" if len(sizes) > 1 else "")
        spread, sentences = {}, []
        if len(graph.edges):
            lengths = np.quantile(edge_lengths(nodes.xy, nodes.crs, graph.edges), [0.5, 0.95, 1])
            spread = dict(zip(("median", "95th percentile", "longest"), lengths, strict=True))
            unit = "metres" if nodes.geographic else "the coordinates' units"
            sentences = [
                f"Neighbours' distances in {unit}: {listed(f'{name} {number(each)}' for name, each in spread.items())}."
            ]
        facts = {
            "n_nodes": len(nodes),
            "n_edges": len(graph.edges),
            "n_parts": len(sizes),
            "part_sizes": sizes,
            "dropped": {reason: len(edges) for reason, edges in graph.dropped.items()},
            "links": len(graph.links),
            "edge_lengths": spread,
        }
        pairs = counted(len(graph.edges), "pair")
        headline = f"{counted(len(nodes), nodes.noun)} make {pairs} of neighbours, in {parts}."
        return Finding(headline, sentences, facts=facts)

    @property
    def layers(self) -> LazyLayers:
        return LazyLayers(edges=partial(edge_layer, self.nodes, self.graph, dropped=True), nodes=self._node_layer)

    @property
    def plots(self) -> Mapping[str, Plot]:
        from spatialclust.plot.maps import graph_map

        caption = "The pairs of neighbours, and those that each filter dropped."
        return {"map": Plot(partial(graph_map, self.nodes, self.graph), caption, MAP_SIZE)}

    def _node_layer(self) -> Layer:
        part = pd.Series(self.graph.parts).where(self.graph.located).rank(method="dense") - 1
        degree = np.bincount(self.graph.edges.ravel(), minlength=len(self.nodes))
        return node_layer(self.nodes, {"part": part.astype("Int64"), "degree": degree})
