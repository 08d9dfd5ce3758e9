"""Methods and numbers of clusters, side by side."""

import operator
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from spatialclust.arrays import Floats, Ints
from spatialclust.calls import Call
from spatialclust.clustering.inputs import with_chosen
from spatialclust.clustering.job import Job
from spatialclust.contract.model import Finding, Plot, Table
from spatialclust.contract.run import Run
from spatialclust.distance.landmarks import Landmarks, spread_evenly
from spatialclust.distance.paths import all_paths
from spatialclust.errors import InputError, counted
from spatialclust.geometry.lengths import edge_lengths
from spatialclust.methods.names import as_method
from spatialclust.nodes.read import Names
from spatialclust.quality.fit import common_pieces, pseudo_f, silhouette_widths
from spatialclust.quality.shape import compactness, mean_over_nodes
from spatialclust.result import Result
from spatialclust.search.bounds import Bounds
from spatialclust.search.merging import ward_tree
from spatialclust.search.problem import Method, Problem
from spatialclust.search.solve import solve
from spatialclust.work import in_parallel, repeated

_EXACT = 1_500  # nodes, above which silhouettes and the unconstrained reference come from a sample
_SAMPLE = 700
_WHOLE_SEARCHES = 4  # with more values of k than this, each gets a shorter search
_LEAST_SHARE = 0.03


class Comparison(Result, pd.DataFrame):  # type: ignore[misc]
    """What `compare` gives: a DataFrame that is also a `Result`. `plot` is pandas's; ours is in `plots`.

    It has a row for each `method` and `k`, with the variance `explained` and the clusters' `compactness`; the mean
    `silhouette` on direct distances and `silhouette_path` on path distances; `pseudo_f`; the count of edges between
    clusters, `border_edges`, and about how long the borders are, `border_length`; and `explained_unconstrained` and
    `silhouette_unconstrained`, which Ward's method reaches when clusters need not be connected.
    """

    _metadata: ClassVar[list[str]] = ["run"]  # how pandas is told of a subclass's attributes
    plot = pd.DataFrame.plot

    def __init__(self, table: pd.DataFrame, run: Run) -> None:
        super().__init__(table)
        self.run = run
        self.attrs["notes"] = list(run.notes)

    @property
    def finding(self) -> Finding:
        fits = self.groupby("method", sort=False)["explained"].mean()
        rows = self[self["method"] == fits.idxmax()].sort_values("k")
        ends = rows.iloc[[0, -1]].drop_duplicates("k")
        reach = " and ".join(
            f"{fit:.0%} with {counted(k, 'cluster')}" for k, fit in zip(ends["k"], ends["explained"], strict=True)
        )
        sentences = []
        if len(fits) > 1:
            sentences.append(f"On average it fits best of the {len(fits)} methods.")
        if len(ends) > 1:
            sentences.append("Choose a number of clusters beyond which that share grows only slowly.")
        return Finding(f'The share of the variance that "{fits.idxmax()}" explains is {reach}.', sentences)

    @property
    def tables(self) -> Mapping[str, Table]:
        caption = (
            "k is the number of clusters, and explained is their share of the variance. Higher is better in every "
            "column but the borders. Unconstrained clusters need not be connected."
        )
        return {"comparison": Table("Each method at each k", pd.DataFrame(self), caption, printed=len(self))}

    @property
    def plots(self) -> Mapping[str, Plot]:
        from spatialclust.plot.charts import comparison_plot

        return {
            "elbow": Plot(
                partial(comparison_plot, self), "How the fit changes with the number of clusters.", (10.0, 7.0)
            )
        }


