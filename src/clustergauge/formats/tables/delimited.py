"""Reads CSV and its kin. The first rows settle the dialect, and then Polars parses all at once."""

from __future__ import annotations

import itertools
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from clustergauge.errors import InputError, Notes, counted
from clustergauge.formats.files import Source
from clustergauge.formats.tables.casting import cast_columns
from clustergauge.formats.tables.layout import HEAD_ROWS, Cells, Layout, Row, find_layout
from clustergauge.formats.tables.numbers import looks_like_number, spelled_twice
from clustergauge.formats.tables.table import column_names
from clustergauge.formats.text import source_text

if TYPE_CHECKING:
    import polars as pl

MAX_COLUMNS = 100_000
# On a tie the earlier wins, since commas also occur inside numbers.
_SEPARATORS = ("\t", ";", "|", ",")
_ONE_COLUMN = "\0"
_DECLARED = re.compile(r'(?ia)"?sep=([\t -!#-~])"?[,;\t]*(?=\n)')
_WITH_COMMA = r"-?(?:[0-9]{1,3}(?:\.[0-9]{3})+|[0-9]+)(?:,[0-9]+)?\s*"
_HEAD_CHARACTERS = 2**18
_FEWEST_HEAD_ROWS = 12
_COMPARED_CHARACTERS = 2**16
# Each is matched against the first cells of a column, one a line.
_INTEGERS = re.compile(r"(?:(?:-?(?:0|[1-9][0-9]{0,17})|NA)?\n)*")
_DECIMALS = {
    mark: re.compile(rf"(?:(?:[-+]?[0-9]+(?:[{mark}][0-9]*)?(?:[eE][-+]?[0-9]+)?|NA|nan|NaN)?\n)*")
    for mark in ".,"
}
_NO_THOUSANDS = {mark: re.compile(rf"(?m)[{mark}](?![0-9]{{3}}$)|^-?0[{mark}]") for mark in ".,"}
_SMALL_WHOLE = re.compile(r"(?m)^-?[0-9]{1,3}$")


def read_delimited(source: Source, notes: Notes) -> Cells:
    return split_cells(source_text(source, notes), source, notes)


def split_cells(text: str, source: Source, notes: Notes) -> Cells:
    name = source.name
    text, separator = _find_dialect(text)
    if separator == "\t" and (aligned := _single_tabs(text)):
        text = aligned
        notes.add(f"Took runs of tabs in {name} as one, which gives every row as many cells.")
    head = list(_rows_and_ends("".join(_first_lines(text)), separator))
    rows = [list(map(str.strip, row)) for row, _ in head]
    if not any(map(any, rows)):
        more = f" in its first {HEAD_ROWS} rows" if len(rows) == HEAD_ROWS else ""
        raise InputError(f"{name} is empty{more}.")
    if max(map(len, rows)) > MAX_COLUMNS:
        raise InputError(f"{name} has more than {MAX_COLUMNS:,} columns. Save it as .npy or .npz.")
    layout = find_layout(rows, name, notes)
    sample = [row for row in rows[layout.start :] if any(row)]
    layout, width = _fit_header(layout, sample)
    if separator == _ONE_COLUMN and layout.start != 1:
        _note_one_column(sample, name, notes)
    numeric, mark = _numeric_columns(sample, width, separator)
    # Polars counts the columns in the first line. If that is no whole header, an empty row stands
    # in for all that is above the data.
    if not (layout.start == 1 and layout.header and len(rows[0]) == width):
        above = text[: head[layout.start - 1][1] if layout.start else 0]
        text = text.replace(above, separator.join(['""'] * width) + "\n", 1)
    body = _Body(name, separator, width, first_row=layout.start)
    content = _as_utf8(body.requoted(text), source.content)
    del text
    frame = body.parse(content, numeric, mark, notes)
    frame.columns = column_names(layout.header, width)
    return Cells(frame, layout, mark, doubt=separator in (";", _ONE_COLUMN))


