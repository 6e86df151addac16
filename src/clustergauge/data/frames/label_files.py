"""Reads a file of labels and makes sure that they belong to the data's rows."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from clustergauge.data.frames import roles
from clustergauge.data.frames.columns import find_column, is_frame
from clustergauge.data.frames.ids import FILE_ROW, id_columns
from clustergauge.data.frames.labels import label_column
from clustergauge.data.frames.matching import counts_rows, rows_by_id, shared_ids
from clustergauge.errors import InputError, Notes, counted, listed
from clustergauge.formats.arrays import is_array_file, read_array
from clustergauge.formats.files import StrPath
from clustergauge.formats.tables.origin import origin_of
from clustergauge.formats.tables.reading import read_table
from clustergauge.formats.text import display_name

if TYPE_CHECKING:
    import polars as pl


def read_labels(
    path: StrPath,
    data: Any,
    *,
    column: str | None = None,
    sheet: str | None = None,
    encoding: str | None,
    notes: Notes,
) -> NDArray[Any]:
    """One label for each row of `data`, which is a table from a file, an array, or None."""
    name = display_name(path)
    n_rows = None if data is None or len(data.shape) != 2 else data.shape[0]
    if is_array_file(path):
        labels = _from_array(read_array(path), name)
    else:
        reading = Notes()
        table = read_table(path, sheet=sheet, encoding=encoding, notes=reading)
        notes.add(*(note for note in reading if table.width > 1 or "no header" not in note))
        labels = _from_table(table, data, n_rows, column, notes)
    if n_rows not in (None, len(labels)):
        raise InputError(
            f"{name} has {counted(len(labels), 'label')}, but the data has "
            f"{counted(n_rows or 0, 'row')}. Give one label a row, or add the data's ids."
        )
    return labels


def _from_array(array: Any, name: str) -> NDArray[Any]:
    if not isinstance(array, np.ndarray) or not array.ndim or array.size != max(array.shape):
        raise InputError(f"{name} has the shape {array.shape}. Labels are one value a row.")
    return np.array(array).ravel()


def _from_table(
    table: pl.DataFrame, data: Any, n_rows: int | None, column: str | None, notes: Notes
) -> NDArray[Any]:
    if table.height == 1 and table.width == n_rows and not origin_of(table).has_header:
        table = table.transpose()
        return label_column(table, table.columns[0], notes)
    if table.width == 1:
        labels = label_column(table, column or table.columns[0], notes)
        return labels if n_rows is None else _fitted(labels, table, n_rows, notes)
    ids = shared_ids(table, data) if is_frame(data) else {}
    if column:
        ids.pop(find_column(table, column), None)
    own = [name for name in table.columns if name in (*id_columns(table), *ids, FILE_ROW)]
    labels = label_column(table, column or _label_name(table, own, notes), notes)
    if ids:
        return _taken(labels, rows_by_id(table, ids, notes))
    if own and data is not None:
        _check_order(table, own[0], notes)
    return labels


def _label_name(table: pl.DataFrame, ids: list[str], notes: Notes) -> str:
    file = origin_of(table).file
    choices = [name for name in table.columns if name not in ids] or table.columns[-1:]
    if len(choices) > 1:
        named = [name for name in choices if roles.has_label_name(name)]
        if len(named) != 1:
            raise InputError(
                f"{file} has several columns that could be the labels: {listed(choices)}. "
                f"Name one, as in {file}:{(named or choices)[-1]}"
            )
        choices = named
        notes.add(f"Took the labels from the column {named[0]!r} of {file}.")
    return choices[0]


def _check_order(table: pl.DataFrame, id_name: str, notes: Notes) -> None:
    ids, file = table.get_column(id_name), origin_of(table).file
    numbered = ids.dtype.is_numeric()
    if numbered and not ids.is_sorted() and (ids.min() in (0, 1) or id_name == FILE_ROW):
        raise InputError(
            f"The rows of {file} are not in the order of {id_name!r}, and the data has no such "
            "column to match them by. Sort the file, or remove that column if the order is right."
        )
    if not counts_rows(ids) and id_name != FILE_ROW:
        notes.warn(
            f"The data has no column like {id_name!r} of {file}, so rows were paired in order."
        )


def _fitted(labels: NDArray[Any], table: pl.DataFrame, n_rows: int, notes: Notes) -> NDArray[Any]:
    """In one column, only the number of rows tells a blank line or a header from a label."""
    origin = origin_of(table)
    assert origin.rows is not None
    if len(labels) == n_rows:
        return labels
    lines = origin.rows - origin.body.start
    # With blank lines only at its end, the file may simply be too short.
    if len(labels) <= lines[-1] < n_rows <= len(origin.body):
        rows = np.full(n_rows, -1)
        rows[lines] = np.arange(len(labels))
        notes.add(f"Took the blank lines in {origin.file} as rows without a label.")
        return _taken(labels, rows)
    if len(labels) == n_rows + 1 and not origin.has_header and str(labels[0]) == "0":
        notes.warn(
            f"{origin.file} has one line more than the data has rows, so its first, 0, was taken "
            "as the header that pandas writes. If it is a label, the files do not belong together."
        )
        return labels[1:]
    if len(labels) == n_rows - 1 and origin.has_header and _is_like(table.columns[0], labels):
        notes.add(f"Took the first line of {origin.file}, {table.columns[0]!r}, as a label.")
        return np.array([table.columns[0], *map(str, labels)], dtype=object)
    return labels


def _is_like(first: str, labels: NDArray[Any]) -> bool:
    """Whether a supposed header is a label: it comes again, or is spelled like them (c1, c2)."""
    stems = {str(label).rstrip("0123456789") for label in set(labels.tolist())}
    if first[-1].isdigit() and first.rstrip("0123456789") in stems:
        return True
    return bool((labels.astype(object) == first).any()) or {
        len(stem) for stem in [first, *stems]
    } == {1}


def _taken(labels: NDArray[Any], rows: NDArray[np.intp]) -> NDArray[Any]:
    if (rows >= 0).all():
        return labels[rows]
    taken = labels.astype(object)[rows]
    taken[rows < 0] = None
    return taken
