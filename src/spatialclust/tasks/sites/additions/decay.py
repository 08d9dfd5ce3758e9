"""How fast correlation falls with distance in each part of a network, and where new sites would help most.

A place is served by its nearest gauge, with an expected correlation of r = r₀ exp(-distance / range). What that gauge
leaves unexplained, 1 - r², is the place's expected error.
"""

from __future__ import annotations

from dataclasses import dataclass
from heapq import heapify, heappop, heappush

import numpy as np
from scipy.sparse import csc_array
from scipy.spatial import KDTree

from spatialclust.arrays import Floats, Ints, totals
from spatialclust.tasks.sites.correlations import paired
from spatialclust.work import steps

_PARTNERS = 8  # nearest gauges that each gauge is correlated with
_POOLED = 4  # nearest gauges whose decay a place takes
_WEAKEST = 0.05
_MOST_PAIRS = 8_000_000  # of a place and a candidate that could serve it
_EXCHANGES = 5


@dataclass(frozen=True, eq=False)
class Decay:
    """`rates` is 1 / range at each of the gauges at `points`. `ceiling` is r₀, the correlation of two at one place."""

    points: Floats
    rates: Floats
    ceiling: float

    @classmethod
    def fit(cls, scores: Floats, points: Floats, sites: Ints) -> Decay | None:
        """From these sites' correlations with their nearest. None if no two that are apart share enough times."""
        points = points[sites]
        apart, near = KDTree(points).query(points, range(1, min(_PARTNERS + 1, len(points)) + 1))
        own = np.broadcast_to(np.arange(len(points))[:, None], near.shape)
        fall = -np.log(np.maximum(paired(scores, sites[own.ravel()], sites[near.ravel()]), _WEAKEST)).reshape(
            near.shape
        )
        known = ~np.isnan(fall) & (apart > 0)
        if not known.any():
            return None
        rows = known.any(axis=1)
        apart, fall, known = np.where(known, apart, 0)[rows], np.where(known, fall, 0)[rows], known[rows]
        mean_apart, mean_fall = (each.sum(axis=1) / known.sum(axis=1) for each in (apart, fall))
        # Each gauge has its own slope, and all share the intercept: by least squares, with the slopes taken out.
        lever = known - apart * (apart.sum(axis=1) / (apart**2).sum(axis=1))[:, None]
        intercept = np.clip(np.sum(lever * fall) / max(np.sum(lever), 1e-9), 0, np.median(mean_fall) / 2)
        rates = np.maximum(mean_fall - intercept, mean_fall / 4) / mean_apart
        return cls(points[rows], np.maximum(rates, 1e-6 / mean_apart), float(np.exp(-intercept)))

    def rates_at(self, places: Floats) -> Floats:
        """1 / range at any places."""
        near = KDTree(self.points).query(places, range(1, min(_POOLED, len(self.points)) + 1))[1]
        return np.asarray(np.exp(np.log(self.rates[near]).mean(axis=1)))

    def correlation(self, places: Floats, gauges: Floats) -> Floats:
        """Each place's expected correlation with the nearest of these gauges."""
        return np.asarray(np.sqrt(1 - self.error_at(KDTree(gauges).query(places)[0], self.rates_at(places))))

    def cuts(self, places: Floats, weights: Floats, gauges: Floats, new: Floats) -> Floats:
        """The percentage of the places' weighted error that each new site removes, when they open in turn."""
        apart, rates, tree = KDTree(gauges).query(places)[0], self.rates_at(places), KDTree(places)
        errors, reach, cuts = self.error_at(apart, rates), apart.max(), np.empty(len(new))
        total = errors @ weights
        for turn, site in enumerate(new):
            near = np.array(tree.query_ball_point(site, reach), dtype=np.intp)
            now = np.minimum(errors[near], self.error_at(np.linalg.norm(places[near] - site, axis=1), rates[near]))
            cuts[turn], errors[near] = (errors[near] - now) @ weights[near], now
        return np.asarray(100 * cuts / total)

    def error_at(self, distances: Floats, rates: Floats) -> Floats:
        """The share of the variance that a gauge so far away leaves unexplained."""
        return np.asarray(1 - (self.ceiling * np.exp(-distances * rates)) ** 2)


