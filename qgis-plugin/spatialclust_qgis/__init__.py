"""spatialclust's tools in QGIS's Processing toolbox. They only run the program, and need none of its libraries.

Enums are spelled with their scope, as Qt 6 demands, and by the names that QGIS 3.22 already has.
"""

from typing import Any


def classFactory(iface: Any) -> Any:
    """What QGIS calls to load the plugin."""
    from .provider import Plugin

    return Plugin()
