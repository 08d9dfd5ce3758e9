"""What every command does with its result: print it, and write the files that were asked for."""

import inspect
import shutil
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

from spatialclust.cli.console import say, say_notes
from spatialclust.cli.options import Overwrite, option, pairs
from spatialclust.errors import InputError, check_choice
from spatialclust.write.files import (
    FIGURE_SUFFIXES,
    MANY_NODES,
    REPORT_SUFFIXES,
    TABLE_SUFFIXES,
    check_not_read,
    check_takes_edges,
    check_target,
)

if TYPE_CHECKING:
    from spatialclust.nodes.model import Nodes
    from spatialclust.result import Result


@dataclass(frozen=True)
class Outputs:
    """The options for a result's files. Bad names are refused as soon as it is made, and so before the work.

    A command's subclass lists the `kinds` of plot that its result has, and the `suffixes` that -o takes. It sets
    `has_edges` if its result is a clustering.
    """

    kinds: ClassVar[tuple[str, ...]] = ()
    suffixes: ClassVar[tuple[str, ...]] = TABLE_SUFFIXES
    has_edges: ClassVar[bool] = False

    output: Path | None = None
    map_file: Annotated[Path | None, option("Draw a .png, .svg or .pdf map.", "FILE", "--map")] = None
    plot: list[str] | None = None
    report: Annotated[Path | None, option("Write an .html report that works offline.", "FILE")] = None
    overwrite: Overwrite = False
    json: Annotated[bool, option("Print the results as JSON.", None, "--json")] = False
    all_edges: Annotated[
        bool, option(f"Past {MANY_NODES:,} points, still put every edge in the .gpkg.", None, "--all-edges")
    ] = False

    @classmethod
    def parameters(cls) -> dict[str, inspect.Parameter]:
        """The options that apply to this command, with help that names its formats and plots."""
        found = dict(inspect.signature(cls).parameters)
        output = option(f"Write a file that ends in {', '.join(cls.suffixes)}.", "FILE", "-o", "--output")
        plot = option(f"Draw one of {', '.join(cls.kinds)}. May be repeated.", "KIND=FILE")
        found["output"] = found["output"].replace(annotation=Annotated[Path | None, output])
        found["plot"] = found["plot"].replace(annotation=Annotated[list[str] | None, plot])
        if "map" not in cls.kinds:
            del found["map_file"]
        if not cls.kinds:
            del found["plot"]
        if not cls.has_edges:
            del found["all_edges"]
        return found

    def __post_init__(self) -> None:
        paths = [check_target(path, self.overwrite, suffixes).resolve() for path, suffixes in self.targets() if path]
        if twice := [path for path in paths if paths.count(path) > 1]:
            raise InputError(f'Two outputs are both "{twice[0].name}". Give each its own name.')
        if self.all_edges:
            check_takes_edges(self.output)

    def check_apart_from(self, arguments: Iterable[Any]) -> None:
        """Refuse to replace a file that any of the command's other arguments names."""
        from spatialclust.calls import files_behind

        targets = [path for path, _ in self.targets() if path]
        given = [item for value in arguments for item in (value if isinstance(value, list | tuple) else [value])]
        inputs = [item for item in given if isinstance(item, str | Path) and not any(item is path for path in targets)]
        for path in targets:
            check_not_read(path.expanduser(), (file for item in inputs for file in files_behind(str(item))))

    def check_holds(self, nodes: "Nodes") -> None:
        """Refuse an output whose format cannot hold the input, for a result that has the input's rows."""
        if self.output:
            from spatialclust.write.results import check_holds

            check_holds(self.output, nodes)

    @property
    def figures(self) -> list[tuple[str, Path]]:
        """Each kind of plot that was asked for, with its file. Where there is only one kind, it need not be named."""
        texts = self.plot or []
        if len(self.kinds) == 1:
            texts = [f"{self.kinds[0]}={text.removeprefix(self.kinds[0] + '=')}" for text in texts]
        figures = [("map", self.map_file)] if self.map_file else []
        for kind, path in pairs(texts, "--plot", "KIND=plot.png"):
            check_choice("plot", kind, self.kinds)
            figures.append((kind, Path(path)))
        return figures

    def targets(self) -> list[tuple[Path | None, Collection[str]]]:
        """Each file to write, with the endings that it may have."""
        figures = [(path, FIGURE_SUFFIXES) for _, path in self.figures]
        return [(self.output, self.suffixes), (self.report, REPORT_SUFFIXES), *figures]

    def present(self, result: "Result") -> None:
        """Print a result and its notes, write each file, and say so."""
        from spatialclust.report.text import as_text
        from spatialclust.write.record import as_json

        say(as_json(result) if self.json else as_text(result, shutil.get_terminal_size((120, 24)).columns) + "\n")
        say_notes(result.notes)
        for kind, path in [*self.figures, (None, self.output), (None, self.report)]:
            if path:
                say_notes(
                    result.to_file(path, self.overwrite, plot=kind, all_edges=self.all_edges and path is self.output)
                )
                say(f"Wrote {path}", err=True)
