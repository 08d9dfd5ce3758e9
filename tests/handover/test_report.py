import base64
import io
import json
import os
import shutil
import uuid
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from pyproj import CRS

import spatialclust as sc
from spatialclust.calls import Call
from spatialclust.contract.layers import Ramp, Raster, Style
from spatialclust.contract.model import Finding, Table
from spatialclust.contract.run import Run
from spatialclust.result import Result

FLAGS = (
    "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update disable-sync"
)
WARD = sc.Ward(distance="direct")
LONG_NAMES = [f"mean_{season}_precipitation_mm" for season in "abcdefghijklmnopqrst"]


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


class Page:
    """A report, open at a desk or on a phone with a touch screen. Input goes through the browser, as a user's does."""

    def __init__(self, browser, path, phone=False):
        self.browser = browser
        screen = {"width": 390 if phone else 1100, "height": 844, "deviceScaleFactor": 1, "mobile": phone}
        self.send("Emulation.setDeviceMetricsOverride", **screen)
        self.send("Emulation.setTouchEmulationEnabled", enabled=phone, maxTouchPoints=2)
        self.send("Emulation.setEmulatedMedia", media="")
        browser.get_log("performance")
        browser.get(path.as_uri())
        self.find("#map[data-ready]")

    def send(self, command, **options):
        return self.browser.execute_cdp_cmd(command, options)

    def find(self, selector):
        return self.browser.find_element("css selector", selector)

    def each(self, selector, expression):
        script = f"return [...document.querySelectorAll(arguments[0])].map(it => {expression})"
        return self.browser.execute_script(script, selector)

    def visible(self, selector):
        return [text for text in self.each(selector, "it.checkVisibility() ? it.innerText : null") if text is not None]

    def boxes(self, selector):
        return self.each(selector, "it.getBoundingClientRect().toJSON()")

    def middles(self, selector):
        return [(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2) for box in self.boxes(selector)]

    def until(self, condition):
        from selenium.webdriver.support.wait import WebDriverWait

        return WebDriverWait(self.browser, 20, 0.05).until(lambda _: condition())

    def point_at(self, x, y):
        self.send("Input.dispatchMouseEvent", type="mouseMoved", x=x, y=y)
        return "".join(self.visible("#tip"))

    def click_at(self, x, y):
        for step in ("mousePressed", "mouseReleased"):
            self.send("Input.dispatchMouseEvent", type=step, x=x, y=y, button="left", clickCount=1)

    def touch(self, *moments):
        """Each moment is where the fingers are."""
        for moment, fingers in enumerate([*moments, []]):
            kind = "touchStart" if not moment else "touchMove" if fingers else "touchEnd"
            points = [{"x": x, "y": y, "id": finger} for finger, (x, y) in enumerate(fingers)]
            self.send("Input.dispatchTouchEvent", type=kind, touchPoints=points)

    def colour_at(self, x, y):
        picture = Image.open(io.BytesIO(self.browser.get_screenshot_as_png()))
        return "#" + bytes(picture.getpixel((int(x), int(y)))[:3]).hex()

    @property
    def scale(self):
        return self.each(".bar", "it.textContent + it.style.width")[0]

    @property
    def scrolled(self):
        return self.browser.execute_script("return scrollY")

    @property
    def card(self):
        return self.until(lambda: self.visible(".leaflet-popup-content"))[0]


def written(result, folder):
    result.to_file(path := folder / "report.html")
    return path


@pytest.fixture(scope="module")
def thirty():
    """Thirty clusters of crowded, named gauges in Spain and France. Twelve gauges share one place."""
    random, n = np.random.default_rng(0), 3_000
    lon, lat = random.uniform([-5, 38], [-1, 43], (n, 2)).T
    lon[:12], lat[:12] = 1.5, 45
    table = pd.DataFrame({"id": [f"{row:05}" for row in range(n)], "name": [f"Mill {row}" for row in range(n)]})
    table.loc[77, "name"] = "Río Ebro"
    waves = {name: np.sin(lon * random.normal() + lat * random.normal()) for name in LONG_NAMES}
    return sc.cluster(table.assign(lon=lon, lat=lat, **waves), 30, method=WARD)


