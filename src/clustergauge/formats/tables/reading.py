"""Reads a table from any file that people keep one in."""

from __future__ import annotations

import io
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from clustergauge.errors import InputError, Notes
from clustergauge.formats.files import StrPath
from clustergauge.formats.tables.delimited import split_text
from clustergauge.formats.tables.layout import Cells
from clustergauge.formats.tables.names import column_names
from clustergauge.formats.tables.origin import Origin, remember_origin
from clustergauge.formats.tables.tidying import tidy
from clustergauge.formats.tables.workbooks import is_workbook, split_sheet
from clustergauge.formats.text import as_utf8, display_name, read_bytes

if TYPE_CHECKING:
    import polars as pl


def read_table(
    path: StrPath,
    *,
    sheet: str | int | None = None,
    encoding: str | None = None,
    notes: Notes,
    find_strays: bool = True,
    content: bytes | None = None,
) -> pl.DataFrame:
    """The data rows of a CSV, spreadsheet or Parquet file, told apart by content, not by name.

    A column whose cells are all numbers is numeric, any other is text, and empty cells are null.
    `origin_of(frame)` says where each row stood in the file. Without `find_strays`, rows that look
    like units, totals or footnotes stay, and so do blank ones. `content` is the file's, if it has
    been read already.
    """
    content = read_bytes(path) if content is None else content
    name = display_name(path)
    if is_workbook(content, name, sheet):
        cells = split_sheet(content, name, sheet, notes)
    elif content.startswith(b"PAR1") and (content.endswith(b"PAR1") or b"\0" in content[:200]):
        cells = Cells(_read_parquet(content, name), layout=None, decimal_mark=None)
    elif content.startswith(np.lib.format.MAGIC_PREFIX):
        raise InputError(f"{name} is a NumPy array. Pass it as a file whose name ends in .npy.")
    else:
        content = as_utf8(content, name, encoding=encoding, notes=notes)
        cells = split_text(content, name, notes)
    del content
    return _data_of(cells, name, notes, find_strays)


def _read_parquet(content: bytes, name: str) -> pl.DataFrame:
    import polars as pl

    try:
        frame = pl.read_parquet(io.BytesIO(content))
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise InputError(f"{name} is a damaged Parquet file. Save it again.") from error
    frame.columns = column_names(frame.columns, frame.width)
    return frame


def _data_of(cells: Cells, name: str, notes: Notes, find_strays: bool) -> pl.DataFrame:
    first = 1 if cells.layout is None else cells.layout.start + 1
    body = range(first, first + cells.frame.height)
    rows = np.arange(body.start, body.stop, dtype=np.int64)
    has_header = cells.layout is None or bool(cells.layout.header)
    origin = Origin(name, rows, has_header, cells.decimal_mark, body)
    tidied = tidy(cells.frame, origin, notes, find_strays=find_strays, doubt=cells.doubt)
    if tidied.frame.is_empty():
        raise InputError(f"{name} has no rows of data.")
    # Separators at the end of each line make a column with neither name nor cells.
    frame = tidied.frame.drop(
        column.name
        for number, column in enumerate(tidied.frame, 1)
        if column.name == f"column {number}" and not column.count()
    )
    origin = replace(
        origin, rows=rows[tidied.kept], decimal_mark=tidied.decimal_mark, spellings=tidied.spellings
    )
    remember_origin(frame, origin)
    return frame
