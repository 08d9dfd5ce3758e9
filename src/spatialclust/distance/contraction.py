"""All path distances through a contraction hierarchy (Geisberger et al. 2008), swept as in PHAST (Delling et al. 2011).

Nodes are eliminated in rounds, and shortcuts keep the distances among the rest. Every cheapest path then climbs that
order and descends it, so two sweeps find them for a whole block of sources, in loops that vectorise. A graph that is
far from planar leaves a dense core, which is relaxed until it settles.
"""

import threading
from typing import NamedTuple

import numpy as np

from spatialclust.arrays import Bools, Floats, Ints
from spatialclust.graph.adjacency import Adjacency
from spatialclust.kernel import inline, kernel, unsigned
from spatialclust.work import blocks, in_parallel

_LANES = 64
_MAX_DEGREE = 64  # eliminating a node with more neighbours adds more shortcuts than it saves


class _Rows(NamedTuple):
    """Arcs with their costs, in compressed rows."""

    starts: Ints
    heads: Ints
    costs: Floats


def fill_all_pairs(adjacency: Adjacency, costs: Floats, out: Floats) -> None:
    """Write every path distance into `out`, exactly symmetric. O(n²) on a planar graph."""
    arcs = adjacency.arcs
    upward, rank, n_eliminated = _hierarchy(_Rows(arcs.starts, arcs.heads, costs[arcs.edge]))
    local = threading.local()

    def sweep(block: tuple[int, int]) -> None:
        if not hasattr(local, "lanes"):
            spare = np.empty(adjacency.n * _LANES + 8)  # so that rows can start on a cache line
            local.lanes = spare[-spare.ctypes.data % 64 // 8 :][: adjacency.n * _LANES].reshape(-1, _LANES)
        _sweep(upward, n_eliminated, rank[slice(*block)], np.zeros(adjacency.n, dtype=np.bool_), local.lanes)
        _scatter(local.lanes, rank, *block, out)

    in_parallel("Path distances", sweep, blocks(adjacency.n, _LANES))


def _hierarchy(graph: _Rows) -> tuple[_Rows, Ints, int]:
    """Each node's arcs as they were when it was eliminated, by rank; each node's rank; and where the core starts."""
    n, most_arcs = len(graph.starts) - 1, 2 * len(graph.heads)
    nodes, levels = np.arange(n, dtype=np.int32), []
    while len(nodes):
        degrees = np.diff(graph.starts)
        order = np.argsort(degrees, kind="stable")
        order = order[: np.searchsorted(degrees[order], min(degrees[order[len(order) // 2]], _MAX_DEGREE), "right")]
        if not len(order) or len(graph.heads) > most_arcs:
            break
        chosen = np.zeros(len(nodes), dtype=np.bool_)
        _choose_apart(graph, order, chosen)
        theirs = np.repeat(chosen, degrees)
        levels.append((nodes[chosen], degrees[chosen], nodes[graph.heads[theirs]], graph.costs[theirs]))
        graph, nodes = _without(graph, chosen, int((degrees[chosen] ** 2).sum())), nodes[~chosen]
    levels.append((nodes, np.diff(graph.starts), nodes[graph.heads], graph.costs))
    by_rank, degrees, heads, costs = map(np.concatenate, zip(*levels, strict=True))
    rank = np.argsort(by_rank).astype(np.int32)
    return _Rows(np.concatenate([[0], np.cumsum(degrees)]), rank[heads], costs), rank, n - len(nodes)


def _without(graph: _Rows, chosen: Bools, shortcuts: int) -> _Rows:
    """The graph on the other nodes, with the same distances."""
    n, size = len(chosen) - int(np.count_nonzero(chosen)), len(graph.heads) + shortcuts
    full, lean = (_Rows(np.zeros(n + 1, np.int64), np.empty(size, np.int32), np.empty(size)) for _ in range(2))
    _bypass(graph, np.where(chosen, -1, np.cumsum(~chosen) - 1), np.full(n, -1), full)
    _prune(full, np.zeros(n), lean)
    return _Rows(lean.starts, lean.heads[: lean.starts[-1]], lean.costs[: lean.starts[-1]])


@kernel
def _choose_apart(graph: _Rows, order: Ints, chosen: Bools) -> None:
    for node in order:
        free = True
        for arc in range(graph.starts[node], graph.starts[node + 1]):
            free &= not chosen[graph.heads[arc]]
        chosen[node] = free


@kernel
def _bypass(graph: _Rows, number: Ints, slot: Ints, out: _Rows) -> None:
    starts, heads, costs = graph
    size = 0
    for node in range(len(number)):
        if number[node] < 0:
            continue
        first = size
        for arc in range(starts[node], starts[node + 1]):
            via = heads[arc]
            stays = number[via] >= 0
            for last in range(arc if stays else starts[via], arc + 1 if stays else starts[via + 1]):
                head, cost = number[heads[last]], costs[last] + (0.0 if stays else costs[arc])
                if slot[head] >= first:
                    out.costs[slot[head]] = min(out.costs[slot[head]], cost)
                elif head != number[node]:
                    slot[head], out.heads[size], out.costs[size] = size, head, cost
                    size += 1
        out.starts[number[node] + 1] = size


@kernel
def _prune(graph: _Rows, detour: Floats, out: _Rows) -> None:
    """Drop each arc that two others beat."""
    starts, heads, costs = graph
    size = 0
    for node in range(len(detour)):
        for arc in range(starts[node], starts[node + 1]):
            detour[heads[arc]] = np.inf
        for arc in range(starts[node], starts[node + 1]):
            via = heads[arc]
            if starts[via + 1] - starts[via] <= 4 * _MAX_DEGREE:  # a hub would make this quadratic
                for last in range(starts[via], starts[via + 1]):
                    detour[heads[last]] = min(detour[heads[last]], costs[arc] + costs[last])
        for arc in range(starts[node], starts[node + 1]):
            out.heads[size], out.costs[size] = heads[arc], costs[arc]
            size += costs[arc] <= detour[heads[arc]]
        out.starts[node + 1] = size


@inline
def _reach(lanes: Floats, reached: Bools, node: int) -> None:
    if not reached[node]:
        reached[node] = True
        for lane in range(lanes.shape[1]):
            lanes[node, lane] = np.inf


@inline
def _relax(lanes: Floats, node: int, source: int, cost: float) -> bool:
    improved = 0
    for lane in range(lanes.shape[1]):
        old, new = lanes[node, lane], lanes[source, lane] + cost
        lanes[node, lane] = new if new < old else old
        improved += new < old
    return improved > 0


@kernel
def _sweep(upward: _Rows, n_eliminated: int, sources: Ints, reached: Bools, lanes: Floats) -> None:
    starts, heads, costs = upward
    for lane in range(len(sources)):
        _reach(lanes, reached, sources[lane])
        lanes[sources[lane], lane] = 0.0
    settled, first = False, 0
    while not settled:  # the first pass climbs the whole order; later ones go round the core alone
        settled = True
        for node in range(first, len(reached)):
            if reached[node]:
                for arc in range(starts[node], starts[node + 1]):
                    _reach(lanes, reached, heads[arc])
                    if _relax(lanes, heads[arc], node, costs[arc]) and heads[arc] < node:
                        settled = False
        first = n_eliminated
    for step in range(len(reached)):
        node = len(reached) - 1 - step
        _reach(lanes, reached, node)
        if node < n_eliminated:
            for arc in range(starts[node], starts[node + 1]):
                _relax(lanes, node, heads[arc], costs[arc])


@kernel
def _scatter(lanes: Floats, rank: Ints, start: int, stop: int, out: Floats) -> None:
    """Write the sources' distances to earlier nodes, as rows and as columns: one sum serves both directions."""
    for tile in range(0, start, 16):
        for node in range(tile, tile + 16):
            row, distances = out[node, start:stop], lanes[rank[node]]
            for lane in range(stop - start):
                row[lane] = distances[lane]
        for lane in range(stop - start):
            row = out[start + lane, tile : tile + 16]
            for step in range(16):
                row[step] = lanes[unsigned(rank[unsigned(tile + step)]), lane]
    for node in range(start, stop):
        for source in range(node, stop):
            out[node, source] = out[source, node] = lanes[rank[node], source - start]
