"""Options, declared once. A command takes a whole group by naming its dataclass as a parameter."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from spatialclust.errors import InputError

if TYPE_CHECKING:
    from spatialclust.graph.model import Graph
    from spatialclust.nodes.model import Nodes
    from spatialclust.search.bounds import Bounds
    from spatialclust.search.problem import Method


def option(help: str, metavar: str | None = None, *names: str) -> Any:
    """A typer option, on one line."""
    return typer.Option(*names, help=help, metavar=metavar)


Input = Annotated[Path, typer.Argument(metavar="INPUT", help="A table (CSV, XLSX, Parquet, NetCDF) or a vector file.")]
Inputs = Annotated[
    list[Path],
    typer.Argument(metavar="INPUT...", help="A table (CSV, XLSX, Parquet), a vector file, NetCDF, or aligned rasters."),
]
Overwrite = Annotated[bool, option("Replace output files that exist.", None, "--overwrite")]
Seed = Annotated[int, option("The same seed gives the same result.", "N")]
Keep = Annotated[str | None, option("Ids of nodes that must be representatives.", "A,B")]
Exclude = Annotated[str | None, option("Ids of nodes that may not be.", "A,B")]


def names(text: str | None) -> list[str] | None:
    """The items of a list with commas. One that holds a comma goes in double quotes."""
    import csv

    return None if text is None else [name.strip() for name in next(csv.reader([text]), []) if name.strip()]


def pairs(texts: list[str] | None, flag: str, example: str) -> list[tuple[str, str]]:
    """The two sides of each NAME=VALUE."""
    split = [text.partition("=") for text in texts or []]
    if bad := [name for name, _, value in split if not value]:
        raise InputError(f'{flag} takes NAME=VALUE, such as {example}, not "{bad[0]}".')
    return [(name.strip(), value.strip()) for name, _, value in split]


@dataclass(frozen=True)
class Columns:
    """Where a file's coordinates and ids are."""

    x: Annotated[str | None, option("The column of x or longitude.  [default: by its name]", "COLUMN", "--x")] = None
    y: Annotated[str | None, option("The column of y or latitude.  [default: by its name]", "COLUMN", "--y")] = None
    crs: Annotated[str | None, option("What the coordinates are in, such as 27700.", "EPSG", "--crs")] = None
    id: Annotated[str | None, option("The column that names each row.", "COLUMN", "--id")] = None
    layer: Annotated[str | None, option("The layer or sheet to read.", "NAME")] = None
    join: Annotated[list[Path] | None, option("A table with more columns, matched by id. May be repeated.", "FILE")] = (
        None
    )
    encoding: Annotated[
        str | None, option("That of text files, such as gbk.  [default: UTF-8 or Windows-1252]", "NAME")
    ] = None

    def read(self, source: Path | list[Path], **options: Any) -> "Nodes":
        """The nodes of a file. `options` are `read_nodes`'s others."""
        from spatialclust.nodes.read import read_nodes

        return read_nodes(source, **vars(self), **options)


@dataclass(frozen=True)
class Variables:
    """What nodes are compared by."""

    vars: Annotated[
        str | None, option("The variables, none, or a series' values.  [default: the measurements]", "A,B,'p_*'")
    ] = None
    series: Annotated[str | None, option("Time series instead: a file, or columns such as 'y19*'.", "FILE")] = None
    log: Annotated[str | None, option("Variables to take the logarithm of.", "A,B")] = None
    weights: Annotated[str | None, option("Weights for variables.  [default: 1]", "A=2,B=0.5")] = None
    categories: Annotated[str | None, option("Variables whose numbers are codes.", "A,B")] = None
    presence: Annotated[str | None, option("Flags where a shared absence is no likeness.", "A,B")] = None

    def options(self) -> dict[str, Any]:
        """As `read_nodes` takes them."""
        try:
            weights = {name: float(value) for name, value in pairs(names(self.weights), "--weights", "rain=2")}
        except ValueError:
            raise InputError(f'--weights takes NAME=NUMBER, such as rain=2,slope=0.5, not "{self.weights}".') from None
        several = self.series and not Path(self.series).exists() and "," in self.series
        lists = {name: names(getattr(self, name)) for name in ("log", "categories", "presence")}
        series = names(self.series) if several else self.series
        variables = [] if (self.vars or "").strip().lower() == "none" else names(self.vars)
        return {"variables": variables, "series": series, "weights": weights or None, **lists}


