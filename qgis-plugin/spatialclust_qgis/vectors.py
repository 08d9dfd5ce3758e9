"""Vector layers as files for the program: their own where it would read just what QGIS shows, and otherwise a copy."""

from __future__ import annotations

import json
from itertools import chain, count
from pathlib import Path

from qgis.core import (
    QgsFeatureRequest,
    QgsField,
    QgsFields,
    QgsProcessingException,
    QgsProcessingFeatureSource,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingParameterField,
    QgsProviderRegistry,
    QgsVectorFileWriter,
    QgsVectorLayer,
    QgsWkbTypes,
)
from qgis.PyQt.QtCore import QMetaType, QVariant

from .addresses import address_of, file_of, name_in_file
from .job import Job

_FEATURE_FILES = (".gpkg", ".shp", ".fgb", ".geojson")
_TABLE_FILES = (".csv", ".tsv", ".txt", ".xlsx", ".ods", ".parquet")
# Fields such as PostgreSQL's jsonb and arrays, which are copied as JSON text.
_NESTED = (QMetaType.Type.QVariantMap, QMetaType.Type.QVariantList, QMetaType.Type.QStringList)
_BETWEEN_LOOKS = 2_000  # features copied between looks at the Cancel button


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
        or address_of(layer).get("geometryType")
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
    job.copied.append(job.vector_layer(name))
    nested = [index for index, field in enumerate(source.fields()) if field.type() in _NESTED]
    writer = _writer(job, source, path, nested)

    job.feedback.setProgressText(f"Reading {source.sourceName()}")
    total = max(source.featureCount(), 1)
    unchecked = QgsProcessingFeatureSource.Flag.FlagSkipGeometryValidityChecks  # the program mends invalid shapes
    for done, feature in enumerate(source.getFeatures(QgsFeatureRequest(), unchecked)):
        for index in nested:
            if isinstance(feature[index], (list, dict)):
                feature[index] = json.dumps(feature[index], default=str, ensure_ascii=False)
        if not writer.addFeature(feature):
            raise _uncopied(source, writer)
        if done % _BETWEEN_LOOKS == 0:
            job.feedback.setProgress(100 * done / total)
            if job.feedback.isCanceled():
                break
    del writer  # which finishes the file
    return str(path)


def _writer(job: Job, source: QgsProcessingFeatureSource, path: Path, as_text: list[int]) -> QgsVectorFileWriter:
    fields = QgsFields()
    for index, field in enumerate(source.fields()):
        fields.append(QgsField(field.name(), QVariant.String) if index in as_text else field)
    options = QgsVectorFileWriter.SaveVectorOptions()
    options.driverName, options.fileEncoding = QgsVectorFileWriter.driverForExtension(path.suffix), "UTF-8"
    geometry = QgsWkbTypes.Type.NoGeometry
    if path.suffix == ".gpkg":
        geometry, taken = source.wkbType(), {name.lower() for name in fields.names()}
        key, shape = _spare(["fid", "OGC_FID"], taken), _spare(["geom"], taken)
        options.layerName = "features"
        options.layerOptions = [f"FID={key}", f"GEOMETRY_NAME={shape}", "SPATIAL_INDEX=NO"]
    transforms = job.context.transformContext()
    writer = QgsVectorFileWriter.create(str(path), fields, geometry, source.sourceCrs(), transforms, options)
    if writer.hasError():
        raise _uncopied(source, writer)
    return writer


def _uncopied(source: QgsProcessingFeatureSource, writer: QgsVectorFileWriter) -> QgsProcessingException:
    return QgsProcessingException(f'Cannot copy the layer "{source.sourceName()}": {writer.errorMessage()}')


def _spare(names: list[str], taken: set[str]) -> str:
    """The first name that no field has. A field with the key's name would have to hold distinct whole numbers."""
    return next(name for name in chain(names, (f"{names[0]}_{n}" for n in count(1))) if name.lower() not in taken)
