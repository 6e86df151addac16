"""Writes a table that a spreadsheet opens as it was meant."""

from __future__ import annotations

import io
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from clustergauge.errors import InputError
from clustergauge.formats.files import StrPath, check_output, write_atomically
from clustergauge.formats.tables.parquet import PARQUET_SUFFIXES
from clustergauge.formats.tables.parts import parquet_files
from clustergauge.runtime.arrays import is_absent

if TYPE_CHECKING:
    import polars as pl

_FORMULA = r"^\s*[-+=@]|^[\t\r]"
# Formats that are only read. CSV under such a name would not open.
_UNWRITTEN = (
    ".xls",
    ".xlsm",
    ".ods",
    ".npy",
    ".npz",
    ".gz",
    ".sav",
    ".zsav",
    ".dta",
    ".h5ad",
    ".arff",
)
_SHEET_ROWS = 2**20
_EXACT_IN_SHEETS = 10**15


def check_table_path(path: StrPath, inputs: Iterable[StrPath] = ()) -> None:
    """Call this before long work too, so that the refusal comes at once."""
    suffix, inputs = Path(path).suffix.lower(), list(inputs)
    if suffix in _UNWRITTEN:
        raise InputError(
            f"Cannot write {path} in that format. End it in .csv, .tsv, .xlsx or .parquet."
        )
    check_output(path, inputs)
    for folder in map(Path, inputs if suffix in PARQUET_SUFFIXES else ()):
        if folder.resolve() in Path(path).resolve().parents and parquet_files(folder):
            raise InputError(
                f"{path} would become a part of the input {folder}. Write it outside that folder."
            )


def write_table(path: StrPath, columns: Mapping[str, Any], inputs: Iterable[StrPath] = ()) -> None:
    """Write CSV, or TSV, .xlsx, JSON or Parquet if the name says so. None and NaN are empty."""
    import polars as pl

    check_table_path(path)
    frame = pl.DataFrame([_series(name, cells) for name, cells in columns.items()])
    suffix = Path(path).suffix.lower()
    output = io.BytesIO()
    if suffix in PARQUET_SUFFIXES:
        frame.write_parquet(output)
    elif suffix == ".xlsx":
        _write_sheet(frame, output, path)
    elif suffix == ".json":
        frame.write_json(output)
    elif suffix in (".jsonl", ".ndjson"):
        frame.write_ndjson(output)
    else:
        _write_text(frame, output, "\t" if suffix == ".tsv" else ",")
    write_atomically(path, output.getvalue(), inputs)


def _write_text(frame: pl.DataFrame, output: io.BytesIO, separator: str) -> None:
    import polars as pl

    frame = pl.DataFrame([_inert(text) if text.dtype == pl.String else text for text in frame])
    frame.columns = _inert(pl.Series(frame.columns, dtype=pl.String)).to_list()
    text = frame.write_csv(separator=separator)
    # Without the mark, Excel reads UTF-8 in the computer's own code page.
    output.write(text.encode("utf-8" if text.isascii() else "utf-8-sig"))


def _write_sheet(frame: pl.DataFrame, output: io.BytesIO, path: StrPath) -> None:
    """Cells are written by their type, so no text turns into a formula, a link or a number."""
    import xlsxwriter

    if frame.height >= _SHEET_ROWS:
        raise InputError(
            f"Cannot write {path}: a sheet holds {_SHEET_ROWS - 1:,} rows, and there are "
            f"{frame.height:,}. End the name in .csv or .parquet."
        )
    with xlsxwriter.Workbook(output, {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        for place, column in enumerate(frame):
            # A spreadsheet keeps 15 digits, which would merge long ids.
            fits = column.dtype.is_numeric() and (column.cast(float).abs() < _EXACT_IN_SHEETS).all()
            for row, cell in enumerate([column.name, *(column if fits else column.cast(str))]):
                if isinstance(cell, str) and cell.startswith("<r>"):
                    # Whole, the library would take it for its own markup.
                    sheet.write_rich_string(row, place, cell[0], cell[1], cell[2:])
                elif isinstance(cell, str):
                    sheet.write_string(row, place, cell)
                elif cell is not None:
                    sheet.write_number(row, place, cell)
        sheet.autofit()


def _series(name: str, cells: Any) -> pl.Series:
    import polars as pl

    if not isinstance(cells, pl.Series) and getattr(cells, "dtype", np.dtype(object)).kind == "O":
        cells = [cell.item() if isinstance(cell, np.generic) else cell for cell in cells]
        cells = [None if is_absent(cell) else cell for cell in cells]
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
