import numpy as np
import pytest
from sklearn.cluster import AgglomerativeClustering
from sklearn.metrics import calinski_harabasz_score, silhouette_score

import spatialclust as sc
from benchmarks.harness import field, table_of
from tests.cases import within


def test_each_row_is_that_of_a_single_run():
    xy, values = field(150)
    table = table_of(xy, values)
    rows = sc.compare(table, [2, 5, 9], methods=["ward", "skater", "kmedoids", "refined"], scale="none")
    assert len(rows) == 12
    for row in rows.itertuples():
        result = sc.cluster(table, row.k, method=row.method, scale="none")
        paths = sc.path_distances(result.graph, values, scale="none")
        free = AgglomerativeClustering(row.k).fit_predict(values)
        assert row.explained == pytest.approx(result.explained)
        assert row.silhouette == pytest.approx(silhouette_score(values, result.labels))
        assert row.silhouette_path == pytest.approx(silhouette_score(paths, result.labels, metric="precomputed"))
        assert row.pseudo_f == pytest.approx(calinski_harabasz_score(values, result.labels))
        assert row.border_edges == np.not_equal(*result.labels[result.graph.edges].T).sum()
        assert row.explained_unconstrained == pytest.approx(1 - within(values, free) / within(values, 0 * free))


def test_a_sample_stands_in_for_many_nodes_and_says_so():
    xy, values = field(3_000)
    rows = sc.compare(table_of(xy, values), [6], methods=sc.Ward("direct"), scale="none")
    labels = sc.cluster(table_of(xy, values), 6, method=sc.Ward("direct"), scale="none").labels
    assert rows["silhouette"][0] == pytest.approx(silhouette_score(values, labels), abs=0.02)
    assert "evenly spread" in rows.attrs["notes"][-1]
