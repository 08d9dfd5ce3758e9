import json
import shutil
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import geopandas as gpd
import pandas as pd
import pytest

import spatialclust as sc
from benchmarks.harness import field, table_of
from spatialclust.cli.cluster import Files
from spatialclust.distance.metrics import METRICS
from spatialclust.distance.scaling import SCALES
from spatialclust.methods.names import METHODS

DATA = Path(__file__).parents[2] / "data"


@pytest.fixture(autouse=True)
def examples(tmp_path):
    shutil.copytree(DATA, tmp_path, dirs_exist_ok=True)


def test_the_demo_writes_its_files_and_spares_them_the_second_time(run):
    assert "5,906 points form 9 connected clusters" in run("demo here").stdout
    assert {path.name for path in Path("here").iterdir()} == {"gauges.csv", "regions.gpkg", "map.png", "report.html"}
    assert "--overwrite" in run("demo here", code=2).stderr


def test_the_command_gives_python_s_clusters(run):
    options = "-k 4 --method kmedoids --max-hops 5 --no-trim --scale rank --seed 3"
    printed = json.loads(run(f"cluster classic.csv {options} -o out.gpkg --plot method=steps.png --json").stdout)
    graph = sc.delaunay_graph("classic.csv", trim=False)
    result = sc.cluster("classic.csv", 4, graph=graph, method=sc.KMedoids(max_hops=5), scale="rank", seed=3)
    assert gpd.read_file("out.gpkg", layer="nodes")["cluster"].tolist() == result.labels.tolist()
    assert (printed["explained"], printed["variables"]) == (result.explained, ["a", "b"])
    assert Path("steps.png").read_bytes().startswith(b"\x89PNG")


def test_checks_are_printed_and_written(run):
    pd.read_csv("classic.csv").eval("east = x > 2500").to_csv("in.csv", index=False)
    printed = run("cluster in.csv -k 3 --method ward --significance --stability --groups east -o out.csv").stdout
    assert "p = " in printed
    assert "adjusted Rand index" in printed
    assert pd.read_csv("out.csv")["stability"].between(0, 1).all()


@pytest.mark.parametrize("coast", ["--max-edge 3km", "--land wight_coast.geojson"])
def test_the_island_parts_from_the_mainland(run, coast):
    assert json.loads(run(f"graph wight_gauges.csv --crs 27700 {coast} --json").stdout)["n_parts"] == 2


def test_min_angle_removes_slivers(run):
    printed = json.loads(run("graph wight_gauges.csv --no-trim --min-angle 5 --json").stdout)
    assert printed["n_parts"] == 1
    assert 0 < printed["dropped"]["min_angle"] < printed["n_edges"] / 20


def test_compare_writes_a_row_for_each_method_and_k(run):
    run("compare classic.csv -k 2-4,7 --methods ward,skater -o table.csv --plot elbow.svg")
    assert pd.read_csv("table.csv")["k"].tolist() == [2, 3, 4, 7] * 2


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("classic.csv -k 3 --max-hops 5", "--method ward or kmedoids"),
        ("classic.csv -k 3 --method ward --smoothness 2", "--method refined"),
        ("classic.csv -k three", "whole number"),
        ("classic.csv -k 3 -o classic.csv", "already exists"),
        ("classic.csv -k 3 -o out.xyz", ".gpkg"),
        ("classic.csv -k 3 --vars c", 'no column "c"'),
        ("classic.csv -k 3 --plot dendrogram=tree.png", "builds no tree"),
        ("classic.csv -k 3 --min-size 11", "Use k of 1 to 2"),
        ("absent.csv -k 3", "no file"),
        ("empty.csv -k 3", "is empty"),
        ("bare.csv -k 1", "no variables"),
    ],
)
def test_bad_input_is_one_error_and_exit_2(run, line, cause):
    Path("empty.csv").touch()
    Path("bare.csv").write_text("x,y\n1,2\n")
    result = run(f"cluster {line}", code=2)
    assert cause in result.stderr
    assert not result.stdout


def test_names_are_shown_as_typed(run):
    Path("in.csv").write_text("id,x,y,[bold]rain\n[red],0,0,1\n\x1b[2J,1,0,9\n")
    printed = run("cluster in.csv -k 2").stdout
    assert all(text in printed for text in ("[red]", "[bold]rain", r"\x1b[2J"))


def test_help_loads_no_heavy_library():
    code = "import sys, spatialclust.cli.app; print({'numpy', 'pandas', 'numba', 'matplotlib'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_ctrl_c_stops_long_work_and_leaves_no_file(tmp_path):
    table_of(*field(2_000)).to_csv(tmp_path / "in.csv", index=False)
    call = [sys.executable, "-m", "spatialclust", "cluster", "in.csv", "-k", "9", "--effort", "1000", "-o", "out.gpkg"]
    before = set(tmp_path.iterdir())
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a shell's background job inherits it ignored
    with subprocess.Popen(call, cwd=tmp_path, stderr=subprocess.PIPE, text=True, preexec_fn=heed) as process:
        assert any("Refining" in line for line in process.stderr)
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode == 130
    assert set(tmp_path.iterdir()) == before


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("stations/us_rain_normals.csv", "--series {}/stations/us_rain_monthly.csv"),
        ("stations/us_summer_maxima.csv", ""),
        ("stations/world_temperature.csv", ""),
        ("stations/camels_us.csv", ""),
        ("stations/camels_topo.txt", ""),
        ("stations/gb_river_gauges.csv", ""),
        ("stations/hysets_river_gauges.csv", ""),
        ("stations/meuse.csv", "--crs 28992"),
        ("stations/jura.csv", "--x Xloc --y Yloc"),
        ("stations/bangladesh_wells.csv", "--vars As,Fe"),
        ("stations/isle_of_wight_postcodes.csv", ""),
        ("stations/solent_places.csv", ""),
        ("large/california_housing.csv", ""),
        ("large/walker_lake.csv", ""),
        ("guerry/Guerry.shp", ""),
    ],
)
def test_public_tables_run_as_they_are(run, public_data, name, options):
    printed = json.loads(
        run(f"cluster {public_data / name} -k 6 {options.format(public_data)} -o out.csv --json").stdout
    )
    written = pd.read_csv("out.csv", low_memory=False)
    assert len(written) == printed["n_nodes"]
    assert written["cluster"].nunique() == 6


def test_the_help_lists_every_plot_and_method(run, result):
    assert set(Files.kinds) == set(result.plots)
    assert all(name in run("cluster --help").stdout for name in [*METHODS, *METRICS, *SCALES])
