import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

import spatialclust as sc
from tests.tasks.interpolate.fields import hills, simulated, survey


def covered(result, truth):
    return (result.lower <= truth) & (truth <= result.upper)


def test_inverse_distance_by_its_definition():
    table, targets = survey(10, step=99), survey(5, 1)[["x", "y"]].to_numpy()
    weights = cdist(targets, table[["x", "y"]]) ** -2.0
    found = sc.interpolate(table, "v", at=targets, method="idw").prediction
    assert found == pytest.approx(weights @ table["v"].to_numpy() / weights.sum(axis=1))


@pytest.mark.parametrize("method", ["kriging", "idw"])
def test_nodes_keep_their_values_and_uncertainty_is_honest(method):
    known, unknown = survey(300, noise=2), survey(500, 1, noise=2)
    result = sc.interpolate(known, "v", at=pd.concat([known, unknown]), method=method, k=1)
    assert result.prediction[:300] == pytest.approx(known["v"].to_numpy())
    assert result.uncertainty[:300].max() < 1e-4
    assert np.std((result.prediction[300:] - unknown["v"]) / result.uncertainty[300:]) == pytest.approx(1, abs=0.2)


def test_intervals_are_true_where_the_field_is_calm_and_where_it_is_rough():
    table = survey(2400)
    roughness = 1 + 9 / (1 + np.exp((500 - table["x"]) / 60))
    table["v"] = roughness * simulated(table[["x", "y"]], 60, 0.1, 0)
    known, unknown = table[:700], table[700:]
    result = sc.interpolate(known, "v", at=unknown, k=1)
    assert result.model == "local"
    assert covered(result, unknown["v"]).groupby(unknown["x"] // 250).mean().between(0.9, 0.985).all()
    parts = result.tables["calibration"].frame.set_index("part")
    assert parts.loc["far east, north", "stated"] > 4 * parts.loc["far west, north", "stated"]
    assert result.finding.verdicts[0].passed


def test_intervals_follow_a_skewed_value_and_log_forces_the_transform():
    table = survey(900)
    table["v"] = np.exp(1.2 * simulated(table[["x", "y"]], 200, 0.1, 0))
    known, unknown = table[:300], table[300:]
    result = sc.interpolate(known, "v", at=unknown, k=1)
    assert (result.lower > 0).all()
    assert (result.upper - result.prediction > result.prediction - result.lower).mean() > 0.95
    below = (unknown["v"].to_numpy() < result.quantiles([0.1, 0.5, 0.9])).mean(axis=1)
    assert below == pytest.approx([0.1, 0.5, 0.9], abs=0.06)
    assert result.quantiles(0.025) == pytest.approx(result.lower)
    with pytest.raises(sc.InputError, match="between 0 and 1"):
        result.quantiles([5, 95])
    for data, log, name in ((known, False, "none"), (survey(40), True, "logarithm"), (survey(40), "V", "logarithm")):
        assert sc.interpolate(data, "v", at=[[5, 5]], log=log, k=1).finding.facts["transform"] == name


def test_dry_gauges_are_neither_refused_nor_forecast_below_zero():
    table = survey(200, noise=2).assign(v=lambda t: np.maximum(t["v"] - 52, 0) ** 2)
    for log in (None, True):
        result = sc.interpolate(table, "v", cell=50, log=log, k=1)
        assert np.nanmin([result.lower, result.prediction]) >= 0
        assert result.finding.facts["covered"] > 0.9


@pytest.mark.parametrize(
    "options", [{"k": [2, 5]}, {"k": 3, "variables": ["v", "w"]}, {"zones": "zone", "covariates": ["h"]}]
)
def test_no_held_out_value_reaches_the_transform_the_regions_or_any_model(options):
    table = survey(60, step=90).assign(w=lambda t: t["v"] ** 2, zone=lambda t: t["x"] > 500, h=lambda t: t["y"] ** 2)
    table = pd.concat([table, table[:30]], ignore_index=True)  # a twin must be held out too
    before = sc.interpolate(table, "v", at=table, **options).held_out
    first = before["fold"] == 0
    table.loc[table["x"].isin(before["x"][first]), ["v", "w"]] -= 500
    after = sc.interpolate(table, "v", at=table, **options).held_out
    models = before.columns[4:]
    assert len(models) > 3
    assert (after["observed"][first] < 0).all()
    pd.testing.assert_frame_equal(after.loc[first, models], before.loc[first, models], check_exact=True)
    assert (after.loc[~first, models] != before.loc[~first, models]).any().all()


def test_every_location_is_held_out_and_the_seed_does_not_move_the_error():
    first, second = (sc.interpolate(survey(500), "v", at=[[5, 5]], k=1, seed=seed) for seed in (0, 1))
    assert len(first.held_out) == 500
    pd.testing.assert_frame_equal(first.table, second.table)


def test_regions_are_used_on_steps_and_not_on_a_smooth_field():
    assert "regions" not in sc.interpolate(survey(), "v", at=[[5, 5]]).model
    known, unknown = (survey(n, n, noise=8, step=40) for n in (1500, 2000))
    regional, plain = (sc.interpolate(known, "v", at=unknown, k=k) for k in (2, 1))
    assert regional.model == "2 regions"
    assert np.std(regional.prediction - unknown["v"]) < np.std(plain.prediction - unknown["v"])
    assert regional.tables["variograms"].frame["region"].tolist() == ["region 0", "region 1"]
    assert all(regional.plot(kind).figure.axes[-1].collections for kind in ("regions", "variogram"))


def test_covariates_are_used_where_they_help():
    known, unknown = (
        survey(200, seed).assign(
            height=lambda t: hills(t["x"], t["y"]),
            rock=lambda t: np.where(t["x"] % 2 < 1, "chalk", "clay"),
            junk=np.random.default_rng(seed + 9).random(200),
            v=lambda t: t["v"] + t["height"] / 10 + 5 * (t["rock"] == "clay"),
        )
        for seed in (0, 1)
    )
    known.loc[0, "junk"], unknown.loc[0, "height"] = np.nan, np.nan
    result = sc.interpolate(known, "v", at=unknown, covariates=["height", "rock", "junk"], k=1)
    drift = result.tables["drift"].frame.set_index("covariate")
    assert drift.index.tolist() == ["height", "rock"]
    assert drift.loc["height", "slope"] == pytest.approx(0.1, rel=0.05)
    assert np.std((result.prediction - unknown["v"])[1:]) < 0.7
    assert result.uncertainty[0] > 5 * result.uncertainty[1:].mean()
    assert "Knowing junk did not help" in result.finding
    assert all(words in " ".join(result.notes) for words in ('Took "junk"', "no covariates for 1 point"))


def test_the_antimeridian_is_no_barrier():
    table = survey(80).assign(lon=lambda t: t["x"] / 100 - 5, lat=lambda t: 60 + t["y"] / 200)[["lon", "lat", "v"]]
    across = table.assign(lon=table["lon"] % 360 - 180)
    here, there = (sc.interpolate(nodes[:70], "v", at=nodes[70:], k=1) for nodes in (table, across))
    assert there.prediction == pytest.approx(here.prediction, abs=0.1)
    assert here.prediction == pytest.approx(table["v"][70:].to_numpy(), abs=2.5)
    assert sc.interpolate(across, "v", cell="50 km", k=1).prediction.shape[1] < 15


def test_repeats_gaps_codes_and_row_order():
    table = survey(60)
    messy = pd.concat(
        [table.assign(v=table["v"] + 1), table.assign(v=table["v"] - 1), survey(2, 1).assign(v=[np.nan, -9999])]
    )
    at = pd.DataFrame({"x": [100, np.nan], "y": [200, 1]})
    clean, result = (sc.interpolate(nodes, "v", at=at) for nodes in (table, messy.sample(frac=1, random_state=0)))
    assert result.prediction == pytest.approx(clean.prediction, nan_ok=True)
    assert np.isnan(result.prediction).tolist() == [False, True]
    assert all(words in " ".join(result.notes) for words in ("Left out 2 rows", "Averaged 60 values", "1 target"))


def test_a_row_for_each_station_and_time_gives_the_stations_means():
    table = survey(40).assign(id=[f"G{row}" for row in range(40)])
    months = pd.concat([table.assign(date=f"2020-0{month}-01", v=table["v"] + month - 2) for month in (1, 2, 3)])
    means, result = (sc.interpolate(nodes, "v", at=[[500, 500]], k=1) for nodes in (table, months))
    assert result.prediction == pytest.approx(means.prediction)
    assert "Averaged 80 values" in " ".join(result.notes)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("method", ["kriging", "idw"])
def test_constant_collinear_nearly_coincident_and_few_nodes(method):
    line = pd.DataFrame({"x": [*range(45), 3 + 1e-11], "y": 0.0})
    assert sc.interpolate(line.assign(v=7), "v", at=line + 0.3, method=method).prediction == pytest.approx(7)
    found = sc.interpolate(line.assign(v=line["x"]), "v", at=[[10.5, 0]], method=method)
    assert found.prediction == pytest.approx(10.5, abs=0.05)
    for table in (survey(4), line.assign(v=1.0 * (line["x"] == 9))):
        found = sc.interpolate(table, "v", at=table[["x", "y"]] + 0.3, method=method)
        assert np.isfinite([found.prediction, found.uncertainty, found.lower, found.upper]).all()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({}, "where to predict"),
        ({"cell": 5, "at": [[1, 1]]}, "one way only"),
        ({"cell": 0.001}, "the limit is"),
        ({"cell": "50 m"}, "no CRS"),
        ({"cell": "1 deg"}, "no CRS"),
        ({"cell": 50, "k": 0}, "k must be"),
        ({"cell": 50, "method": "spline"}, "Choose from"),
        ({"cell": 50, "zones": "v"}, "zone_map"),
        ({"cell": 50, "covariates": "v"}, "its own covariate"),
        ({"cell": 50, "covariates": "w"}, "known at the targets"),
        ({"cell": 50, "covariates": ["dem.tif"]}, "no file"),
        ({"cell": 50, "covariates": [np.ones(30)]}, "not a ndarray"),
        ({"cell": 50, "categories": "soil"}, "no column"),
        ({"cell": 50, "log": True}, "negative value"),
        ({"cell": 50, "log": "w"}, "neither the value nor"),
        ({"at": [[4e5, 9e4]]}, "anywhere near"),
        ({"at": pd.DataFrame({"lon": [1.0], "lat": [50.0]})}, "cannot be matched"),
    ],
)
def test_bad_options(options, words):
    with pytest.raises(sc.InputError, match=words):
        sc.interpolate(survey(30).assign(v=lambda t: t["v"] - 50, w=range(30)), "v", **options)


def test_a_slope_does_not_run_on_far_past_the_data():
    table = pd.DataFrame([(x, y, 30 + x) for x in range(11) for y in range(5)], columns=["x", "y", "v"])
    result = sc.interpolate(table, "v", at=[(-6, 2), (16, 2)], k=1)
    assert result.prediction.tolist() == [29, 41]
    assert "say little about 2 points" in result.run.warnings[0]


def test_no_hot_spot_is_invented_across_the_meuse(public_data):
    for reach in (None, "inf"):
        zinc = sc.interpolate(public_data / "stations/meuse.csv", "zinc", cell=40, reach=reach, k=1).prediction
        assert np.mean(zinc[~np.isnan(zinc)] > 1500) < 0.02  # 4% of the samples are
