import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import spatialclust as sc
from benchmarks.harness import field, planted, table_of
from spatialclust.methods import refined
from tests.cases import assert_connected, within


def borders(result):
    return np.not_equal(*result.labels[result.graph.edges].T).sum()


@pytest.mark.parametrize("smoothness", [0, 1, 5])
@pytest.mark.parametrize("d", [1, 4])
def test_it_beats_ward_by_its_own_goal(smoothness, d):
    xy, values = field(400, d)
    runs = [
        sc.cluster(table_of(xy, values), 7, method=m, scale="none") for m in (sc.Refined(smoothness), sc.Ward("direct"))
    ]
    noise = np.mean(np.subtract(*values[runs[0].graph.edges.T]) ** 2) / 2
    ours, ward = (within(values, run.labels) + smoothness * noise * borders(run) for run in runs)
    assert ours < ward
    assert smoothness > 1 or runs[0].explained > runs[1].explained
    assert f"Ward's start explained {runs[1].explained:.1%}" in repr(runs[0])


def test_smoothness_trades_fit_for_shorter_borders():
    rough, usual, smooth = (sc.cluster(table_of(*field(500)), 6, method=sc.Refined(s)) for s in (0, 1, 8))
    assert rough.explained > usual.explained > smooth.explained
    assert borders(rough) > borders(usual) > borders(smooth)


@pytest.mark.parametrize("n", [1_500, 5_000])
def test_it_makes_under_half_of_ward_s_errors_on_planted_regions(n):
    errors = np.zeros(2)
    for seed in range(3):
        xy, values, truth = planted(n, 6, 1.2, seed)
        runs = [sc.cluster(table_of(xy, values), 6, method=method) for method in ("refined", sc.Ward("direct"))]
        errors += [1 - adjusted_rand_score(truth, run.labels) for run in runs]
        assert_connected(runs[0].labels, runs[0].graph, 6)
        assert "only noise" in repr(runs[0])
    assert errors[0] < errors[1] / 2


@pytest.mark.parametrize("metric", ["gower", "manhattan", "canberra", "correlation"])
def test_other_metrics_find_clear_regions(metric):
    xy, values, truth = planted(300, 3, 0.05, 1, d=6)
    assert adjusted_rand_score(truth, sc.cluster(table_of(xy, values + 5), 3, metric=metric).labels) > 0.95


def test_it_explains_more_than_the_best_peer_on_the_suite(public_data):
    for row in pd.read_csv(public_data / "suite.csv").itertuples():
        table = pd.read_csv(public_data / row.file).dropna(subset=row.variables.split()).drop_duplicates([row.x, row.y])
        values = table[row.variables.split()].to_numpy()
        graph = sc.delaunay_graph(table[[row.x, row.y]].to_numpy(), trim=False)
        assert (
            sc.cluster(np.log1p(values) if row.log1p == "yes" else values, row.k, graph=graph).explained > row.best_peer
        )


@pytest.mark.parametrize("options", [{"smoothness": -1}, {"effort": 0}, {"effort": np.nan}])
def test_bad_options_are_refused(options):
    with pytest.raises(sc.InputError, match=next(iter(options))):
        sc.Refined(**options)


def test_the_leading_axes_of_long_series_serve_as_well_as_all(monkeypatch):
    xy, values = field(300, 400)
    values[np.random.default_rng(0).random(values.shape) < 0.1] = np.nan
    values[7] = np.nan
    result = sc.cluster(values, 5, graph=sc.delaunay_graph(xy))
    assert_connected(result.labels, result.graph, 5)
    monkeypatch.setattr(refined, "_SPARE_AXES", 400)
    assert result.explained == pytest.approx(sc.cluster(values, 5, graph=result.graph).explained, abs=1e-3)
