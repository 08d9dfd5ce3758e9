"""A QGIS with the plugin loaded, which does as a user would. Needs QGIS's own Python.

Usage: python3 inside_qgis.py PLUGINS_FOLDER. Each line in is the JSON of a method of `Desk` and its arguments, and each
line out is the JSON of its answer.
"""

import json
import os
import sys
import traceback
from pathlib import Path

import qgis.utils
from qgis import core
from qgis.PyQt.QtCore import QVariant


class Feedback(core.QgsProcessingFeedback):
    def __init__(self, cancel_at_progress):
        super().__init__()
        self.log, self.warnings, self.percents = [], [], []
        self.progressChanged.connect(self.percents.append)
        if cancel_at_progress:
            self.progressChanged.connect(self.cancel_if_moving)

    def cancel_if_moving(self, percent):
        if percent and not self.isCanceled():
            self.cancel()

    def pushInfo(self, text):
        self.log.append(text)

    pushCommandInfo = pushConsoleInfo = pushInfo

    def pushWarning(self, text):
        self.warnings.append(text)


class Desk:
    def __init__(self):
        self.project = core.QgsProject.instance()

    def clear(self):
        self.project.clear()

    def add(self, source, provider="ogr", *, in_memory=False, name="gauges"):
        kind = core.QgsRasterLayer if provider in ("gdal", "virtualraster") else core.QgsVectorLayer
        layer = kind(source, name, provider)
        assert layer.isValid(), source
        if in_memory:
            layer = layer.materialize(core.QgsFeatureRequest())
        return self.project.addMapLayer(layer).id()

    def call(self, layer, method, *arguments):
        getattr(self.project.mapLayer(layer), method)(*arguments)

    def values(self, layer, field):
        return [feature[field] for feature in self.project.mapLayer(layer).getFeatures()]

    def look(self, layer):
        return described(self.project.mapLayer(layer))

    def set_crs(self, layer, crs):
        self.project.mapLayer(layer).setCrs(core.QgsCoordinateReferenceSystem(crs))

    def add_virtual_field(self, layer, name, expression):
        self.project.mapLayer(layer).addExpressionField(expression, core.QgsField(name, QVariant.Double))

    def mask(self, layer, value):
        self.project.mapLayer(layer).dataProvider().setUserNoDataValue(1, [core.QgsRasterRange(value, value)])

    def set_program(self, path):
        from processing.core.ProcessingConfig import ProcessingConfig

        ProcessingConfig.setSettingValue("SPATIALCLUST_PROGRAM", path)

    def tools(self):
        provider = core.QgsApplication.processingRegistry().providerById("spatialclust")
        return {
            tool.name(): {
                "help": tool.shortHelpString(),
                "command": tool.tool.command,
                "flags": [option.flag.partition("=")[0] for option in tool.tool.options if option.flag],
            }
            for tool in provider.algorithms()
        }

    def run(self, tool, parameters, *, selected=(), cancel_at_progress=False):
        """Run a tool or a saved model, and open its results as the dialog does."""
        import processing

        if tool.endswith(".model3"):
            path, tool = tool, core.QgsProcessingModelAlgorithm()
            assert tool.fromFile(path)
        for name in selected:
            parameters[name] = core.QgsProcessingFeatureSourceDefinition(parameters[name], True)
        before, feedback = set(self.project.mapLayers()), Feedback(cancel_at_progress)
        seen = {"log": feedback.log, "warnings": feedback.warnings, "percents": feedback.percents, "error": None}
        try:
            seen["results"] = processing.runAndLoadResults(tool, parameters, feedback=feedback)
        except core.QgsProcessingException as error:
            seen["error"] = str(error)
        layers = [entry.layer() for entry in self.project.layerTreeRoot().findLayers()]
        return {**seen, "layers": [described(layer) for layer in layers if layer.id() not in before]}

    def save_model(self, path):
        """Cluster a layer, and assign the same layer to those regions."""
        source = core.QgsProcessingModelChildParameterSource
        model = core.QgsProcessingModelAlgorithm("chain", "tests")
        model.addModelParameter(
            core.QgsProcessingParameterFeatureSource("GAUGES", "Gauges"), core.QgsProcessingModelParameter("GAUGES")
        )
        steps = {
            "cluster": {"K": source.fromStaticValue("3"), "VARIABLES": source.fromStaticValue(["rain"])},
            "assign": {"RESULT": source.fromChildOutput("cluster", "REGIONS")},
        }
        for name, sources in steps.items():
            step = core.QgsProcessingModelChildAlgorithm(f"spatialclust:{name}")
            step.setChildId(name)
            for parameter, value in {**sources, "INPUT": source.fromModelParameter("GAUGES")}.items():
                step.addParameterSources(parameter, [value])
            if name == "assign":
                output = core.QgsProcessingModelOutput("assigned", "assigned")
                output.setChildId(name)
                output.setChildOutputName("OUTPUT")
                step.setModelOutputs({"assigned": output})
            model.addChildAlgorithm(step)
        model.updateDestinationParameters()
        assert model.toFile(path)
        return model.destinationParameterDefinitions()[0].name()


def described(layer):
    renderer = layer.renderer()
    seen = {"id": layer.id(), "name": layer.name(), "source": layer.source(), "renderer": renderer.type()}
    if renderer.type() == "categorizedSymbol":
        seen["colours"] = [category.symbol().color().name() for category in renderer.categories()]
    if renderer.type() == "paletted":
        seen["colours"] = [entry.color.name() for entry in renderer.classes()]
    if isinstance(layer, core.QgsVectorLayer):
        seen |= {"labelled": layer.labelsEnabled(), "geometry": core.QgsWkbTypes.displayString(layer.wkbType())}
    return seen


def start(plugins):
    """Load the plugin as qgis_process does."""
    application = core.QgsApplication([], False)
    application.initQgis()
    sys.path += [str(Path(core.QgsApplication.pkgDataPath(), "python", "plugins")), plugins]
    from processing.core.Processing import Processing

    Processing.initialize()
    qgis.utils.plugin_paths = [plugins]
    qgis.utils.updateAvailablePlugins()
    assert qgis.utils.loadPlugin("spatialclust_qgis")
    assert qgis.utils.startProcessingPlugin("spatialclust_qgis")
    return application


def main(plugins):
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # QGIS prints remarks of its own
    _application, desk = start(plugins), Desk()
    for line in sys.stdin:
        method, arguments, options = json.loads(line)
        try:
            answer = {"value": getattr(desk, method)(*arguments, **options)}
        except Exception:
            answer = {"failure": traceback.format_exc()}
        print(json.dumps(answer, default=str), file=answers, flush=True)
    os._exit(0)  # QGIS's objects crash if Python frees them in the wrong order


if __name__ == "__main__":
    main(sys.argv[1])
