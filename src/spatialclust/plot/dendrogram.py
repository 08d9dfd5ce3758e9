"""The top of a tree of merges, whose heights may fall or be infinite."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from spatialclust.arrays import Floats, Ints
from spatialclust.errors import InputError
from spatialclust.plot import legend
from spatialclust.plot.figures import plain, titled
from spatialclust.regions.clusters import Clusters
from spatialclust.regions.colours import GREY

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_LEAVES = 60


def dendrogram_plot(result: Clusters, ax: Axes) -> None:
    """The last merges, in the colours of the clusters that they fall within. They are chosen by order, not height."""
    from matplotlib.collections import LineCollection
    from matplotlib.lines import Line2D

    tree = result.tree
    if tree is None or not len(tree):
        raise InputError('A dendrogram needs a tree of two or more nodes. Use a hierarchical method, such as "ward".')
    n, rows = len(tree) + 1, np.flatnonzero(result.labels >= 0)
    first = max(0, n - _MOST_LEAVES)
    leaves = _leaves(tree, first)
    apart = np.isinf(tree[:, 2])
    heights = np.where(apart, 1.15 * (tree[~apart, 2].max(initial=0) or 1), tree[:, 2])
    cluster = _clusters(tree, result.labels[rows])
    at = {leaf: (float(x), 0.0) for x, leaf in enumerate(leaves)}
    forks = []
    for merge in range(first, n - 1):
        (x0, y0), (x1, y1) = at[int(tree[merge, 0])], at[int(tree[merge, 1])]
        at[n + merge] = ((x0 + x1) / 2, heights[merge])
        forks.append([(x0, y0), (x0, heights[merge]), (x1, heights[merge]), (x1, y1)])
    colours = np.append(result.colours, GREY)
    dashes = [":" if separate else "-" for separate in apart[first:]]
    ax.add_collection(LineCollection(forks, colors=colours[cluster[n + first :]], linestyles=dashes, linewidths=1.3))
    ax.scatter(range(len(leaves)), np.zeros(len(leaves)), c=colours[cluster[leaves]], s=14, zorder=3, clip_on=False)
    names = [plain(result.nodes.labels([rows[i]]).iloc[0], 22) if i < n else f"({tree[i - n, 3]:,.0f})" for i in leaves]
    title = f"The last {len(forks)} of {n - 1:,} merges" if first else "Dendrogram"
    noun = result.nodes.noun
    titled(ax, title, f"{noun.capitalize()}, or (number of {noun}s)" if first else noun.capitalize(), "Height")
    ax.set_xticks(range(len(leaves)), names, rotation=90, fontsize=7 if len(leaves) < 45 else 6)
    ax.set(xlim=(-1, len(leaves)), ylim=(0, 1.04 * (heights[first:].max() or 1)))
    parts = [Line2D([], [], color=GREY, linestyle=":", label="Joins separate parts")] if apart.any() else []
    legend.cluster_legend(ax, result, parts)


def _leaves(tree: Floats, first: int) -> list[int]:
    """What the merges from `first` on start from, left to right."""
    n = len(tree) + 1
    leaves, stack = [], [2 * n - 2]
    while stack:
        item = stack.pop()
        if item < n + first:
            leaves.append(item)
        else:
            stack += [int(tree[item - n, 1]), int(tree[item - n, 0])]
    return leaves


def _clusters(tree: Floats, labels: Ints) -> Ints:
    """For each node and merge, the one cluster that it lies within, or -1 if its two sides start in different ones."""
    n = len(labels)
    leaf = np.concatenate([np.arange(n), tree[:, 0].astype(np.int64)])
    while (leaf >= n).any():  # pointer doubling, down to each merge's leftmost node
        leaf = leaf[leaf]
    cluster = labels[leaf]
    for merge in range(max(0, n - 1 - max(_MOST_LEAVES, int(labels.max()) + 1)), n - 1):
        a, b = cluster[tree[merge, :2].astype(np.int64)]
        cluster[n + merge] = a if a == b else -1
    return np.asarray(cluster)
