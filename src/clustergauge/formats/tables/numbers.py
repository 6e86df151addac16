"""Reads numbers as people write them: 1,234.50, 1.234,50, $12, (300), 45%."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from clustergauge.errors import Notes
from clustergauge.formats.tables.table import Origin, without_rows

if TYPE_CHECKING:
    import polars as pl

# What programs write for an empty cell, and what people type among numbers.
ABSENT_WORDS = (
    *("", "na", "n/a", "#n/a", "<na>", "nan", "null", "\\n", "#nv"),
    *("#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"),
)
ABSENT_AMONG_NUMBERS = (*ABSENT_WORDS, "n.a.", "none", "missing", "-", "--", "\u2013", "?", ".")

# These patterns serve Python's and Polars' engines alike.
_CURRENCY = (
    "(?:[A-Z]{0,2}[$]|[£¥€₹₩₽₺₪₫฿₴₦₱¢元円]|zł|Kč|kr[.]?|Ft|lei|Rs[.]?|Rp|RM? "
    "|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|BRL|SEK|NOK|DKK|PLN|NZD|MXN|AED|SAR|ZAR|SGD|HKD"
    "|KRW|TRY|RUB|CZK|HUF|RON|ILS|THB|IDR|MYR|PHP|NGN|KES|EGP|ARS|CLP|COP)"
)
# A spreadsheet's accounting format shows zero as a dash.
_ACCOUNTING_ZERO = f"^(?:{_CURRENCY} *-|- *{_CURRENCY})$"
_DRESSED = (
    f"^[(]?[-+]? ?(?:{_CURRENCY} *)?[-+(]?[.,]?[0-9][0-9.,' ]*(?:[eE][-+]?[0-9]+)?"
    f" ?(?:{_CURRENCY}|%)?[)]?$"
)
_ANY_NUMBER = f"{_DRESSED}|{_ACCOUNTING_ZERO}"
_PADDED = re.compile(r"[0-9]+\.[1-9]0")
_PERCENT = "[%\uff05]$"
_SAMPLED = 200
_LOOKALIKES = {"\u2212": "-", "\u2019": "'"}


def _digits_pattern(mark: str, grouping: str) -> str:
    western = f"[1-9][0-9]{{0,2}}(?:[{grouping}' ][0-9]{{3}})+"
    indian = "|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}" if grouping == "," else ""
    return f"^-?(?:{western}{indian}|[0-9]*)(?:[{mark}][0-9]*)?(?:[eE][-+]?[0-9]+)?$"


_GROUPING = {".": ",", ",": "."}
_DIGITS = {mark: _digits_pattern(mark, grouping) for mark, grouping in _GROUPING.items()}


def looks_like_number(cell: str) -> bool:
    """A loose test of one cell, for telling a header from data."""
    try:
        float(cell)
    except ValueError:
        return re.match(_ANY_NUMBER, _plain_characters(cell)) is not None
    return "_" not in cell


def _plain_characters(cell: str) -> str:
    if cell.isascii():
        return cell
    return unicodedata.normalize("NFKC", cell).translate(str.maketrans(_LOOKALIKES))


def leading_zeros(text: pl.Series) -> bool:
    """Whether digits such as 00417 occur, which mark a code and would be lost in a number."""
    return bool(text.str.contains("^0[0-9]+$").any())


def spelled_twice(cells: Iterable[str | None]) -> bool:
    """Whether both 1.1 and 1.10 occur, which as ids or labels would be two things."""
    distinct = set(cells)
    padded = [cell for cell in distinct if cell and cell[-1] == "0" and cell[:-1] in distinct]
    return any(map(_PADDED.fullmatch, padded))


def stripped(text: pl.Series) -> pl.Series:
    return text.str.strip_chars().replace("", None)


@dataclass(frozen=True)
class NumberStyle:
    """How a column of text writes its numbers."""

    decimal_mark: str = "."
    is_percent: bool = False


@dataclass(frozen=True)
class Evidence:
    """Counts of a text column's cells that settle its style. Those of its chunks add up."""

    cells: int = 0  # neither empty nor a word for empty
    numbers: int = 0
    percentages: int = 0
    for_point: int = 0  # such as 1.5 and 1,234.5, which no decimal comma explains
    for_comma: int = 0
    ambiguous: int = 0  # such as 1,234
    small_whole: int = 0  # such as 291, beside which 2.308 may well be thousands
    first_ambiguous: str | None = None

    def __add__(self, later: Evidence) -> Evidence:
        counts = {
            name: count + getattr(later, name)
            for name, count in vars(self).items()
            if isinstance(count, int)
        }
        return Evidence(**counts, first_ambiguous=self.first_ambiguous or later.first_ambiguous)

    @property
    def mark(self) -> str | None:
        """The decimal mark that the column's own cells prove, if any."""
        if self.for_point or self.for_comma:
            return "." if self.for_point >= self.for_comma else ","
        return None

    @property
    def doubtful_cell(self) -> str | None:
        """A cell such as 1,234, if the column has one and proves no mark."""
        return None if self.mark else self.first_ambiguous

    @property
    def beside_whole(self) -> bool:
        """Whether such cells stand among numbers without a mark, as thousands would."""
        return self.doubtful_cell is not None and 10 * self.small_whole > self.ambiguous

    def style(self, fallback_mark: str) -> NumberStyle:
        return NumberStyle(self.mark or fallback_mark, 2 * self.percentages > self.numbers)


