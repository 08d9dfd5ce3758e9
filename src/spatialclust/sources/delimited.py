"""CSV and its kin: finding the separator and the header, and splitting the rest into cells."""

import re
from itertools import islice, takewhile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from charset_normalizer import from_bytes

from spatialclust.errors import InputError, counted, listed
from spatialclust.sources.sheet import (
    HEAD,
    HeaderTest,
    Sheet,
    blank_rows,
    data_cells,
    filled,
    header_names,
    likely_header,
    named_header,
)
from spatialclust.sources.spaced import geoeas_as_table, split_fixed
from spatialclust.work import thread_limit

_SEPARATORS = ("\t", ";", "|", ",")  # a comma comes last, since it may be a decimal mark
_LINE = re.compile(rb"[^\r\n]*(?:\r\n?|\n)")
_COMMENT = re.compile(r"\s*(#\s|##|//)")
_DECIMAL = re.compile(r"\s*[-+]?\d+[.,]\d+\s*")
_ENCODINGS = "such as --encoding gbk (Chinese), shift_jis (Japanese), euc_kr (Korean) or cp1251 (Cyrillic)"
_BLOCK = 1 << 24  # bytes that are split at a time


def read_delimited(data: bytes, name: str, test: HeaderTest | None, encoding: str | None) -> Sheet:
    """Read text with any usual separator. The header is the row that passes the test, if one does."""
    notes: list[str] = []
    data = geoeas_as_table(_as_utf8(data, name, encoding, notes))
    separator, rows, start = _find_header(data, test)
    if titles := sum(1 for row in rows[:start] if filled(row)):
        notes.append(f"Skipped {counted(titles, 'row')} above the header.")
    header = rows[start][1:] if separator == " " and rows[start][0] == "#" else rows[start]
    if test and not test(header_names(header)) and sum(1 for cell in header[:6] if _DECIMAL.fullmatch(cell)) > 1:
        raise InputError(
            f'"{name}" has no header: line {start + 1} holds values ({listed(header, 4)}). '
            "Put a line above it that names each column, with lon and lat, or x and y, for the coordinates."
        )
    try:
        body, widths = _split(data, separator, len(header), skip=start + 1)
    except pa.ArrowInvalid:  # a row without an end
        _check_quotes(data, separator, 0)
        raise
    uneven = separator == " " and ((widths > 1) & (widths != len(header))).any()
    if uneven and (fixed := split_fixed([line.decode() for line in data.splitlines()[start:]], notes)):
        header, body = fixed
    else:
        _check_quotes(data, separator, start + 1 + len(body))
        header = _fit_header(header, body, widths, separator, start + 2, notes)
    names, body = data_cells(header, body.iloc[:, : len(header)], notes)
    table = body.set_axis(names, axis=1).reset_index(drop=True)
    return Sheet(table, notes=tuple(notes), is_text=True, encoding=encoding or "utf-8")


def _as_utf8(data: bytes, name: str, encoding: str | None, notes: list[str]) -> bytes:
    if encoding is not None or not data.isascii() or b"\0" in data:
        data = _decoded(data, name, encoding, notes).lstrip("\ufeff").encode()
    data = data.rstrip(b"\x1a")
    if not data or data.isspace():
        raise InputError(f'"{name}" is empty.')
    return data if data.endswith((b"\n", b"\r")) else data + b"\n"


def _decoded(data: bytes, name: str, encoding: str | None, notes: list[str]) -> str:
    if encoding is not None:
        try:
            return data.decode(encoding)
        except (LookupError, UnicodeError) as error:
            raise InputError(f'Cannot read "{name}" as {encoding} ({error}). Give another, {_ENCODINGS}.') from None
    match = from_bytes(data, cp_isolation=["utf_8", "utf_16", "utf_32", "cp1252"], threshold=10).best()
    western = match is not None and match.encoding == "cp1252"
    # Any bytes pass for Windows-1252, but its languages never put four accented letters in a row.
    if match is None or "\0" in (text := str(match)) or (western and re.search(rb"[\xa1-\xff]{4}", data)):
        raise InputError(f'"{name}" is not text in UTF-8, UTF-16 or Windows-1252. Give its encoding, {_ENCODINGS}.')
    if western:
        notes.append("Read the text as Windows-1252, since it is not UTF-8. If names look wrong, give --encoding.")
    return text


def _find_header(data: bytes, test: HeaderTest | None) -> tuple[str, list[list[str]], int]:
    """The separator, the first rows, and which of them is the header."""
    remarks = sum(1 for _ in takewhile(lambda line: line[0].startswith(b"#"), _LINE.finditer(data)))
    ends = [line.end() for line in islice(_LINE.finditer(data), remarks + HEAD)]
    head = data[: max(end for i, end in enumerate(ends) if i < remarks + 20 or end < 200 * HEAD)]  # less if it is wide
    splits = {mark: _rows(head, mark) for mark in _SEPARATORS if mark == "," or mark.encode() in head}
    starts = {mark: named_header(rows, test) for mark, rows in splits.items()}
    if found := [(mark, splits[mark], start) for mark, start in starts.items() if start is not None]:
        return max(found, key=lambda choice: filled(choice[1][choice[2]]))
    mark = next((mark for mark, rows in splits.items() if _even(rows)), None)
    if test is not None or mark is None:
        spaced = splits[" "] = _rows(head, " ")
        if (start := named_header(spaced, test)) is not None and _even(spaced[start + 1 :]):
            return " ", spaced, start
        mark = mark or (" " if _even(spaced) else ",")
    return mark, splits[mark], likely_header(splits[mark])


