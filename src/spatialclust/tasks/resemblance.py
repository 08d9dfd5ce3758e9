"""How ungauged points compare with the gauges of the regions that they lie in."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial import KDTree
from scipy.special import stdtrit

from spatialclust.arrays import Bools, Floats, Ints, grouped
from spatialclust.distance.embedding import category_corners
from spatialclust.errors import listed
from spatialclust.nodes.columns import as_text, find_column, matching
from spatialclust.nodes.model import Nodes, Variable
from spatialclust.nodes.read import read_nodes
from spatialclust.regions.summary import OWN_COLUMNS
from spatialclust.sources.vector import gdal_path
from spatialclust.write.files import Target
from spatialclust.write.geopackage import find_result

_MOST_SIMILAR = 3
_FALSE_ALARMS = 0.01  # the share of a region's own kind of points that are flagged, over all the variables
_BORROWED = 3  # values' worth of the other regions' spread, which steadies a small region's


def read_gauges(source: Target, regions: pd.DataFrame, points: Nodes) -> tuple[Nodes, Ints] | None:
    """A GeoPackage's nodes, with those of its variables that the points have, and their clusters. None if no such."""
    from pyogrio import read_info

    path, stored = find_result(source)
    if (layer := stored.name_of("nodes")) is None:
        return None
    settings = json.loads(stored.run["settings"])
    names = [name for name in regions.columns.drop([*OWN_COLUMNS, "geometry"], errors="ignore") if _has(points, name)]
    fields = read_info(gdal_path(path), layer=layer)["fields"]
    names = [name for name in names if name in fields]
    if not names or settings["metric"] == "correlation":
        return None
    options: dict[str, Any] = {
        option: [name for name in settings.get(option, []) if name in names] for option in ("log", "categories")
    }
    weights = {name: weight for name, weight in settings.get("weights", {}).items() if name in names}
    gauges = read_nodes(path, layer=layer, id=settings.get("id"), variables=names, weights=weights, **options)
    return gauges, gauges.table["cluster"].fillna(-1).to_numpy(dtype=np.intp)


def compared(gauges: Nodes, clusters: Ints, points: Nodes, labels: Ints) -> tuple[pd.DataFrame, list[str]]:
    """Each point's `unlike`, `unlike_in` and `similar`, if it has any of the variables, and a sentence on those."""
    shared = [place for place, each in enumerate(gauges.variables) if each.weight and _has(points, each.name)]
    if not shared or gauges.compares_series:
        return pd.DataFrame(), []
    variables = [gauges.variables[place] for place in shared]
    pairs = [_on_one_scale(gauges, place, points) for place in shared]
    known, new = (np.column_stack(side) for side in zip(*pairs, strict=True))
    unlike, similar = _resemblance(known, clusters, new, labels, variables)
    names = np.array([variable.name for variable in variables])
    table = pd.DataFrame({"unlike": pd.array(unlike.any(axis=1), dtype="boolean")})
    rows = np.flatnonzero(table["unlike"])
    table["unlike_in"] = pd.Series([", ".join(names[unlike[row]]) for row in rows], rows, dtype="str")
    ids = [gauges.ids.reindex(column).reset_index(drop=True) for column in similar.T]
    table["similar"] = ids[0].str.cat([(", " + more).fillna("") for more in ids[1:]])
    table["unlike"] = table["unlike"].mask(similar[:, 0] < 0)
    return table, [f"Compared with the regions' sites by {listed(names, 40)}."]


def _has(points: Nodes, name: str) -> bool:
    return any(points.table[column].notna().any() for column in matching(list(points.table.columns), name))


