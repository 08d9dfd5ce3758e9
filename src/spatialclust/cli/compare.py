"""`spatialclust compare`."""

import re
from typing import Annotated

from spatialclust.cli import options as o
from spatialclust.cli.outputs import Outputs
from spatialclust.errors import InputError

_MOST_KS = 1_000


class Files(Outputs):
    """What to write."""

    kinds = ("elbow",)
    suffixes = (".csv", ".xlsx", ".gpkg")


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
    files: Files,
    seed: o.Seed = 0,
) -> None:
    """Set methods and numbers of clusters side by side."""
    from spatialclust.tasks import compare as task

    ks, chosen, bounds = _counts(k), [tuning.method(name) for name in o.names(methods) or []], sizes.bounds()
    nodes = columns.read(source, **variables.options())
    graph = filters.graph(nodes)
    files.present(task.compare(nodes, ks, methods=chosen, graph=graph, bounds=bounds, seed=seed, **vars(measure)))


def _counts(text: str) -> list[int]:
    matches = [re.fullmatch(r"(\d{1,9})(?:\s*(?:-|–|:|\.\.)\s*(\d{1,9}))?", part) for part in o.names(text) or [""]]
    ranges = [range(int(match[1]), int(match[2] or match[1]) + 1) if match else range(0) for match in matches]
    if not all(ranges) or sum(map(len, ranges)) > _MOST_KS:
        raise InputError(
            f'-k takes up to {_MOST_KS:,} numbers, as a rising range or a list: 2-15 or 4,6,8, not "{text}".'
        )
    return [k for each in ranges for k in each]