def _rows(head: bytes, separator: str) -> list[list[str]]:
    cells, widths = _split(head, separator, 1)
    rows = cells.to_numpy(dtype=object, na_value="").tolist()
    return [row[:width] for row, width in zip(rows, widths, strict=True)]


def _even(rows: list[list[str]]) -> bool:
    """Whether most rows split into several cells."""
    widths = [len(row) for row in rows if filled(row) and not row[0].startswith("#")]
    return 2 * sum(width > 1 for width in widths) > len(widths)


def _split(data: bytes, separator: str, width: int, skip: int = 0) -> tuple[pd.DataFrame, pd.Series]:
    """The cells, and how many each row has. Arrow sets aside rows of another width, so they are padded and put back."""
    if separator == " ":
        data = re.sub(rb"(?m)^[ \t]+|[ \t]+(?=\r|$)", b"", data)
        data = re.sub(rb'("[^"\n]*")?[ \t]+|("[^"\n]*")', lambda run: run[2] or (run[1] or b"") + b" ", data)
    elif data.find(f'{separator} "'.encode(), 0, data.rfind(b'"') + 1) >= 0:
        data = re.sub(rb'("[^"]*")|(?<=[,;|\t]) +(?=")', rb"\1", data)
    threads = len(data) > _BLOCK and thread_limit() > 1
    table, uneven = _parse(data, separator, width, skip, threads)
    if uneven and threads:  # only on one thread does Arrow number the rows
        table, uneven = _parse(data, separator, width, skip, False)
    widths = pd.Series(np.full(len(table) + len(uneven), width))
    if uneven:
        positions = [row.number - skip - 1 for row in uneven]
        rows = [("#", 1) if skip and _COMMENT.match(row.text) else (row.text, row.actual_columns) for row in uneven]
        widths.iloc[positions] = [count for _, count in rows]
        most = int(widths.max())
        padded = "".join(f"{text}{separator * (most - count)}\n" for text, count in rows)
        others = _parse(padded.encode(), separator, most, 0, False)[0]
        order = np.argsort(np.append(np.delete(widths.index, positions), positions[: len(others)]))
        table = pa.concat_tables([table, others], promote_options="default").take(order)
    cells = pd.DataFrame({i: pd.array(column, dtype="str") for i, column in enumerate(table.columns)}, copy=False)
    return cells, widths[: len(cells)]


def _parse(
    data: bytes, separator: str, width: int, skip: int, threads: bool
) -> tuple[pa.Table, list[pyarrow.csv.InvalidRow]]:
    """The rows of this width as text, and the others."""
    names = [str(i) for i in range(width)]
    uneven: list[pyarrow.csv.InvalidRow] = []

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        uneven.append(row)
        return "skip"

    table = pyarrow.csv.read_csv(
        pa.BufferReader(data),
        pyarrow.csv.ReadOptions(column_names=names, skip_rows_after_names=skip, block_size=_BLOCK, use_threads=threads),
        pyarrow.csv.ParseOptions(
            delimiter=separator, newlines_in_values=True, ignore_empty_lines=False, invalid_row_handler=set_aside
        ),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.large_string()), null_values=[""], strings_can_be_null=True
        ),
    )
    return table, uneven


def _check_quotes(data: bytes, separator: str, rows: int) -> None:
    """Arrow lets an open quote swallow the lines that follow, so look for one if there are fewer rows than lines."""
    if b'"' not in data or rows >= (data.count(b"\n") or data.count(b"\r")):
        return
    edge = rb"[%b\r\n]" % separator.encode()
    for cell in re.finditer(rb'(?:^|(?<=%b)) *"(?:[^"]|"")*+(" *%b)?' % (edge, edge), data):
        if cell[1] is None:
            line = len(data[: cell.start() + 1].splitlines())
            raise InputError(f"Line {line} opens a quote that is not closed at the end of its cell. Correct it.")


def _fit_header(
    header: list[str], body: pd.DataFrame, widths: pd.Series, separator: str, first_line: int, notes: list[str]
) -> list[str]:
    """The header, once no row is known to have cells beyond it."""
    width = len(header)
    long = ~blank_rows(body.iloc[:, width:])
    if body.shape[1] == width + 1 and long[widths > 1].all():
        if separator == "," or not body[0][long].is_unique:
            raise InputError(f"The rows have {width + 1} cells, but the header has {width}. Name each column.")
        return ["", *header]  # R writes no heading over its row names
    named = max((i + 1 for i, name in enumerate(header) if name.strip()), default=0)
    short = widths.between(2, named - 1)
    if (wrong := long | short if separator == " " else long).any():
        remedy = "Put quotes around text or numbers that hold the separator, and NA where a value is missing."
        if separator == " ":
            remedy = "Its columns are neither split by spaces alone nor of fixed width. Save it as CSV."
        cells = counted(widths[wrong.argmax()], "cell")
        raise InputError(f"Line {first_line + wrong.argmax()} has {cells}, but the header has {width}. {remedy}")
    if short.any():
        notes.append(f"Took the last cells of {counted(int(short.sum()), 'short row')} as missing.")
    return header
