import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import spatialclust as sc
from benchmarks.harness import bent, field, planted, table_of
from benchmarks.measures import border, detour, hanging, moved
from spatialclust.search.refining import refine
from tests.cases import assert_connected


def test_over_smooth_fields_it_has_ward_s_fit_without_its_necks():
    """On average: where one or two variables make true bands, it can only have the fit or the shape."""
    found = []
    for d in (1, 2, 3, 4):
        xy, values = field(1_000, d, seed=3)
        for method in ("refined", sc.Ward("direct")):
            result = sc.cluster(table_of(xy, values), 7, method=method)
            edges, labels = result.graph.edges, result.labels
            found.append([result.explained, border(edges, labels), detour(xy, edges, labels), hanging(edges, labels)])
    table = pd.DataFrame(found, columns=["explained", "border", "detour", "hanging"])
    ours, ward = table[::2].mean(), table[1::2].mean()
    assert ours["explained"] > ward["explained"]
    assert ours["border"] < 0.8 * ward["border"]
    assert ours["detour"] < 1.015
    assert ours["hanging"] < 0.6 * ward["hanging"]


def test_smoothness_trades_fit_for_shape():
    rough, usual, smooth = (sc.cluster(table_of(*field(500)), 6, method=sc.Refined(s)) for s in (0, 1, 10))
    assert rough.explained > usual.explained > smooth.explained
    assert rough.compactness < usual.compactness < smooth.compactness
    assert smooth.compactness > 0.9


@pytest.mark.parametrize("smoothness", [2, 10, 1_000, 1e6])
@pytest.mark.parametrize("noise", [0.05, 100])
def test_no_smoothness_leaves_one_cluster_and_specks(smoothness, noise):
    sizes = sc.cluster(table_of(*field(400, 1, noise=noise)), 5, method=sc.Refined(smoothness, 0.2)).summary["size"]
    assert sizes.min() > 10
    assert sizes.max() < 200


@pytest.mark.parametrize(
    "make",
    [lambda seed: planted(1_500, 6, 1.2, seed), lambda seed: planted(12_000, 6, 2.0, seed)]
    + [lambda seed, shape=shape: bent(shape, 1_500, 0.9, seed) for shape in ("ring", "valley")],
    ids=["blobs", "many nodes", "ring", "valley"],
)
def test_it_makes_under_half_of_ward_s_errors_on_planted_regions(make):
    errors = np.zeros(2)
    for seed in range(3):
        xy, values, truth = make(seed)
        k, methods = len(set(truth)), (sc.Refined(effort=0.3), sc.Ward("direct"))
        runs = [sc.cluster(table_of(xy, values), k, method=method) for method in methods]
        errors += [1 - adjusted_rand_score(truth, run.labels) for run in runs]
        assert_connected(runs[0].labels, runs[0].graph, k)
    assert errors[0] < errors[1] / 2


def test_the_seed_hardly_matters():
    tables = (table_of(*field(400, seed=seed)) for seed in range(5))
    changed = [np.not_equal(*(sc.cluster(table, 6, seed=seed).labels for seed in (1, 2))).mean() for table in tables]
    assert np.median(changed) == 0
    assert np.mean(changed) < 0.05


def test_repeating_a_variable_changes_nothing():
    xy, values = field(300, 2)
    once, twice = (sc.cluster(table_of(xy, np.tile(values, times)), 5).labels for times in (1, 4))
    assert moved(once, twice) < 0.02


@pytest.mark.parametrize("bounds", [None, sc.Bounds(1_150, 1_250, by="people")])
def test_without_variables_it_makes_round_balanced_districts(bounds):
    table = table_of(*field(600)).assign(people=np.tile([1, 5, 30], 200))
    result = sc.cluster(table, 6, variables=[], bounds=bounds)
    assert_connected(result.labels, result.graph, 6)
    assert result.summary["size"].between(*((75, 125) if bounds else (98, 102))).all()
    assert result.compactness > 0.9
    assert "by shape and size alone" in repr(result)
    if bounds:
        assert result.summary["total_people"].tolist() == table.groupby(result.labels)["people"].sum().tolist()
        assert result.summary["total_people"].between(1_150, 1_250).all()


def test_districts_have_a_map_and_a_report_but_no_plots_of_variables(tmp_path):
    result = sc.cluster(table_of(*field(60)), 3, variables=[])
    assert result.plot().get_title(loc="left") == "3 districts"
    result.to_file(tmp_path / "report.html")
    assert "3 connected districts" in (tmp_path / "report.html").read_text(encoding="utf-8")
    with pytest.raises(sc.InputError, match="Choose from map, graph, stability"):
        result.plot("profiles")


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_the_units_of_unscaled_values_do_not_matter():
    xy, values = field(100)
    plain, huge = (sc.cluster(table_of(xy, values * unit), 4, scale="none") for unit in (1.0, 2.0**330))
    assert plain.labels.tolist() == huge.labels.tolist()
    assert plain.run.warnings == huge.run.warnings


@pytest.mark.parametrize("options", [{"method": "ward"}, {"scale": "z"}, {"k": "auto"}])
def test_options_that_need_variables_are_refused_without_them(options):
    with pytest.raises(sc.InputError, match=r"no variables|are none"):
        sc.cluster(table_of(*field(30)), **{"k": 3, **options}, variables=[])


def test_a_table_with_no_measurements_is_not_taken_for_districts():
    with pytest.raises(sc.InputError, match="variables"):
        sc.cluster(table_of(*field(30))[["x", "y"]], 3)


@pytest.mark.parametrize("metric", ["gower", "manhattan", "canberra", "correlation"])
def test_other_metrics_find_clear_regions(metric):
    xy, values, truth = planted(300, 3, 0.05, 1, d=6)
    assert adjusted_rand_score(truth, sc.cluster(table_of(xy, values + 5), 3, metric=metric).labels) > 0.95


def test_without_smoothness_it_explains_more_than_the_best_peer_on_the_suite(public_data):
    for row in pd.read_csv(public_data / "suite.csv").itertuples():
        table = pd.read_csv(public_data / row.file).dropna(subset=row.variables.split()).drop_duplicates([row.x, row.y])
        values = table[row.variables.split()].to_numpy()
        graph = sc.delaunay_graph(table[[row.x, row.y]].to_numpy(), trim=False)
        values = np.log1p(values) if row.log1p == "yes" else values
        assert sc.cluster(values, row.k, graph=graph, method=sc.Refined(smoothness=0)).explained > row.best_peer


@pytest.mark.parametrize("options", [{"smoothness": -1}, {"effort": 0}, {"effort": np.nan}])
def test_bad_options_are_refused(options):
    with pytest.raises(sc.InputError, match=next(iter(options))):
        sc.Refined(**options)


def test_the_leading_axes_of_long_series_serve_as_well_as_all(monkeypatch):
    xy, values = field(300, 400)
    values[np.random.default_rng(0).random(values.shape) < 0.1] = np.nan
    values[7] = np.nan
    best_fit = sc.Refined(smoothness=0)
    result = sc.cluster(values, 5, graph=sc.delaunay_graph(xy), method=best_fit)
    assert_connected(result.labels, result.graph, 5)
    monkeypatch.setattr(refine, "_SPARE_AXES", 400)
    assert result.explained == pytest.approx(
        sc.cluster(values, 5, graph=result.graph, method=best_fit).explained, abs=1e-3
    )
