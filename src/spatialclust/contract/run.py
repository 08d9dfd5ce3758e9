"""Run: how a result was made. What leaves the program names no folder outside the working one."""

import shlex
from collections.abc import Iterable, Mapping
from pathlib import Path, PurePath
from typing import Any

from spatialclust.calls import Call
from spatialclust.notes import Note, as_notes


class Run:
    """How a result was made.

    Attributes
    ----------
    call : Call
        The call as it was made. `str(call)` is the Python that repeats it.
    notes : tuple of Note
        Whatever was guessed, dropped, replaced or approximated. Each is a sentence with a `kind`.
    settings : dict
        The options that decided the result, with the defaults filled in.
    steps : tuple of str
        What was done, in sentences.
    """

    def __init__(
        self,
        call: Call,
        notes: Iterable[str] = (),
        settings: Mapping[str, Any] | None = None,
        steps: Iterable[str] = (),
    ) -> None:
        self.call = call
        self.notes = as_notes(notes)
        self.settings = dict(settings or {})
        self.steps = tuple(steps)

    def __repr__(self) -> str:
        return self.command

    @property
    def warnings(self) -> tuple[Note, ...]:
        """The notes that cast doubt on the result."""
        return tuple(note for note in self.notes if note.kind == "warning")

    @property
    def command(self) -> str:
        """The shell command, or else the Python, that repeats the run."""
        if self.call.words:
            return shlex.join(_local_argument(word) for word in self.call.words)
        return self.call.code(without_folders)

    @property
    def inputs(self) -> list[dict[str, str]]:
        """The `name` and `sha256` of every file that was read, and of every table or array that was passed."""
        return [{"name": without_folders(name), "sha256": digest} for name, digest in self.call.inputs.items()]


def _local_argument(word: str) -> str:
    option, equals, value = word.partition("=")
    return f"{option}={without_folders(value)}" if word.startswith("--") and equals else str(without_folders(word))


def without_folders(value: Any) -> Any:
    """A setting with each absolute path made relative to the working folder, or else cut to its file name."""
    if isinstance(value, Mapping):
        return {key: without_folders(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [without_folders(item) for item in value]
    if not isinstance(value, str | PurePath):
        return value
    path, here = Path(value), Path.cwd()
    if not path.is_absolute():
        return str(value)
    return str(path.relative_to(here)) if path.is_relative_to(here) and here not in Path.home().parents else path.name
