"""What the page says, read without a browser."""

import html
import re

import numpy as np
import pandas as pd
import pytest

import spatialclust as sc
from spatialclust.contract.model import Table
from spatialclust.datasets import classic
from spatialclust.report.page import report_html
from spatialclust.report.tables import cells, table_html


def words(page, start, end):
    return html.unescape(re.sub("<[^>]*>", " ", page[page.index(start) : page.index(end)]))


def test_on_noise_the_verdict_the_stability_and_the_warning_stand_beside_the_headline():
    result = sc.cluster(classic(), 4, method="ward").checked(significance=True, stability=True)
    page = report_html(result)
    top = words(page, "<header>", "</header>")
    assert f"p = {result.finding.facts['p_value']:g}" in top
    assert f"{(result.columns['stability'] < 0.8).sum()} points" in top[top.index("Stability") :]
    assert "Warning: neighbours are no more alike" in top
    assert not re.search(r"\b(nodes?|edges?|obtuse|Ward's)\b", words(page, "<header>", "<h2>To repeat"), re.IGNORECASE)


def test_what_was_done_has_the_logarithms_the_weights_and_the_bounds(gauges):
    table = gauges.assign(snow=gauges["snow"].round(), people=100)
    nodes = sc.read_nodes(table, variables=["rain", "slope", "snow"], log=["slope", "snow"], weights={"rain": 2.5})
    steps = " ".join(sc.cluster(nodes, 3, method="ward", bounds=sc.Bounds(1000, 4000, by="people")).run.steps)
    assert "logarithm of slope, snow + 1." in steps
    assert "rain 2.5; the others have 1" in steps
    assert "a total people of at least 1,000 and at most 4,000" in steps


def test_a_result_without_a_map_of_its_own_still_prints_one(result, gauges):
    page = report_html(sc.assign(result, gauges))
    assert "coloured by cluster" in words(page, '<div id="still">', "<h2>What was done")


@pytest.mark.parametrize("size", [1e-7, 1e-3, 0.1, 900, 1e14])
def test_no_number_is_rounded_by_more_than_a_twentieth(size):
    values = pd.Series([*np.linspace(size, 2 * size, 9), 0.04, -0.31, 3e-9])
    assert [float(cell.replace(",", "")) for cell in cells(values)] == pytest.approx(values.tolist(), rel=0.05, abs=0)


def test_a_huge_table_stays_small_and_says_what_it_lacks():
    frame = pd.DataFrame(np.random.default_rng(0).random((5_000, 90))).add_prefix("well_")
    page = table_html(Table("Wells", frame), None)
    assert len(page) < 700_000
    page = re.sub('<table class="continued">.*?</table>', "", page, flags=re.DOTALL)
    assert f"holds {page.count('<tr data-key'):,} of the 5,000 rows" in page
    assert f"holds {page.count('<th scope')} of the 90 columns" in page
