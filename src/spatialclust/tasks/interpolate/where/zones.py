"""Zones that are known everywhere: from a column, or from a map of polygons."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from spatialclust.arrays import Floats, Ints
from spatialclust.errors import InputError
from spatialclust.geometry.projection import reprojected
from spatialclust.nodes.model import Nodes
from spatialclust.regions.locate import as_points, covering
from spatialclust.tasks.interpolate.where.covariates import labels_of
from spatialclust.tasks.interpolate.where.targets import Targets

MOST_REGIONS = 200
OFF_THE_MAP = -2
"""The code of a place in none of the polygons. One whose zone is otherwise unknown has -1."""


@dataclass(frozen=True, eq=False)
class Zones:
    """A column's name, the polygons to look it up in where a table lacks it, and the `names` that codes stand for."""

    column: str
    polygons: Nodes | None
    names: pd.Index
    of_nodes: Ints
    n_uncoded: int

    @classmethod
    def read(cls, column: str, zone_map: Any, nodes: Nodes) -> Zones:
        """`zone_map` is a file or GeoDataFrame of polygons, or None. Only the zones with most nodes get a code."""
        polygons = None if zone_map is None else as_points(zone_map, nodes.crs)
        if polygons is not None and not polygons.are_polygons:
            raise InputError(f'zone_map must hold polygons, with the column "{column}".')
        if polygons is None or nodes.has_column(column):
            labels = labels_of(nodes, column)
        else:
            labels = labels_of(polygons, column).reindex(_polygon_at(polygons, nodes, nodes.xy))
        counts = labels.value_counts().sort_index().sort_values(ascending=False, kind="stable")
        names = counts.index[:MOST_REGIONS].sort_values()
        return cls(column, polygons, names, names.get_indexer(pd.Index(labels)), len(counts) - len(names))

    def of_targets(self, targets: Targets, nodes: Nodes) -> Ints:
        """The code at each of the targets' points."""
        if targets.table is not None and targets.table.has_column(self.column):
            codes = self._codes(targets.table)[targets.owners]
        elif self.polygons is not None:
            found = _polygon_at(self.polygons, nodes, targets.xy)
            codes = np.append(self._codes(self.polygons), OFF_THE_MAP)[found]
        else:
            raise InputError(
                f'Zones must be known at the targets, but they have no column "{self.column}". '
                "Give points that have it, or a zone_map of polygons that do."
            )
        if (codes < 0).all():
            raise InputError(f'No target is in a zone of "{self.column}" that has data. Spell the zones alike in both.')
        return codes

    def _codes(self, source: Nodes) -> Ints:
        return np.asarray(self.names.get_indexer(pd.Index(labels_of(source, self.column))))


def _polygon_at(polygons: Nodes, nodes: Nodes, xy: Floats) -> Ints:
    assert polygons.shapes is not None
    return covering(polygons.shapes, reprojected(xy, nodes.crs, polygons.crs), polygons.crs)
