"""Cross-validation of whole models: transforms, drifts, variograms and regions are all learned anew in each fold."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from spatialclust.arrays import Bools, Floats, Ints
from spatialclust.tasks.interpolate.candidates import Candidate
from spatialclust.tasks.interpolate.model.forecast import INTERVAL
from spatialclust.tasks.interpolate.model.learning import Learner
from spatialclust.tasks.interpolate.model.survey import Survey
from spatialclust.work import in_parallel

FOLDS = 5
_ENOUGH = 2000  # held-out values, after which no more folds are made
_LARGEST_FOLD = 5000


@dataclass(frozen=True, eq=False)
class Validation:
    """What each candidate, in a row, forecast for the held-out nodes `rows`. `scores` are CRPS."""

    candidates: Sequence[Candidate]
    rows: Ints
    folds: Ints
    observed: Floats
    predictions: Floats
    deviations: Floats
    lower: Floats
    upper: Floats
    scores: Floats

    @property
    def errors(self) -> Floats:
        """Predicted less observed."""
        return self.predictions - self.observed

    @property
    def covered(self) -> Bools:
        """Whether each 95% interval held its value."""
        rounding = 1e-9 * np.abs(self.observed)
        return (self.lower <= self.observed + rounding) & (self.observed - rounding <= self.upper)

    @cached_property
    def plain(self) -> int:
        """The best of the models without regions."""
        return self._best([candidate.margin is None for candidate in self.candidates])

    @cached_property
    def leads(self) -> Floats:
        """By how many standard errors each model's score is better than that of the best without regions."""
        gains = self.scores[self.plain] - self.scores
        errors = gains.std(axis=1, ddof=1) / np.sqrt(gains.shape[1])
        return np.asarray(np.divide(gains.mean(axis=1), errors, out=np.zeros(len(gains)), where=errors > 0))

    @cached_property
    def winner(self) -> int:
        """The best of the models, among which those with regions must lead by their margin."""
        margins = [candidate.margin for candidate in self.candidates]
        return self._best([margin is None or lead > margin for margin, lead in zip(margins, self.leads, strict=True)])

    def _best(self, allowed: list[bool]) -> int:
        return int(np.where(allowed, self.scores.mean(axis=1), np.inf).argmin())


def cross_validate(learner: Learner, candidates: Sequence[Candidate]) -> Validation:
    """Hold out a fifth of the locations at a time."""
    survey, folds = learner.survey, _folds(learner.survey)

    def held_out(fold: Ints) -> Floats:
        others = replace(learner, survey=survey.take(np.delete(np.arange(len(survey)), fold)))
        forecasts = [candidate.learn(others).forecast(survey.places.take(fold)) for candidate in candidates]
        return np.array(
            [[*each.moments, *each.quantiles(INTERVAL), each.crps(survey.values[fold])] for each in forecasts]
        )

    found = np.concatenate(in_parallel("Cross-validating", held_out, folds), axis=2)
    rows, numbers = np.concatenate(folds), np.repeat(np.arange(len(folds)), [len(fold) for fold in folds])
    return Validation(candidates, rows, numbers, survey.values[rows], *found.swapaxes(0, 1))


def _folds(survey: Survey) -> list[Ints]:
    """Near nodes are dealt to different folds, so that each fold is spread evenly, and chance plays no part."""
    hands = max(min(FOLDS, len(survey)), -(-len(survey) // _LARGEST_FOLD))
    needed = min(hands, -(-_ENOUGH * hands // len(survey)))
    return [survey.order[hand::hands] for hand in range(needed)]
