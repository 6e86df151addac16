"""Splits CSV and its relatives into columns. Python looks at the first rows, Polars at the rest."""

from __future__ import annotations

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from clustergauge.errors import InputError, Notes, counted
from clustergauge.formats.layout import HEAD_ROWS, Layout, Row, column_names, find_layout
from clustergauge.formats.numbers import looks_like_number

if TYPE_CHECKING:
    import polars as pl

MAX_COLUMNS = 100_000
# On a tie the earlier wins, since commas also occur inside numbers.
_SEPARATORS = ("\t", ";", "|", ",")
_HEAD_CHARACTERS = 2**18
_FEWEST_HEAD_ROWS = 12
_INTEGERS = re.compile(r"(?:(?:-?(?:0|[1-9][0-9]{0,17}))?\n)*")
_DECIMALS = re.compile(r"(?:(?:[-+]?[0-9]+\.?[0-9]*(?:[eE][-+]?[0-9]+)?)?\n)*")
_PROVES_POINT = re.compile(r"\.(?![0-9]{3}\n)|^-?0\.", re.MULTILINE)


def split_text(text: str, name: str, notes: Notes) -> tuple[pl.DataFrame, Layout, str]:
    """One frame row for each row below the header, with the layout and the separator."""
    if "\0" in text:
        text = text.replace("\0", "")
    if text.startswith("```"):
        text = re.sub(r"(?m)^```.*$", "", text)
    lines = _head(text)
    if declared := re.fullmatch(r'(?i)"?sep=([\t -!#-~])"?[,;\t]*\n', lines[0] if lines else ""):
        separator, text = declared[1], text[len(lines[0]) - 1 :]
        lines[0] = "\n"
    else:
        separator = _find_separator(lines, name)
    if separator == " ":
        text = _single_spaces(text)
        lines = _head(text)
    rows, ends = [], [0]
    for row, lines_read in _records(lines, separator, name):
        rows.append([cell.strip() for cell in row])
        ends.append(lines_read)
    if not any(map(any, rows)):
        raise InputError(f"{name} is empty, or begins with {HEAD_ROWS} blank rows.")
    if max(map(len, rows)) > MAX_COLUMNS:
        raise InputError(f"{name} has more than {MAX_COLUMNS:,} columns. Save it as .npy or .npz.")
    layout = find_layout(rows, name, notes)
    sample = [row for row in rows[layout.start :] if any(row)]
    layout, width = _fit_header(layout, sample)
    body = text[sum(map(len, lines[: ends[layout.start]])) :]
    del text
    frame = _read_body(body, separator, _column_types(sample, width), layout.start, name, notes)
    frame.columns = column_names(layout.header, width)
    return frame, layout, separator


def _head(text: str) -> list[str]:
    lines: list[str] = []
    start = 0
    while start < len(text) and len(lines) < HEAD_ROWS:
        if start > _HEAD_CHARACTERS and len(lines) >= _FEWEST_HEAD_ROWS:
            break
        end = text.find("\n", start) + 1 or len(text)
        lines.append(text[start:end])
        start = end
    return lines


def _records(
    lines: list[str] | io.StringIO, separator: str, name: str
) -> Iterator[tuple[Row, int]]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        for row in reader:
            yield row, reader.line_num
    except csv.Error as error:
        raise InputError(
            f"{name} has a cell of more than {csv.field_size_limit():,} characters. "
            "Look for a quotation mark that is never closed."
        ) from error


def _find_separator(lines: list[str], name: str) -> str:
    """The one that gives the most rows the same number of cells, or NUL for a single column."""
    lines = [line for line in lines if line.strip()]
    best, most = "\0", 0.0
    for separator in _SEPARATORS:
        if not any(separator in line for line in lines):
            continue
        rows = [row for row, _ in _records(lines, separator, name)]
        widths = Counter(len(row) for row in rows if len(row) > 1)
        if 2 * widths.total() >= len(rows):
            # A row that splits at all counts for more than one that splits evenly.
            score = (2 * widths.total() + max(widths.values())) / len(rows)
            best, most = (separator, score) if score > most else (best, most)
    if best == "," and _is_one_column_with_commas(lines):
        return "\0"
    return " " if best == "\0" and _is_spaced(lines) else best


def _is_one_column_with_commas(lines: list[str]) -> bool:
    numbers = (re.fullmatch(r"-?[0-9.]+(,[0-9]+)?\s*", line) for line in lines[1:])
    return not re.search("[, ]", lines[0].strip()) and all(numbers)


