"""What a selection says, in a manager's words."""

from typing import Any

import numpy as np
import pandas as pd

from spatialclust.contract.model import Finding
from spatialclust.errors import counted, listed, number
from spatialclust.nodes.times import label_times
from spatialclust.tasks.sites.choice import Review
from spatialclust.tasks.sites.losses import SPELL
from spatialclust.tasks.sites.trial import held_out_from


def selection_finding(
    review: Review, sites: pd.DataFrame, worst: pd.DataFrame, skill: pd.Series, budget: float | None
) -> Finding:
    """How many to keep; then the cost, the loss, the baselines, the worst served and the substitutes."""
    noun, dropped, kept = review.network.noun, sites[sites["status"] == "dropped"], sites[sites["status"] == "kept"]
    total = len(kept) + len(dropped)
    facts: dict[str, Any] = {"k": len(kept), "n_sites": total, "skill": skill.to_dict(), "measure": skill.name}
    headline, sentences = f"Keep {len(kept):,} of {counted(total, noun)}.", []
    if review.ranked:
        if not len(dropped):
            headline = f"{counted(total, f'{noun} is', f'{noun}s are')} ranked for closure."
        first = listed(review.network.nodes.labels(sites["rank"].dropna().nlargest(3).index))
        sentences.append(f"For a cut of any size, close from the highest rank down: first {first}.")
    if review.costs is not None:
        costs = review.network.in_rows(review.costs)
        facts |= {"cost_kept": costs[kept.index].sum(), "cost_saved": costs[dropped.index].sum()}
        within = "" if budget is None else f" of the budget of {_amount(budget)}"
        sentences.append(
            f"Those kept cost {_amount(facts['cost_kept'])}{within}, and {_amount(facts['cost_saved'])} is saved."
        )
    if "rmse" in sites and dropped["rmse"].notna().any():
        facts |= {f"median_{name}": dropped[name].median() for name in ("rmse", "maxima_bias", "maxima_bias_pct")}
        sentences.append(_loss(review, facts))
    if len(dropped):
        sentences += [_baselines(review, skill), *_worst(review, sites, worst), _substitutes(noun, kept)]
    return Finding(headline, sentences, facts=facts)


def held_out_times(review: Review) -> str:
    """The times that the tests are scored on."""
    records = review.network.records
    assert records is not None
    labels = label_times(records.series.index)
    return f"{labels[held_out_from(records)]} to {labels[-1]}"


def _amount(money: float) -> str:
    return f"{money:,.0f}" if money >= 1000 else f"{money:.4g}"


def _loss(review: Review, facts: dict[str, Any]) -> str:
    assert review.network.records is not None
    maxima = "yearly maxima" if review.network.records.seasonal else f"maxima over {SPELL} times"
    bias, share = facts["median_maxima_bias"], facts["median_maxima_bias_pct"]
    size = number(abs(bias)) if np.isnan(share) else f"{abs(share):.1f}%"
    return (
        f"Estimated from the kept gauges over {held_out_times(review)}, a dropped gauge's values are typically off by "
        f"{number(facts['median_rmse'])} in the measured units, and its {maxima} come out {size} "
        f"{'low' if bias < 0 else 'high'}."
    )


def _baselines(review: Review, skill: pd.Series) -> str:
    if np.isnan(skill["chosen"]):
        return f"No dropped {review.network.noun} could be scored."
    form = ".3g" if review.network.records is None else ".3f"
    others = ""
    if "spread" in skill:
        spread, random = (format(skill[name], form) for name in ("spread", "random"))
        others = f", against {spread} for an evenly spread network and {random} for a random one"
    if review.network.records is None:
        return (
            f"A dropped site's variables are a mean distance of {skill['chosen']:{form}} from its kept site's{others}."
        )
    return (
        f"Chosen without the last third of the times, such a network has a held-out correlation of "
        f"{skill['chosen']:{form}} with the gauges that it drops{others}."
    )


def _worst(review: Review, sites: pd.DataFrame, worst: pd.DataFrame) -> list[str]:
    if not len(worst):
        return []
    row = worst.iloc[0]
    if "correlation" in row:
        how = f"with a correlation of {row['correlation']:.3f} with"
    else:
        how = f"at a distance of {row['distance']:.3g} from"
    serving = sites.index[(sites["cluster"] == row["cluster"]) & sites["representative"]][0]
    site, kept = review.network.nodes.labels([worst.index[0], serving])
    return [f"The worst served is {site}, {how} its kept {review.network.noun}, {kept}."]


def _substitutes(noun: str, kept: pd.DataFrame) -> str:
    count = int(kept["substitute"].notna().sum())
    if count == len(kept):
        return f"Every kept {noun} has a substitute, should it be lost."
    some = counted(count, f"kept {noun} has", f"kept {noun}s have")
    return f"{some} a substitute; for the other {len(kept) - count:,}, no {noun} in the cluster could take over."
