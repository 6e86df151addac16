"""A criterion's values over k, from a mapping, a list or a table."""

import math
import numbers
import os
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from clustergauge.data.k_range import whole_k
from clustergauge.data.specs import file_and_part
from clustergauge.data.tables import as_polars, find_column, is_frame, number_column
from clustergauge.errors import InputError, Notes, counted, listed
from clustergauge.formats.readers import read_table
from clustergauge.formats.tables.numbers import looks_like_number
from clustergauge.formats.tables.table import Table

MAX_POINTS = 10_000
_LARGEST = 1e150
_NAME_OF_K = re.compile(r"k|k?(n|nb|no|num|number)?(of)?(clusters?|components|groups)k?|kvalues?")
_SAVED_INDEX = re.compile(r"column 1|Unnamed: 0")
_ACROSS = "The curve runs across the table. Give a row for each k."
_HOW = "Give a mapping from k to the criterion's value, such as {1: 30.7, 2: 70.8, 3: 76.7}."


def as_curve(values: Any, notes: Notes, role: str = "The curve") -> dict[int, float]:
    """Values in order of k. A k without a value (None or NaN) is left out, with a note."""
    curve: dict[int, float] = {}
    for given, value in _pairs(values, notes, role):
        k = whole_k(int(given) if isinstance(given, str) and given.isdecimal() else given)
        if k in curve:
            raise InputError(f"{role} has two values for k = {k}. Keep one for each k.")
        if value is not None and not isinstance(value, numbers.Real):
            raise InputError(f"{role} has {value!r} at k = {k}, which is not a number.")
        curve[k] = math.nan if value is None else float(value)
        if abs(curve[k]) > _LARGEST:
            raise InputError(f"{role} has {curve[k]:g} at k = {k}. Mend that value or remove it.")
        if len(curve) > MAX_POINTS:
            raise InputError(f"{role} has more than {MAX_POINTS:,} values, which is the limit.")
    if empty := sorted(k for k, value in curve.items() if math.isnan(value)):
        notes.add(f"{role} has no value at k = {listed(empty)}.")
    if len(curve) == len(empty):
        raise InputError(f"{role} has no values: it is empty at every k.")
    return {k: value for k, value in sorted(curve.items()) if not math.isnan(value)}


def as_references(reference: Any, notes: Notes, encoding: str | None) -> dict[int, list[float]]:
    """From one curve, a list of curves, or a table with a column of values for each reference."""
    file, sheet = file_and_part(reference) if isinstance(reference, str) else ("", "")
    found = as_table(file or reference, notes, sheet=(file and sheet) or None, encoding=encoding)
    if found is not None:
        table = CurveTable(found, None, notes)
        given = [table.values(name) for name in table.value_columns]
    elif isinstance(reference, list | tuple) and all(isinstance(r, Mapping) for r in reference):
        given = list(reference)
    else:
        given = [reference]
    curves = [as_curve(curve, notes, "The reference") for curve in given]
    if not curves:
        raise InputError(f"The reference has no values. {_HOW}")
    shared = [k for k in curves[0] if all(k in curve for curve in curves)]
    return {k: [curve[k] for curve in curves] for k in shared}


def as_table(
    values: Any, notes: Notes, *, sheet: str | int | None, encoding: str | None
) -> Table | None:
    """The table in a file, a frame or a mapping of columns. None for anything else."""
    if isinstance(values, str | os.PathLike):
        return read_table(values, sheet=sheet, encoding=encoding, notes=notes)
    frame = _as_frame(values, notes)
    return None if frame is None else Table(as_polars(frame))


def _as_frame(values: Any, notes: Notes) -> Any:
    if isinstance(values, Mapping) and any(_names_k(key) for key in values):
        import polars as pl

        try:
            return pl.DataFrame({str(key): list(values[key]) for key in values}, strict=False)
        except (TypeError, pl.exceptions.PolarsError) as error:
            raise InputError(f"The curve's columns must be lists of one length. {_HOW}") from error
    if not is_frame(values):
        return None
    index = getattr(values, "index", None)
    if index is None or any(map(_names_k, values.columns)):
        return values
    # pandas keeps k in the index. Unnamed, an index from 0 holds only positions.
    if any(map(_names_k, index.names)):
        return values.reset_index()
    if index.dtype.kind in "iu" and len(index) and index.min() > 0:
        notes.add("The table has no column for k, so its index was taken as k.")
        return values.rename_axis("k").reset_index()
    return values


