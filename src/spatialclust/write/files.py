"""Output paths: refusing bad ones before the work, and replacing a file whole or not at all."""

import os
import shutil
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

from spatialclust.errors import InputError

Target: TypeAlias = str | os.PathLike[str]

TABLE_SUFFIXES = (".gpkg", ".parquet", ".geojson", ".csv")
RASTER_SUFFIXES = (".tif", ".tiff")
FIGURE_SUFFIXES = (".png", ".svg", ".pdf")
REPORT_SUFFIXES = (".html",)


def check_target(path: Target, overwrite: bool, suffixes: Collection[str]) -> Path:
    """The path to write to, or an `InputError` that says why it cannot be written."""
    path = Path(path).expanduser()
    try:
        _check(path, overwrite, suffixes)
    except OSError as error:
        raise _unwritable(path, error) from None
    return path


@contextmanager
def replacing(path: Target, overwrite: bool) -> Iterator[Path]:
    """Yield a temporary path with the same name, and move it into place when the block ends without an error."""
    path = Path(path).expanduser()
    check_target(path, overwrite, [path.suffix.lower()])
    final = path.resolve()  # write through a link, as the shell would
    try:
        # A folder of its own also catches what drivers put beside their file, such as SQLite's journal.
        with tempfile.TemporaryDirectory(prefix=".spatialclust-", dir=final.parent) as folder:
            draft = Path(folder, path.name)
            yield draft
            _check_free(path, overwrite)
            if final.exists():
                shutil.copymode(final, draft)
            draft.replace(final)
    except OSError as error:
        raise _unwritable(path, error) from error


def _check(path: Path, overwrite: bool, suffixes: Collection[str]) -> None:
    if path.is_dir():
        raise InputError(f'"{path}" is a folder. Give a file name that ends in {", ".join(suffixes)}.')
    if path.suffix.lower() not in suffixes:
        raise InputError(f'Cannot tell what to write to "{path}". End its name in {", ".join(suffixes)}.')
    folder = path.resolve().parent
    if not folder.is_dir():
        raise InputError(f'There is no folder "{path.parent}" to write "{path.name}" in. Create it first.')
    _check_free(path, overwrite)
    if path.exists() and not (path.is_file() and os.access(path, os.W_OK)):
        raise InputError(f'"{path}" is read-only, or not an ordinary file. Choose another name.')
    tempfile.TemporaryFile(dir=folder).close()


def _check_free(path: Path, overwrite: bool) -> None:
    if not path.exists():
        return
    if not overwrite:
        raise InputError(f'"{path}" already exists. Choose another name, or pass --overwrite (overwrite=True).')
    # SQLite would play an old log into the new file, and so corrupt it.
    if any(Path(f"{path.resolve()}{log}").exists() for log in ("-wal", "-journal")):
        raise InputError(f'"{path}" is open in another program, such as QGIS. Close it there, or choose another name.')


def _unwritable(path: Path, error: OSError) -> InputError:
    return InputError(f'Cannot write "{path}": {error.strerror or error}. Choose another name or folder.')
