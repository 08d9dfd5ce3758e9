"""Text whose columns are set apart by spaces: fixed widths, and GeoEAS's list of names."""

import re

import numpy as np
import pandas as pd

from spatialclust.arrays import Bools
from spatialclust.errors import counted

Span = tuple[int, int]

_NUMBER = r"[-+]?\d*\.?\d+(?:[eE][-+]?\d+)?"
_RULE = re.compile(r"[-=][-= ]*")
_LONGEST_FOOTER = 12  # lines
_LONGEST_LINE = 2000  # characters


def geoeas_as_table(data: bytes) -> bytes:
    """A GeoEAS (GSLIB) file with its names, which come one to a line, made into a header. Other text stays as it is."""
    opening = re.match(rb"[^\n]*\n[ \t]*([1-9]\d{0,3})(?:[ \t]+[-\d. \t]*)?\r?\n", data)
    if opening is None:
        return data
    count = int(opening[1])
    *labels, body = data[opening.end() :].split(b"\n", count)
    first = body[: 40 * count].partition(b"\n")[0].decode(errors="replace").split()
    named = len(labels) == count and all(re.match(rb"\s*[^\s\d.+-]", label) for label in labels)
    if not named or len(first) != count or not re.fullmatch(_NUMBER, first[0]):
        return data
    names = [label.split()[0] for label in labels]  # units and remarks follow the name
    if len(set(names)) < count:
        names = [b"_".join(label.split()) for label in labels]
    return b"\n" * (count + 1) + b" ".join(names) + b"\n" + body  # every line keeps its number


def split_fixed(lines: list[str], notes: list[str]) -> tuple[list[str], pd.DataFrame] | None:
    """The header and the cells of lines that start with a header, if their columns line up."""
    header, *rest = (line.rstrip() for line in lines)
    rule = next((line for line in rest[:2] if _RULE.fullmatch(line)), "")
    rest = "\n".join(line for line in rest if not _RULE.fullmatch(line)).strip("\n").split("\n")
    gaps = [i for i, line in enumerate(rest) if not line and len(rest) - i <= _LONGEST_FOOTER]
    end = next((i for i in gaps if not re.search(r"\d\.\d", "".join(rest[i:]))), len(rest))
    rows = pd.Series([line for line in rest[:end] if line], dtype="str")
    width = max(map(len, [header, rule, *rows]))
    if width > _LONGEST_LINE or rows.str.contains("\t").any() or not rows.str.contains("  ").any():
        return None
    inked = _inked(rows.tolist(), width)
    layouts = [_under_rule(header, rule, inked), _under_header(header, inked), _in_order(header, inked, rows)]
    for names, spans in filter(None, layouts):
        body = pd.DataFrame({i: rows.str.slice(*span).str.strip() for i, span in enumerate(spans)})
        if not any(_holds_two_columns(body[i]) for i in body):
            notes.append("Read the text as columns of fixed width.")
            if footer := sum(1 for line in rest[end:] if line):
                notes.append(f"Skipped {counted(footer, 'comment row')}.")
            return names, body.mask(body == "")
    return None


def _inked(lines: list[str], width: int) -> Bools:
    """The positions at which some line has more than a space."""
    characters = np.array(lines, dtype=f"U{width}").view(np.uint32).reshape(len(lines), width)
    return np.asarray(characters.max(axis=0) > ord(" "))


def _runs(inked: Bools) -> list[Span]:
    return [(start, stop) for start, stop in np.flatnonzero(np.diff(inked, prepend=0, append=0)).reshape(-1, 2)]


def _under_rule(header: str, rule: str, inked: Bools) -> tuple[list[str], list[Span]] | None:
    """A ruled line gives the columns, if nothing is written in its gaps."""
    ruled = _inked([rule], len(inked))
    if (inked & ~ruled).any():
        return None
    spans = _runs(ruled)
    names = [""] * len(spans)
    for word in re.finditer(r"\S+", header):
        overlaps = [min(stop, word.end()) - max(start, word.start()) for start, stop in spans]
        names[np.argmax(overlaps)] += f" {word[0]}"
    return names, spans


def _under_header(header: str, inked: Bools) -> tuple[list[str], list[Span]]:
    """Each column stands under its name. Words under no name belong to the column before."""
    spans: list[Span] = []
    for start, stop in _runs(inked | _inked([header], len(inked))):
        if spans and not header[start:stop].strip():
            spans[-1] = spans[-1][0], stop
        else:
            spans.append((start, stop))
    return [header[start:stop] for start, stop in spans], spans


def _in_order(header: str, inked: Bools, rows: pd.Series) -> tuple[list[str], list[Span]] | None:
    """The names are one word each, in the columns' order but not above them."""
    names, spans = header.split(), _runs(inked)
    wordy = [rows.str.slice(*span).str.contains("[A-Za-z]").any() for span in spans]
    for i in range(len(spans) - 1, 0, -1):
        if len(spans) > len(names) and wordy[i - 1] and wordy[i] and spans[i][0] - spans[i - 1][1] == 1:
            spans[i - 1 : i + 1] = [(spans[i - 1][0], spans[i][1])]
    return (names, spans) if len(names) == len(spans) else None


def _holds_two_columns(cells: pd.Series) -> bool:
    cells = cells[cells != ""]
    beside_number = cells.str.contains(rf"^{_NUMBER}\s|\s{_NUMBER}$")
    return bool(cells.str.fullmatch(rf"{_NUMBER}(?:\s+{_NUMBER})+").any() or beside_number.mean() > 0.9)
