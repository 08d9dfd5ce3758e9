"""Values that stand far from the rest of their column: no-data codes, and outliers."""

import re

import numpy as np

from spatialclust.arrays import Bools, Floats
from spatialclust.nodes.columns import words

_NINES = [999, 999.9, 999.99, 999.999, 9999, 9999.9, 9999.99, 99999, 99999.9, 999999, 9999999, 99999999, 32767, 8888]
_NEGATIVE = [99, 99.9, 99.99, 99.999, 888, 7777, 9998, 32768, 2147483647, 2147483648]
_FILLS = [1e20, 1e30, 1e31, 1e32, 1e35, 1e36, 9.96921e36, 9.969209968386869e36, 1e38, 1.70141e38, 3.4e38, 3.40282e38]
_FILLS += [3.402823e38, 3.4028235e38, 3.40282347e38, 3.402823466e38]
_WRITTEN = np.array([*_NINES, *_FILLS, 65535, *(-code for code in _NINES + _NEGATIVE + _FILLS)], dtype=np.float64)
CODES = np.unique(np.concatenate([_WRITTEN, _WRITTEN.astype(np.float32)]))
# What a quantity can be, by the words of its name. Outside that, smaller codes are taken too.
_LIMITS = {
    r"t|temp\w*|t(?:min|max|avg|mean|as|air|n|x|m)": (-90, np.inf),
    r"elev\w*|alt|alti\w*|\w*hoehe": (-450, np.inf),
    r"rain\w*|prec\w*|prcp|ppt|rr|snow\w*|snwd|discharge|area|wind ?speed": (0, np.inf),
    r"rh|humid\w*|pct|percent": (0, 105),
    r"ph": (0, 14),
}
_DIFFERENCES = re.compile(r"anom\w*|change|trend|diff\w*|delta|bias|resid\w*|error|log\w*|ln|z|dev\w*|index")
_SMALL_CODES = np.array([-1, -8, -9, -9.9, -9.99, -88, 99, 99.9, 99.99])
_LARGEST = np.finfo(np.float64).max / 32
_BLOCK = 1 << 20  # cells


def no_data(values: Floats, name: str = "", codes: Floats = CODES) -> Bools | None:
    """The cells that hold a usual no-data code which stands apart, or is impossible for the quantity `name`.

    None if there are none.

    Examples
    --------
    >>> no_data(np.array([10.0, 11, 15, -999])).tolist()
    [False, False, False, True]
    >>> no_data(np.array([1012.0, 1013, 1015, 999])) is None
    True
    """
    low, high = np.fmin.reduce(values, initial=np.inf), np.fmax.reduce(values, initial=-np.inf)
    least, most = _limits(name)
    if (least, most) == (0, np.inf):  # NOAA's code for rain in inches, which elsewhere is a likely percentage
        codes = np.append(codes, 99.99)
    usual = [code for code in codes[(codes >= low) & (codes <= high)] if (values == code).any()]
    small = [code for code in _SMALL_CODES if low <= code <= high and not least <= code <= most]
    small = [code for code in small if (values == code).any()]
    if not usual and not small:
        return None
    rest = values[~np.isin(values, usual) & ~np.isnan(values)]
    found = [code for code in usual if _stands_apart(code, int((values == code).sum()), rest)]
    # The limits hold only if the other values keep to them: a temperature may be in tenths of a degree.
    others = rest[~np.isin(rest, small)]
    if len(others) and least <= others.min() and others.max() <= most:
        found += [code for code in usual + small if not least <= code <= most]
    return np.isin(values, found) if found else None


def blank_no_data(block: Floats, name: str) -> dict[float, int]:
    """Make the codes missing in rows that all measure one thing, and count each. A large block is never copied."""
    counts: dict[float, int] = {}
    while block.size and len(counts) < len(CODES):
        sample = block[:, :: max(1, block.size // _BLOCK)].ravel() if len(block) > 1 else block[0]
        if len(sample) < block.size:
            sample = np.concatenate([sample, np.fmin.reduce(block, axis=1), np.fmax.reduce(block, axis=1)])
        if (coded := no_data(sample, name)) is None:
            break
        for code in np.unique(sample[coded]):
            cells = block == code
            counts[float(code)] = int(np.count_nonzero(cells))
            block[cells] = np.nan
        if len(sample) == block.size:
            break
    return counts


def _limits(name: str) -> tuple[float, float]:
    parts = words(name.replace("pH", "ph"))
    if not any(map(_DIFFERENCES.fullmatch, parts)):
        for pattern, limits in _LIMITS.items():
            if any(re.fullmatch(pattern, part) for part in parts):
                return limits
    return -np.inf, np.inf


def _stands_apart(code: float, count: int, rest: Floats) -> bool:
    if not len(rest):
        return code < 0 or code >= 9999
    gap = np.abs(rest - code).min() / abs(code)
    if gap < 0.1:
        return False
    low, high = rest.min(), rest.max()
    beyond = np.mean(rest < code) if code < 0 else np.mean(rest > code)
    # A small code such as 999 is a likelier measurement than 9999, and so must stand further off.
    alone = beyond == 0 and gap > 0.25 and gap * abs(code) > (high - low) * (2 if abs(code) < 1000 else 1)
    wrong_sign = code < 0 and gap > 0.5 and np.mean(rest < 0) < 0.05 and (beyond == 0 or code < -9000)
    outside = gap * abs(code) > np.ptp(np.quantile(rest, [0.25, 0.75]))
    spike_in_tail = count >= 3 and beyond <= 0.01 and outside
    # A measurement seldom comes to just -99.9, or to -99 twice, and is then also the furthest out.
    too_exact = beyond == 0 and gap > 0.25 and outside and (code % 1 != 0 or (code < 0 and count >= 2))
    return bool(alone or wrong_sign or spike_in_tail or too_exact)


def far_outliers(values: Floats) -> tuple[int, int] | None:
    """How many values lie over ten times the width of the middle 90% outside it, and the position of the furthest."""
    sample = values[:: max(1, len(values) // 5000) | 1]
    sample = np.sort(sample[~np.isnan(sample)]) / 32  # so that no width overflows
    if len(sample) < 5:
        return None
    skip = max(1, len(sample) // 20)
    low, high = sample[skip], sample[-1 - skip]
    below, above = low - 10 * (high - low), high + 10 * (high - low)
    if low == high or (np.fmin.reduce(values) / 32 >= below and np.fmax.reduce(values) / 32 <= above):
        return None
    below, above = max(below, -_LARGEST) * 32, min(above, _LARGEST) * 32
    far = np.flatnonzero((values < below) | (values > above))
    return len(far), int(far[np.argmax(np.fmax(below / 2 - values[far] / 2, values[far] / 2 - above / 2))])
