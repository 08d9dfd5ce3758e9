"""Columns and colour scales, as the report's map reads them. values.js is the other side."""

from typing import Any

import numpy as np
import pandas as pd

from spatialclust.arrays import Floats, Ints
from spatialclust.contract.layers import Ramp, Style
from spatialclust.nodes.columns import as_text

Json = dict[str, Any]
MOST_LETTERS = 120


def styled_column(style: Style | Ramp) -> str:
    """The column or band that a style colours by."""
    return style.band if isinstance(style, Ramp) else style.column


def positions(style: Style, values: Any) -> Ints:
    """Each value's position among a style's colours, or -1."""
    return np.asarray(pd.Index(list(style.colours)).get_indexer(pd.Index(values)), dtype=np.int64)


def scale(style: Style | Ramp, every_value: Any) -> Json:
    """The colours, and what the legend says of them."""
    if isinstance(style, Ramp):
        return {"colours": list(style.colours), "low": style.low, "high": style.high}
    counts = pd.Series(every_value, copy=False).value_counts().reindex(list(style.colours), fill_value=0)
    names = [style.name_of(value) for value in style.colours]
    return {"colours": list(style.colours.values()), "names": names, "counts": counts.tolist()}


def styled_field(style: Style | Ramp, values: Any) -> Json:
    """The field that the colours go by. A category's levels are in the order of its colours."""
    if isinstance(style, Ramp):
        return field(style.band, pd.Series(values))
    return coded(style.column, [str(value) for value in style.colours], positions(style, values))


def field(name: str, column: pd.Series) -> Json:
    """Numbers as they are, and anything else as positions in a list of levels."""
    if column.dtype.kind == "f":
        return {"name": name, "values": short(column.to_numpy(np.float64, na_value=np.nan))}
    if column.dtype.kind == "b":
        column = column.map({True: "yes", False: "no"})
    codes, levels = pd.factorize(as_text(column).str.slice(0, MOST_LETTERS))
    return coded(name, list(levels), codes)


def coded(name: str, levels: list[str], codes: Any) -> Json:
    """A field of positions in `levels`. A negative position, or NaN, is missing."""
    return {"name": name, "levels": levels, "values": short(np.where(codes >= 0, codes, np.nan), 15)}


def short(values: Floats, digits: int = 5) -> Any:
    """Numbers to so many significant digits, with None for what JSON cannot hold."""
    values = np.where(np.isfinite(values), values, np.nan).astype(np.float64)
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        shift = 10.0 ** np.nan_to_num(digits - 1 - np.floor(np.log10(np.abs(values))), posinf=0).clip(0, 300)
    rounded = pd.Series(np.round(values * shift) / shift).convert_dtypes()
    return rounded.to_numpy(dtype=object, na_value=None).tolist()
