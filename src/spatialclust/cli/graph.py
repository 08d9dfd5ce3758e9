"""`spatialclust graph`."""

from spatialclust.cli import options as o
from spatialclust.cli.outputs import Outputs


class Files(Outputs):
    """What to write."""

    kinds = ("map",)


def graph(source: o.Input, columns: o.Columns, filters: o.Filters, files: Files) -> None:
    """Build the graph alone, to choose filters by eye."""
    from spatialclust.tasks.graph import GraphResult

    nodes = columns.read(source, variables=[])
    files.present(GraphResult(nodes, filters.graph(nodes)))
