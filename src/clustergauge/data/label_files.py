"""Finds labels by a column's name or in a file, and makes sure that they belong to the data."""

from typing import Any, Literal

import numpy as np

from clustergauge.data import roles, transposing
from clustergauge.data.ids import FILE_ROW, counts_rows, id_columns, rows_by_id, shared_ids
from clustergauge.data.labels import label_column
from clustergauge.data.memberships import Memberships, membership_columns
from clustergauge.data.specs import file_and_part, listed_columns
from clustergauge.data.tables import (
    ChunkedTable,
    find_column,
    find_columns,
    is_frame,
    match_name,
    origin_of,
)
from clustergauge.errors import InputError, Notes, counted, listed
from clustergauge.formats import cluto
from clustergauge.formats.arrays import is_array_file, read_array
from clustergauge.formats.files import display_name, exists, plain_suffix
from clustergauge.formats.readers import is_data_file, read_table
from clustergauge.formats.tables.table import Table
from clustergauge.formats.tables.workbooks import has_sheet
from clustergauge.runtime.arrays import AnyArray, Ints

# Whether a file may hold memberships in place of labels, or must.
Soft = Literal["never", "maybe", "always"]


def load_labels(
    spec: str, data: Any, *, encoding: str | None = None, notes: Notes, soft: Soft = "never"
) -> str | AnyArray | Memberships:
    """The name of the column of `data` that `spec` means, or the labels in FILE or FILE:COLUMN.

    In a workbook, COLUMN may also be SHEET or SHEET!COLUMN. `data` is any kind of table, a
    matrix, or None.
    """
    data = ChunkedTable.of(data) if isinstance(data, Table) or is_frame(data) else data
    file, column = file_and_part(spec)
    if isinstance(data, ChunkedTable) and (match_name(data.dtypes, spec) or not file):
        return find_columns(data, [spec], "column or file" if origin_of(data).file else "column")[0]
    file, column = (file, column) if file else (spec, "")
    n_rows, name = _count_rows(data), display_name(file)
    if is_array_file(file):
        labels = _from_array(read_array(file), name, soft)
    else:
        sheet, _, in_sheet = column.partition("!")
        reading = Notes()
        if sheet and has_sheet(file, sheet):
            table, column = read_table(file, sheet=sheet, notes=reading), in_sheet
        else:
            table = read_table(file, encoding=encoding, notes=reading)
        notes.add(*(note for note in reading if table.frame.width > 1 or "no header" not in note))
        labels = _from_table(table, data, column, notes, soft)
    if n_rows not in (None, len(labels)):
        hint = f" {transposing.ADVICE}" if transposing.fits_columns(len(labels), data) else ""
        item = "line" if isinstance(labels, Memberships) else "label"
        raise InputError(
            f"{name} has {counted(len(labels), item)}, but the data has "
            f"{counted(n_rows or 0, 'row')}. Give one {item} a row, or add the data's ids.{hint}"
        )
    return labels


def load_labels_of_documents(
    spec: str, n_documents: int, *, encoding: str | None, notes: Notes, soft: Soft = "never"
) -> Any:
    """Beside documents that are no table's column, a file may be CLUTO's, with a label a line."""
    if exists(spec) and not is_data_file(spec) and soft != "always":
        try:
            return cluto.read_row_labels(spec, n_documents, encoding=encoding, notes=notes)
        except InputError:
            # Unlike CLUTO's own files, a .txt file may have a header or ids.
            if plain_suffix(spec) != ".txt":
                raise
    return load_labels(spec, None, encoding=encoding, notes=notes, soft=soft)


def _count_rows(data: Any) -> int | None:
    if isinstance(data, ChunkedTable):
        return data.n_rows
    return data.shape[0] if len(getattr(data, "shape", ())) == 2 else None


def _from_array(array: Any, name: str, soft: Soft) -> AnyArray | Memberships:
    is_wide = isinstance(array, np.ndarray) and array.ndim == 2 and array.dtype.kind in "biuf"
    if soft == "always" or (soft == "maybe" and is_wide and min(array.shape) > 1):
        found = Memberships.of_matrix(array, name)
        if soft == "always" or found.look_valid:
            return found
    if not isinstance(array, np.ndarray) or not array.ndim or array.size != max(array.shape):
        raise InputError(f"{name} has the shape {array.shape}. Labels are one value a row.")
    return np.array(array).ravel()


