"""Chooses the reader for a file of data."""

from typing import Any

from clustergauge.errors import Notes
from clustergauge.formats import data_files
from clustergauge.formats.files import StrPath
from clustergauge.formats.tables import reading, texts
from clustergauge.formats.tables.origin import origin_of
from clustergauge.formats.tables.table import Table


def is_data_file(path: StrPath) -> bool:
    return data_files.is_data_file(path)


def is_table_file(path: StrPath) -> bool:
    return texts.is_table_file(path)


def read_table(
    path: StrPath,
    *,
    sheet: str | int | None = None,
    encoding: str | None = None,
    notes: Notes,
    find_strays: bool = True,
    content: bytes | None = None,
) -> Table:
    frame = reading.read_table(
        path, sheet=sheet, encoding=encoding, notes=notes, find_strays=find_strays, content=content
    )
    return Table(frame, origin_of(frame))


def read_data(
    path: StrPath, *, sheet: str | None = None, encoding: str | None = None, notes: Notes
) -> Any:
    return _explicit(data_files.read_data(path, sheet=sheet, encoding=encoding, notes=notes))


def read_texts(path: StrPath, encoding: str | None, notes: Notes) -> Any:
    return _explicit(texts.read_texts(path, encoding, notes))


def _explicit(read: Any) -> Any:
    return Table(read, origin_of(read)) if hasattr(read, "columns") else read
