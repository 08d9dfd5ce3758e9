"""The table of sites: what becomes of each, and how well it is then served."""

import numpy as np
import pandas as pd

from spatialclust.arrays import Floats, Ints
from spatialclust.regions.colours import GREY, INK
from spatialclust.tasks.sites.choice import Chooser
from spatialclust.tasks.sites.correlations import paired
from spatialclust.tasks.sites.losses import losses
from spatialclust.tasks.sites.trial import held_out_from

_SHADES = ("#800026", "#e31a1c", "#fd8d3c", "#fed976")  # from the worst served to the best
_GRADES = ("worst quarter", "below the median", "above the median", "best quarter")
SERVED_COLOURS = {"kept": INK, **dict(zip(_GRADES, _SHADES, strict=True)), "closed": GREY, "no record": "#dddddd"}


def site_columns(chooser: Chooser, scores: Floats | None, labels: Ints, kept: Ints, spares: Ints) -> pd.DataFrame:
    """What a selection adds to a clustering's columns, in the order of the input's rows."""
    network, sites = chooser.review.network, np.arange(len(labels))
    is_kept = np.isin(sites, kept)
    table = pd.DataFrame({"status": np.where(is_kept, "kept", network.statuses("dropped"))})
    if chooser.review.ranked:
        ranked = chooser.ranking[(network.working | is_kept)[chooser.ranking]]
        table["rank"] = pd.Series(np.arange(1, len(ranked) + 1), ranked, dtype="Int64")
    table["substitute"] = network.names(spares).convert_dtypes().where(spares >= 0).set_axis(kept)
    known = sites[network.recorded]
    if network.records is None or scores is None:
        table["distance"] = pd.Series(chooser.job.space.between(known, kept[labels[known]]), known)
        likeness = -table["distance"]
    else:
        likeness = table["correlation"] = pd.Series(paired(scores, known, kept[labels[known]]), known)
        cut, dropped = held_out_from(network.records), sites[network.working & ~is_kept]
        table = table.join(losses(network, network.records.anomalies(cut), cut, kept, dropped))
    shares = likeness[table["status"] == "dropped"].rank(pct=True)
    grades = pd.cut(shares, np.linspace(0, 1, 5), labels=_GRADES).astype("str")
    table["served"] = table["status"].mask(table["status"] == "dropped", grades)
    return table.set_axis(network.order).reindex(range(len(network.nodes)))
