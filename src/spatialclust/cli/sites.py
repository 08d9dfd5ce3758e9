"""`spatialclust sites`."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from spatialclust.cli import options as o
from spatialclust.cli.console import say, say_notes
from spatialclust.cli.outputs import Outputs
from spatialclust.errors import InputError

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Files(Outputs):
    """What to write."""

    kinds = ("skill", "served", "map")

    estimates: Annotated[Path | None, o.option("Write the dropped sites' estimated series as .csv.", "FILE")] = None
    new_series: Annotated[Path | None, o.option("Estimate from these new records of the kept sites.", "FILE")] = None

    def targets(self) -> list[tuple[Path | None, Collection[str]]]:
        return [*super().targets(), (self.estimates, [".csv"])]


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
) -> None:
    """Choose which sites of a network to keep, and test the choice."""
    if files.estimates and variables.series is None:
        raise InputError("--estimates needs the sites' series. Give --series.")
    if files.new_series and not files.estimates:
        raise InputError("--new-series is for estimating. Give --estimates, the file to write.")
    if method.lower() == "kmedoids" and tuning.distance is None and tuning.max_hops is None:
        tuning = replace(tuning, distance="direct")
    options = {"keep": o.names(keep), "exclude": o.names(exclude), "method": tuning.method(method), **vars(measure)}

    from spatialclust.tasks.sites import select_sites

    nodes = columns.read(source, **variables.options())
    result = select_sites(nodes, k, target=target, graph=filters.graph(nodes), seed=seed, **options)
    estimates = result.estimate(files.new_series) if files.estimates else None
    files.present(result)
    if files.estimates and estimates is not None:
        _write_series(estimates, files.estimates, files.overwrite)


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
