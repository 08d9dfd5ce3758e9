"""Run the benchmarks, and print their rows as Markdown. Nothing else should run on the machine meanwhile."""

import argparse
from importlib import import_module
from pathlib import Path

SUITES = (
    "shape",
    "quality",
    "speed",
    "analysis",
    "jobs",
    "hydrology",
    "interpolation",
    "features",
    "reading",
    "files",
    "scale",
    "plugin",
)

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("--data", type=Path, help="the folder of public data sets; without it, their rows are left out")
parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"any of {', '.join(SUITES)}; by default all")
options = parser.parse_args()
for name in options.suites or SUITES:
    print(f"\n## {name.capitalize()}\n\n| work | measured | target | |\n|---|---|---|---|")
    for row in import_module(f"benchmarks.{name}").run(options.data):
        print(row, flush=True)
