"""Numbers as people write them: decimal commas, thousands separators, words for "missing", and "<5"."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute
from numpy.typing import NDArray

from spatialclust.arrays import Bools, Floats
from spatialclust.errors import InputError, counted
from spatialclust.nodes.columns import as_text
from spatialclust.sources.sheet import MISSING

_TAIL = r"(?:[eE][-+]?[0-9]+)?"
_WITH_POINT = rf"[-+]?(?:(?:[0-9]+|[1-9][0-9]{{0,2}}(?:,[0-9]{{2,3}})*,[0-9]{{3}})(?:\.[0-9]*)?|\.[0-9]+){_TAIL}"
_WITH_COMMA = rf"[-+]?(?:(?:[0-9]+|[1-9][0-9]{{0,2}}(?:\.[0-9]{{3}})+)(?:,[0-9]*)?|,[0-9]+){_TAIL}"
_SPACED = "[-+]?[0-9]{1,3}(?:[ '’\u00a0\u202f\u2009][0-9]{3})+(?:[.,][0-9]*)?"
_UNIT = r"^[$€£]\s*|\s*[%$€£°]$|\s*°[CF]$|\s+[A-Za-zµμ][A-Za-z/²³]{0,6}$|(?<=[0-9])(?:[mck]?m|ft|ppm)$"
_MEASURED = r"(?i)[-+]?[0-9][0-9.,]*\s*(?:[mck]?m|ft|in|%|pp[mb]|[mµμun]?g/(?:l|kg))"
_SAMPLE = 500


@dataclass(frozen=True)
class Parsed:
    """A column read as numbers. `values` is NaN in missing cells, and in the `stray` and `ambiguous` ones."""

    values: Floats
    censored: NDArray[np.int8] | None = None
    stray: Bools | None = None
    ambiguous: Bools | None = None
    marks: str = ""  # the decimal marks that the column itself proves
    unit: str = ""  # such as "mm" or "%", if every number carries it
    spellings: tuple[int, int] = (0, 0)  # how many different numbers, and how many different stray texts

    @property
    def numeric(self) -> bool:
        """Whether it is a column of numbers, perhaps with some stray text."""
        numbers = np.count_nonzero(~np.isnan(self.values)) + _count(self.ambiguous)
        # A column of "ND" and a few readings is still one of numbers.
        return bool(numbers > 0 and (numbers >= _count(self.stray) or self.spellings[0] > 2 * self.spellings[1]))

    @property
    def clean(self) -> bool:
        """Whether `values` says all that the text did."""
        return not (self.unit or _count(self.censored) or _count(self.stray) or _count(self.ambiguous))


def is_text(column: pd.Series) -> bool:
    """Whether a column is stored as something other than numbers, flags or times."""
    return bool(column.dtype.kind not in "iufbmM")


def has_pattern(text: pd.Series, pattern: str) -> Bools:
    """Which cells hold a pattern. pandas gives some patterns to Python's engine, which is twenty times slower."""
    found = pyarrow.compute.match_substring_regex(pa.array(text), pattern)
    return np.asarray(found.fill_null(False))


def plain_numbers(text: pd.Series) -> Floats | None:
    """The numbers in a column of text, at the speed of C, if each cell is blank or a number as programs write it."""
    cells = pa.array(text)
    try:
        cells.slice(0, _SAMPLE).cast(pa.float64())  # a cast that fails is slow, so fail early
        return np.asarray(cells.cast(pa.float64()).to_numpy(zero_copy_only=False))
    except pa.ArrowInvalid:
        return None


