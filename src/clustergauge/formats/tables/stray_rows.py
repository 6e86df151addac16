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

if TYPE_CHECKING:
    import polars as pl

_TOTAL = (
    "(?:grand |sub-? ?)?totals?|sum|summe|gesamt(?:summe|ergebnis)?|totale|totaal|totalt|suma"
    "|summa|somme|итого|всего|合计|合計|总计|합계"
)
_STATISTIC = "average|avg|mean|median|min|max|minimum|maximum|count|std|sd|all|overall|mittelwert"
_SUMMARY = f"(?i)^(?:(?:{_TOTAL})(?:[ :].*)?|.* total|(?:{_STATISTIC})[.:]?)$"
_LAST_ROWS = 10
# Fewer numbers than this add up to the next one by chance too often.
_FEWEST_SUMMED = 4


def data_rows(
    columns: dict[str, pl.Series], numbers: dict[str, Numbers], origin: Origin, notes: Notes
) -> NDArray[np.bool_]:
    """The mask of the rows that are data. Every other row is named in a note."""
    table = _Table(columns, numbers)
    for kind, find in (
        ("", table.blank_rows),
        ("text, not data (units, a heading or a footnote)", table.text_rows),
        ("totals or other summaries of the rest", table.summary_rows),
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
        for row in map(int, np.flatnonzero(numberless[:first])[:_LAST_ROWS]):
            cells = [text[row] for text in self.texts if text.name in self.numeric_names]
            stray[row] |= any(looks_like_unit(cell) for cell in cells if cell)
        for row in map(int, last + np.flatnonzero(numberless[last:])[:_LAST_ROWS]):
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

    def summary_rows(self) -> NDArray[np.intp]:
        rows = np.flatnonzero(self.kept)
        if len(rows) < 3 or not self.numeric:
            return rows[:0]
        ends = {int(rows[0]), *map(int, rows[-_LAST_ROWS:])}
        captioned: dict[int, pl.Series] = {}
        for text in self.texts:
            if text.name in self.numbers_only:
                continue
            hits = text.str.contains(_SUMMARY).arg_true().to_list()
            if len(hits) <= max(_LAST_ROWS, len(rows) // 3) and len(hits) <= 1000:
                captioned |= {row: text for row in hits if self.kept[row]}
        others = self.kept.copy()
        others[list(captioned)] = False
        found = [
            row
            for row, text in captioned.items()
            if (row in ends and self._is_summary(row, text, others))
            or self._is_subtotal(row, text, others)
        ]
        last = int(rows[-1])
        if others[last]:
            others[last] = False
            if self._equals_sums(last, others):
                found.append(last)
        return np.array(sorted(found), dtype=np.intp)

    def _is_summary(self, row: int, caption: pl.Series, others: NDArray[np.bool_]) -> bool:
        """A caption is not enough: Average may be a rating, Max a name, and Total a customer."""
        below = others[row + 1 :].any()
        if below and others[:row].any():
            return False
        word = caption[row].rstrip(".:")
        if (caption == caption[row]).sum() > 1:
            return False
        if caption.name in self.numeric_names and not below:
            # The word stands among ids. Among measurements it would be a mistyped cell.
            return caption.name == self.columns[0].name or self._equals_sums(row, others)
        if re.fullmatch(_TOTAL, word, re.IGNORECASE) and not below:
            return True
        gaps = any(
            column[row] is None and column.null_count() <= (~others).sum()
            for column in self.columns
        )
        return gaps or self._equals_sums(row, others) or self._equals_means(row, others)

    def _is_subtotal(self, row: int, caption: pl.Series, others: NDArray[np.bool_]) -> bool:
        if not re.search(_TOTAL, caption[row], re.IGNORECASE):
            return False
        above = np.flatnonzero(self.kept[:row] & ~others[:row])
        start = above[-1] + 1 if len(above) else 0
        return self._agrees(row, others[start:row], start, mean=False, fewest=1)

    def _equals_sums(self, row: int, others: NDArray[np.bool_]) -> bool:
        return self._agrees(row, others, 0, mean=False, fewest=_FEWEST_SUMMED)

    def _equals_means(self, row: int, others: NDArray[np.bool_]) -> bool:
        return self._agrees(row, others, 0, mean=True, fewest=_FEWEST_SUMMED)

    def _agrees(
        self, row: int, among: NDArray[np.bool_], start: int, *, mean: bool, fewest: int
    ) -> bool:
        """Whether the row's numbers are the sums, or means, of those in the rows `among`."""
        filled = [column for column in self.numeric if column[row] is not None]
        agreeing = disagreeing = 0
        for column in filled:
            above = column.slice(int(start), len(among)).to_numpy()[among].astype(np.float64)
            above = above[np.isfinite(above)]
            if np.count_nonzero(above) < fewest:
                continue
            with np.errstate(over="ignore", invalid="ignore"):
                expected = above.mean() if mean else above.sum()
                # Cells are often shown, and so saved, rounded.
                close = abs(float(column[row]) - expected) <= (1e-2 if mean else 1e-3) * abs(
                    expected
                )
            agreeing += bool(close and expected)
            disagreeing += not close
            if 3 * disagreeing > len(filled) or disagreeing > 8:
                return False
        alone = any(column[row] is None for column in self.columns) or fewest == 1
        return agreeing >= max(2 * disagreeing, 1 if alone else 2)
