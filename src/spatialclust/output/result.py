"""What the outputs need to know of a clustering."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from numpy.typing import NDArray

from spatialclust.arrays import Floats, Ints
from spatialclust.distance.space import Space
from spatialclust.graph.model import Graph
from spatialclust.nodes.model import Nodes


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """Clusters, with the nodes and graph that they were made from. Arrays are in row order."""

    nodes: Nodes
    graph: Graph
    space: Space
    labels: Ints
    representatives: Ints
    explained: float
    tree: Floats | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    columns: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    command: str | None = None

    @property
    def k(self) -> int:
        """The number of clusters."""
        return len(self.representatives)
