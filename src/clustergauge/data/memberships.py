"""Each row's share in each cluster: from a matrix, a table's columns, or a fitted model."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from clustergauge.data import matrices, sources
from clustergauge.data.dask_inputs import Partitions
from clustergauge.data.ids import id_columns
from clustergauge.data.options import DataOptions
from clustergauge.data.tables import ChunkedTable, find_columns, is_frame
from clustergauge.errors import InputError, Notes, counted, listed
from clustergauge.formats.tables.table import Table
from clustergauge.runtime.arrays import AnyArray, Bools, Floats, Ints
from clustergauge.runtime.lazy import lazy

if TYPE_CHECKING:
    import polars as pl

MEMBERSHIPS = "memberships"

# A row's sum may miss 1 by what rounding to its decimals explains, within these bounds.
_LEAST_SLACK, _MOST_SLACK = 1e-3, 0.05
_SHAPE = "Give a line for each row of the data and a column for each cluster"


@dataclass(frozen=True, eq=False)
class Memberships:
    """`values` has a column for each of the clusters in `names`. A row of NaN has none.

    `origin` names them in messages, where `lines` are the rows' numbers in their file.
    """

    values: Floats
    names: AnyArray
    origin: str = MEMBERSHIPS
    lines: Ints | None = None

    @classmethod
    def of_matrix(cls, matrix: Any, origin: str = MEMBERSHIPS) -> Memberships:
        dense = matrix.toarray() if matrices.is_sparse(matrix) else matrix
        values = np.asarray(matrices.as_floats(dense, origin), np.float64)
        if values.ndim != 2 or not values.size:
            hint = " One label a row goes in labels." * (values.ndim == 1)
            raise InputError(f"{origin} has the shape {values.shape}. {_SHAPE}.{hint}")
        return cls(values, np.arange(values.shape[1]), origin)

    @classmethod
    def of_columns(cls, table: Table, names: Sequence[str]) -> Memberships:
        origin = table.origin.file or MEMBERSHIPS
        if text := [name for name in names if not _holds_numbers(table.frame[name])]:
            raise InputError(f"The column {text[0]!r} of {origin} does not hold numbers. {_SHAPE}.")
        if not names or not table.frame.height:
            raise InputError(f"{origin} has no numbers. {_SHAPE}.")
        values = np.column_stack([table.frame[name].cast(float).to_numpy() for name in names])
        numbers = np.arange(len(names))
        is_named = table.origin.has_header and list(names) != [str(n) for n in numbers]
        return cls(
            values, np.array(names, object) if is_named else numbers, origin, table.origin.rows
        )

    def __len__(self) -> int:
        return len(self.values)

    @lazy
    def is_absent(self) -> Bools:
        return np.asarray(np.isnan(self.values).any(axis=1))

    @property
    def labels(self) -> AnyArray:
        """Each row's cluster of largest membership: the first of equals, or None."""
        labels = self.names[self.values.argmax(axis=1)]
        return np.where(self.is_absent, np.array(None), labels) if self.is_absent.any() else labels

    @property
    def look_valid(self) -> bool:
        """Whether most rows sum to 1, so that any other is a fault to be reported."""
        fits = (np.abs(self.values.sum(axis=1) - 1) <= _MOST_SLACK) & (self.values >= 0).all(axis=1)
        return len(self.names) > 1 and bool(fits.mean() > 0.5)

    def take(self, rows: Ints) -> Memberships:
        """Those rows, with none for the row -1."""
        values = np.where(rows[:, None] < 0, np.nan, self.values[rows])
        return replace(self, values=values, lines=None if self.lines is None else self.lines[rows])

    def check(self, notes: Notes, *, may_lack: bool) -> None:
        values = self.values
        if self.is_absent.any() and not may_lack:
            row = int(self.is_absent.argmax())
            raise InputError(
                f"{self.origin} has no value at {self._place(row, np.isnan(values[row]))}. Fill "
                'it in, or pass missing="drop" (--missing drop) to leave such rows out.'
            )
        if (impossible := (values < 0) | np.isinf(values)).any():
            row = int(impossible.any(axis=1).argmax())
            raise InputError(
                f"{self.origin} has {values[row][impossible[row]][0]:g} at "
                f"{self._place(row, impossible[row])}. A membership lies between 0 and 1; if "
                "these are logarithms, pass np.exp of them."
            )
        self._check_sums()
        if tied := int(((values == values.max(axis=1, keepdims=True)).sum(axis=1) > 1).sum()):
            notes.add(
                f"In {counted(tied, 'row')}, clusters tie for the largest membership, and the "
                "first of them is the label."
            )

    def _check_sums(self) -> None:
        sums = self.values.sum(axis=1)
        misses = np.abs(sums - 1)
        if not (misses > _LEAST_SLACK).any() or not (off := misses > self._slack()).any():
            return
        row, others = int(off.argmax()), int(off.sum()) - 1
        advice = (
            "Its columns do sum to 1, so pass its transpose, U.T."
            if np.allclose(self.values.sum(axis=0), 1, rtol=0, atol=_MOST_SLACK)
            else f"Check that the columns {listed(self.names, 6)} are all the clusters and nothing "
            "else. If so, divide each row by its sum, and remove any row of zeros."
        )
        more = f", and {counted(others, 'more row misses', 'more rows miss')} it" * bool(others)
        raise InputError(
            f"In {self.origin}, {self._place(row)} sums to {sums[row]:.6g}, not 1{more}. {advice}"
        )

    def _slack(self) -> float:
        for decimals in range(2, 7):
            if not (np.abs(self.values - self.values.round(decimals)) > 1e-7).any():
                rounding = len(self.names) * 0.5 * 10.0**-decimals + 1e-7
                return min(max(rounding, _LEAST_SLACK), _MOST_SLACK)
        return _LEAST_SLACK

    def _place(self, row: int, columns: Bools | None = None) -> str:
        place = f"row {row} (counted from 0)" if self.lines is None else f"line {self.lines[row]}"
        return place if columns is None else f"{place}, column {self.names[columns.argmax()]}"


