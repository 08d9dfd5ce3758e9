"""Layers as files for the program: their own where it would read just what QGIS shows, and otherwise a copy."""

from __future__ import annotations

from itertools import chain, count
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsFeatureRequest,
    QgsMapLayer,
    QgsProcessingException,
    QgsProcessingFeatureSource,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingParameterField,
    QgsProviderRegistry,
    QgsRasterBlockFeedback,
    QgsRasterFileWriter,
    QgsRasterLayer,
    QgsRasterPipe,
    QgsVectorFileWriter,
    QgsVectorLayer,
    QgsWkbTypes,
)

from .job import Job

_FEATURE_FILES = (".gpkg", ".shp", ".fgb", ".geojson")
_TABLE_FILES = (".csv", ".tsv", ".txt", ".xlsx", ".ods", ".parquet")
_RASTER_FILES = (".tif", ".tiff", ".img", ".asc", ".jp2", ".nc")
_BETWEEN_LOOKS = 2_000  # features copied between looks at the Cancel button


def file_of(layer: QgsMapLayer | None) -> Path | None:
    """The file on this computer that a layer comes from."""
    path = Path(_address(layer).get("path") or "") if layer else Path()
    return path.absolute() if path.is_file() else None


def name_in_file(layer: QgsMapLayer) -> str:
    """The layer's name inside a file of several, if its source gives one."""
    return str(_address(layer).get("layerName") or "")


def _address(layer: QgsMapLayer) -> dict[str, Any]:
    return dict(QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source()))


def features_file(job: Job, name: str) -> str:
    """A parameter's features."""
    layer = job.vector_layer(name)
    usable = layer and layer.providerType() == "ogr" and not _key_is_chosen(job, name, layer)
    return (usable and _own_file(job, name, _FEATURE_FILES)) or _copy_features(job, name, ".gpkg")


def table_file(job: Job, name: str) -> str:
    """A parameter's rows. Series can have more columns than a GeoPackage holds, so a copy is a CSV file."""
    return _own_file(job, name, _TABLE_FILES) or _copy_features(job, name, ".csv")


def _own_file(job: Job, name: str, suffixes: tuple[str, ...]) -> str | None:
    layer = job.vector_layer(name)
    path = file_of(layer)
    is_part = isinstance(job.parameters.get(name), QgsProcessingFeatureSourceDefinition)  # such as a selection
    if layer is None or path is None or path.suffix.lower() not in suffixes or is_part or _differs_from_file(layer):
        return None
    if inner := name_in_file(layer):
        return f"{path}|layername={inner}"
    is_alone = len(QgsProviderRegistry.instance().providerMetadata("ogr").querySublayers(str(path))) <= 1
    return str(path) if is_alone else None


def _differs_from_file(layer: QgsVectorLayer) -> bool:
    provider = layer.dataProvider()
    return bool(
        layer.subsetString()
        or _address(layer).get("geometryType")
        or layer.isModified()
        or layer.fields().names() != provider.fields().names()  # joined and virtual fields
        or layer.crs() != provider.crs()
        or provider.encoding().upper() not in ("UTF-8", "SYSTEM", "")
    )


def _key_is_chosen(job: Job, name: str, layer: QgsVectorLayer) -> bool:
    """QGIS offers a GeoPackage's row numbers as a field, but they are no column to the program."""
    keys = {layer.fields().at(index).name() for index in layer.primaryKeyAttributes()}
    pickers = [each for each in job.algorithm.parameterDefinitions() if isinstance(each, QgsProcessingParameterField)]
    return any(keys & set(job.fields(each.name())) for each in pickers if each.parentLayerParameterName() == name)


def _copy_features(job: Job, name: str, suffix: str) -> str:
    source = job.read("Source", name)
    if source is None:
        raise QgsProcessingException(job.algorithm.invalidSourceError(job.parameters, name))
    path = job.new_file(source.sourceName(), suffix)
    options = QgsVectorFileWriter.SaveVectorOptions()
    options.driverName, options.fileEncoding = QgsVectorFileWriter.driverForExtension(suffix), "UTF-8"
    geometry = QgsWkbTypes.Type.NoGeometry
    if suffix == ".gpkg":
        geometry, taken = source.wkbType(), {field.lower() for field in source.fields().names()}
        key, shape = _spare(["fid", "OGC_FID"], taken), _spare(["geom"], taken)
        options.layerName = "features"
        options.layerOptions = [f"FID={key}", f"GEOMETRY_NAME={shape}", "SPATIAL_INDEX=NO"]
    transforms = job.context.transformContext()
    writer = QgsVectorFileWriter.create(str(path), source.fields(), geometry, source.sourceCrs(), transforms, options)

    job.feedback.setProgressText(f"Reading {source.sourceName()}")
    total = max(source.featureCount(), 1)
    unchecked = QgsProcessingFeatureSource.Flag.FlagSkipGeometryValidityChecks  # the program mends invalid shapes
    for done, feature in enumerate(source.getFeatures(QgsFeatureRequest(), unchecked)):
        if writer.hasError() or not writer.addFeature(feature):
            raise QgsProcessingException(f'Cannot copy the layer "{source.sourceName()}": {writer.errorMessage()}')
        if done % _BETWEEN_LOOKS == 0:
            job.feedback.setProgress(100 * done / total)
            if job.feedback.isCanceled():
                break
    del writer  # which finishes the file
    return str(path)


def _spare(names: list[str], taken: set[str]) -> str:
    """The first name that no field has. A field with the key's name would have to hold distinct whole numbers."""
    return next(name for name in chain(names, (f"{names[0]}_{n}" for n in count(1))) if name.lower() not in taken)


def raster_file(job: Job, layer: QgsRasterLayer) -> str:
    """A raster layer's cells."""
    provider, path = layer.dataProvider(), Path(layer.source())
    bands = range(1, layer.bandCount() + 1)
    masked = any(provider.userNoDataValues(band) for band in bands)
    unmasked = any(provider.sourceHasNoDataValue(band) and not provider.useSourceNoDataValue(band) for band in bands)
    is_file = layer.providerType() == "gdal" and path.suffix.lower() in _RASTER_FILES and path.is_file()
    if is_file and layer.crs() == provider.crs() and not masked and not unmasked:
        return str(path.absolute())
    return _copy_raster(job, layer)


def _copy_raster(job: Job, layer: QgsRasterLayer) -> str:
    if not layer.width():
        raise QgsProcessingException(f'"{layer.name()}" has no grid of its own. Export it as a GeoTIFF, and use that.')
    path = job.new_file(layer.name(), ".tif")
    pipe, progress = QgsRasterPipe(), QgsRasterBlockFeedback()
    pipe.set(layer.dataProvider().clone())
    job.feedback.setProgressText(f"Reading {layer.name()}")
    progress.progressChanged.connect(job.feedback.setProgress)
    job.feedback.canceled.connect(progress.cancel)
    grid = layer.width(), layer.height(), layer.extent(), layer.crs()
    failed = QgsRasterFileWriter(str(path)).writeRaster(pipe, *grid, job.context.transformContext(), progress)
    if failed and not job.feedback.isCanceled():
        raise QgsProcessingException(f'Cannot copy the layer "{layer.name()}". Export it as a GeoTIFF, and use that.')
    return str(path)