def parse_numbers(column: pd.Series, marks: str = "") -> Parsed:
    """Read a column as numbers. `marks` are the decimal marks that the rest of its file proves.

    Examples
    --------
    >>> parse_numbers(pd.Series(["1.234,5", "n/a", "< 0,5"])).values.tolist()
    [1234.5, nan, 0.25]
    """
    if column.dtype.kind in "iufb":
        return Parsed(column.to_numpy(dtype=np.float64, na_value=np.nan))
    text = as_text(column)
    if marks != ",":
        values = plain_numbers(text)
        if values is None:
            values = plain_numbers(text.mask(text.isin(["", "NA"])))
        if values is not None:
            return Parsed(values)
    rows, spellings = pd.factorize(text, use_na_sentinel=False)
    return _parse_spellings(pd.Series(spellings).fillna("").str.strip(), rows, marks)


def looks_numeric(column: pd.Series) -> bool:
    """Whether a column has enough numbers to make parsing it worthwhile. The order of its rows has no say."""
    if not is_text(column):
        return column.dtype.kind in "iuf"
    text = as_text(column)
    head = plain_numbers(text.iloc[:_SAMPLE])
    if head is not None and not np.isnan(head).all():
        return True  # only parsing can say no, and that looks at every row
    text = text.dropna()
    if len(text) and text.min() >= "A" and text.max() < "{":
        return False  # every cell starts with a letter
    digits = has_pattern(text, r"^\s*[^A-Za-z]{0,4}[0-9]")
    if 4 * digits.sum() >= len(text):
        return True
    if not digits.any():
        return False
    others = text[~digits & ~_mask(text.str.strip().str.lower().isin(MISSING))]
    return bool(3 * digits.sum() >= len(others) or text[digits].nunique() > others.nunique())


