"""How hot loops are compiled, and the heap, union-find and random numbers that they share.

A kernel never allocates: Python hands it every array. So it needs no reference counting, which would slow its inner
loops by up to a half, and long work can be resumed block by block.
"""

import hashlib
import os
import sys
from collections.abc import Callable
from functools import cache, update_wrapper
from pathlib import Path
from types import FunctionType
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numba.extending import intrinsic, typeof_impl

from spatialclust import work
from spatialclust.arrays import Floats, Ints

F = TypeVar("F", bound=Callable[..., Any])

_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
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


def kernel(function: F) -> F:
    """Compile a function that Python calls, on first use, and keep the result on disk. Its arguments are positional."""
    return cast(F, _Kernel(function))


def inline(function: F) -> F:
    """Compile a function that only kernels call. It becomes part of its callers."""
    return cast(F, numba.njit(**_OPTIONS, **_INLINED)(function))


class _Kernel:
    """A compiled function that outlives its cache: a damaged one is rebuilt, and an unwritable one is done without."""

    def __init__(self, function: Callable[..., Any]) -> None:
        update_wrapper(self, function)
        self._entry = _entry_to(function)
        try:
            self.compiled: Any = numba.njit(**_OPTIONS, cache=True)(self._entry)
        except RuntimeError:  # no folder for the cache is writable
            self.compiled = numba.njit(**_OPTIONS)(self._entry)

    def __call__(self, *arguments: Any) -> Any:
        try:
            return self.compiled(*arguments)
        except Exception as error:  # a damaged cache can raise anything
            ran = (numba.typeof(arguments),) in self.compiled.signatures and not isinstance(error, OSError)
            if ran or isinstance(error, numba.NumbaError) or self.compiled.stats.cache_path is None:
                raise
        try:
            for file in Path(self.compiled.stats.cache_path).glob(f"*.{self._entry.__qualname__}-*"):
                file.unlink(missing_ok=True)
            return self.compiled(*arguments)
        except OSError:  # the cache cannot be mended, or the disk is full
            self.compiled = numba.njit(**_OPTIONS)(self._entry)
        return self.compiled(*arguments)


@typeof_impl.register(_Kernel)
def _type_of_kernel(called: _Kernel, context: Any) -> Any:
    """Lets one kernel call another."""
    return numba.typeof(called.compiled)


def _entry_to(function: Callable[..., Any]) -> FunctionType:
    """`_entry` for one function, under the name that numba files it by.

    Numba sees no edit to a function that it inlines from another file, so the name holds a hash of them all.
    """
    entry = FunctionType(_entry.__code__, {"__name__": __name__, "_borrowed": _borrowed, "_body": inline(function)})
    entry.__qualname__ = f"{function.__module__.rpartition('.')[2]}_{function.__name__}_{_source_hash()}"
    return entry


def _entry(*arguments: Any) -> Any:
    return _body(*_borrowed(arguments))  # type: ignore[name-defined, call-arg]  # noqa: F821 - `_entry_to` supplies it


@intrinsic
def _borrowed(typing_context: Any, given: Any) -> Any:
    """The same arguments, but with arrays that have no owner, so that the compiler drops all counting of references."""

    def disowned(context: Any, builder: Any, kind: Any, value: Any) -> Any:
        if isinstance(kind, numba.types.Array):
            owner = context.data_model_manager[kind].get_field_position("meminfo")
            return builder.insert_value(value, value.type.elements[owner](None), owner)
        if isinstance(kind, numba.types.BaseTuple):
            for position, member in enumerate(cast(Any, kind)):
                inner = disowned(context, builder, member, builder.extract_value(value, position))
                value = builder.insert_value(value, inner, position)
        return value

    return given(given), lambda context, builder, _, values: disowned(context, builder, given, values[0])


@cache
def _source_hash() -> str:
    """Of every file that holds a kernel or a part of one, and of whether array bounds are checked."""
    digest = hashlib.sha256(os.environ.get("NUMBA_BOUNDSCHECK", "").encode())
    for path in sorted(Path(__file__).parent.rglob("*.py")):
        source = path.read_bytes()
        if b"@kernel" in source or b"@inline" in source:
            digest.update(source)
    return digest.hexdigest()[:12]


@kernel
def _nothing() -> None:
    pass


def start_without_blas() -> None:
    """Start numba as if SciPy were absent, which spares a quarter of a second of imports that no kernel needs.

    Numba then does without BLAS for the rest of the process, so this is for our own program, and not for the library.
    """
    blas = "scipy.linalg.cython_blas"
    if blas not in sys.modules:
        sys.modules[blas] = None  # type: ignore[assignment]  # Python's way to make an import fail
        try:
            _nothing()
        finally:
            del sys.modules[blas]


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
