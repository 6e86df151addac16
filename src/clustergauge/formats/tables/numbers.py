"""Reads numbers as people write them: 1,234.50, 1.234,50, $12, (300), 45%."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from clustergauge.formats.tables.origin import Origin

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
    return any(cell[:-1] in distinct for cell in distinct if cell and _PADDED.fullmatch(cell))


def may_hold_numbers(text: pl.Series) -> bool:
    """Looks at cells from all over a column, to spare plain text the work of parsing."""
    text = text.drop_nulls()
    sample = text.gather_every(len(text) // _SAMPLED + 1)
    return any(looks_like_number(cell) for cell in sample.to_list())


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

    def describe(self, text: pl.Series, origin: Origin) -> str:
        """Names the mistyped cells of `text`, the column that this was read from."""
        rows = self.mistyped.arg_true().to_numpy()
        others = f" Nor is that in {origin.places(rows[1:])}." if len(rows) > 1 else ""
        return (
            f"In {origin.place(rows[0])}, column {text.name!r}, "
            f"{text[int(rows[0])][:40]!r} is not a number.{others}"
        )


class NumberText:
    """A column of stripped text that may hold numbers, before its decimal mark is settled."""

    def __init__(self, text: pl.Series) -> None:
        import polars as pl

        self._text = text
        self._plain = text.cast(pl.Float64, strict=False)
        self._digits: pl.Series | None = None
        self._fits: dict[str, pl.Series] = {}
        self.mark: str | None = None
        """The decimal mark that the column's own cells prove, if any."""
        self.ambiguous: str | None = None
        """A cell such as 1,234, if the column has one and proves no mark."""
        self.beside_whole = False
        """Whether that cell stands among numbers without a mark, as thousands would."""
        self.is_percent = False
        unread = text.filter(self._plain.is_null()).drop_nulls()
        if unread.str.to_lowercase().is_in(ABSENT_AMONG_NUMBERS).all():
            pointed = text.filter(self._plain.is_not_null() & text.str.contains(".", literal=True))
            if pointed.is_empty():
                return
            if not pointed.head(_SAMPLED).str.contains(_DIGITS[","]).all():
                self.mark = "."
                return
        self._undress()

    def _undress(self) -> None:
        import polars as pl

        text = self._text.str.normalize("NFKC").str.replace_many(_LOOKALIKES)
        text = text.str.replace(_ACCOUNTING_ZERO, "0")
        text = text.set(~text.str.contains(_DRESSED).fill_null(False), None)
        digits = (
            text.str.replace(f"^[(](.*)[)]$|^{_CURRENCY} *[(](.*)[)]$", "-${1}${2}")
            .str.replace(f" *(?:{_CURRENCY}|%) *", "")
            .str.replace("^[+] ?|^(-) ", "${1}")
        )
        percent = text.str.ends_with("%")
        self.is_percent = 2 * percent.sum() > text.count()
        # Among percentages a bare 12 may mean 12% or 1200%. Only zero is safe.
        odd = (percent != self.is_percent) & (digits.cast(pl.Float64, strict=False) != 0).fill_null(
            True
        )
        self._digits = digits = digits.set(odd.fill_null(False), None)
        self._fits = {mark: digits.str.contains(_DIGITS[mark]).fill_null(False) for mark in ".,"}
        point, comma = self._fits["."], self._fits[","]
        for_point, for_comma = (point & ~comma).sum(), (comma & ~point).sum()
        if for_point or for_comma:
            self.mark = "." if for_point >= for_comma else ","
        elif len(either := self._text.filter(point & digits.str.contains("[.,]"))):
            self.ambiguous = either[0]
            self.beside_whole = 10 * digits.str.contains("^-?[0-9]{2,3}$").sum() > len(either)

    def read(self, fallback_mark: str) -> Numbers:
        import polars as pl

        values = self._plain
        if self._digits is not None:
            mark = self.mark or fallback_mark
            digits = self._digits.str.replace_all(f"[{_GROUPING[mark]}' ]", "")
            digits = digits.str.replace(",", ".", literal=True).set(~self._fits[mark], None)
            if self.is_percent:
                digits = digits + "e-2"
            infinite = values.is_infinite().fill_null(False)
            values = values.zip_with(infinite, digits.cast(pl.Float64, strict=False))
        values = values.fill_nan(None)
        unread = values.is_null() & self._text.is_not_null()
        if unread.any():
            unread &= ~self._text.str.to_lowercase().is_in(ABSENT_AMONG_NUMBERS).fill_null(False)
        return Numbers(values, unread)
