"""Finds a table's own ids, and pairs the rows of a table of labels with the data's by them."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from clustergauge.data import roles
from clustergauge.data.summaries import NumberSummary
from clustergauge.data.survey import Survey, survey_of
from clustergauge.data.tables import ChunkedTable, match_name
from clustergauge.errors import InputError, Notes, counted
from clustergauge.formats.tables.table import STORED_INDEX, Table
from clustergauge.formats.tables.writing import without_apostrophes
from clustergauge.runtime.arrays import Ints

if TYPE_CHECKING:
    import polars as pl

    from clustergauge.data.schema import Schema

# The ids that saved labels get when the data has none: its file's row numbers, or positions.
FILE_ROW = "row_in_file"
POSITION = "row"


def id_columns(table: Table, survey: Survey | None = None) -> list[str]:
    """The columns that tell rows apart, going by name or numbering, or else by unique text.
    `survey` is the table's, if one has been made."""
    import polars as pl

    frame, survey = table.frame, survey or survey_of(ChunkedTable.of(table), Notes())
    found, unique_text = [], []
    for name, dtype in survey.table.dtypes.items():
        if not (summary := survey.summaries[name]).n:
            continue
        if table.origin.aside.get(name) == STORED_INDEX:
            found.append(name)
        elif isinstance(summary, NumberSummary) and dtype.is_numeric():
            role = roles.role_by_name(name, summary, survey)
            if (role or roles.role_by_values(name, summary, survey)) == roles.AN_ID:
                found.append(name)
        elif dtype == pl.String or dtype.is_temporal():
            unique = frame[name].n_unique() >= 0.95 * frame.height
            if roles.is_id_name(name) or (unique and roles.may_be_id_name(name)):
                found.append(name)
            elif unique:
                unique_text.append(name)
    if any(frame[name].n_unique() == frame.height for name in found):
        return found
    return [name for name in frame.columns if name in found + unique_text[:1]]


def sampled_id_columns(survey: Survey, schema: Schema | None) -> list[str]:
    """As `id_columns`, for a table that need not be in memory, and without its features."""
    found = id_columns(Table(survey.sample, survey.table.origin), survey)
    if schema is None:
        return found
    is_id = {name: kind == "id" or name in found for name, kind in schema.kinds.items()}
    return [name for name in is_id if is_id[name] and name in schema.left_out]


def own_ids(table: Table, survey: Survey | None = None) -> dict[str, pl.Series]:
    """The columns to write beside labels. Row numbers are added unless the ids tell rows apart."""
    import polars as pl

    ids = {name: table.as_spelled(name) for name in id_columns(table, survey)}
    n_rows, rows = table.frame.height, table.origin.rows
    if ids and pl.DataFrame(ids).n_unique() == n_rows:
        return ids
    numbers = pl.Series(FILE_ROW, np.arange(1, n_rows + 1) if rows is None else rows)
    return {FILE_ROW: numbers} | {name: ids[name] for name in ids if name != FILE_ROW}


def counts_rows(column: pl.Series) -> bool:
    """Whether a column is 0, 1, 2... or 1, 2, 3..., and so says nothing that its order does not."""
    if not column.dtype.is_numeric() or column.has_nulls() or column[0] not in (0, 1):
        return False
    return bool((column.diff() == 1).all())


def shared_ids(labels: Table, data: Table) -> dict[str, pl.Series]:
    """The data's id columns that the table of labels has too, under its names for them."""
    shared = {}
    if labels.origin.has_header:
        for column in own_ids(data).values():
            if name := match_name(labels.frame.columns, column.name):
                shared[name] = column
    # Each file may count its own rows, beside ids that are enough by themselves.
    real = {name: ours for name, ours in shared.items() if not counts_rows(labels.frame[name])}
    if real and _keys(list(real.values())).is_unique().all():
        return real
    return _ids_by_content(labels, data, strong_only=bool(shared)) or shared


def _ids_by_content(labels: Table, data: Table, *, strong_only: bool) -> dict[str, pl.Series]:
    """Ids under another name, or none, are still the data's if most of them are in it."""
    columns = [c for c in labels.frame if not (strong_only and counts_rows(c)) and _may_be_ids(c)]
    if not columns:
        return {}
    candidates = [*id_columns(data), data.frame.columns[0]]
    best: tuple[float, dict[str, pl.Series]] = (0, {})
    for column in columns:
        namesake = match_name(data.frame.columns, column.name) if labels.origin.has_header else None
        is_first = column.name == labels.frame.columns[0] and not strong_only
        starts_low = _starts_low(column)
        if starts_low and not (namesake or is_first or roles.may_be_id_name(column.name)):
            continue  # a ranking has the same numbers as ids from 1 to n
        theirs = _keys([labels.as_spelled(column.name)])
        for name in dict.fromkeys([namesake, *candidates]):
            if name is None or not _may_be_ids(data.frame[name]):
                continue
            ours = data.as_spelled(name)
            share = int(theirs.is_in(_keys([ours]).implode()).sum()) / max(len(theirs), len(ours))
            # Numbers from 0 and numbers from 1 overlap without meaning the same rows.
            from_start = starts_low or _starts_low(data.frame[name])
            rank = share - counts_rows(column) / 2
            if (share == 1 or (share > 0.5 and not from_start)) and rank > best[0]:
                best = rank, {column.name: ours}
    return best[1]


def _may_be_ids(column: pl.Series) -> bool:
    if column.dtype.is_nested() or (column.dtype.is_float() and (column.head(20) % 1 != 0).any()):
        return False
    return column.head(200).is_unique().all() and column.is_unique().all()


def _starts_low(column: pl.Series) -> bool:
    return column.dtype.is_numeric() and bool((column <= 1).any())


def rows_by_id(labels: Table, ids: dict[str, pl.Series], notes: Notes) -> Ints:
    """For each row of the data, its row in `labels`, or -1."""
    theirs = _keys([labels.as_spelled(name) for name in ids])
    ours = _keys(list(ids.values()))
    if len(theirs) == len(ours) and (theirs == ours).all():
        return np.arange(len(ours))
    file, by = labels.origin.file, " and ".join(map(repr, ids))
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
    if list(ids) == ["column 1"] and counts_rows(labels.frame.to_series()) and not len(unmatched):
        notes.warn(
            f"The first column of {file} only counts its rows, and the data has those numbers in "
            "another order. If the labels are in the data's order already, remove that column."
        )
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
        .str.replace_all(r"^\+([0-9])| ([0-9]{3})\b", "${1}${2}")
        .str.replace(r"^0*([0-9]+)(\.0+)?$", "${1}")
        .alias(str(index))
        for index, column in enumerate(columns)
    ]
    return pl.DataFrame(parts).select(pl.concat_str(pl.all(), separator=", ")).to_series()
