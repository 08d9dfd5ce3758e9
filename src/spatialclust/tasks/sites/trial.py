"""Trying a network out: choose it on the earlier times, and score it on the later ones."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from spatialclust.arrays import Floats, Ints
from spatialclust.clustering.job import Job
from spatialclust.distance.metrics import Pairs, correlation, standardise_rows
from spatialclust.distance.space import Space
from spatialclust.errors import InputError, counted
from spatialclust.nodes.series import anomalies
from spatialclust.search.problem import Partition
from spatialclust.tasks.positions import positions
from spatialclust.tasks.sites.baselines import Baselines
from spatialclust.tasks.sites.estimates import Estimator
from spatialclust.tasks.sites.shrinkage import shrunk

NETWORKS = {
    "chosen": "Chosen sites",
    "estimated": "Estimates from all chosen sites",
    "spread": "Evenly spread sites",
    "random": "Random sites",
}
_FEWEST_TIMES = 3  # for a correlation


@dataclass(frozen=True, eq=False)
class Trial:
    """`job` knows only the earlier times, and `later` holds the rest, as anomalies from the earlier climate.

    Attributes have no times to hold out: `later` is None, and a network's score is a distance, not a correlation.
    """

    job: Job
    later: Floats | None
    _networks: dict[int, tuple[Ints, Ints]] = field(default_factory=dict)

    @classmethod
    def of(cls, job: Job) -> Trial:
        """Hold out the last third of the times."""
        nodes, series = job.nodes, job.nodes.series
        if series is None:
            return cls(job, None)
        if len(series) < 3 * _FEWEST_TIMES:
            raise InputError(
                f"The series have {counted(len(series), 'time')}, too few to hold a third out and test the sites. "
                f'Give {3 * _FEWEST_TIMES} or more, or use cluster() with method="kmedoids".'
            )
        cut = len(series) - len(series) // 3
        earlier, later = np.split(anomalies(series, slice(cut)).to_numpy().T, [cut], axis=1)
        nodes = replace(nodes, values=earlier, variables=nodes.variables[:cut], series=series.iloc[:cut])
        return cls(
            shrunk(Job.of(nodes, job.graph, job.method, job.space.metric, job.space.scale, None, job.seed)), later
        )

    @property
    def span(self) -> tuple[int, int]:
        """The fewest and the most sites that can be kept, with one or more left to drop."""
        problem = self.job.problem
        parts = problem.adjacency.parts
        fewest = len(problem.kept) + problem.adjacency.n_parts - len(np.unique(parts[problem.kept]))
        return fewest, max(fewest, min(len(problem) - 1, int(problem.eligible.sum())))

    def remember(self, partition: Partition) -> None:
        """Keep a clustering of this trial's own job."""
        kept = self.job.order[partition.medoids]
        self._networks[len(kept)] = kept, self.job.in_row_order(kept[partition.labels], -1)

    def skill(self, k: int) -> float:
        """The mean score of the dropped sites against their representatives."""
        return self._score(self._network(k)[1])

    def compared(self, k: int) -> pd.Series:
        """The skill of the `chosen` sites, of the series `estimated` from them, and of `random` and `spread` sites."""
        skills = {"chosen": self.skill(k)}
        if self.later is not None:
            skills["estimated"] = _mean(self.estimate_skills(self._network(k)[0]))
        if self.job.nodes.located.any():
            skills["spread"] = self._score(self._baselines.spread(k))
            skills["random"] = _mean(np.array([self._score(rows) for rows in self._baselines.random(k, self.job.seed)]))
        return pd.Series(skills, name="correlation" if self.later is not None else "distance")

    def estimate_skills(self, kept: Ints) -> Floats:
        """Each dropped site's correlation with its estimate over the later times, with weights from the earlier."""
        assert self.later is not None
        nodes, skills = self.job.nodes, np.full(len(self.later), np.nan)
        dropped = np.setdiff1d(self.job.order, kept)
        estimates = Estimator.fit(nodes.values, positions(nodes), kept).estimate(self.later[kept], dropped)
        skills[dropped] = correlations(estimates, self.later[dropped])
        return skills

    def fewest(self, target: float) -> int:
        """The least k that reaches a held-out correlation, by doubling and then halving."""
        low, most = self.span
        high = low
        while not self.skill(high) >= target:
            if high == most:
                skills = pd.Series({k: self.skill(k) for k in self._networks}).fillna(-1)
                raise InputError(
                    f"No network reaches a held-out correlation of {target:g}. The best found was {skills.max():.3f}, "
                    f"with {counted(skills.idxmax(), 'site')} kept. Lower the target."
                )
            low, high = high + 1, min(2 * high, (high + most + 1) // 2)
        while low < high:
            middle = (low + high) // 2
            low, high = (low, middle) if self.skill(middle) >= target else (middle + 1, high)
        return high

    def _network(self, k: int) -> tuple[Ints, Ints]:
        """The kept rows, and the row that stands for each row."""
        if k not in self._networks:
            self.remember(self.job.solve(k))
        return self._networks[k]

    def _score(self, serving: Ints) -> float:
        dropped = np.flatnonzero((serving >= 0) & (serving != np.arange(len(serving))))
        if self.later is not None:
            return _mean(correlations(self.later[dropped], self.later[serving[dropped]]))
        dropped = dropped[self._space.informed[dropped]]
        return _mean(self._space.between(dropped, serving[dropped]))

    @cached_property
    def _space(self) -> Space:
        return self.job.space.take(self.job.position)

    @cached_property
    def _baselines(self) -> Baselines:
        problem, order = self.job.problem, self.job.order
        free = np.setdiff1d(np.flatnonzero(problem.eligible), problem.kept)
        return Baselines(positions(self.job.nodes), order[problem.kept], order[free])


def correlations(first: Floats, second: Floats) -> Floats:
    """Of each row with its fellow, over the times that both have. NaN if those are too few; 0 for a flat record."""
    rows, weights = np.arange(len(first)), np.ones(first.shape[1])
    both = standardise_rows(np.vstack([first, second]), weights)
    return 1 - correlation(Pairs(rows, rows + len(rows)), both, weights, gaps=True)


def _mean(scores: Floats) -> float:
    return float(pd.Series(scores).mean())