def _from_table(
    table: Table, data: Any, column: str, notes: Notes, soft: Soft
) -> AnyArray | Memberships:
    frame, n_rows = table.frame, _count_rows(data)
    if soft == "always" and frame.width == 1:
        raise InputError(
            f"{table.origin.file} has one column, and memberships have one for each cluster. If "
            "it holds labels, pass it as labels (--labels)."
        )
    if frame.height == 1 and frame.width == n_rows and not table.origin.has_header:
        frame = frame.transpose()
        return label_column(frame, frame.columns[0], notes)
    if frame.width == 1:
        only = label_column(table, column or frame.columns[0], notes)
        return only if n_rows is None else _fitted(only, table, n_rows, notes)
    own_ids = id_columns(table)
    if isinstance(data, ChunkedTable) and frame.height != n_rows:
        _refuse_labels_of_columns(table, own_ids, data)
    ids = shared_ids(table, _for_matching(data, own_ids)) if isinstance(data, ChunkedTable) else {}
    if soft == "always":
        named = find_columns(table, listed_columns(column, frame.columns) or ())
    else:
        named = [find_column(table, column)] if column else []
    ids = {name: ours for name, ours in ids.items() if name not in named}
    own = [name for name in frame.columns if name in (*own_ids, *ids, FILE_ROW)]
    labels: AnyArray | Memberships | None = None
    if soft == "always":
        labels = Memberships.of_columns(table, named or membership_columns(table, own, notes))
    elif soft == "maybe" and not column:
        labels = _unasked_memberships(table, own)
    if labels is None:
        labels = label_column(table, column or _label_name(table, own, notes), notes)
    if ids:
        rows = rows_by_id(table, ids, notes)
        return labels.take(rows) if isinstance(labels, Memberships) else _taken(labels, rows)
    if own and data is not None:
        _check_order(table, own[0], notes)
    return labels


def _unasked_memberships(table: Table, ids: list[str]) -> Memberships | None:
    """Those of a table that holds nothing else beside its ids."""
    names = [name for name in table.frame.columns if name not in ids]
    if len(names) < 2 or not all(table.frame[name].dtype.is_numeric() for name in names):
        return None
    found = Memberships.of_columns(table, names)
    return found if found.look_valid else None


def _refuse_labels_of_columns(table: Table, ids: list[str], data: ChunkedTable) -> None:
    """A square table, as of distances, has the same names down its side."""
    is_square = transposing.fits_columns(data.n_rows, data)
    for cells in (table.frame[name].cast(str).to_list() for name in ids if not is_square):
        if transposing.are_columns(cells, data):
            raise InputError(
                f"{table.origin.file} labels {listed(cells, 3)}, which are columns of the data, "
                "not its rows. Add --transpose (transpose=True in Python)."
            )


def _for_matching(data: ChunkedTable, ids: list[str]) -> Table:
    """Of a table in chunks, only the columns that may be these ids are fetched."""
    if data.in_memory:
        return data.whole(data.columns)
    namesakes = [match_name(data.dtypes, name) for name in ids]
    first = [name for name in data.columns[:1] if not data.dtypes[name].is_nested()]
    likely = {*first, *namesakes, *filter(roles.may_be_id_name, data.columns)}
    return data.whole([name for name in data.columns if name in likely] or data.columns[-1:])


def _label_name(table: Table, ids: list[str], notes: Notes) -> str:
    file = table.origin.file
    choices = [name for name in table.frame.columns if name not in ids] or table.frame.columns[-1:]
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


def _check_order(table: Table, id_name: str, notes: Notes) -> None:
    ids, file = table.frame[id_name], table.origin.file
    if ids.dtype.to_python() is str and not (whole := ids.cast(int, strict=False)).has_nulls():
        ids = whole  # the keys of JSON are always text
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


def _fitted(labels: AnyArray, table: Table, n_rows: int, notes: Notes) -> AnyArray:
    """In one column, only the number of rows tells a blank line or a header from a label."""
    origin = table.origin
    assert origin.rows is not None
    if len(labels) == n_rows or not origin.body:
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
    if len(labels) == n_rows - 1 and origin.has_header and _is_like(table.frame.columns[0], labels):
        notes.add(f"Took the first line of {origin.file}, {table.frame.columns[0]!r}, as a label.")
        return np.array([table.frame.columns[0], *map(str, labels)], dtype=object)
    return labels


def _is_like(first: str, labels: AnyArray) -> bool:
    """Whether a supposed header is a label: it comes again, or is spelled like them (c1, c2)."""
    stems = {str(label).rstrip("0123456789") for label in set(labels.tolist())}
    if first[-1].isdigit() and first.rstrip("0123456789") in stems:
        return True
    return bool((labels.astype(object) == first).any()) or {
        len(stem) for stem in [first, *stems]
    } == {1}


def _taken(labels: AnyArray, rows: Ints) -> AnyArray:
    if (rows >= 0).all():
        return labels[rows]
    taken = labels.astype(object)[rows]
    taken[rows < 0] = None
    return taken
