"""Result: what every task returns, and all that it gets by keeping the contract."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from spatialclust.calls import Call
from spatialclust.contract.layers import Layer, Raster
from spatialclust.contract.model import Finding, Plot, Table
from spatialclust.contract.run import Run
from spatialclust.errors import InputError, check_choice
from spatialclust.notes import Note
from spatialclust.report.text import as_notebook_html, as_text
from spatialclust.write.files import (
    FIGURE_SUFFIXES,
    RASTER_SUFFIXES,
    REPORT_SUFFIXES,
    TABLE_SUFFIXES,
    Target,
    check_not_read,
    check_takes_edges,
    check_target,
    replacing,
)
from spatialclust.write.inputs import files_read

if TYPE_CHECKING:
    from geopandas import GeoDataFrame
    from matplotlib.axes import Axes


class Result(ABC):
    """What every result has. The terminal, `--json`, notebooks, files and the report draw on these five parts alone.

    Attributes
    ----------
    finding : Finding
        What it says, in plain words: a `headline`, supporting `sentences`, the `verdicts` of any tests, and `facts`.
    tables : mapping of Table
        Its tables by name, each with a `title` and a DataFrame, `frame`.
    layers : mapping of Layer or Raster
        What it puts on a map, by name. The first is the one that a format with room for only one gets.
    plots : mapping of Plot
        Its kinds of plot. The first is the default.
    run : Run
        How it was made: the `call`, the hashes of its `inputs`, its `settings` and its `notes`.
    """

    run: Run

    @property
    @abstractmethod
    def finding(self) -> Finding: ...

    @property
    def tables(self) -> Mapping[str, Table]:
        return {}

    @property
    def layers(self) -> Mapping[str, Layer | Raster]:
        return {}

    @property
    def plots(self) -> Mapping[str, Plot]:
        return {}

    @property
    def notes(self) -> tuple[Note, ...]:
        """Whatever was guessed, dropped, replaced or approximated."""
        return self.run.notes

    @property
    def settings(self) -> dict[str, Any]:
        """The options of the run."""
        return self.run.settings

    @property
    def call(self) -> Call:
        """The call that made this result."""
        return self.run.call

    def __repr__(self) -> str:
        return "\n\n".join([as_text(self), "\n".join(self.notes)]).strip()

    def _repr_html_(self) -> str:
        return as_notebook_html(self)

    def plot(self, kind: str | None = None, ax: Axes | None = None) -> Axes:
        """Draw the result.

        Parameters
        ----------
        kind : str, optional
            One of `plots`. By default the first, which is "map" if there is one.
        ax : Axes, optional
            Where to draw. By default, on a new pyplot figure.

        Returns
        -------
        Axes
            On a map, whatever you add in the nodes' CRS lands in its place, as in `rivers.plot(ax=ax)`.

        Examples
        --------
        >>> import spatialclust as sc
        >>> from spatialclust.datasets import classic
        >>> ax = sc.cluster(classic(), 4).plot()
        >>> town = ax.scatter([2500], [2000], marker="s")
        """
        import matplotlib.pyplot as plt

        plot = self._plot_of(kind)
        if ax is not None:
            plot.draw(ax)
            return ax
        figure, ax = plt.subplots(figsize=plot.size, layout="constrained")
        try:
            plot.draw(ax)
        except InputError:
            plt.close(figure)  # or a notebook would show an empty figure under the error
            raise
        return ax

    def to_file(
        self, path: Target, overwrite: bool = False, *, plot: str | None = None, all_edges: bool = False
    ) -> tuple[str, ...]:
        """Write the result, in the format that the file's name asks for.

        Parameters
        ----------
        path : path
            A .gpkg gets every layer and table. A .csv, .parquet, .geojson, .fgb or .shp gets the first layer, an .xlsx
            that and the tables, and a .tif the raster. An .html file is the report. A .png, .svg or .pdf is a plot.
        overwrite : bool
            Whether to replace a file that exists. A GeoPackage keeps the layers that are not ours, and nothing that the
            run read is ever replaced.
        plot : str, optional
            For a picture, which of `plots` to draw. By default the first.
        all_edges : bool
            Whether a GeoPackage of over 50,000 nodes gets every edge, and not only those that cross a border.

        Returns
        -------
        tuple of str
            Notes on what the format made us change, such as a column's name.

        Examples
        --------
        >>> import spatialclust as sc
        >>> from spatialclust.datasets import classic
        >>> sc.cluster(classic(), 4).to_file(getfixture("tmp_path") / "regions.gpkg")
        ()
        """
        others = () if plot else TABLE_SUFFIXES + RASTER_SUFFIXES + REPORT_SUFFIXES
        path = check_target(path, overwrite, others + FIGURE_SUFFIXES)
        check_not_read(path, files_read(self.call))
        if all_edges:
            check_takes_edges(path)
        if path.suffix.lower() in REPORT_SUFFIXES:
            from spatialclust.report.page import report_html

            content = report_html(self).encode()
        elif path.suffix.lower() in FIGURE_SUFFIXES:
            from spatialclust.plot.figures import render

            content = render(self._plot_of(plot).figure(), path.suffix[1:].lower(), dpi=200)
        else:
            from spatialclust.write.results import write_data

            return tuple(write_data(self, path, overwrite, all_edges))
        with replacing(path, overwrite) as draft:
            draft.write_bytes(content)
        return ()

    def to_geodataframe(self, layer: str | None = None) -> GeoDataFrame:
        """A layer as a GeoDataFrame, in the input's CRS.

        Parameters
        ----------
        layer : str, optional
            One of `layers`. By default the first: every input row and column, then the result's own columns.

        Returns
        -------
        GeoDataFrame
            On the input's own index, if it has the input's rows. A raster gives the centres of its cells.

        Examples
        --------
        >>> import pandas as pd, spatialclust as sc
        >>> gauges = pd.DataFrame({"x": [0, 1, 2], "y": [0, 1, 0], "rain": [1, 2, 9]}, index=[30, 10, 20])
        >>> sc.cluster(gauges, 2).to_geodataframe()["cluster"].to_dict()
        {30: 0, 10: 0, 20: 1}
        """
        from spatialclust.contract.features import as_geodataframe

        return as_geodataframe(self.layers[_chosen("layer", layer, self.layers)])

    def _plot_of(self, kind: str | None) -> Plot:
        plots = self.plots
        return plots[_chosen("plot", kind, plots)]


def _chosen(noun: str, name: str | None, choices: Mapping[str, Any]) -> str:
    """The name that was asked for, or else the first."""
    if not choices:
        raise InputError(f"This result has no {noun}.")
    if name is None:
        return next(iter(choices))
    check_choice(noun, name, choices)
    return name
