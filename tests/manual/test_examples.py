"""The examples in the README, the manual and the notebooks all run."""

import re
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

import spatialclust as sc

ROOT = Path(__file__).parents[2]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
SCRIPTS = [
    pytest.param(code, id=f"{page.stem}-{number}-{code.split()[1]}")
    for page in PAGES
    for number, code in enumerate(blocks(page, "python"))
]


@pytest.fixture
def clone(tmp_path):
    shutil.copytree(ROOT / "data", tmp_path / "data")
    return tmp_path


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "sh")], ids=lambda page: page.stem)
def test_the_commands_run_in_order(page, clone):
    program = f'spatialclust() {{ "{sys.executable}" -m spatialclust "$@"; }}\n'
    subprocess.run(["sh", "-ec", program + "".join(blocks(page, "sh"))], cwd=clone, check=True)


@pytest.mark.parametrize("code", SCRIPTS)
def test_the_python_runs(code, clone):
    if "sklearn_extra" in code and not find_spec("sklearn_extra"):
        pytest.skip("needs the sklearn-extra extra")
    subprocess.run([sys.executable, "-c", code], cwd=clone, check=True)


@pytest.mark.parametrize("path", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda path: path.stem)
def test_the_notebooks_run_and_draw(path, clone, monkeypatch):
    nbformat, nbclient = pytest.importorskip("nbformat"), pytest.importorskip("nbclient")
    monkeypatch.delenv("MPLBACKEND")
    (clone / "notebooks").mkdir()
    notebook = nbclient.execute(nbformat.read(path, 4), cwd=str(clone / "notebooks"))
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert any("image/png" in output.get("data", {}) for output in outputs)


def test_the_reference_has_every_public_name():
    listed = re.findall(r"^::: spatialclust\.(\w+)$", (ROOT / "docs/reference.md").read_text(), re.MULTILINE)
    assert sorted(listed) == sorted(sc.__all__)
