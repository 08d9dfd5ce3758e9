"""Clusters: nodes with their labels, and the summary, polygons and colours that follow from those."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from spatialclust.arrays import Floats, Ints
from spatialclust.distance.space import Space
from spatialclust.graph.model import Graph
from spatialclust.nodes.cells.model import Cells
from spatialclust.nodes.model import Nodes
from spatialclust.regions.summary import cluster_means, sample, standardised

if TYPE_CHECKING:
    from geopandas import GeoDataFrame
    from pandas import DataFrame


class Clusters(ABC):
    """What the layers and plots of a clustering need to know of it. Arrays are in row order."""

    columns: Mapping[str, NDArray[Any]]

    @property
    @abstractmethod
    def nodes(self) -> Nodes: ...
    @property
    @abstractmethod
    def graph(self) -> Graph: ...
    @property
    @abstractmethod
    def space(self) -> Space: ...
    @property
    @abstractmethod
    def labels(self) -> Ints: ...
    @property
    @abstractmethod
    def representatives(self) -> Ints: ...
    @property
    @abstractmethod
    def explained(self) -> float: ...
    @property
    @abstractmethod
    def tree(self) -> Floats | None: ...

    @property
    def k(self) -> int:
        """The number of clusters."""
        return len(self.representatives)

    @property
    @abstractmethod
    def summary(self) -> DataFrame:
        """A row for each cluster: its size, its representative, and each variable's mean or commonest category.

        Values are in their original units. For series there are the members' average `mean` and `sd`, and their average
        `correlation` with the cluster's mean series.
        """

    @cached_property
    def regions(self) -> GeoDataFrame:
        """The summary, with each cluster's polygon in the nodes' CRS."""
        from geopandas import GeoDataFrame

        from spatialclust.regions.shapes import region_shapes
        from spatialclust.regions.zones import zone_shapes

        if isinstance(self.nodes, Cells):
            shapes = zone_shapes(self.nodes.grid, self.labels, self.k)
        else:
            shapes = region_shapes(self.nodes, self.graph, self.labels, self.k)
        return GeoDataFrame(self.summary, geometry=shapes, crs=self.nodes.crs)

    @property
    @abstractmethod
    def colours(self) -> NDArray[np.str_]:
        """Each cluster's colour, as "#rrggbb", in every plot, the report and QGIS."""

    def telling_columns(self, most: int) -> Ints:
        """The positions of the `most` variables whose variance the clusters explain best, in their own order."""
        if self.nodes.values.shape[1] <= most:
            return np.arange(self.nodes.values.shape[1])
        rows = sample(np.flatnonzero(self.labels >= 0), 20_000)
        scores, labels = standardised(self.space.values[rows]), self.labels[rows]
        sizes = np.bincount(labels, minlength=self.k)
        between = np.nansum(sizes[:, None] * cluster_means(scores, labels, self.k) ** 2, axis=0)
        return np.sort(np.argsort(-between, kind="stable")[:most])
