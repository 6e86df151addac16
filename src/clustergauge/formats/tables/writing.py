"""Writes a table that a spreadsheet opens as it was meant."""

from __future__ import annotations

import io
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from clustergauge.errors import InputError
from clustergauge.formats.files import StrPath, check_output, write_atomically
from clustergauge.formats.tables.workbooks import WORKBOOK_SUFFIXES
from clustergauge.runtime.arrays import is_absent

if TYPE_CHECKING:
    import polars as pl

_FORMULA = r"^\s*[-+=@]|^[\t\r]"


def check_table_path(path: StrPath, inputs: Iterable[StrPath] = ()) -> None:
    """Call this before long work too, so that the refusal comes at once."""
    if Path(path).suffix.lower() in (*WORKBOOK_SUFFIXES, ".npy", ".npz", ".gz"):
        raise InputError(f"Cannot write {path} in that format. End it in .csv, .tsv or .parquet.")
    check_output(path, inputs)


def write_table(path: StrPath, columns: Mapping[str, Any], inputs: Iterable[StrPath] = ()) -> None:
    """Write CSV, or TSV or Parquet if the name says so. None and NaN become empty cells."""
    import polars as pl

    check_table_path(path)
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
