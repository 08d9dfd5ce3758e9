"""Zones that are known everywhere: from a column, or from a map of polygons."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from spatialclust.arrays import Floats, Ints
from spatialclust.errors import InputError
from spatialclust.nodes.columns import as_text, find_column, matching
from spatialclust.nodes.model import Nodes
from spatialclust.regions.locate import as_points, covering, moved


@dataclass(frozen=True, eq=False)
class Zones:
    """A column's name, and the polygons to look it up in where a table lacks it."""

    column: str
    polygons: Nodes | None

    @classmethod
    def read(cls, column: str, zone_map: Any, nodes: Nodes) -> Zones:
        """`zone_map` is a file or GeoDataFrame of polygons, or None."""
        polygons = None if zone_map is None else as_points(zone_map, nodes.crs)
        if polygons is not None and not polygons.are_polygons:
            raise InputError(f'zone_map must hold polygons, with the column "{column}".')
        return cls(column, polygons)

    def codes(self, nodes: Nodes, at: Nodes | None, xy: Floats) -> tuple[Ints, Ints]:
        """The zone of each node and each target, numbered alike. It is -1 where unknown, or held by no node."""
        if self.polygons is None:
            find_column(nodes.table, self.column)
        own, theirs = self._names(nodes, nodes), self._names(at, replace(nodes, xy=xy))
        levels = pd.Index(own.dropna().unique()).sort_values()
        codes = levels.get_indexer(own), levels.get_indexer(theirs)
        if (codes[1] < 0).all():
            raise InputError(
                f'No target is in a zone of "{self.column}" that has nodes. Spell the zones alike in both.'
            )
        return codes

    def _names(self, source: Nodes | None, places: Nodes) -> pd.Series:
        if source is not None and matching(list(source.table.columns), self.column):
            return self._column(source)
        if self.polygons is None:
            raise InputError(
                f'Zones must be known at the targets, but they have no column "{self.column}". '
                "Give points that have it, or a zone_map of polygons that do."
            )
        assert self.polygons.shapes is not None
        found = covering(self.polygons.shapes, moved(places, self.polygons.crs), self.polygons.crs)
        return self._column(self.polygons).reindex(np.asarray(found))

    def _column(self, source: Nodes) -> pd.Series:
        names = as_text(source.table[find_column(source.table, self.column)]).str.strip()
        return names.mask(names == "").reset_index(drop=True)
