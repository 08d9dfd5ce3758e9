"""Writing a result's files and plots."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from spatialclust.cli import options as o
from spatialclust.cli.console import say_notes, say_wrote
from spatialclust.errors import check_choice

Figures = Sequence[tuple[str, Path]]


def wanted(map_file: Path | None, plots: list[str] | None, kinds: Collection[str]) -> Figures:
    """Each kind of plot that was asked for, with its file."""
    figures = [(kind, Path(path)) for kind, path in o.pairs(plots, "--plot", f"{next(iter(kinds))}=plot.png")]
    for kind, _ in figures:
        check_choice("plot", kind, kinds)
    return [("map", map_file), *figures] if map_file else figures


def targets(figures: Figures) -> list[tuple[Path | None, Collection[str]]]:
    """As `check_outputs` takes them."""
    from spatialclust.write.files import FIGURE_SUFFIXES

    return [(path, FIGURE_SUFFIXES) for _, path in figures]


def save(result: Any, figures: Figures, overwrite: bool) -> None:
    """Write each plot, and say so."""
    for kind, path in figures:
        from spatialclust.plot.figures import save_figure
        from spatialclust.plot.plots import new_figure

        figure = new_figure(kind)
        result.plot(kind, figure.add_subplot())
        save_figure(figure, path, overwrite)
        say_wrote(path)


def write(result: Any, path: Path | None, overwrite: bool) -> None:
    """Write a result's file, if one was asked for, and say so."""
    if path:
        say_notes(result.to_file(path, overwrite))
        say_wrote(path)
