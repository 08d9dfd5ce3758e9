"""`spatialclust cluster`."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from spatialclust.cli import options as o
from spatialclust.cli.outputs import Outputs
from spatialclust.errors import InputError
from spatialclust.write.files import RASTER_SUFFIXES

if TYPE_CHECKING:
    from spatialclust.nodes.model import Nodes

_STEPS = ("map", "data", "graph", "edges", "variables", "method")


@dataclass(frozen=True)
class CheckOptions:
    """Tests of the result."""

    significance: Annotated[bool, o.option("Test the clusters against shuffled data.", None, "--significance")] = False
    stability: Annotated[bool, o.option("Add each node's stability, and flag outliers.", None, "--stability")] = False
    groups: Annotated[str | None, o.option("Compare the clusters with known groups.", "COLUMN")] = None


class Files(Outputs):
    """What to write."""

    suffixes = (*Outputs.suffixes, *RASTER_SUFFIXES)
    has_edges = True
    kinds = (*_STEPS, "dendrogram", "silhouette", "profiles", "pairs", "ordination", "stability")


def cluster(
    sources: o.Inputs,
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
    previous: Annotated[Path | None, o.option("An earlier result, to keep its regions and numbers.", "FILE")] = None,
    checks: CheckOptions,
    files: Files,
    seed: o.Seed = 0,
) -> None:
    """Split a file's points, polygons or cells into k connected clusters."""
    count = _count(k)
    chosen, bounds = tuning.method(method, keep=o.names(keep), exclude=o.names(exclude)), sizes.bounds()
    kinds = [kind for kind, _ in files.figures]
    if "dendrogram" in kinds and not chosen.hierarchical:
        raise InputError(f"{chosen.name} builds no tree, so there is no dendrogram. Use --method ward.")

    from spatialclust.clustering import run

    nodes = columns.read(sources if len(sources) > 1 else sources[0], **variables.options())
    _check_files(files, nodes)
    files.check_holds(nodes)
    groups = checks.groups and str(nodes.column(checks.groups).name)
    options = {"method": chosen, "bounds": bounds, "previous": previous, "seed": seed, **vars(measure)}
    result = run.cluster(nodes, count, graph=filters.graph(nodes), **options)
    stability = checks.stability or "stability" in kinds
    files.present(result.checked(significance=checks.significance, stability=stability, groups=groups))


def _check_files(files: Files, nodes: "Nodes") -> None:
    """Refuse, before the work, what only a raster can give, or only points and polygons."""
    from spatialclust.nodes.cells.model import Cells

    if isinstance(nodes, Cells):
        if unfit := [kind for kind, _ in files.figures if kind in ("graph", "method")]:
            raise InputError(f"A raster's graph is its grid, so --plot {unfit[0]} does not apply. Leave it out.")
    elif files.output and files.output.suffix.lower() in RASTER_SUFFIXES:
        raise InputError(f'The input is no raster, so it cannot go to "{files.output.name}". Write a .gpkg or .csv.')


def _count(k: str) -> int | str:
    try:
        return k.lower() if k.lower() in ("auto", "max") else int(k)
    except ValueError:
        raise InputError(f'-k takes a whole number, auto or max, not "{k}". For a range, use `compare`.') from None
