"""Fits the steps from features to the points that are measured, and checks those points."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from clustergauge.data import matrices
from clustergauge.data.chunks import ChunkedRows, rows_per_chunk
from clustergauge.data.features import (
    Features,
    bad_value_error,
    completed,
    examine,
    features_of_array,
    over_pieces,
    scale_for,
)
from clustergauge.data.globe import Globe, fitted_globe
from clustergauge.data.indicators import fitted_indicators
from clustergauge.data.metrics import SWAYED_BY_SCALE, Metric
from clustergauge.data.options import DataOptions, Missing
from clustergauge.data.pairwise import pairwise_gower
from clustergauge.data.partition import own_share
from clustergauge.data.rows import Rows
from clustergauge.data.scaling import fitted_scaling, spread_of, warn_of_deciding_column
from clustergauge.data.transform import Gower, Indicators, Scaling, Transform
from clustergauge.errors import InputError, Notes, listed
from clustergauge.formats.tables.table import Origin
from clustergauge.runtime.arrays import Floats, Ints, Sparse
from clustergauge.runtime.threads import Runner

_ROWS_FOR_MEDIANS = 5000
_EVEN_FLAG_DEVIATION = 0.5


class Points(NamedTuple):
    """`rows` lack those of X that were `dropped`. Dense ones are made from `unscaled`, which
    are the `features` without empty cells."""

    rows: Rows
    dropped: Ints
    unscaled: Rows | None = None
    make_transform: Callable[[], Transform] | None = None
    category_of: Ints | None = None
    features: Rows | None = None


def dense_points(
    features: Features, options: DataOptions, notes: Notes, *, all_kinds: bool = False
) -> Points:
    """With `all_kinds`, categories and flags get indicators that weigh as numbers do."""
    metric, scaling, gower, indicators = options.distance, None, None, None
    if metric.lacks_spread_params and (features.rows.is_chunked or features.from_dask):
        raise needs_all_rows(metric)
    policy = options.missing_policy or ("error" if features.encoding is None else "drop")
    as_read = features.rows
    features, dropped = completed(features, policy, notes, by_gower=metric.name == "gower")
    if policy == "pairwise" and len(features.findings.incomplete_rows):
        distances, dropped = pairwise_gower(features, notes)
        rows, imputing = Rows(distances, Metric("precomputed")), partial(_imputing_gower, features)
        return Points(rows, dropped, make_transform=imputing, features=as_read)
    if metric.name == "haversine":
        return _on_globe(features, dropped, metric, notes)._replace(features=as_read)
    rows = Rows(features.rows.values, metric, scale_for(features.findings.magnitude))
    if metric.name == "gower":
        gower = _fitted_gower(features)
        rows = _gower_points(rows, gower)
    elif all_kinds or _may_scale(options):
        rows, scaling, indicators = _weighed(rows, features, options, notes, all_kinds=all_kinds)
    was_moved = scaling or indicators or policy == "impute"
    if metric.name == "cosine" and (features.findings.has_zeros or was_moved):
        _refuse_zero_rows(rows, features.runner, dropped, features.origin)
    if not rows.is_chunked and matrices.looks_like_distances(features.rows.values):
        notes.warn(
            "X is square and symmetric with a zero diagonal, like a matrix of distances, but is "
            'read as features. If it holds distances, pass metric="precomputed".'
        )
    elif options.scaling == "none" and metric.name in SWAYED_BY_SCALE:
        warn_of_deciding_column(rows, features, indicators, notes)
    expansion = indicators or (gower if any(features.category_counts) else None)
    transform = partial(_transform, features, policy, scaling, gower, indicators)
    category_of = None if expansion is None else expansion.category_of
    return Points(rows, dropped, features.rows, transform, category_of, as_read)


def _on_globe(features: Features, dropped: Ints, metric: Metric, notes: Notes) -> Points:
    names = list(map(features.name, range(features.rows.d)))
    sizes = np.abs(features.extremes()).max(axis=0)
    globe = fitted_globe(names, sizes, metric.params.get("unit"), notes)
    rows = Rows(features.rows.mapped(globe.apply).values, replace(metric, params={}))
    shown = features.rows
    if not shown.is_chunked:
        shown = Rows(globe.unbroken(shown.values, notes))
    return Points(rows, dropped, shown, partial(_transform_to_globe, features, globe))


def _transform_to_globe(features: Features, globe: Globe) -> Transform:
    return replace(_transform(features, "impute", None, None, None), globe=globe)


def _imputing_gower(features: Features) -> Transform:
    """The nearest that coordinates come to pairwise distances."""
    imputed = completed(features, "impute", Notes(), by_gower=True)[0]
    return _transform(imputed, "impute", None, _fitted_gower(imputed), None)


def _may_scale(options: DataOptions) -> bool:
    is_swayed = options.distance.name in SWAYED_BY_SCALE
    return options.scaling == "standard" or (options.scaling == "auto" and is_swayed)


def _weighed(
    rows: Rows, features: Features, options: DataOptions, notes: Notes, *, all_kinds: bool
) -> tuple[Rows, Scaling | None, Indicators | None]:
    """The rows with their numbers standardised if need be, and with indicators to match."""
    spread, may_scale = spread_of(features), _may_scale(options)
    are_categories = np.array(features.category_counts) > 0
    flags = spread.flags & ~are_categories & all_kinds
    are_numbers = ~(are_categories | flags)
    scaling = None
    if may_scale:
        only_if_needed = options.scaling == "auto"
        scaling = fitted_scaling(features, spread, are_numbers, notes, only_if_needed)
    if scaling is not None:
        rows = replace(rows.mapped(scaling.apply), scale=1.0)
    if are_numbers.all():
        return rows, scaling, None

    deviations = (spread.deviations * spread.sizes)[are_numbers & (spread.deviations > 0)]
    if scaling is not None or not len(deviations):
        unit = 1.0 if scaling else _EVEN_FLAG_DEVIATION
    else:
        unit = float(np.median(deviations))
        rows = replace(rows, scale=scale_for(float(spread.sizes[are_numbers].max())))
    if may_scale and flags.any() and len(deviations):
        notes.add(
            "Weighed as flags, each no more than a typical column of numbers: "
            f"{'' if features.encoding else 'column '}"
            f"{listed(map(features.name, np.flatnonzero(flags).tolist()))}."
        )
    lows = spread.lows if may_scale else np.zeros(len(flags))
    indicators = fitted_indicators(features, flags, lows, unit, weighs_flags=may_scale)
    return _widened(rows, sum(indicators.widths)).mapped(indicators.apply), scaling, indicators


def _widened(rows: Rows, width: int) -> Rows:
    """In chunks that can take `width` coordinates a row."""
    if isinstance(rows.values, ChunkedRows) and width > rows.d:
        return replace(rows, values=rows.values.in_chunks_of(rows_per_chunk(width)))
    return rows


def _transform(
    features: Features,
    policy: Missing,
    scaling: Scaling | None,
    gower: Gower | None,
    indicators: Indicators | None,
) -> Transform:
    """Imputing moves no median, so these are also the values that were filled in. Where none
    were, some of the rows give medians that are as good."""
    rows = features.rows
    was_imputed = policy == "impute" and len(features.findings.incomplete_rows)
    if rows.n > _ROWS_FOR_MEDIANS and not was_imputed:
        drawn = np.random.default_rng(0).choice(rows.n, _ROWS_FOR_MEDIANS, replace=False)
        features = replace(features, rows=rows.take(np.sort(drawn)))
    fills = features.typical_values(range(rows.d))
    return Transform(features.encoding, fills, scaling, gower, indicators)


def sparse_points(values: Sparse, metric: Metric, notes: Notes, *, drop: bool = False) -> Points:
    """With `drop`, rows that have a NaN are left out."""
    if metric.name == "gower":
        raise InputError("Gower's distance is for tables, not for sparse matrices.")
    if metric.name == "haversine":
        raise InputError("The metric 'haversine' takes two dense columns: latitude and longitude.")
    n_rows, dropped = values.shape[0], np.empty(0, dtype=np.intp)
    if drop and (empty := np.isnan(values.data)).any():
        dropped = np.unique(matrices.rows_of_entries(values)[empty])
        if len(dropped) == n_rows:
            raise InputError("Every row of X has a missing value, so none would be left.")
        notes.changed(f"Dropped {len(dropped):,} of {n_rows:,} rows for missing values.")
        values = Rows(values).without(dropped).values
    found = examine(values.data[:, None])
    if bad := min(filter(None, (found.first_empty, found.first_infinite)), default=None):
        raise bad_value_error(bad.value, matrices.place_of_entry(values, bad.row), can_impute=False)
    rows = Rows(values, metric, scale_for(found.magnitude))
    if metric.name == "cosine":
        _refuse_zero_rows(rows, Runner(), dropped, Origin())
    return Points(rows, dropped)


def precomputed_points(given: Any, metric: Metric, runner: Runner) -> Points:
    distances = matrices.check_distances(given)
    found = features_of_array(distances.reshape(len(distances), -1), runner).findings
    return Points(Rows(distances, metric, scale_for(found.magnitude)), found.incomplete_rows)


def needs_all_rows(metric: Metric) -> InputError:
    return InputError(
        f"The metric {metric.name!r} needs all rows at once, and these are read in chunks. "
        "Load them first, or choose another metric."
    )


def _refuse_zero_rows(rows: Rows, runner: Runner, dropped: Ints, origin: Origin) -> None:
    if rows.is_sparse:
        zero = np.flatnonzero(np.diff(rows.values.indptr) == 0)  # type: ignore[union-attr]
    else:
        found = zip(rows.pieces(), over_pieces(_zero_rows, rows, runner), strict=True)
        zero = np.concatenate([span.start + own for (span, _), own in found])
    if len(zero):
        row = np.delete(np.arange(rows.n + len(dropped)), dropped)[zero[0]]
        others = ", as are others" if len(zero) > 1 else ""
        raise InputError(
            f"In X, {origin.place(row)} is all zeros{others}, so it has no cosine distance "
            "to any other. Remove such rows, or choose another metric."
        )


def _zero_rows(values: Floats) -> Ints:
    suspects = np.flatnonzero(values[:, 0] == 0)
    return suspects[~values[suspects].any(axis=1)]


def _fitted_gower(features: Features) -> Gower:
    low, high = features.extremes()
    ranges = high - low
    return Gower(low.tolist(), np.where(ranges, ranges, 1).tolist(), features.category_counts)


def _gower_points(rows: Rows, gower: Gower) -> Rows:
    if rows.is_chunked and gower.is_sparse:
        raise needs_all_rows(rows.metric)
    return _widened(replace(rows, scale=1.0), gower.width).mapped(gower.apply)


def with_spread_params(points: Rows, weights: Floats | None = None) -> Rows:
    """SciPy would estimate the parameters of seuclidean and Mahalanobis afresh from each block,
    so they are fixed from all rows."""
    if not points.metric.lacks_spread_params:
        return points
    return replace(points, metric=replace(points.metric, params=_spread_params(points, weights)))


def _spread_params(points: Rows, weights: Floats | None) -> dict[str, Floats]:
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
