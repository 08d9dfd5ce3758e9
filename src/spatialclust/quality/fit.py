"""How well clusters fit: silhouettes and the pseudo-F ratio."""

from collections.abc import Sequence

import numpy as np

from spatialclust.arrays import Floats, Ints, totals
from spatialclust.distance.space import Space
from spatialclust.search.moments import Moments

_SAMPLE = 5_000


def silhouettes(space: Space, labels: Ints) -> Floats:
    """Each row's silhouette width (Rousseeuw 1987) on direct distances. NaN without a cluster, or if not sampled."""
    rows = np.flatnonzero((labels >= 0) & space.informed)
    if len(rows) > _SAMPLE:
        rows = np.sort(np.random.default_rng(0).choice(rows, _SAMPLE, replace=False))
    widths = np.full(len(labels), np.nan)
    widths[rows] = silhouette_widths(space.matrix(rows), [labels[rows]])[0]
    return widths


def silhouette_widths(distances: Floats, labelings: Sequence[Ints]) -> list[Floats]:
    """The widths under each labelling, from one pass over the matrix. A node alone in its cluster has 0."""
    pieces, members = common_pieces(labelings)
    to_pieces, sizes = _sums(distances, pieces), np.bincount(pieces)
    return [
        _widths(to_pieces, sizes, np.unique(labels[members], return_inverse=True)[1], pieces) for labels in labelings
    ]


def common_pieces(labelings: Sequence[Ints]) -> tuple[Ints, Ints]:
    """The groups of nodes that every labelling keeps together: each node's group, and one member of each."""
    pieces = np.zeros(len(labelings[0]), dtype=np.int64)
    members = np.zeros(1, dtype=np.int64)
    for labels in sorted(labelings, key=lambda labels: -labels.max()):
        if not np.array_equal(labels[members][pieces], labels):
            _, members, pieces = np.unique(pieces << 32 | labels, return_index=True, return_inverse=True)
    return pieces, members


def _sums(rows: Floats, groups: Ints) -> Floats:
    """The sum of each group of rows."""
    pooled = Moments(rows, np.ones((len(rows), 1))).grouped(groups, int(groups.max()) + 1)
    return pooled.means * pooled.counts


def _widths(to_pieces: Floats, sizes: Ints, cluster_of_piece: Ints, pieces: Ints) -> Floats:
    counts, labels, nodes = totals(cluster_of_piece, sizes), cluster_of_piece[pieces], np.arange(len(pieces))
    if len(counts) == 1:
        return np.full(len(pieces), np.nan)
    sums = _sums(to_pieces, cluster_of_piece)
    own = sums[labels, nodes] / np.maximum(counts[labels] - 1, 1)
    sums[labels, nodes] = np.inf
    nearest = np.minimum((sums / counts[:, None]).min(axis=0), np.finfo(np.float64).max)
    scale = np.maximum(own, nearest)
    return np.asarray((nearest - own) / np.where(scale > 0, scale, 1.0) * (counts[labels] > 1))


def pseudo_f(explained: float, n: int, k: int) -> float:
    """Variance between clusters over variance within them, each per degree of freedom (Caliński and Harabasz 1974)."""
    if not 1 < k < n:
        return np.nan
    return explained / (k - 1) / ((1 - explained) / (n - k)) if explained < 1 else np.inf
