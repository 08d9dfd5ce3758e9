"""Telling measurements from the other numbers in a table: ids, codes, dates, and the places' own geometry.

Both a column's name and its values count, and no test of the values depends on the order of the rows.
"""

import re
from collections.abc import Collection
from datetime import date
from typing import NamedTuple

import numpy as np
import pandas as pd

from spatialclust.arrays import Floats
from spatialclust.nodes.axes import axis_of
from spatialclust.nodes.columns import names_code, words
from spatialclust.nodes.model import Nodes
from spatialclust.nodes.numbers import is_padded, is_text


class Suspicion(NamedTuple):
    """What a column holds in place of a measurement, and whether that is certain."""

    holds: str
    certain: bool = True


_CODES, _DATES = Suspicion("ids or codes"), Suspicion("dates")
_RECORD, _GEOMETRY = Suspicion("notes on the record"), Suspicion("the places' own geometry")
_LIKE_IDS = Suspicion("numbers that never repeat (like ids)", certain=False)

# The name of a quantity settles what the values leave in doubt. So does a unit, or a placeholder such as "v1".
_QUANTITY = re.compile(
    r"(?:elev|alt|height|hoehe|höhe|depth|thick|area|distan|slope|rain|prec|prcp|snow|temp|pres|flow|disch|runoff|peak|"
    r"level|vol|conc|pop|people|house|income|price|cost|value|sales|yield|count|total|sum|mean|avg|median|min|max|"
    r"weight|load|size|length|dens|rate|score|saar)(?!ry|y|on|al)\w*|\w*hoehe|mm|cm|m|km|km2|ft|ha|pa|hpa|ppm|ppb|cfs|usd"
)
_PLACEHOLDER = re.compile(r"(?:[a-z]|va[lr]|col|band|feature)?\d*")
_CLASSES = re.compile(
    r"region|reg|zone|district|state|county|province|country|dept|departement|department|commune|municipality|tract|"
    r"ward|basin|class|type|typ|category|group|status|network|tile|fold|landuse|landcover|lulc|geology|lithology"
)
_NUMBER_WORDS = {"no", "nr", "num", "number", "numero", "nummer"}
_TIME_WORDS = re.compile(
    r"\w*(?:date|datum|time|year|jahr)|yr|dt|fecha|data|annee|année|ano|año|start|end|begin|first|last|from|to|von|bis|"
    r"debut|fin|open(?:ed)?|closed?|since|until|built|installed|established|created|updated|(?:yyyy|aaaa)\w*"
)
_CALENDAR = re.compile(r"year|yr|month|day|hour|minute|time|timestamp|datetime|doy|date|datum|fecha|(?:yyyy|aaaa)\w*")
_ABOUT_RECORD = re.compile(
    r"(?:(?:n|num|no|number|of|record|d|m|t) )*n?(?:years|yrs)(?: of)?(?: record| data)?|record length|[dm] miss|"
    r"(?:\w+ )*(?:acy|accuracy|flags?|qc|attributes)(?: va)?|qn(?: \d+)?|count nu"
)
_SHAPE = re.compile(r"(?:shape|shp|st|geom) ?(?:st ?)?(?:area|len\w*|le|ar|perimeter)(?: \d+)?|a(?:land|water)\d*")
_FEWEST = 5  # values, for a pattern among them to mean anything


def judge_name(name: str) -> Suspicion | None:
    """What a name says, whatever the values are."""
    parts = words(name)
    phrase = " ".join(parts)
    if _CALENDAR.fullmatch(phrase) or ("date" in parts and "to" not in parts):
        return _DATES
    if _ABOUT_RECORD.fullmatch(phrase):
        return _RECORD
    if _SHAPE.fullmatch(phrase):
        return _GEOMETRY
    return _CODES if names_code(name) and not _may_measure(phrase) else None


