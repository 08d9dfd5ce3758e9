"""The hydrologist's job: reviewing a network of gauges, adding to it, and estimating design floods by region."""

from __future__ import annotations

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

import spatialclust as sc
from benchmarks.harness import Row, seconds
from spatialclust.tasks.frequency.distributions import DISTRIBUTIONS
from spatialclust.tasks.frequency.lmoments import l_ratios
from spatialclust.tasks.positions import positions

RANKED = (50, 75, 100, 200, 324, 500, 750)


def run(data: Path | None) -> list[Row]:
    """Every row. Those on public data need their folder."""
    if data is None:
        return [*coverage(), *large_network()]
    rain = Rain(data)
    real = [*bad_gauges(rain), *ranking(rain), *budgets(rain), *additions(rain), *cascades(data), *floods(data)]
    return [*real, *coverage(), *large_network()]


class Rain:
    """The US gauges. Networks are chosen on 1960-1999, and scored here on the anomalies of 2000-2019."""

    def __init__(self, data: Path) -> None:
        self.series = pd.read_csv(data / "stations/us_rain_monthly.csv", index_col=0, parse_dates=True)
        self.sites = pd.read_csv(data / "stations/us_rain_normals.csv")[["id", "lon", "lat", "elev_m"]]
        self.series = self.series[self.sites["id"]]
        self.early, late = self.series[:"1999"], self.series["2000":]
        months = self.early.groupby(self.early.index.month)
        mean, spread = (table.loc[late.index.month].to_numpy() for table in (months.mean(), months.std()))
        self.later = np.corrcoef(((late - mean) / np.where(spread > 0, spread, np.inf)).T)

    def select(self, k: int | None = None, **options: object) -> sc.Selection:
        """A choice that has not seen the later years."""
        return sc.select_sites(self.sites, k, series=self.early, **options)

    def skill(self, choice: sc.Selection, kept_too: bool = False) -> float:
        """The mean later correlation of the dropped sites with their representatives."""
        r = self.later[np.arange(len(self.sites)), choice.representatives[choice.labels]]
        return float(np.mean(r if kept_too else np.delete(r, choice.representatives)))


def bad_gauges(rain: Rain) -> list[Row]:
    """Records that stop, the spikes that the file has, and spikes that are planted in it."""
    rng, ids = np.random.default_rng(0), rain.series.columns
    closed, cut_off = rng.choice(ids, 100, replace=False), rain.series.copy()
    cut_off.loc["1990":, closed] = np.nan
    named = int(sc.select_sites(rain.sites, 324, series=cut_off).kept[["site", "substitute"]].isin(closed).sum().sum())
    rows = [Row("100 closed US gauges, k = 324", f"{named} kept or offered as substitutes", "0", named == 0)]

    spikes = (rain.series > 1000) & (rain.series > 3 * rain.series.quantile(0.99))
    planted = pd.DataFrame(False, rain.series.index, ids)
    for site in rng.choice(len(ids), 25, replace=False):
        planted.iloc[rng.integers(len(planted)), site] = True
    cases = {
        "spikes": (spikes, rain.series),
        "a value times ten": (planted, rain.series.mask(planted, 10 * rain.series)),
    }
    for name, (cells, series) in cases.items():
        spoilt = ids[cells.any()]
        kept = [sc.select_sites(rain.sites, 757, series=each).kept["site"] for each in (series, series.mask(cells))]
        counts = [int(each.isin(spoilt).sum()) for each in kept]
        measured = f"{counts[0]} kept, and {counts[1]} once those values are blanked"
        rows.append(Row(f"{len(spoilt)} US gauges with {name}, k = 757", measured, "within 2", np.ptp(counts) <= 2))
    return rows


def ranking(rain: Rain) -> list[Row]:
    """The first k of one order, against the best network of each size."""
    gaps = [rain.skill(rain.select(k, rank=True)) - rain.skill(rain.select(k)) for k in RANKED]
    measured = f"{min(gaps):+.4f} to {max(gaps):+.4f} from the best network's"
    return [Row("The ranking's first 50 to 750: held-out correlation", measured, "-0.01", min(gaps) >= -0.01)]


def budgets(rain: Rain) -> list[Row]:
    """Against the largest network that is chosen without the costs and still fits. A kept site counts as 1."""
    rows, drawn = [], np.random.default_rng(0).lognormal(0, 0.6, len(rain.sites))
    for name, costs in (
        ("random costs", drawn),
        ("costs that rise with height", 1 + rain.sites["elev_m"].clip(0) / 1e3),
    ):
        for share in (0.05, 0.3):
            budget = share * costs.sum()
            ours = sc.select_sites(rain.sites.assign(cost=costs), series=rain.early, cost="cost", budget=budget)
            k = round(1.05 * share * len(costs))
            while np.sum(costs[(blind := rain.select(k)).representatives]) > budget:
                k -= 1 + k // 50
            spent, skills = np.sum(costs[ours.representatives]), [rain.skill(each, True) for each in (ours, blind)]
            measured = f"{skills[0]:.3f} with {ours.k} gauges and {spent / budget:.2%} spent; {skills[1]:.3f} with {k}"
            met = spent <= budget and skills[0] > skills[1]
            rows.append(Row(f"{share:.0%} of the budget, {name}", measured, "beats ignoring the costs", met))
    return rows


