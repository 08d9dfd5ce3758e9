"""Notes: what a run guessed, dropped, replaced or approximated."""

from collections.abc import Collection, Iterable
from typing import Literal, Self

Kind = Literal["note", "warning"]


class Note(str):
    """A sentence for the user, which programs tell apart by its attributes and never by its words.

    Attributes
    ----------
    kind : {"note", "warning"}
        A warning casts doubt on the result. Its text gets "Warning:" in front, and it is shown beside the finding.
    topic : str
        What it is about, where a later step may make it untrue: "planar" if coordinates were taken to have no CRS,
        "distances" if it holds only when nodes are compared with each other, or "outliers" if such values were kept.

    Examples
    --------
    >>> Note("the variables do not vary.", "warning").kind
    'warning'
    """

    kind: Kind
    topic: str

    def __new__(cls, text: str, kind: Kind = "note", *, topic: str = "") -> Self:
        note = super().__new__(cls, f"Warning: {text}" if kind == "warning" else text)
        note.kind, note.topic = kind, topic
        return note


def as_notes(sentences: Iterable[str], *, without: Collection[str] = ()) -> tuple[Note, ...]:
    """Each sentence once, as a Note, leaving out those on some topics."""
    notes = (each if isinstance(each, Note) else Note(each) for each in dict.fromkeys(sentences))
    return tuple(note for note in notes if note.topic not in without)