@dataclass(frozen=True)
class Filters:
    """Which nodes are adjacent."""

    no_trim: Annotated[bool, option("Keep the long, thin triangles along the outline.", None, "--no-trim")] = False
    max_edge: Annotated[str | None, option("Drop longer edges, such as 8km.", "LENGTH")] = None
    min_angle: Annotated[float | None, option("Drop edges that only thinner triangles hold.", "DEGREES")] = None
    land: Annotated[Path | None, option("Polygons of land: drop edges over water.", "FILE")] = None
    barriers: Annotated[Path | None, option("Lines: drop edges that cross one.", "FILE")] = None
    contiguity: Annotated[str | None, option("How polygons touch.  [default: queen; rook on a grid]", "queen|rook")] = (
        None
    )
    edges: Annotated[Path | None, option("Your own neighbours instead: a table of id pairs.", "FILE")] = None
    islands: Annotated[str, option("Leave the graph's parts apart, or link them.", "separate|link")] = "separate"

    def graph(self, nodes: "Nodes") -> "Graph":
        """The user's own edges, the contiguity of cells or polygons, or the Delaunay graph of points."""
        from spatialclust.nodes.cells.model import Cells

        filters = {name: getattr(self, name) for name in ("max_edge", "min_angle", "land", "barriers")}
        if self.edges is not None:
            from spatialclust.graph.given import table_graph

            self._refuse([*filters, "no_trim", "contiguity"], "--edges says which nodes are adjacent")
            return table_graph(self.edges, nodes, islands=self.islands)
        if isinstance(nodes, Cells):
            from spatialclust.graph.grid import grid_graph

            self._refuse([*filters, "no_trim"], "A raster's cells are adjacent where they share a side")
            if self.contiguity not in (None, "rook"):
                self._refuse(["contiguity"], "A raster's cells are adjacent only where they share a side")
            return grid_graph(nodes, islands=self.islands)
        if self.contiguity is None and not nodes.are_polygons:
            from spatialclust.graph.delaunay import delaunay_graph

            return delaunay_graph(nodes, trim=not self.no_trim, islands=self.islands, **filters)
        from spatialclust.graph.contiguity import contiguity_graph, usual_rule

        self._refuse([*filters, "no_trim"], "Polygons are adjacent where they touch")
        return contiguity_graph(nodes, rule=self.contiguity or usual_rule(nodes), islands=self.islands)

    def _refuse(self, options: list[str], reason: str) -> None:
        for name in options:
            if (value := getattr(self, name)) is not None and value is not False:
                raise InputError(f"{reason}, so --{name.replace('_', '-')} does not apply. Leave it out.")


@dataclass(frozen=True)
class Measure:
    """How variables are compared."""

    metric: Annotated[
        str | None,
        option(
            "euclidean, manhattan, canberra, correlation, matching, russellrao, jaccard, dice or gower.  "
            "[default: by the kind of variables]",
            "NAME",
        ),
    ] = None
    scale: Annotated[str | None, option("z, mad, iqr, range, rank or none.  [default: by the metric]", "NAME")] = None


METHOD_NAMES = (
    "refined, ward, kmedoids, skater, kmeans, riffle, single, complete, average, weighted, centroid, median or ward.d"
)


@dataclass(frozen=True)
class Tuning:
    """The methods' own options."""

    distance: Annotated[str | None, option("For ward, kmedoids and linkages.  [default: path]", "path|direct")] = None
    max_hops: Annotated[int | None, option("The most edges that a path may have.", "N")] = None
    smoothness: Annotated[float | None, option("For refined: 0 fits best, more is rounder.  [default: 1]", "S")] = None
    effort: Annotated[float | None, option("For refined: how long to search.  [default: 1]", "E")] = None

    def method(self, name: str, **more: Any) -> "Method":
        """The method of this name, with these options."""
        from spatialclust.methods.names import as_method

        return as_method(name, **vars(self), **more)


@dataclass(frozen=True)
class Sizes:
    """Bounds on a cluster's size."""

    min_size: Annotated[float | None, option("The least size of a cluster.", "SIZE")] = None
    max_size: Annotated[float | None, option("The greatest.", "SIZE")] = None
    size_by: Annotated[str | None, option("Size is this column's sum.  [default: the count]", "COLUMN")] = None

    def bounds(self) -> "Bounds | None":
        """As `cluster` takes them."""
        from spatialclust.search.bounds import Bounds

        if self == Sizes():
            return None
        return Bounds(self.min_size, self.max_size, self.size_by)
