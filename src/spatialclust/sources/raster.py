"""Rasters that GDAL reads, kept off the network."""

from __future__ import annotations

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from spatialclust.arrays import Floats
from spatialclust.calls import virtual_sources
from spatialclust.errors import InputError
from spatialclust.geometry.grid import Grid
from spatialclust.sources.paths import choose_layer
from spatialclust.sources.stack import Band, Stack
from spatialclust.work import blocks, steps, thread_limit

# Services, and indexes of other files whose names cannot be checked first, as a VRT's can.
_REMOTE = {
    *("WMS", "WMTS", "WCS", "HTTP", "OGCAPI", "NGW", "EEDA", "EEDAI", "DAAS", "PLMOSAIC", "PLSCENES", "JPIPKAK"),
    *("PostGISRaster", "GeoRaster", "STACIT", "STACTA", "GTI", "GDALG", "KMLSUPEROVERLAY", "MRF", "MAP", "DERIVED"),
}
# No file has this name, so GDAL's network file systems open none, whatever a header or a sidecar asks for.
_OFFLINE = {"CPL_VSIL_CURL_ALLOWED_FILENAME": "none", "GDAL_VRT_ENABLE_PYTHON": "NO"}
_CACHE = 2**26  # bytes. GDAL's own default is a share of all memory, and each block is read only once.
_STRIP = 2**23  # values that are read at a time


def read_raster(path: Path, layer: str | int | None = None, *, prefixed: bool = False) -> Stack:
    """A file's grid and bands. Among several files, the bands' names are `prefixed` with the file's."""
    from pyproj import CRS
    from rasterio.enums import ColorInterp

    part = _choose_part(path, layer)
    with opened(path, part) as raster:
        if any(dtype.startswith("complex") for dtype in raster.dtypes):
            raise InputError(f'"{path.name}" holds complex numbers. Save their amplitude as a band of its own.')
        notes: tuple[str, ...] = ()
        if raster.transform.is_identity:
            if raster.gcps[0] or raster.rpcs:
                raise InputError(f'"{path.name}" is placed by control points. Put it on a grid first, with gdalwarp.')
            notes = (f'"{path.name}" does not say where it lies, so its columns and rows serve as coordinates.',)
        if raster.transform.is_degenerate:
            raise InputError(f'The cells of "{path.name}" have no size. Correct its georeferencing.')
        grid = Grid(raster.shape, tuple(raster.transform[:6]), CRS(raster.crs.to_wkt()) if raster.crs else None)
        looks = dict(zip(raster.indexes, raster.colorinterp, strict=True))
        numbers = [number for number in looks if looks[number] != ColorInterp.alpha or not _is_masked(raster, 1)]
        bands = []
        for number, dtype, text, scale, offset in _details(raster, numbers):
            alias, name = f"band_{number}", (text or "").strip() or f"band_{number}"
            if prefixed:
                alias, name = f"{path.stem}_{alias}", path.stem if len(numbers) == 1 else f"{path.stem}_{name}"
            single = np.can_cast(dtype, np.float32) and (scale, offset) == (1, 0)
            bands.append(Band(name, alias, coded=looks[number] == ColorInterp.palette, single=single))
    return Stack(f'"{path.name}"', grid, bands, partial(_fill, path, part, numbers), notes)


def is_raster(path: Path) -> bool:
    """Whether GDAL finds cells in a file."""
    try:
        with opened(path) as raster:
            return bool(raster.count or raster.subdatasets)
    except InputError:
        return False


@contextmanager
def opened(path: Path, part: str | None = None) -> Iterator[Any]:
    """A local file, or one of its parts, as rasterio's dataset: offline and quiet, with its failures as our errors."""
    import rasterio
    from rasterio.errors import RasterioError

    _check_sources(path)
    try:
        options = {"GDAL_CACHEMAX": _CACHE, "GDAL_NUM_THREADS": thread_limit(), **_OFFLINE}
        with warnings.catch_warnings(), rasterio.Env(**options) as gdal:
            warnings.simplefilter("ignore")  # GDAL's remarks on a format's finer points
            drivers = [driver for driver in gdal.drivers() if driver not in _REMOTE]
            with rasterio.DatasetReader(part or str(path.absolute()), driver=drivers) as raster:
                yield raster
    except RasterioError as error:
        reason = str(error.__cause__ or error).replace(str(path.absolute()), path.name).rstrip(".")
        raise InputError(f'Cannot read "{path.name}" as a raster ({reason}). Check that it is whole.') from None


def _check_sources(path: Path) -> None:
    """Refuse a VRT unless all that it is made of is a raster on this computer."""
    for source in virtual_sources(path):
        if not source.is_file():
            raise InputError(
                f'"{path.name}" is made of "{source.name}", which is no file on this computer, and nothing is fetched. '
                "Save it as a GeoTIFF, with gdal_translate."
            )
        with source.open("rb") as file:
            head = file.read(2048)
        if not (head.startswith((b"II*", b"MM\0*")) or b"<VRTDataset" in head or is_raster(source)):
            raise InputError(f'"{path.name}" is made of "{source.name}", which holds no cells, and nothing is fetched.')


def _choose_part(path: Path, layer: str | int | None) -> str | None:
    """GDAL's name for one of the grids in a file that holds several."""
    with opened(path) as raster:
        names = [name for key, name in raster.tags(ns="SUBDATASETS").items() if key.endswith("_NAME")]
        parts = {name.rpartition(":")[2].strip('/"'): name for name in names}
        if raster.count and (layer is None or (not parts and layer == raster.tags().get("IDENTIFIER"))):
            return None
    if not parts:
        raise InputError(f'"{path.name}" has no layers, so layer={layer!r} does not apply. Pick bands with variables.')
    return str(parts[choose_layer(path, list(parts), layer)])


def _details(raster: Any, numbers: Sequence[int]) -> list[tuple[Any, ...]]:
    """Some bands' numbers, types, descriptions, scales and offsets."""
    rows = list(zip(raster.indexes, raster.dtypes, raster.descriptions, raster.scales, raster.offsets, strict=True))
    return [rows[number - 1] for number in numbers]


def _is_masked(raster: Any, number: int) -> bool:
    """Whether a mask or an alpha band says where a band has data."""
    from rasterio.enums import MaskFlags

    return not {MaskFlags.all_valid, MaskFlags.nodata} & set(raster.mask_flag_enums[number - 1])


def _fill(path: Path, part: str | None, numbers: list[int], chosen: Sequence[int], block: Floats) -> None:
    with opened(path, part) as raster:
        wanted = [numbers[band] for band in chosen]
        details, codes, masked = _details(raster, wanted), raster.nodatavals, _is_masked(raster, wanted[0])
        tile = raster.block_shapes[0][0]
        for top, bottom in steps("Reading", blocks(raster.height, tile * max(_STRIP // block[:, :tile].size, 1))):
            window = (top, bottom), (0, raster.width)
            if len(set(raster.dtypes)) == 1:  # bands are often packed together, and are then unpacked only once
                stored = raster.read(wanted, window=window)
            else:
                stored = [raster.read(number, window=window) for number in wanted]
            for strip, cells, (number, _, _, scale, offset) in zip(block[:, top:bottom], stored, details, strict=True):
                strip[:] = cells if (scale, offset) == (1, 0) else cells * np.float64(scale) + offset
                if codes[number - 1] is not None:
                    strip[cells == codes[number - 1]] = np.nan
                if masked:
                    strip[raster.read_masks(number, window=window) == 0] = np.nan
