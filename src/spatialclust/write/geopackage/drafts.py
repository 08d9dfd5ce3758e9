"""The draft that a GeoPackage's layers are written in, and how it becomes the file in one step."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from spatialclust.errors import InputError
from spatialclust.write.files import drafting, replacing
from spatialclust.write.gdal import plain_path

_PATIENCE = 5.0  # seconds to wait for another program's lock
_PAGES = 10_000  # copied at a time; Ctrl-C gets its turn between them


def is_database(path: Path) -> bool:
    """Whether there is a file, and it is SQLite's, even if damaged."""
    if not path.exists():
        return False
    try:
        with closing(sqlite3.connect(path.absolute(), timeout=0)) as database:
            return bool(database.execute("PRAGMA page_count").fetchone()[0])
    except sqlite3.Error as error:
        return error.sqlite_errorcode != sqlite3.SQLITE_NOTADB


@contextmanager
def creating(path: Path, overwrite: bool) -> Iterator[Path]:
    """Yield a free path, for a file that then takes this one's place."""
    with replacing(path, overwrite) as draft, plain_path(draft) as plain:
        yield plain


@contextmanager
def editing(path: Path, overwrite: bool) -> Iterator[Path]:
    """Yield a copy of a database, and then copy it back in one transaction.

    SQLite does the copying, and so honours the locks and the log of any program, such as QGIS, that has it open.
    """

    def stop_if_locked(status: int, *_: int) -> None:
        if status in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
            raise InputError(
                f'Another program, such as QGIS, has locked "{path}". Finish or close it there, and rerun.'
            )

    with (
        drafting(path, overwrite) as draft,
        plain_path(draft) as plain,
        _connected(path.absolute()) as original,
    ):
        version = original.execute("PRAGMA data_version").fetchone()
        with _connected(plain) as copy:
            original.backup(copy, pages=_PAGES, progress=stop_if_locked)
        yield plain
        if original.execute("PRAGMA data_version").fetchone() != version:
            raise InputError(f'Another program changed "{path}" while the results were being added. Run again.')
        with _connected(plain) as copy:
            copy.backup(original, pages=_PAGES, progress=stop_if_locked)
        plain.unlink()


@contextmanager
def opened(draft: Path) -> Iterator[sqlite3.Connection]:
    """One transaction. A draft that fails is thrown away, so it needs no journal."""
    with _connected(draft) as database:
        database.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN")
        yield database
        database.commit()


@contextmanager
def _connected(path: Path) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(path, timeout=_PATIENCE, isolation_level=None)) as database:
            yield database
    except sqlite3.Error as error:
        raise OSError(str(error)) from error
