"""Which of a GeoPackage's layers are results of ours, where a new result goes, and taking an old one out.

A result's layers share an ending: none, or "_2", "_3" and so on where the plain names are taken. Each is marked as ours
in its description, so a layer that the user renames, or puts in its place, is the user's.
"""

import re
import sqlite3
from collections.abc import Collection
from dataclasses import dataclass
from itertools import count

from spatialclust.write.styles import QML_START

# The first release marked nothing. Its layers are known by their names and these columns.
_UNMARKED = {
    "run": {"key", "value"},
    "nodes": {"cluster", "representative", "represented_by"},
    "regions": {"cluster", "size", "representative"},
    "edges": {"source", "target", "status", "border"},
    "kept": {"cluster"},
    "skill": {"k"},
    "homogeneity": {"H1"},
}
_REGISTERS = ("gpkg_extensions", "gpkg_data_columns", "gpkg_metadata_reference", "gpkg_ogr_contents")


@dataclass(frozen=True)
class Stored:
    """A result in a GeoPackage: the ending of its layers' names, those names, and its `run` table."""

    ending: str
    layers: frozenset[str]
    run: dict[str, str]

    def name_of(self, layer: str) -> str | None:
        """What one of its layers is called in the file, if it is there."""
        return layer + self.ending if layer + self.ending in self.layers else None


def mark(layer: str, ending: str) -> str:
    """The description of one of our layers."""
    return f'"{layer}{ending}" is a result of spatialclust. The table "run{ending}" says how it was made.'


def quoted(name: str) -> str:
    """A name as SQL takes it."""
    return '"' + name.replace('"', '""') + '"'


def columns_of(database: sqlite3.Connection, table: str) -> list[str]:
    """The names of a table's columns. There are none if there is no such table."""
    return [name for (name,) in database.execute("SELECT name FROM pragma_table_info(?)", [table])]


def stored_results(database: sqlite3.Connection) -> list[Stored]:
    """Our results, the latest first."""
    described = dict(database.execute("SELECT table_name, description FROM gpkg_contents ORDER BY rowid DESC"))
    found = []
    for table in described:
        if not re.fullmatch(r"run(_\d+)?", table) or not {"key", "value"} <= set(columns_of(database, table)):
            continue
        ending, run = table.removeprefix("run"), dict(database.execute(f"SELECT key, value FROM {table}"))
        if described[table] == mark("run", ending):
            layers = {name for name, text in described.items() if text == mark(name.removesuffix(ending), ending)}
        elif table == "run" and "spatialclust_version" in run:
            layers = {name for name, columns in _UNMARKED.items() if columns <= set(columns_of(database, name))}
        else:
            continue
        found.append(Stored(ending, frozenset(layers), run))
    return found


def latest_with(results: list[Stored], layer: str) -> Stored | None:
    """The result that a file stands for, when no layer is named."""
    return next((result for result in results if result.name_of(layer)), None)


def place_for(database: sqlite3.Connection, layers: Collection[str], kind: str, read: Collection[str]) -> Stored:
    """The result that a new one replaces, or else an empty one with the first ending that is free.

    A result replaces an earlier one of its own kind, or one that is all there is in the file. It never replaces one
    that it read, and never takes a name from a layer that stays.
    """
    names = "SELECT name FROM sqlite_master UNION SELECT identifier FROM gpkg_contents WHERE identifier NOT NULL"
    taken = {name.lower() for (name,) in database.execute(names)}
    listed = {name for (name,) in database.execute("SELECT table_name FROM gpkg_contents")} - {"layer_styles"}
    outdated = [
        result
        for result in stored_results(database)
        if (result.run.get("kind", "Clustering") == kind or listed <= result.layers) and result.layers.isdisjoint(read)
    ]

    def fits(place: Stored) -> bool:
        return (taken - place.layers).isdisjoint((layer + place.ending).lower() for layer in layers)

    free = (Stored(f"_{number}" if number > 1 else "", frozenset(), {}) for number in count(1))
    return next(filter(fits, outdated), None) or next(filter(fits, free))


def remove(database: sqlite3.Connection, layer: str) -> None:
    """Take out a layer with its index and its style. A style that the user saved for it stays, for its successor."""
    geometry = database.execute(
        "SELECT column_name FROM gpkg_geometry_columns WHERE table_name = ?", [layer]
    ).fetchall()
    for table in [layer, *(f"rtree_{layer}_{column}" for (column,) in geometry)]:
        database.execute(f"DROP TABLE IF EXISTS {quoted(table)}")
    for register in (*_REGISTERS, "gpkg_geometry_columns", "gpkg_contents"):
        if columns_of(database, register):
            database.execute(f"DELETE FROM {register} WHERE table_name = ?", [layer])
    if columns_of(database, "layer_styles"):
        ours = "f_table_name = ?1 AND styleName = ?1 AND instr(styleQML, ?2) = 1"
        database.execute(f"DELETE FROM layer_styles WHERE {ours}", [layer, QML_START])
