"""Finds the rows of a table that sum up the others: totals, subtotals, means and the like."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    import polars as pl

_TOTAL = (
    "(?:grand |sub-? ?|sous-)?totals?|total g[eé]n[eé]ral|sum|(?:zwischen)?summe|ergebnis"
    "|gesamt(?:summe|ergebnis)?|totale|totaal|totalt|suma|summa|somme"
    "|итого|всего|合计|合計|总计|합계"
)
# The captions of each statistic, under the name of Polars' method for it.
_STATISTICS = {
    "mean": "averages?|avg|means?|mittelwert|durchschnitt|moyenne|promedio|m[eé]dia|gemiddelde",
    "median": "median[ae]?|médiane",
    "min": "min|minimum",
    "max": "max|maximum",
    "std": "sd|std?[. ]*dev|std|standard deviation",
    "count": "count",
}
_CAPTION = (
    f"(?i)^(?:(?:{_TOTAL})(?:[ :].*)?|.* (?:total|ergebnis|summe)"
    f"|(?:{'|'.join(_STATISTICS.values())}|all|overall)[.:]?)$"
)
# A totals row often has the mean of a column that it makes no sense to add up.
_SUM_OR_MEAN = ("sum", "mean")
LAST_ROWS = 10
_LAST_WITHOUT_CAPTION = 3
# Fewer numbers than this add up to the next one by chance too often.
_FEWEST_SUMMED = 4
_FEWEST_AVERAGED = 20


@dataclass(frozen=True)
class Summaries:
    """`numeric` are the columns read as numbers, and `captions` those that may name a row."""

    columns: list[pl.Series]
    numeric: list[pl.Series]
    captions: list[pl.Series]
    kept: NDArray[np.bool_]

    def rows(self) -> NDArray[np.intp]:
        rows = np.flatnonzero(self.kept)
        if len(rows) < 3 or not self.numeric:
            return rows[:0]
        ends = {int(rows[0]), *map(int, rows[-LAST_ROWS:])}
        captioned: dict[int, pl.Series] = {}
        for text in self.captions:
            hits = text.str.contains(_CAPTION).arg_true().to_list()
            if len(hits) <= max(LAST_ROWS, len(rows) // 3) and len(hits) <= 1000:
                captioned |= {row: text for row in hits if self.kept[row]}
        others = self.kept.copy()
        others[list(captioned)] = False
        found = [
            row
            for row, text in captioned.items()
            if (row in ends and self._is_summary(row, text, others))
            or self._is_subtotal(row, text, others)
        ]
        return np.array(sorted(found + self._without_caption(others)), dtype=np.intp)

    def _is_summary(self, row: int, caption: pl.Series, others: NDArray[np.bool_]) -> bool:
        """A caption is not enough: Average may be a rating, Max a name, and Total a customer."""
        below = others[row + 1 :].any()
        if (below and others[:row].any()) or (caption == caption[row]).sum() > 1:
            return False
        word = caption[row].rstrip(".:")
        if not below and any(column.name == caption.name for column in self.numeric):
            # The word stands among ids. Among measurements it would be a mistyped cell.
            return caption.name == self.columns[0].name or self._agrees(row, others, ["sum"])
        if re.fullmatch(_TOTAL, word, re.IGNORECASE) and not below:
            return True
        named = [name for name, said in _STATISTICS.items() if re.fullmatch(said, word.lower())]
        return self._has_gaps(row, others) or self._agrees(row, others, named or _SUM_OR_MEAN)

    def _is_subtotal(self, row: int, caption: pl.Series, others: NDArray[np.bool_]) -> bool:
        if not re.search(_TOTAL, caption[row], re.IGNORECASE):
            return False
        above = np.flatnonzero(self.kept[:row] & ~others[:row])
        among = others.copy()
        among[: above[-1] + 1 if len(above) else 0] = among[row:] = False
        return self._agrees(row, among, _SUM_OR_MEAN, fewest_rows=1)

    def _without_caption(self, others: NDArray[np.bool_]) -> list[int]:
        """Rows at either end that only their numbers give away."""
        rows = np.flatnonzero(others)
        ends = [rows[-count:] for count in range(1, _LAST_WITHOUT_CAPTION + 1)] + [rows[:1]]
        for end in (end.tolist() for end in ends):
            rest = others.copy()
            rest[end] = False
            sums = [row for row in end if self._agrees(row, rest, ["sum"])]
            if all(row in sums or self._is_mean(row, rest, bool(sums)) for row in end):
                return list(end)
        return []

    def _is_mean(self, row: int, others: NDArray[np.bool_], beside_sums: bool) -> bool:
        """An ordinary row may lie near the means, so something else has to set this one apart."""
        if beside_sums or self._has_gaps(row, others):
            return self._agrees(row, others, ["mean"], closely=not beside_sums)
        # A caption in another language is a word among codes.
        for text in self.captions if len(self.numeric) > 2 else ():
            if (text[row] or "").isalpha() and text.str.contains("^[^0-9]+$").sum() == 1:
                return self._agrees(row, others, ["mean"], _FEWEST_AVERAGED, closely=True)
        return False

    def _has_gaps(self, row: int, others: NDArray[np.bool_]) -> bool:
        """Whether the row lacks a cell that all ordinary rows have."""
        apart = len(others) - np.count_nonzero(others)
        return any(
            0 < column.null_count() <= apart and column[row] is None for column in self.columns
        )

    def _agrees(
        self,
        row: int,
        among: NDArray[np.bool_],
        statistics: Sequence[str],
        fewest_rows: int = _FEWEST_SUMMED,
        *,
        closely: bool = False,
    ) -> bool:
        """Whether most of the row's numbers are one of these statistics of the rows `among`."""
        import polars as pl

        if not (count := int(np.count_nonzero(among))):
            return False
        start = int(among.argmax())
        in_one_piece = among[start : start + count].all()
        filled = [column for column in self.numeric if column[row] is not None]
        agreeing = disagreeing = 0
        for column in filled:
            cells = column.slice(start, count) if in_one_piece else column.filter(among)
            cells = cells.cast(pl.Float64)
            if (cells != 0).sum() < fewest_rows:
                continue
            value = float(column[row])
            close = any(_is_statistic(value, cells, name, closely) for name in statistics)
            agreeing += bool(close and value)
            disagreeing += not close
            if 3 * disagreeing > len(filled) or disagreeing > 8:
                return False
        alone = fewest_rows == 1 or any(column[row] is None for column in self.columns)
        return agreeing >= max(2 * disagreeing, 1 if alone and not closely else 2)


def _is_statistic(value: float, cells: pl.Series, name: str, closely: bool) -> bool:
    expected = getattr(cells, name)()
    if expected is None or not np.isfinite(expected):
        return False
    # Cells are often shown, and so saved, rounded. A spread may be the sample's or the whole's.
    share = {"sum": 1e-3, "std": max(1e-2, 1 / len(cells))}.get(name, 1e-2)
    error = abs(value - expected)
    return bool(error <= share * abs(expected) and (not closely or 50 * error < cells.std(ddof=0)))
