import numpy as np
import pandas as pd
import pytest

import spatialclust as sc
from benchmarks.harness import field, planted, table_of


def test_an_automatic_k_with_an_outlier_agrees_with_its_own_cut():
    xy, values, _ = planted(300, 4, 0.3, 0)
    values[17] = 400
    result = sc.cluster(table_of(xy, values), "auto")
    again = result.cut(result.k)
    assert "Put 1 outlier" in repr(result)
    assert again.labels.tolist() == result.labels.tolist()
    scores = (values - values.mean(axis=0)) / values.std(axis=0)
    between = pd.DataFrame(scores).groupby(result.labels).transform("mean").to_numpy()
    assert again.explained == result.explained == pytest.approx((between**2).sum() / scores.size)


def test_the_most_clusters_are_those_of_that_k():
    table, bounds = table_of(*field(200)), sc.Bounds(min_size=19)
    most = sc.cluster(table, "max", bounds=bounds)
    assert most.labels.tolist() == sc.cluster(table, most.k, bounds=bounds).labels.tolist()


@pytest.mark.parametrize("crowd", [3, 25])
def test_rows_that_differ_only_in_size_are_clustered_alike_in_any_order(crowd):
    table = table_of(*field(8, 1)).loc[np.repeat(range(8), crowd)].reset_index(drop=True)
    table["people"] = np.random.default_rng(0).permutation(len(table)) + 1
    bounds = sc.Bounds(min_size=table["people"].sum() / 3.1, by="people")
    shuffled = table.sample(frac=1, random_state=1)
    first, second = (sc.cluster(rows, 3, variables=["v0"], bounds=bounds) for rows in (table, shuffled))
    assert first.labels[shuffled.index].tolist() == second.labels.tolist()


def test_a_place_that_is_split_between_clusters_is_named():
    table = pd.DataFrame({"id": list("abcd"), "x": [0, 1, 1, 2], "y": 0, "depth": [1, 1, 9, 9]})
    assert any("At 1 place" in note and '"b"' in note and '"c"' in note for note in sc.cluster(table, 2).notes)
    assert not any("At 1 place" in note for note in sc.cluster(table.assign(depth=[1, 9, 9, 9]), 2).notes)
