"""CSV and its kin: finding the separator and the header, and splitting the rest into cells."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.csv
from charset_normalizer import from_bytes

from spatialclust.errors import InputError, counted
from spatialclust.nodes.sheet import HEAD, HeaderTest, Sheet, filled, likely_header, named_header, sheet_of_text
from spatialclust.work import thread_limit

_SEPARATORS = ("\t", ";", "|", ",")


def read_delimited(data: bytes, name: str, test: HeaderTest | None) -> Sheet:
    """Read text with any usual separator. The header is the row that passes the test, if one does."""
    notes: list[str] = []
    text = _decode(data, name, notes)
    ends = [line.end() for line in islice(re.finditer(r"[^\r\n]*(?:\r\n?|\n|$)", text), HEAD)]
    lines = [text[start:end] for start, end in zip([0, *ends], ends, strict=False)]
    separator, start = _find_header(lines, test)
    reader = _reader(lines[start:], separator)
    header: list[str] = next(reader, [])
    header = header[1:] if separator == " " and header[:1] == ["#"] else header
    if titles := sum(1 for line in lines[:start] if line.strip(" \r\n" + separator)):
        notes.append(f"Skipped {counted(titles, 'row')} above the header.")
    used = start + max(1, reader.line_num)
    rest = text[ends[used - 1] :]
    body = _split_regular(rest, separator, len(header))
    if body is None:
        header, body = _split_ragged(rest, separator, header, used, notes)
    return sheet_of_text(header, body, notes)


def _decode(data: bytes, name: str, notes: list[str]) -> str:
    match = from_bytes(data, cp_isolation=["utf_8", "utf_16", "utf_32", "cp1252"], threshold=10).best()
    if match is None or "\0" in (text := str(match)):
        raise InputError(f'"{name}" is not text in UTF-8, UTF-16 or Windows-1252. Save it as "CSV UTF-8".')
    if match.encoding == "cp1252":
        notes.append("Read the text as Windows-1252, since it is not UTF-8.")
    text = text.lstrip("\ufeff").rstrip("\x1a")
    if not text or text.isspace():
        raise InputError(f'"{name}" is empty.')
    return text


def _reader(lines: Iterable[str], separator: str, strict: bool = False) -> Any:
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _rows(lines: list[str], separator: str) -> list[list[str]]:
    """The row that would start at each line, so that a stray quote in a title cannot swallow the header."""
    rows: list[list[str]] = []
    for i in range(len(lines)):
        try:
            rows.append(next(_reader(lines[i : i + 10], separator), []))
        except csv.Error:
            rows.append([])
    return rows


def _find_header(lines: list[str], test: HeaderTest | None) -> tuple[str, int]:
    lines = lines[: max(20, HEAD * 200 // max(200, *map(len, lines)))]  # wide tables have short preambles
    for separators in (_SEPARATORS, (" ",)) if test else ():
        splits = {mark: _rows(lines, mark) for mark in separators if mark == " " or any(mark in s for s in lines)}
        found = {mark: i for mark, rows in splits.items() if test and (i := named_header(rows, test)) is not None}
        found = {mark: i for mark, i in found.items() if mark != " " or _even(splits[mark][i + 1 :])}
        if found:
            mark = max(found, key=lambda mark: filled(splits[mark][found[mark]]))
            return mark, found[mark]
    # A comma comes last, since it may be a decimal mark.
    splits = {mark: _rows(lines, mark) for mark in (*_SEPARATORS, " ")}
    mark = next((mark for mark, rows in splits.items() if _even(rows)), ",")
    return mark, likely_header(splits[mark])


def _even(rows: list[list[str]]) -> bool:
    """Whether most rows split into several cells."""
    widths = [len(row) for row in rows if filled(row) and not row[0].startswith("#")]
    return 2 * sum(width > 1 for width in widths) > len(widths)


def _split_regular(text: str, separator: str, width: int) -> pd.DataFrame | None:
    """The cells, if every row has the header's width and its quotes are in order."""
    if separator == " " or not width or ('"' in text and (text.count('"') % 2 or f'{separator} "' in text)):
        return None
    names = [str(i) for i in range(width)]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(text.encode()),
            pyarrow.csv.ReadOptions(column_names=names, block_size=1 << 24, use_threads=thread_limit() > 1),
            pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values='"' in text),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.large_string()), null_values=[""], strings_can_be_null=True
            ),
        )
    except pa.ArrowInvalid:
        return None
    return pd.DataFrame({i: pd.array(column, dtype="str") for i, column in enumerate(table.columns)}, copy=False)


def _split_ragged(
    text: str, separator: str, header: list[str], offset: int, notes: list[str]
) -> tuple[list[str], pd.DataFrame]:
    numbered = list(_numbered_rows(text, separator, offset))
    full = [row for _, row in numbered if filled(row) > 1]
    if full and all(len(row) == len(header) + 1 and row[-1].strip() for row in full):
        if separator == "," or not pd.Series([row[0] for row in full]).is_unique:
            raise InputError(
                f"The rows have {len(header) + 1} cells, but the header has {len(header)}. Name each column."
            )
        header = ["", *header]  # R writes no heading over its row names
    width, short = len(header), 0
    needed = max((i + 1 for i, name in enumerate(header) if name.strip()), default=0)
    for line, row in numbered:
        lacking = len(row) < needed and filled(row) > 1
        if filled(row[width:]) or (lacking and separator == " "):
            raise InputError(
                f"Line {line} has {counted(len(row), 'cell')}, but the header has {width}. "
                "Put quotes around text or numbers that hold the separator, and NA where a value is missing."
            )
        short += lacking
    if short:
        notes.append(f"Took the last cells of {counted(short, 'short row')} as missing.")
    cells = [[cell or None for cell in row[:width]] + [None] * (width - len(row)) for _, row in numbered]
    return header, pd.DataFrame(cells, columns=range(width), dtype="str")


def _numbered_rows(text: str, separator: str, offset: int) -> Iterator[tuple[int, list[str]]]:
    """Each row with the line that it starts on. A comment becomes one cell."""
    lines = (re.sub(r"^\s*(#\s|##|//).*", "#", line) for line in io.StringIO(text, newline=""))
    reader, line = _reader(lines, separator, strict=True), offset + 1
    try:
        for row in reader:
            yield line, row
            line = offset + reader.line_num + 1
    except csv.Error:
        raise InputError(f"Line {line} opens a quote that is not closed at the end of its cell. Correct it.") from None
