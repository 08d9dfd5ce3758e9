"""What tells clusters apart, and how they agree with groups that are already known."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from spatialclust.arrays import Floats, Ints
from spatialclust.distance.embedding import category_corners
from spatialclust.distance.space import Space
from spatialclust.nodes.model import Nodes
from spatialclust.search.bins import best_cuts, cross_table, quantile_steps, reduction_in_error
from spatialclust.search.moments import Moments

_MOST_BINNED = 500_000  # of more than twice as many nodes, an even sample is sorted into bins


def variable_table(nodes: Nodes, space: Space, labels: Ints, areas: Floats | None) -> pd.DataFrame:
    """For each variable, the share of its variance that lies between clusters, and its reduction in error."""
    table, some = [], slice(None, None, (len(labels) - 1) // _MOST_BINNED | 1)
    for scaled, raw, kind in zip(space.values.T, space.raw.T, space.kinds, strict=True):
        known = kind == "category" and not np.isnan(scaled).all()
        moments = Moments.of(category_corners(scaled) if known else scaled[:, None], areas)
        table.append((moments.explained(labels), best_cuts(quantile_steps(raw[some], kind), kind, labels[some])[1]))
    names = pd.Index([variable.name for variable in nodes.variables], name="variable")
    return pd.DataFrame(table, names, ["explained", "pre"])


@dataclass(frozen=True, eq=False)
class Agreement:
    """How clusters match known groups.

    Attributes
    ----------
    table : DataFrame
        The count of nodes in each cluster (rows) and group (columns).
    ari : float
        The adjusted Rand index: 1 for the same partition, about 0 by chance.
    pre : float
        The share of errors in guessing a node's group that knowing its cluster saves.
    """

    table: pd.DataFrame
    ari: float
    pre: float

    def __repr__(self) -> str:
        return f"{self.table}\nAdjusted Rand index {self.ari:.3f}; proportional reduction in error {self.pre:.3f}."


def agreement(labels: Ints, groups: pd.Series) -> Agreement:
    """Compare clusters with groups, on the rows that have both."""
    from sklearn.metrics import adjusted_rand_score

    codes, names = pd.factorize(groups, sort=True)
    table, both = cross_table(labels, codes), (labels >= 0) & (codes >= 0)
    frame = pd.DataFrame(table, pd.RangeIndex(len(table), name="cluster"), pd.Index(names, name=groups.name))
    return Agreement(frame, float(adjusted_rand_score(codes[both], labels[both])), reduction_in_error(table))
