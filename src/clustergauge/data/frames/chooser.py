"""Decides, column by column, what is a feature, and says why the rest is not."""

from __future__ import annotations

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from clustergauge.data.frames import roles
from clustergauge.data.frames.labels import labels_of
from clustergauge.errors import InputError, Notes, counted, listed
from clustergauge.formats.tables.numbers import Numbers, leading_zeros
from clustergauge.formats.tables.origin import Origin

if TYPE_CHECKING:
    import polars as pl

_CATEGORIES = "categories, which only the metric 'gower' can use"
_CONSTANT = "the same in every row"
_MOST_MISTYPED = 0.1


@dataclass
class Chooser:
    partly_numbers: dict[str, Numbers]
    labelings: list[NDArray[Any]]
    origin: Origin
    notes: Notes
    asked: bool
    categorical: bool
    missing: str | None
    left_out: dict[str, str]

    def __post_init__(self) -> None:
        self.used: list[pl.Series] = []
        self.coded: set[str] = set()
        # Columns left out only for a pattern in their values.
        self.reserve: list[pl.Series] = []

    def consider(self, column: pl.Series, *, is_first: bool) -> None:
        import polars as pl

        if not column.count():
            self._leave_out(column, "empty")
        elif column.dtype.is_temporal():
            self._add_if_asked(column, column.to_physical(), roles.A_DATE)
        elif column.dtype.is_numeric() or column.dtype == pl.Boolean:
            plain = column.dtype.is_integer() or column.dtype in (pl.Float32, pl.Float64)
            self._consider_numbers(column if plain else column.cast(pl.Float64), is_first)
        elif column.dtype in (pl.Categorical, pl.Enum):
            self._consider_text(column.cast(pl.String))
        elif column.dtype == pl.String:
            self._consider_cells(column, is_first)
        elif column.dtype in (pl.List, pl.Array):
            self._consider_vectors(column)
        else:
            self._leave_out(column, "neither numbers nor text")

    def _leave_out(self, column: pl.Series, reason: str) -> None:
        if self.asked:
            raise InputError(f"Column {column.name!r} cannot be a feature: it is {reason}.")
        self.left_out[column.name] = reason

    def _add_if_asked(self, column: pl.Series, numbers: pl.Series, reason: str) -> None:
        if self.asked:
            self.used.append(numbers)
        else:
            self.left_out[column.name] = reason

    def _consider_numbers(self, column: pl.Series, is_first: bool) -> None:
        if self.asked:
            self.used.append(column)
        elif reason := roles.role_by_name(column):
            self.left_out[column.name] = reason
        elif self._is_mostly_empty(column):
            return
        elif reason := self._pattern_in(column, is_first):
            self.left_out[column.name] = reason
            self.reserve.append(column)
        else:
            self.used.append(column)

    def _pattern_in(self, column: pl.Series, is_first: bool) -> str | None:
        if column.min() == column.max():
            return _CONSTANT
        if roles.repeats_labels(column, self.labelings):
            return roles.THE_LABELS
        return roles.role_by_values(column, is_first=is_first)

    def _is_mostly_empty(self, column: pl.Series) -> bool:
        if self.asked or self.missing is not None or 2 * column.null_count() <= len(column):
            return False
        self.left_out[column.name] = "mostly empty"
        self.notes.warn(
            f"Column {column.name!r} is empty in {column.null_count():,} of {len(column):,} rows, "
            "so it was left out, not those rows. To use it, set missing to 'impute' or 'drop'."
        )
        return True

    def _consider_cells(self, text: pl.Series, is_first: bool) -> None:
        """Text may still be numbers: with mistyped cells, leading zeros, or as TRUE and FALSE."""
        import polars as pl

        read = self.partly_numbers.get(text.name)
        if read is None or read.found <= read.failed:
            lower = text.str.to_lowercase()
            if lower.is_in(["true", "false"]).all():
                self._consider_numbers((lower == "true").cast(pl.Float64), is_first)
            else:
                self._consider_text(text)
            return
        if not self.asked and (not read.failed or leading_zeros(text)) and _is_code(text, read):
            self.left_out[text.name] = roles.AN_ID
            return
        if not self.asked and read.failed > max(1, _MOST_MISTYPED * len(text)):
            self._consider_text(text)
            if text.name in self.left_out and not roles.may_be_id_name(text.name):
                self.left_out[text.name] = "a mix of numbers and text"
                self.notes.warn(
                    f"{read.describe(text, self.origin)} With so many, the column was left out. "
                    "Correct them, or name it among the columns to use."
                )
            return
        self._consider_numbers(read.values, is_first)
        if read.failed and text.name not in self.left_out:
            if self.missing == "error":
                raise InputError(
                    f"{read.describe(text, self.origin)} Correct it, or leave the column out."
                )
            self.notes.warn(f"{read.describe(text, self.origin)} Such cells count as empty.")

    def _consider_text(self, text: pl.Series) -> None:
        if self.asked and not self.categorical:
            raise InputError(
                f"Column {text.name!r} holds text, such as {text.drop_nulls()[0][:40]!r}, not "
                "numbers. Leave it out, or use the metric 'gower', which compares categories."
            )
        reason = None if self.asked else roles.role_of_text(text, self.labelings)
        if reason or not self.categorical:
            self.left_out[text.name] = reason or _CATEGORIES
            if example := roles.number_with_unit(text):
                self.left_out[text.name] = "numbers with text attached"
                self.notes.warn(
                    f"Column {text.name!r} was left out, since its numbers have text attached, as "
                    f"in {example!r}. Remove that to use it. If it looks garbled, give --encoding."
                )
            return
        labels = labels_of(text, self.notes)
        codes = labels.rank("dense") - 1
        if not self.asked and labels.drop_nulls().n_unique() < 2:
            self.left_out[text.name] = _CONSTANT
        elif not self._is_mostly_empty(codes):
            self.used.append(codes)
            self.coded.add(text.name)

    def _consider_vectors(self, column: pl.Series) -> None:
        """A column of equally long lists of numbers, as embeddings are stored, is many features."""
        import polars as pl

        lists = column.arr.to_list() if column.dtype == pl.Array else column
        lengths = lists.list.len().drop_nulls().unique()
        if len(lengths) != 1 or not lengths[0] or not lists.drop_nulls()[0].dtype.is_float():
            self._leave_out(column, "lists that are not vectors of one length")
            return
        for index in range(lengths[0]):
            self.used.append(lists.list.get(index).alias(f"{column.name}[{index}]"))

    def finish(self, considered: int) -> list[pl.Series]:
        if not self.used and self.reserve:
            # With nothing else in the table, what looked like a pattern must be the data.
            constant = [
                column for column in self.reserve if self.left_out[column.name] == _CONSTANT
            ]
            varying = [column for column in self.reserve if self.left_out[column.name] != _CONSTANT]
            if len(self.reserve) == considered:
                self.used = varying or constant
            elif not varying:
                self.used = constant
            for column in self.used:
                del self.left_out[column.name]
        names = [column.name for column in self.used]
        note_columns(names, self.left_out, self.notes)
        if self.coded:
            self.notes.add(
                f"Compared as categories: {listed([n for n in names if n in self.coded])}."
            )
        return self.used


