"""The kinds of option: each is a widget in the dialog, and a value on the command line."""

from __future__ import annotations

import csv
import io
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from qgis import core
from qgis.core import QgsProcessingException, QgsProcessingParameterDefinition

from . import inputs
from .job import Job

POINTS = core.QgsProcessing.SourceType.TypeVectorPoint
LINES = core.QgsProcessing.SourceType.TypeVectorLine
POLYGONS = core.QgsProcessing.SourceType.TypeVectorPolygon


@dataclass(frozen=True)
class Option:
    """A parameter of a tool. One with no flag is an argument by position."""

    name: str
    flag: str
    label: str
    help: str
    required: bool = False
    advanced: bool = False
    default: Any = None

    listed: ClassVar[bool] = False  # its values are items of one list with commas

    def parameter(self) -> QgsProcessingParameterDefinition:
        """Its definition for QGIS."""
        parameter, flag = self.widget(), QgsProcessingParameterDefinition.Flag
        parameter.setHelp(self.help)
        if self.default is not None:
            parameter.setDefaultValue(self.default)
        if not self.required and self.default is None:
            parameter.setFlags(parameter.flags() | flag.FlagOptional)
        if self.advanced:
            parameter.setFlags(parameter.flags() | flag.FlagAdvanced)
        return parameter

    def widget(self) -> QgsProcessingParameterDefinition:
        """The bare definition."""
        raise NotImplementedError

    def values(self, job: Job) -> list[str]:
        """What to pass, once it is given. Nothing leaves the flag out, and "" passes the flag alone."""
        raise NotImplementedError


def arguments(options: Sequence[Option], job: Job) -> list[str]:
    """The words of the command line. Each value is joined to its flag, so that it cannot be taken for another."""
    words: list[str] = []
    lists: dict[str, list[str]] = {}
    for option in options:
        for value in option.values(job) if job.given(option.name) else []:
            if option.listed and option.flag:
                lists.setdefault(option.flag, []).append(value)
            elif option.flag.startswith("--") and value:
                words.append(f"{option.flag}={value}")
            else:
                words += [word for word in (option.flag, value) if word]
    return words + [f"{flag}={_with_commas(items)}" for flag, items in lists.items()]


def _with_commas(items: list[str]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="").writerow(items)
    return text.getvalue()


@dataclass(frozen=True)
class Text(Option):
    """Passed as typed."""

    def widget(self) -> QgsProcessingParameterDefinition:
        return core.QgsProcessingParameterString(self.name, self.label)

    def values(self, job: Job) -> list[str]:
        text = job.read("String", self.name).strip()
        return [text] if text else []


@dataclass(frozen=True)
class Number(Option):
    """A number that is not negative."""

    whole: bool = False

    def widget(self) -> QgsProcessingParameterDefinition:
        kinds = core.QgsProcessingParameterNumber.Type
        kind = kinds.Integer if self.whole else kinds.Double
        parameter = core.QgsProcessingParameterNumber(self.name, self.label, kind, minValue=0)
        parameter.setMetadata({"widget_wrapper": {"decimals": 3}})
        return parameter

    def values(self, job: Job) -> list[str]:
        return [str(job.read("Int" if self.whole else "Double", self.name))]


@dataclass(frozen=True)
class Switch(Option):
    """A tick box."""

    default: Any = False

    def widget(self) -> QgsProcessingParameterDefinition:
        return core.QgsProcessingParameterBoolean(self.name, self.label)

    def values(self, job: Job) -> list[str]:
        return [""] if job.read("Boolean", self.name) else []


@dataclass(frozen=True)
class Choice(Option):
    """One of some names. The first is the program's default, and is not passed."""

    default: Any = 0
    names: Sequence[str] = ()

    def widget(self) -> QgsProcessingParameterDefinition:
        return core.QgsProcessingParameterEnum(self.name, self.label, list(self.names))

    def values(self, job: Job) -> list[str]:
        index = job.read("Enum", self.name)
        return [self.names[index]] if index else []


@dataclass(frozen=True)
class Field(Option):
    """A field of the input."""

    numeric: bool = False

    def widget(self) -> QgsProcessingParameterDefinition:
        kinds = core.QgsProcessingParameterField.DataType
        kind = kinds.Numeric if self.numeric else kinds.Any
        return core.QgsProcessingParameterField(self.name, self.label, None, "INPUT", kind, self.listed)

    def values(self, job: Job) -> list[str]:
        return job.fields(self.name)


class Fields(Field):
    """Any number of the input's fields."""

    listed = True


@dataclass(frozen=True)
class Features(Option):
    """A vector layer, or its selection."""

    kinds: Sequence[Any] = (POINTS, POLYGONS)

    def widget(self) -> QgsProcessingParameterDefinition:
        return core.QgsProcessingParameterFeatureSource(self.name, self.label, list(self.kinds))

    def values(self, job: Job) -> list[str]:
        return [inputs.features_file(job, self.name)]


@dataclass(frozen=True)
class Table(Features):
    """A layer whose geometry does not matter."""

    kinds: Sequence[Any] = (core.QgsProcessing.SourceType.TypeVector,)

    def values(self, job: Job) -> list[str]:
        return [inputs.table_file(job, self.name)]


class EarlierResult(Option):
    """A layer of a result, which stands for its whole GeoPackage."""

    def widget(self) -> QgsProcessingParameterDefinition:
        return core.QgsProcessingParameterVectorLayer(self.name, self.label, [POINTS, POLYGONS])

    def values(self, job: Job) -> list[str]:
        layer = job.vector_layer(self.name)
        path = inputs.file_of(layer)
        if layer is None or path is None or path.suffix.lower() != ".gpkg":
            raise QgsProcessingException(f'"{self.label}" takes a layer of a GeoPackage that spatialclust wrote.')
        if layer.isModified():
            raise QgsProcessingException(f'"{layer.name()}" has edits that are not saved. Save or discard them.')
        return [str(path)]


class Raster(Option):
    """A raster layer."""

    def widget(self) -> QgsProcessingParameterDefinition:
        return core.QgsProcessingParameterRasterLayer(self.name, self.label)

    def values(self, job: Job) -> list[str]:
        layer = job.read("RasterLayer", self.name)
        if layer is None:
            raise QgsProcessingException(job.algorithm.invalidRasterError(job.parameters, self.name))
        return [inputs.raster_file(job, layer)]


class Rasters(Option):
    """Any number of raster layers."""

    listed = True

    def widget(self) -> QgsProcessingParameterDefinition:
        kind = core.QgsProcessing.SourceType.TypeRaster
        return core.QgsProcessingParameterMultipleLayers(self.name, self.label, kind)

    def values(self, job: Job) -> list[str]:
        return [inputs.raster_file(job, layer) for layer in job.read("LayerList", self.name)]
