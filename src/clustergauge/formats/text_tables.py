"""Reads documents that are kept as a table or as JSON."""

import contextlib
import csv
import io
import itertools
import json
import os
import statistics
from collections import Counter
from pathlib import Path
from typing import Any

from clustergauge.errors import InputError, Notes
from clustergauge.formats.corpora import stream_lines
from clustergauge.formats.text import read_text
from clustergauge.formats.writing import StrPath

_TABLE_SUFFIXES = (".csv", ".tsv", ".parquet", ".xlsx", ".xlsm", ".xls", ".ods")
_SAMPLE_ROWS = 100
_LONGEST_NAME = 3  # words


def is_table_file(path: StrPath) -> bool:
    return _plain_name(path).endswith(_TABLE_SUFFIXES) or _is_json_file(path)


def read_texts(path: StrPath, encoding: str | None, notes: Notes) -> Any:
    """A frame, or a list if the file is JSON without records."""
    from clustergauge.formats.tables import read_table

    if _is_json_file(path):
        return _read_json(path, encoding, notes)
    with contextlib.suppress(csv.Error):  # a cell too long for this reader
        if _plain_name(path).endswith((".csv", ".tsv")) and _is_one_column(path, encoding):
            return _read_one_column(path, encoding, notes)
    return read_table(path, encoding=encoding, notes=notes)


def _plain_name(path: StrPath) -> str:
    return os.fspath(path).lower().removesuffix(".gz")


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
            len(row) > 1 and all(len(cell.split()) <= _LONGEST_NAME for cell in row)
            for row in [rows[0], *(row for row in rows[:6] if len(row) == width)]
        )
        if headed or (width > 1 and count >= 0.9 * len(rows)):
            return False
    return True


def _read_one_column(path: StrPath, encoding: str | None, notes: Notes) -> Any:
    import polars as pl

    text = read_text(path, encoding=encoding, notes=notes).strip("\n")
    try:
        documents = [",".join(row) for row in csv.reader(io.StringIO(text), strict=True)]
    except csv.Error as error:
        if "limit" in str(error):
            raise
        documents = text.split("\n")  # its quotation marks belong to the prose
    first, *others = (len(document.split()) for document in documents[:_SAMPLE_ROWS] or [""])
    if others and (first == 1 or 0 < first <= min(_LONGEST_NAME, statistics.median(others) / 3)):
        notes.add(f"{path} has one column, headed {documents[0]!r}.")
        return pl.DataFrame({documents[0].strip(): documents[1:]})
    notes.add(f"{path} has one column and no header, so each row is a document.")
    return pl.DataFrame({"column 1": documents})


def _is_json_file(path: StrPath) -> bool:
    return _plain_name(path).endswith((".json", ".jsonl", ".ndjson"))


def _read_json(path: StrPath, encoding: str | None, notes: Notes) -> Any:
    """The documents of a JSON array or of JSON lines: a frame if they are records, else a list."""
    text = read_text(path, encoding=encoding, notes=notes).strip()
    try:
        if _plain_name(path).endswith(".json") and not text.startswith("{"):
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
