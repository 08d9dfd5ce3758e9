"""Each cluster's polygon: its nodes' Voronoi cells, or their own shapes.

No cell is ever built. A region's border is made of the Voronoi edges between nodes of different clusters, so the work
after the triangulation grows with the length of the borders.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import shapely

from spatialclust.arrays import Floats, Ints, Shapes, grouped
from spatialclust.geometry.globe import polygons_of
from spatialclust.geometry.lengths import degrees_per_unit
from spatialclust.geometry.projection import require_coordinates
from spatialclust.graph.model import Graph
from spatialclust.graph.parts import join
from spatialclust.graph.places import Places
from spatialclust.nodes.model import Nodes
from spatialclust.regions.canvas import Canvas
from spatialclust.regions.faces import cut_faces, dissolve, holders, interior_points, lines_of
from spatialclust.regions.inlays import corridors, shares
from spatialclust.regions.outline import covered_area
from spatialclust.regions.thinning import needless
from spatialclust.work import progress, steps

_ROUNDS = 4  # mending one region can, rarely, break another


@dataclass(frozen=True, eq=False)
class _Pieces:
    """Single polygons that do not overlap, each with its cluster. Two of one cluster never share a side."""

    shapes: Shapes
    labels: Ints
    k: int

    @classmethod
    def merged(cls, faces: Shapes, labels: Ints, k: int) -> _Pieces:
        return cls(*polygons_of(dissolve(faces, labels, k)), k)


def region_shapes(nodes: Nodes, graph: Graph, labels: Ints, k: int) -> Shapes:
    """A valid polygon or multipolygon for each cluster, in the nodes' CRS."""
    require_coordinates(nodes.xy, "regions")
    labels = np.where(nodes.located, labels, -1)
    if nodes.are_polygons:
        assert nodes.shapes is not None
        shapes, source = polygons_of(shapely.make_valid(shapely.force_2d(nodes.shapes)))
        groups = steps("Dissolving polygons", grouped(labels[source], k))
        return np.array([_union(shapes[group]) for group in groups], dtype=object)
    unit = degrees_per_unit(nodes.crs) if nodes.crs is not None and nodes.geographic else 1.0
    land = None if graph.land is None else shapely.transform(graph.land, lambda xy: xy * unit)
    if land is None and "max_edge" not in graph.dropped:  # with either, the outline may pass among any nodes
        spare = needless(nodes, labels)
        nodes, labels = replace(nodes, xy=np.where(spare[:, None], np.nan, nodes.xy)), np.where(spare, -1, labels)
    pieces = _voronoi_pieces(Places.of(nodes), graph, land, labels, k)
    return np.asarray(shapely.transform(dissolve(pieces.shapes, pieces.labels, k), lambda xy: xy / unit))


def _union(polygons: Shapes) -> shapely.Geometry:
    clean = len(polygons) > 1 and shapely.coverage_is_valid(polygons)
    return shapely.make_valid(shapely.coverage_union_all(polygons)) if clean else shapely.union_all(polygons)


def _voronoi_pieces(places: Places, graph: Graph, land: shapely.Geometry | None, labels: Ints, k: int) -> _Pieces:
    with progress("Drawing regions", 4) as advance:
        canvas = Canvas.of(places)
        advance()
        area = covered_area(canvas, graph, land)
        advance()
        owners, guests = _owners(places, labels, k)
        pieces = _cells(canvas, owners, area, k)
        if len(guests):
            pieces = _painted(pieces, *shares(canvas, owners, guests), spill=False)
        advance()
        pieces = _mended(pieces, canvas, graph.edges, labels, owners, None if land is None else area)
        advance()
    return pieces