@pytest.fixture(scope="module")
def report(thirty, tmp_path_factory):
    return written(thirty, tmp_path_factory.mktemp("thirty"))


def test_the_report_works_without_a_request_and_shows_text_as_typed(browser, result, tmp_path):
    page = Page(browser, path := written(result, tmp_path))
    text = page.find("body").text
    assert result.finding in text.replace("\n", " ")
    assert "sc.cluster(nodes, 5" in text
    for cluster, (name, star) in enumerate(zip(result.summary["representative"], stars(page, result), strict=True)):
        assert name in text
        assert page.point_at(*star).startswith(f"{name}\nCluster {cluster} (representative)\n<i>rain</i>: ")
    page.find("#search").send_keys("<img\n")
    assert page.card.startswith("</script><img src=x")
    assert browser.title == result.finding.headline
    assert all(page.each("img", "it.naturalWidth > 0"))
    assert browser.get_log("browser") == []
    events = [json.loads(entry["message"])["message"] for entry in browser.get_log("performance")]
    urls = {event["params"]["request"]["url"] for event in events if event["method"] == "Network.requestWillBeSent"}
    assert {url for url in urls if not url.startswith(("data:", "chrome"))} == {path.as_uri()}


def stars(page, result):
    """Where each cluster's star is on the screen."""
    places = dict(zip(page.each("#map .star", "it.dataset.id"), page.middles("#map .star"), strict=True))
    return [places[name] for name in result.nodes.ids.iloc[result.representatives]]


def test_pointing_at_a_star_among_crowded_points_shows_that_star(browser, thirty, report):
    page = Page(browser, report)
    for label, (x, y) in zip(thirty.nodes.labels(thirty.representatives), stars(page, thirty), strict=True):
        assert label in page.point_at(x + 1, y - 1).splitlines()[:2]


def test_a_tooltip_counts_what_it_leaves_out_and_a_click_shows_that(browser, thirty, report):
    page = Page(browser, report)
    star = stars(page, thirty)[3]
    tip = page.point_at(*star)
    assert f"{sum(name not in tip for name in LONG_NAMES)} more values" in tip
    page.click_at(*star)
    shown = dict(line.split(": ") for line in page.card.splitlines() if line.startswith("mean_"))
    values = thirty.nodes.values[thirty.representatives[3]]
    assert [float(shown[name]) for name in LONG_NAMES] == pytest.approx(values, rel=1e-4)
    assert page.each("tr.chosen", "it.dataset.key") == ["3"]


@pytest.mark.parametrize("typed", ["00077", "rio ebro", "EBRO"])
def test_a_point_is_found_by_id_or_name(browser, thirty, report, typed):
    page = Page(browser, report)
    page.find("#search").send_keys(typed)
    assert page.visible("#matches button") == ["00077 (Río Ebro)"]
    page.find("#matches button").click()
    representative = thirty.summary["representative"][thirty.labels[77]]
    assert page.card.startswith(f"00077 (Río Ebro)\nCluster {thirty.labels[77]}\nrepresented by: {representative}")


def test_every_point_at_one_place_can_be_read(browser, report):
    page = Page(browser, report)
    page.find("#search").send_keys("00005\n")
    assert page.card.startswith("12 points at this place:\n00005")
    assert sorted(page.visible("#map summary")) == [f"{row:05} (Mill {row})" for row in range(12)]
    page.each("#map summary", "it.parentNode.open = true")
    page.until(lambda: page.card.count(LONG_NAMES[-1]) == 12)


def test_the_table_and_the_legend_show_a_cluster_on_the_map(browser, thirty, report):
    page = Page(browser, report)
    colours = page.each("#legend button i", "it.style.background")
    assert page.visible("#legend button") == [str(cluster) for cluster in range(30)]
    assert colours == page.each(".wide td i", "it.style.background")
    assert len(set(colours)) == 30
    whole = page.scale
    page.find("tr[data-key='17']").click()
    bright = page.each("#map .star", "it.style.opacity === '0.25' ? null : it.dataset.id")
    assert set(bright) - {None} == {thirty.summary["representative"][17]}
    assert page.visible("#legend .chosen") == ["17"]
    assert page.scale != whole
    assert 0 <= page.boxes("#map")[0]["top"] + 1 < 844
    page.find("#legend .chosen").click()
    assert page.scale == whole


