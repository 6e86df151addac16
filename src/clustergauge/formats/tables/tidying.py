"""Makes a table of a file's cells: numbers where they are numbers, and no rows but the data."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from clustergauge.errors import InputError, Notes
from clustergauge.formats.tables import stray_rows
from clustergauge.formats.tables.digests import digest_scanned
from clustergauge.formats.tables.layout import Cells
from clustergauge.formats.tables.numbers import (
    Numbers,
    evidence_of,
    leading_zeros,
    number_styles,
    scan_text,
    shared_mark,
    spelled_twice,
)
from clustergauge.formats.tables.table import Origin, Table, without_rows

if TYPE_CHECKING:
    import polars as pl

_EXACT_INTEGERS = 2**53
_SAMPLED = 1000


def tidied(cells: Cells, name: str, notes: Notes, *, find_strays: bool) -> Table:
    import polars as pl

    first = 1 if cells.layout is None else cells.layout.start + 1
    body = range(first, first + cells.frame.height)
    rows = np.arange(body.start, body.stop, dtype=np.int64)
    has_header = cells.layout is None or bool(cells.layout.header)
    origin = Origin(name, rows, has_header, cells.decimal_mark, body, aside=cells.aside)
    frame, scans = scan_text(cells.frame)
    strays = np.empty(0, dtype=np.intp)
    if find_strays:
        strays = stray_rows.find_strays([digest_scanned(frame, scans, origin)], origin, notes)
    evidence = evidence_of(frame, scans)
    styles = number_styles([evidence], origin, notes, doubt=cells.doubt)
    frame, rows = without_rows(frame, strays), np.delete(rows, strays)
    if frame.is_empty():
        raise InputError(f"{name} has no rows of data.")
    columns, spellings = [], {}
    for number, column in enumerate(frame, 1):
        if column.name in styles:
            typed = _typed(column, scans[column.name].read_as(styles[column.name]).without(strays))
            if typed is not column and _loses_spelling(column, typed):
                spellings[column.name] = column
            column = typed
        elif column.dtype.is_float() and math.isnan(column.sum()):
            column = column.fill_nan(None)
        # Separators at the end of each line make a column with neither name nor cells.
        if column.name != f"column {number}" or column.count():
            columns.append(column)
    mark = shared_mark(evidence.values(), origin)
    origin = replace(origin, rows=rows, decimal_mark=mark, spellings=spellings)
    return Table(pl.DataFrame(columns), origin)


def _typed(text: pl.Series, read: Numbers) -> pl.Series:
    """The column as numbers, unless that would lose something."""
    import polars as pl

    if read.failed or not read.found:
        return text
    whole = text.cast(pl.Int64, strict=False)
    if whole.count() == read.found:
        return text if leading_zeros(text) else whole
    if (read.values.abs() >= _EXACT_INTEGERS).any() and text.str.contains("^-?[0-9]+$").all():
        return text
    return read.values


def _loses_spelling(text: pl.Series, typed: pl.Series) -> bool:
    """Ids such as +4917, 100 200 or 1E1 read as whole numbers, and 1.10 reads as 1.1."""
    if typed.dtype.is_integer():
        return bool(text.str.starts_with("+").any())
    return bool((typed % 1 == 0).all()) or spelled_twice(text.head(_SAMPLED))