def membership_columns(table: Table, ids: Collection[str], notes: Notes) -> list[str]:
    """The columns of numbers, less any of whole numbers that cannot be shares, as labels are."""
    frame = table.frame
    numbers = [c for c in frame if c.name not in ids and _holds_numbers(c)]
    shares = [c.name for c in numbers if not _holds_codes(c)]
    chosen = shares if len(shares) > 1 and _sum_to_one(table, shares) else [c.name for c in numbers]
    if rest := [name for name in frame.columns if name not in (*chosen, *ids)]:
        notes.add(f"The memberships are the columns {listed(chosen)}, without {listed(rest)}.")
    return chosen


def as_memberships(value: Any, notes: Notes) -> Memberships:
    """From a matrix or a frame, in memory or on Dask."""
    if isinstance(value, Partitions) and value.kind != "array":
        value = sources.as_matrix(sources.opened(value, DataOptions(), notes, value.runner))
    if is_frame(value):
        chunked = ChunkedTable.of(value)
        table = chunked.whole(chunked.columns)
        ids = id_columns(table) if table.frame.height and table.frame.width else []
        return Memberships.of_columns(table, membership_columns(table, ids, notes))
    if hasattr(value, "fit"):
        raise InputError(
            f"memberships is a {type(value).__name__}, which has no predict_proba. Pass its "
            "labels as labels."
        )
    return Memberships.of_matrix(sources.as_matrix(value))


def predicted(
    model: Any, X: Any, source: Any, features: Sequence[str], notes: Notes
) -> Memberships:
    """What a fitted model gives for X, which `source` holds opened. Of a table it gets the columns
    that it was fitted on, or if it knows no names, `features`."""
    kind, rows = type(model).__name__, source
    if source is None:
        raise InputError(f"memberships is a {kind}, which needs X. Pass X, or its predict_proba.")
    if isinstance(source, ChunkedTable):
        if (known := getattr(model, "feature_names_in_", None)) is None:
            rows = source.whole(list(features)).frame.to_numpy()
            notes.add(f"The {kind} was given the columns {listed(features)}.")
        else:
            names = find_columns(source, known)
            rows = X[names] if hasattr(X, "loc") else source.whole(names).frame
    try:
        values = model.predict_proba(sources.as_matrix(rows))
    except (ValueError, TypeError, AttributeError) as error:
        reason = str(error).partition("\n")[0].rstrip(".")
        raise InputError(
            f"The {kind} cannot give memberships for X: {reason}. Pass what its predict_proba "
            "gives for the rows as they were fitted."
        ) from error
    found = Memberships.of_matrix(values, f"the predict_proba of the {kind}")
    classes = np.asarray(getattr(model, "classes_", ()))
    return replace(found, names=classes) if classes.shape == found.names.shape else found


def _holds_numbers(column: pl.Series) -> bool:
    import polars as pl

    return column.dtype.is_numeric() or column.dtype == pl.Boolean


def _holds_codes(column: pl.Series) -> bool:
    values = column.cast(float)
    return bool((values % 1 == 0).all() and not values.is_between(0, 1).all())


def _sum_to_one(table: Table, names: Sequence[str]) -> bool:
    return bool(table.frame.height) and Memberships.of_columns(table, names).look_valid
