"""Reads a CSV file of documents, which may be one column of prose."""

import itertools
import re
import statistics
from collections import Counter

from clustergauge.errors import Notes
from clustergauge.formats.files import Source
from clustergauge.formats.tables.delimited import split_cells, split_rows
from clustergauge.formats.tables.layout import HEAD_ROWS, Cells
from clustergauge.formats.tables.table import Table
from clustergauge.formats.text import source_text

_TOP_ROWS = 6
_LONGEST_NAME = 3  # words
# Quotation marks that do not enclose a whole row belong to the prose.
_DOCUMENT = re.compile(r'(?m)^"((?:[^"]++|"")*+)",*$|^.+')


def read_delimited_documents(source: Source, notes: Notes) -> Cells | Table:
    import polars as pl

    name = source.name
    text = source_text(source, notes)
    if any(_splits_into_columns(text, separator) for separator in ",;\t|"):
        return split_cells(text, source, notes)
    rows = [
        row[0] if row[1] is None else row[1].replace('""', '"') for row in _DOCUMENT.finditer(text)
    ]
    rows = [row for row in rows if not (row.isspace() or row.startswith("```"))]
    if (header := _header_among(rows)) is None:
        notes.add(f"{name} has one column and no header, so each row is a document.")
        return Table(pl.DataFrame({"column 1": rows}))
    notes.add(f"Took the documents of {name} from below the header {rows[header]!r}.")
    return Table(pl.DataFrame({rows[header].strip(): rows[header + 1 :]}))


def _splits_into_columns(text: str, separator: str) -> bool:
    """The commas of prose differ in number from row to row, and have no header above them."""
    filled = (row for row in split_rows(text, separator) if row != [""])
    if not (rows := list(itertools.islice(filled, HEAD_ROWS))):
        return True
    [(width, count)] = Counter(map(len, rows)).most_common(1)
    headed = any(
        len(row) > 1
        and all(len(cell.split()) <= _LONGEST_NAME for cell in row)
        # A title may have a comma too, but then most rows are narrower than it.
        and sum(len(other) >= len(row) for other in rows) >= 0.8 * len(rows)
        for row in [rows[0], *(row for row in rows[:_TOP_ROWS] if len(row) == width)]
    )
    return headed or (width > 1 and count >= 0.9 * len(rows))


def _header_among(rows: list[str]) -> int | None:
    """A name far shorter than the documents, with at most a few short titles above it."""
    filled = [(n, len(row.split())) for n, row in enumerate(rows[:HEAD_ROWS]) if row]
    usual = statistics.median([length for _, length in filled[1:]] or [0])
    header = None
    for number, length in filled[:_TOP_ROWS]:
        if length <= min(_LONGEST_NAME, usual / 3) or (length == 1 and number == filled[0][0]):
            header = number
        if length > usual / 2 or (header is not None and rows[header].isidentifier()):
            break
    return header
