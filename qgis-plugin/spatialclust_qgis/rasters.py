"""Raster layers as files for the program: their own where it would read just what QGIS shows, and otherwise a copy."""

from __future__ import annotations

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from osgeo import gdal
from qgis.core import (
    QgsProcessingException,
    QgsRasterBlockFeedback,
    QgsRasterFileWriter,
    QgsRasterLayer,
    QgsRasterPipe,
)

from .job import Job

_RASTER_FILES = (".tif", ".tiff", ".img", ".asc", ".jp2")


def raster_file(job: Job, layer: QgsRasterLayer) -> str:
    """A layer's cells."""
    own = Path(layer.source())
    if own.suffix.lower() in _RASTER_FILES and _shows_file(layer, own):
        return str(own.absolute())
    if not layer.width():
        raise QgsProcessingException(f'"{layer.name()}" has no grid of its own. Export it as a GeoTIFF, and use that.')
    job.feedback.setProgressText(f"Reading {layer.name()}")
    path = str(job.new_file(layer.name(), ".tif"))
    copy = _translated(job, layer, path) if layer.providerType() == "gdal" else _drawn(job, layer, path)
    if copy is not None:
        _mask(copy, _extra_no_data(layer))
    elif not job.feedback.isCanceled():
        raise QgsProcessingException(f'Cannot copy the layer "{layer.name()}". Export it as a GeoTIFF, and use that.')
    return path


def netcdf_variable(layer: QgsRasterLayer) -> tuple[str, str] | None:
    """The file and the variable, if the layer is one of a NetCDF file's."""
    match = re.fullmatch(r'NETCDF:"(.+)":(\w+)', layer.source())
    return (str(Path(match[1]).absolute()), match[2]) if match and _shows_file(layer, Path(match[1])) else None


def _shows_file(layer: QgsRasterLayer, path: Path) -> bool:
    """Whether the project has left the file's CRS and no-data as they are."""
    changed = layer.crs() != layer.dataProvider().crs() or _extra_no_data(layer) or _ignores_no_data(layer)
    return layer.providerType() == "gdal" and path.is_file() and not changed


def _extra_no_data(layer: QgsRasterLayer) -> list[tuple[int, Any]]:
    """Each range of values that the user has made no data, with its band."""
    bands = range(1, layer.bandCount() + 1)
    return [(band, values) for band in bands for values in layer.dataProvider().userNoDataValues(band)]


def _ignores_no_data(layer: QgsRasterLayer) -> bool:
    provider = layer.dataProvider()
    bands = [band for band in range(1, layer.bandCount() + 1) if provider.sourceHasNoDataValue(band)]
    return bool(bands) and not any(provider.useSourceNoDataValue(band) for band in bands)


def _translated(job: Job, layer: QgsRasterLayer, path: str) -> gdal.Dataset | None:
    """A copy by GDAL, which keeps the bands' names, scales, classes and masks."""

    def going_on(share: float, *_: Any) -> bool:
        job.feedback.setProgress(100 * share)
        return not job.feedback.isCanceled()

    changes = {"noData": "none"} if _ignores_no_data(layer) else {}
    if layer.crs().isValid():
        changes["outputSRS"] = layer.crs().toWkt(layer.crs().WktVariant.WKT_PREFERRED_GDAL)
    with suppress(RuntimeError, TypeError, ValueError):  # GDAL raises or returns None, as other plugins have set it
        return gdal.Translate(path, layer.source(), format="GTiff", callback=going_on, **changes)
    return None


def _drawn(job: Job, layer: QgsRasterLayer, path: str) -> gdal.Dataset | None:
    """A copy by QGIS, of what GDAL cannot open, such as a virtual raster."""
    pipe, progress = QgsRasterPipe(), QgsRasterBlockFeedback()
    pipe.set(layer.dataProvider().clone())
    progress.progressChanged.connect(job.feedback.setProgress)
    progress.progressChanged.connect(lambda _: job.feedback.isCanceled() and progress.cancel())
    grid = layer.width(), layer.height(), layer.extent(), layer.crs()
    failed = QgsRasterFileWriter(path).writeRaster(pipe, *grid, job.context.transformContext(), progress)
    return None if failed else gdal.Open(path, gdal.GA_Update)


def _mask(copy: gdal.Dataset, no_data: list[tuple[int, Any]]) -> None:
    """A GeoTIFF has one no-data value for all its bands, so the user's go in its mask."""
    if not no_data:
        return
    first = copy.GetRasterBand(1)
    shown = np.full((copy.RasterYSize, copy.RasterXSize), 255, np.uint8)
    if first.GetMaskFlags() & gdal.GMF_PER_DATASET:
        shown = first.GetMaskBand().ReadAsArray()
    for number, values in no_data:
        band = copy.GetRasterBand(number)
        cells = band.ReadAsArray() * (band.GetScale() or 1) + (band.GetOffset() or 0)
        shown[~((cells < values.min()) | (cells > values.max()))] = 0  # an open end is NaN
    if first.GetMaskFlags() != gdal.GMF_PER_DATASET:
        copy.CreateMaskBand(gdal.GMF_PER_DATASET)
    first.GetMaskBand().WriteArray(shown)
