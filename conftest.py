"""Settings for every test and doctest. They must be in place before numba and matplotlib load."""

import hashlib
import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

ROOT = Path(__file__).parent

# Numba's cache misses an edit to a kernel that another file calls, so the cache is named after all their source.
sources = (path.read_bytes() for path in sorted((ROOT / "src").rglob("*.py")))
kernels = b"".join(source for source in sources if b"@inline" in source)
digest = hashlib.sha256(kernels + os.environ.get("NUMBA_BOUNDSCHECK", "").encode()).hexdigest()[:12]
os.environ["NUMBA_CACHE_DIR"] = str(ROOT / ".cache" / "numba" / digest)
os.environ["MPLBACKEND"] = "agg"

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=40, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def public_data():
    """The folder of public data sets, which the project may not ship."""
    folder = Path(os.environ.get("SPATIALCLUST_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("the public data sets are absent: set SPATIALCLUST_DATA to their folder")
    return folder
