"""The report: one HTML file that needs nothing else."""

import base64
import io
from collections.abc import Iterable
from html import escape
from importlib.metadata import version
from importlib.resources import files
from string import Template

import numpy as np
import pandas as pd
from PIL import Image

from spatialclust.contract.layers import Layer, Style
from spatialclust.contract.model import Contract, Plot, Table
from spatialclust.errors import counted
from spatialclust.plot.figures import render
from spatialclust.report.webmap import mapped_layer, packed, packed_map
from spatialclust.work import steps

_MOST_BYTES = 9_500_000
_MOST_ROWS = 500
_MOST_COLUMNS = 15


def report_html(result: Contract) -> str:
    """The page. Everything of the user's goes through `escape`, or reaches the map as data."""
    finding, run, layer = result.finding, result.run, mapped_layer(result)
    plots = [(kind, plot) for kind, plot in result.plots.items() if plot.caption]
    pictures = {kind: _picture(plot) for kind, plot in steps("Drawing the report", plots)}
    checks = [(verdict.text, verdict.passed) for verdict in finding.verdicts] + [(note, False) for note in run.warnings]
    parts = {
        "headline": escape(finding.headline),
        "sentences": escape(" ".join(finding.sentences)),
        "verdicts": "".join(f'<p class="{"passed" if ok else "doubt"}">{escape(text)}</p>' for text, ok in checks),
        "map": pictures.pop("map", ""),
        "tables": "\n".join(_table(table, layer.style if layer else None) for table in result.tables.values()),
        "plots": "\n".join(["<h2>Plots</h2>", *pictures.values()]) if pictures else "",
        "notes": _items([*run.steps, *run.notes]),
        "command": escape(run.command),
        "inputs": _items(f"{each['name']}: SHA-256 {each['sha256']}" for each in run.inputs),
        "version": version("spatialclust"),
    }
    page = Template(_asset("report.html"))
    if layer is None:
        return page.substitute(parts, scripts="")
    from plotly.offline import get_plotlyjs

    regions = result.layers.get("regions")
    scripts = f'<script>{_asset("report.js")}</script>\n<script>showMap("{packed(get_plotlyjs())}", '
    room = _MOST_BYTES - len(page.substitute(parts, scripts=scripts).encode())
    data = packed_map(layer, regions if isinstance(regions, Layer) else None, room)
    return page.substitute(parts, scripts=f'{scripts}"{data}")</script>')


def _asset(name: str) -> str:
    return files("spatialclust.report").joinpath(name).read_text(encoding="utf-8")


def _picture(plot: Plot) -> str:
    picture, small = Image.open(io.BytesIO(render(plot.figure(), "png", dpi=150))), io.BytesIO()
    picture.convert("RGB").save(small, "webp", quality=85, method=2)  # at most a quarter of a crowded PNG's size
    caption, data = escape(plot.caption), base64.b64encode(small.getvalue()).decode()
    return (
        f'<figure><img alt="{caption}" src="data:image/webp;base64,{data}"><figcaption>{caption}</figcaption></figure>'
    )


def _table(table: Table, style: Style | None) -> str:
    """A table that starts with the column that colours the map gets those colours too."""
    whole, caption = table.frame, table.caption
    if whole.empty:
        return ""
    shown = whole[list(table.chief_columns)] if table.chief_columns else whole.iloc[:, :_MOST_COLUMNS]
    shown = shown.head(_MOST_ROWS)
    if shown.shape != whole.shape:
        caption += (
            f" Shown: {len(shown):,} of {counted(len(whole), 'row')}, and {shown.shape[1]} of "
            f"{counted(whole.shape[1], 'column')}. The GeoPackage has them all."
        )
    colours = style.colours if style and shown.columns[0] == style.column else {}
    swatches = [f'<i style="background:{colours[key]}"></i>' if key in colours else "" for key in shown.iloc[:, 0]]
    head = "".join(f"<th>{escape(str(name))}</th>" for name in shown.columns)
    rows = zip(swatches, *(_cells(column) for _, column in shown.items()), strict=True)
    body = "\n".join(f"<tr><td>{swatch}{'</td><td>'.join(row)}</td></tr>" for swatch, *row in rows)
    return (
        f'<h2>{escape(table.title)}</h2><div class="wide"><table><thead><tr>{head}</tr></thead>'
        f'<tbody>{body}</tbody></table></div><p class="note">{escape(caption)}</p>'
    )


def _cells(column: pd.Series) -> list[str]:
    """A column as text. Its numbers share their decimals, so that they line up."""
    form = "{}"  # a whole number may be an id or a year, so it gets no commas
    if column.dtype.kind == "f":
        typical = column.abs()[column != 0].median()
        form = f"{{:,.{max(0, 2 - int(np.floor(np.log10(typical))))}f}}" if 1e-5 < typical < 1e12 else "{:.3g}"
    return ["–" if pd.isna(value) else escape(form.format(value)[:80]) for value in column]


def _items(lines: Iterable[str]) -> str:
    return "\n".join(f"<li>{escape(line)}</li>" for line in lines)
