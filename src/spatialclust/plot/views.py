"""Variable space in few dimensions: the variables that tell clusters apart best, or an ordination of all."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from spatialclust.arrays import Floats, Ints
from spatialclust.plot.figures import plain
from spatialclust.regions.clusters import Clusters
from spatialclust.regions.summary import cluster_means, sample, standardised

if TYPE_CHECKING:
    from matplotlib.axis import Axis

_MOST_CELLS = 4_000_000  # that an ordination is fitted on


@dataclass(frozen=True, eq=False)
class View:
    """One axis of a plot. A category's values are positions in its `levels`."""

    name: str
    values: Floats
    levels: tuple[str, ...] = ()
    log: bool = False

    @property
    def label(self) -> str:
        """The name, as an axis shows it."""
        return plain(self.name, 50)

    def words(self, value: float) -> str:
        """A value, as a legend shows it."""
        return plain(self.levels[int(value)], 16) if self.levels else f"{value:,.{3 if abs(value) < 1e3 else 7}g}"

    def mark_levels(self, axis: Axis) -> None:
        """Name the categories along an axis, if there are few."""
        if 0 < len(self.levels) <= 12:
            axis.set_ticks(range(len(self.levels)), [plain(level, 14) for level in self.levels])


@dataclass(frozen=True, eq=False)
class Ordination:
    """The leading axes of variable space, and where each named variable lies on them."""

    method: str
    axes: list[View]
    loadings: dict[str, Floats]


def variable_view(result: Clusters, rows: Ints, most: int) -> list[View]:
    """Some rows' values of the most telling variables, in original units. Series get their ordination's axes."""
    nodes = result.nodes
    if nodes.compares_series:
        return ordinate(result, rows, min(most, 3)).axes
    chosen = [(nodes.variables[column], nodes.values[rows, column]) for column in result.telling_columns(most)]
    return [View(v.name, values, v.levels, v.log and not (values <= 0).any()) for v, values in chosen]


def ordinate(result: Clusters, rows: Ints, n_axes: int = 2) -> Ordination:
    """Correspondence analysis for counts and flags; otherwise principal components of what was clustered."""
    nodes, embedding = result.nodes, result.space.embedding
    fitted = sample(np.flatnonzero(result.labels >= 0), max(1_000, _MOST_CELLS // max(embedding.shape[1], 1)))
    names = [variable.name for variable in nodes.variables]
    if _are_counts(result):
        return _correspondence(np.nan_to_num(nodes.values[fitted]), np.nan_to_num(nodes.values[rows]), names, n_axes)
    centre = cluster_means(embedding[fitted], np.zeros(len(fitted), dtype=np.int64), 1)
    centred = np.nan_to_num(embedding[fitted] - centre)
    directions, shares = _leading(centred, n_axes)
    axes = _axes("Component", np.nan_to_num(embedding[rows] - centre) @ directions, shares, "variance")
    if nodes.compares_series:
        return Ordination("Principal components", axes, {})
    loadings = np.nan_to_num(standardised(result.space.values[fitted])).T @ standardised(centred @ directions)
    ordered = [variable.kind != "category" for variable in nodes.variables]
    pairs = zip(names, loadings / len(fitted), ordered, strict=True)
    return Ordination("Principal components", axes, {name: loading for name, loading, keep in pairs if keep})


def _are_counts(result: Clusters) -> bool:
    """Whether all are flags, or else whole numbers with zeros among them, as tallies of finds or species have."""
    nodes, values = result.nodes, result.nodes.values
    kinds = {variable.kind for variable in nodes.variables}
    if nodes.compares_series or "category" in kinds or values.shape[1] < 3:
        return False
    whole = not ((values < 0) | (values % 1 > 0)).any() and bool((values > 0).any())
    return whole and ("number" not in kinds or bool((values == 0).any(axis=0).mean() >= 0.5))


def _correspondence(fitted: Floats, shown: Floats, names: list[str], n_axes: int) -> Ordination:
    """Rows in principal coordinates, so that their distances are chi-squared distances."""
    masses = fitted.sum(axis=0) / max(fitted.sum(), 1)
    root = np.sqrt(np.where(masses > 0, masses, 1))

    def residuals(counts: Floats) -> Floats:
        totals = counts.sum(axis=1, keepdims=True)
        return np.asarray((counts / np.maximum(totals, 1) - masses) / root * (totals > 0))

    directions, shares = _leading(residuals(fitted) * np.sqrt(fitted.sum(axis=1, keepdims=True)), n_axes)
    axes = _axes("Axis", residuals(shown) @ directions, shares, "inertia")
    return Ordination("Correspondence analysis", axes, dict(zip(names, directions / root[:, None], strict=True)))


def _leading(centred: Floats, n_axes: int) -> tuple[Floats, Floats]:
    """The leading right singular vectors, padded with zeros, and their shares of the sum of squares."""
    padded = np.pad(centred, [(0, 0), (0, max(0, n_axes - centred.shape[1]))])
    squares, vectors = np.linalg.eigh(padded.T @ padded)
    squares, vectors = squares.clip(0)[::-1], vectors[:, ::-1][:, :n_axes]
    vectors = vectors * np.where(vectors.sum(axis=0) < 0, -1, 1)
    return vectors[: centred.shape[1]], squares[:n_axes] / (squares.sum() or 1.0)


def _axes(noun: str, scores: Floats, shares: Floats, whole: str) -> list[View]:
    return [View(f"{noun} {i + 1} ({share:.0%} of {whole})", scores[:, i]) for i, share in enumerate(shares)]
