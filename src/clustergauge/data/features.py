"""From whatever was passed as X to `Rows`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from clustergauge.data import frames, matrices
from clustergauge.data.gower import gower_coordinates
from clustergauge.data.large.points import check_chunks, dask_array_parts
from clustergauge.data.large.tables import LargeTable, feature_parts
from clustergauge.data.metrics import Metric
from clustergauge.data.missing import handle_missing
from clustergauge.data.point_checks import (
    SWAYED_BY_SCALE,
    as_feature_matrix,
    check_points,
    check_precomputed,
)
from clustergauge.data.rows import Rows
from clustergauge.data.scaling import scaled
from clustergauge.errors import InputError, Notes
from clustergauge.runtime.arrays import AnyArray, Bools, Sparse
from clustergauge.runtime.cluster import is_dask
from clustergauge.runtime.threads import Runner


def read_points(
    X: Any,
    metric: Metric,
    notes: Notes,
    runner: Runner,
    *,
    missing: str | None = None,
    columns: Sequence[str] | None = None,
    ignore: Sequence[str] | None = None,
    scale: bool | None = False,
    label_names: Sequence[str] = (),
    labelings: Sequence[AnyArray] = (),
) -> tuple[Rows, tuple[str, ...] | None, Bools | None]:
    """The points, their columns' names, and a mask of the rows kept (None if all were).

    With `scale` None, columns are standardised only if their units would decide the distances.
    """
    if scale is not False and (obstacle := _obstacle_to_scaling(X, metric)):
        if scale:
            raise InputError(f"Columns cannot be standardised for {obstacle}. Leave scale out.")
        scale = False
    if scale is None and metric.name not in SWAYED_BY_SCALE:
        scale = False
    if isinstance(X, Rows):
        return X, None, None
    columns, ignore = _listed(columns), _listed(ignore)
    if isinstance(X, LargeTable):
        parts, all_names = feature_parts(
            X, notes, columns=columns, ignore=ignore, label_names=label_names, labelings=labelings
        )
        points, kept = check_chunks(
            parts,
            metric,
            notes,
            runner,
            names=all_names,
            missing=missing or "drop",
            standardise=scale,
        )
        return points, all_names, kept
    is_frame = frames.is_frame(X)
    if not is_frame and (columns or ignore):
        raise InputError("columns and ignore name columns of a table, but X has no column names.")
    if metric.name == "precomputed":
        distances = _distances_in_frame(X, label_names) if is_frame else X
        return check_precomputed(distances, metric, runner), None, None
    if is_dask(X):
        parts = dask_array_parts(X, runner)
        points, kept = check_chunks(
            parts, metric, notes, runner, names=None, missing=missing or "error", standardise=scale
        )
        return points, None, kept

    names = kept = categorical = None
    if is_frame:
        features = frames.features_of(
            X,
            columns=columns,
            ignore=ignore,
            label_names=label_names,
            labelings=labelings,
            missing=missing,
            categorical=metric.name == "gower",
            notes=notes,
        )
        values, names, kept = features.values, tuple(features.names), features.kept
        categorical = features.categorical
    else:
        values = as_feature_matrix(X)
        if missing in ("drop", "impute") and isinstance(values, np.ndarray):
            values, kept = handle_missing(values, missing, notes=notes)
        elif missing == "drop":
            values, kept = _complete_rows(values, notes)
    kept = None if kept is None or kept.all() else kept
    row_numbers = None if kept is None else np.flatnonzero(kept)
    if scale is not False and np.isfinite(values).all():  # check_points names any value that is not
        values = scaled(values, scale, names, notes)
    points = check_points(
        values,
        metric,
        notes,
        runner,
        names=names,
        row_numbers=row_numbers,
        warns_of_units=scale is False,
    )
    if metric.name == "gower":
        points = Rows(gower_coordinates(points, categorical), metric)
    elif is_frame:
        points = replace(points, unscaled=features.values)
    return points, names, kept


def _obstacle_to_scaling(X: Any, metric: Metric) -> str | None:
    if matrices.is_sparse(X):
        return "a sparse matrix"
    return f"the metric {metric.name!r}" if metric.name in ("precomputed", "gower") else None


def _listed(names: Any) -> list[Any] | None:
    """One name, or any collection of them, such as a slice of pandas' `columns`."""
    if names is None:
        return None
    return list(names) if np.iterable(names) and not isinstance(names, str) else [names]


def _complete_rows(values: Sparse, notes: Notes) -> tuple[Sparse, Bools]:
    kept = np.ones(values.shape[0], dtype=bool)
    entries = np.flatnonzero(np.isnan(values.data))
    kept[np.searchsorted(values.indptr, entries, side="right") - 1] = False
    if not kept.any():
        raise InputError("Every row of X has a missing value, so none would be left.")
    if not kept.all():
        notes.add(f"Dropped {np.sum(~kept):,} of {len(kept):,} rows for missing values.")
    return values[kept], kept


def _distances_in_frame(frame: Any, label_names: Sequence[str]) -> AnyArray:
    """The square of numbers, without labels or a leading column of row names."""
    import narwhals as nw

    table = nw.from_native(frame, eager_only=True)
    numeric = [
        table.get_column(name).to_numpy()
        for name, dtype in table.schema.items()
        if dtype.is_numeric() and str(name) not in label_names
    ]
    if not numeric:
        raise InputError("The table of precomputed distances has no column of numbers.")
    return np.column_stack(numeric[1:] if len(numeric) == len(table) + 1 else numeric)
