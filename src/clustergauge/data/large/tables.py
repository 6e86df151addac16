"""Tables that are not loaded whole: Parquet files and folders, and Dask frames."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from clustergauge.data.frames import roles
from clustergauge.data.frames.chooser import note_columns
from clustergauge.data.frames.columns import as_polars, find_column, is_frame
from clustergauge.data.frames.labels import label_column
from clustergauge.errors import InputError, Notes
from clustergauge.formats.data_files import is_data_file, read_data
from clustergauge.formats.tables import parquet
from clustergauge.formats.tables.reading import read_table
from clustergauge.runtime.arrays import AnyArray, Floats
from clustergauge.runtime.cluster import is_dask
from clustergauge.runtime.lazy import Later
from clustergauge.runtime.threads import Runner

if TYPE_CHECKING:
    import polars as pl

# Tables with up to this many cells are loaded whole, unless their tasks run on a cluster.
MOST_LOADED_VALUES = 1 << 24
_VALUES_PER_CHUNK = 9 << 20
_HEAD_ROWS = 10_000
_HEAD_PARTITIONS = 4


@dataclass(frozen=True, eq=False)
class LargeTable:
    """`parts(names)` stands for frames of those columns, which together hold every row."""

    head: pl.DataFrame
    parts: Callable[[list[str]], list[Any]]


def opened(X: Any, notes: Notes, runner: Runner) -> Any:
    """The path of a table or an array, or a Dask frame, as a frame, an array or a `LargeTable`.
    Anything else stays as it is."""
    if is_dask(X) and hasattr(X, "head"):
        frame = X.to_frame() if X.ndim == 1 else X
        return LargeTable(_dask_head(frame), partial(_dask_parts, frame, runner))
    if is_frame(X) and not hasattr(X, "__len__"):
        return as_polars(X)  # a lazy frame
    files = parquet.parquet_files(X)
    if not files:
        is_data = isinstance(X, str | os.PathLike) and is_data_file(X)
        return read_data(X, notes=notes) if is_data else X
    import polars as pl

    scan = parquet.scan_parquet(files)
    n_rows = parquet.collect(scan.select(pl.len())).item()
    head = parquet.collect(scan.head(_HEAD_ROWS))
    width = sum(_vector_length(column) or 1 for column in head)
    if n_rows * width <= MOST_LOADED_VALUES and not (runner.remote and n_rows):
        return read_table(files[0], notes=notes) if len(files) == 1 else parquet.collect(scan)
    return LargeTable(head, partial(_parquet_parts, scan, n_rows, _VALUES_PER_CHUNK // width + 1))


def feature_parts(
    table: LargeTable,
    notes: Notes,
    *,
    columns: Sequence[str] | None,
    ignore: Sequence[str] | None,
    label_names: Sequence[str],
    labelings: Sequence[AnyArray] = (),
) -> tuple[list[Later], tuple[str, ...]]:
    """Chunks of features, and their names. Columns are judged by their types and first rows."""
    head = table.head
    ignored = [find_column(head, name) for name in ignore or ()]
    asked = None if columns is None else [find_column(head, name) for name in columns]
    known = [label_column(head, name, Notes()) for name in label_names]
    known += [labels[: len(head)] for labels in labelings]
    lengths: dict[str, int] = {}
    left_out: dict[str, str] = {}
    for name in asked or [name for name in head.columns if name not in label_names]:
        column = head[name]
        reason = "as asked" if name in ignored else None
        if not (column.dtype.is_numeric() or column.dtype.to_python() is bool):
            reason = reason or (None if _vector_length(column) else "not stored as numbers")
        elif asked is None and column.count():
            reason = reason or _role(column, known, is_first=name == head.columns[0])
        if reason and asked and name not in ignored:
            raise InputError(f"Column {name!r} cannot be a feature: it is {reason}.")
        if reason:
            left_out[name] = reason
        else:
            lengths[name] = _vector_length(column)
    names = [
        f"{name}[{place}]" if length else name
        for name, length in lengths.items()
        for place in range(length or 1)
    ]
    note_columns(names, left_out, notes)
    return [Later(_as_matrix, part, lengths) for part in table.parts(list(lengths))], tuple(names)


def _role(column: pl.Series, labelings: list[Any], *, is_first: bool) -> str | None:
    if not column.dtype.is_numeric():
        return None
    # A column that is constant in the first rows may well vary later.
    repeats = column.n_unique() > 1 and roles.repeats_labels(column, labelings)
    by_values = roles.THE_LABELS if repeats else roles.role_by_values(column, is_first=is_first)
    return roles.role_by_name(column) or by_values


def _vector_length(column: pl.Series) -> int:
    """How many numbers each cell holds in a column of embeddings, and 0 for any other."""
    import polars as pl

    if column.dtype not in (pl.List, pl.Array) or not column.count():
        return 0
    first = column.drop_nulls()[0]
    return len(first) if first.dtype.is_float() else 0


def _as_matrix(frame: pl.DataFrame, lengths: dict[str, int]) -> Floats:
    import polars as pl

    kinds = {getattr(kind, "inner", kind) for kind in frame.dtypes}
    kind = pl.Float32 if kinds == {pl.Float32} else pl.Float64
    try:
        columns = frame.select(
            pl.col(name).cast(pl.Array(kind, length) if length else kind)
            for name, length in lengths.items()
        )
    except pl.exceptions.PolarsError as error:
        raise InputError(
            "A column of features changes its type, or the length of its vectors, from row to row."
        ) from error
    if not any(lengths.values()):
        return columns.to_numpy(order="c", writable=True)
    return np.column_stack([column.to_numpy() for column in columns])


def _parquet_parts(scan: pl.LazyFrame, n_rows: int, step: int, names: list[str]) -> list[Later]:
    chosen = scan.select(names)
    return [Later(parquet.collect, chosen.slice(at, step)) for at in range(0, n_rows, step)]


def _dask_head(frame: Any) -> pl.DataFrame:
    """The first rows, past any partitions that a filter has emptied."""
    for first in range(0, frame.npartitions, _HEAD_PARTITIONS):
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Insufficient elements")
            parts = frame.partitions[first : first + _HEAD_PARTITIONS]
            head = parts.head(_HEAD_ROWS, npartitions=-1)
        if len(head):
            break
    return as_polars(head)


def _dask_parts(frame: Any, runner: Runner, names: list[str]) -> list[Later]:
    own_names = {str(name): name for name in frame.columns}
    chosen = frame[[own_names[name] for name in names]]
    return [Later(as_polars, part) for part in runner.adopt(chosen.to_delayed())]
