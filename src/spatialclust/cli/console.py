"""The terminal: results to stdout; progress and notes to stderr. Users' text is never read as markup or as controls."""

import errno
import os
import shutil
import sys
import textwrap
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from spatialclust.errors import InputError

_PATIENCE = 1.0  # seconds of work before its progress is shown
_CONTROLS = {code: repr(chr(code))[1:-1] for code in (*range(32), *range(127, 160)) if chr(code) != "\n"}


def say(text: str, *, err: bool = False) -> None:
    """Print text as it is, but for control characters and those that the terminal cannot show.

    Once nobody reads, as after `| head`, the rest goes nowhere, and the command goes on to write its files.
    """
    stream = sys.stderr if err else sys.stdout
    if stream is None:  # closed from the start
        return
    encoding = stream.encoding or "utf-8"
    try:
        print(text.translate(_CONTROLS).encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)
    except OSError as error:
        with Path(os.devnull).open("w") as nowhere:
            os.dup2(nowhere.fileno(), stream.fileno())  # or Python would try again as it exits
        if error.errno not in (errno.EPIPE, errno.EINVAL):  # a closed pipe; Windows gives the second
            raise InputError(f"Cannot print the results: {error.strerror}. Send them elsewhere.") from None


def say_notes(notes: Iterable[str]) -> None:
    """Print each note once, as a list."""
    width = shutil.get_terminal_size().columns if _is_watched() else sys.maxsize
    for note in dict.fromkeys(notes):
        say(textwrap.fill(note, width, initial_indent="- ", subsequent_indent="  "), err=True)


def _is_watched() -> bool:
    return sys.stderr is not None and sys.stderr.isatty()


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
    if os.environ.get("SPATIALCLUST_PROGRESS") == "1":  # for a program that draws the bar itself
        yield lambda done: say(f"Progress: {done}/{total} {title}", err=True)
        return
    if not _is_watched():
        say(f"{title}...", err=True)
        yield lambda _: None
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(escape(title), total=total)
        yield lambda done: bar.update(task, completed=done)
