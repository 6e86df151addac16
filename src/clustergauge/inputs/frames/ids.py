"""Finds a table's own ids, and lines up a table of labels with the data by them."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from clustergauge.errors import InputError, Notes, counted
from clustergauge.formats.tables.origin import origin_of
from clustergauge.formats.tables.writing import without_apostrophes
from clustergauge.inputs.frames import roles
from clustergauge.inputs.frames.columns import match_name

if TYPE_CHECKING:
    import polars as pl

# The ids that saved labels get when the data has none: its file's row numbers, or positions.
FILE_ROW = "row_in_file"
POSITION = "row"


def id_columns(frame: pl.DataFrame) -> list[str]:
    """The columns that tell rows apart, going by name or numbering, or else by unique text."""
    import polars as pl

    found, unique_text = [], []
    for index, column in enumerate(frame):
        if not column.count():
            continue
        if column.dtype.is_numeric():
            role = roles.role_by_name(column) or roles.role_by_values(column, is_first=not index)
            if role == roles.AN_ID:
                found.append(column.name)
        elif column.dtype == pl.String or column.dtype.is_temporal():
            unique = column.n_unique() >= 0.95 * len(column)
            if roles.is_id_name(column.name) or (unique and roles.may_be_id_name(column.name)):
                found.append(column.name)
            elif unique:
                unique_text.append(column.name)
    if any(frame.get_column(name).is_unique().all() for name in found):
        return found
    return [name for name in frame.columns if name in found + unique_text[:1]]


def own_ids(data: pl.DataFrame) -> pl.DataFrame:
    """The columns to write beside labels. Row numbers are added unless the ids tell rows apart."""
    import polars as pl

    ids = data.select([data.get_column(name) for name in id_columns(data)])
    if ids.width and ids.is_unique().all():
        return ids
    rows = origin_of(data).rows
    numbers = pl.Series(FILE_ROW, np.arange(1, data.height + 1) if rows is None else rows)
    return pl.DataFrame([numbers, *(column for column in ids if column.name != FILE_ROW)])


def shared_ids(labels: pl.DataFrame, data: pl.DataFrame) -> dict[str, pl.Series]:
    """The data's id columns that the table of labels has too, under its names for them."""
    shared = {}
    for column in own_ids(data):
        if name := match_name(labels.columns, column.name):
            shared[name] = column
    return shared


def rows_by_id(labels: pl.DataFrame, ids: dict[str, pl.Series], notes: Notes) -> NDArray[np.intp]:
    """For each row of the data, its row in `labels`, or -1."""
    theirs = _keys([labels.get_column(name) for name in ids])
    ours = _keys(list(ids.values()))
    if len(theirs) == len(ours) and (theirs == ours).all():
        return np.arange(len(ours))
    file, by = origin_of(labels).file, " and ".join(map(repr, ids))
    if theirs.is_duplicated().any():
        raise InputError(
            f"The ids in {file} are not the data's in the same order, and cannot be matched, since "
            f"{by} has {theirs.filter(theirs.is_duplicated())[0]!r} more than once. "
            "Put the labels in the data's order."
        )
    rows = ours.replace_strict(theirs, np.arange(len(theirs)), default=-1).to_numpy()
    unmatched = np.flatnonzero(rows < 0)
    if len(unmatched) == len(rows):
        raise InputError(
            f"No {by} in {file} is in the data: it has {theirs[0]!r}, the data {ours[0]!r}. "
            "Check that the two files belong together."
        )
    notes.add(f"Matched the labels in {file} to the data by {by}.")
    if len(unmatched):
        notes.warn(
            f"{file} has no label for {counted(len(unmatched), 'row')} of the data, such as "
            f"{by} {ours[int(unmatched[0])]!r}."
        )
    if unused := int((~theirs.is_in(ours.implode())).sum()):
        notes.add(f"{counted(unused, 'row')} of {file} matched no row of the data.")
    return rows.astype(np.intp)


def _keys(columns: list[pl.Series]) -> pl.Series:
    """Ids as text, in a form that survives a trip through a spreadsheet: 007 and 7.0 are 7."""
    import polars as pl

    parts = [
        without_apostrophes(column.cast(pl.String).fill_null(""))
        .str.replace(r"^0*([0-9]+)(\.0+)?$", "${1}")
        .alias(str(index))
        for index, column in enumerate(columns)
    ]
    return pl.DataFrame(parts).select(pl.concat_str(pl.all(), separator=", ")).to_series()
