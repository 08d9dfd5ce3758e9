import numpy as np
import pandas as pd
import pytest

import spatialclust as sc

LINE = {"x": range(6), "y": 0}


def test_the_summary_is_in_original_units(result, gauges):
    groups = gauges[result.labels >= 0].groupby(result.labels[result.labels >= 0])
    assert result.summary["size"].tolist() == groups.size().tolist()
    assert result.summary["rain"].tolist() == pytest.approx(groups["rain"].mean().tolist())
    assert result.summary["representative"].tolist() == gauges["id"][result.representatives].tolist()


def test_categories_gaps_and_a_variable_called_size():
    table = pd.DataFrame({**LINE, "size": [1, None, 2, 90, 91, 95], "soil": ["peat", "clay", "peat", *["sand"] * 3]})
    result = sc.cluster(sc.read_nodes(table, variables=["size", "soil"]), 2, method="ward")
    rows = result.summary.loc[result.labels[[0, 5]], ["size", "size_mean", "soil"]]
    assert rows.to_numpy().tolist() == [[3, 1.5, "peat"], [3, 92, "sand"]]


def test_series_are_summed_up_in_three_columns():
    random = np.random.default_rng(0)
    series = random.normal(50, 5, (40, 2)).repeat(3, axis=1) + random.normal(0, 1, (40, 6))
    table = pd.DataFrame({**LINE, **{f"t{step}": values for step, values in enumerate(series)}})
    result = sc.cluster(sc.read_nodes(table, series=["t*"]), 2, method="ward")
    row, members = result.summary.loc[result.labels[0]], series[:, :3]
    assert list(row.index) == ["cluster", "size", "representative", "mean", "sd", "correlation", "compactness"]
    assert row["mean"] == pytest.approx(members.mean())
    assert row["correlation"] == pytest.approx(np.corrcoef(members.T, members.mean(axis=1))[3, :3].mean())


def test_the_finding_gives_the_counts_and_the_fit():
    result = sc.cluster(pd.DataFrame({**LINE, "rain": [0, 1, 2, 10, 11, 12]}), 2, method="ward")
    assert (
        result.finding.headline
        == "The 6 points form 2 connected clusters, of 3 each, that explain 97% of the variance in rain."
    )
