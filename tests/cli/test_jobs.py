import json
from pathlib import Path

import pandas as pd
import pytest

DATA = Path(__file__).parents[2] / "data"
NETWORK = [DATA / "wight_network.csv", "--series", DATA / "wight_monthly.csv"]


def test_sites_then_assign_and_homogeneity(run):
    ids = pd.read_csv(NETWORK[0], dtype=str).iloc[:, 0]
    options = ["-k", 4, "--keep", ids[3], "-o", "sites.gpkg", "--estimates", "series.csv", "--plot", "skill=skill.svg"]
    found = json.loads(run("sites", *NETWORK, *options, "--json").stdout)
    kept = [row["site"] for row in found["kept"]]
    assert ids[3] in kept
    assert set(pd.read_csv("series.csv")) == {"time", *ids} - set(kept)
    assert Path("skill.svg").exists()
    run("assign", "sites.gpkg", NETWORK[0], "-o", "points.csv")
    assert set(pd.read_csv("points.csv", dtype=str)["represented_by"]) == set(kept)
    tests = json.loads(run("homogeneity", "points.csv", *NETWORK[1:], "--json").stdout)
    assert [row["H1"] for row in tests["regions"]] == pytest.approx([row["H1"] for row in found["kept"]])


def test_sites_in_words(run):
    assert "Random sites" in run("sites", *NETWORK, "-k", 3).stdout


def test_a_review_by_share_budget_and_rank_then_new_sites(run):
    pd.read_csv(NETWORK[0]).assign(cost=lambda table: table["elevation_m"] + 100).to_csv("costs.csv", index=False)
    run("sites", *NETWORK, "-k", "70%", "--rank", "-o", "ranks.csv")
    ranks = pd.read_csv("ranks.csv")
    assert (ranks["rank"] <= 84).equals(ranks["representative"])
    found = json.loads(run("sites", "costs.csv", *NETWORK[1:], "--cost", "cost", "--budget", 2000, "--json").stdout)
    assert 1900 < found["cost_kept"] <= 2000
    run("sites", *NETWORK, "--add", 3, "--candidates", DATA / "wight_gauges.csv", "-o", "new.csv")
    assert pd.read_csv("new.csv")["rank"].tolist() == [1, 2, 3]


def test_frequency_writes_each_sites_quantiles(run):
    run("frequency", *NETWORK, "--return-periods", "10,50", "--water-year", "oct", "-o", "design.csv")
    design = pd.read_csv("design.csv")
    assert len(design) == 120
    assert design.eval("q10 < q50 and q50_lower < q50 < q50_upper").all()


def test_interpolate_at_points_and_on_a_grid(run):
    table = pd.DataFrame([(x, y, x + y) for x in range(6) for y in range(6)], columns=["a", "b", "v"])
    table.to_csv("in.csv", index=False)
    Path("at.csv").write_text("a,b\n1.5,2.5\n")
    job = ["interpolate", "in.csv", "--value", "v", "--x", "a", "--y", "b"]
    assert "global" in run(*job, "--at", "at.csv", "-o", "out.csv").stdout
    assert pd.read_csv("out.csv")["prediction"].tolist() == pytest.approx([4], abs=0.05)
    assert json.loads(run(*job, "--cell", 0.5, "-o", "out.tif", "--json").stdout)["shape"] == [10, 10]
    assert "already exists" in run(*job, "--cell", 0.5, "-o", "out.tif", code=2).stderr
    assert "End its name" in run(*job, "--at", "at.csv", "-o", "points.tif", code=2).stderr
    table.assign(v=table["v"] + 1, h=table["v"]).to_csv("in.csv", index=False)
    found = json.loads(run(*job, "--like", "out.tif", "--log", "--reach", 0.4, "--json").stdout)
    assert (found["shape"], found["transform"]) == ([10, 10], "logarithm")
    assert "has 4 bands" in run(*job, "--cell", 1, "--covariates", "h=out.tif", code=2).stderr
