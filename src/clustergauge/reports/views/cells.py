"""How one value reads in any view."""

import math
import numbers
import re

import numpy as np

from clustergauge.reports.views.document import Table

# In characters: a line of text where there is no terminal, and the longest cell that never wraps.
LINE_WIDTH, WIDEST_CELL = 100, 32
_GAP = 2
_NEARLY = {"0.0%": "<0.1%", "100.0%": ">99.9%"}

# Control characters move a terminal's cursor, and direction overrides reorder a line.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


class Worded(float):
    """A number that sorts and aligns as one, but reads as its `text`, such as "56%"."""

    text: str

    def __new__(cls, value: float, text: str) -> "Worded":
        number = super().__new__(cls, value)
        number.text = text
        return number


class Shaded(Worded):
    """A cell of a heat map, with a `shade` from -1 to 1."""

    shade: float

    def __new__(cls, value: float, text: str, shade: float) -> "Shaded":
        number = float.__new__(cls, value)
        number.text, number.shade = text, float(shade)
        return number


def percent(share: float) -> Worded:
    """Only none reads as 0%, and only all as 100%."""
    text = f"{share:.1%}"
    return Worded(share, _NEARLY.get(text, text) if 1e-12 < share < 1 - 1e-12 else text)


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def format_number(value: float) -> str:
    if math.isnan(value):
        return "undefined"
    if math.isinf(value):
        return "inf" if value > 0 else "-inf"
    size = abs(value)
    if size >= 1e12 or 0 < size < 1e-4:
        return f"{value:.3e}"
    decimals = 6 if 0 < size < 0.01 else 4 if size < 10 else 2 if size < 10_000 else 0
    return f"{value + 0.0:,.{decimals}f}"  # adding zero turns -0.0 into 0.0


def format_cell(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, Worded):
        return value.text
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, numbers.Integral):
        return f"{int(value):,}"
    if isinstance(value, numbers.Real):
        return format_number(float(value))
    return printable(str(value))


def shown_rows(table: Table) -> list[list[str]]:
    columns = [column[: table.max_rows] for column in table.columns.values()]
    return [[format_cell(value) for value in row] for row in zip(*columns, strict=True)]


def numeric_columns(table: Table) -> list[bool]:
    """Which columns hold numbers, and so align to the right."""
    return [
        any(isinstance(value, numbers.Real) for value in column[: table.max_rows])
        for column in table.columns.values()
    ]


def column_width(longest: int) -> int:
    """The room that a column of text takes at least, with the gap beside it."""
    return min(longest, WIDEST_CELL) + _GAP


def footnote(table: Table) -> str:
    hidden = 0 if table.max_rows is None else table.n_rows - table.max_rows
    more = f"{hidden:,} more not shown." if hidden > 0 else ""
    return printable(f"{more} {table.caption}".strip())
