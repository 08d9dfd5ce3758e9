"""Fitted: the model that won, with the evidence for it."""

from dataclasses import dataclass

import pandas as pd

from spatialclust.nodes.model import Nodes
from spatialclust.tasks.interpolate.model.chain import Model
from spatialclust.tasks.interpolate.validation import Validation


@dataclass(frozen=True, eq=False)
class Fitted:
    """`nodes` has a row for each location of the model's survey. `covariates` and `zones` name its numbers."""

    model: Model
    validation: Validation
    nodes: Nodes
    covariates: tuple[str, ...]
    zones: pd.Index | None
