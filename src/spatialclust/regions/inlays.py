"""Small polygons laid over the Voronoi cells, where cells alone would split a region or leave out its node."""

import numpy as np
import shapely

from spatialclust.arrays import Floats, Ints, Shapes
from spatialclust.regions.canvas import Canvas

_WAIST = 0.1  # of the height of the triangles on either side


def corridors(canvas: Canvas, sides: Ints) -> Shapes:
    """A thin diamond along each of these mesh edges, or None where the sheet's seam is in the way.

    It keeps to the edge's two triangles, so it holds no other node and meets no other corridor.
    """
    points, edges, triangles = canvas.mesh.points, canvas.mesh.edges[sides], canvas.beside[sides]
    if canvas.mesh.chain is not None:  # there, neighbours' cells always meet
        return np.full(len(sides), None)
    apexes = np.where(triangles < 0, edges[:, :1], canvas.mesh.corners[triangles].sum(axis=2) - edges.sum(1)[:, None])
    a, b = points[edges.T]
    left, right = (1 - _WAIST) * (a + b) / 2 + _WAIST * points[apexes.T]
    steps = 1 if points.shape[1] == 2 else 8
    ring = np.linspace([a, right, b, left], [right, b, left, a], steps, endpoint=False, axis=1)
    ring = canvas.to_sheet(ring.reshape(4 * steps, len(sides), points.shape[1]).swapaxes(0, 1))
    ring[:, 0], ring[:, 2 * steps] = canvas.xy[edges.T]
    diamonds = shapely.polygons(ring)
    strays = shapely.intersects_xy(diamonds[:, None], *np.moveaxis(canvas.xy[apexes], 2, 0)) & (triangles >= 0)
    wraps = (np.ptp(ring[..., 0], axis=1) > 180) & (points.shape[1] == 3)
    diamonds[~shapely.is_valid(diamonds) | strays.any(axis=1) | wraps] = None
    return np.asarray(diamonds)


def shares(canvas: Canvas, owners: Ints, guests: Ints) -> tuple[Shapes, Ints]:
    """Ground for the clusters that have a node at a place whose cell is another's, and each inlay's cluster.

    `guests` holds those places and clusters. A guest gets a corridor to a neighbouring cell of its own. Where one has
    none, all the clusters at that place get a slice of a small disc.
    """
    edges = canvas.mesh.edges
    k = int(max(owners.max(), guests[:, 1].max())) + 1
    wanted = guests @ [k, 1]
    ways = np.concatenate([edges[:, 0] * k + owners[edges[:, 1]], edges[:, 1] * k + owners[edges[:, 0]]])
    useful = np.flatnonzero(np.isin(ways, wanted))
    useful = useful[np.argsort(canvas.lengths(edges[useful % max(len(edges), 1)]), kind="stable")]
    useful = useful[np.unique(ways[useful], return_index=True)[1]]
    sides, first = np.unique(useful % max(len(edges), 1), return_index=True)
    served, diamonds = ways[useful[first]], corridors(canvas, sides)
    sliced = np.unique(np.setdiff1d(wanted, served[~shapely.is_missing(diamonds)]) // k)
    members = np.union1d(wanted[np.isin(wanted // k, sliced)], sliced * k + owners[sliced])
    return np.concatenate([diamonds, _slices(canvas, members // k)]), np.concatenate([served, members]) % k


def _slices(canvas: Canvas, places: Ints) -> Shapes:
    """Equal slices of a disc about each place, one for each time that it is named. `places` is sorted."""
    first, count = np.searchsorted(places, places), np.bincount(places)[places]
    turns = (np.arange(len(places)) - first + np.linspace(0, 1, 5)[:, None]) / count % 1
    arc = np.stack([np.cos(2 * np.pi * turns.T), np.sin(2 * np.pi * turns.T)], axis=-1)
    centre = canvas.xy[places, None]
    radius = 0.25 * canvas.unit * _clearance(canvas, places)
    return np.asarray(shapely.polygons(np.concatenate([centre, centre + radius[:, None, None] * arc], axis=1)))


def _clearance(canvas: Canvas, places: Ints) -> Floats:
    """The distance from each of these places to the nearest other."""
    edges = canvas.mesh.edges[np.isin(canvas.mesh.edges, places).any(axis=1)]
    nearest = np.full(len(canvas.xy), canvas.extent or canvas.usual_reach)
    np.minimum.at(nearest, edges.ravel(), canvas.lengths(edges).repeat(2))
    return nearest[places]
