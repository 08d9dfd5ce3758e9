"""`spatialclust homogeneity`."""

from typing import Annotated

from spatialclust.cli import options as o
from spatialclust.cli import products
from spatialclust.cli.console import check_outputs, say, say_json, say_notes, say_table


def homogeneity(
    source: o.Input,
    *,
    series: Annotated[str | None, o.option("Time series.  [default: the columns n, t, t_3, t_4]", "FILE")] = None,
    by: Annotated[str | None, o.option("The column of regions.  [default: cluster or region]", "COLUMN")] = None,
    annual: Annotated[
        str | None, o.option("The value tested for each year.  [default: max]", "max|min|mean|none")
    ] = None,
    columns: o.Columns,
    output: o.Output = None,
    plot: Annotated[list[str] | None, o.option("Draw ratios or regions. May be repeated.", "KIND=FILE")] = None,
    overwrite: o.Overwrite = False,
    seed: o.Seed = 0,
    json: o.Json = False,
) -> None:
    """Test regions by Hosking and Wallis's H1, and sites by their discordancy."""
    from spatialclust.write.files import TABLE_SUFFIXES

    figures = products.wanted(None, plot, ("ratios", "regions"))
    check_outputs([(output, TABLE_SUFFIXES), *products.targets(figures)], overwrite)

    from spatialclust.tasks.homogeneity import run

    records = o.Variables(series=series).options()["series"]
    result = run.homogeneity(source, by=by, annual=annual, seed=seed, series=records, **vars(columns))
    sites = result.sites.assign(site=result.nodes.ids)[["site", *result.sites]]
    if json:
        say_json({"regions": result.regions, "sites": sites, "notes": result.notes})
    else:
        say(f"{result.finding}\n")
        say_table(result.regions)
        if len(tested := sites.dropna(subset="discordancy")):
            say("\nThe most discordant sites:")
            say_table(tested.nlargest(20, "discordancy"))
    say_notes(result.notes)
    products.save(result, figures, overwrite)
    products.write(result, output, overwrite)