def judge(nodes: Nodes, numbers: dict[str, Floats]) -> dict[str, Suspicion]:
    """A suspicion on each of these columns that is not, or may not be, a measurement."""
    suspicions = dict.fromkeys([*_other_coordinates(nodes, numbers), *_sizes_of_shapes(nodes, numbers)], _GEOMETRY)
    for name, values in numbers.items():
        if name not in suspicions and (suspicion := judge_values(nodes.table, name, values)):
            suspicions[name] = suspicion
    # A table may number its rows once or twice. Three or more orders of them are ranks.
    ranks = [
        name for name in suspicions if suspicions[name] == _LIKE_IDS and np.nanmax(numbers[name]) <= 1.1 * len(nodes)
    ]
    orders = {np.argsort(numbers[name]).tobytes() for name in ranks}
    return {name: suspicion for name, suspicion in suspicions.items() if name not in ranks or len(orders) < 3}


def judge_values(table: pd.DataFrame, name: str, values: Floats) -> Suspicion | None:
    """Whole numbers may be codes or dates. Fractions are measurements, but for years such as 1990.5."""
    parts, known = words(name), values[np.isfinite(values)]
    if not len(known):
        return None
    timed = any(map(_TIME_WORDS.fullmatch, parts))
    quantity = any(map(_QUANTITY.fullmatch, parts)) or bool(re.search(r"[(\[]", name))
    dated = known[(known > 0) & (known != 9999)]  # less the marks for "unknown" and "still open"
    if timed and _are_years(dated) and (not quantity or re.search("year|yr|jahr", name.lower())):
        return None if quantity and "per" in parts else _DATES
    if (known != np.rint(known)).any():
        return None
    if _are_compact_dates(dated) and (timed or (not quantity and len(dated) >= 3)):
        return _DATES
    if names_code(name):
        return None if _is_gas(name, table.columns) else _CODES
    if parts and _CLASSES.fullmatch(parts[-1]) and not {"per", "to", "in", "of"} & set(parts) and not quantity:
        return _CODES
    if quantity or _PLACEHOLDER.fullmatch("".join(parts)):
        return None
    if is_text(table[name]) and is_padded(table[name]):
        return _CODES
    if timed and known.min() > 10_000 and "per" not in parts:  # a spreadsheet's days, or a computer's seconds
        return Suspicion("numbers like dates", certain=False)
    return _judge_whole_numbers(parts, known, leads=name == table.columns[0])


def _judge_whole_numbers(parts: list[str], known: Floats, leads: bool) -> Suspicion | None:
    """Whole numbers under a name that says nothing, from their pattern alone."""
    ordered = np.sort(known)
    n, low, high = len(ordered), ordered[0], ordered[-1]
    distinct = bool(np.diff(ordered).all())
    if _NUMBER_WORDS & set(parts) and "of" not in parts:
        if parts[-1] in _NUMBER_WORDS or (distinct and leads):
            return _CODES
        if distinct and n >= _FEWEST:
            return _LIKE_IDS
    if n < _FEWEST or low < 0 or low == high:
        return None
    if distinct and high - low == n - 1 and leads:
        return _CODES
    # Measurements this close together would be expected to tie five times or more.
    if distinct and (leads or n * n >= 10 * (high - low)):
        return _LIKE_IDS
    if _are_years(known[known > 0]):
        return Suspicion("numbers like years", certain=False)
    digits = len(f"{low:.0f}"), len(f"{high:.0f}")
    if digits[0] >= 5 and digits[1] - digits[0] <= (1 if digits[0] > 5 else 0):
        return Suspicion("long numbers of one length (like codes)", certain=False)
    return None


def _may_measure(phrase: str) -> bool:
    """Names that are as often a quantity's as an id's."""
    return phrase in ("no", "index", "number", "sample", "record", "gauge", "gage", "point", "well")


def _is_gas(name: str, columns: Collection[str]) -> bool:
    """NO is nitric oxide where it has a unit, or stands beside its kin."""
    kin = any(words(column)[:1] in (["no2"], ["nox"], ["o3"], ["so2"]) for column in columns)
    return name.startswith("NO") and words(name) == ["no"] and (kin or name != "NO")


