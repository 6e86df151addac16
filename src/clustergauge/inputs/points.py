"""Checked data: the rows to be measured, and the distance between them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from clustergauge.errors import InputError, Notes
from clustergauge.inputs import matrices
from clustergauge.inputs.large.chunks import ChunkedRows
from clustergauge.inputs.metrics import EUCLIDEAN, Metric
from clustergauge.inputs.partition import own_share
from clustergauge.runtime.arrays import Floats, Ints, Sparse
from clustergauge.runtime.threads import Runner

_VALUES_PER_TASK = 1 << 20
_VALUES_PER_PIECE = 1 << 19
_SAFE_MAGNITUDES = (1e-30, 1e30)
_DECIDING_SHARE = 0.95
SWAYED_BY_SCALE = ("euclidean", "sqeuclidean", "manhattan", "chebyshev", "minkowski")


@dataclass(frozen=True, eq=False)
class Points:
    """Finite `values`: a dense float32 or float64 array, a CSR matrix, `ChunkedRows`, or given
    distances.

    `scale` is a power of two by which passes multiply coordinates so that squares stay within
    the range of floats. It is 1 for all but extreme data. `unscaled` holds a frame's numbers in
    their own units, for describing clusters.
    """

    values: Floats | Sparse
    metric: Metric = EUCLIDEAN
    scale: float = 1.0
    unscaled: Floats | None = None

    @property
    def n(self) -> int:
        length = int(self.values.shape[0])
        return matrices.rows_of_condensed(length) if self.values.ndim == 1 else length

    @property
    def d(self) -> int:
        return int(self.values.shape[-1])

    @property
    def values_per_row(self) -> int:
        stored: Sparse = self.values
        return int(stored.nnz) // self.n + 1 if self.is_sparse else self.d

    @property
    def is_sparse(self) -> bool:
        return not isinstance(self.values, np.ndarray | ChunkedRows)

    @property
    def is_chunked(self) -> bool:
        return isinstance(self.values, ChunkedRows)

    @property
    def has_coordinates(self) -> bool:
        return self.metric.name != "precomputed"

    def euclidean(self) -> "Points":
        return self if self.metric == EUCLIDEAN else replace(self, metric=EUCLIDEAN)

    def rows(self, rows: Ints) -> Floats | Sparse:
        """The coordinates of the given rows, as stored."""
        if isinstance(self.values, np.ndarray) and self.values.flags.c_contiguous:
            return self.values.take(rows, axis=0)  # faster than indexing, but only in this order
        return self.values[rows]

    def rows_for_task(self, rows: Ints) -> Any:
        """As `rows`, but those on a cluster's workers go straight to the task."""
        if isinstance(self.values, ChunkedRows):
            return self.values.rows_later(rows)
        return self.rows(rows)

    def pieces(self, at_least: int = 1) -> list[tuple[slice, Floats | Sparse]]:
        """All rows in order, in pieces that suit one task each."""
        if isinstance(self.values, ChunkedRows):
            return list(zip(self.values.spans, self.values.parts, strict=True))
        step = max(at_least, _VALUES_PER_PIECE // max(self.values_per_row, 8))
        spans = [slice(start, min(start + step, self.n)) for start in range(0, self.n, step)]
        return [(span, self.values[span]) for span in spans]

    def take(self, rows: Ints) -> "Points":
        """The given rows alone, as a copy."""
        if self.has_coordinates:
            return replace(self, values=self.values[rows], unscaled=None)
        return replace(self, values=given_distances(self.values, rows, rows))


def given_distances(distances: Floats, rows: Ints, columns: Ints) -> Floats:
    """A block of precomputed distances, without the rounding that their check allows."""
    if distances.ndim == 2:
        block = distances[np.ix_(rows, columns)]
    else:
        n = matrices.rows_of_condensed(len(distances))
        low, high = np.minimum.outer(rows, columns), np.maximum.outer(rows, columns)
        block = distances[low * (2 * n - low - 3) // 2 + high - 1]
    cleaned: Floats = np.maximum(block, 0, dtype=np.float64, order="C")
    cleaned[rows[:, None] == columns] = 0
    return cleaned


def spread_sample(values: Floats, size: int) -> Floats:
    """Up to `size` rows, evenly spaced, as float64."""
    rows = np.linspace(0, len(values) - 1, min(size, len(values))).astype(np.intp)
    return values[rows].astype(np.float64)


def as_feature_matrix(X: Any) -> Floats | Sparse:
    """A 2-D array or CSR matrix of floats. A flat list of numbers is one column."""
    values = matrices.as_csr(X, "X") if matrices.is_sparse(X) else matrices.as_floats(X, "X")
    if values.ndim == 1:
        values = values[:, None]
    if values.ndim != 2:
        raise InputError(f"X has the shape {values.shape}. Give one row of numbers per point.")
    if 0 in values.shape:
        raise InputError(f"X has no {'columns' if values.shape[0] else 'rows'}.")
    return values


def check_points(
    values: Floats | Sparse,
    metric: Metric,
    notes: Notes,
    runner: Runner,
    *,
    names: Sequence[str] | None = None,
    row_numbers: Ints | None = None,
    warns_of_units: bool = True,
) -> Points:
    """Check a feature matrix. `names` and `row_numbers` are the user's, for messages."""
    points = Points(values, metric, _checked_scale(values, runner))
    if metric.name == "cosine":
        _refuse_zero_rows(points, row_numbers)
    if lacks_spread_params(metric):
        points = with_spread_params(points)
    if points.is_sparse:
        return points
    if matrices.looks_like_distances(values):
        notes.warn(
            "X is square and symmetric with a zero diagonal, like a matrix of distances, but is "
            'read as features. If it holds distances, pass metric="precomputed".'
        )
    elif warns_of_units:
        warn_of_deciding_column(points, names, notes)
    return points


def check_precomputed(distances: Any, metric: Metric, runner: Runner) -> Points:
    values = matrices.check_distances(distances)
    return Points(values, metric, _checked_scale(values.reshape(len(values), -1), runner))


def _checked_scale(values: Floats | Sparse, runner: Runner) -> float:
    """One fast pass clears ordinary data; only otherwise is the cause looked for."""
    stored = values if isinstance(values, np.ndarray) else values.data[:, None]
    if not stored.size:
        return 1.0
    step = max(1, _VALUES_PER_TASK // stored.shape[1])
    starts = range(0, len(stored), step)
    blocks = [stored[start : start + step] for start in starts]
    threads = Runner() if runner.remote else runner
    if ordinary_magnitude(sum(threads.map(sum_of_squares, blocks, "Checking")), stored.size):
        return 1.0
    largest = 0.0
    for start, block in zip(starts, blocks, strict=True):
        if not np.isfinite(block).all():
            row, column = np.argwhere(~np.isfinite(block))[0]
            place = f"row {start + row}, column {column}"
            if stored is not values:
                place = matrices.place_of_entry(values, start + row)
            remedy = 'pass missing="drop"' + ' or missing="impute"' * (stored is values)
            raise InputError(
                f"X has {block[row, column]} at {place} (counted from 0). Mend that value, or "
                f"{remedy if np.isnan(block[row, column]) else 'remove the row'}."
            )
        largest = max(largest, float(np.abs(block).max()))
    return scale_for(largest)


def ordinary_magnitude(squares: float, count: int) -> float | None:
    """The root mean square, if it shows that all values are finite and of a safe size."""
    magnitude = math.sqrt(squares / max(count, 1))
    return magnitude if _SAFE_MAGNITUDES[0] < magnitude < _SAFE_MAGNITUDES[1] else None


def scale_for(magnitude: float) -> float:
    if _SAFE_MAGNITUDES[0] < magnitude < _SAFE_MAGNITUDES[1]:
        return 1.0
    return math.ldexp(1.0, min(-math.frexp(magnitude)[1], 1000))


def sum_of_squares(values: Floats) -> float:
    flat = values.ravel(order="K")
    with np.errstate(all="ignore"):
        return float(np.dot(flat, flat))


def _refuse_zero_rows(points: Points, row_numbers: Ints | None) -> None:
    values = points.values
    if isinstance(values, np.ndarray):
        suspects = np.flatnonzero(values[:, 0] == 0)
        zero = np.flatnonzero(~values.any(axis=1)) if len(suspects) else suspects
    else:
        zero = np.flatnonzero(np.diff(values.indptr) == 0)
    if len(zero):
        raise zero_row_error(zero[0] if row_numbers is None else row_numbers[zero[0]], len(zero))


def zero_row_error(row: int, count: int) -> InputError:
    others = ", as are others" if count > 1 else ""
    return InputError(
        f"X's row {row} (counted from 0) is all zeros{others}, so it has no cosine distance "
        "to any other. Remove such rows, or choose another metric."
    )


def lacks_spread_params(metric: Metric) -> bool:
    return metric.name in ("seuclidean", "mahalanobis") and not metric.params


def with_spread_params(points: Points, weights: Floats | None = None) -> Points:
    """SciPy would estimate these afresh from each block, so they are fixed from all rows."""
    return replace(points, metric=replace(points.metric, params=_spread_params(points, weights)))


def _spread_params(points: Points, weights: Floats | None) -> dict[str, Floats]:
    name = points.metric.name
    if points.is_sparse:
        raise InputError(f"On sparse data, the metric {name!r} needs its metric_params.")
    weights = np.ones(points.n) if weights is None else weights
    # Taken from a row that counts, a constant column's offsets are exactly zero.
    offsets = np.subtract(points.values, points.values[weights.argmax()], dtype=np.float64)
    offsets -= weights @ offsets / weights.sum()
    shares = weights / (weights.sum() - weights @ own_share(weights) / weights.sum() or 1)
    if name == "seuclidean":
        variances = np.einsum("i,ij,ij->j", shares, offsets, offsets)
        return {"V": np.where(variances > 0, variances, 1.0)}
    if points.n > points.d:
        covariance = (offsets.T * shares) @ offsets
        spread = np.sqrt(covariance.diagonal())
        if spread.all() and np.linalg.cond(covariance / np.outer(spread, spread)) < 1e14:
            return {"VI": np.linalg.inv(covariance)}
    raise InputError(
        "The Mahalanobis distance is undefined here: some columns are constant or follow from "
        "others, or there are too few rows. Remove such columns, or choose another metric."
    )


def warn_of_deciding_column(points: Points, names: Sequence[str] | None, notes: Notes) -> None:
    if points.metric.name not in SWAYED_BY_SCALE:
        return
    sample = spread_sample(points.values, max(64, 32_768 // points.d)) * points.scale
    variances = (sample - sample[0]).var(axis=0)
    if np.count_nonzero(variances) < 2:
        return
    column = int(variances.argmax())
    share = variances[column] / variances.sum()
    if share > _DECIDING_SHARE:
        notes.warn(
            f"Column {repr(names[column]) if names else column} holds {share:.1%} of the "
            "variance, so it all but decides the distances. If the columns have different "
            'units, standardise them with --scale standard (scale="standard").'
        )
