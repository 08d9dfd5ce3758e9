"""Trying a network out: choose it on the earlier times, and score it on the later ones."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from spatialclust.arrays import Ints
from spatialclust.errors import InputError, counted
from spatialclust.search.problem import Partition
from spatialclust.tasks.sites.baselines import Baselines
from spatialclust.tasks.sites.choice import Chooser, Review
from spatialclust.tasks.sites.correlations import FEWEST_TIMES, paired
from spatialclust.tasks.sites.losses import losses
from spatialclust.tasks.sites.records import Anomalies, Records
from spatialclust.work import steps

_PHASES = np.array([0.9, 0.7, 0.5, 0.3, 0.1])  # of the whole network


def held_out_from(records: Records) -> int:
    """The position of the first time that is held out: those are the last third."""
    times = len(records.series)
    if times < 3 * FEWEST_TIMES:
        raise InputError(
            f"The series have {counted(times, 'time')}, too few to hold a third out and test the sites. "
            f'Give {3 * FEWEST_TIMES} or more, or use cluster() with method="kmedoids".'
        )
    return times - times // 3


@dataclass(frozen=True, eq=False)
class Trial:
    """The `chooser` knows only the times before `cut`, whose climate the `anomalies` are from.

    Attributes have no times to hold out: there are no anomalies, and a network's score is a distance.
    """

    chooser: Chooser
    anomalies: Anomalies | None
    cut: int
    _networks: dict[float, Partition] = field(default_factory=dict)

    @classmethod
    def of(cls, review: Review) -> Trial:
        """Hold out the last third of the times."""
        records = review.network.records
        if records is None:
            return cls(review.chooser(None, 0), None, 0)
        anomalies = records.anomalies(cut := held_out_from(records))
        return cls(review.chooser(anomalies.scores, cut), anomalies, cut)

    @property
    def measure(self) -> str:
        """The name of a network's score."""
        return "mean_distance" if self.anomalies is None else "held_out_correlation"

    def network(self, size: float) -> Partition:
        """The network of this size."""
        if size not in self._networks:
            self._networks[size] = self.chooser.choose(size)
        return self._networks[size]

    def kept(self, size: float) -> Ints:
        """Its sites."""
        return np.asarray(self.network(size).medoids)

    def skill(self, size: float) -> float:
        """The mean score of the dropped sites against their representatives."""
        return self._score(self.kept(size)[self.network(size).labels])

    def compared(self, size: float) -> pd.Series:
        """The skill of the `chosen` sites, of the series `estimated` from them, and of `random` and `spread` sites."""
        review, problem, kept = self.chooser.review, self.chooser.job.problem, self.kept(size)
        network, skills = review.network, {"chosen": self.skill(size)}
        if self.anomalies is not None:
            dropped = np.setdiff1d(np.flatnonzero(network.working), kept)
            skills["estimated"] = losses(network, self.anomalies, self.cut, kept, dropped)["skill"].mean()
        if network.nodes.located.any():
            free = np.setdiff1d(np.flatnonzero(problem.eligible), problem.kept)
            baselines = Baselines(network.points, problem.kept, free)
            skills["spread"] = self._score(baselines.spread(len(kept)))
            skills["random"] = pd.Series(
                [self._score(each) for each in baselines.random(len(kept), review.seed)]
            ).mean()
        return pd.Series(skills, name=self.measure)

    def phases(self) -> pd.DataFrame:
        """The skill of the ranking's first k sites, for cuts of several sizes."""
        chooser, working = self.chooser, int(self.chooser.review.network.working.sum())
        ks = np.unique(np.clip(np.round(_PHASES * working), len(chooser.needed), chooser.allowed.sum()).astype(int))
        networks = (chooser.around(chooser.ranking[:k]) for k in steps("Trying other sizes", ks.tolist()))
        skills = [self._score(np.asarray(each.medoids)[each.labels]) for each in networks]
        table = pd.DataFrame({"cut_pct": np.round(100 - 100 * ks / working).astype(int), "k": ks, self.measure: skills})
        return table[::-1].reset_index(drop=True)

    def fewest(self, target: float) -> int:
        """The least k that reaches a held-out correlation, by doubling and then halving."""
        low, most = map(int, self.chooser.span)
        high, most = low, max(low, min(most, int(self.chooser.review.network.working.sum()) - 1))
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

    def _score(self, serving: Ints) -> float:
        dropped = np.flatnonzero((serving != np.arange(len(serving))) & self.chooser.review.network.working)
        if self.anomalies is None:
            scores = self.chooser.job.space.between(dropped, serving[dropped])
        else:
            scores = paired(self.anomalies.scores, dropped, serving[dropped], slice(self.cut, None))
        return float(pd.Series(scores).mean())
