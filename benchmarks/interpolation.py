"""Interpolation on defaults: its held-out errors and intervals, and its speed beside gstat's.

gstat is run if `Rscript` is on the path, or is named by SPATIALCLUST_RSCRIPT, and has the packages gstat and sp.
"""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
import rasterio

import spatialclust as sc
from benchmarks.harness import Row, faster, field, planted, seconds

LEVELS = (np.arange(100) + 0.5) / 100
AXES = {
    "meuse": {"x": "x", "y": "y"},
    "jura": {"x": "Xloc", "y": "Yloc"},
    "us_rain_normals": {"x": "lon", "y": "lat"},
    "swiss_rain": {"x": "X", "y": "Y"},
}
# The RMSE of version 0.1.0, which used ordinary kriging, on the same folds.
EARLIER = {
    "meuse": {"zinc": 228.32, "cadmium": 2.4696, "copper": 14.659, "lead": 77.467},
    "jura": {"Cd": 0.75345, "Co": 2.0741, "Cr": 8.2359, "Cu": 20.021, "Ni": 5.2909, "Pb": 28.195, "Zn": 24.679},
    "us_rain_normals": {"p_jan": 19.888, "p_apr": 12.470, "p_jul": 10.686, "p_oct": 12.096},
}
EARLIER_BY_ZONES = 196.72
EARLIER_ON_STEPS = {0.1: 0.21980, 0.3: 0.36865, 0.7: 0.74790}
# gstat 2.1.6, tuned by hand.
JURA = {"Cu": (["Pb", "Ni", "Zn"], 6.98), "Pb": (["Cu", "Ni", "Zn"], 9.92), "Cd": (["Ni", "Zn"], 0.478)}
SWISS = 52.9
SAMPLE = 50_000  # cells that gstat is timed on

OURS = """
import sys, time, psutil, threading, spatialclust as sc
folder, process, peak = sys.argv[1], psutil.Process(), [0]
def watch():
    while True:
        peak[0] = max(peak[0], process.memory_info().rss)
        time.sleep(0.01)
threading.Thread(target=watch, daemon=True).start()
sc.interpolate(f"{folder}/few.csv", "v", cell=5000).prediction  # loads the compiled code
start = time.perf_counter()
result = sc.interpolate(f"{folder}/nodes.csv", "v", like=f"{folder}/dem.tif", covariates=[f"{folder}/dem.tif"])
bands = result.prediction, result.uncertainty, result.lower, result.upper
print(time.perf_counter() - start, peak[0], (result.prediction == result.prediction).sum())
"""
GSTAT = """
suppressMessages({library(gstat); library(sp)})
nodes <- read.csv("nodes.csv"); cells <- read.csv("cells.csv")
coordinates(nodes) <- ~x + y; coordinates(cells) <- ~x + y
fit <- system.time(model <- suppressWarnings(fit.variogram(variogram(v ~ dem, nodes), vgm(0.5, "Exp", 2e4, 0.1))))
run <- system.time(krige(v ~ dem, nodes, cells, model, nmax = 64, debug.level = 0))
cat(fit[["elapsed"]], run[["elapsed"]])
"""


def run(data: Path | None) -> Iterator[Row]:
    """Every row. Those on public data need their folder."""
    if data:
        for rows in (us_rain, meuse, against_gstat, against_earlier):
            yield from rows(data)
    yield from steps()
    yield from speed()


def read(data: Path, name: str) -> pd.DataFrame:
    """One of the public tables."""
    return pd.read_csv(data / f"stations/{name}.csv")


def scored(known: pd.DataFrame, unknown: pd.DataFrame, value: str, **options: Any) -> pd.DataFrame:
    """For each unknown row: the prediction, its error and CRPS, whether the interval held, and the model's name."""
    result, truth = sc.interpolate(known, value, at=unknown.drop(columns=value), **options), unknown[value].to_numpy()
    misses = truth - result.quantiles(LEVELS)
    columns = {
        "prediction": result.prediction,
        "error": result.prediction - truth,
        "crps": 2 * (misses * (LEVELS[:, None] - (misses < 0))).mean(axis=0),
        "covered": (result.lower <= truth) & (truth <= result.upper),
        "model": result.model,
    }
    return pd.DataFrame(columns, index=unknown.index)


