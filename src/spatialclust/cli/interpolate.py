"""`spatialclust interpolate`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from spatialclust.cli import options as o
from spatialclust.cli.outputs import Outputs
from spatialclust.errors import InputError
from spatialclust.write.files import RASTER_SUFFIXES, TABLE_SUFFIXES, check_target


@dataclass(frozen=True)
class Targets:
    """Where to predict."""

    at: Annotated[Path | None, o.option("Predict at these points.", "POINTS")] = None
    at_crs: Annotated[str | None, o.option("Their CRS, if they name none.  [default: the input's]", "EPSG")] = None
    cell: Annotated[str | None, o.option("Predict on a grid with cells this wide, such as 50m.", "LENGTH")] = None
    zones: Annotated[str | None, o.option("Zones that are known at the targets too.", "COLUMN")] = None
    zone_map: Annotated[Path | None, o.option("Polygons with that column, for a grid.", "FILE")] = None

    def options(self) -> dict[str, Any]:
        """As `interpolate` takes them."""
        from spatialclust.nodes.read import read_nodes

        if self.at_crs and not self.at:
            raise InputError("--at-crs is the CRS of the points in --at. Give those, or leave it out.")
        at = read_nodes(self.at, variables=[], crs=self.at_crs) if self.at and self.at_crs else self.at
        return {"at": at, "cell": self.cell, "zones": self.zones, "zone_map": self.zone_map}


class Files(Outputs):
    """What to write."""

    kinds = ("map", "uncertainty", "validation")
    suffixes = RASTER_SUFFIXES + TABLE_SUFFIXES


def interpolate(
    source: o.Input,
    *,
    value: Annotated[str, o.option("The column to interpolate.", "COLUMN")],
    targets: Targets,
    method: Annotated[str, o.option("Ordinary kriging, or inverse distance.", "kriging|idw")] = "kriging",
    k: Annotated[str | None, o.option("Numbers of regions to try; 1 for none.  [default: 8]", "K,K", "-k")] = None,
    variables: Annotated[
        str | None, o.option("What to learn regions from.  [default: the value]", "A,B", "--vars")
    ] = None,
    columns: o.Columns,
    files: Files,
    seed: o.Seed = 0,
) -> None:
    """Predict a value at points or on a grid, by region where that clearly helps."""
    from spatialclust.tasks.interpolate import run

    if targets.at and files.output:
        check_target(files.output, files.overwrite, TABLE_SUFFIXES)
    options = {**targets.options(), **vars(columns), "variables": o.names(variables)}
    files.present(run.interpolate(source, value, method=method, k=_counts(k), seed=seed, **options))


def _counts(k: str | None) -> list[int] | None:
    try:
        return None if k is None else [int(count) for count in k.split(",")]
    except ValueError:
        raise InputError(f'-k takes whole numbers with commas between, such as 3,10, not "{k}".') from None
