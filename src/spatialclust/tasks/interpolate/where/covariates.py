"""Covariates: what is known at the nodes and at the targets alike, from columns or from rasters."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from spatialclust.arrays import Floats
from spatialclust.errors import InputError
from spatialclust.geometry.projection import reprojected
from spatialclust.nodes.columns import as_list, as_text, find_column, find_columns, matching
from spatialclust.nodes.model import Nodes
from spatialclust.nodes.numbers import is_text, looks_numeric
from spatialclust.nodes.read import Names
from spatialclust.tasks.interpolate.where.rasters import RasterFile
from spatialclust.tasks.interpolate.where.targets import Targets
from spatialclust.write.files import RASTER_SUFFIXES

Source: TypeAlias = str | os.PathLike[str]
Covariates: TypeAlias = Source | Mapping[str, Source] | Iterable[Source | Mapping[str, Source]]

_MOST = 20


@dataclass(frozen=True, eq=False)
class Covariate:
    """A column of the nodes, a band of a raster, or both: the column at the nodes, and the band at the targets.

    `classes` names a categorical column's codes.
    """

    name: str
    column: str | None = None
    raster: RasterFile | None = None
    band: int = 0
    categorical: bool = False
    classes: pd.Index | None = None

    def at_nodes(self, nodes: Nodes) -> Floats:
        """NaN where it is not known."""
        return self._sampled(nodes, nodes.xy) if self.column is None else self._read(nodes)

    def at_targets(self, targets: Targets, nodes: Nodes) -> Floats:
        """At each of the targets' points."""
        if self.raster is not None:
            return self._sampled(nodes, targets.xy)
        if targets.table is None or not targets.table.has_column(self.name):
            raise InputError(
                f'A covariate must be known at the targets, but they have no column "{self.name}". Give targets that '
                f'have it, or a raster of it: --covariates "{self.name}=FILE.tif" (covariates={{"{self.name}": FILE}}).'
            )
        return self._read(targets.table)[targets.owners]

    def _read(self, source: Nodes) -> Floats:
        if self.classes is None:
            return source.numbers(self.name)
        codes = self.classes.get_indexer(labels_of(source, self.name))
        return np.where(codes < 0, np.nan, codes)

    def _sampled(self, nodes: Nodes, xy: Floats) -> Floats:
        assert self.raster is not None
        xy = reprojected(xy, nodes.crs, self.raster.grid.crs or nodes.crs)
        return self.raster.sample(self.band, xy, blend=not self.categorical)


def read_covariates(given: Covariates | None, nodes: Nodes, value: str, coded: Names) -> list[Covariate]:
    """The covariates that the user named. `coded` names those whose numbers are codes."""
    categories = as_list(coded or [])
    items = [] if given is None else [given] if isinstance(given, str | os.PathLike | Mapping) else given
    found: list[Covariate] = []
    for item in items:
        if isinstance(item, Mapping):
            found += [_paired(column, source, nodes, categories) for column, source in item.items()]
        elif not isinstance(item, str | os.PathLike):
            raise InputError(f"A covariate is a column's name or a raster's path, not a {type(item).__name__}.")
        elif _names_a_file(item, nodes):
            raster = RasterFile.open(os.fspath(item))
            categorical = _is_named(raster.path.stem, categories)
            found += [Covariate(name, None, raster, band, categorical) for band, name in enumerate(raster.names)]
        else:
            found += [_of_a_column(column, nodes, categories) for column in find_columns(nodes.table, str(item))]
    names = [covariate.name for covariate in found]
    columns = [*nodes.table.columns, *(covariate.raster.path.stem for covariate in found if covariate.raster)]
    if unknown := [name for name in categories if not matching(columns, name)]:
        raise InputError(f'categories names "{unknown[0]}", which is no column and no covariate. Check its spelling.')
    if any(covariate.column == value for covariate in found):
        raise InputError(f'"{value}" cannot be its own covariate. Leave it out of the covariates.')
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(f'The covariate "{twice[0]}" is given twice. Give it once, or rename one of its files.')
    if len(found) > _MOST:
        raise InputError(f"There are {len(found):,} covariates, and the limit is {_MOST}. Give the likeliest ones.")
    return found


def labels_of(source: Nodes, column: str) -> pd.Series:
    """A column of classes or zones as text, with blank cells missing."""
    labels = as_text(source.table[find_column(source.table, column)]).str.strip()
    return labels.mask(labels == "").reset_index(drop=True)


def _names_a_file(item: Source, nodes: Nodes) -> bool:
    if isinstance(item, os.PathLike):
        return True
    if nodes.has_column(item):
        return False
    return Path(item).suffix.lower() in RASTER_SUFFIXES or os.path.isfile(item)  # noqa: PTH113 - pathlib's raises for long text


def _is_named(name: str, patterns: list[str]) -> bool:
    return any(matching([name], pattern) for pattern in patterns)


def _of_a_column(column: str, nodes: Nodes, categories: list[str]) -> Covariate:
    cells = nodes.table[column]
    words = isinstance(cells.dtype, pd.CategoricalDtype) or (is_text(cells) and not looks_numeric(cells))
    if not words and not _is_named(column, categories):
        return Covariate(column, column)
    return Covariate(
        column, column, categorical=True, classes=pd.Index(labels_of(nodes, column).dropna().unique()).sort_values()
    )


def _paired(column: str, source: Source, nodes: Nodes, categories: list[str]) -> Covariate:
    column, raster = find_column(nodes.table, column), RasterFile.open(os.fspath(source))
    if len(raster.names) > 1:
        raise InputError(f'"{raster.path.name}" has {len(raster.names)} bands. Give one with "{column}" alone.')
    return Covariate(column, column, raster, categorical=_is_named(column, categories))