def held_out(table: pd.DataFrame, value: str, folds: int, **options: Any) -> pd.DataFrame:
    """The whole job, its choice of model included, on random outer folds."""
    fold = np.random.default_rng(1).permutation(len(table)) % folds
    parts = [scored(table[fold != number], table[fold == number], value, **options) for number in range(folds)]
    return pd.concat(parts).sort_index()


def rmse(found: pd.DataFrame) -> float:
    """The root mean square error."""
    return float(np.sqrt((found["error"] ** 2).mean()))


def cover(work: str, found: pd.DataFrame, groups: pd.Series) -> Row:
    """The share within the 95% interval, in each group."""
    shares = found["covered"].groupby(groups).mean()
    return Row(work, ", ".join(f"{share:.1%}" for share in shares), "90-98%", bool(shares.between(0.9, 0.98).all()))


def us_rain(data: Path) -> Iterator[Row]:
    """The sum of the monthly normals."""
    table = read(data, "us_rain_normals")
    table["annual"] = table.filter(like="p_").sum(axis=1)
    for covariates, name, target in ((None, "US annual rain", 51), (["elev_m"], "US annual rain with elevation", 46)):
        found = held_out(table, "annual", 5, covariates=covariates)
        crps = found["crps"].mean()
        yield Row(f"{name}: CRPS", f"{crps:.1f} (RMSE {rmse(found):.0f})", f"at most {target}", crps <= target)
        for bands, groups in (("equal width", pd.cut(table["lon"], 4)), ("equal count", pd.qcut(table["lon"], 4))):
            yield cover(f"{name}: cover from west to east, in bands of {bands}", found, groups)


def meuse(data: Path) -> Iterator[Row]:
    """Zinc is strongly skewed, and highest along the edge of the data."""
    table = read(data, "meuse")
    found = held_out(table, "zinc", 5)
    yield cover("Meuse zinc: cover in each third of the predictions", found, pd.qcut(found["prediction"], 3))
    grid, area = (sc.interpolate(table, "zinc", **where) for where in ({"cell": 40}, {"at": read(data, "meuse_grid")}))
    shares = [np.mean(each[~np.isnan(each)] > 1500) for each in (area.prediction, grid.prediction)]
    yield Row("Meuse zinc above 1,500 ppm", f"{shares[0]:.1%} of the study area, and {shares[1]:.1%} of a 40 m grid")


def against_gstat(data: Path) -> Iterator[Row]:
    """On the published splits."""
    jura, swiss = read(data, "jura"), read(data, "swiss_rain")
    known, unknown = jura[jura["set"] == "prediction"], jura[jura["set"] == "validation"]
    for value, (covariates, target) in JURA.items():
        error = scored(known, unknown, value, covariates=covariates, **AXES["jura"])["error"].abs().mean()
        yield Row(
            f"Jura {value} with {', '.join(covariates)}: MAE", f"{error:.3g}", f"gstat's {target}", error <= target
        )
    error = rmse(
        scored(swiss[swiss["set"] == "given"], swiss[swiss["set"] != "given"], "rainfall", **AXES["swiss_rain"])
    )
    yield Row("Swiss rain: RMSE", f"{error:.3g}", f"gstat's {SWISS}", error <= SWISS)


