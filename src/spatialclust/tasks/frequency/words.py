"""What the tests of regions say, in plain words."""

import pandas as pd

from spatialclust.contract.model import Verdict
from spatialclust.errors import counted, listed
from spatialclust.tasks.frequency.distributions import DISTRIBUTIONS
from spatialclust.tasks.frequency.regions import VERDICTS

GOOD_FIT = 1.64  # the largest |Z| of a distribution that fits
Z_COLUMNS = [f"Z_{name}" for name in DISTRIBUTIONS]
_UNTESTED = "too small to test"


def tally(regions: pd.DataFrame) -> str:
    """How many regions got each verdict."""
    verdicts = regions["verdict"].fillna(_UNTESTED)
    if len(regions) > 1:
        counts = [f"{(verdicts == word).sum():,} {word}" for word in (*VERDICTS, _UNTESTED) if (verdicts == word).any()]
        return f"Of {counted(len(regions), 'region')}: {', '.join(counts)}."
    h1 = "" if verdicts.iloc[0] == _UNTESTED else f" (H1 = {regions['H1'].iloc[0]:.2f})"
    return f"The region is {verdicts.iloc[0]}{h1}."


def verdicts(sites: pd.DataFrame, regions: pd.DataFrame) -> list[Verdict]:
    """On heterogeneity, with what to try; on discordancy; and on the fit of the distributions."""
    found = []
    if len(mixed := regions[regions["verdict"] == VERDICTS[2]]):
        remedy = (
            "Check the records of any discordant sites. Then try smaller regions, formed from descriptors such as "
            "area, rainfall and soils, and never from the L-moments themselves."
        )
        found.append(Verdict(f"The sites of {_named(mixed, regions)} do not share one growth curve. {remedy}", False))
    tested, odd = int(sites["discordancy"].notna().sum()), sites[sites["discordant"]]
    if len(odd):
        names = listed(odd.sort_values("discordancy", ascending=False)["site"], 5)
        found.append(Verdict(f"{counted(len(odd), 'site is', 'sites are')} discordant: {names}.", False))
    elif tested:
        among = "" if tested == len(sites) else f", of the {tested:,} that could be tested"
        found.append(Verdict(f"No site is discordant{among}.", True))
    if len(unfit := regions[regions[Z_COLUMNS].abs().min(axis=1) > GOOD_FIT]):
        found.append(Verdict(f"None of the five distributions fits {_named(unfit, regions)}.", False))
    return found


def _named(some: pd.DataFrame, regions: pd.DataFrame) -> str:
    if len(regions) == 1:
        return "the region"
    return f"{'region' if len(some) == 1 else 'regions'} {listed(some['region'])}"
