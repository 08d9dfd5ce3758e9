"""One chain of random moves on one graph of patches."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from spatialclust.arrays import Floats, Ints, totals
from spatialclust.search.moves import HARD, cool, place
from spatialclust.search.objective import Objective
from spatialclust.search.patches import Patches
from spatialclust.search.regrowth import Nursery, regrow_until
from spatialclust.search.state import ClusterTotals, Ground, Scratch
from spatialclust.work import blocks, steps

_COLD_SWEEPS = 50
_BLOCK = 2**25  # patches × axes that may be visited between two looks at Ctrl-C
_STAGES = 6  # of the slack, the last of which has none
_BALANCING_SWEEPS = 300
MELTING = 1.5  # times the warmth: hot enough for borders to forget their detail


@dataclass(frozen=True, order=True)
class Score:
    """Clusters, ordered by how far they break the bounds and then by the objective."""

    breach: float
    energy: float
    labels: Ints = field(compare=False)


@dataclass(frozen=True, eq=False)
class Chain:
    """Moves that lower an objective. With a `table`, `table[c, patch]` takes the place of the sum of squares."""

    patches: Patches
    objective: Objective
    rng: np.random.Generator
    table: Floats | None = None

    def score(self, labels: Ints) -> Score:
        """How good clusters are. Energies leave out what lies within patches, so compare them on one graph only."""
        _, energy = self._placed(labels)
        return self._scored(labels, energy)

    def excess(self, labels: Ints) -> Floats:
        """How far each cluster's load is beyond the bounds."""
        objective, loads = self._reachable, totals(labels, self.patches.load)
        return np.asarray(np.maximum(np.maximum(objective.low - loads, loads - objective.high), 0.0) / objective.unit)

    def anneal(self, labels: Ints, sweeps: int, heat: float = MELTING, *, hard: bool = False) -> Score:
        """Cool the borders, and go on until nothing moves. Unless bounds are `hard`, they may be broken on the way."""
        warm = heat * self._temperature * np.linspace(1, 0.1, sweeps)
        soft = self._softness * self.rng.uniform(0.05, 1.0) * np.logspace(0, 3, sweeps)
        pressures = np.full(sweeps + _COLD_SWEEPS, HARD)
        if not hard:
            pressures[:sweeps] = soft
        return self.sweep(labels, np.append(warm, np.zeros(_COLD_SWEEPS)), pressures)

    def sweep(self, labels: Ints, temperatures: Floats, pressures: Floats) -> Score:
        """Sweep the borders at each temperature, with a price for breaking the bounds. Never worse than the start."""
        (ground, clusters, objective, scratch), energy = self._placed(labels)
        start = self._scored(labels, energy)
        per_block = 4 * _BLOCK // (len(labels) * (8 + ground.means.shape[1]))
        for block in steps("Moving borders", blocks(len(temperatures), per_block)):
            part = slice(*block)
            settled, rise, _ = cool(ground, clusters, objective, scratch, temperatures[part], pressures[part])
            energy += rise
            if settled:
                break
        return min(start, self._scored(clusters.labels, energy))

    def rearrange(self, labels: Ints, visits: int, slack: float = 0.0) -> Score:
        """Regrow a few clusters at a time. Early steps may lose about `slack`, to get out of a local minimum."""
        (ground, clusters, objective, scratch), _ = self._placed(labels)
        nursery, temperature = Nursery.of(ground), MELTING * self._temperature
        per_block = min(_BLOCK // (8 + ground.means.shape[1]), visits // _STAGES + 1)
        for _, stop in steps("Rearranging", blocks(visits, per_block)):
            allowed = slack * (1 - stop / visits)
            regrow_until(ground, clusters, objective, scratch, nursery, stop, temperature, self._softness, allowed)
        return self.score(clusters.labels)

    def polish(self, labels: Ints, sweeps: int, heat: float = MELTING) -> Score:
        """Cool the borders, and press them back within the bounds if that leaves them outside."""
        cooled = self.anneal(labels, sweeps, heat)
        if cooled.breach == 0:
            return cooled
        return min(cooled, self.anneal(self.balance(cooled.labels), sweeps, heat, hard=True))

    def balance(self, labels: Ints) -> Ints:
        """Move borders for the bounds' sake alone, until they are met. A small toll keeps the clusters compact."""
        patches, bounds = self.patches, self.objective
        unit = max(patches.usual_load, bounds.unit * 1e-9)
        objective = Objective(toll=1 / patches.usual_border, fit=0.0, low=bounds.low, high=bounds.high, unit=unit)
        # The last sweeps press hard, or shortfalls far smaller than a node would come and go for ever.
        pressures = np.append(np.geomspace(0.5, 50, _BALANCING_SWEEPS), np.geomspace(50, 1e6, _BALANCING_SWEEPS // 5))
        return replace(self, objective=objective).sweep(labels, np.linspace(1.0, 0.8, len(pressures)), pressures).labels

    def _scored(self, labels: Ints, energy: float) -> Score:
        return Score(float(self.excess(labels).sum()) if self.objective.bounded else 0.0, energy, labels)

    @cached_property
    def _reachable(self) -> Objective:
        """Groups of nodes cannot meet narrow bounds exactly, so for them the bounds are up to a patch wider."""
        objective = Objective(*map(float, self.objective))
        if not objective.bounded or self.patches.are_nodes:
            return objective
        slack = max(0.0, self.patches.usual_load - (objective.high - objective.low) / 4)
        return objective._replace(low=objective.low - slack, high=objective.high + slack)

    @property
    def _temperature(self) -> float:
        return float(self.objective.warmth * self.patches.usual_border)

    @property
    def _softness(self) -> float:
        """A pressure under which moving a usual patch out of bounds costs about the temperature."""
        return float(0.5 * self.objective.warmth / max(self.patches.usual_load / self.objective.unit, 1e-9))

    def _placed(self, labels: Ints) -> tuple[tuple[Ground, ClusterTotals, Objective, Scratch], float]:
        ground = Ground.of(self.patches)
        clusters = ClusterTotals.empty(ground, int(labels.max()) + 1, self.table)
        state = ground, clusters, self._reachable, Scratch.of(ground, self.rng)
        return state, place(*state, labels.astype(np.int32, copy=False))
