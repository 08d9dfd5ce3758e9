"""Matrices of distances: making them, and clustering the user's own."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from spatialclust.arrays import Floats, Ints
from spatialclust.clustering.inputs import nodes_and_graph, sorted_rows, space_of
from spatialclust.clustering.job import check_k
from spatialclust.distance.given import checked_matrix
from spatialclust.distance.paths import all_paths, cap_unreached, check_max_hops
from spatialclust.distance.space import GivenMatrix
from spatialclust.errors import InputError, whole_number
from spatialclust.graph.adjacency import Adjacency
from spatialclust.graph.given import as_graph
from spatialclust.graph.model import Graph
from spatialclust.methods.kmedoids import distance_sums
from spatialclust.methods.names import as_method
from spatialclust.nodes.read import bare_nodes
from spatialclust.search.problem import Method, Problem
from spatialclust.search.solve import representatives, solve


def distance_matrix(data: Any, *, metric: str | None = None, scale: str | None = None) -> Floats:
    """The direct distance between every two rows' variables, as an n×n array. O(n²).

    A missing cell is left out of its pairs, and a pair with nothing in common gets the median distance.

    Parameters
    ----------
    data : Nodes, DataFrame or n×d array
        The variables.
    metric, scale
        As for `cluster`.

    Returns
    -------
    ndarray

    Examples
    --------
    >>> distance_matrix([[0, 0], [3, 4]], scale="none").tolist()
    [[0.0, 5.0], [5.0, 0.0]]
    """
    nodes = bare_nodes(data)
    return space_of(nodes, np.arange(len(nodes)), metric, scale).matrix()


def path_distances(
    graph: Graph, data: Any, *, max_hops: int | None = None, metric: str | None = None, scale: str | None = None
) -> Floats:
    """The cost of the cheapest path between every two rows, as an n×n array; inf where there is none. O(n²).

    An edge costs the distance between its ends' variables.

    Parameters
    ----------
    graph : Graph
        The edges that paths follow.
    data : Nodes or n×d array
        The variables.
    max_hops : int, optional
        The most edges that a path may have.
    metric, scale
        As for `cluster`.

    Returns
    -------
    ndarray

    Examples
    --------
    >>> chain = Graph.from_edges(3, [(0, 1), (1, 2)])
    >>> path_distances(chain, [[0], [10], [1]], scale="none")[0].tolist()
    [0.0, 10.0, 19.0]
    """
    check_max_hops(max_hops)
    nodes, graph = nodes_and_graph(data, graph)
    order = sorted_rows(nodes, graph)
    space = space_of(nodes, order, metric, scale)
    adjacency = Adjacency.renumbered(len(nodes), graph.edges, order)
    costs = space.between(*adjacency.edges.T)
    return all_paths(Adjacency(len(nodes), order[adjacency.edges].astype(np.int32)), costs, max_hops)


@dataclass(frozen=True, eq=False)
class MatrixClustering:
    """Clusters of a matrix's rows.

    Attributes
    ----------
    labels : ndarray
        Each row's cluster, 0 to k-1.
    representatives : ndarray
        Each cluster's medoid.
    tree : ndarray or None
        SciPy's linkage matrix, for hierarchical methods.
    """

    labels: Ints
    representatives: Ints
    tree: Floats | None


def cluster_matrix(
    D: ArrayLike, k: int, *, method: str | Method = "kmedoids", graph: Any = None, seed: int = 0
) -> MatrixClustering:
    """Cluster by any dissimilarities. With a graph the clusters are connected; without, the methods are the textbook's.

    Parameters
    ----------
    D : array
        Square or, as SciPy's `pdist` gives it, condensed. It is used as it is, and not changed. A pair at inf is out of
        reach: it counts as the longest distance, unless nothing joins the two at all.
    k : int
        The number of clusters.
    method, graph, seed
        As for `cluster`.

    Returns
    -------
    MatrixClustering

    Examples
    --------
    >>> cluster_matrix([6, 4, 56, 75, 6, 26, 41, 44, 59, 11], 2, method="single").tree[:, 2].tolist()
    [4.0, 6.0, 11.0, 26.0]
    """
    method, seed = as_method(method), whole_number(seed, "seed", 0)
    if getattr(method, "max_hops", None):
        raise InputError("The matrix is used as it is, so max_hops does not apply. Give it to path_distances().")
    distances, unreached = checked_matrix(D)
    n = len(distances)
    if graph is not None:
        graph = as_graph(graph, bare_nodes(np.zeros(n)))
    elif unreached:
        graph = Graph.from_sparse(np.isfinite(distances))
    order = np.arange(n) if graph is None else np.flatnonzero(graph.located)
    adjacency = graph and Adjacency.renumbered(n, graph.edges, order)
    if unreached or len(order) < n:
        distances = distances[np.ix_(order, order)]
        cap_unreached(distances, np.zeros(len(order), dtype=np.int32))
    keep, exclude = method.named_nodes
    kept, excluded = _positions(keep, order, "keep"), _positions(exclude, order, "exclude")
    problem = Problem(GivenMatrix(distances), adjacency, seed, kept=kept, excluded=excluded)
    fit = solve(problem, method, check_k(k, problem, lambda node: f"row {order[node]}"))
    if fit.medoids is None:
        chosen = problem.most_central(fit.labels, distance_sums(distances, np.ones(len(order)), fit.labels))
    else:
        chosen = representatives(problem, method, fit)
    labels = np.full(n, -1)
    labels[order] = fit.labels
    return MatrixClustering(labels, order[chosen], fit.tree.linkage(np.arange(len(order))) if fit.tree else None)


def _positions(rows: Sequence[Any], order: Ints, option: str) -> Ints:
    if unknown := set(rows) - set(order.tolist()):
        raise InputError(f"{option} takes row positions in the matrix, and {unknown.pop()!r} is not one.")
    return np.flatnonzero(np.isin(order, rows))
