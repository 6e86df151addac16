"""Splits CSV into cells: a few rows in Python, and all the data in one parse by Polars."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from clustergauge.errors import InputError, Notes, counted
from clustergauge.formats.tables.layout import Row

if TYPE_CHECKING:
    import polars as pl


def split_rows(text: str, separator: str) -> Iterator[Row]:
    """Ragged rows of cells. Unlike the csv module, this has no process-wide limit on a cell."""
    return (row for row, _ in rows_and_ends(text, separator))


def rows_and_ends(text: str, separator: str) -> Iterator[tuple[Row, int]]:
    row: Row = []
    for cell in _cell_pattern(separator).finditer(text):
        if row or cell.start() < len(text):
            row.append(_content_of(cell))
        if row and cell["end"] != separator:
            yield row, cell.end()
            row = []


def _cell_pattern(separator: str) -> re.Pattern[str]:
    """As in a spreadsheet, a quotation mark means something only where it opens a cell."""
    ends = re.escape(separator) + "\n"
    quoted = '(?: *"(?P<quoted>(?:[^"]++|"")*+)(?P<closed>")?)?'
    return re.compile(f"{quoted}(?P<plain>[^{ends}]*)(?P<end>[{ends}]?)")


def _content_of(cell: re.Match[str]) -> str:
    return (cell["quoted"] or "").replace('""', '"') + cell["plain"]


@dataclass(frozen=True)
class Body:
    """The rows of data, below one that is as wide and that a spreadsheet would number `first_row`."""

    name: str
    separator: str
    width: int
    first_row: int

    def requoted(self, text: str) -> str:
        """Quotes cells such as 5" disk in the standard way, which alone Polars understands."""
        ends = re.escape(self.separator) + "\n"
        standard = re.compile(f'(?:[^"]*+(?<![^{ends}])(?:"[^"]*+")++(?![^{ends}]))*+')
        cell_at = _cell_pattern(self.separator).match
        parts, done = [], 0
        last = text.rfind('"') + 1
        while (match := standard.match(text, done, last + 1)) and match.end() < last:
            quote = text.index('"', match.end())
            start = max(text.rfind(end, done, quote) for end in (self.separator, "\n")) + 1
            cell = cell_at(text, start)
            assert cell is not None
            if self._swallows_rows(cell):
                row = self.first_row + sum(1 for _ in split_rows(text[: start + 1], self.separator))
                raise InputError(
                    f"Row {row - 1} of {self.name} opens a quotation mark and does not close it, "
                    "so the rows below it would be lost. Close or remove the mark."
                )
            parts += [text[done:start], '"', _content_of(cell).replace('"', '""'), '"']
            done = cell.end("plain")
        return "".join([*parts, text[done:]])

    def _swallows_rows(self, cell: re.Match[str]) -> bool:
        """Whether a quotation runs to the end of the file, or over rows into the next one."""
        if cell["quoted"] is None or (cell["closed"] and not cell["plain"].strip()):
            return False
        inner_lines = cell["quoted"].split("\n")[1:-1]
        fewest = max(self.width - 1, 2)
        return not cell["closed"] or any(
            line.count(self.separator) >= fewest for line in inner_lines
        )

    def parse(
        self, content: bytes, numeric: Mapping[int, type], mark: str | None, notes: Notes
    ) -> pl.DataFrame:
        """The `numeric` columns are cast as they stream by. Cells that are no numbers after all
        are kept aside, and their columns come back as text."""
        import polars as pl

        # Polars casts only decimal points, so the two marks change places for the parse.
        swapped = mark == "," != self.separator
        names = [str(index) for index in range(self.width)]
        scan = pl.scan_csv(
            content.translate(bytes.maketrans(b".,", b",.")) if swapped else content,
            has_header=False,
            separator=self.separator,
            schema=dict.fromkeys(names, pl.String),
            truncate_ragged_lines=True,
        )
        wanted = []
        for index, name in enumerate(names):
            cells = pl.col(name)
            if index in numeric:
                number = cells.cast(numeric[index], strict=False)
                wanted.append(number.alias(f"number {name}"))
                cells = pl.when(number.is_null()).then(cells)
            wanted.append(cells)
        try:
            read = scan.select(wanted).collect(engine="streaming").slice(1).to_dict()
        except pl.exceptions.PolarsError as error:
            raise InputError(
                f"{self.name} cannot be read as a table. Save it again as CSV or .xlsx."
            ) from error
        frame = pl.DataFrame(
            [_column(read[name], read.get(f"number {name}"), swapped) for name in names]
        )
        separators = np.count_nonzero(np.frombuffer(content, np.uint8) == ord(self.separator))
        if separators != (frame.height + 1) * (self.width - 1) or frame.to_series(-1).has_nulls():
            self._check_widths(content, notes)
        return frame

    def _check_widths(self, content: bytes, notes: Notes) -> None:
        """Polars cuts and pads ragged rows silently, though their cells may have slipped."""
        codes = np.frombuffer(content, dtype=np.uint8)
        quotes = np.flatnonzero(codes == ord('"'))
        separators, line_ends = (
            found[np.searchsorted(quotes, found) % 2 == 0]
            for found in (np.flatnonzero(codes == ord(mark)) for mark in (self.separator, "\n"))
        )
        ends = np.append(line_ends, len(content))
        before = np.append(0, np.searchsorted(separators, ends))
        widths = np.diff(before) + 1
        padding = f' \t"{self.separator}'.encode()

        def has_more_cells(row: int, than: int) -> bool:
            return bool(content[separators[before[row] + than - 1] : ends[row]].strip(padding))

        for row in np.flatnonzero(widths > self.width).tolist():
            if has_more_cells(row, than=self.width):
                raise InputError(
                    f"Row {self.first_row + row} of {self.name} has {widths[row]} cells, but the "
                    f"table has {counted(self.width, 'column')}. Put quotes around any cell that "
                    f"holds {self.separator!r}, or give every column a name."
                )
        narrow = np.flatnonzero((widths > 1) & (widths < self.width)).tolist()
        if short := [row for row in narrow if has_more_cells(row, than=1)]:
            notes.warn(
                f"{counted(len(short), 'row')} of {self.name}, first row "
                f"{self.first_row + short[0]}, had fewer than {self.width} cells. The last cells "
                "were taken as empty: check that no others are missing."
            )


def _column(text: pl.Series, numbers: pl.Series | None, swapped: bool) -> pl.Series:
    if numbers is not None:
        if (text == "NA").all():
            return numbers
        text = text.fill_null(numbers.cast(str))
    return text.str.replace_many({".": ",", ",": "."}) if swapped else text