@pytest.mark.parametrize("phone", [False, True])
def test_numbers_do_not_overprint_and_any_left_out_are_counted(browser, report, phone):
    page = Page(browser, report, phone)
    boxes = page.boxes(".number")
    for a, b in combinations(boxes, 2):
        assert min(a["right"] - b["left"], b["right"] - a["left"], a["bottom"] - b["top"], b["bottom"] - a["top"]) < 2
    assert len(boxes) == 30 or (phone and f"{30 - len(boxes)} more number" in page.find("#shown").text)


def test_the_wheel_scrolls_the_page_and_zooms_only_with_control(browser, report):
    page = Page(browser, report)
    (x, y), whole = page.middles("#map")[0], page.scale
    page.send("Input.dispatchMouseEvent", type="mouseWheel", x=x, y=y, deltaX=0, deltaY=120)
    page.until(lambda: page.scrolled == 120)
    assert page.scale == whole
    page.send("Input.dispatchMouseEvent", type="mouseWheel", x=x, y=y, deltaX=0, deltaY=-120, modifiers=2)
    page.until(lambda: page.scale != whole)
    assert page.scrolled == 120


def test_one_finger_scrolls_the_page_and_leaves_the_map(browser, report):
    page = Page(browser, report, phone=True)
    (x, y), before = page.middles("#map")[0], page.each(".leaflet-map-pane", "it.style.transform")
    page.touch(*([(x, y - step)] for step in range(0, 160, 20)))
    page.until(lambda: page.scrolled > 80)
    assert page.each(".leaflet-map-pane", "it.style.transform") == before


def test_two_fingers_zoom_the_map_and_not_the_page(browser, report):
    page = Page(browser, report, phone=True)
    (x, y), before = page.middles("#map")[0], len(page.boxes("#map .star"))
    page.touch(*([(x - reach, y), (x + reach, y)] for reach in range(30, 150, 20)))
    page.until(lambda: len(page.boxes("#map .star")) < before / 2)
    assert browser.execute_script("return visualViewport.scale") == 1


def test_a_phone_needs_no_sideways_scrolling_and_a_tap_reads_the_map(browser, thirty, report):
    page = Page(browser, report, phone=True)
    assert browser.execute_script("return document.documentElement.scrollWidth") == 390
    shrunk = page.each("figure:not(#still *) img", "it.width / it.naturalWidth")
    assert len(shrunk) == 3
    assert min(shrunk) * 8 * 200 / 72 > 9  # pixels, for 8-point text drawn at 200 dots an inch
    assert page.visible(".sideways")
    page.touch([stars(page, thirty)[4]])
    assert page.card.startswith(thirty.summary["representative"][4])


def test_a_table_names_the_columns_that_it_hides_and_shows_them_on_request(browser, report):
    page = Page(browser, report)
    hidden = [name for name in LONG_NAMES if name not in page.visible("th")]
    (sign,) = page.visible(".if-few-columns")
    assert sign.startswith(f"{len(hidden)} more columns are not shown: {hidden[0]}")
    page.find("[data-opens=all-columns]").click()
    assert set(LONG_NAMES) <= set(page.visible("th"))


def test_in_print_tables_fit_the_page_and_headings_break_only_between_words(browser, report):
    page = Page(browser, report)
    pdf = base64.b64decode(browser.print_page())
    assert 2 <= pdf.count(b"/Type /Page\n") <= 6
    assert pdf.count(b"/Subtype /Image") == 4
    page.find("[data-opens=all-columns]").click()
    page.send("Emulation.setEmulatedMedia", media="print")
    page.send("Emulation.setDeviceMetricsOverride", width=672, height=1000, deviceScaleFactor=1, mobile=False)  # A4's
    assert max(box["right"] for box in page.boxes("table")) <= 672
    lines_of_words = """[...it.childNodes].map(word => {
        const range = new Range();
        range.selectNode(word);
        return range.getClientRects().length })"""
    assert max(map(max, page.each("th", lines_of_words))) == 1
    (sign,) = page.visible(".if-few-columns")
    assert all((name in page.visible("th")) != (name in sign) for name in LONG_NAMES)
    assert not page.visible("#live, button")