def decimal_marks(columns: Iterable[pd.Series]) -> str:
    """The decimal marks that these columns of text prove between them; "." if no number has a comma."""
    samples = [as_text(column.iloc[:: max(1, len(column) // _SAMPLE)]) for column in columns if is_text(column)]
    if not any(has_pattern(sample, r"^[^A-Za-z]*[0-9](?:,[0-9]|\.[0-9]{3}\.)").any() for sample in samples):
        return "."
    parsed = (parse_numbers(sample, ",") for sample in samples)
    return "".join(sorted({mark for column in parsed if column.numeric for mark in column.marks}))


def checked(parsed: Parsed, column: pd.Series, describe: Callable[[int], str]) -> Floats:
    """The values, unless a cell is stray text, ambiguous or infinite."""
    faults = (
        (parsed.stray, "text that is no number", "Correct or empty them, leave it out, or name it in categories."),
        (parsed.ambiguous, "a mark that may be for decimals or for thousands", "Save it without thousands separators."),
        (np.isinf(parsed.values), "an infinite value", "Correct or empty such cells."),
    )
    for cells, fault, remedy in faults:
        if cells is not None and cells.any():
            row = int(cells.argmax())
            raise InputError(
                f'Column "{column.name}" has {counted(_count(cells), "cell")} with {fault}, '
                f"such as {str(column.iloc[row])[:60]!r} at {describe(row)}. {remedy}"
            )
    return parsed.values


def measured(parsed: Parsed, column: pd.Series, describe: Callable[[int], str]) -> Floats:
    """As `checked`, for a quantity, in which 1.003 beside 985 may well be a thousand and three."""
    values = checked(parsed, column, describe)
    if has_thousands_points(column, values):
        row = int(column.astype("str").str.contains(".", regex=False).argmax())
        raise InputError(
            f'Column "{column.name}" has a mark that may be for decimals or for thousands, such as '
            f"{str(column.iloc[row])!r} at {describe(row)}, beside whole numbers. Save it without thousands "
            "separators, or with as many decimals in every cell."
        )
    return values


def has_thousands_points(column: pd.Series, values: Floats) -> bool:
    """Whether text is like 985 and 1.003: three digits after every point, beside larger whole numbers."""
    if column.dtype.kind != "O":
        return False
    top = column.iloc[:9].to_numpy(dtype=object)
    if any(
        re.fullmatch(r"\s*-?(0\.\d+|\d+\.(\d\d?|\d{4,}))", str(cell)) for cell in top
    ):  # most columns are settled at once
        return False
    if not 1 <= np.fmax.reduce(values, initial=0) < 1000 or not (np.abs(np.rint(values) - values) > 0).any():
        return False
    text = as_text(column).str.strip()
    pointed, known = _mask(text.str.contains(".", regex=False)), ~np.isnan(values)
    if not (pointed & known).any() or not text[pointed & known].str.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}").all():
        return False
    largest = values[known & ~pointed & (values != 999)].max(initial=0)
    return bool(largest >= 100 or largest > 10 * np.median(np.abs(values[pointed & known])))


def is_padded(column: pd.Series) -> bool:
    """Whether a column of text holds digits with a leading zero, as codes do."""
    text = as_text(column)
    if len(text) and re.search(r"\d[.,]\d", str(text.iloc[0])):
        return False
    zeros = text[text.str.startswith("0") | text.str.startswith(" ")]
    return bool(has_pattern(zeros, r"^\s*0\d+\s*$").any() and not has_pattern(text, r"\d[.,]\d").any())


def _parse_spellings(text: pd.Series, rows: NDArray[np.intp], marks: str) -> Parsed:
    """Parse each distinct spelling once, and spread the results over the rows."""
    missing = _mask(text.str.lower().isin(MISSING))
    text = text.str.replace("^'", "", regex=True).str.replace("[−–]", "-", regex=True)
    censored = _mask(text.str.match("[>≥]")).astype(np.int8) - _mask(text.str.match("[<≤]"))
    text = text.str.replace(r"^[<>≤≥]=?\s*", "", regex=True)
    text, unit = _without_unit(text, missing)
    spaced = text.str.fullmatch(_SPACED)
    text = text.mask(spaced, text[spaced].str.replace("[^-+0-9.,]", "", regex=True))

    point = _mask(text.str.fullmatch(_WITH_POINT) | text.str.fullmatch("(?i:[-+]?inf(?:inity)?)"))
    comma = _mask(text.str.fullmatch(_WITH_COMMA))
    proven = "".join(mark for mark, proof in ((",", comma & ~point), (".", point & ~comma)) if proof.any())
    as_comma, ambiguous = _settle(text, point, comma, proven or marks)
    digits = text.str.replace(",", "").mask(as_comma, text.str.replace(".", "").str.replace(",", "."))
    values = np.array(pa.array(digits.where((point | comma) & ~ambiguous)).cast(pa.float64()), dtype=np.float64)
    censored[np.isnan(values)] = 0
    values[(censored < 0) & (values > 0)] /= 2
    stray = ~(point | comma | missing)
    measured = _mask(text.str.fullmatch(_MEASURED))  # stray, since their units differ, but a sign of numbers
    spellings = _count(point | comma | measured), _count(stray & ~measured)
    return Parsed(values[rows], censored[rows], stray[rows], ambiguous[rows], proven, unit, spellings)


def _without_unit(text: pd.Series, missing: Bools) -> tuple[pd.Series, str]:
    """The cells less a unit that they all share. Mixed units stay, as stray text."""
    found = None if missing.all() else re.search(_UNIT, text.iloc[int(missing.argmin())])
    unit = found[0].strip() if found else ""
    if not unit or unit.upper() in "NSEWO" or not _mask(text.str.contains(unit, regex=False))[~missing].all():
        return text, ""
    return text.str.removeprefix(unit).str.removesuffix(unit).str.strip(), unit


def _settle(text: pd.Series, point: Bools, comma: Bools, marks: str) -> tuple[Bools, Bools]:
    """Which cells have a decimal comma, and which are like "1,234" with nothing to say how to read them."""
    either = point & comma & _mask(text.str.contains(",", regex=False))
    if marks == ",":
        return comma, np.zeros_like(either)
    return comma & ~point, either & (marks != ".")


def _mask(test: pd.Series) -> Bools:
    return np.asarray(test, dtype=np.bool_)


def _count(cells: NDArray[np.generic] | None) -> int:
    return 0 if cells is None else int(np.count_nonzero(cells))
