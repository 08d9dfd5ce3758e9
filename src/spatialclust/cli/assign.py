"""`spatialclust assign`."""

from pathlib import Path
from typing import Annotated

import typer

from spatialclust.cli import options as o
from spatialclust.cli.outputs import Outputs


def assign(
    result: Annotated[Path, typer.Argument(metavar="RESULT.gpkg", help="A GeoPackage from `cluster` or `sites`.")],
    points: Annotated[Path, typer.Argument(metavar="POINTS", help="A table or a vector file, in any CRS.")],
    columns: o.Columns,
    files: Outputs,
) -> None:
    """Give new points their region, and flag those outside all regions."""
    from spatialclust.tasks import assign as task

    files.present(task.assign(result, points, **vars(columns)))
