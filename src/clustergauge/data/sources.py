"""Decides what X is, and opens it: as a table, as texts, or as a matrix."""

from __future__ import annotations

import os
from collections.abc import Collection, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from clustergauge.data import annotated, chunks, matrices
from clustergauge.data.dask_inputs import Partitions, kind_of
from clustergauge.data.documents.reading import is_documents_path
from clustergauge.data.documents.vectors import Documents
from clustergauge.data.graphs.objects import is_graph_object
from clustergauge.data.options import DataOptions
from clustergauge.data.tables import (
    ChunkedTable,
    as_polars,
    column_of,
    concatenated,
    is_frame,
    match_name,
    names_of,
    row_names,
)
from clustergauge.data.value_labels import decoded
from clustergauge.errors import InputError, Notes
from clustergauge.formats.annotated import AnnotatedData
from clustergauge.formats.distances import holds_phylip
from clustergauge.formats.files import read_bytes
from clustergauge.formats.readers import read_data, read_table
from clustergauge.formats.tables.parquet import Parts, Slices
from clustergauge.formats.tables.parts import open_parts
from clustergauge.formats.tables.table import Origin, Table
from clustergauge.formats.tables.workbooks import refuse_sheet
from clustergauge.runtime.arrays import Floats
from clustergauge.runtime.lazy import Later, each_later, unchanged
from clustergauge.runtime.threads import Runner

if TYPE_CHECKING:
    import polars as pl

_MEASURED_ROWS = 10_000
_BYTES_PER_VALUE = 8


def narrowed(X: Any, needed: Collection[str]) -> Any:
    """A frame with just the columns so named, if it has them all, lest the rest be converted."""
    if not (is_frame(X) or kind_of(X) == "frame"):
        return X
    own = {str(name): name for name in (X.columns if hasattr(X, "loc") else names_of(X))}
    found = [match_name(own, name) for name in needed] or list(own)[:1]
    if None in found:
        return X
    chosen = [own[name] for name in dict.fromkeys(found) if name is not None]
    return X[chosen] if hasattr(X, "loc") else X.select(chosen)


def opened(X: Any, options: DataOptions, notes: Notes, runner: Runner) -> Any:
    """A `ChunkedTable`, a matrix, the `Partitions` of one, an `AnnotatedMatrix`, texts, the path
    of documents, or None. Anything else is refused."""
    if isinstance(X, str | os.PathLike):
        X = _from_path(Path(X), options, notes, runner)
    else:
        refuse_sheet("X", options.sheet)
    if annotated.is_anndata(X):
        X = annotated.of_object(X)
    if isinstance(X, AnnotatedData):
        return annotated.represented(X, options, notes)
    if options.representation is not None:
        raise InputError("representation names a matrix of AnnData, which X is not. Leave it out.")
    if isinstance(X, Partitions):
        X = _from_partitions(X, notes, runner)
    if isinstance(X, Table) or is_frame(X):
        return ChunkedTable.of(decoded(X, notes) if isinstance(X, Table) else X)
    if is_graph_object(X):
        raise InputError(
            "X is a graph, and this needs rows of features. Score each set of its communities "
            "with evaluate(graph, communities), or give their labels to agreement."
        )
    if not (X is None or isinstance(X, ChunkedTable | Partitions | Path | Documents)):
        matrices.refuse_unknown(X, "X")
    return X


def texts_in(table: Any, name: str) -> list[str]:
    """The documents in a table's column."""
    if not isinstance(table, ChunkedTable):
        raise InputError("--text names a column of a table, and this file holds an array.")
    column = column_of(table, name)
    cells = column.to_list()
    if not any(isinstance(cell, str) for cell in cells):
        raise InputError(f"The column {column.name!r} holds no text. Give --text another column.")
    return [cell or "" for cell in cells]


def as_matrix(source: Any) -> Any:
    """All of what `opened` gave, in memory, with no choice among a table's columns."""
    if isinstance(source, ChunkedTable):
        return source.whole(source.columns).frame
    if isinstance(source, Partitions):
        return np.concatenate(list(source.runner.map(unchanged, source.parts, "Reading")))
    return source


def square_in(table: ChunkedTable, holding: str, unused: Collection[object]) -> Floats:
    """The numbers between each two rows, without `unused` columns or one of row names."""
    names = [name for name, dtype in table.dtypes.items() if dtype.is_numeric()]
    if (triangle := _triangle_in(table, unused)) is not None:
        return triangle
    if not (names := [name for name in names if name not in unused]):
        raise InputError(f"The table of {holding} has no column of numbers.")
    names = names[1:] if len(names) == table.n_rows + 1 else names
    return table.whole(names).frame.to_numpy(order="c")


