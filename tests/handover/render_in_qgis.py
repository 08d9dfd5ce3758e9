"""Open a GeoPackage in QGIS, draw it to a PNG file, and print what QGIS made of it. Needs QGIS's own Python.

Usage: python3 render_in_qgis.py RESULT.gpkg MAP.png
"""

import json
import os
import sys


def main(package, picture):
    from qgis.core import QgsApplication, QgsMapRendererSequentialJob, QgsMapSettings, QgsVectorLayer
    from qgis.PyQt.QtCore import QSize

    application = QgsApplication([], False)
    application.initQgis()
    layers = {
        name: QgsVectorLayer(f"{package}|layername={name}", name, "ogr") for name in ("nodes", "edges", "regions")
    }
    settings = QgsMapSettings()
    settings.setLayers(list(layers.values()))
    settings.setDestinationCrs(layers["nodes"].crs())
    settings.setOutputSize(QSize(1000, 1000))
    settings.setExtent(layers["regions"].extent().buffered(layers["regions"].extent().width() / 10))
    job = QgsMapRendererSequentialJob(settings)
    job.start()
    job.waitForFinished()
    job.renderedImage().save(picture)
    labels, view = job.takeLabelingResults(), settings.visibleExtent()
    seen = {
        "colours": {
            name: [c.symbol().color().name() for c in it.renderer().categories()] for name, it in layers.items()
        },
        "crs": [layer.crs().authid() for layer in layers.values()],
        "labels": [label.labelText for label in labels.labelsWithinRect(view)],
        "view": [view.xMinimum(), view.yMaximum(), settings.mapUnitsPerPixel()],
    }
    print(json.dumps(seen), flush=True)
    os._exit(0)  # QGIS's objects crash if Python frees them in the wrong order


if __name__ == "__main__":
    main(*sys.argv[1:])
