"""Reads the rows below a CSV file's header: by Polars, after mending them if they are irregular."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from clustergauge.errors import InputError, Notes, counted
from clustergauge.formats.tables.layout import Row
from clustergauge.formats.tables.numbers import spelled_twice

if TYPE_CHECKING:
    import polars as pl

# Each is matched against the first cells of a column, one a line.
_INTEGERS = re.compile(r"(?:(?:-?(?:0|[1-9][0-9]{0,17})|NA)?\n)*")
_DECIMALS = {
    mark: re.compile(rf"(?:(?:[-+]?[0-9]+(?:[{mark}][0-9]*)?(?:[eE][-+]?[0-9]+)?|NA|nan|NaN)?\n)*")
    for mark in ".,"
}
_NO_THOUSANDS = {mark: re.compile(rf"(?m)[{mark}](?![0-9]{{3}}$)|^-?0[{mark}]") for mark in ".,"}
_SMALL_WHOLE = re.compile(r"(?m)^-?[0-9]{1,3}$")
_THOUSANDS_POINT = re.compile(rb"\.[0-9]{3}(?![0-9])")
_END = "\x01"


@dataclass(frozen=True)
class Body:
    """The rows after `skipped_lines` of `content`. A spreadsheet counts them from `first_row`."""

    content: bytes
    skipped_lines: int
    separator: str
    first_row: int
    name: str

    @property
    def offset(self) -> int:
        offset = 0
        for _ in range(self.skipped_lines):
            offset = self.content.find(b"\n", offset) + 1 or len(self.content)
        return offset


def records(lines: Iterable[str], separator: str) -> Iterator[tuple[Row, int]]:
    """Each row with the number of lines read so far, since a cell may span several."""
    # A cell may hold a whole document, far past the module's own limit.
    csv.field_size_limit(max(csv.field_size_limit(), 2**31 - 1))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    for row in reader:
        yield row, reader.line_num


def read_body(
    body: Body, sample: list[Row], width: int, notes: Notes
) -> tuple[pl.DataFrame, str | None]:
    """The columns, numeric only where the `sample` is plainly so, and the decimal mark it shows."""
    import polars as pl

    types, mark = _column_types(sample, width, body.separator)
    if mark == "," and _THOUSANDS_POINT.search(body.content):
        # Told of decimal commas, Polars would still read 1.234 as a little over one.
        types = [pl.String() if kind == pl.Float64 else kind for kind in types]
    if _quotes_are_regular(body):
        frame = _parse(body, types, mark)
        if frame is not None and not _has_short_rows(frame, body):
            return frame, mark
    frame = _parse(_mended(body, width, notes), types, mark)
    if frame is None:
        raise InputError(f"{body.name} cannot be read as a table. Save it again as CSV or .xlsx.")
    return frame, mark


def _column_types(
    sample: list[Row], width: int, separator: str
) -> tuple[list[pl.DataType], str | None]:
    import polars as pl

    columns = ["".join(f"{row[i]}\n" for row in sample if i < len(row)) for i in range(width)]
    # Where decimal commas are likely, 1.234 has to wait until the whole table has been seen.
    commas = separator == ";" or any("," in cells for cells in columns)
    types: list[pl.DataType] = [pl.String()] * width
    decimals: dict[str, list[int]] = {".": [], ",": []}
    if width == 1 and re.search("(?i)na", columns[0]):
        return types, None  # as a number, NA could not be told from a blank line
    for index, cells in enumerate(columns):
        if _INTEGERS.fullmatch(cells):
            # The first column may have ids such as 007 further down.
            types[index] = pl.Int64() if index and cells.strip("NA\n") else pl.String()
            continue
        unsure = commas or (separator in "\t|" and _SMALL_WHOLE.search(cells))
        for mark, found in decimals.items():
            shown = _NO_THOUSANDS[mark].search(cells) if unsure else mark in cells
            if shown and _DECIMALS[mark].fullmatch(cells):
                found.append(index)
    shown_marks = [mark for mark, found in decimals.items() if found]
    if len(shown_marks) != 1:
        return types, None
    if separator != shown_marks[0]:
        for index in decimals[shown_marks[0]]:
            if not spelled_twice(columns[index].split()):
                types[index] = pl.Float64()
    return types, shown_marks[0]


def _parse(body: Body, types: list[pl.DataType], mark: str | None) -> pl.DataFrame | None:
    import polars as pl

    content, skipped = body.content, body.skipped_lines
    offset = body.offset
    first_line = content[offset : content.find(b"\n", offset) + 1 or len(content)]
    # Polars counts the columns in the first line. A line of our own costs a copy of the file.
    own_line = (
        b'"' in first_line
        or not first_line.strip()
        or (first_line.count(body.separator.encode()) != len(types) - 1)
    )
    if own_line:
        empty_row = body.separator.join(['""'] * len(types))
        content, skipped = b"".join([f"{empty_row}\n".encode(), memoryview(content)[offset:]]), 0
    for attempt in (types, [pl.String()] * len(types)):
        schema = {f"column_{index}": kind for index, kind in enumerate(attempt)}
        try:
            return pl.read_csv(
                content,
                has_header=False,
                skip_lines=skipped,
                separator=body.separator,
                schema=schema,
                null_values={name: "NA" for name in schema if schema[name] != pl.String} or None,
                decimal_comma=mark == "," != body.separator,
            ).slice(int(own_line))
        except pl.exceptions.PolarsError:
            continue
    return None


def _quotes_are_regular(body: Body) -> bool:
    """Whether quotes only open and close cells. Polars misreads others, such as inch marks."""
    if body.content.find(b'"', body.offset) < 0:
        return True
    codes = np.frombuffer(body.content, dtype=np.uint8)[body.offset :]
    quotes = np.flatnonzero(codes == ord('"'))
    # At either end of the file the quote stands for its own neighbour, which passes.
    outside = codes.take(np.concatenate([quotes[::2] - 1, quotes[1::2] + 1]), mode="clip")
    allowed = list(f'\n"{body.separator}'.encode())
    return len(quotes) % 2 == 0 and bool(np.isin(outside, allowed).all())


def _has_short_rows(frame: pl.DataFrame, body: Body) -> bool:
    """Polars pads a short row silently, though its cells may have slipped into other columns."""
    import polars as pl

    if not frame.to_series(-1).has_nulls():
        return False
    blank = frame.select(pl.all_horizontal(pl.all().is_null()).sum()).item()
    quoted = sum(
        text.str.count_matches(body.separator, literal=True).sum()
        for text in frame
        if text.dtype == pl.String
    )
    found = body.content.count(body.separator.encode(), body.offset) - quoted
    return found not in [rows * (frame.width - 1) for rows in (frame.height, frame.height - blank)]


def _mended(body: Body, width: int, notes: Notes) -> Body:
    """The slow way, row by row: mends what can be mended and names the row that cannot."""
    output = io.StringIO()
    writer = csv.writer(output, delimiter=body.separator, lineterminator="\n")
    short = []
    lines_before = 0
    # A quotation mark that is never closed swallows the last line, which is ours.
    text = body.content[body.offset :].decode().removesuffix("\n") + f"\n{_END}\n"
    rows = records(io.StringIO(text), body.separator)
    for number, (row, lines_read) in enumerate(rows, body.first_row):
        if lines_read > lines_before + 1 and _swallows_rows(row, body.separator, width):
            raise InputError(
                f"Row {number} of {body.name} opens a quotation mark and does not close it, so "
                "the rows below it would be lost. Close or remove the mark."
            )
        lines_before = lines_read
        if any(map(str.strip, row[width:])):
            raise InputError(
                f"Row {number} of {body.name} has {len(row)} cells, but the table has "
                f"{counted(width, 'column')}. Put quotes around any cell that holds "
                f"{body.separator!r}, or give every column a name."
            )
        if len(row) < width and any(row[1:]):
            short.append(number)
        if row != [_END]:
            writer.writerow(row[:width])
    if short:
        notes.warn(
            f"{counted(len(short), 'row')} of {body.name}, first row {short[0]}, had fewer than "
            f"{width} cells. The last cells were taken as empty: check that no others are missing."
        )
    return replace(body, content=output.getvalue().encode(), skipped_lines=0)


def _swallows_rows(row: Row, separator: str, width: int) -> bool:
    later_lines = (line for cell in row for line in cell.split("\n")[1:-1])
    whole_row = any(line.count(separator) >= max(width - 1, 2) for line in later_lines)
    return whole_row or row[-1].endswith(f"\n{_END}\n")
