"""Split geographic points into clusters that are alike in their data and connected on the map."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from spatialclust.clustering.matrices import cluster_matrix as cluster_matrix
    from spatialclust.clustering.matrices import distance_matrix as distance_matrix
    from spatialclust.clustering.matrices import path_distances as path_distances
    from spatialclust.clustering.outcome import Clustering as Clustering
    from spatialclust.clustering.run import cluster as cluster
    from spatialclust.errors import InputError as InputError
    from spatialclust.estimator import SpatialClustering as SpatialClustering
    from spatialclust.graph.contiguity import contiguity_graph as contiguity_graph
    from spatialclust.graph.delaunay import delaunay_graph as delaunay_graph
    from spatialclust.graph.given import table_graph as table_graph
    from spatialclust.graph.grid import grid_graph as grid_graph
    from spatialclust.graph.model import Graph as Graph
    from spatialclust.methods.kmeans import KMeans as KMeans
    from spatialclust.methods.kmedoids import KMedoids as KMedoids
    from spatialclust.methods.linkage import Linkage as Linkage
    from spatialclust.methods.linkage import Ward as Ward
    from spatialclust.methods.refined import Refined as Refined
    from spatialclust.methods.riffle import Riffle as Riffle
    from spatialclust.methods.skater import Skater as Skater
    from spatialclust.nodes.model import Nodes as Nodes
    from spatialclust.nodes.read import read_nodes as read_nodes
    from spatialclust.result import Result as Result
    from spatialclust.search.bounds import Bounds as Bounds
    from spatialclust.tasks.assign import Assignment as Assignment
    from spatialclust.tasks.assign import assign as assign
    from spatialclust.tasks.compare import Comparison as Comparison
    from spatialclust.tasks.compare import compare as compare
    from spatialclust.tasks.frequency import Frequency as Frequency
    from spatialclust.tasks.frequency import Homogeneity as Homogeneity
    from spatialclust.tasks.frequency import frequency as frequency
    from spatialclust.tasks.frequency import homogeneity as homogeneity
    from spatialclust.tasks.interpolate import Interpolation as Interpolation
    from spatialclust.tasks.interpolate import interpolate as interpolate
    from spatialclust.tasks.sites import Additions as Additions
    from spatialclust.tasks.sites import Selection as Selection
    from spatialclust.tasks.sites import add_sites as add_sites
    from spatialclust.tasks.sites import select_sites as select_sites

__version__ = "0.1.0"

# Names load on first use, so that the command line starts without numba or geopandas.
_HOMES = {
    "Additions": "tasks.sites",
    "Assignment": "tasks.assign",
    "Bounds": "search.bounds",
    "Clustering": "clustering.outcome",
    "Comparison": "tasks.compare",
    "Frequency": "tasks.frequency",
    "Graph": "graph.model",
    "Homogeneity": "tasks.frequency",
    "InputError": "errors",
    "Interpolation": "tasks.interpolate",
    "KMeans": "methods.kmeans",
    "KMedoids": "methods.kmedoids",
    "Linkage": "methods.linkage",
    "Nodes": "nodes.model",
    "Refined": "methods.refined",
    "Result": "result",
    "Riffle": "methods.riffle",
    "Selection": "tasks.sites",
    "Skater": "methods.skater",
    "SpatialClustering": "estimator",
    "Ward": "methods.linkage",
    "add_sites": "tasks.sites",
    "assign": "tasks.assign",
    "cluster": "clustering.run",
    "cluster_matrix": "clustering.matrices",
    "compare": "tasks.compare",
    "contiguity_graph": "graph.contiguity",
    "delaunay_graph": "graph.delaunay",
    "grid_graph": "graph.grid",
    "distance_matrix": "clustering.matrices",
    "frequency": "tasks.frequency",
    "homogeneity": "tasks.frequency",
    "interpolate": "tasks.interpolate",
    "path_distances": "clustering.matrices",
    "read_nodes": "nodes.read",
    "table_graph": "graph.given",
    "select_sites": "tasks.sites",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'spatialclust' has no attribute {name!r}")
    return getattr(import_module(f"spatialclust.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return list(__all__)
