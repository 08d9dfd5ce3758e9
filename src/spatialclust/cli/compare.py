"""`spatialclust compare`."""

import re
from pathlib import Path
from typing import Annotated

from spatialclust.cli import options as o
from spatialclust.cli.console import check_outputs, say_json, say_notes, say_table, say_wrote
from spatialclust.errors import InputError

_MOST_KS = 1_000
_SHORT = {
    "silhouette_path": "on paths",
    "pseudo_f": "pseudo-F",
    "border_edges": "border edges",
    "border_length": "border length",
    "explained_unconstrained": "unconnected explains",
}


def compare(
    source: o.Input,
    *,
    k: Annotated[str, o.option("The numbers of clusters, such as 2-15 or 4,6,8.", "K", "-k")] = "2-15",
    variables: o.Variables,
    columns: o.Columns,
    methods: Annotated[str, o.option(f"Any of {o.METHOD_NAMES}.", "A,B", "--methods", "--method")] = "refined,ward",
    tuning: o.Tuning,
    measure: o.Measure,
    filters: o.Filters,
    sizes: o.Sizes,
    output: Annotated[Path | None, o.option("Write the table as .csv.", "FILE", "-o", "--output")] = None,
    plot: Annotated[Path | None, o.option("Draw the elbow and silhouette plots.", "FILE")] = None,
    overwrite: o.Overwrite = False,
    seed: o.Seed = 0,
    json: o.Json = False,
) -> None:
    """Set methods and numbers of clusters side by side."""
    from spatialclust.tasks import compare as task
    from spatialclust.write.files import FIGURE_SUFFIXES, replacing

    check_outputs([(output, [".csv"]), (plot, FIGURE_SUFFIXES)], overwrite)
    ks, chosen, bounds = _counts(k), [tuning.method(name) for name in o.names(methods) or []], sizes.bounds()
    nodes = columns.read(source, **variables.options())
    table = task.compare(
        nodes, ks, methods=chosen, graph=filters.graph(nodes), bounds=bounds, seed=seed, **vars(measure)
    )
    if json:
        say_json({"comparison": table, "notes": table.attrs["notes"]})
    else:
        say_table(table.drop(columns="silhouette_unconstrained").rename(columns=_SHORT), len(table))
    say_notes(table.attrs["notes"])
    if plot:
        from spatialclust.plot.figures import save_figure
        from spatialclust.plot.plots import draw_comparison

        save_figure(draw_comparison(table), plot, overwrite)
        say_wrote(plot)
    if output:
        with replacing(output, overwrite) as draft:
            table.to_csv(draft, index=False)
        say_wrote(output)


def _counts(text: str) -> list[int]:
    matches = [re.fullmatch(r"(\d{1,9})(?:\s*(?:-|–|:|\.\.)\s*(\d{1,9}))?", part) for part in o.names(text) or [""]]
    ranges = [range(int(match[1]), int(match[2] or match[1]) + 1) if match else range(0) for match in matches]
    if not all(ranges) or sum(map(len, ranges)) > _MOST_KS:
        raise InputError(
            f'-k takes up to {_MOST_KS:,} numbers, as a rising range or a list: 2-15 or 4,6,8, not "{text}".'
        )
    return [k for each in ranges for k in each]
