"""An earlier result, matched to today's nodes: which cluster each was in, and the clusters' colours."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from spatialclust.arrays import Ints
from spatialclust.errors import InputError, counted
from spatialclust.nodes.cells.model import Cells
from spatialclust.nodes.ids import id_keys
from spatialclust.nodes.model import Nodes
from spatialclust.regions.clusters import Clusters
from spatialclust.regions.colours import PALETTE

_SAME_PLACE = 1e-6  # of the map's width: room for rounding, and for a change of CRS


@dataclass(frozen=True, eq=False)
class Previous:
    """Each row's earlier cluster, or -1 for a new node; the earlier clusters' colours; and how many nodes are gone."""

    labels: Ints
    colours: Mapping[int, str]
    n_gone: int

    @classmethod
    def of(cls, source: Any, nodes: Nodes) -> Previous:
        """From a result, or the GeoPackage or GeoTIFF that it was written to."""
        if isinstance(source, Clusters):
            earlier, labels, colours = source.nodes, source.labels, dict(enumerate(source.colours.tolist()))
        elif isinstance(source, str | Path):
            from spatialclust.clustering.stored import read_clusters

            earlier, labels, colours = read_clusters(source)
        else:
            raise InputError(f"previous must be an earlier result or its GeoPackage, not {type(source).__name__}.")
        rows = _matched_rows(earlier, labels, nodes)
        carried = np.where(nodes.located | ~nodes.located.any(), np.append(labels, -1)[rows], -1)
        if (carried < 0).all():
            raise InputError(
                f"None of the {counted(len(nodes), 'node')} has the id or the place of one in the previous result. "
                "Check that it is of the same network, and the id column and the CRS."
            )
        return cls(carried, colours, n_gone=int(np.count_nonzero(np.delete(labels, rows[carried >= 0]) >= 0)))

    def moved(self, labels: Ints) -> NDArray[np.bool_]:
        """Which rows are in another cluster now."""
        return np.asarray((self.labels >= 0) & (labels != self.labels))

    def kept_colours(self, fresh: NDArray[np.str_]) -> NDArray[np.str_]:
        """The earlier colours. A new cluster gets one that is not in use, while the palette lasts."""
        if not self.colours:
            return fresh
        spare = (colour for colour in PALETTE if colour not in self.colours.values())
        return np.array([self.colours.get(cluster) or next(spare, colour) for cluster, colour in enumerate(fresh)])


def _matched_rows(earlier: Nodes, labels: Ints, nodes: Nodes) -> Ints:
    """Each node's earlier row, or -1: by id, unless that one was elsewhere and another was at this very place."""
    if isinstance(earlier, Cells) and isinstance(nodes, Cells) and not earlier.grid.difference(nodes.grid):
        return nodes.grid.turned(earlier.grid.turned(np.arange(len(nodes)).reshape(nodes.grid.shape))).ravel()
    by_id = _rows_by_id(earlier, nodes)
    if not (earlier.located.any() and nodes.located.any()):
        in_order = nodes.id_column is None and len(earlier) == len(nodes)
        return np.arange(len(nodes)) if in_order else by_id
    from scipy.spatial import KDTree

    from spatialclust.geometry.projection import reprojected

    then = reprojected(earlier.xy, earlier.crs, nodes.crs or earlier.crs)
    near = _SAME_PLACE * (np.ptp(nodes.xy[nodes.located], axis=0).max() or 1.0)
    placed = np.flatnonzero(~np.isnan(then[:, 0]))
    placed = placed[np.lexsort([labels[placed], *then[placed].T])]  # so that ties do not go by row order
    by_place = np.full(len(nodes), -1)
    nearest = KDTree(then[placed]).query(nodes.xy[nodes.located], distance_upper_bound=near)[1]
    by_place[nodes.located] = np.append(placed, -1)[nearest]
    stayed = (by_id >= 0) & (np.linalg.norm(then[by_id] - nodes.xy, axis=1) <= near)
    by_id[~stayed & np.isin(by_id, by_place)] = -1  # the id has passed to another node
    return np.where(stayed | (by_place < 0), by_id, by_place)


def _rows_by_id(earlier: Nodes, nodes: Nodes) -> Ints:
    column = nodes.id_column if nodes.id_column in earlier.table else earlier.id_column
    if nodes.id_column is None or column is None:
        return np.full(len(nodes), -1)
    keys = id_keys(earlier.table[column])
    rows = pd.Series(np.arange(len(keys)), keys)[keys.notna() & ~keys.duplicated(keep=False)]
    return np.array(rows.reindex(id_keys(nodes.ids), fill_value=-1))
