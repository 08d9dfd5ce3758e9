"""The models that compete. Each is learned anew from whatever survey it is given."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from spatialclust.clustering.run import cluster
from spatialclust.methods.refined import Refined
from spatialclust.nodes.model import Nodes, Variable
from spatialclust.tasks.interpolate.model.chain import Model
from spatialclust.tasks.interpolate.model.learning import Learner
from spatialclust.tasks.interpolate.model.regions import KnownZones, LearnedRegions

_REGIONS = Refined(effort=0.1)
_SEARCHED = 2.0  # standard errors by which learned regions must lead


@dataclass(frozen=True)
class Candidate:
    """`margin` is the standard errors by which a regional model must beat the others. It is None for those others."""

    name: str
    learn: Callable[[Learner], Model]
    margin: float | None = None


def candidates(nodes: Nodes, ks: Sequence[int], seed: int, *, covariates: bool, zones: bool) -> list[Candidate]:
    """The first is the global model. Regions are learned from the nodes' variables, or if they have none, the value."""
    found = [Candidate("global", Learner.even), Candidate("local", Learner.local)]
    if covariates:
        found.append(Candidate("no covariates", Learner.without_covariates))
    if zones:
        found.append(Candidate("zones", _by_zones, 0.0))  # they were not searched for, so any lead counts
    for k in ks:
        learn = partial(_by_learned_regions, nodes=nodes, k=k, seed=seed)
        found.append(Candidate(f"{k} regions", partial(learn, steps=True), _SEARCHED))
        found.append(Candidate(f"{k} smooth regions", partial(learn, steps=False), _SEARCHED))
    return found


def _by_zones(learner: Learner) -> Model:
    return learner.regional(KnownZones.of(learner.survey), steps=True)


def _by_learned_regions(learner: Learner, *, nodes: Nodes, k: int, seed: int, steps: bool) -> Model:
    """Regions without steps differ only in their variograms, so how rough the field is counts in forming them."""
    survey, nodes = learner.survey, nodes.take(learner.survey.rows)
    if not nodes.variables:
        columns = [learner.surface.transform(survey.values), *([] if steps else [learner.roughness()])]
        names = ("value", "roughness")[: len(columns)]
        nodes = replace(nodes, values=np.column_stack(columns), variables=tuple(map(Variable, names)))
    labels = cluster(nodes, k, method=_REGIONS, seed=seed).labels
    return learner.regional(LearnedRegions(survey, labels, learner.surface.fit.variogram), steps)
