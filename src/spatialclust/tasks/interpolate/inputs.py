"""Reading the value to interpolate, and checking the options that shape its models."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from spatialclust.arrays import Floats
from spatialclust.errors import InputError, counted
from spatialclust.nodes.columns import as_list, find_column, find_columns, matching
from spatialclust.nodes.model import Nodes
from spatialclust.nodes.read import Names
from spatialclust.tasks.inputs import nodes_of
from spatialclust.tasks.interpolate.model.transform import Transform
from spatialclust.tasks.interpolate.samples import Samples
from spatialclust.tasks.interpolate.where.covariates import Covariate
from spatialclust.tasks.interpolate.where.zones import MOST_REGIONS, Zones

_USUAL_K = 8
_SMALLEST_REGION = 20  # locations on average, for a k that the user did not ask for


def read_value(data: Any, value: str, options: dict[str, Any]) -> tuple[Nodes, str, Floats]:
    """The nodes, with only the variables that were asked for to learn regions from; the value's column; its numbers."""
    alone = options["variables"] is None and options["series"] is None
    if alone or isinstance(data, Nodes):
        options = {**options, "log": None, "categories": None}
    else:
        options = {**options, **{name: _among(options[name], options["variables"]) for name in ("log", "categories")}}
    nodes = nodes_of(data, {**options, "variables": [value]} if alone and not isinstance(data, Nodes) else options)
    if alone and not isinstance(data, Nodes) and nodes.series is not None:
        nodes = nodes_of(data, {**options, "variables": []})  # a row for each station and time: they are averaged
    column = find_column(nodes.table, value)
    values = nodes.numbers(column)
    if np.fmax.reduce(np.abs(values)) > 1e30:
        raise InputError(
            f'"{column}" has a value beyond 1e30, at row {np.nanargmax(np.abs(values))}. Correct or empty it.'
        )
    if alone:
        nodes = replace(nodes, values=np.empty((len(nodes), 0)), variables=(), censored=None, series=None)
    return nodes, column, values


def _among(names: Names | bool, variables: Names) -> Names | bool:
    """Those that speak of variables. The others speak of the value or of covariates."""
    if names is None or isinstance(names, bool):
        return names or None
    patterns = as_list(variables or [])
    return [a for a in as_list(names) if any(matching([a], b) or matching([b], a) for b in patterns)] or None


def sampled(
    nodes: Nodes, values: Floats, covariates: Sequence[Covariate], zones: Zones | None
) -> tuple[Samples, list[str]]:
    """One row for each location, and notes on what that changed."""
    known = np.reshape([covariate.at_nodes(nodes) for covariate in covariates], (-1, len(nodes))).T
    codes = np.full(len(nodes), -1) if zones is None else zones.of_nodes
    samples = Samples.of(nodes, values, known, tuple(covariate.categorical for covariate in covariates), codes)
    notes = []
    if left_out := len(nodes) - samples.n_rows:
        notes.append(f"Left out {counted(left_out, 'row')} without a value or coordinates.")
    if averaged := samples.n_rows - len(samples):
        notes.append(f"Averaged {counted(averaged, 'value')} with others at the same location.")
    if zones is not None and zones.n_uncoded:
        notes.append(f"Counted the {counted(zones.n_uncoded, 'zone')} with fewest data, past {MOST_REGIONS}, as none.")
    for covariate, missing in zip(covariates, np.isnan(samples.survey.places.covariates).sum(axis=0), strict=True):
        if missing > len(samples) / 2:
            raise InputError(
                f'The covariate "{covariate.name}" has no value at {missing:,} of the {len(samples):,} locations. '
                "Check that it covers them and that both have the right crs, or leave it out."
            )
        if missing:
            notes.append(f'Took "{covariate.name}" from the neighbours of {counted(missing, "location")} without it.')
    return samples.filled(), notes


def transforms_for(log: Names | bool, nodes: Nodes, value: str, values: Floats) -> Callable[[Floats], list[Transform]]:
    """What may be tried on the values: all that they allow, unless `log` says which."""
    if log is None:
        return Transform.candidates
    if log is False:
        return lambda _: [Transform()]
    named = [value] if log is True else find_columns(nodes.table, as_list(log))
    if strangers := set(named) - {value, *(variable.name for variable in nodes.variables)}:
        raise InputError(f'log names "{min(strangers)}", which is neither the value nor a variable. Leave it out.')
    if value not in named:
        return Transform.candidates
    if negative := int(np.count_nonzero(values < 0)):
        raise InputError(
            f'"{value}" has {counted(negative, "negative value")}, such as {values.min():g}, so it has no logarithm. '
            "Leave out log."
        )
    return lambda some: [Transform.logarithm(some)]


def region_counts(k: Any, n: int, zoned: bool) -> list[int]:
    """The numbers of regions to try on so many locations."""
    counts: Sequence[Any] = [] if zoned else [max(1, min(_USUAL_K, n // _SMALLEST_REGION))]
    if k is not None:
        counts = list(k) if isinstance(k, Iterable) and not isinstance(k, str) else [k]
    most = min(n // 2, MOST_REGIONS)
    for count in counts:
        if not isinstance(count, int | np.integer) or not 1 <= count <= most:
            raise InputError(f"k must be a whole number from 1 to {most:,} for {n:,} locations, not {count!r}.")
    return [int(count) for count in sorted(set(counts)) if count > 1]
