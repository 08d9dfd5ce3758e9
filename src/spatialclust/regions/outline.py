"""The area that regions share out: the nodes' outline, or the land about them."""

import numpy as np
import shapely

from spatialclust.arrays import Bools, Floats, Ints, Shapes
from spatialclust.geometry.globe import polygons_of
from spatialclust.graph.model import Graph
from spatialclust.graph.parts import find_parts
from spatialclust.regions.canvas import Canvas
from spatialclust.regions.faces import holders

_SPACING = 0.75  # of the median outer edge: outer edges are longer than the rest
_SHORE = 4  # spacings; land that ends within this of the nodes is covered to its coast
# A long outline, as of a transect, passes over dents that no map of it could show, rather than visit every node.
_DETAIL = 2_000  # a dent's mouth is too narrow to see at this fraction of the extent
_WIDEST_DENT = 40  # spacings
_FEWEST_SITES = 5  # fewer long edges lead to outliers, or between whole networks


def covered_area(canvas: Canvas, graph: Graph, land: shapely.Geometry | None) -> shapely.Geometry:
    """The nodes' outline, one spacing wider. With land (on the sheet), what is dry of that, out to any near coast."""
    slivers = canvas.mesh.slivers()
    rim, lone = _rim(canvas, graph, slivers)
    spaced = rim if len(rim) else canvas.mesh.edges
    reach = _SPACING * _usual(canvas.lengths(spaced)) if len(spaced) else canvas.usual_reach
    if len(lone) and not len(rim):
        reach /= 2  # so that nodes which the filters parted stay apart
    if (mouth := min(canvas.extent / _DETAIL, _WIDEST_DENT * reach)) > 2 * reach:
        slivers[slivers] = canvas.lengths(canvas.mesh.edges[slivers]) > mouth
        rim, lone = _rim(canvas, graph, slivers)
    outline = canvas.widened(rim, lone, reach)
    if land is None:
        return outline
    wide = canvas.widened(rim, lone, max(_SHORE * reach, canvas.extent / 10))
    islands = polygons_of(np.array([canvas.clip(land).intersection(wide)]))[0]
    home = holders(islands, canvas.xy)
    moorings, shores = _moorings(islands, shapely.points(canvas.xy[home < 0]), reach * canvas.unit)
    settled = np.isin(np.arange(len(islands)), [*np.unique(home), *shores])
    # What the wide outline cut off goes on beyond it, so it is neither a headland nor an islet.
    inner = wide.buffer(-reach * canvas.unit / 100)
    shapely.prepare(inner)
    ground = shapely.union_all(islands[settled])
    extras = np.concatenate([polygons_of(np.array([ground.difference(outline)]))[0], islands[~settled]])
    near = outline.buffer(reach * canvas.unit)
    shapely.prepare(near)
    beyond = extras[~(shapely.covers(inner, extras) & shapely.intersects(near, extras))]
    dry = shapely.union_all(islands).difference(_grown(beyond, reach * canvas.unit))
    return canvas.clip(shapely.union_all([*polygons_of(np.array([dry]))[0], *moorings]))


def _usual(lengths: Floats) -> float:
    """The median, without edges within a site: those far shorter than the ones that make nine tenths of the outline."""
    lengths = np.sort(lengths)
    short = lengths[np.searchsorted(np.cumsum(lengths), lengths.sum() / 10)]
    between_sites = lengths[lengths > short / 10]
    return float(np.median(between_sites if len(between_sites) >= _FEWEST_SITES else lengths))


def _grown(shapes: Shapes, reach: float) -> shapely.Geometry:
    """A hair wider, so that taking them away leaves no thread along their edges."""
    return shapely.union_all(shapely.buffer(shapes, reach * 1e-6, join_style="mitre"))


def _rim(canvas: Canvas, graph: Graph, slivers: Bools) -> tuple[Ints, Ints]:
    """The edges that face the outside once slivers and over-long edges are gone, and the places left out there."""
    edges, n_triangles = canvas.mesh.edges, len(canvas.mesh.corners)
    gone = slivers.copy()
    if "max_edge" in graph.dropped:
        gone[canvas.find(graph.dropped["max_edge"])] = True
    parts = find_parts(n_triangles + 1, canvas.beside[gone] % (n_triangles + 1))  # the last stands for the outside
    outside = parts == parts[-1]
    facing = outside[canvas.beside[:, 0]] | outside[canvas.beside[:, 1]]
    rim = edges[facing & ~gone]
    return rim, np.setdiff1d(edges[facing & gone], rim) if len(edges) else np.zeros(1, dtype=np.int64)


def _moorings(islands: Shapes, afloat: Shapes, reach: float) -> tuple[Shapes, Ints]:
    """A little ground for each node that the coastline puts at sea, joined to the shore if that is near."""
    node, shore = shapely.STRtree(islands).query_nearest(afloat, max_distance=reach, all_matches=False)
    afloat[node] = shapely.shortest_line(afloat[node], islands[shore])
    return shapely.buffer(afloat, reach / 25, quad_segs=2), shore
