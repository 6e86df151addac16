"""Finds a table's own ids."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from clustergauge.data.frames import roles
from clustergauge.formats.tables.origin import origin_of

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

    ids = pl.DataFrame([as_spelled(data, name) for name in id_columns(data)])
    if ids.width and ids.is_unique().all():
        return ids
    rows = origin_of(data).rows
    numbers = pl.Series(FILE_ROW, np.arange(1, data.height + 1) if rows is None else rows)
    return pl.DataFrame([numbers, *(column for column in ids if column.name != FILE_ROW)])


def as_spelled(frame: pl.DataFrame, name: str) -> pl.Series:
    return origin_of(frame).spellings.get(name, frame.get_column(name))
