"""The report: one HTML file that needs nothing else."""

import base64
import io
import json
from collections.abc import Iterable
from functools import partial
from html import escape
from importlib.metadata import version
from importlib.resources import files
from string import Template

from matplotlib.figure import Figure
from PIL import Image

from spatialclust.contract.layers import Layer, Style
from spatialclust.contract.model import MAP_SIZE, Contract, Plot
from spatialclust.plot.figures import render
from spatialclust.plot.layers import layer_map
from spatialclust.plot.phone import fit_to_phone
from spatialclust.report.tables import table_html
from spatialclust.report.webmap import mapped_layers, packed, packed_map
from spatialclust.work import steps

_MOST_BYTES = 9_500_000


def report_html(result: Contract) -> str:
    """The page. Everything of the user's goes through `escape`, or reaches the map as data."""
    finding, run, tables, layers = result.finding, result.run, result.tables.values(), mapped_layers(result)
    chief = layers[0] if layers else None
    style = chief.style if chief and isinstance(chief.style, Style) else None
    plots = {kind: plot for kind, plot in result.plots.items() if plot.caption}
    if "map" not in plots and isinstance(chief, Layer) and style:
        plots["map"] = Plot(partial(layer_map, chief, style), f"The map, coloured by {style.column}.", MAP_SIZE)
    pictures = {
        kind: _figure(plot, only_printed=kind == "map" and chief is not None)
        for kind, plot in steps("Drawing the report", list(plots.items()))
    }
    checks = [(verdict.text, verdict.passed) for verdict in finding.verdicts] + [(note, False) for note in run.warnings]
    done = [*run.steps, *(note for note in run.notes if note.kind != "warning")]
    parts = {
        "style": _asset("report.css"),
        "headline": escape(finding.headline),
        "verdicts": "".join(f'<p class="{"passed" if ok else "doubt"}">{escape(text)}</p>' for text, ok in checks),
        "sentences": "".join(f"<p>{escape(sentence)}</p>" for sentence in finding.sentences),
        "map": pictures.pop("map", ""),
        "tables": "\n".join(table_html(table, style) for table in tables),
        "plots": "\n".join(["<h2>In pictures</h2>", *pictures.values()]) if pictures else "",
        "notes": _items(done or ["Nothing was left out or changed."]),
        "command": escape(run.command),
        "inputs": _items(f"{each['name']}: SHA-256 {each['sha256']}" for each in run.inputs),
        "version": version("spatialclust"),
    }
    page, script = Template(_asset("report.html")), _asset("tables.js")
    if layers:
        script += "".join(_asset(name) for name in ("values.js", "map.js", "explore.js"))
        room = _MOST_BYTES - len(page.substitute(parts, script=script + _leaflet()).encode())
        keys = {str(table.frame.columns[0]) for table in tables if not table.frame.empty}
        script += f'explore("{_leaflet()}", "{packed_map(result, layers, keys, room)}");'
    return page.substitute(parts, script=script)


def _asset(name: str, package: str = "spatialclust.report") -> str:
    return files(package).joinpath(name).read_text(encoding="utf-8")


def _leaflet() -> str:
    return packed(json.dumps([_asset(f"data/leaflet.{kind}", "xstatic.pkg.leaflet") for kind in ("js", "css")]))


def _figure(plot: Plot, *, only_printed: bool) -> str:
    """A picture for a desk and for paper, and another for a phone."""
    figure, caption = plot.figure(), escape(plot.caption)
    wide, narrow = _picture(figure, 150), ""
    if not only_printed:
        fit_to_phone(figure)
        narrow = f'<source media="screen and (max-width: 600px)" srcset="{_picture(figure, 200)}">'
    picture = f'<picture>{narrow}<img alt="{caption}" src="{wide}"></picture>'
    return f"<figure>{picture}<figcaption>{caption}</figcaption></figure>"


def _picture(figure: Figure, dpi: int) -> str:
    picture, small = Image.open(io.BytesIO(render(figure, "png", dpi))), io.BytesIO()
    picture.convert("RGB").save(small, "webp", quality=85, method=2)  # at most a quarter of a crowded PNG's size
    return f"data:image/webp;base64,{base64.b64encode(small.getvalue()).decode()}"


def _items(lines: Iterable[str]) -> str:
    return "\n".join(f"<li>{escape(line)}</li>" for line in lines)
