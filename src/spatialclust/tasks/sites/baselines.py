"""Networks chosen without the data: at random, or evenly spread. Each site is left to its nearest kept site."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from spatialclust.arrays import Floats, Ints

_DRAWS = 20
_MOVES = 30
_MOST_QUERIES = 2_000_000


@dataclass(frozen=True, eq=False)
class Baselines:
    """`locked` sites are always kept, and the rest are taken from `free`, which runs along a space-filling curve."""

    points: Floats
    locked: Ints
    free: Ints

    def random(self, k: int, seed: int) -> list[Ints]:
        """For several random networks, the site that stands for each site."""
        random, count = np.random.default_rng(seed), min(k - len(self.locked), len(self.free))
        return [self._nearest(random.choice(self.free, count, replace=False)) for _ in range(self._afford(_DRAWS))]

    def spread(self, k: int) -> Ints:
        """The site that stands for each site, when the sites nearest the centres of k-means on the map are kept."""
        count = min(k - len(self.locked), len(self.free))
        chosen = self.free[((np.arange(count) + 0.5) * len(self.free) / max(count, 1)).astype(int)]
        if not count:
            return self._nearest(chosen)
        centres = self.points[np.append(chosen, self.locked)]
        for _ in range(self._afford(_MOVES)):
            cell = KDTree(centres).query(self.points)[1]
            sizes = np.bincount(cell, minlength=count)[:count]
            sums = np.column_stack([np.bincount(cell, axis, count)[:count] for axis in self.points.T])
            centres[:count][sizes > 0] = sums[sizes > 0] / sizes[sizes > 0, None]
        nearest = np.unique(self.free[KDTree(self.points[self.free]).query(centres[:count])[1]])
        return self._nearest(np.append(nearest, chosen[~np.isin(chosen, nearest)])[:count])  # two centres can share one

    def _afford(self, rounds: int) -> int:
        return int(np.clip(_MOST_QUERIES // len(self.points), 2, rounds))

    def _nearest(self, chosen: Ints) -> Ints:
        kept = np.append(self.locked, chosen)
        serving = kept[KDTree(self.points[kept]).query(self.points)[1]]
        serving[kept] = kept
        return np.asarray(serving)
