"""Long work: spreading it over threads, showing its progress, and stopping it."""

import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import Context, ContextVar
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

Display = Callable[[str, int], AbstractContextManager[Callable[[], None]]]
"""Given a title and a number of steps, opens a progress bar and yields the function that advances it."""

display: ContextVar[Display | None] = ContextVar("display", default=None)
on_compile: list[Callable[[], None]] = []
"""Functions to call when a kernel has to be compiled."""

_FEW = 4
_stop: ContextVar[threading.Event | None] = ContextVar("stop", default=None)  # set only on the pool's threads


def thread_limit() -> int:
    """The cores that this process may use, capped by NUMBA_NUM_THREADS, OMP_NUM_THREADS and joblib's `n_jobs`."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    variables = (os.environ.get(name, "") for name in ("NUMBA_NUM_THREADS", "OMP_NUM_THREADS"))
    caps = [cores, *(int(text) for text in variables if text.isdecimal())]
    if "joblib" in sys.modules:  # or else nobody can have configured it, and importing it takes time
        from joblib.parallel import get_active_backend

        if n_jobs := get_active_backend()[1]:
            caps.append(n_jobs if n_jobs > 0 else cores + 1 + n_jobs)
    return max(1, min(caps))


@contextmanager
def progress(title: str, total: int) -> Iterator[Callable[[], None]]:
    """Yield a function to call after each of `total` steps."""
    show = display.get()
    with show(title, total) if show and total > 1 else nullcontext(lambda: None) as advance:
        yield advance


def steps(title: str, items: Sequence[T]) -> Iterator[T]:
    """Go through items in turn, with progress. On a pool's thread, this is where Ctrl-C takes effect."""
    stop = _stop.get()
    with progress(title, len(items)) as advance:
        for item in items:
            if stop and stop.is_set():
                raise KeyboardInterrupt
            yield item
            advance()


def blocks(total: int, size: int) -> list[tuple[int, int]]:
    """Start and stop of each block of at most `size` steps."""
    size = max(1, size)
    return [(start, min(start + size, total)) for start in range(0, total, size)]


def repeated(title: str, function: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """Whole runs, through joblib: on threads, unless `joblib.parallel_config` names another backend."""
    from joblib import Parallel, delayed
    from joblib.parallel import get_active_backend

    backend, n_jobs = get_active_backend(prefer="threads")[0], get_active_backend()[1]
    if getattr(backend, "uses_threads", False):
        n_jobs = thread_limit()
    pool = Parallel(n_jobs or -1, prefer="threads", return_as="generator")
    results = pool(delayed(_on_one_thread)(function, item) for item in items)
    return [result for result, _ in zip(results, steps(title, items), strict=True)]


def _on_one_thread(
    function: Callable[[T], R], item: T, stop: threading.Event | None = None, shown: Display | None = None
) -> R:
    context = Context()
    context.run(_stop.set, stop or threading.Event())
    context.run(display.set, shown)
    return context.run(function, item)


def in_parallel(title: str, function: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """Apply a function to each item on a pool of threads. Results keep the items' order; pools do not nest."""
    threads = min(thread_limit(), len(items))
    # A bar over a few long items would stand still, so the first item's own is shown instead.
    few = len(items) <= _FEW
    if threads <= 1 or _stop.get():
        return [function(item) for item in (items if few else steps(title, items))]
    stop, shown = threading.Event(), display.get() if few else None
    pool = ThreadPoolExecutor(threads)
    try:
        futures = [pool.submit(_on_one_thread, function, items[0], stop, shown)]
        futures += [pool.submit(_on_one_thread, function, item, stop) for item in items[1:]]
        return [future.result() for future in (futures if few else steps(title, futures))]
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)
