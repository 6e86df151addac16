"""Reads a table from any file that people keep one in, and writes one back."""

from __future__ import annotations

import io
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from clustergauge.errors import InputError, Notes
from clustergauge.formats.tables.delimited import split_text
from clustergauge.formats.tables.layout import Cells, column_names
from clustergauge.formats.tables.origin import Origin, remember_origin
from clustergauge.formats.tables.tidying import tidy
from clustergauge.formats.tables.workbooks import is_workbook, split_sheet
from clustergauge.formats.text import as_utf8, display_name, read_bytes
from clustergauge.formats.writing import StrPath, write_atomically

if TYPE_CHECKING:
    import polars as pl

_FORMULA = r"^\s*[-+=@]|^[\t\r]"


def read_table(
    path: StrPath, *, sheet: str | int | None = None, encoding: str | None = None, notes: Notes
) -> pl.DataFrame:
    """The data rows of a CSV, spreadsheet or Parquet file, told apart by content, not by name.

    A column whose cells are all numbers is numeric, any other is text, and empty cells are null.
    `origin_of(frame)` says where each row stood in the file.
    """
    name = display_name(path)
    content = read_bytes(path)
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
    return _data_of(cells, name, notes)


def _read_parquet(content: bytes, name: str) -> pl.DataFrame:
    import polars as pl

    try:
        frame = pl.read_parquet(io.BytesIO(content))
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise InputError(f"{name} is a damaged Parquet file. Save it again.") from error
    frame.columns = column_names(frame.columns, frame.width)
    return frame


def _data_of(cells: Cells, name: str, notes: Notes) -> pl.DataFrame:
    first = 1 if cells.layout is None else cells.layout.start + 1
    body = range(first, first + cells.frame.height)
    rows = np.arange(body.start, body.stop, dtype=np.int64)
    has_header = cells.layout is None or bool(cells.layout.header)
    origin = Origin(name, rows, has_header, cells.decimal_mark, body)
    tidied = tidy(cells.frame, origin, notes, find_strays=True, doubt=cells.doubt)
    if tidied.frame.is_empty():
        raise InputError(f"{name} has no rows of data.")
    # Separators at the end of each line make a column with neither name nor cells.
    frame = tidied.frame.drop(
        column.name
        for number, column in enumerate(tidied.frame, 1)
        if column.name == f"column {number}" and not column.count()
    )
    remember_origin(
        frame, replace(origin, rows=rows[tidied.kept], decimal_mark=tidied.decimal_mark)
    )
    return frame


def check_table_name(path: StrPath) -> None:
    """Call this before long work too, so that the refusal comes at once."""
    if Path(path).suffix.lower() in (".xlsx", ".xls", ".ods", ".npy", ".npz", ".gz"):
        raise InputError(f"Cannot write {path} in that format. End it in .csv, .tsv or .parquet.")


def write_table(path: StrPath, columns: Mapping[str, Any], inputs: Iterable[StrPath] = ()) -> None:
    """Write CSV, or TSV or Parquet if the name says so. None and NaN become empty cells."""
    import polars as pl

    check_table_name(path)
    frame = pl.DataFrame([_series(name, cells) for name, cells in columns.items()])
    suffix = Path(path).suffix.lower()
    output = io.BytesIO()
    if suffix == ".parquet":
        frame.write_parquet(output)
    else:
        frame = pl.DataFrame([_inert(text) if text.dtype == pl.String else text for text in frame])
        frame.columns = _inert(pl.Series(frame.columns, dtype=pl.String)).to_list()
        frame.write_csv(output, separator="\t" if suffix == ".tsv" else ",")
    content = output.getvalue()
    if suffix != ".parquet" and not content.isascii():
        # Without the mark, Excel reads UTF-8 in the computer's own code page.
        content = "\ufeff".encode() + content
    write_atomically(path, content, inputs)


def _series(name: str, cells: Any) -> pl.Series:
    import polars as pl

    if not isinstance(cells, pl.Series) and getattr(cells, "dtype", np.dtype(object)).kind == "O":
        cells = [cell.item() if isinstance(cell, np.generic) else cell for cell in cells]
        cells = [None if cell != cell else cell for cell in cells]
        if {type(cell) for cell in cells if cell is not None} not in ({int}, {float}):
            cells = [None if cell is None else str(cell) for cell in cells]
    series = pl.Series(name, cells)
    if series.dtype in (pl.Categorical, pl.Enum):
        return series.cast(pl.String)
    return series.fill_nan(None) if series.dtype.is_float() else series


def _inert(text: pl.Series) -> pl.Series:
    """An apostrophe keeps a spreadsheet from running text such as =1+1 as a formula."""
    risky = text.str.contains(_FORMULA) & ~text.str.contains(r"^-[0-9]+(\.[0-9]+)?$")
    return ("'" + text).zip_with(risky.fill_null(False), text).alias(text.name)


def without_apostrophes(text: pl.Series) -> pl.Series:
    """Undoes what `write_table` does to text that looks like a formula."""
    return text.str.replace(r"^'(\s*[-+=@])", "${1}")
