"""Summaries of a table's columns. Those of its chunks merge into those of the whole."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np

from clustergauge.data.tables import as_flags, as_numbers, numeric_blocks
from clustergauge.formats.tables.numbers import NumberStyle, leading_zeros, read_numbers, stripped
from clustergauge.runtime.arrays import AnyArray, Ints

if TYPE_CHECKING:
    import polars as pl

_FIRST_CELLS = 200
_FIRST_NUMBERS = 20
# Different cells are counted exactly up to this many, and beyond it to about 1%.
_KEPT_HASHES = 1 << 14


class NumberSummary(NamedTuple):
    """In every summary, `n` counts the cells that are not empty."""

    n: int = 0
    low: float = math.inf
    high: float = -math.inf
    is_whole: bool = True
    has_zero: bool = False

    def merged(self, later: NumberSummary) -> NumberSummary:
        return NumberSummary(
            self.n + later.n,
            min(self.low, later.low),
            max(self.high, later.high),
            self.is_whole and later.is_whole,
            self.has_zero or later.has_zero,
        )


class VectorSummary(NamedTuple):
    """Of lists of numbers. `numbers` is of all their entries, and `firsts` of the first of each."""

    n: int
    lengths: frozenset[int]
    numbers: NumberSummary
    firsts: NumberSummary

    def merged(self, later: VectorSummary) -> VectorSummary:
        return VectorSummary(
            self.n + later.n,
            self.lengths | later.lengths,
            self.numbers.merged(later.numbers),
            self.firsts.merged(later.firsts),
        )


class Digits(NamedTuple):
    """How a column of text writes its numbers. `widths` counts their cells by length, and
    `padded` those of over two characters that start with a zero, in the order first met."""

    mistyped_rows: Ints
    first_mistyped: str | None
    has_leading_zeros: bool
    are_integers: bool
    widths: Counter[int]
    padded: Counter[int]

    def merged(self, later: Digits) -> Digits:
        return Digits(
            np.concatenate([self.mistyped_rows, later.mistyped_rows]),
            self.first_mistyped or later.first_mistyped,
            self.has_leading_zeros or later.has_leading_zeros,
            self.are_integers and later.are_integers,
            self.widths + later.widths,
            self.padded + later.padded,
        )


class TextSummary(NamedTuple):
    """`hashes` are the smallest of its different cells'. A column that was read as numbers has
    `numbers` and `digits`, and one of TRUE and FALSE has `numbers` alone."""

    n: int
    first_cells: list[str]
    hashes: Ints
    numbers: NumberSummary | None
    digits: Digits | None

    def merged(self, later: TextSummary) -> TextSummary:
        return TextSummary(
            self.n + later.n,
            (self.first_cells + later.first_cells)[:_FIRST_CELLS],
            np.union1d(self.hashes, later.hashes)[:_KEPT_HASHES],
            self.numbers and later.numbers and self.numbers.merged(later.numbers),
            self.digits and later.digits and self.digits.merged(later.digits),
        )

    @property
    def is_mostly_distinct(self) -> bool:
        distinct: float = len(self.hashes)
        if distinct == _KEPT_HASHES:  # the k-minimum-values estimate
            distinct *= 2**64 / float(self.hashes[-1])
        return distinct > 5 and 2 * distinct > self.n


class OtherSummary(NamedTuple):
    n: int

    def merged(self, later: OtherSummary) -> OtherSummary:
        return OtherSummary(self.n + later.n)


Summary: TypeAlias = NumberSummary | VectorSummary | TextSummary | OtherSummary


def summarise(
    chunk: pl.DataFrame,
    dtypes: Mapping[str, pl.DataType],
    styles: Mapping[str, NumberStyle],
    first_row: int,
) -> dict[str, Summary]:
    """Columns of text that have a style are read as numbers too."""
    import polars as pl

    found: dict[str, Summary] = {}
    for names, values, counts in numeric_blocks(chunk, dtypes):
        found.update(zip(names, _of_numbers(values, counts), strict=True))
    for column in (chunk[name] for name in dtypes if name not in found):
        dtype = column.dtype
        if dtype in (pl.String, pl.Categorical, pl.Enum):
            found[column.name] = _of_text(column, styles.get(column.name), first_row)
        elif isinstance(dtype, pl.List | pl.Array) and dtype.inner.is_numeric():
            found[column.name] = _of_vectors(column)
        else:
            found[column.name] = OtherSummary(column.count())
    return found


def _of_numbers(values: AnyArray, counts: Ints) -> list[NumberSummary]:
    """All columns of a matrix at once, so that tens of thousands cost little."""
    if not len(values):
        return [NumberSummary()] * len(counts)
    lows, highs = np.fmin.reduce(values), np.fmax.reduce(values)
    are_whole = np.ones(len(counts), dtype=bool)
    if values.dtype.kind == "f":
        lows[counts == 0], highs[counts == 0] = np.inf, -np.inf
        are_whole = (lows > -np.inf) & (highs < np.inf)
        # Most columns of floats show a fraction at once, and are not read any further.
        for rows in (values[:_FIRST_NUMBERS], values):
            suspects = rows if are_whole.all() else rows[:, are_whole]
            are_whole[are_whole] = ~(np.floor(suspects) < suspects).any(axis=0)
    facts: tuple[Any, ...] = (counts, lows, highs, are_whole, ~values.all(axis=0))
    return list(map(NumberSummary, *(fact.tolist() for fact in facts)))


def _of_number_column(column: pl.Series) -> NumberSummary:
    [(_, values, counts)] = numeric_blocks(column.to_frame())
    return _of_numbers(values, counts)[0]


def _of_vectors(column: pl.Series) -> VectorSummary:
    import polars as pl

    lists = (column.arr.to_list() if column.dtype == pl.Array else column).drop_nulls()
    lengths = frozenset(lists.list.len().unique())
    entries, firsts = map(_of_number_column, (lists.explode(), lists.list.first()))
    return VectorSummary(len(lists), lengths, entries, firsts)


def _of_text(column: pl.Series, style: NumberStyle | None, first_row: int) -> TextSummary:
    import polars as pl

    text = stripped(column.cast(pl.String))
    cells = text.drop_nulls()
    numbers = digits = None
    if style is not None:
        read = read_numbers(text, style)
        numbers = _of_number_column(as_numbers(text, read))
        rows = read.mistyped.arg_true().to_numpy().astype(np.intp)
        written = text.filter(read.values.is_not_null())
        widths = written.str.len_bytes()
        digits = Digits(
            first_row + rows,
            text[int(rows[0])] if len(rows) else None,
            leading_zeros(text),
            written.str.contains("^[-+]?[0-9]+$").all(),
            _counted(widths),
            _counted(widths.filter(written.str.starts_with("0") & (widths > 2))),
        )
    elif column.dtype == pl.String and _are_flags(cells.head(1)) and _are_flags(cells):
        numbers = _of_number_column(as_flags(cells))
    hashes = cells.hash().unique().bottom_k(_KEPT_HASHES).sort().to_numpy()
    return TextSummary(len(cells), cells.head(_FIRST_CELLS).to_list(), hashes, numbers, digits)


def _are_flags(cells: pl.Series) -> bool:
    return not as_flags(cells).has_nulls()


def _counted(widths: pl.Series) -> Counter[int]:
    in_order = widths.unique(maintain_order=True)
    return Counter(dict(zip(in_order, widths.unique_counts(), strict=True)))
