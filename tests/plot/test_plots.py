from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from matplotlib import rc_context
from matplotlib.collections import LineCollection
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.text import Text
from pyproj import Geod
from scipy.stats import chi2_contingency
from sklearn.decomposition import PCA

import spatialclust as sc
from spatialclust.cli.cluster import Files
from spatialclust.geometry.projection import Projection
from spatialclust.plot.basemap import scale_length
from spatialclust.plot.views import ordinate
from spatialclust.regions import colours
from spatialclust.tasks.graph import GraphResult


def drawn(result, kind):
    return result.plot(kind, Figure().add_subplot())


def along_a_line(k, **columns):
    table = pd.DataFrame(columns).assign(x=lambda table: range(len(table)), y=0)
    return sc.cluster(sc.read_nodes(table, variables=list(columns)), k, method=sc.Ward(distance="direct"))


@pytest.mark.parametrize("kind", Files.kinds)
def test_every_kind_draws_users_text_as_typed(tmp_path, kind):
    result = along_a_line(2, **{"$a_$": [1, 2, None, 8, 9], "_b": ["$x_$", "$x_$", "y", "z", "z"]})
    result = replace(result, columns={"stability": np.linspace(0, 1, 5), "outlier": np.arange(5) == 0})
    figure = result.plots[kind].figure()
    for text in figure.findobj(Text):
        text.set_path_effects([])  # a halo would turn its text into outlines
    with rc_context({"svg.fonttype": "none"}):
        figure.savefig(tmp_path / "plot.svg")
    named = kind in ("data", "edges", "variables", "method", "profiles", "pairs", "ordination")
    assert (">$a_$" in (tmp_path / "plot.svg").read_text(encoding="utf-8")) == named


@pytest.mark.parametrize("kind", ["map", "data", "graph", "edges", "variables", "profiles", "pairs", "ordination"])
def test_one_constant_node_can_be_drawn(kind):
    ax = drawn(along_a_line(1, rain=[3.0]), kind)
    assert np.isfinite([ax.get_xlim(), ax.get_ylim()]).all()


def test_the_map_has_true_aspect_a_legend_and_each_node_in_its_colour(result):
    ax = drawn(result, "map")
    assert ax.get_aspect() == 1
    assert [to_hex(patch.get_facecolor()) for patch in ax.get_legend().get_patches()] == result.colours.tolist()
    dots, stars = ax.collections[-2:]
    expected = dict(zip(map(tuple, result.nodes.xy), result.colours[result.labels], strict=True))
    assert [expected[tuple(xy)] for xy in dots.get_offsets()] == [to_hex(face) for face in dots.get_facecolors()]
    assert len(dots.get_offsets()) == 59
    assert stars.get_offsets().tolist() == result.nodes.xy[result.representatives].tolist()


@pytest.mark.parametrize(("crs", "xy"), [(4326, [(179.5, 60), (-179.5, 60)]), (3857, [(0, 8.4e6), (1e4, 8.4e6)])])
def test_the_scale_is_true(crs, xy):
    from pyproj import Transformer

    nodes = sc.read_nodes(pd.DataFrame(xy, columns=["x", "y"]), variables=[], crs=crs)
    projection = Projection.of(nodes.xy, nodes.crs)
    a, b = Transformer.from_crs(crs, 4326, always_xy=True).itransform(xy)
    on_map = np.linalg.norm(np.diff(projection.xy, axis=0))
    length, words = scale_length(on_map, projection)
    true = Geod(ellps="WGS84").inv(*a, *b)[2] * length / on_map
    assert float(words.removesuffix(" km")) * 1000 == pytest.approx(true, rel=0.01)


def test_the_graph_s_legend_counts_each_kind_of_edge(result):
    graph = sc.delaunay_graph(result.nodes, max_edge=6000, islands="link")
    ax = drawn(GraphResult(result.nodes, graph), "map")
    entries = {text.get_text() for text in ax.get_legend().get_texts()}
    assert {f"Too long ({len(graph.dropped['max_edge'])})", f"Link ({len(graph.links)})"} <= entries


def test_a_dendrogram_shows_falling_and_infinite_heights():
    graph = sc.Graph.from_edges(4, [(0, 1), (1, 2)])
    result = sc.cluster(np.array([[0.0], [10], [1], [5]]), 2, graph=graph, method=sc.Ward("direct"), scale="none")
    (forks,) = [each for each in drawn(result, "dendrogram").collections if isinstance(each, LineCollection)]
    first, second, last = (fork[1, 1] for fork in forks.get_segments())
    assert (first, second) == pytest.approx((9, 6.351), abs=1e-3)
    assert 9 < last < np.inf


def test_a_large_dendrogram_counts_every_node():
    ax = drawn(along_a_line(3, rain=np.random.default_rng(0).normal(size=500)), "dendrogram")
    names = [label.get_text() for label in ax.get_xticklabels()]
    assert len(names) == 60
    assert sum(int(name.strip("()")) if "(" in name else 1 for name in names) == 500


def test_the_ordination_of_measurements_is_pca(result):
    rows = np.flatnonzero(result.labels >= 0)
    scores = np.column_stack([axis.values for axis in ordinate(result, rows).axes])
    np.testing.assert_allclose(np.abs(scores), np.abs(PCA(2).fit_transform(result.space.values[rows])), atol=1e-9)


def test_the_ordination_of_counts_holds_their_chi_squared():
    counts = np.array([[5, 0, 1], [4, 1, 0], [0, 6, 2], [1, 3, 7], [0, 1, 9]])
    ordination = ordinate(along_a_line(2, **dict(zip("abc", counts.T, strict=True))), np.arange(5))
    squares = sum(axis.values**2 for axis in ordination.axes)
    assert ordination.method == "Correspondence analysis"
    assert counts.sum(axis=1) @ squares == pytest.approx(chi2_contingency(counts).statistic)


@pytest.mark.parametrize("k", [8, 20, 400])
def test_touching_clusters_differ_in_colour(k):
    xy = np.random.default_rng(0).random((k, 2))
    graph = sc.delaunay_graph(xy)
    chosen = np.array([colours.PALETTE.index(colour) for colour in colours.cluster_colours(graph, np.arange(k), k)])
    assert len(set(chosen)) == min(k, len(colours.PALETTE))
    assert colours._differences()[*chosen[graph.edges].T].min() > 15


def test_the_comparison_has_a_line_for_each_method(gauges):
    table = sc.compare(gauges, [2, 3, 4], methods=["ward"])
    elbow = table.plots["elbow"].figure().axes[1]
    expected = [table["explained"].tolist(), table["explained_unconstrained"].tolist()]
    assert [list(line.get_ydata()) for line in elbow.lines] == expected


@pytest.mark.parametrize(("kind", "cause"), [("pie", "Choose from"), ("dendrogram", "tree"), ("silhouette", "k of 2")])
def test_a_plot_that_cannot_be_drawn_says_why(kind, cause):
    with pytest.raises(sc.InputError, match=cause):
        drawn(along_a_line(1, rain=[3.0]), kind)