def note_columns(used: Sequence[str], why_left_out: dict[str, str], notes: Notes) -> None:
    """Say which columns are features and why the others are not, or refuse if none is."""
    reasons: dict[str, list[str]] = {}
    for name, reason in why_left_out.items():
        reasons.setdefault(reason, []).append(name)
    left_out = "; ".join(f"{listed(names)} ({reason})" for reason, names in reasons.items())
    if not used:
        why = f"Left out {left_out}." if left_out else "It has only the labels."
        advice = "Name the ones to use with --columns (columns= in Python)."
        if texts := reasons.get(roles.FREE_TEXT):
            advice = (
                f"To cluster or score documents, give --text {shlex.quote(texts[-1])} (in Python, "
                "pass that column as X). Or name the features with --columns (columns=)."
            )
        raise InputError(f"No column of the table can be a feature. {why} {advice}")
    notes.add(f"Used {counted(len(used), 'column')}: {listed(used)}.")
    if left_out:
        notes.add(f"Left out {left_out}.")


def _is_code(text: pl.Series, read: Numbers) -> bool:
    """Padded or very long digits are a code, but 01 to 12 or 00 to 23 may be months or hours."""
    cells = text.filter(read.values.is_not_null())
    widths = cells.str.len_bytes()
    padded = widths.filter(cells.str.starts_with("0") & (widths > 2))
    if 0 < 5 * len(padded) < len(cells):
        # Codes are padded to one width. A stray zero before one amount is not.
        return 10 * int((widths == padded[0]).sum()) >= 9 * len(cells)
    return (widths > 2).any()
