"""Reading a clustering's nodes, labels and colours back from its GeoPackage, or from its GeoTIFF of zones."""

import json
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from spatialclust.arrays import Ints
from spatialclust.errors import InputError
from spatialclust.nodes.model import Nodes
from spatialclust.nodes.read import read_nodes
from spatialclust.nodes.tables import read_sheet
from spatialclust.sources.grids import holds_grid
from spatialclust.sources.paths import local_path
from spatialclust.sources.raster import opened
from spatialclust.write.geopackage import find_result


def read_clusters(source: str | Path) -> tuple[Nodes, Ints, dict[int, str]]:
    """The nodes, each one's cluster or -1, and the colours that the regions are styled with."""
    if holds_grid(source):
        return _read_zones(source)
    path, stored = find_result(source)
    layer = stored.name_of("nodes")
    nodes = None if layer is None else read_nodes(path, layer=layer, variables=[])
    if nodes is None or "cluster" not in nodes.table:
        raise InputError(
            f'"{source}" has lost its nodes or their clusters. Give the file as it was written, or a raster\'s GeoTIFF.'
        )
    labels = np.nan_to_num(nodes.numbers("cluster"), nan=-1).astype(np.int64)
    return nodes, labels, _colours(path, stored.name_of("regions"))


def _read_zones(path: str | Path) -> tuple[Nodes, Ints, dict[int, str]]:
    with opened(local_path(path)) as raster:
        if raster.descriptions[:1] != ("cluster",):
            raise InputError(f'"{path}" has no band "cluster", so it holds no zones. Give the file as it was written.')
        colours = json.loads(raster.tags(1).get("colours", "[]"))
    cells = read_nodes(path, variables=["cluster"], categories=[])
    return cells, np.nan_to_num(cells.values[:, 0], nan=-1).astype(np.int64), dict(enumerate(colours))


def _colours(path: Path, layer: str | None) -> dict[int, str]:
    """From the QGIS style, in which the user may have changed them. None if it is gone."""
    try:
        styles = read_sheet(path, "layer_styles").table.sort_values("useAsDefault")
        style = ElementTree.fromstring(styles.loc[styles["f_table_name"] == layer, "styleQML"].iloc[-1])
    except (InputError, IndexError, ElementTree.ParseError):
        return {}
    colours = {}
    for category in style.iterfind("renderer-v2/categories/category"):
        cluster, symbol = category.get("value", ""), category.get("symbol", "")
        if cluster.isdecimal() and symbol.isdecimal():
            fill = style.find(f"renderer-v2/symbols/symbol[@name='{symbol}']/layer/Option/Option[@name='color']")
            if fill is not None:
                colours[int(cluster)] = _as_hex(fill.get("value", ""))
    return colours


def _as_hex(colour: str) -> str:
    """We write "#aarrggbb", and QGIS writes "red,green,blue,alpha"."""
    return "#" + (colour[-6:] if colour.startswith("#") else bytes(map(int, colour.split(",")[:3])).hex())
