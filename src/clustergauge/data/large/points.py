"""Checks coordinates that come in chunks, in one pass, and makes `Rows` of them."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from clustergauge.data.large import tables as large_tables
from clustergauge.data.large.chunks import ChunkedRows, take_rows
from clustergauge.data.metrics import Metric
from clustergauge.data.point_checks import (
    as_feature_matrix,
    ordinary_magnitude,
    scale_for,
    sum_of_squares,
    warn_of_deciding_column,
    zero_row_error,
)
from clustergauge.data.rows import Rows
from clustergauge.data.scaling import scaled, scaled_chunks
from clustergauge.data.spread_metrics import lacks_spread_params
from clustergauge.errors import InputError, Notes, counted
from clustergauge.runtime.arrays import Bools, Floats, Ints
from clustergauge.runtime.lazy import Later, unchanged
from clustergauge.runtime.threads import Runner

_SAMPLE_ROWS = 2_000


class _Findings(NamedTuple):
    """Of one chunk. `sample_rows` count its complete rows only."""

    length: int
    incomplete: Ints
    first_gap: tuple[int, int, float] | None
    zero_rows: Ints
    magnitude: float
    sample: Floats
    sample_rows: Ints


def dask_array_parts(X: Any, runner: Runner) -> list[Later]:
    if not hasattr(X, "ndim"):  # a bag, whose partitions are lists of rows
        return [Later(_listed_rows, part) for part in runner.adopt(X.to_delayed())]
    if X.ndim not in (1, 2):
        raise InputError(f"X has the shape {X.shape}. Give one row of numbers per point.")
    rows = X[:, None] if X.ndim == 1 else X.rechunk({1: -1})
    return [Later(_as_rows, part) for part in runner.adopt(rows.to_delayed().ravel().tolist())]


def check_chunks(
    parts: list[Any],
    metric: Metric,
    notes: Notes,
    runner: Runner,
    *,
    names: Sequence[str] | None,
    missing: str,
    standardise: bool | None = False,
) -> tuple[Rows, Bools | None]:
    """The points, and a mask of the rows kept (None if all were)."""
    if metric.name in ("precomputed", "gower") or lacks_spread_params(metric):
        raise InputError(
            f"The metric {metric.name!r} needs all rows at once, and these are read in chunks. "
            "Load them first, or choose another metric."
        )
    if runner.remote:
        parts = runner.keep(unchanged, parts, "Reading")
    task = partial(_examine, metric.name == "cosine", -(-_SAMPLE_ROWS // len(parts)))
    found = list(runner.map(task, parts, "Checking"))
    starts = np.cumsum([0, *(chunk.length for chunk in found)])
    _refuse_bad_values(found, starts, names, missing)
    dropped = np.concatenate([c.incomplete + at for c, at in zip(found, starts, strict=False)])
    gaps = Counter(chunk.first_gap[1] for chunk in found if chunk.first_gap)
    remedy = "".join(
        f" Column {repr(names[column]) if names else column} has gaps; leaving it out may keep "
        "more rows."
        for column, _ in gaps.most_common(1)
    )
    if len(dropped) == starts[-1]:
        raise InputError(f"X has no complete rows.{remedy}")
    kept = None
    if len(dropped):
        kept = np.ones(starts[-1], dtype=bool)
        kept[dropped] = False
        text = f"Dropped {counted(len(dropped), 'row')} of {starts[-1]:,} for missing values."
        if len(dropped) > 0.05 * starts[-1]:
            notes.warn(text + remedy)
        else:
            notes.add(text)

    usable = [(part, c) for part, c in zip(parts, found, strict=True) if len(c.sample)]
    edges = np.cumsum([0, *(c.length - len(c.incomplete) for _, c in usable)])
    if len({c.sample.shape[1] for _, c in usable}) > 1:
        raise InputError("The rows of X differ in length. Give as many numbers in every row.")
    rows = ChunkedRows(
        [Later(_without, part, c.incomplete) if len(c.incomplete) else part for part, c in usable],
        edges,
        runner,
        np.concatenate([c.sample for _, c in usable]),
        np.concatenate([c.sample_rows + at for (_, c), at in zip(usable, edges, strict=False)]),
    )
    scale = scale_for(max(chunk.magnitude for chunk in found))
    small = not runner.remote and len(rows) * rows.shape[1] <= large_tables.MOST_LOADED_VALUES
    values: Any = rows.in_memory() if small else rows
    if standardise is False:
        warn_of_deciding_column(Rows(rows.sample, metric, scale), names, notes)
        return Rows(values, metric, scale), kept
    standard = (scaled if small else scaled_chunks)(values, standardise, names, notes)
    return Rows(standard, metric, scale if standard is values else 1.0), kept


def _as_rows(chunk: Any) -> Floats:
    if not isinstance(chunk, np.ndarray):
        raise InputError(f"The chunks of X are of type {type(chunk).__name__}, not NumPy arrays.")
    return chunk if not len(chunk) else as_feature_matrix(chunk)


def _listed_rows(rows: Any) -> Floats:
    listed = list(rows)
    return as_feature_matrix(listed) if listed else np.empty((0, 1))


def _without(values: Floats, rows: Ints) -> Floats:
    return take_rows(values, np.delete(np.arange(len(values)), rows))


def _examine(for_cosine: bool, sample_size: int, values: Floats) -> _Findings:
    length, incomplete, first_gap = len(values), np.empty(0, dtype=np.intp), None
    magnitude = ordinary_magnitude(sum_of_squares(values), values.size)
    zero_rows = np.flatnonzero(~values.any(axis=1)) if for_cosine else incomplete
    if magnitude is None:
        # An infinity is an error whatever the policy, so it is the one to name.
        gaps = np.argwhere(np.isinf(values) if np.isinf(values).any() else np.isnan(values))
        if len(gaps):
            row, column = gaps[0].tolist()
            first_gap = row, column, float(values[row, column])
        incomplete = np.unique(gaps[:, 0])
        values = _without(values, incomplete)
        magnitude = float(np.abs(values).max(initial=0))
    rows = np.unique(np.linspace(0, len(values), sample_size, endpoint=False).astype(np.intp))
    rows = rows[: len(values)]
    return _Findings(length, incomplete, first_gap, zero_rows, magnitude, values[rows], rows)


def _refuse_bad_values(
    found: list[_Findings], starts: Ints, names: Sequence[str] | None, missing: str
) -> None:
    for chunk, start in zip(found, starts.tolist(), strict=False):
        if len(chunk.zero_rows):
            raise zero_row_error(start + chunk.zero_rows[0], len(chunk.zero_rows))
        if chunk.first_gap is None:
            continue
        row, column, value = chunk.first_gap
        if missing != "drop" or np.isinf(value):
            raise InputError(
                f"X has {value} at row {start + row}, column "
                f"{repr(names[column]) if names else column} (counted from 0). Mend that value"
                + (
                    "."
                    if np.isinf(value)
                    else ', or pass missing="drop": rows read in chunks cannot be imputed.'
                )
            )