def best_additions(decay: Decay, gauges: Floats, candidates: Floats, places: Floats, weights: Floats, n: int) -> Ints:
    """The n candidates that most cut the weighted expected error at the places, the most useful first.

    They are added greedily, and then each is exchanged for a better one while there is any.
    """
    nearest, rates = KDTree(gauges).query(places)[0], decay.rates_at(places)
    tree, reach = KDTree(candidates), nearest
    if tree.query_ball_point(places, reach, return_length=True).sum() > _MOST_PAIRS:
        # So many places means many gauges, so that in the end each place is served from nearby.
        reach = np.minimum(reach, tree.query(places, [max(_MOST_PAIRS // len(places), 50)])[0][:, 0])
    within = tree.query_ball_point(places, reach)
    place = np.repeat(np.arange(len(places)), [len(found) for found in within])
    candidate = np.concatenate(within).astype(np.intp)
    distances = np.linalg.norm(places[place] - candidates[candidate], axis=1)
    cuts = weights[place] * (decay.error_at(nearest, rates)[place] - decay.error_at(distances, rates[place]))
    helps = csc_array((cuts, (place, candidate)), shape=(len(places), len(candidates)))
    chosen = _greedy(helps, n)
    for _ in steps("Placing new sites", range(_EXCHANGES)):
        if not _exchange(helps, chosen):
            break
    return chosen[_greedy(helps[:, chosen], n)]


def _greedy(helps: csc_array, n: int) -> Ints:
    """`helps` is what each candidate alone would cut from each place's error. Gains only fall, so few are looked at."""
    served, chosen = np.zeros(helps.shape[0]), np.empty(n, dtype=np.intp)
    heap = [(-gain, candidate) for candidate, gain in enumerate(helps.sum(axis=0).tolist())]
    heapify(heap)
    for turn in range(n):
        while True:
            _, candidate = heappop(heap)
            places, cuts = _column(helps, candidate)
            entry = (-float(np.maximum(cuts - served[places], 0).sum()), candidate)
            if not heap or entry <= heap[0]:
                break
            heappush(heap, entry)
        chosen[turn], served[places] = candidate, np.maximum(served[places], cuts)
    return chosen


def _exchange(helps: csc_array, chosen: Ints) -> bool:
    """Take out each chosen site in turn, and put in the candidate that then helps most. Returns whether any changed."""
    by_place, before = helps.tocsr(), chosen.copy()
    served = np.zeros(helps.shape[0])
    gains = helps.sum(axis=0)

    def serve(places: Ints) -> None:
        rows = by_place[places]
        place = np.repeat(np.arange(len(places)), np.diff(rows.indptr))
        now = np.zeros(len(places))
        np.maximum.at(now, place, rows.data * is_chosen[rows.indices])
        change = np.maximum(rows.data - now[place], 0) - np.maximum(rows.data - served[places][place], 0)
        gains[:] += totals(rows.indices, change, len(gains))
        served[places] = now

    is_chosen = np.isin(np.arange(helps.shape[1]), chosen)
    serve(np.arange(len(served)))
    for turn, old in enumerate(before):
        is_chosen[old] = False
        serve(_column(helps, old)[0])
        best = np.argmax(np.where(is_chosen, -1, gains))
        chosen[turn] = best if gains[best] > gains[old] * (1 + 1e-9) + 1e-12 else old
        is_chosen[chosen[turn]] = True
        serve(_column(helps, chosen[turn])[0])
    return bool((chosen != before).any())


def _column(helps: csc_array, candidate: int) -> tuple[Ints, Floats]:
    cells = slice(*helps.indptr[candidate : candidate + 2])
    return helps.indices[cells], helps.data[cells]