def _is_spaced(lines: list[str]) -> bool:
    """Spaces separate numbers, but not the words of a label such as `cluster 1`."""
    rows = [line.split(None, 50)[:50] for line in lines[len(lines) // 2 :]]
    cells = [cell for row in rows for cell in row]
    return len(cells) >= 2 * len(rows) > 0 and 2 * sum(map(looks_like_number, cells)) > len(cells)


def _single_spaces(text: str) -> str:
    text = text.replace("\t", " ")
    while "  " in text:
        text = text.replace("  ", " ")
    return text.replace(" \n", "\n").replace("\n ", "\n").strip(" ").removeprefix("# ")


def _fit_header(layout: Layout, sample: list[Row]) -> tuple[Layout, int]:
    usual = Counter(map(len, sample)).most_common(1)[0][0] if sample else 0
    header = layout.header
    # R's write.table gives row names no header cell.
    row_names = {row[0] for row in sample if len(row) == len(header) + 1 and row[-1]}
    if len(header) > 1 and sample and len(row_names) == len(sample):
        return Layout(["", *header], layout.start), usual
    if header and any(any(row[len(header) :]) for row in sample):
        return layout, len(header)
    return layout, max(len(header), usual)


def _column_types(sample: list[Row], width: int) -> list[pl.DataType]:
    """Polars parses the plainly numeric columns as it reads. The first may hold ids such as 007."""
    import polars as pl

    types: list[pl.DataType] = []
    for column in range(width):
        cells = "".join(f"{row[column]}\n" for row in sample if column < len(row))
        if _INTEGERS.fullmatch(cells):
            types.append(pl.Int64() if column and cells.strip() else pl.String())
        else:
            plain = _DECIMALS.fullmatch(cells) and _PROVES_POINT.search(cells)
            types.append(pl.Float64() if plain else pl.String())
    return types


def _read_body(
    body: str, separator: str, types: list[pl.DataType], start: int, name: str, notes: Notes
) -> pl.DataFrame:
    content = body.encode(errors="replace")
    if _quotes_are_regular(content, separator):
        frame = _parse(content, separator, types)
        if frame is not None and not _has_short_rows(frame, content, separator):
            return frame
    content = _regular_csv(body, separator, len(types), start, name, notes)
    frame = _parse(content, ",", types)
    if frame is None:
        raise InputError(f"{name} cannot be read as a table. Save it again as CSV or .xlsx.")
    return frame


def _parse(content: bytes, separator: str, types: list[pl.DataType]) -> pl.DataFrame | None:
    import polars as pl

    names = [f"c{index}" for index in range(len(types))]
    content = f"{separator.join(names)}\n".encode() + content
    for attempt in (types, [pl.String()] * len(types)):
        try:
            schema = dict(zip(names, attempt, strict=True))
            return pl.read_csv(content, separator=separator, schema=schema)
        except (pl.exceptions.ComputeError, pl.exceptions.SchemaError):
            continue
    return None


def _quotes_are_regular(content: bytes, separator: str) -> bool:
    """Whether quotes only open and close cells. Polars misreads others, such as inch marks."""
    if b'"' not in content:
        return True
    codes = np.frombuffer(b"\n" + content + b"\n", dtype=np.uint8)
    quotes = np.flatnonzero(codes == ord('"'))
    outside = np.concatenate([codes[quotes[::2] - 1], codes[quotes[1::2] + 1]])
    return len(quotes) % 2 == 0 and bool(np.isin(outside, list(f'\n"{separator}'.encode())).all())


def _has_short_rows(frame: pl.DataFrame, content: bytes, separator: str) -> bool:
    """Polars pads a short row silently, though its cells may have slipped into other columns."""
    import polars as pl

    if not frame.to_series(-1).has_nulls():
        return False
    blank = frame.select(pl.all_horizontal(pl.all().is_null()).sum()).item()
    quoted = sum(
        text.str.count_matches(separator, literal=True).sum()
        for text in frame
        if text.dtype == pl.String
    )
    found = content.count(separator.encode()) - quoted
    return found not in [rows * (frame.width - 1) for rows in (frame.height, frame.height - blank)]


def _regular_csv(
    body: str, separator: str, width: int, start: int, name: str, notes: Notes
) -> bytes:
    """The slow way, row by row: mends what can be mended and names the row that cannot."""
    output = io.StringIO()
    writer = csv.writer(output, lineterminator="\n")
    short = []
    lines_before = 0
    # The last record is a sentinel. An unclosed quote swallows it.
    records = _records(io.StringIO(f"{body.removesuffix(chr(10))}\n\x01\n"), separator, name)
    for number, (row, lines_read) in enumerate(records, start + 1):
        if lines_read > lines_before + 1 and _swallows_rows(row, separator, width):
            raise InputError(
                f"Row {number} of {name} opens a quotation mark and does not close it, so the "
                "rows below it would be lost. Close or remove the mark."
            )
        lines_before = lines_read
        if row == ["\x01"]:
            continue
        if any(map(str.strip, row[width:])):
            raise InputError(
                f"Row {number} of {name} has {len(row)} cells, but the table has "
                f"{counted(width, 'column')}. Put quotes around any cell that holds "
                f"{separator!r}, or give every column a name."
            )
        if 1 < len(row) < width and any(row[1:]):
            short.append(number)
        writer.writerow(row[:width])
    if short:
        notes.warn(
            f"{counted(len(short), 'row')} of {name}, first row {short[0]}, had fewer than {width} "
            "cells. The last cells were taken as empty: check that no others are missing."
        )
    return output.getvalue().encode(errors="replace")


def _swallows_rows(row: Row, separator: str, width: int) -> bool:
    return row[-1].endswith("\n\x01\n") or any(
        line.count(separator) >= max(width - 1, 2)
        for cell in row
        for line in cell.split("\n")[1:-1]
    )
