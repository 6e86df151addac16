"""Finds the rows of a table that are no observations: blanks, units, footnotes and summaries."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from clustergauge.errors import Notes
from clustergauge.formats.tables.digests import (
    END_ROWS,
    LAST_ROWS,
    MOST_CAPTIONS,
    STATISTICS,
    TOTAL,
    Digest,
    Positions,
    joined,
)
from clustergauge.formats.tables.layout import looks_like_unit
from clustergauge.formats.tables.numbers import ABSENT_AMONG_NUMBERS
from clustergauge.formats.tables.table import Origin
from clustergauge.runtime.arrays import Floats

Mask = NDArray[np.bool_]

# A totals row often has the mean of a column that it makes no sense to add up.
_SUM_OR_MEAN = ("sum", "mean")
_LAST_WITHOUT_CAPTION = 3
# Fewer numbers than this add up to the next one by chance too often.
_FEWEST_SUMMED = 4
_FEWEST_AVERAGED = 20
_MOST_DISAGREEING = 8


def find_strays(digests: Sequence[Digest], origin: Origin, notes: Notes) -> Positions:
    """The positions of the stray rows, given the digests of a table's chunks in order.

    Each is named in a note, but for the blank rows of a file.
    """
    table = joined(digests)
    search = _Search(table)
    if len(table.blank) and origin.file is None:
        notes.changed(f"Left out {origin.places(table.blank)}: blank.")
    for kind, find in (
        ("text, not data (units, a heading or a footnote)", search.text_rows),
        ("totals or other summaries of the rest", search.summary_rows),
    ):
        if len(found := find()):
            search.kept[found] = False
            notes.changed(f"Left out {origin.places(table.runs.first[found])}: {kind}.")
    if (heading := search.inner_heading()) is not None:
        notes.warn(
            f"The rows below {origin.place(table.runs.first[heading])} were read as data, though "
            "that row looks like the header of another table. If it is, remove them."
        )
    return np.union1d(table.blank, table.runs.first[~search.kept])


class _Search:
    """Indices and masks are over the digest's runs. A `row` is a run of one."""

    def __init__(self, table: Digest) -> None:
        self.table = table
        self.runs = runs = table.runs
        self.kept = np.ones(len(runs.first), dtype=bool)
        self.numeric = runs.found.sum(axis=0) > table.mistyped
        self.empty_cells = table.height - runs.filled.sum(axis=0)
        is_word = np.vectorize(_is_word, otypes=[bool])
        mistyped = self.numeric & (table.mistyped > 0)
        words = is_word(runs.text[:, :-1][:, mistyped]) & (runs.found[:, mistyped] == 0)
        self.words = words.sum(axis=1) * (runs.size == 1)
        # Any text may name a row, unless its column holds numbers alone.
        self.caption_columns = np.flatnonzero(np.append(table.mistyped > 0, True))

    def text_rows(self) -> Positions:
        """Rows without a number, that have words where numbers belong or trail the data."""
        numberless = ~self.runs.found[:, self.numeric].any(axis=1)
        if numberless.all():
            return np.flatnonzero(~numberless)
        stray = numberless & (self.words >= 2)
        first, last = np.flatnonzero(~numberless)[[0, -1]]
        for row in range(min(first, LAST_ROWS)):
            cells = self.runs.text[row, :-1][self.numeric]
            stray[row] |= any(looks_like_unit(cell) for cell in cells if cell)
        for row in range(max(last + 1, len(stray) - END_ROWS), len(stray)):
            stray[row] |= self._is_footnote(row)
        return np.flatnonzero(stray)

    def _is_footnote(self, row: int) -> bool:
        filled = np.flatnonzero(self.runs.filled[row])
        if len(filled) != 1 or len(self.numeric) == 1:
            return False
        # A lone word without spaces may be the id of a row that has no values yet.
        is_remark = re.search("[ `#]", self.runs.text[row, filled[0]] or "")
        return bool(is_remark or self.words[row] or self.runs.first[row] - 1 in self.table.blank)

    def inner_heading(self) -> int | None:
        """A row of words amid the data that does not simply repeat the header."""
        kept = np.flatnonzero(self.kept)
        for row in np.flatnonzero((self.words >= 2) & ~self.kept):
            repeats = (self.runs.text[row, :-1] == self.table.names).any()
            if len(kept) and kept[0] < row < kept[-1] and not repeats:
                return int(row)
        return None

    def summary_rows(self) -> Positions:
        rows, height = np.flatnonzero(self.kept), self.runs.size[self.kept].sum()
        if height < 3 or not self.numeric.any():
            return rows[:0]
        captioned: dict[int, int] = {}
        for column in self.caption_columns:
            if self.table.captions[column] <= min(max(LAST_ROWS, height // 3), MOST_CAPTIONS):
                hits = np.flatnonzero(self.runs.is_caption[:, column] & self.kept)
                captioned |= dict.fromkeys(hits.tolist(), int(column))
        others = self.kept.copy()
        others[list(captioned)] = False
        ends = {rows[0], *rows[-LAST_ROWS:]}
        found = [
            row
            for row, column in captioned.items()
            if (row in ends and self._is_summary(row, column, others))
            or self._is_subtotal(row, column, others)
        ]
        return np.array(sorted(found + self._without_caption(others)), dtype=np.intp)

    def _is_summary(self, row: int, column: int, others: Mask) -> bool:
        """A caption is not enough: Average may be a rating, Max a name, and Total a customer."""
        captions = self.runs.text[:, column]
        below = others[row + 1 :].any()
        if (below and others[:row].any()) or (captions == captions[row]).sum() > 1:
            return False
        word = captions[row].rstrip(".:")
        if not below and self.numeric[column : column + 1].any():
            # The word stands among ids. Among measurements it would be a mistyped cell.
            return column == 0 or self._agrees(row, others, ["sum"])
        if re.fullmatch(TOTAL, word, re.IGNORECASE) and not below:
            return True
        named = [name for name, said in STATISTICS.items() if re.fullmatch(said, word.lower())]
        return self._has_gaps(row, others) or self._agrees(row, others, named or _SUM_OR_MEAN)

    def _is_subtotal(self, row: int, column: int, others: Mask) -> bool:
        if not re.search(TOTAL, self.runs.text[row, column], re.IGNORECASE):
            return False
        above = np.flatnonzero(self.kept[:row] & ~others[:row])
        among = others.copy()
        among[: above[-1] + 1 if len(above) else 0] = among[row:] = False
        return self._agrees(row, among, _SUM_OR_MEAN, fewest_rows=1)

    def _without_caption(self, others: Mask) -> list[int]:
        """Rows at either end that only their numbers give away."""
        rows = np.flatnonzero(others).tolist()
        ends = [rows[-count:] for count in range(1, _LAST_WITHOUT_CAPTION + 1)] + [rows[:1]]
        for end in (end for end in ends if (self.runs.size[end] == 1).all()):
            rest = others.copy()
            rest[end] = False
            sums = [row for row in end if self._agrees(row, rest, ["sum"])]
            if all(row in sums or self._is_mean(row, rest, bool(sums)) for row in end):
                return list(end)
        return []

    def _is_mean(self, row: int, others: Mask, beside_sums: bool) -> bool:
        """An ordinary row may lie near the means, so something else has to set this one apart."""
        if beside_sums or self._has_gaps(row, others):
            return self._agrees(row, others, ["mean"], closely=not beside_sums)
        # A caption in another language is a word among codes.
        ends = np.unique([*range(len(others))[:END_ROWS], *range(len(others))[-END_ROWS:]])
        for text in self.runs.text.T[self.caption_columns] if self.numeric.sum() > 2 else ():
            worded = [cell for cell in text[ends] if cell and not re.search("[0-9]", cell)]
            if worded == [text[row]] and text[row].isalpha():
                return self._agrees(row, others, ["mean"], _FEWEST_AVERAGED, closely=True)
        return False

    def _has_gaps(self, row: int, others: Mask) -> bool:
        """Whether the row lacks a cell that all ordinary rows have."""
        apart = self.table.height - self.runs.size[others].sum()
        return bool(((self.runs.filled[row] == 0) & (self.empty_cells <= apart)).any())

    def _agrees(
        self,
        row: int,
        among: Mask,
        statistics: Sequence[str],
        fewest_rows: int = _FEWEST_SUMMED,
        *,
        closely: bool = False,
    ) -> bool:
        """Whether most of the row's numbers are one of these statistics of the rows `among`."""
        if not among.any():
            return False
        filled = self.numeric & (self.runs.found[row] > 0)
        judged = filled & (self.runs.nonzero[among].sum(axis=0) >= fewest_rows)
        values = self.runs.sum[row]
        with np.errstate(all="ignore"):
            close = np.any([self._is_near(values, among, name, closely) for name in statistics], 0)
        agreeing, disagreeing = (judged & close & (values != 0)).sum(), (judged & ~close).sum()
        if 3 * disagreeing > filled.sum() or disagreeing > _MOST_DISAGREEING:
            return False
        alone = fewest_rows == 1 or not self.runs.filled[row].all()
        return bool(agreeing >= max(2 * disagreeing, 1 if alone and not closely else 2))

    def _is_near(self, values: Floats, among: Mask, statistic: str, closely: bool) -> Mask:
        runs = self.runs
        count, total = runs.found[among].sum(axis=0), runs.sum[among].sum(axis=0)
        mean = total / count
        spread = np.sqrt(np.maximum(runs.squares[among].sum(axis=0) / count - mean**2, 0))
        expected = {
            "sum": total,
            "count": count,
            "mean": mean,
            "median": mean,
            "std": spread * np.sqrt(count / (count - 1)),
            "min": np.fmin.reduce(runs.min[among]),
            "max": np.fmax.reduce(runs.max[among]),
        }[statistic]
        # Cells are often shown, and so saved, rounded. A spread may be the sample's or the whole's.
        share = {"sum": 1e-3, "std": np.maximum(1e-2, 1 / count)}.get(statistic, 1e-2)
        # Chunks' medians do not merge, but a median lies within one spread of the mean.
        tolerance = share * np.abs(expected) + (spread if statistic == "median" else 0)
        error = np.abs(values - expected)
        near: Mask = np.isfinite(expected) & (error <= tolerance)
        return near & (50 * error < spread) if closely else near


def _is_word(cell: str | None) -> bool:
    return cell is not None and cell.lower() not in ABSENT_AMONG_NUMBERS
