"""The best network that a budget pays for.

Sites are closed by what each loses for its cost, until the rest fit. Medoid swaps within the budget then improve the
network, at first with a price on money, so that a cheaper site can take a dear one's place and pay for another.
"""

from typing import NamedTuple

import numpy as np

from spatialclust.arrays import Floats, Ints
from spatialclust.search.swaps import Candidates, search_medoids
from spatialclust.tasks.sites.ranking import closure_order, divisors, trials_for
from spatialclust.work import blocks, in_parallel

_ROUNDING = 1e-12  # so that three costs of 0.1 fit a budget of 0.3
_PRICES = (2.0, 1.0, 0.5)  # times what money was worth at the last closure


class _ScoredNetwork(NamedTuple):
    total: float
    kept: Ints


def affordable(order: Ints, costs: Floats, budget: float) -> Ints:
    """As many of the first sites as the budget pays for."""
    return order[: np.searchsorted(np.cumsum(costs[order]), budget * (1 + _ROUNDING), side="right")]


def within_budget(sites: Candidates, costs: Floats, budget: float, needed: Ints, seed: int) -> Ints:
    """The sites to keep. `needed` is a network that fits: the locked sites, and the cheapest of each other part."""
    sites = sites._replace(costs=costs, budget=budget * (1 + _ROUNDING))
    trials = trials_for(sites)

    def start(by: Floats) -> Ints:
        order = closure_order(sites, by)
        order = order[(sites.allowed | sites.locked)[order]]
        first = affordable(order, costs, budget)
        if len(first) and np.isfinite(_served(sites, first)).all():
            return first
        return affordable(np.append(needed, order[~np.isin(order, needed)]), costs, budget)

    def improved(plan: tuple[Ints, float, np.random.Generator]) -> _ScoredNetwork:
        kept, price, random = plan
        if price:
            for _ in range(3):
                kept = _filled(sites, search_medoids(sites._replace(price=price), kept, trials // 3, random)[1])
        network = _ScoredNetwork(*search_medoids(sites, _filled(sites, kept), trials, random))
        while len(kept := _filled(sites, network.kept)) > len(network.kept):
            network = _ScoredNetwork(*search_medoids(sites, kept, 0, random))
        return network

    thrifty, blind = in_parallel("", start, [costs, np.ones(len(costs))])
    worth = float(np.max(_gains(sites, _served(sites, thrifty)) / divisors(costs), initial=0, where=costs > 0))
    starts = [(blind, 0.0), *((thrifty, worth * share) for share in _PRICES)]
    plans = [(*each, random) for each, random in zip(starts, np.random.default_rng(seed).spawn(4), strict=True)]
    return np.sort(min(in_parallel("Spending the budget", improved, plans), key=lambda network: network.total).kept)


def _served(sites: Candidates, kept: Ints) -> Floats:
    """Each site's distance from the nearest that is kept."""
    nearest = [sites.distances[kept[start:stop]].min(axis=0) for start, stop in blocks(len(kept), 256)]
    return np.asarray(np.min(nearest, axis=0))


def _gains(sites: Candidates, served: Floats, among: Ints | None = None) -> Floats:
    """What keeping each of these sites too would take off the total."""
    among = np.arange(len(served)) if among is None else among
    parts = (sites.distances[among[start:stop]] for start, stop in blocks(len(among), 256))
    gains = np.concatenate([np.maximum(served - part, 0) @ sites.weights for part in parts])
    return np.where(sites.allowed[among], gains, 0.0)


def _filled(sites: Candidates, kept: Ints) -> Ints:
    """With what is left of the budget spent, on the best value first."""
    served = _served(sites, kept)
    while True:
        fits = sites.allowed & (sites.costs + sites.costs[kept].sum() <= sites.budget)
        fits[kept] = False
        if not len(among := np.flatnonzero(fits)):
            return kept
        best = among[np.argmax(_gains(sites, served, among) / divisors(sites.costs)[among])]
        kept, served = np.append(kept, best), np.minimum(served, sites.distances[best])