@dataclass(frozen=True)
class Numbers:
    """A column of text as floats. `mistyped` marks cells that are neither number nor empty."""

    values: pl.Series
    mistyped: pl.Series

    @property
    def found(self) -> int:
        return self.values.count()

    @property
    def failed(self) -> int:
        return int(self.mistyped.sum())

    def without(self, rows: NDArray[np.intp]) -> Numbers:
        return Numbers(without_rows(self.values, rows), without_rows(self.mistyped, rows))

    def describe(self, text: pl.Series, origin: Origin) -> str:
        """Names the mistyped cells of `text`, the column that this was read from."""
        rows = self.mistyped.arg_true().to_numpy()
        return describe_mistyped(text.name, text[int(rows[0])], rows, origin)


def describe_mistyped(name: str, first_cell: str, rows: NDArray[Any], origin: Origin) -> str:
    others = f" Nor is that in {origin.places(rows[1:])}." if len(rows) > 1 else ""
    return (
        f"In {origin.place(rows[0])}, column {name!r}, {first_cell[:40]!r} is not a number.{others}"
    )


class NumberText:
    """A column of stripped text that may hold numbers, before its style is settled."""

    def __init__(self, text: pl.Series) -> None:
        import polars as pl

        self._text = text
        self._plain = text.cast(pl.Float64, strict=False).fill_nan(None)
        self._unread = text.filter(self._plain.is_null())
        self._absent = int(_is_absent(self._unread).sum())
        self._read: dict[NumberStyle, Numbers] = {}

    @cached_property
    def evidence(self) -> Evidence:
        cells = len(self._text) - self._absent
        if self._plain.count() == cells:
            pointed = self._text.filter(self._plain.is_not_null() & self._has_point)
            if pointed.is_empty() or not pointed.head(_SAMPLED).str.contains(_DIGITS[","]).all():
                return Evidence(cells, cells, for_point=len(pointed))
        point, comma = self._fits["."], self._fits[","]
        ambiguous = self._text.filter(point & comma & self._digits.str.contains("[.,]"))
        return Evidence(
            cells,
            numbers=int((point | comma).sum()),
            percentages=int(self._text.filter(point | comma).str.contains(_PERCENT).sum()),
            for_point=int((point & ~comma).sum()),
            for_comma=int((comma & ~point).sum()),
            ambiguous=len(ambiguous),
            small_whole=int(self._digits.str.contains("^-?[0-9]{2,3}$").sum()),
            first_ambiguous=ambiguous[0] if len(ambiguous) else None,
        )

    def read(self, fallback_mark: str) -> Numbers:
        """In the column's own style, with `fallback_mark` if it proves no decimal mark."""
        return self.read_as(self.evidence.style(fallback_mark))

    def read_as(self, style: NumberStyle) -> Numbers:
        if style not in self._read:
            values = self._values(style)
            mistyped = values.is_null()
            if values.null_count():
                mistyped &= ~_is_absent(self._text)
            self._read[style] = Numbers(values, mistyped)
        return self._read[style]

    def _values(self, style: NumberStyle) -> pl.Series:
        import polars as pl

        mark = style.decimal_mark
        is_plain = len(self._unread) == self._absent and not style.is_percent
        if is_plain and (mark == "." or not self._has_point.any()):
            return self._plain
        digits = self._digits.str.replace_all(f"[{_GROUPING[mark]}' ]", "")
        digits = digits.str.replace(",", ".", literal=True).set(~self._fits[mark], None)
        values = (digits + "e-2" if style.is_percent else digits).cast(pl.Float64, strict=False)
        # Among percentages a bare 12 may mean 12% or 1200%. Only zero is safe.
        odd = (self._text.str.contains(_PERCENT) != style.is_percent) & (values != 0)
        infinite = self._plain.is_infinite().fill_null(False)
        return self._plain.zip_with(infinite, values.set(odd.fill_null(False), None))

    @cached_property
    def _has_point(self) -> pl.Series:
        return self._text.str.contains(".", literal=True)

    @cached_property
    def _digits(self) -> pl.Series:
        """The cells without currency, brackets and percent sign. Null if they are no numbers."""
        text = self._text.str.normalize("NFKC").str.replace_many(_LOOKALIKES)
        text = text.str.replace(_ACCOUNTING_ZERO, "0")
        return (
            text.set(~text.str.contains(_DRESSED).fill_null(False), None)
            .str.replace(f"^[(](.*)[)]$|^{_CURRENCY} *[(](.*)[)]$", "-${1}${2}")
            .str.replace(f" *(?:{_CURRENCY}|%) *", "")
            .str.replace("^[+] ?|^(-) ", "${1}")
        )

    @cached_property
    def _fits(self) -> dict[str, pl.Series]:
        return {mark: self._digits.str.contains(_DIGITS[mark]).fill_null(False) for mark in ".,"}


