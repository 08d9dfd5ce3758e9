"""Where a layer's data are."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from qgis.core import QgsMapLayer, QgsProviderRegistry


def file_of(layer: QgsMapLayer | None) -> Path | None:
    """The file on this computer that a layer comes from."""
    path = Path(address_of(layer).get("path") or "") if layer else Path()
    return path.absolute() if path.is_file() else None


def name_in_file(layer: QgsMapLayer) -> str:
    """The layer's name inside a file of several, if its source gives one."""
    return str(address_of(layer).get("layerName") or "")


def address_of(layer: QgsMapLayer) -> dict[str, Any]:
    """The parts of a layer's source."""
    return dict(QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source()))
