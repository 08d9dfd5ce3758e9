"""The kinds of option: each is a widget in the dialog, and a value on the command line."""

from __future__ import annotations

import csv
import glob
import io
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from qgis import core
from qgis.core import QgsProcessingException, QgsProcessingParameterDefinition

from .addresses import file_of, name_in_file
from .job import Job
from .rasters import netcdf_variable, raster_file
from .vectors import features_file, table_file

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

    def declare(self, algorithm: core.QgsProcessingAlgorithm) -> None:
        """Add it to the dialog."""
        parameter, flag = self.widget(), QgsProcessingParameterDefinition.Flag
        parameter.setHelp(self.help)
        if self.default is not None:
            parameter.setDefaultValue(self.default)
        if not self.required and self.default is None:
            parameter.setFlags(parameter.flags() | flag.FlagOptional)
        if self.advanced:
            parameter.setFlags(parameter.flags() | flag.FlagAdvanced)
        algorithm.addParameter(parameter)

    def widget(self) -> QgsProcessingParameterDefinition:
        """Its bare definition."""
        raise NotImplementedError

    def words(self, job: Job) -> list[str]:
        """Its part of the command line. A value is joined to its flag, so that it cannot be taken for another."""
        value = self.value(job) if job.given(self.name) else ""
        if not value:
            return []
        return [f"{self.flag}={value}" if self.flag.startswith("--") else f"{self.flag}{value}"]

    def value(self, job: Job) -> str:
        """What to pass, or nothing."""
        raise NotImplementedError


def with_commas(items: Sequence[str]) -> str:
    """A list as the program takes it."""
    text = io.StringIO()
    csv.writer(text, lineterminator="").writerow(items)
    return text.getvalue()


@dataclass(frozen=True)
class Text(Option):
    """Passed as typed."""

    def widget(self) -> QgsProcessingParameterDefinition:
        return core.QgsProcessingParameterString(self.name, self.label)

    def value(self, job: Job) -> str:
        return str(job.read("String", self.name)).strip()


@dataclass(frozen=True)
class Number(Option):
    """A number that is not negative. Unless it is required, its default is the program's, and is not passed."""

    whole: bool = False

    def widget(self) -> QgsProcessingParameterDefinition:
        kinds = core.QgsProcessingParameterNumber.Type
        kind = kinds.Integer if self.whole else kinds.Double
        parameter = core.QgsProcessingParameterNumber(self.name, self.label, kind, minValue=0)
        parameter.setMetadata({"widget_wrapper": {"decimals": 3}})
        return parameter

    def value(self, job: Job) -> str:
        number = job.read("Int" if self.whole else "Double", self.name)
        return str(number) if self.required or number != self.default else ""


@dataclass(frozen=True)
class Switch(Option):
    """A tick box."""

    default: Any = False

    def widget(self) -> QgsProcessingParameterDefinition:
        return core.QgsProcessingParameterBoolean(self.name, self.label)

    def words(self, job: Job) -> list[str]:
        return [self.flag] if job.read("Boolean", self.name) else []


@dataclass(frozen=True)
class Choice(Option):
    """One of some names. The first is the program's default, and is not passed."""

    default: Any = 0
    names: Sequence[str] = ()

    def widget(self) -> QgsProcessingParameterDefinition:
        return core.QgsProcessingParameterEnum(self.name, self.label, list(self.names))

    def value(self, job: Job) -> str:
        index: int = job.read("Enum", self.name)
        return self.names[index] if index else ""


@dataclass(frozen=True)
class Field(Option):
    """A field of the input."""

    numeric: bool = False

    def widget(self) -> QgsProcessingParameterDefinition:
        kinds = core.QgsProcessingParameterField.DataType
        kind = kinds.Numeric if self.numeric else kinds.Any
        return core.QgsProcessingParameterField(self.name, self.label, None, "INPUT", kind)

    def value(self, job: Job) -> str:
        return str(job.read("String", self.name))


class Fields(Field):
    """Any number of the input's fields."""

    def widget(self) -> QgsProcessingParameterDefinition:
        parameter = super().widget()
        parameter.setAllowMultiple(True)
        return parameter

    def value(self, job: Job) -> str:
        return with_commas(job.fields(self.name))


class Marks(Field):
    """A field of yes and no. The program reads it as a list, since it could also be ids."""

    def value(self, job: Job) -> str:
        return with_commas(job.fields(self.name))


