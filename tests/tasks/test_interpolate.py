import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import rasterio
import shapely
from scipy.spatial.distance import cdist

import spatialclust as sc
from spatialclust.tasks.interpolate.inverse_distance import inverse_distance
from spatialclust.tasks.interpolate.kriging import krige
from spatialclust.tasks.interpolate.survey import Survey


def smooth(x, y):
    return 50 + 10 * np.sin(x / 200) * np.cos(y / 300)


def survey(n=150, seed=0, noise=0.5, step=0.0):
    x, y, error = np.random.default_rng(seed).uniform([0, 0, -1], [1000, 1000, 1], (n, 3)).T
    return pd.DataFrame({"x": x, "y": y, "v": smooth(x, y) + noise * error + step * (x > 500)})


def textbook_kriging(points, values, targets, variogram):
    n = len(points)
    system = np.block([[variogram(cdist(points, points)) * (1 - np.eye(n)), np.ones((n, 1))], [np.ones(n), 0]])
    sides = np.vstack([variogram(cdist(points, targets)), np.ones(len(targets))])
    weights = np.linalg.solve(system, sides)
    return values @ weights[:n], (weights * sides).sum(axis=0)


@pytest.mark.parametrize(("n", "tolerance"), [(80, 1e-6), (700, 0.1)])
def test_tiles_agree_with_kriging_from_all_the_nodes(n, tolerance):
    table, targets = survey(n), survey(300, 1)[["x", "y"]].to_numpy()
    points, values = table[["x", "y"]].to_numpy(), table["v"].to_numpy()
    known = Survey(points)
    prediction, variance = krige(known, values, targets)
    expected, expected_variance = textbook_kriging(points, values, targets, known.likelihood.fit(values))
    assert np.sqrt(np.mean((prediction - expected) ** 2 / expected_variance)) < tolerance
    assert variance == pytest.approx(expected_variance, rel=tolerance)
    assert krige(known, values, np.vstack([targets[:5], [9e3, 9e3]]))[0][:5] == pytest.approx(prediction[:5])


def test_the_variogram_of_a_simulated_field_is_recovered():
    rng = np.random.default_rng(0)
    points = rng.uniform(0, 1000, (700, 2))
    values = np.linalg.cholesky(4 * np.exp(-cdist(points, points) / 80) + np.eye(700)) @ rng.normal(size=700)
    lags = np.array([20.0, 50.0, 120.0])
    assert Survey(points).likelihood.fit(values)(lags) == pytest.approx(5 - 4 * np.exp(-lags / 80), rel=0.25)


def test_inverse_distance_by_its_definition():
    table, targets = survey(10), survey(5, 1)[["x", "y"]].to_numpy()
    points, values = table[["x", "y"]].to_numpy(), table["v"].to_numpy()
    weights = cdist(targets, points) ** -2.0
    assert inverse_distance(Survey(points), values, targets)[0] == pytest.approx(weights @ values / weights.sum(axis=1))


@pytest.mark.parametrize("method", ["kriging", "idw"])
def test_nodes_keep_their_values_and_uncertainty_is_honest(method):
    known, unknown = survey(300, noise=2), survey(500, 1, noise=2)
    result = sc.interpolate(known, "v", at=pd.concat([known, unknown]), method=method, k=1)
    assert result.prediction[:300] == pytest.approx(known["v"].to_numpy())
    assert result.uncertainty[:300].max() < 1e-4
    assert np.std((result.prediction[300:] - unknown["v"]) / result.uncertainty[300:]) == pytest.approx(1, abs=0.2)


@pytest.mark.parametrize("options", [{"k": [2, 5]}, {"k": 3, "variables": ["v", "w"]}, {"zones": "zone"}])
def test_no_held_out_value_reaches_the_regions_or_any_model(options):
    table = survey(60, step=30).assign(w=lambda t: t["v"] ** 2, zone=lambda t: t["x"] > 500)
    table = pd.concat([table, table[:30]], ignore_index=True)  # a twin must be held out too
    before = sc.interpolate(table, "v", at=table, **options).held_out
    first = before["fold"] == 0
    table.loc[table["x"].isin(before["x"][first]), ["v", "w"]] += 500
    after = sc.interpolate(table, "v", at=table, **options).held_out
    models = before.columns[4:]
    assert len(models) > 1
    assert (after["observed"][first] > 500).all()
    pd.testing.assert_frame_equal(after.loc[first, models], before.loc[first, models], check_exact=True)
    assert (after.loc[~first, models] != before.loc[~first, models]).any().all()


