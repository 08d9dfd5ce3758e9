"""`spatialclust interpolate`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from spatialclust.cli import options as o
from spatialclust.cli.outputs import Outputs
from spatialclust.errors import InputError
from spatialclust.write.files import RASTER_SUFFIXES, TABLE_SUFFIXES, check_target


@dataclass(frozen=True)
class TargetOptions:
    """Where to predict."""

    at: Annotated[Path | None, o.option("Predict at these points, or average over these polygons.", "FILE")] = None
    at_crs: Annotated[str | None, o.option("Their CRS, if they name none.  [default: the input's]", "EPSG")] = None
    cell: Annotated[
        str | None, o.option("Predict on a grid with cells this wide, such as 50m or 0.1deg.", "LENGTH")
    ] = None
    like: Annotated[Path | None, o.option("Predict on the grid of this raster.", "RASTER")] = None
    land: Annotated[Path | None, o.option("Polygons: predict only within them.", "FILE")] = None
    reach: Annotated[
        str | None, o.option("Predict only this near the data; inf fills a grid.  [default: by their gaps]", "LENGTH")
    ] = None
    zones: Annotated[str | None, o.option("Zones that are known at the targets too.", "COLUMN")] = None
    zone_map: Annotated[Path | None, o.option("Polygons with that column, for a grid.", "FILE")] = None

    def options(self) -> dict[str, Any]:
        """As `interpolate` takes them."""
        from spatialclust.nodes.read import read_nodes

        if self.at_crs and not self.at:
            raise InputError("--at-crs is the CRS of the points in --at. Give those, or leave it out.")
        at = read_nodes(self.at, variables=[], crs=self.at_crs) if self.at and self.at_crs else self.at
        return {**{name: option for name, option in vars(self).items() if name != "at_crs"}, "at": at}


class Files(Outputs):
    """What to write."""

    kinds = ("map", "uncertainty", "validation", "calibration", "regions", "variogram")
    suffixes = RASTER_SUFFIXES + TABLE_SUFFIXES


def interpolate(
    source: o.Input,
    *,
    value: Annotated[str, o.option("The column to interpolate.", "COLUMN")],
    targets: TargetOptions,
    covariates: Annotated[
        str | None, o.option("Columns or rasters that are known at the targets too.", "A,dem.tif,B=b.tif")
    ] = None,
    categories: Annotated[str | None, o.option("Covariates whose numbers are codes.", "A,B")] = None,
    log: Annotated[
        bool | None,
        o.option("Work on the value's logarithm, or as it is.  [default: by the data]", None, "--log/--no-log"),
    ] = None,
    method: Annotated[str, o.option("Kriging, or inverse distance.", "kriging|idw")] = "kriging",
    k: Annotated[str | None, o.option("Numbers of regions to try; 1 for none.  [default: 8]", "K,K", "-k")] = None,
    variables: Annotated[
        str | None, o.option("What to learn regions from.  [default: the value]", "A,B", "--vars")
    ] = None,
    columns: o.Columns,
    files: Files,
    seed: o.Seed = 0,
) -> None:
    """Predict a value at points, over polygons or on a grid, with its uncertainty."""
    from spatialclust.tasks.interpolate import run

    if targets.at and files.output:
        check_target(files.output, files.overwrite, TABLE_SUFFIXES)
    options = {**targets.options(), **vars(columns), "variables": o.names(variables)}
    options |= {"covariates": _covariates(covariates), "categories": o.names(categories), "log": log}
    files.present(run.interpolate(source, value, method=method, k=_counts(k), seed=seed, **options))


def _covariates(text: str | None) -> list[str | dict[str, str]] | None:
    """COLUMN=RASTER is a column at the nodes and a raster at the targets, unless a file has that very name."""
    found: list[str | dict[str, str]] = []
    for name in o.names(text) or []:
        column, equals, raster = name.partition("=")
        paired = equals and Path(raster).suffix and not Path(name).exists()
        found.append({column.strip(): raster.strip()} if paired else name)
    return found or None


def _counts(k: str | None) -> list[int] | None:
    try:
        return None if k is None else [int(count) for count in k.split(",")]
    except ValueError:
        raise InputError(f'-k takes whole numbers with commas between, such as 3,10, not "{k}".') from None
