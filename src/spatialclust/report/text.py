"""Any result as plain text for the terminal, and as a fragment of HTML for a notebook."""

from html import escape
from typing import Any

import pandas as pd

from spatialclust.contract.model import Contract
from spatialclust.errors import counted, number

_LOOK: dict[str, Any] = {"index": False, "float_format": number, "na_rep": ""}
_FEWEST_COLUMNS = 4


def as_text(result: Contract, width: int = 120) -> str:
    """The finding, what was done, and the printed tables. The notes are left to the caller."""
    finding = result.finding
    blocks = ["\n".join([finding.headline, *finding.sentences, *result.run.steps])]
    blocks += [verdict.text for verdict in finding.verdicts]
    for table in result.tables.values():
        if table.printed and len(table.frame):
            blocks.append(f"{table.title}\n{_fitted(table.frame, table.printed, width)}\n{table.caption}".strip())
    return "\n\n".join(blocks)


def as_notebook_html(result: Contract) -> str:
    """The same, with the notes."""
    finding = result.finding
    parts = [f"<p><b>{escape(finding.headline)}</b> {escape(' '.join(finding.sentences))}</p>"]
    parts += [f"<p>{escape(verdict.text)}</p>" for verdict in finding.verdicts]
    for table in result.tables.values():
        if table.printed and len(table.frame):
            rows = table.frame.to_html(max_rows=table.printed, max_cols=14, border=0, **_LOOK)
            parts.append(f"<p><b>{escape(table.title)}</b> {escape(table.caption)}</p>{rows}")
    notes = "".join(f"<li>{escape(line)}</li>" for line in (*result.run.steps, *result.run.notes))
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}<ul>{notes}</ul></div>'


def _fitted(table: pd.DataFrame, most_rows: int, width: int) -> str:
    """A table without its last columns, if they do not fit."""
    shown = table.shape[1]
    while True:
        text: str = table.iloc[:, :shown].to_string(max_rows=most_rows, **_LOOK)
        widest = max(map(len, text.splitlines()))
        if shown <= _FEWEST_COLUMNS or widest <= width:
            break
        shown = max(_FEWEST_COLUMNS, min(shown - 1, shown * width // widest + 1))
    if shown == table.shape[1]:
        return text
    return f"{text}\n({counted(table.shape[1] - shown, 'more column is', 'more columns are')} in --json and in tables)"
