"""Turns data whose columns are the things to cluster, as genes by samples are, on its side."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from clustergauge.data import matrices, roles, sources
from clustergauge.data.annotated import AnnotatedMatrix
from clustergauge.data.documents.reading import holds_documents
from clustergauge.data.ids import id_columns
from clustergauge.data.options import DataOptions
from clustergauge.data.specs import listed_columns
from clustergauge.data.survey import survey_of
from clustergauge.data.tables import ChunkedTable, match_name, text_as_numbers
from clustergauge.errors import InputError, Notes, counted, listed
from clustergauge.formats.tables.table import STORED_INDEX, Origin, Table, column_names

ADVICE = "If the data has a column for each, add --transpose (transpose=True in Python)."


def transposed(X: Any, source: Any, options: DataOptions, notes: Notes) -> tuple[Any, DataOptions]:
    """`source` is what X gave when it was opened. The options come back without the names in
    `ignore` that meant columns as they were."""
    if source is None or isinstance(source, AnnotatedMatrix) or holds_documents(source):
        raise InputError("Only a table or a matrix can be transposed. Leave out --transpose.")
    if not isinstance(source, ChunkedTable):
        return matrices.as_feature_matrix(sources.as_matrix(source)).T, options
    ignored = {
        n: match_name(source.dtypes, n) for n in listed_columns(options.ignore, source.dtypes) or ()
    }
    table = source.whole([name for name in source.columns if name not in ignored.values()])
    index = X.index if hasattr(X, "loc") and hasattr(X, "index") else None
    rest = [str(name) for name, match in ignored.items() if match is None]
    return _on_its_side(table, index, notes), replace(options, ignore=rest or None)


def _on_its_side(table: Table, index: Any, notes: Notes) -> ChunkedTable:
    """Columns of numbers become rows. The first of the others names the new columns."""
    import polars as pl

    survey = survey_of(ChunkedTable.of(table), notes)
    frame = survey.table.whole(survey.table.columns).frame
    # Beyond the first, a name such as "id 2" is a sample's.
    ids = {*table.origin.aside, *set(id_columns(table, survey)) & {frame.columns[0]}}
    ids = {name for name in ids if name in table.origin.aside or _names_rows(name, frame[name])}
    kept = [name for name in frame.columns if survey.numbers(name) and name not in ids]
    if not kept:
        raise InputError("The table has no column of numbers to transpose.")
    others = frame.drop(kept).columns
    if others:
        header = frame[others[0]].cast(pl.String).fill_null("").to_list()
    else:
        header = [] if index is None else list(map(str, index.delete(survey.strays)))
    if others[1:]:
        notes.changed(f"Left out what holds no numbers, before transposing: {listed(others[1:])}.")
    has_words = any(survey.summaries[name].n > survey.numbers(name).n for name in kept)  # type: ignore[union-attr]
    cells = frame[kept].cast(pl.String) if has_words else _as_floats(frame[kept], survey.styles)
    *names, id_name = column_names(
        [*header, *[""] * (frame.height - len(header)), "id"], frame.height + 1
    )
    turned = cells.transpose(column_names=names)
    notes.add(
        f"Transposed the table: {counted(len(kept), 'column')}, from {kept[0]!r}, became the rows."
    )
    if not table.origin.has_header:
        return ChunkedTable.of(turned)
    turned = turned.insert_column(0, pl.Series(id_name, kept))
    origin = Origin(decimal_mark=table.origin.decimal_mark, aside={id_name: STORED_INDEX})
    return ChunkedTable.of(Table(turned, origin))


def _names_rows(name: str, column: Any) -> bool:
    """Distinct counts can pass for ids, so a column of numbers needs an id's name, or none."""
    return not column.dtype.is_numeric() or name == "column 1" or roles.may_be_id_name(name)


def _as_floats(frame: Any, styles: Any) -> Any:
    import polars as pl

    text = [name for name, dtype in frame.schema.items() if dtype == pl.String]
    numbers = [text_as_numbers(frame[name], styles.get(name)) for name in text]
    return frame.with_columns(numbers).cast(pl.Float64)


def fits_columns(n_labels: int, data: Any) -> bool:
    """Whether the data would have that many rows once transposed."""
    if isinstance(data, ChunkedTable):
        return sum(dtype.is_numeric() for dtype in data.dtypes.values()) - n_labels in (0, 1)
    return tuple(getattr(data, "shape", ()))[1:] == (n_labels,)


def are_columns(names: Collection[object], data: ChunkedTable) -> bool:
    """Whether most of these ids, from a file of labels, head columns of the data."""
    return 2 * len(data.dtypes.keys() & set(names)) > len(names) > 2
