"""Sites gathered into regions, and each region's tests."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from spatialclust.arrays import Floats, Ints, grouped
from spatialclust.clustering.outcome import Clustering
from spatialclust.errors import InputError, counted
from spatialclust.nodes.columns import as_list, find_column
from spatialclust.nodes.coordinates import names_coordinates
from spatialclust.nodes.ids import find_id
from spatialclust.nodes.join import joined
from spatialclust.nodes.model import Nodes
from spatialclust.nodes.series import add_series, compared_by_series
from spatialclust.nodes.tables import read_sheet
from spatialclust.notes import as_notes
from spatialclust.regions.summary import node_names
from spatialclust.tasks.frequency.measures import FEWEST_SITES, MEASURES, critical_discordancy, discordancy, measures
from spatialclust.tasks.frequency.records import RATIOS, from_records, from_table, moment_columns, yearly
from spatialclust.tasks.inputs import nodes_of
from spatialclust.work import in_parallel

VERDICTS = ("homogeneous", "possibly heterogeneous", "heterogeneous")  # H1 under 1, under 2, and above
FEWEST_TESTED = 3  # sites in a region
NEEDS = "a site needs a region, and five or more years with values that vary and are mostly positive"


@dataclass(frozen=True, eq=False)
class PooledSites:
    """`sites` has each row's region and L-moments, and `members` the usable rows of each of the regions in `names`.

    `records` is sites × years, if there were series.
    """

    nodes: Nodes
    sites: pd.DataFrame
    records: Floats | None
    names: pd.Index
    members: list[Ints]
    notes: tuple[str, ...]

    @classmethod
    def of(
        cls,
        data: Any,
        reading: Mapping[str, Any],
        by: str | None = None,
        annual: str | None = None,
        water_year: int | str | None = None,
        *,
        with_mean: bool = False,
    ) -> PooledSites:
        """Read the sites, and reduce their series to L-moments."""
        nodes = _read(data.nodes if isinstance(data, Clustering) else data, reading)
        notes: list[str] = list(as_notes(nodes.notes, without=["distances"]))
        if nodes.series is not None:
            records = yearly(nodes.series, annual or "max", water_year, notes).to_numpy(dtype=np.float64).T
            sites = from_records(records)
        elif annual is None and water_year is None:
            records, sites = None, from_table(nodes, with_mean)
        else:
            raise InputError(f"There are no series, so {'annual' if annual else 'water_year'} does not apply.")
        sites.insert(0, "region", _regions(data, nodes, by, notes))
        codes, names = pd.factorize(sites["region"], sort=True)
        codes[sites.isna().any(axis=1)] = -1
        if left_out := int(np.count_nonzero(codes < 0)):
            notes.append(
                f"Left {counted(left_out, 'site')} out of the regions' L-moments, such as "
                f"{nodes.describe(codes.argmin())}: {NEEDS}."
            )
        sites.insert(0, "site", node_names(nodes, np.arange(len(nodes))))
        lengths, ratios = sites["n"].fillna(0).to_numpy(dtype=np.int64), sites[RATIOS].to_numpy()
        # In an order of their own, so that the order of the rows cannot change a simulation.
        members = [rows[np.lexsort([*ratios[rows].T, lengths[rows]])] for rows in grouped(codes, len(names))]
        return cls(nodes, sites, records, names, members, tuple(notes))

    def moments(self) -> tuple[Ints, Floats]:
        """Each site's record length, and its three ratios."""
        return self.sites["n"].fillna(0).to_numpy(dtype=np.int64), self.sites[RATIOS].to_numpy()

    def tested(self, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The sites with their discordancy, and the regions with their ratios, measures and verdicts."""
        lengths, ratios = self.moments()
        distances, limits = np.full((2, len(lengths)), np.nan)
        means = np.full((len(self.members), 3), np.nan)
        for region, rows in enumerate(self.members):
            if len(rows):
                distances[rows], limits[rows] = discordancy(ratios[rows]), critical_discordancy(len(rows))
                means[region] = np.average(ratios[rows], axis=0, weights=lengths[rows])

        def measure(rows: Ints) -> Floats:
            enough = len(rows) >= FEWEST_TESTED
            return measures(lengths[rows], ratios[rows], seed) if enough else np.full(len(MEASURES), np.nan)

        regions = pd.DataFrame({"region": self.names, "sites": [len(rows) for rows in self.members]})
        regions[MEASURES] = np.reshape(in_parallel("Testing regions", measure, self.members), (-1, len(MEASURES)))
        verdicts = pd.cut(regions["H1"], [-np.inf, 1, 2, np.inf], right=False, labels=VERDICTS).astype("str")
        # Three or four sites can show that they differ, but are too few to show that they do not.
        regions.insert(3, "verdict", verdicts.where((regions["sites"] >= FEWEST_SITES) | (regions["H1"] >= 2)))
        regions[RATIOS] = means
        return self.sites.assign(discordancy=distances, discordant=distances > limits), regions


def _read(data: Any, reading: Mapping[str, Any]) -> Nodes:
    """No coordinates are needed, so a table may lack them."""
    if not isinstance(data, pd.DataFrame | str | Path):
        return nodes_of(data, reading)
    options = {name: value for name, value in reading.items() if value is not None}
    sheet = read_sheet(data, options.get("layer"), options.get("encoding"))
    if sheet.geometry is not None or names_coordinates(list(sheet.table.columns)) or options.keys() & {"x", "y"}:
        rows_are_sites = "series" not in options and len(moment_columns(sheet.table)) >= len(RATIOS)
        return nodes_of(data, {"variables": [] if rows_are_sites else None, **options})
    if "crs" in options:
        raise InputError("The sites have no coordinates, so crs does not apply. Leave it out.")
    ids = find_column(sheet.table, options["id"]) if "id" in options else find_id(sheet.table)
    others = options.get("join", [])
    for other in others if isinstance(others, list | tuple) else [others]:
        sheet = joined(sheet, ids, other, options.get("encoding"))
    nowhere, no_values = np.full((len(sheet.table), 2), np.nan), np.empty((len(sheet.table), 0))
    nodes = Nodes(sheet.table, nowhere, no_values, (), id_column=ids, notes=sheet.notes, decimal_marks=sheet.marks)
    if "series" not in options:
        return nodes
    nodes, _ = add_series(nodes, options["series"], as_list(options.get("variables")), options.get("encoding"))
    return compared_by_series(nodes)


def _regions(data: Any, nodes: Nodes, by: str | None, notes: list[str]) -> Any:
    if by is None and isinstance(data, Clustering):
        return pd.arrays.IntegerArray(data.labels.astype(np.int64), data.labels < 0)
    if by is None:
        by = next((name for name in ("cluster", "region") if nodes.has_column(name)), None)
        if by is None:
            return "all"
        notes.append(f'Took the regions from the column "{by}".')
    return nodes.table[find_column(nodes.table, by)].convert_dtypes().array
