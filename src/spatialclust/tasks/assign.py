"""Giving new points the region that they lie in."""

import os
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from spatialclust.arrays import Bools, Ints
from spatialclust.errors import InputError, counted
from spatialclust.nodes.model import Nodes
from spatialclust.regions.locate import as_points, locate
from spatialclust.regions.partition import Partition
from spatialclust.write.files import Target
from spatialclust.write.geopackage import read_regions
from spatialclust.write.results import write_points


@dataclass(frozen=True, eq=False, repr=False)
class Assignment:
    """New points and their regions, in the points' row order.

    Attributes
    ----------
    points : Nodes
        The points, with all their columns.
    labels : ndarray
        Each point's cluster: -1 outside every region.
    represented_by : Series
        The representative of that cluster.
    """

    points: Nodes
    labels: Ints
    represented_by: pd.Series

    def __repr__(self) -> str:
        inside, unplaced = int(np.count_nonzero(self.labels >= 0)), int(np.count_nonzero(~self.points.located))
        outside = len(self.labels) - inside - unplaced
        rest = f", {unplaced:,} without coordinates" if unplaced else ""
        return f"{counted(len(self.labels), 'point')}: {inside:,} in a region, {outside:,} outside all regions{rest}."

    @property
    def outside(self) -> Bools:
        """Which points are in no region."""
        return self.labels < 0

    def to_file(self, path: Target, overwrite: bool = False) -> tuple[str, ...]:
        """Write the points with `cluster`, `represented_by` and `outside`. Returns notes on what had to change."""
        cluster = pd.arrays.IntegerArray(self.labels, self.outside)
        columns = {"cluster": cluster, "represented_by": self.represented_by, "outside": self.outside}
        return write_points(self.points, columns, path, overwrite)


def assign(result: Partition | Target, points: Any, **read_options: Any) -> Assignment:
    """Give new points their region, and flag those that are outside all regions.

    Parameters
    ----------
    result : Clustering or path
        A result, or the GeoPackage that it was written to.
    points : path, DataFrame, GeoDataFrame, Nodes or n×2 array
        In any CRS. Points without one are taken to be in the regions'.
    **read_options
        `x`, `y`, `crs`, `id` and `layer` of the points, as for `read_nodes`.

    Examples
    --------
    >>> import spatialclust as sc
    >>> table = pd.DataFrame({"x": [0, 0, 9, 9], "y": [0, 5, 0, 5], "rain": [1, 2, 8, 9]})
    >>> assign(sc.cluster(table, 2), [[1, 2], [8, 3], [99, 99]])
    3 points: 2 in a region, 1 outside all regions.
    """
    if not isinstance(result, Partition | str | os.PathLike):
        raise InputError(f"Cannot assign to a {type(result).__name__}. Give a result of cluster(), or its GeoPackage.")
    regions = result.regions if isinstance(result, Partition) else read_regions(result)
    nodes = as_points(points, regions.crs, **read_options)
    labels = locate(regions, nodes)["cluster"].to_numpy()
    names = regions.reindex(columns=["cluster", "representative"]).drop_duplicates("cluster").set_index("cluster")
    return Assignment(nodes, labels, names["representative"].convert_dtypes().reindex(labels).reset_index(drop=True))
