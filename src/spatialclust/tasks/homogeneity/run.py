"""homogeneity(): from series or a table of L-moments to each region's H1 and each site's discordancy."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from spatialclust.arrays import Ints
from spatialclust.calls import Call
from spatialclust.clustering.inputs import whole_number
from spatialclust.contract.run import Run
from spatialclust.errors import InputError, check_choice, counted
from spatialclust.nodes.columns import find_column, matching
from spatialclust.nodes.coordinates import names_coordinates
from spatialclust.nodes.ids import find_id
from spatialclust.nodes.model import Nodes
from spatialclust.nodes.tables import read_sheet
from spatialclust.notes import as_notes
from spatialclust.regions.clusters import Clusters
from spatialclust.regions.faces import grouped
from spatialclust.tasks.homogeneity.measures import VERDICTS, critical_discordancy, discordancy, heterogeneity
from spatialclust.tasks.homogeneity.outcome import Homogeneity
from spatialclust.tasks.homogeneity.records import ANNUAL, RATIOS, from_series, from_table
from spatialclust.tasks.inputs import nodes_of
from spatialclust.work import in_parallel


def homogeneity(
    data: Any,
    *,
    by: str | None = None,
    annual: str | None = None,
    seed: int = 0,
    series: Any = None,
    x: str | None = None,
    y: str | None = None,
    crs: Any = None,
    id: str | None = None,
    layer: str | int | None = None,
    join: Any = None,
    encoding: str | None = None,
) -> Homogeneity:
    """Test whether each region's sites share one frequency distribution (Hosking and Wallis 1997).

    H1 compares the spread of the sites' L-CV with that of 500 simulated homogeneous regions: under 1 is homogeneous,
    and 2 or more is not. The cost is that of sorting all the records 500 times.

    Parameters
    ----------
    data : Clustering, Nodes, path or DataFrame
        Sites with series, or a table with the record length `n` and the L-moment ratios `t`, `t_3` and `t_4`.
    by : str, optional
        The column of regions. By default a result's clusters, or a column `cluster` or `region`, or else one region.
    annual : {"max", "min", "mean", "none"}, optional
        What each calendar year of a monthly or daily series is reduced to: by default its maximum.
    seed : int
        For the simulation.
    series, x, y, crs, id, layer, join, encoding
        As for `read_nodes`.

    Returns
    -------
    Homogeneity

    Examples
    --------
    >>> table = pd.DataFrame({"n": 40, "t": [0.1, 0.2, 0.3], "t_3": 0.1, "t_4": 0.15})
    >>> homogeneity(table).regions["verdict"].tolist()
    ['heterogeneous']
    """
    call = Call.of(homogeneity, locals())
    read_options = {
        "x": x,
        "y": y,
        "crs": crs,
        "id": id,
        "layer": layer,
        "join": join,
        "encoding": encoding,
        "series": series,
    }
    seed = whole_number(seed, "seed", 0)
    nodes = _read(data.nodes if isinstance(data, Clusters) else data, read_options)
    notes: list[str] = [] if isinstance(data, Clusters) else list(as_notes(nodes.notes, without="distances"))
    if nodes.series is not None:
        check_choice("annual", annual or "max", ANNUAL)
        sites = from_series(nodes.series, annual or "max", notes)
    elif annual is None:
        sites = from_table(nodes)
    else:
        raise InputError("There are no series, so annual does not apply. Leave it out.")
    sites.insert(0, "region", _regions(data, nodes, by, notes))
    codes, names = pd.factorize(sites["region"], sort=True)
    codes[sites.isna().any(axis=1)] = -1
    if left_out := int(np.count_nonzero(codes < 0)):
        notes.append(
            f"Left {counted(left_out, 'site')} out of the homogeneity tests, such as {nodes.describe(codes.argmin())}: "
            "a site needs a region, and five or more values that vary and are mostly positive."
        )
    return Homogeneity(nodes, *_test(sites, grouped(codes, len(names)), names, seed), Run(call, notes, {"seed": seed}))


def _read(data: Any, options: dict[str, Any]) -> Nodes:
    """The tests need no coordinates, so a table may lack them."""
    if not isinstance(data, pd.DataFrame | str | Path):
        return nodes_of(data, options)
    options = {name: value for name, value in options.items() if value is not None}
    sheet = read_sheet(data, options.get("layer"), options.get("encoding"))
    if sheet.geometry is not None or names_coordinates(list(sheet.table.columns)) or options.keys() & {"x", "y"}:
        return nodes_of(data, {"variables": [], **options})
    table, n = sheet.table, len(sheet.table)
    ids = find_column(table, options.pop("id")) if "id" in options else find_id(table)
    nowhere = Nodes(table, np.full((n, 2), np.nan), np.empty((n, 0)), (), id_column=ids, notes=sheet.notes)
    return nodes_of(replace(nowhere, decimal_marks=sheet.marks), {**options, "layer": None, "encoding": None})


def _regions(data: Any, nodes: Nodes, by: str | None, notes: list[str]) -> Any:
    if by is None and isinstance(data, Clusters):
        return pd.arrays.IntegerArray(data.labels.astype(np.int64), data.labels < 0)
    if by is None:
        by = next((name for name in ("cluster", "region") if matching(list(nodes.table.columns), name)), None)
        if by is not None:
            notes.append(f'Took the regions from the column "{by}".')
    return "all" if by is None else nodes.table[find_column(nodes.table, by)].convert_dtypes().array


def _test(sites: pd.DataFrame, members: list[Ints], names: pd.Index, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    lengths, ratios = sites["n"].fillna(0).to_numpy(dtype=np.int64), sites[RATIOS].to_numpy()
    distances, limits = np.full((2, len(sites)), np.nan)
    means = np.full((len(members), 3), np.nan)
    for region, rows in enumerate(members):
        distances[rows], limits[rows] = discordancy(ratios[rows]), critical_discordancy(len(rows))
        means[region] = np.average(ratios[rows], axis=0, weights=lengths[rows]) if len(rows) else np.nan
    h1 = in_parallel("Testing homogeneity", lambda rows: heterogeneity(lengths[rows], ratios[rows], seed), members)
    verdicts = pd.cut(np.array(h1), [-np.inf, 1, 2, np.inf], right=False, labels=VERDICTS).astype("str")
    regions = pd.DataFrame({"region": names, "sites": [len(rows) for rows in members]})
    regions[RATIOS], regions["H1"], regions["verdict"] = means, h1, verdicts
    return sites.assign(discordancy=distances, discordant=distances > limits), regions