def _as_utf8(text: str, stored: bytes) -> bytes:
    """For most files this is what is `stored`, and comparing is far cheaper than another copy."""
    done = 0
    for start in range(0, len(text), _COMPARED_CHARACTERS):
        piece = text[start : start + _COMPARED_CHARACTERS].encode()
        if not stored.startswith(piece, done):
            return text.encode()
        done += len(piece)
    return stored[:done]


def _find_dialect(text: str) -> tuple[str, str]:
    """The text without what only wraps or aligns the table, and its separator."""
    if "\0" in text:
        text = text.replace("\0", "")
    if text.startswith("```"):
        text = re.sub(r"(?m)^```.*$", "", text)
    if declared := _DECLARED.match(text):
        text, separator = text[declared.end() :], declared[1]
    else:
        separator = _find_separator([line for line in _first_lines(text) if line.strip()])
    return _single_spaces(text) if separator == " " else text, separator


def _first_lines(text: str) -> Iterator[str]:
    for number, line in enumerate(itertools.islice(re.finditer(".*\n|.+", text), HEAD_ROWS)):
        if line.start() > _HEAD_CHARACTERS and number >= _FEWEST_HEAD_ROWS:
            return
        yield line[0]


def _find_separator(lines: list[str]) -> str:
    """The one that gives the most rows the same number of cells."""
    text = "".join(lines)
    best, most = _ONE_COLUMN, 0.0
    for separator in (separator for separator in _SEPARATORS if separator in text):
        rows = list(split_rows(text, separator))
        widths = Counter(len(row) for row in rows if len(row) > 1)
        if 2 * widths.total() >= len(rows):
            # A row that splits at all counts for more than one that splits evenly.
            score = (2 * widths.total() + max(widths.values())) / len(rows)
            best, most = (separator, score) if score > most else (best, most)
    if best == "," and _is_one_column_with_commas(lines):
        return _ONE_COLUMN
    return " " if best == _ONE_COLUMN and _is_spaced(lines) else best


def _is_one_column_with_commas(lines: list[str]) -> bool:
    """Whether 5,1 is one number: it stands below one name, or is no pair of whole numbers."""
    words = [n for n, line in enumerate(lines) if not re.fullmatch(_WITH_COMMA, line)]
    start = words[-1] + 1 if words else 0
    name, numbers = "".join(lines[start - 1 : start]).strip(), lines[start:]
    if "," in name or (start > 1 and name.startswith("#")) or len(numbers) < start:
        return False
    if (start == 1 and " " not in name) or (start > 1 and not re.search("[0-9]", name)):
        return True
    return sum("," not in line for line in numbers) > 1 or any(
        re.search(",0[0-9]", line) for line in numbers
    )


def _note_one_column(sample: list[Row], name: str, notes: Notes) -> None:
    """Without a header in its first line, a file of decimal commas could be two columns."""
    if pair := next((row[0] for row in sample if re.fullmatch("-?[0-9]+,[0-9]+", row[0])), None):
        notes.add(
            f"Read {name} as one column, in which {pair} is one number. If it has two columns, "
            "give it a header that names both."
        )


