"""Output paths: refusing bad ones before the work, and replacing a file whole or not at all."""

import os
import shutil
import signal
import tempfile
import threading
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TypeAlias

from spatialclust.errors import InputError

Target: TypeAlias = str | os.PathLike[str]

TABLE_SUFFIXES = (".gpkg", ".parquet", ".geojson", ".fgb", ".shp", ".csv", ".xlsx")
RASTER_SUFFIXES = (".tif", ".tiff")
FIGURE_SUFFIXES = (".png", ".svg", ".pdf")
REPORT_SUFFIXES = (".html",)
MANY_NODES = 50_000  # past this, a GeoPackage gets all the edges only on request

_SHAPEFILE_PARTS = (".shx", ".dbf", ".prj", ".cpg")
# What other programs derive from a file and keep beside it. Left there, it would describe the old data.
_RASTER_CACHES = ("{name}.ovr", "{name}.aux.xml", "{name}.ovr.aux.xml", "{name}.msk", "{name}.vat.dbf")
_CACHES = {
    **dict.fromkeys(RASTER_SUFFIXES, _RASTER_CACHES),
    ".shp": ("{stem}.qix", "{stem}.sbn", "{stem}.sbx", "{stem}.qpj"),
    ".gpkg": ("{name}-wal", "{name}-shm", "{name}-journal"),
    ".csv": ("{stem}.csvt",),
}
_STOPS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


def check_target(path: Target, overwrite: bool, suffixes: Collection[str]) -> Path:
    """The path to write to, or an `InputError` that says why it cannot be written."""
    path = Path(path).expanduser()
    try:
        _check(path, overwrite, suffixes)
    except OSError as error:
        raise _unwritable(path, error) from None
    return path


def check_not_read(path: Path, read: Iterable[Path]) -> None:
    """Refuse to replace a file that the run reads. A GeoPackage is not replaced: results join its layers."""
    if path.suffix.lower() == ".gpkg":
        return
    for source in read:
        if any(same_file(part, source) for part in _parts(path)):
            raise InputError(f'Writing "{path}" would replace the input "{source.name}". Choose another name.')


def check_takes_edges(path: Path | None) -> None:
    """Refuse to be asked for all the edges in a file that has none."""
    if path is None or path.suffix.lower() != ".gpkg":
        raise InputError("--all-edges (all_edges=True) applies only to a .gpkg file. Write one, or leave it out.")


def same_file(path: Path, other: Path) -> bool:
    """Whether both exist and are one file, whatever links or letter case lead to it."""
    return path.exists() and other.exists() and path.samefile(other)


@contextmanager
def drafting(path: Path, overwrite: bool) -> Iterator[Path]:
    """Yield a path with the same ending, in a folder beside this one that is removed however the block ends."""
    check_target(path, overwrite, [path.suffix.lower()])
    final = path.resolve()  # write through a link, as the shell would
    try:
        with _tidy_stops(), tempfile.TemporaryDirectory(prefix=".spatialclust-", dir=final.parent) as folder:
            yield Path(folder, final.stem + path.suffix)
    except OSError as error:
        raise _unwritable(path, error) from error


@contextmanager
def replacing(path: Target, overwrite: bool) -> Iterator[Path]:
    """Yield the path for a draft, and move it into place when the block ends without an error.

    Other files that the block writes beside the draft, such as a shapefile's parts, go with it.
    """
    path = Path(path).expanduser()
    with drafting(path, overwrite) as draft:
        yield draft
        for file in draft.parent.iterdir():
            with file.open("r+b") as written:
                os.fsync(written)  # a network drive or a quota may refuse the data only now
        _check_free(path, overwrite)
        _move_in(draft, path.resolve())


def _move_in(draft: Path, final: Path) -> None:
    """The file itself goes last, in one step. If any step fails, those before it are undone."""
    companions = [file for file in draft.parent.iterdir() if file != draft]
    caches = [name.format(name=final.name, stem=final.stem) for name in _CACHES.get(final.suffix.lower(), ())]
    outdated = [*_parts(final)[1:], *map(final.with_name, caches)]
    aside = Path(tempfile.mkdtemp(dir=draft.parent))
    for file, old in [(draft, final), *((file, final.with_name(file.name)) for file in companions)]:
        if old.exists():
            shutil.copymode(old, file)
    with ExitStack() as undo:
        for file in filter(Path.is_file, outdated):
            undo.callback(file.replace(aside / file.name).replace, file)
        for file in companions:
            undo.callback(file.replace(final.with_name(file.name)).unlink)
        draft.replace(final)
        undo.pop_all()


@contextmanager
def _tidy_stops() -> Iterator[None]:
    """Let the block clean up before a signal such as SIGTERM ends the process."""

    def stop(number: int, _: object) -> None:
        if not received:
            received.append(number)
            raise SystemExit(128 + number)

    received: list[int] = []
    on_main_thread = threading.current_thread() is threading.main_thread()
    fatal = [number for number in _STOPS if on_main_thread and signal.getsignal(number) is signal.SIG_DFL]
    try:
        for number in fatal:
            signal.signal(number, stop)
        yield
    finally:
        for number in fatal:
            signal.signal(number, signal.SIG_DFL)
        for number in received:
            signal.raise_signal(number)


def _parts(path: Path) -> list[Path]:
    """The file, then any others that hold part of its data."""
    endings = _SHAPEFILE_PARTS if path.suffix.lower() == ".shp" else ()
    return [path, *(path.with_suffix(spelling) for ending in endings for spelling in (ending, ending.upper()))]


def _check(path: Path, overwrite: bool, suffixes: Collection[str]) -> None:
    if path.is_dir():
        raise InputError(f'"{path}" is a folder. Give a file name that ends in {", ".join(suffixes)}.')
    if path.suffix.lower() not in suffixes:
        raise InputError(f'Cannot tell what to write to "{path}". End its name in {", ".join(suffixes)}.')
    folder = path.resolve().parent
    if not folder.is_dir():
        raise InputError(f'There is no folder "{path.parent}" to write "{path.name}" in. Create it first.')
    _check_free(path, overwrite)
    for part in filter(Path.exists, _parts(path)):
        if not (part.is_file() and os.access(part, os.W_OK)):
            raise InputError(f'"{part}" is read-only, or not an ordinary file. Choose another name.')
    tempfile.TemporaryFile(dir=folder).close()


def _check_free(path: Path, overwrite: bool) -> None:
    existing = next(filter(Path.exists, _parts(path)), None)
    if existing and not overwrite:
        kept = " Your own layers in it will be kept." if path.suffix.lower() == ".gpkg" else ""
        raise InputError(
            f'"{existing}" already exists. Choose another name, or pass --overwrite (overwrite=True).{kept}'
        )


def _unwritable(path: Path, error: OSError) -> InputError:
    return InputError(f'Cannot write "{path}": {error.strerror or error}. Check the disk, or choose another folder.')
