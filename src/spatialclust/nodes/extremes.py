"""Values that stand far from the rest of their column: no-data codes, and outliers."""

import numpy as np

from spatialclust.arrays import Bools, Floats

_NINES = [999, 999.9, 999.99, 999.999, 9999, 9999.9, 9999.99, 99999, 99999.9, 999999, 9999999, 99999999, 32767, 8888]
_NEGATIVE = [99, 99.9, 99.99, 99.999, 888, 7777, 9998, 32768, 2147483647, 2147483648]
_FILLS = [1e20, 1e30, 1e31, 1e32, 1e35, 1e36, 9.96921e36, 9.969209968386869e36, 1e38, 1.70141e38, 3.4e38, 3.40282e38]
_FILLS += [3.402823e38, 3.4028235e38, 3.40282347e38, 3.402823466e38]
_WRITTEN = np.array([*_NINES, *_FILLS, 65535, *(-code for code in _NINES + _NEGATIVE + _FILLS)], dtype=np.float64)
CODES = np.unique(np.concatenate([_WRITTEN, _WRITTEN.astype(np.float32)]))


def no_data(values: Floats, codes: Floats = CODES) -> Bools | None:
    """The cells that hold a usual no-data code which stands far apart from the rest, or None if none do.

    Examples
    --------
    >>> no_data(np.array([10.0, 11, 15, -999])).tolist()
    [False, False, False, True]
    >>> no_data(np.array([1012.0, 1013, 1015, 999])) is None
    True
    """
    low, high = np.fmin.reduce(values, initial=np.inf), np.fmax.reduce(values, initial=-np.inf)
    present = [code for code in codes[(codes >= low) & (codes <= high)] if (values == code).any()]
    if not present:
        return None
    rest = values[~np.isin(values, present) & ~np.isnan(values)]
    apart = [code for code in present if _stands_apart(code, int((values == code).sum()), rest)]
    return np.isin(values, apart) if apart else None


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
    spike_in_tail = count >= 3 and beyond <= 0.01 and gap * abs(code) > np.ptp(np.quantile(rest, [0.25, 0.75]))
    return bool(alone or wrong_sign or spike_in_tail)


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
    excess = np.fmax(below - values / 32, values / 32 - above)
    return int(np.count_nonzero(excess > 0)), int(np.nanargmax(excess))
