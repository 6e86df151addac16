"""Condenses a table, or a chunk of one, to what the search for stray rows needs to know."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from clustergauge.formats.tables.numbers import (
    Evidence,
    Numbers,
    NumberText,
    evidence_of,
    scan_text,
    shared_mark,
)
from clustergauge.formats.tables.table import Origin, without_rows
from clustergauge.runtime.arrays import Floats

if TYPE_CHECKING:
    import polars as pl

Positions = NDArray[np.intp]

TOTAL = (
    "(?:grand |sub-? ?|sous-)?totals?|total g[eé]n[eé]ral|sum|(?:zwischen)?summe|ergebnis"
    "|gesamt(?:summe|ergebnis)?|totale|totaal|totalt|suma|summa|somme"
    "|итого|всего|合计|合計|总计|합계"
)
STATISTICS = {
    "mean": "averages?|avg|means?|mittelwert|durchschnitt|moyenne|promedio|m[eé]dia|gemiddelde",
    "median": "median[ae]?|médiane",
    "min": "min|minimum",
    "max": "max|maximum",
    "std": "sd|std?[. ]*dev|std|standard deviation",
    "count": "count",
}
_CAPTION = (
    f"(?i)^(?:(?:{TOTAL})(?:[ :].*)?|.* (?:total|ergebnis|summe)"
    f"|(?:{'|'.join(STATISTICS.values())}|all|overall)[.:]?)$"
)
MOST_CAPTIONS = 1000
# Summaries stand among the last rows, and as many footnotes may follow them.
LAST_ROWS = 10
END_ROWS = 2 * LAST_ROWS
# Captions stand at either edge, and some hundred sums are as good a proof as thousands.
_FIRST_COLUMNS, _LAST_COLUMNS = 192, 64
_MOMENTS = 7  # the fields of `Runs` from `filled` on


class Runs(NamedTuple):
    """Consecutive rows that are not blank. Each array has an entry, or a row, for each run."""

    first: Positions
    size: Positions
    # These two describe the first row. Their last column is for the row's name.
    text: NDArray[np.object_]
    is_caption: NDArray[np.bool_]
    filled: Floats
    # The rest describe the numbers.
    found: Floats
    nonzero: Floats
    sum: Floats
    squares: Floats
    min: Floats
    max: Floats


@dataclass(frozen=True, eq=False)
class Digest:
    """Each row that might be no observation is a run of its own, and those between are one."""

    height: int
    names: list[str]
    blank: Positions
    runs: Runs
    mistyped: Positions  # for each column
    captions: Positions  # for each column, and the rows' names
    evidence: dict[str, Evidence]


def digest(chunk: pl.DataFrame, origin: Origin, row_names: pl.Series | None = None) -> Digest:
    """`row_names` are captions from outside the frame, such as a pandas index."""
    return digest_scanned(*scan_text(chunk), origin, row_names)


def digest_scanned(
    frame: pl.DataFrame,
    scans: Mapping[str, NumberText],
    origin: Origin,
    row_names: pl.Series | None = None,
) -> Digest:
    """Like `digest`, from what `scan_text` gave."""
    evidence = evidence_of(frame, scans)
    mark = shared_mark(evidence.values(), origin) or "."
    blank = _blank_rows(frame)
    rows = np.delete(np.arange(frame.height), blank)
    every = range(frame.width)
    edges = sorted({*every[:_FIRST_COLUMNS], *every[-_LAST_COLUMNS:]})
    columns = [_Column(frame.to_series(index), scans, mark, blank) for index in edges]
    names = None if row_names is None else without_rows(row_names, blank)
    texts = [*(column.text for column in columns), names]
    captions = [_caption_rows(text) for text in texts]
    order = range(len(rows))
    apart = np.concatenate(
        [np.array([*order[:END_ROWS], *order[-END_ROWS:]], dtype=np.intp), _worded_rows(columns)]
        + [hits for hits in captions if len(hits) <= MOST_CAPTIONS]
    )
    # A run starts at each row that is set apart, and after it.
    starts = np.setdiff1d(np.union1d(apart, apart + 1), [len(rows)])
    text = np.full((len(starts), len(texts)), None, dtype=object)
    for index, cells in enumerate(texts):
        if cells is not None:
            text[:, index] = cells.gather(starts).to_list()
    sizes = np.diff(starts, append=len(rows))
    moments = np.zeros((_MOMENTS, len(starts), len(columns)))
    for index, column in enumerate(columns if len(rows) else ()):
        moments[:, :, index] = column.moments(starts, sizes)
    is_caption = np.column_stack([np.isin(starts, hits) for hits in captions])
    return Digest(
        frame.height,
        [column.cells.name for column in columns],
        blank,
        Runs(rows[starts], sizes, text, is_caption, *moments),
        np.array([column.failed for column in columns], dtype=np.intp),
        np.array([len(hits) for hits in captions]),
        evidence,
    )


def joined(digests: Sequence[Digest]) -> Digest:
    """The digest of the chunks, one below the other. Their evidence is left out."""
    offsets = np.cumsum([0] + [one.height for one in digests])
    placed = list(zip(digests, offsets[:-1], strict=True))
    runs = [one.runs._replace(first=one.runs.first + offset) for one, offset in placed]
    return Digest(
        int(offsets[-1]),
        digests[0].names,
        np.concatenate([one.blank + offset for one, offset in placed]),
        Runs(*(np.concatenate(parts) for parts in zip(*runs, strict=True))),
        np.sum([one.mistyped for one in digests], axis=0),
        np.sum([one.captions for one in digests], axis=0),
        {},
    )


def condensed(digests: Sequence[Digest]) -> Digest:
    """As `joined`, without the runs that stood apart only for lying at the end of a chunk."""
    table = joined(digests)
    runs = table.runs
    if len(runs.first) <= 2 * END_ROWS:
        return table
    has_words = ((runs.filled > runs.found) & runs.found.any(axis=0)).any(axis=1)
    apart = (runs.size == 1) & (has_words | runs.is_caption.any(axis=1))
    apart[:END_ROWS] = apart[-END_ROWS:] = True
    starts = np.flatnonzero(apart | np.roll(apart, 1))
    with np.errstate(over="ignore", invalid="ignore"):
        sums = {
            name: np.add.reduceat(getattr(runs, name), starts)
            for name in ("size", "filled", "found", "nonzero", "sum", "squares")
        }
    firsts = {name: getattr(runs, name)[starts] for name in ("first", "text", "is_caption")}
    least, greatest = np.fmin.reduceat(runs.min, starts), np.fmax.reduceat(runs.max, starts)
    return replace(table, runs=Runs(**firsts, **sums, min=least, max=greatest))


class _Column:
    """A column's cells and numbers in the rows that are not blank."""

    def __init__(
        self, cells: pl.Series, scans: Mapping[str, NumberText], mark: str, blank: Positions
    ) -> None:
        import polars as pl

        self.cells = without_rows(cells, blank)
        self.text = self.cells if cells.dtype == pl.String else None
        self.values = self.cells if cells.dtype.is_numeric() else None
        self.numbers: Numbers | None = None
        self.failed = 0 if self.text is None else self.text.count()
        if cells.name in scans:
            self.numbers = scans[cells.name].read(mark).without(blank)
            self.values, self.failed = self.numbers.values, self.numbers.failed

    def moments(self, starts: Positions, sizes: Positions) -> Floats:
        import polars as pl

        def counts(mask: NDArray[Any]) -> Positions:
            return sizes if mask.all() else np.add.reduceat(mask, starts, dtype=np.intp)

        if self.values is None:
            filled = counts(self.cells.is_not_null().to_numpy())
            return np.vstack(
                [filled, np.zeros((4, len(starts))), np.full((2, len(starts)), np.nan)]
            )
        values = self.values.cast(pl.Float64).to_numpy()
        is_number = ~np.isnan(values)
        found = counts(is_number)
        filled = found if self.text is None else counts(self.text.is_not_null().to_numpy())
        summands = values if is_number.all() else np.where(is_number, values, 0)
        with np.errstate(over="ignore", invalid="ignore"):
            sums = [np.add.reduceat(terms, starts) for terms in (summands, summands**2)]
        extremes = [extreme.reduceat(values, starts) for extreme in (np.fmin, np.fmax)]
        return np.vstack([filled, found, counts(summands != 0), *sums, *extremes])


def _blank_rows(frame: pl.DataFrame) -> Positions:
    blank = np.ones(frame.height, dtype=bool)
    for index in range(frame.width):
        cells = frame.to_series(index)
        is_float = cells.dtype.is_float()
        blank &= np.isnan(cells.to_numpy()) if is_float else cells.is_null().to_numpy()
        if not blank.any():
            break
    return np.flatnonzero(blank)


def _caption_rows(text: pl.Series | None) -> Positions:
    if text is None:
        return np.empty(0, dtype=np.intp)
    return text.str.contains(_CAPTION).arg_true().to_numpy().astype(np.intp)


def _worded_rows(columns: Sequence[_Column]) -> Positions:
    """Rows with words in two or more of the columns that mostly hold numbers."""
    read = [column.numbers for column in columns if column.numbers is not None]
    words = [numbers.mistyped.to_numpy() for numbers in read if 0 < numbers.failed < numbers.found]
    return np.flatnonzero(np.sum(words, axis=0) >= 2)