def additions(rain: Rain) -> list[Row]:
    """A quarter of the gauges are the network, and the rest candidates. Each is scored by its nearest gauge."""
    points, rows = positions(sc.read_nodes(rain.sites)), []

    def skill(network: np.ndarray) -> float:
        rest = np.setdiff1d(np.arange(len(points)), network)
        return float(rain.later[rest, network[KDTree(points[network]).query(points[rest])[1]]].mean())

    for n in (10, 30, 100):
        gains, beaten = [], []
        for seed in range(100, 105):
            rng = np.random.default_rng(seed)
            known, hidden = np.split(rng.permutation(len(points)), [len(points) // 4])
            gauges, candidates = rain.sites.iloc[known], rain.sites.iloc[hidden]
            new = sc.add_sites(gauges, n, series=rain.early[gauges["id"]], candidates=candidates).sites["id"]
            ours, filled = skill(np.append(known, np.flatnonzero(rain.sites["id"].isin(new)))), known
            for _ in range(n):
                filled = np.append(filled, KDTree(points[filled]).query(points)[0].argmax())
            chance = [skill(np.append(known, rng.choice(hidden, n, replace=False))) for _ in range(100)]
            gains.append((ours - skill(known), skill(filled) - skill(known)))
            beaten.append(np.mean(ours > np.array(chance)))
        ours, gaps = np.mean(gains, axis=0)
        measured = f"{ours:+.3f}, against {gaps:+.3f} for the largest gaps; beats {min(beaten):.0%} of random choices"
        met = min(beaten) >= 0.95 and all(first >= second for first, second in gains)
        rows.append(Row(f"{n} new US gauges, five networks: held-out correlation", measured, "95%, and the gaps", met))
    return rows


def cascades(data: Path) -> list[Row]:
    """Hosking's figures are one run of 500 simulations, so they are compared with the spread of our own runs."""
    published = json.loads((data / "lmoments/cascades_published.json").read_text())
    theirs = pd.Series(
        [*published["H"], *published["Z"].values()], ["H1", "H2", "H3", *(f"Z_{z}" for z in published["Z"])]
    )
    runs = pd.concat(
        sc.homogeneity(data / "lmoments/cascades.csv", seed=seed).regions[theirs.index] for seed in range(30)
    )
    off = ((theirs - runs.mean()) / runs.std()).abs().max()
    return [Row("Cascades: H1, H2, H3 and five Z", f"within {off:.1f} standard errors of Hosking's", "3", off <= 3)]


def floods(data: Path) -> list[Row]:
    """Each catchment with 36 peaks or more is fitted on 18 of them, and scored on the rest in units of its mean."""
    catchments, peaks = (pd.read_csv(data / f"stations/nrfa_{name}.csv") for name in ("catchments", "peaks"))
    peaks = peaks[peaks.groupby("id")["id"].transform("size") >= 36]
    sites = catchments[catchments["id"].isin(peaks["id"])].reset_index(drop=True)
    descriptors = sc.read_nodes(sites, variables=["AREA", "SAAR6190", "BFIHOST", "FARL"], log=["AREA", "SAAR6190"])
    regions = sites.assign(region=sc.cluster(descriptors, 10).labels)
    # The Flood Estimation Handbook's measure of similarity, and its 500 pooled years.
    scaled = np.column_stack([np.log(sites[["AREA", "SAAR6190"]]), sites[["FARL", "FPEXT"]]]) / [1.28, 0.37, 0.05, 0.04]
    pools = np.argsort(cdist(scaled, scaled, w=[3.2, 0.5, 0.1, 0.2]), axis=1)[:, :28]
    means, ratios = peaks.groupby("id")["Flow"].mean(), []
    for seed in range(100, 110):
        fitted = peaks.groupby("id").sample(18, random_state=seed)
        rest, records = peaks.drop(fitted.index), fitted["Flow"].to_numpy().reshape(-1, 18)
        own, index = l_ratios(records), records.mean(axis=1)

        def classic(name: str, ratios: np.ndarray, index: np.ndarray = index) -> np.ndarray:
            return index * DISTRIBUTIONS[name].growth(ratios[:, 0], ratios[:, 1], np.array([0.98]))[:, 0]

        def loss(q50: np.ndarray, rest: pd.DataFrame = rest) -> float:
            error = (rest["Flow"] - rest["id"].map(pd.Series(q50, sites["id"]))) / rest["id"].map(means)
            return float(np.maximum(0.98 * error, -0.02 * error).groupby(rest["id"]).mean().mean())

        ours = [
            sc.frequency(each, series=fitted, return_periods=50).sites["q50"].to_numpy() for each in (regions, sites)
        ]
        pooled = min(loss(classic(name, own[pools].mean(axis=1))) for name in ("glo", "gev"))
        ratios.append(np.array([*map(loss, ours), pooled]) / loss(classic("gev", own)))
    ten, one, pooled = np.mean(ratios, axis=0)
    measured = f"{ten:.3f} of the at-site GEV's in ten regions, {one:.3f} in one; {pooled:.3f} by pooling similar ones"
    return [
        Row("British 50-year floods: held-out quantile loss", measured, "0.95, and pooling", ten <= min(0.95, pooled))
    ]


def coverage() -> list[Row]:
    """150 regions of GEV sites. The true quantiles are SciPy's."""
    rows, rng = [], np.random.default_rng(0)
    kinds = {
        "alike": (12, 30, 0, 0),
        "correlated": (12, 30, 0.5, 0),
        "unlike": (20, 20, 0.2, 0.2),
        "few": (6, 25, 0, 0),
    }
    for name, (count, years, correlation, spread) in kinds.items():
        shared = np.repeat(rng.normal(size=(years, 150)), count, axis=1)
        scores = np.sqrt(correlation) * shared + np.sqrt(1 - correlation) * rng.normal(size=shared.shape)
        truth = stats.genextreme(-0.1, 100, 30 * rng.lognormal(0, spread, shared.shape[1]))
        sites = pd.DataFrame({"id": [f"s{i}" for i in range(150 * count)], "region": np.arange(150).repeat(count)})
        series = pd.DataFrame(
            truth.ppf(stats.norm.cdf(scores)), pd.date_range("1990", periods=years, freq="YS"), sites["id"]
        )
        found = sc.frequency(sites, series=series, return_periods=[10, 100]).sites
        shares = [
            pd.Series(truth.isf(1 / period)).between(found[f"q{period}_lower"], found[f"q{period}_upper"]).mean()
            for period in (10, 100)
        ]
        work, met = f"90% bounds, {count} {name} sites of {years} years", all(0.85 <= share <= 0.95 for share in shares)
        rows.append(Row(work, f"hold {shares[0]:.0%} of 10-year and {shares[1]:.0%} of 100-year values", "85-95%", met))
    return rows


def write_daily(folder: Path, n: int = 5_000, gaps: float = 0.02) -> None:
    """Thirty years of rain with dry days, as sites.csv and daily.parquet."""
    rng, days = np.random.default_rng(0), pd.date_range("1991", "2020-12-31")
    xy = rng.uniform(0, 1e6, (n, 2))
    waves = np.cos(xy @ rng.normal(0, 1e-5, (2, 300)) + rng.uniform(0, 7, 300)).astype(np.float32) / np.sqrt(150)
    weather = rng.standard_normal((len(days), 300), np.float32) @ waves.T
    rain = np.maximum(weather + 0.4 * rng.standard_normal(weather.shape, np.float32), 0) ** 2 * 5
    rain[rng.random(rain.shape, np.float32) < gaps] = np.nan
    sites = pd.DataFrame({"id": [f"g{i}" for i in range(n)], "x": xy[:, 0], "y": xy[:, 1]})
    sites.to_csv(folder / "sites.csv", index=False)
    table = pd.DataFrame(rain.astype(float).round(1), days.rename("date"), sites["id"].tolist())
    table.reset_index().to_parquet(folder / "daily.parquet")


def measured_run(*words: object) -> tuple[float, float]:
    """The seconds and the peak gigabytes of a command, as a small parent process sees them."""
    watcher = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, capture_output=True); "
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    start = time.perf_counter()
    peak = subprocess.run(
        [sys.executable, "-c", watcher, sys.executable, *map(str, words)], check=True, capture_output=True
    )
    return time.perf_counter() - start, int(peak.stdout) * 1024 / 1e9


def large_network() -> list[Row]:
    """The command line from file to file, against reading the same files and correlating them."""
    with tempfile.TemporaryDirectory() as name:
        write_daily(folder := Path(name))
        return time_large_network(folder)


def time_large_network(folder: Path) -> list[Row]:
    """The rows of `large_network`, from its files."""
    sites, series = folder / "sites.csv", folder / "daily.parquet"
    reading = measured_run("-c", f"import spatialclust as sc; sc.read_nodes({str(sites)!r}, series={str(series)!r})")[0]
    values = pd.read_parquet(series).drop(columns="date").fillna(0).to_numpy().T
    start = time.perf_counter()
    np.corrcoef(values)
    correlating, rows = time.perf_counter() - start, []
    del values
    for share in ("10%", "70%"):
        words = ["sites", sites, "--series", series, "-k", share, "-o", folder / "kept.csv", "--overwrite"]
        taken, peak = measured_run("-m", "spatialclust", *words)
        measured = (
            f"{seconds(taken)} and {peak:.2f} GB; corrcoef takes {seconds(correlating)}, reading {seconds(reading)}"
        )
        met = peak < 2 and taken <= 5 * correlating + reading
        rows.append(
            Row(f"Keep {share} of 5,000 daily series of 30 years", measured, "2 GB; 5× corrcoef + reading", met)
        )
    return rows
