"""The scikit-learn estimator."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import Tags
from sklearn.utils.validation import validate_data

from spatialclust.clustering.run import cluster
from spatialclust.errors import InputError
from spatialclust.graph.delaunay import delaunay_graph
from spatialclust.nodes.coordinates import names_coordinates
from spatialclust.nodes.read import bare_nodes, read_nodes
from spatialclust.search.bounds import Bounds
from spatialclust.search.problem import Method


class SpatialClustering(ClusterMixin, BaseEstimator):  # type: ignore[misc]
    """`cluster` as a scikit-learn estimator. Coordinates go to `fit` apart from X, so that no scaler touches them.

    Parameters
    ----------
    n_clusters : int, "auto" or "max"
        `cluster`'s k.
    method, metric, scale, bounds
        As for `cluster`.
    trim, max_edge, min_angle, islands
        As for `delaunay_graph`.
    crs : optional
        The CRS of an array of coordinates, such as 4326 for longitude and latitude.
    random_state : int, RandomState or None
        `cluster`'s seed. None is 0.

    Attributes
    ----------
    labels_ : ndarray
        Each row's cluster.
    result_ : Clustering
        The whole result, with its regions and plots.

    Examples
    --------
    >>> model = SpatialClustering(n_clusters=2)
    >>> model.fit([[1], [2], [8], [9]], coordinates=[(0, 0), (1, 0), (2, 0), (50, 0)]).labels_.tolist()
    [0, 0, 1, 1]
    """

    def __init__(
        self,
        n_clusters: int | str = 5,
        *,
        method: str | Method = "refined",
        metric: str | None = None,
        scale: str | None = None,
        bounds: Bounds | None = None,
        trim: bool = True,
        max_edge: float | str | None = None,
        min_angle: float | None = None,
        islands: str = "separate",
        crs: Any = None,
        random_state: Any = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.method = method
        self.metric = metric
        self.scale = scale
        self.bounds = bounds
        self.trim = trim
        self.max_edge = max_edge
        self.min_angle = min_angle
        self.islands = islands
        self.crs = crs
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None, coordinates: Any = None, graph: Any = None) -> Self:
        """Cluster the rows of X, which lie at `coordinates` or are joined by `graph`. `y` is ignored.

        Parameters
        ----------
        X : n×d array or DataFrame
            The variables. NaN is missing.
        coordinates : n×2 array, GeoSeries or DataFrame, optional
            x comes first in an array. A table's coordinates are found as `read_nodes` finds them.
        graph : Graph, optional
            Instead of coordinates.

        Returns
        -------
        SpatialClustering
            Itself, with `labels_` and `result_`.
        """
        table = isinstance(X, pd.DataFrame)
        X = validate_data(self, X, skip_check_array=table, ensure_all_finite="allow-nan")
        if (coordinates is None) == (graph is None):
            raise InputError(
                "Give fit either coordinates or a graph: fit(X, coordinates=xy). In a Pipeline, put the step's name "
                "first: fit(X, spatialclustering__coordinates=xy)."
            )
        if graph is None:
            options = {name: getattr(self, name) for name in ("trim", "max_edge", "min_angle", "islands")}
            graph = delaunay_graph(self._points(coordinates), **options)
        seed = self.random_state.randint(2**31) if hasattr(self.random_state, "randint") else self.random_state or 0
        options = {name: getattr(self, name) for name in ("method", "metric", "scale", "bounds")}
        self.result_ = cluster(bare_nodes(X), self.n_clusters, graph=graph, seed=seed, **options)
        self.labels_ = self.result_.labels
        return self

    def _points(self, coordinates: Any) -> Any:
        if isinstance(coordinates, pd.Series):
            coordinates = coordinates.to_frame()
        if not isinstance(coordinates, pd.DataFrame):
            if self.crs is None or np.shape(coordinates)[1:] != (2,):
                return coordinates
            coordinates = pd.DataFrame(np.asarray(coordinates), columns=["x", "y"])
        x = y = None
        if coordinates.shape[1] == 2 and not names_coordinates(list(map(str, coordinates))):
            x, y = coordinates.columns
        return read_nodes(coordinates, variables=[], x=x, y=y, crs=self.crs)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
