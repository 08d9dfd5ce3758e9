"""The table of commands, and what running any of them involves."""

import gc
import inspect
import os
import sys
from collections.abc import Callable, Mapping
from dataclasses import is_dataclass
from functools import wraps
from typing import Annotated, Any

import typer

from spatialclust import __version__
from spatialclust.cli.assign import assign
from spatialclust.cli.cluster import cluster
from spatialclust.cli.compare import compare
from spatialclust.cli.console import reporting, say
from spatialclust.cli.demo import demo
from spatialclust.cli.frequency import frequency, homogeneity
from spatialclust.cli.graph import graph
from spatialclust.cli.interpolate import interpolate
from spatialclust.cli.outputs import Outputs
from spatialclust.cli.sites import sites
from spatialclust.errors import InputError

COMMANDS: list[Callable[..., None]] = [
    demo,
    cluster,
    graph,
    compare,
    sites,
    homogeneity,
    frequency,
    assign,
    interpolate,
]

_OUT_OF_MEMORY = (
    "The computer ran out of memory. Close other programs, use fewer rows or variables, or run it where there is more."
)

Threads = Annotated[int | None, typer.Option(min=1, metavar="N", help="Use at most N threads.  [default: all cores]")]

app = typer.Typer(add_completion=False, no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False)


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"spatialclust {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Split geographic points into clusters that are alike in their data and connected on the map."""


def _options_of(group: Any) -> Mapping[str, inspect.Parameter]:
    return group.parameters() if issubclass(group, Outputs) else inspect.signature(group).parameters


def _as_command(function: Callable[..., None]) -> Callable[..., None]:
    """Spread each dataclass among a function's parameters into options, and run it with progress and plain errors."""
    own = inspect.signature(function).parameters
    groups = {name: p.annotation for name, p in own.items() if is_dataclass(p.annotation)}
    members = {name: _options_of(group) for name, group in groups.items()}
    flat = [member for name, p in own.items() for member in members.get(name, {name: p}).values()]
    flat.append(inspect.Parameter("threads", inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Threads))

    @wraps(function)
    def run(threads: int | None, **values: Any) -> None:
        if threads:
            os.environ["OMP_NUM_THREADS"] = os.environ["NUMBA_NUM_THREADS"] = str(threads)
        # Only now, since NumPy reads the number of threads as it loads.
        from spatialclust.calls import typed_as
        from spatialclust.kernel import start_without_blas

        arguments = list(values.values())
        try:
            for name, group in groups.items():
                values[name] = group(**{member: values.pop(member) for member in members[name]})  # type: ignore[operator]
                if isinstance(values[name], Outputs):
                    values[name].check_apart_from(arguments)
            with reporting(), typed_as(["spatialclust", *sys.argv[1:]]):
                start_without_blas()
                function(**values)
        except InputError as error:
            say(f"Error: {error}", err=True)
            raise typer.Exit(2) from None
        except Exception as error:
            if not isinstance(error, MemoryError) and "std::bad_alloc" not in str(error):  # as GEOS puts it
                raise
            say(f"Error: {_OUT_OF_MEMORY}", err=True)
            raise typer.Exit(2) from None

    run.__signature__ = inspect.Signature([p.replace(kind=p.KEYWORD_ONLY) for p in flat])  # type: ignore[attr-defined]
    run.__annotations__ = {p.name: p.annotation for p in flat}
    return run


for command in COMMANDS:
    app.command(short_help=command.__doc__, no_args_is_help=command is not demo)(_as_command(command))


def main() -> None:
    """The `spatialclust` program."""
    # Imports make most of a small job's objects, and searching them for cycles would be a fifth of its time.
    gc.set_threshold(200_000)
    try:
        app(prog_name="spatialclust")
    finally:
        gc.freeze()
