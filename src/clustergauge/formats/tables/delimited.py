"""Finds the separator and header of a CSV file. Only the first rows are looked at here."""

from __future__ import annotations

import re
from collections import Counter

from clustergauge.errors import InputError, Notes
from clustergauge.formats.tables.delimited_body import Body, read_body, records
from clustergauge.formats.tables.layout import (
    HEAD_ROWS,
    Cells,
    Layout,
    Row,
    find_layout,
)
from clustergauge.formats.tables.names import column_names
from clustergauge.formats.tables.numbers import looks_like_number

MAX_COLUMNS = 100_000
# On a tie the earlier wins, since commas also occur inside numbers.
_SEPARATORS = ("\t", ";", "|", ",")
_ONE_COLUMN = "\0"
_WITH_COMMA = r"-?(?:[0-9]{1,3}(?:\.[0-9]{3})+|[0-9]+)(?:,[0-9]+)?\s*"
_HEAD_BYTES = 2**18
_FEWEST_HEAD_ROWS = 12


def split_text(content: bytes, name: str, notes: Notes) -> Cells:
    """`content` is UTF-8 with plain line ends."""
    if b"\0" in content:
        content = content.replace(b"\0", b"")
    if content.startswith(b"```"):
        content = re.sub(rb"(?m)^```.*$", b"", content)
    lines = _head(content)
    if declared := re.fullmatch(r'(?ia)"?sep=([\t -!#-~])"?[,;\t]*\n', lines[0] if lines else ""):
        separator, content = declared[1], content[len(lines[0]) - 1 :]
        lines[0] = "\n"
    else:
        separator = _find_separator(lines)
    if separator == " ":
        content = _single_spaces(content)
        lines = _head(content)
    rows, ends = [], [0]
    for row, lines_read in records(lines, separator):
        rows.append([cell.strip() for cell in row])
        ends.append(lines_read)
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
    body = Body(content, ends[layout.start], separator, layout.start + 1, name)
    frame, mark = read_body(body, sample, width, notes)
    frame.columns = column_names(layout.header, width)
    return Cells(frame, layout, mark, doubt=separator in (";", _ONE_COLUMN))


def _head(content: bytes) -> list[str]:
    lines: list[str] = []
    start = 0
    while start < len(content) and len(lines) < HEAD_ROWS:
        if start > _HEAD_BYTES and len(lines) >= _FEWEST_HEAD_ROWS:
            break
        end = content.find(b"\n", start) + 1 or len(content)
        lines.append(content[start:end].decode())
        start = end
    return lines


def _find_separator(lines: list[str]) -> str:
    """The one that gives the most rows the same number of cells."""
    lines = [line for line in lines if line.strip()]
    best, most = _ONE_COLUMN, 0.0
    for separator in _SEPARATORS:
        if not any(separator in line for line in lines):
            continue
        rows = [row for row, _ in records(lines, separator)]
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
    """Spaces separate numbers, but not the words of a label such as `cluster 1`."""
    rows = [line.split(None, 50)[:50] for line in lines[len(lines) // 2 :]]
    cells = [cell for row in rows for cell in row]
    return len(cells) >= 2 * len(rows) > 0 and 2 * sum(map(looks_like_number, cells)) > len(cells)


def _single_spaces(content: bytes) -> bytes:
    content = content.replace(b"\t", b" ")
    while b"  " in content:
        content = content.replace(b"  ", b" ")
    # numpy.savetxt begins its header with "# ".
    return content.replace(b" \n", b"\n").replace(b"\n ", b"\n").strip(b" ").removeprefix(b"# ")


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
