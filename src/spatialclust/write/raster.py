"""A raster as a GeoTIFF, and the style beside it that QGIS opens it with."""

import json
import shutil
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np

from spatialclust.contract.layers import Ramp, Raster, Style
from spatialclust.errors import number
from spatialclust.write.files import replacing

_OURS = "<!DOCTYPE qgis>\n<!-- Written by spatialclust -->\n"


def write_geotiff(raster: Raster, path: Path) -> None:
    """A named band for each array: in single precision, unless all hold whole numbers."""
    import rasterio

    whole = all(band.dtype.kind in "iu" for band in raster.bands.values())
    dtype, nodata, predictor = ("int32", -1, 2) if whole else ("float32", np.nan, 3)
    colours = raster.style.colours if isinstance(raster.style, Style) else {}
    paletted = whole and len(raster.bands) == 1 and 0 < len(colours) < 2**16 - 1
    if paletted:  # a colour table needs unsigned numbers, in which -1 becomes the largest
        dtype, nodata = ("uint8", 2**8 - 1) if len(colours) < 2**8 else ("uint16", 2**16 - 1)
    height, width = raster.shape
    place = {"crs": raster.crs, "transform": rasterio.Affine(*raster.transform[:6])}
    form = {"dtype": dtype, "nodata": nodata, "interleave": "band", "tiled": True}
    form["photometric"] = "palette" if paletted else "minisblack"
    packing = {"compress": "deflate", "predictor": predictor, "zlevel": 1}
    with _opened(path, width=width, height=height, count=len(raster.bands), **place, **form, **packing) as file:
        if paletted:
            file.write_colormap(1, {value: tuple(bytes.fromhex(colour[1:])) for value, colour in colours.items()})
        if colours:
            file.update_tags(1, colours=json.dumps(list(colours.values())))
        for index, (name, band) in enumerate(raster.bands.items(), 1):
            cells = band.astype(dtype)
            if band.dtype.kind in "iu" and not whole:
                cells[band == -1] = np.nan
            file.write(cells, index)
            file.set_band_description(index, name)


@contextmanager
def _opened(path: Path, **profile: Any) -> Iterator[Any]:
    """A GeoTIFF that is made in memory, since GDAL does not report a write that fails as it closes a file."""
    from rasterio.errors import NotGeoreferencedWarning
    from rasterio.io import MemoryFile

    with MemoryFile() as memory, warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning):
        with memory.open(driver="GTiff", bigtiff="if_safer", **profile) as file:
            yield file
        with path.open("wb") as copy:
            shutil.copyfileobj(memory, copy)


def write_style(raster: Raster, path: Path, overwrite: bool) -> tuple[str, ...]:
    """The .qml file for the GeoTIFF at a path. Without it, QGIS shows the first three bands as red, green and blue.

    One that the user saved, perhaps for another layer of the same name, is never replaced. Returns a note if so.
    """
    if raster.style is None:
        return ()
    beside = path.with_suffix(".qml")
    if beside.exists() and not (overwrite and _is_ours(beside)):
        return (f'Kept the style "{beside.name}" that was there. For one that suits this grid, delete it and rerun.',)
    root = Element("qgis", version="3.22.0", styleCategories="Symbology")
    pipe, names = SubElement(root, "pipe"), list(raster.bands)
    if isinstance(raster.style, Ramp):
        _ramp(pipe, raster.style, names.index(raster.style.band) + 1)
    else:
        _palette(pipe, raster.style, names.index(raster.style.column) + 1)
    with replacing(beside, overwrite) as draft:
        draft.write_text(_OURS + tostring(root, encoding="unicode"), encoding="utf-8")
    return ()


def _is_ours(path: Path) -> bool:
    try:
        return path.read_text(encoding="utf-8", errors="replace").startswith(_OURS)
    except OSError:
        return False


def _ramp(pipe: Element, ramp: Ramp, band: int) -> None:
    limits = {"classificationMin": repr(ramp.low), "classificationMax": repr(ramp.high)}
    renderer = SubElement(pipe, "rasterrenderer", limits, type="singlebandpseudocolor", band=str(band), opacity="1")
    limits = {"minimumValue": repr(ramp.low), "maximumValue": repr(ramp.high)}
    shader = SubElement(SubElement(renderer, "rastershader"), "colorrampshader", limits, colorRampType="INTERPOLATED")
    for value, colour in zip(np.linspace(ramp.low, ramp.high, len(ramp.colours)).tolist(), ramp.colours, strict=True):
        SubElement(shader, "item", value=repr(value), color=colour, alpha="255", label=number(value))


def _palette(pipe: Element, style: Style, band: int) -> None:
    renderer = SubElement(pipe, "rasterrenderer", type="paletted", band=str(band), opacity="1")
    palette = SubElement(renderer, "colorPalette")
    for value, colour in style.colours.items():
        SubElement(palette, "paletteEntry", value=str(value), color=colour, alpha="255", label=style.name_of(value))
