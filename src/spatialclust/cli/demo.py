"""`spatialclust demo`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from spatialclust.cli import options as o
from spatialclust.cli.cluster import Files
from spatialclust.cli.console import say
from spatialclust.errors import InputError

_K = 9


def demo(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]", help="Where to write.")] = Path("spatialclust-demo"),
    overwrite: o.Overwrite = False,
) -> None:
    """Cluster real US rain gauges, and write a map, a GeoPackage and a report."""
    from spatialclust.calls import typed_as
    from spatialclust.clustering.run import cluster
    from spatialclust.datasets import us_rainfall
    from spatialclust.write.files import check_target, replacing

    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f'Cannot make the folder "{folder}": {error.strerror}. Choose another.') from None
    gauges, output, picture, report = (
        folder / name for name in ("gauges.csv", "regions.gpkg", "map.png", "report.html")
    )
    files = Files(output, picture, None, report, overwrite)
    check_target(gauges, overwrite, [".csv"])
    with replacing(gauges, overwrite) as draft:
        draft.write_bytes(us_rainfall().read_bytes())
    words = ["spatialclust", "cluster", gauges, "-k", _K, "-o", output, "--map", picture, "--report", report]
    command = shlex.join(map(str, words))
    say(f"US rain gauges in April 1948 (Johns et al. 2003). To do the same with your own file:\n\n  {command}\n")
    with typed_as(words):
        files.present(cluster(gauges, _K))
