"""The users' jobs: how well chosen sites and interpolated values do on held-out data, and how fast a grid is made."""

from pathlib import Path

import numpy as np
import pandas as pd
from pykrige.ok import OrdinaryKriging
from scipy.sparse.csgraph import connected_components

import spatialclust as sc
from benchmarks.harness import Row, faster, field, planted, timed

SITE_TARGETS = {25: (0.545, 0.58), 50: (0.622, 0.66), 100: (0.675, 0.71)}
FIELDS = {
    "meuse": (["zinc", "cadmium", "copper", "lead"], {"x": "x", "y": "y"}),
    "jura": (["Cd", "Co", "Cr", "Cu", "Ni", "Pb", "Zn"], {"x": "Xloc", "y": "Yloc"}),
    "us_rain_normals": (["p_jan", "p_apr", "p_jul", "p_oct"], {"x": "lon", "y": "lat"}),
}
SAMPLE = 50_000  # cells that PyKrige is timed on


def run(data: Path | None) -> list[Row]:
    """Every row. Those on public data need their folder."""
    real = [*sites(data), *real_fields(data), *zones(data)] if data else []
    return [*real, *steps(), *grid()]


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


def held_out_errors(table: pd.DataFrame, value: str, axes: dict[str, str], **options: str) -> np.ndarray:
    """RMSE over ten outer folds: of the whole job, of its global kriging, and of PyKrige's (spherical)."""
    fold, errors = np.random.default_rng(1).permutation(len(table)) % 10, []
    kind = "geographic" if axes["x"] == "lon" else "euclidean"
    for known, unknown in ((table[fold != number], table[fold == number]) for number in range(10)):
        at = unknown.drop(columns=value)
        ours = [sc.interpolate(known, value, at=at, **axes, **more).prediction for more in (options, {"k": 1})]
        peer = OrdinaryKriging(known[axes["x"]], known[axes["y"]], known[value], "spherical", coordinates_type=kind)
        theirs = peer.execute("points", at[axes["x"]].astype(float), at[axes["y"]].astype(float))[0]
        errors.append(np.array([*ours, theirs]) - unknown[value].to_numpy())
    return np.sqrt((np.hstack(errors) ** 2).mean(axis=1))


def real_fields(data: Path) -> list[Row]:
    """The default's error against global kriging's."""
    rows = []
    for name, (values, axes) in FIELDS.items():
        table = pd.read_csv(data / f"stations/{name}.csv")
        errors = np.array([held_out_errors(table, value, axes) for value in values])
        own, peer = (errors[:, 0] / errors[:, 1:].T).tolist()
        measured = (
            f"{min(own):.3f}-{max(own):.3f} of our global kriging's; {min(peer):.3f}-{max(peer):.3f} of PyKrige's"
        )
        rows.append(
            Row(f"{name}, {len(values)} values: held-out RMSE", measured, "at most 1.02", max(own + peer) <= 1.02)
        )
    return rows


def zones(data: Path) -> list[Row]:
    """Meuse's zinc, by flooding frequency."""
    zoned, *others = held_out_errors(
        pd.read_csv(data / "stations/meuse.csv"), "zinc", FIELDS["meuse"][1], zones="ffreq"
    )
    peers = zip(("our global kriging's", "PyKrige's"), zoned / np.array(others), strict=True)
    return [
        Row("Meuse zinc by ffreq: held-out RMSE", f"{ratio:.3f} of {peer}", "0.8", ratio <= 0.8)
        for peer, ratio in peers
    ]


def steps() -> list[Row]:
    """Six planted regions with means from N(0, 1), sampled at 1,500 points and scored at 3,000 others."""
    rows = []
    for noise in (0.1, 0.3, 0.7):
        ratios, used = [], 0
        for seed in range(8):
            xy, values, _ = planted(4_500, 6, noise, seed, d=1)
            known = pd.DataFrame({"x": xy[:1_500, 0], "y": xy[:1_500, 1], "v": values[:1_500, 0]})
            results = [sc.interpolate(known, "v", at=xy[1_500:], k=k) for k in (None, 1)]
            ratios.append(np.divide(*(np.linalg.norm(result.prediction - values[1_500:, 0]) for result in results)))
            used += results[0].model != "global"
        measured = f"{np.mean(ratios):.3f} of global kriging's (worst {max(ratios):.3f}); regions used in {used} of 8"
        rows.append(Row(f"A field with steps, noise {noise}: held-out RMSE", measured))
    return rows


def grid() -> list[Row]:
    """The whole job, cross-validation included. PyKrige fits its variogram, and runs its compiled window."""
    xy, values = field(5_000, d=1)
    table = pd.DataFrame({"x": xy[:, 0], "y": xy[:, 1], "v": values[:, 0]})
    ours, result = timed(lambda: sc.interpolate(table, "v", cell=100))
    x, y = result.targets.centres()[np.random.default_rng(0).choice(result.prediction.size, SAMPLE, replace=False)].T
    setup, peer = timed(lambda: OrdinaryKriging(*xy.T, values[:, 0], "exponential"), 1)
    rows = []
    for window in (64, 32):
        few, many = (
            timed(
                lambda n=n, window=window: peer.execute("points", x[:n], y[:n], backend="C", n_closest_points=window)
            )[0]
            for n in (100, SAMPLE)
        )
        theirs = setup + few + (many - few) * result.prediction.size / SAMPLE
        work = f"{result.prediction.size:,} cells from 5,000 nodes, with 64 neighbours"
        rows.append(faster(work, ours, f"PyKrige's window of {window}", theirs, 5, f", scaled from {SAMPLE:,} cells"))
    return rows
