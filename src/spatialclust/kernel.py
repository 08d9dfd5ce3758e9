"""How hot loops are compiled, and the heap, union-find and random numbers that they share.

A kernel never allocates: Python hands it every array. That lets it be built without reference counting, which makes it
quicker to compile and to run, and lets long work be resumed block by block.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numba.core.caching import FunctionCache

from spatialclust import work
from spatialclust.arrays import Floats, Ints

F = TypeVar("F", bound=Callable[..., Any])

_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_INLINED: dict[str, Any] = {"forceinline": True, "no_cpython_wrapper": True}


# Casts for use in kernels. An unsigned index spares the test for counting from the end.
signed = cast(Callable[[Any], int], np.int64)
unsigned = cast(Callable[[Any], int], np.uint32)


class _Announcer(event.Listener):
    def on_start(self, started: event.Event) -> None:
        for announce in work.on_compile:
            announce()

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _Announcer())


class _LeanCache(FunctionCache):
    """Before its first load, numba imports all that it can compile, and SciPy. That is a fifth of a small job's time,
    and kernels that never allocate need none of it."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        load = getattr(self, "_load_overload", super().load_overload)
        with suppress(OSError):
            return load(sig, target_context)


def kernel(function: F) -> F:
    """Compile a function that Python calls, on first use, and keep the result on disk."""
    compiled: Any = numba.njit(**_OPTIONS)(function)
    with suppress(RuntimeError):  # neither the install nor the user's cache folder is writable
        compiled._cache = _LeanCache(function)  # type: ignore[no-untyped-call]
    return cast(F, compiled)


def inline(function: F) -> F:
    """Compile a function that only kernels call. It becomes part of its callers."""
    return cast(F, numba.njit(**_OPTIONS, **_INLINED)(function))


@inline
def find(parent: Ints, node: int) -> int:
    """The root of a node's set, halving the path on the way."""
    while parent[node] != node:
        parent[node] = parent[parent[node]]
        node = parent[node]
    return node


@inline
def push(keys: Floats, items: Ints, size: int, key: float, item: int) -> int:
    """Add to a 4-ary min-heap, and return its new size."""
    slot = size
    while slot > 0:
        above = (slot - 1) >> 2
        if keys[above] <= key:
            break
        keys[slot], items[slot] = keys[above], items[above]
        slot = above
    keys[slot], items[slot] = key, item
    return size + 1


@inline
def replace_top(keys: Floats, items: Ints, size: int, key: float, item: int) -> None:
    """Put an entry in the place of the heap's least."""
    slot = 0
    while 4 * slot + 1 < size:
        least = 4 * slot + 1
        least_key = keys[least]
        for child in range(least + 1, min(least + 4, size)):
            smaller = keys[child] < least_key
            least = child if smaller else least
            least_key = keys[child] if smaller else least_key
        if least_key >= key:
            break
        keys[slot], items[slot] = least_key, items[least]
        slot = least
    keys[slot], items[slot] = key, item


@inline
def pop(keys: Floats, items: Ints, size: int) -> int:
    """Drop the heap's least entry, and return its new size."""
    replace_top(keys, items, size - 1, keys[size - 1], items[size - 1])
    return size - 1


@inline
def uniform(state: Ints) -> float:
    """A random number in (0, 1), from the top bits of a 64-bit congruential generator held in `state[0]`."""
    value = np.uint64(state[0]) * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    state[0] = np.int64(value)
    return (np.int64(value >> np.uint64(12)) + 0.5) * 2.0**-52
