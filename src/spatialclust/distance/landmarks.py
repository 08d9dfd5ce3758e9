"""The coarsening that lets matrix methods run on any number of nodes."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from spatialclust.arrays import Bools, Floats, Ints, totals
from spatialclust.distance.paths import grow_from
from spatialclust.graph.adjacency import Adjacency
from spatialclust.graph.model import edge_keys


@dataclass(frozen=True, eq=False)
class Landmarks:
    """Some `nodes`, each standing for its group; the graph between touching groups; and its edges' costs."""

    nodes: Ints
    groups: Ints
    adjacency: Adjacency
    costs: Floats

    @classmethod
    def around(cls, adjacency: Adjacency, costs: Floats, nodes: Ints) -> Landmarks:
        """The nodes nearest each of these. An edge between two costs the cheapest path across their border."""
        groups, distance = grow_from(adjacency, costs, nodes)
        coarse, _ = adjacency.contracted(groups)
        crossing = adjacency.crossing(groups)
        ends = adjacency.edges[crossing]
        cheapest = np.full(len(coarse.edges), np.inf)
        edge = np.searchsorted(edge_keys(coarse.edges), edge_keys(groups[ends]))
        np.minimum.at(cheapest, edge, distance[ends[:, 0]] + costs[crossing] + distance[ends[:, 1]])
        return cls(nodes, groups, coarse, cheapest)


def spread_evenly(adjacency: Adjacency, count: int, eligible: Bools) -> Ints:
    """About `count` nodes at equal steps along the nodes' order, and so over the map, with one in every part."""
    pool = np.flatnonzero(eligible)
    count = min(count, len(pool))
    chosen = pool[((np.arange(count) + 0.5) * len(pool) / max(count, 1)).astype(np.intp)]
    missed = np.bincount(adjacency.parts[chosen], minlength=adjacency.n_parts) == 0
    return np.union1d(chosen, best_of_each(adjacency.parts, eligible * -1.0)[missed])


def smoothest(adjacency: Adjacency, costs: Floats, count: int, eligible: Bools) -> Ints:
    """As `spread_evenly`, but from each step the node most like its neighbours: paths through it are least inflated."""
    ends, marks = adjacency.edges.ravel(), spread_evenly(adjacency, count, eligible)
    roughness = totals(ends, costs.repeat(2), adjacency.n) / np.bincount(ends, minlength=adjacency.n).clip(1)
    step = np.searchsorted((marks[1:] + marks[:-1]) / 2, np.arange(adjacency.n))
    fellow = eligible & (adjacency.parts == adjacency.parts[marks[step]])
    fellow[marks] = True
    return best_of_each(step, np.where(fellow, roughness, np.inf))


def best_of_each(groups: Ints, scores: Floats) -> Ints:
    """The first node with the least score in each group."""
    least = np.full(groups.max() + 1, np.inf)
    np.minimum.at(least, groups, scores)
    tied = np.flatnonzero(scores == least[groups])
    best = np.full(len(least), len(groups))
    np.minimum.at(best, groups[tied], tied)
    return best