def test_a_row_of_a_table_of_sites_opens_that_site(browser, gauges, tmp_path):
    sites = sc.select_sites(sc.read_nodes(gauges, crs=27700), 45)
    page = Page(browser, written(sites, tmp_path))
    assert page.find("h1").text.startswith("Keep 45 of 59")
    assert page.visible(".if-few-rows")[0].startswith("These are the first 15 of 45 rows.")
    page.find("[data-opens=all-rows]").click()
    last = sites.tables["kept"].frame["site"].iloc[-1]
    page.find(f".later[data-key='{last}']").click()
    assert page.card.startswith(f"{last}\nkept")


@dataclass(frozen=True, eq=False, repr=False)
class Gridded(Result):
    raster: Raster
    run: Run

    @property
    def finding(self):
        return Finding("A grid.")

    @property
    def tables(self):
        return {"zones": Table("Zones", pd.DataFrame({"zone": range(3)}))}

    @property
    def layers(self):
        return {"grid": self.raster}


COLOURS = ["#0000ff", "#00ff00", "#ff0000"]
QUARTERS = np.array([[0, 1], [2, -1]]).repeat(20, axis=0).repeat(20, axis=1)


@pytest.mark.parametrize(
    ("values", "transform", "crs", "style"),
    [
        (QUARTERS, (10, 0, 0, 0, -10, 0), None, Style("zone", dict(enumerate(COLOURS)))),
        (QUARTERS.T[:, ::-1], (0, 10, 0, 10, 0, 0), None, Style("zone", dict(enumerate(COLOURS)))),
        (QUARTERS, (0.2, 0, 176, 0, -0.2, 34), CRS(4326), Style("zone", dict(enumerate(COLOURS)))),
        (np.where(QUARTERS < 0, np.nan, QUARTERS), (10, 0, 0, 0, -10, 0), None, Ramp("zone", COLOURS, 0, 2)),
    ],
    ids=["zones", "turned", "across the antimeridian", "amounts"],
)
def test_a_raster_is_an_image_with_each_cell_in_its_place(browser, tmp_path, values, transform, crs, style):
    raster = Raster({"zone": values, "depth": 10.5 + values}, transform, crs, style)
    page = Page(browser, written(Gridded(raster, Run(Call.of(Gridded, {}))), tmp_path))
    (box,) = page.boxes(".leaflet-image-layer")
    spots = [(box["x"] + x * box["width"], box["y"] + y * box["height"]) for y in (0.4, 0.6) for x in (0.4, 0.6)]
    page.until(lambda: page.colour_at(*spots[0]) == COLOURS[0])
    assert page.colour_at(*spots[2]) == COLOURS[2]
    tips = [page.point_at(*spot).lower().replace(":", "").splitlines() for spot in spots]
    assert tips == [*([f"zone {zone}", f"depth {10.5 + zone}"] for zone in range(3)), []]
    assert sorted(page.visible(".number")) == (["0", "1", "2"] if isinstance(style, Style) else [])


def test_a_large_report_stays_small_and_zooming_reveals_every_point(browser, tmp_path):
    random, n = np.random.default_rng(0), 100_000
    table = pd.DataFrame(random.random((n, 10)), columns=list("xyabcdefgh"))
    table["id"] = [str(uuid.UUID(bytes=random.bytes(16))) for _ in range(n)]
    path = written(sc.cluster(table, 12, method=WARD), tmp_path)
    assert path.stat().st_size < 10_000_000
    page = Page(browser, path)
    assert "more points" in page.find("#shown").text
    page.find("#search").send_keys(table["id"][99_999] + "\n")
    assert page.card.startswith(table["id"][99_999])
    page.until(lambda: page.find("#zoom-in").click() or "points" not in page.find("#shown").text)
