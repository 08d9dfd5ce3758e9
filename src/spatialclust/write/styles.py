"""QGIS styles (QML) for a GeoPackage's layers, in the map's colours."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np

from spatialclust.contract.layers import Layer, Ramp, Style
from spatialclust.errors import number
from spatialclust.regions.colours import INK

QML_START = "<!DOCTYPE qgis>\n"  # QGIS starts its own in another way

_SYMBOLS = {"SimpleMarker": "marker", "SimpleLine": "line", "SimpleFill": "fill"}
_BLANK = "#ffffff"
_SMALL, _LARGE = 9, 16  # points
# QGIS's placements: 0 is around a point or a centroid, and 4 is level, wherever in a polygon there is room.
_BESIDE = {"placement": "0", "dist": "2.2", "priority": "8"}
_OVER = {"placement": "0", "dist": "0", "priority": "8"}
_INSIDE = {"placement": "4", "priority": "9"}
Look = tuple[str, Mapping[str, object]]  # the class of a symbol's layer, and its properties


def layer_qml(layer: Layer, style: Ramp | Style) -> str:
    """The input's rows as solid marks, and our own polygons as a wash through which the layers below show."""
    geometry_type = layer.geometry_type or ""
    size = 2.0 if len(layer.table) <= 2_000 else 1.2 if len(layer.table) <= 20_000 else 0.7
    if isinstance(style, Ramp):
        return _qml(_ranges(layer, style, [_look(geometry_type, colour, size) for colour in style.colours]))
    if layer.nodes is not None:
        return _qml(_nodes(layer, style, size))
    if "Line" in geometry_type:
        faint = {"line_color": "#40555555", "line_width": 0.08}
        looks = [
            ("SimpleLine", faint if value in style.faint else {"line_color": colour, "line_width": 0.35})
            for value, colour in style.colours.items()
        ]
    else:
        outline = {"outline_color": "#555555", "outline_width": 0.25}
        looks = [("SimpleFill", {"color": f"#80{colour[1:]}", **outline}) for colour in style.colours.values()]
    root = _categories(style, looks)
    if style.label:
        _label(root, f'"{style.label}"', _LARGE, _INSIDE)
    return _qml(root)


def _nodes(layer: Layer, style: Style, size: float) -> Element:
    assert layer.nodes is not None
    geometry_type, values = layer.geometry_type or "", layer.table[style.column]
    if (values.isna() & layer.nodes.located).any():  # QGIS draws them only if there is a category of empty text
        style = replace(style, colours={**style.colours, "": _BLANK})
    root = _categories(style, [_look(geometry_type, colour, size) for colour in style.colours.values()])
    if style.star is None:
        return root
    for symbol in root.iter("symbol"):
        if symbol[0].get("class") == "SimpleMarker":
            _when(style.star, symbol[0], name=("'star'", "'circle'"), size=(5, size), outlineWidth=(0.3, 0.05))
        else:
            _when(style.star, symbol[0], outlineWidth=(0.7, 0.1))
    order = SubElement(root[0], "orderby")  # stars are drawn last, so nothing hides them
    SubElement(order, "orderByClause", asc="1", nullsFirst="1").text = f'"{style.star}"'
    if style.label:
        text = f'"{style.label}"'
        if (name := f"{style.star}_name") in layer.own:
            text = f"""if(length(trim("{name}")) > 0, trim("{name}"), {text})"""
        _label(root, f'if("{style.star}", {text}, NULL)', _SMALL, _BESIDE if "Point" in geometry_type else _OVER)
    return root


def _look(geometry_type: str, colour: str, size: float) -> Look:
    if "Point" in geometry_type:
        return "SimpleMarker", {"name": "circle", "color": colour, "outline_color": INK, "size": size}
    if "Line" in geometry_type:
        return "SimpleLine", {"line_color": colour, "line_width": 0.4}
    return "SimpleFill", {"color": colour, "outline_color": INK, "outline_width": 0.1}


def _categories(style: Style, looks: Sequence[Look]) -> Element:
    root = _renderer("categorizedSymbol", style.column, looks)
    values = SubElement(root[0], "categories")
    for symbol, value in enumerate(style.colours):
        label = style.name_of(value) or "None"
        SubElement(values, "category", value=str(value), label=label, symbol=str(symbol), render="true")
    return root


def _ranges(layer: Layer, ramp: Ramp, looks: Sequence[Look]) -> Element:
    """A class about each of the ramp's colours. The first and the last take in the extremes."""
    root, values = _renderer("graduatedSymbol", ramp.band, looks), layer.table[ramp.band]
    steps = np.linspace(ramp.low, ramp.high, len(ramp.colours))
    ends = [min(ramp.low, values.min()), *(steps[:-1] + steps[1:]) / 2, max(ramp.high, values.max())]
    ranges = SubElement(root[0], "ranges")
    for symbol, (low, high) in enumerate(pairwise(map(float, ends))):
        label = f"{number(low)} to {number(high)}"
        SubElement(ranges, "range", lower=repr(low), upper=repr(high), label=label, symbol=str(symbol), render="true")
    return root


def _renderer(kind: str, column: str, looks: Sequence[Look]) -> Element:
    root = Element("qgis", version="3.22.0", styleCategories="Symbology|Labeling")
    symbols = SubElement(SubElement(root, "renderer-v2", type=kind, attr=column, enableorderby="1"), "symbols")
    for position, (drawn_by, properties) in enumerate(looks):
        symbol = SubElement(symbols, "symbol", name=str(position), type=_SYMBOLS[drawn_by], alpha="1")
        _options(SubElement(symbol, "layer", {"class": drawn_by, "enabled": "1"}), properties)
    return root


def _when(column: str, layer: Element, **choices: tuple[object, object]) -> None:
    rules = {
        name: {"active": "true", "type": 3, "expression": f'if("{column}", {yes}, {no})'}  # 3: an expression
        for name, (yes, no) in choices.items()
    }
    _options(SubElement(layer, "data_defined_properties"), {"properties": rules, "type": "collection"})


def _options(parent: Element, values: Mapping[str, object], **name: str) -> None:
    options = SubElement(parent, "Option", {"type": "Map", **name})
    for key, value in values.items():
        if isinstance(value, Mapping):
            _options(options, value, name=key)
        else:
            SubElement(options, "Option", name=key, type="QString", value=str(value))


def _label(root: Element, expression: str, points: int, placement: Mapping[str, str]) -> None:
    root.set("labelsEnabled", "1")
    settings = SubElement(SubElement(root, "labeling", type="simple"), "settings")
    font = {
        "fontSize": str(points),
        "fontWeight": "75",
        "textColor": "34,34,34,255",
        "textOpacity": "1",
        "allowHtml": "0",
    }
    style = SubElement(settings, "text-style", font, fieldName=expression, isExpression="1")
    SubElement(style, "text-buffer", bufferDraw="1", bufferSize="0.8", bufferColor="255,255,255,255", bufferOpacity="1")
    SubElement(settings, "placement", dict(placement), distUnits="MM")
    SubElement(settings, "rendering", drawLabels="1", obstacle="0")


def _qml(root: Element) -> str:
    return QML_START + tostring(root, encoding="unicode")
