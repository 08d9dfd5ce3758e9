"""Additions: the new sites, and what they would gain."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from spatialclust.arrays import Floats
from spatialclust.contract.features import node_layer
from spatialclust.contract.layers import Layer, Style
from spatialclust.contract.model import MAP_SIZE, Finding, Plot, Table
from spatialclust.contract.run import Run
from spatialclust.errors import counted
from spatialclust.nodes.model import Nodes
from spatialclust.regions.colours import GREY, INK
from spatialclust.result import Result
from spatialclust.tasks.sites import plots

_COLOURS = {"kept": INK, "dropped": "#fd8d3c", "closed": GREY, "no record": "#dddddd"}


@dataclass(frozen=True, eq=False)
class Today:
    """The network before anything is added: each row's `status`, and the `expected` correlation at some `places`."""

    nodes: Nodes
    status: Any
    land: Any
    places: Floats
    expected: Floats


@dataclass(frozen=True, eq=False, repr=False)
class Additions(Result):
    """What `add_sites` gives. It has all that a `Result` has.

    The layers are the new sites, "nodes", and the network's own "gauges" with their `status`.

    Attributes
    ----------
    sites : DataFrame
        A row for each new site, best first: a candidate's own columns or else the coordinates, then `rank`, the
        `nearest_gauge`, the `expected_correlation` with that, and `error_cut_pct`: the share of the network's expected
        error that it removes when the sites before it are open.
    """

    run: Run
    _new: Nodes
    _xy: Floats
    _columns: pd.DataFrame
    _facts: Mapping[str, Any]
    _today: Today

    @cached_property
    def sites(self) -> pd.DataFrame:
        return self.layers["nodes"].named(str)[0].table

    @property
    def finding(self) -> Finding:
        facts, first = self._facts, self._columns.iloc[0]
        name = f"{self._new.labels([0])[0]}, " if self._new.id_column else ""
        sentences = [
            f"They would cut the expected error by {facts['error_cut_pct']:.1f}%, against "
            f"{facts['gaps_error_cut_pct']:.1f}% for filling the largest gaps. That error is the share of a place's "
            "variance which its nearest gauge does not explain.",
            f"The most useful is {name}near {first['nearest_gauge']}, where the expected correlation with that gauge "
            f"is {first['expected_correlation']:.3f}.",
        ]
        headline = f"Add {counted(len(self._new), 'gauge')} to the network of {facts['n_gauges']:,}."
        return Finding(headline, sentences, facts=facts)

    @property
    def tables(self) -> Mapping[str, Table]:
        named = [self._new.id_column] if self._new.id_column else []
        chief = ["rank", *named, *self._new.coordinate_columns, *self._columns.columns.drop("rank")]
        caption = "error_cut_pct is what each removes of today's expected error, once those before it are open."
        return {
            "sites": Table("The new sites", self.sites, caption, chief_columns=[c for c in chief if c in self.sites])
        }

    @property
    def layers(self) -> Mapping[str, Layer]:
        columns = {**self._columns, "status": np.full(len(self._new), "new")}
        new = node_layer(self._new, columns, Style("status", {"new": plots.NEW}))
        today = self._today
        style = Style("status", {name: _COLOURS[name] for name in _COLOURS if name in today.status}, land=today.land)
        return {"nodes": new, "gauges": node_layer(today.nodes, {"status": today.status}, style)}

    @property
    def plots(self) -> Mapping[str, Plot]:
        today = self._today
        draw = partial(
            plots.additions_map, today.nodes, today.land, today.status, self._xy, today.places, today.expected
        )
        return {
            "map": Plot(draw, "The darkest places are served worst today. New sites are numbered by rank.", MAP_SIZE)
        }
