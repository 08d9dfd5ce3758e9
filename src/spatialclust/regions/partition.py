"""Partition: nodes split into clusters, with their summary, polygons and colours."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from spatialclust.arrays import Floats, Ints
from spatialclust.distance.space import Space
from spatialclust.graph.model import Graph
from spatialclust.nodes.model import Nodes

if TYPE_CHECKING:
    from geopandas import GeoDataFrame
    from pandas import DataFrame


@dataclass(frozen=True, eq=False, repr=False)
class Partition:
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

    @cached_property
    def summary(self) -> DataFrame:
        """A row for each cluster: its size, its representative, and each variable's mean or commonest category.

        Values are in their original units. For series there are the members' average `mean` and `sd`, and their average
        `correlation` with the cluster's mean series.
        """
        from spatialclust.regions.summary import cluster_summary

        return cluster_summary(self.nodes, self.labels, self.representatives)

    @cached_property
    def regions(self) -> GeoDataFrame:
        """The summary, with each cluster's polygon in the nodes' CRS."""
        from geopandas import GeoDataFrame

        from spatialclust.regions.shapes import region_shapes

        shapes = region_shapes(self.nodes, self.graph, self.labels, self.k)
        return GeoDataFrame(self.summary, geometry=shapes, crs=self.nodes.crs)

    @cached_property
    def colours(self) -> NDArray[np.str_]:
        """Each cluster's colour, as "#rrggbb", in every plot, the report and QGIS."""
        from spatialclust.regions.colours import cluster_colours

        return cluster_colours(self.graph, self.labels, self.k)
