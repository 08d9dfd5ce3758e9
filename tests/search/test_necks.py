import numpy as np
import pytest

import spatialclust as sc
from spatialclust.graph.adjacency import Adjacency
from spatialclust.search.moments import Moments
from spatialclust.search.patches import Patches
from spatialclust.search.refining.necks import hanging

X, Y = np.mgrid[:30, :12].reshape(2, -1)


@pytest.mark.parametrize(("width", "expected"), [(1, pytest.approx(6 * 12 + 6, abs=2)), (8, 0)])
def test_a_lobe_hangs_by_a_thread_with_its_half_of_it_but_not_by_a_broad_waist(width, expected):
    edges = sc.delaunay_graph(np.column_stack([X, Y])).edges.astype(np.int32)
    gap = (X >= 12) & (X < 24) & (width <= Y)
    assert hanging(Patches.of(Adjacency(len(X), edges), Moments.of(X[:, None] * 1.0)), gap.astype(np.int32)) == expected
