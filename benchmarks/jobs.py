"""The users' jobs: how well chosen sites do on held-out data."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components

import spatialclust as sc
from benchmarks.harness import Row

SITE_TARGETS = {25: (0.545, 0.58), 50: (0.622, 0.66), 100: (0.675, 0.71)}


def run(data: Path | None) -> list[Row]:
    """Every row. Those on public data need their folder."""
    return sites(data) if data else []


def sites(data: Path) -> list[Row]:
    """Chosen on 1960-1999 alone, and scored here on 2000-2019."""
    series = pd.read_csv(data / "stations/us_rain_monthly.csv", index_col=0, parse_dates=True)
    early, late = series[:"1999"], series["2000":]
    months = early.groupby(early.index.month)
    mean, spread = (table.loc[late.index.month].to_numpy() for table in (months.mean(), months.std()))

    def anomalies(values: pd.DataFrame) -> pd.DataFrame:
        return (values.reindex(columns=series.columns) - mean) / np.where(spread > 0, spread, np.inf)

    rows, observed = [], anomalies(late)
    for k, targets in SITE_TARGETS.items():
        result = sc.select_sites(data / "stations/us_rain_normals.csv", k, series=early)
        dropped = result.sites[~result.sites["representative"]]
        stand_ins = observed[dropped["represented_by"]].set_axis(dropped["site"], axis=1)
        estimates = anomalies(result.estimate(late[result.kept["site"]]))
        own, estimated = (observed.corrwith(other).mean() for other in (stand_ins, estimates))
        inside = result.graph.edges[np.equal(*result.labels[result.graph.edges].T)]
        pieces = connected_components(sc.Graph.from_edges(len(result.labels), inside).to_sparse())[0]
        measured = f"{own:.4f}, in {pieces} connected pieces"
        rows.append(
            Row(
                f"{k} US rain gauges: held-out correlation",
                measured,
                f"{targets[0]}",
                own >= targets[0] and pieces == k,
            )
        )
        rows.append(
            Row(f"{k} US rain gauges: estimated series", f"{estimated:.4f}", f"{targets[1]}", estimated >= targets[1])
        )
    return rows
