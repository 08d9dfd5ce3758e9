"""The contract: what every result has, and what any new task gets for keeping it."""

import hashlib
import html
import inspect
import json
import pickle
from dataclasses import dataclass
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import pyogrio
import pytest

import spatialclust as sc
from spatialclust.calls import Call
from spatialclust.cli.outputs import Outputs
from spatialclust.contract.features import node_layer
from spatialclust.contract.layers import Style
from spatialclust.contract.model import Finding, Plot, Table, Verdict
from spatialclust.contract.run import Run
from spatialclust.notes import Note
from spatialclust.write.record import as_json

DATA = Path(__file__).parents[1] / "data"
NETWORK, MONTHLY = DATA / "wight_network.csv", DATA / "wight_monthly.csv"
PUBLIC_HOMES = ("spatialclust.result", "spatialclust.clustering", "spatialclust.tasks")
QUICK = sc.Ward("direct")


@dataclass(frozen=True, eq=False, repr=False)
class Wettest(sc.Result):
    """A toy task."""

    nodes: sc.Nodes
    wet: np.ndarray
    run: Run

    @property
    def finding(self):
        return Finding("Some gauges are <wet>.", [], [Verdict("That is few.", False)], {"n_wet": self.wet.sum()})

    @property
    def tables(self):
        return {"wet": Table("The wet gauges", self.nodes.table[self.wet][["id", "rain"]])}

    @property
    def layers(self):
        style = Style("state", {"wet": "#0072b2", "dry": "#e69f00"})
        return {"nodes": node_layer(self.nodes, {"state": np.where(self.wet, "wet", "dry")}, style)}

    @property
    def plots(self):
        return {"rain": Plot(lambda ax: ax.hist(self.nodes.numbers("rain")), "How much it rains.")}


def wettest(data, *, above=0):
    call = Call.of(wettest, locals())
    nodes = sc.read_nodes(data, crs=27700)
    return Wettest(nodes, nodes.numbers("rain") > above, Run(call, [Note("it is a toy.", "warning")]))


def test_a_toy_task_gets_the_terminal_json_a_geopackage_and_a_report(gauges, tmp_path, capsys):
    toy, wet = wettest(gauges, above=890), gauges["id"][gauges["rain"] > 890].tolist()
    Outputs(output=tmp_path / "toy.gpkg", report=tmp_path / "toy.html").present(toy)
    printed, page = capsys.readouterr(), (tmp_path / "toy.html").read_text(encoding="utf-8")
    for text in (printed.out + printed.err, page, toy._repr_html_()):
        assert all(words in text for words in ["Some gauges are", "That is few.", "it is a toy.", *wet])
    assert all(
        words in page for words in ("&lt;wet&gt;", "How much it rains.", "wettest(data, above=890)", 'explore("')
    )
    Outputs(json=True).present(toy)
    found = json.loads(capsys.readouterr().out)
    assert (found["n_wet"], [row["id"] for row in found["wet"]]) == (len(wet), wet)
    assert found["warnings"] == ["Warning: it is a toy."]
    layers = {name: pyogrio.read_dataframe(tmp_path / "toy.gpkg", layer=name) for name in ("nodes", "wet", "run")}
    assert layers["nodes"].query("state == 'wet'")["id"].tolist() == layers["wet"]["id"].tolist() == wet
    assert dict(layers["run"].to_numpy())["finding"] == toy.finding


def with_own_graph(table):
    nodes = sc.read_nodes(table, variables=["rain", "snow"], log=["snow"], weights={"snow": 3}, crs=27700)
    return sc.cluster(nodes, 3, graph=sc.delaunay_graph(nodes, max_edge="12 km", islands="link"), method=QUICK)


def with_one_table_twice(table):
    result = sc.cluster(table, 3, variables=table.columns[3:5], graph=sc.delaunay_graph(table), method=QUICK)
    assert list(result.run.call.data) == ["data"]
    return result


def with_a_changed_copy(table):
    return sc.cluster(sc.read_nodes(table).take(np.arange(30)), 3, method=QUICK)


CALLS = {
    "own graph": with_own_graph,
    "one table twice": with_one_table_twice,
    "changed nodes": with_a_changed_copy,
    "array": lambda table: sc.cluster(np.arange(6.0), 2, graph=sc.Graph.from_edges(6, [(i, i + 1) for i in range(5)])),
    "auto": lambda table: sc.cluster(table, "auto", variables=["rain"], method=QUICK),
    "max": lambda table: sc.cluster(table, "max", bounds=sc.Bounds(min_size=np.int64(12)), seed=3),
    "cut and checked": lambda table: sc.cluster(table, 5, method=QUICK).cut(3).checked(stability=True, groups="id"),
    "sites": lambda table: sc.select_sites(NETWORK, 5, series=MONTHLY, keep=["SIM0003"]),
    "fewer sites": lambda table: sc.select_sites(table, 6).cut(4),
    "homogeneity": lambda table: sc.homogeneity(NETWORK, series=MONTHLY, annual="mean", seed=2),
    "additions": lambda table: sc.add_sites(NETWORK, 2, series=MONTHLY),
    "frequency": lambda table: sc.frequency(NETWORK, series=MONTHLY, return_periods=[10]),
    "interpolation": lambda table: sc.interpolate(table, "rain", cell="10 km", crs=27700, k=1),
    "assignment": lambda table: sc.assign(sc.cluster(table, 3, method=QUICK), [(420_000, 120_000), (0, 0)]),
    "comparison": lambda table: sc.compare(table, range(2, 5), methods=[QUICK, "skater"]),
}