def _is_spaced(lines: list[str]) -> bool:
    """Spaces separate numbers and quoted words, but not the words of a label like `cluster 1`."""
    rows = [line.split(None, 50)[:50] for line in lines[len(lines) // 2 :]]
    cells = [cell for row in rows for cell in row]
    whole = [cell for cell in cells if looks_like_number(cell) or re.fullmatch('"[^"]+"', cell)]
    return len(cells) >= 2 * len(rows) > 0 and 2 * len(whole) > len(cells)


def _single_spaces(text: str) -> str:
    text = text.replace("\t", " ")
    while "  " in text:
        text = text.replace("  ", " ")
    # numpy.savetxt begins its header with "# ".
    return text.replace(" \n", "\n").replace("\n ", "\n").strip(" ").removeprefix("# ")


def _single_tabs(text: str) -> str | None:
    """The text without the tabs that only align it, if that makes its ragged rows even. Around
    an empty cell, two tabs leave the row as wide as the others."""
    if "\t\t" not in text or _is_even(text):
        return None
    single = re.sub(r"(?m)\t+$|(?<=\t)\t+", "", text)
    return single if _is_even(single) else None


def _is_even(text: str) -> bool:
    return len({line.count("\t") for line in text.split("\n")} - {0}) == 1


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


def _numeric_columns(
    sample: list[Row], width: int, separator: str
) -> tuple[dict[int, type], str | None]:
    """The columns that begin with numbers as programs write them, and the decimal mark that they
    show. Read as people write them, as the other columns are later, they take ten times as long."""
    lines = [[f"{cell}\n" for cell in row[:width]] for row in sample]
    columns = list(map("".join, itertools.zip_longest([""] * width, *lines, fillvalue="")))
    if width == 1 and re.search("(?i)na", columns[0]):
        return {}, None  # as a number, NA could not be told from a blank line
    # Where decimal commas are likely, 1.234 has to wait until the whole table has been seen.
    commas = separator == ";" or any("," in cells for cells in columns)
    numeric: dict[int, type] = {}
    decimals: dict[str, list[int]] = {}
    for index, cells in enumerate(columns):
        if _INTEGERS.fullmatch(cells):
            # Left as text, the first column keeps a row of NA from passing for a blank one.
            if index and cells.strip("NA\n"):
                numeric[index] = int
            continue
        mark = "," if "," in cells else "."
        unsure = commas or (separator in "\t|" and _SMALL_WHOLE.search(cells))
        shown = _NO_THOUSANDS[mark].search(cells) if unsure else mark in cells
        if shown and _DECIMALS[mark].fullmatch(cells):
            decimals.setdefault(mark, []).append(index)
    if len(decimals) != 1:
        return numeric, None
    [(mark, found)] = decimals.items()
    if mark != separator:
        numeric |= {index: float for index in found if not spelled_twice(columns[index].split())}
    return numeric, mark


def split_rows(text: str, separator: str) -> Iterator[Row]:
    """Ragged rows of cells. Unlike the csv module, this has no process-wide limit on a cell."""
    return (row for row, _ in _rows_and_ends(text, separator))


def _rows_and_ends(text: str, separator: str) -> Iterator[tuple[Row, int]]:
    cells_from = _cell_pattern(separator).finditer
    start = 0
    while start < len(text):
        end = text.find("\n", start) + 1 or len(text)
        if text.find('"', start, end) < 0:
            row = text[start:end].removesuffix("\n").split(separator)
        else:
            row = []
            for cell in cells_from(text, start):
                row.append(_content_of(cell))
                if cell["end"] != separator:
                    end = cell.end()
                    break
        yield row, end
        start = end


def _cell_pattern(separator: str) -> re.Pattern[str]:
    """As in a spreadsheet, a quotation mark means something only where it opens a cell."""
    ends = re.escape(separator) + "\n"
    quoted = '(?: *"(?P<quoted>(?:[^"]++|"")*+)(?P<closed>")?)?'
    return re.compile(f"{quoted}(?P<plain>[^{ends}]*)(?P<end>[{ends}]?)")


def _content_of(cell: re.Match[str]) -> str:
    return (cell["quoted"] or "").replace('""', '"') + cell["plain"]


@dataclass(frozen=True)
class _Body:
    """The rows of data, below a row of full width that a spreadsheet would number `first_row`."""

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
        """The `numeric` columns come back as numbers, unless a cell is none after all."""
        import polars as pl

        # Polars casts only decimal points, so the two marks change places for the parse.
        swapped = mark == "," and self.separator not in ".,"
        scan = pl.scan_csv(
            content.translate(bytes.maketrans(b".,", b",.")) if swapped else content,
            has_header=False,
            separator=self.separator,
            schema=dict.fromkeys(map(str, range(self.width)), pl.String()),
            truncate_ragged_lines=True,
        )
        try:
            columns = cast_columns(scan, numeric, len(content) // self.width)
        except pl.exceptions.PolarsError as error:
            raise InputError(
                f"{self.name} cannot be read as a table. Save it again as CSV or .xlsx."
            ) from error
        frame = pl.DataFrame(columns)
        if swapped:
            frame = frame.with_columns(pl.col(pl.String).str.replace_many({".": ",", ",": "."}))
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
