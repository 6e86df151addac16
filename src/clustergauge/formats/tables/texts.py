"""Reads documents that are kept as a table or as JSON."""

import contextlib
import csv
import io
import itertools
import json
import statistics
from collections import Counter
from pathlib import Path
from typing import Any

from clustergauge.errors import InputError, Notes
from clustergauge.formats.corpora import stream_lines
from clustergauge.formats.files import StrPath
from clustergauge.formats.tables.workbooks import WORKBOOK_SUFFIXES
from clustergauge.formats.text import plain_suffix, read_text

_TABLE_SUFFIXES = (".csv", ".tsv", ".parquet", *WORKBOOK_SUFFIXES)
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_SAMPLE_ROWS = 100
_TOP_ROWS = 6
_LONGEST_NAME = 3  # words


def is_table_file(path: StrPath) -> bool:
    return plain_suffix(path) in _TABLE_SUFFIXES + _JSON_SUFFIXES


def is_json_file(path: StrPath) -> bool:
    return plain_suffix(path) in _JSON_SUFFIXES


def read_texts(path: StrPath, encoding: str | None, notes: Notes) -> Any:
    """A frame, or a list if the file is JSON without records."""
    from clustergauge.formats.tables.reading import read_table

    if is_json_file(path):
        return read_json(path, encoding, notes)
    with contextlib.suppress(csv.Error):  # a cell too long for this reader
        if plain_suffix(path) in (".csv", ".tsv") and _is_one_column(path, encoding):
            return _read_one_column(path, encoding, notes)
    return read_table(path, encoding=encoding, notes=notes)


def _is_one_column(path: StrPath, encoding: str | None) -> bool:
    """The commas of prose differ in number from row to row, and have no header above them."""
    if not Path(path).is_file():
        return False
    opening, _ = next(stream_lines(path, encoding, Notes()), ("", 0))
    for separator in ",;\t|":
        reader = csv.reader(io.StringIO(opening), delimiter=separator)
        rows = list(itertools.islice(filter(None, reader), _SAMPLE_ROWS))
        if not rows:
            return False
        [(width, count)] = Counter(map(len, rows)).most_common(1)
        headed = any(
            len(row) > 1
            and all(len(cell.split()) <= _LONGEST_NAME for cell in row)
            # A title may have a comma too, but then most rows are narrower than it.
            and sum(len(other) >= len(row) for other in rows) >= 0.8 * len(rows)
            for row in [rows[0], *(row for row in rows[:_TOP_ROWS] if len(row) == width)]
        )
        if headed or (width > 1 and count >= 0.9 * len(rows)):
            return False
    return True


def _read_one_column(path: StrPath, encoding: str | None, notes: Notes) -> Any:
    import polars as pl

    text = read_text(path, encoding=encoding, notes=notes)
    try:
        rows = [",".join(row) for row in csv.reader(io.StringIO(text), strict=True) if row]
    except csv.Error as error:
        if "limit" in str(error):
            raise
        rows = list(filter(None, text.split("\n")))  # its quotation marks belong to the prose
    rows = [row for row in rows if not (row.isspace() or row.startswith("```"))]
    if (header := _header_among(rows)) is None:
        notes.add(f"{path} has one column and no header, so each row is a document.")
        return pl.DataFrame({"column 1": rows})
    notes.add(f"Took the documents of {path} from below the header {rows[header]!r}.")
    return pl.DataFrame({rows[header].strip(): rows[header + 1 :]})


def _header_among(rows: list[str]) -> int | None:
    """A name far shorter than the documents, with at most a few short titles above it."""
    filled = [(n, len(row.split())) for n, row in enumerate(rows[:_SAMPLE_ROWS]) if row]
    usual = statistics.median([length for _, length in filled[1:]] or [0])
    header = None
    for number, length in filled[:_TOP_ROWS]:
        if length <= min(_LONGEST_NAME, usual / 3) or (length == 1 and number == filled[0][0]):
            header = number
        if length > usual / 2 or (header is not None and rows[header].isidentifier()):
            break
    return header


def read_json(path: StrPath, encoding: str | None, notes: Notes) -> Any:
    """The documents of a JSON array or of JSON lines: a frame if they are records, else a list."""
    text = read_text(path, encoding=encoding, notes=notes).strip()
    try:
        if plain_suffix(path) == ".json" and not text.startswith("{"):
            documents = json.loads(text)
        else:
            documents = [json.loads(line) for line in text.split("\n") if line.strip()]
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{path} is neither a JSON array nor a JSON value a line. Give a string, a list of "
            "words or a record for each document."
        ) from error
    if not (isinstance(documents, list) and documents and {*map(type, documents)} == {dict}):
        return documents
    import polars as pl

    def column(key: str) -> pl.Series:
        cells = [record.get(key) for record in documents]
        with contextlib.suppress(TypeError, OverflowError, pl.exceptions.PolarsError):
            return pl.Series(key, cells)
        return pl.Series(key, [None if cell is None else str(cell) for cell in cells])

    return pl.DataFrame(map(column, dict.fromkeys(key for record in documents for key in record)))
