"""Finds the rows of a table that are no observations: blanks, units, totals and footnotes."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from clustergauge.errors import Notes
from clustergauge.formats.tables.layout import looks_like_unit
from clustergauge.formats.tables.numbers import Numbers
from clustergauge.formats.tables.origin import Origin
from clustergauge.formats.tables.summary_rows import LAST_ROWS, Summaries

if TYPE_CHECKING:
    import polars as pl


def data_rows(
    columns: dict[str, pl.Series],
    numbers: dict[str, Numbers],
    row_names: pl.Series | None,
    origin: Origin,
    notes: Notes,
) -> NDArray[np.bool_]:
    """The mask of the rows that are data. Every other row is named in a note."""
    table = _Table(columns, numbers)
    for kind, find in (
        ("", table.blank_rows),
        ("text, not data (units, a heading or a footnote)", table.text_rows),
        ("totals or other summaries of the rest", lambda: table.summary_rows(row_names)),
    ):
        if len(rows := find()):
            table.kept[rows] = False
            if kind:
                notes.add(f"Left out {origin.places(rows)}: {kind}.")
            elif origin.file is None:
                notes.add(f"Left out {origin.places(rows)}: blank.")
    if (heading := table.inner_heading()) is not None:
        notes.warn(
            f"The rows below {origin.place(heading)} were read as data, though that row looks like "
            "the header of another table. If it is, remove them."
        )
    return table.kept


class _Table:
    def __init__(self, columns: dict[str, pl.Series], numbers: dict[str, Numbers]) -> None:
        import polars as pl

        self.columns = list(columns.values())
        self.height = len(self.columns[0]) if columns else 0
        self.kept = np.ones(self.height, dtype=bool)
        read = {name: read for name, read in numbers.items() if read.found > read.failed}
        self.mistyped = [column.mistyped.to_numpy() for column in read.values() if column.failed]
        self.texts = [column for column in self.columns if column.dtype == pl.String]
        self.numeric = [column.values for column in read.values()] + [
            column for column in self.columns if column.dtype.is_numeric() and column.count()
        ]
        self.numbers_only = {name for name, column in read.items() if not column.failed}
        self.numeric_names = {column.name for column in self.numeric}

    def _empty_in(self, columns: list[pl.Series]) -> NDArray[np.bool_]:
        if not columns or not all(column.has_nulls() for column in columns):
            return np.zeros(self.height, dtype=bool)
        empty = self.kept.copy()
        for column in columns:
            empty &= column.is_null().to_numpy()
        return empty

    def blank_rows(self) -> NDArray[np.intp]:
        return np.flatnonzero(self._empty_in(self.columns))

    def text_rows(self) -> NDArray[np.intp]:
        """Rows without a number, that have words where numbers belong or trail the data."""
        numberless = self._empty_in(self.numeric)
        if not numberless.any():
            return np.flatnonzero(numberless)
        words = sum(self.mistyped, np.zeros(self.height, dtype=np.intp))
        stray = numberless & (words >= 2)
        with_numbers = np.flatnonzero(self.kept & ~numberless)
        first, last = with_numbers[0], with_numbers[-1]
        for row in map(int, np.flatnonzero(numberless[:first])[:LAST_ROWS]):
            cells = [text[row] for text in self.texts if text.name in self.numeric_names]
            stray[row] |= any(looks_like_unit(cell) for cell in cells if cell)
        for row in map(int, last + np.flatnonzero(numberless[last:])[:LAST_ROWS]):
            filled = [column[row] for column in self.columns if column[row] is not None]
            # A lone word without spaces may be the id of a row that has no values yet.
            remark = words[row] or not self.kept[row - 1] or re.search("[ `#]", str(filled[0]))
            stray[row] |= len(filled) == 1 and len(self.columns) > 1 and bool(remark)
        return np.flatnonzero(stray)

    def inner_heading(self) -> int | None:
        """A row of words amid the data that does not simply repeat the header."""
        if len(self.mistyped) < 2 or not self.kept.any():
            return None
        first, last = np.flatnonzero(self.kept)[[0, -1]]
        worded = (sum(self.mistyped) >= 2) & ~self.kept
        for row in map(int, first + np.flatnonzero(worded[first:last])):
            if not any(text[row] == text.name for text in self.texts):
                return row
        return None

    def summary_rows(self, row_names: pl.Series | None) -> NDArray[np.intp]:
        captions = [text for text in self.texts if text.name not in self.numbers_only]
        captions += [] if row_names is None else [row_names]
        return Summaries(self.columns, self.numeric, captions, self.kept).rows()
