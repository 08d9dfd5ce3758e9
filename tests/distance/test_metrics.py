import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.spatial.distance import cdist

import spatialclust as sc

VALUES = np.random.default_rng(0).lognormal(size=(300, 5))


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "canberra", "correlation"])
def test_numbers_match_scipy_in_matrices_and_on_edges(metric):
    expected = cdist(VALUES, VALUES, "cityblock" if metric == "manhattan" else metric)
    assert_allclose(sc.distance_matrix(VALUES, metric=metric, scale="none"), expected, atol=1e-12)
    edge = sc.path_distances(sc.Graph.from_edges(300, [(3, 7)]), VALUES, metric=metric, scale="none")
    assert edge[3, 7] == pytest.approx(expected[3, 7])


@pytest.mark.parametrize(
    ("metric", "expected"), [("matching", 1 / 3), ("russellrao", 2 / 3), ("jaccard", 1 / 2), ("dice", 1 / 3)]
)
def test_published_binary_distances(metric, expected):
    flags = [[1, 1, 0, 1, 0, 0, 1, 1, 1], [1, 0, 0, 0, 0, 0, 1, 0, 1]]
    assert_allclose(sc.distance_matrix(flags, metric=metric), [[0, expected], [expected, 0]])


@pytest.mark.parametrize(
    ("scale", "scaled"),
    [
        (None, stats.zscore(VALUES, ddof=1)),
        ("mad", VALUES / stats.median_abs_deviation(VALUES)),
        ("iqr", VALUES / stats.iqr(VALUES, axis=0)),
        ("range", VALUES / np.ptp(VALUES, axis=0)),
        ("rank", stats.rankdata(VALUES, axis=0) / 299),
    ],
)
def test_scalings(scale, scaled):
    with_constant = np.column_stack([VALUES, np.full(300, 7.0)])
    assert_allclose(sc.distance_matrix(with_constant, scale=scale), cdist(scaled, scaled), atol=1e-12)


def test_a_missing_cell_is_left_out_and_the_rest_rescaled():
    assert sc.distance_matrix([[0, 0, 0], [3, 4, np.nan]], scale="none")[0, 1] == pytest.approx(5 * 1.5**0.5)


def test_correlation_is_over_the_times_that_both_have():
    gappy = np.where(np.random.default_rng(1).random((5, 300)) < 0.2, np.nan, VALUES.T)
    assert_allclose(sc.distance_matrix(gappy, metric="correlation"), 1 - pd.DataFrame(gappy.T).corr(), atol=1e-12)


def test_gower_mixes_numbers_categories_and_both_kinds_of_flag():
    table = pd.DataFrame({"x": [0, 1, 2], "y": 0, "depth": [0, 1, 4], "rock": ["a", "b", "a"]})
    table = table.assign(wet=[False, False, True], moss=[0, 0, 1])
    nodes = sc.read_nodes(table, variables=["depth", "rock", "wet", "moss"], presence="moss", weights={"rock": 2})
    assert_allclose(sc.distance_matrix(nodes)[0], [0, (0.25 + 2 + 0) / 4, (1 + 0 + 1 + 1) / 5])


@pytest.mark.parametrize(("metric", "expected"), [("euclidean", 4.4758), ("manhattan", 6.18)])
def test_published_leather_distances(public_data, metric, expected):
    table = pd.read_csv(public_data / "textbook/leather.csv")[["length", "width", "thickness"]]
    assert sc.distance_matrix(table, metric=metric, scale="none")[0, 1] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    ("data", "options", "cause"),
    [
        (VALUES, {"metric": "cosine"}, "Choose from"),
        (VALUES, {"metric": "jaccard"}, "needs 0s and 1s"),
        (pd.DataFrame({"rock": ["a", "b"]}), {"metric": "euclidean"}, "gower"),
        ([[1], [np.inf]], {}, "infinite"),
    ],
)
def test_a_metric_that_does_not_suit_is_refused(data, options, cause):
    with pytest.raises(sc.InputError, match=cause):
        sc.distance_matrix(data, **options)
