import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import spatialclust as sc
from benchmarks.harness import field, table_of


class AtTheirValues(sc.SpatialClustering):
    """scikit-learn's checks have no coordinates to give, so each row lies at its first and last value."""

    def fit(self, X, y=None):
        try:
            coordinates = np.nan_to_num(np.asarray(X, dtype=complex).real[:, [0, -1]], posinf=0)
        except (TypeError, ValueError, IndexError):
            coordinates = [(0, 0)]
        return super().fit(X, y, coordinates)


@parametrize_with_checks([AtTheirValues(), AtTheirValues(2, method="ward")])
def test_scikit_learn_s_checks(estimator, check):
    check(estimator)


def test_a_pipeline_scales_the_values_and_not_the_coordinates():
    xy, values = field(100)
    xy[:, 0] *= 20
    pipeline = clone(make_pipeline(StandardScaler(), sc.SpatialClustering(4, method=sc.Ward(max_hops=3))))
    labels = pipeline.fit_predict(pd.DataFrame(values), spatialclustering__coordinates=xy)
    assert labels.tolist() == sc.cluster(table_of(xy, values), 4, method=sc.Ward(max_hops=3)).labels.tolist()
    assert pickle.loads(pickle.dumps(pipeline))[-1].result_.summary["size"].tolist() == np.bincount(labels).tolist()


def test_tables_bring_their_names_and_their_crs():
    places = pd.DataFrame({"lat": [50, 51, 50, 51], "lon": [179, 179.5, -179, -179.5]})
    model = sc.SpatialClustering(2).fit(pd.DataFrame({"rock": list("aabb"), "rain": [1, 2, 8, 9]}), coordinates=places)
    assert model.feature_names_in_.tolist() == ["rock", "rain"]
    assert model.result_.regions.crs == 4326
    assert model.labels_[0] == model.labels_[1] != model.labels_[2] == model.labels_[3]


def test_coordinates_are_needed():
    with pytest.raises(sc.InputError, match="coordinates=xy"):
        sc.SpatialClustering().fit([[1], [2]])