@pytest.mark.parametrize("name", CALLS)
def test_the_recorded_call_gives_the_same_result(gauges, name):
    result = CALLS[name](gauges)
    exec(str(result.run.call), names := result.run.call.data)
    again = names["result"]
    assert type(again) is type(result)
    assert as_json(again) == as_json(result)
    if result.layers:
        pd.testing.assert_frame_equal(again.to_geodataframe(), result.to_geodataframe())


@pytest.mark.parametrize("name", ["own graph", "comparison", "additions"])
def test_pickling_keeps_the_record(gauges, name):
    result = CALLS[name](gauges)
    assert as_json(pickle.loads(pickle.dumps(result))) == as_json(result)


@pytest.mark.parametrize("name", ["fewer sites", "homogeneity", "interpolation", "assignment", "comparison"])
def test_each_task_s_own_finding_reaches_its_files(gauges, tmp_path, name):
    result = CALLS[name](gauges)
    result.to_file(tmp_path / "out.gpkg")
    result.to_file(tmp_path / "out.html")
    assert set(pyogrio.list_layers(tmp_path / "out.gpkg")[:, 0]) >= {*result.layers, *result.tables, "run"}
    assert dict(pyogrio.read_dataframe(tmp_path / "out.gpkg", layer="run").to_numpy())["finding"] == result.finding
    assert html.escape(result.finding.headline) in (tmp_path / "out.html").read_text(encoding="utf-8")


def test_every_input_is_hashed_as_it_was_when_read(tmp_path):
    table = pd.read_csv(NETWORK).iloc[:, :4]
    gpd.GeoDataFrame(table, geometry=gpd.points_from_xy(table["easting"], table["northing"]), crs=27700).to_file(
        shapefile := tmp_path / "in.shp"
    )
    expected = {path: hashlib.sha256(path.read_bytes()).hexdigest() for path in [*tmp_path.iterdir(), MONTHLY]}
    result = sc.cluster(sc.read_nodes(shapefile, series=MONTHLY), 3, method=QUICK)
    shapefile.with_suffix(".dbf").write_text("changed")
    assert result.run.call.inputs == expected
    assert len(expected) == 6


def test_a_table_s_hash_follows_its_values_and_not_later_edits(gauges):
    table = gauges.copy()
    first = sc.cluster(table, 2, method=QUICK)
    table.loc[0, "rain"] += 1
    edited, same = (sc.cluster(each, 2, method=QUICK).run.inputs for each in (table, gauges))
    assert first.run.inputs == same != edited


@pytest.mark.parametrize("index", [pd.RangeIndex(60, 0, -1), pd.Index([f"g{i}" for i in range(60)], name="gauge")])
def test_a_geodataframe_comes_back_on_its_own_index(gauges, index):
    points = gpd.points_from_xy(gauges["x"].fillna(4e5), gauges["y"].fillna(1e5))
    given = gpd.GeoDataFrame(gauges[["rain", "snow"]], geometry=points, crs=27700).set_axis(index)
    result = sc.cluster(given, 3, variables=["rain"], method=QUICK)
    back = result.to_geodataframe()
    assert [variable.name for variable in result.nodes.variables] == ["rain"]
    assert list(back) == ["rain", "snow", "cluster", "representative", "represented_by", "geometry"]
    pd.testing.assert_frame_equal(back[given.columns], given)
    assert (back["cluster"].tolist(), back.crs) == (result.labels.tolist(), given.crs)
    assert len(result.to_geodataframe("regions")) == 3


def test_a_test_s_verdict_and_a_warning_stand_in_the_report(gauges, tmp_path):
    noise = sc.cluster(gauges, 3, variables=["slope"], method=QUICK).checked(significance=True)
    noise.to_file(tmp_path / "out.html")
    (verdict,), (warning,) = noise.finding.verdicts, noise.run.warnings
    top = (tmp_path / "out.html").read_text(encoding="utf-8").partition('id="map"')[0]
    assert not verdict.passed
    assert verdict.text in top
    assert warning in top


def public_calls():
    for name in sc.__all__:
        value = getattr(sc, name)
        if inspect.isfunction(value):
            yield name, value
        elif issubclass(value, sc.Result):
            methods = inspect.getmembers(value, inspect.isfunction)
            ours = [(key, method) for key, method in methods if method.__module__.startswith(PUBLIC_HOMES)]
            yield from ((f"{name}.{key}", method) for key, method in ours if not key.startswith("_"))


def test_public_calls_show_their_options_and_document_them():
    faults = []
    for name, function in public_calls():
        parameters, text = inspect.signature(function).parameters, inspect.getdoc(function) or ""
        needed = ["Parameters\n", "Returns\n", ">>>"] if parameters.keys() - {"self"} else ["Returns\n", ">>>"]
        faults += [f"{name} lacks {part.strip()}" for part in needed if part not in text]
        faults += [f"{name} hides **{key}" for key, each in parameters.items() if each.kind is each.VAR_KEYWORD]
    assert not faults, "\n".join(faults)


def test_options_are_checked_whatever_their_spelling_or_place(gauges):
    assert sc.select_sites(gauges, 4, method="KMedoids").settings == sc.select_sites(gauges, 4).settings
    with pytest.raises(TypeError, match="select_sites"):
        sc.select_sites(gauges, 4, bounds=sc.Bounds(min_size=2))
    with pytest.raises(sc.InputError, match="do not apply"):
        sc.compare(gauges, 3, methods=["ward", "riffle"], scale="z")
    with pytest.raises(sc.InputError, match="already read"):
        sc.cluster(sc.read_nodes(gauges), 3, variables=["rain"])