def compare(
    data: Any,
    ks: int | Iterable[int],
    *,
    methods: str | Method | Iterable[str | Method] = ("refined", "ward"),
    variables: Names = None,
    graph: Any = None,
    metric: str | None = None,
    scale: str | None = None,
    bounds: Bounds | None = None,
    seed: int = 0,
) -> Comparison:
    """Cluster with each method at each k, and measure the results. A tree is built once for all k.

    Parameters
    ----------
    data : Nodes, path, DataFrame or array
        As for `cluster`.
    ks : int or list of int
        The numbers of clusters.
    methods : list of str or of method objects
        The methods.
    variables, graph, metric, scale, bounds, seed
        As for `cluster`.

    Returns
    -------
    Comparison
        A DataFrame with a row for each method and k.

    Examples
    --------
    >>> gauges = pd.DataFrame({"x": [0, 1, 2, 3], "y": [0, 0, 0, 0], "rain": [1, 2, 8, 9]})
    >>> compare(gauges, [2, 3], methods="ward")[["method", "k", "explained"]].round(2).to_numpy().tolist()
    [['ward', 2, 0.98], ['ward', 3, 0.99]]
    """
    call = Call.of(compare, locals())
    methods = [as_method(method) for method in ([methods] if isinstance(methods, str | Method) else methods)]
    ks = list(ks) if isinstance(ks, Iterable) else [ks]
    if not methods or not ks:
        raise InputError("There is nothing to compare. Give at least one method and one k.")
    job = Job.of(with_chosen(data, variables, graph), graph, methods[0], metric, scale, bounds, seed)
    others = [Job.of(job.nodes, job.graph, method, metric, scale, bounds, seed) for method in methods[1:]]
    ks = sorted({each.check(k) for each in (job, *others) for k in ks})
    names = [method.name for method in methods]
    names = [name if names.count(name) == 1 else repr(method) for name, method in zip(names, methods, strict=True)]

    runs = [_labelings(each, ks) for each in (job, *others)]
    problem = job.problem
    few = _SAMPLE if len(problem) > _EXACT else _EXACT
    sample = spread_evenly(problem.adjacency, max(few, min(5 * ks[-1], 5_000)), job.space.informed)
    works: list[Callable[[], Any]] = [
        lambda: _unconstrained(problem, sample, ks),
        lambda: (job.space.matrix(sample), _paths_among(problem, sample)),
    ]
    free, (direct, along) = in_parallel("Comparing", operator.call, works)
    reference = {
        "explained_unconstrained": _explained(problem, free),
        "silhouette_unconstrained": _silhouettes(direct, free, sample),
    }
    tables = []
    for name, labelings in zip(names, runs, strict=True):
        explained = _explained(problem, labelings)
        columns = {
            "explained": explained,
            "compactness": in_parallel("Measuring shapes", partial(_compactness, problem), labelings),
            "silhouette": _silhouettes(direct, labelings, sample),
            "silhouette_path": _silhouettes(along, labelings, sample),
            "pseudo_f": [pseudo_f(share, len(problem), k) for share, k in zip(explained, ks, strict=True)],
        }
        tables.append(pd.DataFrame({"method": name, "k": ks, **columns, **_borders(job, labelings), **reference}))
    notes = [*job.nodes.notes, *job.graph.notes]
    if len(problem) > max(_EXACT, len(sample)):
        notes.append(f"Silhouettes and the unconstrained clusters come from {len(sample):,} evenly spread points.")
    if any(_hurried(method, ks) != method for method in methods):
        notes.append("Each k had a shorter search than a run of its own would get, so its figures may differ a little.")
    settings = {"methods": names, "ks": ks, "metric": job.space.metric, "scale": job.space.scale, "seed": job.seed}
    return Comparison(pd.concat(tables, ignore_index=True), Run(call, notes, settings))


def _labelings(job: Job, ks: list[int]) -> list[Ints]:
    """The largest k comes first, so that what the method builds once is there for the other runs."""
    method = _hurried(job.method, ks)
    run = partial(_labels, job.problem, method)
    last = solve(job.problem, method, ks[-1])
    if last.tree and not job.problem.bounds.bounded:
        labelings = last.tree.cuts(ks[:-1])
    else:
        labelings = repeated(job.method.name, run, ks[:-1])
    job.problem.release_matrices()
    return [*labelings, last.labels]


def _hurried(method: Method, ks: list[int]) -> Method:
    return method.hurried(float(np.clip((_WHOLE_SEARCHES / len(ks)) ** 2, _LEAST_SHARE, 1.0)))


def _labels(problem: Problem, method: Method, k: int) -> Ints:
    return solve(problem, method, k).labels


def _paths_among(problem: Problem, sample: Ints) -> Floats:
    marks = Landmarks.around(problem.adjacency, problem.costs, sample)
    return all_paths(marks.adjacency, marks.costs)


def _unconstrained(problem: Problem, sample: Ints, ks: list[int]) -> list[Ints]:
    """Ward's clusters of the sample, free of the graph. Other nodes join the nearest centre of the finest cut."""
    moments = problem.moments.take(sample)
    tree, finest = ward_tree(None, moments), min(ks[-1], len(sample))
    fine = tree.cut(finest)
    centres = moments.grouped(fine, finest).means
    nearest = problem.moments.nearest(centres)
    nearest[sample] = fine
    member = np.unique(fine, return_index=True)[1]
    return [labels[member].take(nearest) for labels in tree.cuts([min(k, finest) for k in ks])]


def _explained(problem: Problem, labelings: list[Ints]) -> list[float]:
    pieces, members = common_pieces(labelings)
    moments, total = problem.moments.grouped(pieces, len(members)), problem.moments.squares.sum() or 1.0
    return [moments.grouped(labels[members], labels[members].max() + 1).squares.sum() / total for labels in labelings]


def _compactness(problem: Problem, labels: Ints) -> float:
    return mean_over_nodes(compactness(problem.adjacency, labels), labels)


def _silhouettes(distances: Floats, labelings: list[Ints], sample: Ints) -> list[float]:
    return [float(widths.mean()) for widths in silhouette_widths(distances, [labels[sample] for labels in labelings])]


def _borders(job: Job, labelings: list[Ints]) -> dict[str, Any]:
    """A border runs from midpoint to midpoint of the edges that it cuts, so it is about half as long as they are."""
    adjacency = job.problem.adjacency
    edges = adjacency.edges[adjacency.crossing(common_pieces(labelings)[0])]
    lengths = edge_lengths(job.nodes.xy, job.nodes.crs, job.order[edges]) / 2
    cuts = [labels[edges[:, 0]] != labels[edges[:, 1]] for labels in labelings]
    return {"border_edges": [int(cut.sum()) for cut in cuts], "border_length": [lengths[cut].sum() for cut in cuts]}
