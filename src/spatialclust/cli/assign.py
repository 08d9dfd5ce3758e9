"""`spatialclust assign`."""

from pathlib import Path
from typing import Annotated

import typer

from spatialclust.cli import options as o
from spatialclust.cli import products
from spatialclust.cli.console import check_outputs, say, say_json, say_notes


def assign(
    result: Annotated[Path, typer.Argument(metavar="RESULT.gpkg", help="A GeoPackage from `cluster` or `sites`.")],
    points: Annotated[Path, typer.Argument(metavar="POINTS", help="A table or a vector file, in any CRS.")],
    columns: o.Columns,
    output: o.Output = None,
    overwrite: o.Overwrite = False,
    json: o.Json = False,
) -> None:
    """Give new points their region, and flag those outside all regions."""
    from spatialclust.write.files import TABLE_SUFFIXES

    check_outputs([(output, TABLE_SUFFIXES)], overwrite)

    from spatialclust.tasks import assign as task

    found = task.assign(result, points, **vars(columns))
    if json:
        say_json({"labels": found.labels, "n_outside": found.outside.sum(), "notes": found.points.notes})
    else:
        say(repr(found))
    say_notes(found.points.notes)
    products.write(found, output, overwrite)