def test_regions_are_used_on_steps_and_not_on_a_smooth_field():
    assert sc.interpolate(survey(), "v", at=[[5, 5]]).model == "global"
    known, unknown = (survey(n, n, noise=8, step=40) for n in (1500, 2000))
    regional, plain = (sc.interpolate(known, "v", at=unknown, k=k) for k in (2, 1))
    assert regional.model == "2 regions"
    assert np.std(regional.prediction - unknown["v"]) < np.std(plain.prediction - unknown["v"])


def test_known_zones_from_a_column_or_a_map():
    known, unknown = (
        survey(100, seed, step=30).assign(side=lambda t: np.where(t["x"] > 500, "e", "w")) for seed in (0, 1)
    )
    result = sc.interpolate(known, "v", at=unknown, zones="side")
    assert result.model == "zones"
    assert np.std(result.prediction - unknown["v"]) < 2
    halves = gpd.GeoDataFrame({"side": ["w", "e"]}, geometry=shapely.box([0, 500], 0, [500, 1000], 1000))
    mapped = sc.interpolate(known[["x", "y", "v"]], "v", at=unknown[["x", "y"]], zones="side", zone_map=halves)
    assert mapped.prediction == pytest.approx(result.prediction)
    unknown.loc[0, "side"] = "new"
    strange = sc.interpolate(known, "v", at=unknown, zones="side")
    assert strange.prediction[0] == pytest.approx(sc.interpolate(known, "v", at=unknown, k=1).prediction[0])
    assert "global model for 1 target" in " ".join(strange.notes)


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


@pytest.mark.parametrize("method", ["kriging", "idw"])
def test_constant_collinear_and_nearly_coincident_nodes(method):
    line = pd.DataFrame({"x": [*range(30), 3 + 1e-11], "y": 0.0})
    assert sc.interpolate(line.assign(v=7), "v", cell=2, method=method).prediction == pytest.approx(7)
    found = sc.interpolate(line.assign(v=line["x"]), "v", at=[[10.5, 0]], method=method)
    assert found.prediction == pytest.approx(10.5, abs=0.05)


def test_a_geotiff_holds_each_cell_where_it_belongs(tmp_path):
    result = sc.interpolate(survey(), "v", cell="50 m", crs=27700, k=1)
    result.to_file(tmp_path / "v.tif")
    with rasterio.open(tmp_path / "v.tif") as raster:
        assert (raster.crs.to_epsg(), raster.res, raster.descriptions) == (
            27700,
            (50, 50),
            ("prediction", "uncertainty"),
        )
        x, y = np.array([[325, 125], [775, 925]]).T
        assert [cell[0] for cell in raster.sample(zip(x, y, strict=True))] == pytest.approx(smooth(x, y), abs=1)
    with pytest.raises(sc.InputError, match="already exists"):
        result.to_file(tmp_path / "v.tif")
    result.to_file(tmp_path / "v.csv")
    cells = pd.read_csv(tmp_path / "v.csv")
    assert (cells["prediction"] - smooth(cells["x"], cells["y"])).std() < 0.5
    assert all(result.plot(kind).collections for kind in ("map", "uncertainty", "validation"))


def test_targets_in_another_crs_keep_their_own(tmp_path):
    table = survey().assign(x=lambda t: t["x"] + 4e5, y=lambda t: t["y"] + 1e5)
    at = gpd.GeoDataFrame(geometry=gpd.points_from_xy([400_300], [100_400]), crs=27700)
    same, moved = (sc.interpolate(table, "v", at=points, crs=27700, k=1) for points in (at, at.to_crs(4326)))
    assert moved.prediction == pytest.approx(same.prediction, abs=0.01)
    moved.to_file(tmp_path / "at.gpkg")
    assert gpd.read_file(tmp_path / "at.gpkg").crs.to_epsg() == 4326
    assert len(moved.plot().collections[0].get_offsets()) == 1


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({}, "where to predict"),
        ({"cell": 0.001}, "the limit is"),
        ({"cell": "50 m"}, "no CRS"),
        ({"cell": 50, "k": 0}, "k must be"),
        ({"cell": 50, "method": "spline"}, "Choose from"),
        ({"cell": 50, "zones": "v"}, "zone_map"),
        ({"at": [[4e5, 9e4]]}, "anywhere near"),
        ({"at": pd.DataFrame({"lon": [1.0], "lat": [50.0]})}, "cannot be matched"),
    ],
)
def test_bad_options(options, words):
    with pytest.raises(sc.InputError, match=words):
        sc.interpolate(survey(30), "v", **options)


def test_a_slope_does_not_run_on_far_past_the_data():
    table = pd.DataFrame([(x, y, 10 + x) for x in range(11) for y in range(5)], columns=["x", "y", "v"])
    assert sc.interpolate(table, "v", at=[(-6, 2), (16, 2)], k=1).prediction.tolist() == [9, 21]
