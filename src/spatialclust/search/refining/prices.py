"""Setting the prices of shape from the data, so that one default suits any number of nodes, clusters and variables.

What clusters leave unexplained, W, is partly noise, which ragged borders can chase, and partly structure, which necks
and far-flung clusters can chase. Each is priced in its own terms:

    noise  = half the mean squared distance across the edges inside clusters
    S      = W - n × noise, the structure that is left
    toll   = (1.1 × noise + 1.4 × S / n) / variables + 0.38 × S / (4 √(n k))
    spread = 0.06 × S × k / n
    neck   = 1.5 × S / n

k round clusters have about 4 √(n k) border edges and a layout sum of squares of about n / k, so the terms in S keep
their weight at any scale. Where only noise is left, S is 0 and the objective is that of a Potts model.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from spatialclust.arrays import Floats, Ints
from spatialclust.distance.embedding import steady_blas
from spatialclust.search.moments import Moments
from spatialclust.search.objective import Objective
from spatialclust.search.patches import Patches
from spatialclust.search.pyramid import Pyramid

_NOISE_TOLL, _FINE_TOLL, _BROAD_TOLL, _SPREAD, _NECK = 1.1, 1.4, 0.38, 0.06, 1.5
_MOST_STRUCTURE = 0.7  # of what the clusters explain, or on a rough field they could not pay for their borders
_FAINT = 0.06  # of the noise. Less structure than this is ignored, or a faint region, once missed, would be priced out.
_EVENNESS, _MOST_EVENNESS = 0.15, 2.0
_ROUND = 20.0  # a smoothness at which clusters are round and even
_STAY = 0.25  # of a node's mean squared distance from its cluster's centre
_DEGREE = 6  # a Delaunay graph's, for which the prices are stated
_ROUND_BORDER = 4.2  # a round cluster's half of its border edges, over the root of its size
_SAMPLE = 4_000  # edges
_LEAST = 1e-9  # of the total sum of squares: where clusters fit exactly, shape still breaks the ties


@dataclass(frozen=True, eq=False)
class Residue:
    """Measures what clusters of some patches leave unexplained, from totals over the nodes inside them.

    `steps` is, for each edge of the patches, the sum over the nodes' edges behind it of half their squared distance.
    `all_steps` and `n_edges` are the same sum and the count over every edge of the nodes.
    """

    patches: Patches
    steps: Floats
    all_steps: float
    n_edges: int
    squares: float
    n_values: float
    n_variables: float

    @classmethod
    def of(cls, nodes: Patches, pyramid: Pyramid) -> Residue:
        """For clusters of the pyramid's top."""
        moments, edges = nodes.moments, nodes.adjacency.edges
        steps = moments.rises(edges)
        if (unknown := np.isnan(steps)).any():
            steps[unknown] = 0.0 if unknown.all() else np.nanmean(steps)
        all_steps = float(steps.sum(dtype=np.float64))
        if pyramid.groups:
            in_top, scale = pyramid.lower(np.arange(len(pyramid.top), dtype=np.int32)), float(steps.max()) or 1.0
            shares = np.divide(steps, scale, out=np.empty(len(steps), np.float32))
            _, summed = nodes.adjacency.contracted(in_top, shares)
            steps = summed * np.float64(scale)
        n_values = float(moments.counts.sum() / moments.counts.shape[1])
        n_variables = _independent_variables(moments, edges)
        return cls(pyramid.top, steps, all_steps, len(edges), moments.total, n_values, n_variables)

    @property
    def usual_step(self) -> float:
        """Half the mean squared distance across any edge; 1 if the values do not vary."""
        return self.all_steps / max(self.n_edges, 1) or 1.0

    def within(self, labels: Ints) -> float:
        """The sum of squares within clusters, W."""
        between = self.patches.moments.grouped(labels, int(labels.max()) + 1).squares.sum()
        return float(max(self.squares - between, _LEAST * self.squares) or self.patches.size.sum())

    def noise(self, labels: Ints) -> float:
        """Half the mean squared distance across the edges inside clusters."""
        crossing = self.patches.adjacency.crossing(labels)
        inside = self.n_edges - self.patches.border[crossing].sum(dtype=np.float64)
        return float(max(self.all_steps - self.steps[crossing].sum(dtype=np.float64), 0.0) / max(inside, 1))


def priced(residue: Residue, clusterings: list[Ints], smoothness: float, bounded: Objective) -> Objective:
    """The objective, with its prices set by what some clusterings leave on average, which is steadier than one's."""
    n, k = float(residue.patches.size.sum()), int(clusterings[0].max()) + 1
    within, noise = np.mean([(residue.within(labels), residue.noise(labels)) for labels in clusterings], axis=0)
    faint = _FAINT * residue.n_values * noise
    structure = max(within - residue.n_values * noise - faint, 0.0)
    if residue.squares:
        structure = min(structure, _MOST_STRUCTURE * max(residue.squares - within, _LEAST * residue.squares))
    else:  # values that do not vary leave shape alone to go by
        smoothness = _ROUND

    round_borders = 4 * np.sqrt(n * k)
    toll = (_NOISE_TOLL * noise + _FINE_TOLL * structure / n) / residue.n_variables
    toll += _BROAD_TOLL * structure / round_borders
    # Dear borders alone would leave one large cluster and specks, so beyond the default, spread gains on them.
    evenness = np.clip(_EVENNESS * (smoothness - 1), 0.0, _MOST_EVENNESS)
    spread = smoothness * (_SPREAD * structure + evenness * toll * round_borders)
    # So would any toll where there is no structure left to hold the clusters open.
    roundness = _ROUND_BORDER * max(1 - structure / faint, 0.0) if faint else 0.0

    sparseness = _DEGREE * n / max(2 * residue.n_edges, n)
    toll *= smoothness * sparseness
    return bounded._replace(
        toll=toll,
        roundness=roundness / sparseness,
        spread=spread * k / n,
        neck=min(smoothness, 1.0) * _NECK * structure / n,
        stay=_STAY * within / n,
        warmth=max(toll, within / n / residue.n_variables / 2),
    )


def _independent_variables(moments: Moments, edges: Ints) -> float:
    """How many unrelated variables the differences across edges amount to. A repeated variable adds none."""
    a, b = edges[:: 1 + len(edges) // min(_SAMPLE, 2**20 // moments.means.shape[1] + 200)].T
    steps = (moments.means[a] - moments.means[b]) * moments.counts[a] * moments.counts[b]
    if not steps.any():
        return 1.0
    steps /= np.abs(steps).max()
    with steady_blas():
        products = steps.T @ steps if steps.shape[1] < len(steps) else steps @ steps.T
    return float(np.trace(products) ** 2 / np.square(products).sum())
