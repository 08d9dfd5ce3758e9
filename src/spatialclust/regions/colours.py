"""One colour for each cluster, such that touching clusters differ, for the colour-blind too."""

from functools import cache
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from spatialclust.arrays import Floats, Ints
from spatialclust.graph.model import Graph, crossing, tidy_edges

# Those that come first are used first. Twenty are from Okabe and Ito's palette and Paul Tol's schemes, and each of the
# rest is the moderate colour that is furthest in CIELAB from all before it.
PALETTE = (
    *("#0072b2", "#e69f00", "#88ccee", "#882255", "#f0e442", "#009e73", "#d55e00", "#332288", "#ffaabb", "#999933"),
    *("#aa4499", "#44bb99", "#225522", "#eedd88", "#cc6677", "#9988dd", "#663333", "#ccddaa", "#777777", "#bbcc33"),
    *("#339922", "#990011", "#885511", "#22ee99", "#ffaa77", "#ff99ff", "#443366", "#004444", "#cc0055", "#0066dd"),
    *("#008899", "#ff55aa", "#99dd77", "#ff6655", "#ddbbee", "#777744", "#bb8877", "#996688", "#aa66dd", "#00ddee"),
)
EDGE_COLOURS = {
    "kept": "#777777",
    "link": "#009e73",
    "trim": "#e69f00",
    "grid": "#bbbbbb",
    "min_angle": "#cc79a7",
    "max_edge": "#d55e00",
    "land": "#0072b2",
    "barriers": "#332288",
}
INK, GREY = "#222222", "#8a8a8a"
# Machado, Oliveira and Fernandes (2009): what linear RGB looks like without each kind of cone.
_VISIONS = (
    ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0)),
    ((0.152286, 1.052583, -0.204868), (0.114503, 0.786281, 0.099216), (-0.003882, -0.048116, 1.051998)),
    ((0.367322, 0.860646, -0.227968), (0.280085, 0.672501, 0.047413), (-0.011820, 0.042940, 0.968881)),
    ((1.255528, -0.076749, -0.178779), (-0.078411, 0.930809, 0.147602), (0.004733, 0.691367, 0.303900)),
)
_TO_XYZ = np.array([[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]])
_CLEAR = 25.0  # a CIELAB difference that nobody mistakes


def cluster_colours(graph: Graph, labels: Ints, k: int) -> NDArray[np.str_]:
    """Each cluster's colour, as "#rrggbb". No colour is used twice while the palette lasts."""
    # Regions also touch where a filter dropped the edge between them.
    pairs = labels[np.concatenate([edges[crossing(edges, labels)] for edges in (graph.edges, *graph.dropped.values())])]
    pairs = tidy_edges(pairs[(pairs >= 0).all(axis=1)])
    return np.array(PALETTE)[_swapped(pairs, k) if k <= len(PALETTE) else _greedy(pairs, k)]


def rgb(colours: NDArray[np.str_]) -> Floats:
    """Red, green and blue from 0 to 1."""
    return np.array([[byte / 255 for byte in bytes.fromhex(colour[1:])] for colour in colours])


@cache
def _differences() -> Floats:
    """The CIELAB difference between each two colours, in the vision that sees least of it."""
    shown = rgb(np.array(PALETTE))
    linear = np.where(shown <= 0.04045, shown / 12.92, ((shown + 0.055) / 1.055) ** 2.4)
    xyz = np.clip(linear @ np.swapaxes(_VISIONS, 1, 2), 0, 1) @ _TO_XYZ.T / _TO_XYZ.sum(axis=1)
    lab = np.cbrt(xyz) @ np.array([[0, 500, 0], [116, -500, 200], [0, 0, -200]])
    return np.asarray(np.linalg.norm(lab[:, :, None] - lab[:, None], axis=-1).min(axis=0))


def _swapped(pairs: Ints, k: int) -> Ints:
    """The first k colours, swapped between clusters for as long as that parts alike neighbours."""
    clash = np.maximum(_differences(), 1) ** -4.0
    choice, best, improved = np.arange(k), np.inf, True
    while improved:
        improved = False
        for a, b in combinations(range(k), 2):
            trial = choice.copy()
            trial[[a, b]] = choice[[b, a]]
            cost = clash[trial[pairs[:, 0]], trial[pairs[:, 1]]].sum()
            if cost < min(best, clash[choice[pairs[:, 0]], choice[pairs[:, 1]]].sum()):
                choice, best, improved = trial, cost, True
    return choice


def _greedy(pairs: Ints, k: int) -> Ints:
    """Busiest cluster first: the least used colour that is clear of its neighbours', or else the clearest."""
    both = np.concatenate([pairs, pairs[:, ::-1]])
    degree = np.bincount(both[:, 0], minlength=k)
    neighbours = np.split(both[np.argsort(both[:, 0], kind="stable"), 1], np.cumsum(degree)[:-1])
    room = np.full((k, len(PALETTE)), _CLEAR)
    choice, used = np.zeros(k, dtype=np.int64), np.zeros(len(PALETTE))
    for cluster in np.argsort(-degree, kind="stable"):
        choice[cluster] = colour = np.lexsort([used, -room[cluster]])[0]
        used[colour] += 1
        room[neighbours[cluster]] = np.minimum(room[neighbours[cluster]], _differences()[colour])
    return choice


# Nine steps of matplotlib's viridis, and of its magma reversed.
AMOUNTS = ("#440154", "#472d7b", "#3b528b", "#2c728e", "#21918c", "#28ae80", "#5ec962", "#addc30", "#fde725")
DOUBTS = ("#fcfdbf", "#fec287", "#fb8761", "#e55064", "#b5367a", "#812581", "#4f127b", "#1c1044", "#000004")
