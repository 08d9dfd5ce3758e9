"""`spatialclust sites`."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from spatialclust.cli import options as o
from spatialclust.cli import products
from spatialclust.cli.console import check_outputs, say, say_json, say_notes, say_table, say_wrote, typed_command
from spatialclust.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from spatialclust.tasks.sites import Selection


@dataclass(frozen=True)
class Files:
    """What to write."""

    output: o.Output = None
    estimates: Annotated[Path | None, o.option("Write the dropped sites' estimated series as .csv.", "FILE")] = None
    new_series: Annotated[Path | None, o.option("Estimate from these new records of the kept sites.", "FILE")] = None
    map_file: o.MapFile = None
    plot: Annotated[list[str] | None, o.option("Draw skill (against k) or served. May be repeated.", "KIND=FILE")] = (
        None
    )
    report: o.Report = None
    overwrite: o.Overwrite = False

    @property
    def figures(self) -> products.Figures:
        """Each kind of plot, with its file."""
        return products.wanted(self.map_file, self.plot, ("skill", "served", "map"))

    def check(self, has_series: bool) -> None:
        """Refuse bad names before the work."""
        from spatialclust.write.files import REPORT_SUFFIXES, TABLE_SUFFIXES

        if self.estimates and not has_series:
            raise InputError("--estimates needs the sites' series. Give --series.")
        if self.new_series and not self.estimates:
            raise InputError("--new-series is for estimating. Give --estimates, the file to write.")
        files = [(self.output, TABLE_SUFFIXES), (self.estimates, (".csv",)), (self.report, REPORT_SUFFIXES)]
        check_outputs([*files, *products.targets(self.figures)], self.overwrite)

    def write(self, result: "Selection") -> None:
        """Write each file, and say so."""
        if self.estimates:
            _write_series(result.estimate(self.new_series), self.estimates, self.overwrite)
        products.save(result, self.figures, self.overwrite)
        products.write(result, self.output, self.overwrite)
        products.write(result, self.report, self.overwrite)


def sites(
    source: o.Input,
    *,
    k: Annotated[int | None, o.option("How many sites to keep.", "K", "-k")] = None,
    target: Annotated[float | None, o.option("Instead: the fewest that reach this held-out correlation.", "R")] = None,
    keep: o.Keep = None,
    exclude: o.Exclude = None,
    variables: o.Variables,
    columns: o.Columns,
    method: Annotated[str, o.option("As for `cluster`. kmedoids uses direct distances here.", "NAME")] = "kmedoids",
    tuning: o.Tuning,
    measure: o.Measure,
    filters: o.Filters,
    files: Files,
    seed: o.Seed = 0,
    json: o.Json = False,
) -> None:
    """Choose which sites of a network to keep, and test the choice."""
    files.check(variables.series is not None)
    if method == "kmedoids" and tuning.distance is None and tuning.max_hops is None:
        tuning = replace(tuning, distance="direct")
    options = {"keep": o.names(keep), "exclude": o.names(exclude), "method": tuning.method(method), **vars(measure)}

    from spatialclust.tasks.sites import select_sites

    nodes = columns.read(source, **variables.options())
    result = select_sites(nodes, k, target=target, graph=filters.graph(nodes), seed=seed, **options)
    result = replace(result, command=typed_command())
    tests = None if nodes.series is None else result.homogeneity
    kept = result.kept if tests is None else result.kept.assign(H1=tests.h1, verdict=tests.regions["verdict"])
    if json:
        found: dict[str, Any] = {"skill": result.skill.to_dict(), "measure": result.skill.name, "kept": kept}
        say_json({**result.settings, **found, "worst": result.worst, "notes": result.notes})
    else:
        _show(result, kept, tests.finding if tests else "")
    say_notes(result.notes + (tests.notes if tests else ()))
    files.write(result)


def _show(result: "Selection", kept: "pd.DataFrame", homogeneity: str) -> None:
    say(f"{result.finding}\n")
    say_table(result.comparison)
    say("\nThe sites to keep" + (", chosen on all the times:" if homogeneity else ":"))
    say_table(kept, most_rows=60)
    if len(result.worst):
        say("\nThe worst served:")
        say_table(result.worst)
    say(f"\n{homogeneity}\n" if homogeneity else "")


def _write_series(series: "pd.DataFrame", path: Path, overwrite: bool) -> None:
    from spatialclust.contract.layers import Layer
    from spatialclust.nodes.times import label_times
    from spatialclust.write.files import replacing
    from spatialclust.write.formats import write_csv

    table = (
        series.astype("float32").set_axis(label_times(series.index)).reset_index(names="time", allow_duplicates=True)
    )
    with replacing(path, overwrite) as draft:
        say_notes(write_csv(Layer(table), draft))
    say_wrote(path)
