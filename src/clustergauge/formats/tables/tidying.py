"""Turns a frame's text into numbers where it is numbers, and sets aside rows that are not data."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from clustergauge.errors import Notes
from clustergauge.formats.tables.numbers import (
    Numbers,
    NumberText,
    leading_zeros,
    may_hold_numbers,
    spelled_twice,
)
from clustergauge.formats.tables.origin import Origin
from clustergauge.formats.tables.stray_rows import data_rows

if TYPE_CHECKING:
    import polars as pl

_EXACT_INTEGERS = 2**53
_SAMPLED = 1000


@dataclass(frozen=True)
class Tidied:
    """`partly_numbers` holds the text columns in which some cells, or all, read as numbers."""

    frame: pl.DataFrame
    kept: NDArray[np.bool_]
    partly_numbers: dict[str, Numbers]
    decimal_mark: str | None
    spellings: dict[str, pl.Series]


def stripped(text: pl.Series) -> pl.Series:
    return text.str.strip_chars().replace("", None)


def tidy(
    frame: pl.DataFrame,
    origin: Origin,
    notes: Notes,
    *,
    find_strays: bool,
    doubt: bool = False,
    row_names: pl.Series | None = None,
) -> Tidied:
    """`doubt` says that the source is one in which 1.234 may well be a whole number."""
    import polars as pl

    columns = {column.name: _without_blanks(column) for column in frame}
    scans = {
        name: NumberText(text)
        for name, text in columns.items()
        if text.dtype == pl.String and may_hold_numbers(text)
    }
    mark = _shared_mark(list(scans.values()), origin)
    numbers = {name: scan.read(mark or ".") for name, scan in scans.items()}
    kept = np.ones(frame.height, dtype=bool)
    if find_strays:
        kept = data_rows(columns, numbers, row_names, origin, notes)
    if not kept.all():
        mask = pl.Series(kept)
        columns = {name: column.filter(mask) for name, column in columns.items()}
        numbers = {
            name: Numbers(read.values.filter(mask), read.mistyped.filter(mask))
            for name, read in numbers.items()
        }
    partly, spellings = {}, {}
    # A workbook's own numbers have points, but those that it holds as text may have commas.
    disputed = mark == "." and any(scan.mark == "," for scan in scans.values())
    for name, read in numbers.items():
        if read.found > read.failed:
            _note_reading(name, scans[name], None if disputed else mark, doubt or disputed, notes)
        if (typed := _typed(columns[name], read)) is not None:
            if _loses_spelling(columns[name], typed):
                spellings[name] = columns[name]
            columns[name] = typed
        elif read.found:
            partly[name] = read
    return Tidied(pl.DataFrame(columns), kept, partly, mark, spellings)


def _without_blanks(column: pl.Series) -> pl.Series:
    import polars as pl

    if column.dtype == pl.String:
        return stripped(column)
    if column.dtype.is_float() and math.isnan(column.sum()):
        return column.fill_nan(None)
    return column


def _shared_mark(scans: list[NumberText], origin: Origin) -> str | None:
    """The decimal mark for columns that prove none of their own."""
    if origin.decimal_mark is not None:
        return origin.decimal_mark
    marks = {scan.mark for scan in scans} - {None}
    return marks.pop() if len(marks) == 1 else None


def _note_reading(name: str, scan: NumberText, mark: str | None, doubt: bool, notes: Notes) -> None:
    if scan.is_percent:
        notes.add(f"Read the percentages in {name!r} as fractions: 50% is 0.5.")
    if scan.ambiguous is None or mark is not None:
        return
    if doubt or (scan.beside_whole and "." in scan.ambiguous):
        notes.warn(
            f"Column {name!r} has numbers such as {scan.ambiguous}, and the table does not settle "
            "which mark is the decimal one. Took points as decimal and commas as thousands. "
            "If that is wrong, save the table without thousands separators."
        )
    elif "," in scan.ambiguous:
        notes.add(f"Took the commas in {name!r}, as in {scan.ambiguous}, as thousands separators.")


def _typed(text: pl.Series, read: Numbers) -> pl.Series | None:
    """The column as numbers, if that loses nothing."""
    import polars as pl

    if read.failed or not read.found:
        return None
    whole = text.cast(pl.Int64, strict=False)
    if whole.count() == read.found:
        return None if leading_zeros(text) else whole
    if (read.values.abs() >= _EXACT_INTEGERS).any() and text.str.contains("^-?[0-9]+$").all():
        return None
    return read.values


def _loses_spelling(text: pl.Series, typed: pl.Series) -> bool:
    """Ids such as +4917, 100 200 or 1E1 read as whole numbers, and 1.10 reads as 1.1."""
    if typed.dtype.is_integer():
        return bool(text.str.starts_with("+").any())
    return bool((typed % 1 == 0).all()) or spelled_twice(text.head(_SAMPLED))
