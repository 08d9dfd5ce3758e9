"""Which columns are variables, and their values."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from spatialclust.arrays import Floats
from spatialclust.errors import InputError, counted, listed
from spatialclust.nodes.axes import coordinate_pairs
from spatialclust.nodes.columns import as_list, as_option, as_text, comparable, find_columns, matching, own_columns
from spatialclust.nodes.extremes import far_outliers, no_data
from spatialclust.nodes.measurements import Suspicion, judge, judge_name
from spatialclust.nodes.model import Nodes, Variable
from spatialclust.nodes.numbers import Parsed, is_padded, is_text, looks_numeric, measured, parse_numbers
from spatialclust.nodes.tables import is_true_or_false
from spatialclust.notes import Note
from spatialclust.sources.sheet import MISSING
from spatialclust.work import blocks

_YES = ["true", "yes", "y", "t", "present", "presence", "1", "1.0"]
_NO = ["false", "no", "n", "f", "absent", "absence", "0", "0.0"]
_NO_CATEGORY = ["", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "#N/A", "?", "-", "-999", "-9999"]


@dataclass(frozen=True)
class Roles:
    """What the user said of the columns."""

    variables: Any = None
    log: Any = None
    weights: Mapping[str, float] | None = None
    categories: Any = None
    presence: Any = None


@dataclass(frozen=True)
class Reading:
    """One variable's values, and the no-data codes that were taken out of them."""

    variable: Variable
    values: Floats
    censored: NDArray[np.int8] | None = None
    codes: Floats = field(default_factory=lambda: np.empty(0))


def read_numbers(column: pd.Series, parsed: Parsed, describe: Callable[[int], str]) -> Reading:
    """A parsed column with its faults refused and its no-data codes made missing."""
    values, variable = measured(parsed, column, describe), Variable(str(column.name))
    censored = parsed.censored if parsed.censored is not None and parsed.censored.any() else None
    coded = no_data(values, variable.name)
    if coded is None:
        return Reading(variable, values, censored)
    if censored is not None:
        coded &= censored == 0
    return Reading(variable, np.where(coded, np.nan, values), censored, values[coded])


def with_variables(nodes: Nodes, roles: Roles, *, everything: bool = False, dtype: Any = np.float64) -> Nodes:
    """The nodes with their variables read. By default these are the numbers; with `everything`, text too."""
    table, notes = nodes.table, list(nodes.notes)
    categories, presence = find_columns(table, roles.categories), find_columns(table, roles.presence)
    if both := [name for name in categories if name in presence]:
        raise InputError(f"{listed(both)} cannot be in both categories and presence. Choose one.")
    parsed: dict[str, Parsed] = {}
    if roles.variables is None:
        names = _by_default(nodes, {*categories, *presence}, everything, parsed, notes)
    else:
        names = named_columns(nodes, roles.variables)
    for option in ("categories", "presence"):
        _among(table, names, getattr(roles, option), option)
    readings = [_read(nodes, name, parsed.get(name), name in categories, name in presence) for name in names]
    variables = _weighted(table, _logged(nodes, readings, roles.log, notes), roles.weights)
    values = np.empty((len(nodes), len(readings)), dtype)
    for start, stop in blocks(len(nodes) if readings else 0, 2**14):  # which stay in the cache as they are turned
        values[start:stop] = np.array([reading.values[start:stop] for reading in readings]).T
    notes += [*_count_replaced(readings), *_remarks(nodes, readings)]
    return replace(
        nodes,
        values=values,
        variables=variables,
        shape_only=roles.variables is not None and not names,
        censored=_censored(readings, len(nodes)),
        notes=tuple(notes),
    )


def _count_replaced(readings: list[Reading]) -> list[str]:
    """Notes on the no-data codes, censored values and missing cells."""
    codes = listed((f"{code:g}" for code in np.unique(np.concatenate([[], *(r.codes for r in readings)]))), 4)
    coded = {r.variable.name: len(r.codes) for r in readings}
    below = {r.variable.name: int((r.censored < 0).sum()) for r in readings if r.censored is not None}
    above = {r.variable.name: int((r.censored > 0).sum()) for r in readings if r.censored is not None}
    missing = {r.variable.name: int(np.isnan(r.values).sum()) - len(r.codes) for r in readings}
    return [
        *_tally("Took", "no-data code", f"({codes}) as missing", coded),
        *_tally("Took", "censored value", "below a limit as half the limit", below),
        *_tally("Took", "censored value", "above a limit as the limit", above),
        *(Note(note, topic="distances") for note in _tally("Left", "missing cell", "out of the distances", missing)),
    ]


