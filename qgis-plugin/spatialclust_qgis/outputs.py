"""Where a result goes, and loading its layers with the styles that the program wrote for them."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from qgis import core
from qgis.core import QgsMapLayer, QgsProcessingContext, QgsProcessingException, QgsProcessingUtils

from . import inputs
from .job import Job

_OUR_LAYERS = ("nodes", "regions", "edges")


@dataclass(frozen=True)
class Output:
    """The file that a tool writes: a GeoTIFF, or a GeoPackage whose `nodes` layer is OUTPUT.

    `regions` is the label of the GeoPackage's `regions` layer, if that is an output too.
    """

    label: str
    raster: bool = False
    regions: str = ""

    def declare(self, algorithm: core.QgsProcessingAlgorithm) -> None:
        """Add the parameters and outputs."""
        kind = (
            core.QgsProcessingParameterRasterDestination
            if self.raster
            else core.QgsProcessingParameterVectorDestination
        )
        algorithm.addParameter(kind("OUTPUT", self.label))
        if self.regions:
            polygons = core.QgsProcessing.SourceType.TypeVectorPolygon
            algorithm.addOutput(core.QgsProcessingOutputVectorLayer("REGIONS", self.regions, polygons))
        report = core.QgsProcessingParameterFileDestination(
            "REPORT", "Report", "HTML files (*.html)", None, True, False
        )
        report.setHelp("A page with the maps, the tables and what was done. It works offline.")
        algorithm.addParameter(report)

    def files(self, job: Job) -> dict[str, str]:
        """The path for each flag."""
        files = {"--output": job.read("OutputLayer", "OUTPUT")}
        if job.given("REPORT"):
            files["--report"] = job.read("FileOutput", "REPORT")
        if not self.raster and Path(files["--output"]).suffix.lower() != ".gpkg":
            raise QgsProcessingException(f'"{self.label}" is written as a GeoPackage. End its name in .gpkg.')
        _refuse_replacing_inputs(job, Path(files["--output"]))
        return files

    def results(self, job: Job, files: dict[str, str]) -> dict[str, str]:
        """The outputs. If the user asked for the file to be opened, its layers are."""
        path = files["--output"]
        layers = {"OUTPUT": path if self.raster else f"{path}|layername=nodes"}
        if self.regions:
            layers["REGIONS"] = f"{path}|layername=regions"
        waiting = job.context.layersToLoadOnCompletion()
        if asked := waiting.pop(path, None):
            hint = QgsProcessingUtils.LayerHint.Raster if self.raster else QgsProcessingUtils.LayerHint.Vector
            job.context.setLayersToLoadOnCompletion(waiting)
            for output, source in layers.items():
                name = self.regions if output == "REGIONS" else asked.name
                details = QgsProcessingContext.LayerDetails(name, asked.project, output, hint)
                details.forceName = True  # or every result would be called "nodes"
                details.layerSortKey = int(output == "OUTPUT")  # the greater goes on top, from QGIS 3.32
                details.setPostProcessor(_Styler.kept())
                job.context.addLayerToLoadOnCompletion(source, details)
        return {**layers, **({"REPORT": files["--report"]} if "--report" in files else {})}


def _refuse_replacing_inputs(job: Job, target: Path) -> None:
    """The program never replaces what it reads, but it cannot know where a copy came from."""
    if not target.is_file():
        return
    for parameter in job.algorithm.parameterDefinitions():
        name, kind = parameter.name(), parameter.type()
        layers = [job.vector_layer(name)] if kind == "source" else []
        if kind in ("raster", "multilayer"):
            layers = job.read("LayerList", name)
        for layer in filter(None, layers):
            path = inputs.file_of(layer)
            if path and path.samefile(target) and inputs.name_in_file(layer).lower() in ("", *_OUR_LAYERS):
                raise QgsProcessingException(
                    f'The result would replace the input "{layer.name()}". Choose another file.'
                )


class _Styler(core.QgsProcessingLayerPostProcessorInterface):
    """Processing opens layers without their default style."""

    alive: list[_Styler] = []  # noqa: RUF012

    @classmethod
    def kept(cls) -> _Styler:
        """A new one. QGIS forgets its Python half unless something holds it."""
        cls.alive.append(cls())
        return cls.alive[-1]

    def postProcessLayer(self, layer: QgsMapLayer, context: QgsProcessingContext, feedback: Any) -> None:
        layer.loadDefaultStyle()
        layer.emitStyleChanged()
        layer.triggerRepaint()
        if inputs.name_in_file(layer) == "regions":
            _put_under_nodes(layer, context.project())


def _put_under_nodes(regions: QgsMapLayer, project: core.QgsProject) -> None:
    """QGIS before 3.32 stacks results in the order of the alphabet."""
    entry = project.layerTreeRoot().findLayer(regions.id())
    if entry is None:
        return
    group = entry.parent()
    place = group.children().index(entry)
    below = group.children()[place + 1 : place + 2]
    if below and core.QgsLayerTree.isLayer(below[0]) and inputs.file_of(below[0].layer()) == inputs.file_of(regions):
        group.insertChildNode(place + 2, entry.clone())
        group.removeChildNode(entry)
