"""The contract: the five parts that the terminal, JSON, notebooks, files and the report all draw on."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, Self

import pandas as pd

from spatialclust.contract.layers import Layer, Raster
from spatialclust.contract.run import Run

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MAP_SIZE = (9.0, 7.0)


class Verdict(NamedTuple):
    """What a test of the result says, and whether the result passed it."""

    text: str
    passed: bool


class Finding(str):
    """What a result says, in plain words. As text, it is the headline, the sentences and the verdicts together.

    Attributes
    ----------
    headline : str
        One sentence that answers the user's question.
    sentences : tuple of str
        What supports it.
    verdicts : tuple of Verdict
        What any tests of it say.
    facts : dict
        The figures behind the words, under the keys that `--json` gives them.
    """

    headline: str
    sentences: tuple[str, ...]
    verdicts: tuple[Verdict, ...]
    facts: dict[str, Any]

    def __new__(
        cls,
        headline: str,
        sentences: Iterable[str] = (),
        verdicts: Iterable[Verdict] = (),
        facts: Mapping[str, Any] | None = None,
    ) -> Self:
        sentences, verdicts = tuple(sentences), tuple(verdicts)
        finding = super().__new__(cls, " ".join([headline, *sentences, *(verdict.text for verdict in verdicts)]))
        finding.headline, finding.sentences, finding.verdicts = headline, sentences, verdicts
        finding.facts = dict(facts or {})
        return finding


@dataclass(frozen=True, eq=False)
class Table:
    """A table with its title. `frame` is its DataFrame, whose index is not shown.

    Attributes
    ----------
    rows : DataFrame, or a function that makes it when it is first needed
    caption : str
        How to read it.
    printed : int
        The most rows that the terminal and notebooks show, or 0. JSON, a GeoPackage and the report have it anyway.
    chief_columns : list of str
        The columns to show where there is no room for all. By default, the first ones.
    """

    title: str
    rows: pd.DataFrame | Callable[[], pd.DataFrame]
    caption: str = ""
    printed: int = 40
    chief_columns: Sequence[str] = ()

    @cached_property
    def frame(self) -> pd.DataFrame:
        """The rows."""
        return self.rows if isinstance(self.rows, pd.DataFrame) else self.rows()


@dataclass(frozen=True, eq=False)
class Plot:
    """A way to draw a result on some axes. The report shows those that have a caption. The size is in inches."""

    draw: Callable[[Axes], None]
    caption: str = ""
    size: tuple[float, float] = (8.5, 5.0)

    def figure(self) -> Figure:
        """The plot on a figure of its own, which pyplot does not know of and so never shows."""
        from matplotlib.figure import Figure

        figure = Figure(self.size, layout="constrained")
        self.draw(figure.add_subplot())
        return figure


class Contract(Protocol):
    """Any result. Tasks meet the contract by subclassing `spatialclust.result.Result`, which documents the parts."""

    @property
    def finding(self) -> Finding: ...
    @property
    def tables(self) -> Mapping[str, Table]: ...
    @property
    def layers(self) -> Mapping[str, Layer | Raster]: ...
    @property
    def plots(self) -> Mapping[str, Plot]: ...
    @property
    def run(self) -> Run: ...