def _tally(verb: str, noun: str, fate: str, counts: dict[str, int]) -> list[str]:
    """A note that counts some cells by column, if there are any."""
    columns = [f"{count:,} in {name}" for name, count in Counter(counts).most_common() if count]
    return [f"{verb} {counted(sum(counts.values()), noun)} {fate}: {listed(columns, 6)}."] if columns else []


def _reserved(nodes: Nodes) -> set[str]:
    names = list(nodes.table.columns)
    pairs = {name for pair in coordinate_pairs(names) for name in pair[:2]} if nodes.located.any() else set()
    return {*pairs, *nodes.coordinate_columns, *own_columns(names), *as_list(nodes.id_column)}


def named_columns(nodes: Nodes, patterns: Any) -> list[str]:
    """A wildcard passes over coordinates and ids, unless it finds nothing else."""
    reserved, exact, names = _reserved(nodes), set(nodes.table.columns), []
    for pattern in as_list(patterns):
        found = [pattern] if pattern in exact else find_columns(nodes.table, pattern)
        names += [name for name in found if name not in reserved] or found
    return list(dict.fromkeys(names))


def _by_default(
    nodes: Nodes, marked: set[str], everything: bool, parsed: dict[str, Parsed], notes: list[str]
) -> list[str]:
    table, reserved = nodes.table, _reserved(nodes)
    free = [name for name in table if name in marked or name not in reserved]
    if everything:
        return [name for name in free if table[name].dtype.kind not in "mM"]
    suspicions: dict[str, Suspicion] = {}
    for name in free:
        if name in marked or table[name].isna().all() or not looks_numeric(table[name]):
            continue
        if suspicion := judge_name(name):
            suspicions[name] = suspicion
        elif (numbers := parse_numbers(table[name], nodes.decimal_marks)).numeric:
            parsed[name] = numbers
    suspicions |= judge(nodes, {name: numbers.values for name, numbers in parsed.items()})
    names = [name for name in free if name in marked or (name in parsed and name not in suspicions)]
    if doubts := {name: suspicion.holds for name, suspicion in suspicions.items() if not suspicion.certain}:
        raise _in_doubt(doubts, names)
    for holds in dict.fromkeys(suspicion.holds for suspicion in suspicions.values()):
        columns = [name for name, suspicion in suspicions.items() if suspicion.holds == holds]
        notes.append(f"Took {listed(columns, 20)} for {holds}, and so not for variables.")
    return names or [name for name in free if is_true_or_false(table[name])]


def _in_doubt(doubts: dict[str, str], sure: list[str]) -> InputError:
    reasons = "; ".join(
        f"{holds} in {listed(name for name in doubts if doubts[name] == holds)}"
        for holds in dict.fromkeys(doubts.values())
    )
    remedy = "Name the variables, adding any of those that belong" if sure else "No other column is one. To use them"
    return InputError(
        f"Cannot tell which columns are measurements: there are {reasons}. {remedy}: {as_option(sure or list(doubts))}"
    )


def _among(table: pd.DataFrame, names: list[str], patterns: Any, option: str) -> list[str]:
    """The variables that an option names. Each of its patterns must find one."""
    found, exact = [], set(names)
    for pattern in as_list(patterns):
        columns = [pattern] if pattern in exact else find_columns(table, pattern)
        if not (hits := [name for name in columns if name in exact]):
            raise InputError(f'{option} names "{pattern}", which is not among the variables ({listed(names)}). Add it.')
        found += hits
    return found


def _read(nodes: Nodes, name: str, parsed: Parsed | None, category: bool, presence: bool) -> Reading:
    column = nodes.table[name]
    if column.dtype.kind in "mM" and not category:
        raise InputError(f'Column "{name}" holds times, which cannot be a variable. Turn them into numbers.')
    if category or (isinstance(column.dtype, pd.CategoricalDtype) and not presence):
        return _category(column)
    if presence or column.dtype.kind == "b":
        return _flag(nodes, column, presence)
    if parsed is None and looks_numeric(column):
        parsed = parse_numbers(column, nodes.decimal_marks)
    if parsed is not None and (parsed.numeric or parsed.clean):
        repeated_codes = is_text(column) and is_padded(column) and column.nunique() <= len(column) / 2
        return _category(column) if repeated_codes else read_numbers(column, parsed, nodes.describe)
    spellings = set(pd.Series(as_text(column).dropna().unique()).str.strip().str.lower()) - MISSING
    return _flag(nodes, column, False) if spellings <= {*_YES, *_NO} else _category(column)


