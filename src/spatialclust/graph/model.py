"""Graph: which nodes are adjacent."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from spatialclust.arrays import Bools, Floats, Ints
from spatialclust.calls import Call
from spatialclust.errors import InputError, counted
from spatialclust.graph.parts import find_parts
from spatialclust.work import blocks

if TYPE_CHECKING:
    import networkx as nx
    from pyproj import CRS
    from scipy.sparse import csr_array
    from shapely import Geometry

_BLOCK = 2**16  # edges


@dataclass(frozen=True, eq=False, repr=False)
class Graph:
    """An undirected graph on the rows of a table. Build one with `delaunay_graph`, `contiguity_graph` or `from_*`.

    Attributes
    ----------
    n_nodes : int
        The number of rows.
    edges : ndarray
        m×2 row positions, i < j, sorted.
    xy : ndarray or None
        The coordinates that it was built from.
    crs : pyproj.CRS or None
        Their CRS.
    places : ndarray or None
        Each row's location, numbered along a space-filling curve; -1 without coordinates.
    links : ndarray
        The edges that `islands="link"` added. They are in `edges` too.
    dropped : mapping
        The edges that each filter removed.
    land : shapely geometry or None
        The land that it was filtered by, in the nodes' CRS.
    settings : mapping
        The options that built it.
    notes : tuple of str
        What was dropped or added, one sentence each.
    call : Call or None
        The call that built this very graph.

    Examples
    --------
    >>> Graph.from_edges(4, [(2, 1), (0, 1), (1, 2)])
    Graph(4 nodes, 2 edges, 2 parts)
    """

    n_nodes: int
    edges: Ints
    xy: Floats | None = None
    crs: CRS | None = None
    places: Ints | None = None
    links: Ints = field(default_factory=lambda: np.empty((0, 2), dtype=np.int64))
    dropped: Mapping[str, Ints] = field(default_factory=dict)
    land: Geometry | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    call: Call | None = field(default=None, init=False)

    def __post_init__(self) -> None:
        self.edges.flags.writeable = False

    def __repr__(self) -> str:
        sizes = counted(self.n_nodes, "node"), counted(len(self.edges), "edge"), counted(self.n_parts, "part")
        return f"Graph({', '.join(sizes)})"

    @cached_property
    def located(self) -> Bools:
        """Which rows take part. A row without coordinates does not, and is no island."""
        return np.ones(self.n_nodes, dtype=np.bool_) if self.places is None else self.places >= 0

    @cached_property
    def parts(self) -> Ints:
        """Each row's connected part."""
        return find_parts(self.n_nodes, self.edges)

    @property
    def n_parts(self) -> int:
        """How many separate parts the located rows form."""
        return int(np.count_nonzero(np.bincount(self.parts[self.located])))

    @classmethod
    def from_edges(cls, n: int, edges: ArrayLike) -> Graph:
        """The graph on `n` rows with these pairs of row positions. Direction, repeats and loops are ignored."""
        if not isinstance(n, int | np.integer) or n < 1:
            raise InputError(f"A graph needs a whole number of nodes, 1 or more, not {n!r}.")
        try:
            pairs = np.asarray(edges if hasattr(edges, "shape") else list(edges), dtype=np.float64)  # type: ignore[arg-type]
        except (TypeError, ValueError):
            raise InputError("Edges must be pairs of row positions.") from None
        if pairs.size and (pairs.ndim != 2 or pairs.shape[1] != 2):
            raise InputError(f"Edges must be pairs of row positions (m×2), but their shape is {pairs.shape}.")
        pairs = pairs.reshape(-1, 2)
        wrong = ~((pairs >= 0) & (pairs < n) & (pairs == np.floor(pairs)))
        if wrong.any():
            raise InputError(f"An edge names row {pairs[wrong][0]:g}, but the rows are numbered 0 to {n - 1}.")
        return cls(int(n), tidy_edges(pairs.astype(np.int64)))

    @classmethod
    def from_sparse(cls, matrix: Any) -> Graph:
        """The graph with an edge wherever a square matrix, sparse or dense, is not zero."""
        if len(getattr(matrix, "shape", ())) != 2 or matrix.shape[0] != matrix.shape[1]:
            raise InputError(f"An adjacency matrix must be square, but its shape is {np.shape(matrix)}.")
        return cls.from_edges(matrix.shape[0], np.column_stack(matrix.nonzero()))

    @classmethod
    def from_networkx(cls, network: nx.Graph) -> Graph:
        """A networkx graph. Nodes 0 to n-1 are row positions; nodes with other names are rows in the graph's order."""
        names = list(network)
        rows = {name: row for row, name in enumerate(sorted(names) if set(names) == set(range(len(names))) else names)}
        return cls.from_edges(len(names), [(rows[a], rows[b]) for a, b in network.edges()])

    def to_sparse(self) -> csr_array:
        """The symmetric adjacency matrix, with a 1 for each edge."""
        from scipy.sparse import csr_array

        rows, columns = np.concatenate([self.edges, self.edges[:, ::-1]]).astype(np.int32).T
        return csr_array((np.ones(len(rows)), (rows, columns)), shape=(self.n_nodes, self.n_nodes))

    def to_networkx(self) -> nx.Graph:
        """A networkx graph whose nodes are the row positions."""
        import networkx as nx

        network = nx.empty_graph(self.n_nodes)
        network.add_edges_from(self.edges.tolist())
        return network


def pack(first: Ints, second: Ints) -> Ints:
    """One integer for each pair of nodes, which sorts as the pair does."""
    return np.asarray((first.astype(np.int64, copy=False) << 32) | second)


def unpack(keys: Ints) -> Ints:
    """The m×2 pairs that were packed."""
    pairs = np.empty((len(keys), 2), np.int64)
    np.right_shift(keys, 32, out=pairs[:, 0])
    np.bitwise_and(keys, 0xFFFFFFFF, out=pairs[:, 1])
    return pairs


def edge_keys(edges: Ints) -> Ints:
    """One integer for each edge, whichever way round it is given."""
    return pack(np.minimum(edges[:, 0], edges[:, 1]), np.maximum(edges[:, 0], edges[:, 1]))


def tidy_edges(edges: Ints) -> Ints:
    """Edges with i < j, sorted, each once."""
    keys = np.empty(len(edges), np.int64)
    for start, stop in blocks(len(edges), _BLOCK):
        ends = edges[start:stop]
        keys[start:stop] = np.where(ends[:, 0] == ends[:, 1], -1, edge_keys(ends))
    keys.sort()
    keys = keys[np.searchsorted(keys, 0) :]
    if (repeated := keys[1:] == keys[:-1]).any():
        keys = keys[np.append(True, ~repeated)]
    return unpack(keys)


def crossing(edges: Ints, labels: Ints) -> Bools:
    """Which edges join two nodes with different labels."""
    differ = np.empty(len(edges), np.bool_)
    for start, stop in blocks(len(edges), _BLOCK):
        ends = labels.take(edges[start:stop])
        differ[start:stop] = ends[:, 0] != ends[:, 1]
    return differ
