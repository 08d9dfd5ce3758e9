import numpy as np
import pandas as pd
import pytest
import shapely

import spatialclust as sc
from spatialclust.regions import shapes
from spatialclust.regions.thinning import needless


@pytest.mark.parametrize(
    ("names", "low", "high"),
    [("xy", (0, 0), (900, 700)), (("lon", "lat"), (150, 20), (230, 80))],
    ids=["plane", "sphere"],
)
def test_regions_are_the_same_without_the_nodes_deep_inside(monkeypatch, names, low, high):
    unit = np.random.default_rng(0).random((30_000, 2))
    unit = unit[np.hypot(*(unit - 0.3).T) > 0.05]  # a lake
    labels = (unit[:, 0] + 0.05 * np.sin(20 * unit[:, 1]) > 0.6).astype(int)
    labels[np.hypot(*(unit - [0.3, 0.7]).T).argmin()] = 2  # one node, alone
    nodes = sc.read_nodes(pd.DataFrame(low + unit * np.subtract(high, low), columns=list(names)), variables=[])
    graph = sc.delaunay_graph(nodes)
    assert needless(nodes, labels).mean() > 0.15
    found = shapes.region_shapes(nodes, graph, labels, 3)
    monkeypatch.setattr(shapes, "needless", lambda *_: np.zeros(len(labels), bool))
    expected = shapes.region_shapes(nodes, graph, labels, 3)
    # On the sphere the outline is simplified in a projection about the nodes' mean, which moves. The borders do not.
    outlines = shapely.union_all(found), shapely.union_all(expected)
    assert shapely.symmetric_difference(*outlines).area < 1e-4 * outlines[1].area
    assert shapely.area(shapely.symmetric_difference(found, expected) & outlines[0] & outlines[1]).max() < 1e-9
    assert shapely.intersects_xy(found[labels], nodes.xy).all()
