"""Turns a column of vectors that are stored another way into lists of floats: Spark's records,
and vectors printed as text."""

from __future__ import annotations

import contextlib
from typing import TYPE_CHECKING

import numpy as np

from clustergauge.errors import InputError

if TYPE_CHECKING:
    import polars as pl

SPARK_FIELDS = frozenset({"type", "size", "indices", "values"})
MAX_FILLED_VALUES = 2**29
_ENTRIES = r"[-+.0-9eE,\s]*"
_PRINTED = rf"^\s*(?:\[{_ENTRIES}\]|\([0-9]+,\s*\[{_ENTRIES}\],\s*\[{_ENTRIES}\]\))\s*$"


def may_hold_vectors(dtype: pl.DataType) -> bool:
    import polars as pl

    return isinstance(dtype, pl.String) or is_spark_vector(dtype)


def is_spark_vector(dtype: pl.DataType) -> bool:
    import polars as pl

    return isinstance(dtype, pl.Struct) and {field.name for field in dtype.fields} == SPARK_FIELDS


def as_vectors(column: pl.Series) -> pl.Series:
    """Any other column comes back as it is."""
    import polars as pl

    if is_spark_vector(column.dtype):
        return _filled(column.name, *column.struct.unnest().select("size", "indices", "values"))
    if column.dtype == pl.String and _are_printed(column):
        with contextlib.suppress(pl.exceptions.InvalidOperationError):
            return _parsed(column)
    return column


def _are_printed(text: pl.Series) -> bool:
    """Pairs that come again and again, such as [0, 10], are the names of ranges."""
    cells = text.drop_nulls()
    if not (len(cells) and all(c.str.contains(_PRINTED).all() for c in (cells.head(1), cells))):
        return False
    return cells[0].count(",") != 1 or 2 * cells.n_unique() > len(cells)


def _parsed(text: pl.Series) -> pl.Series:
    """From [1.5, 2], NumPy's [1.5 2.], or Spark's sparse (size,[places],[values])."""
    import polars as pl

    def numbers(pattern: str) -> pl.Series:
        return text.str.extract(pattern).str.extract_all(r"[^,\s]+").cast(pl.List(pl.Float64))

    sizes = text.str.extract(r"^\s*\(([0-9]+)").cast(pl.Int64)
    return _filled(text.name, sizes, numbers(r"\[([^\]]*)\],"), numbers(r"\[([^\]]*)\]\)?\s*$"))


def _filled(name: str, sizes: pl.Series, indices: pl.Series, values: pl.Series) -> pl.Series:
    """A row with a size is sparse, and gets its zeros."""
    import polars as pl

    values = values.cast(pl.List(pl.Float64)).alias(name)
    if not len(rows := sizes.is_not_null().arg_true().to_numpy()):
        return values
    indices, stored = indices.cast(pl.List(pl.Int64)).gather(rows), values.gather(rows)
    width, counts = int(sizes[int(rows[0])]), stored.list.len().fill_null(0)
    places = indices.explode().drop_nulls().to_numpy()
    if len(values) * width > MAX_FILLED_VALUES:
        raise InputError(
            f"The sparse vectors in {name!r} are past the limit of {MAX_FILLED_VALUES:,} values "
            "with their zeros. Save them with scipy.sparse.save_npz."
        )
    are_alike = (sizes == width).all() and counts.equals(indices.list.len().fill_null(0))
    if not (are_alike and width > 0 and ((places >= 0) & (places < width)).all()):
        raise InputError(
            f"The sparse vectors in {name!r} differ in size, or have places outside it. "
            "Save them again, all of one size."
        )
    matrix = np.zeros((len(rows), width))
    entries = stored.filter(counts > 0).explode().to_numpy()
    matrix[np.repeat(np.arange(len(rows)), counts.to_numpy()), places] = entries
    order = np.arange(len(values))
    order[rows] = len(values) + np.arange(len(rows))
    return pl.concat([values, pl.Series(name, matrix).arr.to_list()]).gather(order)
