"""The kernels' cache, tried on a copy of the package with two small kernels of its own."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numba
import numpy as np
import pytest

import spatialclust
from spatialclust.kernel import inline, kernel

PART = "from spatialclust.kernel import inline\n@inline\ndef part():\n    return {}\n"
WHOLE = (
    "from spatialclust.kernel import kernel\nfrom spatialclust.part import part\n"
    "@kernel\ndef whole():\n    return part()\n"
)
SCRIPT = "from spatialclust.whole import whole; print(whole(), len(whole.compiled.stats.cache_hits))"


@pytest.fixture
def package(tmp_path):
    (folder := tmp_path / "spatialclust").mkdir()
    for name in ("__init__", "kernel", "work", "arrays"):
        shutil.copy(Path(spatialclust.__file__).with_name(f"{name}.py"), folder)
    (folder / "part.py").write_text(PART.format(1))
    (folder / "whole.py").write_text(WHOLE)
    return folder


def run(package, **variables):
    """The kernel's answer, and whether it came from the cache."""
    environment = {**os.environ, "PYTHONPATH": str(package.parent), "NUMBA_CACHE_DIR": "", **variables}
    answer, hits = subprocess.check_output([sys.executable, "-B", "-c", SCRIPT], env=environment, text=True).split()
    return int(answer), hits == "1"


def test_the_cache_follows_an_edit_to_an_inlined_function_and_mends_itself(package):
    assert run(package) == (1, False)
    (package / "part.py").write_text(PART.format(22))
    assert run(package) == (22, False)
    for damaged in ("*.nbi", "*.nbc"):
        for file in package.rglob(damaged):
            file.write_bytes(b"")
        assert run(package) == (22, False)
    assert run(package) == (22, True)

    for file in package.rglob("*.nbi"):  # even root can neither read nor remove these as files
        file.unlink()
        file.mkdir()
    assert run(package) == (22, False)


def test_kernels_run_where_no_cache_can_be_written(package):
    (blocked := package / "__pycache__").touch()
    assert run(package, HOME=str(blocked), XDG_CACHE_HOME=str(blocked)) == (1, False)


def test_a_kernel_counts_no_references_and_its_own_error_is_not_taken_for_damage():
    @inline
    def check(pair):
        if pair[0][0] > 0:
            raise ValueError

    @kernel
    def bump(pair):
        pair[0][0] += 1
        check(pair)

    values = np.zeros(1)
    with pytest.raises(ValueError):  # noqa: PT011
        bump((values, values))
    assert values[0] == 1
    fresh = numba.njit(bump.compiled.py_func)
    fresh((values - 5, values))
    body = fresh.inspect_llvm(fresh.signatures[0]).split("\ndefine ")[1]
    assert "@NRT_incref" not in body
