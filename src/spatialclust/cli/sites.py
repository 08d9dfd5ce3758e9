"""`spatialclust sites`."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from spatialclust.cli import options as o
from spatialclust.cli.console import say, say_notes
from spatialclust.cli.outputs import Outputs
from spatialclust.errors import InputError

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Files(Outputs):
    """What to write."""

    has_edges = True
    kinds = ("skill", "served", "rank", "clusters", "map")

    estimates: Annotated[Path | None, o.option("Write the dropped sites' estimated series as .csv.", "FILE")] = None
    new_series: Annotated[Path | None, o.option("Estimate from these new records of the kept sites.", "FILE")] = None

    def targets(self) -> list[tuple[Path | None, Collection[str]]]:
        return [*super().targets(), (self.estimates, [".csv"])]


def sites(
    source: o.Input,
    *,
    k: Annotated[str | None, o.option("How many sites to keep, or a share such as 70%.", "K", "-k")] = None,
    target: Annotated[float | None, o.option("Instead: the fewest that reach this held-out correlation.", "R")] = None,
    budget: Annotated[float | None, o.option("Instead: the best network that costs no more.", "AMOUNT")] = None,
    cost: Annotated[str | None, o.option("The column of what each site costs to keep.", "COLUMN", "--cost")] = None,
    rank: Annotated[bool, o.option("Put all the sites in one order of closure.", None, "--rank")] = False,
    keep: Annotated[str | None, o.option("Sites that must be kept: ids, a yes/no column or a file.", "A,B")] = None,
    exclude: Annotated[str | None, o.option("Sites that may not be, given likewise.", "A,B")] = None,
    include_closed: Annotated[
        bool, o.option("Count gauges that no longer report as working.", None, "--include-closed")
    ] = False,
    add: Annotated[int | None, o.option("Find where N new gauges help most. The output is then those.", "N")] = None,
    candidates: Annotated[Path | None, o.option("The places to add among.  [default: anywhere]", "FILE")] = None,
    variables: o.Variables,
    columns: o.Columns,
    method: Annotated[str, o.option("As for `cluster`. kmedoids uses direct distances here.", "NAME")] = "kmedoids",
    tuning: o.Tuning,
    measure: o.Measure,
    filters: o.Filters,
    files: Files,
    seed: o.Seed = 0,
) -> None:
    """Choose which sites of a network to keep, or where to add more."""
    if files.estimates and variables.series is None:
        raise InputError("--estimates needs the sites' series. Give --series.")
    if files.new_series and not files.estimates:
        raise InputError("--new-series is for estimating. Give --estimates, the file to write.")
    if not rank and "rank" in dict(files.figures):
        raise InputError("The plot of ranks needs --rank.")
    if candidates and add is None:
        raise InputError("--candidates is for adding sites. Give --add, their number.")
    only_adding = add is not None and k is None and target is None and budget is None
    if add is not None:
        _check_adding(files)
    if only_adding:
        terms: dict[str, Any] = {
            "cost": cost,
            "rank": rank,
            "keep": keep,
            "exclude": exclude,
            "method": method != "kmedoids",
        }
        terms |= {"estimates": files.estimates, "seed": seed, **vars(tuning), **vars(measure), **vars(filters)}
        terms |= {"land": None, "islands": filters.islands != "separate"}
        if given := [name.replace("_", "-") for name, value in terms.items() if value]:
            raise InputError(f"--{given[0]} is for choosing the sites to keep. Leave it out, or give -k too.")
    if method.lower() == "kmedoids" and tuning.distance is None and tuning.max_hops is None:
        tuning = replace(tuning, distance="direct")
    options: dict[str, Any] = {"target": target, "cost": cost, "budget": budget, "rank": rank, "seed": seed}
    options |= {"keep": o.names(keep), "exclude": o.names(exclude), "method": tuning.method(method), **vars(measure)}

    from spatialclust.tasks.sites import add_sites, select_sites

    nodes = columns.read(source, **variables.options())
    if add is not None and only_adding:
        files.present(add_sites(nodes, add, candidates=candidates, land=filters.land, include_closed=include_closed))
        return
    if add is None:
        files.check_holds(nodes)
    result = select_sites(nodes, k, graph=filters.graph(nodes), include_closed=include_closed, **options)
    estimates = result.estimate(files.new_series) if files.estimates else None
    files.present(result if add is None else add_sites(result, add, candidates=candidates))
    if files.estimates and estimates is not None:
        _write_series(estimates, files.estimates, files.overwrite)


def _check_adding(files: Files) -> None:
    if others := [kind for kind, _ in files.figures if kind != "map"]:
        raise InputError(f'With --add the only plot is the map, not "{others[0]}". Use --map.')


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
    say(f"Wrote {path}", err=True)
