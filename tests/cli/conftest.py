import shlex

import pytest
from typer.testing import CliRunner

from spatialclust.cli.app import app


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run a command in a folder of its own, and check its exit code."""
    monkeypatch.chdir(tmp_path)

    def invoke(line, *words, code=0):
        result = CliRunner().invoke(app, [*shlex.split(line), *map(str, words)], catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result

    return invoke
