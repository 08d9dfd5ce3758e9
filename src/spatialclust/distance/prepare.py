"""From variables in their own units to a Space: choosing and checking the metric, and scaling."""

from collections.abc import Sequence

import numpy as np

from spatialclust.arrays import MANY, Floats, transposed
from spatialclust.distance.metrics import METRICS, standardise_rows
from spatialclust.distance.scaling import SCALES, scale_in_place
from spatialclust.distance.space import Space
from spatialclust.errors import InputError, check_choice, listed
from spatialclust.nodes.model import Variable

_LARGEST = 1e140  # sums of squares of anything larger overflow


def default_metric(variables: Sequence[Variable], series: bool) -> str:
    """Correlation for series, Euclidean for numbers, and Gower for any other mix."""
    if series:
        return "correlation"
    return "euclidean" if all(variable.kind == "number" for variable in variables) else "gower"


def prepare_space(
    values: Floats,
    raw: Floats,
    variables: Sequence[Variable],
    metric: str,
    scale: str | None,
    areas: Floats | None = None,
) -> Space:
    """Scale n×d values for a metric. Variables without any value or weight stay, and count for nothing."""
    check_choice("metric", metric, METRICS)
    scale = METRICS[metric].scale if scale is None else scale
    check_choice("scale", scale, SCALES)
    columns = transposed(values)
    weights = np.array([variable.weight for variable in variables], dtype=np.float64) * ~np.isnan(columns).all(axis=1)
    if not weights.any():
        raise InputError("There are no variables with values to compare the nodes by. Name some with `variables`.")
    _check_suited(columns, variables, metric, scale)
    columns[weights == 0] = np.nan
    for column, variable in zip(columns, variables, strict=True):
        if variable.kind == "number" or metric not in ("gower", "matching"):
            scale_in_place(column, scale, areas)
    if max(np.fmax.reduce(columns, axis=None), -np.fmin.reduce(columns, axis=None)) > _LARGEST:
        raise InputError(f'Values beyond {_LARGEST:g} are too large to compare as they are. Use scale="z".')
    scaled = transposed(columns)
    if metric == "correlation":
        scaled = standardise_rows(scaled, weights)
    elif raw is values and len(values) > MANY and weights.all():
        raw = scaled  # which are in the same order
    return Space(scaled, raw, tuple(variable.kind for variable in variables), weights, metric, scale)


def _check_suited(columns: Floats, variables: Sequence[Variable], name: str, scale: str) -> None:
    metric = METRICS[name]
    if unsuited := [variable.name for variable in variables if variable.kind not in metric.terms]:
        raise InputError(f'The {name} metric cannot compare categories ({listed(unsuited)}). Use metric="gower".')
    if name == "correlation" and len(variables) < 2:
        raise InputError("Correlation needs two or more variables or times. Use another metric.")
    if not metric.binary:
        return
    if scale != "none":
        raise InputError(f"The {name} metric takes 0s and 1s as they are, so scale={scale!r} does not apply.")
    for column, variable in zip(columns, variables, strict=True):
        other = column[(column != 0) & (column != 1) & ~np.isnan(column)]
        if len(other) and variable.kind != "category":
            raise InputError(
                f'The {name} metric needs 0s and 1s, but "{variable.name}" holds {other[0]:g}. '
                'Recode it, or use metric="gower".'
            )
