"""The terminal: results to stdout; progress and notes to stderr. Users' text is never read as markup or as controls."""

import json
import shlex
import shutil
import sys
import textwrap
import time
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from spatialclust.errors import InputError, number

if TYPE_CHECKING:
    import pandas as pd

_PATIENCE = 1.0  # seconds of work before its progress is shown
_CONTROLS = {code: repr(chr(code))[1:-1] for code in (*range(32), *range(127, 160)) if chr(code) != "\n"}


def say(text: str, *, err: bool = False) -> None:
    """Print text as it is, but for control characters and those that the terminal cannot show."""
    stream = sys.stderr if err else sys.stdout
    encoding = stream.encoding or "utf-8"
    print(text.translate(_CONTROLS).encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)


def say_notes(notes: Iterable[str]) -> None:
    """Print each note once, as a list."""
    width = shutil.get_terminal_size().columns if sys.stderr.isatty() else sys.maxsize
    for note in dict.fromkeys(notes):
        say(textwrap.fill(note, width, initial_indent="- ", subsequent_indent="  "), err=True)


def say_wrote(path: Path) -> None:
    """Say that a file is written."""
    say(f"Wrote {path}", err=True)


def say_table(table: "pd.DataFrame", most_rows: int = 40) -> None:
    """Print a table, without its index, leaving out the last columns if the terminal is too narrow."""
    width, shown = shutil.get_terminal_size((120, 24)).columns, table.shape[1]
    while True:
        text = table.iloc[:, :shown].to_string(index=False, max_rows=most_rows, float_format=number, na_rep="")
        if shown <= 4 or (widest := max(map(len, text.splitlines()))) <= width:
            break
        shown = max(4, min(shown - 1, shown * width // widest + 1))
    say(text)
    if shown < table.shape[1]:
        say(f"({table.shape[1] - shown:,} more columns are in --json)")


def say_json(results: dict[str, Any]) -> None:
    """Print results as strict JSON. A table is a list of its rows, and a number that is not finite is null."""

    def plain(value: Any) -> Any:
        return (
            json.loads(value.to_json(orient="records", double_precision=15))
            if hasattr(value, "to_json")
            else value.tolist()
        )

    print(json.dumps(json.loads(json.dumps(results, default=plain), parse_constant=lambda _: None), indent=2))


def check_outputs(targets: Iterable[tuple[Path | None, Collection[str]]], overwrite: bool) -> None:
    """Refuse, before the work, each path that is given but cannot be written as one of its kinds of file."""
    from spatialclust.write.files import check_target

    paths = [check_target(path, overwrite, suffixes).resolve() for path, suffixes in targets if path]
    if twice := [path for path in paths if paths.count(path) > 1]:
        raise InputError(f'Two outputs are both "{twice[0].name}". Give each its own name.')


def typed_command() -> str:
    """The command that is running, as a shell would take it."""
    return shlex.join(["spatialclust", *sys.argv[1:]])


@contextmanager
def reporting() -> Iterator[None]:
    """Show the progress of long work, and explain the wait while kernels compile."""
    from spatialclust import work

    def explain() -> None:
        if not told:
            told.append(True)
            say("Compiling for this computer. That takes some seconds, and happens only on first use.", err=True)

    told: list[bool] = []
    token = work.display.set(_bar)
    work.on_compile.append(explain)
    try:
        yield
    finally:
        work.on_compile.remove(explain)
        work.display.reset(token)


@contextmanager
def _bar(title: str, total: int) -> Iterator[Callable[[], None]]:
    """A bar that appears once the work has proved long. Steps inside a step of another bar have none."""
    from spatialclust import work

    started, done, update = time.monotonic(), 0, None

    def advance() -> None:
        nonlocal done, update
        done += 1
        if update is None and done < total and time.monotonic() - started > _PATIENCE:
            update = stack.enter_context(_shown(title, total))
        if update:
            update(done)

    with ExitStack() as stack:
        stack.callback(work.display.set, work.display.get())
        work.display.set(None)
        yield advance


@contextmanager
def _shown(title: str, total: int) -> Iterator[Callable[[int], None]]:
    if not sys.stderr.isatty():
        say(f"{title}...", err=True)
        yield lambda _: None
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(escape(title), total=total)
        yield lambda done: bar.update(task, completed=done)