def _are_years(values: Floats) -> bool:
    return bool(len(values) and values.min() >= 1700 and values.max() <= date.today().year + 10)


def _are_compact_dates(values: Floats) -> bool:
    """Whether they all read as 199001, as 19900131, or as that with an hour or a minute."""
    width = len(f"{values.max(initial=0):.0f}")
    if width not in (6, 8, 10, 12, 14) or not _are_years(values // 10 ** (width - 4)):
        return False
    months, days = values // 10 ** (width - 6) % 100, values // 10.0 ** (width - 8) % 100
    return bool(((months >= 1) & (months <= 12)).all() and (width == 6 or ((days >= 1) & (days <= 31)).all()))


def _other_coordinates(nodes: Nodes, numbers: dict[str, Floats]) -> list[str]:
    """Smooth functions of the place that are named as axes, or that come in pairs at right angles and on one scale."""
    if np.count_nonzero(nodes.located) < 8:
        return []
    xy = nodes.xy * [np.cos(np.radians(np.nanmean(nodes.xy[:, 1]))), 1] if nodes.geographic else nodes.xy
    step = max(1, len(xy) // 1000)  # a sample rules out nearly every column, and all the rows decide on the rest
    likely = [name for name, values in numbers.items() if _plane_through(xy[::step], values[::step])]
    slopes = {name: slope for name in likely if (slope := _plane_through(xy, numbers[name]))}
    found = []
    for name, slope in slopes.items():
        ratios = (slope / other for other in slopes.values())
        if axis_of(name) or any(0.3 < abs(ratio) < 3.3 and abs(ratio.real) < 0.25 * abs(ratio) for ratio in ratios):
            found.append(name)
    return found


def _plane_through(xy: Floats, values: Floats) -> complex | None:
    """The gradient, as x + iy, of values that are all but a plane, and that a cubic fits as no measurement would."""
    x, y = xy.T
    known = np.isfinite(values + x)
    if not known.all():
        x, y, values = x[known], y[known], values[known]
    if len(values) < 8 or max(np.abs(each).max() for each in (x, y, values)) > 1e12:
        return None
    x, y, values = x - x.mean(), y - y.mean(), values - values.mean()
    moments, total = np.array([x @ values, y @ values]), values @ values
    gradient = np.linalg.lstsq([[x @ x, x @ y], [x @ y, y @ y]], moments, rcond=None)[0]
    if gradient @ moments <= 0.95 * total:
        return None
    size, degree = max(np.ptp(x), np.ptp(y)), 3 if len(values) >= 20 else 2
    terms = np.column_stack([(x / size) ** i * (y / size) ** j for i in range(4) for j in range(degree + 1 - i)])
    errors = values - terms @ np.linalg.lstsq(terms, values, rcond=None)[0]
    return complex(*gradient) if errors @ errors < 1e-4 * total else None


def _sizes_of_shapes(nodes: Nodes, numbers: dict[str, Floats]) -> list[str]:
    """Columns in proportion to the shapes' areas or lengths, in whatever unit or projection."""
    if nodes.shapes is None or len(nodes) < 4 or not numbers:
        return []
    import shapely

    areas = shapely.area(nodes.shapes)
    sizes = [areas, shapely.length(nodes.shapes)]
    if nodes.geographic:
        sizes.append(areas * np.cos(np.radians(nodes.xy[:, 1])))
    return [name for name, values in numbers.items() if any(_in_proportion(values, size) for size in sizes)]


def _in_proportion(values: Floats, sizes: Floats) -> bool:
    both = (values > 0) & (sizes > 0) & np.isfinite(values)
    if np.count_nonzero(both) < max(4, len(values) / 2):
        return False
    logs = np.log(sizes[both])
    spread = np.ptp(np.quantile(np.log(values[both]) - logs, [0.1, 0.9]))
    return bool(np.ptp(logs) > 0.01 and spread < min(0.25, np.ptp(np.quantile(logs, [0.1, 0.9])) / 5))
