"""Checks coordinates, and makes `Rows` of them."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from clustergauge.data import matrices
from clustergauge.data.metrics import Metric
from clustergauge.data.rows import Rows
from clustergauge.data.spread_metrics import lacks_spread_params, with_spread_params
from clustergauge.errors import InputError, Notes
from clustergauge.runtime.arrays import Floats, Ints, Sparse
from clustergauge.runtime.threads import Runner

_VALUES_PER_TASK = 1 << 20
_SAFE_MAGNITUDES = (1e-30, 1e30)
_DECIDING_SHARE = 0.95
SWAYED_BY_SCALE = ("euclidean", "sqeuclidean", "manhattan", "chebyshev", "minkowski")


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
) -> Rows:
    """Check a feature matrix. `names` and `row_numbers` are the user's, for messages."""
    points = Rows(values, metric, _checked_scale(values, runner))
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


def check_precomputed(distances: Any, metric: Metric, runner: Runner) -> Rows:
    values = matrices.check_distances(distances)
    return Rows(values, metric, _checked_scale(values.reshape(len(values), -1), runner))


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


def _refuse_zero_rows(points: Rows, row_numbers: Ints | None) -> None:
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


def warn_of_deciding_column(points: Rows, names: Sequence[str] | None, notes: Notes) -> None:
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