def _is_absent(text: pl.Series) -> pl.Series:
    return text.str.to_lowercase().is_in(ABSENT_AMONG_NUMBERS).fill_null(True)


def read_numbers(text: pl.Series, style: NumberStyle) -> Numbers:
    """Reads each cell of stripped text alone, so chunks and new rows are read alike."""
    return NumberText(text).read_as(style)


def scan_text(frame: pl.DataFrame) -> tuple[pl.DataFrame, dict[str, NumberText]]:
    """The frame with its text stripped, and the text columns that may hold numbers."""
    import polars as pl

    text = frame.select(pl.col(pl.String).str.strip_chars().replace("", None))
    scans = {column.name: NumberText(column) for column in text if _may_hold_numbers(column)}
    return frame.with_columns(text) if text.width else frame, scans


def _may_hold_numbers(text: pl.Series) -> bool:
    """Looks at cells from all over a column, to spare plain text the work of parsing."""
    text = text.drop_nulls()
    sample = text.gather_every(len(text) // _SAMPLED + 1)
    return any(map(looks_like_number, set(sample.to_list())))


def evidence_of(frame: pl.DataFrame, scans: Mapping[str, NumberText]) -> dict[str, Evidence]:
    """For every text column of what `scan_text` gave."""
    import polars as pl

    return {
        text.name: scans[text.name].evidence if text.name in scans else Evidence(text.count())
        for text in frame.select(pl.col(pl.String))
    }


def shared_mark(evidence: Iterable[Evidence], origin: Origin) -> str | None:
    """The decimal mark for columns that prove none of their own."""
    marks = {column.mark for column in evidence} - {None}
    return origin.decimal_mark or (marks.pop() if len(marks) == 1 else None)


def number_styles(
    chunks: Sequence[Mapping[str, Evidence]], origin: Origin, notes: Notes, *, doubt: bool = False
) -> dict[str, NumberStyle]:
    """The style of each text column in which some cell is a number, from its chunks' evidence.

    `doubt` says that the source is one in which 1.234 may well be a whole number.
    """
    columns: dict[str, Evidence] = {}
    for chunk in chunks:
        for name, evidence in chunk.items():
            columns[name] = columns[name] + evidence if name in columns else evidence
    mark = shared_mark(columns.values(), origin)
    # A workbook's own numbers have points, but those that it holds as text may have commas.
    disputed = mark == "." and any(column.mark == "," for column in columns.values())
    styles = {name: column.style(mark or ".") for name, column in columns.items() if column.numbers}
    for name, column in columns.items():
        if 2 * column.numbers <= column.cells:
            continue
        if styles[name].is_percent:
            notes.add(f"Read the percentages in {name!r} as fractions: 50% is 0.5.")
        if mark is None or disputed:
            _note_ambiguity(name, column, doubt or disputed, notes)
    return styles


def _note_ambiguity(name: str, column: Evidence, doubt: bool, notes: Notes) -> None:
    if (cell := column.doubtful_cell) is None:
        return
    if doubt or ("." in cell and column.beside_whole):
        notes.warn(
            f"Column {name!r} has numbers such as {cell}, and the table does not settle "
            "which mark is the decimal one. Took points as decimal and commas as thousands. "
            "If that is wrong, save the table without thousands separators."
        )
    elif "," in cell:
        notes.add(f"Took the commas in {name!r}, as in {cell}, as thousands separators.")