@dataclass(frozen=True)
class Features(Option):
    """A vector layer, or its selection."""

    kinds: Sequence[Any] = (POINTS, POLYGONS)

    def widget(self) -> QgsProcessingParameterDefinition:
        return core.QgsProcessingParameterFeatureSource(self.name, self.label, list(self.kinds))

    def value(self, job: Job) -> str:
        return features_file(job, self.name)


@dataclass(frozen=True)
class Table(Features):
    """A layer whose geometry does not matter."""

    kinds: Sequence[Any] = (core.QgsProcessing.SourceType.TypeVector,)

    def value(self, job: Job) -> str:
        return table_file(job, self.name)


class EarlierResult(Option):
    """A layer of a result, which stands for the whole of it."""

    def widget(self) -> QgsProcessingParameterDefinition:
        return core.QgsProcessingParameterVectorLayer(self.name, self.label, [POINTS, POLYGONS])

    def value(self, job: Job) -> str:
        layer = job.vector_layer(self.name)
        path = file_of(layer)
        if layer is None or path is None or path.suffix.lower() != ".gpkg":
            raise QgsProcessingException(f'"{self.label}" takes a layer of a GeoPackage that spatialclust wrote.')
        if layer.isModified() or layer.subsetString():
            raise QgsProcessingException(
                f'"{layer.name()}" has a filter, or edits that are not saved, but a result is read whole from its '
                "file. Clear the filter, and save or discard the edits."
            )
        inner = name_in_file(layer)
        return f"{path}|layername={inner}" if inner else str(path)


class Raster(Option):
    """A raster layer."""

    def widget(self) -> QgsProcessingParameterDefinition:
        return core.QgsProcessingParameterRasterLayer(self.name, self.label)

    def value(self, job: Job) -> str:
        return raster_file(job, job.raster_layer(self.name))


@dataclass(frozen=True)
class Rasters(Option):
    """Any number of raster layers. If there are `fields`, they are in the same list."""

    fields: Fields | None = None

    def declare(self, algorithm: core.QgsProcessingAlgorithm) -> None:
        if self.fields:
            self.fields.declare(algorithm)
        super().declare(algorithm)

    def widget(self) -> QgsProcessingParameterDefinition:
        kind = core.QgsProcessing.SourceType.TypeRaster
        return core.QgsProcessingParameterMultipleLayers(self.name, self.label, kind)

    def words(self, job: Job) -> list[str]:
        items = job.fields(self.fields.name) if self.fields else []
        items += [raster_file(job, layer) for layer in job.read("LayerList", self.name)]
        return [f"{self.flag}={with_commas(items)}"] if items else []


class Stack(Raster):
    """The rasters to cluster: a layer, which of its bands, more layers, and whether the bands are times."""

    MORE = Rasters("MORE", "", "More rasters on the same grid", "All their bands are variables too.")
    TIMES = Switch("TIMES", "--series", "The bands are times", "Cells are compared by how they rise and fall.")

    def declare(self, algorithm: core.QgsProcessingAlgorithm) -> None:
        super().declare(algorithm)
        bands = core.QgsProcessingParameterBand("BANDS", "Bands", None, self.name, optional=True, allowMultiple=True)
        bands.setHelp("The variables to compare. If none is chosen, all are used.")
        algorithm.addParameter(bands)
        self.MORE.declare(algorithm)
        self.TIMES.declare(algorithm)

    def words(self, job: Job) -> list[str]:
        first, more = job.raster_layer(self.name), job.read("LayerList", self.MORE.name)
        bands = job.read("Ints", "BANDS") if job.given("BANDS") else []
        if not more and not bands and (cube := netcdf_variable(first)):  # read in place, it keeps its dates
            files, names = [cube[0]], [cube[1]]
        else:
            files = [raster_file(job, layer) for layer in [first, *more]]
            prefixes = [f"{Path(file).stem}_" if more else "" for file in files]
            names = [f"{prefixes[0]}band_{band}" for band in bands]
            if names:
                names += [f"{glob.escape(prefix)}band_*" for prefix in prefixes[1:]]
        if job.read("Boolean", self.TIMES.name):
            return [*files, f"--series={with_commas(names) or '*'}"]
        return [*files, f"--vars={with_commas(names)}"] if names else files