def _triangle_in(table: ChunkedTable, unused: Collection[object]) -> Floats | None:
    """The square of a table that is empty on one side of its diagonal."""
    names = [name for name in table.columns if name not in unused][-table.n_rows :]
    frame = table.whole(names).frame
    if frame.width != frame.height or not any(frame.null_count().row(0)):
        return None
    numbers = [column.cast(float, strict=False).to_numpy() for column in frame]
    return matrices.mirrored(np.column_stack(numbers))


def _from_path(path: Path, options: DataOptions, notes: Notes, runner: Runner) -> Any:
    if parts := open_parts(path, notes, runner):
        refuse_sheet(path, options.sheet)
        return _from_parts(parts, path, notes, runner)
    is_documents = options.text is None and is_documents_path(path, options.encoding)
    if is_documents and options.distance.name == "precomputed" and path.is_file():
        is_documents = not holds_phylip(read_bytes(path))  # it begins as CLUTO's graphs do
    if is_documents:
        refuse_sheet(path, options.sheet)
        return path
    return read_data(path, sheet=options.sheet, encoding=options.encoding, notes=notes)


def _from_parts(parts: Parts, path: Path, notes: Notes, runner: Runner) -> Table | ChunkedTable:
    import polars as pl

    n_rows, origin = parts.n_rows, Origin(aside=parts.aside)
    head = parts.sliced(0, _MEASURED_ROWS).read()
    width = _values_per_row(head)
    if chunks.is_loaded_whole(n_rows * width, runner):
        if path.is_file():
            return read_table(path, notes=notes)
        return Table(head if len(head) == n_rows else parts.read(), origin)
    text_bytes = head.select(pl.col(pl.String)).estimated_size() / len(head)
    step = chunks.even_rows_per_chunk(n_rows, width + int(text_bytes / _BYTES_PER_VALUE), runner)
    edges, slices = chunks.edges_every(step, n_rows), Slices(parts, step)

    def read(names: list[str]) -> Sequence[Any]:
        return each_later(partial(Parts.read, names=names), slices)

    return ChunkedTable(dict(as_polars(head).schema), read, edges, runner, origin)


def _values_per_row(frame: pl.DataFrame) -> int:
    """A column of embeddings counts as many."""
    import polars as pl

    vectors = [name for name, dtype in frame.schema.items() if dtype in (pl.List, pl.Array)]
    firsts = (frame[name].drop_nulls().head(1).explode() for name in vectors)
    return frame.width + sum(max(len(first) - 1, 0) for first in firsts)


def _from_partitions(X: Partitions, notes: Notes, runner: Runner) -> Any:
    if X.kind in ("bag", "series"):
        firsts = (first for part in X.parts for first in runner.map(_first, [part], "Reading"))
        if isinstance(next((first for first in firsts if first is not None), None), str):
            notes.add("The texts were fetched, as documents are clustered in memory.")
            return [text for part in runner.map(list, X.parts, "Reading") for text in part]
    if X.kind in ("array", "bag"):
        return X
    parts = [Later(_as_frame, part) for part in X.parts]
    lengths, widths, heads, named_rows = zip(*runner.map(_outline, parts, "Reading"), strict=True)
    if chunks.is_loaded_whole(sum(lengths) * max(widths), runner):
        import pandas as pd

        fetched = list(runner.map(unchanged, parts, "Reading"))
        return pd.concat([part for part in fetched if len(part)] or fetched[:1])
    filled = np.flatnonzero(lengths).tolist()
    dtypes = _common_dtypes([heads[at] for at in filled])

    def read(names: list[str]) -> list[Later]:
        conform = partial(_conformed, {name: dtypes[name] for name in names})
        return [Later(conform, parts[at]) for at in filled]

    captions = [Later(row_names, parts[at]) for at in filled] if any(named_rows) else None
    edges = np.unique(np.cumsum([0, *lengths]))
    return ChunkedTable(dtypes, read, edges, runner, row_names=captions)


def _first(part: Any) -> Any:
    return next(iter(part), None)


def _as_frame(part: Any) -> Any:
    return part.to_frame() if part.ndim == 1 else part


def _outline(part: Any) -> tuple[int, int, pl.DataFrame, bool]:
    """A partition's length, its width, its columns without rows, and whether rows have names."""
    frame = as_polars(part)
    return frame.height, _values_per_row(frame), frame.clear(), row_names(part) is not None


def _common_dtypes(heads: list[pl.DataFrame]) -> dict[str, pl.DataType]:
    """A column may be whole numbers in one partition, and have gaps or text in the next."""
    import polars as pl

    try:
        return dict(concatenated(*heads).schema)
    except pl.exceptions.PolarsError as error:
        raise InputError(
            f"The partitions of X differ in their columns or types ({error}). Give each column "
            "one type, with astype."
        ) from error


def _conformed(dtypes: dict[str, pl.DataType], part: Any) -> pl.DataFrame:
    frame = as_polars(part, dtypes)
    others = {name: dtypes[name] for name, own in frame.schema.items() if own != dtypes[name]}
    return frame.cast(others) if others else frame  # type: ignore[arg-type]
