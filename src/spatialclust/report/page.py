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

from spatialclust.errors import counted
from spatialclust.plot.figures import render
from spatialclust.plot.plots import figure_of
from spatialclust.plot.views import telling_columns
from spatialclust.quality.variables import variable_table
from spatialclust.regions import words
from spatialclust.regions.partition import Partition
from spatialclust.regions.summary import OWN_COLUMNS
from spatialclust.report.webmap import packed, packed_map
from spatialclust.work import steps
from spatialclust.write import provenance

_MOST_BYTES = 9_500_000
_MOST_ROWS = 500
_MOST_VARIABLES = 12
_CAPTIONS = {
    "map": "The clusters. A star marks each one's representative.",
    "profiles": "Where each cluster lies above or below the rest.",
    "silhouette": "Near 1, a node is far more like its own cluster than any other. Connected clusters score lower than "
    "free ones, since alike nodes that lie apart cannot join.",
    "ordination": "The clusters on the two axes that hold most of the variation.",
    "graph": "Clusters can only grow along the kept edges.",
}


def report_html(result: Partition) -> str:
    """The page. Everything of the user's goes through `escape`, or reaches the map as data."""
    mapped = bool(result.nodes.located.any())
    skipped = {"map": not mapped, "graph": not mapped, "silhouette": result.k < 2}
    kinds = [kind for kind in _CAPTIONS if not skipped.get(kind)]
    pictures = {kind: _picture(result, kind) for kind in steps("Drawing the report", kinds)}
    source = result.nodes.source
    parts = {
        "title": escape(counted(result.k, "cluster") + (f" in {source.name}" if source else "")),
        "finding": escape(words.finding(result)),
        **{kind: pictures.get(kind, "") for kind in _CAPTIONS},
        "mapped": "" if mapped else "hidden",
        "clusters": _cluster_table(result),
        "variables": _variable_table(result),
        "notes": _items(_what_was_done(result)),
        "command": escape(provenance.repeat_command(result)),
        "made": escape(f"spatialclust {version('spatialclust')}. Input SHA-256: {provenance.input_hash(result.nodes)}"),
    }
    page = Template(_asset("report.html"))
    if not mapped:
        return page.substitute(parts, scripts="")
    from plotly.offline import get_plotlyjs

    scripts = f'<script>{_asset("report.js")}</script>\n<script>showMap("{packed(get_plotlyjs())}", '
    room = _MOST_BYTES - len(page.substitute(parts, scripts=scripts).encode())
    return page.substitute(parts, scripts=f'{scripts}"{packed_map(result, room)}")</script>')


def _asset(name: str) -> str:
    return files("spatialclust.report").joinpath(name).read_text(encoding="utf-8")


def _picture(result: Partition, kind: str) -> str:
    from PIL import Image

    drawn, small = io.BytesIO(), io.BytesIO()
    render(figure_of(result, kind), drawn, "png", dpi=150)
    picture = Image.open(drawn).convert("RGB")
    picture.save(small, "webp", quality=85, method=2)  # at most a quarter of a crowded PNG's size
    caption, data = escape(_CAPTIONS[kind]), base64.b64encode(small.getvalue()).decode()
    return (
        f'<figure><img alt="{caption}" src="data:image/webp;base64,{data}"><figcaption>{caption}</figcaption></figure>'
    )


def _cluster_table(result: Partition) -> str:
    own, summary = len(OWN_COLUMNS), result.summary
    columns = np.arange(3) if result.nodes.series is not None else telling_columns(result, _MOST_VARIABLES)
    table = summary.iloc[:, [*range(own), *(own + columns)]].nlargest(_MOST_ROWS, "size").sort_index()
    table["representative"] = table["representative"].astype("str")
    swatches = [f'<i style="background:{colour}"></i>' for colour in result.colours[table["cluster"]]]
    caption = "Each variable's mean, or its commonest category, in its original units."
    if result.nodes.series is not None:
        caption = "The members' average mean and standard deviation, and correlation with their cluster's mean series."
    if table.shape != summary.shape:
        caption += (
            f" Shown: {len(table):,} of {counted(result.k, 'cluster')}, the largest, and {len(columns)} of "
            f"{summary.shape[1] - own:,} columns. The GeoPackage's regions layer has them all."
        )
    return _table(table, caption, swatches)


def _variable_table(result: Partition) -> str:
    if result.nodes.series is not None:
        return ""
    table = variable_table(result.nodes, result.space, result.labels).nlargest(30, "explained").reset_index()
    table = table[["variable", "explained", "pre"]].set_axis(["Variable", "Variance explained", "Errors saved"], axis=1)
    for name in table.columns[1:]:
        table[name] = table[name].map("{:.0%}".format, na_action="ignore")
    caption = (
        "What tells the clusters apart. Errors saved are those in guessing a node's bin, once its cluster is known."
    )
    return _table(table, caption, [""] * len(table))


def _table(table: pd.DataFrame, caption: str, prefixes: list[str]) -> str:
    head = "".join(f"<th>{escape(str(name))}</th>" for name in table.columns)
    cells = zip(prefixes, *(_cells(column) for _, column in table.items()), strict=True)
    body = "\n".join(f"<tr><td>{prefix}{'</td><td>'.join(row)}</td></tr>" for prefix, *row in cells)
    return (
        f'<div class="wide"><table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></div>'
        f'<p class="note">{escape(caption)}</p>'
    )


def _cells(column: pd.Series) -> list[str]:
    """A column as text. Its numbers share their decimals, so that they line up."""
    form = "{:,}" if column.dtype.kind == "i" else "{}"
    if column.dtype.kind == "f":
        typical = column.abs()[column != 0].median()
        form = f"{{:,.{max(0, 2 - int(np.floor(np.log10(typical))))}f}}" if 1e-5 < typical < 1e12 else "{:.3g}"
    return ["–" if pd.isna(value) else escape(form.format(value)[:80]) for value in column]


def _what_was_done(result: Partition) -> list[str]:
    nodes, graph = result.nodes, result.graph
    method = f" Method: {result.settings['method']}." if "method" in result.settings else ""
    return [
        f"Read {counted(len(nodes), 'row')}, and compared them on {words.subject(result)}.",
        f"Distance: {result.space.metric}. Scaling: {result.space.scale}.{method}",
        f"The graph has {counted(len(graph.edges), 'edge')}, in {counted(graph.n_parts, 'part')}.",
        *provenance.all_notes(result),
    ]


def _items(lines: Iterable[str]) -> str:
    return "\n".join(f"<li>{escape(line)}</li>" for line in lines)
