"""`spatialclust homogeneity` and `spatialclust frequency`."""

from dataclasses import dataclass
from typing import Annotated, Any

from spatialclust.cli import options as o
from spatialclust.cli.outputs import Outputs


@dataclass(frozen=True)
class RecordOptions:
    """The sites' yearly values, and their regions."""

    series: Annotated[str | None, o.option("Time series or dated peaks.  [default: L-moment columns]", "FILE")] = None
    vars: Annotated[str | None, o.option("The series' column of values, if they have several.", "COLUMN")] = None
    by: Annotated[str | None, o.option("The column of regions.  [default: cluster or region]", "COLUMN")] = None
    annual: Annotated[str | None, o.option("The value taken for each year.  [default: max]", "max|min|mean|none")] = (
        None
    )
    water_year: Annotated[str | None, o.option("The month that years start in.  [default: jan]", "MONTH")] = None

    def options(self) -> dict[str, Any]:
        """As `homogeneity` takes them."""
        read = o.Variables(vars=self.vars, series=self.series).options()
        own = {"by": self.by, "annual": self.annual, "water_year": self.water_year}
        return {"series": read["series"], "variables": read["variables"], **own}


class HomogeneityFiles(Outputs):
    """What to write."""

    kinds = ("ratios", "diagram", "regions")


class FrequencyFiles(Outputs):
    """What to write."""

    kinds = ("growth", *HomogeneityFiles.kinds)


def homogeneity(
    source: o.Input, *, records: RecordOptions, columns: o.Columns, files: HomogeneityFiles, seed: o.Seed = 0
) -> None:
    """Test regions by Hosking and Wallis's H and Z, and sites by their discordancy."""
    from spatialclust.tasks.frequency import run

    files.present(run.homogeneity(source, seed=seed, **records.options(), **vars(columns)))


def frequency(
    source: o.Input,
    *,
    records: RecordOptions,
    return_periods: Annotated[str, o.option("In years.", "10,50")] = "2,10,50,100",
    distribution: Annotated[str | None, o.option("[default: each region's best]", "glo|gev|gno|pe3|gpa")] = None,
    level: Annotated[float, o.option("The share of true quantiles that the bounds hold.", "P")] = 0.9,
    no_blend: Annotated[
        bool, o.option("One curve for all of a region's sites, even unlike ones.", None, "--no-blend")
    ] = False,
    columns: o.Columns,
    files: FrequencyFiles,
    seed: o.Seed = 0,
) -> None:
    """Estimate each site's design floods or storms from its region's records."""
    from spatialclust.tasks.frequency import run

    fit: dict[str, Any] = {"distribution": distribution, "level": level, "blend": not no_blend, "seed": seed}
    fit["return_periods"] = o.names(return_periods)
    files.present(run.frequency(source, **fit, **records.options(), **vars(columns)))
