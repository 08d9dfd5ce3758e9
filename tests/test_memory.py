import subprocess
import sys

import pytest

from spatialclust import memory

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="these limits are Linux's")
MB = 2**20


@pytest.mark.parametrize(
    ("line", "folder", "names"),
    [
        ("0::/jobs/mine", "jobs", ("memory.max", "memory.current", "inactive_file")),
        ("0::/", "", ("memory.max", "memory.current", "inactive_file")),
        ("4:memory:/docker/a1", "memory", ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file")),
    ],
)
def test_a_container_s_limit_counts_less_what_is_in_use(tmp_path, monkeypatch, line, folder, names):
    (tmp_path / "membership").write_text(f"3:cpu,cpuacct:/other\n{line}\n")
    group = tmp_path / "groups" / folder
    group.mkdir(parents=True)
    (group / names[0]).write_text(f"{100 * MB}\n")
    (group / names[1]).write_text(f"{70 * MB}\n")
    (group / "memory.stat").write_text(f"anon 5\n{names[2]} {10 * MB}\n")
    monkeypatch.setattr(memory, "_MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(memory, "_GROUPS", tmp_path / "groups")
    assert memory.free_bytes() == 40 * MB


def test_a_matrix_beyond_the_address_space_is_refused():
    script = """
import psutil, resource
from spatialclust.memory import new_matrix
resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + 2**29,) * 2)
new_matrix(5_000, 5_000)
new_matrix(10_000, 10_000)
"""
    error = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr
    assert "InputError: A 10,000×10,000 matrix of distances needs 0.8 GB of memory, but 0.5 GB are free" in error
