"""QGIS styles (QML) for a GeoPackage's layers, in the map's colours."""

from collections.abc import Mapping, Sequence
from xml.etree.ElementTree import Element, SubElement, tostring

from spatialclust.contract.layers import Layer, Style
from spatialclust.regions.colours import INK

QML_START = "<!DOCTYPE qgis>\n"  # QGIS starts its own in another way

_SYMBOLS = {"SimpleMarker": "marker", "SimpleLine": "line", "SimpleFill": "fill"}
Look = tuple[str, Mapping[str, object]]  # the class of a symbol's layer, and its properties


def layer_qml(layer: Layer, style: Style) -> str:
    """The input's rows as solid marks, and our own polygons as a wash through which the layers below show."""
    if layer.nodes is not None:
        return _qml(_nodes(style, layer.geometry_type or "", len(layer.table)))
    if "Line" in (layer.geometry_type or ""):
        faint = {"line_color": "#40555555", "line_width": 0.08}
        looks = [
            ("SimpleLine", faint if value in style.faint else {"line_color": colour, "line_width": 0.35})
            for value, colour in style.colours.items()
        ]
    else:
        outline = {"outline_color": "#555555", "outline_width": 0.25}
        looks = [("SimpleFill", {"color": f"#80{colour[1:]}", **outline}) for colour in style.colours.values()]
    return _qml(_categories(style, looks))


def _nodes(style: Style, geometry_type: str, n_nodes: int) -> Element:
    size = 2.0 if n_nodes <= 2_000 else 1.2 if n_nodes <= 20_000 else 0.7
    root = _categories(style, [_look(geometry_type, colour, size) for colour in style.colours.values()])
    if style.star is None:
        return root
    for symbol in root.iter("symbol"):
        layer = symbol[0]
        if layer.get("class") == "SimpleMarker":
            _when(style.star, layer, name=("'star'", "'circle'"), size=(5, size), outlineWidth=(0.3, 0.05))
        else:
            _when(style.star, layer, outlineWidth=(0.7, 0.1))
    order = SubElement(root[0], "orderby")  # stars are drawn last, so nothing hides them
    SubElement(order, "orderByClause", asc="1", nullsFirst="1").text = f'"{style.star}"'
    if style.label:
        _label(root, f'if("{style.star}", "{style.label}", NULL)', around="Point" in geometry_type)
    return root


def _look(geometry_type: str, colour: str, size: float) -> Look:
    if "Point" in geometry_type:
        return "SimpleMarker", {"name": "circle", "color": colour, "outline_color": INK, "size": size}
    if "Line" in geometry_type:
        return "SimpleLine", {"line_color": colour, "line_width": 0.4}
    return "SimpleFill", {"color": colour, "outline_color": INK, "outline_width": 0.1}


def _categories(style: Style, looks: Sequence[Look]) -> Element:
    root = Element("qgis", version="3.22.0", styleCategories="Symbology|Labeling")
    renderer = SubElement(root, "renderer-v2", type="categorizedSymbol", attr=style.column, enableorderby="1")
    values, symbols = SubElement(renderer, "categories"), SubElement(renderer, "symbols")
    for number, (value, (kind, properties)) in enumerate(zip(style.colours, looks, strict=True)):
        SubElement(values, "category", value=str(value), label=style.name_of(value), symbol=str(number), render="true")
        symbol = SubElement(symbols, "symbol", name=str(number), type=_SYMBOLS[kind], alpha="1")
        _options(SubElement(symbol, "layer", {"class": kind, "enabled": "1"}), properties)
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


def _label(root: Element, expression: str, *, around: bool) -> None:
    root.set("labelsEnabled", "1")
    settings = SubElement(SubElement(root, "labeling", type="simple"), "settings")
    font = {"fontSize": "9", "fontWeight": "75", "textColor": "34,34,34,255", "textOpacity": "1", "allowHtml": "0"}
    style = SubElement(settings, "text-style", font, fieldName=expression, isExpression="1")
    SubElement(style, "text-buffer", bufferDraw="1", bufferSize="0.8", bufferColor="255,255,255,255", bufferOpacity="1")
    SubElement(settings, "placement", placement="0", dist="2.2" if around else "0", distUnits="MM", priority="8")
    SubElement(settings, "rendering", drawLabels="1", obstacle="0")


def _qml(root: Element) -> str:
    return QML_START + tostring(root, encoding="unicode")
