"""`spatialclust cluster`."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, Any

from spatialclust.cli import options as o
from spatialclust.cli import products
from spatialclust.cli.console import check_outputs, say, say_json, say_notes, say_table, typed_command
from spatialclust.errors import InputError, counted, listed

if TYPE_CHECKING:
    from spatialclust.clustering.outcome import Clustering

PLOTS = "dendrogram silhouette profiles pairs ordination stability method data graph edges variables map".split()  # noqa: SIM905


@dataclass(frozen=True)
class Checks:
    """Tests of the result."""

    significance: Annotated[bool, o.option("Test the clusters against shuffled data.", None, "--significance")] = False
    stability: Annotated[bool, o.option("Add each node's stability, and flag outliers.", None, "--stability")] = False
    groups: Annotated[str | None, o.option("Compare the clusters with known groups.", "COLUMN")] = None


@dataclass(frozen=True)
class Files:
    """What to write."""

    output: o.Output = None
    map_file: o.MapFile = None
    plot: Annotated[list[str] | None, o.option(f"Draw one of {', '.join(PLOTS)}. May be repeated.", "KIND=FILE")] = None
    report: o.Report = None
    overwrite: o.Overwrite = False

    @property
    def figures(self) -> products.Figures:
        """Each kind of plot, with its file."""
        return products.wanted(self.map_file, self.plot, PLOTS)

    def check(self) -> None:
        """Refuse bad names before the work."""
        from spatialclust.write.files import REPORT_SUFFIXES, TABLE_SUFFIXES

        files = [(self.output, TABLE_SUFFIXES), (self.report, REPORT_SUFFIXES)]
        check_outputs([*files, *products.targets(self.figures)], self.overwrite)

    def write(self, result: "Clustering") -> None:
        """Write each file, and say so."""
        products.save(result, self.figures, self.overwrite)
        products.write(result, self.output, self.overwrite)
        products.write(result, self.report, self.overwrite)


def cluster(
    source: o.Input,
    k: Annotated[str, o.option("How many clusters: a number, auto, or max (with --min-size).", "K", "-k")],
    variables: o.Variables,
    columns: o.Columns,
    *,
    method: Annotated[str, o.option(o.METHOD_NAMES + ".", "NAME")] = "refined",
    tuning: o.Tuning,
    keep: o.Keep = None,
    exclude: o.Exclude = None,
    measure: o.Measure,
    filters: o.Filters,
    sizes: o.Sizes,
    checks: Checks,
    files: Files,
    seed: o.Seed = 0,
    json: o.Json = False,
) -> None:
    """Split a file's points into k connected clusters."""
    files.check()
    count = _count(k)
    chosen, bounds = tuning.method(method, keep=o.names(keep), exclude=o.names(exclude)), sizes.bounds()
    kinds = [kind for kind, _ in files.figures]
    if "dendrogram" in kinds and not chosen.hierarchical:
        raise InputError(f"{chosen.name} builds no tree, so there is no dendrogram. Use --method ward.")

    from spatialclust.clustering import run
    from spatialclust.nodes.columns import find_column

    nodes = columns.read(source, **variables.options())
    groups = checks.groups and find_column(nodes.table, checks.groups)
    result = run.cluster(
        nodes, count, graph=filters.graph(nodes), method=chosen, bounds=bounds, seed=seed, **vars(measure)
    )
    result = replace(result, command=typed_command())
    if checks.stability or "stability" in kinds:
        result = result.with_columns(result.stability())
    tests: dict[str, Any] = {"significance": result.significance()} if checks.significance else {}
    if groups:
        tests["agreement"] = result.agreement(groups)
    (_as_json if json else show)(result, tests)
    files.write(result)


def _count(k: str) -> int | str:
    try:
        return k.lower() if k.lower() in ("auto", "max") else int(k)
    except ValueError:
        raise InputError(f'-k takes a whole number, auto or max, not "{k}". For a range, use `compare`.') from None


def show(result: "Clustering", tests: dict[str, Any]) -> None:
    """The finding, the clusters' table, the results of any tests, and the notes."""
    from spatialclust.regions.words import finding

    say(f"{finding(result)}\n{_how(result)}\n")
    say_table(result.summary)
    if result.settings["method"] == "riffle":
        say("")
        say_table(result.variables.reset_index())
    if "stability" in result.columns:
        unsure, far = (result.columns["stability"] < 0.8).sum(), result.columns["outlier"].sum()
        say(f"\nNodes in their cluster in under 80% of resamples: {unsure:,}. Nodes that fit no cluster: {far:,}.")
    for test in tests.values():
        say(f"\n{test}")
    say("")
    say_notes(result.notes)


def _how(result: "Clustering") -> str:
    settings = result.settings
    method = f"Method {settings['method']}"
    if distance := settings["options"].get("distance"):
        method += f" on {distance} distances"
    if settings["metric"]:
        method += f", metric {settings['metric']}, scale {settings['scale']}"
    names = [variable.name for variable in result.nodes.variables]
    used = f" Variables: {listed(names, 40)}." if result.nodes.series is None else ""
    return f"{method}, {counted(len(result.graph.edges), 'edge')}.{used}"


def _as_json(result: "Clustering", tests: dict[str, Any]) -> None:
    found = {
        **result.settings,
        "n_nodes": len(result.labels),
        "n_edges": len(result.graph.edges),
        "explained": result.explained,
        "variables": [variable.name for variable in result.nodes.variables],
        "clusters": result.summary,
        "representatives": result.representatives,
        "notes": result.notes,
    }
    if test := tests.get("significance"):
        found["p_value"] = test.p_value
    if test := tests.get("agreement"):
        found["agreement"] = {"ari": test.ari, "pre": test.pre}
    say_json(found)
    say_notes(result.notes)
