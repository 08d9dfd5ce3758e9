"""How much memory is free, so that work that cannot fit is refused before it starts."""

import ctypes
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from spatialclust.arrays import Floats
from spatialclust.errors import InputError

_ALWAYS_FITS = 2**26
_MEMBERSHIP = Path("/proc/self/cgroup")
_GROUPS = Path("/sys/fs/cgroup")


def require_memory(size: int, work: str, remedy: str) -> None:
    """Refuse `work`, such as "A 9×9 matrix", if it needs more bytes than are free."""
    if size > _ALWAYS_FITS and size > (free := free_bytes()):
        raise InputError(f"{work} needs {size / 1e9:,.1f} GB of memory, but {free / 1e9:,.1f} GB are free. {remedy}")


def new_matrix(rows: int, columns: int) -> Floats:
    """An empty matrix of distances."""
    remedy = 'Use fewer nodes, or cluster with method="refined" or Ward(distance="direct"), which need no matrix.'
    require_memory(8 * rows * columns, f"A {rows:,}×{columns:,} matrix of distances", remedy)
    return np.empty((rows, columns))


def give_back() -> None:
    """Return freed memory to the system. glibc keeps arrays of up to 32 MB, which larger ones then cannot reuse."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


def free_bytes() -> int:
    """What this process can still get, under the machine's, its container's and its own limits."""
    import psutil

    room = [int(psutil.virtual_memory().available)]
    if sys.platform == "linux":
        import resource

        used = psutil.Process().memory_info()
        for kind, taken in ((resource.RLIMIT_AS, used.vms), (resource.RLIMIT_DATA, used.data)):
            if (limit := resource.getrlimit(kind)[0]) != resource.RLIM_INFINITY:
                room.append(limit - taken)
        room.extend(_room_in_groups())
    return max(min(room), 0)


def _room_in_groups() -> Iterator[int]:
    """The room in this process's control group and each above it, of version 1 or 2. Cached files can be let go."""
    for line in _MEMBERSHIP.read_text().splitlines() if _MEMBERSHIP.exists() else ():
        _, controllers, name = line.split(":", 2)
        if "memory" in controllers.split(","):
            root, files = _GROUPS / "memory", ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file")
        elif not controllers:
            root, files = _GROUPS, ("memory.max", "memory.current", "inactive_file")
        else:
            continue
        group = Path(name.lstrip("/"))
        for folder in (root / each for each in (group, *group.parents)):
            limit, usage, cached = folder / files[0], folder / files[1], files[2]
            if limit.exists() and (most := limit.read_text().strip()).isdecimal():
                counts = dict(entry.split() for entry in (folder / "memory.stat").read_text().splitlines())
                yield int(most) - int(usage.read_text()) + int(counts.get(cached, 0))
