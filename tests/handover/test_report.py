import base64
import json
import os
import shutil
import uuid

import numpy as np
import pandas as pd
import pytest

import spatialclust as sc

FLAGS = (
    "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update disable-sync"
)
STARS = "#map .scatterlayer .trace:last-child path.point"
DOTS = "#map .scatterlayer path.point"


@pytest.fixture(scope="module")
def browser(need):
    chromium, driver = shutil.which("chromium") or shutil.which("chromium-browser"), shutil.which("chromedriver")
    need(chromium and driver, "Chromium with its driver")
    from selenium import webdriver

    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    as_root = hasattr(os, "geteuid") and os.geteuid() == 0
    for flag in [*FLAGS.split(), "window-size=1100,1100", *["no-sandbox"] * as_root]:
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as chrome:
        chrome.implicitly_wait(20)
        yield chrome


def visit(browser, result, folder):
    result.to_file(path := folder / "report.html")
    browser.get_log("performance")
    browser.get(path.as_uri())
    browser.find_element("css selector", "#map[data-ready]")
    return path


def until(browser, script):
    from selenium.webdriver.support.wait import WebDriverWait

    return WebDriverWait(browser, 20, 0.05).until(lambda _: browser.execute_script(f"return {script}"))


def test_the_report_works_without_a_request_and_shows_text_as_typed(browser, result, tmp_path):
    from selenium.webdriver import ActionChains

    path = visit(browser, result, tmp_path)
    text = browser.find_element("tag name", "body").text
    assert result.finding in text
    assert "sc.cluster(nodes, 5" in text
    for cluster, name in enumerate(result.summary["representative"]):
        assert name in text
        ActionChains(browser).move_to_element(browser.find_elements("css selector", STARS)[cluster]).perform()
        hover = "document.querySelector('.hovertext')?.textContent"
        assert until(browser, f"{hover}?.includes('Cluster {cluster}') && {hover}").startswith(f"id: {name}Cluster")
    assert browser.title == result.finding.headline
    assert browser.execute_script("return [...document.images].every(image => image.naturalWidth > 0)")
    assert browser.get_log("browser") == []
    events = [json.loads(entry["message"])["message"] for entry in browser.get_log("performance")]
    urls = {event["params"]["request"]["url"] for event in events if event["method"] == "Network.requestWillBeSent"}
    assert {url for url in urls if not url.startswith(("data:", "chrome"))} == {path.as_uri()}


def test_the_report_prints_on_a_few_pages_with_a_still_map(browser, result, tmp_path):
    visit(browser, result, tmp_path)
    pdf = base64.b64decode(browser.print_page())
    assert 2 <= pdf.count(b"/Type /Page\n") <= 4
    assert pdf.count(b"/Subtype /Image") == 5


def test_a_large_report_stays_small_and_zooming_reveals_every_node(browser, tmp_path):
    random, n = np.random.default_rng(0), 100_000
    table = pd.DataFrame(random.random((n, 10)), columns=list("xyabcdefgh"))
    table["id"] = [str(uuid.UUID(bytes=random.bytes(16))) for _ in range(n)]
    path = visit(browser, sc.cluster(table, 12, method=sc.Ward(distance="direct")), tmp_path)
    assert path.stat().st_size < 10_000_000
    assert "zoom in for the rest" in browser.find_element("id", "shown").text
    scale = "document.querySelector('#map .annotation-text').textContent"
    before = until(browser, scale)
    for _ in range(4):
        browser.find_element("css selector", "[data-title='Zoom in']").click()
    until(browser, "document.getElementById('shown').textContent === ''")
    assert until(browser, scale) != before
    assert 200 < until(browser, f"document.querySelectorAll('{DOTS}').length") < 2_000
