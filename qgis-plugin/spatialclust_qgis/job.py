"""One run of a tool."""

from __future__ import annotations

import re
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsMapLayer,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingFeedback,
)


@dataclass(frozen=True)
class Job:
    """What the user chose, and a folder that lasts as long as the run."""

    algorithm: QgsProcessingAlgorithm
    parameters: dict[str, Any]
    context: QgsProcessingContext
    feedback: QgsProcessingFeedback
    folder: Path
    copied: list[QgsMapLayer] = field(default_factory=list)  # inputs whose files the program cannot know

    def given(self, name: str) -> bool:
        """Whether a parameter has a value, or a default."""
        value = self.parameters.get(name)
        if value is None:
            value = self.algorithm.parameterDefinition(name).defaultValue()
        is_null = getattr(value, "isNull", bool)()  # Qt's null
        return not (value is None or is_null or (isinstance(value, (str, list)) and not value))

    def read(self, kind: str, name: str) -> Any:
        """A parameter's value, by one of QGIS's `parameterAs...` methods."""
        return getattr(self.algorithm, f"parameterAs{kind}")(self.parameters, name, self.context)

    def fields(self, name: str) -> list[str]:
        """The names in a field picker."""
        kind = "Strings" if hasattr(self.algorithm, "parameterAsStrings") else "Fields"  # renamed in QGIS 3.32
        return list(self.read(kind, name))

    def vector_layer(self, name: str) -> QgsMapLayer | None:
        """The layer that a parameter's features come from, even if they are only its selection."""
        value = self.parameters.get(name)
        whole = value.source if isinstance(value, QgsProcessingFeatureSourceDefinition) else value
        return self.algorithm.parameterAsVectorLayer({name: whole}, name, self.context)

    def raster_layer(self, name: str) -> QgsMapLayer:
        """A parameter's raster."""
        layer = self.read("RasterLayer", name)
        if layer is None:
            raise QgsProcessingException(self.algorithm.invalidRasterError(self.parameters, name))
        return layer

    def new_file(self, layer_name: str, suffix: str) -> Path:
        """A free path with the layer's name, by which the program's messages will call it."""
        stem = re.sub(r"[^\w-]+", "_", layer_name)[:60].strip("_") or "layer"
        return Path(tempfile.mkdtemp(dir=self.folder), stem + suffix)