def _owners(places: Places, labels: Ints, k: int) -> tuple[Ints, Ints]:
    """The cluster with most nodes at each place; and the pairs of a place and another cluster that is there too."""
    owners = labels[places.rows]
    rows = np.flatnonzero(labels >= 0)
    shared = places.of_row[rows[labels[rows] != owners[places.of_row[rows]]]]
    rows = rows[np.isin(places.of_row[rows], shared)]
    pairs, counts = np.unique(places.of_row[rows] * k + labels[rows], return_counts=True)
    place, label = np.divmod(pairs[np.lexsort([-counts, pairs // k])], k)
    first = np.diff(place, prepend=-1) != 0
    owners[place[first]] = label[first]
    return owners, np.column_stack([place, label])[~first]


def _cells(canvas: Canvas, owners: Ints, area: shapely.Geometry, k: int) -> _Pieces:
    """The area, cut along the borders. A face belongs to the nearest node, and that is always one on a border."""
    edges = canvas.mesh.edges
    sides = np.flatnonzero(owners[edges[:, 0]] != owners[edges[:, 1]])
    faces = cut_faces([lines_of(canvas.bisectors(sides))] if len(sides) else [], area)
    border = np.unique(edges[sides]) if len(sides) else np.zeros(1, dtype=np.int64)
    holder = holders(faces, canvas.xy[border])
    labels = np.full(len(faces) + 1, -1)
    labels[holder] = owners[border]
    empty = np.setdiff1d(np.arange(len(faces)), holder)
    if len(empty):
        labels[empty] = owners[canvas.nearest(interior_points(faces[empty]), border)]
    return _Pieces.merged(faces, labels[:-1], k)


def _mended(
    pieces: _Pieces, canvas: Canvas, edges: Ints, labels: Ints, owners: Ints, dry: shapely.Geometry | None
) -> _Pieces:
    """Join the pieces that an edge joins, and give each piece without a node to its neighbour."""
    xy = canvas.xy[canvas.places.of_row]
    for _ in range(_ROUNDS):
        if len(pieces.shapes) <= pieces.k:
            break
        home = _homes(pieces, xy, labels)
        ends = home[edges]
        split = edges[(ends[:, 0] != ends[:, 1]) & (labels[edges[:, 0]] == labels[edges[:, 1]])]
        inlays, clusters = _bridges(canvas, split, home, owners, dry) if len(split) else (np.empty(0), split[:, 0])
        if len(inlays):
            pieces = _painted(pieces, inlays, clusters, spill=dry is None)
            home = _homes(pieces, xy, labels)
        adopted = _adopted(pieces, home)
        if not len(inlays) and adopted is pieces:
            break
        pieces = adopted
    return pieces


def _homes(pieces: _Pieces, xy: Floats, labels: Ints) -> Ints:
    """The piece that each row lies in. Only a cluster's lesser pieces need a search."""
    home = np.full(len(labels), -1)
    for rows, own in zip(grouped(labels, pieces.k), grouped(pieces.labels, pieces.k), strict=True):
        own = own[np.argsort(shapely.area(pieces.shapes[own]))]
        if len(own):
            home[rows] = own[holders(pieces.shapes[own[:-1]], xy[rows])] if len(own) > 1 else own[0]
    return home


def _bridges(
    canvas: Canvas, edges: Ints, home: Ints, owners: Ints, dry: shapely.Geometry | None
) -> tuple[Shapes, Ints]:
    """The shortest corridors that join pieces along these edges, over land if there is any; and their clusters."""
    places = canvas.places
    sides = canvas.find(edges)
    sides = sides[np.argsort(canvas.lengths(canvas.mesh.edges[sides]), kind="stable")]
    inlays, pairs = corridors(canvas, sides), canvas.mesh.edges[sides]
    usable = ~shapely.is_missing(inlays) & (owners[pairs[:, 0]] == owners[pairs[:, 1]])
    if dry is not None:
        usable &= shapely.covers(dry, shapely.linestrings(canvas.xy[pairs]))
    needed = np.flatnonzero(usable)[join(int(home.max()) + 1, home[places.rows[pairs[usable]]].clip(0))[1]]
    return inlays[needed], owners[pairs[needed, 0]]


def _painted(pieces: _Pieces, inlays: Shapes, labels: Ints, *, spill: bool) -> _Pieces:
    """Lay inlays over the pieces, in order. With `spill`, they may also reach beyond them."""
    touched = np.unique(shapely.STRtree(inlays).query(pieces.shapes, predicate="intersects")[0])
    faces = cut_faces(list(shapely.boundary([*pieces.shapes[touched], *inlays])))
    points = interior_points(faces)
    under, over = holders(pieces.shapes[touched], points), holders(inlays, points)
    covered = np.where((over >= 0) & ((under >= 0) | spill), labels[over], np.append(pieces.labels[touched], -1)[under])
    shapes = np.concatenate([np.delete(pieces.shapes, touched), faces])
    return _Pieces.merged(shapes, np.concatenate([np.delete(pieces.labels, touched), covered]), pieces.k)


def _adopted(pieces: _Pieces, home: Ints) -> _Pieces:
    """Give each piece without a node to the piece with nodes that it shares most border with, if there is one."""
    held = np.flatnonzero(np.bincount(home + 1)[1:])
    empty = np.delete(np.arange(len(pieces.shapes)), held)
    host, stray = shapely.STRtree(pieces.shapes[empty]).query(pieces.shapes[held], predicate="intersects")
    host, stray = held[host], empty[stray]
    shared = shapely.length(shapely.intersection(*shapely.boundary([pieces.shapes[stray], pieces.shapes[host]])))
    order = np.argsort(-shared, kind="stable")[: np.count_nonzero(shared)]
    if not len(order):
        return pieces
    stray, first = np.unique(stray[order], return_index=True)
    labels = pieces.labels.copy()
    labels[stray] = pieces.labels[host[order[first]]]
    return _Pieces.merged(pieces.shapes, labels, pieces.k)
