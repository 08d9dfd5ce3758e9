"""An interpolation in a reader's words."""

from __future__ import annotations

from collections.abc import Sequence

import pandas as pd
from scipy.special import bdtr

from spatialclust.contract.model import Verdict
from spatialclust.errors import listed, number
from spatialclust.tasks.interpolate.model.chain import Model
from spatialclust.tasks.interpolate.validation import Validation

_BEARINGS = ("north to south", "north-east to south-west", "east to west", "north-west to south-east")
_FAIR_COVER = 0.92
_UNLIKELY = 0.01


def choice(validation: Validation) -> str:
    """Which model won, and by how much."""
    winner, scores = validation.candidates[validation.winner], validation.scores.mean(axis=1)
    if winner.margin is not None:
        gain = 1 - scores[validation.winner] / scores[validation.plain]
        return f"Working by {winner.name} scored {gain:.1%} better than the best model without them, so it was used."
    regions = any(candidate.margin is not None for candidate in validation.candidates)
    tried = "Regions did not clearly help, so none were used." if regions else "No regions were tried."
    if winner.name == "global":
        return f"The errors are of much the same size everywhere. {tried}"
    return f"The uncertainty follows the size of the errors nearby. {tried}"


def covariates_used(model: Model, names: Sequence[str]) -> list[str]:
    """Which covariates helped, and which did not."""
    used = [name for position, name in enumerate(names) if position in model.whole.drift.covariates]
    unused = [name for name in names if name not in used]
    sentences = [f"The estimates also draw on {listed(used)}."] if used else []
    if unused:
        sentences.append(
            f"Knowing {listed(unused)} did not help, so {'they were' if unused[1:] else 'it was'} left out."
        )
    return sentences


def steps(model: Model, value: str, method: str) -> list[str]:
    """What was done to the values."""
    transform, variogram = model.whole.transform, model.whole.fit.variogram
    what = f"{value} + {number(transform.shift)}" if transform.shift else value
    what = what if transform.power == 1 else f"the {transform.name} of {what}"
    sentences = [f"Kriged {what}." if method == "kriging" else f"Weighted {what} by inverse distance."]
    if variogram.ratio < 1 and not model.parts:
        way = _BEARINGS[round(variogram.bearing / 45) % 4]
        sentences.append(f"Values stay alike {1 / variogram.ratio:.1f} times as far from {way} as across that.")
    return sentences


def verdict(validation: Validation, calibration: pd.DataFrame) -> Verdict:
    """Whether the intervals held, overall and in each part. A part fails only if chance cannot explain its misses."""
    overall = f"The 95% intervals held {validation.covered[validation.winner].mean():.0%} of the held-out values"
    counts, cover = calibration["locations"], calibration["covered"]
    short = calibration[bdtr((cover * counts).round(), counts, _FAIR_COVER) < _UNLIKELY]
    if len(short):
        worst = short.loc[short["covered"].idxmin()]
        return Verdict(
            f'{overall}, but only {worst["covered"]:.0%} for "{worst["part"]}": they are too narrow there.', False
        )
    return Verdict(f"{overall}, and no part of the map had more misses than chance explains.", True)
