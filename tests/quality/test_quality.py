import joblib
import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import adjusted_rand_score, silhouette_samples

import spatialclust as sc
from benchmarks.harness import field, planted, table_of
from spatialclust.quality.fit import silhouettes
from tests.cases import on_graph, within


def noise(seed, n=80):
    random = np.random.default_rng(seed)
    return table_of(random.random((n, 2)), random.normal(size=(n, 2)))


def test_silhouettes_match_scikit_learn():
    xy, values = field(200)
    result = sc.cluster(table_of(xy, values), 30, method="single", scale="none")
    assert_allclose(silhouettes(result.space, result.labels), silhouette_samples(values, result.labels), atol=1e-9)


@pytest.mark.parametrize("k", [3, 5, 7])
def test_auto_finds_the_planted_number_even_beside_an_outlier(k):
    xy, values, _ = planted(600, k, 0.5, k)
    assert sc.cluster(table_of(xy, values), "auto").k == k
    values[7] = 60
    result = sc.cluster(table_of(xy, values), "auto")
    assert result.k == k
    assert result.summary["size"].min() > 1
    scores = (values - values.mean(axis=0)) / values.std(axis=0)
    assert result.explained == pytest.approx(1 - within(scores, result.labels) / scores.size)
    assert f"Chose k = {k}" in repr(result)


def test_structure_is_significant_and_gets_no_warning():
    result = sc.cluster(table_of(*field(100)), 4, method="ward")
    assert result.significance().p_value == 0.01
    assert "gradient" in repr(result.significance(19))
    assert "Warning" not in repr(result)


def test_on_noise_p_is_uniform_and_the_summary_warns():
    results = [sc.cluster(noise(seed), 4, method=sc.Ward("direct")) for seed in range(60)]
    p = np.array([result.significance(19).p_value for result in results])
    assert (p <= 0.05).sum() <= 8
    assert 0.4 < p.mean() < 0.65
    assert sum("no more alike than strangers" in repr(result) for result in results) >= 52


def test_borders_are_less_stable_and_an_outlier_is_flagged():
    xy, values, _ = planted(400, 3, 0.7, 3)
    values[9] += 6
    result = sc.cluster(table_of(xy, values), 3, method=sc.Refined(effort=0.2))
    found, edges = result.stability(15), result.graph.edges
    border = np.isin(range(400), edges[np.not_equal(*result.labels[edges].T)])
    assert found["stability"][border].mean() < found["stability"][~border].mean()
    assert found["stability"][~border].mean() > 0.95
    assert np.flatnonzero(found["outlier"]).tolist() == [9]


def test_each_variable_s_share_and_the_agreement_with_groups():
    result = on_graph([0, 1, 2, 10, 11, 12], 2)
    assert_allclose(result.variables, [[150 / 154, 1]])
    agreement = result.agreement(list("aabbbb"))
    assert agreement.table.to_numpy().tolist() == [[2, 1], [0, 3]]
    assert (agreement.ari, agreement.pre) == (adjusted_rand_score(list("aabbbb"), result.labels), 0.5)


def test_a_dask_cluster_gives_the_same_results():
    distributed = pytest.importorskip("dask.distributed")
    table = table_of(*field(60))
    result = sc.cluster(table, 3, method=sc.Refined(effort=0.1))

    def runs():
        return (
            result.significance(5).shuffled,
            result.stability(4)["stability"],
            sc.compare(table, [2, 3, 4])["explained"],
        )

    local = runs()
    with (
        distributed.Client(n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None) as client,
        joblib.parallel_config(backend="dask"),
        distributed.get_task_stream(client) as stream,
    ):
        spread = runs()
    assert stream.data
    for ours, theirs in zip(local, spread, strict=True):
        np.testing.assert_array_equal(ours, theirs)


def test_an_outlier_that_is_a_cluster_of_its_own_is_remarked_on():
    assert "1 cluster is a single point" in repr(on_graph([0] * 30 + [99], 2))
