"""Samples: all that a model may learn from. A held-out location is absent from it altogether."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from spatialclust.arrays import Floats, Ints
from spatialclust.errors import InputError, counted
from spatialclust.graph.delaunay import delaunay_graph
from spatialclust.graph.model import Graph
from spatialclust.nodes.model import Nodes
from spatialclust.tasks.interpolate.survey import Survey
from spatialclust.tasks.positions import positions

_FEWEST = 4


@dataclass(frozen=True, eq=False)
class Samples:
    """One row for each location with a value. `nodes` holds the variables that regions are learned from."""

    nodes: Nodes
    survey: Survey
    values: Floats
    zones: Ints

    @classmethod
    def of(cls, nodes: Nodes, values: Floats, zones: Ints) -> Samples:
        """Values at one location are averaged, so that no fold holds out one of them and keeps another."""
        points, rows = positions(nodes), np.flatnonzero(nodes.located & ~np.isnan(values))
        rows = rows[np.lexsort([zones[rows], values[rows], *points[rows].T])]
        starts = np.flatnonzero(np.diff(points[rows], axis=0, prepend=np.inf).any(axis=1))
        if len(starts) < _FEWEST:
            raise InputError(
                f"There is a value at only {counted(len(starts), 'location')}. Interpolation needs {_FEWEST} or more."
            )
        counts = np.diff(starts, append=len(rows))
        middle = rows[starts + counts // 2]
        means = np.add.reduceat(values[rows], starts) / counts
        return cls(nodes.take(middle), Survey(points[middle]), means, zones[middle])

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def graph(self) -> Graph:
        """The graph that regions are connected in."""
        return delaunay_graph(self.nodes)

    def without(self, held_out: Ints) -> Samples:
        """The other locations."""
        rows = np.delete(np.arange(len(self)), held_out)
        return Samples(self.nodes.take(rows), Survey(self.survey.points[rows]), self.values[rows], self.zones[rows])