class CurveTable:
    """A table with a row for each k: a column that gives k, and columns of values."""

    def __init__(self, table: Table, k_column: str | None, notes: Notes) -> None:
        self._table, self._notes, self._origin = table, notes, table.origin
        names = table.frame.columns
        self._k_column = self._find_k(names) if k_column is None else find_column(table, k_column)
        self.value_columns = [name for name in names if name != self._k_column]
        if self._origin.has_header and self.value_columns[1:]:  # a saved index has no name
            self.value_columns = [n for n in self.value_columns if not _SAVED_INDEX.fullmatch(n)]
        if numeric := [name for name in self.value_columns if _has_a_number(table, name)]:
            self.value_columns = numeric  # the others hold remarks
        if len(self.value_columns) > 2 and all(map(str.isdecimal, self.value_columns)):
            raise InputError(_ACROSS)

    def pick(self, column: str | None, is_wanted: Callable[[str], bool]) -> str:
        """The column named, or else the only one that `is_wanted`, or else the only one."""
        if column is not None:
            found = find_column(self._table, column)
            if found == self._k_column:
                raise InputError(f"The column {found!r} holds k. Name the criterion's column.")
            return found
        choices = [name for name in self.value_columns if is_wanted(name)] or self.value_columns
        if not choices:
            raise InputError("The table has a column for k, but none for the criterion's values.")
        if len(choices) > 1:
            raise InputError(
                f"The table has {counted(len(choices), 'column')} besides k: "
                f"{listed(choices)}. Name the one to read with --column (column=)."
            )
        return choices[0]

    def values(self, column: str) -> dict[int, float] | list[float]:
        values = number_column(self._table, column).tolist()
        if self._k_column is None:
            self._doubt_blank_lines()
            return list(values)
        rows: dict[int, int] = {}
        for row, k in enumerate(number_column(self._table, self._k_column).tolist()):
            if math.isnan(k) and math.isnan(values[row]):
                continue
            if not (k >= 1 and float(k).is_integer()):
                raise InputError(
                    f"In {self._origin.place(row)}, {self._k_column!r} is "
                    f"{'empty' if math.isnan(k) else format(k, 'g')}, but k is a whole number of "
                    "1 or more. If another column holds k, name it with --k-column (k_column=)."
                )
            if (first := rows.setdefault(int(k), row)) != row:
                raise InputError(
                    f"k = {k:g} comes twice, in {self._origin.places(np.array([first, row]))}. "
                    "Keep one row for each k, and give each criterion a column of its own."
                )
        return {k: values[row] for k, row in rows.items()}

    def _doubt_blank_lines(self) -> None:
        if (rows := self._origin.rows) is not None and len(set(np.diff(rows))) > 1:
            self._notes.warn(
                f"{self._origin.file} has blank lines between its values, which were passed over. "
                "If each stands for a k without a value, write NA there."
            )

    def _find_k(self, names: list[str]) -> str | None:
        for name in names:
            if _names_k(name):
                return name
        if len(names) == 1:
            return None
        if not self._origin.has_header:
            if len(self._table.frame) <= 2 < len(names):
                raise InputError(_ACROSS)
            return names[0]
        raise InputError(
            f"No column is called k; there are {listed(names)}. Give a row for each k, "
            "and name the column that holds the number of clusters with --k-column (k_column=)."
        )


def _has_a_number(table: Table, name: str) -> bool:
    cells = table.frame.get_column(name)
    return cells.dtype.is_numeric() or any(looks_like_number(str(cell)) for cell in cells)


def _names_k(name: object) -> bool:
    return bool(_NAME_OF_K.fullmatch(re.sub("[^a-z]", "", str(name).lower())))


def _pairs(values: Any, notes: Notes, role: str) -> Iterable[tuple[Any, Any]]:
    if hasattr(values, "items") and not _has_default_index(values):
        return values.items()  # type: ignore[no-any-return]
    if isinstance(values, bytes | set) or not isinstance(values, Iterable):
        raise InputError(f"{role} is of type {type(values).__name__}. {_HOW}")
    items = list(values)
    if items and all(np.shape(np.asarray(item, object)) == (2,) for item in items):
        return items
    notes.add(f"{role} gives no k, so its values were taken as those of k = 1, 2, 3 and so on.")
    return enumerate(items, start=1)


def _has_default_index(values: Any) -> bool:
    """A pandas Series that is indexed from 0 holds positions, not k."""
    return not isinstance(values, Mapping) and len(values) > 0 and next(iter(values.keys())) == 0
