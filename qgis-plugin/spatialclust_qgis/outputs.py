"""Where a result goes, and loading its layers with the styles that the program wrote for them."""

from __future__ import annotations

import re
import sqlite3
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from qgis import core
from qgis.core import QgsMapLayer, QgsProcessingContext, QgsProcessingException, QgsProcessingUtils

from .addresses import file_of, name_in_file
from .job import Job


@dataclass(frozen=True)
class Output:
    """The file that a tool writes.

    Attributes
    ----------
    layer : str or None
        The layer of the GeoPackage that is OUTPUT, or None for a GeoTIFF.
    regions : str
        The label of the `regions` layer, if that is a second output.
    """

    label: str
    layer: str | None = "nodes"
    regions: str = ""

    def declare(self, algorithm: core.QgsProcessingAlgorithm) -> None:
        """Add the parameters and outputs."""
        if self.layer:
            algorithm.addParameter(core.QgsProcessingParameterVectorDestination("OUTPUT", self.label))
        else:
            algorithm.addParameter(core.QgsProcessingParameterRasterDestination("OUTPUT", self.label))
        if self.regions:
            polygons = core.QgsProcessing.SourceType.TypeVectorPolygon
            algorithm.addOutput(core.QgsProcessingOutputVectorLayer("REGIONS", self.regions, polygons))
        report = core.QgsProcessingParameterFileDestination(
            "REPORT", "Report", "HTML files (*.html)", optional=True, createByDefault=False
        )
        report.setHelp("A page with the maps, the tables and what was done. It works offline.")
        algorithm.addParameter(report)

    def files(self, job: Job) -> dict[str, str]:
        """The path for each flag."""
        files = {"--output": job.read("OutputLayer", "OUTPUT")}
        if job.given("REPORT"):
            files["--report"] = job.read("FileOutput", "REPORT")
        suffixes = [".gpkg"] if self.layer else [".tif", ".tiff"]
        if Path(files["--output"]).suffix.lower() not in suffixes:
            raise QgsProcessingException(f'End the name of "{self.label}" in {suffixes[0]}, which keeps all of it.')
        return files

    def results(self, job: Job, files: dict[str, str]) -> dict[str, str]:
        """The outputs. If the user asked for the file to be opened, its layers are."""
        path = files["--output"]
        layers = {"OUTPUT": path}
        if self.layer:
            names = {"OUTPUT": self.layer, "REGIONS": "regions"} if self.regions else {"OUTPUT": self.layer}
            layers = {output: f"{path}|layername={name}{_ending(path)}" for output, name in names.items()}
        waiting = job.context.layersToLoadOnCompletion()
        if asked := waiting.pop(path, None):
            job.context.setLayersToLoadOnCompletion(waiting)
            for output, source in layers.items():
                job.context.addLayerToLoadOnCompletion(source, self._details(output, asked))
        return {**layers, "REPORT": files["--report"]} if "--report" in files else layers

    def _details(self, output: str, asked: QgsProcessingContext.LayerDetails) -> QgsProcessingContext.LayerDetails:
        hint = QgsProcessingUtils.LayerHint.Vector if self.layer else QgsProcessingUtils.LayerHint.Raster
        name = asked.name if output == "OUTPUT" else self.regions
        details = QgsProcessingContext.LayerDetails(name, asked.project, output, hint)
        details.forceName = True  # or every result would be called "nodes"
        details.layerSortKey = int(output == "OUTPUT")  # the greater goes on top, from QGIS 3.32
        details.setPostProcessor(_Styler(beneath=output == "REGIONS"))
        return details


def check_not_in_use(job: Job, path: Path) -> None:
    """Refuse to replace what only QGIS knows to be in use: an open raster, a layer being edited, a copied input."""
    for layer in _layers_from(path, job.context):
        if isinstance(layer, core.QgsRasterLayer):
            problem = "is open in QGIS. Remove it from the project, or choose another file"
        elif not re.fullmatch(r"((nodes|regions)(_\d+)?)?", name_in_file(layer)):
            continue  # the user's own, which the program keeps
        elif layer.isModified():
            problem = "has edits that are not saved. Save or discard them, or choose another file"
        elif layer in job.copied:
            problem = "is an input. Choose another file"
        else:
            continue
        raise QgsProcessingException(f'The result would replace "{layer.name()}", which {problem}.')


def refresh_layers(path: Path, context: QgsProcessingContext) -> None:
    """Show the new result, with its style, in the layers that showed the one it replaced."""
    replaced = [name + _ending(path) for name in ("nodes", "regions")] if path.suffix.lower() == ".gpkg" else []
    for layer in _layers_from(path, context):
        if name_in_file(layer) in replaced:
            layer.reload()
            options = core.QgsDataProvider.ProviderOptions()
            layer.setDataSource(layer.source(), layer.name(), layer.providerType(), options, True)


def _layers_from(path: Path, context: QgsProcessingContext) -> list[QgsMapLayer]:
    if not path.is_file():
        return []
    stores = [store for store in (context.project(), context.temporaryLayerStore()) if store is not None]
    layers = (layer for store in stores for layer in store.mapLayers().values())
    return [layer for layer in layers if (file := file_of(layer)) and file.samefile(path)]


def _ending(path: Path | str) -> str:
    """What follows the names of the latest result's layers: nothing, or "_2" and so on if those names were taken."""
    with closing(sqlite3.connect(path)) as database:
        tables = database.execute("SELECT table_name FROM gpkg_contents ORDER BY rowid DESC").fetchall()
    return next(str(name).removeprefix("run") for (name,) in tables if re.fullmatch(r"run(_\d+)?", name))


class _Styler(core.QgsProcessingLayerPostProcessorInterface):
    """Processing opens layers without their default style."""

    _alive: ClassVar[list[_Styler]] = []  # QGIS forgets the Python half of one that nothing holds

    def __init__(self, *, beneath: bool) -> None:
        super().__init__()
        self.beneath = beneath
        self._alive.append(self)

    def postProcessLayer(self, layer: QgsMapLayer, context: QgsProcessingContext, feedback: Any) -> None:
        layer.loadDefaultStyle()
        layer.emitStyleChanged()
        layer.triggerRepaint()
        if self.beneath:
            _put_beneath(layer, context.project())


def _put_beneath(regions: QgsMapLayer, project: core.QgsProject) -> None:
    """QGIS before 3.32 stacks results by the alphabet, which puts the regions over their points."""
    entry = project.layerTreeRoot().findLayer(regions.id())
    if entry is None:
        return
    group = entry.parent()
    place = group.children().index(entry)
    below = group.children()[place + 1 : place + 2]
    nodes = regions.source().replace("|layername=regions", "|layername=nodes")
    if below and core.QgsLayerTree.isLayer(below[0]) and below[0].layer() and below[0].layer().source() == nodes:
        group.insertChildNode(place + 2, entry.clone())
        group.removeChildNode(entry)
