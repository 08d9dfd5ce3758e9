"""Build the ZIP file that QGIS installs: the plugin, and a wheel of the program that it runs."""

import argparse
import tempfile
import zipfile
from pathlib import Path

from hatchling.builders.wheel import WheelBuilder

PLUGIN = Path(__file__).resolve().with_name("spatialclust_qgis")
ROOT = PLUGIN.parents[1]


def build(target: Path) -> None:
    """Write the ZIP file. The plugin takes the program's version."""
    builder = WheelBuilder(str(ROOT))
    metadata = (PLUGIN / "metadata.txt").read_text(encoding="utf-8") + f"version={builder.metadata.version}\n"
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder, zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as archive:
        wheels = map(Path, builder.build(directory=folder, versions=["standard"]))
        for path in [*sorted(PLUGIN.glob("*.py")), PLUGIN / "icon.svg", ROOT / "LICENSE", *wheels]:
            archive.write(path, f"{PLUGIN.name}/{path.name}")
        archive.writestr(f"{PLUGIN.name}/metadata.txt", metadata)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", type=Path, help="the ZIP file to write")
    build(parser.parse_args().target)
