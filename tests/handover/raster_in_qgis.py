"""Open rasters in QGIS, and print the colour that it draws each cell in. Needs QGIS's own Python.

Usage: python3 raster_in_qgis.py GRID.tif...
"""

import json
import os
import sys


def main(paths):
    from qgis.core import QgsApplication, QgsRasterLayer

    application = QgsApplication([], False)
    application.initQgis()
    seen, layers = [], [QgsRasterLayer(path, "grid") for path in paths]
    for layer in layers:
        drawn = layer.renderer().block(1, layer.extent(), layer.width(), layer.height())
        seen.append([f"{drawn.color(cell):08x}" for cell in range(layer.width() * layer.height())])
    print(json.dumps(seen), flush=True)
    os._exit(0)  # QGIS's objects crash if Python frees them in the wrong order


if __name__ == "__main__":
    main(sys.argv[1:])
