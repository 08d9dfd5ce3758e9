"""A result as data for other programs: the JSON that `--json` prints, and a GeoPackage's `run` table."""

import json
import platform
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd

from spatialclust.contract.model import Contract
from spatialclust.contract.run import without_folders

FORMAT_VERSION = "1"
_LIBRARIES = ("numpy", "scipy", "pandas", "numba", "pythoncdt", "shapely", "pyproj", "pyogrio")


def as_json(result: Contract) -> str:
    """The settings, tables and facts under their own names, then the finding and the run."""
    tables = {name: table.frame for name, table in result.tables.items()}
    record = {**without_folders(result.run.settings), **tables, **result.finding.facts, **_account(result, ())}
    return _json(record, indent=2)


def run_table(result: Contract, notes: Sequence[str]) -> pd.DataFrame:
    """Keys and values, all text: what is not text already is JSON. `notes` are the writer's own."""
    account = _account(result, notes)
    first = account["inputs"][0] if account["inputs"] else {}
    rows = {
        "format_version": FORMAT_VERSION,
        "spatialclust_version": version("spatialclust"),
        "kind": type(result).__name__,
        **{name: fact for name, fact in result.finding.facts.items() if not isinstance(fact, np.ndarray)},
        **account,
        "settings": without_folders(result.run.settings),
        "input": first.get("name"),
        "input_sha256": first.get("sha256"),
        "versions": {"python": platform.python_version(), **{name: version(name) for name in _LIBRARIES}},
    }
    values = [value if isinstance(value, str | None) else _json(value) for value in rows.values()]
    return pd.DataFrame({"key": list(rows), "value": values}, dtype="str")


def _account(result: Contract, notes: Sequence[str]) -> dict[str, Any]:
    finding, run = result.finding, result.run
    return {
        "finding": str(finding),
        "verdicts": [verdict._asdict() for verdict in finding.verdicts],
        "warnings": run.warnings,
        "notes": [*run.notes, *notes],
        "command": run.command,
        "inputs": run.inputs,
    }


def _json(value: Any, indent: int | None = None) -> str:
    """Strict JSON. A table is a list of its rows, and a number that is not finite is null."""
    plain = json.loads(json.dumps(value, default=_plain), parse_constant=lambda _: None)
    return json.dumps(plain, indent=indent, ensure_ascii=indent is not None)  # a terminal may not speak UTF-8


def _plain(value: Any) -> Any:
    if isinstance(value, pd.DataFrame):
        return json.loads(value.to_json(orient="records", double_precision=15, date_format="iso"))
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else str(value)