def _spellings(column: pd.Series) -> tuple[NDArray[np.intp], pd.Series]:
    rows, distinct = pd.factorize(comparable(column), use_na_sentinel=False)
    return rows, as_text(pd.Series(distinct)).fillna("").str.strip()


def _category(column: pd.Series) -> Reading:
    rows, text = _spellings(column)
    countries = (text == "").sum() + text.str.fullmatch("[A-Z]{2}").sum() == len(text) > 2  # where NA is a place
    text = text.mask(text.isin([""] if countries else _NO_CATEGORY))
    codes, levels = pd.factorize(text, sort=True)
    variable = Variable(str(column.name), "category", levels=tuple(levels))
    return Reading(variable, np.where(codes < 0, np.nan, codes)[rows])


def _flag(nodes: Nodes, column: pd.Series, presence: bool) -> Reading:
    rows, text = _spellings(column)
    text = text.str.lower()
    values = np.where(text.isin(_YES), 1.0, np.where(text.isin(_NO), 0.0, np.nan))
    if (other := (np.isnan(values) & ~text.isin([*MISSING, "-999", "-9999"]).to_numpy())[rows]).any():
        row = int(other.argmax())
        raise InputError(
            f'Column "{column.name}" has {counted(int(other.sum()), "cell")} that cannot be a flag, such as '
            f"{str(column.iloc[row])!r} at {nodes.describe(row)}. Use 1 and 0, yes and no, or true and false."
        )
    return Reading(Variable(str(column.name), "presence" if presence else "flag"), values[rows])


def _logged(nodes: Nodes, readings: list[Reading], log: Any, notes: list[str]) -> list[Variable]:
    numbers = {reading.variable.name: reading.values for reading in readings if reading.variable.kind == "number"}
    names = list(numbers) if log is True else _among(nodes.table, list(numbers), None if log is False else log, "log")
    for name in names:
        if (negative := numbers[name] < 0).any():
            row = int(negative.argmax())
            raise InputError(
                f'"{name}" has {counted(int(negative.sum()), "negative value")}, such as {numbers[name][row]:g} at '
                f"{nodes.describe(row)}, and so no logarithm. Leave it out of log."
            )
    if zeros := [name for name in dict.fromkeys(names) if (numbers[name] == 0).any()]:
        notes.append(f"Took log(1 + value) where there are zeros: {listed(zeros)}.")
    return [replace(reading.variable, log=reading.variable.name in names) for reading in readings]


def _weighted(table: pd.DataFrame, variables: list[Variable], weights: Any) -> tuple[Variable, ...]:
    if weights is None:
        return tuple(variables)
    if not isinstance(weights, Mapping | pd.Series):
        raise InputError(f'weights must map names to numbers, such as {{"rain": 2}}, not {weights!r}.')
    names = [variable.name for variable in variables]
    chosen: dict[str, float] = {}
    # The narrowest pattern is applied last, so that {"p_*": 1, "p_jan": 2} means the same in either order.
    for pattern, weight in sorted(weights.items(), key=lambda item: -len(matching(names, str(item[0])))):
        if not isinstance(weight, Real) or not 0 <= float(weight) < np.inf:
            raise InputError(f'The weight of "{pattern}" must be a number, zero or more, not {weight!r}.')
        chosen |= dict.fromkeys(_among(table, names, pattern, "weights"), float(weight))
    return tuple(replace(variable, weight=chosen.get(variable.name, 1.0)) for variable in variables)


def _censored(readings: list[Reading], n: int) -> NDArray[np.int8] | None:
    if all(reading.censored is None for reading in readings):
        return None
    return np.column_stack([np.zeros(n, np.int8) if r.censored is None else r.censored for r in readings])


def _remarks(nodes: Nodes, readings: list[Reading]) -> list[str]:
    """Notes on constant columns and far outliers, which are kept."""
    constant, outliers, total = [], [], 0
    for reading in readings:
        name, values = reading.variable.name, reading.values
        if not np.fmin.reduce(values) < np.fmax.reduce(values):
            constant.append(name)
        elif reading.variable.kind == "number" and (far := far_outliers(values)):
            total += far[0]
            outliers.append(f"{name} is {values[far[1]]:,.7g} at {nodes.describe(far[1])}")
    notes = []
    if constant:
        notes.append(f"Found {counted(len(constant), 'constant variable')}, of no effect: {listed(constant)}.")
    if outliers:
        notes.append(f"Kept {counted(total, 'far outlier')}: {listed(outliers, 4)}.")
    return notes
