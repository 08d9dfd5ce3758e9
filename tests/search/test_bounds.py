import numpy as np
import pytest

import spatialclust as sc
from benchmarks.harness import field, table_of
from tests.cases import assert_connected, on_graph


def towns(n):
    table = table_of(*field(n)).assign(people=np.random.default_rng(0).lognormal(5, 1, n).round())
    return sc.read_nodes(table, variables="v*"), table["people"]


def test_a_column_s_sum_is_bounded():
    nodes, people = towns(500)
    low, high = people.sum() / 6 * np.array([0.95, 1.05])
    result = sc.cluster(nodes, 6, bounds=sc.Bounds(low, high, by="people"))
    assert_connected(result.labels, result.graph, 6)
    assert people.groupby(result.labels).sum().between(low, high).all()


@pytest.mark.parametrize(("n", "method"), [(500, "refined"), (500, "ward"), (500, "kmedoids"), (4_000, "refined")])
def test_max_p_nearly_reaches_what_arithmetic_allows(n, method):
    nodes, people = towns(n)
    floor = people.sum() / 20.5
    result = sc.cluster(nodes, "max", method=method, bounds=sc.Bounds(floor, by="people"))
    assert result.k >= 19
    assert_connected(result.labels, result.graph, result.k)
    assert people.groupby(result.labels).sum().min() >= floor


def test_a_failed_search_names_the_nearest_that_it_reached():
    with pytest.raises(sc.InputError, match="sizes from 1 to 5"):
        on_graph(range(6), 2, [(0, leaf) for leaf in range(1, 6)], bounds=sc.Bounds(min_size=2))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"min_size": 5, "max_size": 2}, "Swap"),
        ({"min_size": -1}, "0 or more"),
        ({"by": "people"}, "no bound"),
        ({"max_size": 10, "by": "people"}, "alone has a size"),
        ({"min_size": 1, "by": "v0"}, "negative"),
    ],
)
def test_bounds_that_arithmetic_rules_out_are_refused(options, cause):
    with pytest.raises(sc.InputError, match=cause):
        sc.cluster(towns(30)[0], 3, bounds=sc.Bounds(**options))
