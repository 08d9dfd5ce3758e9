"""A layer of points or areas, as the report's map reads it."""

from collections.abc import Collection

import numpy as np
import pandas as pd
import shapely

from spatialclust.arrays import Ints
from spatialclust.contract.layers import Layer, Style
from spatialclust.nodes.model import Nodes
from spatialclust.regions.summary import sample
from spatialclust.report import fields
from spatialclust.report.fields import Json
from spatialclust.report.sheet import MapSheet

_MOST_POINTS = 200_000
_MOST_VALUES = 1_200_000
_MOST_VARIABLES = 100
_MOST_AREAS = 10_000


def point_set(layer: Layer, sheet: MapSheet, keys: Collection[str], share: float) -> Json:
    """The layer's rows, with our columns, the variables, and the input's columns that are `keys` to some table.

    The stars come first, and the rest in random order, so that any first few are a fair sample. A smaller `share` of
    the most that a map holds costs variables first, and then points.
    """
    nodes, style = layer.nodes, layer.style
    assert nodes is not None
    assert style is not None
    table = layer.named(str)[0].table  # the input may have columns with the same names as ours
    styled = fields.styled_column(style)
    star, hover = (style.star, list(style.hover)) if isinstance(style, Style) else (None, [])
    starred = table[star].to_numpy(bool) & nodes.located if star else np.zeros(len(nodes), dtype=np.bool_)
    most = int(_MOST_POINTS * min(1, 8 * share))
    stars = np.flatnonzero(starred)[:most]
    rows = np.concatenate([stars, sample(np.flatnonzero(nodes.located & ~starred), most - len(stars))])
    columns = [name for name in table if (name in layer.own or name in keys) and name not in (styled, star)]
    others = [fields.field(name, table[name].iloc[rows]) for name in columns if name != nodes.id_column]
    variables = [] if nodes.compares_series else list(dict.fromkeys([*hover, *range(len(nodes.variables))]))
    held = variables[: min(_MOST_VARIABLES, int(share * _MOST_VALUES / max(len(rows), 1)))]
    x, y = sheet.whole(sheet.projection.points(sheet.in_own_crs(nodes.xy[rows], nodes.crs))).T
    return {
        "noun": nodes.noun,
        "total": int(nodes.located.sum()),
        "x": fields.short(x, 9),
        "y": fields.short(y, 9),
        "idName": nodes.id_column,
        "ids": nodes.ids.iloc[rows].fillna("").str.slice(0, fields.MOST_LETTERS).tolist(),
        "labels": nodes.labels(rows).str.slice(0, fields.MOST_LETTERS).tolist() if nodes.name_column else None,
        "stars": len(stars),
        "starName": star,
        "starField": style.label if isinstance(style, Style) else None,
        "scale": fields.scale(style, table[styled]),
        "fields": [fields.styled_field(style, table[styled].iloc[rows]), *others],
        "variables": [_variable(nodes, column, rows) for column in held],
        "omitted": len(variables) - len(held),
        "areas": _areas(nodes, rows, sheet),
    }


def _variable(nodes: Nodes, column: int, rows: Ints) -> Json:
    variable, values = nodes.variables[column], nodes.values[rows, column]
    if variable.levels:
        return fields.coded(variable.name, [level[: fields.MOST_LETTERS] for level in variable.levels], values)
    return fields.field(variable.name, pd.Series(values))


def _areas(nodes: Nodes, rows: Ints, sheet: MapSheet) -> list[list[object]]:
    """The rows' own polygons, if they have them and are few enough to draw."""
    if not nodes.are_polygons or nodes.shapes is None or len(rows) > _MOST_AREAS:
        return []
    shapes = shapely.transform(nodes.shapes[rows], lambda xy: sheet.in_own_crs(xy, nodes.crs))
    return sheet.polygons(sheet.projection.shapes(shapes))
