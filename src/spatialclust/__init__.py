"""Split geographic points into clusters that are alike in their data and connected on the map."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Names load on first use, so that the command line starts without numba or geopandas.
_HOMES = {
    "Bounds": "methods.bounds",
    "Clustering": "clustering.outcome",
    "Graph": "graph.model",
    "InputError": "errors",
    "KMeans": "methods.kmeans",
    "KMedoids": "methods.kmedoids",
    "Linkage": "methods.linkage",
    "Nodes": "nodes.model",
    "Refined": "methods.refined",
    "Riffle": "methods.riffle",
    "Skater": "methods.skater",
    "SpatialClustering": "estimator",
    "Ward": "methods.linkage",
    "assign": "tasks.assign",
    "cluster": "clustering.run",
    "cluster_matrix": "clustering.matrices",
    "compare": "tasks.compare",
    "contiguity_graph": "graph.contiguity",
    "delaunay_graph": "graph.delaunay",
    "distance_matrix": "clustering.matrices",
    "homogeneity": "tasks.homogeneity",
    "interpolate": "tasks.interpolate",
    "path_distances": "clustering.matrices",
    "read_nodes": "nodes.read",
    "select_sites": "tasks.sites",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'spatialclust' has no attribute {name!r}")
    return getattr(import_module(f"spatialclust.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return list(__all__)