def _on_one_scale(gauges: Nodes, place: int, points: Nodes) -> tuple[Floats, Floats]:
    """One variable at the gauges and at the points: numbers, their logarithms, or codes for its words."""
    variable, known = gauges.variables[place], gauges.values[:, place]
    cells = points.table[find_column(points.table, variable.name)]
    if variable.kind != "number":
        words = pd.concat([as_text(gauges.table[variable.name]), as_text(cells)]).str.strip().str.lower()
        codes = pd.factorize(words.replace({"true": "1", "yes": "1", "false": "0", "no": "0", "": None}), sort=True)[0]
        known, new = np.split(np.where(codes < 0, np.nan, codes), [len(gauges)])
        return known, new
    new = points.numbers(variable.name)
    if not variable.log:
        return known, new
    shift = float((known == 0).any())
    return np.log(known + shift), np.log(np.maximum(new + shift, np.finfo(np.float64).tiny))


def _resemblance(
    gauges: Floats, clusters: Ints, points: Floats, labels: Ints, variables: Sequence[Variable]
) -> tuple[Bools, Ints]:
    """In which variables each point is unlike its region, and the rows of the most similar gauges there, or -1."""
    k = int(max(clusters.max(), labels.max(initial=0))) + 1
    unlike, similar = np.zeros(points.shape, dtype=np.bool_), np.full((len(points), _MOST_SIMILAR), -1)
    table = pd.DataFrame(gauges[clusters >= 0])
    usual = table.groupby(clusters[clusters >= 0]).var().mean().fillna(table.var()).fillna(0).to_numpy()
    axes, owners = _axes(np.vstack([gauges, points]), len(gauges), variables)
    for members, rows in zip(grouped(clusters, k), grouped(labels, k), strict=True):
        if not len(members) or not len(rows):
            continue
        for column, variable in enumerate(variables):
            known, new = gauges[members, column], points[rows, column]
            known = known[~np.isnan(known)]
            if len(known) and variable.kind == "number":
                unlike[rows, column] = _far_out(known, new, usual[column], _FALSE_ALARMS / len(variables))
            elif len(known):
                unlike[rows, column] = _unheard_of(known, new)
        around = pd.DataFrame(axes[members])
        around = around.fillna(around.mean()).fillna(0).to_numpy()
        patterns, pattern_of = np.unique(~np.isnan(points[rows]), axis=0, return_inverse=True)
        for number in np.flatnonzero(patterns.any(axis=1)):
            alike, used, count = rows[pattern_of == number], patterns[number][owners], min(_MOST_SIMILAR, len(members))
            found = KDTree(around[:, used]).query(axes[len(gauges) + alike][:, used], range(1, count + 1))[1]
            similar[alike, :count] = members[found]
    return unlike, similar


def _far_out(known: Floats, new: Floats, usual_variance: float, chance: float) -> Bools:
    """Outside the region's range, and outside Student's interval for one more value."""
    freedom = len(known) - 1 + _BORROWED
    variance = (len(known) * known.var() + _BORROWED * usual_variance) / freedom
    reach = stdtrit(freedom, 1 - chance / 2) * np.sqrt(variance * (1 + 1 / len(known)))
    return np.asarray((new < min(known.min(), known.mean() - reach)) | (new > max(known.max(), known.mean() + reach)))


def _unheard_of(known: Floats, new: Floats) -> Bools:
    """A category that the region lacks, if its gauges are enough for a new one to be a surprise (Good and Turing)."""
    levels, counts = np.unique(known, return_counts=True)
    surprising = (np.count_nonzero(counts == 1) + 1) / (len(known) + 1) <= 0.05
    return np.asarray(~np.isin(new, levels) & ~np.isnan(new) & surprising)


def _axes(values: Floats, n_gauges: int, variables: Sequence[Variable]) -> tuple[Floats, Ints]:
    """Coordinates in the gauges' weighted standard deviations, and the variable that each axis belongs to."""
    parts = []
    for column, variable in zip(values.T, variables, strict=True):
        part = pd.DataFrame(category_corners(column) if variable.kind != "number" else column)
        spread = np.sqrt(part[:n_gauges].var().sum()) or 1.0
        parts.append(((part - part[:n_gauges].mean().fillna(0)) * np.sqrt(variable.weight) / spread).to_numpy())
    return np.hstack(parts), np.repeat(np.arange(len(parts)), [part.shape[1] for part in parts])
