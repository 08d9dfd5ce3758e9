"""Giving new points the region that they lie in."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from spatialclust.arrays import Bools, Ints
from spatialclust.calls import Call
from spatialclust.contract.features import node_layer
from spatialclust.contract.layers import Layer, Style
from spatialclust.contract.model import Finding, Table, Verdict
from spatialclust.contract.run import Run
from spatialclust.errors import InputError, counted
from spatialclust.nodes.model import Nodes
from spatialclust.regions.clusters import Clusters
from spatialclust.regions.colours import PALETTE
from spatialclust.regions.locate import as_points, locate
from spatialclust.regions.summary import node_names
from spatialclust.result import Result
from spatialclust.tasks.resemblance import compared, read_gauges
from spatialclust.write.files import Target
from spatialclust.write.geopackage import read_regions


@dataclass(frozen=True, eq=False, repr=False)
class Assignment(Result):
    """New points and their regions, in the points' row order. It has all that a `Result` has.

    Its layer is the points, with `cluster`, `represented_by`, `outside` and the columns of `comparison`.

    Attributes
    ----------
    points : Nodes
        The points, with all their columns.
    labels : ndarray
        Each point's cluster: -1 outside every region.
    represented_by : Series
        The representative of that cluster.
    comparison : DataFrame
        If the points have the regions' variables: whether each is `unlike` its region's sites, the variables that it
        is `unlike_in`, and the three most `similar` sites there. Otherwise it has no columns.
    """

    points: Nodes
    labels: Ints
    represented_by: pd.Series
    comparison: pd.DataFrame
    run: Run
    _colours: Mapping[int, str]

    @property
    def finding(self) -> Finding:
        inside, unplaced = int(np.count_nonzero(self.labels >= 0)), int(np.count_nonzero(~self.points.located))
        outside = len(self.labels) - inside - unplaced
        rest = f", {unplaced:,} without coordinates" if unplaced else ""
        facts, verdicts = {"labels": self.labels, "n_outside": outside + unplaced}, []
        if "unlike" in self.comparison:
            facts["n_unlike"] = count = int(self.comparison["unlike"].sum())
            unlike = f"{counted(count, 'point is unlike its', 'points are unlike their')} region's sites"
            text = (
                f"{unlike}, so that region's results may not hold there." if count else "No point is unlike its region."
            )
            verdicts.append(Verdict(text, not count))
        return Finding(
            f"{counted(len(self.labels), 'point')}: {inside:,} in a region, {outside:,} outside all regions{rest}.",
            verdicts=verdicts,
            facts=facts,
        )

    @property
    def outside(self) -> Bools:
        """Which points are in no region."""
        return self.labels < 0

    @property
    def tables(self) -> Mapping[str, Table]:
        if "unlike" not in self.comparison:
            return {}
        names = node_names(self.points, np.arange(len(self.points)))
        table = pd.DataFrame({"point": names, "cluster": self.labels, **self.comparison}).dropna(subset="unlike")
        title = "The points in regions, those unlike their region first"
        return {"comparison": Table(title, table.sort_values("unlike", ascending=False, kind="stable"), printed=20)}

    @property
    def layers(self) -> Mapping[str, Layer]:
        cluster = pd.arrays.IntegerArray(self.labels, self.outside)
        columns = {"cluster": cluster, "represented_by": self.represented_by, "outside": self.outside}
        return {"nodes": node_layer(self.points, {**columns, **self.comparison}, Style("cluster", self._colours))}


def assign(
    result: Clusters | Target,
    points: Any,
    *,
    x: str | None = None,
    y: str | None = None,
    crs: Any = None,
    id: str | None = None,
    layer: str | int | None = None,
    join: Any = None,
    encoding: str | None = None,
) -> Assignment:
    """Give new points their region, and flag those that are outside all regions.

    Points that have the regions' variables, such as ungauged catchments, are also compared with their region's sites.

    Parameters
    ----------
    result : Clustering or path
        A result, or the GeoPackage that it was written to.
    points : path, DataFrame, GeoDataFrame, Nodes or n×2 array
        In any CRS. Points without one are taken to be in the regions'.
    x, y, crs, id, layer, join, encoding
        Of the points, as for `read_nodes`.

    Returns
    -------
    Assignment

    Examples
    --------
    >>> import spatialclust as sc
    >>> table = pd.DataFrame({"x": [0, 0, 9, 9], "y": [0, 5, 0, 5], "rain": [1, 2, 8, 9]})
    >>> assign(sc.cluster(table, 2), [[1, 2], [8, 3], [99, 99]])
    3 points: 2 in a region, 1 outside all regions.
    """
    call = Call.of(assign, locals())
    if not isinstance(result, Clusters | str | os.PathLike):
        raise InputError(f"Cannot assign to a {type(result).__name__}. Give a result of cluster(), or its GeoPackage.")
    regions = result.regions if isinstance(result, Clusters) else read_regions(result)
    nodes = as_points(points, regions.crs, x=x, y=y, crs=crs, id=id, layer=layer, join=join, encoding=encoding)
    labels = locate(regions, nodes)["cluster"].to_numpy()
    names = regions.reindex(columns=["cluster", "representative"]).drop_duplicates("cluster").set_index("cluster")
    represented_by = names["representative"].convert_dtypes().reindex(labels).reset_index(drop=True)
    palette = result.colours.tolist() if isinstance(result, Clusters) else PALETTE
    colours = {int(cluster): palette[int(cluster) % len(palette)] for cluster in names.index}
    gauges = (result.nodes, result.labels) if isinstance(result, Clusters) else read_gauges(result, regions, nodes)
    comparison, steps = compared(*gauges, nodes, labels) if gauges else (pd.DataFrame(), [])
    return Assignment(nodes, labels, represented_by, comparison, Run(call, nodes.notes, steps=steps), colours)