def against_earlier(data: Path) -> Iterator[Row]:
    """Ten outer folds of each value."""
    for name, earlier in EARLIER.items():
        found = {value: held_out(read(data, name), value, 10, **AXES[name]) for value in earlier}
        ratios = [rmse(found[value]) / error for value, error in earlier.items()]
        used = pd.concat(found.values())["model"].str.contains("regions").mean()
        measured = f"{min(ratios):.3f}-{max(ratios):.3f} of version 0.1.0's; regions used for {used:.0%}"
        yield Row(f"{name}, {len(earlier)} values: RMSE", measured, "at most 1.02", max(ratios) <= 1.02)
    ratio = rmse(held_out(read(data, "meuse"), "zinc", 10, zones="ffreq")) / EARLIER_BY_ZONES
    yield Row("Meuse zinc by flooding zones: RMSE", f"{ratio:.3f} of version 0.1.0's", "at most 1.02", ratio <= 1.02)


def steps() -> Iterator[Row]:
    """Six planted regions with means from N(0, 1), sampled at 1,500 points and scored at 3,000 others. Eight fields."""
    for noise, earlier in EARLIER_ON_STEPS.items():
        runs = []
        for seed in range(8):
            xy, values, _ = planted(4_500, 6, noise, seed, d=1)
            table = pd.DataFrame({"x": xy[:, 0], "y": xy[:, 1], "v": values[:, 0]})
            found, plain = (scored(table[:1_500], table[1_500:], "v", k=k) for k in (None, 1))
            runs.append([rmse(found), found["crps"].mean() / plain["crps"].mean(), "regions" in found["model"].iloc[0]])
        error, crps, used = np.mean(runs, axis=0)
        measured = (
            f"{error / earlier:.3f} of version 0.1.0's; regions used in {used * 8:.0f} of 8, for {crps:.2f} of the CRPS"
        )
        yield Row(f"Fields with steps, noise {noise}: RMSE", measured, "at most 1.02", error <= 1.02 * earlier)


def speed() -> Iterator[Row]:
    """Our whole job, from files and with its cross-validation, against gstat's one fit and its kriging alone."""
    work = "1,000,000 cells from 5,000 nodes, with a covariate and 64 neighbours"
    with TemporaryDirectory() as folder:
        write_inputs(Path(folder))
        printed = subprocess.run(
            [sys.executable, "-c", OURS, folder], check=True, capture_output=True, text=True
        ).stdout
        ours, peak, cells = map(float, printed.split())
        yield Row(f"{work}: memory", f"{peak / 1e6:.0f} MB, in {seconds(ours)}", "under 1 GB", peak < 1e9)
        rscript = os.environ.get("SPATIALCLUST_RSCRIPT") or shutil.which("Rscript")
        done = rscript and subprocess.run([rscript, "-"], input=GSTAT, cwd=folder, capture_output=True, text=True)
    if not done or done.returncode:
        yield Row(work, "not compared, since R with gstat is absent")
        return
    fit, part = map(float, done.stdout.split())
    yield faster(work, ours, "gstat", fit + part * cells / SAMPLE, 10, f", scaled from {SAMPLE:,} cells")


def write_inputs(folder: Path) -> None:
    """Nodes whose value partly follows some hills, the hills as a raster, and a sample of its cells."""

    def hills(x: np.ndarray, y: np.ndarray) -> np.ndarray:
        return 300 + 100 * np.sin(x / 900) * np.sin(y / 1300)

    xy, values = field(5_000, d=1)
    nodes = pd.DataFrame({"x": xy[:, 0], "y": xy[:, 1], "dem": hills(*xy.T), "v": values[:, 0] + hills(*xy.T) / 100})
    nodes.to_csv(folder / "nodes.csv", index=False)
    nodes[:100].to_csv(folder / "few.csv", index=False)
    x, y = np.meshgrid(np.arange(50, 1e5, 100), np.arange(1e5 - 50, 0, -100))
    place = rasterio.Affine(100, 0, 0, 0, -100, 1e5)
    with rasterio.open(folder / "dem.tif", "w", "GTiff", 1000, 1000, 1, transform=place, dtype="float32") as file:
        file.write(hills(x, y), 1)
    cells = pd.DataFrame({"x": x.ravel(), "y": y.ravel(), "dem": hills(x, y).ravel()})
    cells[475_000 : 475_000 + SAMPLE].to_csv(folder / "cells.csv", index=False)  # in row order, as a grid would be
