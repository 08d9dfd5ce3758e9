"""`spatialclust homogeneity`."""

from typing import Annotated

from spatialclust.cli import options as o
from spatialclust.cli.outputs import Outputs


class Files(Outputs):
    """What to write."""

    kinds = ("ratios", "regions")


def homogeneity(
    source: o.Input,
    *,
    series: Annotated[str | None, o.option("Time series.  [default: the columns n, t, t_3, t_4]", "FILE")] = None,
    by: Annotated[str | None, o.option("The column of regions.  [default: cluster or region]", "COLUMN")] = None,
    annual: Annotated[
        str | None, o.option("The value tested for each year.  [default: max]", "max|min|mean|none")
    ] = None,
    columns: o.Columns,
    files: Files,
    seed: o.Seed = 0,
) -> None:
    """Test regions by Hosking and Wallis's H1, and sites by their discordancy."""
    from spatialclust.tasks.homogeneity import run

    records = o.Variables(series=series).options()["series"]
    files.present(run.homogeneity(source, by=by, annual=annual, seed=seed, series=records, **vars(columns)))
